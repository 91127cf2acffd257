"""Reads and changes the user's `config.toml`."""

import os
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from rennet_tui.changes.atomic_write import write_atomically
from rennet_tui.engine.settings.folders import main_checkout, settings_path
from rennet_tui.review.errors import RennetError
from rennet_tui.review.settings import Loaded, Member, ModelSpec, Settings, parse_model

SECTIONS = "repo"
"""The table that holds a section for each repository, as in `[repo."~/src/shop"]`."""
CHOICES = ("effort", "worker", "theme", "layout")
"""Settings whose value is one of a few words, in any letter case."""


def load_settings(folder: Path | None = None, **options: object) -> Settings:
    """Reads `config.toml`, with its section for the repository at `folder` or the current one.

    `RENNET_MODEL` overrides those, and the options that are not None override everything.
    """
    values, sections = _read_config()
    for name, section in sections.items():  # a mistake is reported wherever Rennet is run
        _validated(section, [SECTIONS, name])
    settings, name = _validated(values, []), _section_for(folder or Path.cwd(), sections)
    given = {key: value for key, value in options.items() if value is not None}
    loaded = Loaded(name, frozenset(sections.get(name, ())), tuple(given.items()))
    sources = {key: f"--{key.replace('_', '-')}" for key in given}
    if "model" not in given and os.environ.get("RENNET_MODEL"):
        given["model"], sources["model"] = os.environ["RENNET_MODEL"], "RENNET_MODEL"
    if name or given:
        settings = _validated({**values, **sections.get(name, {}), **given}, [], sources)
    return settings.with_loaded(loaded)


def settings_for(folder: Path, settings: Settings) -> Settings:
    """These settings, loaded again if the repository at `folder` has another section."""
    if _section_for(folder, _read_config()[1]) == settings.loaded.section_name:
        return settings
    return load_settings(folder, **dict(settings.loaded.options))


def _read_config() -> tuple[dict[str, Any], dict[str, dict[str, Any]]]:
    """The top level of `config.toml`, and its sections by the folder that each names."""
    path = settings_path()
    values = _uncased(_parse(_read(path), path))
    sections = values.pop(SECTIONS, {})
    for name, section in sections.items() if isinstance(sections, dict) else [("", None)]:
        if not isinstance(section, dict) or not name.startswith(("/", "~/")):
            raise RennetError(
                f"{setting_place([SECTIONS, name])}: a section is named for a folder's full path,",
                f'as in [{SECTIONS}."~/src/shop"].',
            )
    return values, sections


def _section_for(folder: Path, names: Iterable[str]) -> str:
    """The section that names this repository, or the nearest folder above it. Empty if none."""
    paths = {name: Path(name).expanduser().resolve() for name in names}
    places = [folder.resolve(), main_checkout(folder.resolve())] if paths else []
    holding = (name for name in paths if any(at.is_relative_to(paths[name]) for at in places))
    return max(holding, key=lambda name: len(paths[name].parts), default="")


def _validated(
    values: dict[str, Any], table: list[str], sources: Mapping[str, str] | None = None
) -> Settings:
    """`table` is where the values are in the file, and `sources` names those from elsewhere."""
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        problem = error.errors()[0]
        keys = [str(key) for key in problem["loc"] if key != "[key]"]
        why = problem["msg"].removeprefix("Value error, ")
        if problem["type"] == "extra_forbidden":
            known = list(
                Member.model_fields if len(keys) > 1 else [*Settings.model_fields, SECTIONS]
            )
            near = get_close_matches(keys[-1].lower(), known, n=1)
            why = "no such setting" + (f"; did you mean {near[0]}?" if near else "")
        elif problem["type"] == "tuple_type":
            why = 'Input should be a list, such as ["docs/**"]'
        place = f"{setting_place([*table, *keys])}: {'.'.join(keys)}"
        raise RennetError(f"{(sources or {}).get(keys[0], place)}: {why}") from None


def model_spec(typed: str) -> ModelSpec:
    """The provider and model that the user typed. Refuses a text that names no model."""
    try:
        return parse_model(typed)
    except ValueError as error:
        raise RennetError(f"{error}.") from None


def check_spending(settings: Settings) -> None:
    """Refuses a budget that could not be kept to, as when a chosen model has no known price."""
    if settings.budget is not None:
        from rennet_tui.seats.usage.prices import check_budget

        check_budget(settings)


def setting_place(keys: Sequence[str]) -> str:
    """Where a setting is written in `config.toml`, as `path:line`, for an error message."""
    path = settings_path()
    lines = _read(path).split("\n")
    for number in range(1, len(lines) + 1):
        try:
            table: Any = tomllib.loads("\n".join(lines[:number]))
            for key in keys:
                table = table[key] if isinstance(table, dict) else table
        except (tomllib.TOMLDecodeError, KeyError):
            continue
        return f"{path}:{number}"
    return str(path)


def save_setting(keys: Sequence[str], value: str | int | Sequence[str] | None) -> None:
    """Writes one value to `config.toml`, or removes it for None. Comments and layout stay."""
    import tomlkit

    path = settings_path().resolve()
    text = _read(path)
    _parse(text, path)
    document = tomlkit.parse(text)
    table: Any = document
    for key in keys[:-1]:
        table = table.setdefault(key, {})
    if value is None:
        table.pop(keys[-1], None)
    else:
        table[keys[-1]] = value
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomically(path, tomlkit.dumps(document).encode(), mode=0o600)
    except OSError as error:
        raise RennetError(f"Cannot save {path}: {error.strerror}.") from error


def _uncased(table: dict[str, Any]) -> dict[str, Any]:
    uncased = dict(table)
    for key, value in table.items():
        if isinstance(value, dict) and key != "keys":
            uncased[key] = _uncased(value)
        elif isinstance(value, str) and key in CHOICES:
            uncased[key] = value.lower()
    return uncased


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except (FileNotFoundError, NotADirectoryError):
        return ""
    except UnicodeDecodeError:
        raise RennetError(f"{path} is not UTF-8 text.", "Save it as UTF-8.") from None
    except OSError as error:
        raise RennetError(f"Cannot read {path}: {error.strerror}.") from error


def _parse(text: str, path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise RennetError(f"{path} is not valid TOML: {error}.") from None
