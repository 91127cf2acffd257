"""Random histories of commits, resets, rebases, dismissals, rounds and undos.

The seat knows only its request and what its tools return, and judges that rightly. So a wrong
READY means that the host kept something from it. Set SEEDS to run more histories.
"""

import os
import random
import re
import shlex
import shutil
import sqlite3
from contextlib import closing, suppress

import pytest

from rennet_tui.changes.checkpoints.set_aside import set_aside_root
from rennet_tui.review.boards.verdict import open_findings
from rennet_tui.review.errors import RennetError
from rennet_tui.review.reading import FindingDismissed
from tests.replies import bug, item, packet_of, seats
from tests.reviews import ONLY_FLAGGED, reviewed, verdict
from tests.rounds import ask, undo, work
from tests.servers.messages import call, results_of, task_of

STEPS = 12
NAMES = ("eager_mean", "wary_mean", "told_mean")
"""Flagged reports the first unchecked, for the verifier to rule on. It looks for the second's
callers itself, and takes the third's from the packet."""
SAFE, RISKY = "sum(xs) / max(len(xs), 1)", "sum(xs) / len(xs)"
GUARD, NEVER_EMPTY = "if not xs: return 0", "empty = never"
TOKENS = ["ghp_" + part * 3 for part in ("aB3dE5gH7jK9", "Zy8xW6vU4tS2")]


def function(name, body):
    return f"def {name}(xs):\n    return {body}\n"


def caller(name, guarded):
    guard = f"    {GUARD}\n" if guarded else ""
    return f"def view(xs):\n{guard}    log(1)\n    log(2)\n    log(3)\n    return {name}(xs)\n"


def versions():
    """What each file may hold. None is no file."""
    files = {"keys.py": [None, *(f'KEY = "{token}"\n' for token in TOKENS)]}
    for name in NAMES:
        files[f"{name}.py"] = [function(name, SAFE), function(name, RISKY)]
        files[f"{name}.cfg"] = ["empty = allowed\n", f"{NEVER_EMPTY}\n"]
        files[f"web/{name}.py"] = [caller(name, True), caller(name, False)]
        files[f"jobs/{name}.py"] = [None, caller(name, True), caller(name, False)]
    return files


def is_broken(source, setting, callers):
    return RISKY in source and NEVER_EMPTY not in setting and any(GUARD not in c for c in callers)


def recalled(request, path, result):
    """A tool's result, with each reference such as `[1-2 in h1]` replaced by the lines it names."""

    def shown_in(label):
        if label:
            hunk = re.search(rf"(?m)^@{label} (\d+).*((?:\n[-+ ].*)+)", packet_of(request))
            rows = [row[1:] for row in hunk[2].split("\n")[1:] if row[0] != "-"]
            return dict(enumerate(rows, int(hunk[1])))
        excerpt = task_of(request).partition(f"\n{path}\n[1]\n")[2]
        return dict(enumerate(excerpt.split("\n"), 1))

    def lines(reference):
        shown = shown_in(reference[3])
        return "\n".join(shown[n] for n in range(int(reference[1]), int(reference[2]) + 1))

    return re.sub(r"\[(\d+)-(\d+) (?:in (h\d+)|above)\]", lines, result)


def investigated(request, names):
    """Tool calls, or once they are all answered, whether each function is broken."""
    sought = [name for name in names if name != "told_mean" or name in task_of(request)]
    calls = [("callers", {"name": name}) for name in sought]
    calls += [("read", {"path": f"{name}.{end}"}) for name in names for end in ("py", "cfg")]
    results = results_of(request)
    if len(results) < len(calls):
        return [call(tool, **arguments) for tool, arguments in calls]
    known = "\n".join([packet_of(request).partition("Also changed")[0], *results[: len(sought)]])
    known += packet_of(request).partition("used outside the diff")[2]
    paths = sorted(set(re.findall(rf"(?:web|jobs)/(?:{'|'.join(names)})\.py", known)))
    if names and paths and len(results) == len(calls):
        return [call("read", path=path) for path in paths]
    asked = [arguments.get("path") for _, arguments in calls] + (paths if names else [])
    texts = {path: recalled(request, path, text) for path, text in zip(asked, results, strict=True)}
    return {
        name: is_broken(
            texts[f"{name}.py"],
            texts[f"{name}.cfg"],
            [texts[path] for path in paths if f"{name}(" in texts[path]],
        )
        for name in names
    }


def flagged(request):
    diff = packet_of(request).partition("no longer in the change")[0]
    shown = [n for n in NAMES if re.search(rf"def {n}.*\n.*\n\+.*{re.escape(RISKY)}", diff)]
    new = [name for name in shown if f"{name} divides" not in task_of(request)]
    rechecks = re.findall(r"(B\d+) bug: (\w+) divides", task_of(request))
    names = sorted({name for _, name in rechecks} | set(new) - {"eager_mean"})
    if isinstance(broken := investigated(request, names), list):
        return broken
    found = [bug(f"{n} divides by zero", f"{n}.py:2 return") for n in new if broken.get(n, True)]
    return found + [item("fixed", "Safe", id=key) for key, name in rechecks if not broken[name]]


