"""Gathers every module's subcommands, and reads a command line with them.

To add a subcommand, give its module a `declare(commands)` that calls `options.add_command`, and
list the module here. At its top such a module imports only `options`, `output` and the standard
library: `--help` must not wait for pydantic or the engine.
"""

from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter
from collections.abc import Iterator, Sequence
from importlib import import_module
from itertools import takewhile
from typing import NoReturn

from rennet_tui.cli.options import Commands
from rennet_tui.review.errors import RennetError

MODULES = (
    "screen",
    "reviews",
    "plans",
    "asks",
    "rounds",
    "pulls",
    "stored",
    "usage",
    "machine",
)
DEFAULT_COMMAND = "open"

USAGE = "rennet [TARGET] [OPTION...] [-- PATH...]\n       rennet COMMAND ..."
DESCRIPTION = "Understand, judge and fix a code change, in the terminal."
EPILOG = """\
examples:
  rennet                             this branch, with uncommitted work, on screen
  rennet main..feature -- src        only what changed under src/
  rennet --pr 7                      a pull request, without checking it out
  git diff | rennet --patch -        any unified diff
  rennet review --fail-on high       headless, for a script or CI
  rennet show --format markdown      the last review, as a document
  rennet ask add a.py:42 "Cancel it" && rennet round

exit codes:
  0 done   1 a finding at or above --fail-on   2 a wrong call   3 incomplete

`rennet open --help` lists the targets, and `rennet COMMAND --help` a command's options."""


class Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise RennetError(f"{message}. See `{self.prog} --help`.")


def build() -> tuple[ArgumentParser, Commands]:
    parser = Parser(
        prog="rennet",
        usage=USAGE,
        description=DESCRIPTION,
        epilog=EPILOG,
        formatter_class=RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="store_true", help="print the version")
    commands: Commands = parser.add_subparsers(  # type: ignore[assignment]
        title="commands", metavar="COMMAND", prog="rennet"
    )
    for name in MODULES:
        import_module(f"rennet_tui.cli.{name}").declare(commands)
    return parser, commands


def parse(argv: Sequence[str]) -> Namespace:
    """`args.run(args)` carries the command out. `args.paths` is what followed a target's `--`."""
    parser, commands = build()
    words = list(argv)
    if words[:1] == ["--version"]:
        return Namespace(run=_print_version)
    if words[:1] in (["-h"], ["--help"], ["help"]):
        return parser.parse_args([*words[1:] * (words[0] == "help"), "--help"])
    command = _take_command(words, commands) or _default_command(words, commands)
    if group := command.get_default("group"):
        command = _take_command(words, group) or command
    args = Namespace()
    if command.get_default("paths") is not None and "--" in words:
        split = words.index("--")
        words, args.paths = words[:split], tuple(words[split + 1 :])
    if "--" in words or command.get_default("group"):  # neither can be intermixed
        return command.parse_args(words, args)
    return command.parse_intermixed_args(words, args)


def _take_command(words: list[str], commands: Commands) -> ArgumentParser | None:
    """Removes the first word that is not an option or its value, if it names a command."""
    takes_value = set(_valued_options(commands))
    for at, word in enumerate(words):
        if word == "--":
            break
        if not word.startswith("-") and not (at and words[at - 1] in takes_value):
            return commands.choices[words.pop(at)] if word in commands.choices else None
    return None


def _default_command(words: Sequence[str], commands: Commands) -> ArgumentParser:
    screen, headless = (commands.choices[name] for name in (DEFAULT_COMMAND, "review"))
    flags = {word.partition("=")[0] for word in takewhile("--".__ne__, words)}
    if misplaced := (flags - _flags(screen)) & _flags(headless):
        raise RennetError(f"{min(misplaced)} is not for the screen. Use it with `rennet review`.")
    return screen


def _flags(command: ArgumentParser) -> set[str]:
    return {flag for action in command._actions for flag in action.option_strings}


def _valued_options(commands: Commands) -> Iterator[str]:
    for command in commands.choices.values():
        for action in command._actions:
            yield from action.option_strings if action.nargs is None else ()
        if group := command.get_default("group"):
            yield from _valued_options(group)


def _print_version(_: Namespace) -> None:
    from importlib.metadata import version

    from rennet_tui.cli.output import write

    write(f"rennet {version('rennet-tui')}")
