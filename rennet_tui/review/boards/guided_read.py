"""Works out the guided read: the steps that lead through each hunk that is not noise, once."""

from typing import NamedTuple

from rennet_tui.review.boards.generations import Generation


class Step(NamedTuple):
    """One step of the guided read: a title, and the hunks to read under it."""

    title: str
    hunks: tuple[str, ...]
    element: str | None
    """The id of its Sequence element. None for a file's hunks that no element cites."""


def reading_steps(generation: Generation) -> list[Step]:
    """The Sequence board's steps, then a step for each file that has hunks which they omit."""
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
