"""Showing what has changed since the version last looked at, and reverting a hunk."""

from __future__ import annotations

from collections.abc import Callable

from rennet_tui.engine import api
from rennet_tui.review.anchors import hunk_anchor
from rennet_tui.review.change import Change
from rennet_tui.review.errors import RennetError
from rennet_tui.review.reports import report_on
from rennet_tui.ui.controller import ReviewController
from rennet_tui.ui.diff.view import Place
from rennet_tui.ui.state import Since


def toggle_since(ui: ReviewController) -> None:
    """Shows the diff from the last generation that was on screen, or the whole change again.

    If no earlier one was ever on screen, it shows the edits that the report is about.
    """
    if ui.state.since:
        return ui.update(since=None)
    if (shown := ui.state.generation_number) == 1:
        raise RennetError("This is the first generation: there is nothing to compare it with.")
    seen = (number for number in ui.review.reading.seen if number < shown)
    report = report_on(ui.review.reports, shown)
    return _show_since(ui, max(seen, default=report.since if report else shown - 1))


def revert_here(ui: ReviewController) -> None:
    """Reverts the hunk under the diff's cursor, and drafts the boards for what is left."""
    ui.require_latest()
    since = ui.state.since

    def reverted() -> None:
        if since:
            _show_since(ui, since.earlier, quietly=True)
        ui.run(lambda session: api.resume(session))

    revert(ui, ui.state.change, ui.panes.diff.selection if ui.panes.in_diff else None, reverted)


def revert(ui: ReviewController, shown: Change, at: Place | None, then: Callable[[], None]) -> None:
    """Reverts the hunk at this place of a diff. Calls `then` after that, and after an undo."""
    if at is None or at.hunk not in shown.by_hunk:
        raise RennetError("Move onto a hunk in the diff first.")
    file, hunk = shown.by_hunk[at.hunk]

    def moved_on(words: str) -> None:
        ui.update(outdated=None)
        ui.show_generation()
        ui.say(words)
        then()

    def reverted(done: api.Reverted) -> None:
        def take_back() -> None:
            ui.run(
                lambda session: api.undo_revert(session, done),
                lambda _: moved_on(f"{done.place} is back."),
            )

        ui.undo_stack.append(("Bringing it back…", take_back))
        moved_on(f"{ui.keys.label('undo')} undoes it. {done.label}")

    ui.run(lambda session: api.revert_hunk(session, file, hunk), reverted, doing="Reverting…")


def _show_since(ui: ReviewController, earlier: int, quietly: bool = False) -> None:
    shown = ui.state.generation_number

    def show(edits: api.Interdiff) -> None:
        if ui.state.generation_number != shown:
            return
        if edits.change.files:
            ui.update(commit=None, since=Since(earlier, edits))
            ui.panes.diff.cite(())
            ui.panes.diff.go_to(hunk_anchor(*next(iter(edits.change.by_hunk.values()))))
            ui.panes.focus_diff()
        elif not quietly:
            ui.say(f"The author has changed no code since generation {earlier}.")

    ui.run_blocking(
        lambda session: api.changes_between(session, earlier, shown),
        show,
        doing="" if quietly else "Comparing…",
    )
