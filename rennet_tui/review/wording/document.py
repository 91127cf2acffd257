"""The review document: nine sections of Markdown, composed from the boards with no model."""

from collections.abc import Iterator

from rennet_tui.review.boards.elements import Element, Lens, shown_order
from rennet_tui.review.boards.generations import Generation
from rennet_tui.review.boards.verdict import open_findings, verdict_of
from rennet_tui.review.state import Review
from rennet_tui.review.text import counted, fenced, first_few, markdown_text, visible
from rennet_tui.review.wording.markdown import (
    bullet,
    bullets,
    code,
    finding_blocks,
    match_bullet,
    sentence,
    set_aside_blocks,
)

FILES_NAMED = 12
COMMIT_DIGITS = 12


def review_document(review: Review, generation: Generation) -> str:
    """The whole review as Markdown that is safe to render or print. It ends with the verdict."""
    reader = _Sections(review, generation)
    sections = {
        "What was reviewed": reader.scope(),
        "Value and shape": reader.value(),
        "Confirmed bugs": reader.bugs(),
        "Sensitive surfaces": reader.surfaces(),
        "Complexity": reader.listed("flagged", "complexity"),
        "Evidence and its limits": reader.evidence(),
        "Requested tests": reader.tests(),
        "Compatibility": reader.listed("decisions", "compat"),
        "Minor notes": reader.listed("flagged", "note"),
    }
    blocks = [f"# Review of {markdown_text(generation.change.title) or 'a patch'}"]
    for number, (title, body) in enumerate(sections.items(), 1):
        blocks += [f"## {number}. {title}", *filter(None, body)]
    verdict = verdict_of(generation, review.reading.dismissed)
    return "\n\n".join([*blocks, f"VERDICT: {verdict.name} ({markdown_text(verdict.reason)})"])


def why_unassessed(generation: Generation, lens: Lens) -> str:
    """Why an empty board does not mean "none found". Empty once its seat has read everything."""
    board = generation.boards[lens]
    if board.status != "ready":
        return board.reason or board.status.replace("_", " ")
    if large := sum(file.withheld == "too large" for file in generation.change.files):
        return f"{counted(large, 'file')} too large to read"
    return ""


