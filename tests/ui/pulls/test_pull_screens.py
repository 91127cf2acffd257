"""A pull request on screen, from its threads to the post."""

import pytest

from rennet_tui.review.change import Target
from tests.pulls import AFTER
from tests.replies import bug, item, label_of, seats
from tests.ui.reviewer import NARROW, reviewing, synchronous

PULL = Target(kind="pull", spec="7")


@synchronous
async def test_the_diff_does_not_wait_for_threads_or_checks_and_they_join_it_later(forge, server):
    forge.open_pull(AFTER)
    forge.comment("retry.py", 10, "This timer is never cancelled [/red]")
    forge.check("unit tests", "failure", "limit is 0\n")
    server.reply = seats(
        flagged=lambda r: [bug("Nothing cancels the timer", f"{label_of(r, 'timers')} timers.add")],
        other=lambda r: [item("caused", "The limit became 0", label_of(r, "limit = 0"))],
    )
    released = forge.hold("comments|check-runs")

    async with reviewing(PULL) as user:
        await user.sees("timers.add(job)", "checks loading")
        released.set()
        await user.sees("maintainer: This timer is never cancelled [/red]", "may make B1")
        await user.sees("checks: 1 failed", "unit tests: caused by this change")
        await user.press("4")
        await user.sees("may be raised by maintainer")
        await user.press("C")
        await user.sees("Caused by this change: The limit became 0")
        await user.press("enter")
        await user.until(lambda: user.place == ("retry.py", 40))


@synchronous
async def test_what_the_preview_shows_is_what_is_posted_and_a_failure_loses_nothing(forge):
    forge.open_pull(AFTER)
    forge.comment("retry.py", 40, "Why zero?")
    forge.fail("secondary", "POST")

    async with reviewing(PULL, NARROW, model="none") as user:
        await user.sees("1 thread")
        await user.press("7")
        await user.sees("maintainer: Why zero?")
        await user.type("cI wondered too")
        await user.press("enter")
        await user.sees("reply staged")
        await user.press("enter", "A", "enter")
        await user.sees("Staged A1")
        await user.press("P")
        await user.sees("A1 · inline at retry.py:40", "I wondered too")
        await user.press("enter")
        await user.sees("enter save")
        await user.type("Nearly there")
        await user.press("enter")
        await user.sees_no("enter save")
        await user.press("t", "p")
        await user.sees("rate limit", "Nearly there", "● approve")
        await user.press("p")
        await user.sees("Posted: https://")

    [review] = forge.reviews
    assert review["state"] == "APPROVED" and review["body"].startswith("Nearly there\n")
    bodies = [comment["body"] for comment in forge.comments[1:]]
    assert bodies == ["```suggestion\nlimit = 0\n```", "I wondered too"]


@pytest.mark.parametrize("forge", ["github", "gitlab"], indirect=True)
@synchronous
async def test_approvals_show_resolved_threads_fold_and_a_posted_ask_holds_its_replies(forge):
    forge.open_pull(AFTER)
    forge.comment("retry.py", 11, "Long settled")["resolved"] = True
    forge.review("ann", "CHANGES_REQUESTED")

    async with reviewing(PULL, model="none") as user:
        await user.sees(
            f"{forge.reference} open", "changes requested by ann", "resolved · 1 comment"
        )
        await user.sees_no("Long settled")
        await user.press("7")
        await user.sees("maintainer: Long settled")
        await user.press("enter", "A", "enter")
        await user.sees("Staged A1")
        await user.press("P")
        await user.sees("A1 · inline at retry.py:11")
        await user.press("p")
        await user.sees("Posted: https://")
        first = forge.comments[-1]
        forge.reply(first, "Will do", "contributor")
        await user.press("C", "r")
        await user.sees(f"A1 posted · #{first['id']}", "contributor: Will do")
        await user.press("escape", "7", "g")
        await user.type("cThanks")
        await user.press("enter")
        await user.sees(f"ask A1 · posted · #{first['id']} · reply staged")
        await user.sees_no("reviewer:")


@pytest.mark.parametrize("forge", ["gitlab"], indirect=True)
@synchronous
async def test_a_thread_on_no_file_can_be_replied_to(forge):
    forge.open_pull(AFTER)
    forge.comment(None, None, "Is this still wanted?")

    async with reviewing(PULL, NARROW, model="none") as user:
        await user.sees("1 thread")
        await user.press("7")
        await user.sees("maintainer: Is this still wanted?")
        await user.type("cYes")
        await user.press("enter")
        await user.sees("reply staged")


@synchronous
async def test_a_branch_is_proposed_from_the_palette_and_the_picker_opens_another(forge, repo):
    forge.open_pull({"b.py": "from_a_fork = 1\n"}, "Someone else's work")
    repo.git("switch", "-qc", "fix")
    repo.commit(AFTER, "Stop the timers")

    async with reviewing(model="none") as user:
        await user.command("open a pull request")
        await user.sees("Pull request: fix into main", "Stop the timers")
        await user.press("e")
        await user.sees("enter save")
        await user.type("In my own words")
        await user.press("escape")
        assert not forge.asked("POST")

    async with reviewing(model="none") as user:
        await user.press("E")
        await user.sees("Pull request: fix into main", "In my own words")
        await user.press("p")
        await user.sees("Opened: https://github.com/octo/widgets/pull/8", "#8 open")
        assert "In my own words" in user.review.pull.body and not user.review.reading.draft
        await user.press("o")
        await user.sees("#7 Someone else's work")
        await user.type("someone")
        await user.sees_no("#8 Stop")
        await user.press("enter")
        await user.sees("from_a_fork = 1", "#7 open")
