"""A GitHub for the real `gh`, on a Unix socket. It holds requests to the API's documented rules."""

import re
import socketserver

from tests.servers.forge import TOKEN, Exchange, ForgeServer, Refused, page, split_marker

REPOSITORY = "octo/widgets"
WEB = f"https://github.com/{REPOSITORY}"
STATES = {"COMMENT": "COMMENTED", "APPROVE": "APPROVED", "REQUEST_CHANGES": "CHANGES_REQUESTED"}
MOST_INLINE = 30
"""Past this, users report that a review "was submitted too quickly", or a 502."""
FAULTS = {
    "forbidden": (403, "Resource not accessible by personal access token", {}),
    "limit": (
        403,
        "API rate limit exceeded",
        {"x-ratelimit-remaining": 0, "x-ratelimit-reset": 60},
    ),
    "secondary": (429, "You have exceeded a secondary rate limit", {"retry-after": 45}),
    "too-quick": (422, "was submitted too quickly", {}),
    "outage": (502, "Bad Gateway", {}),
}
THREADS_QUERY = (
    "repository owner owner name name pullRequest number number reviewThreads first 100 after "
    "after nodes isResolved comments first 1 nodes id pageInfo hasNextPage endCursor"
)
"""The fields and arguments of the schema that the one known query may name."""


class Listener(socketserver.ThreadingUnixStreamServer):
    daemon_threads = True
    request_queue_size = 64


