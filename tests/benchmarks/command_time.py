"""Wall time of each headless command, on small and large real changes and at ten times the size.

    python -m tests.benchmarks.command_time [--runs N]

The model is the loopback Messages API, which answers at once, so the time is Rennet's own.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from rennet_tui.engine.session import Session
from rennet_tui.review.settings import Settings
from rennet_tui.review.summary import summarize
from rennet_tui.review.usage import UsageUpdated
from rennet_tui.store.log import Store
from tests.benchmarks.cost import table
from tests.benchmarks.real_changes import between, clone, real_change
from tests.replies import bug, item, labels_in, seats
from tests.repos import Repo
from tests.servers.messages import MessagesServer

RENNET = Path(sysconfig.get_path("scripts")) / "rennet"
STORED_REVIEWS = 1_000
REPLIES = seats(
    sequence=lambda r: [item("step", f"Step {h}", h) for h in labels_in(r)[::3]],
    flagged=lambda r: [bug(f"Finding at {h}", h) for h in labels_in(r)[:2]],
)


def tenfold(source, folder):
    """The same change in ten folders."""
    repo, copy = Repo(folder), clone(source, folder.with_name("once"))
    repo.git("config", "user.name", "Benchmark")
    repo.git("config", "user.email", "benchmark@example.invalid")
    for branch in ("main", "change"):
        subprocess.run(["git", "-C", copy, "switch", "-q", branch], check=True)
        for number in range(10):
            shutil.rmtree(folder / f"copy{number}", ignore_errors=True)
            shutil.copytree(copy, folder / f"copy{number}", ignore=shutil.ignore_patterns(".git"))
        repo.git("switch", "-qC", branch)
        repo.commit({}, f"Release on {branch}")
    return folder


class Timer:
    def __init__(self, server):
        ours = {k: v for k, v in os.environ.items() if not k.startswith(("ANTHROPIC_", "RENNET_"))}
        ours.pop("PYTHONDONTWRITEBYTECODE", None)
        self.environment = ours | server.environment
        self.seconds = defaultdict(lambda: defaultdict(list))

    def run(self, row, column, repo, home, *words):
        started = time.perf_counter()
        ran = subprocess.run(
            [RENNET, *words],
            cwd=repo,
            env=self.environment | {"RENNET_HOME": str(home)},
            capture_output=True,
            text=True,
        )
        self.seconds[row][column].append(time.perf_counter() - started)
        if ran.returncode:
            sys.exit(f"rennet {' '.join(words)} failed on {column}:\n{ran.stderr}")

    def print(self, title):
        columns = list(next(iter(self.seconds.values())))
        rows = [
            [row, *(f"{statistics.median(cells[column]):.2f}" for column in columns)]
            for row, cells in self.seconds.items()
        ]
        table([title, *columns], rows)
        self.seconds.clear()


def time_commands(timer, column, source, scratch):
    repo, home = clone(source, scratch / "repo"), scratch / "home"

    def git(*words):
        return subprocess.check_output(["git", *words], cwd=repo)

    def run(row, *words, home=home):
        timer.run(row, column, repo, home, *words)

    def capture(row, *target):
        run(
            f"`review --model none`, {row}",
            "review",
            "--model",
            "none",
            *target,
            home=scratch / row,
        )

    run("`--help`", "--help")
    capture("range", "main..change")
    capture("commit", "change")
    capture("branch")
    (scratch / "change.diff").write_bytes(git("diff", "main", "change"))
    capture("patch", "--patch", str(scratch / "change.diff"))
    run("`plan`", "plan")
    run("`review`", "review")
    run("`review`, unchanged", "review")
    for form in ("text", "json", "markdown", "sarif"):
        run(f"`show`, {form}", "show", "--format", form)
    path = (
        git("diff", "--name-only", "--diff-filter=M", "main", "change", "*.py").decode().split()[-1]
    )
    run("`ask add`", "ask", "add", f"{path}:1", "Add a closing comment.")
    run("`round`, one line", "round", "--worker-command", f"echo '# The end.' >> {path}")
    run("`round --undo`", "round", "--undo")
    git("reset", "-q", "--soft", "main")
    capture("staged", "--staged")
    git("reset", "-q")
    capture("uncommitted")
    return repo, home


def time_many_reviews(timer, repo, home):
    """The one stored review's turns, under a thousand ids."""
    store = Store(home)
    review = Session(store.summaries()[0].id, store, Settings()).review
    turns = [UsageUpdated(turn=turn) for turn in review.turns.values()]
    for number in range(1, STORED_REVIEWS):
        store.append(f"{number:08}", turns, 0)
        store.index(summarize(review.replace(id=f"{number:08}"), at=number))
    for command in ("list", "usage", "show"):
        timer.run(f"`{command}`", "Seconds", repo, home, command)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    runs = parser.parse_args().runs
    with MessagesServer(REPLIES) as server, tempfile.TemporaryDirectory() as folder:
        timer = Timer(server)
        sources = {
            "tenacity": between("tenacity", "8.2.3", "8.5.0"),
            "httpx": real_change("httpx"),
            "httpx × 10": tenfold(real_change("httpx"), Path(folder, "tenfold")),
            "networkx": between("networkx", "3.1", "3.4.2"),
        }
        made = {}
        for name, source in sources.items():
            stat = ["git", "diff", "--shortstat", "main", "change"]
            print(f"{name}:{subprocess.check_output(stat, cwd=source, text=True)}", end="")
            for _ in range(runs):
                scratch = Path(tempfile.mkdtemp(dir=folder))
                made[name] = time_commands(timer, name, source, scratch)
                server.requests.clear()
        print()
        timer.print("Seconds")
        time_many_reviews(timer, *made["httpx"])
        timer.print(f"With {STORED_REVIEWS:,} stored reviews")


if __name__ == "__main__":
    main()
