"""The guided read: every hunk that is not noise, once, in Sequence order."""

from typing import NamedTuple

from rennet_tui.review.boards.generations import Generation


class Step(NamedTuple):
    title: str
    hunks: tuple[str, ...]
    element: str | None
    """The id of its Sequence element. None for a file's hunks that no element cites."""


def reading_steps(generation: Generation) -> list[Step]:
    """The Sequence board's steps, then whatever they leave, a file at a time."""
    steps: list[Step] = []
    seen: set[str] = set()
    for element in generation.boards["sequence"].elements:
        cited = dict.fromkeys(cite.hunk for cite in element.live_citations)
        if hunks := tuple(hunk for hunk in cited if hunk and hunk not in seen):
            steps.append(Step(element.title, hunks, element.id))
            seen.update(hunks)
    states = generation.hunk_states
    for file in generation.change.files:
        rest = tuple(h.id for h in file.hunks if h.id not in seen and states[h.id] != "noise")
        if rest:
            steps.append(Step(file.path, rest, None))
    return steps
