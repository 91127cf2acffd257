"""Only a seat's ruling merges or closes a finding: never shared words, or an id that it chose."""

import pytest

from rennet_tui.engine.drafts.opinions import second_opinion
from tests.engine.test_lapsing import review
from tests.replies import bug, item, labels_in, seats
from tests.reviews import QUEUE, QUEUE_CHANGE, board, complete, modules, titles, verdict

EMPTY = bug("Crash when the list is empty", "h2 timers.add", steps=["f([])", "It crashes"])
NONE = bug("Crash when the list is None", "h2 timers.add", steps=["f(None)", "It crashes"])


@pytest.fixture
def change(repo):
    return repo.change(QUEUE, QUEUE_CHANGE)


@pytest.mark.parametrize("title", [NONE["title"], EMPTY["title"]], ids=["alike", "the same"])
def test_two_findings_on_a_line_stay_two_whatever_their_titles(change, server, title):
    refuted = item("refuted", "No caller passes []", id="B1")
    server.reply = seats(flagged=[EMPTY, NONE | {"title": title}], verifier=[refuted])
    session = review()
    assert (titles(session, "flagged"), verdict(session)) == ([EMPTY["title"], title], "FIX_FIRST")


@pytest.mark.parametrize(
    "new",
    [
        bug("A label is off by one", "more.py:1", id="B1", severity="low", blocks=False),
        bug(EMPTY["title"], "more.py:1", id="B1", severity="low", blocks=False),
        item("note", "A label is off by one", "more.py:1", id="B1"),
        item("note", "A label is off by one", "more.py:1", id="H1"),
    ],
    ids=["a finding", "the same title elsewhere", "a note", "a note for a surface"],
)
def test_a_new_item_under_an_old_id_replaces_nothing(change, server, new):
    server.reply = seats(flagged=[EMPTY, item("sensitive", "Who may schedule", "h2")])
    review()
    change.commit({"more.py": "more = 1\n"})
    server.reply = seats(flagged=[new])
    session = review()
    assert titles(session, "flagged") == [EMPTY["title"], "Who may schedule", new["title"]]
    assert verdict(session) == "FIX_FIRST"


def test_findings_of_two_shards_are_merged_by_the_verifier_and_stay_visible(repo, server):
    repo.change(QUEUE, modules(18, folders=2))
    server.window = 8_000
    server.reply = seats(
        flagged=lambda r: [bug(f"Stop fails from {labels_in(r)[0]}", "queue/stop.py:4")],
        verifier=[item("duplicate", "One cause", id="B2", refs=["B1"])],
    )
    findings = board(review(), "flagged").elements
    assert [(one.id, one.duplicate_of) for one in findings] == [("B1", None), ("B2", "B1")]


@pytest.mark.parametrize("lesser", [item("note", "A typo", "h1"), bug("Slow", "h1", blocks=False)])
def test_a_repair_cannot_put_a_lesser_item_in_a_findings_place(change, server, lesser):
    server.reply = seats(flagged=[bug("Drops every table", "h2 no such words")], repair=[lesser])
    session = review()
    assert board(session, "flagged").left_out == ("Drops every table",)
    assert verdict(session) == "INCOMPLETE"


def test_a_second_opinion_pairs_nothing_by_words_and_names_what_failed_lint(change, server):
    unplaced = bug("Drops every table", "h2 no such words")
    server.reply = seats(flagged=lambda r: [NONE, unplaced] if "opus" in r["model"] else [EMPTY])
    session = review()
    complete(session, second_opinion(session, "claude-opus-5-6"))
    [opinion] = session.review.opinions
    assert [(m.agreement, m.second and m.second.title) for m in opinion.matches] == [
        ("first only", None),
        ("second only", NONE["title"]),
        ("second only", "Drops every table"),
    ]
    assert "could not be placed" in opinion.matches[-1].reason
