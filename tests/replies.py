"""Scripted seats for the `server` fixture."""

import re

from tests.servers.messages import content_of, task_of, text

JOBS = {
    "Some items drafted": "repair",
    "Another reviewer reported these bugs. Try": "verifier",
    "Another reviewer reported these bugs:": "opinion",
    "Prove this reported bug": "proof",
    "The reviewer asks": "question",
}


def job_of(request):
    """A lens, `repair`, `verifier`, `opinion`, `question`, or else `other`."""
    task = task_of(request)
    if lens := re.match(r"Draft the (\w+) board", task):
        return lens[1].lower()
    return next((job for start, job in JOBS.items() if task.startswith(start)), "other")


def packet_of(request):
    blocks = content_of(request["messages"][0]["content"])
    return blocks[0]["text"] if len(blocks) > 1 else ""


def labels_in(request):
    return re.findall(r"^@(h\d+)", packet_of(request), re.MULTILINE)


def label_of(request, words):
    """The label of the first hunk sent that holds these words, or None."""
    hunks = re.findall(r"^@(h\d+)(.*(?:\n[-+ \\].*)*)", packet_of(request), re.MULTILINE)
    return next((label for label, body in hunks if words in body), None)


def item(kind, title, *cites, id=None, **fields):
    return {"id": id, "kind": kind, "title": title, "cites": list(cites), **fields}


def bug(title, *cites, **fields):
    whole = {
        "severity": "high",
        "blocks": True,
        "steps": ["It is called", "It gives the wrong result"],
        "fix": "Mend it.",
        "test": "Call it and check the result.",
    }
    return item("bug", title, *cites, **whole | fields)


def items(*written):
    numbered = [one | {"id": one.get("id") or str(n)} for n, one in enumerate(written, 1)]
    return [text({"items": numbered})]


def seats(**by_job):
    """A `server.reply`. Each job has a list of items, or a function from the request to one.

    A function may give content blocks instead, such as tool calls. Other jobs answer with no items.
    """

    def reply(request):
        answer = by_job.get(job_of(request), [])
        answer = answer(request) if callable(answer) else answer
        return answer if answer and "type" in answer[0] else items(*answer)

    return reply
