"""Masks, in a command's output, the secrets from the environment and from credentials files."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from rennet_tui.changes.git.repository import Repository
from rennet_tui.changes.secrets import credentials
from rennet_tui.changes.secrets.literals import is_secret_value
from rennet_tui.review.errors import RennetError

FILE_BYTES = 262_144
"""How much of each credentials file is read."""
ENTRIES_OF_IGNORED_FOLDER = 200
"""How many entries of an ignored folder are checked, so that `node_modules` stays quick."""
_SETTING = re.compile(
    r"""(?:export\s+)?["']?([\w.-]+)["']?\s*[=:]\s*(?:"(.*)"|'(.*)'|(.*?))\s*,?(?:\s+#.*)?$"""
)
_ORDINARY = re.compile(r"[a-z_.-]*|[\d.:]{0,15}|.{0,7}|[~.]?/[a-z0-9_./-]*|\w+://[a-z0-9_.:/-]*")
"""Matches values too common to mask, such as `development`, a port or a plain address."""


class KnownSecrets:
    """A checkout's secret values. None is forgotten: a command may print a file, then delete it."""

    def __init__(self, repository: Repository | None) -> None:
        self._repository = repository
        self._files: dict[Path, int] = {}
        """The credentials files, each with its modification time when it was last read."""
        self._lines: dict[str, str] = {}
        """Each line of the files, with its masked form."""
        self._values = {
            value
            for name, value in os.environ.items()
            if len(value) >= 8 and name not in ("PWD", "OLDPWD") and is_secret_value(name, value)
        }
        self.find_files()

    def find_files(self) -> None:
        """Looks for credentials files again, since a command may have made some."""
        with suppress(RennetError):
            for path in _paths(self._repository) if self._repository else ():
                self._files.setdefault(path, 0)
        self._read_changed()

    def mask(self, text: str) -> str:
        self._read_changed()
        for line in sorted((line for line in self._lines if line in text), key=len, reverse=True):
            text = re.sub(rf"(?m)(?<!\w){re.escape(line)}$", self._lines[line], text)
        for value in sorted((v for v in self._values if v in text), key=len, reverse=True):
            text = text.replace(value, credentials.marker(credentials.VALUE))
        return text

    def _read_changed(self) -> None:
        for path, known in self._files.items():
            with suppress(OSError):
                if path.is_file() and (written := path.stat().st_mtime_ns) != known:
                    self._files[path] = written
                    with path.open(encoding="utf-8-sig", errors="replace") as file:
                        self._learn(file.read(FILE_BYTES))

    def _learn(self, text: str) -> None:
        if "\0" in text:
            return
        lines = [line.strip() for line in text.split("\n")]
        masked = credentials.mask_values("\n".join(lines)).split("\n")
        for line, masked_line in zip(lines, masked, strict=True):
            if len(line) >= 4 and re.search(r"\w", line):
                self._lines[line] = masked_line
                self._learn_value(line)
        self._values.update(value for value in credentials.secret_values(text) if len(value) >= 4)

    def _learn_value(self, line: str) -> None:
        line = line.lstrip("# ")
        if setting := _SETTING.match(line):
            name, value = setting[1], setting[2] or setting[3] or setting[4] or ""
            if is_secret_value(name, value) or not _ORDINARY.fullmatch(value):
                self._values.add(value)
        elif " " not in line and not _ORDINARY.fullmatch(line):
            self._values.add(line)


def _paths(repository: Repository) -> Iterator[Path]:
    names = repository.untracked_paths("--cached")
    names += repository.untracked_paths("--ignored", "--directory")
    for name in names:
        if name.endswith("/"):
            inside = islice((repository.root / name).rglob("*"), ENTRIES_OF_IGNORED_FOLDER)
            with suppress(OSError):
                yield from (path for path in inside if credentials.holds_credentials(str(path)))
        elif credentials.holds_credentials(name):
            yield repository.root / name
