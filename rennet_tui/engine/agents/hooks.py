"""What Rennet does when a connected agent's conversation starts, takes a prompt, stops or ends."""

import os
import time
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import psutil

from rennet_tui.engine.agents.conversations import (
    AgentName,
    Conversation,
    Process,
    file_for,
    find_conversation,
    make_agents_folder,
)
from rennet_tui.engine.agents.deliveries import MARKER, Ending, open_deliveries
from rennet_tui.seats.environment import ROUND_VARIABLE

POLL_SECONDS = 0.05


def is_own_worker() -> bool:
    """Whether this process descends from a round's worker, which must not set Rennet off again."""
    return ROUND_VARIABLE in os.environ


def report_conversation(agent: AgentName, conversation_id: str, folder: Path) -> Conversation:
    """Records that the conversation is open and where it works. Call it from the agent's hook."""
    process = Process.of(os.getppid())
    known = find_conversation(conversation_id)
    if known is None or known.process.pid != process.pid:
        known = Conversation(
            id=conversation_id,
            agent=agent,
            process=process,
            can_wake=can_wake(agent),
            codex_home=os.environ.get("CODEX_HOME") or str(Path.home() / ".codex"),
        )
    return known.replace(root=_checkout_around(folder) or known.root, active_at=time.time()).save()


def can_wake(agent: AgentName) -> bool:
    """Whether the agent that runs this hook takes further messages.

    A one-off `claude -p` does not, and would wait for the hook that waits for one.
    """
    if agent == "codex":
        return True
    is_attended = os.environ.get("CLAUDE_CODE_SESSION_ATTENDED") != "0"
    if is_attended and os.environ.get("CLAUDE_CODE_ENTRYPOINT") == "cli":
        return True
    words = psutil.Process(os.getppid()).cmdline()
    pairs = map("=".join, pairwise(words))
    return "--input-format=stream-json" in {*words, *pairs}


def begin_turn(conversation: Conversation, prompt: str) -> bool:
    """Records that a turn has begun. Returns False to block the order of a round that is over."""
    marker = MARKER.search(prompt)
    deliveries = [one for one in open_deliveries() if one.token == marker[1]] if marker else []
    if marker and not deliveries:
        return False
    # A prompt may also come in the middle of a turn, or after one that was interrupted.
    conversation.replace(turn_began=conversation.turn_began or time.time()).save()
    # Taken last, so that the round does not mistake an earlier turn's failure for this one's.
    if deliveries and deliveries[0].to == conversation.id:
        deliveries[0].take()
    return True


def end_round(conversation: Conversation, said: str, failed: bool = False) -> bool:
    """Ends the round whose order this conversation has taken up. False if there is none."""
    for delivery in open_deliveries():
        if delivery.to == conversation.id and delivery.is_taken:
            delivery.end(Ending(said=said, failed=failed))
            return True
    return False


def end_turn(conversation: Conversation) -> None:
    if now := find_conversation(conversation.id):
        now.replace(turn_began=None).save()


def wait_for_message(agent: AgentName, conversation_id: str) -> str | None:
    """Waits until a round sends this conversation a message, and returns it.

    None once the conversation has ended, or at once if another hook is already waiting.
    """
    from filelock import FileLock, Timeout

    parent, message = os.getppid(), file_for(conversation_id, "message")
    record, was_recorded = file_for(conversation_id, "conversation"), False
    if not can_wake(agent):
        return None
    make_agents_folder()
    with suppress(Timeout), FileLock(file_for(conversation_id, "lock"), timeout=0):
        # The hook that records the conversation starts at the same moment as this one.
        while os.getppid() == parent and ((is_recorded := record.exists()) or not was_recorded):
            was_recorded = is_recorded
            with suppress(FileNotFoundError):
                text = message.read_text(encoding="utf-8")
                message.unlink()
                return text
            time.sleep(POLL_SECONDS)
    return None


def _checkout_around(folder: Path) -> str:
    """The root of the checkout that holds this folder, if any. Asking git would delay prompts."""
    folder = folder.resolve()
    return next((str(each) for each in (folder, *folder.parents) if (each / ".git").exists()), "")
