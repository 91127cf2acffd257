"""Actions that reach outside the review: $EDITOR, the clipboard, the theme and quitting."""

from pathlib import Path

from rennet_tui.engine import api
from rennet_tui.review.anchors import follow, line_anchor
from rennet_tui.review.errors import RennetError
from rennet_tui.ui.controller import ReviewController
from rennet_tui.ui.rows import text_of
from rennet_tui.ui.terminal import copy_text, lend_terminal
from rennet_tui.ui.themes import THEMES


def open_in_editor(ui: ReviewController) -> None:
    place, state = ui.selection(), ui.state
    root = Path(state.review.root).resolve()
    path = root / place.path
    if not path.is_file() or not path.resolve().is_relative_to(root):
        raise RennetError(f"{place.path} is not a file in the working tree.")
    number = place.line or 1
    if place.line and state.lines:  # the working tree may differ from what was captured
        anchor = line_anchor(state.change, state.lines(place.path, place.side), place.path, number)
        now = dict(enumerate(path.read_bytes().decode(errors="replace").split("\n"), 1))
        number = follow(anchor, state.change, place.path, now).line or number
    lend_terminal(ui, lambda: api.run_editor(path, number))


def copy(ui: ReviewController) -> None:
    item = None if ui.panes.in_diff else ui.panes.item
    copy_text(ui, text_of(item) if item else ui.panes.diff.selected_text)


def copy_place(ui: ReviewController) -> None:
    if place := ui.panes.diff.selection:
        end = f"-{place.end_line}" if place.end_line and place.end_line != place.line else ""
        copy_text(ui, f"{place.path}:{place.line}{end}" if place.line else place.path)


def switch_theme(ui: ReviewController) -> None:
    name = "light" if ui.app.current_theme.dark else "dark"
    ui.app.theme = THEMES[name].name
    api.save_setting(["theme"], name)


def quit_app(ui: ReviewController) -> None:
    ui.app.exit()
