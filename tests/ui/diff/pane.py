"""The diff and the file tree alone in an app, over a real capture."""

import asyncio
import functools
from contextlib import asynccontextmanager

from textual.app import App
from textual.containers import Horizontal

from rennet_tui.changes.capture import capture
from rennet_tui.changes.git.repository import Repository
from rennet_tui.review.anchors import line_anchor
from rennet_tui.review.change import Target
from rennet_tui.ui.diff.view import DiffView
from rennet_tui.ui.widgets.file_tree import FileTree


def in_loop(test):
    @functools.wraps(test)
    def run(*arguments, **fixtures):
        asyncio.run(test(*arguments, **fixtures))

    return run


def numbered(count, word="line", **replaced):
    """`line 1` and so on, with `n7="text"` in place of the seventh."""
    return "".join(f"{replaced.get(f'n{n}', f'{word} {n}')}\n" for n in range(1, count + 1))


def captured(repo):
    return capture(Target(kind="range", spec="main..change"), Repository.find(repo.path))


class Pane(App):
    CSS = "FileTree { width: 40; display: none; } DiffView { width: 1fr; }"
    AUTO_FOCUS = "DiffView"

    def __init__(self, made):
        super().__init__()
        self.change, self.source = made.change, made.tree.lines
        self.diff, self.files = DiffView(), FileTree()
        self.moved, self.chosen, self.refused = [], [], []

    def compose(self):
        yield Horizontal(self.files, self.diff)

    def on_mount(self):
        self.diff.show(self.change, self.source)

    def on_diff_view_moved(self, event):
        self.moved.append(event.place)

    def on_diff_view_refused(self, event):
        self.refused.append(event.reason)

    def on_file_tree_chosen(self, event):
        self.chosen.append((event.path, event.opened))

    async def keys(self, *keys):
        """Runs what each key is bound to, without the pilot's wait between them."""
        for key in keys:
            bound = self.active_bindings[key]
            await self.run_action(bound.binding.action, bound.node)

    def anchor(self, path, line, end_line=None, side="new"):
        return line_anchor(self.change, self.source(path, side), path, line, end_line, side)

    def annotate(self, *notes, viewed=(), states=None, noise=None):
        self.diff.annotate(notes, frozenset(viewed), states or {}, noise or {})

    def strips(self, widget=None):
        widget = widget or self.diff
        return [widget.render_line(y) for y in range(widget.size.height)]

    def rows(self, widget=None):
        """Each row on screen, with runs of spaces as one."""
        return [" ".join(strip.text.split()) for strip in self.strips(widget)]

    @property
    def text(self):
        return "\n".join(self.rows())

    @property
    def cursor_row(self):
        (row,) = (row for row in self.rows() if "▶" in row)
        return row

    def styled(self, test):
        """The pieces of text whose style passes the test."""
        return [part.text for strip in self.strips() for part in strip if test(part.style)]

    def style_of(self, text):
        return next(part.style for strip in self.strips() for part in strip if part.text == text)


@asynccontextmanager
async def reading(repo, before, after, size=(80, 24)):
    pane = Pane(captured(repo.change(before, after)))
    async with pane.run_test(size=size) as pane.pilot:
        yield pane
