"""Chooses the models and the worker for an open review."""

from rennet_tui.engine.session import Session
from rennet_tui.engine.settings import save_setting
from rennet_tui.review import settings
from rennet_tui.review.errors import RennetError
from rennet_tui.review.settings import Job, Member


def parse_model(typed: str) -> str:
    """A model as the user typed it, in the form that settings hold. Refuses what names none."""
    try:
        return str(settings.parse_model(typed))
    except ValueError as error:
        raise RennetError(f"{error}.") from None


def choose_model(session: Session, model: str) -> None:
    """Saves the model for every job that has none of its own."""
    set_council_member(session, None, session.settings.own_member(None).replace(model=model))


def set_council_member(session: Session, job: Job | None, member: Member) -> None:
    """Saves a job's model and effort, or with no job the default. Later seats follow it."""
    before = session.settings
    for name, value in member:
        if value != getattr(before.own_member(job), name):
            save_setting(["council", job, name] if job else [name], value)
    changes = {"council": {**before.council, job: member}} if job else dict(member)
    session.use(before.replace(**changes))


def set_worker_command(session: Session, command: str) -> None:
    """Names the shell command for the `command` worker, while this review is open. Not saved."""
    session.settings = session.settings.replace(worker_command=command)
