"""Reads a file of real regressions, and rebuilds each one's change from a clone of its project."""

import subprocess
import tomllib
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from rennet_tui.changes.source import is_prose, is_test
from rennet_tui.review.errors import RennetError
from rennet_tui.review.model import Frozen

OUR_CASES = Path(__file__).with_name("cases.toml")
AUTHOR = ("-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.invalid")


class Case(Frozen, frozen=True, extra="forbid"):
    name: str
    repository: str
    """What `git clone` takes."""
    cause: str
    fix: str
    bug: str
    half: Literal["tune", "report"] = "report"
    least_bytes: int = 0


class _CaseFile(Frozen, frozen=True, extra="forbid"):
    case: tuple[Case, ...]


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
        raise RennetError(f"{path}: {min(twice)} is there twice. Give each case its own name.")
    return cases


def clone_of(case, clones):
    """The project's clone in the folder `clones`, which is made if it is not there."""
    clone = clones.absolute() / Path(case.repository).stem
    if not clone.exists():
        clones.mkdir(parents=True, exist_ok=True)
        _git(clones, "clone", "--quiet", "--bare", "--", case.repository, clone)
    return clone


def rebuild(case, clone, folder):
    """Makes a repository with one commit each on `main` and `change`, and none of the fix."""
    steps = 1
    while len(_git(clone, "diff", "-M", f"{case.cause}~{steps}", case.cause)) < case.least_bytes:
        steps += 1
    base = f"{case.cause}~{steps}"
    form = "--format=%B" if steps == 1 else "--format=%s"
    message = _git(clone, "log", "--reverse", "--first-parent", form, f"{base}..{case.cause}")

    folder.mkdir(parents=True)
    _git(folder, "init", "--quiet", "--initial-branch=change")
    objects = Path(_line(clone, "rev-parse", "--absolute-git-dir"), "objects")
    (folder / ".git/objects/info/alternates").write_text(f"{objects}\n")
    old, new = (_line(clone, "rev-parse", f"{commit}^{{tree}}") for commit in (base, case.cause))
    main = _line(folder, "commit-tree", old, "-m", "Base")
    _git(folder, "branch", "main", main)
    change = _line(folder, "commit-tree", new, "-p", main, given=message)
    _git(folder, "reset", "--quiet", "--hard", change)


def mended_paths(case, clone):
    """The files that the fix changed, without tests and prose."""
    names = _git(clone, "diff", "--name-only", "-z", f"{case.fix}^", case.fix).decode().split("\0")
    return {path for path in names if path and not is_test(path) and not is_prose(path)}


def _line(folder, *words, given=b""):
    return _git(folder, *words, given=given).decode().strip()


def _git(folder, *words, given=b""):
    ran = subprocess.run(["git", *AUTHOR, *words], cwd=folder, input=given, capture_output=True)
    if ran.returncode:
        raise RennetError(f"git {words[0]} failed in {folder}: {ran.stderr.decode().strip()}")
    return ran.stdout
