"""The main screen. It hands the controller's state to its widgets, and their messages back."""

from textual.app import ComposeResult

from rennet_tui.ui.controller import ReviewController
from rennet_tui.ui.diff.view import DiffView
from rennet_tui.ui.frames import BatchedScreen
from rennet_tui.ui.state import Notice
from rennet_tui.ui.widgets.banners import Banners
from rennet_tui.ui.widgets.header import Header, Tabs
from rennet_tui.ui.widgets.lines import StateLine
from rennet_tui.ui.widgets.panes import Cursor, Panes
from rennet_tui.ui.widgets.status import ReviewHints, Status


class ReviewScreen(BatchedScreen[None]):
    AUTO_FOCUS = "DiffView"
    BLANK = True
    paint_at_once = True

    def __init__(self, ui: ReviewController) -> None:
        super().__init__()
        self.ui = ui
        self._tabs, self._hints = Tabs(ui.state), ReviewHints(ui.state)

    def compose(self) -> ComposeResult:
        state = self.ui.state
        yield from (Header(state), self._tabs, Banners(state))
        yield from (self.ui.panes, Status(state), self._hints)

    def on_mount(self) -> None:
        self.ui.panes.show(self.ui.state)
        self.on_state_changed()
        self.call_after_refresh(self.ui.start)

    def on_state_changed(self) -> None:
        panes, state = self.ui.panes, self.ui.state
        self._tabs.open_tab = panes.tab if panes.side_shows else None
        self._hints.cursor = Cursor(panes.tab, panes.in_diff, panes.subject)
        for state_line in self.query_children(StateLine):
            state_line.show(state)

    on_panes_moved = on_screen_resume = on_resize = on_state_changed

    def on_notice(self, notice: Notice) -> None:
        self._hints.show_notice(notice)

    def on_panes_whole_change_needed(self, event: Panes.WholeChangeNeeded) -> None:
        self.ui.update(commit=None, since=None)
        self.ui.panes.reveal(event.anchor, event.cited)

    def on_diff_view_refused(self, event: DiffView.Refused) -> None:
        self.ui.say(event.reason)

    def on_tabs_clicked(self, event: Tabs.Clicked) -> None:
        self.ui.perform(event.tab)

    def on_status_clicked(self, event: Status.Clicked) -> None:
        self.ui.perform(event.action)
