"""Finds Rennet's data folder and settings file, and the clone that a folder belongs to."""

import os
from contextlib import suppress
from pathlib import Path


def data_folder() -> Path:
    if home := _home():
        return home
    from platformdirs import user_data_path

    return user_data_path("rennet", appauthor=False)


def make_data_folder(name: str) -> Path:
    """Creates a folder inside the data folder, for the user's eyes only, and returns it."""
    data_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    (folder := data_folder() / name).mkdir(mode=0o700, exist_ok=True)
    return folder


def settings_path() -> Path:
    if home := _home():
        return home / "config.toml"
    from platformdirs import user_config_path

    return user_config_path("rennet", appauthor=False) / "config.toml"


def main_checkout(folder: Path) -> Path:
    """The root of the clone that holds `folder`, even from a linked worktree. Runs no git."""
    for root in (folder, *folder.parents) if folder.is_dir() else ():
        if (link := root / ".git").is_file():
            with suppress(OSError, ValueError):  # a submodule's folder has no `commondir`
                own = root / link.read_text().removeprefix("gitdir:").strip()
                common = (own / (own / "commondir").read_text().strip()).resolve()
                return common.parent if common.name.startswith(".") else common
        if link.exists():
            return root
    return folder


def _home() -> Path | None:
    home = os.environ.get("RENNET_HOME")
    return Path(home).expanduser().absolute() if home else None
