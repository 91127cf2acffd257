"""A strict, scripted Messages API: it refuses what the hosted one refuses, and bills as it does.

Faults: those in `HTTP_FAULTS`; `cut` (an early clean end), `drop` (a broken connection), `empty`,
`error_event` and `stall` in the stream; and the answers in `BAD_ANSWERS`.
"""

import json
import re
import time
from contextlib import suppress
from urllib.parse import unquote

from tests.servers.billing import Block, compact, size
from tests.servers.loopback import KEY, Loopback, call, text
from tests.servers.schemas import as_later_models_write, least, schema_objections

__all__ = ["KEY", "MessagesServer", "call", "empty_reply", "results_of", "task_of", "text"]

LIMIT_SECONDS = 3600
PLAN_RESETS_AT = int(time.time()) + LIMIT_SECONDS
PLAN_USED_UP = {
    "anthropic-ratelimit-unified-status": "rejected",
    "anthropic-ratelimit-unified-representative-claim": "five_hour",
    "anthropic-ratelimit-unified-reset": PLAN_RESETS_AT,
}
HTTP_FAULTS = {
    "limit": (429, "rate_limit_error", {"retry-after": LIMIT_SECONDS}),
    "plan_limit": (429, "rate_limit_error", PLAN_USED_UP),
    "short_limit": (429, "rate_limit_error", {"retry-after": 0}),
    "minute_limit": (429, "rate_limit_error", {"retry-after": 45}),
    "spend_cap": (429, "rate_limit_error", {}),
    "overloaded": (529, "overloaded_error", {}),
    "server_error": (500, "api_error", {}),
    "unauthorized": (401, "authentication_error", {}),
    "unknown_model": (404, "not_found_error", {}),
}
ERROR_CODES = {"spend_cap": "enforced_spend_limit_reached"}
EFFORTS = ("low", "medium", "high", "xhigh", "max")
BAD_ANSWERS = {
    "refusal": ("I cannot help with that.", "refusal"),
    "max_tokens": ('{"elements":[{"title":"Half a', "max_tokens"),
    "schema_enforcement_failed": ("{", "schema_enforcement_failed"),
    "garbage": ("This is not what was asked for.", "end_turn"),
}
STREAMED = {
    "text": ("text_delta", "text", "text", ""),
    "thinking": ("signature_delta", "signature", "signature", ""),
    "tool_use": ("input_json_delta", "partial_json", "input", {}),
}
PIECE = 64


def schema_of(request):
    return (request.get("output_config", {}).get("format") or {}).get("schema")


def content_of(holder):
    return [text(holder)] if isinstance(holder, str) else holder or []


def task_of(request):
    """The last text of the first message, which says what this seat is to do."""
    return content_of(request["messages"][0]["content"])[-1]["text"]


def results_of(request):
    """The text of every tool result so far."""
    blocks = [block for message in request["messages"] for block in content_of(message["content"])]
    results = [content_of(b.get("content")) for b in blocks if b["type"] == "tool_result"]
    return ["".join(part.get("text", "") for part in result) for result in results]


def empty_reply(request):
    schema = schema_of(request)
    return [text(least(schema) if schema else "Nothing.")]


def blocks_of(request):
    """The request in the order in which the cache reads it."""

    def mark(holder):
        return holder["cache_control"].get("ttl", "5m") if holder.get("cache_control") else None

    def block(holder, context):
        bare = {name: value for name, value in holder.items() if name != "cache_control"}
        return Block(bare["text"] if "text" in bare else compact(bare), context, mark(holder))

    schema, effort = schema_of(request), request.get("output_config", {}).get("effort")
    settings = [request["model"], request.get("thinking"), effort]
    blocks = [Block(compact(schema) if schema else "", settings)]
    for part in ("tools", "system"):
        blocks += [block(holder, part) for holder in content_of(request.get(part))]
    for message in request["messages"]:
        context = [message["role"], request.get("tool_choice")]
        blocks += [block(holder, context) for holder in content_of(message["content"])]
    blocks[-1].mark = blocks[-1].mark or mark(request)
    return blocks


def always_thinks(request):
    return "-5-6" in request["model"]


def efforts_of(model):
    if "haiku-4" in model:
        return ()
    return tuple(level for level in EFFORTS if level != "xhigh" or "-4-6" not in model)


def objections(request, blocks, tokens, window):
    strict = [tool["input_schema"] for tool in request.get("tools", ()) if tool.get("strict")]
    yield from schema_objections([schema for schema in [schema_of(request), *strict] if schema])
    if re.search(r"(opus|sonnet)-5-[56]|fable-5-[12]", request["model"]):
        if (request.get("tool_choice") or {}).get("type") in ("any", "tool"):
            yield "tool_choice cannot force a call on this model"
        if request["messages"][-1]["role"] == "assistant":
            yield "the last message cannot be the assistant's"
    if always_thinks(request) and (request.get("thinking") or {}).get("type") == "disabled":
        yield "thinking cannot be disabled on this model"
    if request.get("output_config", {}).get("effort") not in (None, *efforts_of(request["model"])):
        yield "this model does not support that effort"
    if not request.get("max_tokens") and (request.get("stream") or schema_of(request)):
        yield "max_tokens must be at least 1"
    if sum(bool(block.mark) for block in blocks) > 4:
        yield "more than 4 blocks have cache_control"
    if not all(block.text.strip() for block in blocks[1:]):
        yield "a text block is empty"
    sent = [block for message in request["messages"] for block in content_of(message["content"])]
    calls = {block["id"] for block in sent if block["type"] == "tool_use"}
    if calls != {block["tool_use_id"] for block in sent if block["type"] == "tool_result"}:
        yield "every tool_use needs its tool_result"
    if tokens > window:
        yield f"prompt is too long: {tokens} tokens > {window} maximum"


