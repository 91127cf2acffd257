"""Reads and edits the list of dismissals in a checkout's `REVIEW.md`."""

import os
import re
from collections.abc import Container
from pathlib import Path

from rennet_tui.changes.atomic_write import write_atomically
from rennet_tui.review.dismissals import LastingDismissal, parse_shared
from rennet_tui.review.errors import RennetError
from rennet_tui.review.policy import DISMISSAL_MARK, DISMISSALS_HEADING, REVIEW_FILE


class SharedDismissals:
    """The dismissals in the working tree's `REVIEW.md`. Edits leave the rest of it alone."""

    def __init__(self, root: Path) -> None:
        names = [
            file.name for file in sorted(root.iterdir()) if file.name.lower() == REVIEW_FILE.lower()
        ]
        self._path = Path(os.path.realpath(root / (names[0] if names else REVIEW_FILE)))
        is_inside = (
            self._path.is_relative_to(root) and ".git" not in self._path.relative_to(root).parts
        )
        if not is_inside or self._path.suffix.lower() != ".md":
            raise RennetError(
                f"{REVIEW_FILE} is a link to something other than this project's rules."
            )
        try:
            text = self._path.read_bytes().decode() if self._path.exists() else ""
        except UnicodeDecodeError:
            raise RennetError(f"{REVIEW_FILE} is not UTF-8 text.", "Save it as UTF-8.") from None
        except OSError as error:
            raise RennetError(f"Cannot read {REVIEW_FILE}: {error.strerror}.") from error
        self._end = "\r\n" if "\r\n" in text else "\n"
        self._lines = re.findall(r"[^\n]+\n?|\n", text)

    def read(self) -> dict[str, LastingDismissal]:
        return {one.id: one for one in map(parse_shared, self._lines) if one}

    def add(self, dismissal: LastingDismissal) -> None:
        lines, end = self._without({dismissal.id}), self._end
        if lines and not lines[-1].endswith("\n"):
            lines[-1] += end
        if not any(DISMISSALS_HEADING in line or DISMISSAL_MARK in line for line in lines):
            lines += [end] if lines else []
            lines += [DISMISSALS_HEADING + end, end]
        marks = (DISMISSALS_HEADING, DISMISSAL_MARK)
        at = max(n for n, line in enumerate(lines, 1) if any(mark in line for mark in marks))
        if DISMISSAL_MARK not in lines[at - 1] and lines[at : at + 1] == [end]:
            at += 1
        self._write([*lines[:at], dismissal.shared_line() + end, *lines[at:]])

    def remove(self, ids: Container[str]) -> None:
        self._write(self._without(ids))

    def _without(self, ids: Container[str]) -> list[str]:
        return [line for line in self._lines if not ((one := parse_shared(line)) and one.id in ids)]

    def _write(self, lines: list[str]) -> None:
        try:
            mode = self._path.stat().st_mode if self._path.exists() else None
            write_atomically(self._path, "".join(lines).encode(), mode)
        except OSError as error:
            raise RennetError(f"Cannot save {REVIEW_FILE}: {error.strerror}.") from error
