"""`doctor` says what works on this machine, and how to mend the rest."""

from argparse import Namespace

from rennet_tui.cli.formats.tables import table
from rennet_tui.cli.output import write_result
from rennet_tui.engine import api


def doctor(args: Namespace) -> None:
    checks, rows = api.check_setup(), []
    for check in checks:
        rows.append(("ok" if check.ok else "no", check.subject, check.detail))
        if check.remedy:
            rows.append(("", "", check.remedy))
    write_result(args.format, table(rows), checks=[check._asdict() for check in checks])
