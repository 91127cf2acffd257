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

WORKFLOW = Path(__file__).parents[2] / "docs" / "github-workflow.yml"


def run_step(name, **variables):
    script = re.search(rf"name: {name}\n.*?run: \|\n(.*?)\n\n", WORKFLOW.read_text(), re.DOTALL)[1]
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = {**os.environ, "PATH": path, **variables}
    return subprocess.run(["bash", "-ec", textwrap.dedent(script)], env=environment).returncode


def test_a_forks_run_has_no_key_and_still_gives_sarif_and_a_summary(forge, repo, tmp_path):
    head = forge.open_pull(AFTER | {"other.py": "<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs\n"})
    forge.viewer = None
    repo.git("fetch", "-q", "origin", head)
    repo.git("switch", "-q", "--detach", head)
    summary = tmp_path / "summary.md"
    runner = {"PULL": "7", "RUNNER_TEMP": str(tmp_path), "GITHUB_STEP_SUMMARY": str(summary)}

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
