import tempfile
from pathlib import Path
from typing import get_args

from hypothesis import given, settings
from hypothesis import strategies as st

from rennet_tui.engine.session import Session
from rennet_tui.review.anchors import Anchor
from rennet_tui.review.asks import AskAdded, AskEdited, AsksMarked, AskState
from rennet_tui.review.boards.elements import LENSES, Board, BoardStatus, Element
from rennet_tui.review.boards.generations import BoardSettled, ElementsAccepted, GenerationStarted
from rennet_tui.review.boards.verdict import verdict_of
from rennet_tui.review.change import Change, FileChange, Hunk
from rennet_tui.review.reading import Draft, DraftSaved, FindingDismissed, HunksViewed
from rennet_tui.review.rounds import Receipt, RoundReported, RoundStarted, RoundUndone, WorkerEnded
from rennet_tui.review.runs import (
    LimitHit,
    Outcome,
    Phase,
    RunAdvanced,
    RunEnded,
    RunStarted,
    Stopped,
    Work,
)
from rennet_tui.review.settings import Settings
from rennet_tui.review.state import ActivityChanged, Review, fold
from rennet_tui.review.usage import Spend, Tokens, Turn, UsageUpdated
from rennet_tui.store.log import Store

HUNKS = ("a", "b", "c")
PLACE = Anchor(path="a.py", line=1, hunk="a")
CHANGE = Change(files=(FileChange(path="a.py", hunks=tuple(Hunk(id=h, text="+x") for h in HUNKS)),))


def one_of(literal):
    return st.sampled_from(get_args(literal))


numbers, words = st.integers(1, 3), st.sampled_from(["", "x", "y"])
lenses, hunks = st.sampled_from(LENSES), st.lists(st.sampled_from(HUNKS)).map(tuple)
due_boards = st.sets(lenses, max_size=2).map(lambda due: {n: Board(due=n in due) for n in LENSES})
findings = st.builds(
    lambda n, blocks: (
        Element(id=f"B{n}", kind="bug", title="", blocks=blocks, citations=(PLACE,)),
    ),
    numbers,
    st.booleans(),
)
turns = st.builds(
    lambda key, n: Turn(
        id=key, job="flagged", model="m", generation=1, at=0, spend=Spend(tokens=Tokens(input=n))
    ),
    words,
    numbers,
)


def event(model, /, **fields):
    return st.fixed_dictionaries(fields).map(lambda values: model(**values))


events = st.one_of(
    event(GenerationStarted, change=st.just(CHANGE), boards=due_boards),
    event(
        ElementsAccepted,
        generation=numbers,
        lens=st.just("flagged"),
        elements=findings,
        covered=hunks,
    ),
    event(
        BoardSettled, generation=numbers, lens=lenses, status=one_of(BoardStatus), due=st.booleans()
    ),
    event(RunStarted, work=one_of(Work)),
    event(RunAdvanced, run=numbers, work=one_of(Work)),
    event(LimitHit, run=numbers, until=numbers),
    event(RunEnded, run=numbers, outcome=one_of(Outcome)),
    event(Stopped),
    event(AskAdded, text=words, anchor=st.just(PLACE)),
    event(AskEdited, ask=st.just("A1"), text=words),
    event(AsksMarked, states=st.dictionaries(st.just("A2"), one_of(AskState))),
    event(HunksViewed, hunks=hunks, viewed=st.booleans()),
    event(FindingDismissed, finding=st.just("B1")),
    event(DraftSaved, draft=st.none() | words.map(lambda text: Draft(text=text, anchor=PLACE))),
    event(ActivityChanged, job=lenses, text=words),
    event(UsageUpdated, turn=turns),
    st.just(RoundStarted(generation=1, staged=(), order="", worker="manual", at=0, checkpoint="")),
    event(WorkerEnded, round=numbers, receipt=st.just(Receipt(outcome="changed")), result=words),
    event(RoundReported, round=numbers, rows=st.just(())),
    event(RoundUndone, round=numbers),
)
histories = st.lists(events, min_size=10, max_size=50)


@given(histories)
def test_any_order_of_events_gives_a_legal_state_and_frozen_generations_never_change(history):
    review = Review(id="r")
    for happened in history:
        before, review = review, fold(review, happened)
        assert review.phase in get_args(Phase)
        assert review.asks.keys() >= before.asks.keys()
        for old, new in zip(before.generations, review.generations, strict=False):
            if old.settled or old is not before.latest:
                assert new is old
        assert not any(earlier.is_open for earlier in review.rounds[:-1])
        for old, new in zip(before.rounds, review.rounds, strict=False):
            assert old.receipt in (None, new.receipt) and old.report in (None, new.report)
        for generation in review.generations:
            states = generation.coverage
            assert states.explained + states.noise + states.unexplained + states.unread == len(
                HUNKS
            )
            if states.unread:
                assert verdict_of(generation, ()).name in ("FIX_FIRST", "INCOMPLETE")


@settings(max_examples=40)
@given(histories)
def test_replay_equals_live_also_with_two_writers(history):
    with tempfile.TemporaryDirectory() as folder:
        writers = [Session("r", Store(Path(folder)), Settings()) for _ in range(2)]
        live = Review(id="r")
        for number, happened in enumerate(history):
            writers[number % 3 == 0].emit(happened)
            live = fold(live, happened)
        replayed = Session("r", Store(Path(folder)), Settings()).review
        assert replayed == live == writers[0].refresh() == writers[1].refresh()
