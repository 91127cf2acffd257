"""Reads a command line with argparse, and runs the command that it names."""

from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter
from collections.abc import Iterator, Mapping, Sequence
from importlib import import_module
from itertools import takewhile
from typing import Any, NoReturn

from rennet_tui.cli import arguments
from rennet_tui.cli.arguments import COMMANDS, DEFAULT_COMMAND, Command
from rennet_tui.cli.options import TARGET, Option
from rennet_tui.cli.output import write
from rennet_tui.review.errors import RennetError


class Parser(ArgumentParser):
    """Takes no abbreviations, keeps the help's line breaks, and raises a wrong call."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(
            **settings, formatter_class=RawDescriptionHelpFormatter, allow_abbrev=False
        )

    def error(self, message: str) -> NoReturn:
        raise RennetError(f"{message}. See `{self.prog} --help`.")


def run_command(argv: Sequence[str]) -> int:
    """Gives the exit code. Only the chosen command's module is imported."""
    words = list(argv)
    if words[:1] == ["--version"]:
        from importlib.metadata import version

        write(f"rennet {version('rennet-tui')}")
        return 0
    if words[:1] in (["-h"], ["--help"], ["help"]):
        topic = words[1:] if words[0] == "help" else []
        whole_parser().parse_args([*topic, "--help"])  # prints the help, and raises SystemExit
    command, args = _parse(words)
    module, function = command.function.split(".")
    run = getattr(import_module(f"rennet_tui.cli.commands.{module}"), function)
    return int(run(args) or 0)


def whole_parser(file_completer: object = None) -> ArgumentParser:
    """A parser of all commands, for the help. With a shtab completer, for shell completion."""
    parser = Parser(
        prog="rennet",
        usage=arguments.USAGE,
        description=arguments.DESCRIPTION,
        epilog=arguments.EPILOG,
    )
    parser.add_argument("--version", action="store_true", help="print the version")
    _add_subcommands(parser, COMMANDS, file_completer)
    if file_completer:  # the default command's flags may follow `rennet` itself
        flags = [option for option in COMMANDS[DEFAULT_COMMAND].options if option is not TARGET]
        _add_options(parser, flags, file_completer)
    return parser


def _parse(words: list[str]) -> tuple[Command, Namespace]:
    """`args.paths` is what followed a target's `--`."""
    name = _take_command(words, COMMANDS) or _default_command(words)
    command = COMMANDS[name]
    if command.subcommands and (subcommand := _take_command(words, command.subcommands)):
        name, command = f"{name} {subcommand}", command.subcommands[subcommand]
    parser, args = Parser(prog=f"rennet {name}"), Namespace(paths=())
    _declare(parser, command)
    if TARGET in command.options and "--" in words:
        split = words.index("--")
        words, args.paths = words[:split], tuple(words[split + 1 :])
    if "--" in words or command.subcommands:  # argparse can intermix neither
        return command, parser.parse_args(words, args)
    return command, parser.parse_intermixed_args(words, args)


def _take_command(words: list[str], commands: Mapping[str, Command]) -> str | None:
    """Removes the first word that is not an option or its value, if it names a command."""
    takes_value = {option.name for option in _all_options(commands) if option.takes_value}
    for at, word in enumerate(takewhile("--".__ne__, words)):
        if not word.startswith("-") and not (at and words[at - 1] in takes_value):
            return words.pop(at) if word in commands else None
    return None


def _default_command(words: Sequence[str]) -> str:
    screen, headless = (
        {option.name for option in COMMANDS[name].options} for name in (DEFAULT_COMMAND, "review")
    )
    flags = {word.partition("=")[0] for word in takewhile("--".__ne__, words)}
    if misplaced := flags & (headless - screen):
        raise RennetError(f"{min(misplaced)} is not for the screen. Use it with `rennet review`.")
    return DEFAULT_COMMAND


def _all_options(commands: Mapping[str, Command]) -> Iterator[Option]:
    for command in commands.values():
        yield from command.options
        yield from _all_options(command.subcommands or {})


def _declare(parser: ArgumentParser, command: Command, file_completer: object = None) -> None:
    parser.description = f"{command.summary[0].upper()}{command.summary[1:]}."
    parser.epilog = "\n  ".join(["examples:", *command.examples]) if command.examples else ""
    if TARGET in command.options:
        parser.usage = "%(prog)s [TARGET] [OPTION...] [-- PATH...]"
        parser.epilog = f"{arguments.TARGETS_HELP}\n\n{parser.epilog}"
    _add_options(parser, command.options, file_completer)
    if command.subcommands:
        _add_subcommands(parser, command.subcommands, file_completer)


def _add_subcommands(
    parser: ArgumentParser, commands: Mapping[str, Command], file_completer: object
) -> None:
    group = parser.add_subparsers(
        title="commands", metavar="COMMAND", prog=parser.prog, required=True
    )
    for name, command in commands.items():
        _declare(group.add_parser(name, help=command.summary), command, file_completer)


def _add_options(parser: ArgumentParser, options: Sequence[Option], file_completer: object) -> None:
    group_names = dict.fromkeys(option.one_of for option in options if option.one_of)
    groups = {name: parser.add_mutually_exclusive_group() for name in group_names}
    for option in options:
        action = groups.get(option.one_of, parser).add_argument(option.name, **option.settings)
        if file_completer and action.metavar == "FILE":
            action.complete = file_completer  # type: ignore[attr-defined]
