"""Real changes to measure on: two releases of a public package, as branches `main` and `change`."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from platformdirs import user_cache_path

from tests.repos import Repo

RELEASES = {
    "requests": ("requests", "2.32.3", "2.32.4"),
    "commander": ("npm:commander", "11.1.0", "12.0.0"),
    "httpx": ("httpx", "0.27.2", "0.28.0"),
    "click": ("click", "8.1.7", "8.2.0"),
    "pydantic": ("pydantic", "2.8.2", "2.10.0"),
    "django": ("django", "3.2", "5.1"),
    "networkx": ("networkx", "3.1", "3.4.2"),
    "cachetools": ("cachetools", "5.3.3", "5.5.2"),
    "webpack": ("npm:webpack", "5.75.0", "5.97.1"),
}
CACHE = Path(os.environ.get("RENNET_BENCHMARKS") or user_cache_path("rennet-benchmarks"))


def real_change(name):
    """The repository of one of `RELEASES`. It is kept between runs: clone it before editing."""
    return between(*RELEASES[name])


def between(package, old, new):
    """`package` is on PyPI, or on npm with the prefix `npm:`. None of its code is run."""
    folder = CACHE / f"{package.removeprefix('npm:').replace('/', '-')}-{old}-{new}"
    if not folder.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        repo = Repo(tempfile.mkdtemp(dir=CACHE))
        repo.git("config", "user.name", "Benchmark")
        repo.git("config", "user.email", "benchmark@example.invalid")
        _release(repo, package, old)
        repo.git("switch", "-qc", "change")
        repo.git("rm", "-rq", ".")
        _release(repo, package, new)
        repo.path.rename(folder)
    return folder


def clone(source, folder):
    """A copy to edit, with both branches and `change` checked out."""
    subprocess.run(["git", "clone", "-q", "-b", "change", source, folder], check=True)
    subprocess.run(["git", "-C", folder, "branch", "-q", "main", "origin/main"], check=True)
    subprocess.run(["git", "-C", folder, "remote", "remove", "origin"], check=True)
    return Path(folder)


def _release(repo, package, version):
    if package.startswith("npm:"):
        fetch, kind = ["npm", "pack", "--ignore-scripts", f"{package[4:]}@{version}"], "gztar"
    else:
        pip = [sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary=:all:"]
        fetch, kind = [*pip, f"{package}=={version}"], "zip"
    with tempfile.TemporaryDirectory() as downloads:
        fetched = subprocess.run(fetch, cwd=downloads, capture_output=True, text=True)
        if fetched.returncode:
            sys.exit(f"Could not fetch {package} {version}:\n{fetched.stderr}")
        [archive] = Path(downloads).iterdir()
        shutil.unpack_archive(archive, repo.path, kind)
    for packaging in repo.path.glob("*.dist-info"):
        shutil.rmtree(packaging)
    repo.commit({}, f"Release {version}")
