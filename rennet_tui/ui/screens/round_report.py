"""One round: the worker's lines as they come, then the report beside the worker's own diff."""

from typing import ClassVar

from textual.binding import BindingType

from rennet_tui.engine import api
from rennet_tui.review.change import Change
from rennet_tui.review.rounds import Round, standing_round, undone_round
from rennet_tui.review.runs import can_resume
from rennet_tui.ui.boards.rounds import round_items
from rennet_tui.ui.controller import ReviewController
from rennet_tui.ui.diff.view import DiffView
from rennet_tui.ui.keys import TABS, page_key
from rennet_tui.ui.rows import line, remark
from rennet_tui.ui.screens.page import RoundScreen
from rennet_tui.ui.terminal import copy_text
from rennet_tui.ui.widgets.panes import NARROW


class RoundReport(RoundScreen[None]):
    DEFAULT_CSS = """
    RoundReport > Horizontal > ItemList { width: 2fr; }
    RoundReport > Horizontal > DiffView { width: 3fr; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        *(page_key(tab, f"leave_for('{tab}')") for tab in TABS),
        page_key("stop", "perform('stop')", "stop"),
        page_key("round", "leave_for('round')", "edits are made"),
        page_key("resume", "perform('resume')", "resume"),
        page_key("pane", "other_pane", "edits"),
        page_key("undo-round", "leave_for('undo-round')", "undo"),
        page_key("redo-round", "leave_for('redo-round')", "redo"),
        page_key("copy", "copy", "copy the order"),
    ]
    ESCAPE_WORD = "boards"

    def __init__(self, ui: ReviewController, number: int) -> None:
        self.number, self.diff = number, DiffView()
        super().__init__(ui, self.diff)
        self.diff.display = False
        self._has_edits = self._in_diff = False
        self._drawn: Round | None = None

    @property
    def round(self) -> Round | None:
        """The round shown. None until its first checkpoint has been taken."""
        return next((one for one in self.ui.review.rounds if one.number == self.number), None)

    def draw(self) -> None:
        ui, one = self.ui, self.round
        self.list.border_title = line(f"Round {self.number}")
        if one is None:
            return self.list.show([remark("Taking a checkpoint…")])
        was, self._drawn = self._drawn, one
        new_receipt = one.receipt is not None and (was is None or was.receipt is not one.receipt)
        new_report = one.receipt is not None and (was is None or was.report is not one.report)
        start_at = "" if new_receipt or new_report else None
        self.list.show(round_items(ui.review, one), start_at)
        if one.receipt is None and one.output and (was is None or was.output is not one.output):
            self.list.action_end(1)
        if new_receipt:
            ui.run_blocking(lambda session: api.round_result(session, one).change, self._show_edits)
        if new_report:
            self.on_item_list_highlighted()
        if ui.state.unread_round == self.number:
            if not ui.state.is_latest:
                ui.show_generation()
            if one.report is not None:
                ui.update(unread_round=None)
        return None

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        one, review = self.round, self.ui.review
        match parameters[0] if parameters else action:
            case "close" | "stop":
                return super().check_action(action, parameters)
            case _ if one is None:
                return False
            case "round":
                return one.awaits_reviewer
            case "resume":
                return can_resume(review.run) and not one.awaits_reviewer
            case "other_pane":
                return self._has_edits
            case "undo-round":
                is_running = review.run and review.run.outcome is None
                return one is standing_round(review.rounds) and not is_running
            case "redo-round":
                return one is undone_round(review.rounds)
        return True

    def action_leave_for(self, name: str) -> None:
        self.finish(None)
        self.ui.perform(name)

    def action_other_pane(self) -> None:
        self._in_diff = self._has_edits and not self._in_diff
        self.hint_words["other_pane"] = "report" if self._in_diff else "edits"
        self._arrange()
        self.set_focus(self.diff if self._in_diff else self.list)
        self.update()

    def action_copy(self) -> None:
        copy_text(self.ui, self.round.order if self.round else "")

    def on_item_list_opened(self) -> None:
        self.action_other_pane()

    def on_item_list_highlighted(self) -> None:
        if self._has_edits and (item := self.list.current):
            self.diff.cite(item.anchors)
            if item.anchors:
                self.diff.go_to(item.anchors[0])

    def on_diff_view_moved(self, event: DiffView.Moved) -> None:
        self.diff.border_title = line(f"The worker's edits · {event.place.path}")

    def on_resize(self) -> None:
        self._arrange()

    def _show_edits(self, edits: Change) -> None:
        if self.is_attached:
            self._has_edits = bool(edits.files)
            self.diff.show(edits, None)
            self._arrange()
            self.on_item_list_highlighted()

    def _arrange(self) -> None:
        """Shows the report and the diff side by side, or on a narrow terminal one at a time."""
        both = self.app.size.width >= NARROW and self._has_edits
        self.list.display, self.diff.display = both or not self._in_diff, both or self._in_diff
