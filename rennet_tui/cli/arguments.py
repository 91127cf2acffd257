"""Every command with its options and help.

To add a command, list it in `COMMANDS` and write its function in `commands/`. This module imports
only `options`, so that `--help` waits for no library.
"""

from collections.abc import Sequence
from typing import NamedTuple

from rennet_tui.cli.options import (
    ACCEPT_COMMAND,
    FAIL_ON,
    FORMAT,
    MODEL_OPTIONS,
    REVIEW,
    REVIEW_FORMAT,
    SENDING_OPTIONS,
    TARGET_OPTIONS,
    Option,
    choice,
    days,
    switch,
)


class Command(NamedTuple):
    function: str
    """`module.function` under `commands/`. It gives the exit code, where None is 0."""
    summary: str
    options: Sequence[Option] = ()
    examples: Sequence[str] = ()
    subcommands: "dict[str, Command] | None" = None


DESCRIPTION = "Understand, judge and fix a code change, in the terminal."
USAGE = "rennet [TARGET] [OPTION...] [-- PATH...]\n       rennet COMMAND ..."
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
  0 done   1 --fail-on tripped   2 a wrong call   3 incomplete

`rennet open --help` lists the targets, and `rennet COMMAND --help` a command's options."""
TARGETS_HELP = """\
targets:
  (none)          this branch against its merge base with the default branch, with
                  uncommitted and untracked files; on a clean default branch, the last commit
  A..B, A...B     as `git diff` reads them
  COMMIT          that commit against its first parent
  URL             a pull request
  ... -- PATH...  only those paths"""

AGENTS = ("claude-code", "codex")
SHELLS = ("bash", "zsh", "fish", "tcsh")
USAGE_GROUPINGS = ("repo", "review", "round", "seat", "kind", "model", "day")
STANCES = {
    "comment": "neither approve nor block (the default)",
    "approve": "approve the pull request",
    "request-changes": "block it until the asks are met",
}

ASK_COMMANDS = {
    "add": Command(
        "asks.add",
        "stage an ask on lines, a file or the whole change, or from a finding",
        [
            FORMAT,
            Option("place", "where it points", nargs="?", metavar="PATH[:LINE[-LINE]]"),
            Option("text", "what you want; - reads it in", nargs="?", metavar="TEXT"),
            switch("--old", "lines of the old side, as removed"),
            Option(
                "--finding", "the element it comes from, which gives what is left out", metavar="ID"
            ),
            REVIEW,
        ],
        [
            'rennet ask add queue/retry.py:42-44 "Cancel this timer in stop()"',
            'rennet ask add README.md "Describe the new option"',
            'rennet ask add "Add a changelog entry"',
            'rennet ask add a.py:7 --old "Why did this check go?"',
            "rennet ask add --finding B1",
        ],
    ),
    "list": Command("asks.list_asks", "list a review's asks", [FORMAT, REVIEW]),
    "edit": Command(
        "asks.edit",
        "replace an ask's text",
        [
            FORMAT,
            Option("ask", metavar="ID"),
            Option("text", "- reads it from standard input", metavar="TEXT"),
            REVIEW,
        ],
    ),
    "done": Command(
        "asks.done",
        "mark asks as addressed, whatever the report says",
        [FORMAT, Option("asks", metavar="ID", nargs="+"), REVIEW],
    ),
    "reopen": Command(
        "asks.reopen",
        "open asks again, whatever the report says",
        [FORMAT, Option("asks", metavar="ID", nargs="+"), REVIEW],
    ),
    "withdraw": Command(
        "asks.withdraw",
        "keep asks out of rounds and posts",
        [
            FORMAT,
            Option("asks", metavar="ID", nargs="+"),
            switch("--undo", "stage them again"),
            REVIEW,
        ],
    ),
}

