"""Writing asks, questions and replies; dismissing findings; and undoing those."""

from functools import partial

from rennet_tui.engine import api
from rennet_tui.review.anchors import WHOLE_CHANGE, Anchor
from rennet_tui.review.errors import RennetError
from rennet_tui.review.reading import Draft
from rennet_tui.review.text import counted, fenced
from rennet_tui.ui.boards.asks import GENERATED_TEXTS, draft_title
from rennet_tui.ui.controller import ReviewController
from rennet_tui.ui.diff.view import DiffView
from rennet_tui.ui.screens.dialog import Prompt
from rennet_tui.ui.screens.editable_text import ask_about_draft
from rennet_tui.ui.screens.editor import Editor


def write_ask(ui: ReviewController) -> None:
    """Starts a new ask, or by what is under the cursor edits one, replies, or makes one of it."""
    ui.require_latest()
    review, subject = ui.review, ui.panes.subject or ""
    element = review.latest.elements.get(subject)
    thread = review.pull and review.pull.thread_of(subject)
    if subject in review.asks and not (thread and review.asks[subject].state != "staged"):
        ask = api.changeable_ask(review, subject)
        _write(ui, Draft(text=ask.text, anchor=ask.anchor, subject=ask.id))
    elif question := review.reading.questions.get(subject):
        if question.state == "answering":
            raise RennetError("The answer is still coming.")
        answer = f"\n\nThe model's answer: {question.answer}" if question.answer else ""
        _save_ask(ui, Draft(text=question.text + answer, anchor=ui.in_latest(question.anchor)))
    elif review.pull and thread:
        staged = review.pull.replies.get(thread.id)
        text = staged.text if staged else ""
        _write(ui, Draft(purpose="reply", text=text, anchor=thread.anchor, subject=thread.id))
    elif element and element.citations and element.kind != "step":
        text = api.ask_text_from(element) if element.kind in ("bug", "test") else ""
        shown = 0 if ui.panes.in_diff else ui.panes.citations.get(subject, 0)
        anchor = element.citations[shown % len(element.citations)]
        for ask in review.asks.values():
            if ask.is_open and (ask.finding, ask.anchor.place) == (subject, anchor.place):
                text, anchor, subject = ask.text, ask.anchor, ask.id  # edit it, and add no twin
        _write(ui, Draft(text=text, anchor=anchor, subject=subject))
    elif ui.state.since:
        write_ask_on_edit(ui, ui.panes.diff, ui.anchor())
    else:
        _write(ui, Draft(text="", anchor=ui.anchor()))


def write_ask_on_edit(ui: ReviewController, diff: DiffView, anchor: Anchor) -> None:
    """Starts an ask in a diff of edits. Removed lines are quoted, as the code lacks them."""
    is_removed = diff.selection and diff.selection.line and diff.selection.side == "old"
    quote = f"These lines were removed here:\n{fenced(diff.selected_text)}\n" if is_removed else ""
    _write(ui, Draft(text=quote, anchor=anchor))


def write_file_ask(ui: ReviewController) -> None:
    _write(ui, Draft(text="", anchor=Anchor(path=ui.anchor().path)))


def write_change_ask(ui: ReviewController) -> None:
    ui.require_latest()
    _write(ui, Draft(text="", anchor=WHOLE_CHANGE))


def write_intent(ui: ReviewController) -> None:
    ui.require_latest()
    _write(ui, Draft(purpose="intent", text=ui.review.intent.get("human", ""), anchor=WHOLE_CHANGE))


def stage_findings(ui: ReviewController) -> None:
    ui.require_latest()
    if not (ids := [ask.id for ask in api.stage_findings(ui.session)]):
        return ui.say("No open finding lacks an ask.")
    asks = counted(len(ids), "ask")
    ui.undo_stack.append((f"Withdrew {asks}.", partial(api.withdraw_asks, ui.session, ids)))
    return ui.say(f"Staged {asks}. {ui.keys.label('round')} runs a round.")


def settle(ui: ReviewController, key: str | None = None) -> None:
    """Marks an ask as done, by default the one under the cursor. One that is done is reopened."""
    if (ask := ui.review.asks.get(key or ui.panes.subject or "")) is None:
        raise RennetError("Move onto an ask first.")
    (api.finish_asks if ask.is_unsettled else api.reopen_asks)(ui.session, [ask.id])
    ui.say(f"{ask.id} is {'done' if ask.is_unsettled else 'open again'}.")


def write_question(ui: ReviewController) -> None:
    _write(ui, Draft(purpose="question", text="", anchor=ui.anchor()))


def write_suggestion(ui: ReviewController) -> None:
    anchor = ui.anchor()
    if anchor.line is None or anchor.side == "old":
        raise RennetError("A suggestion replaces lines of the new side. Move onto some first.")
    lines = ui.session.tree().lines(anchor.path)
    span = anchor.line_numbers
    code = "\n".join(lines[number].removesuffix("\r") for number in span if number in lines)
    _write(ui, Draft(text=fenced(code, "suggestion"), anchor=anchor))


def continue_draft(ui: ReviewController) -> None:
    if (kept := ui.review.reading.draft) is None:
        ui.say("Nothing is half typed.")
    elif kept.purpose in GENERATED_TEXTS:
        ui.perform(GENERATED_TEXTS[kept.purpose].action)
    else:
        ui.require_latest()
        if kept.anchor.path:
            ui.panes.go_to(ui.in_latest(kept.anchor))
        _open_editor(ui, kept)


