"""Reverts one hunk in the checkout. As with undo, the file that it replaces is set aside."""

import stat
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import NamedTuple

from rennet_tui.changes.checkpoints.set_aside import (
    Replacement,
    blocked,
    read_journal,
    replace_files,
    reversal,
    set_aside_root,
)
from rennet_tui.changes.checkpoints.taking import FileReader
from rennet_tui.changes.diff.encodings import NOT_UTF8, is_utf8
from rennet_tui.changes.diff.texts import signed_lines, split_lines
from rennet_tui.changes.file_change import kind_of
from rennet_tui.changes.git.repository import Repository
from rennet_tui.changes.secrets.credentials import MARK_START
from rennet_tui.engine.background import run_in_thread, uninterrupted
from rennet_tui.engine.generations import start_generation
from rennet_tui.engine.locks import lock_review
from rennet_tui.engine.preconditions import require_no_open_round
from rennet_tui.engine.runs import stop_drafting
from rennet_tui.engine.session import Session
from rennet_tui.engine.targets.checkout import reviewed_checkout, target_after_edits
from rennet_tui.engine.targets.recapture import capture_now
from rennet_tui.engine.workers.worker_lock import lock_checkout
from rennet_tui.review.anchors import hunk_anchor
from rennet_tui.review.change import FileChange, Hunk, is_notebook
from rennet_tui.review.errors import IncompleteError, RennetError
from rennet_tui.review.state import ReviewOpened, TargetFollowed
from rennet_tui.review.text import one_line

NEW_FILE_MODE = stat.S_IFREG | 0o644


class Reverted(NamedTuple):
    """Where a hunk was reverted, and where the file's earlier content was saved."""

    place: str
    folder: Path
    """Holds the file as it was, under its own path."""

    @property
    def label(self) -> str:
        return one_line(f"Reverted {self.place}. What was there is set aside in {self.folder}.")


async def revert_hunk(session: Session, file: FileChange, hunk: Hunk) -> Reverted:
    """Takes one hunk of any diff back out of the checkout, and starts a generation on the result.

    It refuses unless the hunk's new lines are still in the file. No model is called.
    """
    folder = await _edit_checkout(session, lambda repository: [_without(repository, file, hunk)])
    return Reverted(hunk_anchor(file, hunk).place, folder)


async def undo_revert(session: Session, reverted: Reverted) -> None:
    """Brings the set-aside file back, unless the reverted one has been edited since."""

    def set_aside_files(repository: Repository) -> list[Replacement]:
        for path, row in read_journal(reverted.folder).items():
            if FileReader(repository).state(path) != row.now:
                raise RennetError(one_line(f"{path} has changed since. {reverted.label}"))
        return reversal(reverted.folder)

    await _edit_checkout(session, set_aside_files)


async def _edit_checkout(session: Session, plan: Callable[[Repository], list[Replacement]]) -> Path:
    """Stops the seats, which are reading code that is about to go, and carries out the plan."""
    repository = await run_in_thread(lambda: reviewed_checkout(session))
    await run_in_thread(lambda: plan(repository))  # a plan that is refused must stop nothing
    await stop_drafting(session)

    def carry_out() -> Path:
        with lock_review(session), lock_checkout(repository):
            return _replace(session, repository, plan(repository))

    return await uninterrupted(carry_out)


def _replace(session: Session, repository: Repository, files: list[Replacement]) -> Path:
    """Replaces the files and starts a new generation. Returns the folder of the old files."""
    review = session.review
    require_no_open_round(review)
    if in_the_way := blocked(repository, files):
        raise RennetError(one_line(f"Something else is in the place of {min(in_the_way)}."))
    follows, root = target_after_edits(session, repository), set_aside_root(repository, review.id)
    folders = (root / f"revert-{number}" for number in count(1))
    folder = next(each for each in folders if not each.exists() and not read_journal(each))
    try:
        replace_files(repository, files, folder)
    except OSError as error:
        raise IncompleteError(one_line(f"Stopped halfway: {error}. See {folder}.")) from error
    opened = ReviewOpened(root=review.root, branch=repository.branch, target=review.target)
    session.emit(opened, TargetFollowed(follows=follows, at=repository.commit_id("HEAD")))
    start_generation(session, capture_now(session))
    return folder


def _without(repository: Repository, file: FileChange, hunk: Hunk) -> Replacement:
    """The file in the checkout, with this hunk taken back."""

    def refusal(why: str) -> RennetError:
        return RennetError(one_line(f"Cannot revert that hunk of {file.path}: {why}."))

    if not hunk.text:
        raise refusal("it has no lines")
    if file.withheld or MARK_START in hunk.text:
        raise refusal("it holds a masked secret. Edit it by hand")
    if is_notebook(file.path):
        raise refusal("it is a notebook. Edit the cell in Jupyter")
    disk = FileReader(repository)
    state, content = disk.read(file.path) or (None, b"")
    if (state is None) != (file.status == "deleted"):
        raise refusal("the file has changed since")
    is_plain = state is None or (state.is_known and stat.S_ISREG(state.mode))
    if not is_plain or kind_of(file, "old") != "file":
        raise refusal("it is a link, or too large")
    if state is None and len(file.hunks) > 1:
        raise refusal("it is only a part of a deleted file. Restore that with git")
    rows = signed_lines(hunk)
    old, new = ([text for sign, text in rows if sign != other] for other in "+-")
    if file.encoding or NOT_UTF8 in file.note or not is_utf8(content):
        raise refusal("it is not UTF-8")
    text = content.decode()
    if "\r\n" in text and "\r" not in hunk.text:  # git converts this file's line ends
        old, new = ([line.replace("\n", "\r\n") for line in side] for side in (old, new))
    lines = split_lines(text)
    starts = [at for at in range(len(lines) + 1) if lines[at : at + len(new)] == new]
    if hunk.new_start - 1 in starts:
        starts = [hunk.new_start - 1]
    is_unplaced = not new and state and state.blob != file.new_blob  # no line says where it goes
    if len(starts) != 1 or is_unplaced:
        raise refusal("its lines have changed since")
    content = "".join([*lines[: starts[0]], *old, *lines[starts[0] + len(new) :]]).encode()
    if file.status == "added" and not content:
        return Replacement(file.path, None)
    mode = state.mode if state else NEW_FILE_MODE
    return Replacement(file.path, disk.state_for(mode, content), content)
