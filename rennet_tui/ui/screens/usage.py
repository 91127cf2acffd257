"""The usage screen: where each token went, by seat, turn kind, round, model and day."""

from collections.abc import Sequence

from rennet_tui.engine.stored import stored_turns
from rennet_tui.review.ledger import Entry, Grouping, breakdown, entries_of
from rennet_tui.review.text import counted
from rennet_tui.review.usage import Usage, short_count, short_dollars, total
from rennet_tui.ui.desk import Desk
from rennet_tui.ui.rows import GAP, GOOD, MUTED, WARN, Item, Row, bar, fixed, line, remark
from rennet_tui.ui.screens.dialog import Offered
from rennet_tui.ui.screens.page import Page

TITLES: dict[Grouping, str] = {
    "review": "review",
    "seat": "seat",
    "kind": "turn kind",
    "round": "round",
    "model": "model",
    "day": "day",
}
COLUMNS = {"turns": 6, "input": 8, "output": 8, "read": 8, "written": 8, "total": 9, "cost": 9}
"""Their widths. Read and written are the cache's."""
NAME_WIDTH = 18
FRAME_WIDTH = 5
MOST_BAR = 40


def usage_page(desk: Desk) -> Page:
    others: list[Entry] | None = None

    def items() -> list[Item]:
        entries = [*entries_of(desk.review), *(others or ())]
        return usage_items(entries, others is not None, desk.screen.app.size.width - FRAME_WIDTH)

    def widen() -> None:
        nonlocal others
        everything = stored_turns() if others is None else None
        others = everything and [entry for entry in everything if entry[0] != desk.review.id]
        page.update()

    page = Page("Usage", items, [Offered("a", "this review or all", widen)])
    return page


def usage_items(entries: Sequence[Entry], all_reviews: bool, width: int) -> list[Item]:
    whole, scope = (
        total(turn for _, turn in entries),
        "All reviews" if all_reviews else "This review",
    )
    if not whole.turns:
        return [remark(f"{scope}: no tokens have been spent.")]
    name_width = min(NAME_WIDTH, max(10, width - sum(COLUMNS.values()) - 6))
    bar_width = min(MOST_BAR, width - name_width - sum(COLUMNS.values()) - 2)
    items = [fixed(*_summary(scope, whole), GAP)]
    for by, title in TITLES.items():
        if by == "review" and not all_reviews:
            continue
        rows = breakdown(entries, by)
        most = max(row.usage.tokens.total for row in rows) or 1
        names = line(f"BY {title.upper()}".ljust(name_width), f"bold {MUTED}")
        items.append(fixed(Row(line(_aligned(list(COLUMNS)), MUTED), names, lines=1)))
        for name, usage in rows:
            label = name if by != "round" else "before any" if name == "0" else f"round {name}"
            share = bar(usage.tokens.total / most, max(bar_width, 0)).pad_left(2)
            lead = line(label).truncate(name_width, ellipsis=True, pad=True)
            text = line(_aligned(_cells(usage)))
            items.append(fixed(Row(text + share if bar_width > 0 else text, lead, lines=1)))
        items.append(fixed(GAP))
    return [*items, remark("Read and written are tokens read from the cache and written to it.")]


def _summary(scope: str, whole: Usage) -> list[Row]:
    rows = [
        Row(line(f"{scope}: ") + line(whole.label, "bold") + f" in {counted(whole.turns, 'turn')}")
    ]
    if (rate := whole.cache_hit_rate) is not None:
        saved = whole.saved_usd
        saving = (
            f", and {'saved' if saved > 0 else 'cost'} {short_dollars(abs(saved))}" if saved else ""
        )
        rows.append(
            Row(line(f"The cache served {rate:.0%} of the input{saving}  ") + bar(rate, 16, GOOD))
        )
    if whole.unreported_turns:
        turns = counted(whole.unreported_turns, "turn")
        rows.append(Row(line(f"{turns} ended without final usage: ≥ marks a floor.", WARN)))
    if whole.running_turns:
        rows.append(
            Row(
                line(f"{counted(whole.running_turns, 'turn')} running: ~ marks an estimate.", MUTED)
            )
        )
    return rows


def _cells(usage: Usage) -> list[str]:
    tokens = usage.tokens
    mark = usage.mark
    kinds = (tokens.input, tokens.output, tokens.cache_read, tokens.cache_creation)
    cost = "no price" if usage.usd is None else short_dollars(usage.usd, mark)
    return [f"{usage.turns:,}", *map(short_count, kinds), mark + short_count(tokens.total), cost]


def _aligned(cells: list[str]) -> str:
    return "".join(cell.rjust(width) for cell, width in zip(cells, COLUMNS.values(), strict=True))
