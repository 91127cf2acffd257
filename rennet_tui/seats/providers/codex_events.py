"""Turns Codex's notifications into usage, progress, and an answer or an error."""

import asyncio

from rennet_tui.review.bounds import size
from rennet_tui.review.settings import ModelSpec
from rennet_tui.review.usage import Tokens
from rennet_tui.seats.providers.agent_turns import AgentTurns
from rennet_tui.seats.providers.agents import CODEX
from rennet_tui.seats.providers.codex_server import AppServer
from rennet_tui.seats.providers.stream import Json, check_ending
from rennet_tui.seats.retries import RetryableError, limit_error
from rennet_tui.seats.usage.collector import OpenTurn

ENDINGS = {"max_output_tokens": "max_tokens", "content_filter": "refusal"}
"""The Messages API's stop reason for each reason why Codex calls a response incomplete."""
STATUS_OF_ERROR = {
    "badRequest": 400,
    "unauthorized": 401,
    "modelNotFound": 404,
    "contextWindowExceeded": 413,
    "usageLimitExceeded": 429,
    "rateLimitExceeded": 429,
    "serverOverloaded": 529,
}
NOT_A_CALL = ("userMessage", "reasoning", "agentMessage", "plan", "hookPrompt")


def tokens_between(before: Json, after: Json) -> Tokens:
    """The tokens used between two of a thread's running totals, with cached input set apart."""

    def grown(name: str) -> int:
        return max(int(after.get(name, 0) - before.get(name, 0)), 0)

    read, written = grown("cachedInputTokens"), grown("cacheWriteInputTokens")
    fresh = max(grown("inputTokens") - read - written, 0)
    return Tokens(
        input=fresh, output=grown("outputTokens"), cache_read=read, cache_creation=written
    )


class Listener:
    """Follows one Codex thread until it answers, and serves the tools that it calls."""

    def __init__(self, server: AppServer, turns: AgentTurns, started: Json) -> None:
        self._server = server
        self._turns = turns
        self._call_context = turns.call_context
        self._thread = started["thread"]["id"]
        self._model = ModelSpec("codex", started["model"])
        self._totals: dict[str, Json] = {}
        self._text = ""
        self._goes_on = False
        """Whether the current response called a tool, so that another follows."""
        self._resets_at: float | None = None

    async def answer(self) -> str:
        self._name(self._turns.current())
        try:
            # Codex waits for each of its requests, so a reply that fails must end the turn.
            async with asyncio.TaskGroup() as replies:
                return await self._listen(replies)
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from None

    async def _listen(self, replies: asyncio.TaskGroup) -> str:
        while True:
            message = await self._server.hear()
            method, params = message.get("method", ""), message.get("params") or {}
            if "id" in message:
                replies.create_task(self._reply(message["id"], method, params))
            elif method == "thread/tokenUsage/updated":
                self._count(params["threadId"], params["tokenUsage"]["total"])
            elif params.get("threadId", self._thread) != self._thread:
                continue
            elif method == "turn/completed":
                return self._finish(params["turn"])
            else:
                self._take(method, params)

    async def _reply(self, number: int, method: str, params: Json) -> None:
        if method == "item/tool/call":
            text = await self._turns.call(params["tool"], params["arguments"])
            content = [{"type": "inputText", "text": text}]
            self._server.send(id=number, result={"success": True, "contentItems": content})
        elif method in ("item/commandExecution/requestApproval", "item/fileChange/requestApproval"):
            self._server.send(id=number, result={"decision": "decline"})
        else:
            self._server.send(id=number, error={"code": -32601, "message": method})

    def _take(self, method: str, params: Json) -> None:
        match method, params:
            case "item/started", {"item": {"type": "contextCompaction"}} if not self._turns.worker:
                # After compaction, the seat would review a summary as if it were the change.
                raise CODEX.too_long()
            case "item/started", {"item": item} if item["type"] != "userMessage":
                self._start(item)
            case "item/agentMessage/delta", {"delta": piece}:
                self._text += piece
                self._turns.begin().grow(size(piece))
            case "item/completed", {"item": {"type": "agentMessage", "text": text}}:
                self._text = text
                self._call_context.show(text)
            case "account/rateLimits/updated", {"rateLimits": limits}:
                windows = filter(None, (limits.get("primary"), limits.get("secondary")))
                spent = [w.get("resetsAt") or 0 for w in windows if w["usedPercent"] >= 100]
                self._resets_at = max(spent, default=None)
            case "error", {"willRetry": True, "error": error}:
                self._turns.end(rejected=_status(error) is not None)
                self._name(self._turns.current())
                self._call_context.say_retry("no answer")

    def _start(self, item: Json) -> None:
        turn = self._name(self._turns.begin())
        self._goes_on |= item["type"] not in NOT_A_CALL
        if item["type"] == "agentMessage":
            self._text = ""
            turn.on_pulse = lambda: self._call_context.show(self._text)
            self._call_context.say("writing")
        elif item["type"] == "commandExecution":
            self._call_context.say_call("run", {"command": item.get("command")})
        elif item["type"] == "fileChange":
            self._call_context.say_call(
                "edit", {"path": " ".join(c["path"] for c in item["changes"])}
            )

    def _name(self, turn: OpenTurn) -> OpenTurn:
        turn.name_model(self._model)
        return turn

    def _count(self, thread: str, total: Json) -> None:
        tokens = tokens_between(self._totals.get(thread, {}), total)
        self._totals[thread] = total
        if not tokens.total:
            return
        if thread != self._thread:
            with self._name(self._call_context.open("tool", tokens)) as turn:
                turn.report(tokens, final=True)
            return
        self._name(self._turns.begin()).report(tokens, final=True)
        self._turns.end()
        if self._goes_on:
            self._goes_on = False
            self._name(self._turns.current())

    def _finish(self, turn: Json) -> str:
        if turn["status"] == "completed":
            return self._text
        error = turn.get("error") or {}
        self._turns.end(rejected=_status(error) is not None)
        raise self._failure(error.get("message") or turn["status"], _status(error))

    def _failure(self, said: str, status: int | None) -> Exception:
        check_ending(next((ENDINGS[reason] for reason in ENDINGS if reason in said), None))
        match status:
            case 401:
                return CODEX.signed_out()
            case 404:
                return CODEX.unknown_model(self._model.name)
            case 413:
                return CODEX.too_long()
            case 429:
                return limit_error(CODEX.title, self._resets_at, CODEX.quote(said))
            # Codex has already retried the other temporary faults. A worker is never started twice.
            case 529 if not self._turns.worker:
                return RetryableError("overloaded", CODEX.failed(said))
        return CODEX.failed(said)


def _status(error: Json) -> int | None:
    """The HTTP status with which a request was refused, or None if it may have been billed."""
    info = error.get("codexErrorInfo") or ""
    if isinstance(info, dict):
        status: int | None = next(iter(info.values())).get("httpStatusCode")
        return status
    return STATUS_OF_ERROR.get(info)
