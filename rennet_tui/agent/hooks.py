"""Answers the hooks of Claude Code and Codex, which speak the same JSON."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from rennet_tui.engine import api
from rennet_tui.review.text import visible

if TYPE_CHECKING:
    from rennet_tui.engine.api import AgentName, Conversation

Json = dict[str, Any]

WORKING_TASKS = ("subagent", "workflow")
"""Claude Code ends its turn while such tasks edit in the background, and goes on after them."""


def answer_hook(agent: AgentName, event: Json) -> Json | None:
    """Handles one event, and gives what the hook should print."""
    name = event["hook_event_name"]
    if name == "SessionEnd":
        api.forget_conversation(event["session_id"])
        return None
    conversation = api.report_conversation(agent, event["session_id"], Path(event["cwd"]))
    if name == "UserPromptSubmit":
        conversation = conversation.replace(
            turn_id=event.get("turn_id") or "", transcript=event.get("transcript_path") or ""
        )
        if not api.begin_turn(conversation, event.get("prompt", "")):
            reason = "This work order's round is over. Send the asks again from Rennet."
            return {"decision": "block", "reason": reason}
    if name in ("Stop", "StopFailure"):
        return _stop(conversation, event, failed=name == "StopFailure")
    return None


def _stop(conversation: Conversation, event: Json, failed: bool) -> Json | None:
    if any(task.get("type") in WORKING_TASKS for task in event.get("background_tasks") or ()):
        return None
    answer = None
    said = visible(event.get("last_assistant_message") or "")
    if not (api.end_round(conversation, said, failed) or failed):
        answer = _self_review(conversation, first_stop=not event.get("stop_hook_active"))
    if not (answer and "decision" in answer):
        api.end_turn(conversation)
    return answer


def _self_review(conversation: Conversation, first_stop: bool) -> Json | None:
    """If `self_review` is set, reviews the agent's edits as it stops. Returns the hook's answer.

    The answer makes the agent fix the blocking findings, or else shows the user the verdict.
    """
    settings = api.load_settings()
    if not settings.self_review:
        return None
    from rennet_tui.agent.answers import mend_request, verdict_answer

    if (review := api.run_to_end(api.review_on_stop(conversation, settings))) is None:
        return None
    if findings := api.findings_to_mend(
        conversation, review, settings.self_review, first_stop=first_stop
    ):
        return {"decision": "block", "reason": mend_request(review, findings)}
    return {"systemMessage": f"Rennet: {verdict_answer(review)} {review.usage().label}".strip()}
