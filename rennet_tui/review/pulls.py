"""A pull request as the review knows it: its text, threads, checks and posts."""

from rennet_tui.review.anchors import Anchor
from rennet_tui.review.model import Event, Frozen


class Comment(Frozen, frozen=True):
    author: str
    text: str


class Thread(Frozen, frozen=True):
    id: str
    anchor: Anchor
    comments: tuple[Comment, ...]


class Pull(Frozen, frozen=True):
    number: int
    title: str
    url: str
    threads: tuple[Thread, ...] = ()


def fold_pull(pull: Pull | None, event: Event) -> Pull | None:
    return pull
