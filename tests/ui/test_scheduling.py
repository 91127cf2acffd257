"""Background work pauses while the screen answers a key."""

import threading

import pytest

from rennet_tui.review import pacing
from rennet_tui.ui import scheduling


@pytest.fixture
def selector(monkeypatch):
    with scheduling.ScreenFirstSelector() as selector:
        monkeypatch.setattr(pacing, "pauses", [selector.pause_others])
        yield selector


def start_work():
    work = threading.Thread(target=lambda: list(pacing.paced("ab")), daemon=True)
    work.start()
    return work


def test_other_threads_wait_until_the_screen_sleeps(selector, monkeypatch):
    monkeypatch.setattr(scheduling, "LONGEST_PAUSE_SECONDS", 600)
    selector.select(0.001)
    work = start_work()
    assert list(pacing.paced("ab")) == ["a", "b"]
    work.join(0.05)
    assert work.is_alive()
    while work.is_alive():
        selector.select(0.01)


def test_a_pause_ends_even_if_the_screen_is_waiting_for_the_paused_thread(selector):
    selector.select(0.001)
    work = start_work()
    work.join(30)
    assert not work.is_alive()
