from functools import reduce

from hypothesis import given
from hypothesis import strategies as st

from rennet_tui.review.rounds import (
    Receipt,
    ReportRow,
    RoundReported,
    RoundStarted,
    RoundUndone,
    WorkerEnded,
    WorkerSpoke,
    fold_rounds,
)
from rennet_tui.store.codec import Decoder, encode

NUMBERS = (1, 2, 3)
EVENTS = [
    *(
        RoundStarted(generation=1, staged=(), order="", worker=worker, at=0, checkpoint="c")
        for worker in ("manual", "command")
    ),
    *(WorkerSpoke(round=n, output=(said,), lines=1) for n in NUMBERS for said in "ab"),
    *(
        WorkerEnded(round=n, receipt=Receipt(outcome=outcome), result="r")
        for n in NUMBERS
        for outcome in ("changed", "failed")
    ),
    *(
        RoundReported(round=n, rows=rows)
        for n in NUMBERS
        for rows in ((), (ReportRow(ask="A1", outcome="partial"),))
    ),
    *(RoundUndone(round=n) for n in NUMBERS),
]
histories = st.lists(st.sampled_from(EVENTS), min_size=20, max_size=60)


@given(histories)
def test_in_any_order_one_round_is_open_and_receipts_and_reports_are_final(history):
    rounds = ()
    for event in history:
        before, rounds = rounds, fold_rounds(rounds, event)
        assert [one.number for one in rounds] == list(range(1, len(rounds) + 1))
        assert not any(one.is_open for one in rounds[:-1])
        assert all(one.receipt for one in rounds if not one.is_open)
        for old, new in zip(before, rounds, strict=False):
            assert old.receipt in (None, new.receipt)
            assert old.report in (None, new.report)
            assert new.undone >= old.undone


@given(histories)
def test_stored_events_fold_to_the_same_rounds(history):
    replayed = [Decoder({}.get).decode(type(one).__name__, encode(one)[0]) for one in history]

    assert reduce(fold_rounds, replayed, ()) == reduce(fold_rounds, history, ())
