"""Turns Claude Code's output messages into usage, progress, and an answer or an error."""

import time
from typing import Any

from rennet_tui.review.settings import ModelSpec
from rennet_tui.review.text import counted
from rennet_tui.review.usage import Tokens
from rennet_tui.seats.providers.agent_turns import AgentTurns
from rennet_tui.seats.providers.agents import CLAUDE_CODE
from rennet_tui.seats.providers.faults import TOO_LONG
from rennet_tui.seats.providers.stream import Json, Response, check_ending
from rennet_tui.seats.request import BudgetError, SeatError, compact
from rennet_tui.seats.retries import MINUTE_LIMIT, limit_error
from rennet_tui.seats.usage.collector import OpenTurn

ANSWER_TOOL = "StructuredOutput"
TOTAL_FIELDS = {
    "input": "inputTokens",
    "output": "outputTokens",
    "cache_read": "cacheReadInputTokens",
    "cache_creation": "cacheCreationInputTokens",
}


class Listener:
    """Takes one Claude Code process's messages in order, until `result` is set."""

    def __init__(self, turns: AgentTurns) -> None:
        self._turns = turns
        self._call_context = turns.call_context
        self._model = turns.call_context.spec.name
        self._metered = False
        self._response: Response | None = None
        self._words: list[str] = []
        """The texts since the last tool call: several, if an answer was cut off and resumed."""
        self._error: str | None = None
        self._resets_at: float | None = None
        self.result: Json | None = None

    def take(self, message: Json) -> None:
        match message:
            case {"type": "system", "subtype": "init"}:
                self._model = message.get("model", self._model)
                self._metered = message.get("apiKeySource", "none") != "none"
                self._name(self._turns.current(), self._model)
            case {"type": "system", "subtype": "status", "status": "requesting"}:
                self._next_turn()
            case {"type": "system", "subtype": "api_retry"}:
                self._retry(message)
            case {"type": "stream_event"} if not message.get("parent_tool_use_id"):
                self._stream(message["event"])
            case {"type": "assistant", "error": str(error)}:
                self._error = error
            case {"type": "assistant"}:
                self._read(message)
            case {"type": "rate_limit_event", "rate_limit_info": {"status": "rejected"}}:
                self._resets_at = message["rate_limit_info"].get("resetsAt")
            case {"type": "result"}:
                self.result = message
                self._turns.end(rejected=message["is_error"])
                self._count_unseen(message)

    def answer(self, result: Json) -> str:
        if not self._turns.worker and result.get("structured_output") is not None:
            return compact(result["structured_output"])
        if self._response:
            check_ending(self._response.stop_reason)
        if result["is_error"] or result["subtype"] != "success":
            raise self._failure(result)
        words = "".join(self._words) or result.get("result") or ""
        if self._turns.worker and (denials := result.get("permission_denials")):
            calls = counted(len(denials), "tool call")
            return f"{words}\n\nYour Claude Code permissions did not allow {calls}."
        return words

    def _next_turn(self) -> None:
        if self._turns.begun:
            self._turns.end()
        self._name(self._turns.current(), self._model)

    def _name(self, turn: OpenTurn, model: str) -> None:
        priced_as = ModelSpec("anthropic", model.partition("[")[0]) if self._metered else None
        turn.name_model(ModelSpec("claude-code", model), priced_as)

    def _stream(self, event: Json) -> None:
        if event["type"] == "message_start":
            self._next_turn()
            turn = self._turns.begin()
            self._name(turn, event["message"].get("model") or self._model)
            response = self._response = Response(turn, self._call_context.say)
            turn.on_pulse = lambda: self._call_context.show(response.text(ANSWER_TOOL))
        if self._response and self._turns.begun:
            self._response.take(event)
            if event["type"] == "message_stop":
                self._call_context.show(self._response.text(ANSWER_TOOL))
                self._turns.end()

    def _read(self, message: Json) -> None:
        for block in message["message"]["content"]:
            if block["type"] == "text" and not message.get("parent_tool_use_id"):
                self._words.append(block["text"])
            elif block["type"] == "tool_use":
                self._words.clear()
                if self._turns.worker:
                    self._call_context.say_call(block["name"], block["input"])

    def _retry(self, notice: Json) -> None:
        self._turns.end(rejected=True)
        status, wait = notice.get("error_status"), notice.get("retry_delay_ms", 0) / 1000
        # The first retry of a rejected token is how Claude Code refreshes it.
        if status == 401 and notice.get("attempt", 1) > 1:
            raise CLAUDE_CODE.signed_out()
        if status == 429 and wait > MINUTE_LIMIT:
            raise limit_error(CLAUDE_CODE.title, time.time() + wait)
        reason = str(notice.get("error") or "no answer").replace("_", " ")
        self._call_context.say_retry(reason, wait)

    def _count_unseen(self, result: Json) -> None:
        """Counts the tokens that only the final totals show, such as those of subagents."""
        by_model: dict[str, Any] = result.get("modelUsage") or {}
        missing = {
            kind: sum(usage.get(name, 0) for usage in by_model.values())
            - getattr(self._turns.counted, kind)
            for kind, name in TOTAL_FIELDS.items()
        }
        unseen = Tokens(**{kind: max(count, 0) for kind, count in missing.items()})
        if unseen.sent:
            with self._call_context.open("tool", unseen) as turn:
                self._name(turn, next((m for m in by_model if m != self._model), self._model))
                turn.report(unseen, final=True)

    def _failure(self, result: Json) -> SeatError:
        said = result.get("result") or " ".join(result.get("errors") or ()) or result["subtype"]
        status = result.get("api_error_status")
        if self._error == "rate_limit" or status == 429:
            return limit_error(CLAUDE_CODE.title, self._resets_at, CLAUDE_CODE.quote(said))
        if self._error == "authentication_failed" or status == 401:
            return CLAUDE_CODE.signed_out()
        if status == 404:
            return CLAUDE_CODE.unknown_model(self._model)
        if status == 413 or TOO_LONG.search(said):
            return CLAUDE_CODE.too_long()
        if result["subtype"] == "error_max_budget_usd":
            return BudgetError("The worker reached the budget. Run again with a larger --budget.")
        return CLAUDE_CODE.failed(said)
