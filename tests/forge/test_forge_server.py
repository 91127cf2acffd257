"""The forge that the other tests post to refuses what GitHub documents that it refuses."""

from pathlib import Path

import pytest

from rennet_tui.forge.github.client import Gh
from rennet_tui.forge.protocol import ForgeError
from tests.pulls import AFTER

PULL = "repos/octo/widgets/pulls/7"


def review(*comments, **fields):
    inline = [{"path": "retry.py", "side": "RIGHT", "body": "Hm", **one} for one in comments]
    body = {"event": "COMMENT", "body": "Hm", "comments": inline, **fields}
    return Gh(Path.cwd()).json(f"{PULL}/reviews", "POST", body)


def test_one_broken_rule_refuses_the_whole_review(forge):
    forge.open_pull(AFTER, author="reviewer")
    broken = [
        ([{"line": 10}, {"line": 14}], {}, "part of the diff"),
        ([{"line": 1, "path": "other.py"}], {}, "part of the diff"),
        ([{"start_line": 12, "line": 38}], {}, "part of the diff"),
        ([{"start_line": 10, "line": 10}], {}, "must precede"),
        ([], {"body": ""}, "body is required"),
        ([], {"event": "APPROVE"}, "your own pull request"),
        ([], {"event": "REQUEST_CHANGES"}, "your own pull request"),
        ([], {"commit_id": forge.git("rev-parse", "main")}, "not part of the pull request"),
    ]
    for comments, fields, words in broken:
        with pytest.raises(ForgeError, match=words):
            review(*comments, **fields)
    assert not forge.reviews and not forge.comments

    assert review({"start_line": 7, "line": 13}, {"line": 40, "side": "LEFT"})["id"]
    assert review(event=None)["state"] == "PENDING"
    with pytest.raises(ForgeError, match="one pending review"):
        review()


def test_lists_come_in_pages_of_thirty_and_at_most_a_hundred(forge):
    forge.comments += [{"pull": 7, "id": n, "body": ""} for n in range(205)]
    gh = Gh(Path.cwd())

    assert len(gh.json(f"{PULL}/comments")) == 30
    assert len(gh.json(f"{PULL}/comments?per_page=500")) == 100
    assert [one["id"] for one in gh.pages(f"{PULL}/comments")] == list(range(205))
