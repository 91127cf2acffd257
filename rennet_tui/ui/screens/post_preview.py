"""The preview of a post: every word that will go out, and where it will land."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import ClassVar, TypeVar, get_args

from textual.binding import BindingType

from rennet_tui.engine import api
from rennet_tui.review.errors import RennetError
from rennet_tui.review.pending_review import PendingReview, Remark
from rennet_tui.review.pulls import Stance
from rennet_tui.review.text import JOINER, visible
from rennet_tui.ui.controller import ReviewController
from rennet_tui.ui.keys import page_key
from rennet_tui.ui.rows import GAP, INDENT, Item, Row, dotted, fixed, line, remark
from rennet_tui.ui.screens.editor import Editor
from rennet_tui.ui.screens.page import ListPage
from rennet_tui.ui.themes import BAD, KEY, MUTED, WARN

T = TypeVar("T")

STANCES: tuple[Stance, ...] = get_args(Stance)


def show(ui: ReviewController) -> None:
    ui.require_latest()

    def prepared(outgoing: PendingReview) -> None:
        if not ui.state.dialog_open:
            ui.open(PostPreview(ui, outgoing))

    ui.run_blocking(
        lambda session: api.prepare_post(session), prepared, doing="Preparing the post…"
    )


class PostPreview(ListPage):
    BINDINGS: ClassVar[list[BindingType]] = [
        page_key("p", "post", "post"),
        page_key("t", "next_stance", "type"),
        page_key("e", "edit", "edit"),
        page_key("x", "leave_out", "leave out"),
        page_key("f", "toggle_findings", "findings"),
    ]

    def __init__(self, ui: ReviewController, outgoing: PendingReview) -> None:
        title = f"Post to {outgoing.pull.reference} {outgoing.pull.title}"
        super().__init__(ui, title, lambda: list(self._listed()))
        self._outgoing, self._findings = outgoing, False
        self._waiting = self._failure = ""

    def choose(self, item: Item) -> None:
        self.action_edit()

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

    def action_edit(self) -> None:
        def typed(text: str) -> None:
            self._reword(key, text.replace(visible(JOINER), JOINER))

        if one := self._remark:
            key, title = one.id, f"{one.id} · {one.destination}"
            self.ui.open(Editor(title, one.text or one.offered, typed), typed)

    def action_leave_out(self) -> None:
        if one := self._remark:
            self._reword(one.id, "" if one.text else one.offered)

    def action_next_stance(self) -> None:
        if not self._waiting:
            following = STANCES[(STANCES.index(self._outgoing.stance) + 1) % len(STANCES)]
            self._outgoing, self._failure = self._outgoing.replace(stance=following), ""

    def action_toggle_findings(self) -> None:
        def prepared(outgoing: PendingReview) -> None:
            self._outgoing, self._findings = outgoing, wanted

        wanted, stance = not self._findings, self._outgoing.stance
        self._wait(
            "Preparing the post", lambda s: api.prepare_post(s, stance, findings=wanted), prepared
        )

    def action_post(self) -> None:
        def posted(result: api.Posted) -> None:
            self.finish(None)
            self.ui.say(result.label)
            self.ui.run(lambda session: api.sync_pull(session))

        self._wait("Posting", lambda session: api.post(session, self._outgoing), posted)

    def _reword(self, remark_id: str, text: str) -> None:
        self._outgoing = self._outgoing.edited({remark_id: text})
        self.ui.autosave(partial(api.keep_edits, self.ui.session, self._outgoing))

    def _wait(
        self, doing: str, work: Callable[[api.Session], T], then: Callable[[T], None]
    ) -> None:
        """Calls the forge, one call at a time. A failure stays on the page, with all the edits."""

        def done(result: T) -> None:
            self._waiting = ""
            then(result)

        def failed(error: RennetError) -> None:
            self._waiting, self._failure = "", str(error)
            if not self.is_active:
                raise error

        if not self._waiting:
            self._waiting, self._failure = doing, ""
            self.ui.finish_autosave()
            self.ui.run_blocking(work, done, failed)


def _rows(one: Remark) -> list[Row]:
    """One comment of the post. Its Markdown is not rendered, since the source is what goes out."""
    is_out = bool(one.text.strip())
    absent = "None. Enter writes one." if one.kind == "summary" else "Left out, and still staged."
    text = line("").append(visible(one.markdown.replace(JOINER, "")).expandtabs(4))
    title = dotted(line(one.id, "bold"), line(one.destination, WARN if one.why else MUTED))
    return [
        Row(title, line("↑ " if is_out else "– ", KEY if is_out else MUTED)),
        Row(text if is_out else line(absent, MUTED), INDENT),
        GAP,
    ]
