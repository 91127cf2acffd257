"""What Rennet needs from a forge."""

from typing import Any, NamedTuple, Protocol

from rennet_tui.review.errors import IncompleteError, RennetError
from rennet_tui.review.pending_review import PendingReview
from rennet_tui.review.pulls import Check, PullRequest
from rennet_tui.review.threads import ForgeThread
from rennet_tui.review.wording.pull_description import Description


class MissingError(RennetError):
    """The forge has no such thing, or hides it from this user."""


class ForgeError(IncompleteError):
    """The forge was not reached, or it refused. Nothing was written."""


class RefusedCommitError(ForgeError):
    """The forge does not take the commit that a review was posted on."""


class RefusedPlaceError(ForgeError):
    """The forge does not take the file or line that an inline comment was placed on."""


class RateLimitError(ForgeError):
    """The forge wants fewer requests, and takes the next in `seconds`."""

    seconds: float = 60


class UnansweredError(ForgeError):
    """No clear answer came, so a write may have been taken."""


class Write(NamedTuple):
    """A request that changes something. A dry run prints it; a real one sends the same."""

    path: str
    body: dict[str, Any]
    method: str = "POST"


class PostedReview(NamedTuple):
    author: str
    body: str
    url: str
    pending: bool


class Home(NamedTuple):
    """The repository that pull requests are made against."""

    owner: str
    default_branch: str


class Forge(Protocol):
    """One repository on a forge. Every call blocks."""

    def viewer(self) -> str:
        """Who is signed in. Empty for a token that belongs to no user."""

    def home(self) -> Home: ...

    def pull(self, number: int) -> PullRequest: ...

    def open_pulls(self) -> list[PullRequest]:
        """Most recently updated first."""

    def pull_from(self, owner: str | None, branch: str) -> PullRequest | None:
        """The open one from this branch of this owner's fork, or of the repository itself."""

    def issue(self, number: int) -> str:
        """Its title, then its text."""

    def threads(self, number: int) -> list[ForgeThread]: ...

    def checks(self, commit: str) -> list[Check]: ...

    def log(self, check: Check) -> str: ...

    def reviews(self, number: int) -> list[PostedReview]: ...

    def review_parts(self, outgoing: PendingReview) -> list[PendingReview]:
        """The post as one review, or as several where the forge takes none so large."""

    def review_write(self, outgoing: PendingReview) -> Write: ...

    def reply_write(self, number: int, thread: str, text: str) -> Write: ...

    def pull_write(self, description: Description, head: str, base: str, draft: bool) -> Write: ...

    def send(self, write: Write) -> str:
        """Gives the address of what was made."""
