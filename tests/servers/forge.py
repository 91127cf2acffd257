"""A GitHub of one repository, on a Unix socket for the real `gh`, over a real bare repository.

It holds requests to the REST API's documented rules, and diffs with git, not with Rennet.
"""

import functools
import itertools
import json
import re
import shutil
import socketserver
import subprocess
import tempfile
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from tests.repos import Repo

REPOSITORY = "octo/widgets"
WEB = f"https://github.com/{REPOSITORY}"
TOKEN = "dummy-token"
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
"""These turn a request away. `lost` and `hang` take it, then answer 502 or nothing.

Any other name lets one request by, so that the fault after it meets the next.
"""


class Refused(Exception):
    def __init__(self, status, message, headers=()):
        self.answer = status, {"message": message}, dict(headers)
        if status == 422:
            self.answer = status, {"message": "Unprocessable Entity", "errors": [message]}, {}


class Exchange(BaseHTTPRequestHandler):
    def do_GET(self, body=None):
        try:
            status, content, headers = self.server.owner.answer(self, body)
        except Refused as refusal:
            status, content, headers = refusal.answer
        is_text = isinstance(content, str)
        data = (content if is_text else json.dumps(content)).encode()
        kind = "text/plain" if is_text else "application/json"
        with suppress(ConnectionError):
            self.send_response(status)
            for name, value in {
                "content-type": kind,
                "content-length": len(data),
                **headers,
            }.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(data)

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        while self.headers.get("transfer-encoding") == "chunked":
            size = int(self.rfile.readline(), 16)
            body += self.rfile.read(size + 2)[:size]
            if not size:
                break
        self.do_GET(json.loads(body))

    def log_message(self, *_):
        pass


class Listener(socketserver.ThreadingUnixStreamServer):
    daemon_threads = True
    request_queue_size = 64


