"""The coding agents that can run a seat or a round: what is installed, and how each can fail."""

import os
import shutil
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from rennet_tui.review.settings import ProviderName
from rennet_tui.seats.providers.faults import quoted
from rennet_tui.seats.request import NoModelError, SeatError, TooLongError
from rennet_tui.seats.sitting import UnknownModelError

NOWHERE = Path(Path.home().anchor)
"""Where a seat's program runs: no project's settings or guidance lie in or above the root."""
SECRET_ENDINGS = ("_KEY", "_TOKEN")


@dataclass(frozen=True)
class Agent:
    provider: ProviderName
    """Also the name of its extra."""
    title: str
    command: str
    module: str
    """What its extra installs."""
    needs_extra: bool
    """Whether the user's own program is not enough."""
    sign_in: str

    @property
    def program(self) -> str | None:
        """The user's own copy, which is preferred to the one that comes with the extra."""
        # A relative folder on PATH would find a program in the tree under review.
        folders = filter(os.path.isabs, os.get_exec_path())
        return shutil.which(self.command, path=os.pathsep.join(folders))

    @property
    def usable(self) -> bool:
        return find_spec(self.module) is not None or (bool(self.program) and not self.needs_extra)

    @property
    def installed(self) -> bool:
        return self.usable or bool(self.program)

    @property
    def install_remedy(self) -> str:
        return f"In Rennet's clone, run: pip install '.[{self.provider}]'"

    def missing_extra(self) -> NoModelError:
        return NoModelError(f"{self.title} needs Rennet's extra for it. {self.install_remedy}")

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
        secrets = [
            value
            for name, value in os.environ.items()
            if name.endswith(SECRET_ENDINGS) and len(value) > 8
        ]
        return SeatError(f"{self.title} failed: {quoted(said, *secrets)}.")


CLAUDE_CODE = Agent(
    provider="claude-code",
    title="Claude Code",
    command="claude",
    module="claude_agent_sdk",
    needs_extra=True,
    sign_in="Run: claude auth login",
)
CODEX = Agent(
    provider="codex",
    title="Codex",
    command="codex",
    module="codex_cli_bin",
    needs_extra=False,
    sign_in="Run: codex login",
)
AGENTS = (CLAUDE_CODE, CODEX)
