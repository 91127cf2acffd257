"""What a script can and cannot do in the sandbox. Each guard's script also runs outside it."""

import asyncio
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from rennet_tui.changes.capture import capture
from rennet_tui.changes.git.repository import Repository
from rennet_tui.engine.sandbox import running
from rennet_tui.engine.sandbox.running import Sandbox, SandboxError, check_sandbox
from rennet_tui.review.change import Target
from rennet_tui.review.settings import Settings
from tests.repos import Repo
from tests.reviews import until
from tests.rounds import PRIVATE_KEY, TOKEN, on_disk

pytestmark = pytest.mark.skipif(not shutil.which("bwrap"), reason="needs bubblewrap")

CANARY = "canary-in-the-mine"
BEFORE = {
    ".gitignore": ".env\nnotes.txt\nbuild/\nnode_modules/\n.venv/\nlocked/\n__pycache__/\n",
    "value.py": "VALUE = 1\n",
    "gone/old.txt": "old\n",
}
AFTER = {"value.py": "VALUE = 2\n", "gone/old.txt": None, "fresh/new.txt": "new\n"}
LIST = "cat value.py; find . -type f -name '*.txt' | sort"


@pytest.fixture
def project(repo):
    return repo.change(BEFORE, AFTER)


def sandbox(target=None, **settings):
    target, repository = target or Target(), Repository.find(Path.cwd())
    change = capture(target, repository, settings=Settings(**settings)).change
    return Sandbox(repository, change, Settings(**settings), staged=target.kind == "staged")


def inside(script, side="new", target=None, **settings):
    return asyncio.run(sandbox(target, **settings).run(script, side))


def outside(script):
    return subprocess.run(script, shell=True, capture_output=True, text=True).stdout


@pytest.mark.parametrize("settings", [{}, {"sandbox_command": "env"}], ids=["bubblewrap", "own"])
def test_each_side_has_its_own_files_whatever_is_checked_out(project, settings):
    project.git("switch", "-q", "main")
    project.write({"value.py": "VALUE = 3\n", "stray.txt": "", ".env": "A=1"})
    target, script = Target(kind="range", spec="main..change"), f"{LIST}; test -e .env"

    base, head = (inside(script, side, target, **settings) for side in ("old", "new"))

    assert (base.output, base.exit_code) == ("VALUE = 1\n./gone/old.txt", 1)
    assert (head.output, head.exit_code) == ("VALUE = 2\n./fresh/new.txt", 1)


def test_uncommitted_and_staged_work_run_in_a_linked_worktree(project, tmp_path, monkeypatch):
    project.git("worktree", "add", "-q", "-b", "linked", str(tmp_path / "linked"))
    monkeypatch.chdir(tmp_path / "linked")
    Path("value.py").write_text("VALUE = 3\n")
    outside("git add value.py; echo 'VALUE = 4' >value.py; touch untracked.txt")

    assert inside(LIST).output == "VALUE = 4\n./fresh/new.txt\n./untracked.txt"
    assert inside(LIST, "old").output == "VALUE = 1\n./gone/old.txt"
    assert inside(LIST, target=Target(kind="staged")).output == "VALUE = 3\n./fresh/new.txt"


@pytest.mark.parametrize("edited", ["value.py", "another.py"])
def test_uncommitted_work_that_was_edited_since_is_refused(project, edited):
    project.write({"value.py": "VALUE = 3\n"})
    made = sandbox()
    project.write({edited: "VALUE = 4\n"})
    with pytest.raises(SandboxError, match="edited after this review"):
        asyncio.run(made.run("true", "new"))


def test_the_checkouts_own_environment_runs_each_side_and_no_cached_bytecode(project):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", ".venv"], check=True)
    [packages] = project.path.glob(".venv/lib/*/site-packages")
    (packages / "editable.pth").write_text(str(project.path))
    outside(".venv/bin/python -m compileall --invalidation-mode unchecked-hash value.py")
    project.write({"node_modules/a/index.js": "a\n", "build/out": "built\n"})
    script = "cat node_modules/a/* build/*; cd /; python -c 'import value; print(value.VALUE)'"

    assert [inside(script, side).output for side in ("old", "new")] == [
        "a\nbuilt\n1",
        "a\nbuilt\n2",
    ]


