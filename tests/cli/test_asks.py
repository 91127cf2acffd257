"""`rennet ask` and `rennet dismiss`."""

import io
import sys

import pytest

from tests.replies import bug, seats

JSON = ("--format", "json")


@pytest.fixture
def reviewed(changed, rennet):
    rennet("review", "--model", "none")
    return changed


def asks(rennet, *fields):
    listed = rennet("ask", "list", *JSON).json["asks"]
    return [tuple(ask[field] for field in fields) for ask in listed]


def test_an_ask_is_staged_edited_withdrawn_and_staged_again(reviewed, rennet):
    ran = rennet("ask", "add", "queue/retry.py:2-3", "Cancel the timer")
    assert ran.out == (
        "  A1   staged · queue/retry.py:2-3\n"
        "       > timers.add(job, at=job.reset_at)\n"
        "       Cancel the timer\n"
    )
    assert ran.err.startswith("Review ")

    rennet("ask", "edit", "a1", "Cancel it in stop()")
    rennet("ask", "withdraw", "A1")
    assert asks(rennet, "text", "state") == [("Cancel it in stop()", "withdrawn")]

    rennet("ask", "withdraw", "A1", "--undo")
    assert rennet("show", *JSON).json["asks"][0]["state"] == "staged"


def test_paths_work_as_typed_from_a_subfolder(reviewed, monkeypatch, rennet):
    monkeypatch.chdir(reviewed.path / "queue")

    for place in (
        "retry.py:1",
        "./retry.py:1",
        "queue/retry.py:1",
        reviewed.path / "queue/retry.py:1",
    ):
        rennet("ask", "add", place, "Here")
    rennet("ask", "add", "../README.md", "The whole of an unchanged file")

    assert asks(rennet, "path", "line") == [*[("queue/retry.py", 1)] * 4, ("README.md", None)]


def test_old_points_at_a_removed_line_wherever_the_option_stands(reviewed, rennet):
    ran = rennet("ask", "add", "queue/retry.py:2", "--old", "Why did this go?")

    assert "> check(job)" in ran.out
    assert asks(rennet, "side", "line") == [("old", 2)]


def test_an_ask_follows_its_code(reviewed, rennet):
    rennet("ask", "add", "queue/limits.py:1", "Make it a setting")
    reviewed.write({"queue/limits.py": "import os\n\nLIMIT = 3\n"})

    assert rennet("review", "--model", "none", *JSON).json["asks"][0]["line"] == 3


def test_text_may_be_piped_begin_with_a_dash_or_hold_stray_bytes(reviewed, monkeypatch, rennet):
    piped = io.BytesIO("\ufeffOne\r\nTwo\r\n".encode())
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(piped))

    for words in (["-"], ["--", "--force"], ["caf\udce9"]):
        rennet("ask", "add", "README.md:1", *words)

    assert asks(rennet, "text") == [("One\nTwo",), ("--force",), ("caf\ufffd",)]


@pytest.mark.parametrize(
    ("words", "told"),
    [
        (["ask", "add", "absent.py:1", "A"], "no text file absent.py"),
        (["ask", "add", "../outside.py:1", "A"], "no text file ../outside.py"),
        (["ask", "add", "queue/retry.py:99", "A"], "has no line 99"),
        (["ask", "add", "queue/retry.py:0", "A"], "has no line 0"),
        (["ask", "add", "queue/retry.py:3-1", "A"], "runs backwards"),
        (["ask", "add", "queue/retry.py:1", " "], "The ask is empty"),
        (["ask", "add", "--finding", "B9"], "no finding B9"),
        (["ask", "edit", "A9", "A"], "no ask A9"),
        (["dismiss", "s1"], "s1 is not a finding"),
    ],
)
def test_a_wrong_ask_is_refused_and_nothing_is_staged(reviewed, rennet, words, told):
    ran = rennet(*words)

    assert ran.code == 2 and told in ran.complaint
    assert rennet("ask", "list").out == "No asks.\n"


def test_a_finding_gives_an_ask_its_place_and_text(flawed, rennet):
    rennet("review")

    rennet("ask", "add", "--finding", "B1")
    rennet("ask", "add", "--finding", "b2", "Use it")

    assert asks(rennet, "finding", "path", "line", "text") == [
        ("B1", "queue/retry.py", 2, "Stop leaves the timer\nMend it."),
        ("B2", "queue/limits.py", 1, "Use it"),
    ]


