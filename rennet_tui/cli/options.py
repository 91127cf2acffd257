"""How an option is declared, and the options that several commands share."""

from argparse import ArgumentTypeError
from collections.abc import Sequence
from typing import Any


class Option:
    """The arguments for one `add_argument` call. Options that share `one_of` exclude each other."""

    def __init__(self, name: str, help: str = "", *, one_of: str = "", **settings: Any) -> None:
        self.name = name
        self.one_of = one_of
        self.settings = {"help": help or None, **settings}

    @property
    def takes_value(self) -> bool:
        """Whether this is a flag that always takes the next word."""
        is_switch = self.settings.get("action") in ("store_true", "store_const")
        return self.name.startswith("-") and not is_switch and "nargs" not in self.settings


def switch(name: str, help: str, one_of: str = "") -> Option:
    return Option(name, help, one_of=one_of, action="store_true")


def choice(name: str, choices: Sequence[str], help: str, **settings: Any) -> Option:
    return Option(name, help, choices=choices, type=str.lower, **settings)


def days(typed: str) -> float:
    if not (number := float(typed)) >= 0:
        raise ArgumentTypeError(f"{typed} is not a number of days")
    return number


FORMAT = choice("--format", ("text", "json"), "default: text", default="text")
REVIEW_FORMAT = choice(
    "--format",
    ("text", "json", "markdown", "sarif", "codequality"),
    "default: text",
    default="text",
)
REVIEW = Option("--review", "a stored review; default: this branch's latest", metavar="ID")
FAIL_ON = choice(
    "--fail-on",
    ("low", "medium", "high"),
    "exit 1 for a finding this severe or a failed check, and 3 if anything is unread",
)
ACCEPT_COMMAND = switch("--accept-command", "let the check_command of .rennet.toml run")
TARGET = Option("target", "see below", nargs="?", metavar="TARGET")
TARGET_OPTIONS = (
    TARGET,
    Option("--base", "compare with this, not the nearest fork point", metavar="REF"),
    switch("--staged", "the index against HEAD"),
    Option("--pr", "a pull request, without checking it out", metavar="N"),
    Option("--patch", "a unified diff; - is standard input", metavar="FILE"),
    Option("--intent", "the task, plan or ticket that the change answers", metavar="TEXT|@FILE"),
    switch("--fresh", "draft every board again"),
)
MODEL_OPTIONS = (
    Option(
        "--model",
        "NAME, anthropic:NAME, openai:NAME, gemini:NAME, openrouter:NAME, bedrock:NAME, "
        "vertex:NAME, claude-code[:NAME], codex[:NAME], local:NAME or none",
        metavar="SPEC",
    ),
    Option("--budget", "start no turn that could pass this spend", metavar="USD"),
    Option(
        "--boards",
        "draft only these, such as flagged,sequence; also design, decisions and noise",
        metavar="NAMES",
    ),
    Option(
        "--deep", "more Flagged passes, each with one concern", action="store_const", const=True
    ),
)
SENDING_OPTIONS = (
    switch("--edit", "edit the text in $EDITOR first"),
    switch("--dry-run", "print the request; send nothing"),
    REVIEW,
)