def test_a_script_sees_no_canary(project, home, monkeypatch):
    user = Path.home()
    project.commit({"deploy/.env.prod": CANARY, "private/a.csv": CANARY, "local.ini": ""})
    project.commit({"server.pem": f"{CANARY}\n{PRIVATE_KEY}"})
    project.git("branch", "-f", "main")
    project.commit({"value.py": "VALUE = 3\n"})
    project.git("update-index", "--assume-unchanged", "local.ini")
    project.git("config", "canary.value", CANARY)
    places = [
        *(user / name for name in ("diary", ".ssh/id_rsa", "bin/tool", ".local/share/x")),
        home / "reviews.txt",
        *map(Path, (".env", "notes.txt", "local.ini", "build/.env", "node_modules/a/.env")),
        *map(Path, (".venv/pip.conf", "locked/data", "locked/inner/data")),
        user / "node/etc/npmrc",
    ]
    project.write({str(place): CANARY for place in places})
    project.write(
        {".venv/pyvenv.cfg": "", user / "node/lib/a": "", user / "node/bin/node": "echo 1"}
    )
    project.write({user / "bin/python": "echo 2"})
    outside("chmod +x ~/node/bin/node ~/bin/python; chmod 500 locked/inner")
    project.write({"build/tls.pem": f"{CANARY}\n{PRIVATE_KEY}"})
    places += ["build/tls.pem", "deploy/.env.prod", "private/a.csv", "server.pem", ".git/config"]
    monkeypatch.setenv("SOMETHING", CANARY)
    monkeypatch.setenv("PATH", f"{user}/bin:{user}/node/bin:{os.environ['PATH']}")
    files = " ".join(map(str, places))
    script = f"grep -ls {CANARY} {files} /proc/self/environ"
    assert len(outside(script).split()) == len(places) + 1

    ran = inside(f"{script} /proc/[0-9]*/environ; cat value.py; node; python", exclude=["private"])

    assert ran.output == "VALUE = 3\n1\n2"


@pytest.mark.parametrize("layout", ["plain", "linked", "separate"])
def test_gits_own_data_gives_nothing_away(project, tmp_path, monkeypatch, layout):
    project.commit({".env.prod": CANARY, "private/a.csv": CANARY})
    project.git("remote", "add", "origin", f"https://user:{CANARY}@example.invalid/a.git")
    project.write({".git/rennet/set-aside/a": CANARY})
    outside("git clone -q . node_modules/a; git clone -q --bare . build/copy.git")
    if layout == "linked":
        project.git("worktree", "add", "-q", "-b", "linked", str(tmp_path / "linked"))
        monkeypatch.chdir(tmp_path / "linked")
    elif layout == "separate":
        project.git("init", "-q", "--separate-git-dir", "build/data")
    outside("rm -r node_modules/a/private")
    script = f"""exec 2>&-; grep -rl {CANARY} {project.path} .
        find {project.path} . -name HEAD | while read head; do
            git -C "${{head%HEAD}}" cat-file --batch-all-objects --batch | grep -ao {CANARY}
        done"""
    assert all(word in outside(script) for word in (CANARY, "/config", "/set-aside/a"))
    assert inside(script, exclude=["private"]).output == ""


def test_a_commit_is_run_without_the_checkouts_uncommitted_edits(project):
    project.write({".gitignore": CANARY})
    assert CANARY not in inside("cat .gitignore", target=Target(kind="commit", spec="HEAD")).output


def test_a_link_in_the_change_cannot_lead_the_script_out_of_its_folder(project, tmp_path):
    (tmp_path / "script").write_text("mine")
    Path(".rennet-proof").symlink_to(tmp_path)
    assert inside("echo ran", sandbox_command="env").output == "ran"
    assert (tmp_path / "script").read_text() == "mine"


def test_sandbox_paths_show_more_but_never_rennets_data(project, home):
    project.write({"notes.txt": "shown\n", Path.home() / "sdk": "too\n", home / "db": CANARY})
    script = f"cat notes.txt ~/sdk {home}/db 2>/dev/null"
    assert CANARY in outside(script)
    assert inside(script, sandbox_paths=["notes.txt", "~"]).output == "shown\ntoo"


def test_a_script_reaches_no_listener(project):
    (project.path / "build").mkdir()
    with socket.create_server(("127.0.0.1", 0)) as port, socket.socket(socket.AF_UNIX) as file:
        file.bind("build/socket")
        file.listen()
        script = f"""python3 -c '
from socket import *
print(socket().connect_ex({port.getsockname()!r}) == 0)
print(socket(AF_UNIX).connect_ex("build/socket") == 0)'""".replace("'127.0.0.1'", '"127.0.0.1"')
        assert outside(script).split() == ["True", "True"]
        assert inside(script).output.split() == ["False", "False"]