class GitHubServer(ForgeServer):
    program, host, repository, faults = "gh", "github.com", REPOSITORY, FAULTS
    pull_path, head_ref, reference = "pull", "refs/pull/{}/head", "#7"
    template_path = ".github/PULL_REQUEST_TEMPLATE.md"
    posted_list = "GET .*reviews"

    def listen(self):
        (self.config / "config.yml").write_text(f"http_unix_socket: {self.config / 'socket'}\n")
        variables = {
            "GH_CONFIG_DIR": str(self.config),
            "GH_TOKEN": TOKEN,
            "GH_NO_UPDATE_NOTIFIER": "1",
            "DO_NOT_TRACK": "1",
            "GH_TELEMETRY": "false",
            "GH_REPO": REPOSITORY,  # gh reads a remote's URL after insteadOf has made it a path
        }
        return Listener(str(self.config / "socket"), Exchange), variables

    def other_host(self, host):
        """Every host leads to this server. Returns the variables for its name and its token."""
        return "GH_HOST", "GH_ENTERPRISE_TOKEN"

    def token_in(self, headers):
        return headers.get("authorization", "").rpartition(" ")[2]

    def error_body(self, status, message):
        if status == 422:
            return {"message": "Unprocessable Entity", "errors": [message]}
        return {"message": message}

    def job_log(self, *lines):
        rows = [*lines, "##[error]Process completed with exit code 1.", "Post job cleanup."]
        return "".join(f"2026-01-01T00:00:00.0000000Z {row}\r\n" for row in rows)

    def route(self, method, path, query, body):
        path = re.sub(f"(?i)/repos/{REPOSITORY}", "repo", path.removeprefix("/api/v3"))
        match method, *(int(p) if p.isdigit() and len(p) < 40 else p for p in path.split("/")):
            case "GET", "", "user" if self.viewer:
                return 200, {"login": self.viewer}, {}
            case "GET", "", "user":
                raise Refused(403, "Resource not accessible by integration")
            case "GET", "repo":
                return 200, {"full_name": REPOSITORY, "default_branch": "main"}, {}
            case "GET", "repo", "pulls":
                pulls = (self._pull(n) for n, pull in self.pulls.items() if pull["state"] == "open")
                head = query.get("head")
                return page([p for p in pulls if head in (None, p["head"]["label"])], query)
            case "POST", "repo", "pulls":
                return 201, self._create_pull(body), {}
            case "GET", "repo", "pulls", number if number in self.pulls:
                return 200, self._pull(number), {}
            case "GET", "repo", "issues", number if number in self.issues:
                return 200, self.issues[number], {}
            case "GET", "repo", "pulls", number, "comments":
                return page([_comment(c) for c in self.comments if c["pull"] == number], query)
            case "GET", "repo", "pulls", number, "reviews":
                return page([one for one in self.reviews if one["pull"] == number], query)
            case "QUERY", "", "graphql":
                return 200, self._review_threads(body), {}
            case "POST", "repo", "pulls", number, "reviews" if number in self.pulls:
                return 200, self._create_review(number, body), {}
            case "POST", "repo", "pulls", _, "comments", first, "replies":
                return 201, self._create_reply(first, body), {}
            case "GET", "repo", "commits", commit, "check-runs":
                return page([r for r in self.runs if r["head_sha"] == commit], query, "check_runs")
            case "GET", "repo", "commits", _, "status":
                return page(self.statuses, query, "statuses")
            case "GET", "repo", "actions", "jobs", job, "logs" if self.logs.get(job):
                return 302, "", {"location": f"https://api.github.com/stored-logs/{job}"}
            case "GET", "", "stored-logs", job:
                return 200, self.logs[job], {}
        raise Refused(404, "Not Found")

    @property
    def _user(self):
        return {"login": self.viewer or "github-actions[bot]"}

    def _pull(self, number):
        pull = self.pulls[number]
        return pull | {"head": pull["head"] | {"sha": self.head(number)}}

    def _review_threads(self, asked):
        named = " ".join(re.findall(r"\w+", asked["query"].partition("{")[2]))
        variables = asked["variables"]
        if named != THREADS_QUERY or f"{variables['owner']}/{variables['name']}" != REPOSITORY:
            return {"errors": [{"message": "Could not resolve the query"}]}
        nodes = [
            {"isResolved": "resolved" in one, "comments": {"nodes": [{"id": f"PRRC_{one['id']}"}]}}
            for one in self.comments
            if one["pull"] == variables["number"] and "in_reply_to_id" not in one
        ]
        end = int(variables["after"] or 0) + 100
        more = {"hasNextPage": end < len(nodes), "endCursor": str(end)}
        threads = {"nodes": nodes[end - 100 : end], "pageInfo": more}
        return {"data": {"repository": {"pullRequest": {"reviewThreads": threads}}}}

    def _create_pull(self, asked):
        head = asked["head"] if ":" in asked["head"] else f"octo:{asked['head']}"
        fields = asked.get("title"), asked["body"], asked["base"], asked["draft"]
        return self._pull(self.create_pull(head, *fields, refusal=422))

    def _create_review(self, number, asked):
        pull, event, body = self._pull(number), asked.get("event"), asked.get("body", "")
        commit = asked.get("commit_id", pull["head"]["sha"])
        if any(r["state"] == "PENDING" and r["user"] == self._user for r in self.reviews):
            raise Refused(422, "User can only have one pending review per pull request")
        if event not in (None, *STATES):
            raise Refused(422, "The event is not valid")
        if event in ("APPROVE", "REQUEST_CHANGES") and pull["user"] == self._user:
            raise Refused(422, "Can not approve or request changes on your own pull request")
        if (event in ("COMMENT", "REQUEST_CHANGES") and not body) or len(body) > 65_536:
            raise Refused(422, "The body is required, and has at most 65536 characters")
        if len(asked.get("comments", ())) > MOST_INLINE:
            raise Refused(*FAULTS["outage"])
        if commit not in self.git("rev-list", f"{pull['base']['sha']}..{pull['head']['sha']}"):
            raise Refused(422, "The commitOID is not part of the pull request")
        author = self._user["login"]
        inline = [self.inline(number, commit, one, author) for one in asked.get("comments", ())]
        key = next(self._ids)
        review = {"id": key, "pull": number, "user": self._user, "body": body, "commit_id": commit}
        review["state"] = STATES.get(event, "PENDING")
        review["html_url"] = f"{pull['html_url']}#pullrequestreview-{key}"
        self.reviews.append(review)
        self.comments += inline
        return review

    def _create_reply(self, first, asked):
        parent = next((one for one in self.comments if one["id"] == first), None)
        if parent is None:
            raise Refused(404, "Not Found")
        if not asked.get("body") or "in_reply_to_id" in parent:
            raise Refused(422, "A reply needs a body, and a top-level comment to answer")
        return self.reply(parent, asked["body"], self._user["login"])

    def inline(self, number, commit, asked, author):
        """Both ends must be in one hunk of the three-dot diff, with 3 lines of context."""
        side, line, start = asked.get("side", "RIGHT"), asked.get("line"), asked.get("start_line")
        if not asked.get("body") or (start is not None and not start < line):
            raise Refused(422, "A comment needs a body, and its start line must precede its line")
        ends = {(side, line), (asked.get("start_side", side), start or line)}
        for header, rows in self.hunks(number, commit, asked["path"])[1]:
            seen = set()
            for count, (row, old, new) in enumerate(rows, 1):
                seen |= {("LEFT", old)} if row[0] in " -" else set()
                seen |= {("RIGHT", new)} if row[0] in " +" else set()
                if ends <= seen:
                    told = {"id": next(self._ids), "pull": number, "user": {"login": author}}
                    quoted = "\n".join([header, *(row for row, *_ in rows[:count])])
                    where = {"commit_id": commit, "original_line": line, "diff_hunk": quoted}
                    return asked | told | where | split_marker(asked["body"])
        raise Refused(422, "Pull request review thread line must be part of the diff")


def _comment(one):
    return one | {"node_id": f"PRRC_{one['id']}", "body": one["body"] + one.get("marker", "")}
