"""Stepping through a range commit by commit. The review, its asks and its marks stay the same."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from rennet_tui.engine.background import aside
from rennet_tui.ui.desk import Desk
from rennet_tui.ui.extension import Banner

if TYPE_CHECKING:
    from rennet_tui.engine.browsing import Commit


def step_commit(desk: Desk, step: int) -> None:
    """Past either end is the whole change again."""
    from rennet_tui.engine.browsing import commit_of

    session, change = desk.session, desk.generation.change
    number = desk.commit.number + step if desk.commit else step

    def show(commit: Commit | None) -> None:
        if desk.generation.change is change:
            desk.show_commit(commit)
            desk.screen.panes.focus_diff()

    desk.run(aside(lambda: commit_of(session, change, number)), show)


def whole_change(desk: Desk) -> None:
    desk.show_commit(None)


def commit_banner(desk: Desk) -> Iterator[Banner]:
    if commit := desk.commit:
        offers = [("previous-commit", "previous"), ("next-commit", "next"), ("all-commits", "all")]
        text = f"Commit {commit.number:,} of {commit.of:,}: {commit.name} {commit.subject}"
        yield Banner(text, offers=offers)
