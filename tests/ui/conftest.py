"""The scene that the app's tests review, and where their snapshots are kept."""

from pathlib import Path

import pytest
from pytest_textual_snapshot import SVGImageExtension

from rennet_tui.engine import doctor
from rennet_tui.engine.api import clipboard
from rennet_tui.engine.targets import pull
from rennet_tui.seats.providers.agents import Agent
from tests.ui import scene as scripted

SNAPSHOTS = Path(__file__).parents[2] / "snapshots"

SVGImageExtension.dirname = classmethod(
    lambda cls, *, test_location: str(SNAPSHOTS / test_location.basename)
)


@pytest.fixture(autouse=True)
def clipboard_programs(monkeypatch):
    """The programs that copying tries. None, so that no test fills the developer's clipboard."""
    programs = []
    monkeypatch.setattr(clipboard, "_programs", lambda: programs)
    return programs


@pytest.fixture
def installed(monkeypatch):
    """The models found on this machine. No real program, port or forge is tried."""
    found = []
    monkeypatch.setattr(doctor, "installed_models", lambda: found)
    monkeypatch.setattr(Agent, "installed", False)
    monkeypatch.setattr(pull, "list_pulls", lambda folder: [])
    return found


@pytest.fixture
def unseated(repo, installed):
    """The scene's repository, with no model."""
    return scripted.build(repo)


@pytest.fixture
def scene(unseated, server):
    server.reply = scripted.replies()
    return unseated
