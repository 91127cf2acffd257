"""Times opening and posting a large pull request: `python -m tests.benchmarks.pull_time`.

Needs Linux, tmux and gh. The forge is on a Unix socket and the remote is a local bare repository,
so the network is not in these figures. Each run has a new clone and an empty store. While the
screen is timed, the forge never answers for threads or checks.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from rennet_tui.engine.api import add_ask, anchor_at
from rennet_tui.engine.settings.config_file import load_settings
from rennet_tui.engine.stored import open_stored
from tests.benchmarks.real_changes import real_change
from tests.benchmarks.screen_time import launch, needles, row, terminal_in
from tests.repos import Repo
from tests.servers.github import GitHubServer

RENNET = str(Path(sys.executable).with_name("rennet"))
ASKS_INLINE, ASKS_OUTSIDE = 40, 10
PATIENCE_SECONDS = 120


def timed(*words):
    """Seconds on the clock, and of processor time in Rennet, git and gh."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    subprocess.run([RENNET, *words], check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.perf_counter() - start, sum(after[:2]) - sum(before[:2])


def stage_asks():
    """On added lines spread over the change, and on lines that its diff does not show."""
    session = open_stored(None, load_settings())
    change = session.review.latest.change
    edited = [f for f in change.files if f.status == "modified" and f.hunks[-1].additions]
    for file in edited[:: len(edited) // ASKS_INLINE][:ASKS_INLINE]:
        line = next(line.new for line in file.hunks[-1].lines() if line.sign == "+")
        add_ask(session, "Why this?", anchor_at(session, file.path, line))
    for file in [f for f in edited if f.hunks[0].new_start > 1][:ASKS_OUTSIDE]:
        add_ask(session, "And this?", anchor_at(session, file.path, 1))
    return len(change.files)


def one_run(source, wanted, folder):
    with GitHubServer(folder / "forge") as forge, terminal_in(folder) as terminal:
        os.environ.update(forge.environment, RENNET_HOME=str(folder / "home"), RENNET_MODEL="none")
        forge.git("fetch", "-q", source, "main:main", "change:refs/pull/7/head")
        forge.list_pull(7, "contributor:change", "A new release")
        repo = Repo(folder / "repo")
        forge.clone_into(repo)
        os.chdir(repo.path)

        def on_screen():
            passed = ("PATH", "RENNET_MODEL", *forge.environment)
            variables = [f"{name}={os.environ[name]}" for name in passed]
            home = f"RENNET_HOME={tempfile.mkdtemp(dir=folder)}"
            command = ["env", *variables, home, RENNET, "--pr", "7"]
            return launch(terminal, repo.path, command, wanted, PATIENCE_SECONDS) / 1000, None

        released = forge.hold("comments|check-runs")
        times = {"diff on screen, with the fetch": on_screen()}
        times["diff on screen, commits already here"] = on_screen()
        terminal.run(repo.path, "cat")
        released.set()
        times["`review --pr 7 --model none`, first time"] = timed("review", "--pr", "7")
        files = stage_asks()
        times[f"`post`, {ASKS_INLINE} asks inline and {ASKS_OUTSIDE} in the body"] = timed("post")
        assert len(forge.comments) == ASKS_INLINE
        os.chdir(folder.parent)
    return files, times


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3, help="runs to take the median of")
    options, source = parser.parse_args(), real_change("django")
    wanted, runs = needles(source), []
    for _ in range(options.runs):
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            files, times = one_run(source, wanted, Path(folder))
        runs.append(times)
    print(f"{files:,} files. Seconds, the median of {options.runs}.\n")
    row("step", "clock", "processor")
    row("---", "--:", "--:")
    for step in runs[0]:
        columns = zip(*(run[step] for run in runs), strict=True)
        row(step, *("" if None in column else f"{median(column):.1f}" for column in columns))
    print(f"\n{os.cpu_count()} cores; load average {os.getloadavg()[0]:.1f} at the end.")


if __name__ == "__main__":
    main()
