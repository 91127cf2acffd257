"""Deletes the files that a review's rounds left in the git directory, except only copies."""

import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from rennet_tui.changes.checkpoints.listing import repositories
from rennet_tui.changes.checkpoints.set_aside import (
    files_in,
    free_name,
    read_journal,
    remove_empty_folders,
    replace_file,
    set_aside_root,
)
from rennet_tui.changes.checkpoints.taking import FileReader, blobs_in, edits_since, rennet_folder
from rennet_tui.changes.git.private_paths import private_list_file
from rennet_tui.changes.git.repository import GitError, Repository, printable_path
from rennet_tui.engine.rounds.receipts import (
    checkpoint_of,
    copies_folder,
    earlier_contents,
    record_ignored_edits,
    round_result,
)
from rennet_tui.engine.session import Session
from rennet_tui.review.rounds import Round


def clear_leftovers(session: Session) -> list[Path]:
    """Deletes a review's checkpoint copies and set-aside files. The caller holds the review's lock.

    A file that may be the user's only copy stays, readable by its owner alone. Returns those files.
    """
    review, repository = session.review, session.repository
    if repository is None:  # a linked worktree's set-aside files outlive it
        roots = {Path(one.restoration.folder).parent for one in review.rounds if one.restoration}
        return [file for root in roots for file in _close_to_other_users(root)]
    root = set_aside_root(repository, review.id)
    for journal in root.glob("*.json"):
        _drop_duplicates(repository, journal.with_suffix(""))
    for one in review.rounds:
        for path, content in _lost_files(session, repository, one):
            root.mkdir(mode=0o700, parents=True, exist_ok=True)
            replace_file(free_name(root / f"before-round-{one.number}" / path), content, 0o600)
    for copies in rennet_folder(repository).glob(f"{review.id}-*"):
        private_list_file(repository, copies.name).unlink(missing_ok=True)
        shutil.rmtree(copies)
    return _close_to_other_users(root)


def _drop_duplicates(repository: Repository, folder: Path) -> None:
    """Deletes each set-aside file in `folder` whose exact bytes are committed or checked out."""
    disk, set_aside = FileReader(repository), FileReader(repository, folder)
    elsewhere = blobs_in(repository, repository.commit_id("HEAD"))
    elsewhere |= {state.blob for state in map(disk.state, read_journal(folder)) if state}
    for path in files_in(folder):
        if (state := set_aside.state(path)) and state.is_known and state.blob in elsewhere:
            (folder / path).unlink()


def _lost_files(
    session: Session, repository: Repository, one: Round
) -> Iterator[tuple[str, bytes]]:
    """The path and earlier content of each uncommitted file that this round's worker destroyed.

    A file counts as destroyed if none of its lines is left. For a round that has been undone, only
    the files that undo could not restore count.
    """
    left = one.restoration.left if one.restoration else ()
    if one.undone and not left:
        return
    before, disk = checkpoint_of(session, one), FileReader(repository)
    if one.receipt:
        edits = round_result(session, one).edits
    else:
        edits = edits_since(repository, before, copies_folder(session, one.number))
        record_ignored_edits(session, one, edits)
    now = {edit.path: found for edit in edits if (found := disk.read(edit.path))}
    elsewhere = {state.blob for state, _ in now.values()}
    for each in repositories(repository, before.submodules).values():
        elsewhere |= blobs_in(each, each.commit_id("HEAD"))
    with suppress(GitError):  # that commit may be gone
        elsewhere |= blobs_in(repository, before.head)
    old = earlier_contents(session, one, edits)
    for path, was, _ in edits:
        if was and was.blob not in elsewhere and (content := old.get(was.blob)):
            remains = now[path][1] if path in now else b""
            is_gone = b"\0" in content or _lines(content).isdisjoint(_lines(remains))
            if printable_path(path) in left if one.undone else is_gone:
                yield path, content


def _lines(content: bytes) -> set[bytes]:
    return set(filter(None, map(bytes.strip, content.splitlines())))


def _close_to_other_users(root: Path) -> list[Path]:
    """Lists the set-aside files under `root`, and makes each readable by its owner alone.

    Undo's journals are deleted. A hard link keeps its mode, which it shares with another file.
    """
    for journal in root.glob("*.json"):
        journal.unlink()
    remove_empty_folders(root)
    files = [root / path for path in files_in(root)]
    for file in files:
        if stat.S_ISREG((about := os.lstat(file)).st_mode) and about.st_nlink == 1:
            file.chmod(about.st_mode & 0o700)
    return files
