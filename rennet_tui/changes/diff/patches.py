"""Parses a saved patch into file diffs. It reads git's format, mailed patches and `diff -u`."""

import codecs
import re
from collections.abc import Iterator
from contextlib import suppress

from rennet_tui.changes.diff.git_diff import HUNK_HEADER, FileDiff, RawHunk, raw_hunk
from rennet_tui.changes.diff.patch_series import combined
from rennet_tui.changes.git import limits
from rennet_tui.changes.git.repository import decoded
from rennet_tui.changes.intent import COMMITS, statement
from rennet_tui.review.change import Statement
from rennet_tui.review.errors import RennetError
from rennet_tui.review.text import one_line

REMEDY = "Make it with `git diff`, `git format-patch` or `diff -u`."
_QUOTED = r'"(?:[^"\\]|\\.)*+"'
_MAIL = re.compile(r"From ([0-9a-f]{40,64}) |commit ([0-9a-f]{40,64})\b")
_HEADER = re.compile(
    r"(old mode|new mode|new file mode|deleted file mode|rename from|rename to|copy from|copy to"
    r"|index|similarity index|dissimilarity index) (.*)"
)


def split_patch(patch: bytes, name: str) -> tuple[list[FileDiff], list[Statement]]:
    """The patch's diff for each file, and its commit messages. An empty patch has neither."""
    text = decoded(patch.removeprefix(codecs.BOM_UTF8))
    reader = _Reader(text.removesuffix("\n").split("\n"), one_line(name))
    diffs = list(reader.diffs())
    if not diffs and text.strip():
        form = "is not UTF-8 text" if "\0" in text[:100] else "holds no unified diff"
        cause = "has colour codes in it" if "\x1b[" in text[:2000] else form
        raise RennetError(f"{reader.name} {cause}. {REMEDY}")
    return combined(diffs, reader.name), reader.messages[-COMMITS:]


