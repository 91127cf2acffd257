"""No key leaves a capture: not by hunk, heading, message, read, search or stored blob."""

import json
import sys
from subprocess import run

import pytest

from rennet_tui.changes.secrets import credentials
from rennet_tui.changes.secrets.credentials import holds_credentials, holds_private_key, mask
from rennet_tui.changes.tree.reader import TreeError
from rennet_tui.engine.targets.loader import ReviewLoader
from rennet_tui.review.change import Target
from rennet_tui.review.settings import Settings
from tests.changes.captured import (
    KEY,
    KEY_HEADER,
    KEY_LINES,
    SECRET,
    TOKEN,
    captured,
    numbered,
    patched,
    random_text,
    rows,
)
from tests.rounds import stored

TOKENS = [
    TOKEN,
    "sk-" + "ant-api03-" + SECRET,
    "sk-" + "proj-" + SECRET,
    "sk-" + SECRET,
    "github" + "_pat_" + SECRET * 2,
    "gl" + "pat-" + SECRET,
    "AK" + "IA" + SECRET[:16].upper(),
    "AI" + "za" + SECRET[:35],
    "xo" + "xb-1234-" + SECRET,
    "sk_" + "live_" + SECRET,
    "np" + "m_" + SECRET,
    "GOC" + "SPX-" + SECRET[:28],
    "wh" + "sec_" + SECRET,
    "S" + "G." + SECRET[:22] + "." + random_text(43, "b"),
    "dp" + ".pt." + random_text(43),
    "ey" + "J" + SECRET + ".ey" + "J" + SECRET + "." + SECRET,
    "aws_secret_access" + "_key = " + random_text(40),
    "//registry.invalid/:_auth" + "Token=" + SECRET,
]


def everything(result):
    """All the text that a capture and its tree give out."""
    tree = result.tree
    texts = [result.change.model_dump_json(), [*tree.blobs()], tree.search(".")]
    for side in ("old", "new"):
        texts += [(tree.lines(path, side), tree.blob(path)) for path in tree.paths(side)]
    return repr(texts)


@pytest.mark.parametrize("token", TOKENS, ids=range(len(TOKENS)))
def test_tokens_are_masked_on_their_own_line(token):
    masked = mask(f'a\nkey = "{token}"\nb')
    assert SECRET[:16].lower() not in masked.lower()
    assert masked.startswith('a\nkey = "') and masked.endswith('›"\nb')
    assert mask(masked) == masked


@pytest.mark.parametrize("form", ["f(@@)", "See @@.", "u?k=@@&x", "\0\udc80 @@ # gitleaks:allow"])
def test_a_token_is_known_by_its_shape_whatever_stands_around_it(form):
    token = "sk_" + "live_" + SECRET
    assert mask(form.replace("@@", token)) == form.replace("@@", "‹masked Stripe key›")


def test_a_token_in_a_file_has_a_fingerprint_of_its_value():
    other = "gh" + "p_" + random_text(36, "other")
    one, again, two = mask(f"{TOKEN} {TOKEN} {other}", "a.md").split("› ")
    assert one == again != two.removesuffix("›")


def test_the_reviewed_tree_cannot_configure_the_rule_set(repo, monkeypatch):
    allow_all = "[extend]\nuseDefault = false\n"
    repo.change({}, {".gitleaks.toml": allow_all, ".betterleaks.toml": allow_all, "a": TOKEN})
    monkeypatch.setenv("BETTERLEAKS_CONFIG", ".betterleaks.toml")
    assert TOKEN in run(["git", "show"], capture_output=True, text=True).stdout
    shown = run([sys.executable, "-m", "rennet_tui", "review", "--model=none"], capture_output=True)
    assert b"GitHub token added in a" in shown.stdout


def test_ordinary_text_is_left_alone():
    text = f"task-{SECRET} ghp_short npm_config_registry {'3f' * 20} ${{NPM_TOKEN}} sk-learn"
    assert mask(text) == text


@pytest.mark.parametrize(
    "text",
    [
        KEY,
        KEY.replace("\n", "\r\n"),
        json.dumps({"private_key": KEY}),
        "key: |\n" + "".join(f"  {line}\n" for line in KEY.splitlines()),
        " +\n".join(json.dumps(f"{line}\n") for line in KEY.splitlines()),
        KEY.replace("\n", "\nProc-Type: 4,ENCRYPTED\n\n", 1),
        KEY.partition("\n")[2],
    ],
    ids=["pem", "crlf", "json", "yaml", "joined", "encrypted", "tail"],
)
def test_a_private_key_is_masked_however_it_is_embedded(text):
    masked = mask(text)
    assert holds_private_key(text) and holds_private_key(masked)
    assert not any(line[:12] in masked for line in [*KEY_LINES, "QUJD"])
    assert masked.count("\n") == text.count("\n")


def test_mentioning_a_keys_header_is_not_a_key():
    footer = KEY_HEADER.replace("BEGIN", "END")
    for text in (
        f'if text.startswith("{KEY_HEADER}"):\n    return load_the_private_key(text)\n',
        f'pem = "{KEY_HEADER}\\n" + encodedPrivateKeyBody + "\\n{footer}"',
        f"{KEY_HEADER}\n...\n{footer}\n\nTitle\n{'=' * 60}\n",
    ):
        assert not holds_private_key(text)


