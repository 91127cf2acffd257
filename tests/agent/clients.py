"""The real Claude Code and Codex, as a user runs them: in a terminal, with Rennet from its wheel.

Each client has a home of its own and only the variables given here, and its model is scripted.
"""

import json
import os
import shlex
import shutil
import subprocess
import sysconfig
import time
import venv
import zipfile
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from rennet_tui.seats.providers.agents import CLAUDE_CODE, CODEX, Agent
from tests.servers import messages, responses
from tests.servers.loopback import KEY, call, text

ROOT = Path(__file__).parents[2]
PATIENCE_SECONDS = 90


def install_wheel(folder):
    """Builds the wheel and installs it beside this Python's libraries. Gives the new Python."""
    from hatchling.builders.wheel import WheelBuilder

    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(folder), versions=["standard"])
    home = folder / "it's installed"
    venv.create(home, symlinks=True)
    (packages,) = home.glob("lib/*/site-packages")
    zipfile.ZipFile(wheel).extractall(packages)
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    return home / "bin/python"


def bundled(agent):
    """The extra's copy of the program, never one that is installed on this machine."""
    return type("Bundled", (Agent,), {"program": None})(**vars(agent)).executable


class Client:
    """`steps` are the model's next replies. With none left, it says that it is done."""

    def __init__(self, name, python, checkout, home, server, model):
        self.name, self.python, self.checkout, self.home = name, python, checkout, home
        self.agent = CODEX if name == "codex" else CLAUDE_CODE
        self.steps, self.requests, self.times = [], [], []
        self._terminal = None
        self.seat_reply = model.reply
        model.reply = self._reply
        self.model = model
        (home / "bin").mkdir()
        (home / "bin" / self.agent.command).symlink_to(bundled(self.agent))
        # Claude Code tries ssh to github.com as it starts, which no proxy would stop.
        (home / "bin/ssh").symlink_to(shutil.which("false"))
        self.environment = {
            "HOME": str(home),
            "PATH": f"{home}/bin:/usr/bin:/bin",
            "LANG": "C.UTF-8",
            "TERM": "xterm-256color",
            "TMUX_TMPDIR": str(home),
            "TMPDIR": str(home / "tmp"),
            "RENNET_HOME": os.environ["RENNET_HOME"],
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            **server.environment,
            **model.environment,
            **model.sealed,
        }
        (home / "tmp").mkdir()
        self._settle_in()

    def _settle_in(self):
        """What a user who has used the agent in this checkout already has."""
        if self.name == "codex":
            settings = self.model.codex_settings.replace("features.plugins = false\n", "")
            settings = f"mcp_optional_startup_grace_ms = 30_000\n{settings}"  # for a busy machine
            trust = f'[projects."{self.checkout}"]\ntrust_level = "trusted"\n'
            (self.home / ".codex").mkdir()
            (self.home / ".codex/config.toml").write_text(settings + trust)
            return
        state = {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": [KEY]},
            "projects": {str(self.checkout): {"hasTrustDialogAccepted": True}},
        }
        allowed = {"defaultMode": "acceptEdits", "allow": ["mcp__plugin_rennet_rennet"]}
        (self.home / ".claude.json").write_text(json.dumps(state))
        (self.home / ".claude").mkdir()
        (self.home / ".claude/settings.json").write_text(json.dumps({"permissions": allowed}))

    def use_subscription(self):
        """Takes the Anthropic key away, and signs Claude Code in with a made-up account."""
        del self.environment["ANTHROPIC_API_KEY"]
        account = {"accessToken": KEY, "expiresAt": 2**42, "scopes": ["user:inference"]}
        (self.home / ".claude").mkdir(exist_ok=True)
        (self.home / ".claude/.credentials.json").write_text(json.dumps({"claudeAiOauth": account}))

    def _reply(self, request):
        if not self.is_from_conversation(request):
            return self.seat_reply(request)
        self.requests.append(request)
        self.times.append((time.monotonic(), self.cpu_seconds()))
        return [self.steps.pop(0) if self.steps else text("I am done.")]

    def is_from_conversation(self, request):
        if self.name == "codex":
            return not responses.schema_of(request)
        return any(tool["name"] == "Bash" for tool in request.get("tools", ()))

    @property
    def heard(self):
        """All that the model was sent in its last request."""
        return json.dumps(self.requests[-1:])

    @property
    def results(self):
        """What its tool calls have answered so far."""
        api = responses if self.name == "codex" else messages
        return "\n".join(api.results_of(self.requests[-1]))

    def write(self, path, line):
        """A step that makes a file of one line."""
        if self.name == "claude-code":
            return call("Write", file_path=f"{self.checkout}/{path}", content=f"{line}\n")
        patch = json.dumps(f"*** Begin Patch\n*** Add File: {path}\n+{line}\n*** End Patch")
        return call("exec", code=f"text(await tools.apply_patch({patch}))")

    def tool(self, name, **arguments):
        """A step that calls one of Rennet's tools."""
        if self.name == "claude-code":
            return call(f"mcp__plugin_rennet_rennet__{name}", **arguments)
        return call("exec", code=f"text(await tools.mcp__rennet__{name}({json.dumps(arguments)}))")

    def run(self, *words):
        ran = subprocess.run(
            words,
            env=self.environment,
            cwd=self.checkout,
            input="",
            capture_output=True,
            text=True,
            timeout=PATIENCE_SECONDS,
        )
        assert ran.returncode == 0, ran.stdout + ran.stderr
        return ran.stdout

    def rennet(self, *words):
        return self.run(self.python, "-m", "rennet_tui", *words)

    def start(self):
        """Opens the agent in a terminal, and trusts Rennet's hooks if it asks."""
        command = [self.agent.command]
        terminal = self.run("tmux", "new", "-d", "-P", "-F", "#{pid}", "cat")
        self._terminal = psutil.Process(int(terminal))
        if self.name == "codex":  # its shared server, which it would otherwise copy and install
            self.run("tmux", "new", "-d", "-s", "server", "codex app-server --listen unix://")
            self.until(lambda: list(self.home.glob(".codex/app-server-control/*.sock")))
            command += ["--remote", "unix://", "--cd", str(self.checkout)]
        self.run("tmux", "new", "-d", "-s", "agent", "-x", "160", "-y", "60", shlex.join(command))
        self.until(lambda: any(word in self.screen for word in ("Trust all", "Ask Codex", "❯")))
        if self.name == "codex" and "rennet" in (self.home / ".codex/config.toml").read_text():
            self.until(lambda: "Trust all" in self.screen)
            self.press("Down", "Enter")
            self.until(lambda: "Ask Codex" in self.screen and "Trust all" not in self.screen)

    def say(self, words):
        self.press("-l", words)
        self.until(lambda: words in self.screen)
        before = len(self.requests)
        self.press("End", "Enter")  # after a burst of letters, Codex takes Enter as pasted
        self.until(lambda: len(self.requests) > before)

    def press(self, *keys):
        self.run("tmux", "send-keys", "-t", "agent", *keys)

    @property
    def screen(self):
        with suppress(AssertionError):
            return self.run("tmux", "capture-pane", "-p", "-t", "agent")
        return ""

    def until(self, holds):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not holds():
            assert time.monotonic() < deadline, self.screen
            time.sleep(0.1)

    def _processes(self):
        """This client's own terminal, and all that runs in it."""
        with suppress(psutil.Error):
            return [*self._terminal.children(True), self._terminal] if self._terminal else []
        return []

    def cpu_seconds(self):
        total = 0
        for process in self._processes():
            with suppress(psutil.Error):
                total += sum(process.cpu_times()[:4])
        return total

    def kill(self):
        for process in self._processes():
            with suppress(psutil.Error):
                process.kill()


@contextmanager
def client_for(name, python, checkout, server):
    """`server` is the Messages API that Rennet's seats use, and Claude Code's model too."""
    with ExitStack() as stack:
        # A socket's path must be short, which one under a test's own folder is not.
        home = stack.enter_context(TemporaryDirectory(ignore_cleanup_errors=True))
        model = stack.enter_context(responses.ResponsesServer()) if name == "codex" else server
        client = Client(name, python, checkout, Path(home), server, model)
        stack.callback(client.kill)
        yield client
