"""Narrows the diff to what has changed since the last round's asks were written."""

from collections.abc import Iterator

from rennet_tui.review.anchors import hunk_anchor
from rennet_tui.review.carry import same_hunks
from rennet_tui.review.errors import RennetError
from rennet_tui.review.rounds import standing_round
from rennet_tui.review.text import counted
from rennet_tui.ui.desk import Desk
from rennet_tui.ui.extension import Banner
from rennet_tui.ui.rounds.memory import memory_of


def toggle_since(desk: Desk) -> None:
    """With no round behind it, a generation is compared with the one before."""
    memory, diff, shown = memory_of(desk), desk.screen.panes.diff, desk.generation

    def widen() -> None:
        memory.since = ""
        diff.only(None)
        desk.screen.updated.unsubscribe(diff)
        desk.screen.update_lines()

    if memory.since:
        return widen()
    if shown.number == 1:
        raise RennetError("This is the first generation: there is nothing to compare it with.")
    one = standing_round(tuple(r for r in desk.review.rounds if r.generation < shown.number))
    earlier = desk.review.generations[(one.generation if one else shown.number - 1) - 1]
    when = f"round {one.number} began" if one else f"generation {earlier.number}"
    now, then = shown.change.by_hunk, earlier.change.by_hunk
    same = same_hunks(earlier.change, shown.change)
    new = [hunk for hunk in now if hunk not in same]
    edited = {now[hunk][0].path for hunk in new}
    gone = sum(hunk not in now and file.path not in edited for hunk, (file, _) in then.items())
    left = f" {counted(gone, 'hunk')} left the change." * bool(gone)
    if not new:
        return desk.say(f"No hunk is new since {when}.{left}")
    memory.since = f"Only the {counted(len(new), 'hunk')} changed since {when}.{left}"
    diff.only(new)
    desk.go_to(hunk_anchor(*now[new[0]]))
    desk.screen.updated.subscribe(diff, lambda _: None if desk.change is shown.change else widen())
    return desk.screen.update_lines()


def since_banners(desk: Desk) -> Iterator[Banner]:
    if text := memory_of(desk).since:
        yield Banner(text, offers=[("since", "show all")])
