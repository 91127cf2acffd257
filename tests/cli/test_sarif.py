"""`--format sarif`."""

from tests.replies import bug, label_of, labels_in, seats

SARIF = ("--format", "sarif")


def place(location):
    physical = location["physicalLocation"]
    return physical["artifactLocation"]["uri"], physical["region"]["startLine"]


def test_each_open_finding_is_a_result_of_a_declared_rule(flawed, rennet):
    log = rennet("review", *SARIF).json

    (run,) = log["runs"]
    assert (log["version"], run["invocations"]) == ("2.1.0", [{"executionSuccessful": True}])
    assert [(r["level"], *map(place, r["locations"])) for r in run["results"]] == [
        ("error", ("queue/retry.py", 2)),
        ("note", ("queue/limits.py", 1)),
    ]
    assert {r["ruleId"] for r in run["results"]} <= {
        r["id"] for r in run["tool"]["driver"]["rules"]
    }
    assert "1. It is called" in run["results"][0]["message"]["text"]

    rennet("dismiss", "B1")
    assert len(rennet("show", *SARIF).json["runs"][0]["results"]) == 1


def test_a_review_that_read_nothing_is_not_a_successful_run(changed, rennet):
    changed.commit({"a.py": "<<<<<<< HEAD\na = 1\n=======\na = 2\n>>>>>>> other\n"})

    (run,) = rennet("review", "--model", "none", *SARIF).json["runs"]

    assert run["invocations"][0]["executionSuccessful"] is False
    assert [result["ruleId"] for result in run["results"]] == ["rule-finding"]


def test_a_removed_line_is_placed_where_it_was_in_the_head(repo, server, rennet):
    lines = [f"line_{number}\n" for number in range(1, 31)]
    repo.change({"a.py": "".join(lines)}, {"a.py": "".join(lines[5:19] + lines[20:])})
    server.reply = seats(flagged=lambda r: [bug("Gone", f"{label_of(r, '-line_20')} line_20")])

    (result,) = rennet("review", *SARIF).json["runs"][0]["results"]

    assert place(result["locations"][0]) == ("a.py", 15)


def test_paths_are_uris_and_messages_hold_no_link_or_placeholder(repo, server, rennet):
    repo.change({"a": "a\n"}, {"a b/é#:1.py": "b\n"})
    server.reply = seats(flagged=lambda r: [bug("[see](1) {0}", *labels_in(r))])

    (result,) = rennet("review", *SARIF).json["runs"][0]["results"]

    assert place(result["locations"][0]) == ("a%20b/%C3%A9%23%3A1.py", 1)
    assert result["message"]["text"].startswith("B1: \\[see\\](1) {{0}}\n")


def test_all_that_code_scanning_requires_is_there_also_for_a_whole_file(repo, server, rennet):
    repo.change({"a.py": "a = 1\n"}, {"a.py": None, "b.py": "a = 1\n", "c.py": "one = 1\n"})
    found = [bug("Still imported", "b.py"), bug("Wrong", "c.py:1"), bug("Slow", "c.py:1")]
    server.reply = seats(flagged=found)

    (run,) = rennet("review", *SARIF).json["runs"]

    for rule in run["tool"]["driver"]["rules"]:
        for part in ("shortDescription", "fullDescription", "help"):
            assert 0 < len(rule[part]["text"]) <= 1024
    results = run["results"]
    assert [place(r["locations"][0]) for r in results] == [("b.py", 1), ("c.py", 1), ("c.py", 1)]
    assert results[1]["locations"][0]["physicalLocation"]["region"]["endColumn"] == 8
    assert len({r["partialFingerprints"]["primaryLocationLineHash"] for r in results}) == 3
