"""Finds a git checkout, and runs git with settings that keep the reviewed code from running."""

import os
import re
import subprocess
import tempfile
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import cache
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
"""The arguments for a `git fetch` that writes only objects: no ref, FETCH_HEAD or file."""
HISTORY_FILES = (
    "shallow", "info/grafts", "refs/replace", "packed-refs", "reftable/tables.list", "objects/pack",
)  # fmt: skip
"""What in a git directory can alter the history behind a commit id, or the packs that hold it."""

FULL_ID = re.compile("[0-9a-f]{40,64}")
_asked_once: ContextVar[Callable[..., bytes] | None] = ContextVar("asked_once", default=None)


class GitError(RennetError):
    """A git command failed. The message gives git's reason."""


def decoded(raw: bytes) -> str:
    """Decodes UTF-8. Invalid bytes become `\\x` escapes, which stay distinct and fit in JSON."""
    return raw.decode("utf-8", "backslashreplace")


def printable_path(path: str) -> str:
    """A file system's path as text that can be stored and shown, even if it is not UTF-8."""
    return decoded(os.fsencode(path))


def file_version(path: str) -> tuple[int, int, int] | None:
    """A value that changes when the file or folder is written. None if it does not exist."""
    try:
        about = os.stat(path)  # noqa: PTH116  # Path is several times slower
    except OSError:
        return None
    return about.st_ino, about.st_size, about.st_mtime_ns


def start_git(
    args: Sequence[str],
    folder: Path,
    env: Mapping[str, str],
    stdin: int | IO[bytes],
    stderr: int | IO[bytes],
) -> subprocess.Popen[bytes]:
    """Starts git in `folder` under SETTINGS, with a pipe for its output."""
    inherited = {name: os.environ[name] for name in os.environ if name not in UNSET}
    with _could_not_run(folder):
        return subprocess.Popen(
            ["git", *(word for setting in SETTINGS for word in ("-c", setting)), *args],
            cwd=folder,
            env={**inherited, **VARIABLES, **env},
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=stderr,
        )


