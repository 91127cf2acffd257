"""Opens a pull request from the app, once the user has seen its title and description."""

from __future__ import annotations

from typing import ClassVar

from textual.binding import BindingType

from rennet_tui.engine import api
from rennet_tui.review.errors import RennetError
from rennet_tui.review.text import JOINER, visible
from rennet_tui.review.wording.pull_description import Description, read_sheet
from rennet_tui.ui.controller import ReviewController
from rennet_tui.ui.keys import page_key
from rennet_tui.ui.rows import GAP, Item, Row, fixed, line, prose, remark
from rennet_tui.ui.screens.editable_text import EditableText
from rennet_tui.ui.screens.page import ListPage
from rennet_tui.ui.themes import WARN


def show(ui: ReviewController) -> None:
    def proposed(proposal: api.Proposal) -> None:
        ui.show_generation()
        if proposal.existing:
            ui.say(f"Already open: {proposal.existing.url}")
        elif not ui.state.dialog_open:
            ui.open(NewPullPage(ui, proposal))

    ui.run_blocking(
        lambda session: api.propose_pull(session), proposed, doing="Drafting the pull request…"
    )


class NewPullPage(ListPage):
    BINDINGS: ClassVar[list[BindingType]] = [
        page_key("p", "push", "push and open"),
        page_key("e", "edit", "edit"),
        page_key("x", "drop_edit", "drop my edit"),
        page_key("d", "toggle_draft", "draft or ready"),
    ]

    def __init__(self, ui: ReviewController, proposal: api.Proposal) -> None:
        super().__init__(ui, f"Pull request: {proposal.branch} into {proposal.base}", self._listed)
        self.hint_words["push"] = f"push to {proposal.remote} and open"
        self._proposal, self._pushing = proposal, False
        self._text = EditableText(ui, "description", proposal.description.sheet)

    @property
    def _description(self) -> Description:
        return read_sheet(self._text.text.replace(visible(JOINER), JOINER))

    def _listed(self) -> list[Item]:
        title, body = self._description
        mark = line("draft  " if self._proposal.draft else "", WARN)
        return [
            *(remark(note, WARN, "▲") for note in self._proposal.notes),
            *self._text.warnings(),
            fixed(Row(line(title.replace(JOINER, ""), "bold"), mark), GAP),
            fixed(Row(prose(body.replace(JOINER, "")))),
        ]

    def action_toggle_draft(self) -> None:
        self._proposal = self._proposal._replace(draft=not self._proposal.draft)

    def action_edit(self) -> None:
        self._text.edit("The title, then the description")

    def action_drop_edit(self) -> None:
        self._text.drop_edit()

    def action_push(self) -> None:
        proposal = self._proposal._replace(description=self._description)

        def opened(url: str) -> None:
            self.finish(None)
            self._text.drop_edit()
            self.ui.say(f"Opened: {url}")

        def failed(error: RennetError) -> None:
            self._pushing = False
            raise error

        if not self._pushing:
            self._pushing = True
            self.ui.say(f"Pushing {proposal.branch}…")
            self.ui.run_blocking(lambda s: api.open_pull(s, proposal).url, opened, failed)
