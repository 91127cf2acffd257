"""Writes a file so that no reader, and no crash, finds only a part of it."""

import os
from pathlib import Path


def write_atomically(path: Path, content: bytes, mode: int | None = None) -> None:
    """Creates or replaces the file. `mode` gives its permissions, by default a new file's."""
    temporary = path.with_suffix(f".{os.getpid()}.tmp")
    temporary.unlink(missing_ok=True)  # left by a crash, or a link that must not be followed
    temporary.touch(mode=0o666 if mode is None else 0o600, exist_ok=False)
    temporary.write_bytes(content)
    if mode is not None:
        temporary.chmod(mode)
    temporary.replace(path)
