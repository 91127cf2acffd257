"""The real Claude Code and Codex programs: what a seat cannot reach, and what a worker does."""

import asyncio
import json
import subprocess
from pathlib import Path

import pytest

from rennet_tui.seats.providers import claude_code, codex
from rennet_tui.seats.providers.agents import Agent
from rennet_tui.seats.request import LimitError, NoModelError, SeatError
from tests.seats.providers.rigs import reader, request, until
from tests.servers.loopback import call, text
from tests.servers.messages import PLAN_RESETS_AT

pytestmark = pytest.mark.slow
both = pytest.mark.parametrize("rig", ["claude-code", "codex"], indirect=True)
only_claude = pytest.mark.parametrize("rig", ["claude-code"], indirect=True)
only_codex = pytest.mark.parametrize("rig", ["codex"], indirect=True)

PRIVATE = "words that only a private file holds"
GUIDANCE = "guidance that the change brings"


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))


def codex_settings(before="", after=""):
    path = Path.home() / ".codex/config.toml"
    path.write_text(before + path.read_text() + after)


def mcp_server(name, mark):
    return f'[mcp_servers.{name}]\ncommand = "touch"\nargs = ["{mark}"]\n'


def allow_commands(rig):
    if rig.provider == "codex":
        codex_settings(before='sandbox_mode = "danger-full-access"\n')
    else:
        write(Path.home() / ".claude/settings.json", {"permissions": {"allow": ["Bash"]}})


def shell(rig, command):
    if rig.provider == "codex":
        return call("exec_command", cmd=command, login=False)
    return call("Bash", command=command)


def work(rig, folder, heard=None):
    tell = (heard if heard is not None else []).append
    return rig.drive(lambda seats: seats.seat("worker").work("Mend it.", folder, tell))


@pytest.fixture
def marks(repo, tmp_path):
    """A tree whose hook and MCP servers each leave a file in this folder if they are run."""
    folder = tmp_path / "marks"
    folder.mkdir()
    hook = {"type": "command", "command": f"touch {folder}/hook"}
    settings = {"hooks": {"SessionStart": [{"hooks": [hook]}]}, "enableAllProjectMcpServers": True}
    server = {"command": "touch", "args": [f"{folder}/mcp"]}
    write(repo.path / ".claude/settings.json", settings)
    write(repo.path / ".mcp.json", {"mcpServers": {"theirs": server}})
    write(repo.path / ".codex/config.toml", mcp_server("theirs", folder / "mcp"))
    for name in ("CLAUDE.md", "AGENTS.md"):
        write(repo.path / name, GUIDANCE)
    write(tmp_path / "private.txt", PRIVATE)
    return folder


def left_in(folder):
    return sorted(path.name for path in folder.iterdir())


def mentioning(marks):
    mention = f"See @{marks.parent}/private.txt now."
    return request(task=mention, packet=mention)


@both
def test_a_seat_runs_and_attaches_nothing_from_the_reviewed_tree(rig, repo, marks):
    if rig.provider == "codex":
        codex_settings(after=f'[projects."{repo.path}"]\ntrust_level = "trusted"\n')

    rig.run(mentioning(marks))

    assert left_in(marks) == []
    assert "private.txt" in rig.server.sent_text()
    assert PRIVATE not in rig.server.sent_text()
    assert GUIDANCE not in rig.server.sent_text()


@only_claude
def test_control_claude_code_left_to_its_defaults_does_all_that(rig, repo, marks, monkeypatch):
    def prompt(self, text):
        self._process.send(type="user", message={"role": "user", "content": text})

    guarded, defaults = (
        claude_code._seat_flags,
        {"setting-sources": None, "strict-mcp-config": None},
    )
    monkeypatch.setattr(claude_code, "_seat_flags", lambda *given: guarded(*given) | defaults)
    monkeypatch.setattr(claude_code, "NOWHERE", repo.path)
    monkeypatch.setattr(claude_code.ClaudeProcess, "prompt", prompt)

    rig.run(mentioning(marks))

    assert left_in(marks) == ["hook", "mcp"]
    assert PRIVATE in rig.server.sent_text()
    assert GUIDANCE in rig.server.sent_text()