DEFAULT_COMMAND = "open"
COMMANDS = {
    "open": Command(
        "screen.open_screen",
        "open a review on the screen; what `rennet` does with no command",
        [
            *TARGET_OPTIONS,
            *MODEL_OPTIONS,
            Option("--review", "a stored review, in place of a target", metavar="ID"),
        ],
        ["rennet", "rennet HEAD~3..HEAD --model none", "rennet --review 3fa9c210"],
    ),
    "review": Command(
        "review.review",
        "review a target without the screen, and print the result",
        [
            REVIEW_FORMAT,
            *TARGET_OPTIONS,
            *MODEL_OPTIONS,
            FAIL_ON,
            switch("--wait", "sit out a usage limit, then go on"),
            Option(
                "--evidence",
                "a log to keep as the author's claim; may be repeated",
                metavar="FILE",
                action="append",
                default=[],
            ),
            Option("--prove", "prove findings by running them", action="store_const", const=True),
            switch("--check", "run the settings' check_command and keep its output"),
            ACCEPT_COMMAND,
            Option(
                "--second-opinion",
                "Flagged again from another model; default: the council's `opinion`",
                metavar="SPEC",
                nargs="?",
                const="",
            ),
        ],
        [
            "rennet review main..feature --format markdown",
            "rennet review --staged --fail-on medium --budget 0.50",
            "rennet review --check --evidence bench.log",
        ],
    ),
    "show": Command(
        "show.show",
        "print a stored review; calls no model",
        [
            REVIEW_FORMAT,
            REVIEW,
            Option("--generation", "default: the latest", metavar="N", type=int),
            switch("--since", "only what changed since the previous generation, as a diff"),
            FAIL_ON,
        ],
        ["rennet show --format sarif", "rennet show --review 3fa9c210 --generation 1"],
    ),
    "plan": Command(
        "plan.plan",
        "what a review would send, leave out and cost; calls no model",
        [
            FORMAT,
            *TARGET_OPTIONS,
            *MODEL_OPTIONS,
            switch("--show-prompts", "print what would be sent"),
        ],
        ["rennet plan main..feature", "rennet plan --staged --show-prompts | less"],
    ),
    "ask": Command("", "stage, list, edit, settle or withdraw asks", subcommands=ASK_COMMANDS),
    "dismiss": Command(
        "dismissals.dismiss",
        "set a finding aside, so that it no longer counts",
        [
            FORMAT,
            Option("finding", metavar="ID"),
            Option("reason", metavar="REASON", nargs="?", default=""),
            switch("--undo", "count it again", one_of="how"),
            switch("--share", "also write it into REVIEW.md, for the team and CI", one_of="how"),
            REVIEW,
        ],
        ['rennet dismiss B2 "The caller holds the lock"', "rennet dismiss B2 --undo"],
    ),
    "dismissals": Command(
        "dismissals.list_or_withdraw",
        "list or withdraw the dismissals that last in this repository",
        [FORMAT, Option("--withdraw", "count these findings again", metavar="ID", nargs="+")],
        ["rennet dismissals", "rennet dismissals --withdraw 5c1f09ab"],
    ),
    "prove": Command(
        "proofs.prove",
        "prove findings: run a script on the base and the head, in a sandbox",
        [
            FORMAT,
            Option("findings", "default: all with no result yet", metavar="ID", nargs="*"),
            Option("--script", "your own; it exits 0 where the code is right", metavar="FILE"),
            REVIEW,
            *MODEL_OPTIONS,
        ],
        ["rennet prove", "rennet prove B1 --script repro.sh"],
    ),
    "round": Command(
        "rounds.run",
        "send the open asks to a worker, then report and redraft what changed",
        [
            FORMAT,
            REVIEW,
            *MODEL_OPTIONS,
            choice(
                "--worker",
                ("builtin", "claude-code", "codex", "session", "manual"),
                "default: the settings', or the one that suits the model",
                one_of="worker",
            ),
            Option(
                "--worker-command",
                "a shell command; the order is its standard input",
                metavar="CMD",
                one_of="worker",
            ),
            ACCEPT_COMMAND,
            switch("--dry-run", "print the work order, and stop", one_of="step"),
            Option(
                "--order",
                "send this work order; - is standard input",
                metavar="FILE",
                one_of="step",
            ),
            switch("--findings", "also stage each open finding as an ask"),
            Option(
                "--until-clean",
                "repeat --findings until nothing blocks and the check passes, at most N times",
                metavar="N",
                type=int,
                one_of="step",
            ),
            switch("--done", "a manual round's edits are made", one_of="step"),
            switch("--undo", "restore what the last worker changed", one_of="step"),
            switch("--redo", "take back the last undo", one_of="step"),
            switch("--force", "with --undo or --redo: set later edits aside too"),
        ],
        [
            "rennet round --worker builtin",
            "rennet round --worker-command 'my-agent --yes'",
            "rennet round --dry-run > /tmp/order.md",
            "rennet round --order /tmp/order.md",
            "rennet round --until-clean 3 --budget 2",
            "rennet round --undo",
        ],
    ),
    "post": Command(
        "pulls.post",
        "post the asks as one review on the pull request",
        [
            FORMAT,
            *(
                Option(
                    f"--{name}",
                    help,
                    one_of="stance",
                    dest="stance",
                    action="store_const",
                    const=name,
                )
                for name, help in STANCES.items()
            ),
            Option("--body", "a summary to head the review; - reads it in", metavar="TEXT"),
            switch("--findings", "add the open findings"),
            switch("--no-inline", "put every comment in the body"),
            *SENDING_OPTIONS,
        ],
        [
            "rennet post --dry-run",
            "rennet post --request-changes --edit",
            'rennet post --approve --body "Two nits, neither blocks."',
        ],
    ),
    "open-pr": Command(
        "pulls.open_pr",
        "push this branch and open a pull request, described from the boards",
        [
            FORMAT,
            Option("--title", "in place of the drafted title", metavar="TEXT"),
            Option("--body", "in place of the drafted description", metavar="TEXT"),
            Option("--base", "default: the review's, or the forge's", metavar="BRANCH"),
            switch("--draft", "open it as a draft"),
            *SENDING_OPTIONS,
        ],
        ["rennet open-pr --dry-run", "rennet open-pr --edit --draft"],
    ),
    "threads": Command(
        "pulls.threads",
        "read the pull request's threads, approvals and checks",
        [FORMAT, REVIEW, switch("--resolved", "also print the comments of resolved threads")],
    ),
    "reply": Command(
        "pulls.reply",
        "stage a reply to a thread or a posted ask, for the next post",
        [
            FORMAT,
            Option("thread", "its number, from `rennet threads`", metavar="THREAD"),
            Option("text", "an empty one withdraws the staged reply", metavar="TEXT"),
            REVIEW,
        ],
        ['rennet reply 1042 "Fixed in the last push."'],
    ),
    "list": Command("stored.list_reviews", "list the stored reviews, newest first", [FORMAT]),
    "delete": Command(
        "stored.delete",
        "delete stored reviews, with their asks and usage",
        [
            FORMAT,
            Option("reviews", metavar="ID", nargs="*"),
            Option("--older-than", "those not worked on for this long", metavar="DAYS", type=days),
            switch("--all", "every one"),
        ],
        ["rennet delete 3fa9c210", "rennet delete --older-than 30"],
    ),
    "usage": Command(
        "usage.usage",
        "spend by repository, review, round, seat, turn kind, model and day",
        [
            FORMAT,
            choice("--by", USAGE_GROUPINGS, "only this table; may be repeated", action="append"),
            Option("--review", "one review; default: all of them", metavar="ID"),
        ],
        ["rennet usage --by day", "rennet usage --review 3fa9c210 --format json"],
    ),
    "connect": Command(
        "agent.connect",
        "install Rennet's plugin in your coding agent",
        [
            choice("agent", AGENTS, " or ".join(AGENTS), metavar="AGENT"),
            switch("--remove", "take the plugin out again", one_of="step"),
            Option(
                "--self-review",
                "review whenever it is about to stop, and send it back at most N times; 0 is off",
                metavar="N",
                type=int,
                one_of="step",
            ),
        ],
        ["rennet connect claude-code", "rennet connect codex --self-review 2"],
    ),
    "mcp": Command(
        "agent.mcp",
        "serve this checkout's review to a coding agent, over MCP on standard input and output",
        [
            *MODEL_OPTIONS,
            Option(
                "--timeout",
                "answer that a review is still running after this long; default: 50",
                metavar="SECONDS",
                type=float,
                default=50,
            ),
        ],
    ),
    "hook": Command(
        "agent.hook",
        "handle a coding agent's hook; the plugin runs this",
        [
            choice("agent", AGENTS, " or ".join(AGENTS), metavar="AGENT"),
            switch("--wait", "wait for a round, then wake the agent with its work order"),
        ],
    ),
    "doctor": Command(
        "doctor.doctor", "say which providers and tools work here, and mend the rest", [FORMAT]
    ),
    "completion": Command(
        "completion.completion",
        "print a shell's completion script",
        [Option("shell", ", ".join(SHELLS), choices=SHELLS, metavar="SHELL")],
        ['eval "$(rennet completion bash)"', "rennet completion zsh > ~/.zfunc/_rennet"],
    ),
}
