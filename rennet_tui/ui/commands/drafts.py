"""Half-typed text: stored as it is typed, and never replaced without asking."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Literal
from zlib import crc32

from rennet_tui.review.anchors import Anchor
from rennet_tui.review.reading import Draft, DraftSaved
from rennet_tui.ui.desk import Desk
from rennet_tui.ui.rows import WARN, Item, Row, line, remark
from rennet_tui.ui.screens.chooser import Chooser, Option
from rennet_tui.ui.screens.editor import Editor

REWORDED = {"order": ("work order", "round"), "description": ("description", "open-pr")}
"""By purpose, what a text that Rennet drew up is called, and the action that shows it."""


@dataclass(frozen=True)
class Rewording:
    """The reviewer's edit of a text that Rennet drew up. Until it is sent, it is a draft."""

    desk: Desk
    purpose: Literal["order", "description"]
    drawn_up: str

    @property
    def edited(self) -> str | None:
        draft = self.desk.review.reading.draft
        return draft.text if draft and draft.purpose == self.purpose else None

    @property
    def text(self) -> str:
        return self.edited or self.drawn_up

    def warnings(self) -> list[Item]:
        draft = self.desk.review.reading.draft
        if not (draft and self.edited) or draft.subject == self._mark:
            return []
        name = REWORDED[self.purpose][0]
        text = f"The review has changed since you edited this {name}. Your text stands as it was."
        return [remark(text, WARN, "▲")]

    def begin(self, edit: Callable[[], object]) -> None:
        """Calls `edit`, once the reviewer has given up any other unfinished text."""

        def afresh() -> None:
            self.desk.emit(DraftSaved(draft=None))
            edit()

        kept = self.desk.review.reading.draft
        if kept and not self.edited:
            _settle(self.desk, kept, {"Keep it": lambda: None, "Discard it and edit this": afresh})
        else:
            edit()

    def keep(self, text: str) -> None:
        """Emptying it brings back the text as it was drawn up."""
        if text == self.drawn_up or not text.strip():
            return self.drop()
        draft = Draft(purpose=self.purpose, text=text, anchor=Anchor(path=""), subject=self._mark)
        if self.edited and (kept := self.desk.review.reading.draft):
            draft = kept.but(text=text)
        return self.desk.emit(DraftSaved(draft=draft))

    def drop(self) -> None:
        if self.edited:
            self.desk.emit(DraftSaved(draft=None))

    @property
    def _mark(self) -> str:
        return str(crc32(self.drawn_up.encode(errors="replace")))


def write(desk: Desk, draft: Draft) -> None:
    kept = desk.review.reading.draft
    if kept is None:
        return _edit(desk, draft)
    if (describe(kept), kept.subject) == (describe(draft), draft.subject):
        return _edit(desk, kept)
    choices = {f"Continue it: {describe(kept)}": partial(resume, desk)}
    if kept.purpose not in REWORDED:
        moved = draft.but(text=kept.text)
        choices[f"Move its text here: {describe(draft)}"] = partial(_edit, desk, moved)
    choices["Discard it and start afresh"] = partial(_edit, desk, draft)
    return _settle(desk, kept, choices)


def resume(desk: Desk) -> None:
    kept = desk.review.reading.draft
    if kept is None:
        desk.say("Nothing is half typed.")
    elif kept.purpose in REWORDED:
        desk.keys.actions[REWORDED[kept.purpose][1]].handler(desk)
    else:
        desk.require_latest()
        desk.go_to(desk.follow(kept.anchor))
        _edit(desk, kept)


def describe(draft: Draft) -> str:
    if draft.purpose in REWORDED:
        return f"Edit of the {REWORDED[draft.purpose][0]}"
    subject = f" ({draft.subject})" if draft.subject and draft.purpose == "ask" else ""
    removed = ", removed" if draft.anchor.side == "old" else ""
    return f"{draft.purpose.title()} on {draft.anchor.place}{removed}{subject}"


def _settle(desk: Desk, kept: Draft, choices: Mapping[str, Callable[[], object]]) -> None:
    options = [Option(choice, Row(line(words))) for words, choice in choices.items()]
    title = f"You have not finished “{' '.join(kept.text.split())[:40]}”"
    desk.open(Chooser(title, options), lambda choice: choice())


def _edit(desk: Desk, draft: Draft) -> None:
    session = desk.session

    def keep(text: str) -> None:
        session.emit(DraftSaved(draft=draft.but(text=text) if text.strip() else None))

    def save(text: str) -> None:
        if text.strip():
            keep(text)
            features = desk.screen.features
            saver = next(f.savers[draft.purpose] for f in features if draft.purpose in f.savers)
            saver(desk, draft.but(text=text.strip(), anchor=desk.follow(draft.anchor)))
        desk.screen.panes.diff.unselect()
        desk.emit(DraftSaved(draft=None))

    if desk.review.reading.draft:
        keep(draft.text)
    desk.open(Editor(describe(draft), draft.text, keep, draft.anchor.code or ""), save)
