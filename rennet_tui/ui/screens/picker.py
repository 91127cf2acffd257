"""The picker: stored reviews, branches, commits, and whatever features add."""

from collections.abc import Callable, Iterable
from functools import partial

from rennet_tui.engine.background import aside
from rennet_tui.engine.browsing import candidates, opening_beside
from rennet_tui.engine.stored import open_stored, stored_reviews
from rennet_tui.review.change import Target
from rennet_tui.review.text import counted
from rennet_tui.ui.desk import Desk
from rennet_tui.ui.extension import Choice
from rennet_tui.ui.rows import MUTED, Row, line
from rennet_tui.ui.screens.chooser import Chooser, Option

KIND_WIDTH = 13


def open_picker(desk: Desk) -> None:
    """It opens at once, and fills as each source answers."""
    chooser: Chooser[Choice] = Chooser("Open", [])

    def fill(source: Callable[[Desk], Iterable[Choice]]) -> None:
        desk.run(aside(lambda: [Option(choice, _row) for choice in source(desk)]), chooser.add)

    desk.open(chooser, lambda choice: choice.choose(desk))
    for source in (_local_choices, *(feature.choices for feature in desk.screen.features)):
        fill(source)


def _local_choices(desk: Desk) -> Iterable[Choice]:
    for stored in stored_reviews():
        if stored.root == desk.review.root and stored.id != desk.review.id:
            asks = f" · {counted(stored.open_asks, 'ask')}" * bool(stored.open_asks)
            detail = f"{counted(stored.files, 'file')} · {stored.verdict}{asks} · {stored.id}"
            yield Choice("review", stored.title, detail, partial(_reopen, stored.id))
    for found in candidates(desk.session):
        yield Choice(found.kind, found.name, found.subject, partial(_open, found.target))


def _reopen(review_id: str, desk: Desk) -> None:
    desk.run(aside(lambda: open_stored(review_id, desk.settings)), desk.adopt)


def _open(target: Target, desk: Desk) -> None:
    desk.switch(opening_beside(desk.session, target))


def _row(choice: Choice) -> Row:
    text = line(choice.title) + line(f"  {choice.detail}", MUTED)
    return Row(text, line(choice.kind.ljust(KIND_WIDTH), MUTED), lines=1)
