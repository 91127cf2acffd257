"""A small pull request that several tests review."""

LINES = [f"value_{n} = {n}" for n in range(1, 61)]


def source(**edits):
    """Sixty lines, with `line_N=text` in place of line N. None removes it."""
    lines = (edits.get(f"line_{n}", text) for n, text in enumerate(LINES, 1))
    return "".join(f"{text}\n" for text in lines if text is not None)


BEFORE = {"retry.py": source(), "other.py": "untouched = True\n"}
EDITS = {"line_10": "timers.add(job)", "line_40": "limit = 0"}
AFTER = {"retry.py": source(**EDITS)}
"""The forge shows lines 7-13 and 37-43."""
