"""A worker's last lines: masked, and stored a few times a second however fast they come."""

import asyncio
import re
from collections import deque
from typing import Self

from rennet_tui.changes import credentials
from rennet_tui.engine.session import Session
from rennet_tui.forge.logs import uncoloured
from rennet_tui.review.rounds import WorkerSpoke

KEPT_LINES = 200
LINE_CHARACTERS = 400
STORE_SECONDS = 0.1
_KEY_EDGE = re.compile(r"-(?:BEGIN|END) [A-Z0-9 ]{0,24}PRIVATE KEY|Private-(?:Lines|MAC):")
_KEY_BODY = re.compile(r"[A-Za-z0-9+/=]{40,}|^[A-Za-z0-9+/]+=*$")


class Masker:
    """Masks a command's output line by line. A private key's body is known by its header."""

    def __init__(self) -> None:
        self._in_key = False

    def __call__(self, line: str) -> str:
        line = credentials.mask(uncoloured(line).rstrip().rpartition("\r")[2])
        if edges := _KEY_EDGE.findall(line):
            self._in_key = edges[-1].startswith(("-BEGIN", "Private-Lines"))
        elif self._in_key:
            return _KEY_BODY.sub(credentials.marker(credentials.PRIVATE_KEY), line)
        return line


class Transcript:
    """For the open round. Use it on the event loop."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._round = len(session.review.rounds)
        self._lines: deque[str] = deque(maxlen=KEPT_LINES)
        self._count = 0
        self._mask = Masker()
        self._timer: asyncio.TimerHandle | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._store()

    def add(self, text: str) -> None:
        for line in filter(str.strip, map(self._mask, text.split("\n"))):
            self._lines.append(line[:LINE_CHARACTERS] + "…" * (len(line) > LINE_CHARACTERS))
            self._count += 1
            self._timer = self._timer or asyncio.get_running_loop().call_later(
                STORE_SECONDS, self._store
            )

    def _store(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None
            spoke = WorkerSpoke(round=self._round, output=tuple(self._lines), lines=self._count)
            self._session.emit(spoke)
