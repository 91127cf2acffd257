"""Puts files back as a checkpoint had them."""

import os
import secrets
import stat
from collections.abc import Container, Mapping, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath

from rennet_tui.changes.checkpoints.taking import Disk, Edit
from rennet_tui.changes.repository import Repository


def edited_since(repository: Repository, edits: Sequence[Edit]) -> list[Edit]:
    """Those that are neither as the worker left them nor back as they were."""
    disk = Disk(repository)
    return [edit for edit in edits if disk.state(edit.path) not in (edit.before, edit.after)]


def blocked(repository: Repository, edits: Sequence[Edit]) -> list[Edit]:
    """Those whose place is taken by something that restoring `edits` would not remove."""
    root = repository.root
    leaving = {root / edit.path for edit in edits if edit.before is None}

    def is_blocked(edit: Edit) -> bool:
        for folder in (root / parent for parent in reversed(PurePosixPath(edit.path).parents)):
            if os.path.lexists(folder) and not _is_folder(folder):
                return folder not in leaving
        place = root / edit.path
        inside = place.rglob("*") if _is_folder(place) else ()
        return any(path not in leaving and not _is_folder(path) for path in inside)

    return [edit for edit in edits if edit.before and is_blocked(edit)]


def restore(
    repository: Repository, edits: Sequence[Edit], old: Mapping[str, bytes], folders: Container[str]
) -> None:
    """`folders` stay even if they end up empty. Run again after a crash, it does what is left."""
    root, disk = repository.root, Disk(repository)
    for edit in edits:
        if edit.before is None and disk.state(edit.path):
            (root / edit.path).unlink()
            with suppress(OSError):
                for parent in PurePosixPath(edit.path).parents[:-1]:
                    if str(parent) in folders:
                        break
                    (root / parent).rmdir()
    for edit in edits:
        place = root / edit.path
        if edit.before and _is_folder(place):
            for empty, _, _ in os.walk(place, topdown=False):
                Path(empty).rmdir()
        if edit.before:
            replace_file(place, old[edit.before.blob], edit.before.mode)


def replace_file(place: Path, content: bytes, mode: int | None) -> None:
    """Whole or not at all, and never through a link. With no `mode`, the umask sets it."""
    place.parent.mkdir(parents=True, exist_ok=True)
    waiting = place.with_name(f".rennet-{secrets.token_hex(6)}")
    try:
        if mode is not None and stat.S_ISLNK(mode):
            waiting.symlink_to(os.fsdecode(content))
        else:
            waiting.touch(0o666 if mode is None else 0o600, exist_ok=False)
            waiting.write_bytes(content)
            if mode is not None:
                waiting.chmod(stat.S_IMODE(mode))
        waiting.replace(place)
    finally:
        waiting.unlink(missing_ok=True)


def _is_folder(place: Path) -> bool:
    return place.is_dir() and not place.is_symlink()
