"""The manual's examples run, and its links lead somewhere."""

import os
import re
import shlex
import shutil
from contextlib import redirect_stdout
from pathlib import Path

import pytest

from rennet_tui.cli.arguments import COMMANDS
from rennet_tui.engine.settings.config_file import load_settings
from rennet_tui.review.settings import Settings
from tests.replies import bug, item, labels_in, seats

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
RETRY = "".join(f"step_{n} = {n}\n" for n in range(1, 61))
BEFORE = {"queue/retry.py": RETRY, "README.md": "# Queue\n"}
AFTER = {"queue/retry.py": RETRY.replace("step_2 ", "later ").replace("step_42 ", "timer ")}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def commands(page):
    lines = [line for block in blocks(page, "sh") for line in block.splitlines()]
    each = [part for line in lines if line.startswith("rennet") for part in line.split(" && ")]
    return [shlex.split(command, comments=True)[1:] for command in each]


@pytest.mark.parametrize("page", [p for p in PAGES if commands(p)], ids=lambda page: page.name)
def test_a_pages_commands_run_in_order(page, rennet, repo, server, request, tmp_path, monkeypatch):
    if "prove" in str(commands(page)) and not shutil.which("bwrap"):
        pytest.skip("needs bubblewrap")
    if "'--pr'" in str(commands(page)):
        forge = request.getfixturevalue("forge")
        forge.open_pull(BEFORE | AFTER)
        repo.git("switch", "-qc", "change")
        repo.commit(BEFORE)
    else:
        repo.change(BEFORE, AFTER)
    agent = tmp_path / "my-agent"
    agent.write_text("#!/bin/sh\necho 'done = True' >> queue/retry.py\n")
    agent.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("EDITOR", "true")
    server.reply = seats(
        flagged=lambda r: [bug("Late", h, severity="low") for h in labels_in(r)[:1]],
        proof=[item("test", "A script", text="true")],
    )
    rennet("review")
    for words in commands(page):
        if not words or words[0] not in COMMANDS:
            words = ["review", *words]  # what opens the screen takes the same arguments
        if ">" in words:
            with Path(words[-1]).open("w") as file, redirect_stdout(file):
                ran = rennet(*words[:-2])
        else:
            ran = rennet(*words)
        assert ran.code == 0, f"rennet {shlex.join(words)}\n{ran.err}"


def test_the_example_settings_are_valid_and_every_setting_is_listed(home):
    examples = [block for page in PAGES for block in blocks(page, "toml")]
    assert examples
    for text in examples:
        (home / "config.toml").write_text(text)
        assert load_settings() != Settings() or "[repo." in text
    first_cells = re.findall(r"^\| (`.*?`) \|", (ROOT / "docs/settings.md").read_text(), re.M)
    assert set(re.findall(r"`(\w+)`", " ".join(first_cells))) == set(Settings.model_fields)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for path, heading in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / (path or page.name)
        assert target.exists()
        titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
        assert not heading or heading in [title.lower().replace(" ", "-") for title in titles]
