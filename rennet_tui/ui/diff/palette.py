"""The diff's colours, mixed from the theme."""

from typing import Any

from rich.style import Style
from textual.app import App
from textual.color import Color

INKS = {
    "text": "foreground",
    "added": "text-success",
    "removed": "text-error",
    "moved": "text-primary",
    "cursor": "text-primary",
    "cited": "text-accent",
    "warning": "text-warning",
    "finding": "text-error",
    "ask": "text-warning",
    "question": "text-primary",
    "thread": "text-secondary",
    "keyword": "text-secondary",
    "name": "text-primary",
    "string": "text-success",
    "constant": "text-warning",
}
"""The theme variable behind each colour of text."""
FADED = {"muted": 0.62, "comment": 0.66, "faint": 0.48, "rule": 0.2}
"""How much of the foreground is in each grey."""
PAPERS = {
    "header": ("foreground", 0.11),
    "void": ("foreground", 0.025),
    "note": ("foreground", 0.06),
    "+": ("success", 0.13),
    "-": ("error", 0.17),
    "+word": ("success", 0.24),
    "-word": ("error", 0.34),
    "moved": ("primary", 0.13),
    "cursor": ("foreground", 0.13),
    "resting": ("foreground", 0.05),
    "selected": ("primary", 0.24),
}
"""Tints of the background. Several may lie on one another."""


class Palette:
    def __init__(self, app: App[Any], background: Color) -> None:
        self._variables = app.theme_variables
        self._background = background
        self._tints = background.ansi is None and self._colour("foreground").ansi is None
        self.plain = app.no_color or not self._tints
        """Tints cannot be told apart, so weight and underlining stand in for them."""
        self._styles: dict[tuple[str, str], Style] = {}

    def style(self, ink: str = "text", paper: str = "") -> Style:
        """`ink` is a colour and perhaps `bold`. `paper` is any number of tints, or `match`."""
        style = self._styles.get((ink, paper))
        if style is None:
            style = self._styles[ink, paper] = self._mix(ink.split(), paper.split())
        return style

    def _mix(self, ink: list[str], papers: list[str]) -> Style:
        name, background = ink[0], self._background
        for paper in papers if self._tints else ():
            if paper in PAPERS:
                variable, share = PAPERS[paper]
                background = background.blend(self._colour(variable), share, 1)
        colour = self._colour("text-warning" if "match" in papers else INKS.get(name, "foreground"))
        if name in FADED and self._tints and "match" not in papers:
            colour = background.blend(colour, FADED[name], 1)
        word = self.plain and any(paper.endswith("word") for paper in papers)
        return Style(
            color=colour.rich_color,
            bgcolor=background.rich_color,
            bold="bold" in ink or word or None,
            dim=(name in FADED and not self._tints) or None,
            italic=name == "comment" or None,
            underline=word or None,
            reverse="match" in papers or None,
        )

    def _colour(self, variable: str) -> Color:
        return Color.parse(self._variables[variable])
