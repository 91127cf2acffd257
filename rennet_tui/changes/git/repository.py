"""A checkout, and the one place where git is run."""

import os
import re
import subprocess
import tempfile
from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from threading import Timer
from typing import IO, TYPE_CHECKING, Self

from rennet_tui.review.errors import RennetError
from rennet_tui.review.text import one_line

if TYPE_CHECKING:
    import git as gitpython

NO_HOOKS = f"core.hooksPath={os.devnull}"  # the setting may name a folder of the reviewed tree
SETTINGS = (
    NO_HOOKS,
    "core.fsmonitor=false",
    "core.splitIndex=false",  # a temporary index would leave its shared half in .git
    "core.safecrlf=false",
    "color.ui=false",
    "diff.suppressBlankEmpty=false",
    "log.showSignature=false",
    "i18n.logOutputEncoding=UTF-8",
    "gc.auto=0",
    "maintenance.auto=false",
)
VARIABLES = {
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",  # a prompt would be drawn over by the screen, and wait for ever
    "LANGUAGE": "C",
}
UNSET = (
    "GIT_ATTR_SOURCE",
    "GIT_DIFF_OPTS",
    "GIT_EXTERNAL_DIFF",
    "GIT_GLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
    "GIT_LITERAL_PATHSPECS",
    "GIT_NOGLOB_PATHSPECS",
)
FETCH = (
    "fetch", "--quiet", "--no-tags", "--no-prune", "--no-write-fetch-head", "--refmap=",
    "--no-recurse-submodules", "--no-auto-gc", "--no-write-commit-graph",
)  # fmt: skip
"""A fetch that writes only objects: no ref, FETCH_HEAD or file."""


class GitError(RennetError):
    """Git refused. The message holds its reason."""


def decoded(raw: bytes) -> str:
    """Bytes that are not UTF-8 become escapes, so they stay distinct and can be stored as JSON."""
    return raw.decode("utf-8", "backslashreplace")


@contextmanager
def git_stream(
    words: Sequence[str],
    folder: Path,
    *,
    env: Mapping[str, str] | None = None,
    stdin: bytes = b"",
    ok: Container[int] = (0,),
    seconds: float | None = None,
) -> Iterator[IO[bytes]]:
    """Git's output as it comes. Leaving before its end stops git, and is no error."""
    inherited = {name: value for name, value in os.environ.items() if name not in UNSET}
    with ExitStack() as files:
        try:  # files, since a full pipe would block git while its output is being read
            given = files.enter_context(tempfile.TemporaryFile())
            complaints = files.enter_context(tempfile.TemporaryFile())
            given.write(stdin)
            given.seek(0)
            process = subprocess.Popen(
                ["git", *(word for setting in SETTINGS for word in ("-c", setting)), *words],
                cwd=folder,
                env={**inherited, **VARIABLES, **(env or {})},
                stdin=given,
                stdout=subprocess.PIPE,
                stderr=complaints,
            )
        except (OSError, ValueError) as error:
            remedy = "Check that git is installed, the folder exists and TMPDIR has room."
            raise GitError(one_line(f"Could not run git in {folder}: {error}. {remedy}")) from error
        assert process.stdout
        with process, _stopped_after(process, seconds):
            try:
                yield process.stdout
                failed = not process.stdout.read(1) and process.wait() not in ok
            finally:
                process.kill()
        if failed:
            complaints.seek(0)
            raise GitError(_reason(words, decoded(complaints.read(65536))))


@contextmanager
def _stopped_after(process: subprocess.Popen[bytes], seconds: float | None) -> Iterator[None]:
    if seconds is None:
        yield
        return
    timer = Timer(seconds, process.kill)
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


def _reason(words: Sequence[str], complaints: str) -> str:
    verb = next((word for word in words if word[:1] != "-" and "=" not in word), "")
    lines = complaints.strip().split("\n")
    errors = [line.split(": ", 1)[1] for line in lines if line.startswith(("fatal: ", "error: "))]
    reason = errors[0] if errors else lines[-1] or "it took too long or was stopped"
    return f"git {verb} failed: {one_line(reason)}"