class _Reader:
    """Reads a patch line by line. `at` is the index of the next line."""

    def __init__(self, lines: list[str], name: str) -> None:
        self.lines, self.name, self.at = lines, name, 0
        self.messages: list[Statement] = []

    def peek(self, ahead: int = 0) -> str:
        """An upcoming line without its trailing CR and spaces, which matter only inside hunks."""
        at = self.at + ahead
        return self.lines[at].rstrip("\r ") if at < len(self.lines) else ""

    def fail(self, cause: str) -> RennetError:
        place = f"{self.name}, line {min(self.at + 1, len(self.lines)):,}"
        return RennetError(f"{place}: {cause}. Save the whole patch again, unedited.")

    def diffs(self) -> Iterator[FileDiff]:
        prose: list[str] = []
        count = 0
        while self.at < len(self.lines):
            line = self.peek()
            if diff := self.file():
                self.keep_message(prose)
                prose, count = [], count + 1
                limits.check_files(count)
                yield diff
                continue
            if line.startswith(("diff --cc ", "diff --combined ")):
                raise RennetError(
                    f"{self.name} is a merge's combined diff. Make it with `git diff A B`."
                )
            if count and HUNK_HEADER.match(line) and not any(map(_MAIL.match, prose[:1])):
                raise self.fail("the hunk before this one is longer than its header says")
            if _MAIL.match(line):
                self.keep_message(prose)
                prose = []
            prose.append(line)
            self.at += 1

    def keep_message(self, prose: list[str]) -> None:
        if said := _message(prose):
            self.messages.append(said)

    def file(self) -> FileDiff | None:
        line = self.peek()
        if line.startswith("diff --git ") and (_HEADER.match(self.peek(1)) or self.has_names(1)):
            return self.git_file()
        if line.startswith("diff --git ") and self.at + 2 >= len(self.lines):
            raise self.fail("the patch ends in a file's header")
        if self.has_names() and (self.peek(2).startswith("@@") or self.at + 2 == len(self.lines)):
            return self.plain_file()
        if found := re.fullmatch("Binary files (.{1,4096}?) and (.{1,4096}) differ", line[:9000]):
            self.at += 1
            return FileDiff(_shared_path(found[1], found[2]), binary=True)
        if found := re.fullmatch("Only in (.{1,4096}?): (.+)", line):
            self.at += 1
            path = f"{found[1].partition('/')[2]}/{found[2]}".strip("/")
            return FileDiff(path, note=f"only in {found[1]}: `diff -N` would show its lines")
        return None

    def has_names(self, ahead: int = 0) -> bool:
        return self.peek(ahead).startswith("--- ") and self.peek(ahead + 1).startswith("+++ ")

    def names(self) -> list[str]:
        names = [_unquoted(self.peek(n)[4:].partition("\t")[0]) for n in (0, 1)]
        self.at += 2
        return names

    def plain_file(self) -> FileDiff:
        # `diff -N` dates an absent file at the epoch, in local time.
        absent = [bool(re.search(r"\t(?:1970-01-01|1969-12-31) ", self.peek(n))) for n in (0, 1)]
        old, new = self.names()
        diff = FileDiff(_shared_path(old, new), raw_hunks=self.raw_hunks())
        signs = {row[0] for hunk in diff.raw_hunks for row in hunk.text.split("\n")} - {"\\"}
        if old == "/dev/null" or (absent[0] and signs == {"+"}):
            diff.status = "added"
        elif new == "/dev/null" or (absent[1] and signs == {"-"}):
            diff.status = "deleted"
        return diff

    def git_file(self) -> FileDiff:
        both = self.peek().removeprefix("diff --git ")
        self.at += 1
        headers = {}
        while found := _HEADER.match(self.peek()):
            headers[found[1]] = found[2]
            self.at += 1
        blobs, _, mode = headers.get("index", "").partition(" ")
        diff = FileDiff(_shared_path(*_two_names(both)), identity=blobs)
        diff.old_mode = headers.get("old mode") or headers.get("deleted file mode") or mode or None
        diff.new_mode = headers.get("new mode") or headers.get("new file mode") or mode or None
        if "new file mode" in headers:
            diff.status = "added"
        elif "deleted file mode" in headers:
            diff.status = "deleted"
        elif "rename from" in headers and "rename to" in headers:
            diff.old_path, diff.path = (_unquoted(headers[f"rename {e}"]) for e in ("from", "to"))
            diff.status = "renamed"
        elif "copy from" in headers and "copy to" in headers:
            diff.path = _unquoted(headers["copy to"])
            diff.note = f"copied from {_unquoted(headers['copy from'])}"
        if self.has_names():
            old, new = self.names()
            if "/dev/null" in (old, new):
                diff.status = "added" if old == "/dev/null" else "deleted"
            elif "rename to" not in headers and "copy to" not in headers:
                diff.path = _shared_path(old, new)
            diff.raw_hunks = self.raw_hunks()
        elif self.peek().startswith(("Binary files ", "GIT binary patch")):
            diff.binary = True
            self.at += 1
        elif not _is_complete_without_lines(headers):
            raise self.fail(f"the lines of {one_line(diff.path)} are missing")
        return diff

    def raw_hunks(self) -> list[RawHunk]:
        raw_hunks: list[RawHunk] = []
        old_end = new_end = 0
        while header := HUNK_HEADER.match(self.peek()):
            old, new = int(header[2] or 1), int(header[4] or 1)
            hunk = raw_hunk(header, "")
            if hunk.old_start <= old_end or hunk.new_start <= new_end or not old + new:
                raise self.fail("this hunk's line numbers are impossible")
            old_end, new_end = hunk.old_start + old - 1, hunk.new_start + new - 1
            # If the hunk's header gained a CR when it was saved, so did each of its lines.
            gained = "\r" * self.lines[self.at].endswith("\r")
            self.at += 1
            raw_hunks.append(hunk._replace(text="\n".join(self.rows(old, new, gained))))
        if not raw_hunks or self.peek().startswith("@@"):
            raise self.fail("a hunk's header is missing or damaged")
        goes_on = self.peek().startswith(("+", "-")) and not self.has_names()
        if goes_on and self.peek().strip("-"):  # a mail's signature follows `-- `
            raise self.fail("the hunk is longer than its header says")
        return raw_hunks

    def rows(self, old: int, new: int, gained: str) -> Iterator[str]:
        while old or new or self.peek().startswith("\\"):
            if self.at >= len(self.lines):
                raise self.fail("the patch ends in the middle of a hunk")
            row = self.lines[self.at].removesuffix(gained)
            if row in ("", "\r"):  # editors strip the space from a blank line of context
                row = f" {row}"
            old -= row[0] in " -"
            new -= row[0] in " +"
            if row[0] not in " +-\\" or old < 0 or new < 0:
                raise self.fail("the hunk does not match its header")
            self.at += 1
            yield row


