"""A review as plain text, for a terminal or a log."""

import shutil
import textwrap
from collections.abc import Iterable, Iterator

from rennet_tui.review.asks import Ask
from rennet_tui.review.boards.elements import Element, Lens, shown_order
from rennet_tui.review.boards.generations import Generation
from rennet_tui.review.boards.verdict import Verdict, verdict_of
from rennet_tui.review.pulls import CAUSES, Pull, Thread
from rennet_tui.review.reports import Report, report_on
from rennet_tui.review.rounds import Restoration, open_round, restored_round
from rennet_tui.review.state import Review
from rennet_tui.review.text import counted, first_few, one_line
from rennet_tui.review.threads import raised_findings, shown_asks, thread_tags, thread_text
from rennet_tui.review.wording.document import why_unassessed
from rennet_tui.review.wording.elements import element_details, element_tags
from rennet_tui.review.wording.markdown import places, set_aside
from rennet_tui.review.wording.reports import (
    outcome_word,
    overruling,
    report_notes,
    report_title,
    row_title,
    tally,
)
from rennet_tui.review.wording.rounds import (
    ignored_lines,
    receipt_line,
    restoration_lists,
    round_tally,
)

READING_ORDER: tuple[Lens, ...] = ("design", "sequence", "decisions", "noise", "flagged")
"""Flagged comes last, so that it is still on the terminal beside the verdict."""
PLAIN_KINDS = ("step", "decision", "bug", "noise", "intent")
"""Kinds that their board's name already says."""
WIDEST = 100
PLACES_SHOWN = 12
INDENT = " " * 7


def review_text(review: Review, generation: Generation) -> str:
    blocks = [
        _heading(review, generation),
        *(_board(generation, lens, review) for lens in READING_ORDER),
        _evidence_and_opinions(review, generation.number),
        pull_lines(review),
        _asks(review),
        report_lines(review, generation),
        _footer(review, generation),
    ]
    return "\n\n".join(filter(None, ("\n".join(block) for block in blocks)))


def verdict_line(verdict: Verdict) -> str:
    return f"VERDICT: {verdict.name} ({one_line(verdict.reason)})"


def ask_lines(ask: Ask, pull: Pull | None, *, unfold: bool = False) -> Iterator[str]:
    """An ask, and the replies in the thread that it began."""
    thread = pull and pull.thread_of(ask.id)
    tags = [ask.state, places([ask.anchor], one_line), ask.finding and f"from {ask.finding}"]
    tags += thread_tags(thread, pull, {}) if pull and thread else []
    yield f"  {ask.id:<4} {' · '.join(filter(None, tags))}"
    if ask.anchor.code:
        yield f"{INDENT}> {one_line(ask.anchor.code)}"
    yield from _indented(ask.text)
    if pull and thread:
        yield from _comments(thread, pull, unfold)


def _comments(thread: Thread, pull: Pull, unfold: bool) -> Iterable[str]:
    return _indented(thread_text(thread, pull)) if unfold or not pull.is_folded(thread) else ()


def pull_lines(review: Review, *, asks: bool = False, unfold: bool = False) -> Iterator[str]:
    """The pull request's status, failed checks and threads.

    With `asks`, it includes the threads that asks began. With `unfold`, resolved ones are in full.
    """
    if (pull := review.pull) is None:
        return
    status = ", ".join([pull.state, *pull.approval_labels.values(), pull.checks_label])
    yield one_line(f"{pull.name.capitalize()}  ({status})")
    for trouble in pull.trouble_lines:
        yield from _indented(trouble)
    for check in pull.checks or ():
        if check.state == "failed":
            yield f"  ✗    {one_line(check.name)}"
            if found := pull.diagnoses.get(check.id):
                yield from _indented(f"{found.title}\n{found.text}", f"{CAUSES[found.cause]}: ")
                yield from _indented(places(found.citations, one_line))
    raised = raised_findings(review)
    for thread in pull.threads:
        if not thread.ask:
            key, *tags = thread_tags(thread, pull, raised)
            yield f"  {key} {' · '.join([places([thread.anchor], one_line), *tags])}"
            yield from _comments(thread, pull, unfold)
        elif asks:
            yield from ask_lines(review.asks[thread.ask], pull, unfold=unfold)


def report_lines(review: Review, generation: Generation) -> Iterator[str]:
    """The report on this generation, with the receipt if a round made it, or else an open round."""
    report = report_on(review.reports, generation.number)
    one = review.rounds[report.round - 1] if report and report.round else None
    if generation is review.latest:
        restored = restored_round(review.rounds)
        if unfinished := open_round(review.rounds):
            one, report = unfinished, None
        elif restored and (report is None or (one and one is not restored)):
            one, report = restored, None
    if one:
        yield f"Round {one.number}  ({round_tally(one)})"
        yield f"  {receipt_line(review, one)}"
    elif report:
        yield f"{report_title(report)}  ({tally(report.rows)})"
    if one and one.receipt:
        notes = (one.receipt.detail, _listed(one.receipt.paths), *ignored_lines(one.receipt))
        yield from (INDENT + one_line(note) for note in notes if note)
    if report and not (one and one.undone):
        yield from (f"  {note}" for note in report_notes(review, report))
        yield from _report_rows(review, report)


def _report_rows(review: Review, report: Report) -> Iterator[str]:
    shown = report.rows[: sum(bool(row.ask) for row in report.rows) + PLACES_SHOWN]
    for row in shown:
        state = " · ".join(
            filter(None, [outcome_word(row, shown), overruling(review, report, row)])
        )
        yield f"  {row.ask or '+':<4} [{state}] {row_title(review, row)}"
        notes = (row.reason, _listed(cite.place for cite in row.citations))
        yield from (INDENT + one_line(note) for note in notes if note)
    if more := len(report.rows) - len(shown):
        yield f"  +    and {more:,} more: `rennet show --since`"


