"""Times every key in a real terminal: `python -m tests.benchmarks.key_time [CHANGE...] [--each]`.

One launch takes each change through a whole review: reading while seats stream, the boards, an
ask, a proof, a round, and a revert. A key ends with the last change to the screen's text. A key
that starts slow work ends with the first change, and the work is timed apart.
"""

import argparse
import json
import re
import shlex
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import median

from tests.benchmarks.cost import table
from tests.benchmarks.real_changes import clone, real_change
from tests.benchmarks.screen_time import POLL, EndlessSeats, long_file, needles, start, terminal_in
from tests.replies import bug, item, labels_in, seats
from tests.servers.messages import MessagesServer

RENNET = [Path(sys.executable).with_name("rennet")]
QUIET, KEY_PATIENCE, WORK_PATIENCE = 0.06, 1, 120  # seconds
REPLIES = seats(
    sequence=lambda r: [item("step", f"Step {h}", h) for h in labels_in(r)[::3]],
    flagged=lambda r: [bug(f"Finding at {h}", *labels_in(r)[:2]) for h in labels_in(r)[:2]],
    proof=[item("test", "A script", text="true")],
    question=[item("note", "An answer", text="It is **fine**.")],
)
NAME = "key_time_probe"
"""A function that the round's worker adds, so that every change has a name to look up."""
ADDED_CODE = {
    ".py": rf"def {NAME}():\n    return 1\n\n\n{NAME}()\n{NAME}()\n",
    ".js": rf"function {NAME}() {{\n  return 1;\n}}\n\n{NAME}();\n{NAME}();\n",
}
SPINNER = "[⠀-⣿]"
UNASKED = re.compile(rf"{SPINNER}|\n [\d,]+ hunks: .*")


class HeldSeats(EndlessSeats):
    """Streams without end, until `answers` is set."""

    answers = False

    def stream(self, *arguments):
        (MessagesServer if self.answers else EndlessSeats).stream(self, *arguments)


class Reader:
    """Presses keys, by tmux's names for them, and keeps their times in milliseconds."""

    def __init__(self, terminal):
        self.terminal = terminal
        self.keys = defaultdict(list)
        """By group, a time and a key for each press."""
        self.work = {}

    def press(self, group, keys, quiet=QUIET):
        for key in keys.split():
            self._time(group, key, quiet)

    def start(self, key, work, done):
        """Presses a key that starts slow work, which is over once the pattern `done` shows."""
        started = time.perf_counter()
        self._time("Starting slow work", key, quiet=0)
        self.wait_for(done)
        self.work[work] = (time.perf_counter() - started) * 1000
        time.sleep(QUIET * 3)

    def skip(self, *keys):
        """Sends keys or text without timing them."""
        for key in keys:
            self.terminal.ask("send-keys", key)
            time.sleep(QUIET * 3)

    def wait_for(self, pattern):
        deadline = time.monotonic() + WORK_PATIENCE
        while not re.search(pattern, screen := self._screen()):
            if time.monotonic() > deadline:
                sys.exit(f"The screen never showed {pattern}:\n{screen}")
            time.sleep(POLL * 5)

    def _time(self, group, key, quiet):
        before, started, last = self._steady_text(), time.perf_counter(), None
        self.terminal.ask("send-keys", key)
        while time.perf_counter() - started < (KEY_PATIENCE if last is None else last + quiet):
            time.sleep(POLL)
            if (shown := self._steady_text()) != before:
                before, last = shown, time.perf_counter() - started
        if last is None:
            print(f"{group}: {key} changed nothing in {KEY_PATIENCE} s.", file=sys.stderr)
        else:
            self.keys[group].append((last * 1000, key))

    def _screen(self):
        if "Pane is dead" in (screen := "\n".join(self.terminal.screen())):
            sys.exit(f"Rennet ended:\n{screen.strip()}")
        return screen

    def _steady_text(self):
        """Without the header, the spinners and the running cost, which change unasked."""
        return UNASKED.sub("", self._screen().partition("\n")[2])


def read_while_drafting(reader, server, path):
    reader.press("While the review opens", "PageDown PageUp j ] f Escape " * 2)
    reader.wait_for("drafting")
    reader.skip("g")
    reader.press("As drafting starts", "J K PageDown ] V Space f Escape 6 Tab c Escape " * 2)
    reader.wait_for(SPINNER)
    reader.press("While seats stream", "J K PageDown PageUp ] j ! Escape 2 Tab Space")
    reader.press("While seats stream", "u", quiet=0)  # this page never stops changing
    reader.skip("Escape")
    reader.start("s", "Stop", "stopped")
    server.answers = True
    reader.start("R", "Drafting", r"\A.* reading")


