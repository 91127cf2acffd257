"""What masking costs and what it takes for a secret, on real changes that hold no live one."""

import time

from rennet_tui.changes.capture import capture
from rennet_tui.changes.git.repository import Repository
from rennet_tui.changes.secrets.credentials import MARK, mask
from rennet_tui.review.change import Target
from tests.benchmarks.real_changes import between

# Most of these deal with passwords and tokens, where a wrong masking is likeliest.
CHANGES = [
    ("django", "4.2", "5.1"),
    ("authlib", "0.15.5", "1.3.1"),
    ("paramiko", "2.7.2", "3.4.0"),
    ("requests", "2.20.0", "2.32.3"),
    ("npm:next-auth", "3.29.10", "4.24.7"),
    ("npm:pg", "7.18.2", "8.12.0"),
    ("ansible-core", "2.15.0", "2.17.0"),
]


def main():
    mask("Loads the rule set")
    size = seconds = 0
    for release in CHANGES:
        repository = Repository.find(between(*release))
        for file in capture(Target(kind="range", spec="main..change"), repository).change.files:
            text = "\n".join(line.text for hunk in file.hunks for line in hunk.lines())
            started = time.process_time()
            mask(text, file.path)
            seconds += time.process_time() - started
            size += len(text.encode())
            for line in filter(MARK.search, text.split("\n")):
                print(f"{file.path}: {line.strip()[:120]}")
    print(f"\n{size / 1e6:.1f} MB of diff, {seconds / size * 1e6:.2f} s of CPU a MB")


if __name__ == "__main__":
    main()
