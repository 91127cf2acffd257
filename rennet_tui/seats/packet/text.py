"""Writes a packet: the diff as plain text with hunk labels, and a little context about it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from rennet_tui.changes.tree.reader import Tree
from rennet_tui.changes.tree.search import SearchHit
from rennet_tui.changes.tree.symbols import used_elsewhere
from rennet_tui.review.bounds import Bounded, bound, bound_text, size
from rennet_tui.review.change import Change
from rennet_tui.review.text import one_line
from rennet_tui.seats.packet.hunks import AddedLines, file_header, hunk_text
from rennet_tui.seats.packet.labels import Labels
from rennet_tui.seats.packet.unsent_files import UnsentRow, described, unsent_rows
from rennet_tui.seats.prompts import prompt

INTENT_PATH = ":intent"
"""The made-up path that a seat gives the read tool to get the whole stated intent."""
INTENT_BYTES = (2_000, 8_000)
"""The lowest and highest limit on the intent. The limit grows by a twentieth of the diff.

A task that was given to Rennet may add as much again as the highest.
"""
OTHER_FILES_BYTES = 500
USES_BYTES = 750
USES_EACH = 3
VANISHED_BYTES = 8_000


@dataclass(frozen=True)
class Packet:
    """The text that shows a seat the change, and the ids of the hunks that the text covers."""

    text: str
    hunks: frozenset[str]
    definitions: tuple[str, ...] = ()
    """The changed definitions whose callers were looked up for the text."""


def draft_packet(
    tree: Tree,
    labels: Labels,
    hunks: Sequence[str],
    room: int,
    before: Change | None,
    named: Sequence[UnsentRow] = (),
) -> Packet:
    """The packet that the board-drafting seats share: the diff, its context and the intent.

    `room` limits the diff's bytes. `before` is the change that the boards were last drafted on.
    """
    change = tree.change
    diff = _with_unsent(diff_packet(change, labels, hunks, limit=room), named)
    least, most = INTENT_BYTES
    given = sum(size(said.text) for said in change.intent if said.given_by)
    limit = min(least + size(diff.text) // 20, most) + min(given, most)
    intent = bound_text(intent_text(change), limit=limit, remedy=f"read {INTENT_PATH}")
    others = _other_files(change, diff.hunks)
    vanished = _vanished(before, change) if before else ""
    used = used_elsewhere(tree, hunks)
    uses = _uses(used)
    parts = [
        diff.text,
        vanished and prompt("packet-vanished", lines=vanished),
        others and prompt("packet-others", files=others),
        uses and prompt("packet-uses", uses=uses),
        intent and prompt("packet-intent", intent=intent),
    ]
    return Packet("\n\n".join(filter(None, parts)), diff.hunks, tuple(used))


def diff_packet(change: Change, labels: Labels, hunks: Collection[str], *, limit: int) -> Packet:
    """A packet of whole hunks in diff order, within `limit` bytes. It names any that do not fit.

    A file whose lines are never sent, such as a binary, gets one row if there is room for it.
    """
    with_lines = (hunk for hunk in hunks if not change.by_hunk[hunk][0].is_named)
    ordered = sorted(with_lines, key=labels.numbers.__getitem__)
    names = [labels.of(hunk) for hunk in ordered]

    def written(added: AddedLines | None) -> Bounded:
        units, last = [], None
        for hunk_id in ordered:
            file, hunk = change.by_hunk[hunk_id]
            text = hunk_text(file, hunk, labels, added)
            units.append(text if file is last else f"{file_header(file)}\n{text}")
            last = file
        return bound(units, limit=limit, noun="hunks", names=names, remedy="read their files")

    cut = written(AddedLines(change.by_hunk[hunk][1] for hunk in ordered))
    if cut.kept < len(ordered):
        cut = written(None)  # a moved run must not refer to a hunk that was left out
    named = unsent_rows(change, labels, hunks)
    fitting = bound([row.text for row in named], limit=limit - size(cut.text), noun="files").kept
    return _with_unsent(Packet(cut.text, frozenset(ordered[: cut.kept])), named[:fitting])


def _with_unsent(packet: Packet, rows: Sequence[UnsentRow]) -> Packet:
    if not rows:
        return packet
    listed = prompt("packet-named", files="\n".join(row.text for row in rows))
    hunks = packet.hunks.union(hunk for row in rows for hunk in row.hunks)
    return Packet("\n\n".join(filter(None, [packet.text, listed])), hunks)


def intent_text(change: Change) -> str:
    """The author's stated intent, quoted with `>` so that it cannot pass for Rennet's own words."""
    lines = []
    for statement in change.intent:
        lines.append(one_line(statement.source) + (":" if statement.text else " (in the change)"))
        lines += [f"> {line}" for line in statement.text.splitlines() if line.strip()]
    return "\n".join(lines)


def _other_files(change: Change, shown: frozenset[str]) -> str:
    rows = [
        described(file) for file in change.files if not any(hunk.id in shown for hunk in file.hunks)
    ]
    return bound(rows, limit=OTHER_FILES_BYTES, noun="files", joiner=", ").text


def _uses(used: Mapping[str, Sequence[SearchHit]]) -> str:
    """Lists where each changed definition is used elsewhere in the tree, if anywhere."""
    rows = []
    for name, found in used.items():
        if not found:
            continue
        by_path = groupby(found[:USES_EACH], key=lambda use: use.path)
        places = " ".join(f"{path}:{','.join(str(u.line) for u in uses)}" for path, uses in by_path)
        more = f" +{len(found) - USES_EACH}" if len(found) > USES_EACH else ""
        rows.append(one_line(f"{name}: {places}{more}"))
    return bound(rows, limit=USES_BYTES, noun="names", remedy="use callers").text


def _vanished(before: Change, change: Change) -> str:
    """The added and removed lines that were in the change `before`, and are not in it now."""
    units = []
    for file in before.files:
        gone = [hunk for hunk in file.hunks if hunk.id not in change.by_hunk]
        now = change.by_path.get(file.path)
        if gone and file.is_named and not now:
            units.append(file_header(file))
        if not gone or not file.is_sent or (now and not now.is_sent):
            continue
        fresh = [hunk for hunk in (now.hunks if now else ()) if hunk.id not in before.by_hunk]
        still = {row for hunk in fresh for row in hunk.text.split("\n")}
        rows = [row for hunk in gone for row in hunk.text.split("\n") if row.startswith(("+", "-"))]
        if lost := [row for row in rows if row not in still and row[1:].strip()]:
            units += [file_header(file), *lost]
    return bound(units, limit=VANISHED_BYTES, noun="lines", remedy="read the files").text
