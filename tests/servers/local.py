"""The scripted Messages API as llama.cpp or Ollama serves it."""

import json

from tests.servers.loopback import call, text
from tests.servers.messages import MessagesServer
from tests.servers.schemas import least

MODEL = "tiny"
CLOUD_WINDOW = 202_752


def answer_schema(request, tool):
    tools = request.get("tools", ())
    return next((each["input_schema"] for each in tools if each["name"] == tool), None)


def empty_reply_by(tool):
    """For a client that takes its answer as the arguments of this tool."""

    def reply(request):
        schema = answer_schema(request, tool)
        return [call(tool, **least(schema)) if schema else text("Nothing.")]

    return reply


class LocalServer(MessagesServer):
    def __init__(self, program="llama.cpp", **options):
        super().__init__(empty_reply_by("answer"), **options)
        self.program = program
        self.loaded = False
        self.calls_tools = True
        self.cloud_models = {}
        """What Ollama says of where each of its cloud models runs. It loads none of them."""

    def get(self, exchange):
        served = {MODEL: {}, **self.cloud_models}
        pages = {"/v1/models": {"object": "list", "data": [{"id": name} for name in served]}}
        if self.program == "llama.cpp":
            pages["/props"] = {
                "default_generation_settings": {"n_ctx": self.window},
                "chat_template_caps": {"supports_tools": self.calls_tools},
            }
        else:
            model = {"name": f"{MODEL}:latest", "context_length": self.window}
            pages["/api/ps"] = {"models": [model] if self.loaded else []}
            pages["/api/tags"] = {"models": [{"name": n, **more} for n, more in served.items()]}
        page = pages.get(exchange.path.partition("?")[0])
        exchange.send_json(200 if page else 404, page or {})

    def post(self, exchange, request):
        if self.program == "ollama" and exchange.path == "/api/generate":
            self.loaded |= request["model"] not in self.cloud_models
            return exchange.send_json(200, {"done_reason": "load"})
        if self.program == "ollama" and exchange.path == "/api/show":
            abilities = ["completion", "tools"] if self.calls_tools else ["completion"]
            trained = {"general.architecture": "glm", "glm.context_length": CLOUD_WINDOW}
            shown = {"capabilities": abilities, "model_info": trained}
            return exchange.send_json(200, shown | self.cloud_models.get(request["model"], {}))
        if exchange.path == "/v1/chat/completions":
            return self._chat(exchange, request)
        return super().post(exchange, request)

    def _chat(self, exchange, request):
        _, fault = self.record(exchange, request)
        schema = request.get("response_format", {}).get("json_schema", {}).get("schema")
        answer = text(least(schema) if schema else "Nothing.")["text"]
        ending = "length" if fault == "max_tokens" else "stop"
        cached = {"prompt_tokens_details": {"cached_tokens": 60}}
        chunks = [
            {"choices": [{"delta": {"role": "assistant", "content": None}}]},
            {"choices": [{"delta": {"content": answer}}]},
            {"choices": [{"delta": {}, "finish_reason": ending}]},
            {"choices": [], "usage": {"prompt_tokens": 100, "completion_tokens": 7, **cached}},
        ]
        exchange.start(200, "text/event-stream")
        for data in [*map(json.dumps, chunks), "[DONE]"][: 2 if fault == "cut" else None]:
            exchange.wfile.write(f"data: {data}\n\n".encode())

    def usage_as_sent(self, usage):
        return {name: count or None for name, count in usage.items()}
