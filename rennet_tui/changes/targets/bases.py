"""Chooses a branch's base: the nearest fork point among the branches it may have started from."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from rennet_tui.changes.git.repository import Repository, decoded
from rennet_tui.changes.git.reused_output import reused_git
from rennet_tui.review.errors import RennetError
from rennet_tui.review.text import one_line

USUAL_DEFAULTS = ("main", "master", "trunk", "develop", "default")
LONG_LIVED = (*USUAL_DEFAULTS, "development", "devel", "dev", "next", "staging", "stable")
"""The usual names of branches that work is started from, whether or not they are the default."""
MAIN_REMOTES = ("origin", "upstream")
LOCAL, REMOTE = "refs/heads/", "refs/remotes/"
PARENT_SETTINGS = r"^(branch\..*\.(gh|vscode)-merge-base|git-town-branch\..*\.parent)$"


class Base(NamedTuple):
    """A chosen base commit, with the name and the reason that are shown for it."""

    commit: str | None
    name: str
    reason: str = ""


class Candidate(NamedTuple):
    """A branch that the work may have started from."""

    ref: str
    reason: str
    certain: bool = True
    """False if the branch could instead be a copy of the work, pushed under another name."""
    is_guess: bool = False
    """True for a branch that is a candidate only because of its usual name."""

    @property
    def name(self) -> str:
        return self.ref.removeprefix(LOCAL).removeprefix(REMOTE)

    @property
    def branch(self) -> str:
        """The branch's name without its remote: `main` for `origin/main`."""
        return self.name.partition("/")[2] if self.ref.startswith(REMOTE) else self.name


