"""The scores as text: a row for each case, the totals, and the findings for a person to judge."""

from rennet_tui.review.text import one_line
from tests.evaluation.scoring import METHOD

FIGURES = {"precision": "precision", "recall": "recall", "recall_elsewhere": "caller/twin recall"}


def text_lines(rows, totals):
    width = max(len(row["name"]) for row in [*rows, {"name": "total"}])

    def line(name, planted, recall, precision, sent, output, dollars):
        figures = f"{recall:>13}{precision:>13}{sent:>11}{output:>9}{dollars:>10}"
        return f"{name:<{width}}  {planted:<11}{figures}"

    yield line("case", "planted", "recall", "precision", "tokens in", "out", "dollars")
    for row in rows:
        planted = "caller/twin" if row["elsewhere"] else "in the diff" if row["bug"] else "nothing"
        yield line(row["name"], planted, *_cells(row)) + "  incomplete" * (not row["complete"])
    yield line("total", "", *_cells(totals))

    yield ""
    for stage in ("standing", "before_verifier"):
        figures = totals[stage]
        shares = ", ".join(f"{label} {_share(figures[name])}" for name, label in FIGURES.items())
        blocking = f"blocking on clean cases {figures['blocking_on_clean']}"
        yield f"{stage.replace('_', ' ').capitalize()}: {shares}, {blocking}"
    for heading, hit in (("Hits", True), ("Not hits", False)):
        listed = [
            _finding(row, one) for row in rows for one in row["findings"] if one["hit"] == hit
        ]
        yield from ("", f"{heading}:", *(listed or ["  none"]))
    yield from ("", METHOD)


def _cells(row):
    usage, figures = row["usage"], row["standing"]
    return (
        _share(figures["recall"]),
        _share(figures["precision"]),
        f"{usage['total_tokens'] - usage['output_tokens']:,}",
        f"{usage['output_tokens']:,}",
        "unknown" if usage["usd"] is None else f"${usage['usd']:.3f}",
    )


def _share(figure):
    return f"{figure['count']}/{figure['of']} {figure['share']:.0%}" if figure["of"] else "-"


def _finding(row, finding):
    marks = "".join(f" ({mark})" for mark in ("blocks", "refuted") if finding[mark])
    return f"  {row['name']}{marks}: {one_line(finding['title'])}"
