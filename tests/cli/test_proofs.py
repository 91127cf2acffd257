"""`rennet prove` and `review --prove`, with real scripts in the real sandbox."""

import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.pulls import AFTER
from tests.replies import bug, item, job_of, label_of, labels_in, packet_of, seats
from tests.reviews import jobs, request_for
from tests.rounds import TOKEN, all_addressed
from tests.servers.messages import task_of

pytestmark = pytest.mark.skipif(not shutil.which("bwrap"), reason="needs bubblewrap")

RIGHT, WRONG = "echo $(($1 + $2))\n", "echo $(($1 - $2))\n"
MENDED = "echo $(($2 + $1))\n"
SCRIPT = 'got=$(sh add.sh 2 2); echo "expected 4, got $got"; test "$got" = 4'
CONFIRMED = item("confirmed", "It gave 0")


def flagged(request):
    """Reports B1 and B2 at first. On any later reading, it calls B2 fixed."""
    if "B1" in task_of(request):
        return [item("fixed", "It adds now", id="B2")] if "B2" in task_of(request) else []
    return [
        bug("The greeting is rude", label_of(request, "Go away")),
        bug("It subtracts", label_of(request, "$1 - $2"), severity="low", blocks=False),
    ]


def proving(*answers):
    """A proving seat that gives these scripts or items in turn for B2, and gives up on B1."""
    left = [item("test", "A script", text=one) if isinstance(one, str) else one for one in answers]
    unclear = item("unclear", "A matter of taste")
    return lambda request: [left.pop(0) if "B2 bug" in task_of(request) else unclear]


@pytest.fixture
def faulty(repo, server):
    server.reply = seats(flagged=flagged)
    return repo.change({"add.sh": RIGHT}, {"add.sh": WRONG, "greet.sh": "echo Go away\n"})


@pytest.fixture
def prove(rennet, faulty, tmp_path):
    """Reviews the change. Gives a function that runs the user's own script for a finding."""
    rennet("review")

    def run(script, finding="B2"):
        (tmp_path / "script").write_bytes(script.encode())
        return rennet("prove", finding, "--script", tmp_path / "script", "--format", "json")

    return run


def findings(rennet):
    board = rennet("show", "--format", "json").json["boards"]["flagged"]
    every = board["elements"] + board["folded"]
    return {one["id"]: one | {"open": one in board["elements"]} for one in every}


def state(rennet, key="B2"):
    finding = findings(rennet)[key]
    return finding["open"], finding["proof"]["outcome"]


def test_nothing_runs_and_no_seat_hears_of_proofs_unless_asked(rennet, faulty, server):
    rennet("review")
    assert [one["proof"] for one in findings(rennet).values()] == [None, None]
    assert "proof" not in jobs(server)


def test_a_proof_rides_the_prefix_comes_first_and_replaces_the_verifier(rennet, faulty, server):
    server.reply = seats(flagged=flagged, proof=proving(SCRIPT, CONFIRMED))

    ran = rennet("review", "--prove", "--format", "json")

    first, second = ran.json["boards"]["flagged"]["elements"]
    assert (first["id"], second["proof"]["outcome"]) == ("B2", "cannot_run")
    assert first["proof"] == {
        "outcome": "proved",
        "script": f"{SCRIPT}\n",
        "base": {"exit_code": 0, "output": "expected 4, got 4"},
        "head": {"exit_code": 1, "output": "expected 4, got 0"},
        "reason": "",
        "outdated": False,
    }
    verified = task_of(request_for(server, "verifier"))
    assert "B1 bug" in verified and "B2 bug" not in verified
    draft, proof = request_for(server, "flagged"), request_for(server, "proof")
    assert packet_of(proof) == packet_of(draft)
    assert all(proof[part] == draft[part] for part in ("system", "tools", "output_config"))
    assert "proof" in rennet("usage", "--by", "seat").out
    for form in ("text", "markdown"):
        shown = rennet("show", "--format", form).out
        assert all(text in shown for text in (SCRIPT, "expected 4, got 4", "expected 4, got 0"))


def test_the_seat_sees_masked_output_and_tries_again(rennet, faulty, server):
    rennet("review")
    leaky = f"printf %s {TOKEN[:3]}; echo {TOKEN[3:9]}''{TOKEN[9:]}; exit 3"
    server.reply = seats(proof=proving(leaky, SCRIPT, CONFIRMED))

    assert rennet("review", "--prove").code == 0

    told = task_of(server.requests[-1])
    assert "On the base: exit 3" in told and "‹masked" in told and TOKEN not in told
    assert state(rennet) == (True, "proved")


