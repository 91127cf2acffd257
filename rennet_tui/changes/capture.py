"""Captures a target, such as a branch or a patch, as an immutable Change."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from functools import cache
from hashlib import blake2b
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from rennet_tui.changes.copies import from_excluded
from rennet_tui.changes.diff.encodings import decode_diffs, has_escapes, is_utf8
from rennet_tui.changes.diff.git_diff import (
    FileDiff,
    RawHunk,
    changed_files,
    check_sizes,
    file_diffs,
)
from rennet_tui.changes.file_change import file_change, file_changes
from rennet_tui.changes.git import limits
from rennet_tui.changes.git.attributes import base_attributes
from rennet_tui.changes.git.objects import empty_tree, list_tree, object_git
from rennet_tui.changes.git.partial_clone import fetch_objects, missing_objects
from rennet_tui.changes.git.private_paths import PrivatePaths
from rennet_tui.changes.git.repository import (
    Repository,
    printable_path,
    settings_and_refs_read_once,
)
from rennet_tui.changes.git.worktree import Snapshot, is_dirty, snapshot, staged_tree
from rennet_tui.changes.intent import commit_messages, spec_files
from rennet_tui.changes.noise.bulk import with_bulk_left_out
from rennet_tui.changes.noise.kinds import ENVIRONMENT
from rennet_tui.changes.noise.provenance import without_doubtful_noise
from rennet_tui.changes.policy.reading import PolicyReader
from rennet_tui.changes.policy.scopes import rule_kind
from rennet_tui.changes.secrets import credentials
from rennet_tui.changes.submodules import submodule_diffs
from rennet_tui.changes.targets.endpoints import endpoints
from rennet_tui.changes.targets.narrowing import PathFilter
from rennet_tui.changes.targets.parsing import with_literal_brackets
from rennet_tui.changes.tree.reader import Tree
from rennet_tui.review.change import Change, FileChange, Target, is_notebook
from rennet_tui.review.errors import RennetError
from rennet_tui.review.policy import TEAM_FILE
from rennet_tui.review.settings import Settings
from rennet_tui.review.text import counted

PREVIEW_FILES = 100
PREVIEW_CHARACTERS, PREVIEW_FILE_CHARACTERS = 200_000, 60_000
"""A preview ends with the file that passes the first, and cuts each file off at the second."""


class Capture(NamedTuple):
    """A captured change, with the Tree that reads its files."""

    change: Change
    tree: Tree
    key: str
    """With the target's paths, identifies the review. It stays the same as the target moves."""


def capture(
    target: Target,
    repository: Repository | None,
    *,
    settings: Settings | None = None,
    patch: bytes | None = None,
    base_branch: str = "",
    preview: bool = False,
) -> Capture:
    """Captures the target, and writes nothing to the repository.

    `patch` holds a patch target's bytes, if they are read already. With `preview`, only the first
    files are read, and masking skips its slow scan. `base_branch` is the one that a pull request
    would be merged into.
    """
    settings = settings or Settings.model_construct()
    if target.kind == "pull":
        raise ValueError("A pull request is captured as the range of its commits")
    if target.kind == "patch" and patch is None:
        patch = limits.read_patch(target.spec)
    if target.kind != "patch":
        repository = repository or Repository.find(Path.cwd())
    if not preview:
        from rennet_tui.changes.secrets.known_secrets import learn_ignored_secrets

        learn_ignored_secrets(repository)
    with settings_and_refs_read_once(), credentials.scan_skipped() if preview else nullcontext():
        credentials.prepare_masking()
        if target.kind == "patch" and patch is not None:
            change = _from_patch(target, patch, repository, settings, preview)
            piped = target.spec == "-" or target.spec.startswith(("/dev/", "/proc/"))
            key = f"patch:{blake2b(patch, digest_size=10).hexdigest() if piped else target.spec}"
        else:
            assert repository
            try:
                change, key = _from_git(target, repository, settings, base_branch, preview)
            except OSError as error:
                raise RennetError(
                    f"Could not capture the change: {error}. Check that TMPDIR has room."
                ) from error
    return Capture(change, Tree(change, repository, lambda blob: None), key)