def test_a_dismissed_finding_stops_counting_until_it_is_restored(flawed, rennet):
    rennet("review")

    assert "VERDICT: READY" in rennet("dismiss", "B1", "Stop is never called").out
    board = rennet("show", *JSON).json["boards"]["flagged"]
    assert [element["id"] for element in board["elements"]] == ["B2"]
    assert board["folded"][0]["ruling"] == {
        "outcome": "dismissed",
        "reason": "Stop is never called",
    }

    assert rennet("dismiss", "B1", "--undo", *JSON).json["verdict"] == "FIX_FIRST"


def test_another_branch_reaches_the_review_only_by_its_id(reviewed, rennet):
    review = rennet("show", *JSON).json["review_id"]
    reviewed.git("switch", "-q", "main")

    assert rennet("ask", "add", "README.md:1", "A").code == 2
    assert rennet("ask", "--review", review, "add", "README.md:1", "A").code == 0


def test_a_path_that_is_not_utf8_is_found_as_a_shell_completes_it(changed, rennet):
    try:
        changed.write({"caf\udce9.py": "x = 1\n"})
    except OSError:
        pytest.skip("this file system takes only UTF-8 names")
    rennet("review", "--model", "none")

    rennet("ask", "add", "caf\udce9.py:1", "Rename it")

    assert asks(rennet, "path", "line") == [("caf\\xe9.py", 1)]


def test_an_ask_needs_no_place_and_can_be_marked_done_and_reopened(changed, rennet):
    rennet("review", "--model", "none")
    (ask,) = rennet("ask", "add", "Add a changelog entry", "--format", "json").json["asks"]
    assert (ask["path"], ask["line"]) == (None, None)
    changed.write({"queue/limits.py": "LIMIT = 4\n"})
    assert not rennet("review", "--model", "none", "--format", "json").json["asks"][0]["lost"]
    assert "## A1 at the whole change\n\nAdd a changelog entry" in rennet("round", "--dry-run").out

    assert "A1   addressed" in rennet("ask", "done", "a1").out
    assert "No ask is open" in rennet("round", "--dry-run").complaint
    assert "A1   staged" in rennet("ask", "reopen", "A1").out
    assert "no ask A2" in rennet("ask", "done", "A1", "A2").complaint


def test_an_ask_from_a_finding_sends_its_problem_fix_and_places(changed, rennet, server):
    server.reply = seats(flagged=[bug("It leaks", "h1", "h2", text="Nothing cancels it.")])
    rennet("review")
    rennet("ask", "add", "--finding", "B1", "Mend this")

    order = rennet("round", "--dry-run").out

    for words in (
        "Nothing cancels it.",
        "Fix: Mend it.",
        "at queue/limits.py:1",
        "at queue/retry.py:2",
    ):
        assert words in order


def test_a_finding_can_stand_where_the_place_does(changed, rennet, server):
    server.reply = seats(flagged=[bug("It leaks", "h1")])
    rennet("review")
    rennet("ask", "add", "B1", "Close it")
    rennet("ask", "add", "b1")
    rennet("ask", "add", "B1 is odd")
    assert [(finding, text[:8]) for finding, text in asks(rennet, "finding", "text")] == [
        ("B1", "Close it"),
        ("B1", "It leaks"),
        (None, "B1 is od"),
    ]


def test_dismissing_a_finding_withdraws_only_the_asks_that_repeat_it(changed, rennet, server):
    server.reply = seats(flagged=[bug("It leaks", "h1")])
    rennet("review")
    rennet("ask", "add", "B1")
    rennet("ask", "add", "B1", "Say why this is safe")
    assert "Dismissed B1, and withdrew A1: It leaks" in rennet("dismiss", "B1").out
    assert asks(rennet, "state") == [("withdrawn",), ("staged",)]

    rennet("dismiss", "B1", "It is meant so", "--share")
    rennet("ask", "withdraw", "A2")
    assert "Restored B1, and staged A1 again: It leaks" in rennet("dismiss", "B1", "--undo").out
    assert asks(rennet, "state") == [("staged",), ("withdrawn",)]


def test_withdrawing_a_lasting_dismissal_stages_its_ask_again(changed, rennet, server):
    server.reply = seats(flagged=[bug("It leaks", "h1")])
    rennet("review")
    rennet("ask", "add", "B1")
    rennet("dismiss", "B1")
    assert asks(rennet, "state") == [("withdrawn",)]
    [listed] = rennet("dismissals", "--format", "json").json["dismissals"]
    rennet("dismissals", "--withdraw", listed["id"])
    assert asks(rennet, "state") == [("staged",)]
