"""The screen and the command line are two ways to the same engine."""

import asyncio
import shutil

import pytest

from rennet_tui.cli.main import main
from rennet_tui.review.reading import DraftSaved, GenerationSeen, PositionSaved
from rennet_tui.store.log import Store
from tests.ui.reviewer import reviewing

WORKER = "true"
FINDING = "B1"
TIMED = {"at": True, "checkpoint": True, "result": True, "receipt": {"seconds"}}
"""Fields that hold the time, or a key made from files' times."""


@pytest.fixture
def stored(monkeypatch):
    """Every event that is stored, but for half-typed text and what was seen on screen."""
    events, append = [], Store.append

    def recording(store, review, new, after):
        events.extend(
            (type(event).__name__, event.model_dump(exclude=TIMED))
            for event in new
            if not isinstance(event, DraftSaved | GenerationSeen | PositionSaved)
        )
        return append(store, review, new, after)

    monkeypatch.setattr(Store, "append", recording)
    return events


async def on_screen():
    async with reviewing(worker_command=WORKER) as user:
        await user.search("isinstance")
        await user.type([*"cWhy?", "enter"])
        await user.type([*"FSplit this", "enter"])
        await user.type(["4", "c", "enter"])
        await user.type([*"xNever used", "enter", "ctrl+z"])
        await user.press("7", "x", "c")
        await user.type([*" Say.", "enter", "x"])
        await user.press("r")
        await user.sees("Worker  command")
        await user.press("enter")
        await user.until(lambda: user.review.rounds and user.review.phase == "reading")


def on_the_command_line():
    for words in (
        ["ask", "add", "jobs/retry.py:18", "Why?"],
        ["ask", "add", "jobs/retry.py", "Split this"],
        ["ask", "add", "--finding", FINDING],
        ["dismiss", FINDING, "Never used"],
        ["dismiss", FINDING, "--undo"],
        ["ask", "withdraw", "A1"],
        ["ask", "edit", "A1", "Why? Say."],
        ["ask", "withdraw", "A1", "--undo"],
        ["round", "--worker-command", WORKER],
    ):
        assert main(words) == 0


def test_the_same_intentions_store_the_same_events(scene, stored, home, tmp_path, monkeypatch):
    assert main(["review"]) == 0
    monkeypatch.setenv("RENNET_HOME", str(shutil.copytree(home, tmp_path / "second home")))
    stored.clear()
    on_the_command_line()
    from_commands = stored.copy()

    monkeypatch.setenv("RENNET_HOME", str(home))
    stored.clear()
    asyncio.run(on_screen())

    opening, *from_keys = stored
    assert opening[0] == "ReviewOpened"
    assert from_keys == from_commands
    assert {
        "AskAdded",
        "AskEdited",
        "AsksMarked",
        "FindingDismissed",
        "FindingRestored",
        "RoundStarted",
        "RoundReported",
    } <= {name for name, _ in from_keys}
