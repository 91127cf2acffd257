"""The processes between Rennet and an agent: its hook, and a script in place of the agent."""

import asyncio
import json
import os
import subprocess
import sys

import pytest

from rennet_tui.engine import api
from rennet_tui.engine.agents.conversations import Conversation, Process
from rennet_tui.engine.workers.connected import ConnectedWorker
from rennet_tui.review.errors import RennetError


@pytest.fixture
def calls(tmp_path, monkeypatch):
    """The log of a `codex` that knows only `--version`: each call's word, folder and home."""
    log, program = tmp_path / "calls", tmp_path / "codex"
    program.write_text(
        f'#!/bin/sh\necho "$1 $PWD $CODEX_HOME$(cat)" >> {log}\n'
        '[ "$1" = --version ] && echo 99.0.0 && exit\necho "It is broken" >&2; exit 1\n'
    )
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("CODEX_HOME", "users")
    return log


def test_connect_runs_the_program_outside_the_project_and_says_why_it_failed(calls, repo):
    with pytest.raises(RennetError, match=r"`codex plugin marketplace add .* failed: It is broken"):
        list(api.connect_agent("codex"))
    assert calls.read_text() == "--version / users\nplugin / users\n"


def test_an_order_is_queued_with_the_conversations_own_home(calls, repo):
    ended = Process(pid=2**22 + 1, started=0)
    to = Conversation(id="one", agent="codex", process=ended, codex_home="its-own")
    with pytest.raises(RennetError, match="Codex failed: It is broken"):
        asyncio.run(ConnectedWorker("review", to).work("Mend it", repo.path, print))
    assert calls.read_text() == "queue / its-own\n"


def test_the_hook_before_each_prompt_loads_no_slow_library(repo):
    event = {"hook_event_name": "UserPromptSubmit", "session_id": "one", "cwd": str(repo.path)}
    hook = [sys.executable, "-X", "importtime", "-m", "rennet_tui", "hook", "codex"]
    ran = subprocess.run(hook, input=json.dumps(event), capture_output=True, text=True, check=True)
    loaded = {line.split()[-1] for line in ran.stderr.splitlines()}
    assert "psutil" in loaded and not loaded & {"pydantic", "asyncio", "sqlite3"}
