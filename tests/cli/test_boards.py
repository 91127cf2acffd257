"""`--boards` and the `boards` setting."""

import pytest

from tests.reviews import jobs

JSON = ("--format", "json")


def test_only_the_named_boards_are_drafted_and_a_later_run_adds_the_rest(flawed, server, rennet):
    plan = rennet("plan", "--boards", "flagged", *JSON).json
    first = rennet("review", "--boards", "Flagged,", *JSON)

    assert [seat["job"] for seat in plan["seats"]] == ["flagged"]
    assert (first.code, set(jobs(server))) == (0, {"flagged", "verifier"})
    statuses = {lens: board["status"] for lens, board in first.json["boards"].items()}
    assert statuses.pop("flagged") == "ready" and set(statuses.values()) == {"not_run"}

    before = len(server.requests)
    assert rennet("review", "--boards", "flagged").code == 0 and not jobs(server, before)
    second = rennet("review", *JSON).json
    assert "flagged" not in jobs(server, before) and "sequence" in jobs(server, before)
    assert second["boards"]["flagged"] == first.json["boards"]["flagged"]


def test_without_flagged_nothing_passes_for_reviewed(changed, server, rennet):
    refused = rennet("review", "--boards", "sequence", "--fail-on", "high")
    assert (refused.code, server.requests) == (2, [])

    review = rennet("review", "--boards", "sequence", *JSON)
    assert (review.code, review.json["verdict"], jobs(server)) == (0, "INCOMPLETE", ["sequence"])
    assert rennet("show", "--fail-on", "high").code == 3


@pytest.mark.parametrize("boards", ["", "flaged", "flagged,verifier"])
def test_a_wrong_list_is_refused(changed, rennet, boards):
    refused = rennet("review", "--boards", boards)
    assert refused.code == 2 and "--boards: name one or more of design" in refused.err
