"""Decides which check command a review runs. One from `.rennet.toml` must first be accepted."""

from rennet_tui.engine.session import Session
from rennet_tui.engine.settings.repository_record import record_of
from rennet_tui.review.errors import RennetError
from rennet_tui.review.policy import unaccepted_command


def check_command(session: Session) -> str | None:
    """The command that may run. None if none is set, or the team's is not yet accepted."""
    if command_to_accept(session):
        return None
    return _team_command(session) or session.settings.check_command


def require_accepted(session: Session) -> None:
    """Raises an error that shows the team's check command, if the user has yet to accept it."""
    if command := command_to_accept(session):
        raise RennetError(unaccepted_command(command))


def command_to_accept(session: Session) -> str | None:
    """The team's command, if it would be run here and is new or has changed."""
    command = _team_command(session)
    return command if command and not record_of(session).is_accepted(command) else None


def accept_command(session: Session, command: str) -> None:
    """Lets this command, which the user was shown, run in the review's repository."""
    record_of(session).accept(command)


def _team_command(session: Session) -> str | None:
    if "check_command" in session.settings.loaded.section:
        return None
    return session.review.latest.change.policy.team.check_command
