"""Reading and changing `config.toml`."""

import stat
from decimal import Decimal

import pytest

from rennet_tui.engine.settings.config_file import load_settings, save_setting
from rennet_tui.engine.settings.folders import data_folder, settings_path
from rennet_tui.review.errors import RennetError
from rennet_tui.review.settings import Settings

SAMPLE = '''\
# Mine
model = "claude-opus-5-6"
budget = 2.5
guidance = """Naïve
café"""

[council.flagged]
effort = "high"

[keys]
layout = "L"
'''


def load(home, content, **options):
    (home / "config.toml").write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_settings(**options)


def test_no_file_gives_the_defaults():
    assert load_settings() == Settings()


@pytest.mark.parametrize(
    "saved",
    [SAMPLE, SAMPLE.replace("\n", "\r\n"), "\ufeff" + SAMPLE, SAMPLE.replace("high", "High")],
    ids=["plain", "crlf", "bom", "letter case"],
)
def test_a_file_reads_the_same_however_it_was_saved(home, saved):
    settings = load(home, saved)

    assert (settings.model, settings.budget) == ("claude-opus-5-6", Decimal("2.5"))
    assert settings.guidance == "Naïve\ncafé"
    assert settings.council["flagged"].effort == "high"
    assert settings.keys == {"layout": "L"}


def test_an_option_beats_the_variable_which_beats_the_file(home, monkeypatch):
    monkeypatch.setenv("RENNET_MODEL", "codex")

    assert load(home, SAMPLE, model=None).model == "codex"
    assert load(home, SAMPLE, model="none").model == "none"


@pytest.mark.parametrize(
    ("content", "told"),
    [
        ('wrap = true\nmodle = "a"', "toml:2: modle: no such setting; did you mean model?"),
        ('[council.flagged]\n\neffort = "lots"', "toml:3: council.flagged.effort: Input should be"),
        ('[council.bugs]\nmodel = "a"', "toml:1: council.bugs: Input should be 'design'"),
        ('exclude = "docs"', "toml:1: exclude: Input should be a list"),
        ("budget = -1", "toml:1: budget: Input should be greater than 0"),
        ("model = opus", "is not valid TOML: Invalid value (at line 1"),
        (SAMPLE.encode("utf-16"), "is not UTF-8 text"),
    ],
)
def test_a_bad_setting_is_named_with_its_line(home, content, told):
    with pytest.raises(RennetError) as raised:
        load(home, content)

    assert told in str(raised.value)


def test_a_bad_option_or_variable_is_not_blamed_on_the_file(home, monkeypatch):
    with pytest.raises(RennetError, match=r"^--budget: "):
        load(home, SAMPLE, budget="lots")
    monkeypatch.setenv("RENNET_MODEL", "other:a")
    with pytest.raises(RennetError, match=r"^RENNET_MODEL: 'other:a' names no model"):
        load(home, SAMPLE)


def test_saving_keeps_comments_and_other_settings(home):
    before = load(home, SAMPLE)

    save_setting(["council", "noise", "model"], "codex")
    save_setting(["model"], None)

    after = load_settings()
    assert (after.model, after.council["noise"].model) == (None, "codex")
    assert (after.guidance, after.keys) == (before.guidance, before.keys)
    assert settings_path().read_text().startswith("# Mine\n")
    assert stat.S_IMODE(settings_path().stat().st_mode) == 0o600


def test_saving_leaves_a_broken_file_as_it_is(home):
    (home / "config.toml").write_text("model = opus")

    with pytest.raises(RennetError, match="not valid TOML"):
        save_setting(["wrap"], True)

    assert (home / "config.toml").read_text() == "model = opus"


def test_without_rennet_home_the_platforms_folders_are_used(home, monkeypatch):
    monkeypatch.delenv("RENNET_HOME")

    for folder in (data_folder(), settings_path().parent):
        assert folder.name == "rennet" and folder != home
        assert folder.is_relative_to(home.parent)
