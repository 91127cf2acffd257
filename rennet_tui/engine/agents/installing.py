"""Installs Rennet's plugin in a coding agent, and removes it, through the agent's own commands."""

import json
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

from rennet_tui.engine.agents.conversations import (
    AgentName,
    forget_conversation,
    open_conversations,
)
from rennet_tui.engine.doctor import has_anthropic_credentials
from rennet_tui.engine.settings.config_file import load_settings, save_setting
from rennet_tui.engine.settings.folders import data_folder, make_data_folder, settings_path
from rennet_tui.review.errors import IncompleteError
from rennet_tui.seats.providers.agents import AGENTS, PLUGIN, Agent, run_program

TEMPLATE = Path(__file__).parents[2] / "plugin"
MARKETPLACE = "rennet"
COMMAND_SECONDS = 120
MODEL_NOTE = "saved-model"
"""A file that marks that `connect` saved the `model` setting, which `--remove` then unsets."""
VERBS: dict[AgentName, tuple[str, str]] = {
    "claude-code": ("install", "uninstall"),
    "codex": ("add", "remove"),
}
NEXT_STEPS: dict[AgentName, str] = {
    "claude-code": "Start Claude Code again, and ask it to review its work with Rennet.",
    "codex": "Start Codex again, trust Rennet's hooks when it asks, "
    "and ask it to review its work with Rennet.",
}


def connect_agent(name: AgentName, self_review: int | None = None) -> Iterator[str]:
    """Installs the plugin, or renews it. Yields a line for each change as it is made."""
    agent, folder = _agent(name), _plugin_folder(name)
    settings = load_settings(self_review=self_review)
    agent.check_version()
    if folder.exists():
        list(_uninstall(agent, name))  # the agent keeps a copy, which may name another Python
    _write_plugin(folder)
    yield f"Wrote the plugin to {folder}: an MCP server, a skill and hooks."
    yield _run(agent, "plugin", "marketplace", "add", str(folder))
    yield _run(agent, "plugin", VERBS[name][0], PLUGIN)
    if settings.model is None and not has_anthropic_credentials(settings):
        save_setting(["model"], name)
        (folder / MODEL_NOTE).touch()
        yield f'Saved model = "{name}" in {settings_path()}, since there is no API key.'
    if self_review is not None:
        save_setting(["self_review"], self_review)
        yield f"Saved self_review = {self_review} in {settings_path()}."
    yield NEXT_STEPS[name]


def disconnect_agent(name: AgentName) -> Iterator[str]:
    """Takes back what `connect_agent` did. Yields a line for each change as it is made."""
    agent, folder = _agent(name), _plugin_folder(name)
    yield from _uninstall(agent, name)
    for conversation in open_conversations():
        if conversation.agent == name:
            forget_conversation(conversation.id)
    if (folder / MODEL_NOTE).exists() and load_settings().model == name:
        save_setting(["model"], None)
        yield f'Took model = "{name}" out of {settings_path()}.'
    if folder.exists():
        shutil.rmtree(folder)
        yield f"Deleted {folder}."
    yield f"Rennet's plugin is not in {agent.title}."


def _agent(name: AgentName) -> Agent:
    agent = next(each for each in AGENTS if each.provider == name)
    if not agent.executable:
        raise agent.missing()
    return agent


def _plugin_folder(name: AgentName) -> Path:
    return data_folder() / "plugins" / name


def _write_plugin(folder: Path) -> None:
    """Copies the plugin, naming this very Python: the agent's PATH may not lead to `rennet`."""
    values = {
        "{{python}}": sys.executable,
        "{{python-for-shell}}": shlex.quote(sys.executable),
        "{{version}}": version("rennet-tui"),
    }
    make_data_folder(folder.parent.name)
    for source in filter(Path.is_file, TEMPLATE.rglob("*")):
        text = source.read_text(encoding="utf-8")
        for placeholder, value in values.items():
            text = text.replace(placeholder, json.dumps(value)[1:-1])
        copy = folder / source.relative_to(TEMPLATE)
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_text(text, encoding="utf-8")


def _uninstall(agent: Agent, name: AgentName) -> Iterator[str]:
    """Removes the plugin and its marketplace, where the agent lists them."""
    if PLUGIN in _output(agent, "plugin", "list", "--json"):
        yield _run(agent, "plugin", VERBS[name][1], PLUGIN)
    if json.dumps(MARKETPLACE) in _output(agent, "plugin", "marketplace", "list", "--json"):
        yield _run(agent, "plugin", "marketplace", "remove", MARKETPLACE)


def _run(agent: Agent, *arguments: str) -> str:
    _output(agent, *arguments)
    return f"Ran: {shlex.join([agent.command, *arguments])}"


def _output(agent: Agent, *arguments: str) -> str:
    command = shlex.join([agent.command, *arguments])
    try:
        done = run_program([str(agent.executable), *arguments], COMMAND_SECONDS)
    except subprocess.TimeoutExpired:
        raise IncompleteError(f"`{command}` gave no answer in {COMMAND_SECONDS} s.") from None
    if done.returncode:
        said = (done.stderr or done.stdout).strip().splitlines()[-3:]
        raise IncompleteError(f"`{command}` failed: {agent.quote(' '.join(said))}.")
    return done.stdout
