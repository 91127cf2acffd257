"""A self-hosted GitLab with nested groups, for the real `glab`.

Its parameters, fields and refusals follow GitLab's API documentation and `lib/api` in its source.
"""

import hashlib
import re
from urllib.parse import unquote

from tests.servers.forge import TOKEN, Exchange, ForgeServer, Refused, page, split_marker
from tests.servers.loopback import Listener

HOST, REPOSITORY = "code.example.test", "octo/tools/widgets"
PROJECT, FORK, PIPELINE = 1, 2, 50
FAULTS = {
    "forbidden": (403, "403 Forbidden", {}),
    "secondary": (429, "This endpoint has been requested too many times", {"retry-after": 45}),
    "outage": (502, "Bad Gateway", {}),
}
STATUSES = {None: "running", "success": "success", "failure": "failed", "timed_out": "failed"}
REVIEWER_STATES = {"APPROVED": "approved", "CHANGES_REQUESTED": "requested_changes"}
QUICK_ACTION = re.compile(r"^/(merge|approve|close|label|assign)(?: .*)?$", re.MULTILINE | re.I)
"""GitLab skips some code blocks. This skips none, so it finds all that any version would run."""
REQUEST_CHANGES = "mergeRequestRequestChanges input projectPath path iid iid errors"


class GitLabServer(ForgeServer):
    program, host, repository, faults = "glab", HOST, REPOSITORY, FAULTS
    pull_path, head_ref, reference = "-/merge_requests", "refs/merge-requests/{}/head", "!7"
    template_path = ".gitlab/merge_request_templates/Default.md"
    posted_list = "GET .*/notes"

    def listen(self):
        self.commands, self.bridges, self.child_jobs = [], [], []
        self.subfolder, self.pipeline_ref, self.may_review = "", "topic-7", True
        listener = Listener(("127.0.0.1", 0), Exchange)
        self.address = f"127.0.0.1:{listener.server_port}"
        self.sign_in({HOST: TOKEN})
        variables = {"GLAB_CONFIG_DIR": str(self.config), "NO_PROXY": "127.0.0.1"}
        return listener, variables | {"HTTPS_PROXY": f"http://{self.address}"}

    def sign_in(self, tokens, settings=""):
        """Every host in `tokens` leads to this server."""
        api = f"    api_host: {self.address}\n    api_protocol: http\n"
        hosts = "".join(f"  {host}:\n{api}    token: {token}\n" for host, token in tokens.items())
        (self.config / "config.yml").write_text(f"{settings}hosts:\n{hosts}")
        (self.config / "config.yml").chmod(0o600)

    def other_host(self, host):
        """Makes a host with no sign-in lead here. Returns the variables for its name and token."""
        self.sign_in({HOST: TOKEN, host: ""})
        return "GITLAB_HOST", "GITLAB_TOKEN"

    def token_in(self, headers):
        return headers.get("private-token", "")

    def error_body(self, status, message):
        return {"message": message}

    def job_log(self, *lines):
        rows = [
            "section_start:1767225600:step_script\r\x1b[0KExecuting the job script",
            *lines,
            "section_end:1767225601:step_script\r\x1b[0K",
            "section_start:1767225601:cleanup_file_variables\r\x1b[0KPost job cleanup.",
            "\x1b[31;1mERROR: Job failed: exit code 1\x1b[0;m",
        ]
        return "".join(f"2026-01-01T00:00:00.000000Z 00O {row}\n" for row in rows)

    def route(self, method, path, query, body):
        path = path.removeprefix(f"{self.subfolder}/api/").removeprefix("v4/")
        projects = {REPOSITORY: PROJECT, "reviewer/widgets": FORK}
        words = [unquote(word) for word in path.split("/")]
        words = [
            int(w) if w.isdigit() and len(w) < 40 else projects.get(w.lower(), w) for w in words
        ]
        match method, *words:
            case "GET", "user":
                return 200, {"username": self.viewer or "project_1_bot"}, {}
            case "POST", "graphql":
                return 200, self._request_changes(body), {}
            case "GET", "projects", 1 | 2 as project:
                name = next(name for name, key in projects.items() if key == project)
                return (
                    200,
                    {"id": project, "path_with_namespace": name, "default_branch": "main"},
                    {},
                )
            case "POST", "projects", 1 | 2 as project, "merge_requests":
                return 201, self._create_pull(project, body), {}
            case _, "projects", 1, "merge_requests", number, *rest if number in self.pulls:
                return self._route_pull(method, number, rest, query, body)
            case "GET", "projects", 1, *rest:
                return self._route_project(rest, query)
        raise Refused(404, "404 Not found")

    def _route_project(self, words, query):
        match words:
            case ["merge_requests"]:
                pulls = [p for p in map(self._listed, self.pulls) if p["state"] == query["state"]]
                branch = query.get("source_branch")
                return page([p for p in pulls if branch in (None, p["source_branch"])], query)
            case "issues", number if number in self.issues:
                issue = self.issues[number]
                return 200, {"title": issue["title"], "description": issue["body"]}, {}
            case "repository", "branches", branch:
                return 200, {"commit": {"id": self.git("rev-parse", branch)}}, {}
            case "pipelines", 50, "jobs":
                return page([_job(run) for run in self._runs() if self.logs[run["id"]]], query)
            case "pipelines", pipeline, "bridges":
                return page(self.bridges if pipeline == PIPELINE else [], query)
            case "pipelines", _, "jobs":
                return page(self.child_jobs, query)
            case "repository", "commits", _:
                return (
                    200,
                    {"parent_ids": [self.git("rev-parse", "main"), self.runs[-1]["head_sha"]]},
                    {},
                )
            case "repository", "commits", _, "statuses":
                return page([_job(run) for run in self._runs()], query)
            case "jobs", job, "trace" if self.logs.get(job):
                return 200, self.logs[job], {}
        raise Refused(404, "404 Not found")

    def _route_pull(self, method, number, words, query, body):
        stances = self.stances()
        match method, *words:
            case ["GET"]:
                return 200, self._pull(number), {}
            case "GET", "pipelines":
                return page([self._pipeline()] if self.runs else [], query)
            case "GET", "approvals":
                approvers = (name for name, state in stances.items() if state == "APPROVED")
                return 200, {"approved_by": [{"user": {"username": n}} for n in approvers]}, {}
            case "GET", "reviewers":
                states = {
                    n: REVIEWER_STATES.get(state, "unapproved") for n, state in stances.items()
                }
                return page(
                    [{"user": {"username": n}, "state": s} for n, s in states.items()], query
                )
            case "GET", "notes":
                return page([_note(one) for one in self._notes(number)], query)
            case "GET", "discussions":
                return page(self._discussions(number), query)
            case "POST", "approve":
                if body.get("sha") not in (None, self.head(number)):
                    raise Refused(409, "SHA does not match HEAD of source branch")
                if stances.get(self.viewer) == "APPROVED" or not self.may_review:
                    raise Refused(401, "401 Unauthorized")
                self.review(self.viewer, "APPROVED", number=number)
                return 201, {"iid": number}, {}
            case "POST", "notes":
                return (
                    201,
                    _note(self.review(self.viewer, "COMMENTED", self._text(body), number)),
                    {},
                )
            case "POST", "discussions":
                self.comments.append(self._positioned(number, self._text(body), body["position"]))
                return 201, self._discussions(number)[-1], {}
            case "POST", "discussions", key, "notes":
                if first := next((c for c in self.comments if _discussion_id(c) == key), None):
                    return 201, _note(self.reply(first, self._text(body), self.viewer)), {}
        raise Refused(404, "404 Not found")

    def _text(self, body, field="body"):
        if not body.get(field) and field == "body":
            raise Refused(400, "body is missing")
        self.commands += QUICK_ACTION.findall(body.get(field, "").replace("\r", ""))
        return body.get(field, "")

    def _runs(self):
        return [run for run in self.runs if run["head_sha"] == self.runs[-1]["head_sha"]]

    def _pipeline(self):
        is_merged = self.pipeline_ref.endswith("/merge")
        sha = "f" * 40 if is_merged else self.runs[-1]["head_sha"]
        pipeline = {"id": PIPELINE, "project_id": PROJECT, "status": "running"}
        return pipeline | {"sha": sha, "ref": self.pipeline_ref}

    def _listed(self, number):
        pull = self.pulls[number]
        return {
            "iid": number,
            "title": pull["title"],
            "description": pull["body"],
            "state": {"open": "opened"}.get(pull["state"], pull["state"]),
            "draft": pull.get("draft", False),
            "author": {"username": pull["user"]["login"]},
            "web_url": pull["html_url"],
            "sha": self.head(number),
            "source_branch": pull["head"]["ref"],
            "target_branch": "main",
            "source_project_id": PROJECT if pull["head"]["label"].startswith("octo:") else FORK,
        }

    def _pull(self, number):
        """One that was just created has no `diff_refs` yet."""
        listed, is_new = self._listed(number), "draft" in self.pulls[number]
        refs = None if is_new else self._diff_refs(number, listed["sha"])
        return listed | {
            "diff_refs": refs,
            "head_pipeline": self._pipeline() if self.runs else None,
        }

    def _diff_refs(self, number, head):
        start = self.pulls[number]["base"]["sha"]
        base = self._lasting_git("merge-base", start, head)
        return {"base_sha": base, "start_sha": start, "head_sha": head}

    def _create_pull(self, project, asked):
        if asked.get("target_project_id", project) != PROJECT or len(asked["title"]) > 255:
            raise Refused(422, "Validation failed")
        head = f"{'octo' if project == PROJECT else 'reviewer'}:{asked['source_branch']}"
        title = asked["title"].removeprefix("Draft: ")
        fields = title, self._text(asked, "description"), asked["target_branch"]
        return self._pull(self.create_pull(head, *fields, title != asked["title"], refusal=409))

    def _request_changes(self, asked):
        named = " ".join(re.findall(r"\w+", asked.get("query", "").partition("{")[2]))
        if named != REQUEST_CHANGES or not isinstance(asked["variables"]["iid"], str):
            return {"errors": [{"message": "The query is not valid"}]}
        if self.may_review:
            self.review(self.viewer, "CHANGES_REQUESTED", number=int(asked["variables"]["iid"]))
        errors = [] if self.may_review else ["Reviewer not found"]
        return {"data": {"mergeRequestRequestChanges": {"errors": errors}}}

    def _notes(self, number):
        notes = [one for one in (*self.reviews, *self.comments) if one["pull"] == number]
        return sorted(notes, key=lambda one: one["id"])

    def _discussions(self, number):
        grouped = {}
        for one in self._notes(number):
            grouped.setdefault(_discussion_id(one), []).append(one)
        return [
            {"id": key, "individual_note": "state" in group[0], "notes": list(map(_note, group))}
            for key, group in grouped.items()
        ]

    def inline(self, number, commit, asked, author):
        """A comment as the web page would make it. With no path, it is a general thread."""
        record = asked | {"id": next(self._ids), "pull": number, "user": {"login": author}}
        line = {"new_line" if asked["side"] == "RIGHT" else "old_line": asked["line"]}
        paths = dict.fromkeys(["old_path", "new_path"], asked["path"])
        position = self._diff_refs(number, commit) | paths | line
        return record | {"position": position if asked["path"] else None}

    def _positioned(self, number, text, position):
        """A position names a row of the diff by exactly the numbers that the row has."""
        commit, path = position["head_sha"], position["new_path"]
        old_path, hunks = self.hunks(number, commit, path)
        rows = {
            (None if row[0] == "+" else old, None if row[0] == "-" else new): (old, new)
            for _, rows in hunks
            for row, old, new in rows
        }
        ends = list(position.get("line_range", {}).values())
        numbers = [(one.get("old_line"), one.get("new_line")) for one in (*ends, position)]
        expected = self._diff_refs(number, commit) | {"position_type": "text", "old_path": old_path}
        if not expected.items() <= position.items() or not set(numbers) <= rows.keys():
            raise Refused(400, '400 Bad request - Note {:line_code=>["must be a valid line code"]}')
        for end, key in zip(ends, numbers, strict=False):
            code = "{}_{}_{}".format(hashlib.sha1(path.encode()).hexdigest(), *rows[key])
            if (end["line_code"], end["type"]) != (code, "old" if key[0] else "new"):
                raise Refused(400, "400 Bad request - position is invalid")
        side = 1 if numbers[-1][1] else 0
        place = {"path": path, "side": ("LEFT", "RIGHT")[side], "line": numbers[-1][side]}
        place |= {"start_line": numbers[0][side]} if ends else {}
        told = {"id": next(self._ids), "pull": number, "user": {"login": self.viewer}}
        return told | place | split_marker(text) | {"commit_id": commit, "position": position}


def _discussion_id(note):
    return hashlib.sha1(str(note.get("in_reply_to_id", note["id"])).encode()).hexdigest()


def _note(one):
    """An approval or a request for changes leaves a system note."""
    note = {"id": one["id"], "author": {"username": (one["user"] or {"login": "ghost"})["login"]}}
    note |= {"body": one["body"] + one.get("marker", ""), "resolved": "resolved" in one}
    position = {"position": one["position"]} if one.get("position") else {}
    return note | position | {"system": one.get("state", "COMMENTED") != "COMMENTED"}


def _job(run):
    job = {"id": run["id"], "name": run["name"], "status": STATUSES[run["conclusion"]]}
    return job | {"allow_failure": "allowed" in run, "description": run["output"]["summary"]}
