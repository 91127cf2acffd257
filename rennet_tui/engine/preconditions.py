"""Refuses an action when the review lacks what it needs. The screen checks before it opens a page.

A `remedy` says how to get what is missing: by default with a command, on screen with a key.
"""

from rennet_tui.review.asks import Ask
from rennet_tui.review.errors import RennetError
from rennet_tui.review.pulls import Pull
from rennet_tui.review.rounds import Round, standing_round
from rennet_tui.review.state import Review


def require_open_asks(
    review: Review, remedy: str = "Write one first: `rennet ask add PATH:LINE TEXT`."
) -> list[Ask]:
    if asks := [ask for ask in review.asks.values() if ask.is_open]:
        return asks
    raise RennetError("No ask is open.", remedy)


def require_pull(review: Review, remedy: str = "Review one with `rennet --pr N`.") -> Pull:
    if review.pull is None:
        raise RennetError("This review has no pull request.", remedy)
    return review.pull


def round_to_undo(review: Review) -> Round:
    if (one := standing_round(review.rounds)) is None:
        raise RennetError("There is no round to undo.")
    return one
