"""Reading through a change: marking code viewed, listing what is left, and searching."""

from collections.abc import Sequence
from functools import partial

from rennet_tui.engine import api
from rennet_tui.review.anchors import hunk_anchor
from rennet_tui.review.boards.elements import LENSES, Element, shown_order
from rennet_tui.review.boards.verdict import verdict_of
from rennet_tui.review.errors import RennetError
from rennet_tui.review.text import counted
from rennet_tui.review.viewed import completed_by
from rennet_tui.ui.actions.navigation import jump, remember_place
from rennet_tui.ui.controller import ReviewController
from rennet_tui.ui.rows import Row, line
from rennet_tui.ui.screens.chooser import Chooser, LazyList, Option
from rennet_tui.ui.screens.dialog import Prompt
from rennet_tui.ui.themes import MUTED, WARN


def mark_and_go_on(ui: ReviewController) -> None:
    """Pages through what is under the cursor, marks it as viewed, and goes to the next step."""
    panes, under_cursor = ui.panes, _hunks_under_cursor(ui)
    if not _page_or_mark(ui, under_cursor):
        return None
    viewed, steps, step_of = ui.review.reading.viewed, panes.progress.steps, panes.progress.step_of
    start = min((step_of[hunk] for hunk in under_cursor if hunk in step_of), default=0)
    # Until an earlier step is done, the cursor is only where the diff happened to open.
    begun = any(viewed.issuperset(step.hunks) for step in steps[:start])
    if found := panes.progress.first_unviewed(viewed, start if begun else 0):
        step, hunk = found
        if not (panes.tab == "files" or (panes.tab == "sequence" and step.element)):
            panes.focus_diff()
        panes.show_step(step, hunk)
        place = f" ({step.hunks.index(hunk) + 1} of {counted(len(step.hunks), 'hunk')})"
        title = step.title + place if len(step.hunks) > 1 else step.title
        return ui.say(f"Step {steps.index(step) + 1:,}: {title}")
    if ui.state.since:
        return ui.say(f"You have viewed what changed. {ui.keys.label('since')} shows it all again.")
    if ui.state.commit:
        return ui.say(f"You have viewed this commit. {ui.keys.label('next-commit')} goes on.")
    verdict = verdict_of(ui.state.generation, ui.review.reading.dismissed)
    return ui.say(f"You have viewed all that is not noise. {verdict.words}: {verdict.reason}.")


def _page_or_mark(ui: ReviewController, hunks: Sequence[str]) -> bool:
    """Marks the hunks that have been on screen whole, up to the first that has not.

    That one it scrolls on through, and then it returns False. Unseen noise is passed over.
    """
    panes, by_hunk, seen, is_done = ui.panes, ui.state.change.by_hunk, [], True
    for hunk in hunks:
        if hunk in ui.review.reading.viewed or hunk not in by_hunk:
            continue
        if not (unseen := panes.diff.unseen(hunk)):
            seen.append(hunk)
        elif hunk in panes.progress.step_of or (panes.in_diff and panes.diff.on_code):
            panes.focus_diff(panes.in_diff or not panes.is_side_by_side)
            panes.diff.read_on(hunk, unseen[0])
            left = counted(len(unseen), "changed line")
            ui.say(f"{left} to read in this hunk. {ui.keys.label('toggle-viewed')} marks it now.")
            is_done = False
            break
    if seen:
        seen = _with_completed(ui, seen)
        api.mark_viewed(ui.session, seen)
        unmark = partial(api.mark_viewed, ui.session, seen, viewed=False)
        ui.undo_stack.append(("Marked as not viewed.", unmark))
    return is_done


def toggle_viewed(ui: ReviewController) -> None:
    if not (hunks := _hunks_under_cursor(ui)):
        raise RennetError("Move onto a hunk, a file or a step first.")
    viewed = not ui.review.reading.viewed.issuperset(hunks)
    api.mark_viewed(ui.session, _with_completed(ui, hunks), viewed)


