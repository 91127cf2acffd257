"""Turns what the user typed into a target, and into paths from the repository's root."""

import os
from pathlib import Path

from rennet_tui.changes.limits import read_patch
from rennet_tui.changes.targets import parse_target
from rennet_tui.engine.session import Session

__all__ = ["parse_target", "path_from_root", "read_patch"]


def path_from_root(session: Session, typed: str) -> str:
    """A path from the working directory if the reviewed code has it, or else from the root."""
    absolute = Path(os.path.normpath(Path.cwd() / typed))
    here = absolute.parent.resolve() / absolute.name
    root = Path(session.review.root).resolve()
    from_root = Path(os.path.normpath(typed)).as_posix()
    if not here.is_relative_to(root):
        return from_root
    nearby = here.relative_to(root).as_posix()

    def is_known(path: str) -> bool:
        return path in session.review.latest.change.by_path or bool(session.tree().lines(path))

    return from_root if not is_known(nearby) and is_known(from_root) else nearby
