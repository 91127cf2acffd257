"""The `session` worker: the conversation that the user already has open with a coding agent."""

import asyncio
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from rennet_tui.engine.agents.conversations import (
    Conversation,
    file_for,
    find_conversation,
    recipients,
    write_state,
)
from rennet_tui.engine.agents.deliveries import Delivery, Ending, posted
from rennet_tui.engine.background import run_in_thread
from rennet_tui.review.bounds import size
from rennet_tui.review.errors import IncompleteError, RennetError
from rennet_tui.review.text import one_line
from rennet_tui.seats.prompts import prompt
from rennet_tui.seats.providers.agents import CODEX, run_program

MESSAGE_BYTES = 8_000
"""Claude Code passes on at most 10,000 characters from a hook."""
POLL_SECONDS = 0.05
LATE_SECONDS = 3
QUEUE_SECONDS = 30


def only_recipient(root: str) -> Conversation:
    """The conversation that a round goes to. Refuses if there is none, or a choice to make."""
    found = recipients(root)
    if not found:
        raise RennetError(
            "No coding agent is connected to this checkout, so nothing was sent.",
            "Run `rennet connect claude-code` or `codex`, then begin a conversation here.",
        )
    if len(found) > 1:
        raise RennetError(
            f"{len(found)} conversations are connected, so nothing was sent: "
            f"{'; '.join(one_line(one.label) for one in found)}.",
            "Pick one as the worker on the screen, or tell one to fetch Rennet's asks.",
        )
    return found[0]


@dataclass(frozen=True)
class ConnectedWorker:
    """Sends the order to a conversation, and waits for the turn that takes it up to end."""

    review: str
    conversation: Conversation | None
    """None for an agent that has Rennet's tools and not its hooks."""
    fetched: bool = False
    """The agent asked for the order with a tool, so there is nothing to send."""

    async def work(self, order: str, folder: Path, say: Callable[[str], None]) -> None:
        to = self.conversation
        title = to.title if to else "The agent"
        with posted(self.review, str(folder), to.id if to else None) as delivery:
            try:
                if to and not self.fetched:
                    await _send(to, _message(delivery, order))
                    say(f"Sent to {to.label}.")
                ending = await self._wait(delivery, title, say)
            except asyncio.CancelledError:
                if delivery.is_taken:
                    say(f"{title} may still be at work. Stop it in its own window.")
                raise
            finally:
                if to:
                    file_for(to.id, "message").unlink(missing_ok=True)
        say(ending.said)
        if ending.failed:
            raise IncompleteError(f"{title}'s turn ended in an error")

    async def _wait(self, delivery: Delivery, title: str, say: Callable[[str], None]) -> Ending:
        began, shown = time.monotonic(), ""
        while True:
            is_gone = self.conversation and not self.conversation.is_open
            if ending := delivery.ending:  # read second: an agent may finish and then quit
                return ending
            if is_gone:
                when = "finished" if delivery.is_taken else "took the asks"
                raise IncompleteError(f"{title}'s conversation was closed before it {when}")
            status = shown
            if delivery.is_taken:
                if (now := find_conversation(delivery.to or "")) and now.has_turn_failed:
                    return Ending(failed=True)
                status = f"{title} is at work. The round ends when it finishes."
            elif time.monotonic() - began > LATE_SECONDS:
                status = (
                    f"{title} has not taken the asks yet. It may be busy or need an answer. "
                    "If you interrupted it, send it any message."
                )
            if status != shown:
                say(shown := status)
            await asyncio.sleep(POLL_SECONDS)


def _message(delivery: Delivery, order: str) -> str:
    fits = size(order) <= MESSAGE_BYTES and "\0" not in order
    text = order if fits else prompt("connected-long-order")
    return prompt("connected-order", marker=delivery.marker, root=delivery.root, order=text)


async def _send(to: Conversation, message: str) -> None:
    if to.agent == "claude-code":
        write_state(file_for(to.id, "message"), message)  # its waiting hook picks this up
    else:
        await run_in_thread(lambda: _queue_in_codex(to, message))


def _queue_in_codex(to: Conversation, message: str) -> None:
    """Adds the message to a Codex conversation with `codex queue`.

    Uses the very program that holds the conversation, unless an update has removed it.
    """
    running = ""
    with suppress(psutil.Error):
        running = psutil.Process(to.process.pid).exe()
    program = running if Path(running).is_file() else CODEX.program or CODEX.command
    words = [program, "queue", f"--thread={to.id}", f"--message={message}"]
    try:
        done = run_program(words, QUEUE_SECONDS, CODEX_HOME=to.codex_home)
    except subprocess.TimeoutExpired:
        raise CODEX.stalled(QUEUE_SECONDS) from None
    if done.returncode:
        raise CODEX.failed(done.stderr.strip().rpartition("\n")[2])
