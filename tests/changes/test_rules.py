"""Findings, sensitive surfaces and the reading order that need no model."""

import pytest

from rennet_tui.changes.rules.findings import rule_elements
from tests.changes.captured import KEY, KEY_HEADER, TOKEN, captured, changed, patched

CONFLICT = "a\n" + "<" * 7 + " HEAD\nb\n=======\nc\n" + ">" * 7 + " topic\n"


def adding(*paths, text="x\n"):
    body = "".join(f"+{line}\n" for line in text.splitlines())
    header = f"@@ -0,0 +1,{text.count(chr(10))} @@"
    return patched("".join(f"--- /dev/null\n+++ b/{p}\n{header}\n{body}" for p in paths)).change


def flagged(change):
    return rule_elements(change)["flagged"]


@pytest.mark.parametrize(
    ("path", "text", "title", "line"),
    [
        ("a.py", CONFLICT, "Conflict markers in a.py", 2),
        ("README.md", CONFLICT, "Conflict markers in README.md", 2),
        ("a.py", f"a\nt = '{TOKEN}'\n", "GitHub token added in a.py", 2),
        (".env", "A=1\n", "Credentials in .env", 1),
        ("deploy.pem", KEY, "Private key in deploy.pem", 1),
    ],
    ids=range(5),
)
def test_conflicts_and_credentials_block(path, text, title, line):
    (finding,) = flagged(adding(path, text=text))
    assert (finding.kind, finding.title, finding.blocks) == ("bug", title, True)
    assert finding.severity and finding.steps and finding.fix
    assert finding.citations[0].line == line and finding.hunks


@pytest.mark.parametrize(
    ("path", "text", "kinds", "sent"),
    [
        (".env.example", "A=change-me\n", [], True),
        (".env.example", f"A={TOKEN}\n", ["sensitive"], True),
        ("a.py", f"HEADER = '{KEY_HEADER}'\n", [], True),
        ("a.md", "Title\n=======\n", [], True),
        ("a.md", f"```\n{CONFLICT}```\n", ["note"], True),
        ("a.md", "AK" + "IAIOSFODNN7EXAMPLE\n", [], True),
        ("tests/test_a.py", f"t = '{TOKEN}'\n", ["sensitive"], True),
        ("tests/fixtures/a.pem", KEY, ["sensitive"], False),
        ("tests/fixtures/.env", "A=1\n", ["note"], False),
        ("tests/fixtures/.env", f"A={TOKEN}\n", ["sensitive"], False),
        ("a.yml", "password: Zr41-made-up\n", ["note"], True),
        ("tests/a.yml", "password: Zr41-made-up\n", [], True),
        ("tests/test_a.py", f"k = '''{KEY}'''\n", ["sensitive"], False),
    ],
    ids=range(13),
)
def test_look_alikes_do_not_block(path, text, kinds, sent):
    change = adding(path, text=text)
    assert [element.kind for element in flagged(change)] == kinds
    assert change.files[0].is_sent == sent


def test_taking_credentials_out_does_not_block_and_is_still_cited(repo):
    before = {".env": "A=1\n", "a.py": f"t = '{TOKEN}'\n", "b.py": f"'''{KEY}'''\n" + "b\n" * 9}
    change = changed(
        repo, before, {".env": None, "a.py": "t = 1\n", "b.py": before["b.py"] + "c\n"}
    )
    elements = flagged(change)
    assert [element.kind for element in elements] == ["note", "sensitive"]
    withheld = {hunk.id for file in change.files if file.withheld for hunk in file.hunks}
    assert {hunk for element in elements for hunk in element.hunks} == withheld


