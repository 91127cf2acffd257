"""Reads the policy for a change, from commits that the change itself cannot have altered."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from rennet_tui.changes.diff.git_diff import FileDiff
from rennet_tui.changes.git.private_paths import PrivatePaths
from rennet_tui.changes.git.repository import Repository
from rennet_tui.changes.noise.kinds import LISTED
from rennet_tui.changes.policy.scopes import rule_kind
from rennet_tui.changes.policy.team_settings import (
    TeamFile,
    parse_team_file,
    team_file_bytes,
    team_file_in_checkout,
)
from rennet_tui.changes.targets.bases import (
    LOCAL,
    MAIN_REMOTES,
    REMOTE,
    USUAL_DEFAULTS,
    Branches,
    fork_point,
)
from rennet_tui.changes.targets.narrowing import PathFilter
from rennet_tui.review.change import FileChange
from rennet_tui.review.errors import RennetError
from rennet_tui.review.policy import TEAM_FILE, Policy, TeamSettings
from rennet_tui.review.settings import Settings


def merged_part(repository: Repository, base: str, base_branch: str = "") -> str:
    """The latest commit of `base` that is on a default branch. `base` itself if none is known.

    `base_branch` is the branch that a forge says `base` is on, which this clone may be behind.
    """
    branches = Branches(repository)
    defaults = [each for each in branches.defaults() if each.certain]
    names = {each.branch for each in defaults}.union(USUAL_DEFAULTS)
    if base_branch in names:
        return base
    places = (LOCAL, *(f"{REMOTE}{remote}/" for remote in MAIN_REMOTES))  # and not someone's fork
    refs = {each.ref for each in defaults} | {place + name for place in places for name in names}
    tips = {ref: tip for ref, tip in branches.tips.items() if ref in refs}
    with suppress(RennetError):  # a shallow clone may lack the history
        if tips and base not in tips.values():
            return fork_point(repository, [base], tips, base)
    return base


class PolicyReader:
    """Reads a change's settings, which decide what is captured, and later the rules for its files.

    The base of a stacked branch, a commit or staged work may be unmerged work by the same author.
    So the settings and the team's dismissals come from the part of the base that is on a default
    branch. Rules come from there and from the base, so that unmerged work can only add to them.
    """

    def __init__(
        self,
        repository: Repository | None,
        base: str | None,
        settings: Settings,
        *,
        head: str | None = None,
        base_branch: str = "",
        preview: bool = False,
        patch: Sequence[FileDiff] = (),
    ) -> None:
        """`head` is None for uncommitted work. A `preview` reads only the base's settings.

        A `patch` has no base of its own, and may be applied to `base` already. So what it adds to
        the settings or the dismissals does not count.
        """
        if repository and base and patch and not preview:
            base = repository.commit_id(base)
        self._repository, self._base, self._preview = repository, base, preview
        self._merged = (
            merged_part(repository, base, base_branch)
            if repository and base and not preview
            else base
        )
        self._patch = patch
        self._notes: list[str] = []
        team = self._team_file(head)
        self._notes += team.notes
        edits = [diff for diff in patch if diff.path.lower() == TEAM_FILE]
        self._team = _without_added(team.settings, edits)
        self.settings = settings.with_team(self._team)

    def apply(
        self, files: list[FileChange], diffs: Sequence[FileDiff]
    ) -> tuple[list[FileChange], Policy]:
        """The files, with those that `noise` names marked, and the policy for them.

        `diffs` has all changed files, even the excluded ones.
        """
        changed = (path for diff in diffs for path in (diff.path, diff.old_path) if path)
        policy = self._policy(files, changed)
        if not self.settings.noise:
            return files, policy
        unlisted = PathFilter((), self.settings.noise).keeps
        is_ordinary = PathFilter((), self.settings.sensitive).keeps

        def is_noise(path: str) -> bool:
            return not unlisted(path) and is_ordinary(path) and path not in policy.edited

        def marked(file: FileChange) -> FileChange:
            # Both names must be listed, so that a rename cannot hide a file.
            is_listed = is_noise(file.path) and is_noise(file.old_path or file.path)
            return file.replace(noise=LISTED) if file.is_sent and is_listed else file

        return list(map(marked, files)), policy

    def _policy(self, files: Sequence[FileChange], changed: Iterable[str]) -> Policy:
        policy = Policy.model_construct(team=self._team, settings=self.settings)
        if self._preview:
            return policy
        from rennet_tui.changes.policy.rule_files import rule_sources
        from rennet_tui.changes.policy.selection import select_rules

        repository, base, merged = self._repository, self._base, self._merged
        trusted = rule_sources(repository, merged) if repository and merged else ()
        sources = list(trusted)
        if repository and base and base != merged:
            sources += [one for one in rule_sources(repository, base) if one not in trusted]
        shown, private = PathFilter((), self.settings.exclude), PrivatePaths(repository)
        rules = select_rules(sources, files, lambda p: shown.keeps(p) and p not in private)
        known = {p for s in sources if s.role != "linked" for p in (s.path, *s.aliases)}
        edited = {p for p in changed if p.lower() == TEAM_FILE or p in known or rule_kind(p)}
        shared = (line for one in trusted if one.role == "review" for line in one.dismissals)
        added = _signed(self._patch, "+") if any(one.dismissals for one in trusted) else ""
        return policy.replace(
            rules=rules,
            dismissals=tuple(line for line in shared if line.strip() not in added),
            edited=tuple(sorted(edited)),
            notes=tuple(self._notes),
        )

    def _team_file(self, head: str | None) -> TeamFile:
        repository, merged = self._repository, self._merged
        if repository is None or merged is None:
            return TeamFile()
        content = team_file_bytes(repository, merged)
        if merged != self._base and team_file_bytes(repository, self._base) != content:
            self._notes.append(f"The base's {TEAM_FILE} counts once it is on the default branch.")
        try:
            return parse_team_file(content, merged)
        except RennetError as error:
            if not self._preview and _team_file_after(repository, head) == content:
                raise
            return TeamFile(notes=(f"{error.cause} None of it is used.",))


def _team_file_after(repository: Repository, head: str | None) -> bytes:
    """The file with the change made. A change that edits a damaged one can be reviewed."""
    return team_file_bytes(repository, head) if head else team_file_in_checkout(repository)


def _signed(diffs: Sequence[FileDiff], sign: str) -> str:
    """The lines that these diffs add, for `+`, or remove, for `-`."""
    rows = (row for diff in diffs for hunk in diff.raw_hunks for row in hunk.text.split("\n"))
    return "\n".join(row[1:] for row in rows if row.startswith(sign))


def _without_added(settings: TeamSettings, diffs: Sequence[FileDiff]) -> TeamSettings:
    """The settings, less the globs and guidance that a patch's diffs of their file bring in."""
    if not diffs:
        return settings
    before, after = _signed(diffs, "-"), _signed(diffs, "+")

    def is_old(text: str) -> bool:
        may_be_added = text in after or "\\" in after  # an escape can spell it another way
        return not may_be_added or f'"{text}"' in before or text in before.split("\n")

    return settings.replace(
        exclude=tuple(filter(is_old, settings.exclude)),
        noise=tuple(filter(is_old, settings.noise)),
        guidance="\n".join(filter(is_old, settings.guidance.split("\n"))),
    )
