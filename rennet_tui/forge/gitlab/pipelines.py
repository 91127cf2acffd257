"""Reads a merge request's CI jobs as checks, and their logs."""

import re
from contextlib import suppress
from typing import Any

from rennet_tui.changes.secrets.credentials import mask
from rennet_tui.forge.gitlab.client import Glab
from rennet_tui.forge.logs import SUMMARY_CHARACTERS, uncoloured
from rennet_tui.forge.protocol import ForbiddenError, NotFoundError
from rennet_tui.review.pulls import Check, CheckState

STATES: dict[str, CheckState] = {
    "success": "passed",
    "failed": "failed",
    "canceled": "cancelled",
    "canceling": "cancelled",
    "skipped": "skipped",
    "manual": "skipped",
}
"""By a job's status. A job with any other is waiting or running."""
DOWNSTREAM_LEVELS = 2
RECENT_PIPELINES = 5
"""How far back to look for the reviewed commit's pipeline, once the head has moved on."""
_STAMP = re.compile(r"^\d{4}-\d\d-\d\dT[\d:.]+Z [\da-f]{2}[OE][ +]?", re.MULTILINE)
_SECTION = re.compile(r"section_(?:start|end):\d+:[\w.-]+(?:\[[^\]\n]*\])?\r?")
_AFTER_SCRIPT = re.compile(
    r"section_start:\d+:(?:after_script|\w+_on_failure|cleanup_file_variables)\b"
)


def checks(glab: Glab, pull_api: str, head: str) -> list[Check]:
    """The jobs of the latest pipeline for `head`, and what other services reported to it."""
    pull = glab.json(pull_api)
    latest = [pull["head_pipeline"]] if pull.get("head_pipeline") else []
    pipelines = latest if pull["sha"] == head else glab.pages(f"{pull_api}/pipelines", most=1)
    pipeline = next((one for one in pipelines[:RECENT_PIPELINES] if _ran_on(glab, one, head)), None)
    if pipeline is None:
        return []
    jobs = _jobs(glab, pipeline, "", DOWNSTREAM_LEVELS)
    statuses = f"projects/{pipeline['project_id']}/repository/commits/{pipeline['sha']}/statuses"
    with suppress(NotFoundError, ForbiddenError):
        for status in glab.pages(f"{statuses}?pipeline_id={pipeline['id']}"):
            jobs.setdefault(status["id"], _check(status, pipeline, "", has_log=False))
    if not jobs and pipeline["status"] == "failed":  # such as for an error in .gitlab-ci.yml
        failed = pipeline | {"name": "pipeline", "description": pipeline.get("yaml_errors")}
        return [_check(failed, pipeline, "", has_log=False)]
    return list(jobs.values())


def _ran_on(glab: Glab, pipeline: Any, head: str) -> bool:
    """Whether the pipeline tested `head`, either directly or in a merge commit that GitLab made."""
    if not re.fullmatch(r"refs/merge-requests/\d+/(merge|train)", pipeline["ref"]):
        return bool(pipeline["sha"] == head)
    commit = glab.json(f"projects/{pipeline['project_id']}/repository/commits/{pipeline['sha']}")
    return head in commit["parent_ids"]


def _jobs(glab: Glab, pipeline: Any, prefix: str, levels: int) -> dict[int, Check]:
    """A pipeline's jobs as checks by id, with failed downstream pipelines' up to `levels` deep."""
    path = f"projects/{pipeline['project_id']}/pipelines/{pipeline['id']}"
    jobs = {job["id"]: _check(job, pipeline, prefix) for job in glab.pages(f"{path}/jobs")}
    for bridge in glab.pages(f"{path}/bridges"):
        jobs[bridge["id"]] = check = _check(bridge, pipeline, prefix, has_log=False)
        if check.state == "failed" and levels and (downstream := bridge["downstream_pipeline"]):
            with suppress(NotFoundError, ForbiddenError):
                jobs |= _jobs(glab, downstream, f"{check.name} / ", levels - 1)
    return jobs


def _check(job: Any, pipeline: Any, prefix: str, *, has_log: bool = True) -> Check:
    state = STATES.get(job["status"], "running")
    is_allowed = state == "failed" and job.get("allow_failure")
    summary = job.get("description") or job.get("failure_reason") or ""
    return Check(
        id=f"{pipeline['project_id']}/jobs/{job['id']}",
        name=f"{prefix}{job['name']}{' (allowed to fail)' if is_allowed else ''}",
        state="skipped" if is_allowed else state,
        summary=mask(summary)[:SUMMARY_CHARACTERS],
        has_log=has_log,
    )


def log(glab: Glab, check: Check) -> str:
    """A job's log, or else its summary. Of the runner's clean-up, only the last line is kept."""
    text = ""
    if check.has_log:
        with suppress(NotFoundError, ForbiddenError):
            text = glab.call(f"projects/{check.id}/trace").body.decode(errors="replace")
    text = uncoloured(_STAMP.sub("", text))
    if clean_up := _AFTER_SCRIPT.search(text):
        last_line = text.rstrip().rpartition("\n")[2]
        text = f"{text[: clean_up.start()]}\n{last_line}"
    return _SECTION.sub("", text).strip() or check.summary
