"""The text of a post."""

from hypothesis import given
from hypothesis import strategies as st

from rennet_tui.review.anchors import Anchor
from rennet_tui.review.asks import Ask
from rennet_tui.review.pending_review import PendingReview, Remark, as_sheet, from_sheet, remarks_of
from rennet_tui.review.pulls import Pull
from rennet_tui.review.reading import Question, Reading
from rennet_tui.review.state import Review
from rennet_tui.review.text import JOINER, defused

PULL = Pull(number=7, title="Title", url="https://github.com/octo/widgets/pull/7")
HERE = Anchor(path="a.py", line=1)


@given(st.lists(st.text("a =#`\n", max_size=20), min_size=1, max_size=4))
def test_a_sheet_that_is_saved_untouched_changes_no_remark(texts):
    remarks = tuple(
        Remark(id=f"A{n}", kind="ask", offered=text, text=text, anchor=HERE)
        for n, text in enumerate(texts)
    )
    outgoing = PendingReview(
        pull=PULL, viewer="", commit="", merge_base="", stance="comment", remarks=remarks, staged={}
    )

    assert from_sheet(outgoing, as_sheet(outgoing)) == outgoing


def test_an_ask_made_of_an_answer_is_defused_and_the_reviewers_own_is_not():
    question = Question(id="Q1", text="Who?", anchor=HERE, generation=1, answer="Try @octocat")
    texts = {"A1": "Who?\n\nThe answer: try @octocat", "A2": "Over to @octocat"}
    asks = {key: Ask(id=key, text=text, anchor=HERE) for key, text in texts.items()}
    review = Review(id="r", asks=asks, reading=Reading(questions={"Q1": question}))

    [_, quoted, own], _ = remarks_of(review, PULL, findings=False)

    assert quoted.text.endswith(f"@{JOINER}octocat") and own.text == texts["A2"]


def test_a_suggestion_stays_as_typed_unless_the_model_could_have_written_its_fence():
    suggestion = "```suggestion\n@property\n```"

    assert defused(suggestion, "Use @property") == suggestion
    assert "@property" not in defused(suggestion, suggestion)
    assert "&#64;" not in defused("&#64;octocat", "&#64;octocat")