@contextmanager
def _could_not_run(folder: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        remedy = "Check that git is installed, the folder exists and TMPDIR has room."
        raise GitError(one_line(f"Could not run git in {folder}: {error}. {remedy}")) from error


@contextmanager
def git_stream(
    args: Sequence[str],
    folder: Path,
    *,
    env: Mapping[str, str] | None = None,
    stdin: bytes = b"",
    ok: Container[int] = (0,),
    seconds: float | None = None,
) -> Iterator[IO[bytes]]:
    """Runs git in `folder`, and yields its output as a stream. Leaving early stops git.

    If all output was read, an exit code outside `ok` raises GitError. Git is killed after
    `seconds`.
    """
    with ExitStack() as files:
        with _could_not_run(folder):
            # These are files, since a full pipe would block git while its output is being read.
            stderr = files.enter_context(tempfile.TemporaryFile(buffering=0))
            source = files.enter_context(tempfile.TemporaryFile()) if stdin else None
            if source:
                source.write(stdin)
                source.seek(0)
        process = start_git(args, folder, env or {}, source or subprocess.DEVNULL, stderr)
        assert process.stdout
        files.enter_context(process)
        files.callback(process.kill)
        if seconds is not None:
            timer = Timer(seconds, process.kill)
            timer.daemon = True
            files.callback(timer.cancel)
            timer.start()
        yield process.stdout
        if not process.stdout.read(1) and process.wait() not in ok:
            stderr.seek(0)
            raise GitError(_reason(args, decoded(stderr.read(65536))))


def _reason(args: Sequence[str], stderr: str) -> str:
    verb = next((word for word in args if word[:1] != "-" and "=" not in word), "")
    lines = stderr.strip().split("\n")
    errors = [line.split(": ", 1)[1] for line in lines if line.startswith(("fatal: ", "error: "))]
    reason = errors[0] if errors else lines[-1] or "it took too long or was stopped"
    return f"git {verb} failed: {one_line(reason)}"


@contextmanager
def settings_and_refs_read_once() -> Iterator[None]:
    """Within the block, `Repository.git_once` repeats its first answers and does not run git."""
    token = _asked_once.set(cache(Repository.git))
    try:
        yield
    finally:
        _asked_once.reset(token)


@dataclass(frozen=True)
class Repository:
    """A git checkout: its folders, its current state, and methods that run git in it."""

    root: Path
    git_dir: Path
    common_dir: Path
    """The git directory that all linked worktrees share."""
    objects: Path
    index: Path
    hash_name: str
    """The hash that makes its object ids: `sha1` or `sha256`."""

    @classmethod
    def find(cls, folder: Path, env: Mapping[str, str] | None = None) -> Self:
        places = ("--show-toplevel", "--git-dir", "--git-common-dir", "--git-path", "objects")
        try:
            args = ["rev-parse", *places, "--git-path", "index", "--show-object-format"]
            with git_stream(args, folder, env=env) as output:
                found = os.fsdecode(output.read()).split("\n")[:-1]
        except GitError as error:
            if "not a git repository" not in str(error) and "work tree" not in str(error):
                raise
            raise RennetError(
                f"{one_line(str(folder))} is not in a git checkout. "
                "Run rennet inside one, or give it a diff with --patch FILE."
            ) from error
        root, git_dir, common_dir, objects, index = ((folder / at).resolve() for at in found[:-1])
        return cls(root, git_dir, common_dir, objects, index, hash_name=found[-1])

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
        """How many commits a rebase in progress has yet to apply."""
        if self._state("rebase-apply/head-name"):
            last, current = (int(self._state(f"rebase-apply/{n}") or 0) for n in ("last", "next"))
            return last - current
        steps = self._state("rebase-merge/git-rebase-todo")
        return len(re.findall(r"^[prefsm]\w* (-[cC] )?[0-9a-f]{4,}\b", steps, re.MULTILINE))

    @property
    def is_shallow(self) -> bool:
        return (self.common_dir / "shallow").exists()

    @property
    def is_partial(self) -> bool:
        """Whether it was cloned with `--filter`, and so fetches objects when they are needed."""
        return any((self.objects / "pack").glob("*.promisor"))

    @property
    def history_version(self) -> tuple[object, ...]:
        """A value that changes when the clone is deepened or repacked, or a commit is replaced."""
        return tuple(file_version(f"{self.common_dir}/{name}") for name in HISTORY_FILES)

    def submodule(self, path: str) -> Self | None:
        """The submodule at `path`, or None if it is not checked out."""
        folder = self.root / path
        if not (folder / ".git").exists():
            return None
        with suppress(RennetError):  # set GIT_DIR, as in a hook it names the outer repository
            inner = self.find(
                folder, {"GIT_DIR": str(folder / ".git"), "GIT_WORK_TREE": str(folder)}
            )
            return replace(inner, index=inner.git_dir / "index")
        return None

    def _state(self, name: str) -> str:
        """The text of a small file in the git directory, such as HEAD. Empty if it is absent."""
        try:
            return decoded((self.git_dir / name).read_bytes()).strip()
        except OSError:
            return ""

    def git(
        self,
        *args: str,
        env: Mapping[str, str] | None = None,
        stdin: bytes = b"",
        ok: Container[int] = (0,),
    ) -> bytes:
        """Runs git at the root. An exit code outside `ok` raises GitError."""
        if "GIT_DIR" in os.environ:  # a git hook sets it, perhaps relative to another folder
            env = {"GIT_DIR": str(self.git_dir), "GIT_WORK_TREE": str(self.root), **(env or {})}
        with git_stream(args, self.root, env=env, stdin=stdin, ok=ok) as output:
            return output.read()

    def git_once(self, *args: str) -> bytes:
        """Runs a command that lists settings or refs. See `settings_and_refs_read_once`."""
        return (_asked_once.get() or Repository.git)(self, *args)

    def git_paths(self, *args: str) -> list[str]:
        """The paths that a git command with `-z` lists, spelled as the file system has them."""
        return os.fsdecode(self.git(*args)).split("\0")[:-1]

    def untracked_paths(self, *options: str) -> list[str]:
        """Untracked files that are not ignored. `options` are further ones for `git ls-files`."""
        return self.git_paths("ls-files", "-z", "--others", "--exclude-standard", *options)

    def reflog(self, limit: int, ref: str = "HEAD") -> list[tuple[str, str]]:
        """The commits that a ref has been on, newest first, each with the action that led there."""
        args = ("log", "--walk-reflogs", f"-{limit}", "-z", "--format=%H %gs", ref, "--")
        rows = decoded(self.git(*args, ok=(0, 128))).split("\0")[:-1]
        return [(commit, action) for commit, _, action in (row.partition(" ") for row in rows)]

    def config(self, pattern: str) -> dict[str, str]:
        """Git's settings whose keys match the pattern. `insteadOf` is not applied to URLs."""
        listed = os.fsdecode(self.git_once("config", "-z", "--list"))
        rows = (row.partition("\n") for row in listed.split("\0") if row)
        return {key: value for key, _, value in rows if re.search(pattern, key)}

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
        """The full id of the commit that `name` refers to, or None if there is none."""
        if name == "HEAD" and (found := self._head_in_files()):
            return found
        args = ("rev-parse", "-q", "--verify", "--end-of-options", f"{name}^{{commit}}")
        return self.git(*args, ok=(0, 1, 128)).decode().strip() or None

    def _head_in_files(self) -> str | None:
        """HEAD's commit, if it can be read without git: a packed or unborn branch has no file."""
        head = self._state("HEAD")
        if head.startswith("ref: refs/heads/"):
            with suppress(OSError):
                head = decoded((self.common_dir / head.removeprefix("ref: ")).read_bytes()).strip()
        return head if FULL_ID.fullmatch(head) else None
