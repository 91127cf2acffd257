"""The scripted server behind a strict Chat Completions API, and OpenAI's Responses API.

`chats` holds the requests as they came. `requests` holds them in the Messages API's terms, so that
the same scripts, faults and bills serve. `service` is a key of `FIELDS`.
"""

import json
import re

from tests.servers.billing import AutomaticCache
from tests.servers.loopback import KEY, Relay
from tests.servers.messages import MessagesServer, content_of, error
from tests.servers.openai_responses import ResponsesRelay, as_chat, responses_objections
from tests.servers.schemas import strict_objections

MARK = {"cache_control": {"type": "ephemeral"}}
COMMON_FIELDS = {"model", "messages", "stream", "stream_options", "tools", "reasoning_effort"}
CACHE_FIELDS = {"prompt_cache_key", "prompt_cache_options"}
FIELDS = {
    "openai": {"max_completion_tokens", "response_format", *CACHE_FIELDS},
    "openrouter": {"max_tokens", "max_completion_tokens", "response_format", *CACHE_FIELDS},
    "gemini": {"max_tokens"},
    "local": {"max_tokens", "response_format", "tool_choice"},
    "other": {"max_tokens"},
}
CODES = {"enforced_spend_limit_reached": "organization_spend_limit_exceeded"}
ENDINGS = {"max_tokens": "length", "refusal": "content_filter", "tool_use": "tool_calls"}
THOUGHT = {"type": "reasoning.text", "index": 0, "text": "Let me see.", "signature": "signed"}
SIGNATURE = {"google": {"thought_signature": "signed"}}


def needs_breakpoints(chat):
    return bool(re.match(r"gpt-(5\.6|6)", chat["model"]))


def objections(chat, service):
    for name in chat.keys() - COMMON_FIELDS - FIELDS[service]:
        yield f"unsupported parameter: {name}"
    if "prompt_cache_breakpoint" in json.dumps(chat) and not needs_breakpoints(chat):
        yield "this model does not support prompt_cache_breakpoint"
    efforts = (None, "low", "medium", "high", "xhigh")[: 4 if service == "gemini" else None]
    if chat.get("reasoning_effort") not in efforts:
        yield "unsupported value of reasoning_effort"
    if form := chat.get("response_format"):
        yield from strict_objections(form["json_schema"]["schema"])
    unanswered = []
    for message in chat["messages"]:
        if message["role"] == "tool":
            unanswered.remove(message["tool_call_id"])
        elif unanswered:
            yield "each tool call must be followed by its result"
        else:
            unanswered = [call["id"] for call in message.get("tool_calls", ())]
        if calls := message.get("tool_calls"):
            if service == "gemini" and calls[0].get("extra_content") != SIGNATURE:
                yield "function call is missing a thought_signature"
            if service == "openrouter" and message.get("reasoning_details") != [THOUGHT]:
                yield "the reasoning blocks do not match the model's"


def as_messages(chat):
    def blocks(content):
        marks = ("prompt_cache_breakpoint", "cache_control")
        return [
            {"type": "text", "text": part["text"], **(MARK if part.keys() & marks else {})}
            for part in content_of(content)
        ]

    request = {"model": chat["model"], "stream": True, "messages": []}
    request["max_tokens"] = chat.get("max_completion_tokens") or chat.get("max_tokens") or 128_000
    for message in chat["messages"]:
        role, content = message["role"], blocks(message["content"])
        if role == "system":
            request["system"] = content
            continue
        if role == "tool":
            result = {"type": "tool_result", "tool_use_id": message["tool_call_id"]}
            result |= {"content": "\n\n".join(block["text"] for block in content)}
            role, content = "user", [result | (MARK if "cache_control" in content[-1] else {})]
        for call in message.get("tool_calls", ()):
            used = {"type": "tool_use", "id": call["id"], "name": call["function"]["name"]}
            content.append(used | {"input": json.loads(call["function"]["arguments"])})
        request["messages"].append({"role": role, "content": content})
    functions = [tool["function"] for tool in chat.get("tools", ())]
    request["tools"] = [{"name": f["name"], "input_schema": f["parameters"]} for f in functions]
    if form := chat.get("response_format"):
        request["output_config"] = {"format": {"schema": form["json_schema"]["schema"]}}
    return request


