"""The MCP server's tools, for the checkout that it starts in.

A tool's name, docstring and arguments are sent to the agent's model, so they are kept short. There
is no tool to dismiss a finding, narrow a review, post or push.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from pathlib import Path
from typing import NamedTuple

from rennet_tui.agent.answers import order_answer, review_answer
from rennet_tui.engine import api
from rennet_tui.review.errors import RennetError
from rennet_tui.review.rounds import open_round
from rennet_tui.review.settings import Settings
from rennet_tui.review.wording.runs import run_shortfall, status_line

TOOL_NAMES = ("review", "findings", "dispute", "asks", "done")
POLL_SECONDS = 0.05
PROGRESS_SECONDS = 2
NO_ASKS = "No ask is open."
STALE = "The code has changed since this review. Call `review` again."
SAME_TASK = "The review kept its earlier intent. Use `dispute` if a finding is wrong."
RUNNING = "The review is still running. Call `review` again to wait for it."


class Call(NamedTuple):
    """What a tool knows of the call that it answers."""

    conversation: str | None
    """The calling conversation's id. Only Codex sends it, as it runs many in one process."""
    report_progress: Callable[[float, None, str], Awaitable[None]]


class Tools:
    """The tools, one public method for each.

    Reviews and rounds run on `background`, so they go on when the client gives up on a call.
    """

    def __init__(
        self, background: api.Background, settings: Callable[[], Settings], timeout: float
    ) -> None:
        self._background, self._settings, self._timeout = background, settings, timeout
        self._reviewing: Future[api.Session] | None = None
        self._session: api.Session | None = None
        """The session that `_reviewing` drafts, once it is open."""

    async def review(self, call: Call, intent: str = "") -> str:
        """Review all changes on this branch, uncommitted too, and list what is wrong.

        Give the user's task as intent, the first time only. Later calls pay only for what changed.
        """
        deadline = time.monotonic() + self._timeout
        while True:
            running = self._reviewing if self._reviewing and not self._reviewing.done() else None
            self._reviewing = running or self._background.start(self._review(intent))
            if not await self._finishes(self._reviewing, deadline, call):
                return f"{RUNNING} So far: {self._progress()}"
            # One that an earlier call began may be of earlier code, so another follows it.
            session = self._reviewing.result()
            if not running or session.review.phase != "reading":
                is_taken = api.given_intent(intent).text in ("", session.review.intent.get("agent"))
                return "\n".join(
                    [*([] if is_taken else [SAME_TASK]), review_answer(session.review)]
                )

    async def findings(self, call: Call, page: int = 1) -> str:
        """List the last review's open findings. Free."""
        session = await self._last_review()
        notes = [RUNNING] if session.review.phase == "drafting" else []
        if await api.run_in_thread(lambda: api.has_moved(session)):
            notes = [STALE]
        return "\n".join([*notes, review_answer(session.review, page)])

    async def dispute(self, call: Call, id: str, reason: str) -> str:
        """Tell the user why a finding is wrong. It stays open until they decide."""
        finding = api.dispute_finding(await self._last_review(), id, reason)
        return f"The user will see your reason beside {finding.id}."

    async def asks(self, call: Call, page: int = 1) -> str:
        """Fetch the changes that the user asked for in their review, to carry out now."""
        session = await api.run_in_thread(lambda: api.review_with_asks(self._settings()))
        if session is None:
            return NO_ASKS
        caller, deadline = call.conversation, time.monotonic() + self._timeout
        if (order := api.take_order(session, caller)) is None:
            working = self._background.start(api.work_on_asks(session, caller))
            try:
                while (order := api.take_order(session, caller)) is None:
                    if working.done():
                        working.result()  # raises a refusal
                        return run_shortfall(session.review) or NO_ASKS
                    if time.monotonic() > deadline:
                        return "Rennet is still drafting. Call `asks` again."
                    await asyncio.sleep(POLL_SECONDS)
            finally:
                if order is None:
                    working.cancel()  # nobody would be there to take its order
        return order_answer(order, page)

    async def done(self, call: Call, summary: str = "") -> str:
        """Say that the asks are carried out. Put answers, and anything not done, in summary."""
        session = await api.run_in_thread(lambda: api.review_with_asks(self._settings()))
        one = session and open_round(session.review.rounds)
        finishing = None
        if session and one and one.awaits_reviewer:
            finishing = self._background.start(session.closing_seats(api.declare_done(session)))
        elif not (session and one and api.end_work(session, call.conversation, summary)):
            raise RennetError("No round waits for you. `asks` starts one.")
        # Until the receipt is stored, a further edit would count as the round's.
        while True:
            has_ended = finishing.done() if finishing else session.review.phase != "working"
            if (review := session.refresh()).rounds[one.number - 1].receipt:
                return f"Round {one.number} is over. The user gets a report on your edits."
            if has_ended:
                raise (finishing and finishing.exception()) or RennetError(run_shortfall(review))
            await asyncio.sleep(POLL_SECONDS)

    async def _review(self, intent: str) -> api.Session:
        self._session = None
        loader = await api.run_in_thread(
            lambda: api.agent_loader(Path.cwd(), self._settings(), intent)
        )
        session = self._session = await api.open_for_agent(loader)
        await api.draft_for_agent(session)
        return session

    async def _last_review(self) -> api.Session:
        def stored() -> api.Session:
            session = api.agent_loader(Path.cwd(), self._settings()).locate()[0]
            if not session.review.generations:
                raise RennetError("This work has not been reviewed. Call `review` first.")
            return api.reopened(session)

        return await api.run_in_thread(stored)

    async def _finishes(self, work: Future[api.Session], deadline: float, call: Call) -> bool:
        """Reports progress until `work` ends, and returns True. False if time runs out first."""
        report_at = time.monotonic()
        while not work.done() and (now := time.monotonic()) < deadline:
            if now >= report_at:
                await call.report_progress(now - deadline + self._timeout, None, self._progress())
                report_at = now + PROGRESS_SECONDS
            await asyncio.sleep(POLL_SECONDS)
        return work.done()

    def _progress(self) -> str:
        return status_line(self._session.review) if self._session else "capturing the change"
