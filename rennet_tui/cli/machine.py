"""`doctor` and `completion` help to set Rennet up on this machine."""

from argparse import Namespace

from rennet_tui.cli import options
from rennet_tui.cli.output import write, write_fields, write_trusted
from rennet_tui.cli.tables import table

SHELLS = ("bash", "zsh", "fish", "tcsh")


def declare(commands: options.Commands) -> None:
    options.add_command(
        commands, "doctor", doctor, "say which providers and tools work here, and mend the rest"
    )
    parser = options.add_command(
        commands,
        "completion",
        completion,
        "print a shell's completion script",
        formats=(),
        examples=('eval "$(rennet completion bash)"', "rennet completion zsh > ~/.zfunc/_rennet"),
    )
    parser.add_argument("shell", choices=SHELLS, metavar="SHELL", help=", ".join(SHELLS))


def doctor(args: Namespace) -> None:
    from rennet_tui.engine.doctor import examine

    examined = examine()
    if args.format == "json":
        write_fields(checks=[one._asdict() for one in examined])
        return
    rows = []
    for one in examined:
        rows.append(("ok" if one.ok else "no", one.subject, one.detail))
        if one.remedy:
            rows.append(("", "", one.remedy))
    write(table(rows))


def completion(args: Namespace) -> None:
    import shtab

    from rennet_tui.cli.parser import DEFAULT_COMMAND, build

    parser, commands = build()
    for command in commands.choices.values():
        for action in command._actions:
            if action.metavar == "FILE":
                action.complete = shtab.FILE  # type: ignore[attr-defined]
    for action in commands.choices[DEFAULT_COMMAND]._actions:
        if action.option_strings and action.dest != "help":
            parser._add_action(action)
    write_trusted(shtab.complete(parser, args.shell))
