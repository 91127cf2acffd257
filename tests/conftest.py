"""Every test gets an empty home, a fixed git identity and clock, and no provider variable."""

import gc
import itertools
import os
import shutil
import ssl

import pytest
from hypothesis import settings
from hypothesis.internal.conjecture import providers

from rennet_tui.changes.secrets import credentials
from rennet_tui.seats import retries
from tests.pulls import BEFORE
from tests.repos import Repo, copy_or_build
from tests.servers.github import GitHubServer
from tests.servers.gitlab import GitLabServer
from tests.servers.messages import MessagesServer

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
# Hypothesis also draws on the literals in each module loaded so far, and has no setting for that.
# The examples would then depend on which tests the same process ran before.
providers._get_local_constants = lambda: providers._local_constants

OUTSIDE = (
    "ANTHROPIC_",
    "CLAUDE",
    "OPENAI_",
    "GEMINI_",
    "OPENROUTER_",
    "AWS_",
    "GOOGLE_",
    "CLOUD_ML_",
    "CODEX_",
    "RENNET_",
    "GIT_",
    "GH_",
    "GITHUB_",
    "GITLAB_",
    "GLAB_",
    "XDG_",
    "NO_COLOR",
    "COLUMNS",
    "LINES",
    "SSL_CERT_",
)
YOUNG_OBJECTS = 500_000
"""Allocations between garbage collections within a test. Few tests make so many."""
_folder_numbers = itertools.count()


@pytest.hookimpl(wrapper=True, optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more than there are cores, since tests also wait for timers and the disk."""
    return (yield) + 1


def pytest_sessionstart():
    gc.set_threshold(YOUNG_OBJECTS)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup():
    """Collects the last test's garbage, and exempts what is left from every later collection.

    So the collector seldom looks at an object twice.
    """
    gc.collect()
    gc.freeze()


def pytest_sessionfinish():
    gc.freeze()


@pytest.fixture
def tmp_path(tmp_path_factory):
    """As pytest's, which lists all earlier tests' folders to find the next number."""
    return tmp_path_factory.mktemp(f"test{next(_folder_numbers)}", numbered=False)


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """The folder that holds `config.toml` and the store."""
    user = tmp_path_factory.mktemp(f"user{next(_folder_numbers)}", numbered=False)
    for name in [name for name in os.environ if name.startswith(OUTSIDE)]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(user))
    monkeypatch.setenv("RENNET_HOME", str(user / "rennet"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    # Certificates in a folder are read when needed. A bundle is parsed by every new HTTP client.
    monkeypatch.setenv("SSL_CERT_DIR", ssl.get_default_verify_paths().openssl_capath)
    # Without credentials, the clouds' libraries would ask a machine's metadata address for some.
    monkeypatch.setenv("NO_GCE_CHECK", "true")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "Test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.invalid")
        monkeypatch.setenv(f"GIT_{role}_DATE", "2026-01-01T00:00:00Z")
    monkeypatch.setattr(credentials, "known_values", set())
    (user / "rennet").mkdir()
    return user / "rennet"


@pytest.fixture
def repo(tmp_path, monkeypatch):
    """An empty repository, which is the working directory."""
    made = Repo(tmp_path / "repo")
    monkeypatch.chdir(made.path)
    return made


@pytest.fixture
def server(home, monkeypatch):
    """A scripted Messages API that the default model is pointed at. Retries do not wait."""
    monkeypatch.setattr(retries, "BACKOFF", (0.001,) * len(retries.BACKOFF))
    with MessagesServer() as started:
        for name, value in started.environment.items():
            monkeypatch.setenv(name, value)
        yield started


@pytest.fixture
def forge(request, repo, tmp_path, monkeypatch):
    """A forge for its real client, whose repository `repo` is a clone of. It has no pull request.

    It is GitHub, unless the test passes `gitlab` as this fixture's parameter.
    """
    kind = GitLabServer if getattr(request, "param", "") == "gitlab" else GitHubServer
    if not shutil.which(kind.program):
        pytest.skip(f"needs {kind.program}")
    with kind(tmp_path / "forge") as started:
        for name, value in started.environment.items():
            monkeypatch.setenv(name, value)

        def build():
            started.commit_to_main(BEFORE)
            started.clone_into(repo)

        if copy_or_build(tmp_path, kind.program, build):
            repo.refresh_index()
        yield started
