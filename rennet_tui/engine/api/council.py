"""Chooses the models, the boards and the worker for an open review."""

from rennet_tui.engine.session import Session
from rennet_tui.engine.settings.config_file import SECTIONS, model_spec, save_setting
from rennet_tui.review.boards.elements import LENSES
from rennet_tui.review.errors import RennetError
from rennet_tui.review.settings import Job, Member


def parse_model(typed: str) -> str:
    """A typed model name, in the form that settings hold. Refuses a text that names no model."""
    return str(model_spec(typed))


def choose_model(session: Session, model: str) -> None:
    """Saves the model for every job that has none of its own."""
    set_council_member(session, None, session.settings.own_member(None).replace(model=model))


def set_council_member(session: Session, job: Job | None, member: Member) -> None:
    """Saves a job's model and effort (the default ones if `job` is None), and starts using them."""
    before = session.settings
    for name, value in member:
        if value != getattr(before.own_member(job), name):
            _save(session, ["council", job, name] if job else [name], value)
    changes = {"council": {**before.council, job: member}} if job else dict(member)
    session.use(before.replace(**changes))


def toggle_board(session: Session, job: Job | None) -> None:
    """Adds a board to those that are drafted, or takes it out, and saves the choice."""
    if job not in LENSES:
        raise RennetError("That job drafts no board.")
    boards = tuple(n for n in LENSES if (n in session.settings.boards) != (n == job))
    if not boards:
        raise RennetError("One board must stay. To call no model, set the model to none.")
    _save(session, ["boards"], None if boards == LENSES else list(boards))
    session.use(session.settings.replace(boards=boards))


def set_worker_command(session: Session, command: str) -> None:
    """Names the shell command for the `command` worker, while this review is open. Not saved."""
    session.settings = session.settings.replace(worker_command=command)


def _save(session: Session, keys: list[str], value: str | list[str] | None) -> None:
    """Saves a value where it is now set: in the repository's section, or at the top level."""
    loaded = session.settings.loaded
    section = [SECTIONS, loaded.section_name] if keys[0] in loaded.section else []
    save_setting([*section, *keys], value)
