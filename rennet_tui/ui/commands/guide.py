"""The guided read: marking code viewed, and finding what is left."""

from rennet_tui.review.anchors import hunk_anchor
from rennet_tui.review.errors import RennetError
from rennet_tui.review.reading import HunksViewed
from rennet_tui.review.text import counted
from rennet_tui.review.verdict import verdict_of
from rennet_tui.ui.desk import Desk
from rennet_tui.ui.rows import MUTED, WARN, Row, line


def mark_and_go_on(desk: Desk) -> None:
    if hunks := tuple(
        hunk for hunk in _under_cursor(desk) if hunk not in desk.review.reading.viewed
    ):
        desk.undoing.append(("Marked as not viewed.", HunksViewed(hunks=hunks, viewed=False)))
        desk.emit(HunksViewed(hunks=hunks))
    panes, viewed = desk.screen.panes, desk.review.reading.viewed
    steps, step_of = panes.progress.steps, panes.progress.step_of
    start = min((step_of[hunk] for hunk in _under_cursor(desk) if hunk in step_of), default=0)
    # Until an earlier step is done, the cursor is only where the diff happened to open.
    begun = any(viewed.issuperset(step.hunks) for step in steps[:start])
    ordered = [*steps[start:], *steps[:start]] if begun else steps
    for step in ordered:
        if hunk := next((hunk for hunk in step.hunks if hunk not in viewed), None):
            if panes.tab == "sequence" and step.element:
                panes.board.select_key(step.element, tell=False)
            elif not panes.in_diff and panes.tab != "files":
                panes.focus_diff()
            anchors = [hunk_anchor(*desk.change.by_hunk[h]) for h in step.hunks]
            panes.diff.cite(anchors)
            panes.diff.go_to(anchors[step.hunks.index(hunk)])
            place = f" ({step.hunks.index(hunk) + 1} of {counted(len(step.hunks), 'hunk')})"
            return desk.screen.tell(
                f"Step {steps.index(step) + 1:,}: {step.title}{place * (len(step.hunks) > 1)}"
            )
    if desk.commit:
        return desk.say(f"You have viewed this commit. {desk.keys.label('next-commit')} goes on.")
    verdict = verdict_of(desk.generation, desk.review.reading.dismissed)
    return desk.say(f"You have viewed all that is not noise. {verdict.name}: {verdict.reason}.")


def toggle_viewed(desk: Desk) -> None:
    if not (hunks := _under_cursor(desk)):
        raise RennetError("Move onto a hunk, a file or a step first.")
    desk.emit(HunksViewed(hunks=hunks, viewed=not desk.review.reading.viewed.issuperset(hunks)))


def list_unexplained(desk: Desk) -> None:
    from rennet_tui.ui.screens.chooser import Chooser, Option

    generation = desk.generation
    by_hunk, states = generation.change.by_hunk, generation.hunk_states

    def row(key: str) -> Row:
        file, hunk = by_hunk[key]
        detail = f"  +{hunk.additions} −{hunk.deletions}  {hunk.heading or file.note}"
        text = line(hunk_anchor(file, hunk).place) + line(detail, MUTED)
        return Row(text, line(f"{states[key]:<12}", WARN), lines=1)

    options = [
        Option(key, row, f"{state} {by_hunk[key][0].path}")
        for wanted in ("unexplained", "unread")
        for key, state in states.items()
        if state == wanted
    ]
    if not options:
        return desk.say("Every hunk is explained or noise.")
    chooser = Chooser("Unexplained and unread hunks", options)
    return desk.open(chooser, lambda key: desk.go_to(hunk_anchor(*by_hunk[key])))


def _under_cursor(desk: Desk) -> tuple[str, ...]:
    """A whole step on the Sequence board, a whole file in the tree, and otherwise one hunk."""
    panes, place = desk.screen.panes, desk.screen.panes.diff.selection
    if not panes.in_diff and panes.tab == "sequence":
        element = desk.generation.elements.get(desk.subject or "")
        return tuple(sorted(element.hunks)) if element else ()
    if not panes.in_diff and panes.tab == "files":
        return panes.files.hunks
    return (place.hunk,) if place and place.hunk else ()