def _from_patch(
    target: Target, patch: bytes, repository: Repository | None, settings: Settings, preview: bool
) -> Change:
    from rennet_tui.changes.diff.patches import split_patch

    name = "standard input" if target.spec == "-" else Path(target.spec).name
    diffs, intent = split_patch(patch, name)
    paths = with_literal_brackets(target.paths, (diff.path for diff in diffs))
    reader = PolicyReader(repository, "HEAD", settings, preview=preview, patch=diffs)
    narrowing = PathFilter(paths, reader.settings.exclude)
    kept = [diff for diff in diffs if narrowing.keeps(diff.path)]
    limits.check_files(len(kept))
    narrowed_by = len(diffs) - len(kept)
    kept = _preview_diffs(kept) if preview else kept
    taken: set[str] = set()
    for diff in () if is_utf8(patch) else filter(has_escapes, kept):
        diff.note = "not UTF-8"
    files = without_doubtful_noise([file_change(diff, taken) for diff in kept], {})
    files, policy = reader.apply(with_bulk_left_out(files), diffs)
    return Change(
        head_name=name,
        files=tuple(files),
        policy=policy,
        intent=(*intent, *spec_files(files)),
        narrowed_by=narrowed_by,
    )


def _from_git(
    target: Target, repository: Repository, settings: Settings, base_branch: str, preview: bool
) -> tuple[Change, str]:
    ends = endpoints(target, repository)
    paths: Sequence[str] = target.paths
    if any("[" in path for path in paths):
        paths = with_literal_brackets(paths, _known_paths(repository, ends.base, ends.head))
    committed = ends.head if target.kind in ("range", "commit") else None

    @cache  # the base is not final until it is known whether there is uncommitted work
    def read_at(base: str | None) -> tuple[PolicyReader, PathFilter]:
        reader = PolicyReader(
            repository, base, settings, head=committed, base_branch=base_branch, preview=preview
        )
        return reader, PathFilter(paths, reader.settings.exclude)

    def is_wanted(path: str) -> bool:
        """A new rule file needs a human even if it is excluded, so it must be seen to exist."""
        is_rule = path.lower() == TEAM_FILE or bool(rule_kind(path))
        return is_rule or read_at(ends.base)[1].keeps(path)

    work = None
    if target.kind in ("branch", "worktree"):
        work = snapshot(repository, base=ends.base, wanted=is_wanted)
    elif target.kind == "staged":
        work = Snapshot(staged_tree(repository), {}, [], 0)
    uncommitted = work is not None and is_dirty(repository, work, ends.head)
    if ends.when_clean and not uncommitted:
        ends = ends.with_base(ends.when_clean())
    reader, narrowing = read_at(ends.base)
    old = ends.base or empty_tree(repository)
    new = work.tree if work else ends.head
    assert new

    if repository.is_partial:
        _fetch_changed(repository, old, new, narrowing)
    stream = file_diffs(repository, old, new, narrowing.pathspecs)
    diffs = _preview_diffs(stream) if preview else list(stream)
    partial = any(islice(stream, 1))
    stream.close()
    check_sizes(repository, diffs)
    narrowed_by, everything = work.unwanted if work else 0, diffs
    if narrowing and not partial:
        shown = {diff.path for diff in diffs}
        everything = changed_files(repository, old, new)
        narrowed_by += sum(shown.isdisjoint((d.path, d.old_path)) for d in everything)
    if not partial and (inside := list(submodule_diffs(repository, everything, work))):
        kept = [diff for diff in inside if narrowing.keeps(diff.path)]
        narrowed_by += len(inside) - len(kept)
        limits.check_files(len(diffs) + len(kept))
        check_sizes(repository, kept)
        diffs = sorted(diffs + kept, key=lambda diff: diff.path)
    moved_out: set[str] = set()
    if reader.settings.exclude and not preview:
        moved_out = from_excluded(repository, old, diffs, everything, reader.settings.exclude)
    files = _file_changes(repository, ends.base, new, diffs, moved_out)
    if work:
        files = _with_unread(files, work, partial)
    files, policy = reader.apply(with_bulk_left_out(files), everything)
    change = Change(
        policy=policy,
        base=ends.base,
        head=ends.head,
        uncommitted=uncommitted,
        base_name=ends.base_name,
        base_reason=ends.base_reason,
        head_name=ends.head_name,
        incomplete=_unapplied(repository) if target.kind in ("branch", "worktree") else "",
        files=tuple(files),
        intent=(*commit_messages(repository, ends.base, ends.head), *spec_files(files)),
        narrowed_by=narrowed_by,
    )
    return change, ends.key


def _unapplied(repository: Repository) -> str:
    left = repository.commits_to_rebase
    return f"a rebase in progress has {counted(left, 'commit')} left to apply" if left else ""


