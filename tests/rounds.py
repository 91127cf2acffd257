"""Rounds run through the engine, with a scripted report."""

import re
import stat
from pathlib import Path

import psutil

from rennet_tui.engine.api import add_ask, anchor_at
from rennet_tui.engine.rounds.running import run_round
from rennet_tui.engine.rounds.undoing import redo_round, undo_round
from tests.replies import item
from tests.reviews import complete
from tests.servers.messages import task_of

TOKEN = "ghp_" + "aB3dE5gH7jK9" * 3
KEY_BODY = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj"
PRIVATE_KEY = f"-----BEGIN PRIVATE KEY-----\n{KEY_BODY}\n-----END PRIVATE KEY-----\n"
MEND = "echo 'cancel(job)' >> queue/retry.py"


def ask(session, text="Cancel the timer", path="queue/retry.py", line=2, finding=None):
    return add_ask(session, text, anchor_at(session, path, line), finding)


def work(session, command=MEND, order=None):
    """Gives the round."""
    session.settings = session.settings.replace(worker_command=command)
    complete(session, run_round(session, "command", order))
    return session.review.rounds[-1]


def undo(session, force=False):
    return complete(session, undo_round(session, force))


def redo(session, force=False):
    return complete(session, redo_round(session, force))


def set_aside(done):
    """The bytes of each file that an undo or redo says that it set aside."""
    return {path: Path(done.folder, path).read_bytes() for path in done.set_aside}


def is_report(request):
    return task_of(request).startswith("A worker was given these asks")


def all_addressed(request):
    asks = re.findall(r"^(A\d+) at ", task_of(request), re.MULTILINE)
    return [item("addressed", "It is done", id=key, steps=["e1"]) for key in asks]


def states(session):
    return {key: one.state for key, one in session.review.asks.items()}


def on_disk(folder):
    """Every file, link and folder outside `.git`, with its mode and bytes."""

    def entry(path):
        mode = path.lstat().st_mode
        if stat.S_ISLNK(mode):
            return str(path.readlink())
        return "folder" if stat.S_ISDIR(mode) else (oct(mode), path.read_bytes())

    paths = (path for path in folder.rglob("*") if ".git" not in path.relative_to(folder).parts)
    return {str(path.relative_to(folder)): entry(path) for path in paths}


def stored(session):
    """All that the store holds for the review, as text."""
    blobs = (session.store.blob(key) for key in session.store.blob_ids(session.review.id))
    return session.review.model_dump_json() + b"".join(blobs).decode("utf-8", "replace")


def is_running(pid):
    try:
        return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
