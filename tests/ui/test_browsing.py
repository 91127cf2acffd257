"""Other targets, single commits, and other programs."""

import sys

from rennet_tui.review.preview import Preview
from rennet_tui.ui.app import RennetApp
from tests.ui.reviewer import WIDE, Reviewer, reviewing, synchronous


@synchronous
async def test_switching_target_and_back_keeps_a_half_typed_ask(unseated):
    async with reviewing() as user:
        first = user.review.id
        await user.type("cnot done")
        await user.press("escape", "o")
        await user.sees("Read rate limits from responses")
        await user.type("commit read rate")
        await user.press("enter")
        await user.sees("2 files")
        assert user.review.id != first and user.review.reading.draft is None
        await user.press("o")
        await user.sees(first)
        await user.type(first)
        await user.press("enter")
        await user.sees("6 files", "Your unfinished ask")
        await user.press("E")
        await user.sees("not done")


@synchronous
async def test_asks_and_marks_made_on_one_commit_belong_to_the_whole_range(unseated):
    limits = unseated.path / "jobs/limits.py"
    unseated.commit({"jobs/limits.py": "# one\n# two\n" + limits.read_text()}, "Add a heading")
    async with reviewing() as user:
        await user.press("L")
        await user.sees("Commit 1 of 3", "2 files")
        await user.search("limits.check")
        await user.press("V", "g")
        await user.search("response.status")
        assert user.place == ("jobs/limits.py", 12)
        await user.type("cAlso 503")
        await user.press("enter", "j")
        assert user.ui.panes.subject == "A1"
        await user.press("L")
        await user.sees("Commit 2 of 3")
        assert "Also 503" not in user.screen
        await user.press("T")
        await user.sees("6 files", "viewed 1/7")
        assert user.review.asks["A1"].anchor.place == "jobs/limits.py:14"


@synchronous
async def test_the_editor_gets_the_line_and_the_path_as_one_argument(
    repo, installed, tmp_path, monkeypatch
):
    name = "-a b; $(x).py"
    repo.change({name: "one\n"}, {name: "one\ntwo\n"})
    record = tmp_path / "record.py"
    record.write_text("import sys; open(__file__ + '.out', 'w').write('|'.join(sys.argv[1:]))")
    monkeypatch.delenv("VISUAL", raising=False)
    monkeypatch.setenv("EDITOR", f"{sys.executable} {record}")
    async with reviewing() as user:
        await user.search("two")
        repo.write({name: "zero\none\ntwo\n"})
        await user.press("e")
        assert (tmp_path / "record.py.out").read_text() == f"+3|{repo.path.resolve() / name}"
        monkeypatch.setenv("EDITOR", "no-such-editor")
        await user.press("e")
        await user.sees("Cannot run no-such-editor")


@synchronous
async def test_copying_takes_the_lines_the_place_or_the_element(scene):
    async with reviewing() as user:
        await user.type("fretry.py")
        await user.sees("jobs/retry.py")
        await user.press("enter")
        await user.search("MAX_DELAY =")
        await user.press("y")
        assert user.app.clipboard == "MAX_DELAY = 60"
        await user.press("Y")
        assert user.app.clipboard == "jobs/retry.py:9"
        await user.press("4", "y")
        assert "3. The timer fires" in user.app.clipboard


@synchronous
async def test_a_stored_review_opens_by_its_id(scene):
    async with reviewing() as user:
        session = user.ui.session
    preview = Preview(session.review.latest.change, session.review.target, session.settings)
    async with RennetApp(preview, lambda: session).run_test(size=WIDE) as pilot:
        user = Reviewer(pilot)
        await user.sees("Flagged 2", "Fix first")
        assert user.ui.session is session
