"""Rebuilds one case, has `rennet review` read it, and scores the result."""

import json
import os
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

from rennet_tui.review.errors import IncompleteError, RennetError
from tests.evaluation.cases import clone_of, mended_paths, rebuild
from tests.evaluation.scoring import is_complete, score

RENNET = Path(sysconfig.get_path("scripts")) / "rennet"


def run_case(case, options):
    clone = clone_of(case, options.clones)
    kept = options.keep and options.keep / f"{case.name}.json"
    result = _kept_result(kept)
    if not (result and is_complete(result["review"])):
        with tempfile.TemporaryDirectory(prefix="rennet-") as scratch:
            rebuild(case, clone, Path(scratch, case.name))
            result = _review(case, Path(scratch, case.name), Path(scratch, "home"), options)
        if kept:
            kept.write_text(json.dumps(result, indent=1), encoding="utf-8")
    outcome = "reviewed" if is_complete(result["review"]) else "incomplete"
    print(f"{case.name}: {outcome}", file=sys.stderr)
    return score(case, result["review"], result["usage"], mended_paths(case, clone))


def _kept_result(path):
    try:
        return json.loads(path.read_bytes()) if path and path.exists() else None
    except ValueError:
        raise RennetError(f"{path} is not JSON. Delete it to run the case.") from None


def _review(case, folder, home, options):
    """What `rennet review` and `rennet usage` print, as JSON."""
    home.mkdir()
    (home / "config.toml").write_text("".join(f"{line}\n" for line in options.set))

    def printed(*command):
        ran = subprocess.run(
            [*command, "--format", "json"],
            cwd=folder,
            env=os.environ | {"RENNET_HOME": str(home)},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
        )
        try:
            return json.loads(ran.stdout)
        except ValueError:
            said = "\n".join(ran.stderr.splitlines()[-3:])
            error = RennetError if ran.returncode == 2 else IncompleteError
            raise error(f"{case.name}: no JSON (exit {ran.returncode}).\n{said}") from None

    wrap = [word.replace("{case}", case.name) for word in options.wrap]
    review = printed(*wrap, RENNET, "review", "main..change", *options.review_options)
    return {"review": review, "usage": printed(RENNET, "usage", "--by", "seat")}
