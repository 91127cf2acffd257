"""The local provider, against scripted servers and a real llama.cpp."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import suppress

import pytest

from rennet_tui.seats.providers import local_server
from rennet_tui.seats.request import CutOffError, NoModelError, SeatError, TooLongError
from tests.seats.providers.rigs import SCHEMA, Rig, reader, request
from tests.servers.local import CLOUD_WINDOW
from tests.servers.loopback import KEY
from tests.servers.messages import MessagesServer

local = pytest.mark.parametrize("rig", ["local"], indirect=True)
programs = pytest.mark.parametrize("program", ["llama.cpp", "ollama", "lm-studio", "vllm"])


@local
@programs
def test_the_window_is_what_the_server_gave_the_model(rig, program):
    rig.server.program, rig.server.window = program, 12_345

    assert rig.drive(lambda seats: seats.seat("flagged").window()) == 12_345


@local
@pytest.mark.parametrize(
    ("name", "told"),
    [("glm:cloud", {}), ("oss:120b-cloud", {}), ("copy", {"remote_host": "https://ollama.com"})],
)
def test_an_ollama_cloud_model_has_its_full_window_and_is_called_not_local(rig, name, told):
    rig.server.program, rig.server.cloud_models = "ollama", {name: told}
    rig.run()
    assert "not local" not in str(rig.activity)

    async def steps(seats):
        await seats.seat("flagged").run(request())
        return await seats.seat("flagged").window()

    assert rig.drive(steps, model=f"local:{name}") == CLOUD_WINDOW
    assert f"local:{name} is not local: Ollama sends the code to https://ollama.com" in rig.activity


@local
def test_a_prompt_that_the_server_would_cut_is_not_sent_whatever_the_settings_claim(rig):
    rig.server.program, rig.server.window = "ollama", 8000

    with pytest.raises(TooLongError, match="window of 8,000"):
        rig.run(window=1_000_000)

    assert rig.server.requests == []


@local
def test_a_prompt_that_the_server_did_cut_gives_no_answer(rig):
    rig.server.chat_usage = lambda _: {"prompt_tokens": rig.server.window, "completion_tokens": 9}

    with pytest.raises(TooLongError):
        rig.run()


@local
def test_tool_results_that_would_push_the_packet_out_are_not_sent(rig):
    async def long_file(arguments):
        return "line\n" * 10_000

    rig.server.window = 20_000
    rig.script([rig.read("a.py")])

    with pytest.raises(SeatError, match="kept calling tools"):
        rig.run(request(tools=[reader(long_file)]))

    assert "no room for more results" in str(rig.server.requests[1])
    assert "line\\nline" not in str(rig.server.requests)


@local
def test_the_users_keys_go_to_the_api_but_not_to_a_local_server(rig, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", "X-Gateway-Key: gateway-secret")

    with MessagesServer() as api:
        for name, value in api.environment.items():
            monkeypatch.setenv(name, value)
        rig.run()
        rig.run(model="anthropic")

    to_local, to_api = str(rig.server.headers), str(api.headers)
    assert KEY not in to_local and "gateway-secret" not in to_local
    assert KEY in to_api and "gateway-secret" in to_api


@local
@programs
def test_a_seat_uses_tools_and_is_counted_whether_or_not_cached_tokens_are_told(rig, program):
    rig.server.program = program
    rig.script([rig.read("a.py")], [rig.answer(title="Found")])

    assert json.loads(rig.run()) == {"title": "Found"}

    tokens = rig.review.usage().tokens
    assert tokens.total == rig.server.tokens_served
    assert bool(tokens.cache_read) == (program == "llama.cpp")
    assert [chat["tool_choice"] for chat in rig.server.chats] == ["required"] * 2


@local
def test_an_error_inside_the_stream_is_named(rig):
    rig.server.fail("error_event")

    with pytest.raises(SeatError, match="overloaded"):
        rig.run()


@local
@pytest.mark.parametrize("program", ["llama.cpp", "ollama", "lm-studio"])
def test_a_model_that_cannot_call_tools_is_held_to_the_schema_by_the_server(rig, program):
    rig.server.program, rig.server.calls_tools = program, False
    rig.server.fail("cut", 1)

    assert json.loads(rig.run()) == {"title": "Nothing."}

    sent = rig.server.chats[-1]
    assert sent["response_format"]["json_schema"]["schema"] == SCHEMA
    assert "tools" not in sent
    assert [turn.state for turn in rig.turns] == ["unreported", "reported"]
    rig.server.fail("max_tokens")
    with pytest.raises(CutOffError):
        rig.run()


@local
def test_another_program_on_a_usual_port_is_passed_over(rig, monkeypatch):
    with MessagesServer() as other:
        monkeypatch.setattr(local_server, "USUAL_URLS", {"a": other.url, "b": rig.server.url})

        rig.run(local_url=None)

    assert (len(other.requests), len(rig.server.requests)) == (0, 1)


@local
def test_a_server_that_is_down_is_named_by_its_address(rig):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unheard.getsockname()[1]}"

        with pytest.raises(NoModelError, match=f"{url}. Start llama-server, ollama"):
            rig.run(local_url=f"{url}/v1/")


@pytest.fixture
def llama_url(tmp_path):
    model = os.environ.get("TEST_GGUF")
    if not (model and shutil.which("llama-server")):
        pytest.skip("needs llama-server, and a model's file in TEST_GGUF")
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    command = ["llama-server", "-m", model, "--port", str(port), "-c", "3072", "--seed", "1"]
    # Without a penalty, so small a model repeats itself up to the output limit.
    command += ["--repeat-penalty", "1.5", "--flash-attn", "off"]
    with (
        (tmp_path / "llama.log").open("w") as log,
        subprocess.Popen([*command, "--threads", "1"], stdout=log, stderr=log) as server,
    ):
        try:
            while server.poll() is None:
                with suppress(NoModelError):
                    local_server.find_server(url)
                    break
                time.sleep(0.1)
            yield url
        finally:
            server.kill()


@pytest.mark.slow
def test_the_openai_provider_gets_a_real_servers_window_and_usage(llama_url, home, monkeypatch):
    pytest.importorskip("openai")
    monkeypatch.setenv("OPENAI_BASE_URL", f"{llama_url}/v1")
    [name] = local_server.find_server(llama_url).models
    rig = Rig("openai", None, model=f"openai:{name}")

    assert rig.run(request("Say hello.", system="Be brief.", packet="", schema=None, tools=()))

    assert [turn.state for turn in rig.turns] == ["reported"]
    assert rig.drive(lambda seats: seats.seat("flagged").window()) == 3072


@pytest.mark.slow
def test_a_whole_review_by_a_real_small_model_is_honest(llama_url, repo, home):
    repo.change(
        {"sums.py": "def add(a, b):\n    return a + b\n"},
        {"sums.py": "def add(a, b):\n    return a - b\n"},
    )
    (home / "config.toml").write_text(f'model = "local:small"\nlocal_url = "{llama_url}"\n')
    main = "import sys; from rennet_tui.cli.main import main; sys.exit(main())"

    ran = subprocess.run(
        [sys.executable, "-c", main, "review", "main..change", "--format", "json"],
        capture_output=True,
        text=True,
    )

    assert ran.returncode in (0, 3), ran.stderr
    review = json.loads(ran.stdout)
    boards, usage = review["boards"], review["usage"]
    assert all(board["status"] == "ready" or board["reason"] for board in boards.values())
    if boards["flagged"]["status"] != "ready" or review["coverage"]["unread"]:
        assert review["verdict"] in ("INCOMPLETE", "FIX_FIRST")
    if any(board["status"] == "failed" for board in boards.values()):
        assert ran.returncode == 3
    assert usage["output_tokens"] > 0 and usage["cache_read_tokens"] > 0
    assert (usage["usd"], usage["unreported_turns"]) == (None, 0)
