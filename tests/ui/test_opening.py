"""The moment between the first frame and the open review."""

import threading

from rennet_tui.engine.settings.config_file import load_settings
from rennet_tui.engine.targets.loader import ReviewLoader
from rennet_tui.review.change import Target
from rennet_tui.ui.app import RennetApp
from rennet_tui.ui.keys import ACTIONS, WORK_WHILE_OPENING
from tests.rounds import stored
from tests.ui.reviewer import PATIENCE_SECONDS, WIDE, Reviewer, synchronous

PLAIN_TOKEN = "gl" + "pat-" + "qwrtzpsdfghjklxcvbnm"
"""Does not look random, so only the full scan finds it."""


@synchronous
async def test_a_secret_that_the_first_frame_shows_cannot_be_copied_or_stored(repo):
    repo.change({}, {"a.py": f"t = '{PLAIN_TOKEN}'\n"})
    loader, may_open = ReviewLoader(Target(), load_settings(model="none")), threading.Event()

    def open_review():
        assert may_open.wait(PATIENCE_SECONDS)
        return loader.session()

    async with RennetApp(loader.preview(), open_review).run_test(size=WIDE) as pilot:
        user = Reviewer(pilot)
        await user.sees(PLAIN_TOKEN)
        await user.press("G")
        for name in ACTIONS.keys() - WORK_WHILE_OPENING:
            user.ui.perform(name)
        assert (user.app.clipboard, len(user.app.screen_stack)) == ("", 1)

        may_open.set()
        await user.sees("‹masked GitLab token")
        await user.press("y")
        assert "‹masked GitLab token" in user.app.clipboard
        session = user.ui.session
    assert PLAIN_TOKEN not in stored(session)
