"""Learns the secrets in a checkout's credentials files, to mask them wherever else they turn up.

A command's output loses nearly every value, and the environment's too. Code loses only the values
that are plainly secrets.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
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
_NO_WORD = re.compile(r"(?=.*[A-Za-z])(?=.*[^A-Za-z_./:-])\S{8,}|\S{20,}")
"""Matches values that code is unlikely to hold by chance, as it would `postgres` or `changeme`."""
_SAMPLE = re.compile(r"(?i)(?:pass(?:word)?|secret|test|admin)\d{1,3}")
_RANDOM = re.compile(r"(?=.*[a-z][A-Z])(?=.*\d[A-Za-z].*\d)[A-Za-z0-9+_=-]{24,}")
_LOGIN = re.compile(r"(?:.* password |(?:[^:\s]+:){4})(\S+)")
"""Matches a line of `.netrc` or `.pgpass`, and captures its password."""
_CREDENTIALS_FOLDER = re.compile(r"(?i)(?:secrets?|credentials|config|\.aws|\.docker|\.kube)/$")


def learn_ignored_secrets(repository: Repository | None) -> None:
    """Makes `credentials.mask` hide the plain secrets of the credentials files that git ignores.

    Other credentials files do not count: a change could add one to hide words of its own code.
    """
    if repository is None:
        return
    with suppress(RennetError):
        for name in repository.untracked_paths("--ignored", "--directory"):
            names = [name]
            if _CREDENTIALS_FOLDER.search(name):
                inside = islice((repository.root / name).glob("*"), ENTRIES_OF_IGNORED_FOLDER)
                names = [name + path.name for path in inside]
            for path in (repository.root / n for n in names if credentials.holds_credentials(n)):
                with suppress(OSError):
                    credentials.known_values.update(_plain_secrets(_text_of(path)))


@lru_cache(maxsize=64)  # an open review is captured again every few seconds
def _plain_secrets(text: str) -> frozenset[str]:
    values = credentials.secret_values(text)
    lines = [line.strip().lstrip("# ") for line in text.strip().split("\n")]
    for line in lines:
        if login := _LOGIN.fullmatch(line):
            values.add(login[1])
        elif setting := _setting(line):
            if is_secret_value(*setting) or _RANDOM.fullmatch(setting[1]):
                values.add(setting[1])
        elif len(lines) == 1:  # a file that holds just the secret
            values.add(line)
    distinct = filter(_NO_WORD.fullmatch, values)
    return frozenset(value for value in distinct if not _SAMPLE.fullmatch(value))


def _setting(line: str) -> tuple[str, str] | None:
    """The name and the value, if the line sets one."""
    found = _SETTING.match(line)
    return (found[1], found[2] or found[3] or found[4] or "") if found else None


def _text_of(path: Path) -> str:
    """The start of a text file. Empty for a binary one, and for a pipe, which would block."""
    if not path.is_file():
        return ""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        text = file.read(FILE_BYTES)
    return "" if "\0" in text else text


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
                    self._learn(_text_of(path))

    def _learn(self, text: str) -> None:
        lines = [line.strip() for line in text.split("\n")]
        masked = credentials.mask_values("\n".join(lines)).split("\n")
        for line, masked_line in zip(lines, masked, strict=True):
            if len(line) >= 4 and re.search(r"\w", line):
                self._lines[line] = masked_line
                self._learn_value(line)
        self._values.update(value for value in credentials.secret_values(text) if len(value) >= 4)

    def _learn_value(self, line: str) -> None:
        line = line.lstrip("# ")
        if setting := _setting(line):
            name, value = setting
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
