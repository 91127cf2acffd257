"""Input billed for one review by each provider, beside each coding agent's default session.

    python -m tests.benchmarks.harness_cost [CHANGE]

It needs all the extras. The real programs run in an empty home against scripted servers.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import claude_agent_sdk
from codex_cli_bin import bundled_codex_path

from tests.benchmarks.real_changes import clone, real_change
from tests.seats.providers.rigs import SERVERS, SERVICES
from tests.servers.local import MODEL

LATENCY = 0.3
"""Seconds before a response begins, so that seats which start too early miss the cache."""
DEFAULT_SESSIONS = {
    "claude-code": [Path(claude_agent_sdk.__file__).with_name("_bundled") / "claude", "--print"],
    "codex": [bundled_codex_path(), "exec", "-"],
}
RENNET = [Path(sys.executable).with_name("rennet"), "review", "main..change", "--format", "json"]


def measure(provider, repository, commands):
    """Runs each command with its input, one after another. Gives the server and the last output."""
    with tempfile.TemporaryDirectory() as folder, SERVERS[provider]() as server:
        server.latency = LATENCY
        home = Path(folder)
        model = f"local:{MODEL}" if provider == "local" else provider
        model = SERVICES[provider][1] if provider in SERVICES else model
        (home / "config.toml").write_text(f'model = "{model}"\nlocal_url = "{server.url}"\n')
        if provider == "codex":
            (home / ".codex").mkdir()
            (home / ".codex/config.toml").write_text(server.codex_settings)
        environment = {
            "PATH": os.environ["PATH"],
            "HOME": folder,
            "RENNET_HOME": folder,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_ATTRIBUTION_HEADER": "0",
            **server.environment,
            **server.sealed,
        }
        for command, text in commands:
            ran = subprocess.run(
                command, input=text, cwd=repository, env=environment, capture_output=True
            )
            if ran.returncode or server.refused:
                sys.exit(f"{provider} failed: {server.refused}\n{ran.stderr.decode()[-2000:]}")
        return server, ran.stdout


def row(provider, repository, diff):
    server, output = measure(provider, repository, [(RENNET, b"")])
    review = json.loads(output)
    if review["coverage"]["unread"] or review["usage"]["total_tokens"] != server.tokens_served:
        sys.exit(f"{provider} left a hunk unread or a token uncounted.")
    billed, turns = server.billed_bytes, len(server.requests)
    cells = [f"`{provider}`", str(turns), f"{billed:,}", f"{billed / len(diff):.2f} ×"]
    for sessions in (1, turns) if provider in DEFAULT_SESSIONS else ():
        asks = [b"Review this change (part %d).\n\n%s" % (n, diff) for n in range(sessions)]
        default, _ = measure(provider, repository, [(DEFAULT_SESSIONS[provider], a) for a in asks])
        cells.append(f"{default.billed_bytes:,} ({billed / default.billed_bytes:.0%})")
    return cells + [""] * (6 - len(cells))


def main(name="httpx"):
    with tempfile.TemporaryDirectory() as folder:
        repository = clone(real_change(name), Path(folder, name))
        diff = subprocess.check_output(["git", "diff", "-M", "main..change"], cwd=repository)
        print(f"{name}: {len(diff):,} bytes of diff\n")
        print("| Provider | Turns | Billed | Per diff byte | Default session | One for each turn |")
        print("| --- | --: | --: | --: | --: | --: |")
        for provider in SERVERS:
            print(f"| {' | '.join(row(provider, repository, diff))} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
