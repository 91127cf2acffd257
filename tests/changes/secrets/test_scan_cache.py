"""A later command scans only the texts that are new, and masks as much as the first did."""

import pytest

from rennet_tui.changes.secrets import credentials, scan_cache, scanner
from rennet_tui.engine import api
from tests.changes.captured import TOKEN
from tests.reviews import opened

PASSWORD = "Zr41-made!up"


@pytest.fixture
def command(repo, monkeypatch):
    """Opens the review as a new process would. Gives its diff, and all that was scanned."""
    repo.change(
        {".gitignore": ".env\n"},
        {"a.py": "plain = 1\n", "b.py": f'x = "{TOKEN}"\n', "c.py": f'y = "{PASSWORD}"\n'},
    )
    texts, find_leaks = [], scanner.find_leaks
    monkeypatch.setattr(scanner, "find_leaks", lambda text: texts.append(text) or find_leaks(text))

    def run():
        monkeypatch.setattr("rennet_tui.changes.file_change._last_made", {})
        scan_cache.save()
        for remembered in (texts, scan_cache._results):
            remembered.clear()
        scan_cache._digests_in.cache_clear()
        return opened(model="none").review.latest.change.model_dump_json(), "\n".join(texts)

    return run


def test_a_clean_text_is_scanned_once_and_one_with_a_secret_always(command):
    diff, scanned = command()
    assert "plain = 1" in scanned and TOKEN not in diff
    again, scanned = command()
    assert again == diff and "plain = 1" not in scanned and TOKEN in scanned


def test_a_text_that_was_clean_loses_a_secret_that_becomes_known(command, repo):
    assert PASSWORD in command()[0]
    repo.write({".env": f"DB_PASSWORD={PASSWORD}\n"})
    assert PASSWORD not in command()[0]


def test_the_same_text_is_judged_again_in_another_kind_of_file(home):
    scan_cache.keep_in(home)
    assert credentials.mask("password: bluemarlin", "a.py") == "password: bluemarlin"
    assert "bluemarlin" not in credentials.mask("password: bluemarlin", "a.yml")


def test_no_digest_is_kept_of_a_text_with_a_password(tmp_path):
    scan_cache.keep_in(tmp_path)
    assert PASSWORD not in credentials.mask(f"db_password: {PASSWORD}", "a.yml")
    assert "‹masked" in credentials.mask("x: Basic Qm9iOnBhc3N3b3Jk", "a.yml")
    scan_cache.save()
    assert not (tmp_path / scan_cache.FILE_NAME).exists()
    credentials.mask("nothing: to hide", "a.yml")
    scan_cache.save()
    assert (tmp_path / scan_cache.FILE_NAME).exists()


@pytest.mark.parametrize("cause", ["new rules", "damage", "delete"])
def test_everything_is_scanned_again_after(command, home, monkeypatch, cause):
    command()
    file = home / scan_cache.FILE_NAME
    if cause == "new rules":
        monkeypatch.setattr(scan_cache, "_rules", lambda: b"newer")
    elif cause == "damage":
        file.write_bytes(file.read_bytes()[:-1])
    else:
        api.delete_reviews(api.reviews_to_delete(), api.load_settings())
        assert not file.exists()
    assert "plain = 1" in command()[1]
    assert "plain = 1" not in command()[1]