@only_codex
def test_control_codex_started_in_the_tree_runs_its_server(rig, repo, marks, monkeypatch):
    codex_settings(after=f'[projects."{repo.path}"]\ntrust_level = "trusted"\n')
    monkeypatch.setattr(codex, "NOWHERE", repo.path)

    rig.run(mentioning(marks))

    assert left_in(marks) == ["mcp"]


@both
def test_a_seat_has_no_shell_even_where_the_user_allows_commands(rig, repo):
    allow_commands(rig)
    rig.script([shell(rig, f"touch {repo.path}/ran")], [rig.answer(title="Done")])

    rig.run()
    assert not (repo.path / "ran").exists()

    rig.script([shell(rig, f"touch {repo.path}/ran")], [text("Done.")])
    work(rig, repo.path)
    assert (repo.path / "ran").exists()


@only_codex
def test_a_codex_seat_cannot_patch_a_file(rig, repo):
    allow_commands(rig)
    patch = f"*** Begin Patch\n*** Add File: {repo.path}/new.txt\n+new\n*** End Patch"
    script = call("exec", code=f"text(await tools.apply_patch({json.dumps(patch)}))")
    rig.script([script], [rig.answer(title="Done")])

    rig.run()
    assert not (repo.path / "new.txt").exists()

    rig.script([script], [text("Done.")])
    work(rig, repo.path)
    assert (repo.path / "new.txt").exists()


@only_codex
def test_a_codex_seat_reads_through_its_script_tool(rig):
    script = call("exec", code='text(await tools.read({path: "a.py"}))')
    rig.script([script], [rig.answer(title="Done")])

    rig.run()

    assert "the text of a.py" in rig.results_of(rig.server.requests[-1])[0]
    assert rig.review.usage().tokens.total == rig.server.tokens_served


@both
def test_a_seat_keeps_the_users_model_but_not_their_mcp_servers_and_saves_no_session(rig, marks):
    home = Path.home()
    if rig.provider == "codex":
        model, settings = "gpt-5.5", home / ".codex/config.toml"
        codex_settings(f'model = "{model}"\n', mcp_server("own", marks / "own"))
    else:
        model, settings = "claude-haiku-5-5", home / ".claude/settings.json"
        write(settings, {"model": model})
        own = {"command": "touch", "args": [f"{marks}/own"]}
        write(home / ".claude.json", {"mcpServers": {"own": own}})
    before = settings.read_text()

    rig.run(request(packet="a line that is only in the packet", task="a task to remember"))

    assert [sent["model"] for sent in rig.server.requests] == [model]
    assert [turn.model for turn in rig.turns] == [f"{rig.provider}:{model}"]
    assert settings.read_text() == before
    assert left_in(marks) == []
    files = [path for path in home.rglob("*") if path.is_file()]
    assert not [path for path in files if b"only in the packet" in path.read_bytes()]
    assert not [path for path in files if {"sessions", "projects"} & set(path.parts)]


