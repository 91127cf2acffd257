"""A scripted Responses API, which Codex speaks. Its replies are `messages.py`'s content blocks.

Input is billed at the same rates as there, but cached without breakpoints or a price for writing:
any prefix of whole items that an earlier request with the same `prompt_cache_key` sent is a hit.
"""

import time
from dataclasses import replace

from tests.servers.billing import READ_RATE, Block, compact, size
from tests.servers.loopback import KEY, Loopback, text
from tests.servers.messages import BAD_ANSWERS, LIMIT_SECONDS, PIECE
from tests.servers.schemas import least, strict_objections

HTTP_FAULTS = {
    "limit": (429, "usage_limit_reached"),
    "overloaded": (503, "server_is_overloaded"),
    "server_error": (500, "server_error"),
    "unauthorized": (401, "invalid_api_key"),
    "unknown_model": (404, "model_not_found"),
}


def schema_of(request):
    return ((request.get("text") or {}).get("format") or {}).get("schema")


def _text_of(content):
    return content if isinstance(content, str) else "".join(p.get("text", "") for p in content)


def results_of(request):
    return [_text_of(item["output"]) for item in request["input"] if "output" in item]


def empty_reply(request):
    schema = schema_of(request)
    return [text(least(schema) if schema else "Nothing.")]


def blocks_of(request):
    schema = schema_of(request)
    settings = [request["model"], request.get("reasoning"), request.get("prompt_cache_key")]
    texts = [*map(compact, request.get("tools") or ()), request.get("instructions") or ""]
    for item in request["input"]:
        bare = {name: value for name, value in item.items() if name != "id"}
        texts.append(_text_of(item["content"]) if item.get("content") else compact(bare))
    head = Block(compact(schema) if schema else "", settings)
    return [head, *(Block(sent, mark="5m") for sent in texts)]


def item_of(block, name):
    if block["type"] == "text":
        part = {"type": "output_text", "text": block["text"]}
        return {"type": "message", "id": f"msg_{name}", "role": "assistant", "content": [part]}
    if block["name"] == "exec":
        code = block["input"]["code"]
        return {"type": "custom_tool_call", "call_id": name, "name": "exec", "input": code}
    arguments = compact(block["input"])
    return {"type": "function_call", "call_id": name, "name": block["name"], "arguments": arguments}


def events_of(number, content, usage, fault):
    response = {"id": f"resp_{number}"}
    yield {"type": "response.created", "response": response}
    for at, block in enumerate(content):
        item = item_of(block, f"{number}_{at}")
        if block["type"] == "text":
            yield {"type": "response.output_item.added", "item": item | {"content": []}}
            for start in range(0, len(block["text"]), PIECE):
                piece = block["text"][start : start + PIECE]
                yield {"type": "response.output_text.delta", "delta": piece}
        yield {"type": "response.output_item.done", "item": item}
    if reason := {"max_tokens": "max_output_tokens", "refusal": "content_filter"}.get(fault):
        details = {"incomplete_details": {"reason": reason}, "usage": usage}
        yield {"type": "response.incomplete", "response": response | details}
    else:
        yield {"type": "response.completed", "response": response | {"usage": usage}}


def failure(code):
    return {"type": "response.failed", "response": {"error": {"code": code, "message": code}}}


class ResponsesServer(Loopback):
    def __init__(self, reply=empty_reply, **options):
        super().__init__(reply, **options)

    @property
    def environment(self):
        return {"OPENAI_API_KEY": KEY}

    @property
    def codex_settings(self):
        """A `config.toml` that points Codex here."""
        return (
            'model_provider = "loopback"\n'
            "analytics.enabled = false\n"
            "features.plugins = false\n"
            "[model_providers.loopback]\n"
            'name = "loopback"\n'
            f'base_url = "{self.url}/v1"\n'
            'env_key = "OPENAI_API_KEY"\n'
            "request_max_retries = 0\n"
            "stream_max_retries = 1\n"
        )

    @property
    def tokens_served(self):
        return sum(usage["total_tokens"] for usage in self.usages)

    def sent_text(self):
        texts = (block.text for request in self.requests for block in blocks_of(request))
        return "\n".join(dict.fromkeys(texts))

    def get(self, exchange):
        exchange.send_json(404, {"error": {"message": "no such path"}})

    def post(self, exchange, request):
        if exchange.path != "/v1/responses":
            return self.get(exchange)
        number, fault = self.record(exchange, request)
        if fault in HTTP_FAULTS:
            status, code = HTTP_FAULTS[fault]
            resets = {"resets_at": int(time.time()) + LIMIT_SECONDS}
            error = {"type": code, "code": code, "message": f"scripted {fault}", **resets}
            used_up = {
                "x-codex-primary-used-percent": 100,
                "x-codex-primary-reset-at": resets["resets_at"],
            }
            return exchange.send_json(status, {"error": error}, used_up if status == 429 else {})
        if objection := next(strict_objections(schema_of(request) or {}), None):
            self.refused.append(objection)
            return exchange.send_json(400, {"error": {"message": objection}})
        arrived = time.monotonic()
        bill = self.cache.bill(blocks_of(request))
        fresh = bill.uncached + bill.written
        sent = self.tokens_in(fresh + bill.read)
        if sent > self.window:
            self.refused.append("context_length_exceeded")
            return self.stream(exchange, request, [failure("context_length_exceeded")], 1, None, {})
        self.closing.wait(self.latency)
        self.cache.keep(bill, arrived, self.ttl)
        content = [text(BAD_ANSWERS[fault][0])] if fault in BAD_ANSWERS else self.reply(request)
        output = self.tokens_in(size(compact(content)))
        usage = {
            "input_tokens": sent,
            "input_tokens_details": {"cached_tokens": self.tokens_in(bill.read)},
            "output_tokens": output,
            "total_tokens": sent + output,
        }
        billed = fresh + bill.read * READ_RATE
        self.bills.append(replace(bill, uncached=fresh, written=0, billed=billed))
        self.usages.append(usage)
        events = list(events_of(number, content, usage, fault))
        middle = max(len(events) - 2, 1)
        return self.stream(exchange, request, events, middle, fault, failure("server_error"))
