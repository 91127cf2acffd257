"""Reviews changes that caused real regressions, and prints the findings and the whole bill."""

import argparse
import json
import shlex
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from rennet_tui.review.errors import IncompleteError, RennetError
from tests.evaluation.cases import OUR_CASES, clone_of, read_cases
from tests.evaluation.running import run_case
from tests.evaluation.scoring import METHOD, means
from tests.evaluation.table import report


def parser():
    made = argparse.ArgumentParser(
        prog="python -m tests.evaluation", description=__doc__, epilog=METHOD
    )
    add = made.add_argument
    add("--cases", type=Path, default=OUR_CASES, metavar="FILE", help="laid out as cases.toml is")
    add("--half", choices=("tune", "report"), help="only this half of the cases")
    add("--only", nargs="+", default=[], metavar="NAME", help="only these cases")
    add(
        "--clones",
        type=Path,
        required=True,
        metavar="DIR",
        help="holds a full clone of each project under its name; any that is missing is cloned",
    )
    add(
        "--set",
        action="append",
        default=[],
        metavar="LINE",
        help="a line of config.toml, such as verify=false; your own file is not read",
    )
    add("--jobs", type=int, default=1, metavar="N", help="cases at once (default: 1)")
    add(
        "--keep",
        type=Path,
        metavar="DIR",
        help="save each result as DIR/NAME.json, and rerun no complete one that is there; "
        "use one folder for each set of options",
    )
    add(
        "--wrap",
        type=shlex.split,
        default=[],
        metavar="COMMAND",
        help="a prefix to each `rennet review`, run in the case's repository; {case} is its name",
    )
    add("--format", choices=("text", "json"), default="text")
    add("review_options", nargs="*", metavar="-- OPTION", help="for `rennet review`")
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
    for case in cases:  # before any thread, since several cases share a clone
        clone_of(case, options.clones)
    with ThreadPoolExecutor(options.jobs) as pool:
        return list(pool.map(partial(run_case, options=options), cases))


def main():
    options = parser().parse_args()
    try:
        rows = evaluate(options)
    except (RennetError, OSError) as error:
        print(error, file=sys.stderr)
        return getattr(error, "exit_code", RennetError.exit_code)
    if options.format == "json":
        print(json.dumps({"method": METHOD, "mean": means(rows), "cases": rows}, indent=1))
    else:
        print(report(rows, means(rows)))
    return 0 if all(row["complete"] for row in rows) else IncompleteError.exit_code


if __name__ == "__main__":
    sys.exit(main())
