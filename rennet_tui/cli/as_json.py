"""The JSON that `plan` shares with a review."""

from rennet_tui.cli.formats.json import Json, spend_json

__all__ = ["Json", "spend_json"]
