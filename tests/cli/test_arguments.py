"""Help, wrong calls, completion, and what stays out of start-up."""

import subprocess
import sys
from importlib.metadata import version
from typing import get_args

import pytest

from rennet_tui.cli.arguments import COMMANDS, SHELLS, USAGE_GROUPINGS
from rennet_tui.review.usage_report import Grouping

HEAVY = {"pydantic", "textual", "anthropic", "genai_prices", "pygments", "git", "asyncio"}


def loaded_by(*words):
    program = "import sys, rennet_tui.cli.main as m; m.main(sys.argv[1:]); print(*sys.modules)"
    ran = subprocess.run([sys.executable, "-c", program, *words], capture_output=True, text=True)
    return HEAVY & set(ran.stdout.splitlines()[-1].split())


def test_help_loads_no_library_and_show_only_pydantic(changed, rennet):
    rennet("review", "--model", "none")

    assert loaded_by("--help") == set()
    assert loaded_by("show") == {"pydantic"}


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_its_own_help(rennet, command):
    ran = rennet(command, "--help")

    assert ran.code == 0 and ran.out.startswith(f"usage: rennet {command} ")
    assert rennet("help", command).out == ran.out
    assert f"\n    {command}" in rennet("--help").out


def test_the_version_is_the_packages(rennet):
    assert rennet("--version").out == f"rennet {version('rennet-tui')}\n"


def test_usage_offers_every_grouping():
    assert get_args(Grouping) == USAGE_GROUPINGS


@pytest.mark.parametrize(
    ("words", "told"),
    [
        (["review", "no-such-ref"], "no-such-ref"),
        (["review", "--format", "xml"], "See `rennet review --help`"),
        (["review", "main", "change"], "unrecognized arguments: change"),
        (["review", "--staged", "main"], "Give one of them"),
        (["review", "--model", "other:a"], "--model: 'other:a' names no model"),
        (["review", "--budget", "lots"], "--budget: "),
        (["review", "--patch", "absent.diff"], "Cannot read the patch absent.diff"),
        (["review", "--evidence", "absent.log"], "Cannot read the evidence absent.log"),
        (["review", "--check"], "check_command"),
        (["review", "--second-opinion", "main..change"], "Put the target before"),
        (["review", "--second-opinion", "local"], "--second-opinion: 'local' names no model"),
        (["show"], "Run `rennet review`"),
        (["show", "--review", "abc"], "no stored review abc"),
        (["ask"], "See `rennet ask --help`"),
        (["ask", "add", "a.py:1"], "needs a text"),
        (["delete"], "Say which reviews"),
        (["delete", "abc", "--all"], "Say which reviews"),
        (["delete", "--older-than", "nan"], "not a number of days"),
        (["completion", "other"], "invalid choice"),
        (["main..change", "--format=json"], "--format is not for the screen"),
        ([], "use `rennet review`"),
    ],
)
def test_a_wrong_call_is_one_line_and_exit_2_and_costs_nothing(
    changed, server, rennet, words, told
):
    ran = rennet(*words)

    assert (ran.code, ran.out, server.requests) == (2, "", [])
    assert told in ran.complaint and "\n" not in ran.complaint


@pytest.mark.parametrize("command", ["review", "plan", "show"])
def test_outside_a_repository_the_remedy_is_named(tmp_path, monkeypatch, rennet, command):
    monkeypatch.chdir(tmp_path)

    ran = rennet(command)

    assert ran.code == 2 and "not in a git checkout" in ran.complaint


def test_a_fault_of_our_own_is_a_line_unless_debugging(monkeypatch, capsys):
    from rennet_tui.cli.main import main

    monkeypatch.setattr("rennet_tui.engine.stored.stored_reviews", lambda: 1 / 0)

    assert main(["list"]) == 3
    assert capsys.readouterr().err.count("\n") == 1
    monkeypatch.setenv("RENNET_DEBUG", "1")
    with pytest.raises(ZeroDivisionError):
        main(["list"])


@pytest.mark.parametrize("shell", SHELLS)
def test_each_shell_gets_the_commands_and_their_options(rennet, shell):
    script = rennet("completion", shell).out

    assert "withdraw" in script and "fail-on" in script


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("rev", "review"),
        ("--sta", "--staged"),
        ("show --format sa", "sarif"),
        ("ask w", "withdraw"),
    ],
)
def test_bash_completes(rennet, typed, offered):
    script = rennet("completion", "bash").out
    ask = f"COMP_WORDS=(rennet {typed}); COMP_CWORD={len(typed.split())}; _shtab_rennet"
    program = f'{script}\n{ask}; echo "${{COMPREPLY[@]}}"'

    ran = subprocess.run(["bash"], input=program, capture_output=True, text=True)

    assert ran.stdout.split() == [offered]


def test_doctor_gives_a_remedy_for_each_fault(home, monkeypatch, rennet):
    monkeypatch.setenv("PATH", str(home))
    (home / "config.toml").write_text("modle = 1")

    checks = {one["subject"]: one for one in rennet("doctor", "--format", "json").json["checks"]}
    text = rennet("doctor").out

    assert checks["store"]["ok"] and not checks["git"]["ok"]
    assert "did you mean model?" in checks["settings"]["detail"]
    assert all(one["remedy"] in text and one["remedy"] for one in checks.values() if not one["ok"])
