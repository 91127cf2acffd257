"""A second opinion: another model drafts Flagged, and the two sets of findings are compared."""

import asyncio
from collections.abc import Sequence

from rennet_tui.engine.drafts.context import prompt_context_of
from rennet_tui.engine.drafts.schedule import Schedule
from rennet_tui.engine.runs import stoppable
from rennet_tui.engine.session import Session
from rennet_tui.engine.settings.config_file import model_spec
from rennet_tui.review.boards.elements import LENSES, Board, Element
from rennet_tui.review.boards.evidence import Match, Opinion, OpinionGiven
from rennet_tui.review.errors import IncompleteError, RennetError
from rennet_tui.seats.draft import draft_board
from rennet_tui.seats.packet.shards import packet_byte_limit
from rennet_tui.seats.prompt_context import PromptContext
from rennet_tui.seats.prompts import prompt
from rennet_tui.seats.replies.schema import Item
from rennet_tui.seats.resolver import Seat
from rennet_tui.seats.tasks import describe

UNPLACED = "left out of the comparison: it could not be placed in the code, or lacks a part"


async def second_opinion(session: Session, model: str | None = None) -> None:
    """Gets and stores a second opinion from `model`, by default the council's `opinion` model.

    Does nothing if that model has already given one on this generation.
    """
    review, settings = session.review, session.settings
    spec = model_spec(model) if model else settings.member("opinion")[0]
    if spec == settings.member("flagged")[0]:
        raise RennetError(
            f"{spec} already drafts Flagged. Name another model for the second opinion, "
            "or set one as council.opinion.model."
        )
    generation = review.latest
    if generation.boards["flagged"].due:
        raise IncompleteError("A second opinion needs a first. Let Flagged finish.")
    if any((o.generation, o.model) == (generation.number, str(spec)) for o in review.opinions):
        return
    with stoppable(session):
        seat, prompt_context = session.seats.seat("opinion", spec), await prompt_context_of(session)
        first = [e for e in generation.boards["flagged"].elements if e.kind == "bug"]
        first = [finding for finding in first if finding.origin == "model"]
        second, left_out = await _findings(session, prompt_context, seat)
        matches = await _matched(prompt_context, seat, first, second)
        matches += [Match(agreement="second only", second=one, reason=UNPLACED) for one in left_out]
        opinion = Opinion(generation=generation.number, model=str(spec), matches=tuple(matches))
        session.emit(OpinionGiven(opinion=opinion))


async def _findings(
    session: Session, prompt_context: PromptContext, seat: Seat
) -> tuple[list[Element], list[Element]]:
    """The second model's findings, and the items that failed lint, with only their titles.

    They are drafted blind: the second model is not told what the first one found.
    """
    blank = session.review.latest.replace(boards=dict.fromkeys(LENSES, Board()))
    schedule = Schedule(
        prompt_context, [blank], {"flagged": packet_byte_limit(await seat.window())}
    )
    found: list[Element] = []
    titles: list[str] = []

    async def accept(elements: list[Element]) -> None:
        for element in elements:
            if element.kind == "bug":
                session.keep_cited(element.citations)
                found.append(element.replace(id=f"X{len(found) + 1}", refs=()))

    for shard in schedule.shards():
        packet = await asyncio.to_thread(schedule.packet, shard)
        task = schedule.task(shard, packet, "flagged")
        drafted = await draft_board(prompt_context, seat, packet, task, accept)
        if drafted.repair_error:
            raise drafted.repair_error
        titles += drafted.left_out
    numbered = enumerate(titles, len(found) + 1)
    return found, [Element(id=f"X{n}", kind="bug", title=title) for n, title in numbered]


async def _matched(
    prompt_context: PromptContext, seat: Seat, first: Sequence[Element], second: Sequence[Element]
) -> list[Match]:
    """Pairs the two models' findings, and says of each whether they agree.

    Exact copies are paired here. One model turn pairs the rest, and may dispute the first's
    findings.
    """
    unpaired = {finding.id: finding for finding in second}
    matches: dict[str, Match] = {}

    def pair(finding: Element, twin: Element, reason: str = "") -> None:
        del unpaired[twin.id]
        ruling = finding.ruling if finding.is_ruled_out else None
        matches[finding.id] = Match(
            agreement="conflict" if ruling else "both",
            first=finding.id,
            second=twin,
            reason=f"the first was {ruling.outcome}: {ruling.reason}" if ruling else reason,
        )

    for finding in sorted(first, key=lambda finding: finding.is_ruled_out):
        if copy := next((other for other in unpaired.values() if other.is_copy_of(finding)), None):
            pair(finding, copy)
    rest = (f for f in first if f.id not in matches and not f.duplicate_of)
    alone = {f.id: f for f in rest if unpaired or not f.is_ruled_out}
    if alone:
        packet = await prompt_context.small_packet(
            seat, {h for f in alone.values() for h in f.hunks}
        )
        citations = prompt_context.citations(packet)
        task = prompt(
            "opinion",
            findings=describe(list(alone.values()), citations).text,
            own=describe(list(unpaired.values()), citations).text or "(none)",
        )
        for item in await prompt_context.get_items(seat, packet, task):
            if not isinstance(item, Item) or item.id not in alone:
                continue
            twin = next((unpaired[ref] for ref in item.refs if ref in unpaired), None)
            if item.kind == "duplicate" and twin:
                pair(alone[item.id], twin, item.title)
            elif item.kind == "refuted" and not alone[item.id].is_ruled_out:
                matches[item.id] = Match(agreement="conflict", first=item.id, reason=item.title)
    unmatched = [key for key, f in alone.items() if key not in matches and not f.is_ruled_out]
    return [
        *matches.values(),
        *(Match(agreement="first only", first=key) for key in unmatched),
        *(Match(agreement="second only", second=finding) for finding in unpaired.values()),
    ]
