"""Times the other keys, and moving just after launch: `python -m tests.benchmarks.key_time`."""

import sys
import tempfile
import time
from argparse import Namespace
from pathlib import Path
from statistics import median

from tests.benchmarks.cost import table
from tests.benchmarks.real_changes import between, real_change
from tests.benchmarks.screen_time import (
    QUIET,
    SETTLING,
    EndlessSeats,
    needles,
    press,
    start,
    terminal_in,
)

RENNET = [Path(sys.executable).with_name("rennet"), "main..change"]
PRESSES = 6
KEYS = {
    "j": None, "]": None, "Space": None, "S": "S", "+": "-", "Tab": "Tab",
    "c": "Escape", "f": "Escape", "!": "Escape", "u": "Escape", "D": "Escape", "?": "Escape",
    ":": "Escape",
}  # fmt: skip
"""Each with the key that takes it back."""


def whole(screen):
    return screen


def cell(times):
    changed = [each for each in times if each != float("inf")]
    return f"{median(changed):.0f} ({max(changed):.0f})" if changed else "no effect"


def column(repository, options):
    wanted, cells = needles(repository), {}
    with EndlessSeats() as server, terminal_in(options.scratch) as terminal:
        start(terminal, repository, RENNET, wanted, options, server)
        early = [press(terminal, "PageDown") for _ in range(20)]
        cells["Page, in the first seconds"] = cell(early)
    with terminal_in(options.scratch) as terminal:
        start(terminal, repository, [*RENNET, "--model", "none"], wanted, options)
        time.sleep(SETTLING * 2)
        for key, back in KEYS.items():
            times = []
            for _ in range(PRESSES):
                times.append(press(terminal, key, whole))
                if back:
                    terminal.ask("send-keys", back)
                    time.sleep(QUIET * 2)
            cells[f"`{key}`"] = cell(times)
    return cells


def main():
    changes = {
        "tenacity": between("tenacity", "8.2.3", "8.5.0"),
        "networkx": between("networkx", "3.1", "3.4.2"),
        "django": real_change("django"),
    }
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        options = Namespace(scratch=Path(folder), patience=45)
        columns = [column(repository, options) for repository in changes.values()]
    table(["Key", *changes], [[key, *(cells[key] for cells in columns)] for key in columns[0]])


if __name__ == "__main__":
    main()
