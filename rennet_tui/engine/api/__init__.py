"""The engine's one door: a function for each thing that a user can intend.

The screen and the command line import only this and `review`. Each function refuses a wrong call
with a `RennetError` before it changes anything, and emits the events. To add one, write it in the
module of its subject and import it below.

Write `api.name` where the name is used. Its module is imported at that moment, so that `--help`
and the first frame wait for nothing that they do not need. The first use of a name that can reach
a model or a forge takes a while, so the screen makes it on the worker thread.
"""

from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rennet_tui.changes.git.limits import read_patch
    from rennet_tui.changes.interdiff import Interdiff
    from rennet_tui.changes.secrets.credentials import prepare_masking
    from rennet_tui.changes.targets.parsing import parse_target
    from rennet_tui.changes.tree.reader import Tree
    from rennet_tui.changes.tree.search import SearchHit
    from rennet_tui.changes.tree.symbols import callers, enclosing_name, ranked_definitions
    from rennet_tui.engine.agents.conversations import (
        AgentName,
        Conversation,
        choose_conversation,
        connected_conversations,
        forget_conversation,
        recipients,
    )
    from rennet_tui.engine.agents.hooks import (
        begin_turn,
        end_round,
        end_turn,
        is_own_worker,
        report_conversation,
        wait_for_message,
    )
    from rennet_tui.engine.agents.installing import connect_agent, disconnect_agent
    from rennet_tui.engine.api.agent_reviews import (
        agent_loader,
        dispute_finding,
        draft_for_agent,
        findings_to_mend,
        open_for_agent,
        review_on_stop,
    )
    from rennet_tui.engine.api.agent_rounds import (
        end_work,
        review_with_asks,
        take_order,
        work_on_asks,
    )
    from rennet_tui.engine.api.asks import (
        add_ask,
        add_ask_from,
        anchor_at,
        ask_text_from,
        changeable_ask,
        edit_ask,
        find_element,
        finish_asks,
        parse_place,
        reopen_asks,
        restage_asks,
        stage_findings,
        stage_reply,
        withdraw_asks,
    )
    from rennet_tui.engine.api.clipboard import copy_to_clipboard
    from rennet_tui.engine.api.council import (
        choose_model,
        parse_model,
        set_council_member,
        set_worker_command,
        toggle_board,
    )
    from rennet_tui.engine.api.deleting import delete_reviews, reviews_to_delete
    from rennet_tui.engine.api.dismissals import (
        ListedDismissal,
        dismiss_finding,
        list_dismissals,
        restore_finding,
        withdraw_dismissals,
    )
    from rennet_tui.engine.api.editor import edit_text, run_editor
    from rennet_tui.engine.api.intent import given_intent, read_intent, set_intent
    from rennet_tui.engine.api.plans import plan
    from rennet_tui.engine.api.proofs import prove
    from rennet_tui.engine.api.pulls import read_pull, refresh_pull, watch_pull
    from rennet_tui.engine.api.reading import (
        mark_seen,
        mark_viewed,
        save_editor_text,
        save_position,
    )
    from rennet_tui.engine.api.repeated_rounds import until_clean
    from rennet_tui.engine.api.rounds import (
        RoundPreview,
        continue_round,
        order_with_findings,
        preview_round,
    )
    from rennet_tui.engine.api.runs import check_opinion_model, draft_review, review_difference
    from rennet_tui.engine.background import Background, run_in_thread, run_to_end
    from rennet_tui.engine.between_generations import changes_between
    from rennet_tui.engine.checks import add_log, run_check
    from rennet_tui.engine.crashes import record_crash
    from rennet_tui.engine.dismissals.applying import apply_dismissals
    from rennet_tui.engine.doctor import check_setup, installed_models
    from rennet_tui.engine.drafts.opinions import second_opinion
    from rennet_tui.engine.preconditions import (
        failed_runs,
        require_open_asks,
        require_pull,
        round_to_undo,
    )
    from rennet_tui.engine.pulls.posting import (
        Posted,
        keep_edits,
        post,
        post_requests,
        prepare_post,
    )
    from rennet_tui.engine.pulls.proposing import Proposal, open_pull, propose_pull
    from rennet_tui.engine.pulls.sync import sync_pull
    from rennet_tui.engine.questions import ask_question
    from rennet_tui.engine.resuming import resume, resume_automatically
    from rennet_tui.engine.rounds.orders import work_order
    from rennet_tui.engine.rounds.receipts import round_result
    from rennet_tui.engine.rounds.reverting import Reverted, revert_hunk, undo_revert
    from rennet_tui.engine.rounds.running import declare_done, run_round
    from rennet_tui.engine.rounds.undoing import redo_round, undo_round
    from rennet_tui.engine.runs import stop
    from rennet_tui.engine.sandbox.running import check_sandbox
    from rennet_tui.engine.sdks import load_sdk_early
    from rennet_tui.engine.session import Session
    from rennet_tui.engine.settings.config_file import (
        check_spending,
        load_settings,
        save_setting,
        setting_place,
    )
    from rennet_tui.engine.settings.team_command import accept_command, command_to_accept
    from rennet_tui.engine.stored import (
        open_stored,
        reopened,
        repository_names,
        stored_reviews,
        stored_turns,
    )
    from rennet_tui.engine.targets.browsing import Commit, commit_of, loader_beside, target_choices
    from rennet_tui.engine.targets.loader import ReviewLoader
    from rennet_tui.engine.targets.pull import list_pulls
    from rennet_tui.engine.targets.recapture import has_moved
    from rennet_tui.forge.protocol import Write
else:

    def __getattr__(name: str) -> object:
        if name.startswith("__") or name not in _sources():
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_sources()[name]), name)

    def __dir__() -> list[str]:
        return list(_sources())


@cache
def _sources() -> dict[str, str]:
    """The module of each name, read from the imports above so that it is listed only once."""
    import ast
    from pathlib import Path

    return {
        alias.name: node.module
        for block in ast.parse(Path(__file__).read_bytes()).body
        if isinstance(block, ast.If)
        for node in block.body
        if isinstance(node, ast.ImportFrom) and node.module
        for alias in node.names
    }
