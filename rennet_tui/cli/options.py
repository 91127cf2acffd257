"""The options that commands share, and the settings, target or stored review that they name."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter, _SubParsersAction
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeAlias

from rennet_tui.cli.output import say
from rennet_tui.review.errors import RennetError
from rennet_tui.review.text import counted, one_line

if TYPE_CHECKING:
    from rennet_tui.engine.opening import Opening
    from rennet_tui.engine.session import Session
    from rennet_tui.review.settings import Settings
    from rennet_tui.review.state import Review

Commands: TypeAlias = "_SubParsersAction[ArgumentParser]"

SETTING_OPTIONS = ("model", "budget", "worker", "worker_command")
"""Options that stand in for the setting of the same name."""

TARGETS = """\
targets:
  (none)          this branch against its merge base with the default branch, with
                  uncommitted and untracked files; on a clean default branch, the last commit
  A..B, A...B     as `git diff` reads them
  COMMIT          that commit against its first parent
  URL             a pull request
  ... -- PATH...  only those paths"""


def add_command(
    commands: Commands,
    name: str,
    run: Callable[[Namespace], int | None],
    summary: str,
    *,
    formats: Sequence[str] = ("text", "json"),
    examples: Sequence[str] = (),
) -> ArgumentParser:
    """A subcommand with `--format`. `run` gives the exit code, where None is 0."""
    parser = commands.add_parser(
        name,
        help=summary,
        description=f"{summary[0].upper()}{summary[1:]}.",
        epilog="\n  ".join(["examples:", *examples]) if examples else "",
        formatter_class=RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.set_defaults(run=run)
    if formats:
        parser.add_argument(
            "--format", choices=formats, default="text", type=str.lower, help="default: text"
        )
    return parser


def add_group(commands: Commands, name: str, summary: str) -> Commands:
    """A command that holds others, as `ask` holds `add`."""
    parser = commands.add_parser(name, help=summary, description=f"{summary.capitalize()}.")
    group = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    parser.set_defaults(group=group)
    return group


def add_review_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--review", metavar="ID", help="a stored review; default: this branch's latest"
    )


def add_model_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--model",
        metavar="SPEC",
        help="NAME, anthropic:NAME, claude-code[:NAME], codex[:NAME], local:NAME or none",
    )
    parser.add_argument("--budget", metavar="USD", help="start no turn that could pass this spend")


def add_target_options(parser: ArgumentParser) -> None:
    parser.set_defaults(paths=())
    parser.usage = "%(prog)s [TARGET] [OPTION...] [-- PATH...]"
    parser.epilog = f"{TARGETS}\n\n{parser.epilog}"
    parser.add_argument("target", nargs="?", metavar="TARGET", help="see below")
    parser.add_argument("--base", metavar="REF", help="compare with this, not the default branch")
    parser.add_argument("--staged", action="store_true", help="the index against HEAD")
    parser.add_argument("--pr", metavar="N", help="a pull request, without checking it out")
    parser.add_argument("--patch", metavar="FILE", help="a unified diff; - is standard input")
    parser.add_argument("--fresh", action="store_true", help="draft every board again")


def settings_from(args: Namespace) -> Settings:
    from rennet_tui.engine.settings import check_spending, load_settings

    settings = load_settings(**{name: getattr(args, name, None) for name in SETTING_OPTIONS})
    if "budget" in args:
        check_spending(settings)
    return settings


def session_from(args: Namespace) -> Session:
    """The review that `--review` names, or this branch's latest. Standard error says which."""
    from rennet_tui.engine.stored import open_stored

    session = open_stored(args.review and one_line(args.review), settings_from(args))
    say_which(session.review)
    return session


def say_which(review: Review) -> None:
    change = review.latest.change
    about = filter(None, [one_line(change.title), counted(len(change.files), "file")])
    say(f"Review {review.id}: {', '.join(about)}")
    if change.narrowed_by and not change.files:
        say("The paths and `exclude` leave out every changed file. Check their spelling.")


def opening_from(args: Namespace) -> Opening:
    """The target's review, not yet captured."""
    from rennet_tui.engine.api import parse_target, read_patch
    from rennet_tui.engine.opening import Opening

    settings = settings_from(args)
    target = parse_target(
        args.target,
        base=args.base,
        staged=args.staged,
        pr=args.pr,
        patch=args.patch,
        paths=args.paths,
    )
    if args.patch == "-" and (sys.stdin is None or sys.stdin.isatty()):
        raise RennetError("--patch - reads a diff from a pipe: git diff | rennet --patch -")
    patch = read_patch(args.patch) if args.patch is not None else None
    return Opening(target, settings, patch=patch, fresh=args.fresh)
