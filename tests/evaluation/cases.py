"""Reads a file of cases, and builds each case's repository."""

import tomllib
from difflib import SequenceMatcher
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import Field, ValidationError, model_validator

from rennet_tui.review.errors import RennetError
from rennet_tui.review.model import Frozen
from tests.repos import Repo

OUR_CASES = Path(__file__).with_name("cases.toml")
REACH = 3
"""Lines. A citation this near to a planted place counts."""


class Edit(Frozen, frozen=True, extra="forbid"):
    path: str
    find: str
    replacement: str = Field(alias="replace")


class Place(Frozen, frozen=True, extra="forbid"):
    path: str
    text: str


class Case(Frozen, frozen=True, extra="forbid"):
    package: str
    old: str
    new: str
    half: Literal["tune", "report"] = "report"
    bug: str = ""
    edits: tuple[Edit, ...] = ()
    places: tuple[Place, ...] = ()
    """Where a finding counts, besides the edited lines."""
    elsewhere: bool = False
    """The bug shows only through a caller or a twin outside the diff."""

    @property
    def name(self):
        return f"{self.package.removeprefix('npm:').replace('/', '-')}-{self.new}"

    @model_validator(mode="after")
    def _planted_or_clean(self):
        if bool(self.bug) != bool(self.edits) or (not self.bug and (self.places or self.elsewhere)):
            raise ValueError("a planted case needs bug and edits; a clean one has only releases")
        return self


class _CaseFile(Frozen, frozen=True, extra="forbid"):
    case: tuple[Case, ...]


class Line(NamedTuple):
    path: str
    side: str
    number: int


def read_cases(path):
    try:
        cases = _CaseFile.model_validate(tomllib.loads(path.read_text("utf-8-sig"))).case
    except ValidationError as error:
        problem = error.errors()[0]
        keys = (str(key + 1) if isinstance(key, int) else key for key in problem["loc"])
        raise RennetError(f"{path}: {' '.join(keys)}: {problem['msg']}") from None
    except (OSError, ValueError) as error:
        raise RennetError(f"Cannot read cases from {path}: {error}") from None
    names = [case.name for case in cases]
    if twice := {name for name in names if names.count(name) > 1}:
        raise RennetError(f"{path}: {min(twice)} is there twice. Give each case its own release.")
    return cases


def plant(case, folder):
    """Amends the edits into the `change` commit, and gives the lines where a finding is a hit."""
    repo = Repo(folder)
    released = {edit.path: _text(case, folder, edit.path) for edit in case.edits}
    for edit in case.edits:
        text = _text(case, folder, edit.path)
        _offset(case, edit.path, text, edit.find)
        repo.write({edit.path: text.replace(edit.find, edit.replacement)})
    committer = ("-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.invalid")
    repo.git(*committer, "commit", "-qa", "--amend", "--no-edit")
    repo.git("reflog", "expire", "--expire=now", "--all")

    places = set()
    for path, before in released.items():
        for tag, _, _, start, end in _opcodes(before, _text(case, folder, path)):
            if tag != "equal":
                places |= {(path, number + 1) for number in range(start, max(end, start + 1))}
    for place in case.places:
        text = _text(case, folder, place.path)
        start = text.count("\n", 0, _offset(case, place.path, text, place.text)) + 1
        places |= {(place.path, start + more) for more in range(place.text.count("\n") + 1)}
    near = {Line(path, "new", n + by) for path, n in places for by in range(-REACH, REACH + 1)}
    return near | set(_on_the_old_side(case, repo, near))


def _on_the_old_side(case, repo, near):
    """The base's lines that became these, so that citing a removed line counts too."""
    for path in {line.path for line in near}:
        if not repo.git("ls-tree", "main", "--", path):
            continue
        # The prefix keeps a file's leading blank lines from being stripped.
        numbered = repo.git("grep", "-hn", "--no-color", "", "main", "--", path).split("\n")
        base = "\n".join(row.partition(":")[2] for row in numbered)
        for _, first, last, start, end in _opcodes(base, _text(case, repo.path, path)):
            for by in range(last - first):
                if Line(path, "new", min(start + by, max(start, end - 1)) + 1) in near:
                    yield Line(path, "old", first + by + 1)


def _opcodes(before, after):
    sides = ([line.rstrip("\r") for line in text.split("\n")] for text in (before, after))
    return SequenceMatcher(None, *sides, autojunk=False).get_opcodes()


def _text(case, folder, path):
    file = (folder / path).resolve()
    if not file.is_file() or not file.is_relative_to(folder.resolve()):
        raise RennetError(f"{case.name}: the release has no file {path}.")
    return file.read_bytes().decode()


def _offset(case, path, text, wanted):
    if (count := text.count(wanted)) != 1:
        raise RennetError(f"{case.name}: {wanted!r} is in {path} {count} times. It must be once.")
    return text.index(wanted)
