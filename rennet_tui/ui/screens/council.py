"""The council: each job's model and effort. A change is saved to the settings at once."""

from typing import get_args

from rennet_tui.engine.settings import save_setting
from rennet_tui.review.errors import RennetError
from rennet_tui.review.settings import DEFAULT_MODEL, JOBS, Effort, Job, Member, parse_model
from rennet_tui.ui.rows import GAP, MUTED, Item, Row, fixed, line, remark
from rennet_tui.ui.screens.dialog import Offered
from rennet_tui.ui.screens.page import Page
from rennet_tui.ui.screens.prompt import Prompt

EVERY_JOB = "default"
EFFORTS: tuple[Effort | None, ...] = (None, *get_args(Effort))
JOB_WIDTH, MODEL_WIDTH = 14, 32
ADVICE = (
    "A star marks what is set for that row; the rest follows the default. Seats share a cached "
    "prefix only with the same model and effort: `rennet plan` shows what a split costs. A change "
    "applies to seats that start after it."
)


class Council(Page):
    def __init__(self) -> None:
        keys = [
            Offered("open", "model", None),
            Offered("e", "effort", self._step_effort),
            Offered("x", "reset", lambda: self._save(Member())),
        ]
        super().__init__("Council", self._rows, keys)

    def choose(self, item: Item) -> None:
        def typed(text: str) -> None:
            try:
                model = str(parse_model(text)) if text.strip() else None
            except ValueError as error:
                raise RennetError(f"{error}.") from None
            self._save(self._own(self._job).but(model=model))

        forms = "NAME, claude-code[:NAME], codex[:NAME], local:NAME or none"
        self.desk.open(
            Prompt(f"Model for {item.key}", self._own(self._job).model or "", forms), typed
        )

    @property
    def _job(self) -> Job | None:
        """The one under the cursor. None for the default."""
        return next(
            (job for job in JOBS if self.list.current and job == self.list.current.key), None
        )

    def _own(self, job: Job | None) -> Member:
        settings = self.desk.settings
        if job is None:
            return Member(model=settings.model, effort=settings.effort)
        return settings.council.get(job, Member())

    def _rows(self) -> list[Item]:
        settings = self.desk.settings
        titles = line(f"{'JOB':<{JOB_WIDTH}}{'MODEL':<{MODEL_WIDTH}}EFFORT", f"bold {MUTED}")
        items = [fixed(Row(titles))]
        for job in (None, *JOBS):
            own = self._own(job)
            model, effort = (
                settings.member(job) if job else (own.model or DEFAULT_MODEL, own.effort)
            )
            models = line(f"{model} *") if own.model else line(str(model), MUTED)
            efforts = (
                line(f"{effort} *") if own.effort else line(effort or "the model's own", MUTED)
            )
            text = models.truncate(MODEL_WIDTH - 1, ellipsis=True, pad=True) + " " + efforts
            name = line((job or EVERY_JOB).ljust(JOB_WIDTH), "" if job else "bold")
            items.append(fixed(Row(text, name, lines=1), key=job or EVERY_JOB))
        return [*items, fixed(GAP), remark(ADVICE)]

    def _step_effort(self) -> None:
        own = self._own(self._job)
        self._save(own.but(effort=EFFORTS[(EFFORTS.index(own.effort) + 1) % len(EFFORTS)]))

    def _save(self, member: Member) -> None:
        job, settings = self._job, self.desk.settings
        for name, value in member:
            if value != getattr(self._own(job), name):
                save_setting(["council", job, name] if job else [name], value)
        changes = {"council": {**settings.council, job: member}} if job else dict(member)
        self.desk.session.use(settings.but(**changes))
        self.update()
