"""Real git repositories for tests."""

import os
import re
import subprocess
from pathlib import Path

GIT = ("git", "-c", "maintenance.auto=false")  # a commit, fetch or merge starts no second process

_built = {}


def files_in(folder):
    """The bytes and mode of each file in a folder by relative path, and None for each folder."""
    found = {}
    for parent, folders, files in os.walk(folder):
        inside = parent[len(str(folder)) :]
        found |= {f"{inside}/{name}": None for name in folders}
        for name in files:
            path = Path(parent, name)
            found[f"{inside}/{name}"] = path.read_bytes(), path.stat().st_mode & 0o777
    return found


def copy_or_build(folder, recipe, build):
    """Calls `build`, or copies what it made of a folder with the same files under this `recipe`.

    Most tests start from one of a few repositories, which are much quicker to copy than to make
    with git. Returns whether it copied.
    """
    before = files_in(folder)
    variables = {k: v.replace(str(folder), "") for k, v in os.environ.items() if k[:4] == "GIT_"}
    has_settings = Path("~/.gitconfig").expanduser().exists()
    key = repr((recipe, sorted(before.items()), sorted(variables.items())))
    if has_settings or _built.get(key) is None:
        build()
        if not has_settings:  # most recipes come up only once, so the first result is not kept
            _built[key] = files_in(folder) if key in _built else None
        return False
    for name, file in _built[key].items():
        if name in before and before[name] == file:
            continue
        path = Path(f"{folder}{name}")
        if file is None:
            path.mkdir()
        else:
            path.write_bytes(file[0])
            path.chmod(file[1])
    return True


class Repo:
    def __init__(self, path, branch="main"):
        self.path = Path(path)
        self.path.mkdir(parents=True, exist_ok=True)

        def init():
            self.git("init", "-qb", branch)
            for sample in self.path.glob(".git/hooks/*.sample"):
                sample.unlink()

        if any(self.path.iterdir()):
            init()
        else:
            copy_or_build(self.path, ("init", branch), init)

    def set_up(self, recipe, build):
        """Calls `build` to make the first commits, or copies those that this `recipe` made."""
        if (self.path / ".git/index").exists() or len(list(self.path.iterdir())) > 1:
            build()
        elif copy_or_build(self.path, recipe, build):
            self.refresh_index()
        return self

    def refresh_index(self):
        """Records the copied files' times in the index, as making them with git would have."""
        self.git("update-index", "--refresh")

    def git(self, *words):
        ran = subprocess.run([*GIT, *words], cwd=self.path, capture_output=True, text=True)
        assert ran.returncode == 0, ran.stderr
        return ran.stdout.strip()

    def write(self, files):
        """Text or bytes by path. None deletes the file."""
        for name, content in files.items():
            path = self.path / name
            if content is None:
                path.unlink()
                continue
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def commit(self, files, message="Change things"):
        self.write(files)
        self.git("add", "-A")
        said = self.git("-c", "core.abbrev=no", "commit", "--allow-empty", "-m", message)
        return re.search(r" ([0-9a-f]{40,})\] ", said)[1]

    def change(self, before, after, message="Change things"):
        """Commits `before` here, then `after` on a new branch, `change`."""

        def build():
            self.commit(before, "Start")
            self.git("switch", "-qc", "change")
            self.commit(after, message)

        return self.set_up((before, after, message), build)
