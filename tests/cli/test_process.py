"""Work that is started in a child process ends as it would have in this one."""

import subprocess
import sys

SCRIPT = """
import atexit, os, signal
from rennet_tui.cli.process import start_in_child
from rennet_tui.review.errors import IncompleteError

parent = os.getpid()

class Worded(IncompleteError):
    def __init__(self, name):
        super().__init__(f"{name} is gone.")

def refuse():
    raise Worded("It")

def killed():
    return "done here" if os.getpid() == parent else os.kill(os.getpid(), signal.SIGKILL)

def large():
    atexit.register(os.write, 2, b"cleaned up")
    return os.getpid() != parent, "x" * 1_000_000

for work in (large, killed, refuse, lambda: 1 / 0):
    try:
        print(str(start_in_child(work)())[:12])
    except Exception as error:
        print(error, getattr(error, "exit_code", None))
"""


def test_a_result_or_an_error_comes_back_even_if_the_child_dies():
    done = subprocess.run([sys.executable, "-uc", SCRIPT], capture_output=True, text=True)

    lines = ["(True, 'xxxx", "done here", "It is gone. 3", "division by zero None"]
    assert (done.stdout.splitlines(), done.stderr) == (lines, "cleaned up")