def read(reader, server, path):
    reader.skip("f", path, "Enter")
    reader.press("In the diff", "] j k + - W W z z j S w w S _ _ G g J K C-d C-u")
    reader.press("Marking as viewed", "] V V Space Space Space C-z")
    reader.press("Boards and panes", "1 3 5 7 6 j 2 j j 4 p b j Enter Tab Tab # # ) (")
    reader.press("Opening and closing a page", "f Escape ! Escape i Escape : Escape M Escape")
    reader.press("Opening and closing a page", "? Escape u Escape D PageDown Escape o Escape")
    reader.start("C-g", "Listing every file", r"any file \(")
    reader.press("Typing and searching", "o p y BSpace Down Enter C-o / r e t Enter n n N")
    reader.start("L", "Showing one commit", "Commit 1 of")
    reader.press("Boards and panes", "T")


def ask_and_prove(reader, server, path):
    reader.skip("4", "g")
    reader.press("Asks and findings", "x Enter C-z")
    reader.start("t", "A proof", r"B\d+: |✗")
    reader.skip("f", path, "Enter", "]")
    reader.press("Asks and findings", "Y a w h y Enter F Escape c f i x Enter")


def run_round(reader, server, path):
    reader.start("r", "The work order", "Worker ")
    reader.start("Enter", "A round", r"(?s)\A[^\n]* reading.*The worker's edits")
    reader.press("Rounds", "Tab j Escape l Enter Escape < > U Escape")
    reader.start("d", "What changed since", "What changed since generation")
    reader.skip("G")
    reader.start("@", "A definition", "goes back")
    reader.press("Typing and searching", "C-o")
    reader.start("*", "Callers", rf"Callers of {NAME} \(")
    reader.press("Typing and searching", "Enter")
    reader.start("C-x", "A revert", "undoes it")
    reader.start("C-z", "Undoing a revert", "is back")


def edited_file(repository):
    """The path of the source file that has the most added lines."""
    sources = [*(f"*{suffix}" for suffix in ADDED_CODE), ":!*/vendor/*"]
    words = ["git", "diff", "--numstat", "--no-renames", "--diff-filter=AM", "main", "--", *sources]
    rows = subprocess.check_output(words, cwd=repository, text=True).splitlines()
    return max((row.split("\t") for row in rows), key=lambda row: int(row[0]))[2]


def review(source, options):
    repository = clone(source, tempfile.mkdtemp(dir=options.scratch))
    path, wanted = edited_file(repository), needles(repository)
    worker = f"printf {shlex.quote(ADDED_CODE[Path(path).suffix])} >> {path}"
    home = Path(tempfile.mkdtemp(dir=options.scratch))
    (home / "config.toml").write_text(f"worker_command = {json.dumps(worker)}")
    with HeldSeats() as server, terminal_in(options.scratch) as terminal:
        server.reply, reader = REPLIES, Reader(terminal)
        start(terminal, repository, [f"RENNET_HOME={home}", *RENNET], wanted, options, server)
        for part in (read_while_drafting, read, ask_and_prove, run_round):
            part(reader, server, path)
    return reader


def summary(presses):
    worst, key = max(presses)
    return f"{median(each for each, _ in presses):.0f} ({worst:.0f}, `{key}`)"


def every_press(presses):
    return ", ".join(f"`{key}` {each:.0f}" for each, key in presses)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("changes", nargs="*", default=["cachetools", "webpack", "django", "long"])
    parser.add_argument("--each", action="store_true", help="list every press")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        options.scratch, options.patience = Path(folder), WORK_PATIENCE
        readers = [
            review(long_file(options.scratch) if name == "long" else real_change(name), options)
            for name in options.changes
        ]
    cell, first = every_press if options.each else summary, readers[0]
    keys = [[group, *(cell(one.keys[group]) for one in readers)] for group in first.keys]
    table(["Keys: median (worst)", *options.changes], keys)
    work = [[name, *(f"{one.work[name]:.0f}" for one in readers)] for name in first.work]
    table(["Slow work", *options.changes], work)


if __name__ == "__main__":
    main()
