"""What the stand-ins for GitHub and GitLab share: a real bare repository, records and faults.

Each speaks its own API over the same records, so one test can set up and check either. They diff
with git, not with Rennet.
"""

import functools
import itertools
import json
import os
import re
import shutil
import subprocess
import tempfile
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from tests.repos import Repo, copy_or_build
from tests.servers.loopback import serve, stop_serving

TOKEN = "dummy-token"


class Refused(Exception):
    def __init__(self, status, message, headers=()):
        self.status, self.message, self.headers = status, message, dict(headers)


class Exchange(BaseHTTPRequestHandler):
    def do_GET(self, body=None):
        try:
            status, content, headers = self.server.owner.answer(self, body)
        except Refused as refusal:
            status, headers = refusal.status, refusal.headers
            content = self.server.owner.error_body(status, refusal.message)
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
        is_json = self.headers.get("content-type", "").startswith("application/json")
        self.do_GET(json.loads(body) if is_json else {})

    def log_message(self, *_):
        pass


class ForgeServer:
    """`contributor` is another person's clone. Under `environment`, nothing leaves the machine.

    A subclass gives its `faults`, which turn a request away. `lost` and `hang` take a request, then
    answer 502 or nothing. Any other name lets one request by, and the next fault meets the next.
    """

    def __init__(self, folder):
        self.folder = Path(folder)
        self.bare = self.folder / f"{self.repository}.git"
        self.web = f"https://{self.host}/{self.repository}"
        self.contributor = Repo(self.folder / "contributor")
        self.bare.mkdir(parents=True)
        copy_or_build(self.bare, ("bare", self.repository), self._make_bare)
        self.viewer = "reviewer"
        """None for a workflow's token, which belongs to no user."""
        self.pulls, self.issues, self.logs = {}, {}, {}
        self.reviews, self.comments, self.runs, self.statuses, self.requests = [], [], [], [], []
        self.tokens = []
        self._faults, self._holds = [], []
        self._lasting_git = functools.cache(self.git)
        self._ids = itertools.count(1001)
        self._closing, self._lock = threading.Event(), threading.Lock()

    def _make_bare(self):
        """It reads the contributor's objects in place, so that their push only moves a ref."""
        self.contributor.git("init", "-q", "--bare", "--template=", "-b", "main", self.bare)
        self.git("config", "receive.autogc", "false")
        objects = os.path.relpath(self.contributor.path / ".git/objects", self.bare / "objects")
        (self.bare / "objects/info/alternates").write_text(f"{objects}\n")

    def __enter__(self):
        self.config = Path(tempfile.mkdtemp(prefix="forge"))  # a socket's path must be short
        self._listener, variables = self.listen()
        serve(self._listener, self)
        self.environment = {
            **variables,
            "GOGC": "off",  # the clients are Go programs, which then start with less work
            "GIT_ALLOW_PROTOCOL": "file",
            "GIT_CONFIG_COUNT": "1",
            "GIT_CONFIG_KEY_0": f"url.file://{self.folder}/.insteadOf",
            "GIT_CONFIG_VALUE_0": f"https://{self.host}/",
        }
        return self

    def __exit__(self, *_):
        for event in (self._closing, *(released for _, released in self._holds)):
            event.set()
        stop_serving(self._listener)
        shutil.rmtree(self.config)

    def git(self, *words):
        return self.contributor.git("--git-dir", self.bare, *words)

    def commit_to_main(self, files):
        self.contributor.git("symbolic-ref", "HEAD", "refs/heads/main")
        self.contributor.git("reset", "-q", "--hard")
        self.git("update-ref", "refs/heads/main", self.contributor.commit(files, "Start"))

    def clone_into(self, repo):
        repo.git("remote", "add", "origin", f"{self.web}.git")
        repo.git("pull", "-q", "origin", "main")

    def open_pull(self, files, title="Change things", body="", author="contributor", number=7):
        """From a fork, so that only the pull request's own ref reaches its commits."""
        self.contributor.git("switch", "-qC", f"topic-{number}", "main")
        self.list_pull(number, f"{author}:topic-{number}", title, body, author)
        return self.push(files, number)

    def list_pull(self, number, head, title, body="", author="contributor", **more):
        base = {"ref": "main", "label": "octo:main", "sha": self.git("rev-parse", "main")}
        self.pulls[number] = {
            **{"number": number, "title": title, "body": body or None, "state": "open", **more},
            **{
                "html_url": f"{self.web}/{self.pull_path}/{number}",
                "user": {"login": author},
                "base": base,
            },
            "head": {"ref": head.partition(":")[2], "label": head},
        }

    def push(self, files, number=7, rebase=False):
        """One more commit. With `rebase`, all are then rewritten on the latest main."""
        self.contributor.git("switch", "-q", f"topic-{number}")
        head = self.contributor.commit(files)
        if rebase:
            self.contributor.git("rebase", "-q", "main")
            head = self.contributor.git("rev-parse", "HEAD")
        self.git("update-ref", self.head_ref.format(number), head)
        self.pulls[number]["base"]["sha"] = self.git("rev-parse", "main")
        return self.head(number)

    def head(self, number=7):
        owner, _, branch = self.pulls[number]["head"]["label"].partition(":")
        if owner == "octo":
            self.git("update-ref", self.head_ref.format(number), f"refs/heads/{branch}")
        return self.git("rev-parse", self.head_ref.format(number))

    def comment(self, path, line, body, author="maintainer", side="RIGHT", number=7):
        asked = {"path": path, "line": line, "side": side, "body": body}
        self.comments.append(self.inline(number, self.head(number), asked, author))
        return self.comments[-1]

    def reply(self, first, body, author="maintainer"):
        own = {"id": next(self._ids), "in_reply_to_id": first["id"], "user": {"login": author}}
        self.comments.append(first | own | split_marker(body))
        return self.comments[-1]

    def review(self, author, state, body="", number=7):
        """`state` is `APPROVED`, `CHANGES_REQUESTED`, `COMMENTED` or `DISMISSED`."""
        review = {"id": next(self._ids), "pull": number, "user": {"login": author}}
        self.reviews.append(review | {"state": state, "body": body})
        return self.reviews[-1]

    def stances(self):
        """Each reviewer's last state that was more than a comment."""
        return {r["user"]["login"]: r["state"] for r in self.reviews if r["state"] != "COMMENTED"}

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
        is_query = body and body.get("query", "").startswith("query")
        method = "QUERY" if is_query else exchange.command
        line, token = f"{method} {url.path}", self.token_in(exchange.headers)
        with self._lock:
            self.requests.append(line)
            self.tokens.append(token)
            planned = next((one for one in self._faults if re.search(one[0], line)), None)
            fault = planned and self._faults.pop(self._faults.index(planned))[1]
        for pattern, released in self._holds:
            if re.search(pattern, line):
                released.wait()
        if token != TOKEN and "stored-logs" not in line:
            raise Refused(401, "Bad credentials")
        if fault in self.faults:
            raise Refused(*self.faults[fault])
        with self._lock:
            answer = self.route(method, url.path, dict(parse_qsl(url.query)), body)
        if fault == "hang":
            self._closing.wait()
        if fault in ("lost", "hang"):
            raise Refused(*self.faults["outage"])
        return answer

    def create_pull(self, head, title, body, base, draft, refusal):
        """`head` is `OWNER:BRANCH`. Returns the new number."""
        owner, _, branch = head.partition(":")
        source = self.bare if owner == "octo" else self.folder / f"{owner}/widgets.git"
        found = subprocess.run(["git", "-C", source, "show-ref", "-q", f"refs/heads/{branch}"])
        if found.returncode or not title or base != "main":
            raise Refused(refusal, "Validation Failed")
        if any(pull["head"]["label"] == head for pull in self.pulls.values()):
            raise Refused(refusal, f"One already exists for {head}.")
        number = max(self.pulls, default=0) + 1
        self.git("fetch", "-q", source, f"refs/heads/{branch}:{self.head_ref.format(number)}")
        self.list_pull(number, head, title, body, self.viewer, draft=draft)
        return number

    def hunks(self, number, commit, path):
        """The file's old path, and each hunk's header and rows with the numbers that they reach."""
        diff = (
            "-c",
            "core.quotePath=false",
            "diff",
            f"{self.pulls[number]['base']['sha']}...{commit}",
        )
        changed = (row.split("\t") for row in self._lasting_git(*diff, "--name-status").split("\n"))
        names = next((row[1:] for row in changed if row[-1] == path), None)
        patch = self.git("--literal-pathspecs", *diff, "--", *names) if names else ""
        hunks = []
        for hunk in re.split(r"\n(?=@@ )", patch)[1:]:
            header, *rows = hunk.split("\n")
            old, new = map(int, re.match(r"@@ -(\d+)\S* \+(\d+)", header).groups())
            hunks.append((header, []))
            for row in (row or " " for row in rows):
                hunks[-1][1].append((row, old, new))
                old, new = old + (row[0] in " -"), new + (row[0] in " +")
        return names and names[0], hunks


def split_marker(text):
    """A comment's record holds what a reader sees, apart from an HTML comment at its end."""
    body, marker = re.fullmatch(r"(.*?)(\n\n<!--[^\n]*-->)?", text, re.DOTALL).groups("")
    return {"body": body, "marker": marker}


def page(items, query, key=None):
    size, number = min(int(query.get("per_page", 30)), 100), int(query.get("page", 1))
    shown, more = items[(number - 1) * size : number * size], len(items) > number * size
    link = {"link": f'</?page={number + 1}>; rel="next"'} if more else {}
    return 200, {key: shown, "total_count": len(items)} if key else shown, link
