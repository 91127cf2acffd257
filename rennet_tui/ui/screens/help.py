"""The help and the command palette, both made from the table of actions."""

from textual.content import Content

from rennet_tui.ui.boards.states import STATUS_MARKS
from rennet_tui.ui.desk import Desk
from rennet_tui.ui.rows import GAP, KEY, MUTED, Row, fixed, heading, line, remark
from rennet_tui.ui.screens.chooser import Chooser, Option
from rennet_tui.ui.screens.page import Page

KEYS_WIDTH = 18
DESCRIPTION_WIDTH = 52
NAME_WIDTH = 26


def help_page(desk: Desk) -> Page:
    groups = {feature.title: [a.id for a in feature.actions] for feature in desk.screen.features}
    groups["Moving, and the diff"] = list(desk.keys.bindings)
    marks = [
        line(f"{glyph} ", style) + status.replace("_", " ")
        for status, (glyph, style) in STATUS_MARKS.items()
    ]
    items = [
        heading("Tabs"),
        fixed(Row(Content("   ").join([*marks, line("… ", MUTED) + "waiting"])), GAP),
    ]
    for title, names in groups.items():
        items += [heading(title), *(fixed(_row(desk, name, True)) for name in names), fixed(GAP)]
    items.append(remark("To change a key, give the name after it under `[keys]` in config.toml."))
    return Page("Help", lambda: items)


def open_palette(desk: Desk) -> None:
    names = [name for name in (*desk.keys.actions, *desk.keys.bindings) if name != "palette"]
    options = [
        Option(name, _row(desk, name, False), f"{desk.keys.description(name)} {name}")
        for name in names
    ]
    screen = desk.screen
    desk.open(Chooser("Commands", options), lambda name: screen.call_later(screen.perform, name))


def _row(desk: Desk, name: str, named: bool) -> Row:
    keys = " ".join(desk.keys.labels(name))
    lead = line(keys, KEY) if keys else line("palette" * named, MUTED)
    aligned = desk.screen.app.size.width >= KEYS_WIDTH + DESCRIPTION_WIDTH + NAME_WIDTH
    text = line(desk.keys.description(name).ljust(DESCRIPTION_WIDTH * aligned))
    return Row(
        text + line(f"  {name}" * named, MUTED), lead.truncate(KEYS_WIDTH - 1, pad=True) + " "
    )
