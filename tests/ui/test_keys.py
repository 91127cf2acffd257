"""The table of actions, and the user's own keys."""

import random
import re
from collections import Counter
from importlib import import_module
from inspect import signature
from pathlib import Path

import pytest
from textual.actions import parse

from rennet_tui.engine.settings.config_file import load_settings
from rennet_tui.review.change import Target
from rennet_tui.review.errors import RennetError
from rennet_tui.ui.keys import (
    ACTION_GROUPS,
    ACTIONS,
    BINDINGS,
    PANE_KEYS,
    WORK_WHILE_OPENING,
    Keymap,
)
from tests.ui.reviewer import NARROW, app_for, reviewing, synchronous


def test_no_action_shares_a_name_or_a_key_and_none_needs_ctrl_s_or_a_bracket():
    keys = Keymap({})
    names = [*(binding.id for group in ACTION_GROUPS.values() for binding in group), *PANE_KEYS]
    assert len(set(names)) == len(names)
    used = Counter(label for name in names for label in keys.labels(name))
    assert [n for n in ACTIONS if any(used[label] > 1 for label in keys.labels(n))] == []
    assert "ctrl+s" not in used
    assert [n for n in names if keys.labels(n) and set(keys.labels(n)) <= set("[]{}")] == []


def test_every_action_names_a_function_that_takes_its_arguments():
    for binding in ACTIONS.values():
        module, function, arguments = parse(binding.action)
        handler = getattr(import_module(f"rennet_tui.ui.{module}"), function)
        signature(handler).bind("the controller", *arguments)
    assert ACTIONS.keys() >= WORK_WHILE_OPENING


def test_the_manual_lists_every_action_with_its_keys():
    keys = Keymap({})
    manual = (Path(__file__).parents[2] / "docs" / "settings.md").read_text("utf-8")
    listed = re.findall(r"((?:`\S+` )*)([a-z-]+)[,.]\s", manual[manual.index("- **Boards:**") :])
    assert {name: labels for labels, name in listed} == {
        name: "".join(f"`{label}` " for label in keys.labels(name)) for name in BINDINGS
    }


@synchronous
async def test_remapped_keys_work_in_every_pane_and_show_in_the_hints(scene, home):
    (home / "config.toml").write_text('[keys]\nask = "j, Ctrl+E"\ndown = "c"\nquit = ""\n')
    async with reviewing() as user:
        await user.sees("j ask")
        await user.press("q", "4", "c")
        assert user.ui.panes.subject == "B2"
        await user.press("tab", "k", "c")
        assert user.place == ("jobs/limits.py", 13)
        await user.press("ctrl+e")
        await user.sees("Ask on jobs/limits.py:13")


@synchronous
async def test_a_page_follows_the_keys_that_the_user_gave_an_action(unseated, home):
    (home / "config.toml").write_text('[keys]\ncopy = "ctrl+y"\nbottom = "B"\n')
    async with reviewing(size=NARROW) as user:
        await user.press("D")
        await user.sees("ctrl+y copy as Markdown")
        await user.press("y")
        assert user.app.clipboard == ""
        await user.press("ctrl+y", "B")
        assert user.app.clipboard.startswith("# Review of")
        await user.sees("VERDICT")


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
        await user.press("g")
        await user.command("next file")
        await user.until(lambda: user.place[0] == "jobs/retry.py")
        await user.command("dark and light")
        await user.until(lambda: not user.app.current_theme.dark)
    assert load_settings().theme == "light"


@synchronous
async def test_a_key_of_the_diff_works_from_a_board(scene):
    async with reviewing() as user:
        await user.press("4", "J")
        assert (user.place[0], user.ui.panes.in_diff) == ("jobs/runner.py", True)


@pytest.mark.parametrize("empty", [False, True], ids=["a change", "an empty change"])
@synchronous
async def test_no_run_of_keys_ends_the_app(scene, empty):
    keys = [*"1234567jkJKgGpbi<>V!f/nNyYLHTcFaxEsRmuMOD:?vz", "space", "tab", "ctrl+z"]
    keys += ["enter", "escape", "escape"] * 5
    chance = random.Random(2)
    async with reviewing(Target(kind="staged") if empty else None, NARROW) as user:
        for key in chance.choices(keys, k=60):
            await user.press(key)
        assert user.app.is_running and user.app.return_value is None