def _known_paths(repository: Repository, *commits: str | None) -> Iterator[str]:
    """The paths of all files in the working tree and in these commits."""
    yield from map(printable_path, repository.untracked_paths("--cached"))
    for commit in filter(None, commits):
        yield from list_tree(repository, commit)


def _fetch_changed(repository: Repository, old: str, new: str, narrowing: PathFilter) -> None:
    """Fetches both sides of the changed files, so that a partial clone can work offline later."""
    args = ("diff-tree", "-r", "--raw", "--no-abbrev", "--no-renames", "--ignore-submodules")
    rows = object_git(repository, *args, old, new, "--", *narrowing.pathspecs).splitlines()
    limits.check_files(len(rows) // 2)  # a rename takes two rows
    blobs = (blob.decode() for row in rows for blob in row.split()[2:4] if blob.strip(b"0"))
    fetch_objects(repository, missing_objects(repository, blobs))


def _preview_diffs(diffs: Iterable[FileDiff]) -> list[FileDiff]:
    first, characters = [], 0
    for diff in diffs:
        diff.raw_hunks = list(_first_lines(diff.raw_hunks, PREVIEW_FILE_CHARACTERS))
        first.append(diff)
        characters += sum(len(hunk.text) for hunk in diff.raw_hunks)
        if len(first) == PREVIEW_FILES or characters > PREVIEW_CHARACTERS:
            break
    return first


def _first_lines(hunks: Iterable[RawHunk], room: int) -> Iterator[RawHunk]:
    """The hunks, cut off at the end of the line that uses up `room` characters."""
    for hunk in hunks:
        if room <= 0:
            return
        end = hunk.text.find("\n", room)
        yield hunk if end < 0 else hunk._replace(text=hunk.text[:end])
        room -= len(hunk.text)


def _file_changes(
    repository: Repository,
    base: str | None,
    new: str,
    diffs: list[FileDiff],
    once_excluded: Iterable[str],
) -> list[FileChange]:
    """Makes a FileChange of each diff. One that was ignored or excluded gets none of its lines."""
    paths = {path for diff in diffs for path in (diff.path, diff.old_path) if path}
    attributes = base_attributes(repository, base, paths) if base and diffs else {}
    decode_diffs(repository, diffs, attributes, new)
    if any(map(is_notebook, paths)):
        from rennet_tui.changes.notebooks import diff_notebooks

        diff_notebooks(repository, diffs)
    private = PrivatePaths(repository)
    withheld = dict.fromkeys(once_excluded, "excluded")
    withheld |= {d.path: "ignored" for d in diffs if d.path in private or d.old_path in private}

    def without_lines(diff: FileDiff) -> FileDiff:
        note = "once excluded" if withheld[diff.path] == "excluded" else "once ignored by git"
        identity = diff.new_blob or ""
        return FileDiff(diff.path, diff.old_path, diff.status, note=note, identity=identity)

    shown = [without_lines(diff) if diff.path in withheld else diff for diff in diffs]
    files = [
        file.replace(withheld=withheld[file.path], noise=None) if file.path in withheld else file
        for file in file_changes(repository, shown, attributes)
    ]
    return without_doubtful_noise(files, attributes)


def _with_unread(files: list[FileChange], work: Snapshot, partial: bool) -> list[FileChange]:
    """Adds entries with no lines for repositories, environments, large or unencrypted files."""
    taken = {hunk.id for file in files for hunk in file.hunks}
    unread = {}
    for path in work.repositories:
        diff = FileDiff(path, status="added", note="untracked repository")
        unread[path] = file_change(diff, taken)
    for path in work.environments:
        diff = FileDiff(path, status="added", note="installed packages, not read: ignore it in git")
        unread[path] = file_change(diff, taken).replace(noise=ENVIRONMENT, withheld=None)
    for path, size in work.too_large.items():
        note = f"untracked, {size >> 10:,} KiB: add it to git to have it read"
        file = file_change(FileDiff(path, status="added", note=note), taken)
        unread[path] = file.replace(withheld=file.withheld or "too large")
    for file in files:
        if file.path in work.unencrypted and file.new_blob:
            diff = FileDiff(file.path, file.old_path, file.status, note="not yet encrypted")
            diff.identity = file.new_blob
            unread[file.path] = file_change(diff, taken).replace(withheld="credentials", noise=None)
    if not unread:
        return files
    merged = sorted(({file.path: file for file in files} | unread).items())
    return [file for path, file in merged if not partial or path <= files[-1].path]
