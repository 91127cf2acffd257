"""Time from `d` to the true diff on screen, when every file of a 500-file change was edited.

    python -m tests.benchmarks.since_time

The app runs in this process, with no terminal. Each press is the first on a freshly opened review.
"""

import asyncio
import os
import statistics
import tempfile
import time
from pathlib import Path

from tests.repos import Repo
from tests.reviews import reviewed
from tests.ui.reviewer import reviewing

FILES, LINES, RUNS = 500, 200, 5


def files(*edited):
    """Every file, with these of its lines rewritten."""
    return {
        f"part{n % 20}/module{n}.py": "".join(
            f"value_{line} = {'edited' if line in edited else 'compute'}({n}, {line})\n"
            for line in range(LINES)
        )
        for n in range(FILES)
    }


async def press_d():
    """Wall and processor milliseconds, the latter with git's."""
    async with reviewing(model="none") as user:
        user.ui.session.interdiffs.clear()
        started, used = time.perf_counter(), sum(os.times()[:4])
        await user.press("d")
        await user.sees(f"{FILES} files", "What changed since")
        return 1000 * (time.perf_counter() - started), 1000 * (sum(os.times()[:4]) - used)


def measure(name):
    reviewed(model="none")
    runs = [asyncio.run(press_d()) for _ in range(RUNS)]
    wall, processor = (statistics.median(column) for column in zip(*runs, strict=True))
    print(f"| {name} | {wall:.0f} | {processor:.0f} |")


def main():
    with tempfile.TemporaryDirectory() as folder:
        os.environ["RENNET_HOME"] = f"{folder}/home"
        repo = Repo(Path(folder, "repo"))
        os.chdir(repo.path)
        repo.git("config", "user.name", "Benchmark")
        repo.git("config", "user.email", "benchmark@example.invalid")
        repo.change(files(), files(50))
        reviewed(model="none")
        print("| Since the last look | Wall | Processor |\n| --- | --: | --: |")
        repo.commit(files(50, 100))
        measure("A line edited in each file")
        repo.git("switch", "-q", "main")
        repo.commit(files(10))
        repo.git("switch", "-qC", "change")
        repo.commit(files(10, 50, 100, 150))
        measure("The same, after a rebase that also changed each file")


if __name__ == "__main__":
    main()
