"""Running a round, showing the ledger of rounds, and undoing the last."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from functools import partial
from typing import ClassVar

from textual.binding import BindingType

from rennet_tui.engine import api
from rennet_tui.review.boards.verdict import open_findings
from rennet_tui.review.errors import RennetError
from rennet_tui.review.model import Event
from rennet_tui.review.rounds import Restoration, RoundStarted, open_round
from rennet_tui.review.state import Review
from rennet_tui.ui.actions.report import ReportPage
from rennet_tui.ui.actions.team import offer_team_command
from rennet_tui.ui.boards.rounds import ledger_items, undo_items
from rennet_tui.ui.controller import ReviewController
from rennet_tui.ui.keys import page_key
from rennet_tui.ui.rows import Item
from rennet_tui.ui.screens.page import ListPage
from rennet_tui.ui.screens.work_order import ChosenOrder, WorkOrderPage


def run_round(ui: ReviewController) -> None:
    """Previews a new round's work order, or moves the open round on."""
    one, run = open_round(ui.review.rounds), ui.review.run
    if one and run and run.outcome is None:
        ui.open(ReportPage(ui, round_number=one.number))
    elif one:
        _run_and_watch(ui, one.number, lambda session: api.continue_round(session))
    else:
        remedy = f"Write one with {ui.keys.label('ask')}."
        if open_findings(ui.review.latest, ui.review.reading.dismissed):
            remedy += f" {ui.keys.label('ask-findings')} stages one from each open finding."
        api.require_open_asks(ui.review, remedy)
        ui.show_generation()
        offer_team_command(
            ui, lambda: ui.open(WorkOrderPage(ui), partial(_start, ui)), optional=True
        )


def show_ledger(ui: ReviewController) -> None:
    """Goes straight to the open round, or to a report that has not been read."""
    review = ui.review

    def show(item: Item) -> None:
        kind, number = str(item.key).split()
        ui.open(ReportPage(ui, **{f"{kind}_number": int(number)}))

    if one := open_round(review.rounds):
        ui.open(ReportPage(ui, round_number=one.number))
    elif unread := ui.state.unread_report:
        ui.open(ReportPage(ui, round_number=unread.round, report_number=unread.number))
    elif review.rounds or review.reports:
        page = ListPage(ui, "Ledger", lambda: ledger_items(ui.review))
        ui.open(page, show)
    else:
        raise RennetError(f"No report yet. Write asks, then press {ui.keys.label('round')}.")


def offer_undo(ui: ReviewController) -> None:
    one = api.round_to_undo(ui.review)
    if (run := ui.review.run) and run.outcome is None:
        raise RennetError(f"Work is still running. Wait, or stop it with {ui.keys.label('stop')}.")
    ui.open(UndoPage(ui, f"Undo round {one.number}?", lambda: undo_items(one)))


class UndoPage(ListPage):
    """Lists the files that an undo would change, and does it when its key is pressed again."""

    BINDINGS: ClassVar[list[BindingType]] = [page_key("undo-round", "undo", "undo it")]

    def action_undo(self) -> None:
        self.finish(None)
        self.ui.run(
            lambda session: api.undo_round(session), partial(_restored, self.ui), doing="Undoing…"
        )


def redo(ui: ReviewController) -> None:
    ui.run(lambda session: api.redo_round(session), partial(_restored, ui), doing="Redoing…")


def _restored(ui: ReviewController, result: Restoration) -> None:
    ui.update(reports_read=len(ui.review.reports), outdated=None)
    ui.show_generation()
    ui.say(result.label)


def _start(ui: ReviewController, order: ChosenOrder) -> None:
    """An edited order stays a draft until the round has stored it, so a refusal loses nothing."""
    edited = order.text.edited

    def on_event(_: Review, event: Event) -> None:
        if isinstance(event, RoundStarted):
            ui.later(order.text.drop_edit)

    async def start(session: api.Session) -> None:
        unsubscribe = session.subscribe(on_event)
        try:
            await api.run_round(session, order.worker, edited, order.preview.previewed)
        finally:
            unsubscribe()

    _run_and_watch(ui, len(ui.review.rounds) + 1, start)


def _run_and_watch(
    ui: ReviewController, number: int, work: Callable[[api.Session], Awaitable[None]]
) -> None:
    """Shows the round's page while `work` runs. It closes again if there is no report to read."""
    report = ReportPage(ui, round_number=number)

    def ended(_: None) -> None:
        if report.round is None or report.round.awaits_reviewer:
            ui.show_generation()
            report.finish(None)

    ui.open(report)
    ui.run(work, ended, report.fail)
