"""The review document."""

import re

import pytest
from markdown_it import MarkdownIt

from rennet_tui.review.anchors import Anchor
from rennet_tui.review.boards.elements import KINDS, LENSES, Board, Element, Ruling
from rennet_tui.review.boards.evidence import Evidence, Match, Opinion
from rennet_tui.review.boards.generations import Generation
from rennet_tui.review.change import Change, FileChange, Hunk, Target
from rennet_tui.review.reading import Reading
from rennet_tui.review.state import Review
from rennet_tui.review.wording.document import review_document
from rennet_tui.review.wording.markdown import places

HERE = Anchor(path="a.py", line=42, hunk="a.py")
NOT_RUN = Board(reason="no model")


def file(path, **fields):
    return FileChange(path=path, hunks=(Hunk(id=path, additions=1),), **fields)


def element(key, kind, title="A claim", **fields):
    return Element(id=key, kind=kind, title=title, **{"citations": (HERE,)} | fields)


def document(*elements, files=(), boards=(), title="fix", **fields):
    change = Change(
        base="b" * 40,
        head="c" * 40,
        head_name=title,
        base_name="main",
        files=(file("a.py"), *files),
    )
    ready = Board(status="ready", reason="", due=False, covered=frozenset(change.sent))
    drafted = {
        lens: ready.replace(elements=tuple(e for e in elements if e.kind in KINDS[lens]))
        for lens in LENSES
    }
    generation = Generation(number=1, change=change, boards=drafted | dict(boards))
    return review_document(Review(id="r1", generations=(generation,), **fields), generation)


def sections(markdown):
    return dict(enumerate(re.split(r"^## \d\. .*\n", markdown, flags=re.MULTILINE)))


def test_there_are_nine_sections_and_the_verdict_is_the_last_line():
    text = document(element("B1", "bug", severity="high", blocks=True))

    assert re.findall(r"^## (\d)\. ", text, re.MULTILINE) == list("123456789")
    assert text.splitlines()[-1] == "VERDICT: FIX_FIRST (B1 blocks)"


@pytest.mark.parametrize(
    ("kind", "number"),
    {
        **dict.fromkeys(["value", "intent", "met", "partial", "unmet", "open", "mismatch"], 2),
        **{
            "decision": 2,
            "bug": 3,
            "sensitive": 4,
            "complexity": 5,
            "test": 7,
            "compat": 8,
            "note": 9,
        },
    }.items(),
)
def test_each_kind_of_element_has_one_section(kind, number):
    found = sections(document(element("X1", kind, "The very claim")))

    assert [at for at, body in found.items() if "The very claim" in body] == [number]


def test_the_first_section_says_what_was_not_read():
    files = (file("uv.lock", noise="lock file"), file(".env", withheld="credentials"))

    scope = sections(document(files=files, boards={"flagged": NOT_RUN}))[1]

    assert "Head: `cccccccccccc` (fix)" in scope and "Merge base: `bbbbbbbbbbbb` (main)" in scope
    assert "Not read, in whole or in part: `a.py`" in scope
    assert "(lock file): `uv.lock`" in scope and "(credentials): `.env`" in scope
    assert "Merge base" not in document(target=Target(kind="range", spec="main..fix"))


def test_a_finding_is_given_whole():
    finding = element(
        "B1", "bug", "Stop leaves the timer", severity="medium", steps=("Stop", "It fires"),
        affects="Anyone who stops", in_base=True, fix="Cancel it", test="Stop, then wait",
    )  # fmt: skip

    found = sections(document(finding))

    assert found[3].strip() == (
        "### B1. Stop leaves the timer\n\n"
        "**Medium, does not block.** At `a.py:42`.\n\n"
        "1. Stop\n2. It fires\n\n"
        "- Affects: Anyone who stops.\n"
        "- In the base too: yes, and the change exposes it.\n"
        "- Evidence: traced by a seat; the verifier has not confirmed it.\n"
        "- Fix: Cancel it.\n"
        "- Test: Stop, then wait."
    )
    assert "Stop, then wait. Catches B1: Stop leaves the timer." in found[7]
    assert "confirmed by the verifier" in document(
        finding.replace(ruling=Ruling(outcome="confirmed"))
    )
    assert "matched by a rule" in document(finding.replace(origin="rule"))


