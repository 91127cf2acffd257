"""A work order on its way to an agent's conversation, and the agent's word on how far it has got.

The process that runs the round posts a delivery. The agent's hooks and its MCP server each add a
file to its folder: `taken` once the order is in the conversation, and `ended` when the work ends.
"""

import os
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from rennet_tui.engine.agents.conversations import (
    Process,
    agents_folder,
    make_agents_folder,
    read_record,
    write_whole,
)
from rennet_tui.review.model import Frozen

MARKER = re.compile(r"\[Rennet round ([0-9a-f]{8})\]")


class Ending(Frozen, frozen=True):
    said: str = ""
    """The agent's last message."""
    failed: bool = False


class Delivery(Frozen, frozen=True):
    token: str
    sender: Process
    review: str
    root: str
    to: str | None
    """A conversation's id. None for an agent without Rennet's hooks, which fetched the order."""

    @property
    def marker(self) -> str:
        """Heads the message, so that a hook knows the order when it enters the conversation."""
        return f"[Rennet round {self.token}]"

    @property
    def folder(self) -> Path:
        return agents_folder() / f"{self.token}.delivery"

    @property
    def is_taken(self) -> bool:
        return (self.folder / "taken").exists()

    @property
    def ending(self) -> Ending | None:
        return read_record(self.folder / "ended", Ending)

    def take(self) -> None:
        with suppress(FileNotFoundError):  # the round was stopped a moment ago
            (self.folder / "taken").touch()

    def end(self, ending: Ending) -> None:
        with suppress(FileNotFoundError):
            write_whole(self.folder / "ended", ending.model_dump_json())


@contextmanager
def posted(review: str, root: str, to: str | None) -> Iterator[Delivery]:
    """A new delivery, which lasts until the block ends."""
    sender = Process.of(os.getpid())
    delivery = Delivery(token=secrets.token_hex(4), sender=sender, review=review, root=root, to=to)
    make_agents_folder()
    delivery.folder.mkdir()
    try:
        write_whole(delivery.folder / "delivery", delivery.model_dump_json())
        yield delivery
    finally:
        shutil.rmtree(delivery.folder, ignore_errors=True)


def open_deliveries() -> Iterator[Delivery]:
    """Those whose round is still waiting for the agent. A dead process's are removed."""
    for folder in agents_folder().glob("*.delivery"):
        delivery = read_record(folder / "delivery", Delivery)
        if delivery and not delivery.sender.is_running:
            shutil.rmtree(folder, ignore_errors=True)
        elif delivery and not delivery.ending:
            yield delivery
