"""Proving the finding under the cursor, with a seat's script or the user's own."""

from rennet_tui.engine import api
from rennet_tui.review.boards.elements import Element
from rennet_tui.review.errors import RennetError
from rennet_tui.ui.controller import ReviewController
from rennet_tui.ui.terminal import lend_terminal

NEW_SCRIPT = "# Run from the checkout's root. Exit 0 where the code is right.\n"
_not_run: dict[tuple[str, str], str] = {}
"""Edited scripts whose run was refused or stopped, by review and finding, for the next edit."""


def prove(ui: ReviewController) -> None:
    _start(ui, _finding(ui), None)


def edit_script(ui: ReviewController) -> None:
    finding = _finding(ui)
    before = (finding.proof and finding.proof.exact_script) or NEW_SCRIPT
    key = ui.review.id, finding.id

    def edit() -> None:
        script = api.edit_text(_not_run.pop(key, before), "proof.sh")
        if script.strip() == before.strip():
            ui.say("The script is unchanged, so nothing was run.")
        else:
            _not_run[key] = script
            _start(ui, finding, script)

    lend_terminal(ui, edit)


def _finding(ui: ReviewController) -> Element:
    ui.require_latest()
    if "proof" in ui.review.activity:
        raise RennetError(f"A proof is under way. {ui.keys.label('stop')} stops it.")
    element = ui.review.latest.elements.get(ui.panes.subject or "")
    if element is None or element.kind != "bug":
        raise RennetError(f"Move to a finding first. {ui.keys.label('flagged')} lists them.")
    return element


def _start(ui: ReviewController, finding: Element, script: str | None) -> None:
    def ended(findings: list[Element]) -> None:
        if findings and script:
            _not_run.pop((ui.review.id, finding.id), None)
        ui.say(" ".join(f"{one.id}: {one.proof.label}." for one in findings if one.proof))

    ui.run(
        lambda session: api.prove(session, [finding.id], script),
        ended,
        doing=f"Proving {finding.id}…",
    )
