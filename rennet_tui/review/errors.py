"""Errors that are shown to the user as they are: a cause and a remedy, in a line or two."""


class RennetError(Exception):
    """The call is wrong: no repository, an unknown ref, a bad setting, input past a limit."""

    exit_code = 2

    def __init__(self, cause: str, remedy: str = "") -> None:
        """Give `remedy` apart where `rennet doctor` may show the error, on a line of its own."""
        super().__init__(f"{cause} {remedy}" if remedy else cause)
        self.cause, self.remedy = cause, remedy


class IncompleteError(RennetError):
    """The call was right, but something outside Rennet kept it from finishing."""

    exit_code = 3


class CrashError(IncompleteError):
    """An unexpected error in Rennet itself. The message names the log file that records it."""
