"""Half-typed text: stored as it is typed, and never replaced without asking."""

from rennet_tui.review.reading import Draft, DraftSaved
from rennet_tui.ui.desk import Desk
from rennet_tui.ui.rows import Row, line
from rennet_tui.ui.screens.chooser import Chooser, Option
from rennet_tui.ui.screens.editor import Editor


def write(desk: Desk, draft: Draft) -> None:
    kept = desk.review.reading.draft
    if kept is None:
        return _edit(desk, draft)
    if (describe(kept), kept.subject) == (describe(draft), draft.subject):
        return _edit(desk, kept)
    choices = {
        f"Continue it: {describe(kept)}": kept,
        f"Move its text here: {describe(draft)}": draft.but(text=kept.text),
        "Discard it and start afresh": draft,
    }
    options = [Option(choice, Row(line(words))) for words, choice in choices.items()]
    title = f"You have not finished “{' '.join(kept.text.split())[:40]}”"
    return desk.open(Chooser(title, options), lambda choice: _edit(desk, choice))


def resume(desk: Desk) -> None:
    if kept := desk.review.reading.draft:
        desk.require_latest()
        desk.go_to(desk.follow(kept.anchor))
        _edit(desk, kept)
    else:
        desk.say("Nothing is half typed.")


def describe(draft: Draft) -> str:
    subject = f" ({draft.subject})" if draft.subject and draft.purpose == "ask" else ""
    removed = ", removed" if draft.anchor.side == "old" else ""
    return f"{draft.purpose.title()} on {draft.anchor.place}{removed}{subject}"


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

    def typed(text: str) -> None:
        desk.attempt(lambda: keep(text))

    if desk.review.reading.draft:
        keep(draft.text)
    desk.open(Editor(describe(draft), draft.text, typed, draft.anchor.code or ""), save)
