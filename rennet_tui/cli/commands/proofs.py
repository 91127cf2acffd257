"""`prove` runs a script for each finding, and prints what came of it."""

from argparse import Namespace
from pathlib import Path

from rennet_tui.cli.formats.json import element_json, usage_json
from rennet_tui.cli.formats.text import element_lines
from rennet_tui.cli.inputs import session_from, typed_text
from rennet_tui.cli.output import write_result
from rennet_tui.cli.progress import run_with_progress
from rennet_tui.engine import api
from rennet_tui.review.errors import IncompleteError, RennetError


def prove(args: Namespace) -> int:
    script = None if args.script is None else _read_script(args.script)
    session = session_from(args)
    findings = run_with_progress(session, api.prove(session, args.findings, script))
    review = session.review
    lines = [line for finding in findings for line in element_lines(finding, review)]
    write_result(
        args.format,
        "\n".join([*(lines or ["No finding needs a proof."]), review.usage().label]).rstrip(),
        review_id=review.id,
        findings=[element_json(finding) for finding in findings],
        review_usage=usage_json(review.usage()),
    )
    return 0 if all(finding.was_tried for finding in findings) else IncompleteError.exit_code


def _read_script(name: str) -> str:
    try:
        return typed_text(name) if name == "-" else Path(name).read_text("utf-8-sig", "replace")
    except OSError as error:
        raise RennetError(f"Cannot read the script {name}: {error.strerror}.") from error
