"""The `rig` fixture: the Anthropic provider, unless a test names others indirectly."""

import pytest

from rennet_tui.seats import retries
from tests.seats.providers.rigs import rigged


@pytest.fixture
def rig(request, home, monkeypatch):
    monkeypatch.setattr(retries, "BACKOFF", (0.001,) * len(retries.BACKOFF))
    with rigged(getattr(request, "param", "anthropic"), monkeypatch) as made:
        yield made
