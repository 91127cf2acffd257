"""Starting and stopping the work of models, choosing one, and running the check command."""

from rennet_tui.engine import api
from rennet_tui.review.runs import can_resume
from rennet_tui.ui.actions.team import offer_team_command
from rennet_tui.ui.controller import ReviewController
from rennet_tui.ui.rows import GAP, Item, Row, fixed, line, remark
from rennet_tui.ui.screens.chooser import Chooser, Option
from rennet_tui.ui.screens.dialog import Prompt
from rennet_tui.ui.screens.page import ListPage
from rennet_tui.ui.themes import BAD, GOOD, MUTED


def stop(ui: ReviewController) -> None:
    if not api.stop(ui.session):
        ui.say("Nothing is running.")


def resume(ui: ReviewController) -> None:
    if can_resume(ui.review.run):
        draft_what_is_missing(ui, doing="Resuming…")
    else:
        ui.say("Nothing to resume.")


def draft_what_is_missing(ui: ReviewController, doing: str = "") -> None:
    ui.run(lambda session: api.resume(session), doing=doing)


def recapture(ui: ReviewController) -> None:
    def captured(has_moved: bool) -> None:
        ui.update(outdated=None)
        ui.show_generation()
        if has_moved:
            draft_what_is_missing(ui)
        else:
            ui.say("Nothing has moved.")

    ui.run_blocking(lambda session: api.review_difference(session), captured, doing="Capturing…")


def choose_model(ui: ReviewController) -> None:
    """Offers the models found on this machine if none is set, and otherwise opens the council."""
    found = ui.state.installed_models if ui.state.lacks_model else ()

    def use(model: str) -> None:
        api.choose_model(ui.session, model)
        ui.say(f"Saved {model} as your model.")
        draft_what_is_missing(ui)

    if not found:
        ui.perform("council")
    elif len(found) == 1:
        use(found[0])
    else:
        options = [Option(model, Row(line(model))) for model in found]
        ui.open(Chooser("Choose a model to use from now on", options), use)


def second_opinion(ui: ReviewController) -> None:
    def start(model: str) -> None:
        ui.run(lambda session: api.second_opinion(session, model.strip() or None), given)

    def given(_: object) -> None:
        if any(one.generation == ui.review.latest.number for one in ui.review.opinions):
            ui.say("The second opinion is on the Flagged board.")

    ui.require_latest()
    usual = ui.state.settings.own_member("opinion").model
    placeholder = usual or "such as codex, claude-code or local:NAME"
    ui.open(Prompt("Second opinion from which model?", placeholder=placeholder), start)


def run_check(ui: ReviewController) -> None:
    ui.require_latest()
    before = len(ui.review.evidence)

    def checked(_: object) -> None:
        if len(ui.review.evidence) > before:
            code = ui.review.evidence[-1].exit_code
            outcome = f"failed with exit {code}" if code else "passed"
            key = ui.keys.label("evidence")
            ui.say(f"The check {outcome}. {key} shows its output.", error=bool(code))

    offer_team_command(ui, lambda: ui.run(lambda s: api.run_check(s), checked), optional=False)


def show_check_output(ui: ReviewController) -> None:
    def items() -> list[Item]:
        listed = []
        for one in reversed(ui.review.evidence):
            if one.generation == ui.state.generation_number:
                passed = one.exit_code == 0
                ran = line("✓ passed", GOOD) if passed else line(f"✗ exit {one.exit_code}", BAD)
                outcome = ran if one.kind == "executed" else line("the author's claim", MUTED)
                output = one.output.expandtabs().split("\n")
                listed.append(fixed(Row(line(one.source, "bold") + "  " + outcome), GAP))
                listed.append(fixed(*(Row(line(row), line("│ ", MUTED)) for row in output), GAP))
        return listed or [remark("No check has been run on this generation.")]

    ui.open(ListPage(ui, "Checks", items))