@dataclass(frozen=True)
class Repository:
    root: Path
    git_dir: Path
    common_dir: Path
    """What linked worktrees share."""
    objects: Path
    index: Path

    @classmethod
    def find(cls, folder: Path, env: Mapping[str, str] | None = None) -> Self:
        places = ("--show-toplevel", "--git-dir", "--git-common-dir", "--git-path", "objects")
        try:
            words = ["rev-parse", *places, "--git-path", "index"]
            with git_stream(words, folder, env=env) as output:
                found = os.fsdecode(output.read()).split("\n")[:-1]
        except GitError as error:
            if "not a git repository" not in str(error) and "work tree" not in str(error):
                raise
            raise RennetError(
                f"{one_line(str(folder))} is not in a git checkout. "
                "Run rennet inside one, or give it a diff with --patch FILE."
            ) from error
        return cls(*((folder / place).resolve() for place in found))

    @property
    def branch(self) -> str:
        """The branch that is checked out now, or is being rebased. Empty for a detached HEAD."""
        ref = self.rebasing or self._state("HEAD").removeprefix("ref: ")
        if ref == "refs/heads/.invalid":  # what the file says where refs are kept in a reftable
            ref = decoded(self.git("symbolic-ref", "-q", "HEAD", ok=(0, 1))).strip()
        return ref.removeprefix("refs/heads/") if ref.startswith("refs/") else ""

    @property
    def rebasing(self) -> str:
        """What a rebase in progress is rewriting: a ref, or `detached HEAD`. Otherwise empty."""
        return self._state("rebase-merge/head-name") or self._state("rebase-apply/head-name")

    @property
    def merging(self) -> list[str]:
        """The commits that a merge in progress is bringing in."""
        return self._state("MERGE_HEAD").split()

    @property
    def commits_to_rebase(self) -> int:
        """How many a rebase in progress has yet to apply."""
        if self._state("rebase-apply/head-name"):
            last, current = (int(self._state(f"rebase-apply/{n}") or 0) for n in ("last", "next"))
            return last - current
        steps = self._state("rebase-merge/git-rebase-todo")
        return len(re.findall(r"^[prefsm]\w* (-[cC] )?[0-9a-f]{4,}\b", steps, re.MULTILINE))

    @property
    def is_shallow(self) -> bool:
        return (self.common_dir / "shallow").exists()

    def submodule(self, path: str) -> Self | None:
        """None unless it is checked out."""
        folder = self.root / path
        if not (folder / ".git").exists():
            return None
        with suppress(RennetError):  # a hook's variables would name the outer repository
            inner = self.find(
                folder, {"GIT_DIR": str(folder / ".git"), "GIT_WORK_TREE": str(folder)}
            )
            return replace(inner, index=inner.git_dir / "index")
        return None

    def _state(self, name: str) -> str:
        """One of the small files in the git directory. Empty if it is absent."""
        try:
            return decoded((self.git_dir / name).read_bytes()).strip()
        except OSError:
            return ""

    def git(
        self,
        *words: str,
        env: Mapping[str, str] | None = None,
        stdin: bytes = b"",
        ok: Container[int] = (0,),
    ) -> bytes:
        """Runs git at the root. An exit code outside `ok` raises GitError."""
        if "GIT_DIR" in os.environ:  # as in a hook, where it may be relative to another folder
            env = {"GIT_DIR": str(self.git_dir), "GIT_WORK_TREE": str(self.root), **(env or {})}
        with git_stream(words, self.root, env=env, stdin=stdin, ok=ok) as output:
            return output.read()

    def config(self, pattern: str) -> dict[str, str]:
        """The settings whose keys match, as written: `insteadOf` is not applied to a URL."""
        listed = os.fsdecode(self.git("config", "-z", "--get-regexp", pattern, ok=(0, 1)))
        rows = (row.partition("\n") for row in listed.split("\0") if row)
        return {key: value for key, _, value in rows}

    def for_pushing(self) -> "gitpython.Repo":
        """GitPython's view of the checkout, whose commands run under the same settings.

        The user's own hooks do run, since Git LFS uploads from one and secret scanners stop a push
        from one. A folder of hooks inside the working tree is part of the change, and does not.
        """
        import git as gitpython

        repo = gitpython.Repo(self.root)
        hooks = (self.root / repo.git.rev_parse("--git-path", "hooks")).resolve()
        own = hooks.is_relative_to(self.common_dir) or not hooks.is_relative_to(self.root)
        repo.git.update_environment(**VARIABLES)
        repo.git.set_persistent_git_options(c=[s for s in SETTINGS if s != NO_HOOKS or not own])
        return repo

    def commit_id(self, name: str) -> str | None:
        words = ("rev-parse", "-q", "--verify", "--end-of-options", f"{name}^{{commit}}")
        return self.git(*words, ok=(0, 1, 128)).decode().strip() or None
