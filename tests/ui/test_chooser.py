"""The one filtered list, and its matcher."""

from rennet_tui.ui.screens.chooser import MOST_RANKED, ranked
from tests.ui.reviewer import reviewing, synchronous


def order(query, texts, paths):
    return list(ranked(query, texts, paths))


def test_a_file_s_own_name_ranks_first():
    paths = ["models/sql/utils.py", "my/odd/eels.py", "app/old_models.py", "app/models.py", "x.py"]
    assert order("Models", paths, paths=True) == [3, 2, 0, 1]
    assert order("util sql", paths, paths=True) == [0]
    assert order("", paths, paths=True) == [0, 1, 2, 3, 4]


def test_other_lists_keep_their_order_with_whole_words_first():
    texts = ["a stack", "write an ask on the file", "quit", "ask"]
    assert order("ask", texts, paths=False) == [1, 3, 0]


@synchronous
async def test_a_few_letters_jump_to_a_file(repo, installed):
    repo.change({}, {"README": "r\n", "src/[b].py": "b\n", "src/deep/c.py": "c\n"})
    async with reviewing() as user:
        await user.type("fq")
        await user.sees("Nothing matches.")
        await user.type(["backspace", "d", "c", "enter"])
        await user.until(lambda: user.place[0] == "src/deep/c.py")


@synchronous
async def test_enter_with_no_match_holds_up_no_later_key(repo, installed, monkeypatch):
    monkeypatch.setattr("rennet_tui.ui.app.MOST_CLOSING_POLLS", 10**9)
    repo.change({}, {"README": "r\n", "src/c.py": "c\n"})
    async with reviewing() as user:
        await user.type(["f", "q", "enter", "backspace", "c", "enter"])
        await user.until(lambda: user.place[0] == "src/c.py")


def test_scattered_letters_are_found_in_a_long_list_whatever_they_are():
    paths = [*(f"part/{number}.py" for number in range(MOST_RANKED)), "app/[id]/^a-b\\.tsx"]
    assert order("[]^-\\ tx", paths, paths=True) == [MOST_RANKED]
    assert order("][", paths, paths=True) == []
