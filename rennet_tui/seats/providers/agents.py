"""The coding agents that can run a seat or a round, and whether each is installed."""

import shutil
from dataclasses import dataclass
from importlib.util import find_spec

from rennet_tui.review.settings import ProviderName
from rennet_tui.seats.request import NoModelError


@dataclass(frozen=True)
class Agent:
    provider: ProviderName
    """Also the name of its extra."""
    title: str
    command: str
    module: str
    """What its extra installs."""
    sign_in: str

    @property
    def program(self) -> str | None:
        """The user's own copy, which is preferred to the one that comes with the extra."""
        return shutil.which(self.command)

    @property
    def has_extra(self) -> bool:
        return find_spec(self.module) is not None

    @property
    def installed(self) -> bool:
        return self.has_extra or self.program is not None

    @property
    def install_remedy(self) -> str:
        return f"In Rennet's clone, run: pip install '.[{self.provider}]'"

    def missing_extra(self) -> NoModelError:
        return NoModelError(f"{self.title} needs Rennet's extra for it. {self.install_remedy}")

    def signed_out(self) -> NoModelError:
        return NoModelError(
            f"{self.title} is not signed in, or its key was rejected. {self.sign_in}"
        )


CLAUDE_CODE = Agent(
    "claude-code", "Claude Code", "claude", "claude_agent_sdk", "Run: claude auth login"
)
CODEX = Agent("codex", "Codex", "codex", "codex_cli_bin", "Run: codex login")
AGENTS = (CLAUDE_CODE, CODEX)
