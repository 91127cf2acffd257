"""Starting and stopping model work, and the banners that say how it stands."""

import time
from collections.abc import Iterator

from rennet_tui.engine.background import aside
from rennet_tui.engine.opening import recapture
from rennet_tui.engine.session import Session
from rennet_tui.engine.settings import save_setting
from rennet_tui.review.errors import RennetError
from rennet_tui.review.rounds import open_round
from rennet_tui.review.runs import can_resume, can_stop, limited_run, resumes_at
from rennet_tui.ui.desk import Desk
from rennet_tui.ui.extension import Banner
from rennet_tui.ui.rows import Row, line

LENSES_NAMED = 2
DAY_SECONDS = 20 * 3600
"""A reset that is further off than this is shown with its date."""


def stop(desk: Desk) -> None:
    from rennet_tui.engine import runs

    if not runs.stop(desk.session):
        desk.say("Nothing is running.")


def resume(desk: Desk) -> None:
    if not can_resume(desk.review.run):
        return desk.say("Nothing to resume.")
    desk.run(_resume(desk.session))
    return None


def review_difference(desk: Desk) -> None:
    session = desk.session
    if session.review.target.kind == "patch":
        raise RennetError("A patch does not move. Run rennet --patch again for a new one.")
    if session.review.run and session.review.run.outcome is None:
        raise RennetError(f"Let the run finish, or stop it with {desk.keys.label('stop')}.")
    before = len(session.review.generations)

    def captured(_: None) -> None:
        desk.outdated = None
        desk.show_generation()
        if len(session.review.generations) == before:
            desk.say("Nothing has moved.")
        else:
            desk.say("")
            desk.run(_resume(session))

    desk.say("Capturing…")
    desk.run(aside(lambda: recapture(session)), captured)


def choose_model(desk: Desk) -> None:
    from rennet_tui.ui.screens.chooser import Chooser, Option

    def use(model: str) -> None:
        save_setting(["model"], model)
        desk.session.use(desk.settings.but(model=model))
        desk.say(f"Saved {model} as your model.")
        desk.run(_resume(desk.session))

    if not (desk.lacks_model and desk.installed):
        show_council(desk)
    elif len(desk.installed) == 1:
        use(desk.installed[0])
    else:
        options = [Option(model, Row(line(model))) for model in desk.installed]
        desk.open(Chooser("Choose a model to use from now on", options), use)


def show_council(desk: Desk) -> None:
    """Boards that were waiting for a model are drafted once it is closed."""
    from rennet_tui.ui.screens.council import Council

    before = desk.settings

    def closed(_: object) -> None:
        waiting = desk.lacks_model or (
            desk.review.phase == "reading" and not desk.review.latest.settled
        )
        if waiting and desk.settings != before:
            desk.run(_resume(desk.session))

    desk.screen.present(Council(), closed)


def run_check(desk: Desk) -> None:
    desk.require_latest()
    session, before = desk.session, len(desk.review.evidence)

    async def check() -> None:
        from rennet_tui.engine import evidence

        await evidence.run_check(session)

    def checked(_: None) -> None:
        if len(desk.review.evidence) > before:
            code = desk.review.evidence[-1].exit_code
            outcome = f"failed with exit {code}" if code else "passed"
            key = desk.keys.label("evidence")
            desk.say(f"The check {outcome}. {key} shows its output.", error=bool(code))

    desk.run(check(), checked)


def second_opinion(desk: Desk) -> None:
    from rennet_tui.ui.screens.prompt import Prompt

    desk.require_latest()
    session, member = desk.session, desk.settings.council.get("opinion")

    async def consult(model: str) -> None:
        from rennet_tui.engine.drafts import opinions

        await opinions.second_opinion(session, model.strip() or None)

    def start(model: str) -> None:
        desk.run(consult(model), given)

    def given(_: None) -> None:
        if any(one.generation == desk.review.latest.number for one in desk.review.opinions):
            desk.say("The second opinion is on the Flagged board.")

    usual = member.model if member and member.model else "such as codex, claude-code or local:NAME"
    desk.open(Prompt("Second opinion from which model?", placeholder=usual), start)


def run_banners(desk: Desk) -> Iterator[Banner]:
    review, run = desk.review, desk.review.run
    offers = [("resume", "resume")] * can_resume(run) + [("stop", "stop")] * can_stop(run)
    if desk.lacks_model and desk.installed:
        text = f"No model: set ANTHROPIC_API_KEY. Found: {', '.join(desk.installed)}."
        word = "choose one" if desk.installed[1:] else "use it"
        yield Banner(text, "warning", [("model", word)])
    elif run and desk.lacks_model:
        yield Banner(run.reason, "warning")
    elif (limited := limited_run(run)) and limited.limited_until is not None and limited.outcome:
        armed = desk.settings.auto_resume and resumes_at(run) is not None
        text = f"{'Stopped. ' * limited.stopped}The usage limit {_reset(limited.limited_until)}."
        yield Banner(text + " Rennet resumes then." * armed, "warning", offers)
    elif run and review.phase == "failed":
        failed = [
            lens.title() for lens, b in review.latest.boards.items() if b.reason == run.reason
        ]
        named = f"{' and '.join(failed)}: " if 0 < len(failed) <= LENSES_NAMED else ""
        yield Banner(named + run.reason, "error", offers)
    elif run and review.phase == "stopped":
        why = "Stopped" if run.stopped else run.reason
        yield Banner(f"{why}. What was drafted is kept.", "warning", offers)
    if retries := {job: t for job, t in review.activity.items() if t.startswith("retrying")}:
        jobs = ", ".join(job.title() for job in retries)
        yield Banner(f"{jobs}: {next(iter(retries.values()))}", "warning", [("stop", "stop")])
    for job in ("check", "opinion"):
        if job in review.activity and job not in retries:
            yield Banner(f"{job.title()}: {review.activity[job]}", offers=[("stop", "stop")])


def generation_banners(desk: Desk) -> Iterator[Banner]:
    if not desk.is_latest:
        text = f"A newer generation exists. This one, {desk.generation.number}, is read-only."
        yield Banner(text, offers=[("next-generation", "next")])
    elif desk.outdated is desk.review.latest.change and not open_round(desk.review.rounds):
        what = "working tree" if desk.review.target.kind in ("branch", "worktree") else "target"
        yield Banner(f"The {what} has moved.", offers=[("recapture", "review the difference")])


async def _resume(session: Session) -> None:
    from rennet_tui.engine import resuming

    await resuming.resume(session)


def _reset(until: float) -> str:
    left = until - time.time()
    when = time.strftime(
        "%a %d %b %H:%M" if abs(left) > DAY_SECONDS else "%H:%M", time.localtime(until)
    )
    return f"resets at {when}" if left > 0 else f"was reset at {when}"
