"""The council: each job's model and effort. A change is saved to the settings at once."""

from typing import ClassVar, get_args

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.widgets import DataTable, Static

from rennet_tui.engine import api
from rennet_tui.review.boards.elements import LENSES
from rennet_tui.review.settings import DEFAULT_MODEL, JOBS, Effort, Job, Member
from rennet_tui.review.text import one_line
from rennet_tui.ui.controller import ReviewController
from rennet_tui.ui.keys import MOVEMENT_KEYS, page_key
from rennet_tui.ui.rows import prose
from rennet_tui.ui.screens.dialog import Prompt
from rennet_tui.ui.screens.page import Page
from rennet_tui.ui.themes import MUTED

ROWS: tuple[Job | None, ...] = (None, *JOBS)
"""None is the default, which every job without a setting of its own follows."""
EFFORTS: tuple[Effort | None, ...] = (None, *get_args(Effort))
ADVICE = (
    "A star marks what is set for that row; the rest follows the default. Seats share a cached "
    "prefix only with the same model and effort: `rennet plan` shows what a split costs. A change "
    "applies to seats that start after it."
)


def show(ui: ReviewController) -> None:
    before = ui.state.settings

    def closed() -> None:
        """Boards that were waiting for a model, or were just turned on, are drafted now."""
        undrafted = ui.review.phase == "reading" and not ui.review.latest.settled
        if (ui.state.lacks_model or undrafted) and ui.state.settings != before:
            ui.run(lambda session: api.resume(session))

    ui.open(CouncilPage(ui), cancelled=closed)


class JobTable(DataTable[Text], inherit_bindings=False):
    BINDINGS: ClassVar[list[BindingType]] = [*MOVEMENT_KEYS]

    def action_move(self, rows: float) -> None:
        self.move_cursor(row=max(0, min(self.cursor_row + int(rows), self.row_count - 1)))

    def action_page(self, pages: float) -> None:
        self.action_move(pages * self.size.height)

    def action_end(self, step: int) -> None:
        self.action_move(step * self.row_count)


class CouncilPage(Page[None]):
    DEFAULT_CSS = """
    CouncilPage JobTable, CouncilPage JobTable:focus {
        margin: 0 1; background: $background; background-tint: transparent;
        & > .datatable--header { background: $background; background-tint: transparent; }
        & > .datatable--cursor { background: $primary 25%; color: $foreground; text-style: bold; }
    }
    CouncilPage Static { padding: 1 2; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        page_key("open", "choose_model", "model"),
        page_key("e", "next_effort", "effort"),
        page_key("b", "toggle_board", "board on/off"),
        page_key("x", "reset", "reset"),
    ]

    def __init__(self, ui: ReviewController) -> None:
        self._table = JobTable(cursor_type="row")
        super().__init__(ui, "Council", self._table)

    def compose(self) -> ComposeResult:
        yield from (self.frame([], self._table, Static(prose(ADVICE, MUTED))), self.hints)

    def draw(self) -> None:
        table, settings, row = self._table, self.ui.state.settings, self._table.cursor_row
        table.clear(columns=True).add_columns("JOB", "MODEL", "EFFORT")
        for job in ROWS:
            own = settings.own_member(job)
            model, effort = (
                settings.member(job) if job else (own.model or DEFAULT_MODEL, own.effort)
            )
            cells = _cell(str(model), own.model), _cell(effort or "the model's own", own.effort)
            is_off = job in LENSES and job not in settings.boards
            table.add_row(Text(f"{job} (off)" if is_off else job or "default"), *cells)
        table.move_cursor(row=row)

    def on_data_table_row_selected(self) -> None:
        self.action_choose_model()

    def action_choose_model(self) -> None:
        def typed(text: str) -> None:
            self._save(self._member.replace(model=api.parse_model(text) if text.strip() else None))

        title = f"Model for {ROWS[self._table.cursor_row] or 'default'}"
        forms = "NAME, openai:NAME, claude-code, codex, local:NAME or none"
        self.ui.open(Prompt(title, self._member.model or "", forms), typed)

    def action_next_effort(self) -> None:
        following = EFFORTS[(EFFORTS.index(self._member.effort) + 1) % len(EFFORTS)]
        self._save(self._member.replace(effort=following))

    def action_toggle_board(self) -> None:
        api.toggle_board(self.ui.session, ROWS[self._table.cursor_row])

    def action_reset(self) -> None:
        self._save(Member())

    @property
    def _member(self) -> Member:
        """What the settings hold for the row under the cursor."""
        return self.ui.state.settings.own_member(ROWS[self._table.cursor_row])

    def _save(self, member: Member) -> None:
        api.set_council_member(self.ui.session, ROWS[self._table.cursor_row], member)


def _cell(value: str, own_setting: str | None) -> Text:
    return Text(f"{one_line(value)} *") if own_setting else Text(one_line(value), "dim")
