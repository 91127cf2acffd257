"""Times launch and keys in a real terminal, beside nit: `python -m tests.benchmarks.screen_time`.

Needs Linux and tmux. Launch ends when two lines of the diff's body are on screen; a first launch
is thrown away, and each one starts with an empty store unless it reopens a review. A key ends with
the last change to the text of its pane. Memory is the process's peak after the keys.
"""

import argparse
import os
import re
import shlex
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median

from tests.benchmarks.real_changes import real_change
from tests.repos import Repo
from tests.servers.messages import MessagesServer

NIT = "nit-cli==0.4.6"
COLUMNS, ROWS = 200, 50
DIFF_COLUMN = 57
"""In both programs, the diff and its cursor lie to the right of this."""
NEEDLE = 16
LONG_FILE_LINES = 26_000
PRESSES = 15
POLL, QUIET, SETTLING, KEY_PATIENCE = 0.002, 0.15, 3, 5  # seconds
PIECES_A_SECOND = 50
KEYS = ("next file", "page", "search step", "board switch")


class Terminal:
    """One pane of a private tmux server. A control client reads it without starting a process."""

    def __init__(self, folder):
        size = ("-x", str(COLUMNS), "-y", str(ROWS))
        self._tmux = subprocess.Popen(
            ["tmux", "-uC", "-f", os.devnull, "-S", folder / "tmux", "new-session", *size, "cat"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
        )
        self._reply()
        self.ask("refresh-client", "-f", "no-output")
        self.ask("set", "-g", "remain-on-exit", "on")

    def ask(self, *words):
        print(shlex.join(map(str, words)), file=self._tmux.stdin, flush=True)
        return self._reply()

    def screen(self):
        return self.ask("capture-pane", "-p")

    def run(self, folder, *command):
        self.ask("respawn-pane", "-k", "-c", folder, *command)

    def peak_megabytes(self):
        [pid] = self.ask("display-message", "-p", "#{pane_pid}")
        return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024

    def close(self):
        self._tmux.communicate("kill-server\n")

    def _reply(self):
        lines = (line.removesuffix("\n") for line in self._tmux.stdout)
        stamp = next(line for line in lines if line.startswith("%begin")).removeprefix("%begin")
        reply = []
        while (line := next(lines)) != f"%end{stamp}":
            if line == f"%error{stamp}":
                sys.exit(f"tmux: {' '.join(reply)}")
            reply.append(line)
        return reply


class EndlessSeats(MessagesServer):
    """Streams to every seat at a model's pace until the seat goes away."""

    def __init__(self):
        super().__init__()
        self.streaming = set()

    def stream(self, exchange, request, events, middle, fault, error):
        last = [event for event in events if event["type"] == "content_block_start"][-1]
        delta = {"type": "text_delta", "text": " " * 8}
        piece = {"type": "content_block_delta", "index": last["index"], "delta": delta}
        exchange.start(200, "text/event-stream")
        exchange.send_events(events[: events.index(last) + 1])
        self.streaming.add(exchange)
        try:
            while not self.closing.wait(1 / PIECES_A_SECOND):
                exchange.send_events([piece])
        finally:
            self.streaming.remove(exchange)


def long_file(folder):
    """A change that adds one long file of django's code, ahead of two small edits."""
    sources = sorted((real_change("django") / "django" / "db").rglob("*.py"))
    lines = "".join(path.read_text() for path in sources).splitlines(keepends=True)
    repo, edited = Repo(folder / "long"), dict.fromkeys(("one.py", "two.py"), "size = 2\n")
    repo.git("config", "user.name", "Benchmark")
    repo.git("config", "user.email", "benchmark@example.invalid")
    before = dict.fromkeys(edited, "size = 1\n")
    return repo.change(before, {**edited, "long.py": "".join(lines[:LONG_FILE_LINES])}).path


def needles(repository):
    """The beginnings of the diff's lines, but for those that a list of files could show."""

    def diff(*options):
        words = ["git", "diff", "--no-color", "--no-ext-diff", *options, "main..change"]
        return subprocess.check_output(words, cwd=repository, text=True, errors="replace")

    body = (line for line in diff().split("\n") if re.match(r"(?!\+\+\+|---)[-+ ]", line))
    starts = {line[1:].strip()[:NEEDLE] for line in body}
    wordy = {text for text in starts if len(text) == NEEDLE and sum(map(str.isalpha, text)) >= 8}
    return wordy - windows(diff("--name-only"))


def windows(text):
    return {text[at : at + NEEDLE] for at in range(len(text))}


def launch(terminal, repository, command, wanted, patience):
    """Milliseconds until diff text shows, or None."""
    terminal.run(repository, "cat")
    time.sleep(QUIET * 3)
    before, start = None, time.perf_counter()
    terminal.run(repository, *command)
    while time.perf_counter() - start < patience:
        screen = "\n".join(terminal.screen())
        elapsed = time.perf_counter() - start
        if screen != before and len(windows(screen) & wanted) >= 2:
            return elapsed * 1000
        if "Pane is dead" in screen:
            sys.exit(f"{shlex.join(command)} ended:\n{screen.strip()}")
        before = screen
        time.sleep(POLL)
    return None


def diff_pane(screen):
    return [row[DIFF_COLUMN:] for row in screen[3:-3]]


def board_title(screen):
    return next((row[:20] for row in screen if row.startswith("╭")), None)


def press(terminal, key, part=diff_pane):
    """Milliseconds until the key has had its whole effect, or infinity if it has none."""
    before, start, last = part(terminal.screen()), time.perf_counter(), None
    terminal.ask("send-keys", key)
    while time.perf_counter() - start < (KEY_PATIENCE if last is None else last + QUIET):
        if (shown := part(terminal.screen())) != before:
            before, last = shown, time.perf_counter() - start
        time.sleep(POLL)
    return float("inf") if last is None else last * 1000


def file_steps(terminal, forward, back, files):
    """Goes to and fro where there are too few files to go straight on."""
    if files > PRESSES:
        return [press(terminal, forward) for _ in range(PRESSES)]
    return [press(terminal, key) for key in ([forward] * (files - 1) + [back] * (files - 1)) * 3]


def rennet_keys(terminal, files):
    def after(*keys):
        for key in keys:
            terminal.ask("send-keys", key)
            time.sleep(QUIET * 2)

    after("g")  # a review opens at its first step, which may be in any file
    times = {"next file": file_steps(terminal, "J", "K", files)}
    after("g")
    times["page"] = [press(terminal, "PageDown") for _ in range(PRESSES)]
    after("/", "return", "Enter")
    times["search step"] = [press(terminal, "n") for _ in range(PRESSES)]
    times["board switch"] = [press(terminal, key, board_title) for key in "4625" * 4]
    return times


def nit_keys(terminal, files):
    return {"next file": file_steps(terminal, "n", "p", files)}


def start(terminal, repository, program, wanted, options, server=None):
    home = tempfile.mkdtemp(dir=options.scratch)
    variables = {"PATH": os.environ["PATH"], "HOME": home, "RENNET_HOME": home}
    variables |= {"TERM": "xterm-256color", "COLORTERM": "truecolor", "LANG": "C.UTF-8"}
    variables |= server.environment if server else {}
    command = ["env", "-i", *map("=".join, variables.items()), *map(str, program)]
    return launch(terminal, repository, command, wanted, options.patience)


def launch_times(repository, programs, wanted, options):
    """By label. The programs take turns, so that a slow spell of the machine slows them alike."""
    times = {label: [] for label, *_ in programs}
    with EndlessSeats() as server, terminal_in(options.scratch) as terminal:
        for _ in range(options.runs + 1):
            for label, program, _, streams in programs:
                if None not in times[label]:
                    seats = server if streams else None
                    times[label].append(
                        start(terminal, repository, program, wanted, options, seats)
                    )
    return {label: None if None in each else median(each[1:]) for label, each in times.items()}


def measure(terminal, repository, keys, options, server):
    """The cells of one row after the launch, for a program that has just started."""
    names = ["git", "diff", "--name-only", "main..change"]
    files = len(subprocess.check_output(names, cwd=repository).splitlines())
    deadline = time.monotonic() + options.patience
    time.sleep(SETTLING)
    streams = 0
    while server and not 0 < streams == len(server.streaming) and time.monotonic() < deadline:
        streams = len(server.streaming)
        time.sleep(SETTLING)
    times = keys(terminal, files)
    streams = min(streams, len(server.streaming)) if server else ""
    return [
        *(f"{median(times[k]):.0f} ({max(times[k]):.0f})" if k in times else "" for k in KEYS),
        f"{terminal.peak_megabytes():.0f}",
        streams,
    ]


def install_nit(folder):
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    subprocess.run([folder / "bin" / "pip", "install", "-qq", NIT], check=True)
    return folder / "bin" / "nit"


@contextmanager
def terminal_in(folder):
    terminal = Terminal(Path(tempfile.mkdtemp(dir=folder)))
    try:
        yield terminal
    finally:
        terminal.close()


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("changes", nargs="*", default=["httpx", "django", "long-file"])
    parser.add_argument("--runs", type=int, default=15, help="launches to take the median of")
    parser.add_argument("--patience", type=int, default=45, help="seconds to wait for a launch")
    parser.add_argument("--nit", type=Path, help=f"an installed nit; else {NIT} is fetched")
    options = parser.parse_args()
    rennet = [Path(sys.executable).with_name("rennet"), "main..change"]
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        options.scratch = scratch = Path(folder)
        reopening = [f"RENNET_HOME={scratch / 'store'}", *rennet, "--model", "none"]
        programs = (
            ("rennet, no model", [*rennet, "--model", "none"], rennet_keys, False),
            ("rennet, reopening", reopening, lambda *_: {}, False),
            ("rennet, seats streaming", rennet, rennet_keys, True),
            ("nit", [options.nit or install_nit(scratch / "nit"), "main..change"], nit_keys, False),
        )
        print(f"Milliseconds at {COLUMNS}×{ROWS}: the median, and for keys (the worst).\n")
        row("change", "program", "launch", *KEYS, "MB", "streams")
        row("---", "---", *["--:"] * (len(KEYS) + 3))
        for name in options.changes:
            repository = long_file(scratch) if name == "long-file" else real_change(name)
            wanted = needles(repository)
            review = ["env", *reopening[:2], "review", *reopening[2:]]
            subprocess.run(review, cwd=repository, capture_output=True, check=True)
            launches = launch_times(repository, programs, wanted, options)
            for label, program, keys, streams in programs:
                if launches[label] is None:
                    row(name, label, f"nothing in {options.patience} s", *[""] * (len(KEYS) + 2))
                    continue
                with ExitStack() as stack:
                    server = stack.enter_context(EndlessSeats()) if streams else None
                    terminal = stack.enter_context(terminal_in(scratch))
                    start(terminal, repository, program, wanted, options, server)
                    cells = measure(terminal, repository, keys, options, server)
                    row(name, label, f"{launches[label]:.0f}", *cells)
    print(f"\n{os.cpu_count()} cores; load average {os.getloadavg()[0]:.1f} at the end.")


if __name__ == "__main__":
    main()
