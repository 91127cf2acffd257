"""The work order before it is sent: to read, edit, copy, and give to a worker."""

import tempfile
from pathlib import Path
from typing import NamedTuple

from rennet_tui.review.errors import RennetError
from rennet_tui.review.rounds import WorkerKind
from rennet_tui.review.settings import Settings
from rennet_tui.ui.commands.drafts import Rewording
from rennet_tui.ui.commands.outside import copy_text, run_editor
from rennet_tui.ui.rounds.items import order_items
from rennet_tui.ui.rounds.keyed import KeyedScreen
from rennet_tui.ui.rounds.memory import memory_of
from rennet_tui.ui.rows import GAP, KEY, MUTED, WARN, Row, dotted, fixed, line, remark
from rennet_tui.ui.screens.chooser import Chooser, Option
from rennet_tui.ui.screens.dialog import Offered
from rennet_tui.ui.screens.editor import Editor
from rennet_tui.ui.screens.prompt import Prompt


class OrderScreen(KeyedScreen[tuple[WorkerKind, Rewording]]):
    """Gives the worker, and the order's wording."""

    class Offer(NamedTuple):
        order: str
        workers: list[WorkerKind]

    def __init__(self) -> None:
        super().__init__()
        self._offer: OrderScreen.Offer | None = None

    def offer(self, offer: "OrderScreen.Offer | RennetError") -> None:
        if isinstance(offer, RennetError):
            self.finish(None)
            raise offer
        self._offer = offer
        self.update()

    @property
    def worker(self) -> WorkerKind:
        return memory_of(self.desk).worker or (self._offer.workers[0] if self._offer else "manual")

    @property
    def wording(self) -> Rewording:
        return Rewording(self.desk, "order", self._offer.order if self._offer else "")

    def draw(self) -> None:
        self.list.border_title = line(f"Round {len(self.desk.review.rounds) + 1}")
        if self._offer is None:
            return self.list.show([remark("Drawing up the work order…")])
        about = _described(self.worker, self.desk.settings)
        edited = line("order edited" * bool(self.wording.edited), WARN)
        worker = Row(dotted(line(self.worker, KEY), about, edited), line("Worker  ", MUTED))
        order = order_items(self.wording.text)
        return self.list.show([fixed(worker, GAP), *self.wording.warnings(), *order])

    def own_keys(self) -> list[Offered]:
        if self._offer is None:
            return []
        return [
            Offered("open", "run", self._run),
            Offered("round", "", self._run),
            Offered("w", "worker", self._choose_worker),
            Offered("ask", "edit", lambda: self.wording.begin(self._edit)),
            Offered("editor", "$EDITOR", lambda: self.wording.begin(self._edit_outside)),
            *[Offered("dismiss", "drop my edit", self.wording.drop)] * bool(self.wording.edited),
            Offered("copy", "copy", lambda: copy_text(self.desk, self.wording.text)),
        ]

    def _run(self) -> None:
        if (run := self.desk.review.run) and run.outcome is None:
            raise RennetError(
                f"Seats are still drafting. Wait, or stop them with {self.desk.keys.label('stop')}."
            )
        self.finish((self.worker, self.wording))

    def _choose_worker(self) -> None:
        desk = self.desk

        def use(worker: WorkerKind) -> None:
            memory_of(desk).worker = worker
            self.update()

        def use_command(command: str) -> None:
            if command.strip():
                desk.session.settings = desk.settings.but(worker_command=command)
                use("command")

        def chosen(worker: WorkerKind) -> None:
            if worker != "command":
                return use(worker)
            title = "A shell command. It gets the order on standard input"
            return desk.open(Prompt(title, desk.settings.worker_command or ""), use_command)

        workers: list[WorkerKind] = [*(self._offer.workers if self._offer else ()), "command"]
        options = [
            Option(w, Row(line(_described(w, desk.settings), MUTED), line(f"{w:<13}"), 1), words=w)
            for w in dict.fromkeys(workers)
        ]
        desk.open(Chooser("Who does the work?", options), chosen)

    def _edit(self) -> None:
        wording = self.wording
        self.desk.open(Editor("Work order", wording.text, typed=wording.keep), wording.keep)

    def _edit_outside(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "work-order.md")
            path.write_text(self.wording.text, encoding="utf-8")
            try:
                run_editor(self.desk, path)
            finally:
                if path.exists():
                    self.wording.keep(path.read_text("utf-8-sig", "replace"))


def _described(worker: WorkerKind, settings: Settings) -> str:
    return {
        "builtin": f"{settings.member('worker')[0]}, with tools that read and edit this checkout",
        "command": settings.worker_command or "any shell command",
        "claude-code": "with your own settings and permissions",
        "codex": "with your own settings and permissions",
        "manual": "you make the edits, and say when they are made",
    }[worker]
