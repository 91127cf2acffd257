"""Moving between tabs, panes, citations, files and generations."""

from collections.abc import Callable

from textual.content import Content

from rennet_tui.review.anchors import Anchor
from rennet_tui.review.boards import LENSES
from rennet_tui.review.errors import RennetError
from rennet_tui.ui.desk import Desk
from rennet_tui.ui.rows import KEY, MUTED, Row, line, prose


def open_tab(tab: str) -> Callable[[Desk], None]:
    return lambda desk: desk.screen.panes.open_tab(tab)


def other_pane(desk: Desk) -> None:
    desk.screen.panes.focus_diff(not desk.screen.panes.in_diff)


def step_citation(desk: Desk, step: int) -> None:
    """Of the finding under the diff's cursor, or else of the board's current item."""
    panes = desk.screen.panes
    if panes.in_diff and desk.subject in desk.generation.elements:
        panes.open_tab("flagged", desk.subject, focus=False)
    item = panes.board.current
    if item is None or item.key is None or not item.anchors or panes.tab == "files":
        raise RennetError("Move onto an element that cites code first.")
    index = (panes.citations.get(item.key, 0) + step) % len(item.anchors)
    panes.citations[item.key] = index
    panes.board.show(panes.board.items)
    panes.show_code(item)
    desk.say(
        f"{item.key}: place {index + 1:,} of {len(item.anchors):,}, {item.anchors[index].place}"
    )


def list_citing(desk: Desk) -> None:
    from rennet_tui.ui.screens.chooser import Chooser, Option

    if (place := desk.screen.panes.diff.selection) is None:
        raise RennetError("There is no code here.")

    def covers(cited: Anchor) -> bool:
        if cited.path != place.path or cited.lost or (cite := desk.placed(cited)) is None:
            return False
        if place.line is None or cite.line is None or (cite.hunk and cite.hunk == place.hunk):
            return True
        return cite.side == place.side and cite.line <= place.line <= (cite.end_line or cite.line)

    options = []
    for lens in LENSES:
        for element in desk.generation.boards[lens].elements:
            index = next((n for n, cite in enumerate(element.citations) if covers(cite)), None)
            if index is not None:
                lead = Content.assemble(
                    line(f"{lens.title():<10}", MUTED), line(f"{element.id:<4} ", KEY)
                )
                options.append(Option((element.id, index), Row(prose(element.title), lead)))
    if not options:
        return desk.say("No element cites this code.")

    def show(chosen: tuple[str, int]) -> None:
        desk.screen.panes.citations[chosen[0]] = chosen[1]
        desk.screen.panes.open_element(chosen[0])

    where = Anchor(path=place.path, line=place.line).place
    return desk.open(Chooser(f"Elements that cite {where}", options), show)


def jump(desk: Desk) -> None:
    from rennet_tui.ui.diff.jump import JumpScreen

    paths = list(desk.change.by_path)
    desk.open(JumpScreen(paths), lambda path: desk.go_to(Anchor(path=str(path))))


def step_generation(desk: Desk, step: int) -> None:
    number = desk.generation.number + step
    if 1 <= number <= len(desk.review.generations):
        desk.show_generation(number)
    else:
        desk.say(f"This is the {'latest' if step > 0 else 'first'} generation.")
