"""The Responses API as `ChatServer` serves it to the `openai` provider.

Requests and events follow the types of OpenAI's SDK, which are made from its specification.
"""

import json

from tests.servers.loopback import Relay

FIELDS = {"model", "input", "tools", "stream", "store", "include", "text", "reasoning"}
FIELDS |= {"max_output_tokens", "prompt_cache_key", "prompt_cache_options"}
REASONING = {"type": "reasoning", "summary": [], "encrypted_content": "encrypted"}
INCOMPLETE = {"max_tokens": "max_output_tokens", "refusal": "content_filter"}


def responses_objections(request):
    for name in request.keys() - FIELDS:
        yield f"unknown parameter: {name}"
    if any(tool.get("strict") is not False for tool in request["tools"]):
        yield "a tool is strict by default, and its schema does not allow that"
    kinds = [item.get("type") for item in request["input"]]
    if "function_call" in kinds and REASONING not in request["input"]:
        yield "a function call came without its reasoning item"
    for item in request["input"]:
        parts = item.get("output") or item.get("content") or ()
        if not isinstance(parts, str) and any(part["type"] != "input_text" for part in parts):
            yield "a part of the input must be input_text"


def as_chat(request):
    messages = []
    for item in request["input"]:
        match item:
            case {"type": "reasoning"}:
                messages.append({"role": "assistant", "content": [], "tool_calls": []})
            case {"role": "assistant", "content": text}:
                messages[-1]["content"].append({"text": text})
            case {"type": "function_call", "call_id": key}:
                messages[-1]["tool_calls"].append({"id": key, "function": item})
            case {"type": "function_call_output", "call_id": key, "output": parts}:
                messages.append({"role": "tool", "tool_call_id": key, "content": parts})
            case {"role": role, "content": parts}:
                messages.append({"role": role.replace("developer", "system"), "content": parts})
    form = request.get("text", {}).get("format")
    return {
        "model": request["model"],
        "messages": messages,
        "tools": [{"function": tool} for tool in request["tools"]],
        "max_completion_tokens": request.get("max_output_tokens"),
        "reasoning_effort": request.get("reasoning", {}).get("effort"),
        "response_format": form and {"json_schema": form},
    }


class ResponsesRelay(Relay):
    def send_events(self, events):
        for event in events:
            for kind, fields in self._translated(event):
                data = json.dumps({"type": f"response.{kind}", **fields})
                self.exchange.wfile.write(f"event: response.{kind}\ndata: {data}\n\n".encode())

    def _translated(self, event):
        at = {"output_index": event.get("index", 0) + 1}
        match event:
            case {"type": "message_start", "message": message}:
                self.usage = message["usage"]
                yield "created", {"response": {"model": message["model"], "error": None}}
                begun = REASONING | {"encrypted_content": None}
                yield "output_item.added", {"output_index": 0, "item": begun}
                yield "output_item.done", {"output_index": 0, "item": REASONING | {"id": "rs_1"}}
            case {"content_block": {"type": "tool_use", "id": key, "name": name}}:
                item = {"type": "function_call", "call_id": key, "name": name, "arguments": ""}
                yield "output_item.added", at | {"item": item}
            case {"content_block": {"type": "text"}}:
                yield "output_item.added", at | {"item": {"type": "message", "content": []}}
            case {"delta": {"partial_json": piece}}:
                yield "function_call_arguments.delta", at | {"delta": piece}
            case {"delta": {"text": piece}}:
                yield "output_text.delta", at | {"delta": piece}
            case {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}:
                counts = self.server.owner.chat_usage(self.usage | usage)
                usage = {
                    name.replace("prompt", "input").replace("completion", "output"): count
                    for name, count in counts.items()
                }
                details = {"reason": INCOMPLETE[reason]} if reason in INCOMPLETE else None
                response = {"usage": usage, "incomplete_details": details}
                yield "incomplete" if details else "completed", {"response": response}
            case {"type": "error", "error": {"message": message}}:
                yield (
                    "failed",
                    {"response": {"error": {"code": "server_error", "message": message}}},
                )
