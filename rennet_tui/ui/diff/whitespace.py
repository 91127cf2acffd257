"""Compares a hunk's lines again while ignoring whitespace, as `git diff -w` does."""

from difflib import SequenceMatcher

from rennet_tui.review.change import Line


def ignoring_whitespace(lines: list[Line]) -> list[tuple[int, Line]]:
    """The lines to show, each with its index in `lines`.

    A line in which only whitespace changed is shown once, as context. No line is left out.
    """
    numbered = list(enumerate(lines))
    olds, news = ([pair for pair in numbered if pair[1].sign in signs] for signs in (" -", " +"))
    before, after = (["".join(line.text.split()) for _, line in side] for side in (olds, news))
    shown: list[tuple[int, Line]] = []
    for tag, a, b, c, d in SequenceMatcher(None, before, after).get_opcodes():
        if tag == "equal":
            for (_, old), (at, new) in zip(olds[a:b], news[c:d], strict=True):
                shown.append((at, Line(" ", old.old, new.new, new.text)))
        else:
            shown += [(at, line._replace(sign="-", new=None)) for at, line in olds[a:b]]
            shown += [(at, line._replace(sign="+", old=None)) for at, line in news[c:d]]
    return min(numbered, shown, key=len)
