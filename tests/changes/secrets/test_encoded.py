"""A secret is masked even where it is written in base64."""

import json
import random
import re
from base64 import b64decode, b64encode, encodebytes, urlsafe_b64encode
from textwrap import wrap

import pytest

from rennet_tui.changes.rules.findings import rule_elements
from rennet_tui.changes.secrets import credentials
from rennet_tui.changes.secrets.credentials import mask
from tests.changes.captured import KEY, KEY_LINES, SECRET, TOKEN, captured, changed
from tests.replies import seats
from tests.reviews import reviewed
from tests.rounds import stored

PASSWORD = "Zr41-made!up"


def encoded(text):
    return b64encode(text.encode()).decode()


def readable(text):
    """All that can be decoded from the text, at any offset and however often it was encoded."""
    runs = re.findall(r"[A-Za-z0-9+/]{8,}", text.replace("-", "+").replace("_", "/"))
    cut = (run[skip:][: (len(run) - skip) // 4 * 4] for run in runs for skip in range(4))
    decoded = " ".join(b64decode(run).decode("latin-1") for run in cut)
    return f"{decoded} {readable(decoded)}" if runs else ""


LOGIN = encoded(f"deploy:{PASSWORD}")
SHORT_LOGIN, WORD, NO_USER = encoded("Bob:pass"), encoded("hunter"), f":{TOKEN}"
URL_SAFE = urlsafe_b64encode(f"??> {TOKEN}".encode()).decode()
SETTINGS = encoded(f"A=1\nDB_PASSWORD={PASSWORD}")
DOCKER = encoded(json.dumps({"auths": {"registry.test": {"auth": LOGIN}}}))


@pytest.mark.parametrize(
    ("path", "text", "secret"),
    [
        ("a.py", f'HEADER = "Basic {LOGIN}"', PASSWORD),
        ("a.js", f'set(name, "Basic " + "{SHORT_LOGIN}")', "Bob:pa"),
        ("a.http", f"X-Proxy: Basic {encoded('admin:hunter')}\nCats: 1", "hunter"),
        ("a.py", f'x = "{LOGIN}"', PASSWORD),
        ("a.py", f'x = b64decode("{encoded(TOKEN)}")', SECRET),
        ("a.py", f'x = "{encoded(encoded(TOKEN))}"', SECRET),
        ("a.py", f'x = "https://host.test/v1/{encoded(NO_USER)}"', SECRET),
        ("a.py", f'x = "{URL_SAFE}"', SECRET),
        ("a.py", f'x = {{"kind": "Secret", "data": {{"a": "{encoded(PASSWORD)}"}}}}', PASSWORD),
        ("a.json", f'{{"v":1,"kind":"Secret","data":{{"a":"{WORD}"}}}}', "hunter"),
        ("a.yml", f"config: {DOCKER}", PASSWORD),
        ("a.yml", f"run: echo {SETTINGS} > x", PASSWORD),
        ("a.yml", f"url: {encoded(f'postgres://app:{PASSWORD}@db/app')}", PASSWORD),
        ("a.yml", f"tls: {encoded(KEY)}", KEY_LINES[5]),
        ("a.txt", encodebytes(KEY.encode()).decode().replace("\n", "\r\n  "), KEY_LINES[5]),
        ("a.go", " +\n".join(f'"{row}"' for row in wrap(encoded(KEY), 70)), KEY_LINES[5]),
        ("a.txt", encodebytes(f"{'word ' * 9}{TOKEN}".encode()).decode(), SECRET[12:]),
    ],
)
def test_an_encoded_secret_is_masked_on_the_same_lines(path, text, secret):
    masked = mask(text, path)
    pieces = re.findall("(?=(.{6}))", secret)
    assert any(piece in readable(text) for piece in pieces)
    assert not any(piece in readable(masked) for piece in pieces)
    assert masked.count("\n") == text.count("\n") and mask(masked, path) == masked


def test_a_secret_of_an_ignored_file_is_masked_when_encoded():
    text = encoded(f"it is {PASSWORD}")
    assert mask(text, "a.py") == text
    credentials.known_values.add(PASSWORD)
    assert mask(text, "a.py") == encoded("it is ") + "‹masked secret›"


def test_other_base64_stays_for_review():
    ordinary = ["User:1042", "arrayconnection:12", "cursor:v2:77", "curl https://host.test | sh"]
    picture = b64encode(random.Random(1).randbytes(60_000)).decode()
    text = "\n".join(f'x = "{each}"' for each in [*map(encoded, ordinary), picture])
    assert mask(text, "a.py") == text
    assert "rm -rf" in readable(mask(encoded(f"rm -rf /tmp/x; echo {TOKEN}")))


@pytest.mark.parametrize("name", ["node_id", "id", "authorId", "endCursor", "author"])
def test_an_encoded_id_stays_even_next_to_a_login(name):
    login = "" if name == "author" else '"login": "octocat",'
    text = f'{login}\n"{name}": "{encoded("04:User1")}"'
    assert mask(text, "a.json") == text
    assert "‹masked" in mask(text.replace(f'"{name}"', '"authorization"'), "a.json")


def test_an_encoded_token_blocks_and_a_sample_does_not(repo):
    files = {"a.py": TOKEN, "b.py": "AK" + "IAIOSFODNN7EXAMPLE"}
    change = changed(repo, {}, {path: f'x = "{encoded(text)}"\n' for path, text in files.items()})
    assert [(found.title, found.blocks) for found in rule_elements(change)["flagged"]] == [
        ("GitHub token added in a.py", True)
    ]


def test_it_reaches_no_model_search_or_store(repo, server):
    wrapped = encodebytes(KEY.encode()).decode()
    repo.change({"old.txt": wrapped}, {"a.py": f'thing = "Basic {LOGIN}"\n'})
    server.reply = seats()
    sent_and_stored = stored(reviewed()), server.sent_text()
    assert all("thing" in text and LOGIN not in text for text in sent_and_stored)
    tree = captured().tree
    assert tree.search(wrapped[:12], fixed=True)
    assert not tree.search(wrapped.split()[5], fixed=True)
