"""A pull request's checks and threads, as JSON and as text."""

from collections.abc import Iterator

from rennet_tui.cli.as_json import Json, citations_json, place_json
from rennet_tui.cli.as_text import wrapped
from rennet_tui.review.document_parts import places
from rennet_tui.review.pulls import CAUSES, Check, Pull, Thread
from rennet_tui.review.state import Review
from rennet_tui.review.text import one_line
from rennet_tui.review.threads import raised_findings, thread_text


def pull_json(review: Review) -> Json | None:
    if (pull := review.pull) is None:
        return None
    raised = raised_findings(review)
    return pull.request.model_dump(exclude={"body"}) | {
        "pushed": pull.pushed,
        "checks": None if pull.checks is None else [_check(c, pull) for c in pull.checks],
        "threads": [_thread(thread, pull, raised) for thread in pull.threads],
        "posts": [post.model_dump(include={"url", "commit", "stance"}) for post in pull.landed],
        "troubles": pull.troubles,
    }


def pull_lines(review: Review) -> Iterator[str]:
    if (pull := review.pull) is None:
        return
    yield one_line(f"Pull request #{pull.number}  ({pull.state}, {pull.checks_label})")
    for trouble in pull.trouble_lines:
        yield from wrapped(trouble)
    for check in pull.checks or ():
        if check.state == "failed":
            yield f"  ✗    {one_line(check.name)}"
            if found := pull.diagnoses.get(check.id):
                yield from wrapped(f"{found.title}\n{found.text}", f"{CAUSES[found.cause]}: ")
                yield from wrapped(places(found.citations, one_line))
    raised = raised_findings(review)
    for thread in pull.threads:
        makes = ", ".join(key for key, made in raised.items() if made.id == thread.id)
        also = f" · already makes {makes}" * bool(makes)
        yield f"  {thread.id} {places([thread.anchor], one_line)}{also}"
        yield from wrapped(thread_text(thread, pull))


def _check(check: Check, pull: Pull) -> Json:
    found = pull.diagnoses.get(check.id)
    diagnosis = found and found.model_dump() | citations_json(found.citations)
    return {"name": check.name, "state": check.state, "diagnosis": diagnosis}


def _thread(thread: Thread, pull: Pull, raised: dict[str, Thread]) -> Json:
    reply = pull.replies.get(thread.id)
    return {
        "id": thread.id,
        **place_json(thread.anchor),
        "comments": [comment.model_dump() for comment in thread.comments],
        "reply": reply and reply.text,
        "findings": [key for key, made in raised.items() if made.id == thread.id],
    }
