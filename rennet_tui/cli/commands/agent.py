"""`connect` installs the plugin in a coding agent. That agent then runs `mcp` and `hook`."""

import json
import sys
from argparse import Namespace

from rennet_tui.agent.hooks import answer_hook
from rennet_tui.cli.output import say, write, write_json
from rennet_tui.engine import api
from rennet_tui.review.errors import RennetError

HOOK_FAILED, WAKE = 1, 2
"""Exit codes. An agent takes 2 as a message for its model, so a failing hook must not use it."""


def connect(args: Namespace) -> None:
    if args.remove:
        changes = api.disconnect_agent(args.agent)
    else:
        changes = api.connect_agent(args.agent, args.self_review)
    for line in changes:
        write(line)


def mcp(args: Namespace) -> None:
    from rennet_tui.agent.server import serve
    from rennet_tui.cli.inputs import settings_from

    serve(lambda: settings_from(args), args.timeout)


def hook(args: Namespace) -> int:
    try:
        event = json.load(sys.stdin.buffer)
        if not {"hook_event_name", "session_id", "cwd"} <= set(event):
            raise ValueError
    except (ValueError, TypeError):
        say("rennet: This is for the agent's plugin, which gives it a hook's JSON as input.")
        return HOOK_FAILED
    if api.is_own_worker():
        return 0
    try:
        if not args.wait:
            if answer := answer_hook(args.agent, event):
                write_json(answer)
        elif message := api.wait_for_message(args.agent, event["session_id"]):
            sys.stderr.buffer.write(message.encode())
            return WAKE
    except RennetError as error:
        say(f"rennet: {error}")
        return HOOK_FAILED
    return 0
