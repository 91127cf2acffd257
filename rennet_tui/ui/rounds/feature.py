"""The keys and banners of rounds. What they open is imported when it is first asked for."""

from collections.abc import Iterator

from rennet_tui.review.round_words import tally
from rennet_tui.review.rounds import open_round
from rennet_tui.ui.desk import Desk
from rennet_tui.ui.extension import Action, Banner, Extension
from rennet_tui.ui.rounds.memory import memory_of
from rennet_tui.ui.rounds.since import since_banners, toggle_since


def _round(desk: Desk) -> None:
    from rennet_tui.ui.rounds.commands import press_round

    press_round(desk)


def _ledger(desk: Desk) -> None:
    from rennet_tui.ui.rounds.commands import show_ledger

    show_ledger(desk)


def _undo(desk: Desk) -> None:
    from rennet_tui.ui.rounds.commands import offer_undo

    offer_undo(desk)


def _banners(desk: Desk) -> Iterator[Banner]:
    review, one = desk.review, open_round(desk.review.rounds)
    if one and one.awaits_reviewer:
        offers = [("round", "they are made"), ("ledger", "work order"), ("undo-round", "give up")]
        yield Banner(f"Round {one.number} waits for your edits.", offers=offers)
    elif one and review.phase == "working":
        text = f"Round {one.number}: {one.output[-1] if one.output else 'working'}"
        yield Banner(text[: max(desk.screen.size.width - 24, 20)], offers=[("round", "watch")])
    elif review.rounds and not one and memory_of(desk).unread == len(review.rounds):
        last = review.rounds[-1]
        yield Banner(f"Round {last.number}: {tally(last)}.", offers=[("ledger", "report")])
    yield from since_banners(desk)


ROUNDS = Extension(
    "Rounds",
    banners=_banners,
    actions=[
        Action("round", "r", "Run a round: send the open asks to a worker", _round),
        Action("ledger", "l", "Show the ledger of rounds, and their reports", _ledger),
        Action("since", "d", "Show only what changed since the last round", toggle_since),
        Action("undo-round", "U", "Undo the last round", _undo),
    ],
)
