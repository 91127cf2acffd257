"""READY means ready: what failed checks do to the verdict, and what `--fail-on` exits with."""

import pytest

from tests.pulls import AFTER
from tests.replies import bug, item, label_of, seats

GATE = ("--fail-on", "high", "--format", "json")


def ended(ran):
    return ran.json["verdict"], ran.code


def test_a_failed_check_counts_until_it_passes(changed, server, rennet, home):
    server.reply = seats()
    (home / "config.toml").write_text(f'check_command = "test -e {home}/mended"')

    failed = rennet("review", "--check", *GATE)
    assert ended(failed) == ended(rennet("show", *GATE)) == ("FIX_FIRST", 1)
    assert "a check failed: test -e" in failed.complaint and "FIX_FIRST" in rennet("list").out
    assert ended(rennet("review", "--fresh", *GATE)) == ("FIX_FIRST", 1)
    assert rennet("show").code == 0

    (home / "mended").touch()
    assert ended(rennet("review", "--check", *GATE)) == ("READY", 0)

    (home / "mended").unlink()
    assert ended(rennet("review", "--check", *GATE)) == ("FIX_FIRST", 1)
    changed.commit({"new.py": "a = 1\n"})
    assert ended(rennet("review", *GATE)) == ("NEEDS_HUMAN", 0)
    assert ended(rennet("show", "--generation", "2", *GATE)) == ("FIX_FIRST", 1)
    (home / "mended").touch()
    assert ended(rennet("review", "--check", *GATE)) == ("READY", 0)


@pytest.mark.parametrize("exists", [False, True])
def test_a_failed_check_follows_its_code_into_another_review(changed, server, rennet, home, exists):
    server.reply = seats()
    (home / "config.toml").write_text('check_command = "false"')
    if exists:
        rennet("review", "main..change")
    rennet("review", "--check")

    assert ended(rennet("review", "main..change", *GATE)) == ("FIX_FIRST", 1)
    changed.commit({"new.py": "a = 1\n"})
    assert ended(rennet("review", "HEAD", *GATE)) == ("READY", 0)


def test_checks_that_cannot_be_read_need_a_human_until_they_are(rennet, forge, server):
    forge.open_pull(AFTER)
    forge.fail("secondary", "check-runs|pipelines")
    server.reply = seats()

    assert ended(rennet("review", "--pr", "7", *GATE)) == ("NEEDS_HUMAN", 0)
    assert ended(rennet("review", "--pr", "7", *GATE)) == ("READY", 0)


@pytest.mark.parametrize(
    ("conclusion", "cause", "ending"),
    [
        ("failure", "caused", ("FIX_FIRST", 1)),
        ("failure", "environment", ("NEEDS_HUMAN", 0)),
        ("timed_out", "unclear", ("NEEDS_HUMAN", 0)),
        ("success", "caused", ("READY", 0)),
    ],
)
def test_a_check_in_ci_counts_by_its_cause(rennet, forge, server, conclusion, cause, ending):
    forge.open_pull(AFTER)
    forge.check("tests", conclusion, "limit is 0")
    server.reply = seats(other=lambda r: [item(cause, "Why", label_of(r, "limit = 0"))])

    assert ended(rennet("review", "--pr", "7", *GATE)) == ended(rennet("show", *GATE)) == ending
    assert ending[0] in rennet("list").out

    forge.push({"other.py": "mended = True\n"})
    assert ended(rennet("review", "--pr", "7", *GATE)) == ("READY", 0)


def test_an_unread_file_exits_3_also_under_a_finding_below_the_threshold(changed, server, rennet):
    changed.write({"engine.py": "value = compute()\n" * 20_000})
    server.reply = seats()
    assert ended(rennet("review", *GATE)) == ended(rennet("show", *GATE)) == ("INCOMPLETE", 3)
    assert rennet("review").code == 0

    server.reply = seats(flagged=lambda r: [bug("Odd", label_of(r, "LIMIT"), severity="medium")])
    assert ended(rennet("review", "--fresh", *GATE)) == ("FIX_FIRST", 3)


def test_show_exits_3_after_a_failed_review_unless_no_model_was_asked_for(changed, server, rennet):
    server.fault = lambda number, request: "unauthorized"
    rennet("review")
    assert ended(rennet("show", *GATE)) == ("INCOMPLETE", 3)

    asked = rennet("review", "--model", "none", *GATE)
    assert ended(asked) == ended(rennet("show", *GATE)) == ("INCOMPLETE", 0)


def test_a_missing_key_is_not_a_wish_for_no_model(changed, rennet):
    assert ended(rennet("review", *GATE)) == ended(rennet("show", *GATE)) == ("INCOMPLETE", 3)


def test_with_no_model_a_file_that_is_too_large_does_not_fail(repo, rennet):
    repo.commit({"a.py": "a\n"})
    repo.write({"engine.py": "value = compute()\n" * 20_000})
    assert ended(rennet("review", "--model", "none", *GATE)) == ("INCOMPLETE", 0)
