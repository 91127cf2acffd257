"""The council: each job's model and effort. A change is saved to the settings at once."""

from typing import ClassVar, get_args

from textual.binding import BindingType
from textual.content import Content

from rennet_tui.engine import api
from rennet_tui.review.boards.elements import LENSES
from rennet_tui.review.settings import DEFAULT_MODEL, JOBS, Effort, Job, Member
from rennet_tui.ui.controller import ReviewController
from rennet_tui.ui.keys import page_key
from rennet_tui.ui.rows import GAP, Item, Row, fixed, line, remark
from rennet_tui.ui.screens.dialog import Prompt
from rennet_tui.ui.screens.page import ListPage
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


class CouncilPage(ListPage):
    BINDINGS: ClassVar[list[BindingType]] = [
        page_key("open", "choose_model", "model"),
        page_key("e", "next_effort", "effort"),
        page_key("b", "toggle_board", "board on/off"),
        page_key("x", "reset", "reset"),
    ]

    def __init__(self, ui: ReviewController) -> None:
        super().__init__(ui, "Council", self._listed)

    def _listed(self) -> list[Item]:
        settings = self.ui.state.settings
        table = [[line(title, "bold") for title in ("JOB", "MODEL", "EFFORT")]]
        for job in ROWS:
            own = settings.own_member(job)
            model, effort = (
                settings.member(job) if job else (own.model or DEFAULT_MODEL, own.effort)
            )
            cells = _cell(str(model), own.model), _cell(effort or "the model's own", own.effort)
            is_off = job in LENSES and job not in settings.boards
            table.append([line(f"{job} (off)" if is_off else job or "default"), *cells])
        widths = [max(row[column].cell_length for row in table) + 2 for column in (0, 1)]
        titles, *rows = (
            Row(job.truncate(widths[0], pad=True) + model.truncate(widths[1], pad=True) + effort)
            for job, model, effort in table
        )
        jobs = [fixed(row, key=str(index)) for index, row in enumerate(rows)]
        return [fixed(titles), *jobs, fixed(GAP), remark(ADVICE)]

    def choose(self, item: Item) -> None:
        self.action_choose_model()

    def action_choose_model(self) -> None:
        def typed(text: str) -> None:
            self._save(self._member.replace(model=api.parse_model(text) if text.strip() else None))

        title = f"Model for {self._job or 'default'}"
        forms = "NAME, openai:NAME, claude-code, codex, local:NAME or none"
        self.ui.open(Prompt(title, self._member.model or "", forms), typed)

    def action_next_effort(self) -> None:
        following = EFFORTS[(EFFORTS.index(self._member.effort) + 1) % len(EFFORTS)]
        self._save(self._member.replace(effort=following))

    def action_toggle_board(self) -> None:
        api.toggle_board(self.ui.session, self._job)

    def action_reset(self) -> None:
        self._save(Member())

    @property
    def _job(self) -> Job | None:
        return ROWS[int((self.list.current and self.list.current.key) or 0)]

    @property
    def _member(self) -> Member:
        """What the settings hold for the row under the cursor."""
        return self.ui.state.settings.own_member(self._job)

    def _save(self, member: Member) -> None:
        api.set_council_member(self.ui.session, self._job, member)


def _cell(value: str, own_setting: str | None) -> Content:
    return line(f"{value} *") if own_setting else line(value, MUTED)
