"""The scripted Chat Completions API as llama.cpp, Ollama, LM Studio or vLLM serves it."""

from tests.servers.chat import ChatServer
from tests.servers.loopback import call
from tests.servers.messages import empty_reply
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
        return [call(tool, **least(schema))] if schema else empty_reply(request)

    return reply


class LocalServer(ChatServer):
    def __init__(self, program="llama.cpp", **options):
        super().__init__(empty_reply_by("answer"), service="local", **options)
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
        elif self.program == "vllm":
            pages["/v1/models"]["data"][0]["max_model_len"] = self.window
        elif self.program == "lm-studio":
            instance = {"id": MODEL, "config": {"context_length": self.window}}
            model = {"key": MODEL, "loaded_instances": [instance] if self.loaded else []}
            model["capabilities"] = {"trained_for_tool_use": self.calls_tools}
            pages["/api/v1/models"] = {"models": [model | {"max_context_length": CLOUD_WINDOW}]}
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
        if self.program == "lm-studio" and exchange.path == "/api/v1/models/load":
            self.loaded = True
            return exchange.send_json(200, {"instance_id": MODEL, "status": "loaded"})
        return super().post(exchange, request)

    def chat_usage(self, usage):
        counts = super().chat_usage(usage)
        return counts if self.program == "llama.cpp" else counts | {"prompt_tokens_details": None}
