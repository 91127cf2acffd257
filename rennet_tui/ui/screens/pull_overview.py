"""The pull request's page: approvals, checks with why each failed, threads and text."""

from collections.abc import Iterator
from typing import ClassVar

from textual.binding import BindingType

from rennet_tui.engine import api
from rennet_tui.review.pulls import CAUSES, Check, Pull
from rennet_tui.ui.boards.asks import thread_items
from rennet_tui.ui.boards.elements import place_rows
from rennet_tui.ui.controller import ReviewController
from rennet_tui.ui.keys import page_key
from rennet_tui.ui.rows import (
    GAP,
    INDENT,
    Item,
    Row,
    dotted,
    fixed,
    heading,
    indented,
    line,
    prose,
    remark,
)
from rennet_tui.ui.screens.page import ListPage
from rennet_tui.ui.themes import BAD, GOOD, KEY, MUTED, WARN

MARKS = {
    "failed": ("✗", BAD),
    "running": ("…", KEY),
    "cancelled": ("–", WARN),
    "passed": ("✓", GOOD),
    "skipped": ("–", MUTED),
}
SUMMARY_LINES = 4


def show(ui: ReviewController) -> None:
    pull = api.require_pull(ui.review, f"{ui.keys.label('picker')} lists them.")

    def show_code(item: Item) -> None:
        if item.anchors:
            ui.panes.diff.cite(item.anchors)
            ui.panes.go_to(item.anchors[0])

    ui.open(PullOverview(ui, f"{pull.reference} {pull.title}", lambda: list(_items(ui))), show_code)


class PullOverview(ListPage):
    BINDINGS: ClassVar[list[BindingType]] = [page_key("r", "read_again", "read again")]

    def action_read_again(self) -> None:
        self.ui.say("Reading it again…")
        self.ui.run(lambda session: api.refresh_pull(session), lambda _: self.ui.say("Up to date."))


def _items(ui: ReviewController) -> Iterator[Item]:
    pull = ui.review.pull
    assert pull is not None
    branches = f"{pull.head_name} ({pull.head[:7]}) into {pull.base_name}"
    yield fixed(Row(dotted(pull.state, f"by {pull.author}", branches, pull.url)), GAP)
    yield from (remark(trouble, WARN, "▲") for trouble in pull.trouble_lines)
    yield from (remark(label, *mark) for label, mark in _approvals(pull))
    yield heading(pull.checks_label)
    yield from (_check(check, pull) for check in pull.checks or ())
    yield fixed(GAP)
    yield from thread_items(ui.state)
    yield heading("Description")
    yield fixed(Row(prose(pull.body.strip() or "None.")), key="description")


def _approvals(pull: Pull) -> Iterator[tuple[str, tuple[str, str]]]:
    marks = {"approve": (GOOD, "✓"), "request-changes": (WARN, "▲")}
    return ((label, marks[stance]) for stance, label in pull.approval_labels.items())


def _check(check: Check, pull: Pull) -> Item:
    glyph, style = MARKS[check.state]
    rows = [Row(dotted(line(check.name), line(check.state, style)), line(f"{glyph} ", style))]
    if found := pull.diagnoses.get(check.id):
        cause = line(f"{CAUSES[found.cause]}: ", f"bold {BAD if found.cause == 'caused' else WARN}")
        rows.append(Row(cause + prose(found.title), INDENT))
        rows += [Row(prose(found.text, MUTED), INDENT)] if found.text else []
        rows += indented(place_rows(found.citations))
    elif check.state == "failed" and check.summary:
        rows.append(Row(prose(check.summary, MUTED), INDENT, SUMMARY_LINES))
    return fixed(*rows, key=check.id, anchors=found.citations if found else ())
