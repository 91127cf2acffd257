"""A post that is too large for one review on GitHub."""

import pytest

from rennet_tui.engine.pulls import posting
from rennet_tui.forge.github import forge as github

LINES = range(1, 46)
POST = ("post", "--request-changes", "--body", "In short.")


@pytest.fixture
def waits(monkeypatch):
    waited = []
    monkeypatch.setattr(posting, "sleep", waited.append)
    return waited


@pytest.fixture
def large(rennet, forge, waits):
    """A reviewed pull request with an ask on each of 45 lines."""
    forge.open_pull({"long.py": "".join(f"a = {n}\n" for n in LINES)})
    rennet("review", "--pr", "7", "--model", "none")
    for n in LINES:
        rennet("ask", "add", f"long.py:{n}", f"Ask {n}")
    return forge


def assert_posted_once(forge):
    assert [comment["body"] for comment in forge.comments] == [f"Ask {n}" for n in LINES]
    assert [(review["state"], "In short." in review["body"]) for review in forge.reviews] == [
        ("COMMENTED", False),
        ("COMMENTED", False),
        ("CHANGES_REQUESTED", True),
    ]


def test_it_goes_in_parts_and_sits_out_a_lost_answer_and_a_rate_limit(rennet, large, waits):
    assert rennet(*POST, "--dry-run").out.count("POST repos/") == 3
    for fault in ("lost", "secondary", "let by", "too-quick"):
        large.fail(fault, "POST")

    ran = rennet(*POST)

    assert "in 3 parts" in ran.err and ran.out == f"Posted: {large.reviews[-1]['html_url']}\n"
    assert waits == [1, 45, 1, 60]
    assert rennet(*POST).out.startswith("Already posted")
    assert_posted_once(large)


def test_after_a_failure_part_way_only_the_rest_is_sent(rennet, large, monkeypatch):
    with monkeypatch.context() as unsplit:
        unsplit.setattr(github, "INLINE_COMMENTS", len(LINES))
        assert rennet(*POST).code == 3 and not large.reviews

    large.fail("let by", "POST")
    large.fail("outage", "POST")
    failed = rennet(*POST)
    assert failed.code == 3 and "1 of 3 parts are posted" in failed.complaint

    large.fail("lost", "POST")  # it is taken, and then the look for it fails too
    large.fail("let by", "GET.*reviews", times=2)
    large.fail("outage", "GET.*reviews")
    assert rennet(*POST).code == 3 and len(large.reviews) == 2

    assert rennet(*POST).code == 0
    assert_posted_once(large)


def test_a_body_past_the_limit_is_split_and_edits_outlast_a_failure(
    rennet, forge, waits, monkeypatch
):
    forge.open_pull({"a.py": "a\n"})
    rennet("review", "--pr", "7", "--model", "none")
    for word in ("one", "two"):
        rennet("ask", "add", "a.py", f"{word} " * 10_000)
    monkeypatch.setenv("EDITOR", "sed -i s/two/TWO/g")
    forge.fail("let by", "POST")
    forge.fail("outage", "POST")

    assert (rennet("post", "--edit").code, rennet("post").code) == (3, 0)

    counts = [(r["body"].count("one "), r["body"].count("TWO ")) for r in forge.reviews]
    assert counts == [(10_000, 0), (0, 10_000)]
