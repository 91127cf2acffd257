"""The scripted Messages API as llama.cpp or Ollama serves it."""

from tests.servers.loopback import call, text
from tests.servers.messages import MessagesServer
from tests.servers.schemas import least

MODEL = "tiny"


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

    def get(self, exchange):
        pages = {"/v1/models": {"object": "list", "data": [{"id": MODEL}]}}
        if self.program == "llama.cpp":
            pages["/props"] = {"default_generation_settings": {"n_ctx": self.window}}
        else:
            model = {"name": f"{MODEL}:latest", "context_length": self.window}
            pages["/api/ps"] = {"models": [model] if self.loaded else []}
        page = pages.get(exchange.path.partition("?")[0])
        exchange.send_json(200 if page else 404, page or {})

    def post(self, exchange, request):
        if self.program == "ollama" and exchange.path == "/api/generate":
            self.loaded = True
            return exchange.send_json(200, {"done_reason": "load"})
        return super().post(exchange, request)

    def usage_as_sent(self, usage):
        return {name: count or None for name, count in usage.items()}
