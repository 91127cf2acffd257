"""Search: through the diff, on into the boards and asks, and round again."""

from rennet_tui.review.boards import LENSES, Element, shown_order
from rennet_tui.review.errors import RennetError
from rennet_tui.ui.desk import Desk


def ask_for_query(desk: Desk) -> None:
    from rennet_tui.ui.screens.prompt import Prompt

    def search(query: str) -> None:
        desk.query = query or desk.query
        search_on(desk)

    desk.open(Prompt("Search the change and the boards", placeholder=desk.query), search)


def search_on(desk: Desk, backwards: bool = False) -> None:
    if not desk.query:
        raise RennetError(f"Press {desk.keys.label('search')} to say what to look for.")
    panes = desk.screen.panes
    if panes.in_diff and panes.diff.find(desk.query, backwards):
        return
    listed = _listed(desk)[:: -1 if backwards else 1]
    keys = [key for key, _ in listed]
    start = keys.index(desk.subject) + 1 if not panes.in_diff and desk.subject in keys else 0
    exact = desk.query != desk.query.lower()
    found = [
        n for n, (_, text) in enumerate(listed) if desk.query in (text if exact else text.lower())
    ]
    if later := [n for n in found if n >= start]:
        panes.open_element(keys[later[0]])
    elif panes.diff.find(desk.query, backwards, restart=True):
        panes.focus_diff()
    elif found:
        panes.open_element(keys[found[0]])
    else:
        raise RennetError(f"Not found: {desk.query}")


def _listed(desk: Desk) -> list[tuple[str, str]]:
    """The id and words of all that the tabs list, in their order."""
    boards, review = desk.generation.boards, desk.review
    return [
        *((e.id, _words(e)) for lens in LENSES for e in shown_order(lens, boards[lens])),
        *((ask.id, ask.text) for ask in review.asks.values()),
        *((q.id, f"{q.text}\n{q.answer}") for q in review.reading.questions.values()),
    ]


def _words(e: Element) -> str:
    return "\n".join([e.title, e.text, *e.steps, *e.alternatives, e.affects, e.fix, e.test])
