"""The documented workflow's own steps, run as a runner runs them."""

import json
import os
import re
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from tests.pulls import AFTER
from tests.replies import seats

WORKFLOW = Path(__file__).parents[2] / "docs" / "github-workflow.yml"


def run_step(name, **variables):
    script = re.search(rf"name: {name}\n.*?run: \|\n(.*?)\n\n", WORKFLOW.read_text(), re.DOTALL)[1]
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = {**os.environ, "PATH": path, **variables}
    return subprocess.run(["bash", "-ec", textwrap.dedent(script)], env=environment).returncode


@pytest.fixture
def runner(tmp_path):
    """The variables that a runner gives each step."""
    if not shutil.which("jq"):
        pytest.skip("needs jq")
    files = {"GITHUB_STEP_SUMMARY": "summary.md", "GITHUB_OUTPUT": "output"}
    return {"PULL": "7", "RUNNER_TEMP": str(tmp_path)} | {
        name: str(tmp_path / file) for name, file in files.items()
    }


@pytest.mark.parametrize("has_key", [True, False])
def test_a_clean_run_passes_and_only_a_complete_one_is_uploaded(forge, server, runner, has_key):
    forge.open_pull(AFTER)
    server.reply = seats()

    assert run_step("Review", **runner, **{} if has_key else {"ANTHROPIC_API_KEY": ""}) == 0
    assert run_step("Write the job summary", **runner) == 0

    assert Path(runner["GITHUB_OUTPUT"]).read_text() == f"complete={json.dumps(has_key)}\n"
    upload = WORKFLOW.read_text().partition("name: Upload the findings")[2]
    assert re.search(r"if: .* && steps.summary.outputs.complete == 'true' }}", upload)


def test_a_forks_run_has_no_key_and_still_gives_sarif_and_a_summary(forge, repo, tmp_path, runner):
    head = forge.open_pull(AFTER | {"other.py": "<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs\n"})
    forge.viewer = None
    repo.git("fetch", "-q", "origin", head)
    repo.git("switch", "-q", "--detach", head)
    summary = tmp_path / "summary.md"

    assert run_step("Review", ANTHROPIC_API_KEY="", **runner) == 1
    assert run_step("Write the job summary", **runner) == 0

    [result] = json.loads((tmp_path / "rennet.sarif").read_text())["runs"][0]["results"]
    assert result["level"] == "error" and "VERDICT: FIX" in summary.read_text()
    assert not forge.asked("POST")


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
def test_actionlint_accepts_it():
    def lint(text):
        return subprocess.run(["actionlint", "-"], input=text, text=True).returncode

    assert lint(WORKFLOW.read_text()) == 0
    assert lint(WORKFLOW.read_text().replace("steps.store", "steps.nothing")) == 1
