"""Moving between tabs, panes, citations, files, commits and generations."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial

from textual.content import Content

from rennet_tui.engine import api
from rennet_tui.review.anchors import Anchor
from rennet_tui.review.boards.elements import LENSES
from rennet_tui.review.errors import RennetError
from rennet_tui.ui.controller import ReviewController
from rennet_tui.ui.rows import Row, line, prose
from rennet_tui.ui.screens.chooser import Chooser, LazyList, Option
from rennet_tui.ui.themes import KEY, MUTED


def open_tab(ui: ReviewController, tab: str) -> None:
    ui.panes.open_tab(tab)


def other_pane(ui: ReviewController) -> None:
    ui.panes.focus_diff(not ui.panes.in_diff)


def zoom(ui: ReviewController) -> None:
    ui.panes.toggle_zoom()


def resize(ui: ReviewController, steps: int) -> None:
    ui.panes.resize_side(steps)


def step_citation(ui: ReviewController, step: int) -> None:
    """Shows another citation of the finding under the diff's cursor, or of the board's item."""
    panes = ui.panes
    if panes.in_diff and ui.panes.subject in ui.state.generation.elements:
        panes.open_tab("flagged", ui.panes.subject, focus=False)
    item = panes.item
    if item is None or item.key is None or not item.anchors:
        raise RennetError("Move onto an element that cites code first.")
    index = (panes.citations.get(item.key, 0) + step) % len(item.anchors)
    panes.citations[item.key] = index
    panes.board.show(panes.board.items)
    panes.show_code(item)
    ui.say(f"{item.key}: place {index + 1:,} of {len(item.anchors):,}, {item.anchors[index].place}")


def list_citing(ui: ReviewController) -> None:
    place, state = ui.selection(), ui.state

    def covers(cited: Anchor) -> bool:
        if cited.path != place.path or cited.lost or (cite := state.in_diff(cited)) is None:
            return False
        if place.line is None or cite.line is None or (cite.hunk and cite.hunk == place.hunk):
            return True
        return cite.side == place.side and cite.line <= place.line <= (cite.end_line or cite.line)

    options = []
    for lens in LENSES:
        for element in state.generation.boards[lens].elements:
            index = next((n for n, cite in enumerate(element.citations) if covers(cite)), None)
            if index is not None:
                lead = Content.assemble(
                    line(f"{lens.title():<10}", MUTED), line(f"{element.id:<4} ", KEY)
                )
                options.append(Option((element.id, index), Row(prose(element.title), lead)))
    if not options:
        return ui.say("No element cites this code.")

    def show(chosen: tuple[str, int]) -> None:
        ui.panes.citations[chosen[0]] = chosen[1]
        ui.panes.open_element(chosen[0])

    where = Anchor(path=place.path, line=place.line).place
    return ui.open(Chooser(f"Elements that cite {where}", options), show)


def jump_to_file(ui: ReviewController) -> None:
    _choose_file(ui, "Go to a changed file", ui.state.change.by_path)


def jump_to_any_file(ui: ReviewController) -> None:
    generation = ui.state.generation
    choose = partial(_choose_file, ui, "Go to any file")
    ui.run_blocking(
        lambda session: session.tree(generation).paths(), choose, doing="Listing files…"
    )


def _choose_file(ui: ReviewController, title: str, paths: Iterable[str]) -> None:
    def row(path: str) -> Row:
        return Row(line(path), lines=1)

    options = LazyList(lambda path: Option(path, row, path), list(paths))
    chooser = Chooser(f"{title} ({len(options):,})", options, paths=True)
    ui.open(chooser, lambda path: jump(ui, Anchor(path=path)))


def jump(ui: ReviewController, anchor: Anchor) -> None:
    """Goes to this code, and remembers the current place for the `back` key."""
    remember_place(ui)
    ui.panes.go_to(anchor)
    ui.say(f"{anchor.place} · {ui.keys.label('back')} goes back.")


def remember_place(ui: ReviewController) -> None:
    if (place := ui.panes.diff.selection) is None:
        return
    was, at = ui.state, Anchor(path=place.path, side=place.side, line=place.line)

    def return_there() -> None:
        ui.update(generation_number=was.generation_number, commit=was.commit, since=was.since)
        ui.panes.diff.go_to(at)
        ui.panes.focus_diff()

    ui.way_back.append(return_there)


def go_back(ui: ReviewController) -> None:
    if not ui.way_back:
        raise RennetError("There is no jump to go back from.")
    ui.way_back.pop()()


def step_commit(ui: ReviewController, step: int) -> None:
    """Shows the range's next or previous commit. Past either end is the whole change again."""
    change, shown = ui.state.generation.change, ui.state.commit
    number = shown.number + step if shown else step

    def show(commit: api.Commit | None) -> None:
        if ui.state.generation.change is change:
            ui.update(commit=commit, since=None)
            ui.panes.focus_diff()

    ui.run_blocking(
        lambda session: api.commit_of(session, change, number), show, doing="Reading the commit…"
    )


def all_commits(ui: ReviewController) -> None:
    ui.update(commit=None, since=None)


def step_generation(ui: ReviewController, step: int) -> None:
    number = ui.state.generation.number + step
    if 1 <= number <= len(ui.review.generations):
        ui.show_generation(number)
    else:
        ui.say(f"This is the {'latest' if step > 0 else 'first'} generation.")
