"""Fills in a repository's pull request template with the drafted description."""

import re
from collections.abc import Mapping

SUMMARY = "Summary"
HEADINGS = {
    "Compatibility": r"breaking|compatib|migration",
    "Still open": r"known (issue|problem)|limitation|to.?do|follow.?up|open question",
    "Reading order": r"reading order|how to review|review(er)?s?'? (guid|note)|for (the )?reviewer",
    "Decisions": r"decision|design|approach|implementation|alternative",
    SUMMARY: r"summary|descri|overview|^what|^why|purpose|motivation|^(proposed )?changes",
}
"""By drafted section, a pattern for the headings in a template that ask for it."""
_HEADING = re.compile(
    r"<!--.*?-->|^```.*?^```|^(?P<heading>#{1,6} [^\n]*|\*\*[^\n]+\*\*:?)[ \t]*$",
    re.MULTILINE | re.DOTALL,
)
_CHECKBOX = re.compile(r"^\s*[-*] \[[ xX]\]", re.MULTILINE)


def fill_template(template: str, sections: Mapping[str, str]) -> str:
    """Puts each section, by its name, under the template's heading for it.

    A section that has no heading there follows the summary, and with no heading for that, they all
    go first. Nothing in the template is removed, and no box is ticked.
    """
    template = template.replace("\r\n", "\n").removeprefix("\ufeff")
    starts = [found.start() for found in _HEADING.finditer(template) if found["heading"]]
    blocks = [template[a:b] for a, b in zip([0, *starts], [*starts, None], strict=True)]
    places: dict[str, int] = {}
    for number, block in enumerate(blocks[1:], 1):
        heading = block.partition("\n")[0].strip("#* :").lower()
        names = (name for name, pattern in HEADINGS.items() if re.search(pattern, heading))
        if (name := next(names, None)) and not _CHECKBOX.search(block):
            places.setdefault(name, number)
    first: list[str] = []
    filled = [[block.strip()] for block in blocks]
    for name, text in sections.items():
        home = filled[places[SUMMARY]] if SUMMARY in places else first
        if name in places:
            filled[places[name]].append(text)
        elif text:
            home.append(text if name == SUMMARY else f"## {name}\n\n{text}")
    return "\n\n".join(text for texts in (first, *filled) for text in texts if text)
