"""Errors that are shown to the user as they are: a cause and a remedy, in a line or two."""


class RennetError(Exception):
    """An error that is the user's to mend, such as an unknown ref or a bad setting."""

    exit_code = 2

    def __init__(self, cause: str, remedy: str = "") -> None:
        """`remedy` is added to the message, and kept apart for `rennet doctor` to show."""
        super().__init__(f"{cause} {remedy}" if remedy else cause)
        self.cause, self.remedy = cause, remedy


class IncompleteError(RennetError):
    """The request was valid, but something outside Rennet kept it from finishing."""

    exit_code = 3


class CrashError(IncompleteError):
    """An unexpected error in Rennet itself. The message names the log file that records it."""
