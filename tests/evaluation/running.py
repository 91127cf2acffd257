"""Builds one case, has `rennet review` read it, and scores the result."""

import json
import os
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

from rennet_tui.review.errors import IncompleteError, RennetError
from tests.benchmarks.real_changes import between, clone
from tests.evaluation.cases import plant
from tests.evaluation.scoring import is_complete, score

RENNET = Path(sysconfig.get_path("scripts")) / "rennet"


def run_case(case, options):
    kept = options.keep and options.keep / f"{case.name}.json"
    with tempfile.TemporaryDirectory(prefix="rennet-") as scratch:
        folder = clone(between(case.package, case.old, case.new), Path(scratch, case.name))
        near = plant(case, folder)
        review = _kept_review(kept)
        if not (review and is_complete(review)):
            review = _review(case, folder, Path(scratch, "home"), options)
            if kept:
                kept.write_text(json.dumps(review, indent=1), encoding="utf-8")
    outcome = "reviewed" if is_complete(review) else f"incomplete: {review['reason'] or 'not run'}"
    print(f"{case.name}: {outcome}", file=sys.stderr)
    return score(case, review, near)


def _kept_review(path):
    try:
        return json.loads(path.read_bytes()) if path and path.exists() else None
    except ValueError:
        raise RennetError(f"{path} is not a review's JSON. Delete it to run the case.") from None


def _review(case, folder, home, options):
    home.mkdir()
    settings = {"investigate": not options.no_tools, "verify": not options.no_verifier}
    lines = (f"{name} = {json.dumps(value)}\n" for name, value in settings.items())
    (home / "config.toml").write_text("".join(lines))
    wrap = [word.replace("{case}", case.name) for word in options.wrap]
    model = ["--model", options.model] if options.model else []
    command = [*wrap, RENNET, "review", "main..change", "--format", "json", *model]
    ran = subprocess.run(
        command,
        cwd=folder,
        env=os.environ | {"RENNET_HOME": str(home)},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
    )
    if options.keep:
        (options.keep / f"{case.name}.log").write_text(ran.stderr, encoding="utf-8")
    try:
        return json.loads(ran.stdout)
    except ValueError:
        said = "\n".join(ran.stderr.splitlines()[-3:])
        error = RennetError if ran.returncode == 2 else IncompleteError
        raise error(
            f"{case.name}: no review was printed (exit {ran.returncode}).\n{said}"
        ) from None
