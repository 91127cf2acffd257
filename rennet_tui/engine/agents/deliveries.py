"""Tracks a work order that was sent to an agent's conversation, until the agent has finished.

The process that runs the round posts a delivery. The agent's hooks and its MCP server each add a
file to its folder: `taken` once the order is in the conversation, and `ended` when the work ends.
"""

import os
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from rennet_tui.engine.agents.conversations import (
    Process,
    Record,
    agents_folder,
    make_agents_folder,
)

MARKER = re.compile(r"\[Rennet round ([0-9a-f]{8})\]")


@dataclass(frozen=True)
class Ending(Record):
    """How the agent's work on an order ended."""

    said: str = ""
    """The agent's last message."""
    failed: bool = False


@dataclass(frozen=True)
class Delivery(Record):
    """A work order that a round is waiting for an agent to carry out."""

    token: str
    sender: Process
    review: str
    root: str
    to: str | None
    """A conversation's id. None for an agent without Rennet's hooks, which fetched the order."""

    @property
    def marker(self) -> str:
        """The tag at the top of the order, by which a hook recognises it in a prompt."""
        return f"[Rennet round {self.token}]"

    @property
    def folder(self) -> Path:
        return agents_folder() / f"{self.token}.delivery"

    @property
    def is_taken(self) -> bool:
        return (self.folder / "taken").exists()

    @property
    def ending(self) -> Ending | None:
        return Ending.read(self.folder / "ended")

    def take(self) -> None:
        with suppress(FileNotFoundError):  # the round was stopped a moment ago
            (self.folder / "taken").touch()

    def end(self, ending: Ending) -> None:
        with suppress(FileNotFoundError):
            ending.write(self.folder / "ended")


@contextmanager
def posted(review: str, root: str, to: str | None) -> Iterator[Delivery]:
    """Records a new delivery for the hooks to find, and deletes it when the block ends."""
    sender = Process.of(os.getpid())
    delivery = Delivery(token=secrets.token_hex(4), sender=sender, review=review, root=root, to=to)
    make_agents_folder()
    delivery.folder.mkdir()
    try:
        delivery.write(delivery.folder / "delivery")
        yield delivery
    finally:
        shutil.rmtree(delivery.folder, ignore_errors=True)


def open_deliveries() -> Iterator[Delivery]:
    """Yields the deliveries that still wait for an agent. Deletes those whose sender has died."""
    for folder in agents_folder().glob("*.delivery"):
        delivery = Delivery.read(folder / "delivery")
        if delivery and not delivery.sender.is_running:
            shutil.rmtree(folder, ignore_errors=True)
        elif delivery and not delivery.ending:
            yield delivery
