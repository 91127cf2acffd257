"""Review threads in the diff and in lists, and replies to them."""

from collections.abc import Iterator
from functools import partial

from rennet_tui.review.pulls import Pull, Thread
from rennet_tui.review.reading import Draft
from rennet_tui.review.threads import raised_findings, thread_text
from rennet_tui.ui.boards.elements import place_rows
from rennet_tui.ui.desk import Desk
from rennet_tui.ui.diff.view import Note
from rennet_tui.ui.rows import (
    GAP,
    INDENT,
    KEY,
    MUTED,
    Item,
    Row,
    dotted,
    heading,
    indented,
    line,
    prose,
)

PREVIEW_LINES = 2


def thread_notes(desk: Desk) -> Iterator[Note]:
    if (pull := desk.review.pull) and desk.is_latest:  # anchors follow the latest
        raised = raised_findings(desk.review)
        posted = {
            (a.anchor.place, a.text) for a in desk.review.asks.values() if a.state == "posted"
        }
        for thread in pull.threads:
            first, *answers = thread.comments
            if not answers and (thread.anchor.place, first.text) in posted:
                continue  # the ask's own note already shows it
            title = " · ".join(_tags(thread, pull, raised))
            yield Note(thread.id, thread.anchor, "thread", title, thread_text(thread, pull))


def listed_threads(desk: Desk) -> Iterator[Item]:
    if (pull := desk.review.pull) and pull.threads:
        raised = raised_findings(desk.review)
        yield heading("Threads")
        for thread in pull.threads:
            yield Item(thread.id, partial(_rows, thread, pull, raised), [thread.anchor])


def write_reply(desk: Desk, pull: Pull, thread_id: str) -> None:
    staged, anchor = pull.replies.get(thread_id), pull.by_thread[thread_id].anchor
    text = staged.text if staged else ""
    desk.write(Draft(purpose="reply", text=text, anchor=anchor, subject=thread_id))


def save_reply(desk: Desk, draft: Draft) -> None:
    from rennet_tui.engine.api import stage_reply

    stage_reply(desk.session, draft.subject or "", draft.text)
    desk.say(f"Staged the reply. It goes out with the next post: {desk.keys.label('post')}.")


def _tags(thread: Thread, pull: Pull, raised: dict[str, Thread]) -> list[str]:
    makes = ", ".join(key for key, made in raised.items() if made.id == thread.id)
    tags = [
        thread.id,
        "outdated" * thread.anchor.lost,
        makes and f"already makes {makes}",
        "reply staged" * (thread.id in pull.replies),
    ]
    return list(filter(None, tags))


def _rows(thread: Thread, pull: Pull, raised: dict[str, Thread], selected: bool) -> list[Row]:
    text = prose(thread_text(thread, pull), "" if selected else MUTED)
    return [
        Row(dotted(*_tags(thread, pull, raised)), line("» ", KEY)),
        Row(text, INDENT, None if selected else PREVIEW_LINES),
        *indented(place_rows([thread.anchor])),
        GAP,
    ]