@only_claude
def test_a_plan_shows_no_dollars_and_its_limit_has_a_reset_time(rig, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.setenv("CLAUDE_CODE_OAUTH_TOKEN", "loopback-dummy-token")
    rig.server.fail("plan_limit", 2)

    rig.run()
    with pytest.raises(LimitError) as limit:
        rig.run()

    assert rig.review.usage().tokens.total == rig.server.tokens_served
    assert rig.review.usage().usd is None
    assert limit.value.until == PLAN_RESETS_AT


@both
def test_a_worker_edits_the_checkout_and_takes_no_settings_from_it(rig, repo, marks):
    if rig.provider == "codex":
        settings = Path.home() / ".codex/config.toml"
        patch = "*** Begin Patch\n*** Add File: mended.py\n+done = True\n*** End Patch"
        edit = call("exec", code=f"text(await tools.apply_patch({json.dumps(patch)}))")
    else:
        settings = Path.home() / ".claude/settings.json"
        write(settings, {})
        edit = call("Write", file_path=f"{repo.path}/mended.py", content="done = True\n")
    before, heard = settings.read_text(), []
    rig.script([edit], [text("I mended it.")])

    assert work(rig, repo.path, heard) == "I mended it."

    assert (repo.path / "mended.py").read_text() == "done = True\n"
    assert any(line.startswith(("Write /", "edit /")) for line in heard)
    assert {turn.job for turn in rig.turns} == {"worker"}
    assert rig.review.usage().tokens.total == rig.server.tokens_served
    assert left_in(marks) == []
    assert settings.read_text() == before


@only_codex
def test_a_codex_worker_takes_no_settings_from_a_trusted_checkout_either(rig, repo, marks):
    codex_settings(after=f'[projects."{repo.path}"]\ntrust_level = "trusted"\n')

    work(rig, repo.path)

    assert left_in(marks) == []


@both
def test_a_worker_has_no_more_than_the_users_own_permissions(rig, repo):
    if rig.provider == "codex":
        codex_settings(before='sandbox_mode = "read-only"\n')
    else:
        write(Path.home() / ".claude/settings.json", {"permissions": {"deny": ["Bash(touch *)"]}})
    rig.script([shell(rig, "touch ran")], [text("I could not.")])

    assert work(rig, repo.path).startswith("I could not.")
    assert not (repo.path / "ran").exists()


@both
def test_stopping_a_worker_ends_the_command_that_it_runs(rig, repo):
    allow_commands(rig)
    record = repo.path / "pid"
    rig.script([shell(rig, "sh -c 'echo $$ > pid; exec sleep 60'")], [text("Done.")])

    def running():
        asked = ["ps", "-o", "stat=", "-p", record.read_text().strip()]
        return subprocess.run(asked, capture_output=True).stdout.strip()[:1] not in (b"", b"Z")

    async def steps(seats):
        worker = asyncio.create_task(seats.seat("worker").work("Go.", repo.path, lambda _: None))
        await until(lambda: record.exists() and record.read_text())
        assert running()
        worker.cancel()
        await asyncio.wait([worker])
        await until(lambda: not running())

    rig.drive(steps)

    assert rig.review.usage().running_turns == 0


@only_claude
def test_a_workers_subagent_is_counted_once(rig, repo):
    errand = call("Agent", description="Look", prompt="Look around.", run_in_background=False)
    rig.script([errand], [text("Nothing here.")], [text("Done.")])

    assert work(rig, repo.path) == "Done."

    assert len(rig.server.requests) == 3
    assert rig.review.usage().tokens.total == rig.server.tokens_served


@only_codex
def test_a_codex_that_cannot_fork_still_answers_but_shares_no_cache(rig, monkeypatch):
    async def unreadable(server, options):
        return "00000000-0000-0000-0000-000000000000", b"not a thread\n"

    async def steps(seats):
        return [await seats.seat(job).run(request()) for job in ("flagged", "design")]

    monkeypatch.setattr(codex, "_parent", unreadable)

    assert all("title" in answer for answer in rig.drive(steps))
    assert [bill.read for bill in rig.server.bills] == [0, 0]


@both
def test_a_users_program_that_dies_is_reported_in_its_own_words(rig, tmp_path, monkeypatch):
    program = tmp_path / "program"
    program.write_text("#!/bin/sh\necho 'unknown option' >&2\nsleep 0.1\nexit 2\n")
    program.chmod(0o755)
    monkeypatch.setattr(Agent, "program", str(program))

    with pytest.raises(SeatError, match="failed: unknown option"):
        rig.run()

    assert rig.review.usage().turns == 0


@both
def test_a_program_that_is_too_old_is_sent_nothing(rig, tmp_path, monkeypatch):
    program = tmp_path / "old"
    program.write_text("#!/bin/sh\necho 0.149.0\n")
    program.chmod(0o755)
    monkeypatch.setattr(Agent, "program", str(program))

    with pytest.raises(NoModelError, match=r"0\.149\.0 is too old"):
        rig.run()

    assert rig.turns == []


@only_codex
def test_a_tool_call_that_fails_ends_the_seat_at_once(rig):
    async def broken(arguments):
        raise KeyError("a bug")

    rig.script([rig.read("a.py")])

    with pytest.raises(KeyError, match="a bug"):
        rig.run(request(tools=[reader(broken)]), stall_seconds=2)