def restoration_lines(done: Restoration) -> Iterator[str]:
    """Every file that an undo or redo set aside or left alone."""
    for heading, paths in restoration_lists(done).items():
        yield f"{heading}:"
        yield from (f"  {one_line(path)}" for path in paths)
    yield done.replace(set_aside=()).label  # the heading above has named the folder


def _heading(review: Review, generation: Generation) -> Iterator[str]:
    change = generation.change
    added, removed = sum(f.additions for f in change.files), sum(f.deletions for f in change.files)
    size = f"{counted(len(change.files), 'file')} +{added:,} −{removed:,}"
    which = f"review {review.id}, generation {generation.number}"
    yield "   ".join(filter(None, [one_line(change.title), size, which]))
    if change.base_reason:
        yield one_line(f"Base: {change.base_name}, {change.base_reason}")
    if generation.reuse_label:
        yield generation.reuse_label
    if change.narrowed_by:
        yield f"Narrowed: {counted(change.narrowed_by, 'changed file')} left out"
    for file in change.files:
        if file.withheld:
            yield f"Not sent to a model: {one_line(file.path)} ({file.withheld})"


def _board(generation: Generation, lens: Lens, review: Review) -> Iterator[str]:
    board = generation.boards[lens]
    status = f"{board.status.replace('_', ' ')}: {one_line(board.reason)}"
    if board.status == "ready":
        empty = "" if board.elements else "none found"
        status = board.reason or why_unassessed(generation, lens) or empty
    yield f"{lens.title()}  ({status})" if status else lens.title()
    for element in shown_order(lens, board):
        yield from element_lines(element, review, show_age=generation.number > 1)
    for title in board.left_out:
        yield from _indented(f"left out, since it failed lint: {title}")


def element_lines(element: Element, review: Review, show_age: bool = False) -> Iterator[str]:
    reading = review.reading
    aside = set_aside(element, reading.dismissed)
    yield from _set_aside(element, *aside) if aside else _element(element, show_age)
    if not aside and element.id in reading.dismissals:
        yield from _indented("You dismissed this on other code, so it counts again.")
    if not aside and (dispute := review.agent.dispute_of(element)):
        yield from _indented(f"The agent disputes this: {dispute}")


def _element(element: Element, show_age: bool) -> Iterator[str]:
    kind = [] if element.kind in PLAIN_KINDS else [element.kind]
    tags = " · ".join([*kind, *element_tags(element, show_age=show_age).values()])
    yield from _titled(element, f"[{tags}] " if tags else "")
    if element.citations:
        yield INDENT + places(element.citations, one_line)
    yield from _indented(element.text)
    for number, step in enumerate(element.steps, 1):
        yield from _indented(step, f"{number}. ")
    yield from _indented("; ".join(element.alternatives), "Instead: ")
    for label, text in element_details(element).items():
        yield from _indented(text, f"{label}: ")
    for heading, text in element.proof.listings if element.proof else ():
        yield INDENT + heading
        yield from (f"{INDENT}  | {line}" for line in text.splitlines())


def _set_aside(element: Element, outcome: str, reason: str) -> Iterator[str]:
    proof = f" · {element.proof.label}" if element.proof else ""
    yield from _titled(element, f"[{outcome}{proof}] ")
    yield from _indented(reason)


def _titled(element: Element, mark: str) -> Iterator[str]:
    first, *rest = _indented(one_line(mark + element.title)) or [""]
    yield f"  {element.id:<4} {first.lstrip()}"
    yield from rest


def _evidence_and_opinions(review: Review, number: int) -> Iterator[str]:
    for item in review.evidence:
        if item.generation == number and item.kind == "executed":
            yield f"Executed: {one_line(item.source)} (exit {item.exit_code})"
        elif item.generation == number:
            yield f"The author's claim: {one_line(item.source)}"
    for opinion in review.opinions:
        if opinion.generation == number:
            yield f"Second opinion from {opinion.model}{'' if opinion.matches else ': none found'}"
            for match in opinion.matches:
                seen = [match.first, match.second and match.second.title, match.reason]
                said = " · ".join(part for part in seen if isinstance(part, str) and part)
                yield from _indented(said, f"{match.agreement}: ")


def _asks(review: Review) -> list[str]:
    asks = shown_asks(review)
    return ["Asks", *(line for ask in asks for line in ask_lines(ask, review.pull))] if asks else []


def _footer(review: Review, generation: Generation) -> Iterator[str]:
    yield generation.coverage.label
    own, whole = review.usage(generation.number), review.usage()
    if own != whole:
        yield f"{own.label or 'no tokens'} in this generation; {whole.label} in all"
    elif own.turns:
        yield own.label
    yield verdict_line(verdict_of(generation, review.reading.dismissed))


def _indented(text: str, label: str = "") -> list[str]:
    """Wraps the text, and indents every line so that quoted text cannot pass for the verdict."""
    width = min(max(shutil.get_terminal_size((WIDEST, 0)).columns, 40), WIDEST)
    lines: list[str] = []
    for paragraph in text.splitlines():
        lines += textwrap.wrap(
            paragraph,
            width,
            initial_indent=INDENT + (" " * len(label) if lines else label),
            subsequent_indent=INDENT + " " * len(label),
            break_long_words=False,
            break_on_hyphens=False,
        )
    return lines


def _listed(places: Iterable[str]) -> str:
    return first_few(list(dict.fromkeys(places)), PLACES_SHOWN)
