"""No code, comment, prompt or wording outside a forge's own package names that forge."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
NAMES = {
    "github": r"github|\bgh\b|\bGH_|refs/pull",
    "gitlab": r"gitlab|\bglab|merge[ _-]request",
}
FACTS_ABOUT_REPOSITORIES = re.compile(
    r"\.github/|\.gitlab-ci|github\|gitea|git-lfs\.github\.com"  # paths and formats of files
    r"|cursor\|github"  # folders of rule files
    r"|\"git(hub|lab)\"|Git(Hub|Lab) token|github_pat_"  # kinds of credential
    r"|\(gh\|vscode\)|\(\?<=gh\)"  # a git setting; a reference to break in Markdown
)
"""These are true of a repository on any forge, or on none."""


def mentions(forge, files):
    texts = ((path, FACTS_ABOUT_REPOSITORIES.sub("", path.read_text())) for path in files)
    return [str(path) for path, text in texts if re.search(NAMES[forge], text, re.IGNORECASE)]


@pytest.mark.parametrize("forge", NAMES)
def test_only_its_own_package_and_the_list_of_forges_name_a_forge(forge):
    source = ROOT / "rennet_tui"
    own = {*source.glob(f"forge/{forge}/*.py"), source / "forge/registry.py"}
    files = {*source.rglob("*.py"), *ROOT.glob("prompts/*.md")}

    assert mentions(forge, files - own) == []
    assert len(mentions(forge, own)) > 2
