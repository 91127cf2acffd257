"""A worker's last lines: masked, and stored a few times a second however fast they come."""

import asyncio
from typing import Self

from rennet_tui.engine.command_output import CommandOutput
from rennet_tui.engine.session import Session
from rennet_tui.review.rounds import WorkerSpoke

KEPT_LINES = 200
LINE_CHARACTERS = 400
STORE_SECONDS = 0.1


class Transcript:
    """Stores the open round's worker output as it arrives. Use it on the event loop's thread."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._round = len(session.review.rounds)
        self._output = CommandOutput(session.repository, KEPT_LINES)
        self._timer: asyncio.TimerHandle | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._timer:
            self._timer.cancel()
        if self._output.count:
            self._store(self._output.final_lines())

    def add(self, text: str) -> None:
        self._output.add(text)
        if self._output.count and not self._timer:
            self._timer = asyncio.get_running_loop().call_later(STORE_SECONDS, self._store_so_far)

    def _store_so_far(self) -> None:
        self._timer = None
        self._store(self._output.lines_so_far())

    def _store(self, lines: list[str]) -> None:
        shown = (
            f"{line[:LINE_CHARACTERS]}…" if len(line) > LINE_CHARACTERS else line for line in lines
        )
        self._session.emit(
            WorkerSpoke(round=self._round, output=tuple(shown), lines=self._output.count)
        )