def list_unexplained(ui: ReviewController) -> None:
    generation = ui.state.generation
    by_hunk, states = generation.change.by_hunk, generation.hunk_states

    def row(key: str) -> Row:
        file, hunk = by_hunk[key]
        detail = f"  +{hunk.additions} −{hunk.deletions}  {hunk.heading or file.note}"
        text = line(hunk_anchor(file, hunk).place) + line(detail, MUTED)
        return Row(text, line(f"{states[key]:<12}", WARN), lines=1)

    keys = [key for wanted in ("unexplained", "unread") for key in states if states[key] == wanted]
    options = LazyList(lambda key: Option(key, row, f"{states[key]} {by_hunk[key][0].path}"), keys)
    if not options:
        return ui.say("Every hunk is explained or noise.")
    chooser = Chooser("Unexplained and unread hunks", options)
    return ui.open(chooser, lambda key: jump(ui, hunk_anchor(*by_hunk[key])))


def search(ui: ReviewController) -> None:
    def start(query: str) -> None:
        ui.search_text = query or ui.search_text
        remember_place(ui)
        step_match(ui, 1)

    ui.open(Prompt("Search the change and the boards", placeholder=ui.search_text), start)


def step_match(ui: ReviewController, step: int) -> None:
    """Goes to the next match: through the diff, on into the boards and asks, and round again."""
    if not ui.search_text:
        raise RennetError(f"Press {ui.keys.label('search')} to say what to look for.")
    panes, query, backwards = ui.panes, ui.search_text, step < 0
    if panes.in_diff and panes.diff.find(query, backwards):
        return
    listed = _searchable(ui)[::step]
    keys = [key for key, _ in listed]
    start = keys.index(panes.subject) + 1 if not panes.in_diff and panes.subject in keys else 0
    exact = query != query.lower()
    found = [n for n, (_, text) in enumerate(listed) if query in (text if exact else text.lower())]
    if later := [n for n in found if n >= start]:
        panes.open_element(keys[later[0]])
    elif panes.diff.find(query, backwards, restart=True):
        panes.focus_diff()
    elif found:
        panes.open_element(keys[found[0]])
    else:
        raise RennetError(f"Not found: {query}")


def _with_completed(ui: ReviewController, hunks: Sequence[str]) -> list[str]:
    """These hunks, plus any of the whole change that count as read once these edits are."""
    state = ui.state
    if not (state.since and state.is_latest):
        return list(hunks)
    return [*hunks, *completed_by(ui.review.reading, state.generation.change, state.change, hunks)]


def _hunks_under_cursor(ui: ReviewController) -> tuple[str, ...]:
    """The ids of a whole step on the Sequence board, a whole file in the tree, or one hunk."""
    panes, place = ui.panes, ui.panes.diff.selection
    if not panes.in_diff and panes.tab == "sequence":
        element = ui.state.generation.elements.get(ui.panes.subject or "")
        cited = element.live_citations if element else ()
        return tuple(dict.fromkeys(cite.hunk for cite in cited if cite.hunk))
    if not panes.in_diff and panes.tab == "files":
        return panes.files.hunks
    return (place.hunk,) if place and place.hunk else ()


def _searchable(ui: ReviewController) -> list[tuple[str, str]]:
    """The id and text of each element, ask and question, in the order of the tabs."""
    boards, review = ui.state.generation.boards, ui.review
    return [
        *((e.id, _words(e)) for lens in LENSES for e in shown_order(lens, boards[lens])),
        *((ask.id, ask.text) for ask in review.asks.values()),
        *((q.id, f"{q.text}\n{q.answer}") for q in review.reading.questions.values()),
    ]


def _words(e: Element) -> str:
    return "\n".join([e.title, e.text, *e.steps, *e.alternatives, e.affects, e.fix, e.test])