class ForgeServer:
    """`contributor` is another person's clone. Under `environment`, nothing leaves the machine."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.bare = self.folder / f"{REPOSITORY}.git"
        self.contributor = Repo(self.folder / "contributor")
        self.contributor.git("init", "-q", "--bare", "-b", "main", self.bare)
        self.viewer = "reviewer"
        """None for a workflow's token, which belongs to no user."""
        self.pulls, self.issues, self.logs = {}, {}, {}
        self.reviews, self.comments, self.runs, self.statuses, self.requests = [], [], [], [], []
        self._faults, self._holds = [], []
        self._lasting_git = functools.cache(self.git)
        self._ids = itertools.count(1001)
        self._closing, self._lock = threading.Event(), threading.Lock()

    def __enter__(self):
        self._home = Path(tempfile.mkdtemp(prefix="forge"))  # a socket's path must be short
        (self._home / "config.yml").write_text(f"http_unix_socket: {self._home / 'socket'}\n")
        self._listener = Listener(str(self._home / "socket"), Exchange)
        self._listener.owner = self
        threading.Thread(target=self._listener.serve_forever, args=(0.01,), daemon=True).start()
        self.environment = {
            "GH_CONFIG_DIR": str(self._home),
            "GH_TOKEN": TOKEN,
            "GH_NO_UPDATE_NOTIFIER": "1",
            "DO_NOT_TRACK": "1",
            "GH_TELEMETRY": "false",
            "GH_REPO": REPOSITORY,  # gh reads a remote's URL after insteadOf has made it a path
            "GIT_ALLOW_PROTOCOL": "file",
            "GIT_CONFIG_COUNT": "1",
            "GIT_CONFIG_KEY_0": f"url.file://{self.folder}/.insteadOf",
            "GIT_CONFIG_VALUE_0": "https://github.com/",
        }
        return self

    def __exit__(self, *_):
        for event in (self._closing, *(released for _, released in self._holds)):
            event.set()
        self._listener.shutdown()
        self._listener.server_close()
        shutil.rmtree(self._home)

    def git(self, *words):
        return self.contributor.git("--git-dir", self.bare, *words)

    def commit_to_main(self, files):
        self.contributor.git("symbolic-ref", "HEAD", "refs/heads/main")
        self.contributor.git("reset", "-q", "--hard")
        self.contributor.commit(files, "Start")
        self.contributor.git("push", "-q", self.bare, "main")

    def clone_into(self, repo):
        repo.git("remote", "add", "origin", f"{WEB}.git")
        repo.git("pull", "-q", "origin", "main")

    def open_pull(self, files, title="Change things", body="", author="contributor", number=7):
        """From a fork, so that only `refs/pull/N/head` reaches its commits."""
        self.contributor.git("switch", "-qC", f"topic-{number}", "main")
        self.list_pull(number, f"{author}:topic-{number}", title, body, author)
        return self.push(files, number)

    def list_pull(self, number, head, title, body="", author="contributor", **more):
        base = {"ref": "main", "label": "octo:main", "sha": self.git("rev-parse", "main")}
        self.pulls[number] = {
            **{"number": number, "title": title, "body": body or None, "state": "open", **more},
            **{"html_url": f"{WEB}/pull/{number}", "user": {"login": author}, "base": base},
            "head": {"ref": head.partition(":")[2], "label": head},
        }

    def push(self, files, number=7, rebase=False):
        """One more commit. With `rebase`, all are then rewritten on the latest main."""
        self.contributor.git("switch", "-q", f"topic-{number}")
        self.contributor.commit(files)
        if rebase:
            self.contributor.git("rebase", "-q", "main")
        self.contributor.git("push", "-qf", self.bare, f"HEAD:refs/pull/{number}/head")
        self.pulls[number]["base"]["sha"] = self.git("rev-parse", "main")
        return self.head(number)

    def head(self, number=7):
        owner, _, branch = self.pulls[number]["head"]["label"].partition(":")
        if owner == "octo":
            self.git("update-ref", f"refs/pull/{number}/head", f"refs/heads/{branch}")
        return self.git("rev-parse", f"refs/pull/{number}/head")

    def comment(self, path, line, body, author="maintainer", side="RIGHT", number=7):
        asked = {"path": path, "line": line, "side": side, "body": body}
        self.comments.append(self._inline(number, self.head(number), asked, author))
        return self.comments[-1]

    def check(self, name, conclusion, log=None, summary=None, number=7):
        app = {"slug": "other-ci" if log is None else "github-actions"}
        run = {"id": next(self._ids), "name": name, "conclusion": conclusion, "app": app}
        self.runs.append(run | {"head_sha": self.head(number), "output": {"summary": summary}})
        self.logs[run["id"]] = log

    def fail(self, fault, pattern, times=1):
        """For the next requests whose `METHOD path` matches."""
        self._faults += [(pattern, fault)] * times

    def hold(self, pattern):
        """Matching requests wait until the event that this gives is set."""
        self._holds.append((pattern, threading.Event()))
        return self._holds[-1][1]

    def asked(self, pattern):
        return [line for line in self.requests if re.search(pattern, line)]

    def answer(self, exchange, body):
        url = urlsplit(exchange.path)
        line = f"{exchange.command} {url.path}"
        with self._lock:
            self.requests.append(line)
            planned = next((one for one in self._faults if re.search(one[0], line)), None)
            fault = planned and self._faults.pop(self._faults.index(planned))[1]
        for pattern, released in self._holds:
            if re.search(pattern, line):
                released.wait()
        if stored := re.fullmatch(r"GET /stored-logs/(\d+)", line):
            return 200, self.logs[int(stored[1])], {}
        if exchange.headers.get("authorization", "").split()[-1:] != [TOKEN]:
            raise Refused(401, "Bad credentials")
        if fault in FAULTS:
            raise Refused(*FAULTS[fault])
        with self._lock:
            line = re.sub(f"(?i)/repos/{REPOSITORY}", "repo", line)
            answer = self._route(line, dict(parse_qsl(url.query)), body)
        if fault == "hang":
            self._closing.wait()
        if fault in ("lost", "hang"):
            raise Refused(*FAULTS["outage"])
        return answer

    def _route(self, line, query, body):
        method, _, path = line.partition(" ")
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
                return _page([p for p in pulls if head in (None, p["head"]["label"])], query)
            case "POST", "repo", "pulls":
                return 201, self._create_pull(body), {}
            case "GET", "repo", "pulls", number if number in self.pulls:
                return 200, self._pull(number), {}
            case "GET", "repo", "issues", number if number in self.issues:
                return 200, self.issues[number], {}
            case "GET", "repo", "pulls", number, "comments" | "reviews" as kind:
                return _page([one for one in getattr(self, kind) if one["pull"] == number], query)
            case "POST", "repo", "pulls", number, "reviews" if number in self.pulls:
                return 200, self._create_review(number, body), {}
            case "POST", "repo", "pulls", _, "comments", first, "replies":
                return 201, self._create_reply(first, body), {}
            case "GET", "repo", "commits", commit, "check-runs":
                return _page([r for r in self.runs if r["head_sha"] == commit], query, "check_runs")
            case "GET", "repo", "commits", _, "status":
                return _page(self.statuses, query, "statuses")
            case "GET", "repo", "actions", "jobs", job, "logs" if self.logs.get(job):
                return 302, "", {"location": f"https://api.github.com/stored-logs/{job}"}
        raise Refused(404, "Not Found")

    @property
    def _user(self):
        return {"login": self.viewer or "github-actions[bot]"}

    def _pull(self, number):
        pull = self.pulls[number]
        return pull | {"head": pull["head"] | {"sha": self.head(number)}}

    def _create_pull(self, asked):
        head = asked["head"] if ":" in asked["head"] else f"octo:{asked['head']}"
        owner, _, branch = head.partition(":")
        source = self.folder / f"{owner}/widgets.git"
        found = subprocess.run(["git", "-C", source, "show-ref", "-q", f"refs/heads/{branch}"])
        if found.returncode or not asked.get("title") or asked["base"] != "main":
            raise Refused(422, "Validation Failed")
        if any(pull["head"]["label"] == head for pull in self.pulls.values()):
            raise Refused(422, f"A pull request already exists for {head}.")
        number = max(self.pulls, default=0) + 1
        self.git("fetch", "-q", source, f"refs/heads/{branch}:refs/pull/{number}/head")
        self.list_pull(
            number, head, asked["title"], asked["body"], self.viewer, draft=asked["draft"]
        )
        return self._pull(number)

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
        inline = [self._inline(number, commit, one, author) for one in asked.get("comments", ())]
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
        own = {"id": next(self._ids), "in_reply_to_id": first, "user": self._user}
        self.comments.append(parent | own | {"body": asked["body"]})
        return self.comments[-1]

    def _inline(self, number, commit, asked, author):
        """Both ends must be in one hunk of the three-dot diff, with 3 lines of context."""
        side, line, start = asked.get("side", "RIGHT"), asked.get("line"), asked.get("start_line")
        if not asked.get("body") or (start is not None and not start < line):
            raise Refused(422, "A comment needs a body, and its start line must precede its line")
        ends = {(side, line), (asked.get("start_side", side), start or line)}
        for header, rows in self._hunks(number, commit, asked["path"]):
            old, new = map(int, re.match(r"@@ -(\d+)\S* \+(\d+)", header).groups())
            seen = set()
            for count, row in enumerate(rows, 1):
                seen |= {("LEFT", old)} if row[0] in " -" else set()
                seen |= {("RIGHT", new)} if row[0] in " +" else set()
                old, new = old + (row[0] in " -"), new + (row[0] in " +")
                if ends <= seen:
                    told = {"id": next(self._ids), "pull": number, "user": {"login": author}}
                    quoted = "\n".join([header, *rows[:count]])
                    where = {"commit_id": commit, "original_line": line, "diff_hunk": quoted}
                    return asked | told | where
        raise Refused(422, "Pull request review thread line must be part of the diff")

    def _hunks(self, number, commit, path):
        diff = (
            "-c",
            "core.quotePath=false",
            "diff",
            f"{self.pulls[number]['base']['sha']}...{commit}",
        )
        changed = (row.split("\t") for row in self._lasting_git(*diff, "--name-status").split("\n"))
        names = next((row[1:] for row in changed if row[-1] == path), None)
        patch = self.git("--literal-pathspecs", *diff, "--", *names) if names else ""
        for hunk in re.split(r"\n(?=@@ )", patch)[1:]:
            header, *rows = hunk.split("\n")
            yield header, [row or " " for row in rows]


def _page(items, query, key=None):
    size, page = min(int(query.get("per_page", 30)), 100), int(query.get("page", 1))
    shown, more = items[(page - 1) * size : page * size], len(items) > page * size
    link = {"link": f'<https://api.github.com/?page={page + 1}>; rel="next"'} if more else {}
    return 200, {key: shown, "total_count": len(items)} if key else shown, link
