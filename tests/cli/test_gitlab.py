"""What is particular to GitLab, through the real `glab`."""

import json
import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from rennet_tui.engine.pulls import posting
from rennet_tui.forge.addresses import Address
from rennet_tui.forge.gitlab.client import Glab
from rennet_tui.forge.gitlab.forge import GitLab
from rennet_tui.forge.protocol import RefusedPlaceError
from rennet_tui.forge.remotes import credential_setting
from tests.pulls import AFTER
from tests.servers.forge import TOKEN
from tests.servers.gitlab import HOST, REPOSITORY

pytestmark = pytest.mark.parametrize("forge", ["gitlab"], indirect=True)

JOB = Path(__file__).parents[2] / "docs" / "gitlab-ci.yml"
REVIEW = ("review", "--pr", "7", "--model", "none", "--format", "json")


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(posting, "sleep", lambda seconds: None)


def test_no_text_runs_a_quick_action_and_a_suggestions_code_is_unchanged(rennet, forge):
    forge.open_pull(AFTER | {"long.py": "a = 1\n" * 150})
    general = forge.comment(None, None, "Is this still wanted?")
    assert rennet(*REVIEW).json["pull"]["threads"][0]["path"] is None
    rennet(
        "ask", "add", "retry.py:10", "/Approve\n/api/jobs is fine\n```suggestion\n/close\n\tb\n```"
    )
    rennet("ask", "add", "long.py:1-102", "```suggestion\na = 2\n```")
    rennet("reply", general["id"], "Yes\r\n\r/merge\r\n")

    assert rennet("post", "--body", ">>>\n```\n>>>\n/label ~bug").code == 0

    assert not forge.commands and [comment["body"] for comment in forge.comments[1:]] == [
        "\\/Approve\n/api/jobs is fine\n ```suggestion:-0+0\n /close\n \tb\n ```",
        "```\na = 2\n```",  # GitLab would apply it to only 101 of the lines
        "Yes\n\\/merge\n",
    ]
    notes = f"projects/{REPOSITORY.replace('/', '%2F')}/merge_requests/7/notes"
    Glab(Address(HOST, REPOSITORY)).call(notes, "POST", {"body": "/merge"})
    assert forge.commands == ["merge"]


def test_the_server_refuses_a_position_that_is_not_a_row_of_the_diff(rennet, forge):
    forge.open_pull(AFTER)
    rennet(*REVIEW)
    rennet("ask", "add", "retry.py:9", "On an unchanged line")
    [request] = rennet("post", "--dry-run", "--format", "json").json["requests"]
    glab, body = Glab(Address(HOST, REPOSITORY)), request["body"]

    for wrong in ({"old_line": None}, {"new_line": 10}, {"base_sha": forge.head()}):
        with pytest.raises(RefusedPlaceError):
            glab.call(request["path"], "POST", body | {"position": body["position"] | wrong})
    assert glab.call(request["path"], "POST", body).status == 201


def test_a_stance_that_gitlab_refuses_is_said_and_the_asks_still_go_once(rennet, forge):
    forge.open_pull(AFTER)
    rennet(*REVIEW)
    rennet("ask", "add", "retry.py:10", "Cancel it")
    forge.may_review = False

    assert "Add yourself as a reviewer" in rennet("post", "--request-changes").complaint
    assert "does not let you approve" in rennet("post", "--approve").complaint
    forge.may_review = True
    forge.push({"new.py": "a = 1\n"})
    assert "only of the latest commit" in rennet("post", "--approve").complaint
    assert rennet("post", "--request-changes").code == 0

    assert len(forge.comments) == 1 and forge.reviews[-1]["body"].startswith("Changes requested.")


def test_jobs_come_from_the_heads_pipeline_and_from_a_failed_child(rennet, forge):
    def checks():
        return {check["name"]: check["state"] for check in rennet(*REVIEW).json["pull"]["checks"]}

    forge.open_pull(AFTER)
    forge.check("flaky", "failure", "boom")
    forge.runs[-1]["allowed"] = True
    child = {"id": 51, "project_id": 1}
    forge.bridges.append(
        {"id": 1, "name": "docs", "status": "failed", "downstream_pipeline": child}
    )
    forge.child_jobs.append({"id": 2, "name": "links", "status": "failed"})
    expected = {"docs": "failed", "docs / links": "failed", "flaky (allowed to fail)": "skipped"}

    assert checks() == expected
    forge.pipeline_ref = "refs/merge-requests/7/merge"
    forge.push({"new.py": "a = 1\n"})
    assert rennet("threads").out.count("✗") == 2  # the review is still of the earlier head
    assert checks() == {}


