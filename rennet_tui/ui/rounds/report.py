"""One round: the worker's lines as they come, then the report beside the worker's own diff."""

from collections.abc import Callable, Iterator
from functools import partial

from textual.widget import Widget

from rennet_tui.engine.background import aside
from rennet_tui.review.change import Change
from rennet_tui.review.rounds import Round, standing_round
from rennet_tui.review.runs import can_resume
from rennet_tui.ui.commands.outside import copy_text
from rennet_tui.ui.commands.running import resume
from rennet_tui.ui.desk import Desk
from rennet_tui.ui.diff.view import DiffView
from rennet_tui.ui.rounds.items import round_items
from rennet_tui.ui.rounds.keyed import KeyedScreen
from rennet_tui.ui.rounds.memory import memory_of
from rennet_tui.ui.rows import Item, line, remark
from rennet_tui.ui.screens.dialog import Offered
from rennet_tui.ui.widgets.items import ItemList
from rennet_tui.ui.widgets.panes import NARROW, TABS


class RoundScreen(KeyedScreen[None]):
    DEFAULT_CSS = """
    RoundScreen > Horizontal > ItemList { width: 2fr; }
    RoundScreen > Horizontal > DiffView { width: 3fr; }
    """
    LEAVING = "boards"

    def __init__(self, number: int) -> None:
        super().__init__()
        self.number = number
        self.list = ItemList(moved=self._show_code, chosen=lambda _: self._turn())
        self.diff = DiffView()
        self.diff.display = False
        self._edits: Change | None = None
        self._asked_for_edits = self._in_diff = False
        self._drawn: Round | None = None

    @property
    def round(self) -> Round | None:
        """None until its first checkpoint is taken."""
        return next((one for one in self.desk.review.rounds if one.number == self.number), None)

    def panes(self) -> Iterator[Widget]:
        yield from (self.list, self.diff)

    def draw(self) -> None:
        desk, one, memory = self.desk, self.round, memory_of(self.desk)
        self.list.border_title = line(f"Round {self.number}")
        if one is None:
            return self.list.show([remark("Taking a checkpoint…")])
        was, self._drawn = self._drawn, one
        lands = one.receipt is not None and (was is None or was.report is not one.report)
        starts = lands or (was is not None and was.receipt is not one.receipt)
        self.list.show(round_items(desk.review, one), start_at="" if starts else None)
        if one.receipt is None and one.output and (was is None or was.output is not one.output):
            self.list.action_end(1)
        if one.receipt and not self._asked_for_edits:
            self._asked_for_edits = True
            desk.run(aside(partial(self._load, one)), self._loaded)
        if lands and self.list.current:
            self._show_code(self.list.current)
        if memory.unread == self.number:
            memory.unread = None if one.report is not None else memory.unread
            if not desk.is_latest:
                desk.later(desk.show_generation)
        return None

    def own_keys(self) -> list[Offered]:
        from rennet_tui.ui.rounds.commands import offer_undo, press_round

        desk, one, run = self.desk, self.round, self.desk.review.run
        if one is None:
            return []
        offers = [Offered(tab, "", partial(self._open_tab, tab)) for tab in TABS]
        if one.awaits_reviewer:
            offers.append(Offered("round", "edits are made", lambda: self._leave(press_round)))
        elif can_resume(run):
            offers.append(Offered("resume", "resume", lambda: resume(desk)))
        if self._edits and self._edits.files:
            offers.append(Offered("pane", "report" if self._in_diff else "edits", self._turn))
        if one is standing_round(desk.review.rounds) and not (run and run.outcome is None):
            offers.append(Offered("undo-round", "undo", lambda: self._leave(offer_undo)))
        return [*offers, Offered("copy", "copy the order", lambda: copy_text(desk, one.order))]

    def on_resize(self) -> None:
        self._arrange()

    def on_diff_view_moved(self, event: DiffView.Moved) -> None:
        self.diff.border_title = line(f"The worker's edits · {event.place.path}")

    def _load(self, one: Round) -> Change:
        from rennet_tui.engine.rounds.receipts import result_of

        return result_of(self.desk.session, one).change

    def _loaded(self, edits: Change) -> None:
        if self.is_attached:
            self._edits = edits
            self.diff.show(edits, None)
            self._arrange()
            if self.list.current:
                self._show_code(self.list.current)
            self.update()

    def _show_code(self, item: Item) -> None:
        if self._edits:
            self.diff.cite(item.anchors)
            if item.anchors:
                self.diff.go_to(item.anchors[0])

    def _turn(self) -> None:
        self._in_diff = not self._in_diff and bool(self._edits and self._edits.files)
        self._arrange()
        self.set_focus(self.diff if self._in_diff else self.list)
        self.update()

    def _arrange(self) -> None:
        """When narrow, the two take turns."""
        both = self.app.size.width >= NARROW and bool(self._edits and self._edits.files)
        self.list.display, self.diff.display = both or not self._in_diff, both or self._in_diff

    def _open_tab(self, tab: str) -> None:
        self._leave(lambda desk: desk.screen.panes.open_tab(tab))

    def _leave(self, then: Callable[[Desk], object]) -> None:
        desk = self.desk
        self.finish(None)
        desk.attempt(lambda: then(desk))
