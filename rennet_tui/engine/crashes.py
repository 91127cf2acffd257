"""Records an unexpected error in a log file that the user can attach to a bug report."""

import os
import platform
import tempfile
import time
import traceback
from contextlib import suppress
from pathlib import Path

from rennet_tui.changes.secrets.credentials import mask
from rennet_tui.engine.settings.folders import make_data_folder
from rennet_tui.review.errors import CrashError

KEPT_LOGS = 20
CAUSE_CHARACTERS = 200


def record_crash(error: BaseException) -> CrashError:
    """Writes the error's masked traceback to a private file. Never raises.

    The error that it returns names the cause and the file, and can be shown, stored or raised.
    """
    while isinstance(error, BaseExceptionGroup) and len(error.exceptions) == 1:
        error = error.exceptions[0]
    name = type(error).__name__
    try:
        cause = mask(f"{name}: {error}").partition("\n")[0][:CAUSE_CHARACTERS]
        trace = mask("".join(traceback.format_exception(error)))
    except Exception:  # masking itself may be what is broken, so the messages are left out
        cause, trace = name, "".join([*traceback.format_tb(error.__traceback__), name, "\n"])
    try:
        remedy = f"Please report it, with the log {_write_log(trace)}"
    except OSError as failure:
        remedy = f"No log could be written: {failure.strerror}."
    return CrashError(f"A fault in Rennet itself ({cause}). {remedy}")


def _write_log(trace: str) -> Path:
    from importlib.metadata import version

    folder = make_data_folder("logs")
    for old in sorted(folder.glob("crash-*.log"), reverse=True)[KEPT_LOGS - 1 :]:
        with suppress(OSError):
            old.unlink()
    prefix = time.strftime("crash-%Y%m%d-%H%M%S-", time.gmtime())
    handle, path = tempfile.mkstemp(".log", prefix, folder)  # only its owner can read it
    system = f"Python {platform.python_version()}, {platform.platform()}"
    with os.fdopen(handle, "w", encoding="utf-8", errors="backslashreplace") as log:
        log.write(f"Rennet {version('rennet-tui')}, {system}\n\n{trace}")
    return Path(path)
