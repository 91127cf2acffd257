"""Runs the seats that the latest generation still needs, and stores each board's final status."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Coroutine, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from rennet_tui.engine.dismissals.applying import apply_dismissals
from rennet_tui.engine.drafts.context import prompt_context_of
from rennet_tui.engine.drafts.deep import deep_tasks
from rennet_tui.engine.drafts.planning import forecast, packet_limits
from rennet_tui.engine.drafts.proof_runs import rerun_proofs
from rennet_tui.engine.drafts.proving import prove_if_set
from rennet_tui.engine.drafts.schedule import DRAFTERS, Schedule, Shard
from rennet_tui.engine.drafts.verifying import unverified, verify
from rennet_tui.engine.lapsing import lookups_on
from rennet_tui.engine.reuse import drafter_of
from rennet_tui.engine.session import Session
from rennet_tui.review.boards.basis import Basis, Lookup
from rennet_tui.review.boards.elements import LENSES, Board, Element, Lens
from rennet_tui.review.boards.merging import Merge
from rennet_tui.review.boards.numbering import Numbering
from rennet_tui.review.boards.status import final_status, status_when_skipped, status_without_model
from rennet_tui.review.runs import RunAdvanced
from rennet_tui.seats.draft import Drafted, draft_board
from rennet_tui.seats.packet.text import Packet
from rennet_tui.seats.prompt_context import PromptContext
from rennet_tui.seats.replies.lint import RULINGS
from rennet_tui.seats.request import BudgetError, LimitError, NoModelError, SeatError, TooLongError
from rennet_tui.seats.tasks import Task, noise_task

NOISE_BYTES = 262_144


async def draft_boards(session: Session, run: int) -> None:
    """Drafts every board that is due. If seats fail, raises the most urgent error once all end."""
    session.emit(_drafting_began(session, run))
    await gather_all([asyncio.to_thread(session.keep_files, session.tree()), _draft(session, run)])


def _drafting_began(session: Session, run: int) -> RunAdvanced:
    skipped = tuple(lens for lens in LENSES if lens not in session.settings.boards)
    return RunAdvanced(run=run, work="drafting", skipped=skipped)


async def _draft(session: Session, run: int) -> None:
    await rerun_proofs(session)
    while due := [lens for lens in LENSES if session.review.latest.boards[lens].due]:
        generation = session.review.latest
        seated = [lens for lens in due if session.settings.drafts(lens)]
        for lens in due:
            if lens not in session.settings.boards:
                session.emit(status_when_skipped(generation, lens))
            elif lens not in seated:
                session.emit(status_without_model(generation, lens).replace(no_model=True))
        if not seated:
            return
        await _Drafting(session, run, seated).run()
        # One task holds only so many stale elements. Another pass takes the rest.
        if not any(e.stale for lens in seated for e in session.review.latest.boards[lens].elements):
            return


async def gather_all(jobs: Iterable[Coroutine[Any, Any, object]]) -> None:
    """Runs the jobs at once and waits for all, even if cancelled. Then raises the first failure."""
    for outcome in await asyncio.gather(*jobs, return_exceptions=True):
        if isinstance(outcome, BaseException):
            raise outcome


class _Drafting:
    """One pass over some lenses: runs their seats shard by shard, then the verifier and Noise."""

    _briefing: PromptContext
    _schedule: Schedule

    def __init__(self, session: Session, run: int, lenses: Sequence[Lens]) -> None:
        self._session = session
        self._run = run
        self._unsettled = list(lenses)
        self._numbering = Numbering(session.review.generations)
        self._shard_slots = asyncio.Semaphore(session.settings.shards_at_once)
        self._shards_left: Counter[Lens] = Counter()
        self._errors: dict[Lens, SeatError] = {}
        self._left_out: defaultdict[Lens, list[str]] = defaultdict(list)
        self._left_out_before = {lens: self._board(lens).left_out for lens in lenses}
        self._verified: set[str] = set()

    async def run(self) -> None:
        session = self._session
        try:
            byte_limits = await packet_limits(session.seats, self._unsettled, self._errors)
            if not byte_limits:
                latest = session.review.latest
                session.emit(*(status_without_model(latest, lens) for lens in self._unsettled))
                self._unsettled.clear()
            else:
                await self._draft_all(byte_limits)
        except BaseException:
            for lens in self._unsettled:
                self._errors.setdefault(lens, _StoppedError("stopped before it finished"))
            raise
        finally:
            for lens in tuple(self._unsettled):
                self._settle(lens)
        if self._errors:
            raise min(self._errors.values(), key=_urgency)

    async def _draft_all(self, byte_limits: dict[Lens, int]) -> None:
        session = self._session
        self._briefing = await prompt_context_of(session)
        self._schedule = Schedule(
            self._briefing,
            session.review.generations,
            byte_limits,
            session.review.reading.dismissed,
        )
        shards = await asyncio.to_thread(self._schedule.shards)
        estimate = await asyncio.to_thread(
            forecast, session.seats, self._briefing, self._schedule, shards
        )
        session.emit(_drafting_began(session, self._run).replace(estimate=estimate))
        self._shards_left.update(lens for shard in shards for lens in shard.stale)
        await gather_all(self._draft_shard(shard) for shard in shards)
        if "flagged" in self._unsettled and "flagged" in byte_limits:
            with self._recording_failure("flagged"):
                await self._verify(unverified(session.review))
        await self._draft_noise(self._briefing.change.sent)

    async def _draft_shard(self, shard: Shard) -> None:
        """Runs each lens's seat on a shard. One that a provider finds too long is split up."""
        too_long: list[Lens] = []

        async def draft_lens(lens: Lens) -> None:
            with self._recording_failure(lens):
                try:
                    task = self._schedule.task(shard, packet, lens)
                    own = await self._run_seat(packet, task, shard.covers(lens))
                except TooLongError:
                    if len(shard.hunks) + len(shard.named) < 2:
                        raise
                    too_long.append(lens)
                    return
                if lens == "flagged":
                    await self._verify([f for f in unverified(self._session.review) if f.id in own])
            self._shard_ended(lens)

        async with self._shard_slots:
            packet = await asyncio.to_thread(self._schedule.packet, shard)
            await gather_all(draft_lens(lens) for lens in shard.stale)
            if not too_long:
                await self._draft_noise(shard.hunks)
        if too_long:
            halves = self._schedule.halves(shard, [lens for lens in DRAFTERS if lens in too_long])
            self._shards_left.subtract(too_long)
            self._shards_left.update(lens for half in halves for lens in half.stale)
            await gather_all(self._draft_shard(half) for half in halves)

    async def _run_seat(self, packet: Packet, task: Task, covers: Sequence[str]) -> set[str]:
        """Runs a lens's seat, marks `covers` as read, and returns the ids of what it drafted.

        With `deep`, Flagged's further passes run before anything is marked.
        """
        session, lens = self._session, task.lens
        drafters = self._drafters(lens)
        made: list[Lookup] = []
        merge, drafted = await self._draft_pass(packet, task, made)
        passes = [(merge, drafted)]
        basis = None
        if lens == "flagged":

            async def add_pass(further: Task) -> None:
                passes.append(await self._draft_pass(packet, further, made))

            if deep := session.settings.deep:
                tasks = deep_tasks(self._briefing, packet, self._board(lens))
                await gather_all(map(add_pass, tasks))
            basis = await asyncio.to_thread(self._basis_of_pass, packet, covers, made)
            basis = basis.replace(deep=deep)
            self._left_out_before[lens] = ()  # the seat has just been asked for those again
        left_out = tuple(title for _, one in passes for title in one.left_out)
        self._left_out[lens] += left_out
        rank = self._schedule.rank
        finished = merge.finish(self._board(lens), covers, task.rechecks, drafted.order, rank)
        session.emit(finished.replace(basis=basis, left_out=left_out, drafters=drafters))
        for _, one in passes:
            if one.repair_error and lens == "flagged":
                raise one.repair_error  # a finding is at stake, so Resume asks for it again
        return {key for one, _ in passes for key in one.ids.values()}

    async def _draft_pass(
        self, packet: Packet, task: Task, made: list[Lookup]
    ) -> tuple[Merge, Drafted]:
        """Runs one seat, and stores its elements as they pass lint. `made` gains its lookups."""
        session, lens = self._session, task.lens
        merge = Merge(session.review.latest.number, lens, self._numbering, task.earlier)

        async def accept(elements: list[Element]) -> None:
            if elements:
                elements, basis = await asyncio.to_thread(self._store_cited, elements, packet, made)
                session.emit(merge.accept(self._board(lens), elements, basis))
                if lens == "flagged":
                    apply_dismissals(session)

        seat = session.seats.seat(lens)
        return merge, await draft_board(self._briefing, seat, packet, task, accept, made)

    def _store_cited(
        self, elements: list[Element], packet: Packet, made: Sequence[Lookup]
    ) -> tuple[list[Element], Basis]:
        """Stores the files that the elements cite.

        Returns the elements with their fingerprints, and the code that any ruling among them rests
        on.
        """
        self._session.keep_cited(anchor for element in elements for anchor in element.citations)
        rules = any(element.kind in RULINGS for element in elements)
        with lookups_on(self._session, self._briefing.tree) as lookups:
            basis = lookups.basis(packet.hunks, made, packet.definitions) if rules else Basis()
            return [lookups.fingerprinted(element) for element in elements], basis

    def _basis_of_pass(self, packet: Packet, hunks: Sequence[str], made: Sequence[Lookup]) -> Basis:
        """The code that Flagged's reading of these hunks rests on.

        A seat that was told what changed under earlier readings has judged their hunks again too.
        """
        board = self._board("flagged")
        with lookups_on(self._session, self._briefing.tree) as lookups:
            basis = lookups.basis(frozenset(hunks), made, packet.definitions)
        return basis.replace(hunks=basis.hunks | board.covered) if board.owed else basis

    async def _verify(self, findings: Sequence[Element]) -> None:
        """Proves the new findings if that is set, and sends the verifier those with no proof."""
        session, settings = self._session, self._session.settings
        fresh = [finding for finding in findings if finding.id not in self._verified]
        self._verified.update(finding.id for finding in fresh)
        await prove_if_set(session, fresh)
        if settings.verify and settings.has_model("verifier"):
            untried = [f for f in fresh if not session.review.latest.elements[f.id].was_tried]
            await verify(session, self._briefing, untried)

    async def _draft_noise(self, hunks: Sequence[str]) -> None:
        """Shows the Noise seat those of the hunks that no other board cites, if there are any."""
        unread = not any(self._board(lens).covered for lens in DRAFTERS)
        errors = self._errors.values()
        held_up = (e for e in errors if unread or isinstance(e, BudgetError | LimitError))
        if error := next(held_up, None):
            self._errors.setdefault("noise", error)  # which hunks stay uncited is not known yet
        if "noise" not in self._unsettled or "noise" in self._errors:
            return
        generation, swept = self._session.review.latest, self._board("noise").covered
        pending = [hunk for hunk in hunks if hunk not in swept]
        cited = {h for e in generation.elements.values() if e.origin == "model" for h in e.hunks}
        uncited = {hunk for hunk in pending if hunk not in cited}
        with self._recording_failure("noise"):
            if uncited:
                seat = self._session.seats.seat("noise")
                packet = await self._briefing.small_packet(seat, uncited, NOISE_BYTES)
                if shown := uncited & packet.hunks:
                    await self._run_seat(packet, noise_task(self._briefing.labels, shown), pending)
                if omitted := len(uncited - shown):
                    self._left_out["noise"].append(f"{omitted} hunks past the size limit")
            merge = Merge(generation.number, "noise", self._numbering, ())
            if not self._board("noise").covered.issuperset(pending):
                self._session.emit(merge.finish(self._board("noise"), pending, (), (), {}))

    def _shard_ended(self, lens: Lens) -> None:
        self._shards_left[lens] -= 1
        waiting = [f for f in unverified(self._session.review) if f.id not in self._verified]
        if not self._shards_left[lens] and not (lens == "flagged" and waiting):
            self._settle(lens)

    def _settle(self, lens: Lens) -> None:
        """Stores a lens's final status, now that none of its seats is left to run."""
        self._unsettled.remove(lens)
        error = self._errors.get(lens)
        event = final_status(
            self._session.review.latest,
            lens,
            left_out=(*self._left_out_before[lens], *self._left_out[lens]),
            failure=str(error) if error else "",
            was_tried=not isinstance(error, BudgetError | LimitError | _StoppedError),
        )
        self._session.emit(event if event.due else event.replace(drafters=self._drafters(lens)))

    def _drafters(self, lens: Lens) -> frozenset[str]:
        return frozenset([drafter_of(self._session.settings, lens)])

    @contextmanager
    def _recording_failure(self, lens: Lens) -> Iterator[None]:
        """Records a seat's error against its lens rather than raising it, so other seats go on."""
        try:
            yield
        except SeatError as error:
            self._errors[lens] = min(error, self._errors.get(lens, error), key=_urgency)

    def _board(self, lens: Lens) -> Board:
        return self._session.review.latest.boards[lens]


class _StoppedError(SeatError):
    """Stands for the failure of a seat whose run was cancelled before it finished."""


def _urgency(error: SeatError) -> tuple[int, float]:
    """A sort key for errors. The usage limit that resets last is first: it says when to resume."""
    if isinstance(error, LimitError):
        return 0, -error.until
    return (1 if isinstance(error, NoModelError) else 2), 0
