"""The picker: opens another stored review, a branch, a commit or a pull request."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from rennet_tui.engine import api
from rennet_tui.engine.api import ReviewLoader, Session
from rennet_tui.review.change import Target
from rennet_tui.review.errors import RennetError
from rennet_tui.review.text import counted
from rennet_tui.ui.controller import ReviewController
from rennet_tui.ui.rows import Row, line
from rennet_tui.ui.screens.chooser import Chooser, Option
from rennet_tui.ui.themes import MUTED

KIND_WIDTH = 13


class Choice(NamedTuple):
    kind: str
    title: str
    detail: str
    load: Callable[[], Session]


def show(ui: ReviewController) -> None:
    """The list opens at once, and fills as each source answers."""
    chooser: Chooser[Choice] = Chooser("Open", [])
    ui.open(chooser, lambda choice: ui.switch(choice.load))
    for source in (_local_choices, _pull_requests):
        ui.run_blocking(source, lambda found: chooser.add([Option(one, _row) for one in found]))


def _local_choices(session: Session) -> list[Choice]:
    choices = []
    for stored in api.stored_reviews():
        if stored.root == session.review.root and stored.id != session.review.id:
            asks = f" · {counted(stored.open_asks, 'ask')}" if stored.open_asks else ""
            detail = f"{counted(stored.files, 'file')} · {stored.verdict}{asks} · {stored.id}"
            load = partial(api.open_stored, stored.id, session.settings)
            choices.append(Choice("review", stored.title, detail, load))
    for found in api.target_choices(session):
        opening = api.loader_beside(session, found.target)
        choices.append(Choice(found.kind, found.name, found.subject, opening.session))
    return choices


def _pull_requests(session: Session) -> list[Choice]:
    try:
        pulls = api.list_pulls(session)
    except RennetError as error:
        return [Choice("pull request", "None could be listed", str(error), partial(_raise, error))]
    choices, folder = [], Path(session.review.root)
    for pull in pulls:
        opening = ReviewLoader(Target(kind="pull", spec=pull.url), session.settings, folder=folder)
        title = f"{pull.reference} {pull.title}"
        detail = f"{pull.author} · draft" if pull.state == "draft" else pull.author
        choices.append(Choice(pull.noun, title, detail, opening.session))
    return choices


def _raise(error: RennetError) -> Session:
    raise error


def _row(choice: Choice) -> Row:
    text = line(choice.title) + line(f"  {choice.detail}", MUTED)
    return Row(text, line(choice.kind.ljust(KIND_WIDTH), MUTED), lines=1)
