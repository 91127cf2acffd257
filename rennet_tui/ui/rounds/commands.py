"""What the keys of a round do. The engine is imported on the worker thread."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from importlib import import_module
from typing import TYPE_CHECKING

from rennet_tui.engine.background import aside
from rennet_tui.review.errors import RennetError
from rennet_tui.review.model import Event
from rennet_tui.review.rounds import RoundStarted, WorkerKind, open_round, standing_round
from rennet_tui.review.state import Review
from rennet_tui.ui.commands.drafts import Rewording
from rennet_tui.ui.desk import Desk
from rennet_tui.ui.rounds.items import ledger_items, undo_items
from rennet_tui.ui.rounds.memory import memory_of
from rennet_tui.ui.rounds.order import OrderScreen
from rennet_tui.ui.rounds.report import RoundScreen
from rennet_tui.ui.screens.dialog import Offered
from rennet_tui.ui.screens.page import Page
from rennet_tui.ui.work import caught

if TYPE_CHECKING:
    from rennet_tui.engine.rounds.undoing import Undone


def press_round(desk: Desk) -> None:
    """Previews a new round, or moves the open one on."""
    session, one, run = desk.session, open_round(desk.review.rounds), desk.review.run
    is_running = bool(run and run.outcome is None)

    async def finish() -> None:
        from rennet_tui.engine.rounds.running import declare_done, resume_round

        await (declare_done if one and one.awaits_reviewer else resume_round)(session)

    def prepare() -> OrderScreen.Offer:
        from rennet_tui.engine.rounds.orders import work_order
        from rennet_tui.engine.workers.choice import offered_workers

        import_module("rennet_tui.engine.rounds.running")
        usable = session.settings.but(model="none") if desk.lacks_model else session.settings
        return OrderScreen.Offer(work_order(session).text, offered_workers(usable))

    if one and is_running:
        desk.open(RoundScreen(one.number))
    elif one:
        _watch(desk, one.number, finish)
    elif not any(ask.is_open for ask in desk.review.asks.values()):
        raise RennetError(f"No ask is open. Write one with {desk.keys.label('ask')}.")
    else:
        desk.show_generation()
        preview = OrderScreen()
        desk.open(preview, lambda chosen: _start(desk, *chosen))
        desk.run(caught(lambda: aside(prepare)), preview.offer)


def show_ledger(desk: Desk) -> None:
    if not (rounds := desk.review.rounds):
        raise RennetError(f"No round yet. Write asks, then press {desk.keys.label('round')}.")
    if rounds[-1].is_open or memory_of(desk).unread == len(rounds):
        return desk.open(RoundScreen(len(rounds)))
    page = Page("Ledger", lambda: ledger_items(desk.review))
    return desk.open(page, lambda item: desk.open(RoundScreen(int(item.key or 0))))


def offer_undo(desk: Desk) -> None:
    """It asks first, since nothing brings the worker's edits back."""
    session, one = desk.session, standing_round(desk.review.rounds)
    if one is None:
        raise RennetError("There is no round to undo.")

    async def undo() -> Undone:
        from rennet_tui.engine.rounds.undoing import undo_round

        return await undo_round(session)

    def undone(result: Undone) -> None:
        memory_of(desk).unread = desk.outdated = None
        desk.show_generation()
        desk.say(result.label)

    def confirm() -> None:
        if page.is_active:
            page.finish(None)
            desk.run(undo(), undone)

    keys = [Offered("undo-round", "undo it", confirm)]
    page = Page(f"Undo round {one.number}?", lambda: undo_items(one), keys)
    desk.open(page)


def _start(desk: Desk, worker: WorkerKind, wording: Rewording) -> None:
    """An edited order stays a draft until the round holds it, so a refusal loses nothing."""
    session, order, number = desk.session, wording.edited, len(desk.review.rounds) + 1

    def heard(_: Review, event: Event) -> None:
        if isinstance(event, RoundStarted):
            desk.later(wording.drop)

    async def start() -> None:
        from rennet_tui.engine.rounds.running import run_round

        unsubscribe = session.subscribe(heard)
        try:
            await run_round(session, worker, order)
        finally:
            unsubscribe()

    _watch(desk, number, start)


def _watch(desk: Desk, number: int, work: Callable[[], Awaitable[None]]) -> None:
    screen = RoundScreen(number)

    def ended(refusal: RennetError | None) -> None:
        review = desk.review
        if len(review.rounds) < number or refusal or review.rounds[number - 1].awaits_reviewer:
            screen.finish(None)
        if refusal:
            raise refusal

    memory_of(desk).unread = number
    desk.open(screen)
    desk.run(caught(work), ended)
