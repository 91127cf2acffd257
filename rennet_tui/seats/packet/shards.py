"""Splits hunks into shards of related files, each small enough for one packet."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from posixpath import dirname

from rennet_tui.review.bounds import size
from rennet_tui.review.change import Change
from rennet_tui.review.usage import BYTES_PER_TOKEN
from rennet_tui.seats.packet.hunks import file_header, hunk_text
from rennet_tui.seats.packet.labels import Labels

WINDOW_SHARE = 0.7
"""The share of the context window for the diff. The rest is for prompts, tools and the answer."""
MOST_BYTES = 1_000_000
"""The limit on a packet's diff however large the window is, as one answer cannot cover more."""


def packet_byte_limit(window: int) -> int:
    """The bytes of diff that go in one packet, for a window of this many tokens.

    If they make more tokens than expected, the provider refuses and the shard is split again.
    """
    return min(int(window * WINDOW_SHARE * BYTES_PER_TOKEN), MOST_BYTES)


def packed_size(change: Change, labels: Labels, hunks: Sequence[str]) -> int:
    """The most bytes that these hunks and their files' headers take in a packet."""
    pairs = [change.by_hunk[hunk] for hunk in hunks]
    headers = {file.path: file for file, _ in pairs}.values()
    texts = [*map(file_header, headers), *(hunk_text(*pair, labels) for pair in pairs)]
    return sum(size(text) + 1 for text in texts)


def split(
    change: Change, labels: Labels, hunks: Sequence[str], room: int, rank: Mapping[str, int]
) -> list[tuple[str, ...]]:
    """Splits hunks into shards of at most `room` bytes, keeping folders and then files together.

    `rank` is each hunk's place in the reading order. A larger hunk is a shard by itself.
    """

    def path(hunk: str) -> str:
        return change.by_hunk[hunk][0].path

    def grouped(some: Sequence[str], by_folder: bool) -> list[list[str]]:
        def key(hunk: str) -> str:
            return dirname(path(hunk)) if by_folder else path(hunk)

        groups = [list(group) for _, group in groupby(sorted(some, key=key), key)]
        return sorted(groups, key=lambda group: min(rank[hunk] for hunk in group))

    shards: list[list[str]] = [[]]
    used = 0

    def place(group: Sequence[str], depth: int) -> None:
        nonlocal used
        needed = packed_size(change, labels, group)
        if needed > room and len(group) > 1:
            for part in grouped(group, depth == 0) if depth < 2 else [[hunk] for hunk in group]:
                place(part, depth + 1)
            return
        if shards[-1] and used + needed > room:
            shards.append([])
            used = 0
        shards[-1] += group
        used += needed

    place(hunks, 0)
    return [tuple(shard) for shard in shards]
