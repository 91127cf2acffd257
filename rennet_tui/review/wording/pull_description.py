"""Writes a new pull request's title and description from the boards, with no model call."""

from collections.abc import Container, Iterable
from typing import NamedTuple

from rennet_tui.review.boards.elements import Element, Lens
from rennet_tui.review.boards.generations import Generation
from rennet_tui.review.boards.verdict import open_findings
from rennet_tui.review.bounds import bound
from rennet_tui.review.change import COMMIT_SOURCE
from rennet_tui.review.errors import RennetError
from rennet_tui.review.text import defused, markdown_text, one_line
from rennet_tui.review.wording.markdown import code
from rennet_tui.review.wording.pull_template import SUMMARY, fill_template

SECTION_BYTES = 8000
TITLE_CHARACTERS = 256
PATHS_PER_ITEM = 3


class Description(NamedTuple):
    title: str
    body: str

    @property
    def sheet(self) -> str:
        """The title, a blank line and the body, for the user to edit as one text."""
        return f"{self.title}\n\n{self.body}\n"


def read_sheet(sheet: str) -> Description:
    """Splits an edited `Description.sheet` into title and body again. Refuses an empty one."""
    title, _, body = sheet.strip().partition("\n")
    if not title:
        raise RennetError("The title is empty, so nothing was pushed or opened.")
    return Description(title.strip(), body.strip())


def describe(generation: Generation, dismissed: Container[str], template: str = "") -> Description:
    def drafted(lens: Lens, *kinds: str) -> list[Element]:
        return [
            element
            for element in generation.boards[lens].elements
            if element.kind in kinds and element.origin == "model" and not element.stale
        ]

    change, values = generation.change, drafted("design", "value")
    messages = [said.text for said in change.intent if said.source.startswith(COMMIT_SOURCE)]
    subjects = [message.partition("\n")[0] for message in messages]
    if values:
        title = defused(values[0].title, values[0].title)
        summary = [markdown_text(value.text or value.title) for value in values]
    else:
        title = subjects[0] if subjects else change.head_name
        summary = [messages[0].partition("\n")[2].strip()] if len(messages) == 1 else []
    listed = [] if values or len(messages) < 2 else [f"- {markdown_text(s)}" for s in subjects]
    gaps = drafted("design", "unmet", "partial", "open") + open_findings(generation, dismissed)
    sections = {
        SUMMARY: "\n\n".join(summary),
        "Commits": _bounded(listed),
        "Reading order": _bounded(_items(drafted("sequence", "step"), "1.", paths=True)),
        "Decisions": _bounded(_items(drafted("decisions", "decision"))),
        "Compatibility": _bounded(_items(drafted("decisions", "compat"))),
        "Still open": _bounded(_items(gaps, paths=True)),
    }
    title = one_line(" ".join(title.split()))[:TITLE_CHARACTERS]
    return Description(title, fill_template(template, sections))


def _items(elements: Iterable[Element], mark: str = "-", paths: bool = False) -> list[str]:
    items = []
    for element in elements:
        cited = list(dict.fromkeys(cite.path for cite in element.citations)) if paths else []
        where = ", ".join(map(code, cited[:PATHS_PER_ITEM]))
        if len(cited) > PATHS_PER_ITEM:
            where += ", …"
        words = [
            f"{mark} **{markdown_text(element.title)}**",
            where and f"({where})",
            markdown_text(element.text),
            "(inferred)" if element.inferred else "",
        ]
        items.append(" ".join(filter(None, words)))
    return items


def _bounded(items: list[str]) -> str:
    return bound(items, limit=SECTION_BYTES, noun="items").text if items else ""