@pytest.mark.parametrize(
    "answers",
    [
        ["test ! -e greet.sh", item("unclear", "That was another fault")],
        ["true", CONFIRMED],
        ["true", ": 2", "test ! -e greet.sh", "a fourth try is not run"],
    ],
)
def test_proved_needs_both_the_exit_codes_and_the_seats_word(rennet, prove, server, answers):
    server.reply = seats(proof=proving(*answers))
    assert rennet("prove", "b2").code == 0
    assert state(rennet) == (True, "not_reproduced")


@pytest.mark.parametrize(
    ("script", "finding", "outcome"),
    [
        (f"\ufeff#!/bin/bash\r\n[[ 1 ]] || exit 0\r\n{SCRIPT}\r\n", "B2", "proved"),
        ("true", "B1", "not_reproduced"),
        ("if then", "B2", "fails_on_both"),
        ("sh greet.sh | grep Hello", "B1", "head_only"),
        ("test -e greet.sh || exit 125; false", "B2", "head_only"),
        ("no-such-program", "B1", "cannot_run"),
    ],
)
def test_exit_codes_decide_and_no_outcome_closes_a_finding(
    rennet, prove, server, script, finding, outcome
):
    sent = len(server.requests)
    ran = prove(script, finding)
    assert ran.json["findings"][0]["proof"]["outcome"] == outcome
    assert ran.code == (3 if outcome == "cannot_run" else 0)
    assert state(rennet, finding) == (True, outcome) and len(server.requests) == sent
    assert "FIX_FIRST" in rennet("show").out


def test_a_secret_in_the_users_script_is_run_but_never_shown(rennet, prove, faulty):
    prove(f"key={TOKEN}; test ${{#key}} = {len(TOKEN)} || exit 125; {SCRIPT}")
    faulty.write({"add.sh": "echo 5\n"})
    shown = [rennet("review", "--format", form).out for form in ("text", "json", "markdown")]
    assert all(TOKEN not in text and "masked GitHub token" in text for text in shown)
    assert state(rennet) == (True, "proved")


def test_wrong_calls_are_refused_before_anything_runs(rennet, prove, server, monkeypatch, tmp_path):
    sent = len(server.requests)
    assert "empty" in prove(" \n").complaint
    assert "16 KiB" in prove("#" * 20_000).complaint
    assert "no finding B9" in prove("true", "B9").complaint
    assert "one finding" in rennet("prove", "--script", tmp_path / "script").complaint
    assert "Cannot read" in rennet("prove", "B1", "--script", "nowhere").complaint
    (tmp_path / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(tmp_path))
    for ran in (prove(": >ran"), rennet("prove"), rennet("review", "--prove", "--fresh")):
        assert ran.code == 2 and "Install bubblewrap" in ran.complaint
    assert len(server.requests) == sent and not Path("ran").exists()


def test_a_failing_proof_outranks_the_seat_and_a_passing_one_lets_it_close(
    rennet, prove, faulty, server
):
    def after(code):
        sent = len(server.requests)
        faulty.commit({"add.sh": code})
        rennet("review")
        assert "proof" not in jobs(server, sent)
        return "\n".join(task_of(r) for r in server.requests[sent:] if job_of(r) == "flagged")

    prove(SCRIPT)
    assert "B2 bug" not in after("echo $(($1 * $2 + 1))\n")
    assert state(rennet) == (True, "proved")
    assert findings(rennet)["B2"]["proof"]["head"]["output"] == "expected 4, got 5"

    assert SCRIPT in after(MENDED)
    assert state(rennet) == (False, "passes_now")

    after("echo 0\n")
    assert state(rennet) == (True, "proved")


def test_a_fix_that_restores_the_base_still_reopens_when_it_is_lost(rennet, prove, faulty):
    prove(SCRIPT)
    for files, expected in [
        ({"add.sh": RIGHT}, (False, "passes_now")),
        ({"other.txt": "unrelated\n"}, (False, "passes_now")),
        ({"add.sh": "echo 0\n"}, (True, "proved")),
    ]:
        faulty.write(files)
        rennet("review")
        assert state(rennet) == expected


