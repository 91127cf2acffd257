"""`.rennet.toml`, a repository's section in `config.toml`, and spend by repository."""

import pytest

from tests.repos import Repo

CHECK = 'check_command = "echo {} >> ../ran"\n'
EDIT = {"a.py": "a = 2\n"}


def ran(repo):
    file = repo.path.parent / "ran"
    return file.read_text().split() if file.exists() else []


def test_the_teams_paths_add_to_the_users_and_a_section_wins(repo, server, rennet, home):
    team = '\ufeffexclude = ["b.py"]\r\nnoise = ["gen/**"]\r\nsensitive = ["a.py"]\r\n'
    repo.change(
        {".rennet.toml": team}, dict.fromkeys(("a.py", "b.py", "c.py", "gen/d.py"), "x = 1\n")
    )
    (home / "config.toml").write_text('exclude = ["c.py"]\n')
    shown = rennet("review", "--format", "json")
    assert [file["path"] for file in shown.json["files"]] == ["a.py", "gen/d.py"]
    assert all(text in shown.out for text in ("Listed as noise", "Sensitive path", "NEEDS_HUMAN"))
    assert '["b.py"], from .rennet.toml' in rennet("doctor").out
    (home / "config.toml").write_text(f'[repo."{repo.path}"]\nexclude = ["a.py"]\nmodel = "none"\n')
    planned = rennet("plan", "--format", "json").json
    assert (planned["files"], planned["seats"]) == (3, [])
    told = rennet("doctor").out
    assert "config.toml:2 (the section for" in told and "b.py" not in told


def test_it_chooses_no_model_address_worker_or_budget(repo, server, rennet):
    team = 'model = "none"\nlocal_url = "x"\nworker_command = "true"\nbudget = 0.0001\n'
    repo.change({".rennet.toml": team}, EDIT)
    shown = rennet("review")
    assert "READY" in shown.out and "cannot set model, local_url, worker_command" in shown.err


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('Exlude = ["a"]', "did you mean exclude"),
        ('[review]\nexclude = ["a"]', "did you mean exclude"),
        ('exclude = "a"', "should be a list"),
        ("exclude = [", "not valid TOML"),
    ],
)
def test_a_damaged_file_is_refused_but_its_fix_can_be_reviewed(repo, server, rennet, text, cause):
    repo.change({".rennet.toml": text}, EDIT)
    refused = rennet("review")
    assert refused.code == 2 and cause in refused.complaint and not server.requests
    repo.commit({".rennet.toml": 'exclude = ["a"]'})
    assert "NEEDS_HUMAN" in rennet("review").out


def test_a_teams_command_runs_only_once_accepted_and_again_when_it_changes(repo, rennet):
    repo.change({".rennet.toml": CHECK.format("one")}, {".rennet.toml": CHECK.format("own")})
    check = ("review", "--model", "none", "--check")
    refused = rennet(*check)
    assert refused.code == 2 and "echo one" in refused.complaint
    rennet("ask", "add", "Add a file")
    assert "echo one" in rennet("round", "--model", "none", "--worker-command", "touch b").err
    assert ran(repo) == []
    assert "echo one" in rennet(*check, "--accept-command").err
    rennet(*check)
    assert ran(repo) == ["one", "one"]
    repo.git("switch", "-q", "main")
    repo.commit({".rennet.toml": CHECK.format("two")})
    repo.commit(EDIT)
    assert "echo two" in rennet(*check).complaint and ran(repo) == ["one", "one"]


def test_a_section_follows_its_repository_and_no_other(repo, rennet, home, tmp_path, monkeypatch):
    repo.change({".rennet.toml": CHECK.format("team")}, EDIT)
    other = Repo(tmp_path / "repo2").change({"a.py": ""}, EDIT)
    (home / "config.toml").write_text(
        f'model = "none"\n[repo."{repo.path}"]\n' + CHECK.format("own")
    )
    repo.git("worktree", "add", "-qb", "beside", "../beside")
    monkeypatch.chdir(tmp_path / "beside")
    rennet("review", "--check")
    monkeypatch.chdir(other.path)
    assert "No check is set" in rennet("review", "--check").complaint
    stored = rennet("ask", "add", "Add a file", "--format", "json").json["review_id"]
    monkeypatch.chdir(repo.path)
    rennet("round", "--review", stored, "--worker-command", "touch b")
    assert (other.path / "b").exists() and ran(repo) == ["own"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [("[repo.shop]\nwrap = true", "full path"), ('[repo."/x"]\nwarp = true', ":2: warp: no such")],
)
def test_a_wrong_section_is_refused(repo, rennet, home, text, cause):
    (home / "config.toml").write_text(text)
    assert cause in rennet("plan").complaint


def test_usage_by_repository_joins_its_worktrees(repo, server, rennet, tmp_path, monkeypatch):
    repo.change({"a.py": ""}, EDIT).git("worktree", "add", "-qb", "beside", "../beside")
    other = Repo(tmp_path / "other").change({"a.py": ""}, {"b.py": "b = 1\n"})
    for folder in (repo.path, tmp_path / "beside", other.path):
        monkeypatch.chdir(folder)
        rennet("review", "--fresh")
    rows = rennet("usage", "--by", "repo", "--format", "json").json["by_repo"]
    assert sorted(row["name"] for row in rows) == [str(other.path), str(repo.path)]


@pytest.mark.parametrize("name", [".Rennet.toml", ".RENNET.TOML"])
def test_the_file_counts_in_any_letter_case(repo, server, rennet, name):
    repo.change({name: 'exclude = ["b.py"]\n'}, EDIT | {"b.py": "b = 1\n"})
    assert [file["path"] for file in rennet("review", "--format", "json").json["files"]] == ["a.py"]
    repo.write({name: "exclude = []\n"})
    assert "NEEDS_HUMAN" in rennet("review").out
    assert "The checkout's copy counts once" in rennet("doctor").out
