"""Finds Rennet's folders, and reads and changes `config.toml`."""

import os
import tomllib
from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from rennet_tui.review.errors import RennetError
from rennet_tui.review.settings import Member, ModelSpec, Settings, parse_model

CHOICES = ("effort", "worker", "theme", "layout")
"""Settings whose value is one of a few words, in any letter case."""


def data_folder() -> Path:
    if home := _home():
        return home
    from platformdirs import user_data_path

    return user_data_path("rennet", appauthor=False)


def settings_path() -> Path:
    if home := _home():
        return home / "config.toml"
    from platformdirs import user_config_path

    return user_config_path("rennet", appauthor=False) / "config.toml"


def load_settings(**options: object) -> Settings:
    """Reads `config.toml`, overridden by `RENNET_MODEL`, then by the options that are not None."""
    path = settings_path()
    text = _read(path)
    values = _uncased(_parse(text, path))
    given = {key: value for key, value in options.items() if value is not None}
    sources = {key: f"--{key.replace('_', '-')}" for key in given}
    if "model" not in given and os.environ.get("RENNET_MODEL"):
        given["model"], sources["model"] = os.environ["RENNET_MODEL"], "RENNET_MODEL"
    try:
        return Settings.model_validate({**values, **given})
    except ValidationError as error:
        problem = error.errors()[0]
        keys = [str(key) for key in problem["loc"] if key != "[key]"]
        why = problem["msg"].removeprefix("Value error, ")
        if problem["type"] == "extra_forbidden":
            known = list((Member if len(keys) > 1 else Settings).model_fields)
            near = get_close_matches(keys[-1].lower(), known, n=1)
            why = "no such setting" + (f"; did you mean {near[0]}?" if near else "")
        elif problem["type"] == "tuple_type":
            why = 'Input should be a list, such as ["docs/**"]'
        place = sources.get(keys[0]) or f"{setting_place(keys)}: {'.'.join(keys)}"
        raise RennetError(f"{place}: {why}") from None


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
    temporary = path.with_suffix(f".{os.getpid()}.tmp")
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        temporary.touch(mode=0o600)
        temporary.write_text(tomlkit.dumps(document), encoding="utf-8")
        temporary.replace(path)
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


def _home() -> Path | None:
    home = os.environ.get("RENNET_HOME")
    return Path(home).expanduser().absolute() if home else None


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
