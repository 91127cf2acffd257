"""The help and the command palette, both made from the table of actions."""

from textual.content import Content

from rennet_tui.ui.boards.board import STATUS_MARKS
from rennet_tui.ui.controller import ReviewController
from rennet_tui.ui.keys import ACTION_GROUPS, BINDINGS, ESSENTIALS, PANE_KEYS
from rennet_tui.ui.rows import GAP, Row, fixed, heading, line, remark
from rennet_tui.ui.screens.chooser import Chooser, Option
from rennet_tui.ui.screens.page import ListPage
from rennet_tui.ui.themes import KEY, MUTED

KEYS_WIDTH = 18
DESCRIPTION_WIDTH = 52
NAME_WIDTH = 26


def show_help(ui: ReviewController) -> None:
    groups = {**ACTION_GROUPS, "Moving, and the diff": list(PANE_KEYS.values())}
    first = [fixed(_row(ui, name, in_help=True)) for name in ESSENTIALS]
    marks = [
        line(f"{glyph} ", style) + status.replace("_", " ")
        for status, (glyph, style) in STATUS_MARKS.items()
    ]
    items = [
        *(heading("Start with these"), *first, fixed(GAP)),
        heading("Tabs"),
        fixed(Row(Content("   ").join([*marks, line("… ", MUTED) + "waiting"])), GAP),
    ]
    for title, bindings in groups.items():
        rows = [_row(ui, str(binding.id), in_help=True) for binding in bindings]
        items += [heading(title), *map(fixed, rows), fixed(GAP)]
    items.append(remark("To change a key, give the name after it under `[keys]` in config.toml."))
    ui.open(ListPage(ui, "Help", lambda: items))


def show_palette(ui: ReviewController) -> None:
    options = [
        Option(name, _row(ui, name, in_help=False), f"{BINDINGS[name].description} {name}")
        for name in dict.fromkeys([*ESSENTIALS, *BINDINGS])
        if name != "palette"
    ]
    ui.open(Chooser("Commands", options), ui.perform)


def _row(ui: ReviewController, name: str, in_help: bool) -> Row:
    """An action's keys and description. The help adds the name that it has in the settings."""
    keys = " ".join(ui.keys.labels(name))
    lead = line(keys, KEY) if keys else line("palette" if in_help else "", MUTED)
    is_wide = ui.app.size.width >= KEYS_WIDTH + DESCRIPTION_WIDTH + NAME_WIDTH
    text = line(BINDINGS[name].description.ljust(DESCRIPTION_WIDTH if is_wide else 0))
    if in_help:
        text += line(f"  {name}", MUTED)
    return Row(text, lead.truncate(KEYS_WIDTH - 1, pad=True) + " ")
