"""Going from a name in the diff to its definition or its callers, as a model's tools do."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from rennet_tui.engine import api
from rennet_tui.review.anchors import line_anchor
from rennet_tui.review.errors import RennetError
from rennet_tui.ui.actions.navigation import jump
from rennet_tui.ui.controller import ReviewController
from rennet_tui.ui.rows import Row, line
from rennet_tui.ui.screens.chooser import Chooser, Option
from rennet_tui.ui.themes import MUTED


def go_to_definition(ui: ReviewController) -> None:
    def find(tree: api.Tree, name: str) -> list[api.SearchHit]:
        return [one.found for group in api.ranked_definitions(tree, name) for one in group]

    _choose_name(ui, "Definition", ui.panes.diff.names, find)


def list_callers(ui: ReviewController) -> None:
    """Offers the function that holds the line, and then the names on it."""
    place, lines = ui.selection(), ui.state.lines

    def enclosing(_: api.Session) -> str | None:
        if place.line is None or lines is None:
            return None
        return api.enclosing_name(lines(place.path, place.side), place.line)

    def offer(name: str | None) -> None:
        names = [name, *ui.panes.diff.names] if name else ui.panes.diff.names
        _choose_name(ui, "Callers", names, lambda tree, name: api.callers(tree, name))

    ui.run_blocking(enclosing, offer, doing="Reading the file…")


def _choose_name(
    ui: ReviewController,
    what: str,
    names: list[str],
    find: Callable[[api.Tree, str], list[api.SearchHit]],
) -> None:
    generation = ui.state.generation

    def search(name: str) -> None:
        show = partial(_show_places, ui, f"{what} of {name}")
        ui.run_blocking(
            lambda session: find(session.tree(generation), name), show, doing=f"Looking for {name}…"
        )

    if not (names := list(dict.fromkeys(names))):
        raise RennetError("Move onto a line of code with a name on it first.")
    if len(names) == 1:
        return search(names[0])
    options = [Option(name, Row(line(name)), name) for name in names]
    return ui.open(Chooser(f"{what} of which name?", options), search)


def _show_places(ui: ReviewController, title: str, hits: list[api.SearchHit]) -> None:
    """Goes to the only place, or else lists them with those in the cursor's file first."""

    def row(hit: api.SearchHit) -> Row:
        return Row(line(f"{hit.path}:{hit.line}  ", MUTED) + line(hit.text.strip()), lines=1)

    def go(hit: api.SearchHit) -> None:
        tree = ui.session.tree(ui.state.generation)
        jump(ui, line_anchor(tree.change, tree.lines(hit.path), hit.path, hit.line))

    if not hits:
        return ui.say(f"{title}: none found in this repository.")
    if len(hits) == 1:
        return go(hits[0])
    here = ui.selection().path
    hits = sorted(hits, key=lambda hit: hit.path != here)
    options = [Option(hit, row, f"{hit.path} {hit.text}") for hit in hits]
    return ui.open(Chooser(f"{title} ({len(hits):,})", options), go)
