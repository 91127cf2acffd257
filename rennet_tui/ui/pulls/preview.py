"""The preview of a post: every word that will go out, and where it will land."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TypeVar, get_args

from rennet_tui.engine.background import aside
from rennet_tui.engine.pulls import posting
from rennet_tui.engine.pulls.news import read_news
from rennet_tui.review.errors import RennetError
from rennet_tui.review.outgoing import Outgoing, Remark
from rennet_tui.review.pulls import Stance
from rennet_tui.review.text import JOINER, visible
from rennet_tui.ui.desk import Desk
from rennet_tui.ui.rows import (
    BAD,
    GAP,
    INDENT,
    KEY,
    MUTED,
    WARN,
    Item,
    Row,
    dotted,
    fixed,
    line,
    remark,
)
from rennet_tui.ui.screens.dialog import Offered
from rennet_tui.ui.screens.editor import Editor
from rennet_tui.ui.screens.page import Page
from rennet_tui.ui.work import caught

T = TypeVar("T")

STANCES: tuple[Stance, ...] = get_args(Stance)


def open_preview(desk: Desk) -> None:
    desk.require_latest()

    def show(outgoing: Outgoing) -> None:
        desk.screen.tell("")
        if desk.screen.is_active:
            desk.open(Preview(outgoing))

    desk.say("Asking GitHub…")
    desk.run(aside(partial(posting.prepare, desk.session)), show)


class Preview(Page):
    def __init__(self, outgoing: Outgoing) -> None:
        keys = [
            Offered("p", "post", self._post),
            Offered("t", "type", self._next_stance),
            Offered("e", "edit", self._edit),
            Offered("x", "leave out", self._leave_out),
            Offered("f", "findings", self._toggle_findings),
        ]
        title = f"Post to #{outgoing.pull.number} {outgoing.pull.title}"
        super().__init__(title, lambda: list(self._listed()), keys)
        self._outgoing, self._findings = outgoing, False
        self._waiting = self._failure = ""

    def choose(self, item: Item) -> None:
        self._edit()

    def _listed(self) -> Iterator[Item]:
        outgoing = self._outgoing
        stances = [
            line(f"{'●' if one == outgoing.stance else '○'} {one.replace('-', ' ')}   ", style)
            for one in STANCES
            for style in [KEY if one == outgoing.stance else MUTED]
        ]
        who = outgoing.viewer and f"as {outgoing.viewer}"
        yield fixed(Row(line("").join(stances) + dotted(who, f"on {outgoing.commit[:7]}")), GAP)
        yield from [remark(self._waiting, KEY, "…")] if self._waiting else ()
        yield from [remark(self._failure, BAD, "✗")] if self._failure else ()
        yield from (remark(note, WARN, "▲") for note in outgoing.notes)
        yield from (fixed(*_rows(one), key=one.id) for one in outgoing.remarks)

    @property
    def _remark(self) -> Remark | None:
        key = self.list.current and self.list.current.key
        remarks = () if self._waiting else self._outgoing.remarks
        return next((one for one in remarks if one.id == key), None)

    def _edit(self) -> None:
        if one := self._remark:

            def typed(text: str) -> None:
                self._reword(one, text.replace(visible(JOINER), JOINER))

            editor = Editor(f"{one.id} · {one.destination}", one.text or one.offered, typed)
            self.desk.open(editor, typed)

    def _leave_out(self) -> None:
        if one := self._remark:
            self._reword(one, "" if one.text else one.offered)

    def _reword(self, one: Remark, text: str) -> None:
        self._outgoing = self._outgoing.edited({one.id: text})
        self.desk.attempt(lambda: posting.keep_edits(self.desk.session, self._outgoing))
        self.update()

    def _next_stance(self) -> None:
        if not self._waiting:
            following = STANCES[(STANCES.index(self._outgoing.stance) + 1) % len(STANCES)]
            self._outgoing, self._failure = self._outgoing.but(stance=following), ""
            self.update()

    def _toggle_findings(self) -> None:
        def prepared(outgoing: Outgoing) -> None:
            self._outgoing, self._findings = outgoing, wanted

        wanted, session = not self._findings, self.desk.session
        prepare = partial(posting.prepare, session, self._outgoing.stance, findings=wanted)
        self._wait("Asking GitHub", prepare, prepared)

    def _post(self) -> None:
        def posted(result: posting.Posted) -> None:
            self.finish(None)
            desk.say(result.label)
            desk.run(read_news(desk.session))

        desk = self.desk
        self._wait("Posting", partial(posting.post, desk.session, self._outgoing), posted)

    def _wait(self, doing: str, work: Callable[[], T], then: Callable[[T], None]) -> None:
        """One thing at a time. A failure stays on the page, beside all that was typed."""
        if self._waiting:
            return

        def done(result: T | RennetError) -> None:
            self._waiting = ""
            if not isinstance(result, RennetError):
                then(result)
            elif self.is_active:
                self._failure = str(result)
            else:
                raise result
            if self.is_active:
                self.update()

        self._waiting, self._failure = doing, ""
        self.update()
        self.desk.run(caught(lambda: aside(work)), done)


def _rows(one: Remark) -> list[Row]:
    """The text is shown as its source, since that is what goes out."""
    is_out = bool(one.text.strip())
    absent = "None. Enter writes one." if one.kind == "summary" else "Left out, and still staged."
    text = line("").append(visible(one.text.replace(JOINER, "")).expandtabs(4))
    title = dotted(line(one.id, "bold"), line(one.destination, WARN if one.why else MUTED))
    return [
        Row(title, line("↑ " if is_out else "– ", KEY if is_out else MUTED)),
        Row(text if is_out else line(absent, MUTED), INDENT),
        GAP,
    ]
