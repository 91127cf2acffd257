"""What is particular to OpenAI, the services that are compatible with it, Bedrock and Vertex."""

import asyncio
import json
from decimal import Decimal

import pytest

from rennet_tui.review.settings import parse_model
from rennet_tui.review.usage import Tokens
from rennet_tui.seats.providers import openai_api, services
from rennet_tui.seats.providers.chat import chat_body, message_events
from rennet_tui.seats.request import BudgetError, NoModelError
from rennet_tui.seats.usage.prices import price
from tests.seats.providers.rigs import PACKET, SCHEMA, request
from tests.servers.loopback import KEY, text


def on(*providers):
    return pytest.mark.parametrize("rig", providers, indirect=True)


def translated(*chunks):
    async def stream():
        for chunk in chunks:
            yield chunk

    async def events():
        return [event async for event in message_events(stream())]

    return asyncio.run(events())


@on("openai")
@pytest.mark.parametrize("model", ["gpt-5.5", "gpt-6.2-sol"])
def test_openais_models_get_the_output_format_and_share_one_cached_prefix(rig, model):
    for task in ("Draft one.\n\nWith care.\n\nAnd briefly.", "Draft another."):
        rig.run(request(task), model=f"openai:{model}", effort="max")

    first, second = rig.server.chats
    assert first["text"]["format"]["schema"] == SCHEMA and first["store"] is False
    assert first["prompt_cache_key"] == second["prompt_cache_key"]
    assert first["reasoning"] == {"effort": "xhigh"} and "max_output_tokens" not in first
    assert rig.server.bills[1].read > len(PACKET)
    assert rig.server.headers[0]["authorization"] == f"Bearer {KEY}"


@on("openai")
@pytest.mark.parametrize(("model", "field"), [("gpt-5.5", "messages"), ("gpt-6.2-sol", "input")])
def test_a_gateway_gets_chat_completions_unless_openai_refuses_that(rig, monkeypatch, model, field):
    monkeypatch.setattr(openai_api, "OPENAI_HOSTS", ("api.openai.com",))
    rig.script([rig.read("a.py")], [rig.answer(title="Found")])

    assert json.loads(rig.run(model=f"openai:{model}")) == {"title": "Found"}

    assert [field in sent for sent in rig.server.chats] == [True, True]
    assert len(rig.turns) == 2