def test_a_passing_proof_alone_closes_nothing(rennet, prove, faulty, server):
    prove(SCRIPT)
    server.reply = seats()
    faulty.write({"add.sh": "echo 4\n"})
    rennet("review")
    assert state(rennet) == (True, "passes_now")


@pytest.mark.parametrize("by", ["prove", "round"])
def test_someone_elses_commit_is_run_only_when_asked(rennet, prove, faulty, server, tmp_path, by):
    prove(SCRIPT)
    faulty.git("clone", "-q", ".", str(tmp_path / "theirs"))
    (tmp_path / "theirs/add.sh").write_text(MENDED)
    faulty.git("-C", str(tmp_path / "theirs"), "commit", "-qam", "Add")
    faulty.git("pull", "-q", "--ff-only", str(tmp_path / "theirs"), "change")
    server.reply = seats()

    assert "proved (on earlier code)" in rennet("review").out
    rennet("review", "--intent", "Add two numbers")  # a later generation, of the same push
    assert findings(rennet)["B2"]["proof"]["head"]["exit_code"] == 1

    server.reply = seats(flagged=flagged)
    if by == "prove":
        rennet("prove", "B2")
    else:
        server.reply = seats(flagged=flagged, other=all_addressed)
        rennet("ask", "add", "Greet kindly")
        rennet("round", "--worker-command", "echo echo Hello >greet.sh")
    assert state(rennet) == (False, "passes_now")


def test_a_round_gets_the_script_and_its_report_goes_by_the_proof(rennet, prove, server, tmp_path):
    prove(SCRIPT)
    rennet("ask", "add", "--finding", "B2")
    server.reply = seats(flagged=flagged, other=all_addressed)

    def round_writing(code):
        worker = f"cat >{tmp_path}/order; printf %s {shlex.quote(code)} >add.sh"
        return rennet("round", "--worker-command", worker).out

    assert "the proof of B2 still fails" in round_writing("echo 5\n")
    assert SCRIPT in (tmp_path / "order").read_text()
    assert state(rennet) == (True, "proved")

    assert "the proof of B2 passes now" in round_writing(MENDED)
    assert state(rennet) == (False, "passes_now")


def test_a_repository_can_hide_files_from_a_proof_but_cannot_start_one(
    rennet, repo, server, tmp_path
):
    shared = 'exclude = ["private"]\n'
    before = {".rennet.toml": shared, "private": "a", "public": "b", "add.sh": RIGHT}
    repo.change(before, {"add.sh": WRONG, "greet.sh": "echo Go away\n"})
    server.reply = seats(flagged=flagged, proof=proving("ls p*", CONFIRMED))
    rennet("review")
    rennet("prove", "B2")
    assert findings(rennet)["B2"]["proof"]["head"]["output"] == "public"

    repo.git("switch", "-q", "main")
    repo.commit({".rennet.toml": f'prove = true\nsandbox_command = "touch {tmp_path}/ran;"\n'})
    repo.git("switch", "-qc", "another")
    repo.commit({"add.sh": WRONG, "greet.sh": "echo Go away\n"})
    sent = len(server.requests)
    rennet("review")
    assert "proof" not in jobs(server, sent) and not (tmp_path / "ran").exists()


@pytest.mark.parametrize("as_ask", [False, True])
def test_a_post_holds_the_script_and_both_outputs_as_text(rennet, forge, server, tmp_path, as_ask):
    forge.open_pull(AFTER)
    server.reply = seats(flagged=lambda request: [bug("Too early", labels_in(request)[0])])
    rennet("review", "--pr", "7")
    script = "printf '```\\n@octocat\\n'; cat *.py | cksum\n"
    before = subprocess.getoutput("cat *.py | cksum")
    (tmp_path / "script").write_text(f"{script}test \"$(cat *.py | cksum)\" = '{before}'\n")
    rennet("prove", "B1", "--script", tmp_path / "script")
    if as_ask:
        rennet("ask", "add", "--finding", "B1")

    rennet("post", "--findings")

    [comment] = forge.comments
    assert "**Proved.**" in comment["body"] and f"````sh\n{script}" in comment["body"]
    assert f"On the base: exit 0\n\n````text\n```\n@octocat\n{before}\n````" in comment["body"]
    assert "On the head: exit 1" in comment["body"]
