"""Which package may import which."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import rennet_tui

PACKAGE = Path(rennet_tui.__file__).parent
MAY_IMPORT = {
    "review": set(),
    "changes": {"review"},
    "seats": {"review", "changes"},
    "store": {"review"},
    "forge": {"review", "changes"},
    "engine": {"review", "changes", "seats", "store", "forge"},
    "ui": {"engine", "review"},
    "cli": {"engine", "review", "ui"},
}
IO_MODULES = {"os", "io", "pathlib", "subprocess", "sqlite3", "socket", "asyncio", "threading"}


def imports(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def trespasses(layer, source):
    def is_allowed(first, second="", *_):
        if first == "rennet_tui":
            return second not in MAY_IMPORT or second in {layer, *MAY_IMPORT[layer]}
        if layer == "review":
            return first == "pydantic" or first in sys.stdlib_module_names - IO_MODULES
        return layer == "ui" or first != "textual"

    return [name for name in imports(source) if not is_allowed(*name.split("."))]


@pytest.mark.parametrize("layer", MAY_IMPORT)
def test_a_package_imports_only_what_it_may(layer):
    found = {
        path.name: trespasses(layer, path.read_text()) for path in (PACKAGE / layer).rglob("*.py")
    }
    assert len(found) > 1
    assert {name: wrong for name, wrong in found.items() if wrong} == {}


@pytest.mark.parametrize(
    ("layer", "source"),
    [
        ("ui", "def late():\n    from rennet_tui.store import log"),
        ("store", "from rennet_tui import engine"),
        ("review", "import subprocess"),
        ("engine", "import textual.app"),
    ],
)
def test_a_wrong_import_is_caught(layer, source):
    assert len(trespasses(layer, source)) == 1


@pytest.mark.parametrize("module", ["rennet_tui.ui.launch", "rennet_tui.cli.main"])
def test_starting_up_loads_no_slow_library(module):
    script = f"import sys, {module}; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert module in loaded
    assert not loaded & {"anthropic", "git", "genai_prices", "ast_grep_py", "tomlkit"}
