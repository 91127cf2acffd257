"""Accepting the repository's command, and sharing and withdrawing dismissals, on the screen."""

from tests.replies import bug, seats
from tests.ui.reviewer import reviewing, synchronous


@synchronous
async def test_the_teams_command_is_shown_before_it_first_runs(repo):
    repo.change({".rennet.toml": 'check_command = "touch ../ran"'}, {"a.py": "a = 1\n"})
    async with reviewing(model="none") as user:
        await user.command("run the check")
        await user.sees("from .rennet.toml?", "touch ../ran")
        await user.press("escape")
        await user.command("run the check")
        await user.sees("touch ../ran")
        assert not (repo.path.parent / "ran").exists()
        await user.press("y")
        await user.sees("The check passed")
        await user.press("B", "x", "enter", "r")
        await user.sees("Check   touch ../ran")


@synchronous
async def test_a_dismissal_is_shared_listed_and_withdrawn(repo, server):
    repo.change({"a.py": ""}, {"a.py": "a = 1 / 0\n"})
    server.reply = seats(flagged=[bug("Divides by zero", "h1")])
    async with reviewing() as user:
        await user.press("4")
        await user.command("for the team")
        await user.type([*"Meant", "enter"])
        await user.sees("Written into REVIEW.md")
        assert "Meant" in (repo.path / "REVIEW.md").read_text()
        await user.command("withdraw this repository")
        await user.sees("Divides by zero · a.py · shared", "Meant")
        await user.press("x")
        await user.sees("Nothing is dismissed")
        assert not user.review.reading.dismissed
        assert "Meant" not in (repo.path / "REVIEW.md").read_text()
