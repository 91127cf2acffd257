"""The coding agents' conversations that are open on this machine, as their hooks report them.

Each is one small file in Rennet's data folder, since hooks, the MCP server and the screen are
separate processes.
"""

import hashlib
import json
import os
import time
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Literal, Self

import psutil

from rennet_tui.changes.atomic_write import write_atomically
from rennet_tui.engine.settings.folders import data_folder, make_data_folder

AgentName = Literal["claude-code", "codex"]
TITLES: dict[AgentName, str] = {"claude-code": "Claude Code", "codex": "Codex"}
TRANSCRIPT_TAIL_BYTES = 64 << 10


@dataclass(frozen=True)
class Record:
    """A value that is kept in a small file.

    It is no pydantic model: a hook runs before each prompt, and that import would double its time.
    """

    def replace(self, **changes: Any) -> Self:
        return replace(self, **changes)

    def write(self, path: Path) -> None:
        write_state(path, json.dumps(asdict(self)))

    @classmethod
    def read(cls, path: Path) -> Self | None:
        """None if the file is missing or damaged."""

        def nested(fields: dict[str, Any]) -> object:
            return Process(**fields) if "pid" in fields else fields

        with suppress(OSError, ValueError, TypeError):
            return cls(**json.loads(path.read_bytes(), object_hook=nested))
        return None


@dataclass(frozen=True)
class Process:
    pid: int
    started: float
    """When it started, which tells it from a later process with the same id."""

    @classmethod
    def of(cls, pid: int) -> Self:
        # Counted from boot, since the clock may be set while the process runs.
        boot = psutil.boot_time() if psutil.LINUX else 0
        return cls(pid=pid, started=psutil.Process(pid).create_time() - boot)

    @property
    def is_running(self) -> bool:
        with suppress(psutil.Error):
            is_same = abs(self.of(self.pid).started - self.started) < 2
            return is_same and psutil.Process(self.pid).status() != psutil.STATUS_ZOMBIE
        return False


@dataclass(frozen=True)
class Conversation(Record):
    """One open conversation between the user and a coding agent."""

    id: str
    """The agent's own id for it."""
    agent: AgentName
    process: Process
    root: str = ""
    """The checkout that it last worked in."""
    can_wake: bool = True
    """False for a one-off run such as `claude -p`, which takes no further message."""
    codex_home: str = ""
    active_at: float = 0
    turn_began: float | None = None
    """When the current turn began, or None if idle. It stays set after an interrupted turn."""
    turn_id: str = ""
    """Codex's id for the turn that began last."""
    transcript: str = ""
    """The path of the agent's own log of the conversation."""
    sent_back: int = 0
    """How many times in this turn the self-review has made the agent go on to fix findings."""
    sent_back_on: str = ""
    """The review and generation whose findings the agent was last told to fix."""

    @property
    def title(self) -> str:
        return TITLES[self.agent]

    @property
    def label(self) -> str:
        """Such as `Codex 17631c, last active at 14:05`."""
        at = time.strftime("%H:%M", time.localtime(self.active_at))
        return f"{self.title} {self.id[-6:]}, last active at {at}"

    @property
    def is_open(self) -> bool:
        return file_for(self.id, "conversation").exists() and self.process.is_running

    @property
    def has_turn_failed(self) -> bool:
        """Whether Codex's last turn ended in an error. It runs no hook then, but logs it."""
        if self.agent != "codex":
            return False
        lines = []
        with suppress(OSError), Path(self.transcript).open("rb") as log:
            log.seek(max(log.seek(0, os.SEEK_END) - TRANSCRIPT_TAIL_BYTES, 0))
            lines = [line for line in log if b'"task_complete"' in line]
        for line in lines:
            with suppress(ValueError, LookupError, TypeError):
                event = json.loads(line)["payload"]
                if (event["type"], event["turn_id"]) == ("task_complete", self.turn_id):
                    return bool(event["error"])
        return False

    def save(self) -> Self:
        self.write(file_for(self.id, "conversation"))
        return self


def agents_folder() -> Path:
    return data_folder() / "agents"


def make_agents_folder() -> None:
    make_data_folder(agents_folder().name)


def file_for(owner: str, kind: str) -> Path:
    """The path of a state file. `owner` is a conversation's id or a checkout's root."""
    return agents_folder() / f"{hashlib.sha256(os.fsencode(owner)).hexdigest()[:16]}.{kind}"


def write_state(path: Path, text: str) -> None:
    """Writes one of the state files, so that no other process reads a part of it."""
    make_agents_folder()
    write_atomically(path, text.encode(errors="replace"))


def find_conversation(conversation_id: str) -> Conversation | None:
    return Conversation.read(file_for(conversation_id, "conversation"))


def forget_conversation(conversation_id: str) -> None:
    for kind in ("conversation", "message", "lock"):
        file_for(conversation_id, kind).unlink(missing_ok=True)


def open_conversations() -> list[Conversation]:
    """The open conversations, last active first. Deletes those whose process has ended."""
    found = []
    for path in agents_folder().glob("*.conversation"):
        if (one := Conversation.read(path)) and one.process.is_running:
            found.append(one)
        elif one:
            forget_conversation(one.id)
    return sorted(found, key=lambda one: -one.active_at)


def connected_conversations(root: str) -> list[Conversation]:
    """The open conversations in this checkout that can be sent a work order."""
    return [one for one in open_conversations() if one.root == root and one.can_wake]


def choose_conversation(conversation: Conversation) -> None:
    """Sends its checkout's rounds to this conversation for as long as it stays open."""
    conversation.write(file_for(conversation.root, "chosen"))


def recipients(root: str) -> list[Conversation]:
    """The conversation that the user chose for this checkout, or else all that are connected."""
    connected = connected_conversations(root)
    chosen = Conversation.read(file_for(root, "chosen"))
    return [one for one in connected if chosen and one.id == chosen.id] or connected
