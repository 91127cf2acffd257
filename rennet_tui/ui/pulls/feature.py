"""What pull requests add to the app. The forge is imported only once it is needed."""

import asyncio
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from rennet_tui.engine.opening import Opening
from rennet_tui.engine.session import Session
from rennet_tui.review.change import Target
from rennet_tui.review.errors import RennetError
from rennet_tui.review.pulls import CAUSES
from rennet_tui.review.reading import Draft
from rennet_tui.review.text import counted, fenced
from rennet_tui.ui.desk import Desk
from rennet_tui.ui.extension import Action, Banner, Choice, Extension
from rennet_tui.ui.pulls.threads import listed_threads, save_reply, thread_notes

POLL_SECONDS = 0.5
CHECKS_NAMED = 3


async def watch(session: Session) -> None:
    """A branch's review may come by a pull request while it is open."""
    while session.review.pull is None:
        await asyncio.sleep(POLL_SECONDS)
    from rennet_tui.engine.api import watch_pull

    await watch_pull(session)


def _post(desk: Desk) -> None:
    from rennet_tui.ui.pulls.preview import open_preview

    open_preview(desk)


def _checks(desk: Desk) -> None:
    from rennet_tui.ui.pulls.overview import open_overview

    open_overview(desk)


def _propose(desk: Desk) -> None:
    from rennet_tui.ui.pulls.proposal import open_proposal

    open_proposal(desk)


def _suggest(desk: Desk) -> None:
    anchor = desk.anchor()
    if anchor.line is None or anchor.side == "old":
        raise RennetError("A suggestion replaces lines of the new side. Move onto some first.")
    lines = desk.session.tree().lines(anchor.path)
    span = range(anchor.line, (anchor.end_line or anchor.line) + 1)
    code = "\n".join(lines[number].removesuffix("\r") for number in span if number in lines)
    desk.write(Draft(text=fenced(code, "suggestion"), anchor=anchor))


def _banners(desk: Desk) -> Iterator[Banner]:
    if (pull := desk.review.pull) is None:
        return
    offers = [("checks", "details"), ("post", "post")]
    failed = [check for check in pull.checks or () if check.state == "failed"]
    parts = [f"#{pull.number} {pull.state}", pull.checks_label]
    parts += [counted(len(pull.threads), "thread")] * bool(pull.threads)
    for check in failed[:CHECKS_NAMED]:
        found = pull.diagnoses.get(check.id)
        parts.append(f"{check.name}: {CAUSES[found.cause].lower() if found else 'failed'}")
    yield Banner("   ".join(parts), "error" if failed else "info", offers)
    if pull.troubles:
        yield Banner(pull.trouble_lines[0], "warning")


def _choices(desk: Desk) -> Iterator[Choice]:
    from rennet_tui.engine.pulls.resolving import open_pulls

    folder = Path(desk.review.root)

    def switch(url: str, desk: Desk) -> None:
        desk.switch(Opening(Target(kind="pull", spec=url), desk.settings, folder=folder))

    try:
        pulls = open_pulls(desk.session)
    except RennetError as error:
        tell = partial(Desk.say, text=str(error), error=True)
        yield Choice("pull request", "None could be listed", str(error), tell)
        return
    for pull in pulls:
        detail = " · ".join([pull.author, *["draft"] * (pull.state == "draft")])
        yield Choice(
            "pull request", f"#{pull.number} {pull.title}", detail, partial(switch, pull.url)
        )


PULLS = Extension(
    "Pull requests",
    actions=[
        Action("post", "P", "Preview the review, then post it", _post),
        Action("checks", "C", "Show the pull request, its checks and threads", _checks),
        Action("suggest", "A", "Write an ask that suggests new code for these lines", _suggest),
        Action("open-pr", "", "Push this branch and open a pull request", _propose),
    ],
    notes=thread_notes,
    banners=_banners,
    listed=listed_threads,
    savers={"reply": save_reply},
    choices=_choices,
)
