"""The built-in worker's edits. Each stays in the checkout, and within what undo can restore."""

import os
import posixpath
import re
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from rennet_tui.changes.checkpoints.listing import check_ignore, ignored_paths, is_under
from rennet_tui.changes.checkpoints.set_aside import replace_file
from rennet_tui.changes.checkpoints.taking import IGNORE_FILE
from rennet_tui.changes.diff.encodings import as_utf8, encoded_like
from rennet_tui.changes.git.limits import FILE_BYTES
from rennet_tui.changes.git.private_paths import PrivatePaths
from rennet_tui.changes.git.repository import Repository, decoded
from rennet_tui.changes.secrets import credentials
from rennet_tui.changes.targets.narrowing import PathFilter
from rennet_tui.review.errors import RennetError

_GIT_FOLDER = re.compile(r"(?i)(\.git|git~1)[. ]*(:.*)?")
_UNSEEN = re.compile("[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]")
"""Invisible characters that some file systems ignore in a name, and that could hide `.git`."""


class FileEditor:
    """Edits, creates and deletes files for the built-in worker.

    It refuses paths that are outside the checkout, ignored, excluded or secret, with a RennetError
    whose message goes back to the model.
    """

    def __init__(self, repository: Repository, spare: Path, exclude: Sequence[str] = ()) -> None:
        self._narrowing = PathFilter((), exclude)
        self._repository = repository
        self._closed = (repository.git_dir, repository.objects.parent, spare.resolve())
        self._ignored = set(ignored_paths(repository))

    def edit(self, path: str, old: str, new: str) -> str:
        with self._changing(path) as place:
            text, encoding = _text_of(place, path, self._named_encoding(path))
            edited, was = replace_once(text, old, new, path), place.read_bytes()
            if encoding is None:
                content = edited.encode("utf-8", "surrogateescape")
            elif encoded_like(was, text, encoding) == was:
                content = encoded_like(was, edited, encoding)
            else:
                raise RennetError(f"writing {path} as {encoding} would alter its other lines")
            replace_file(place, content, place.stat().st_mode)
        return "Edited."

    def create(self, path: str, text: str) -> str:
        with self._changing(path) as place:
            if place.exists():
                raise RennetError(f"{path} exists: edit it")
            if credentials.MARK.search(text):
                raise RennetError("a masked credential cannot be written")
            replace_file(place, text.encode("utf-8", "replace"), None)
        return "Created."

    def delete(self, path: str) -> str:
        with self._changing(path) as place:
            text, _ = _text_of(place, path, self._named_encoding(path))
            if credentials.mask(text, path) != text:
                raise RennetError(f"{path} holds a credential, and cannot be deleted")
            place.unlink()
        return "Deleted."

    def _named_encoding(self, path: str) -> str | None:
        told = self._repository.git("check-attr", "-z", "encoding", "--", path)
        value = decoded(told).split("\0")[2]
        return None if value in ("unspecified", "set", "unset") else value

    @contextmanager
    def _changing(self, path: str) -> Iterator[Path]:
        """Gives the file's checked path. An edit that would unignore files is taken back."""
        try:
            place = self._editable_path(path)
            if place.name.lower() != IGNORE_FILE:
                yield place
                return
            was = (place.read_bytes(), place.stat().st_mode) if place.exists() else None
            yield place
            if check_ignore(self._repository, self._ignored) != self._ignored:
                replace_file(place, *was) if was else place.unlink()
                raise RennetError("that would expose files which git ignores")
        except OSError as error:
            raise RennetError(f"{path}: {error.strerror}") from error
        except ValueError as error:
            raise RennetError("that path or text cannot be written") from error

    def _editable_path(self, path: str) -> Path:
        root, path = self._repository.root, posixpath.normpath(path)
        place, parts = root / path, re.split(r"[/\\]", _UNSEEN.sub("", path))
        if path == "." or path.startswith("/") or ".." in parts:
            raise RennetError(f"{path} is outside the checkout: give a path from its root")
        if any(map(_GIT_FOLDER.fullmatch, parts)) or any(map(place.is_relative_to, self._closed)):
            raise RennetError(f"{path} belongs to git or to Rennet")
        if credentials.holds_credentials("/".join(parts)):
            raise RennetError(f"{path} holds credentials")
        if not self._narrowing.keeps(path) or path in PrivatePaths(self._repository):
            raise RennetError(f"{path} is excluded from this review")
        if os.path.realpath(place) != str(place) or place.is_symlink():
            raise RennetError(f"{path} is reached through a symlink")
        if any((folder / ".git").exists() for folder in place.parents[: path.count("/")]):
            raise RennetError(f"{path} is in another repository")
        if is_under(path, self._ignored) or check_ignore(self._repository, [path]):
            raise RennetError(f"{path} is ignored by git")
        return place


def replace_once(text: str, old: str, new: str, path: str = "") -> str:
    """Replaces the one occurrence of `old` in a file's text, and leaves other lines as they are.

    `old` is matched as the model saw the file: with credentials masked, and no carriage returns.
    """
    lines, masked = text.split("\n"), credentials.mask(text, path)
    seen = [line.removesuffix("\r") for line in masked.split("\n")]
    whole, old, new = "\n".join(seen), old.replace("\r\n", "\n"), new.replace("\r\n", "\n")
    if (count := whole.count(old)) != 1:
        raise RennetError(f"`old` occurs {count} times: quote enough for exactly one")
    wanted = whole.replace(old, new).split("\n")
    head = _common_length(seen, wanted)
    tail = _common_length(seen[head:][::-1], wanted[head:][::-1])
    written, style = wanted[head : len(wanted) - tail], lines[max(min(head, len(lines) - 2), 0)]
    end = "\r" if style.endswith("\r") else ""
    kept = [*lines[:-1], lines[-1] + end]
    result = [*kept[:head], *(line + end for line in written), *kept[len(kept) - tail :]]
    edited = "\n".join(result).removesuffix(end if tail or written else "\r")
    hidden = len(credentials.MARK.findall(masked))
    if credentials.MARK.search("\n".join([*seen[head : len(seen) - tail], *written])) or (
        len(credentials.MARK.findall(credentials.mask(edited, path))) < hidden
    ):
        raise RennetError("a line with a masked credential cannot be changed")
    return edited


def _common_length(one: list[str], other: list[str]) -> int:
    """How many lines the two lists have in common at their start."""
    pairs = enumerate(zip(one, other, strict=False))
    return next((at for at, (a, b) in pairs if a != b), min(len(one), len(other)))


def _text_of(place: Path, path: str, named: str | None) -> tuple[str, str | None]:
    """The file's text, and its encoding unless that is UTF-8. `named` is git's attribute."""
    about = place.stat()
    if not stat.S_ISREG(about.st_mode) or about.st_size > FILE_BYTES:
        raise RennetError(f"{path} is not an ordinary text file")
    content, encoding = as_utf8(place.read_bytes(), named)
    text = content.decode("utf-8", "surrogateescape")
    if "\0" in text:
        raise RennetError(f"{path} is binary")
    if credentials.holds_private_key(text):
        raise RennetError(f"{path} holds credentials")
    with suppress(LookupError):  # what is written into plain ASCII follows the attribute too
        if named and not encoding and content.isascii() and text.encode(named) == content:
            encoding = named
    return text, encoding
