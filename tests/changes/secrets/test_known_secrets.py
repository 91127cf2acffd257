"""A secret from an ignored credentials file is masked wherever it is pasted."""

import pytest

from rennet_tui.changes.secrets import credentials
from rennet_tui.changes.tree.reader import Tree
from tests.changes.captured import captured, random_text, rows
from tests.replies import seats
from tests.reviews import reviewed
from tests.rounds import stored

VALUE = "Zr41-made!up"
IGNORE = {".gitignore": ".env\n.netrc\n.pgpass\nsecrets/\nnode_modules/\n"}


@pytest.mark.parametrize(
    ("path", "form", "value"),
    [
        (".env", "DB_PASSWORD={}\n", VALUE),
        ("api/.env", '\ufeffA=b\r\nexport API_KEY="{}" # live\r\n', "k9x2m4q7p1"),
        (".env", "URL=postgres://app:{}@db/app\n", VALUE),
        (".env", "MAILER={}\n", random_text(32, "mail")),
        (".netrc", "machine git.test login me password {}\n", VALUE),
        (".pgpass", "db:5432:app:me:{}\n", VALUE),
        ("secrets/db_password.txt", "{}\n", VALUE),
    ],
)
def test_a_pasted_secret_is_masked_in_the_capture(repo, path, form, value):
    repo.change(IGNORE, {"a.py": f'thing = "{value}"\n'})
    assert value in rows(captured().change.files[0])[0]
    repo.write({path: form.format(value)})
    assert rows(captured().change.files[0]) == ['+thing = "‹masked secret›"']


def test_it_reaches_no_model_tool_or_store(repo, server):
    repo.change(IGNORE | {"old.py": f"# {VALUE}\n"}, {"a.py": f'thing = "{VALUE}"\n'})
    repo.write({".env": f"DB_PASSWORD={VALUE}\n"})
    server.reply = seats()
    session = reviewed()
    for text in (str(server.requests), stored(session)):
        assert "thing" in text and VALUE not in text
    change, tree, *_ = captured()
    credentials.known_values.clear()  # as when a stored review is opened
    tree = Tree(change, tree.repository, lambda blob: None)
    assert tree.read("old.py") == {1: "# ‹masked secret›"} and tree.search("Zr41") == []


def test_ordinary_values_stay_readable_and_move_no_hunk(repo):
    code = "use(postgres, shop_dev_2, password1, old_k9x2m4q7, from_a_package1, own_code1)\n"
    repo.change(IGNORE, {"a.py": code, "prod.env": "PASSWORD=own_code1\n"})
    before = captured().change.files
    env = "DB_PASSWORD=postgres\nDB=shop_dev_2\nPASSWORD=password1\nTOKEN=k9x2m4q7\n"
    repo.write({".env": env, "node_modules/a/.env": "PASSWORD=from_a_package1\n"})
    assert captured().change.files == before and rows(before[0]) == [f"+{code.strip()}"]


def test_an_open_review_keeps_a_secret_masked_after_it_is_replaced(repo):
    repo.change(IGNORE, {"a.py": f'thing = "{VALUE}"\n'})
    repo.write({".env": f"DB_PASSWORD={VALUE}\n"})
    before = captured().change.files
    repo.write({".env": "DB_PASSWORD=an0ther-one\n"})
    assert captured().change.files == before and VALUE not in str(before)
