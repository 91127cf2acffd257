"""The page that shows a report beside its edits, and a running worker's output before that."""

from typing import ClassVar

from textual.binding import BindingType

from rennet_tui.engine import api
from rennet_tui.review.anchors import hunk_anchor
from rennet_tui.review.asks import Ask
from rennet_tui.review.change import Change
from rennet_tui.review.reports import Report
from rennet_tui.review.rounds import Round, standing_round, undone_round
from rennet_tui.review.runs import can_resume
from rennet_tui.review.wording.reports import report_title
from rennet_tui.ui.actions.asks import settle, write_ask_on_edit
from rennet_tui.ui.actions.since import revert
from rennet_tui.ui.boards.rounds import report_items, round_items
from rennet_tui.ui.controller import ReviewController
from rennet_tui.ui.diff.view import DiffView
from rennet_tui.ui.keys import TABS, page_key
from rennet_tui.ui.rows import line, remark
from rennet_tui.ui.screens.page import RoundScreen
from rennet_tui.ui.state import LineSource
from rennet_tui.ui.terminal import copy_text
from rennet_tui.ui.widgets.panes import NARROW


class ReportPage(RoundScreen[None]):
    DEFAULT_CSS = """
    ReportPage > Horizontal > ItemList { width: 2fr; }
    ReportPage > Horizontal > DiffView { width: 3fr; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        *(page_key(tab, f"leave_for('{tab}')") for tab in TABS),
        page_key("stop", "perform('stop')", "stop"),
        page_key("round", "leave_for('round')", "edits are made"),
        page_key("resume", "perform('resume')", "resume"),
        page_key("pane", "other_pane", "edits"),
        page_key("ask", "ask", "ask"),
        page_key("settle", "settle", "done"),
        page_key("revert", "revert", "revert hunk"),
        page_key("undo", "perform('undo')"),
        page_key("undo-round", "leave_for('undo-round')", "undo"),
        page_key("redo-round", "leave_for('redo-round')", "redo"),
        page_key("copy", "copy", "copy the order"),
    ]
    ESCAPE_WORD = "boards"

    def __init__(
        self,
        ui: ReviewController,
        round_number: int | None = None,
        report_number: int | None = None,
    ) -> None:
        self._round_number, self._report_number = round_number, report_number
        self.diff = DiffView()
        super().__init__(ui, self.diff)
        self.diff.display = False
        self._edits = Change()
        self._in_diff = self._has_asked_for_edits = self._has_reverted = False
        self._drawn: tuple[object, object] = None, None
        self._output: tuple[str, ...] = ()

    @property
    def round(self) -> Round | None:
        """The round shown. None for edits from outside a round, or before its checkpoint."""
        return next(
            (one for one in self.ui.review.rounds if one.number == self._round_number), None
        )

    @property
    def report(self) -> Report | None:
        """The report shown. None while the round has none yet."""
        reports = self.ui.review.reports
        if self._report_number:
            return reports[self._report_number - 1]
        return next((each for each in reports if each.round == self._round_number), None)

    def draw(self) -> None:
        ui, one, report = self.ui, self.round, self.report
        title = report_title(report) if report else f"Round {self._round_number}"
        self.list.border_title = line(title)
        if one:
            items = round_items(ui.review, one, report)
        elif report:
            items = report_items(ui.review, report)
        else:
            is_judging = ui.review.phase in ("reporting", "drafting")
            doing = (
                "Reading the edits made since the capture" if is_judging else "Taking a checkpoint"
            )
            return self.list.show([remark(f"{doing}…")])
        now = one and one.receipt, report
        is_new, self._drawn = now != self._drawn, now
        self.list.show(items, "" if is_new else None)
        if one and one.receipt is None and one.output is not self._output:
            self._output = one.output
            self.list.action_end(1)
        if any(now) and not self._has_asked_for_edits:
            self._has_asked_for_edits = True
            ui.run_blocking(self._load_edits, self._show_edits)
        if is_new:
            self.on_item_list_highlighted()
        if one and one.is_open and not ui.state.is_latest:
            ui.show_generation()
        if report and report is ui.state.unread_report:
            ui.show_generation()
            ui.update(reports_read=report.number)
        return None

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        one, review = self.round, self.ui.review
        match parameters[0] if parameters else action:
            case "close" | "stop":
                return super().check_action(action, parameters)
            case _ if one is None and self.report is None:
                return False
            case "round":
                return bool(one and one.awaits_reviewer)
            case "resume":
                return can_resume(review.run) and not (one and one.awaits_reviewer)
            case "other_pane":
                return bool(self._edits.files)
            case "ask" | "revert":
                return self._in_diff and self.report is not None
            case "settle":
                return not self._in_diff and self._ask is not None
            case "copy":
                return one is not None
            case "undo-round":
                is_running = review.run and review.run.outcome is None
                return bool(one) and one is standing_round(review.rounds) and not is_running
            case "redo-round":
                return bool(one) and one is undone_round(review.rounds)
        return True

    def finish(self, result: None) -> None:
        """Closes the page, and drafts the boards once for all the hunks reverted on it."""
        super().finish(result)
        if self._has_reverted:
            self.ui.run(lambda session: api.resume(session))

    def action_ask(self) -> None:
        if (place := self.diff.selection) and (report := self.report):
            generation = self.ui.review.generations[report.generation - 1]
            anchor = self.ui.after_edits(place, self._edits, generation)
            write_ask_on_edit(self.ui, self.diff, anchor)

    def action_settle(self) -> None:
        settle(self.ui, self._ask.id if self._ask else None)
        self.update()

    def action_revert(self) -> None:
        def reverted() -> None:
            self._has_reverted = True
            if not self.is_attached:
                self.ui.run(lambda session: api.resume(session))

        revert(self.ui, self._edits, self.diff.selection, reverted)

    @property
    def _ask(self) -> Ask | None:
        """The ask whose row the cursor is on."""
        return self.ui.review.asks.get((self.list.current and self.list.current.key) or "")

    def action_leave_for(self, name: str) -> None:
        self.finish(None)
        self.ui.perform(name)

    def action_other_pane(self) -> None:
        self._in_diff = bool(self._edits.files) and not self._in_diff
        self.hint_words["other_pane"] = "report" if self._in_diff else "edits"
        self._arrange()
        self.set_focus(self.diff if self._in_diff else self.list)
        self.update()

    def action_copy(self) -> None:
        copy_text(self.ui, self.round.order if self.round else "")

    def on_item_list_opened(self) -> None:
        self.action_other_pane()

    def on_item_list_highlighted(self) -> None:
        if ask := self._ask:
            self.hint_words["settle"] = "done" if ask.is_unsettled else "reopen"
        self.hints.keys = [*self._own_hints(), *self.standard_hints()]
        self.hints.show(self.ui.state)
        if self._edits.files and (item := self.list.current):
            # An ask may be answered by edits from before this report, which its diff lacks.
            cited = [anchor for anchor in item.anchors if anchor.path in self._edits.by_path]
            hunks = self._edits.by_hunk
            cited = [
                hunk_anchor(*hunks[at.hunk]) if at.hunk in hunks else at.replace(hunk=None)
                for at in cited
            ]
            self.diff.cite(cited)
            if cited:
                self.diff.go_to(cited[0])

    def on_diff_view_moved(self, event: DiffView.Moved) -> None:
        whose = "The worker's edits" if self._round_number else "What changed"
        self.diff.border_title = line(f"{whose} · {event.place.path}")

    def on_resize(self) -> None:
        self._arrange()

    def _load_edits(self, session: api.Session) -> tuple[Change, LineSource | None]:
        if one := self.round:
            return api.round_result(session, one).change, None
        assert self.report
        edits = api.changes_between(session, self.report.since, self.report.generation)
        return edits.change, edits.lines

    def _show_edits(self, loaded: tuple[Change, LineSource | None]) -> None:
        if self.is_attached:
            self._edits = loaded[0]
            self.diff.show(*loaded)
            self._arrange()
            self.on_item_list_highlighted()

    def _arrange(self) -> None:
        """Shows the report and the diff side by side, or on a narrow terminal one at a time."""
        both = self.app.size.width >= NARROW and bool(self._edits.files)
        self.list.display, self.diff.display = both or not self._in_diff, both or self._in_diff