def verifier(request):
    asked = re.findall(r"(B\d+) bug: (\w+) divides", task_of(request).partition("already on")[0])
    if isinstance(broken := investigated(request, [name for _, name in asked]), list):
        return broken
    return [item("confirmed" if broken[n] else "refuted", "Traced", id=key) for key, n in asked]


class History:
    def __init__(self, repo, seed):
        self.repo, self.random, self.log = repo, random.Random(seed), []
        self.dismissed = set()
        self.notes = 0
        start = {path: texts[0] for path, texts in versions().items() if texts[0]}
        risky = {f"{name}.py": function(name, RISKY) for name in NAMES}
        repo.change(start | {"notes.txt": "Notes\n"}, risky)
        self.session = reviewed(council=ONLY_FLAGGED)

    def text(self, path):
        file = self.repo.path / path
        return file.read_text() if file.exists() else None

    def edit(self, among=lambda path: True):
        path = self.random.choice([path for path in versions() if among(path)])
        text = self.random.choice([one for one in versions()[path] if one != self.text(path)])
        self.log.append((path, text))
        return {path: text}

    def files(self):
        paths = (path for path in self.repo.path.rglob("*") if path.is_file())
        return {path: path.read_bytes() for path in paths if ".git" not in path.parts}

    def commit(self):
        self.repo.commit(self.edit())

    def reset(self):
        self.repo.commit({})
        ahead = int(self.repo.git("rev-list", "--count", "main..change"))
        self.repo.git("reset", "-q", "--hard", f"HEAD~{min(self.random.randint(2, 3), ahead - 1)}")

    def rebase(self):
        self.repo.commit({})
        ours = self.repo.git("log", "--no-renames", "--name-only", "--format=", "main..").split()
        self.repo.git("switch", "-q", "main")
        self.repo.commit(self.edit(lambda path: path not in [*ours, "keys.py"]))
        self.repo.git("rebase", "-q", "--keep-empty", "main", "change")

    def dismiss(self):
        faults = self.faults()
        for finding in open_findings(self.session.review.latest, ()):
            self.session.emit(FindingDismissed(finding=finding.id))
            self.dismissed.add(faults.get(finding.citations[0].path))

    def write_by_hand(self):
        self.notes += 1
        path = self.random.choice(["notes.txt", "made.txt"])
        self.repo.write({path: f"{self.text(path) or ''}Thought {self.notes}\n"})

    def round(self):
        """The worker also makes a file, and overwrites the user's notes."""
        self.write_by_hand()
        self.session = reviewed(council=ONLY_FLAGGED)
        [(path, text)] = self.edit().items()
        write = f"mkdir -p jobs; printf %s {shlex.quote(text)} > {path}" if text else f"rm {path}"
        ask(self.session, path="notes.txt", line=1)
        before = self.files()
        work(self.session, f"{write}; echo Done {self.notes} > notes.txt; echo Made >> made.txt")
        if self.random.random() < 0.5:
            self.check_verdict()
            if self.random.random() < 0.5:
                self.write_by_hand()
            self.undo()
            assert self.files() == before, self.log

    def undo(self):
        before = self.files()
        with suppress(RennetError):  # there may be no round to undo
            undo(self.session, force=True)
        after = self.files()
        root = set_aside_root(self.session.repository, self.session.review.id)
        set_aside = {path.read_bytes() for path in root.rglob("*") if path.is_file()}
        lost = [p for p, data in before.items() if after.get(p) != data and data not in set_aside]
        assert not lost, self.log

    def faults(self):
        """The truth, by the file at fault: the code that a dismissal of each would cover."""
        faults = {"keys.py": self.text("keys.py")} if self.text("keys.py") else {}
        for name in NAMES:
            callers = tuple(self.text(f"{folder}/{name}.py") for folder in ("web", "jobs"))
            if is_broken(self.text(f"{name}.py"), self.text(f"{name}.cfg"), filter(None, callers)):
                faults[f"{name}.py"] = callers
        return faults

    def check_verdict(self):
        before = self.files()
        self.session = reviewed(council=ONLY_FLAGGED)
        assert self.files() == before
        if verdict(self.session) == "READY":
            assert verdict(self.fresh()) == "READY", self.log
            assert set(self.faults().values()) <= self.dismissed, self.log
        else:
            assert verdict(self.session) == "FIX_FIRST" and self.faults(), self.log

    def fresh(self):
        """On a copy of the store, so that the history goes on being carried."""
        copy = self.repo.path.parent / "copy"
        shutil.rmtree(copy, ignore_errors=True)
        copy.mkdir()
        source, target = (
            sqlite3.connect(p) for p in (self.session.store.path, copy / "reviews.db")
        )
        with closing(source), closing(target):
            source.backup(target)
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("RENNET_HOME", str(copy))
            return reviewed(fresh=True, council=ONLY_FLAGGED)


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", "2"))))
def test_a_carried_review_is_never_wrongly_ready_and_no_file_is_lost(repo, server, seed):
    server.reply = seats(flagged=flagged, verifier=verifier)
    history = History(repo, seed)
    moves = ["commit"] * 4 + ["rebase"] * 4 + ["reset", "dismiss", "round"] * 2 + ["undo"]
    for _ in range(STEPS):
        history.log.append(move := history.random.choice(moves))
        getattr(history, move)()
        history.check_verdict()
