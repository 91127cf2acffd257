"""Reads `.rennet.toml`, the settings that a team shares."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from difflib import get_close_matches
from typing import Any, NamedTuple

from pydantic import ValidationError

from rennet_tui.changes.git.objects import read_blobs, top_names
from rennet_tui.changes.git.repository import GitError, Repository
from rennet_tui.review.errors import RennetError
from rennet_tui.review.policy import TEAM_FILE, TeamSettings
from rennet_tui.review.text import first_few, one_line

NAMES = tuple(TeamSettings.model_fields)
MOST_BYTES = 65_536
NAMES_SHOWN = 6


class TeamFile(NamedTuple):
    """The settings in `.rennet.toml`, with a note on anything in it that is ignored."""

    settings: TeamSettings = TeamSettings.model_construct()
    notes: tuple[str, ...] = ()


def team_file_bytes(repository: Repository, commit: str | None) -> bytes:
    """The file's content in this commit. Empty if there is none."""
    if not commit:
        return b""
    try:
        name = _name_among(top_names(repository, commit))
    except GitError:  # a patch is read against HEAD, which may have no commit yet
        return b""
    blobs = read_blobs(repository, [f"{commit}:{name}"] if name else [])
    return b"".join(content for _, _, content in blobs)


def team_file_in_checkout(repository: Repository) -> bytes:
    """The file's content in the working tree. Empty if there is none."""
    with suppress(OSError):
        if name := _name_among(path.name for path in repository.root.iterdir()):
            return (repository.root / name).read_bytes()
    return b""


def _name_among(names: Iterable[str]) -> str:
    """The file's name in whichever letter case it was saved. Lower case wins."""
    return max((name for name in names if name.lower() == TEAM_FILE), default="")


def parse_team_file(content: bytes, commit: str) -> TeamFile:
    """Refuses a file that is damaged or misspells a setting, as that could expose a file."""
    if not content:
        return TeamFile()
    import tomllib

    def refusal(why: str) -> RennetError:
        cause = one_line(f"{TEAM_FILE} in {commit[:7]}: {why}")
        return RennetError(cause, "Mend it on the default branch. That fix can be reviewed.")

    if len(content) > MOST_BYTES:
        raise refusal(f"it is over {MOST_BYTES >> 10} KiB.")
    try:
        values = tomllib.loads(content.decode("utf-8-sig"))
        settings = TeamSettings.model_validate(values)
    except UnicodeDecodeError:
        raise refusal("it is not UTF-8 text.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise refusal(f"it is not valid TOML: {error}.") from None
    except ValidationError as error:
        name = error.errors()[0]["loc"][0]
        is_list = isinstance(TeamSettings.model_fields[str(name)].default, tuple)
        wanted = 'a list, such as ["docs/**"]' if is_list else "text in quotes"
        raise refusal(f"{name} should be {wanted}.") from None
    ignored = {name: value for name, value in values.items() if name not in NAMES}
    for place, name in _keys(ignored):
        if near := get_close_matches(name.lower(), NAMES, n=1, cutoff=0.75):
            raise refusal(f"{place}{name} is no setting; did you mean {near[0]}, at the top?")
    note = f"{TEAM_FILE} cannot set {first_few(list(ignored), NAMES_SHOWN)}, so that is ignored."
    return TeamFile(settings, (one_line(note),) if ignored else ())


def _keys(table: dict[str, Any], place: str = "") -> Iterator[tuple[str, str]]:
    """Each key at any depth, after the names of the tables that it is in."""
    for name, value in table.items():
        yield place, name
        if isinstance(value, dict):
            yield from _keys(value, f"{place}{name}.")
