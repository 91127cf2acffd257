"""The kinds of worker that can carry out a work order, and which of them a round gets."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from rennet_tui.engine.session import Session
from rennet_tui.engine.settings.team_command import check_command
from rennet_tui.engine.shell import run_shell
from rennet_tui.engine.workers.builtin import BuiltinWorker
from rennet_tui.engine.workers.connected import ConnectedWorker, only_recipient
from rennet_tui.review.errors import IncompleteError, RennetError
from rennet_tui.review.rounds import WorkerKind
from rennet_tui.review.settings import ModelSpec, Settings
from rennet_tui.seats.providers.agents import AGENTS
from rennet_tui.seats.resolver import Seat

Say = Callable[[str], None]


class Worker(Protocol):
    """Something that edits the checkout to carry out a work order."""

    async def work(self, order: str, folder: Path, say: Say) -> None:
        """Carries out `order` in `folder`, and passes its progress to `say`.

        Raises RennetError if it fails. Cancelling it ends every process that it started.
        """


@dataclass(frozen=True)
class CommandWorker:
    """A worker that is any shell command. It gets the work order on standard input."""

    command: str

    async def work(self, order: str, folder: Path, say: Say) -> None:
        if (status := await run_shell(self.command, folder, order, say)) > 0:
            raise IncompleteError(f"the command exited with status {status}")
        if status:
            raise IncompleteError(f"the command was ended by signal {-status}")


@dataclass(frozen=True)
class AgentWorker:
    """Claude Code or Codex, with the user's own settings and permissions."""

    seat: Seat

    async def work(self, order: str, folder: Path, say: Say) -> None:
        def doing(text: str) -> None:
            say(text.replace(f"{folder}/", ""))

        say(await self.seat.work(order, folder, doing))


def default_worker(settings: Settings) -> WorkerKind:
    if settings.worker or settings.worker_command:
        return settings.worker or "command"
    provider = settings.member("worker")[0].provider
    if provider == "claude-code" or provider == "codex":
        return provider
    return "manual" if provider == "none" else "builtin"


def offered_workers(settings: Settings, is_connected: bool = False) -> list[WorkerKind]:
    """The kinds of worker that could run on this machine, the screen's default first.

    That is the agent which `is_connected` to the checkout, unless the settings name a worker.
    """
    is_named = settings.worker or settings.worker_command
    first: WorkerKind = "session" if is_connected and not is_named else default_worker(settings)
    offered: dict[WorkerKind, object] = {
        "session": is_connected,
        "builtin": settings.has_model("worker"),
        "command": settings.worker_command,
        "claude-code": any(a.installed for a in AGENTS if a.provider == "claude-code"),
        "codex": any(a.installed for a in AGENTS if a.provider == "codex"),
        "manual": True,
    }
    return list(dict.fromkeys([first, *filter(offered.get, offered)]))


def make_worker(session: Session, kind: WorkerKind) -> Worker | None:
    """Builds a worker of this kind, or None for `manual`. Refuses one that is not set up."""
    settings = session.settings
    spec = settings.member("worker")[0]
    if kind == "manual":
        return None
    if kind == "session":
        return ConnectedWorker(session.review.id, only_recipient(session.review.root))
    if kind == "command":
        if not (settings.worker_command or "").strip():
            raise RennetError("The worker's command is empty. Give one with --worker-command.")
        return CommandWorker(str(settings.worker_command))
    if kind != "builtin":
        spec = spec if spec.provider == kind else ModelSpec(kind, "")
        return AgentWorker(session.seats.seat("worker", spec))
    if spec.provider == "none":
        raise RennetError("The built-in worker needs a model. Choose one, or another worker.")
    seat = session.seats.seat("worker", spec)
    exclude = (*settings.exclude, *session.review.latest.change.policy.settings.exclude)
    settings = settings.replace(exclude=exclude, check_command=check_command(session))
    return BuiltinWorker(seat, settings, spare=session.store.folder)