class Branches:
    """The clone's local and remote branches, read with one git process."""

    def __init__(self, repository: Repository) -> None:
        self._repository, self.current = repository, repository.branch
        form = "--format=%(refname) %(objectname) %(symref) %(upstream)"
        listed = decoded(repository.git_once("for-each-ref", form, LOCAL, REMOTE))
        rows = [row.split(" ") for row in listed.split("\n")[:-1]]
        self.tips = {ref: commit for ref, commit, _, _ in rows}
        self._points_to = {ref: target for ref, _, target, _ in rows if target}
        self._upstreams = {ref: upstream for ref, _, _, upstream in rows if upstream in self.tips}
        found = {ref.split("/")[2] for ref in self.tips if ref.startswith(REMOTE)}
        main = [name for name in MAIN_REMOTES if name in found]
        self._remotes = main + sorted(found - set(main))
        self._main_remotes = main or self._remotes[:1]

    def defaults(self) -> list[Candidate]:
        """Each remote's default branch, then the local ones, which may be ahead of them."""
        found = []
        for remote in self._remotes:
            prefix = f"{REMOTE}{remote}/"
            if ref := self._head_of(remote) or self._usual(prefix):
                reason = f"the default branch of {remote}"
                found.append(Candidate(ref, reason, remote in self._main_remotes))
        local = [LOCAL + candidate.branch for candidate in found]
        if not any(map(self._head_of, self._remotes)):
            local.append(self._usual(LOCAL) or ("" if found else self._first_branch()))
        refs = [ref for ref in dict.fromkeys(local) if ref in self.tips]
        return found + [Candidate(ref, "the local default branch", not found) for ref in refs]

    def candidates(self) -> tuple[list[Candidate], bool]:
        """The current branch's possible bases, best first, and whether it is a default branch."""
        defaults = self.defaults()
        names = {each.branch for each in defaults}
        # The first branch that is pushed to an empty fork becomes that fork's default branch.
        agreed = {each.branch for each in defaults if each.certain} == {self.current}
        is_default = agreed or (self.current in names and self.current in USUAL_DEFAULTS)
        parents, absent = self._parents({each.ref for each in defaults})
        note = f"; its parent {absent} is not in this clone" if absent and not parents else ""
        usual = self._long_lived(names) if defaults and not is_default else []
        found = [
            each._replace(reason=each.reason + note)
            for each in parents + defaults + usual
            if each.branch != self.current or (is_default and each.ref.startswith(REMOTE))
        ]
        if not found and not is_default:
            self._refuse_without_base()
        return found, is_default

    def given(self, name: str) -> list[Candidate]:
        """The candidates for `--base NAME`: that branch and its upstream, or its remote copies."""
        if LOCAL + name not in self.tips:
            return [Candidate(ref, f"since there is no local {name}") for ref in self.called(name)]
        local = Candidate(LOCAL + name, "")
        upstream = Candidate(self._upstreams.get(local.ref, ""), f"the upstream of {name}")
        return [local, upstream] if upstream.ref and upstream.branch != self.current else [local]

    def called(self, name: str) -> list[str]:
        """The refs of the local branch with this name and of its copies on the remotes."""
        prefixes = (LOCAL, REMOTE, "", *(f"{REMOTE}{remote}/" for remote in self._remotes))
        refs = (prefix + name for prefix in prefixes)
        return [self._points_to.get(ref, ref) for ref in refs if ref in self.tips]

    def nearest(self, candidates: list[Candidate], heads: Sequence[str]) -> tuple[Candidate, str]:
        """The candidate that leaves the fewest commits to review, and the fork point from it."""
        tips = {each.name: self.tips[each.ref] for each in candidates}
        fork = fork_point(self._repository, heads, tips, self.current or heads[0][:7])
        best = candidates[0]
        if len(set(tips.values())) > 1 and self.tips[best.ref] != fork:
            args = ("for-each-ref", "--format=%(refname)", "--contains", fork)
            refs = (each.ref for each in candidates)
            holding = decoded(self._repository.git(*args, *refs)).split("\n")
            best = next((each for each in candidates if each.ref in holding), best)
        others = [each for each in candidates if each != best]
        if others and (best.is_guess or not best.certain) and self._was_pushed_to(best.ref):
            return self.nearest(others, heads)
        if best.is_guess and (start := self._before_merge(best.ref, heads)) != self.tips[best.ref]:
            self.tips[best.ref] = start or self.tips[best.ref]
            if start != fork:
                return self.nearest(candidates if start else others, heads)
        return best, fork

    def _long_lived(self, defaults: set[str]) -> list[Candidate]:
        """The main remotes' other long-lived branches. None if the current branch is one itself."""
        return [
            Candidate(ref, "the long-lived branch that it was started from", is_guess=True)
            for name in LONG_LIVED
            for remote in self._main_remotes
            if (ref := f"{REMOTE}{remote}/{name}") in self.tips
            if name not in defaults and self.current not in LONG_LIVED
        ]

    def _before_merge(self, ref: str, heads: Sequence[str]) -> str:
        """The latest commit of a branch's own line that the heads hold, or "" if there is none.

        Work that was merged into `staging` to be tried out is thus still part of the change.
        """
        args = ("rev-list", "--first-parent", "--parents", self.tips[ref], "--not", *heads, "--")
        rows = decoded(self._repository.git(*args)).splitlines()
        return [*rows[-1].split(), ""][1] if rows else self.tips[ref]

    def _parents(self, defaults: set[str]) -> tuple[list[Candidate], str]:
        """The parents that git's settings give this branch, and the name of any missing one."""
        if not self.current:
            return [], ""
        found, absent = [], ""
        for key, name in self._repository.config(PARENT_SETTINGS).items():
            if key.partition(".")[2].rpartition(".")[0] == self.current:
                refs = self.called(name)
                absent = absent if refs else one_line(name)
                found += [Candidate(ref, f"the parent named in {key}") for ref in refs]
        upstream = self._upstreams.get(LOCAL + self.current)
        if upstream and upstream not in defaults:
            tracked = Candidate(upstream, "the branch that it tracks", upstream.startswith(LOCAL))
            found.append(tracked)
            if tracked.certain and (pushed := self._upstreams.get(upstream)):
                found.append(Candidate(pushed, f"the upstream of its parent {tracked.name}"))
        return [each for each in found if each.branch != self.current], absent

    def _head_of(self, remote: str) -> str | None:
        """The ref of the branch that a remote calls its default.

        A remote that is another checkout on this machine calls whatever it has checked out its
        default. That is not believed of the current branch, unless it has a usual default's name.
        """
        ref = self._points_to.get(f"{REMOTE}{remote}/HEAD")
        if ref != f"{REMOTE}{remote}/{self.current}" or self.current in USUAL_DEFAULTS:
            return ref
        url = self._repository.config(r"^remote\..*\.url$").get(f"remote.{remote}.url", "")
        folder = self._repository.root / url.removeprefix("file://").removesuffix("/.git")
        return None if url and (folder / ".git").exists() else ref

    def _usual(self, prefix: str) -> str | None:
        return next((prefix + name for name in USUAL_DEFAULTS if prefix + name in self.tips), None)

    def _first_branch(self) -> str:
        """The ref of the branch that the repository began with, or "" if that is unknown."""
        repository = self._repository
        configured = repository.config(r"^init\.defaultbranch$").get("init.defaultbranch", "")
        if LOCAL + configured in self.tips:
            return LOCAL + configured
        # A clone of one branch begins with that branch, which says nothing of its own base.
        has_left = {ref for ref in self.tips if self.current and ref != LOCAL + self.current}
        for ref in filter(lambda ref: ref.startswith(LOCAL), self.tips):
            with suppress(OSError), (repository.common_dir / "logs" / ref).open("rb") as log:
                began = re.search(rb"\t(commit \(initial\)|(clone)):", log.readline())
                if began and (not began[2] or not self._remotes or ref in has_left):
                    return ref
        if repository.common_dir == repository.git_dir:
            return ""
        # This is a linked worktree, so take the branch of the first checkout.
        return decoded((repository.common_dir / "HEAD").read_bytes()).split()[-1]

    def _was_pushed_to(self, ref: str) -> bool:
        """Whether the reflogs show a commit of the current branch being pushed to this ref."""
        own = LOCAL + self.current
        if not ref.startswith(REMOTE) or own not in self.tips:
            return False
        log = self._repository.git("log", "-g", "--format=%gD %H %gs", ref, own, "--")
        rows = [row.split(" ", 2) for row in decoded(log).split("\n")[:-1]]
        pushed = {commit for _, commit, action in rows if action == "update by push"}
        made = [commit for entry, commit, _ in rows if entry.startswith(f"{own}@")]
        return not pushed.isdisjoint(made[:-1])  # the oldest entry is where the branch started

    def _refuse_without_base(self) -> None:
        """Raises for a missing base, unless the repository has no remote and no other branch."""
        if self._remotes or self._repository.config(r"^remote\..*\.url$"):
            remote = next((name for name in self._remotes if name in MAIN_REMOTES), "origin")
            raise RennetError(
                "The base branch is missing from this clone, so the change's start is unknown.\n"
                f"Run `git fetch {remote} main:main` with its name, or give --base REF or a range."
            )
        if self.tips.keys() - {LOCAL + self.current}:
            raise RennetError("Cannot tell which branch is the default. Name it with --base REF.")


def fork_point(
    repository: Repository, heads: Sequence[str], tips: dict[str, str], head_name: str
) -> str:
    """The latest commit that the heads share with any of `tips`, a map of names to commits."""
    asked = ((head, *tips.values()) for head in heads)
    listed = (reused_git(repository, "merge-base", "--all", *c, about=c, ok=(0, 1)) for c in asked)
    forks = list(dict.fromkeys(b"".join(listed).decode().split()))
    if len(forks) > 1 and len(heads) + len(tips) > 2:
        count = ("rev-list", "--count", *heads, "--not")
        forks.sort(key=lambda fork: int(repository.git(*count, fork)))
    if forks:
        return forks[0]
    pair = one_line(f"{next(iter(tips))} and {head_name}")
    if repository.is_shallow:
        raise RennetError(
            f"The merge base of {pair} is missing from this shallow clone. "
            "Run `git fetch --unshallow`."
        )
    raise RennetError(f"{pair} share no history. Name another --base, or compare them as A..B.")
