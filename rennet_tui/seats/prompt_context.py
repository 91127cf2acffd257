"""Builds the requests for one change, with a shared prefix so that the diff is paid for once."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable, Collection, Hashable, Sequence
from contextlib import ExitStack
from dataclasses import replace

from rennet_tui.changes.tree.reader import Tree
from rennet_tui.review.boards.basis import Lookup
from rennet_tui.review.bounds import bound, bound_text
from rennet_tui.review.settings import Job, Settings
from rennet_tui.review.text import one_line
from rennet_tui.review.usage import TurnKind
from rennet_tui.seats.conventions import conventions_section
from rennet_tui.seats.packet.labels import Labels
from rennet_tui.seats.packet.shards import packet_byte_limit
from rennet_tui.seats.packet.text import Packet, diff_packet
from rennet_tui.seats.project_rules import rules_section
from rennet_tui.seats.prompts import prompt
from rennet_tui.seats.replies.citations import Citations
from rennet_tui.seats.replies.schema import InvalidItem, Item, output_schema, parse_reply
from rennet_tui.seats.request import CutOffError, Request, SeatError
from rennet_tui.seats.resolver import Seat
from rennet_tui.seats.tools import TreeTools

GUIDANCE_BYTES = 4_000
SMALL_PACKET_BYTES = 32_768
TOOL_TURNS: dict[Job, int] = {"flagged": 10, "opinion": 10, "verifier": 6, "question": 6}
FEW_TOOL_TURNS = 3
INVESTIGATORS: tuple[Job, ...] = ("flagged", "opinion", "verifier")
MOST_PARTS = 3
"""An answer that ends early is continued, up to this many parts in all."""
GIVEN_BYTES = 8_000
"""The limit on the list of items already given, in the request to continue an answer."""
EXCERPTS_BYTES = 8_000


class PromptContext:
    """What every seat on one change shares: the system text, the tools and the hunk labels.

    It turns a packet and a task into a request, and runs that request on a seat.
    """

    def __init__(self, tree: Tree, settings: Settings) -> None:
        self.tree = tree
        self.change = tree.change
        self.labels = Labels(tree.change)
        guidance = bound_text(
            settings.with_team(tree.change.policy.team).guidance, limit=GUIDANCE_BYTES
        )
        parts = [
            prompt("system"),
            conventions_section(tree),
            rules_section(tree.change.policy),
            guidance and prompt("guidance", guidance=guidance),
        ]
        self._system = "\n\n".join(filter(None, parts))
        self._tools = TreeTools(tree).tools() if settings.investigate else []
        self._shared: list[Packet] = []
        self._cache_locks: defaultdict[Hashable, asyncio.Lock] = defaultdict(asyncio.Lock)

    def share(self, packet: Packet) -> Packet:
        """Marks a packet as one that several seats read, which makes it worth caching."""
        if packet not in self._shared:
            self._shared.append(packet)
        return packet

    def request(self, job: Job, packet: Packet, task: str) -> Request:
        return Request(
            system=self._system,
            packet=packet.text,
            task=task,
            schema=output_schema(),
            tools=self._tools,
            tool_turns=TOOL_TURNS.get(job, FEW_TOOL_TURNS),
            shares_packet=packet in self._shared,
            expects_calls=bool(self._tools) and job in INVESTIGATORS,
        )

    def citations(self, packet: Packet | None = None) -> Citations:
        """A resolver for citations of this packet's hunks, or with no packet, of any sent hunk."""
        return Citations(self.tree, self.labels, packet.hunks if packet else set(self.change.told))

    async def small_packet(
        self, seat: Seat, hunks: Collection[str], limit: int = SMALL_PACKET_BYTES
    ) -> Packet:
        """A packet with these hunks: a shared one if it is still cached, or else a new one."""
        wanted = set(self.change.told).intersection(hunks)
        for packet in reversed(self._shared):
            if wanted <= packet.hunks and seat.is_warm(self.request(seat.job, packet, "")):
                return packet
        room = packet_byte_limit(await seat.window())
        return diff_packet(self.change, self.labels, wanted, limit=min(limit, room))

    async def get_items(
        self,
        seat: Seat,
        packet: Packet,
        task: str,
        kind: TurnKind = "draft",
        on_text: Callable[[str], None] | None = None,
        lookups: list[Lookup] | None = None,
        on_unfinished: Callable[[list[Item | InvalidItem]], Awaitable[object]] | None = None,
        excerpts: Sequence[Lookup] = (),
    ) -> list[Item | InvalidItem]:
        """Runs a seat and returns its answer's items. An answer that ends early is continued.

        Each tool call that reads code is appended to `lookups`. If the answer cannot be finished,
        `on_unfinished` gets the items that did arrive, and then the error is raised.
        `excerpts` are passages to send with the task, so that the seat need not ask for them.
        """
        tools = TreeTools(self.tree, packet.hunks, ([] if lookups is None else lookups).append)
        if excerpts and (code := await asyncio.to_thread(tools.excerpts, excerpts, EXCERPTS_BYTES)):
            task = f"{task}\n\n{prompt('excerpts', code=code)}"
        request = self.request(seat.job, packet, task)
        if request.tools:
            request = replace(request, tools=tools.tools(), on_restart=tools.shown.forget_results)
        items: list[Item | InvalidItem] = []
        try:
            for _ in range(MOST_PARTS):
                text = await self._run(seat, packet, request, kind, on_text)
                reply = parse_reply(text, earlier={item.id for item in items})
                items += reply.items
                if not reply.is_short:
                    return items
                titles = [one_line(f"{item.id} {item.title}") for item in items]
                given = bound(titles, limit=GIVEN_BYTES, noun="items").text or "(none)"
                request = replace(request, task=f"{task}\n\n{prompt('rest', elements=given)}")
                request.on_restart()
                kind = "repair"
            raise CutOffError("The answer kept ending before its last item. Try another --model.")
        except SeatError:
            if items and on_unfinished:
                await on_unfinished(items)
            raise

    async def _run(
        self,
        seat: Seat,
        packet: Packet,
        request: Request,
        kind: TurnKind,
        on_text: Callable[[str], None] | None,
    ) -> str:
        """Runs a request. Until a shared packet is cached, only one seat at a time sends it."""
        lock = (
            self._cache_locks[seat.cache_key, packet] if request.shares_packet else asyncio.Lock()
        )
        await lock.acquire()
        with ExitStack() as held:  # closing it releases the lock, and only the first time
            held.callback(lock.release)
            if seat.is_warm(request):
                held.close()
            return await seat.run(request, kind=kind, on_begin=held.close, on_text=on_text)
