"""Time of each headless command, hook and MCP tool, on small and large real changes.

    python -m tests.benchmarks.command_time [CHANGE...] [--runs N] [--processor]

The model is the loopback Messages API, which answers at once, so the time is Rennet's own.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path

import psutil

from rennet_tui.engine.session import Session
from rennet_tui.review.settings import Settings
from rennet_tui.review.summary import summarize
from rennet_tui.review.usage import UsageUpdated
from rennet_tui.store.log import Store
from tests.benchmarks.cost import table
from tests.benchmarks.real_changes import RELEASES, clone, real_change
from tests.replies import bug, item, label_of, labels_in, seats
from tests.rounds import all_addressed, is_report
from tests.servers.messages import MessagesServer, task_of

RENNET = Path(sysconfig.get_path("scripts")) / "rennet"
STORED_REVIEWS = 1_000
FAULT = "// The planted fault."
"""Flagged reports a bug wherever it is sent this line."""


def flagged(request):
    """Two minor findings in each shard. Later, the planted fault for as long as it is there."""
    if planted := label_of(request, f"+{FAULT}"):
        return [bug("The planted fault", planted)]
    if earlier := re.findall(r"\b(B\d+) .*The planted fault", task_of(request)):
        return [item("fixed", "It is gone", id=key) for key in earlier]
    labels = labels_in(request)
    return [bug(f"Finding at {h}", h, severity="low", blocks=False) for h in labels[3:5]]


REPLIES = seats(
    sequence=lambda r: [item("step", f"Step {h}", h) for h in labels_in(r)[::3]],
    flagged=flagged,
    proof=[item("test", "A script", text="true")],
    other=lambda r: all_addressed(r) if is_report(r) else [],
)


def processor_seconds():
    """Of this process's children and theirs, whether they have ended or not."""
    running = (sum(child.cpu_times()[:4]) for child in psutil.Process().children(recursive=True))
    return sum(running) + sum(os.times()[2:4])


class Timer:
    """Collects a table of seconds."""

    def __init__(self, clock):
        self.clock = clock
        self.seconds = defaultdict(lambda: defaultdict(list))

    @contextmanager
    def timing(self, row, column):
        started = self.clock()
        yield
        self.seconds[row][column].append(self.clock() - started)

    def print(self, title):
        columns = list(next(iter(self.seconds.values())))
        rows = [
            [row, *(f"{statistics.median(cells[column]):.2f}" for column in columns)]
            for row, cells in self.seconds.items()
        ]
        table([title, *columns], rows)
        self.seconds.clear()


