"""The pull request's page: its checks with why each failed, its threads and its text."""

from collections.abc import Iterator

from rennet_tui.engine.pulls.diagnosis import diagnose
from rennet_tui.engine.pulls.news import read_news
from rennet_tui.engine.session import Session
from rennet_tui.review.errors import RennetError
from rennet_tui.review.pulls import CAUSES, Check, Pull
from rennet_tui.ui.boards.elements import place_rows
from rennet_tui.ui.desk import Desk
from rennet_tui.ui.pulls.threads import listed_threads
from rennet_tui.ui.rows import (
    BAD,
    GAP,
    GOOD,
    INDENT,
    KEY,
    MUTED,
    WARN,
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
from rennet_tui.ui.screens.dialog import Offered
from rennet_tui.ui.screens.page import Page

MARKS = {
    "failed": ("✗", BAD),
    "running": ("…", KEY),
    "cancelled": ("–", WARN),
    "passed": ("✓", GOOD),
    "skipped": ("–", MUTED),
}
SUMMARY_LINES = 4


def open_overview(desk: Desk) -> None:
    if (pull := desk.review.pull) is None:
        raise RennetError(
            f"This review has no pull request. {desk.keys.label('picker')} lists them."
        )

    def show_code(item: Item) -> None:
        if item.anchors:
            desk.screen.panes.diff.cite(item.anchors)
            desk.go_to(item.anchors[0])

    def read_again() -> None:
        desk.say("Reading it again…")
        desk.run(_read_again(desk.session), lambda _: desk.say("Up to date."))

    title = f"#{pull.number} {pull.title}"
    page = Page(title, lambda: list(_items(desk)), [Offered("r", "read again", read_again)])
    desk.open(page, show_code)


async def _read_again(session: Session) -> None:
    await read_news(session, look_for_push=True)
    await diagnose(session)


def _items(desk: Desk) -> Iterator[Item]:
    pull = desk.review.pull
    assert pull is not None
    branches = f"{pull.head_name} ({pull.head[:7]}) into {pull.base_name}"
    yield fixed(Row(dotted(pull.state, f"by {pull.author}", branches, pull.url)), GAP)
    yield from (remark(trouble, WARN, "▲") for trouble in pull.trouble_lines)
    yield heading(pull.checks_label)
    yield from (_check(check, pull) for check in pull.checks or ())
    yield fixed(GAP)
    yield from listed_threads(desk)
    yield heading("Description")
    yield fixed(Row(prose(pull.body.strip() or "None.")), key="description")


def _check(check: Check, pull: Pull) -> Item:
    glyph, style = MARKS[check.state]
    rows = [Row(dotted(line(check.name), line(check.state, style)), line(f"{glyph} ", style))]
    if found := pull.diagnoses.get(check.id):
        cause = line(f"{CAUSES[found.cause]}: ", f"bold {BAD if found.cause == 'caused' else WARN}")
        rows.append(Row(cause + prose(found.title), INDENT))
        rows += [Row(prose(found.text, MUTED), INDENT)] * bool(found.text)
        rows += indented(place_rows(found.citations))
    elif check.state == "failed" and check.summary:
        rows.append(Row(prose(check.summary, MUTED), INDENT, SUMMARY_LINES))
    return fixed(*rows, key=check.id, anchors=found.citations if found else ())