def test_a_token_for_the_default_host_or_for_none_reaches_no_other(rennet, forge, monkeypatch):
    forge.open_pull(AFTER)
    monkeypatch.setenv("GITLAB_TOKEN", "dummy-for-the-default-host")
    assert rennet(*REVIEW).code == 0 and set(forge.tokens) == {TOKEN}

    forge.tokens.clear()
    forge.sign_in({HOST: ""}, settings="token: dummy-for-no-host\n")
    monkeypatch.delenv("GITLAB_TOKEN")
    assert "not signed in" in rennet("review", forge.pulls[7]["html_url"]).complaint
    assert not forge.tokens


def test_git_gets_the_token_for_the_forges_host_alone(forge, monkeypatch):
    monkeypatch.setenv("GITLAB_HOST", HOST)
    monkeypatch.setenv("GITLAB_TOKEN", "dummy-in-the-environment")
    monkeypatch.setenv("GIT_TERMINAL_PROMPT", "0")
    address = Address(HOST, REPOSITORY)
    fill = ["git", "-c", credential_setting(GitLab(Path.cwd(), address), address)]

    def credentials(host):
        asked = f"url=https://{host}/{REPOSITORY}.git\n\n".encode()
        return subprocess.run(
            [*fill, "credential", "fill"], input=asked, capture_output=True
        ).stdout

    assert b"username=oauth2\npassword=dummy-in-the-environment" in credentials(HOST)
    assert b"password" not in credentials("other.example.test")


def test_an_installation_on_a_port_and_under_a_path_is_reached(rennet, forge, repo, monkeypatch):
    head = forge.open_pull(AFTER)
    repo.git("fetch", "-q", "origin", head)
    forge.subfolder, root = "/code", f"http://{forge.address}/code"
    forge.pulls[7]["html_url"] = f"{root}/{REPOSITORY}/-/merge_requests/7"
    variables = {"GITLAB_HOST": root, "GITLAB_TOKEN": TOKEN, "GITLAB_REPO": REPOSITORY}
    for name, value in (variables | {"API_PROTOCOL": "http"}).items():
        monkeypatch.setenv(name, value)

    pull = rennet(*REVIEW).json["pull"]

    assert pull["head"] == head and not pull["troubles"]


@pytest.mark.parametrize("token", [TOKEN, ""])
def test_the_documented_job_writes_a_code_quality_report(forge, repo, token):
    head = forge.open_pull(AFTER | {"other.py": "a\n<<<<<<< ours\nb\n=======\nc\n>>>>>>> theirs\n"})
    repo.git("fetch", "-q", "origin", head)
    repo.git("switch", "-q", "--detach", head)
    script = re.search(r"  script:\n    - \|\n(.*?)\n  artifacts", JOB.read_text(), re.DOTALL)[1]
    runner = {
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
        "RENNET_HOME": str(repo.path / ".git/rennet"),
        "GITLAB_HOST": f"https://{HOST}",
        "GITLAB_TOKEN": token,
        "CI_COMMIT_SHA": head,
        "CI_MERGE_REQUEST_DIFF_BASE_SHA": forge.git("rev-parse", "main"),
        "CI_MERGE_REQUEST_PROJECT_URL": forge.web,
        "CI_MERGE_REQUEST_IID": "7",
    }

    ran = subprocess.run(["bash", "-ec", textwrap.dedent(script)], env=os.environ | runner)

    conflict, unread = json.loads(Path("rennet-quality.json").read_text())
    assert conflict.keys() == {"description", "check_name", "fingerprint", "severity", "location"}
    assert conflict["location"] == {"path": "other.py", "lines": {"begin": 2}}
    assert (conflict["severity"], unread["check_name"]) == ("blocker", "rennet/incomplete-review")
    assert ran.returncode == 1 and "VERDICT: FIX" in Path("rennet-review.md").read_text()
    assert bool(forge.requests) == bool(token) and not forge.asked("POST")