def dismiss(ui: ReviewController) -> None:
    """Dismisses a finding, or withdraws an ask or a reply. A second press brings it back."""
    ui.require_latest()
    session, review, key = ui.session, ui.review, ui.panes.subject or ""
    if review.pull and (thread := review.pull.thread_of(key)) and thread.id in review.pull.replies:
        key = thread.id  # on a posted ask, its staged reply goes first
    element, how = review.latest.elements.get(key), f"{ui.keys.label('undo')} undoes it."

    def dismiss_finding(reason: str) -> None:
        done = api.dismiss_finding(session, key, reason)
        restore = partial(api.restore_finding, session, key)
        ui.undo_stack.append((f"{key} stands again.", restore))
        ui.say(f"{done.label}. {how}")

    if ask := review.asks.get(key):
        (api.withdraw_asks if ask.is_open else api.restage_asks)(session, [key])
        take_back = partial(api.restage_asks, session, [key], ask.state)
        ui.undo_stack.append((f"{key} is {ask.state} again.", take_back))
        ui.say(f"{'Withdrew' if ask.is_open else 'Staged'} {key}. {how}")
    elif review.pull and (reply := review.pull.replies.get(key)):
        api.stage_reply(session, key, "")
        stage_again = partial(api.stage_reply, session, key, reply.text)
        ui.undo_stack.append(("The reply is staged again.", stage_again))
        ui.say(f"Withdrew the reply. {how}")
    elif key in review.reading.dismissed:
        api.restore_finding(session, key)
        dismiss_again = partial(api.dismiss_finding, session, key, review.reading.dismissed[key])
        ui.undo_stack.append((f"{key} is dismissed again.", dismiss_again))
        ui.say(f"{key} stands again.")
    elif element and element.kind == "bug":
        ui.open(Prompt(f"Dismiss {key}", placeholder="a reason, if you like"), dismiss_finding)
    else:
        raise RennetError("Move onto a finding or an ask first.")


def undo(ui: ReviewController) -> None:
    if not ui.undo_stack:
        return ui.say("Nothing to undo.")
    words, take_back = ui.undo_stack.pop()
    take_back()
    return ui.say(words)


def _write(ui: ReviewController, draft: Draft) -> None:
    """Opens the editor on a new text, without overwriting an unfinished one."""
    kept = ui.review.reading.draft
    if kept is None or (draft_title(kept), kept.subject) == (draft_title(draft), draft.subject):
        return _open_editor(ui, kept or draft)
    choices = {f"Continue it: {draft_title(kept)}": partial(continue_draft, ui)}
    if kept.purpose not in GENERATED_TEXTS:
        moved = draft.replace(text=kept.text)
        choices[f"Move its text here: {draft_title(draft)}"] = partial(_open_editor, ui, moved)
    choices["Discard it and start afresh"] = partial(_open_editor, ui, draft)
    return ask_about_draft(ui, kept, choices)


def _open_editor(ui: ReviewController, draft: Draft) -> None:
    """The text is stored as a draft while it is typed, and until saving it has succeeded."""
    session = ui.session

    def typed(text: str) -> None:
        ui.autosave(lambda: api.save_editor_text(session, draft.replace(text=text)))

    def save(text: str) -> None:
        if text.strip() or draft.purpose == "intent":
            api.save_editor_text(session, draft.replace(text=text))
            finished = draft.replace(text=text.strip(), anchor=ui.in_latest(draft.anchor))
            SAVERS[draft.purpose](ui, finished)
        ui.panes.diff.unselect()
        api.save_editor_text(session, None)

    if ui.review.reading.draft:
        api.save_editor_text(session, draft)
    ui.open(Editor(draft_title(draft), draft.text, typed, draft.anchor.code or ""), save)


def _save_ask(ui: ReviewController, draft: Draft) -> None:
    session = ui.session
    if (ask := ui.review.asks.get(draft.subject or "")) is None:
        ask = api.add_ask(session, draft.text, draft.anchor, draft.subject)
        ui.undo_stack.append((f"Withdrew {ask.id}.", partial(api.withdraw_asks, session, [ask.id])))
        ui.say(f"Staged {ask.id} on {ask.anchor.place}.")
    elif ask.text != draft.text:
        api.edit_ask(session, ask.id, draft.text)
        take_back = partial(api.edit_ask, session, ask.id, ask.text)
        ui.undo_stack.append((f"{ask.id} is as it was.", take_back))
        ui.say(f"Changed {ask.id}.")


def _save_question(ui: ReviewController, draft: Draft) -> None:
    ui.run(lambda session: api.ask_question(session, draft.text, draft.anchor))
    ui.panes.diff.make_room()
    ui.panes.focus_diff()


def _save_reply(ui: ReviewController, draft: Draft) -> None:
    api.stage_reply(ui.session, draft.subject or "", draft.text)
    ui.say(f"Staged the reply. It goes out with the next post: {ui.keys.label('post')}.")


def _save_intent(ui: ReviewController, draft: Draft) -> None:
    if api.set_intent(ui.session, draft.text):
        ui.show_generation()
        ui.panes.open_tab("design")
        ui.run(lambda session: api.resume(session))


SAVERS = {
    "ask": _save_ask,
    "question": _save_question,
    "reply": _save_reply,
    "intent": _save_intent,
}
"""What Enter in the editor does, by the draft's purpose."""