def events_of(message):
    opening = message | {"content": [], "stop_reason": None}
    yield {
        "type": "message_start",
        "message": opening | {"usage": message["usage"] | {"output_tokens": 1}},
    }
    for index, block in enumerate(message["content"]):
        kind, name, source, blank = STREAMED[block["type"]]
        whole = compact(block[source]) if source == "input" else block[source]
        start = block | {source: blank}
        yield {"type": "content_block_start", "index": index, "content_block": start}
        for at in range(0, len(whole), PIECE):
            delta = {"type": kind, name: whole[at : at + PIECE]}
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    yield {
        "type": "message_delta",
        "delta": {"stop_reason": message["stop_reason"], "stop_sequence": None},
        "usage": {"output_tokens": message["usage"]["output_tokens"]},
    }
    yield {"type": "message_stop"}


def error(kind, message, code=None):
    details = {"details": {"error_code": code}} if code else {}
    return {"type": "error", "error": {"type": kind, "message": message, **details}}


def as_enforced(block, request):
    """A scripted answer, as a model after Claude 5.5 may write it under the request's schema."""
    if block["type"] == "text" and schema_of(request) and always_thinks(request):
        with suppress(ValueError):
            answer = json.loads(block["text"])
            if (written := as_later_models_write(answer, schema_of(request))) != answer:
                return text(written)
    return block


class MessagesServer(Loopback):
    def __init__(self, reply=empty_reply, **options):
        super().__init__(reply, **options)
        self.thinking_tokens = 0
        """What each response thinks, unseen. It is billed, and counts toward `max_tokens`."""
        self.counts_tokens = True
        """Whether it has the endpoint that counts a request's tokens, as many gateways have not."""

    @property
    def environment(self):
        return {"ANTHROPIC_BASE_URL": self.url, "ANTHROPIC_API_KEY": KEY}

    @property
    def tokens_served(self):
        return sum(sum(usage.values()) for usage in self.usages)

    def sent_text(self):
        """Every distinct block that any request held."""
        texts = (block.text for request in self.requests for block in blocks_of(request))
        return "\n".join(dict.fromkeys(texts))

    def usage_as_sent(self, usage):
        return usage

    def get(self, exchange):
        if named := re.match(r"/v1/models/([^/?]+)", exchange.path):
            limits = {"max_input_tokens": self.window, "max_tokens": 128_000}
            name = unquote(named[1])
            levels = {level: {"supported": level in efforts_of(name)} for level in EFFORTS}
            limits["capabilities"] = {"effort": {"supported": bool(efforts_of(name)), **levels}}
            return exchange.send_json(200, {"type": "model", "id": name, **limits})
        return exchange.send_json(404, error("not_found_error", "no such path"))

    def post(self, exchange, request):
        path = exchange.path.partition("?")[0]
        counting = self.counts_tokens and path == "/v1/messages/count_tokens"
        if path != "/v1/messages" and not counting:
            return exchange.send_json(404, error("not_found_error", "no such path"))
        blocks = blocks_of(request)
        tokens = self.tokens_in(sum(size(block.text) for block in blocks))
        if counting:
            return exchange.send_json(200, {"input_tokens": tokens})
        number, fault = self.record(exchange, request)
        if objection := next(objections(request, blocks, tokens, self.window), None):
            self.refused.append(objection)
            return exchange.send_json(400, error("invalid_request_error", objection))
        if fault in HTTP_FAULTS:
            status, kind, headers = HTTP_FAULTS[fault]
            body = error(kind, f"scripted {fault}", ERROR_CODES.get(fault))
            return exchange.send_json(status, body, headers)
        message = self._answer(number, request, blocks, fault)
        if not request.get("stream"):
            return exchange.send_json(200, message)
        events = list(events_of(message))
        failure = error("overloaded_error", "scripted error_event")
        # All but the last piece of the last block, or its only piece, comes before a hold.
        pieces = [at for at, event in enumerate(events) if event["type"] == "content_block_delta"]
        several = len(pieces) > 1 and pieces[-2] == pieces[-1] - 1
        middle = pieces[-1] + (not several) if pieces else 1
        return self.stream(exchange, request, events, middle, fault, failure)

    def _answer(self, number, request, blocks, fault):
        arrived = time.monotonic()
        bill = self.cache.bill(blocks)
        self.closing.wait(self.latency)
        self.cache.keep(bill, arrived, self.ttl)
        answer, stop = BAD_ANSWERS.get(fault, (None, None))
        content = [
            {"id": f"toolu_{number}_{at}"} | block if block["type"] == "tool_use" else block
            for at, block in enumerate([text(answer)] if answer else self.reply(request))
        ]
        content = [as_enforced(block, request) for block in content]
        calls = any(block["type"] == "tool_use" for block in content)
        if always_thinks(request):
            content.insert(0, {"type": "thinking", "thinking": "", "signature": f"signed-{number}"})
        output = self.thinking_tokens + self.tokens_in(size(compact(content)))
        if output > request["max_tokens"]:
            output, content, stop = request["max_tokens"], content[:1], "max_tokens"
        usage = {
            "input_tokens": self.tokens_in(bill.uncached),
            "cache_creation_input_tokens": self.tokens_in(bill.written),
            "cache_read_input_tokens": self.tokens_in(bill.read),
            "output_tokens": output,
        }
        self.bills.append(bill)
        self.usages.append(usage)
        return {
            "id": f"msg_{number}",
            "type": "message",
            "role": "assistant",
            "model": request["model"],
            "content": content,
            "stop_reason": stop or ("tool_use" if calls else "end_turn"),
            "stop_sequence": None,
            "usage": self.usage_as_sent(usage),
        }
