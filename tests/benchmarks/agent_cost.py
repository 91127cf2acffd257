"""What the plugin adds to each of an agent's requests, and the time from `r` to its next request.

python -m tests.benchmarks.agent_cost
"""

import json
import os
import shlex
import statistics
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.agent.clients import client_for, install_wheel
from tests.repos import Repo
from tests.reviews import QUEUE, QUEUE_CHANGE
from tests.servers.messages import MessagesServer

ROUNDS = 5


def request_bytes(client):
    """The size of a one-off run's request. Claude Code is asked with and without tool search."""
    one_off = ["codex", "exec"] if client.name == "codex" else ["claude", "-p"]
    sizes = []
    for search in ("true", "false")[: 1 if client.name == "codex" else 2]:
        client.run("env", f"ENABLE_TOOL_SEARCH={search}", *one_off, "Hello")
        sent = {
            key: client.requests[-1].get(key) for key in ("tools", "system", "messages", "input")
        }
        sizes.append(len(json.dumps(sent, separators=(",", ":"), ensure_ascii=False).encode()))
    return sizes


def wake_seconds(client):
    """Wall and CPU time from the key on the work order's page to the model's request."""
    client.start()
    client.say("Hello")
    client.rennet("review", "--model", "none")
    client.rennet("ask", "add", "queue/retry.py:2", "Cancel the timer")
    command = shlex.join([str(client.python), "-m", "rennet_tui", "--model", "none"])
    client.run("tmux", "new", "-d", "-s", "rennet", "-x", "160", "-y", "48", command)

    def press(key, until):
        pressed = time.monotonic()
        client.run("tmux", "send-keys", "-t", "rennet", key)
        client.until(lambda: until in client.run("tmux", "capture-pane", "-p", "-t", "rennet"))
        time.sleep(1)
        return pressed

    press("g", until="reading")
    for _ in range(ROUNDS):
        press("r", until="session · ")
        before, used = len(client.times), client.cpu_seconds()
        pressed = press("r", until="A1 untouched")
        yield client.times[before][0] - pressed, client.times[before][1] - used
        press("Escape", until="Flagged")


def main():
    identity = {
        f"GIT_{who}_{what}": "a" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")
    }
    with TemporaryDirectory() as scratch:
        python = install_wheel(Path(scratch))
        for name in ("claude-code", "codex"):
            os.environ.update(identity, RENNET_HOME=f"{scratch}/{name}-home")
            repo = Repo(Path(scratch, name).resolve()).change(QUEUE, QUEUE_CHANGE)
            with MessagesServer() as server, client_for(name, python, repo.path, server) as client:
                without = request_bytes(client)
                client.rennet("connect", name)
                added = [
                    now - then for now, then in zip(request_bytes(client), without, strict=True)
                ]
                times, cpu = zip(*wake_seconds(client), strict=True)
            median, worst = statistics.median(times), max(times)
            print(f"{name}: adds {added} bytes; wakes in {median:.2f} s, at worst {worst:.2f} s")
            print(f"  CPU time of Rennet, the agent and its hooks: {statistics.median(cpu):.2f} s")


if __name__ == "__main__":
    main()
