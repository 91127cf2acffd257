"""Answers the hooks of Claude Code and Codex, which speak the same JSON."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from rennet_tui.engine import api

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
    if name == "UserPromptSubmit" and not api.begin_turn(conversation, event.get("prompt", "")):
        reason = "This work order's round is over. Send the asks again from Rennet."
        return {"decision": "block", "reason": reason}
    if name in ("Stop", "StopFailure"):
        return _stop(conversation, event, failed=name == "StopFailure")
    return None


def _stop(conversation: Conversation, event: Json, failed: bool) -> Json | None:
    if any(task.get("type") in WORKING_TASKS for task in event.get("background_tasks") or ()):
        return None
    api.end_round(conversation, event.get("last_assistant_message") or "", failed)
    api.end_turn(conversation)
    return None
