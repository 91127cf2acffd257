"""A command starts its model's SDK loading early, and only if it will use it."""

import pytest


@pytest.fixture
def early(rennet, monkeypatch):
    """Runs a command, and says whether it started an early import."""
    started = []
    monkeypatch.setattr("rennet_tui.engine.sdks.in_background", started.append)

    def run(*words):
        started.clear()
        assert rennet(*words).code == 0
        return bool(started)

    return run


def test_only_a_command_with_code_to_send_loads_it(changed, server, early, rennet):
    assert not early("plan", "--model", "none")
    assert early("plan") and early("review")
    assert not early("review") and not early("plan")
    changed.write({"new.py": "x = 1\n"})
    assert early("review")
    rennet("ask", "add", "Say why")
    assert not early("round", "--dry-run")
    assert early("round", "--worker-command", "true")


def test_it_is_not_loaded_without_a_key(changed, early):
    assert not early("plan")
