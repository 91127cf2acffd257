"""The work order before it is sent: to read, edit, copy, and give to a worker."""

from __future__ import annotations

from typing import ClassVar, NamedTuple

from textual.binding import BindingType

from rennet_tui.engine import api
from rennet_tui.review.errors import RennetError
from rennet_tui.review.rounds import WorkerKind
from rennet_tui.review.settings import Settings
from rennet_tui.ui.boards.rounds import order_items
from rennet_tui.ui.controller import ReviewController
from rennet_tui.ui.keys import page_key
from rennet_tui.ui.rows import GAP, Row, dotted, fixed, line, remark
from rennet_tui.ui.screens.chooser import Chooser, Option
from rennet_tui.ui.screens.dialog import Prompt
from rennet_tui.ui.screens.editable_text import EditableText
from rennet_tui.ui.screens.page import RoundScreen
from rennet_tui.ui.terminal import copy_text, lend_terminal
from rennet_tui.ui.themes import KEY, MUTED, WARN


class ChosenOrder(NamedTuple):
    worker: WorkerKind
    text: EditableText
    preview: api.RoundPreview


class WorkOrderPage(RoundScreen[ChosenOrder]):
    BINDINGS: ClassVar[list[BindingType]] = [
        page_key("stop", "perform('stop')", "stop"),
        page_key("open", "run", "run"),
        page_key("round", "run"),
        page_key("w", "choose_worker", "worker"),
        page_key("ask", "edit", "edit"),
        page_key("editor", "edit_outside", "$EDITOR"),
        page_key("dismiss", "drop_edit", "drop my edit"),
        page_key("copy", "copy", "copy"),
    ]

    def __init__(self, ui: ReviewController) -> None:
        super().__init__(ui)
        self._order = EditableText(ui, "order", "")
        self._preview: api.RoundPreview | None = None
        """None until the order has been drawn up."""
        self._recipients: list[api.Conversation] = []
        """The preview's, until the user picks one."""

    def on_mount(self) -> None:
        def loaded(preview: api.RoundPreview) -> None:
            self._order = EditableText(self.ui, "order", preview.order)
            self._preview, self._recipients = preview, preview.recipients

        self.ui.run_blocking(lambda session: api.preview_round(session), loaded, self.fail)

    def draw(self) -> None:
        self.list.border_title = line(f"Round {len(self.ui.review.rounds) + 1}")
        if self._preview is None:
            return self.list.show([remark("Drawing up the work order…")])
        order, name = self._order, self.ui.worker or self._preview.workers[0]
        about = _describe(name, self.ui.state.settings, self._recipients)
        edited = line("order edited", WARN) if order.edited else None
        rows = [Row(dotted(line(name, KEY), about, edited), line("Worker  ", MUTED))]
        if self._preview.check:
            rows.append(Row(line(self._preview.check), line("Check   ", MUTED)))
        return self.list.show([fixed(*rows, GAP), *order.warnings(), *order_items(order.text)])

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in ("close", "perform"):
            return super().check_action(action, parameters)
        return bool(self._preview) and (action != "drop_edit" or bool(self._order.edited))

    def action_run(self) -> None:
        if (run := self.ui.review.run) and run.outcome is None:
            key = self.ui.keys.label("stop")
            raise RennetError(f"Seats are still drafting. Wait, or stop them with {key}.")
        if preview := self._preview:
            worker = self.ui.worker or preview.workers[0]
            if worker == "session" and len(self._recipients) > 1:
                return self.action_choose_worker()
            self.finish(ChosenOrder(worker, self._order, preview))
        return None

    def action_choose_worker(self) -> None:
        ui, settings = self.ui, self.ui.state.settings

        def use_command(command: str) -> None:
            if command.strip():
                api.set_worker_command(ui.session, command)
                ui.worker = "command"

        def chosen(worker: WorkerKind | api.Conversation) -> None:
            if not isinstance(worker, str):
                api.choose_conversation(worker)
                ui.worker, self._recipients = "session", [worker]
            elif worker == "command":
                title = "A shell command. It gets the order on standard input"
                ui.open(Prompt(title, settings.worker_command or ""), use_command)
            else:
                ui.worker = worker

        workers: list[WorkerKind] = [*(self._preview.workers if self._preview else ()), "command"]
        connected = api.connected_conversations(ui.review.root)
        choices: list[tuple[WorkerKind, list[api.Conversation]]] = [
            *(("session", [one]) for one in connected),
            *((kind, []) for kind in dict.fromkeys(workers) if kind != "session"),
        ]
        options: list[Option[WorkerKind | api.Conversation]] = []
        for kind, to in choices:
            row = Row(line(_describe(kind, settings, to), MUTED), line(f"{kind:<13}"), 1)
            options.append(Option(to[0] if to else kind, row, words=kind))
        ui.open(Chooser("Who does the work?", options), chosen)

    def action_edit(self) -> None:
        self._order.edit("Work order")

    def action_edit_outside(self) -> None:
        def edit() -> None:
            api.edit_text(self._order.text, "work-order.md", self._order.save)

        self._order.edit_with(lambda: lend_terminal(self.ui, edit))

    def action_drop_edit(self) -> None:
        self._order.drop_edit()

    def action_copy(self) -> None:
        copy_text(self.ui, self._order.text)


def _describe(worker: WorkerKind, settings: Settings, to: list[api.Conversation]) -> str:
    return {
        "builtin": f"{settings.member('worker')[0]}, with tools that read and edit this checkout",
        "command": settings.worker_command or "any shell command",
        "claude-code": "with your own settings and permissions",
        "codex": "with your own settings and permissions",
        "session": _describe_conversations(to),
        "manual": "you make the edits, and say when they are made",
    }[worker]


def _describe_conversations(to: list[api.Conversation]) -> str:
    if not to:
        return "no agent is connected to this checkout"
    if len(to) > 1:
        return f"{len(to)} conversations are connected, and you will choose one"
    busy = "; it may be mid-turn, and all its edits will count as this round's"
    return to[0].label + (busy if to[0].turn_began else "")