def test_a_script_leaves_the_checkout_and_the_home_folder_as_they_were(project):
    project.write({"build/out": "built"})
    script = "echo 9 >value.py && rm -r fresh build && touch made ~/made && echo done"

    def state():
        return on_disk(project.path), on_disk(Path.home()), project.git("status", "-s")

    before = state()
    assert [inside(script, side).exit_code for side in ("new", "old")] == [0, 1]
    assert state() == before
    assert outside(script) == "done\n" and state() != before


@pytest.mark.parametrize(
    ("script", "limit", "words"),
    [
        ("sleep 600", {}, "0.3 seconds"),
        ("for n in 1 2 3 4 5 6 7 8 9; do sleep 600 & done; wait", {"PROCESSES": 8}, "8 processes"),
        ("head -c 50000000 /dev/zero >big; sleep 600", {"MEMORY_BYTES": 40 << 20}, "40 MiB of mem"),
        ("python3 -c 'x = b\"a\" * 50**5; input()' <>/dev/ptmx", {"MEMORY_BYTES": 99 << 20}, "99"),
        ("yes $(seq 200)", {"PRINTED_BYTES": 1 << 20}, "1 MiB of output"),
    ],
)
def test_a_script_is_stopped_at_each_limit(project, monkeypatch, script, limit, words):
    for name, value in limit.items():
        monkeypatch.setattr(running, name, value)
    ran = inside(script, proof_seconds=60 if limit else 0.3)
    assert ran.exit_code == 124 and f"[stopped at the limit of {words}" in ran.output
    assert len(ran.output) <= running.KEPT_BYTES


def test_cancelling_leaves_nothing_running(project):
    async def steps():
        def sleepers():
            children = psutil.Process().children(recursive=True)
            try:
                return [child for child in children if child.name() == "sleep"]
            except psutil.NoSuchProcess:  # one of the commands that set the sandbox up has ended
                return []

        task = asyncio.create_task(sandbox().run("trap '' TERM; setsid sleep 600 & wait", "new"))
        await until(sleepers)
        [sleeper] = sleepers()
        task.cancel()
        await until(lambda: not sleeper.is_running())

    asyncio.run(steps())


def test_output_is_masked(project):
    assert TOKEN in outside(f"echo {TOKEN}")
    assert inside(f"echo {TOKEN}").output.startswith("‹masked GitHub token")


def test_a_sandbox_that_is_missing_or_does_not_start_runs_nothing(project, monkeypatch):
    with pytest.raises(SandboxError, match=r"did not start the script.*no-such-sandbox"):
        inside("true", sandbox_command="no-such-sandbox")
    assert check_sandbox(Settings()) == "bubblewrap"
    monkeypatch.setenv("PATH", "")
    with pytest.raises(SandboxError, match=r"Install bubblewrap.*sandbox_command"):
        check_sandbox(Settings())


def test_links_modes_odd_names_and_a_file_that_becomes_a_folder(tmp_path, monkeypatch):
    repo = Repo(tmp_path / "it's a repo")
    monkeypatch.chdir(repo.path)
    repo.commit({"thing": "file\n", "run": "#!/bin/sh\necho ran", "-é x\n.txt": "odd\n"})
    repo.git("switch", "-qc", "change")
    outside("rm thing; mkdir thing; echo inner >thing/a; ln -s thing/a link; chmod +x run")
    repo.commit({"-é x\n.txt": "odder\n"})
    script = "exec 2>&-; cat thing link ./*.txt; ./run"

    for branch in ("change", "main"):
        repo.git("switch", "-q", branch)
        target = Target(kind="range", spec="main..change")
        assert inside(script, "old", target).output.split() == ["file", "odd"]
        assert inside(script, "new", target).output.split() == ["inner", "odder", "ran"]


def test_a_submodule_is_on_each_sides_commit(project, tmp_path):
    library = Repo(tmp_path / "library")
    library.commit({"version": "1\n"})
    project.git("-c", "protocol.file.allow=always", "submodule", "add", str(library.path), "lib")
    project.commit({})
    project.git("branch", "-f", "main")
    outside("cd lib; echo 2 >version; git commit -qam Two")
    project.commit({})
    assert [inside("cat lib/version", side).output for side in ("old", "new")] == ["1", "2"]
    project.write({"lib/version": "3\n"})
    assert inside("cat lib/version; ls -A lib").output == "3\nversion"


def test_work_before_the_first_commit_has_an_empty_base(repo):
    repo.write({"a.txt": "a\n"})
    assert [inside("ls -A", side).output for side in ("old", "new")] == ["", "a.txt"]
