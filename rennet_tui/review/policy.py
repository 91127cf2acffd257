"""What a repository asks of a review: its shared settings, and the rules for one change."""

from functools import cached_property

from rennet_tui.review.model import Frozen
from rennet_tui.review.text import one_line

TEAM_FILE = ".rennet.toml"
REVIEW_FILE = "REVIEW.md"
DISMISSALS_HEADING = "## Dismissed findings"
DISMISSAL_MARK = "<!-- rennet-dismissal "
"""Marks a line of `REVIEW.md` that `rennet dismiss --share` wrote."""


class TeamSettings(Frozen, frozen=True):
    """All that `.rennet.toml` may set. The user's own settings have these too."""

    exclude: tuple[str, ...] = ()
    """Globs of paths to leave out of every review."""
    noise: tuple[str, ...] = ()
    """Globs of paths that are listed as changed, but whose lines are not sent."""
    sensitive: tuple[str, ...] = ()
    """Globs of paths where any change needs a human."""
    guidance: str = ""
    """Advice to every seat."""
    check_command: str | None = None
    """The only command that a check or the built-in worker runs."""


class RuleFile(Frozen, frozen=True):
    """A file of rules or guidance, such as `AGENTS.md`, and how much of it seats are sent."""

    path: str
    lines: dict[int, str] = {}  # noqa: RUF012
    """The lines that are sent, masked, by number."""
    left_out: str = ""
    """What is not sent, and why. Empty if all of it is."""
    scope: str = ""
    """The folder or globs that it applies to. Empty for the whole repository."""
    files: frozenset[str] = frozenset()
    """The changed files that it applies to. Empty where `scope` is."""
    digest: str = ""
    """A hash of all its text. Empty if it does not apply to the change."""


class Policy(Frozen, frozen=True):
    """The settings and rules under which one change is reviewed. The change cannot alter them."""

    team: TeamSettings = TeamSettings.model_construct()
    """What `.rennet.toml` says."""
    settings: TeamSettings = TeamSettings.model_construct()
    """What is in force: the team's settings, combined with the user's."""
    rules: tuple[RuleFile, ...] = ()
    dismissals: tuple[str, ...] = ()
    """The lines of `REVIEW.md` that hold the team's dismissals."""
    edited: tuple[str, ...] = ()
    """The files of rules or settings that the change edits, even those that `exclude` hides."""
    notes: tuple[str, ...] = ()
    """What the user should be told, such as that a setting in `.rennet.toml` was ignored."""

    @cached_property
    def sent(self) -> dict[str, RuleFile]:
        return {rule.path: rule for rule in self.rules if rule.lines}

    def rules_for(self, path: str) -> frozenset[str]:
        """Digests of the rules that apply to a file. When they change, it is reviewed again."""
        digests = (rule.digest for rule in self.rules if not rule.scope or path in rule.files)
        return frozenset(filter(None, [*digests, self.settings.guidance.strip()]))


def unaccepted_command(command: str) -> str:
    return (
        f"The check_command of {TEAM_FILE} runs only once you accept it, with --accept-command:\n"
        f"{one_line(command)}"
    )