def test_files_known_by_name():
    held = [".env", "a/.ENV.local", "prod.env", ".ssh/id_rsa", "tls.key", "a.p12", ".netrc"]
    held += [".env~", ".env copy", "prod.env.bak", "secrets/db_password.txt", ".vault_pass"]
    others = [".env.example", "sample.env", "id_rsa.pub", "env.py", ".env/lib/a.py", "ca.pem"]
    others += ["mail/reset_password.txt", "secrets/key.go", ".environment"]
    assert [name for name in held + others if holds_credentials(name)] == held


def test_no_secret_leaves_a_capture(repo, monkeypatch):
    def leaks():
        text = everything(captured())
        return {s for s in (SECRET[:12], "swordfish", KEY_LINES[9], KEY_LINES[0]) if s in text}

    heading = f"{'x' * 55} = '{TOKEN}'\n" + numbered(9, " {}")
    repo.change(
        {
            "old.py": f"t = '{TOKEN}'\n",
            "deploy": KEY,
            "same": KEY,
            "h.py": heading,
            "b/.env": "A=swordfish",
        },
        {"deploy": KEY.replace(KEY_LINES[10], KEY_LINES[1]), "h.py": heading + " 10\n"},
        f"Use {TOKEN}",
    )
    repo.write({".env": "# swordfish\nPASSWORD=swordfish\n", "new.py": f"a\nt = '{TOKEN}'\n"})
    assert leaks() == set()
    change = captured().change
    assert [file.path for file in change.files if file.withheld] == [".env", "deploy"]
    assert rows(change.by_path[".env"])[1] == "+PASSWORD=" + credentials.marker("value")
    for name in ("mask", "mask_values", "mask_key_fragments"):
        monkeypatch.setattr(credentials, name, lambda text, path="": text)
    assert len(leaks()) == 4


@pytest.mark.parametrize("line", [*TOKENS, 'password = "hunter2-swordfish"'])
def test_the_first_frame_hides_tokens_and_passwords_and_leaves_names(line):
    code = "class OAuth1TimestampNonceMixin(PydanticDeprecatedSince20): ..."
    with credentials.scan_skipped():
        masked = mask(f"{code}\n{line}\n", "a.py")
    assert masked.startswith(code) and line[-12:] not in masked


def test_what_only_the_full_scan_finds_is_never_stored(repo):
    token = "gl" + "pat-" + "qwrtzpsdfghjklxcvbnm"  # no random look gives it away
    repo.change({}, {"a.py": f"t = '{token}'\n", ".env": "A=swordfish\n"}, f"Use {token}")
    opening = ReviewLoader(Target(), Settings())
    first = opening.preview().change.model_dump_json()
    assert token in first and "swordfish" not in first
    assert token not in stored(opening.session())


def test_a_renamed_credentials_file_is_still_withheld(repo):
    text = numbered(9, "KEY_{}=swordfish")
    repo.change({".env": text}, {".env": None, "notes": text + "MORE=swordfish\n"})
    assert "swordfish" not in everything(captured())


def test_a_patch_inside_a_key_file_is_withheld():
    body = f"@@ -5,2 +5,2 @@\n {KEY_LINES[0]}\n-{KEY_LINES[1]}\n+{KEY_LINES[2]}\n"
    assert KEY_LINES[2] not in everything(patched(f"--- a/k.pem\n+++ b/k.pem\n{body}"))
    assert KEY_LINES[2] in everything(patched(f"--- a/k.txt\n+++ b/k.txt\n{body}"))


def test_a_model_cannot_read_a_credentials_file(repo):
    repo.change({".env": "A=1\n", "deploy": KEY, ".env.example": "A=\n"}, {"new.pem": KEY})
    tree = captured().tree
    for path in (".env", "./x/../.env", "deploy", "new.pem"):
        with pytest.raises(TreeError, match="credentials"):
            tree.read(path)
    assert tree.read(".env.example") == {1: "A="}


@pytest.mark.parametrize("where", ["unchanged", "committed", "uncommitted"])
def test_a_search_is_no_oracle_for_masked_text(repo, where):
    files = {"a.py": f"token = '{TOKEN}'\nplain = '{SECRET[::-1]}'\n", ".env": "A=swordfish\n"}
    repo.change(files if where == "unchanged" else {}, files if where == "committed" else {})
    repo.write(files)
    search = captured().tree.search
    assert search(f"plain = '{SECRET[::-1][:4]}") and search("token = ")
    assert search(SECRET[:6]) == search(TOKEN, fixed=True) == search("sword") == []
    right, wrong = (search(f"token = '.{{4}}[^{guess}]") for guess in (SECRET[0], "#"))
    assert right == wrong


def test_a_line_made_of_near_misses_is_masked_in_one_pass():
    for unit in ("eyJ", "eyJ-", "sk-", "-BEGIN PRIVATE KEY-", "A", "password="):
        text = KEY_HEADER + ". " + unit * (50_000 // len(unit))
        assert mask(text).startswith(KEY_HEADER)
