"""Captures as the command line would, and fake credentials that are built at run time."""

from base64 import b64encode
from hashlib import shake_128
from pathlib import Path

from rennet_tui.changes.capture import capture
from rennet_tui.changes.git.repository import Repository
from rennet_tui.changes.targets.parsing import parse_target
from rennet_tui.review.settings import Settings


def captured(spec=None, *, exclude=(), preview=False, **options):
    target = parse_target(spec, **options)
    return capture(
        target, Repository.find(Path.cwd()), settings=Settings(exclude=exclude), preview=preview
    )


def changed(repo, before, after):
    """The change from `before` to `after`, committed on a branch."""
    repo.change(before, after)
    return captured("main..change").change


def patched(patch, **options):
    data = patch if isinstance(patch, bytes) else patch.encode()
    return capture(parse_target(None, patch="-", **options), None, patch=data)


def paths(change):
    return [file.path for file in change.files]


def rows(file):
    return [row for hunk in file.hunks for row in hunk.text.split("\n") if row[:1] in ("+", "-")]


def numbered(count, form="line {}"):
    return "".join(form.format(n) + "\n" for n in range(1, count + 1))


def applied(lines, file):
    """`lines` (without their newlines) with the file's hunks applied, checking every number."""
    result, used = [], 0
    for line in (line for hunk in file.hunks for line in hunk.lines() if line.sign != "\\"):
        gap = line.old - 1 - used if line.old else line.new - 1 - len(result)
        assert gap >= 0
        result += lines[used : used + gap]
        used += gap
        if line.old:
            assert lines[used] == line.text
            used += 1
        if line.new:
            result.append(line.text)
            assert len(result) == line.new
    return result + lines[used:]


def random_text(length, seed="a"):
    letters = b64encode(shake_128(seed.encode()).digest(2 * length), b"Zq").decode()
    return letters[:length]


SECRET = random_text(36)
TOKEN = "gh" + "p_" + SECRET
KEY_LINES = [random_text(64, str(n)) for n in range(20)]
KEY_HEADER = "-----BEGIN RSA PRIVATE" + " KEY-----"
KEY = "\n".join([KEY_HEADER, *KEY_LINES, "QUJD==", KEY_HEADER.replace("BEGIN", "END"), ""])
