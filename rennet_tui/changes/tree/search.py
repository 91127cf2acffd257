"""Searches a commit, or masked copies of files, with `git grep`."""

import os
import posixpath
import re
import shutil
import tempfile
import weakref
from collections.abc import Callable, Container, Iterator, Mapping
from contextlib import AbstractContextManager, suppress
from functools import cache
from itertools import groupby, islice
from pathlib import Path
from typing import IO, NamedTuple

from rennet_tui.changes.git.repository import GitError, Repository, decoded, git_stream
from rennet_tui.changes.git.reused_output import reused_stream
from rennet_tui.changes.git.scratch import scratch_folder, temporary_folder
from rennet_tui.changes.secrets import credentials
from rennet_tui.changes.targets.narrowing import matches
from rennet_tui.review.pacing import paced

RESULTS = 20_000
SECONDS = 20
TEXT_CHARACTERS = 2000
GREP = ("grep", "-I", "-z", "--no-color", "--no-column", "--no-textconv", "--no-recurse-submodules")
SECRET_SIGNS = (
    r"(passw(or)?d|passphrase|pwd|_pass|secret|(_|api)key|token)[]\"' ]{0,3}[:=]+ ?[\"'][^\"' ]{4}"
    r"|(passw(or)?d|secret)(: |=)[^ (]+$|://[^/ ]*:[^/ ]+@"
    r"|kind.?: *.?secret|(name|parameterkey)\W{1,4}\w*(pass|secret|token|key)\w*\W{0,3}$|curl "
    r"|(passw(or)?d|secret(_key)?)(</key>|>|\"?:|\"?:? [{]| = [(]?|: [|>][+-]?)\s*$"
    r"|passwords\W? ?[:=]|- \W?--\S*pass\w*\W{0,2}$"
    r"|(begin|end) [a-z0-9 ]*private key|putty-user-key|LS0tLS1CRUdJT"
)
"""A `git grep -i` pattern for files that are likely to hold a secret. It must match every form of
secret that takes several lines to recognise, as other files are masked only by the line."""


class SearchHit(NamedTuple):
    """A line that a search matched."""

    path: str
    line: int
    text: str


class Query(NamedTuple):
    """What to search for, and where."""

    pattern: str
    under: str = ""
    """The file, folder or glob to search in. Empty for the whole tree."""
    word: bool = False
    fixed: bool = False

    @property
    def args(self) -> list[str]:
        pattern, syntax = self.pattern, _best_syntax()
        if self.fixed and "\n" in pattern and syntax == "-P":  # one regex is faster than -F
            texts = "|".join(map(re.escape, pattern.split("\n")))
            return ["-n", "-P", "-e", rf"\b(?:{texts})\b" if self.word else texts]
        whole_word = ["-w"] if self.word else []
        return ["-n", "-F" if self.fixed else syntax, *whole_word, "-e", pattern]

    @property
    def place(self) -> str:
        place = posixpath.normpath(self.under).lstrip("/")
        return "" if place == "." else place

    def covers(self, path: str) -> bool:
        return not self.place or matches(path, [self.place])


@cache
def _best_syntax() -> str:
    """The `git grep` option for Perl's patterns, or for extended ones if git lacks those."""
    probe = ["grep", "--no-index", "-P", "x+"]
    with suppress(GitError), temporary_folder() as folder, git_stream(probe, folder, ok=(1,)):
        return "-P"
    return "-E"


def search_commit(
    repository: Repository, commit: str, query: Query, skipped: Container[str]
) -> list[SearchHit]:
    @cache
    def path_of(name: str) -> str | None:
        path = name[len(commit) + 1 :]
        return None if path in skipped or credentials.holds_credentials(path) else path

    under = [f":(top){query.place}"] if query.place else []
    args = (*GREP, *query.args, commit, "--", *under)
    stream = reused_stream(repository, *args, about=[commit], ok=(0, 1), seconds=SECONDS)
    return list(_without_secrets(_results(stream, path_of)))


def _without_secrets(found: list[SearchHit]) -> Iterator[SearchHit]:
    """Drops matches on lines with a secret. Even masked, a match would confirm a guess at it."""
    for path, group in groupby(found, key=lambda each: each.path):
        lines = list(group)
        masked = credentials.mask_lines((each.text for each in lines), path)
        yield from (each for each, text in zip(lines, masked, strict=True) if each.text == text)


def files_to_mask(repository: Repository, commit: str) -> set[str]:
    """The files of the commit that masking is likely to alter."""
    return _files_matching(repository, commit, SECRET_SIGNS, "-i")


def files_with_byte_order_mark(repository: Repository, commit: str) -> set[str]:
    """Every file of the commit that may be UTF-16 or UTF-32, which git would take for a binary."""
    return _files_matching(repository, commit, os.fsdecode(b"^(\xff\xfe|\xfe\xff)"), "--text")


def _files_matching(repository: Repository, commit: str, pattern: str, option: str) -> set[str]:
    args = (*GREP, "-l", option, _best_syntax(), "-e", pattern, commit)
    # In the C locale, bytes that are not UTF-8 cannot hide a match.
    with reused_stream(repository, *args, about=[commit], env={"LC_ALL": "C"}, ok=(0, 1)) as output:
        return {name[len(commit) + 1 :] for name in decoded(output.read()).split("\0")[:-1]}


class MaskedCopies:
    """Masked copies of files to search. They are named by number, as a patch's paths are unsafe."""

    def __init__(self) -> None:
        self._folder = Path(tempfile.mkdtemp(dir=scratch_folder()))
        self._paths: list[str] = []
        self._numbers: dict[str, list[int]] = {}
        weakref.finalize(self, shutil.rmtree, self._folder, ignore_errors=True)

    def add(self, path: str, text: str) -> None:
        (self._folder / str(len(self._paths))).write_bytes(text.encode())
        self._paths.append(path)

    def add_lines(self, path: str, lines: Mapping[int, str]) -> None:
        self._numbers[path] = list(lines)
        self.add(path, "".join(f"{text}\n" for text in lines.values()))

    def search(self, query: Query) -> list[SearchHit]:
        if not self._paths:
            return []
        covered = {str(n): path for n, path in enumerate(self._paths) if query.covers(path)}
        args = (*GREP, "--no-index", "--no-full-name", *query.args)
        stream = git_stream(args, self._folder, ok=(0, 1), seconds=SECONDS)
        return [
            found._replace(line=self._numbers[found.path][found.line - 1])
            if found.path in self._numbers
            else found
            for found in _results(stream, covered.get)
        ]


def _results(
    stream: AbstractContextManager[IO[bytes]], path_of: Callable[[str], str | None]
) -> list[SearchHit]:
    def each(output: IO[bytes]) -> Iterator[SearchHit]:
        for row in paced(output):
            while row.count(b"\0") < 2 and (more := output.readline()):  # a newline in a path
                row += more
            name, _, rest = decoded(row).removesuffix("\n").partition("\0")
            line, _, text = rest.partition("\0")
            if line.isdigit() and (path := path_of(name)):
                yield SearchHit(path, int(line), text)

    with stream as output:
        return list(islice(each(output), RESULTS))