def _is_complete_without_lines(headers: dict[str, str]) -> bool:
    if "index" in headers:  # the content differs, unless the file is empty
        blobs = re.findall("[0-9a-f]{4,}", headers["index"])[:2]
        return any(empty.startswith(blob[:7]) for blob in blobs for empty in ("e69de29", "473a0f4"))
    if "rename to" in headers or "copy to" in headers:
        return headers.get("similarity index", "100%") == "100%"
    return not {"new mode", "new file mode", "deleted file mode"}.isdisjoint(headers)


def _unquoted(name: str) -> str:
    if not re.fullmatch(_QUOTED, name):
        return name
    escapes = dict(zip(b"abtnvfr", b"\a\b\t\n\v\f\r", strict=True))

    def byte(found: re.Match[bytes]) -> bytes:
        code = found[1]
        return bytes([int(code, 8) if len(code) == 3 else escapes.get(code[0], code[0])])

    return decoded(re.sub(rb"\\([0-3][0-7]{2}|.)", byte, name[1:-1].encode()))


def _two_names(both: str) -> tuple[str, str]:
    """Splits the two names after `diff --git`. Unquoted names with spaces split in the middle."""
    if quoted := re.fullmatch(f"({_QUOTED}) ({_QUOTED})", both):
        return _unquoted(quoted[1]), _unquoted(quoted[2])
    middle = len(both) // 2
    if both[middle : middle + 1] == " ":
        return both[:middle], both[middle + 1 :]
    old, _, new = both.partition(" ")
    return old, new or old


def _shared_path(old: str, new: str) -> str:
    """The file's path without the leading folder that marks a side, such as `b/`."""
    if "/dev/null" in (old, new):
        return re.sub("^[ab]/", "", new if old == "/dev/null" else old)
    old_parts, new_parts = (name.removeprefix("./").split("/") for name in (old, new))
    shared = 0
    for one, other in zip(old_parts[::-1], new_parts[::-1], strict=False):
        if one != other:
            break
        shared += 1
    if not shared and (old_parts[0], new_parts[0]) == ("a", "b"):
        shared = len(new_parts) - 1
    return "/".join(new_parts[-shared:]).lstrip("/") or new or "unnamed"


def _message(prose: list[str]) -> Statement | None:
    """The subject and body of a mail, or the message that `git show` prints."""
    start = _MAIL.match(prose[0]) if prose else None
    if start and start[2]:
        body = "\n".join(line[4:] for line in prose if line.startswith("    ") or not line)
        return statement(f"commit {start[2][:7]}", body)
    subject = next((n for n, line in enumerate(prose) if line.startswith("Subject: ")), None)
    if subject is None:
        return None
    from email.errors import MessageError
    from email.header import decode_header, make_header

    headers, _, body = "\n".join(prose[subject:]).partition("\n\n")
    title = " ".join(re.split(r"\n(?![ \t])", headers)[0][:2000].split()[1:])
    with suppress(MessageError, LookupError, ValueError):
        title = decoded(str(make_header(decode_header(title))).encode(errors="backslashreplace"))
    title = re.sub(r"^\[[^\]]*(?:PATCH|RFC)[^\]]*\] *", "", title)
    body = re.split(r"(?m)^---?$", body, maxsplit=1)[0]
    return statement(f"commit {start[1][:7]}" if start else "mail", f"{title}\n\n{body.strip()}")
