"""A review stored by each format version still opens whole. Never regenerate these fixtures."""

import json
import sqlite3
from pathlib import Path

import pytest

from rennet_tui.cli.main import main
from rennet_tui.engine.settings.repository_record import RepositoryRecord
from rennet_tui.engine.stored import open_stored
from rennet_tui.review.errors import RennetError
from rennet_tui.review.settings import Settings
from rennet_tui.store.log import Store

HERE = Path(__file__).parent


def narrowed(now, then):
    """`now` without the fields that have been added since."""
    if isinstance(then, dict) and isinstance(now, dict):
        return {key: narrowed(now[key], then[key]) for key in then.keys() & now.keys()}
    if isinstance(then, list) and isinstance(now, list) and len(now) == len(then):
        return list(map(narrowed, now, then))
    return now


def restore_and_compare(version, home, capsys):
    """Restores a format's store. Each generation must print as it did then; gives that JSON."""
    with sqlite3.connect(home / "reviews.db") as db:
        db.executescript((HERE / f"format-{version}.sql").read_text(encoding="utf-8"))
    printed = json.loads((HERE / f"format-{version}.json").read_bytes())
    for then in printed:
        which = ["--review", then["review_id"], "--generation", str(then["generation"])]
        assert main(["show", *which, "--format", "json"]) == 0
        assert narrowed(json.loads(capsys.readouterr().out), then) == then
    return printed


def test_a_review_of_format_1_opens_whole_without_its_repository(home, capsys):
    printed = restore_and_compare(1, home, capsys)

    session = open_stored(printed[0]["review_id"], Settings())
    reading = session.review.reading
    assert (reading.draft.text, len(reading.viewed)) == ("Half typ", 1)
    assert [question.answer for question in reading.questions.values()] == [
        "It turns the limit off."
    ]
    assert session.tree().lines("retry.py")[11] == "timers.cancel(job)"
    assert session.tree(session.review.generations[0]).lines("other.py") == {1: "untouched = True"}


def test_a_review_of_format_2_opens_whole_without_its_repository(home, capsys):
    first, *_, as_range = restore_and_compare(2, home, capsys)
    assert first["boards"]["flagged"]["elements"][0]["proof"]["outcome"] == "proved"
    assert as_range["boards"]["flagged"]["reused_from"] == first["review_id"]

    session = open_stored(first["review_id"], Settings())
    review = session.review
    assert review.intent == {"human": "Greet, and keep adding"}
    assert review.agent.disputes["B1"].reason == "The user asked for those words"
    assert [(report.round, report.rows[0].ask) for report in review.reports] == [
        (None, "A1"),
        (1, "A2"),
    ]
    restoration = review.rounds[0].restoration
    assert (restoration.action, restoration.set_aside) == ("redone", ("add.sh",))
    assert review.reading.seen == {1} and review.reading.lines_left
    assert session.tree().lines("add.sh") == {1: "echo my own edit"}

    record = RepositoryRecord(session.store, review.root)
    assert [kept.reason for kept in record.dismissals().values()] == [
        "It is a joke between friends"
    ]
    assert record.is_accepted("sh add.sh 2 2")


def test_format_1_is_migrated_with_every_row_as_it_was(home):
    db = sqlite3.connect(home / "reviews.db")
    db.executescript((HERE / "format-1.sql").read_text(encoding="utf-8"))
    before = list(db.iterdump())
    Store(home)
    assert db.execute("PRAGMA user_version").fetchone() == (2,)
    assert list(db.iterdump()) == before


def test_an_event_of_an_unknown_type_is_from_a_newer_rennet_and_not_damage(home):
    store = Store(home)
    with sqlite3.connect(store.path) as db:
        db.execute("INSERT INTO events (review, type, body) VALUES ('a', 'FromTheFuture', '{}')")
    with pytest.raises(RennetError, match=r"newer Rennet.*FromTheFuture"):
        store.read("a")
    assert store.read("another").events == []
