"""No secret reaches a model or the store: not from a change, an ask, a command or an old review."""

import pytest

from rennet_tui.changes.secrets import credentials
from rennet_tui.engine.checks import run_check
from rennet_tui.engine.pulls.sync import sync_pull
from rennet_tui.engine.resuming import resume
from rennet_tui.engine.stored import open_stored
from rennet_tui.review.change import Target
from rennet_tui.review.settings import Settings
from tests.changes.captured import TOKEN, numbered, random_text
from tests.replies import seats
from tests.reviews import QUEUE, QUEUE_CHANGE, board, complete, opened, reviewed, verdict
from tests.rounds import all_addressed, ask, stored, work
from tests.servers.messages import call, results_of

EVERYDAY = {
    "settings.py": 'DATABASE_URL = "postgres://app:@@@db.internal:5432/app"\n',
    "mail.py": 'password = "@@"\n',
    "config/app.yml": "production:\n  secret_key_base: @@\n",
    "k8s/db.yaml": "kind: Secret\ndata:\n  url: @@\n",
    "docker-compose.yml": "    environment:\n      POSTGRES_PASSWORD: @@\n",
    "appsettings.json": '{"Storage": "AccountName=acme;AccountKey=@@=="}\n',
    "app.properties": "db.password=@@\n",
    "sms.py": 'TWILIO_AUTH_TOKEN = "@@"\n',
    "deploy.sh": "curl -H 'Authorization: Bearer @@' $URL\n",
    "kubeconfig": "users:\n- user:\n    client-key-data: @@\n",
}
VALUES = {path: random_text(28, path) for path in EVERYDAY}
FILES = {path: form.replace("@@", VALUES[path], 1) for path, form in EVERYDAY.items()}
ORDINARY = 'password = request.form["password"]\nconnect(password=password1)\n'


def leaked(text):
    return [path for path, value in VALUES.items() if value in text]


def calling(*calls):
    """A Flagged seat that makes these calls, and the list that their results go into."""
    results = []

    def flagged(request):
        results[:] = results_of(request)
        return [] if results else list(calls)

    return seats(flagged=flagged), results


def test_everyday_secrets_are_neither_sent_nor_stored_and_do_not_block(repo, server):
    repo.change(QUEUE, FILES | {"form.py": ORDINARY})
    server.reply, results = calling(call("search", pattern="."), call("read", path="k8s/db.yaml"))
    session = reviewed()
    assert leaked(server.sent_text() + stored(session)) == []
    assert "url: ‹masked secret›" in server.sent_text() and results[1].startswith("[1-3 in h")
    assert all(line in server.sent_text() for line in ORDINARY.splitlines())
    assert {element.kind for element in board(session, "flagged").elements} == {"note"}


def test_a_value_is_masked_where_only_lines_outside_its_hunk_make_it_secret(repo):
    before = "kind: Secret\ndata:\n" + numbered(20, "  key{}: b2xkIHZhbHVl")
    repo.change({"a.yaml": before}, {"a.yaml": before + "  url: bmV3IHZhbHVl\n"})
    text = stored(reviewed(model="none"))
    assert "+  url: ‹masked" in text and "IHZhbHVl" not in text


def test_what_an_older_release_stored_is_masked_on_its_way_to_a_model(repo, server, monkeypatch):
    repo.change(QUEUE, FILES, f"Use password={VALUES['mail.py']}")
    with monkeypatch.context() as older:
        older.setattr(credentials, "_secrets", lambda text, syntax: ())
        review_id = opened().review.id
    session = open_stored(review_id, Settings())
    assert leaked(stored(session)) == list(FILES)
    server.reply, results = calling(call("read", path=":intent"), call("read", path="mail.py"))
    complete(session, resume(session))
    assert ["‹masked" in result for result in results] == [True, True]
    assert "POSTGRES_PASSWORD" in server.sent_text() and leaked(server.sent_text()) == []


def test_an_ask_is_stored_as_typed_and_masked_for_a_model(repo, server):
    repo.change(QUEUE, QUEUE_CHANGE)
    server.reply = seats(other=all_addressed)
    session, typed = reviewed(), f"Use ({TOKEN}), and DB_PASSWORD=bluemarlin"
    ask(session, typed)
    work(session)
    assert session.review.asks["A1"].text == typed
    assert "Use (‹masked GitHub token›), and DB_PASSWORD=‹masked secret›" in server.sent_text()
    assert TOKEN not in server.sent_text()


