"""The import contracts catch what they should, and starting up imports little."""

import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from rennet_tui.engine import api

ROOT = Path(__file__).parents[1]
WRONG_IMPORTS = {
    "layers": {"changes/upward.py": "import rennet_tui.engine"},
    "store": {"seats/storing.py": "from rennet_tui.store import log"},
    "one-door": {"ui/side_door.py": "def late():\n    from rennet_tui.engine import session"},
    "no-cycles": {
        "cli/hen.py": "import rennet_tui.cli.egg",
        "cli/egg.py": "if TYPE_CHECKING:\n    import rennet_tui.cli.hen",
    },
    "textual": {"engine/drawing.py": "import textual.app"},
    "pure-review": {"review/running_programs.py": "import subprocess"},
}


def test_each_contract_catches_a_wrong_import(tmp_path):
    shutil.copytree(
        ROOT / "rennet_tui", tmp_path / "rennet_tui", ignore=shutil.ignore_patterns("__pycache__")
    )
    settings = Path(shutil.copy(ROOT / "pyproject.toml", tmp_path))
    for files in WRONG_IMPORTS.values():
        for path, source in files.items():
            (tmp_path / "rennet_tui" / path).write_text(source)

    lint = [Path(sys.executable).with_name("lint-imports"), "--no-cache"]
    report = subprocess.run(lint, cwd=tmp_path, capture_output=True, text=True).stdout

    contracts = tomllib.loads(settings.read_text())["tool"]["importlinter"]["contracts"]
    assert {contract["id"] for contract in contracts} == set(WRONG_IMPORTS)
    assert re.search(rf"Contracts: 0 kept, {len(contracts)} broken", report), report


def test_every_name_of_the_api_loads_and_no_other():
    names = dir(api)

    assert {"add_ask", "Session", "prepare_post"} <= set(names)
    assert all(callable(getattr(api, name)) for name in names)
    assert not hasattr(api, "emit")


@pytest.mark.parametrize("module", ["rennet_tui.ui.launch", "rennet_tui.cli.main"])
def test_starting_up_loads_no_slow_library(module):
    script = f"import sys, {module}; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert module in loaded
    assert not loaded & {"anthropic", "git", "genai_prices", "ast_grep_py", "tomlkit"}
