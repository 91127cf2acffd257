"""The table of actions, and the user's own keys."""

from collections import Counter

import pytest

from rennet_tui.engine.settings import load_settings
from rennet_tui.review.errors import RennetError
from rennet_tui.ui.features import FEATURES
from rennet_tui.ui.keys import Keys
from rennet_tui.ui.widgets.panes import widget_bindings
from tests.ui.reviewer import app_for, reviewing, synchronous

ACTIONS = [action for feature in FEATURES for action in feature.actions]


def test_no_action_shares_a_name_or_a_key_and_none_needs_ctrl_s_or_a_bracket():
    keys = Keys(ACTIONS, widget_bindings(), {})
    names = [*(action.id for action in ACTIONS), *keys.bindings]
    assert len(set(names)) == len(names)
    used = Counter(label for name in names for label in keys.labels(name))
    assert [a.id for a in ACTIONS if any(used[label] > 1 for label in keys.labels(a.id))] == []
    assert "ctrl+s" not in used
    assert [n for n in names if keys.labels(n) and set(keys.labels(n)) <= set("[]{}")] == []


@synchronous
async def test_remapped_keys_work_in_every_pane_and_show_in_the_hints(scene, home):
    (home / "config.toml").write_text('[keys]\nask = "j, Ctrl+E"\ndown = "c"\nquit = ""\n')
    async with reviewing() as user:
        await user.sees("j ask")
        await user.press("q", "4", "c")
        assert user.desk.subject == "B2"
        await user.press("tab", "k", "c")
        assert user.place == ("jobs/limits.py", 13)
        await user.press("ctrl+e")
        await user.sees("Ask on jobs/limits.py:13")


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ('serach = "f2"', r"keys\.serach: no such action; did you mean search\?"),
        ('search = "control-f"', r"keys\.search: 'control-f' is no key"),
        ('search = "f1"', r"keys\.search: 'f1' is already given to help"),
    ],
)
def test_a_wrong_key_setting_is_named_with_its_line(unseated, home, row, words):
    (home / "config.toml").write_text(f'[keys]\nhelp = "f1"\n{row}\n')
    with pytest.raises(RennetError, match=rf"config\.toml:3: {words}"):
        app_for()


@synchronous
async def test_the_palette_runs_the_diffs_actions_and_the_theme_is_remembered(unseated):
    async with reviewing() as user:
        await user.command("next file")
        await user.until(lambda: user.place[0] == "jobs/retry.py")
        await user.command("dark and light")
        await user.until(lambda: not user.app.current_theme.dark)
    assert load_settings().theme == "light"
