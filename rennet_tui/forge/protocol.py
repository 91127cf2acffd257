"""The interface that each forge implements, and the errors that it raises."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Protocol, Self

from rennet_tui.forge.addresses import Address
from rennet_tui.review.errors import IncompleteError, RennetError
from rennet_tui.review.pending_review import PendingReview
from rennet_tui.review.pulls import Approval, Check, Pull, PullRequest, Thread
from rennet_tui.review.threads import ForgeThread
from rennet_tui.review.wording.pull_description import Description


class NotFoundError(RennetError):
    """The forge has no such thing, or hides it from this user."""


class ForgeError(IncompleteError):
    """The forge could not be reached, or it refused. Nothing was written."""


class ForbiddenError(ForgeError):
    """The user or their token lacks a permission."""


class RefusedCommitError(ForgeError):
    """The forge does not accept the commit that a review was posted on."""


class RefusedPlaceError(ForgeError):
    """The forge does not accept the file or line that an inline comment was placed on."""


class RateLimitError(ForgeError):
    """The forge wants fewer requests, and accepts the next one in `seconds`."""

    seconds: float = 60


class UnansweredError(ForgeError):
    """No clear answer came, so a write may have been accepted."""


class Write(NamedTuple):
    """An API request that changes something. A dry run prints it; a real run sends the same."""

    path: str
    body: dict[str, Any]
    method: str = "POST"


class PostedReview(NamedTuple):
    """A review or comment on the forge. If Rennet posted it, its body ends in a marker."""

    author: str
    body: str
    url: str
    pending: bool = False
    """The user began it on the forge and has not submitted it, and the forge allows only one."""


class Project(NamedTuple):
    """The repository that pull requests are opened against."""

    repository: str
    default_branch: str
    template: str = ""
    """A description template from the project's settings, which wins over a file."""


class NewPull(NamedTuple):
    """A pull request to be opened."""

    description: Description
    fork: str | None
    """The repository that holds the branch. None if the project itself does."""
    branch: str
    base: str
    draft: bool


class ClientStatus(NamedTuple):
    """Whether a forge's command-line client is ready, for `rennet doctor`."""

    program: str
    ok: bool
    detail: str
    remedy: str = ""


class Forge(Protocol):
    """One repository on a forge. Every call that reads or writes it blocks."""

    name: ClassVar[str]
    pull_path: ClassVar[str]
    """A pattern for what stands between the repository and the number in a pull request's URL."""
    head_ref: ClassVar[str]
    """The git ref of a pull request's head, with `{}` for its number."""
    template_paths: ClassVar[tuple[str, ...]]
    """Where a repository may keep its description template, best first and in lower case."""
    file_diff_limits: ClassVar[tuple[int, int]]
    """The most lines and bytes of one file's diff that the forge shows."""

    def __init__(self, folder: Path, address: Address) -> None: ...

    @classmethod
    def from_environment(cls, folder: Path) -> Self | None:
        """The repository that the client's own environment variable names, if that is set."""

    @classmethod
    def from_remotes(cls, folder: Path, remotes: Mapping[str, Address]) -> Self | None:
        """The repository for these remotes, which share a host. None if that is not this forge."""

    @classmethod
    def client_status(cls) -> ClientStatus: ...

    def credential_helper(self) -> str:
        """A value for git's `credential.helper` that answers with the client's sign-in."""

    def viewer(self) -> str:
        """Who is signed in. Empty for a token that belongs to no user."""

    def project(self) -> Project: ...

    def repository_at(self, address: Address) -> str:
        """The forge's name for the repository that a remote points to."""

    def pull(self, number: int) -> PullRequest: ...

    def open_pulls(self) -> list[PullRequest]:
        """The open pull requests, most recently updated first. Their `base` may be empty."""

    def pull_from(self, repository: str | None, branch: str) -> PullRequest | None:
        """The open pull request from a branch of `repository`, or else of the project itself."""

    def issue(self, number: int) -> str:
        """The issue's title, then its text."""

    def threads(self, pull: PullRequest) -> list[ForgeThread]: ...

    def approvals(self, pull: PullRequest) -> list[Approval]:
        """Each reviewer's approval or request for changes that still stands."""

    def checks(self, pull: PullRequest) -> list[Check]:
        """The CI jobs and statuses of `pull.head`."""

    def log(self, check: Check) -> str:
        """A check's log without the runner's own marks, or its summary if there is no log."""

    def posted_reviews(self, pull: PullRequest) -> list[PostedReview]: ...

    def review_parts(self, review: PendingReview) -> list[PendingReview]:
        """Splits a review into parts that the forge accepts whole or not at all."""

    def review_writes(self, part: PendingReview) -> list[Write]:
        """The requests that post one part. Refuses what the forge is known not to allow."""

    def post_review(self, part: PendingReview) -> str:
        """Sends those requests, and returns the URL of what was posted."""

    def reply_write(self, pull: Pull, thread: Thread, text: str) -> Write:
        """The request that posts a reply. Its field `body` must hold the text as it is sent."""

    def pull_write(self, new: NewPull) -> Write: ...

    def send(self, write: Write) -> Any:
        """Sends the request, and returns the forge's answer."""
