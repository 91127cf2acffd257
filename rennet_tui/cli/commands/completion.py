"""`completion` prints a shell's completion script."""

from argparse import Namespace

import shtab

from rennet_tui.cli.output import write_trusted
from rennet_tui.cli.parser import whole_parser


def completion(args: Namespace) -> None:
    write_trusted(shtab.complete(whole_parser(shtab.FILE), args.shell))
