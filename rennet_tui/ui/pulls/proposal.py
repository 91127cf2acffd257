"""Opens a pull request from the app, once its drafted text has been seen."""

from functools import partial

from rennet_tui.engine.background import aside
from rennet_tui.engine.pulls.proposing import Proposal, open_pull, propose
from rennet_tui.review.description import Description, read_sheet
from rennet_tui.review.text import JOINER, visible
from rennet_tui.ui.commands.drafts import Rewording
from rennet_tui.ui.desk import Desk
from rennet_tui.ui.rows import GAP, WARN, Item, Row, fixed, line, prose, remark
from rennet_tui.ui.screens.dialog import Offered
from rennet_tui.ui.screens.editor import Editor
from rennet_tui.ui.screens.page import Page


def open_proposal(desk: Desk) -> None:
    def show(proposal: Proposal) -> None:
        desk.show_generation()
        desk.screen.tell(f"Already open: {proposal.existing.url}" if proposal.existing else "")
        if desk.screen.is_active and not proposal.existing:
            desk.open(ProposalPage(proposal))

    desk.say("Asking GitHub…")
    desk.run(aside(partial(propose, desk.session)), show)


class ProposalPage(Page):
    def __init__(self, proposal: Proposal) -> None:
        keys = [
            Offered("p", f"push to {proposal.remote} and open", self._open),
            Offered("e", "edit", lambda: self._wording.begin(self._edit)),
            Offered("x", "drop my edit", lambda: self._wording.drop()),
            Offered("d", "draft or ready", self._toggle_draft),
        ]
        super().__init__(f"Pull request: {proposal.head} into {proposal.base}", self._listed, keys)
        self._proposal, self._sending = proposal, False

    @property
    def _wording(self) -> Rewording:
        return Rewording(self.desk, "description", self._proposal.description.sheet)

    @property
    def _description(self) -> Description:
        return read_sheet(self._wording.text.replace(visible(JOINER), JOINER))

    def _listed(self) -> list[Item]:
        title, body = self._description
        mark = line("draft  " * self._proposal.draft, WARN)
        return [
            *(remark(note, WARN, "▲") for note in self._proposal.notes),
            *self._wording.warnings(),
            fixed(Row(line(title.replace(JOINER, ""), "bold"), mark), GAP),
            fixed(Row(prose(body.replace(JOINER, "")))),
        ]

    def _toggle_draft(self) -> None:
        self._proposal = self._proposal._replace(draft=not self._proposal.draft)
        self.update()

    def _edit(self) -> None:
        wording = self._wording
        editor = Editor("The title, then the description", wording.text, wording.keep)
        self.desk.open(editor, wording.keep)

    def _open(self) -> None:
        desk, wording = self.desk, self._wording
        proposal = self._proposal._replace(description=self._description)

        def send() -> str:
            try:
                return open_pull(desk.session, proposal).url
            finally:
                self._sending = False

        def opened(url: str) -> None:
            self.finish(None)
            wording.drop()
            desk.say(f"Opened: {url}")

        if not self._sending:
            self._sending = True
            desk.say(f"Pushing {proposal.branch}…")
            desk.run(aside(send), opened)
