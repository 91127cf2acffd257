"""What the doctor finds, and what first run offers."""

import pytest

from rennet_tui.engine.doctor import check_setup, installed_models
from rennet_tui.seats.providers import agents, local_server, services
from tests.servers.local import MODEL, LocalServer
from tests.servers.loopback import KEY


@pytest.fixture(autouse=True)
def programs(tmp_path, monkeypatch):
    """The only folder on PATH, on a machine with no extra installed."""
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(agents, "find_spec", lambda name: None)
    return tmp_path


def install(programs, name, script="echo version 1"):
    (programs / name).write_text(f"#!/bin/sh\n{script}\n")
    (programs / name).chmod(0o755)


def found():
    return {each.subject: each for each in check_setup()}


def test_on_a_bare_machine_each_missing_thing_has_a_remedy():
    missing = {subject for subject, each in found().items() if not each.ok and each.remedy}

    assert missing == {"git", "gh", "glab", "anthropic", "claude-code", "codex", "local", "sandbox"}
    assert installed_models() == []


def test_a_key_is_found_but_neither_tried_nor_shown(server):
    anthropic = found()["anthropic"]

    assert anthropic.ok and server.url in anthropic.detail
    assert KEY not in anthropic.detail
    assert server.requests == []


def test_another_services_key_is_offered_with_or_without_its_extra(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setattr(services, "find_spec", lambda name: None)

    assert "pip install '.[openai]'" in found()["openai"].remedy
    assert installed_models() == ["openai:gpt-6.2-sol"]


def test_the_clouds_are_checked_without_looking_up_their_credentials(home, monkeypatch):
    """That lookup may ask the machine's metadata address."""
    looked_up = []
    monkeypatch.setattr(pytest.importorskip("google.auth"), "default", looked_up.append)
    monkeypatch.setattr(pytest.importorskip("boto3"), "Session", lambda: looked_up.append("aws"))
    settings = 'model = "vertex:claude"\ncouncil.opinion.model = "bedrock:claude"\n'
    (home / "config.toml").write_text(settings)

    checks = found()

    assert checks["vertex"].detail == checks["bedrock"].detail == "installed (not tried)"
    assert looked_up == []


def test_gh_must_be_signed_in_and_its_token_is_not_shown(programs):
    install(programs, "gh", '[ "$1" = --version ] && echo gh 2')
    assert found()["gh"].remedy == "Run: gh auth login"

    install(programs, "gh", '[ "$1" = --version ] && echo gh 2 || echo a-token')
    assert found()["gh"] == ("gh", True, "gh 2, signed in to github.com", "")


def test_an_agents_own_program_is_enough(programs):
    assert "pip install" in found()["claude-code"].remedy

    install(programs, "claude")
    install(programs, "codex")

    assert found()["codex"].ok and found()["claude-code"].ok
    assert installed_models() == ["claude-code", "codex"]


@pytest.mark.parametrize(
    ("said", "works"), [("codex-cli 0.99.0", False), ("codex-cli 0.160.0", True)]
)
def test_an_agent_that_is_too_old_is_named(programs, said, works):
    install(programs, "codex", f"echo {said}")

    codex = found()["codex"]

    assert (codex.ok, "0.99.0 is too old" in codex.detail) == (works, not works)


def test_ollamas_cloud_models_are_marked_and_not_offered_as_local(home):
    with LocalServer("ollama") as server:
        server.cloud_models = {"glm:cloud": {"remote_host": "https://ollama.com"}}
        (home / "config.toml").write_text(f'local_url = "{server.url}"\n')

        assert found()["local"].detail.endswith(f"serves {MODEL}, glm:cloud (cloud, not local)")
        assert installed_models() == [f"local:{MODEL}"]


def test_a_usual_port_is_tried_only_where_its_program_is_installed(programs, monkeypatch):
    with LocalServer() as server:
        for name in local_server.USUAL_URLS:
            monkeypatch.setitem(local_server.USUAL_URLS, name, server.url)
        assert installed_models() == []

        install(programs, "ollama")
        assert installed_models() == [f"local:{MODEL}"]
        assert found()["local"].detail == f"{server.url} serves {MODEL}"


def test_broken_settings_and_a_damaged_store_are_reported_and_left_alone(home):
    (home / "config.toml").write_text('modle = "codex"\n')
    (home / "reviews.db").write_text("not a database" * 100)

    settings, store = found()["settings"], found()["store"]

    assert not settings.ok and "did you mean model?" in settings.detail
    assert not store.ok and "damaged" in store.detail and "Move it aside" in store.remedy
    assert (home / "reviews.db").read_text() == "not a database" * 100