class ChatRelay(Relay):
    """Sends the scripted server's answers as Chat Completions."""

    def send_json(self, status, body, headers=()):
        code = body["error"].get("details", {}).get("error_code")
        said = {"message": body["error"]["message"], "type": "error", "code": CODES.get(code)}
        self.exchange.send_json(status, {"error": said}, headers)

    def send_events(self, events):
        chunks = [chunk for event in events for chunk in self._chunks(event)]
        lines = (c if c == "[DONE]" else json.dumps(c) for c in chunks)
        self.exchange.wfile.write("".join(f"data: {line}\n\n" for line in lines).encode())

    def _chunks(self, event):
        def chunk(delta, ending=None):
            return {"model": self.model, "choices": [{"delta": delta, "finish_reason": ending}]}

        match event:
            case {"type": "message_start", "message": message}:
                self.model, self.usage = message["model"], message["usage"]
                yield chunk({"role": "assistant", "content": None})
                if self.server.owner.service == "openrouter":
                    for piece in ({"text": "Let me "}, {"text": "see."}, {"signature": "signed"}):
                        detail = {"type": "reasoning.text", "index": 0, **piece}
                        yield chunk({"reasoning": piece.get("text"), "reasoning_details": [detail]})
            case {"index": at, "content_block": {"type": "tool_use", "id": key, "name": name}}:
                start = {"index": at, "id": key, "function": {"name": name}}
                if self.server.owner.service == "gemini":
                    start["extra_content"] = SIGNATURE
                yield chunk({"tool_calls": [start]})
            case {"index": at, "delta": {"partial_json": piece}}:
                yield chunk({"tool_calls": [{"index": at, "function": {"arguments": piece}}]})
            case {"delta": {"text": piece}}:
                yield chunk({"content": piece})
            case {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}:
                yield chunk({}, ENDINGS.get(reason, "stop"))
                yield {"choices": [], "usage": self.server.owner.chat_usage(self.usage | usage)}
                yield "[DONE]"
            case {"type": "error"}:
                yield {"error": event["error"]}


class OpenAiResponsesRelay(ResponsesRelay, ChatRelay):
    """Streams as the Responses API does. HTTP errors have the same form in both APIs."""


class ChatServer(MessagesServer):
    def __init__(self, *reply, service="openai", **options):
        super().__init__(*reply, **options)
        self.service = service
        self.cache = AutomaticCache()
        self.chats = []

    @property
    def environment(self):
        prefix = self.service.upper() if self.service in ("gemini", "openrouter") else "OPENAI"
        return {f"{prefix}_BASE_URL": f"{self.url}/v1", f"{prefix}_API_KEY": KEY}

    def chat_usage(self, usage):
        return {
            "prompt_tokens": sum(usage.values()) - usage["output_tokens"],
            "completion_tokens": usage["output_tokens"],
            "prompt_tokens_details": {
                "cached_tokens": usage["cache_read_input_tokens"],
                "cache_write_tokens": usage["cache_creation_input_tokens"],
            },
        }

    def get(self, exchange):
        told = {"max_model_len": self.window} if self.service == "other" else {}
        exchange.send_json(200, {"object": "list", "data": [{"id": "open-model", **told}]})

    def post(self, exchange, sent):
        relay, chat, objected = ChatRelay(exchange), sent, []
        if exchange.path == "/v1/responses" and self.service == "openai":
            relay, chat = OpenAiResponsesRelay(exchange), as_chat(sent)
            objected += responses_objections(sent)
        elif exchange.path != "/v1/chat/completions":
            return relay.send_json(404, error("not_found_error", "no such path"))
        elif self.service == "openai" and needs_breakpoints(chat) and chat.get("tools"):
            said = "Function tools with reasoning_effort are not supported here. Use /v1/responses."
            refusal = {"message": said, "type": "invalid_request_error"}
            return exchange.send_json(400, {"error": refusal | {"param": "reasoning_effort"}})
        self.chats.append(sent)
        if objected := [*objected, *objections(chat, self.service)]:
            self.refused += objected
            return relay.send_json(400, error("invalid_request_error", objected[0]))
        if self.service == "openrouter":
            # With no key, OpenRouter picks one of a model's hosts by the opening messages.
            route = chat.get("prompt_cache_key") or json.dumps(chat["messages"][:2])
            return super().post(relay, as_messages(chat) | {"thinking": {"route": route}})
        return super().post(relay, as_messages(chat))
