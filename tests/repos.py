"""Real git repositories for tests."""

import re
import subprocess
from pathlib import Path

GIT = ("git", "-c", "maintenance.auto=false")  # a commit, fetch or merge starts no second process


class Repo:
    def __init__(self, path, branch="main"):
        self.path = Path(path)
        self.path.mkdir(parents=True, exist_ok=True)
        self.git("init", "-qb", branch)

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
        self.commit(before, "Start")
        self.git("switch", "-qc", "change")
        self.commit(after, message)
        return self
