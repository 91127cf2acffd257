"""Measures precision, recall, tokens and dollars on real changes, some with a planted bug."""

import argparse
import json
import shlex
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from rennet_tui.review.errors import IncompleteError, RennetError
from tests.evaluation.cases import OUR_CASES, read_cases
from tests.evaluation.running import run_case
from tests.evaluation.scoring import METHOD, total
from tests.evaluation.table import text_lines


def parser():
    made = argparse.ArgumentParser(
        prog="python -m tests.evaluation", description=__doc__, epilog=METHOD
    )
    add = made.add_argument
    add("--cases", type=Path, default=OUR_CASES, metavar="FILE", help="laid out as cases.toml is")
    add("--half", choices=("tune", "report"), help="only this half of the cases")
    add("--only", nargs="+", default=[], metavar="NAME", help="only these cases")
    add("--no-tools", action="store_true", help="set investigate = false")
    add("--no-verifier", action="store_true", help="set verify = false")
    add("--model", metavar="SPEC", help="as for rennet; your config.toml is not read")
    add("--jobs", type=int, default=1, metavar="N", help="cases at once (default: 1)")
    add(
        "--keep",
        type=Path,
        metavar="DIR",
        help="save each review as DIR/NAME.json and its standard error as DIR/NAME.log, and "
        "rerun no complete one that is there; use one folder for each set of options",
    )
    add(
        "--wrap",
        type=shlex.split,
        default=[],
        metavar="COMMAND",
        help="a prefix to each `rennet review`, run in the case's repository; {case} is its name",
    )
    add("--format", choices=("text", "json"), default="text")
    return made


def evaluate(options):
    if options.jobs < 1:
        raise RennetError("--jobs must be 1 or more.")
    cases = [case for case in read_cases(options.cases) if options.half in (None, case.half)]
    names = [case.name for case in cases]
    if unknown := [name for name in options.only if name not in names]:
        raise RennetError(f"No case {unknown[0]} here. Choose from: {' '.join(names)}")
    cases = [case for case in cases if case.name in (options.only or names)]
    if not cases:
        raise RennetError(f"{options.cases} has no such cases.")
    if options.keep:
        options.keep.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(options.jobs) as pool:
        return list(pool.map(partial(run_case, options=options), cases))


def main():
    options = parser().parse_args()
    try:
        rows = evaluate(options)
    except (RennetError, OSError) as error:
        print(error, file=sys.stderr)
        return getattr(error, "exit_code", RennetError.exit_code)
    totals = total(rows)
    if options.format == "json":
        print(json.dumps({"method": METHOD, "total": totals, "cases": rows}, indent=1))
    else:
        print("\n".join(text_lines(rows, totals)))
    return IncompleteError.exit_code if totals["incomplete"] else 0


if __name__ == "__main__":
    sys.exit(main())
