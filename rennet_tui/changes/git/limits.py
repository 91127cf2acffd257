"""The size limits on a change, which are checked before its bytes are held in memory."""

import sys
import tempfile
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import IO

from rennet_tui.review.errors import RennetError
from rennet_tui.review.text import one_line

FILES = 50_000
DIFF_BYTES = 200 << 20
FILE_BYTES = 64 << 20
LINE_BYTES = 16 << 20
UNTRACKED_BYTES = 256 << 10
NOTEBOOK_BYTES = 16 << 20
"""The limit on an untracked notebook, most of which is outputs that are not read."""
EAGER_BYTES = 16 << 20
"""A diff's bytes past this many are kept on disk until the whole diff is known to fit."""
CHUNK_BYTES = 64 << 10
NARROW = "Review part of it with `-- PATH`, or leave files out with `exclude` in the settings."


def check_files(count: int) -> None:
    if count > FILES:
        raise RennetError(f"The change has more than {FILES:,} files, the limit. {NARROW}")


def within_limits(stream: IO[bytes], remedy: str = NARROW) -> Iterator[bytes]:
    """A diff's bytes in chunks. Raises at the first chunk that passes a limit."""
    total = line = 0
    with tempfile.SpooledTemporaryFile(CHUNK_BYTES) as waiting:
        while chunk := stream.read(CHUNK_BYTES):
            total += len(chunk)
            end = chunk.find(b"\n")
            line += len(chunk) if end < 0 else end
            if line > LINE_BYTES:
                raise RennetError(f"A line is over {LINE_BYTES >> 20} MiB, the limit. {remedy}")
            if total > DIFF_BYTES:
                raise RennetError(f"The diff is over {DIFF_BYTES >> 20} MiB, the limit. {remedy}")
            if end >= 0:
                line = len(chunk) - chunk.rfind(b"\n") - 1
            if total <= EAGER_BYTES:
                yield chunk
            else:
                waiting.write(chunk)
        waiting.seek(0)
        yield from iter(lambda: waiting.read(CHUNK_BYTES), b"")


def read_patch(spec: str) -> bytes:
    """The bytes of a patch file, or of standard input for `-`."""
    try:
        with nullcontext(sys.stdin.buffer) if spec == "-" else Path(spec).open("rb") as stream:
            return b"".join(within_limits(stream, "Make the patch from fewer files."))
    except OSError as error:
        raise RennetError(
            f"Cannot read the patch {one_line(spec)}: {error.strerror}. Check the path."
        ) from error
