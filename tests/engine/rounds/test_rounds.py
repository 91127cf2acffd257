import asyncio

import pytest

from rennet_tui.engine import api
from rennet_tui.engine.resuming import resume
from rennet_tui.engine.rounds.running import declare_done, run_round
from rennet_tui.engine.runs import stop
from rennet_tui.review.change import Target
from rennet_tui.review.errors import IncompleteError, RennetError
from tests.reviews import QUEUE, QUEUE_CHANGE, complete, opened, until
from tests.rounds import KEY_BODY, MEND, PRIVATE_KEY, TOKEN, ask, is_running, stored, undo, work


@pytest.fixture
def changed(repo):
    return repo.change(QUEUE, QUEUE_CHANGE)


def asked(target=None):
    session = opened(target, model="none")
    ask(session)
    return session


def paths(session):
    return [file.path for file in session.review.latest.change.files]


def test_the_worker_gets_the_order_at_the_root_and_git_is_left_alone(changed, monkeypatch):
    changed.write({"queue/stop.py": "stashed = 1\n"})
    changed.git("stash")
    changed.write({"staged.py": "a = 1\n", "untracked.py": "b = 1\n"})
    changed.git("add", "staged.py")
    monkeypatch.chdir(changed.path / "queue")
    session = asked()

    def git_state():
        listed = changed.git("for-each-ref"), changed.git("count-objects")
        return (changed.path / ".git/index").read_bytes(), listed

    before = git_state()
    one = work(session, f"cat > ../order; {MEND}; rm untracked.py")

    assert (changed.path.parent / "order").read_text() == one.order
    assert (one.receipt.outcome, one.receipt.paths) == (
        "changed",
        ("queue/retry.py", "untracked.py"),
    )
    assert "+cancel(job)" in session.review.latest.change.by_path["queue/retry.py"].hunks[0].text
    assert git_state() == before


@pytest.mark.parametrize(
    ("command", "outcome", "edited", "detail"),
    [
        (f"{MEND}; exit 4", "failed", 1, "status 4"),
        ("no-such-agent", "failed", 0, "status 127"),
        (f"{MEND}; git commit -qam Mend", "committed", 1, "HEAD moved"),
        (f"git switch -qc other; {MEND}", "committed", 1, "switched to other"),
    ],
)
def test_a_worker_that_fails_or_commits_is_reported_as_that(
    changed, command, outcome, edited, detail
):
    one = work(asked(), command)

    assert (one.receipt.outcome, len(one.receipt.paths), one.is_open) == (outcome, edited, False)
    assert detail in one.receipt.detail


@pytest.mark.parametrize("target", [Target(), Target(kind="range", spec="main..change")])
def test_a_round_needs_the_reviewed_head_checked_out(changed, target):
    session = asked(target)
    changed.git("switch", "-q", "main")
    before = session.review

    with pytest.raises(RennetError, match=r"is on main .* review is of change"):
        work(session)

    assert (session.refresh(), changed.git("status", "-s")) == (before, "")
    changed.git("switch", "-q", "change")
    assert work(session).receipt.outcome == "changed"


@pytest.mark.parametrize(("kind", "spec"), [("range", "main..change"), ("commit", "change")])
def test_after_a_round_on_commits_the_review_follows_the_working_tree(changed, kind, spec):
    target = Target(kind=kind, spec=spec)
    session = asked(target)
    changed.write({"mine.py": "mine = 1\n"})
    work(session, "true")
    assert session.review.follows is None

    assert work(session).receipt.paths == ("queue/retry.py",)

    assert paths(session) == ["mine.py", "queue/names.py", "queue/retry.py"]
    assert opened(target, model="none").review.latest.number == 2
    undo(session)
    assert opened(target, model="none").review.latest.change == session.review.generations[0].change


def test_the_last_commit_stays_under_review_until_the_reviewer_commits_again(repo):
    repo.commit(QUEUE)
    repo.commit(QUEUE_CHANGE)
    session = asked()

    work(session)

    assert paths(session) == paths(opened(model="none")) == ["queue/names.py", "queue/retry.py"]
    repo.commit({})
    repo.commit({"later.py": "later = 1\n"})
    assert paths(opened(model="none")) == ["later.py"]


def test_a_staged_review_keeps_its_base_when_the_worker_commits(repo):
    repo.commit(QUEUE)
    repo.write(QUEUE_CHANGE)
    repo.git("add", "-A")
    session = asked(Target(kind="staged"))

    work(session, f"git commit -qm One; {MEND}; git commit -qam Two")

    assert paths(session) == ["queue/names.py", "queue/retry.py"]


def test_a_manual_round_stays_open_across_restarts_until_it_is_declared_done(changed):
    session = asked()
    complete(session, run_round(session, "manual"))
    changed.write({"by-hand.py": "done = 1\n"})

    session = opened(model="none")
    complete(session, resume(session))
    assert "rennet round --done" in session.review.run.reason
    with pytest.raises(RennetError, match="still open"):
        work(session)
    complete(session, declare_done(session))

    assert session.review.rounds[0].receipt.paths == ("by-hand.py",)
    assert "by-hand.py" in paths(session) and session.review.phase == "reading"


def test_stop_ends_the_worker_and_no_other_review_starts_one_meanwhile(changed):
    session, other = asked(), asked(Target(kind="commit", spec="HEAD"))
    session.settings = session.settings.replace(worker_command=f"{MEND}; sleep 600 & echo $!; wait")

    async def steps():
        running = asyncio.create_task(run_round(session))
        await until(lambda: session.review.rounds and session.review.rounds[0].output)
        (child,) = session.review.rounds[0].output
        assert is_running(child)
        with pytest.raises(IncompleteError, match="Another review's round"):
            await run_round(other, "manual")
        stop(session)
        await running
        await until(lambda: not is_running(child))
        changed.write({"afterwards.py": "mine = 1\n"})
        await resume(session)

    complete(session, steps())

    (one,) = session.review.rounds
    assert (one.receipt.outcome, one.receipt.paths) == ("stopped", ("queue/retry.py",))
    assert not one.is_open


def test_stored_output_is_masked_and_bounded(changed, tmp_path):
    (tmp_path / "said").write_text(f"token {TOKEN}\n{PRIVATE_KEY}")
    session = asked()

    one = work(session, "seq 5000; cat ../said")

    assert len(one.output) == 200 and "token ‹masked GitHub token›" in one.output
    assert TOKEN not in stored(session) and KEY_BODY not in stored(session)


def test_the_order_that_was_previewed_is_the_one_sent(changed):
    session = asked()
    session.settings = session.settings.replace(worker_command="cat > ../order")
    preview = api.preview_round(session)
    changed.write({"queue/retry.py": "rewritten = True\n"})
    ask(session, "Added after the preview")

    complete(session, run_round(session, "command", previewed=preview.previewed))

    assert (changed.path.parent / "order").read_text() == preview.order
    assert session.review.rounds[0].asks == ("A1",)
    api.edit_ask(session, "A1", "Reworded after the preview")
    with pytest.raises(RennetError, match="A1 has changed since the preview"):
        complete(session, run_round(session, "command", previewed=preview.previewed))
