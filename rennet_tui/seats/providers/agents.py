"""The coding agents that can run a seat or a round: what is installed, and how each can fail."""

import os
import re
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from rennet_tui.review.settings import ProviderName
from rennet_tui.seats.providers.base import UnknownModelError
from rennet_tui.seats.providers.faults import quoted
from rennet_tui.seats.providers.services import install_remedy
from rennet_tui.seats.request import NoModelError, SeatError, TooLongError

NOWHERE = Path(Path.home().anchor)
"""The file system's root. Seats run there, so that an agent finds no project's settings."""
PLUGIN = "rennet@rennet"
"""Rennet's plugin, as both agents name it. Rennet's own seats and workers run without it."""
SECRET_ENDINGS = ("_KEY", "_TOKEN")
VERSION_SECONDS = 10


def run_program(
    words: Sequence[str], seconds: float, **variables: str
) -> subprocess.CompletedProcess[str]:
    """Runs an agent's program outside any project, with no input. Raises TimeoutExpired."""
    return subprocess.run(
        words,
        input="",
        capture_output=True,
        errors="replace",
        cwd=NOWHERE,
        env={**os.environ, **variables},
        timeout=seconds,
    )


@dataclass(frozen=True)
class Agent:
    """A coding agent's program: how to find it, and the errors to show when it fails."""

    provider: ProviderName
    """Its name in `--model`, which is also the name of its extra."""
    title: str
    command: str
    module: str
    """The Python package that its extra installs."""
    bundled: str
    """The path of the extra's copy of the program, inside `module`."""
    sign_in: str
    oldest: str
    """The first version that works as a seat."""
    update: str

    @property
    def program(self) -> str | None:
        """The path of the user's own copy on PATH, which is preferred to the extra's copy."""
        # A relative folder on PATH would find a program in the tree under review.
        folders = filter(os.path.isabs, os.get_exec_path())
        return shutil.which(self.command, path=os.pathsep.join(folders))

    @property
    def executable(self) -> str | None:
        """The program to run: the user's own, or else the extra's."""
        extra = find_spec(self.module)
        folder = extra and extra.origin and Path(extra.origin).parent
        return self.program or (shutil.which(folder / self.bundled) if folder else None)

    @property
    def installed(self) -> bool:
        return self.executable is not None

    @property
    def install_remedy(self) -> str:
        return install_remedy(self.provider)

    def check_version(self) -> None:
        """Refuses the user's own program if it is too old. It runs the program, so it is slow."""
        if not self.program:
            return
        try:
            said = run_program([self.program, "--version"], VERSION_SECONDS).stdout
        except (OSError, subprocess.TimeoutExpired):
            return  # starting it for a seat will say what is wrong
        found = re.search(r"\d+\.\d+\.\d+", said)
        if found and _numbers(found[0]) < _numbers(self.oldest):
            raise NoModelError(
                f"{self.title} {found[0]} is too old: Rennet needs {self.oldest} or later.",
                self.update,
            )

    def missing(self) -> NoModelError:
        cause = f"{self.title} is not installed: `{self.command}` is not on PATH."
        return NoModelError(cause, f"Rennet's extra has a copy. {self.install_remedy}")

    def signed_out(self) -> NoModelError:
        return NoModelError(f"{self.title} is signed out, or its key was rejected. {self.sign_in}")

    def unknown_model(self, name: str) -> UnknownModelError:
        return UnknownModelError(
            f"{self.title} has no model '{name}'. Choose another with --model."
        )

    def too_long(self) -> TooLongError:
        return TooLongError(f"The prompt is too long for {self.title}'s model.")

    def stalled(self, seconds: float | None) -> SeatError:
        return SeatError(f"The response stalled: {self.title} sent nothing for {seconds:g} s.")

    def failed(self, said: str) -> SeatError:
        return SeatError(f"{self.title} failed: {self.quote(said)}.")

    def quote(self, said: str) -> str:
        """The program's message for showing, without any key from the environment."""
        secrets = [
            value
            for name, value in os.environ.items()
            if name.endswith(SECRET_ENDINGS) and len(value) > 8
        ]
        return quoted(said, *secrets)


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]


CLAUDE_CODE = Agent(
    provider="claude-code",
    title="Claude Code",
    command="claude",
    module="claude_agent_sdk",
    bundled="_bundled/claude",
    sign_in="Run: claude auth login",
    oldest="2.1.248",  # before it, `@/path` in a diff attaches that file
    update="Run: claude update",
)
CODEX = Agent(
    provider="codex",
    title="Codex",
    command="codex",
    module="codex_cli_bin",
    bundled="bin/codex",
    sign_in="Run: codex login",
    oldest="0.160.0",  # before it, seats share no cache
    update="Update it, or take it off PATH to use the extra's.",
)
AGENTS = (CLAUDE_CODE, CODEX)
