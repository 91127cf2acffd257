"""Asks, questions and dismissals, and undoing them."""

from collections.abc import Iterator

from rennet_tui.review.anchors import Anchor
from rennet_tui.review.asks import Ask, AskEdited, AsksMarked
from rennet_tui.review.errors import RennetError
from rennet_tui.review.pulls import ReplyChanged
from rennet_tui.review.reading import Draft, FindingDismissed, FindingRestored
from rennet_tui.ui.desk import Desk
from rennet_tui.ui.extension import Banner
from rennet_tui.ui.pulls.threads import write_reply


def write_ask(desk: Desk) -> None:
    """A new ask, an edit of the one under the cursor, or one made from a finding or an answer."""
    desk.require_latest()
    review, subject = desk.review, desk.subject or ""
    element = desk.generation.elements.get(subject)
    if ask := review.asks.get(subject):
        if not ask.is_open:
            raise RennetError(f"{ask.id} is {ask.state}, so it cannot be edited.")
        desk.write(Draft(text=ask.text, anchor=ask.anchor, subject=ask.id))
    elif question := review.reading.questions.get(subject):
        if question.state == "answering":
            raise RennetError("The answer is still coming.")
        answer = f"\n\nThe model's answer: {question.answer}" if question.answer else ""
        _stage(desk, question.text + answer, desk.follow(question.anchor), None)
    elif review.pull and subject in review.pull.by_thread:
        write_reply(desk, review.pull, subject)
    elif element and element.citations and element.kind != "step":
        text = (element.fix or element.title) if element.kind in ("bug", "test") else ""
        desk.write(Draft(text=text, anchor=_cited(desk, subject), subject=element.id))
    else:
        desk.write(Draft(text="", anchor=desk.anchor()))


def write_file_ask(desk: Desk) -> None:
    desk.write(Draft(text="", anchor=Anchor(path=desk.anchor().path)))


def save_ask(desk: Desk, draft: Draft) -> None:
    if (ask := desk.review.asks.get(draft.subject or "")) is None:
        _stage(desk, draft.text, draft.anchor, draft.subject)
    elif ask.text != draft.text:
        desk.undoing.append((f"{ask.id} is as it was.", AskEdited(ask=ask.id, text=ask.text)))
        desk.emit(AskEdited(ask=ask.id, text=draft.text))
        desk.say(f"Changed {ask.id}.")


def write_question(desk: Desk) -> None:
    desk.write(Draft(purpose="question", text="", anchor=desk.anchor()))


def save_question(desk: Desk, draft: Draft) -> None:
    session = desk.session

    async def answer() -> None:
        from rennet_tui.engine import questions

        await questions.answer(session, draft.text, draft.anchor)

    desk.run(answer())
    desk.screen.panes.diff.make_room()
    desk.screen.panes.focus_diff()


def dismiss(desk: Desk) -> None:
    """Dismisses a finding or withdraws an ask. On one that already is, brings it back."""
    from rennet_tui.ui.screens.prompt import Prompt

    desk.require_latest()
    review, key = desk.review, desk.subject or ""
    element, undo = desk.generation.elements.get(key), f"{desk.keys.label('undo')} undoes it."

    def dismissed(reason: str) -> None:
        desk.undoing.append((f"{key} stands again.", FindingRestored(finding=key)))
        desk.emit(FindingDismissed(finding=key, reason=reason.strip()))
        desk.say(f"Dismissed {key}. {undo}")

    if ask := review.asks.get(key):
        _require_unsettled(ask)
        desk.undoing.append((f"{key} is {ask.state} again.", AsksMarked(states={key: ask.state})))
        desk.emit(AsksMarked(states={key: "withdrawn" if ask.is_open else "staged"}))
        desk.say(f"{'Withdrew' if ask.is_open else 'Staged'} {key}. {undo}")
    elif review.pull and (reply := review.pull.replies.get(key)):
        desk.undoing.append(("The reply is staged again.", ReplyChanged(thread=key, reply=reply)))
        desk.emit(ReplyChanged(thread=key, reply=None))
        desk.say(f"Withdrew the reply. {undo}")
    elif key in review.reading.dismissed:
        again = FindingDismissed(finding=key, reason=review.reading.dismissed[key])
        desk.undoing.append((f"{key} is dismissed again.", again))
        desk.emit(FindingRestored(finding=key))
        desk.say(f"{key} stands again.")
    elif element and element.kind == "bug" and not element.is_folded:
        desk.open(Prompt(f"Dismiss {key}", placeholder="a reason, if you like"), dismissed)
    else:
        raise RennetError("Move onto a finding or an ask first.")


def undo(desk: Desk) -> None:
    """An ask that has since been posted or addressed stays as it is."""
    if not desk.undoing:
        return desk.say("Nothing to undo.")
    words, event = desk.undoing.pop()
    if isinstance(event, AskEdited | AsksMarked):
        for key in [event.ask] if isinstance(event, AskEdited) else event.states:
            _require_unsettled(desk.review.asks[key])
    desk.emit(event)
    return desk.say(words)


def resume_draft(desk: Desk) -> None:
    from rennet_tui.ui.commands.drafts import resume

    resume(desk)


def draft_banner(desk: Desk) -> Iterator[Banner]:
    if (draft := desk.review.reading.draft) and desk.screen.is_active:
        from rennet_tui.ui.commands.drafts import describe

        what = describe(draft)
        text = f"Your unfinished {what[0].lower()}{what[1:]} is kept."
        yield Banner(text, offers=[("draft", "continue")])


def _require_unsettled(ask: Ask) -> None:
    if ask.state in ("posted", "addressed"):
        raise RennetError(f"{ask.id} is already {ask.state}.")


def _stage(desk: Desk, text: str, anchor: Anchor, finding: str | None) -> None:
    from rennet_tui.engine.api import add_ask

    ask = add_ask(desk.session, text, anchor, finding)
    desk.undoing.append((f"Withdrew {ask.id}.", AsksMarked(states={ask.id: "withdrawn"})))
    desk.screen.update()
    desk.say(f"Staged {ask.id} on {ask.anchor.place}.")


def _cited(desk: Desk, key: str) -> Anchor:
    """The citation that the diff shows."""
    citations = desk.generation.elements[key].citations
    index = 0 if desk.screen.panes.in_diff else desk.screen.panes.citations.get(key, 0)
    return citations[index % len(citations)]
