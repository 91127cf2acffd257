"""A text that Rennet generates and the user may edit: a work order or a description."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal
from zlib import crc32

from rennet_tui.engine import api
from rennet_tui.review.anchors import Anchor
from rennet_tui.review.reading import Draft
from rennet_tui.ui.boards.asks import GENERATED_TEXTS
from rennet_tui.ui.controller import ReviewController
from rennet_tui.ui.rows import Item, Row, line, remark
from rennet_tui.ui.screens.chooser import Chooser, Option
from rennet_tui.ui.screens.editor import Editor
from rennet_tui.ui.themes import WARN


@dataclass(frozen=True)
class EditableText:
    """Until the text is sent, the user's edit of it is stored as the review's one draft."""

    ui: ReviewController
    purpose: Literal["order", "description"]
    generated: str

    @property
    def edited(self) -> str | None:
        return self._draft.text if self._draft else None

    @property
    def text(self) -> str:
        return self.edited or self.generated

    def warnings(self) -> list[Item]:
        """A remark if the generated text is no longer the one that the user edited."""
        if self._draft is None or self._draft.subject == self._checksum:
            return []
        name = GENERATED_TEXTS[self.purpose].name
        text = f"The review has changed since you edited this {name}. Your text stands as it was."
        return [remark(text, WARN, "▲")]

    def edit(self, title: str) -> None:
        """Opens Rennet's own editor on it."""

        def typed(text: str) -> None:
            self.ui.autosave(lambda: self.save(text))

        self.edit_with(lambda: self.ui.open(Editor(title, self.text, typed), self.save))

    def edit_with(self, open_editor: Callable[[], object]) -> None:
        """Calls `open_editor`, once the user has given up any other unfinished text."""

        def discard_and_edit() -> None:
            api.save_editor_text(self.ui.session, None)
            open_editor()

        if (other := self.ui.review.reading.draft) and not self._draft:
            choices = {"Keep it": lambda: None, "Discard it and edit this": discard_and_edit}
            ask_about_draft(self.ui, other, choices)
        else:
            open_editor()

    def save(self, text: str) -> None:
        """Stores an edit. An empty text brings back the generated one."""
        if text == self.generated or not text.strip():
            return self.drop_edit()
        new = Draft(purpose=self.purpose, text=text, anchor=Anchor(path=""), subject=self._checksum)
        return api.save_editor_text(self.ui.session, (self._draft or new).replace(text=text))

    def drop_edit(self) -> None:
        if self._draft:
            api.save_editor_text(self.ui.session, None)

    @property
    def _draft(self) -> Draft | None:
        draft = self.ui.review.reading.draft
        return draft if draft and draft.purpose == self.purpose else None

    @property
    def _checksum(self) -> str:
        return str(crc32(self.generated.encode(errors="replace")))


def ask_about_draft(
    ui: ReviewController, kept: Draft, choices: Mapping[str, Callable[[], object]]
) -> None:
    """A review holds one unfinished text. Before another begins, the user says what to do."""
    options = [Option(choice, Row(line(words))) for words, choice in choices.items()]
    title = f"You have not finished “{' '.join(kept.text.split())[:40]}”"
    ui.open(Chooser(title, options), lambda choice: choice())
