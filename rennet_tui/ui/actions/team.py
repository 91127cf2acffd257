"""Sharing, listing and withdrawing dismissals, and accepting the repository's check command."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import ClassVar

from textual.binding import BindingType

from rennet_tui.engine import api
from rennet_tui.review.dismissals import SHARED_NOTE, UNSHARED_NOTE
from rennet_tui.review.errors import RennetError
from rennet_tui.review.policy import TEAM_FILE
from rennet_tui.ui.controller import ReviewController
from rennet_tui.ui.keys import page_key
from rennet_tui.ui.rows import GAP, INDENT, Item, Row, dotted, fixed, line, prose, remark
from rennet_tui.ui.screens.dialog import Prompt
from rennet_tui.ui.screens.page import ListPage
from rennet_tui.ui.themes import MUTED


def share_dismissal(ui: ReviewController) -> None:
    """Dismisses the finding under the cursor for the team. Asks for a reason if it has none."""
    ui.require_latest()
    key = ui.panes.subject or ""
    if (finding := ui.review.latest.elements.get(key)) is None or finding.kind != "bug":
        raise RennetError("Move onto a finding first.")

    def share(reason: str) -> None:
        done = api.dismiss_finding(ui.session, key, reason, share=True)
        ui.say(f"{done.label}. {SHARED_NOTE}")

    if reason := ui.review.reading.dismissed.get(key):
        share(reason)
    else:
        ui.open(
            Prompt(f"Dismiss {key} in REVIEW.md", placeholder="the reason, for the team"), share
        )


def show_dismissals(ui: ReviewController) -> None:
    ui.open(DismissalsPage(ui))


class DismissalsPage(ListPage):
    """Lists the dismissals that last in this repository."""

    BINDINGS: ClassVar[list[BindingType]] = [page_key("dismiss", "withdraw", "withdraw")]

    def __init__(self, ui: ReviewController) -> None:
        self._root = Path(ui.review.root)
        self._listed = api.list_dismissals(self._root)
        super().__init__(ui, "Dismissals in this repository", self._rows)

    def action_withdraw(self) -> None:
        if self.list.current and (key := self.list.current.key):
            [gone] = api.withdraw_dismissals([key], self._root)
            self._listed.remove(gone)
            api.apply_dismissals(self.ui.session)
            self.update()
            self.ui.say(UNSHARED_NOTE if gone.shared else "Withdrawn.")

    def choose(self, item: Item) -> None:
        """An item leads nowhere: its finding may be in another review."""

    def _rows(self) -> list[Item]:
        items = []
        for one, shared in self._listed:
            about = dotted(line(one.title, "bold"), one.path, "shared" if shared else "yours")
            reason = Row(prose(one.reason or "No reason given.", MUTED), INDENT)
            items.append(fixed(Row(about), reason, GAP, key=one.id))
        return items or [remark("Nothing is dismissed in this repository.")]


def offer_team_command(ui: ReviewController, then: Callable[[], object], optional: bool) -> None:
    """Calls `then`, once the user has accepted the team's check command if it is new.

    Where the check is `optional`, they may also go on without it.
    """
    if command := api.command_to_accept(ui.session):
        ui.open(CommandPage(ui, command, optional), lambda _: then())
    else:
        then()


class CommandPage(ListPage):
    """Shows all of a command that comes from the repository, before it first runs."""

    BINDINGS: ClassVar[list[BindingType]] = [
        page_key("y", "accept", "accept it"),
        page_key("n", "skip", "go on without it"),
    ]

    def __init__(self, ui: ReviewController, command: str, optional: bool) -> None:
        self._command, self._optional = command, optional
        about = "It runs in your checkout, as you. You are asked again if it changes."
        items = [
            remark(about),
            *(fixed(Row(line(row, "bold"), INDENT)) for row in command.split("\n")),
        ]
        super().__init__(ui, f"Run the check command from {TEAM_FILE}?", lambda: items)

    def action_accept(self) -> None:
        api.accept_command(self.ui.session, self._command)
        self.action_skip()

    def action_skip(self) -> None:
        self.finish(fixed())

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "skip" or self._optional
