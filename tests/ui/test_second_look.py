from asyncio import to_thread

from tests.pulls import source
from tests.replies import bug, labels_in, seats
from tests.reviews import QUEUE, reviewed
from tests.rounds import all_addressed, ask
from tests.ui.reviewer import reviewing, synchronous


@synchronous
async def test_an_outside_edit_gets_a_report_that_can_be_acted_on(repo, server):
    repo.change(QUEUE, {"new.py": source()})
    server.reply = seats(other=all_addressed)
    ask(await to_thread(reviewed), "Make it six", "new.py", 5)
    async with reviewing() as user:
        repo.write({"new.py": source(line_5="value_5 = 6", line_40=None)})
        await user.press("m")
        await user.sees("Since generation 1: 1 addressed · 1 beyond the asks")
        await user.settled()
        await user.press("l")
        await user.sees("A1 addressed", "+ value_5 = 6", "X reopen")
        await user.press("X")
        await user.sees("A1 addressed · reopened")
        await user.press("j", "tab", "c")
        await user.sees("Ask on new.py:40", "These lines were removed here")
        await user.press("enter")
        await user.sees("Staged A2")
        await user.press("ctrl+x")
        await user.sees("Reverted new.py:40")
        assert (repo.path / "new.py").read_text() == source(line_5="value_5 = 6")
        await user.press("ctrl+z")
        await user.sees("new.py:40 is back")
        assert "value_40" not in (repo.path / "new.py").read_text()


@synchronous
async def test_d_goes_back_to_the_version_last_on_screen_and_completes_the_viewed_marks(repo):
    repo.change(QUEUE, {"new.py": source()})
    async with reviewing(model="none") as user:
        await user.press("space", "space", "space")
    for edits in ({"line_5": "x = 1"}, {"line_5": "x = 1", "line_20": "y = 1"}):
        repo.write({"new.py": source(**edits)})
        await to_thread(reviewed, model="none")
    async with reviewing(model="none") as user:
        await user.press("g")
        await user.sees("edited since viewed", "●+ x = 1", "viewed 0/1")
        await user.press("d")
        await user.sees("What changed since generation 1", "- value_5 = 5", "+ y = 1")
        await user.press("space", "space", "d")
        await user.sees("viewed 1/1")


@synchronous
async def test_a_finding_gets_one_ask_however_often_c_is_pressed(repo, server):
    repo.change(QUEUE, {"new.py": source()})
    server.reply = seats(flagged=[bug("It leaks", "h1")])
    await to_thread(reviewed)
    async with reviewing() as user:
        await user.press("4", "r")
        await user.sees("Z stages one from each open finding")
        await user.press("c", "enter")
        await user.sees("Staged A1")
        await user.press("c", "x", "enter")
        await user.sees("Changed A1")


@synchronous
async def test_undoing_a_dismissal_stages_its_ask_again(repo, server):
    repo.change(QUEUE, {"new.py": source()})
    server.reply = seats(flagged=[bug("It leaks", "h1")])
    await to_thread(reviewed)
    async with reviewing() as user:
        await user.press("4", "Z", "x", "enter")
        await user.sees("Dismissed B1, and withdrew A1")
        await user.press("ctrl+z")
        await user.sees("B1 stands again", "asked in A1")
        repo.write({"new.py": source(line_40=None)})
        await user.press("m")
        await user.sees("Findings: B1 still open")


@synchronous
async def test_d_shows_the_reports_edits_in_a_review_that_was_never_on_screen(repo):
    repo.change(QUEUE, {"new.py": source()})
    for edits in ({}, {"line_5": "x = 1"}, {}):
        repo.write({"new.py": source(**edits)})
        await to_thread(reviewed, model="none")
    async with reviewing(model="none") as user:
        await user.sees("Since generation 2")
        await user.press("d")
        await user.sees("What changed since generation 2", "- x = 1")


@synchronous
async def test_hunks_can_be_reverted_and_brought_back_while_seats_draft(repo, server):
    repo.change({"a.py": source()}, {"a.py": (edited := source(line_5="x = 1", line_40="y = 1"))})
    server.reply = seats(flagged=lambda request: [bug("It is wrong", *labels_in(request))])
    async with reviewing() as user:
        hold = server.hold()
        await user.press("g", "]", "ctrl+x")
        await user.sees("Reverted a.py:5")
        await user.until(hold.reached.is_set)
        await user.press("g", "]", "ctrl+x")
        await user.sees("Reverted a.py:40")
        await user.press("ctrl+z")
        await user.sees("a.py:40 is back")
        await user.press("ctrl+z")
        await user.sees("a.py:5 is back")
        assert (repo.path / "a.py").read_text() == edited
        hold.release()
        await user.until(lambda: user.review.latest.settled)