@pytest.mark.parametrize(
    ("paths", "surfaces"),
    [
        ("app/auth/views.py src/LoginForm.tsx", ["Authentication"]),
        ("app/secrets.py app/permissions.py", ["Secrets", "Permissions"]),
        ("run/sandbox.go", ["Sandboxing"]),
        (".github/workflows/test.yml db/migrate/1.rb", ["CI", "Migrations"]),
        ("authors.py tokenizer.py sessions.py docs/auth.md tests/test_auth.py login.css", []),
        ("uv.lock", ["Lock"]),
        ("uv.lock package.json", ["Lock"]),
        ("uv.lock pyproject.toml yarn.lock web/package.json", []),
        ("api_pb2.py other.py", ["Generated"]),
        ("api_pb2.py api.proto", []),
        ("app.min.js src/app.js", []),
        ("api_pb2.py other.proto api.py", ["Generated"]),
        ("app.min.js app.py", ["Generated"]),
        ("yarn.lock tests/fixtures/package.json", ["Lock"]),
    ],
)
def test_sensitive_surfaces(paths, surfaces):
    elements = flagged(adding(*paths.split()))
    assert [element.title.split()[0] for element in elements] == surfaces
    assert all(element.kind == "sensitive" and element.hunks for element in elements)


def test_source_hidden_behind_a_nul_needs_a_human(repo):
    change = changed(repo, {"a.js": "a\n"}, {"a.js": b"//\0\nevil()\n", "a.png": b"\0"})
    (surface,) = flagged(change)
    assert [cite.path for cite in surface.citations] == ["a.js"]


def test_a_vendor_folder_too_large_to_read_needs_a_human():
    change = adding("node_modules/a/b.js", "package.json", text="some code\n" * 11_000)
    assert [file.noise for file in change.files] == ["vendored", None]
    assert [element.title.split()[0] for element in flagged(change)] == ["Vendored"]


def test_a_binary_that_can_run_needs_a_human(repo):
    programs = {
        "logo.png": b"\x7fELF\0",
        "tests/data/tool": b"MZ\0",
        "vendor/a.so.1": b"\0a",
        "wrapper.JAR": b"PK\0",
        "run": b"\0b",
        "large.dll": "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n",
        "plugin.so": b"\0moved",
    }
    repo.change({"old.exe": b"MZ\0\1", "data": b"\0moved"}, {"old.exe": None, "data": None})
    repo.write(programs | {"icon.png": b"\0c", "table.dat": b"\0d"})
    for path in ("run", "icon.png"):
        (repo.path / path).chmod(0o755)
    repo.git("add", ".")
    (surface,) = flagged(captured().change)
    assert {cite.path for cite in surface.citations} == set(programs)


def test_a_binary_that_only_becomes_executable_needs_a_human(repo):
    files = {"tool": b"\x7fELF\2\1\1\0", "run.sh": "#!/bin/sh\n", "icon.png": b"\0c"}
    repo.change(files, {"a.py": "a = 1\n"})
    for path in files:
        (repo.path / path).chmod(0o755)
    (surface,) = flagged(captured().change)
    assert [cite.path for cite in surface.citations] == ["tool"]


def test_noise_has_one_element_for_each_rule():
    elements = rule_elements(adding("uv.lock", "go.sum", "a.min.js", "a.c"))["noise"]
    assert [(e.title, len(e.hunks)) for e in elements] == [
        ("Lock files", 2),
        ("Generated files", 1),
    ]


def test_the_reading_order_puts_foundations_first_and_tests_with_their_code(repo):
    files = {
        "README.md": "words\n",
        "app/api.py": "from app.billing import charge\n",
        "app/billing.py": "def charge():\n    return RateCard()\n",
        "app/rates.py": "class RateCard:\n    pass\n",
        "tests/test_billing.py": "charge()\n",
        "tests/test_whole.py": "run()\n",
        "uv.lock": "x\n",
    }
    repo.change({}, files)
    change = captured().change
    steps = rule_elements(change)["sequence"]
    assert [[cite.path for cite in step.citations] for step in steps] == [
        ["app/rates.py"],
        ["app/billing.py", "tests/test_billing.py"],
        ["app/api.py"],
        ["tests/test_whole.py"],
        ["README.md"],
    ]
    assert sorted(cite.hunk for step in steps for cite in step.citations) == sorted(change.sent)


def test_many_files_are_ordered_by_folder():
    change = adding(*(f"pkg/{folder}/m{n}.py" for folder in "ab" for n in range(50)))
    steps = rule_elements(change)["sequence"]
    assert [(step.title, len(step.hunks)) for step in steps] == [("pkg/a/", 50), ("pkg/b/", 50)]