@pytest.mark.parametrize(
    "command",
    [
        "cat .env",
        "grep -rn . .env private",
        ". ./.env; echo failed for $DB_PASSWORD on $ANYTHING",
        'echo "$SERVICE_TOKEN"',
        "printf 'X=Zr4%s-made-up' 1 > .env.new; cut -c3- .env.new; echo",
        "cut -d= -f2 .env; rm .env",
    ],
)
def test_output_never_holds_the_values_of_a_credentials_file(repo, monkeypatch, command):
    monkeypatch.setenv("SERVICE_TOKEN", "Zr41-from-the-shell")
    repo.change(QUEUE | {".gitignore": ".env*\nprivate/\n"}, QUEUE_CHANGE)
    env = '\ufeffDB_PASSWORD="bluemarlin"\r\nANYTHING=Zr41-abcd # note\r\nMODE=development\r\n'
    files = {".env": env.removeprefix("\ufeff") if command[0] == "." else env}
    files["private/.pgpass"] = "db:5432:app:app:bluemarlin\n"
    repo.write(files)
    session = reviewed(model="none", check_command=f"{command}; echo development build")
    complete(session, run_check(session))
    repo.write(files)
    ask(session)
    one = work(session, command)
    assert "‹masked" in one.output[0] and "development build" in session.review.evidence[0].output
    assert "bluemarlin" not in stored(session) and "Zr41" not in stored(session)


@pytest.mark.parametrize("exclude", [(), ("*.cfg",)])
@pytest.mark.parametrize("reopened", [False, True])
def test_exclude_hides_a_file_from_every_tool(repo, server, exclude, reopened):
    lines = "MY_WORDS\n" * 3 + "def deploy(): MY_WORDS\n"
    repo.change(QUEUE | {"deploy/prod.cfg": lines}, QUEUE_CHANGE)
    session = opened(exclude=exclude)
    if reopened:
        session = open_stored(session.review.id, Settings(exclude=exclude))
    server.reply, results = calling(
        call("read", path="./deploy/../deploy/prod.cfg", end=1),
        call("read", path="deploy/prod.cfg", start=2, end=2, base=True),
        call("search", pattern="MY_"),
        call("definition", name="deploy"),
    )
    complete(session, resume(session))
    assert ["MY_WORDS" in result for result in results] == [not exclude] * 4


@pytest.mark.parametrize("forge", ["github", "gitlab"], indirect=True)
def test_a_threads_comments_and_quoted_code_are_masked(forge):
    forge.open_pull({".env": "MAIL=bluemarlin\n"})
    forge.reply(forge.comment(".env", 1, "Take this out"), f"Use {TOKEN} for now")
    forge.push({".env": "\n"})

    session = opened(Target(kind="pull", spec="7"), model="none")
    complete(session, sync_pull(session))

    kept = stored(session)
    assert "Take this out" in kept and TOKEN not in kept and "bluemarlin" not in kept


@pytest.mark.parametrize("exclude", [(), ("customers/",)])
@pytest.mark.parametrize(
    "command",
    [
        "mv customers/a.txt b.txt",
        "cp customers/a.txt b.txt",
        "cp customers/a.txt b.txt; echo more >> b.txt",
        "git mv customers/a.txt b.txt; echo more >> b.txt; git commit -qam Move",
    ],
)
def test_an_excluded_file_stays_unsent_under_a_new_name(repo, server, exclude, command):
    repo.change(QUEUE | {"customers/a.txt": "MY_WORDS\n" * 9}, QUEUE_CHANGE)
    server.reply = seats(other=all_addressed)
    session = reviewed(exclude=exclude)
    ask(session)

    work(session, command)

    assert ("MY_WORDS" in session.tree().lines("b.txt").values()) == (not exclude)
    assert not exclude or "MY_WORDS" not in server.sent_text()
    assert verdict(session) == ("NEEDS_HUMAN" if exclude else "READY")