@on("gemini", "openrouter")
def test_another_service_gets_its_own_key_and_nothing_meant_for_openai(rig, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID"):
        monkeypatch.setenv(name, "for-openai")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: for-openai")

    rig.run(effort="max")

    assert rig.server.headers[0]["authorization"] == f"Bearer {KEY}"
    assert "for-openai" not in str(rig.server.headers)


@on("gemini")
def test_gemini_gets_a_nullable_field_as_a_choice_of_single_types(rig):
    rig.run(request(schema=SCHEMA | {"properties": {"title": {"type": ["string", "null"]}}}))

    answer = rig.server.chats[0]["tools"][-1]["function"]["parameters"]
    assert answer["properties"] == {"title": {"anyOf": [{"type": "string"}, {"type": "null"}]}}


@on("vertex")
def test_a_revoked_google_key_is_named_and_no_code_is_sent(rig):
    rig.server.key_is_revoked = True

    with pytest.raises(NoModelError, match=r"credentials do not work.*invalid_grant"):
        rig.run()

    assert rig.server.requests == []


@on("compatible")
def test_a_server_of_ones_own_needs_no_key_and_tells_its_window(rig, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    rig.server.window = 54_321
    rig.script([text({"title": "In text"})])

    assert json.loads(rig.run()) == {"title": "In text"}
    assert rig.drive(lambda seats: seats.seat("flagged").window()) == 54_321


@on("openai", "openrouter", "bedrock", "vertex")
def test_the_budget_is_a_ceiling(rig):
    rig.server.thinking_tokens = 100_000

    with pytest.raises(BudgetError):
        rig.run(budget="0.15")

    assert Decimal("0.1") < rig.review.usage().usd <= Decimal("0.15")


@on("openai")
def test_a_spend_cap_is_not_retried(rig):
    rig.server.fail("spend_cap")

    with pytest.raises(NoModelError, match="spend limit was reached: scripted spend_cap"):
        rig.run()

    assert len(rig.server.requests) == 1


@on("openai", "bedrock", "vertex")
@pytest.mark.parametrize("fault", ["error_event", "drop", "empty"])
def test_a_fault_inside_a_stream_is_retried(rig, fault):
    rig.server.fail(fault, 1)

    assert rig.run()
    assert [turn.state for turn in rig.turns] == ["unreported", "reported"]


@pytest.mark.parametrize(
    ("rig", "unset", "words"),
    [
        ("openai", ["OPENAI_API_KEY", "OPENAI_BASE_URL"], "Set OPENAI_API_KEY"),
        ("gemini", ["GEMINI_API_KEY", "GEMINI_BASE_URL"], "Set GEMINI_API_KEY"),
        ("bedrock", ["AWS_REGION"], "Set AWS_REGION"),
        ("bedrock", ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"], "No AWS credentials"),
        ("vertex", ["CLOUD_ML_REGION"], "Set CLOUD_ML_REGION"),
        ("vertex", ["ANTHROPIC_VERTEX_PROJECT_ID"], "Set ANTHROPIC_VERTEX_PROJECT_ID"),
    ],
    indirect=["rig"],
)
def test_what_is_not_set_up_is_named(rig, monkeypatch, unset, words):
    for name in unset:
        monkeypatch.delenv(name)

    with pytest.raises(NoModelError, match=words):
        rig.run()


@on("openai", "bedrock", "vertex")
def test_a_missing_extra_gives_the_install_command(rig, monkeypatch):
    monkeypatch.setattr(services, "find_spec", lambda name: None)

    with pytest.raises(NoModelError, match=rf"pip install '\.\[{rig.provider}\]'"):
        rig.run()


@on("openai")
def test_with_no_model_chosen_a_key_is_offered_and_not_used(rig, monkeypatch):
    assert services.offered_models() == []
    with monkeypatch.context() as patched:
        patched.delenv("OPENAI_BASE_URL")
        assert services.offered_models() == ["openai:gpt-6.2-sol"]

    with pytest.raises(NoModelError, match="No model: set ANTHROPIC_API_KEY"):
        rig.run(model=None)

    assert rig.server.chats == []


@on("gemini", "openrouter")
def test_a_gemini_or_openrouter_key_is_offered_with_a_priced_model_and_not_used(rig):
    with pytest.raises(NoModelError, match=f"or use --model {rig.settings['model']}"):
        rig.run(model=None)

    assert rig.server.chats == []
    assert price(parse_model(rig.settings["model"]), Tokens(input=1)).usd


@pytest.mark.parametrize(
    ("url", "model", "usd"),
    [
        ("", "openai:gpt-5", "0.125"),
        ("https://openrouter.ai/api/v1", "openai:openai/gpt-5", "0.125"),
        ("https://gateway.example/v1", "openai:openai/gpt-5", "0.125"),
        ("https://gateway.example/v1", "openai:anthropic/claude-sonnet-5-6", "0.2"),
        ("https://gateway.example/v1", "openai:gpt-oss-20b", None),
        ("", "bedrock:us.anthropic.claude-sonnet-5-6", "0.22"),
        ("", "vertex:claude-sonnet-5-6", "0.2"),
    ],
)
def test_a_model_is_priced_by_the_service_that_runs_it(monkeypatch, url, model, usd):
    monkeypatch.setenv("OPENAI_BASE_URL", url)

    got = price(parse_model(model), Tokens(input=100_000)).usd

    assert got == (usd and Decimal(usd))


def test_deepseeks_cached_tokens_and_geminis_thinking_are_counted_once():
    usage = {"prompt_tokens": 100, "completion_tokens": 5, "total_tokens": 150}
    chunk = {
        "choices": [{"finish_reason": "stop"}],
        "usage": usage | {"prompt_cache_hit_tokens": 60},
    }

    counts = translated(chunk)[-1]["usage"]

    assert list(counts.values()) == [40, 60, 0, 50]


def test_a_response_that_deepseek_broke_off_is_not_an_answer():
    chunk = {"choices": [{"finish_reason": "insufficient_system_resource"}]}

    assert [event["type"] for event in translated(chunk)] == ["message_start"]


def test_calls_at_one_index_stay_apart_and_go_back_with_what_the_service_attached():
    def call(key, **more):
        return {"index": 0, "id": key, "function": {"name": "read", "arguments": "{}"}, **more}

    signed = {"extra_content": {"google": {"thought_signature": "s"}}}
    delta = {"tool_calls": [call("a", **signed), call("b")]}
    events = translated({"choices": [{"delta": delta}]})
    blocks = [event["content_block"] for event in events if "content_block" in event]
    content = [{"type": "thinking", "field": "reasoning_content", "thinking": "Hm."}, *blocks]
    body = {"model": "m", "max_tokens": 1, "stream": True}

    [sent] = chat_body(body | {"messages": [{"role": "assistant", "content": content}]})["messages"]

    assert sent["reasoning_content"] == "Hm."
    assert [(c["id"], "extra_content" in c) for c in sent["tool_calls"]] == [("a", 1), ("b", 0)]