def test_refuted_and_dismissed_findings_are_folded_with_their_reasons():
    refuted = element("B1", "bug", blocks=True, ruling=Ruling(outcome="refuted", reason="Guarded"))
    reading = Reading(dismissed={"B2": "Meant"})

    text = document(refuted, element("B2", "bug", blocks=True), reading=reading)

    before, folded = sections(text)[3].split("<details>")
    assert "None found." in before and "VERDICT: READY" in text
    assert "**B1** (refuted) A claim. Why: Guarded." in folded
    assert "**B2** (dismissed) A claim. Why: Meant." in folded


@pytest.mark.parametrize(
    ("given", "numbers"),
    [
        ({}, []),
        ({"boards": {"flagged": NOT_RUN}}, [3, 4, 5, 7, 9]),
        ({"boards": {"flagged": Board(status="partial", reason="stopped")}}, [3, 4, 5, 7, 9]),
        ({"boards": {"design": Board(status="absent", reason="no stated intent")}}, [2]),
        ({"boards": {"decisions": Board(status="failed", reason="refused")}}, [8]),
        ({"files": [file("big.txt", withheld="too large")]}, [2, 3, 4, 5, 7, 8, 9]),
    ],
)
def test_none_found_needs_a_seat_that_looked_at_everything(given, numbers):
    found = sections(document(**given))

    for number in (2, 3, 4, 5, 7, 8, 9):
        assert ("Not assessed" in found[number]) == (number in numbers)
        assert ("None found" in found[number]) == (number not in numbers)


def test_what_only_a_rule_found_does_not_pass_for_a_full_assessment():
    board = NOT_RUN.replace(elements=(element("H1", "sensitive", origin="rule"),))

    surfaces = sections(document(boards={"flagged": board}))[4]

    assert "needs a human" in surfaces and "Otherwise not assessed (no model)." in surfaces


def test_executed_appears_only_for_what_the_host_ran_on_this_generation():
    log = Evidence(generation=1, kind="claimed", source="ci.log", output="all passed")
    ran = Evidence(generation=1, kind="executed", source="make", output="1 failed", exit_code=2)

    unchecked = document(element("B1", "bug"), evidence=(log, ran.replace(generation=0)))

    assert "executed" not in unchecked.lower() and "The author's claim" in unchecked
    assert "Executed by Rennet: `make`, exit 2.\n\n```text\n1 failed\n```" in document(
        evidence=(ran,)
    )


def test_places_in_one_file_share_its_name():
    cited = [
        HERE,
        HERE.replace(line=50, end_line=52),
        HERE,
        HERE.replace(side="old"),
        Anchor(path="b"),
    ]

    assert places(cited, str) == "a.py:42,50-52, a.py:42 (old side), b"
    assert (
        places([HERE.replace(line=n) for n in range(1, 10)], str) == "a.py:1,2,3,4,5,6 and 3 more"
    )


def test_outside_text_adds_no_structure_wherever_it_stands():
    def tokens(text):
        texts = dict.fromkeys(["title", "text", "affects", "fix", "test"], text)
        lists = {"steps": (text,), "alternatives": (text,), "citations": (Anchor(path=text),)}
        kinds = [kind for lens in LENSES for kind in KINDS[lens]]
        elements = [element(f"X{n}", kind, **texts, **lists) for n, kind in enumerate(kinds)]
        refuted = element("B9", "bug", text, ruling=Ruling(outcome="refuted", reason=text))
        match = Match(agreement="conflict", first="B9", second=elements[0], reason=text)
        markdown = document(
            *elements,
            refuted,
            title=text,
            files=[file(text, noise=text)],
            boards={"noise": Board(status="partial", reason=text, left_out=(text,))},
            evidence=(Evidence(generation=1, kind="claimed", source=text, output=text),),
            opinions=(Opinion(generation=1, model=text, matches=(match,)),),
        )
        assert "\x1b" not in markdown
        blocks = MarkdownIt("gfm-like", {"linkify": False}).parse(markdown)
        every = [token for block in blocks for token in [block, *(block.children or ())]]
        return [token.type for token in every if token.type not in ("text", "code_inline")]

    assert tokens("`\x1b[2J![a](b) **c** <img>\n\n# d\n```\n</details>\n- e") == tokens("plain")
