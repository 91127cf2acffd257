"""Input billed for the boards' first drafts, and for a one-line round, on real changes.

    python -m tests.benchmarks.cost [NAME...]

The real command runs against the loopback Messages API, which bills as the hosted cache does and
answers with empty boards, so that all five seats run. Exits 1 if a bound is missed.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.real_changes import clone, real_change
from tests.replies import bug, item, job_of, labels_in, packet_of, seats
from tests.servers.billing import size
from tests.servers.messages import MessagesServer, task_of

SHARD_BYTES, PER_DIFF_BYTE, ROUND_BYTES, PLAN_ERROR = 18_000, 1.6, 35_000, 0.15
CASES = [
    ("requests", None), ("commander", None), ("httpx", None), ("click", None), ("click", 50_000),
    ("pydantic", None), ("django", None),
]  # fmt: skip
PEERS = {
    "requests": (11.5, 16.7),
    "commander": (7.2, 5.7),
    "httpx": (5.0, 6.4),
    "click": (3.1, 5.5),
    "pydantic": (1.6, 5.7),
}
"""Billed bytes for each diff byte: PR-Agent 0.49.0, then open-code-review 1.12.4."""
ROUND_EDITS = {"click": "click/core.py", "pydantic": "pydantic/main.py"}


def rennet(server, repo, home, *words):
    ours = {k: v for k, v in os.environ.items() if not k.startswith(("ANTHROPIC_", "RENNET_"))}
    ran = subprocess.run(
        [sys.executable, "-P", "-m", "rennet_tui", *words, "--format", "json"],
        cwd=repo,
        env=ours | server.environment | {"RENNET_HOME": str(home)},
        capture_output=True,
        text=True,
    )
    if ran.returncode:
        sys.exit(f"rennet {' '.join(words)} failed:\n{ran.stderr}")
    return json.loads(ran.stdout)


def lines_not_sent(repo, plan, server):
    """Added lines, by git's own account, that no request held even masked. Noise is left out."""
    skipped = [f":(exclude,literal){out['path']}" for out in plan["left_out"]]
    diff = subprocess.check_output(
        ["git", "diff", "-M", "main", "change", "--", *skipped], cwd=repo
    )
    rows = diff.decode("utf-8", "backslashreplace").split("\n")
    added = {row for row in rows if row.startswith("+") and not row.startswith("+++ ")}
    sent = set(server.sent_text().split("\n"))
    masked = [
        re.compile(".+".join(map(re.escape, re.split("‹masked [^›]*›", row))))
        for row in sent
        if "‹masked " in row
    ]
    return sum(not any(one.fullmatch(row) for one in masked) for row in added - sent)


def where_bytes_go(server):
    """Shares of the bill. Every byte of a packet costs the same, whichever kind it is."""
    packets = {packet_of(request) for request in server.requests}
    readers = sum(size(packet_of(request)) for request in server.requests)
    written = sum(map(size, packets))
    each = (1.25 * written + 0.05 * (readers - written)) / written
    parts = dict.fromkeys(["changed lines", "context", "labels and notes"], 0)
    for row in "\n".join(packets).split("\n"):
        kind = {"+": "changed lines", "-": "changed lines", " ": "context"}.get(row[:1])
        parts[kind or "labels and notes"] += (size(row) + 1) * each
    parts["lens prompts"] = sum(size(task_of(request)) for request in server.requests)
    parts["schema, tools, system"] = server.billed_bytes - sum(parts.values())
    return {name: part / server.billed_bytes for name, part in parts.items()}


def first_drafts(name, window):
    repo = real_change(name)
    diff = len(subprocess.check_output(["git", "diff", "-M", "main", "change"], cwd=repo))
    server = MessagesServer(latency=0.1, window=window or 1_000_000)
    with server, tempfile.TemporaryDirectory() as home:
        plan = rennet(server, repo, home, "plan", "main..change")
        review = rennet(server, repo, home, "review", "main..change")
    shards = sum(job_of(request) == "flagged" for request in server.requests)
    billed, limit = server.billed_bytes, SHARD_BYTES * shards + PER_DIFF_BYTE * diff
    error = sum(seat["billed_bytes"] for seat in plan["seats"]) / billed - 1
    missing = lines_not_sent(repo, plan, server)
    peers = [f"{billed / diff / peer:.0%}" for peer in PEERS.get(name, ())] or ["", ""]
    label = f"{name}, {window:,}-token window" if window else name
    cells = [label, f"{diff:,}", shards, f"{billed:,}", f"{billed / diff:.2f} ×"]
    cells += [f"{limit / diff:.2f} ×", *peers, missing, f"{error:+.1%}"]
    held = (
        billed <= limit
        and abs(error) <= PLAN_ERROR
        and not (missing or server.refused or review["coverage"]["unread"])
        and review["usage"]["total_tokens"] == server.tokens_served
    )
    shares = where_bytes_go(server)
    return cells, held, {"Change": label} | {part: f"{s:.1%}" for part, s in shares.items()}


def one_line_round(name):
    """With boards to carry: a step for every five hunks, and three findings to recheck."""

    def steps(request):
        labels = labels_in(request)
        groups = [labels[at : at + 5] for at in range(0, len(labels) - 1, 5)]
        return [item("step", f"The idea that starts at hunk {g[0]}, in brief", *g) for g in groups]

    def findings(request):
        labels = labels_in(request)[:3]
        return [bug(f"Finding {n} in a line of usual length", h) for n, h in enumerate(labels)]

    with MessagesServer(latency=0.1) as server, tempfile.TemporaryDirectory() as scratch:
        repo, home = clone(real_change(name), Path(scratch, "repo")), Path(scratch, "home")
        server.reply = seats(sequence=steps, flagged=findings)
        rennet(server, repo, home, "review")
        path = ROUND_EDITS[name]
        diff = subprocess.check_output(["git", "diff", "-U0", "main", "change", path], cwd=repo)
        added = [row for row in diff.decode().split("\n") if row[:4] == "+   " and len(row) > 40]
        line = (repo / path).read_text().split("\n").index(added[len(added) // 2][1:]) + 1
        rennet(server, repo, home, "ask", "add", f"{path}:{line}", "Say why, in a comment.")
        server.reply, before, turns = seats(), server.billed_bytes, len(server.requests)
        edit = f"perl -pi -e 's/$/  # why/ if $. == {line}' {path}"
        rennet(server, repo, home, "round", "--worker-command", edit)
    billed = server.billed_bytes - before
    return [name, len(server.requests) - turns, f"{billed:,}"], billed <= ROUND_BYTES


def table(heads, rows):
    for row in (heads, ["---"] + ["--:"] * (len(heads) - 1), *rows):
        print("|", " | ".join(map(str, row)), "|")
    print()


def main(names):
    drafts = [first_drafts(name, window) for name, window in CASES if not names or name in names]
    heads = ["Change", "Diff bytes", "Shards", "Billed bytes", "Per diff byte", "Bound"]
    heads += ["Of PR-Agent's", "Of open-code-review's", "Lines not sent", "Plan's error"]
    table(heads, [cells for cells, _, _ in drafts])
    table(list(drafts[0][2]), [shares.values() for _, _, shares in drafts])
    rounds = [one_line_round(name) for name in ROUND_EDITS if not names or name in names]
    table(["One-line round", "Turns", "Billed bytes"], [cells for cells, _ in rounds])
    missed = [cells[0] for cells, held, *_ in (*drafts, *rounds) if not held]
    return f"Missed a bound: {', '.join(missed)}" if missed else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
