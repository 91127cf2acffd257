import shutil

import pytest

from rennet_tui.changes.source import defined_name
from rennet_tui.review.boards.elements import LENSES
from rennet_tui.review.bounds import size
from rennet_tui.seats import prompts
from rennet_tui.seats.prompts import PromptError, prompt
from tests.replies import packet_of
from tests.reviews import request_for, reviewed
from tests.servers.messages import blocks_of

MARKER = "{{guidance}}"

FIXED_BYTES = {"design": 4750, "sequence": 4410, "decisions": 4430, "flagged": 6000, "noise": 4080}
"""What a lens's first request may hold besides the diff and the allowance for each file and hunk.

Each is the largest measured, plus 10%. Raise one only with the reason in the commit message.
"""
FILE_BYTES = 14
HUNK_BYTES = 12


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A copy of the prompts to edit."""
    monkeypatch.setattr(prompts, "FOLDER", shutil.copytree(prompts.FOLDER, tmp_path / "prompts"))
    return prompts.FOLDER


def test_a_missing_value_is_an_error_and_a_marker_in_a_value_is_text():
    assert prompt("guidance", guidance=MARKER).endswith(MARKER)
    with pytest.raises(PromptError, match="no value"):
        prompt("guidance")


def over_budget(repo, server):
    """The lenses whose first request is too large, on a change of twenty modules."""
    after = {
        f"shop/part{part}.py": "\n\n".join(
            f"def price_{part}_{n}(order):\n    total = order.total * {n}\n    return int(total)\n"
            for n in range(30)
        )
        for part in range(20)
    }
    before = {
        name: "".join(line for n, line in enumerate(text.splitlines(True), 1) if n % 25 != 2)
        for name, text in after.items()
    }
    repo.change(before, after)
    change = reviewed().review.latest.change
    rows = [
        row for row in packet_of(server.requests[0]).split("\n") if row.startswith(tuple("+- "))
    ]
    names = [*change.by_path, *(defined_name(h.heading) or "" for _, h in change.by_hunk.values())]
    diff = size("\n".join(rows)) + size("".join(names))
    scaled = diff + FILE_BYTES * len(change.files) + HUNK_BYTES * len(change.by_hunk)
    sent = {n: sum(size(block.text) for block in blocks_of(request_for(server, n))) for n in LENSES}
    return [lens for lens in LENSES if sent[lens] > FIXED_BYTES[lens] + scaled]


def test_each_lens_is_within_its_prompt_budget(repo, server):
    assert over_budget(repo, server) == []


@pytest.mark.parametrize(("layer", "tripped"), [("system", list(LENSES)), ("design", ["design"])])
def test_an_inflated_layer_trips_the_budget(repo, server, folder, layer, tripped):
    with (folder / f"{layer}.md").open("a") as file:
        file.write("Take great care. " * 50)
    assert over_budget(repo, server) == tripped
