"""What reaches the terminal: one frame for a key, with nothing left stale."""

import pytest
from textual.screen import Screen

from rennet_tui.ui import frames
from tests.ui.reviewer import reviewing, synchronous


def record_frames(app):
    """A list that gains the text of each frame, as it would be written to the terminal."""
    written = []

    def display(_screen, update):
        if update is not None:
            written.append(update.render_segments(app.console))

    app._display = display
    return written


@pytest.mark.parametrize("batched", [True, False])
@synchronous
async def test_a_dialog_opens_in_one_frame(unseated, monkeypatch, batched):
    monkeypatch.setattr(frames, "LONGEST_WAIT_SECONDS", 600)
    if not batched:
        monkeypatch.setattr(frames.BatchedScreen, "_compositor_refresh", Screen._compositor_refresh)
    async with reviewing(model="none") as user:
        await user.coloured()
        written = record_frames(user.app)
        await user.press("f")
        await user.until(lambda: any("Go to a changed file" in frame for frame in written))
        await user.pilot.pause()
        assert (len(written) == 1) == batched


@synchronous
async def test_what_changes_behind_a_dialog_is_painted(unseated):
    async with reviewing(model="none") as user:
        await user.press("f")
        await user.sees("Go to a changed file")
        written = record_frames(user.app)
        user.ui.say("News from behind")
        await user.until(lambda: any("News from behind" in frame for frame in written))
        await user.sees("News from behind", "Go to a changed file")