class Checkout:
    """A copy of one real change, in which commands are timed."""

    def __init__(self, name, scratch, timer, server):
        self.name, self.scratch, self.timer = name, scratch, timer
        self.root, self.home = clone(real_change(name), scratch / "repo"), scratch / "home"
        ours = {k: v for k, v in os.environ.items() if not k.startswith(("ANTHROPIC_", "RENNET_"))}
        ours.pop("PYTHONDONTWRITEBYTECODE", None)
        self.environment = ours | server.environment
        edited = self.git(
            "diff", "--name-only", "--diff-filter=M", "main", "change", "*.py", "*.js"
        )
        self.path = edited.decode().split()[-1]
        """The file that is edited during the run."""

    def git(self, *words):
        return subprocess.check_output(["git", *words], cwd=self.root)

    def append(self, line):
        with (self.root / self.path).open("a") as file:
            print(line, file=file)

    def start(self, *words, home=None):
        return subprocess.Popen(
            [RENNET, *words],
            cwd=self.root,
            env=self.environment | {"RENNET_HOME": str(home or self.home)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def run(self, row, *words, home=None, given=""):
        """Times a command as this row of the table, and gives its output. It must succeed."""
        with self.timer.timing(row, self.name):
            process = self.start(*words, home=home)
            output, errors = process.communicate(given)
        if process.returncode:
            sys.exit(f"rennet {' '.join(words)} failed on {self.name}:\n{errors}")
        return output

    def first_review(self, row, *words):
        """Times `review` with an empty store."""
        self.run(row, "review", *words, home=tempfile.mkdtemp(dir=self.scratch))


def time_first_reviews(checkout):
    def capture(row, *target):
        checkout.first_review(f"`review --model none`, {row}", "--model", "none", *target)

    checkout.run("`--help`", "--help")
    capture("branch")
    capture("range", "main..change")
    patch = checkout.scratch / "change.diff"
    patch.write_bytes(checkout.git("diff", "main", "change"))
    capture("patch", "--patch", str(patch))
    head = checkout.git("rev-parse", "HEAD").strip()
    checkout.git("reset", "-q", "--soft", "main")
    capture("staged", "--staged")
    checkout.git("reset", "-q")
    capture("uncommitted")
    checkout.git("reset", "-q", head)
    checkout.run("`plan`", "plan")
    checkout.first_review("`review --boards flagged`", "--boards", "flagged")
    checkout.first_review("`review --deep`", "--deep")
    checkout.first_review("`review --intent`", "--intent", "Prepare the next release.")
    checkout.run("`review`", "review")
    checkout.run("`review`, unchanged", "review")
    for form in ("text", "json", "markdown", "sarif"):
        checkout.run(f"`show`, {form}", "show", "--format", form)
    checkout.run("`usage --by repo`", "usage", "--by", "repo")


def time_findings(checkout):
    """Proves and dismisses findings, and leaves none open."""
    shown = json.loads(checkout.run("`show`, json", "show", "--format", "json"))
    elements = shown["boards"]["flagged"]["elements"]
    first, *others = (element["id"] for element in elements if element["kind"] == "bug")
    script = checkout.scratch / "proof.sh"
    script.write_text("exit 1\n")
    checkout.run("`prove --script`", "prove", first, "--script", str(script))
    checkout.run("`prove`, one finding", "prove", others[0])
    checkout.run("`dismiss --share`", "dismiss", first, "It is meant so.", "--share")
    checkout.run("`dismiss --undo`", "dismiss", first, "--undo")
    (checkout.root / "REVIEW.md").unlink()
    for finding in (first, *others):
        checkout.run("`dismiss`", "dismiss", finding)


def time_rounds(checkout):
    run, path = checkout.run, checkout.path
    run("`ask add`", "ask", "add", f"{path}:1", "Add a closing comment.")
    run("`round`, one line", "round", "--worker-command", f"echo '// The end.' >> {path}")
    run("`show --since`", "show", "--since")
    run("`round --undo`", "round", "--undo")
    run("`round --redo`", "round", "--redo")
    run("`ask done`", "ask", "done", "A1")
    mend = ("--worker-command", f"sed -i.old '/planted fault/d' {path}; rm {path}.old")
    checkout.append(FAULT)
    run("`review --prove`, one line edited", "review", "--prove")
    run("`round --findings`", "round", "--findings", *mend)
    checkout.append(f"{FAULT} Again.")
    run("`round --until-clean`, one round", "round", "--until-clean", "2", *mend)


def time_hooks(checkout):
    def hook(row, name):
        event = {"hook_event_name": name, "session_id": "one", "cwd": str(checkout.root)}
        return checkout.run(row, "hook", "claude-code", given=json.dumps(event))

    for name in ("SessionStart", "UserPromptSubmit", "Stop"):
        hook(f"Hook `{name}`", name)
    (checkout.home / "config.toml").write_text("self_review = 1\n")
    hook("Hook `UserPromptSubmit`", "UserPromptSubmit")
    assert not hook("Hook `Stop` with self-review, no edit", "Stop")
    hook("Hook `UserPromptSubmit`", "UserPromptSubmit")
    checkout.append("// Added in this turn.")
    assert "Rennet: " in hook("Hook `Stop` with self-review, one line", "Stop")
    hook("Hook `SessionEnd`", "SessionEnd")


def time_tools(checkout):
    def send(method, **fields):
        print(json.dumps({"jsonrpc": "2.0", "method": method, **fields}), file=server.stdin)
        server.stdin.flush()

    def request(method, **params):
        send(method, id=time.monotonic_ns() % 10**12, params=params)
        result = next(each for each in map(json.loads, server.stdout) if "id" in each)["result"]
        assert not result.get("isError"), result
        return result

    def call(tool, about="", **arguments):
        with checkout.timer.timing(f"MCP `{tool}`{about}", checkout.name):
            return request("tools/call", name=tool, arguments=arguments)["content"][0]["text"]

    with checkout.timer.timing("`mcp`, until it lists its tools", checkout.name):
        server = checkout.start("mcp", "--timeout", "600")
        client = {"name": "benchmark", "version": "1"}
        request("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        send("notifications/initialized")
        request("tools/list")
    with server:
        checkout.append(f"{FAULT} Once more.")
        answer = call("review", ", one line edited")
        call("review", ", unchanged")
        call("findings")
        call("dispute", id=answer.split()[1], reason="It is meant so.")
        checkout.run("`ask add`", "ask", "add", f"{checkout.path}:1", "Add another comment.")
        assert "Add another comment" in call("asks")
        checkout.append("// Another comment.")
        call("done")
        server.stdin.close()


def time_many_reviews(checkout):
    """The one stored review's first turns, under a thousand ids."""
    store = Store(checkout.home)
    review = Session(store.summaries()[0].id, store, Settings()).review
    turns = [UsageUpdated(turn=turn) for turn in list(review.turns.values())[:5]]
    for number in range(1, STORED_REVIEWS):
        store.append(f"{number:08}", turns, 0)
        store.index(summarize(review.replace(id=f"{number:08}"), at=number))
    for command in ("list", "usage", "show"):
        checkout.run(f"`{command}`, with {STORED_REVIEWS:,} stored reviews", command)


STEPS = (time_first_reviews, time_findings, time_rounds, time_hooks, time_tools, time_many_reviews)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("changes", nargs="*", help=", ".join(RELEASES))
    parser.add_argument("--runs", type=int, default=1)
    parser.add_argument("--processor", action="store_true", help="processor time, not wall time")
    options = parser.parse_args()
    timer = Timer(processor_seconds if options.processor else time.perf_counter)
    for name in options.changes or ("cachetools", "webpack"):
        stat = ["git", "diff", "--shortstat", "main", "change"]
        print(f"{name}:{subprocess.check_output(stat, cwd=real_change(name), text=True)}", end="")
        for _ in range(options.runs):
            with MessagesServer(REPLIES) as server, tempfile.TemporaryDirectory() as folder:
                checkout = Checkout(name, Path(folder), timer, server)
                for step in STEPS:
                    step(checkout)
    print()
    timer.print("Seconds")


if __name__ == "__main__":
    main()