class _Sections:
    """Writes the document's sections, a method for each, as blocks of Markdown."""

    def __init__(self, review: Review, generation: Generation) -> None:
        self._review = review
        self._generation = generation
        self._dismissed = review.reading.dismissed
        self._findings = open_findings(generation, self._dismissed)

    def scope(self) -> Iterator[str]:
        change, pull = self._generation.change, self._review.pull
        added = sum(file.additions for file in change.files)
        removed = sum(file.deletions for file in change.files)
        rows = (
            [f"{pull.noun.capitalize()} {pull.number}: {markdown_text(pull.title)}"] if pull else []
        )
        if change.head:
            extra = ", with uncommitted work" if change.uncommitted else ""
            rows.append(f"Head: {_commit(change.head, change.head_name)}{extra}")
        if change.base:
            target = self._review.target
            merged = target.kind in ("branch", "pull") or "..." in target.spec
            name = "Merge base" if merged else "Base"
            why = f", {markdown_text(change.base_reason)}" if change.base_reason else ""
            rows.append(f"{name}: {_commit(change.base, change.base_name)}{why}")
        rows.append(f"{counted(len(change.files), 'file')}, +{added:,} −{removed:,}")
        rows.append(f"Coverage: {self._generation.coverage.label}")
        rows += self._not_read()
        spend = self._review.usage().label
        which = f"Review {code(self._review.id)}, generation {self._generation.number}"
        yield bullets([*rows, f"{which}: {markdown_text(spend)}" if spend else which])

    def value(self) -> Iterator[str]:
        yield self._bullets("design", "value")
        if intent := self._standing("design", "intent"):
            yield "The author's stated intent:"
            yield bullets([markdown_text(element.title) for element in intent])
        if requirements := self._standing("design", "unmet", "partial", "met"):
            yield "### Requirements"
            yield bullets([bullet(one, mark=one.kind) for one in requirements])
        if choices := self._bullets("decisions", "decision"):
            yield from ("### What the author chose", choices)
        yield "### Decisions left to maintainers"
        yield from self.listed("design", "open")
        yield "### Where the description and the code disagree"
        yield from self.listed("design", "mismatch")

    def bugs(self) -> Iterator[str]:
        yield self._caveat("flagged", found=bool(self._findings))
        for finding in self._findings:
            yield from finding_blocks(finding)
        flagged = shown_order("flagged", self._generation.boards["flagged"])
        yield from set_aside_blocks(flagged, self._dismissed)

    def surfaces(self) -> Iterator[str]:
        """The sensitive surfaces, even dismissed ones, since the verdict still counts them."""
        surfaces = [e for e in self._generation.boards["flagged"].elements if e.kind == "sensitive"]
        if surfaces:
            yield "Each of these needs a human."
            yield bullets([bullet(surface) for surface in surfaces])
        yield self._caveat("flagged", found=bool(surfaces))

    def evidence(self) -> Iterator[str]:
        number = self._generation.number
        items = [item for item in self._review.evidence if item.generation == number]
        if self._generation.boards["flagged"].covered:
            yield "A traced finding comes from a model reading the code, not from running it."
        else:
            yield "No model has read this change for faults. Only rules were applied."
        if tried := [one.id for one in self._generation.elements.values() if one.was_tried]:
            yield f"Rennet ran a script in a sandbox for {', '.join(tried)}."
        elif not any(item.kind == "executed" for item in items):
            yield "Rennet ran no test or other command on this change."
        for item in items:
            if item.kind == "executed":
                ending = "no exit code" if item.exit_code is None else f"exit {item.exit_code}"
                yield f"Executed by Rennet: {code(item.source)}, {ending}."
            else:
                yield f"The author's claim, which Rennet did not check: {code(item.source)}."
            yield fenced(visible(item.output).rstrip("\n"), "text") if item.output.strip() else ""
        for opinion in self._review.opinions:
            if opinion.generation == number:
                yield f"Second opinion, from {code(opinion.model)}:"
                yield bullets([match_bullet(match) for match in opinion.matches]) or "None found."
        for lens, board in self._generation.boards.items():
            if board.left_out:
                yield f"{lens.title()} left these out, since they failed lint after their repair:"
                yield bullets([markdown_text(title) for title in board.left_out])

    def tests(self) -> Iterator[str]:
        rows = [
            f"{sentence(finding.test)} Catches {finding.id}: {sentence(finding.title)}"
            for finding in self._findings
            if finding.test
        ]
        rows += [bullet(test) for test in self._standing("flagged", "test")]
        yield bullets(rows)
        yield self._caveat("flagged", found=bool(rows))

    def listed(self, lens: Lens, kind: str) -> Iterator[str]:
        rows = self._bullets(lens, kind)
        yield rows
        yield self._caveat(lens, found=bool(rows))

    def _not_read(self) -> Iterator[str]:
        change, states = self._generation.change, self._generation.hunk_states
        reasons: dict[str, list[str]] = {}
        for file in change.files:
            if file.withheld:
                reasons.setdefault(f"Not sent to a model ({file.withheld})", []).append(file.path)
            elif file.noise:
                rule = markdown_text(file.noise)
                reasons.setdefault(f"Not read, as noise by rule ({rule})", []).append(file.path)
            elif any(states[hunk.id] == "unread" for hunk in file.hunks):
                reasons.setdefault("Not read, in whole or in part", []).append(file.path)
        for reason, paths in reasons.items():
            yield f"{reason}: {first_few([code(path) for path in paths], FILES_NAMED)}"
        if change.narrowed_by:
            yield f"Narrowed: {counted(change.narrowed_by, 'more changed file')} left out"

    def _standing(self, lens: Lens, *kinds: str) -> list[Element]:
        return [
            element
            for element in shown_order(lens, self._generation.boards[lens])
            if element.kind in kinds
            and not element.is_ruled_out
            and element.id not in self._dismissed
        ]

    def _bullets(self, lens: Lens, kind: str) -> str:
        return bullets([bullet(element) for element in self._standing(lens, kind)])

    def _caveat(self, lens: Lens, found: bool) -> str:
        reason = markdown_text(
            why_unassessed(self._generation, lens).partition(". ")[0].rstrip(".")
        )
        if not reason:
            return "" if found else "None found."
        return f"{'Otherwise not' if found else 'Not'} assessed ({reason})."


def _commit(commit: str, name: str) -> str:
    short = code(commit[:COMMIT_DIGITS])
    return short if commit.startswith(name) else f"{short} ({markdown_text(name)})"
