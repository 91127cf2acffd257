"""Every key that the user can remap, declared as Textual `Binding`s, and the user's own keymap.

A binding's `id` is its name under `[keys]` in the settings. The help, the command palette and
remapping all read the tables here, so a new action needs one row and one function.
"""

from collections.abc import Mapping, Sequence
from difflib import get_close_matches

from textual import keys as textual_keys
from textual.binding import Binding

from rennet_tui.engine import api
from rennet_tui.review.boards.elements import LENSES
from rennet_tui.review.errors import RennetError
from rennet_tui.review.text import one_line

TABS = (*LENSES, "files", "asks")
MODIFIERS = ("alt", "ctrl", "shift", "super")
SPELLED_OUT = ("enter", "backspace")
"""Keys that are shown by name, where Textual would show a symbol."""


def _key(name: str, keys: str, action: str, description: str) -> Binding:
    return Binding(keys, action, description, id=name)


# fmt: off
ACTION_GROUPS = {
    "Boards": [
        *(_key(tab, str(number), f"actions.navigation.open_tab('{tab}')", f"Show {tab.title()}")
          for number, tab in enumerate(TABS, 1)),
        _key("pane", "tab,shift+tab", "actions.navigation.other_pane", "Go to the other pane"),
        _key("zoom", "#", "actions.navigation.zoom", "Zoom this pane, or show both"),
        _key("grow", ")", "actions.navigation.resize(1)", "Make the board larger"),
        _key("shrink", "(", "actions.navigation.resize(-1)", "Make the board smaller"),
        _key("next-citation", "p", "actions.navigation.step_citation(1)",
             "Next place that the element cites"),
        _key("previous-citation", "b", "actions.navigation.step_citation(-1)",
             "Previous place that it cites"),
        _key("citing", "i", "actions.navigation.list_citing",
             "List the elements that cite this line"),
        _key("previous-generation", "<", "actions.navigation.step_generation(-1)",
             "Previous generation"),
        _key("next-generation", ">", "actions.navigation.step_generation(1)", "Next generation"),
    ],
    "Reading": [
        _key("viewed", "space", "actions.reading.mark_and_go_on",
             "Read on: page, mark viewed, go to the next"),
        _key("toggle-viewed", "V", "actions.reading.toggle_viewed", "Mark viewed or not, and stay"),
        _key("unexplained", "!", "actions.reading.list_unexplained",
             "List unexplained and unread hunks"),
        _key("jump", "f", "actions.navigation.jump_to_file", "Jump to a changed file"),
        _key("any-file", "ctrl+g", "actions.navigation.jump_to_any_file", "Jump to any file"),
        _key("definition", "@", "actions.symbols.go_to_definition", "Go to a definition"),
        _key("callers", "*", "actions.symbols.list_callers", "List callers"),
        _key("back", "ctrl+o,backspace", "actions.navigation.go_back", "Go back from a jump"),
        _key("search", "/", "actions.reading.search", "Search the change and the boards"),
        _key("next-match", "n", "actions.reading.step_match(1)", "Next match"),
        _key("previous-match", "N", "actions.reading.step_match(-1)", "Previous match"),
        _key("editor", "e", "actions.external.open_in_editor", "Open this line in $EDITOR"),
        _key("copy", "y", "actions.external.copy", "Copy the selection or the element"),
        _key("copy-place", "Y", "actions.external.copy_place", "Copy the path and line"),
    ],
    "Commits": [
        _key("next-commit", "L", "actions.navigation.step_commit(1)", "Next commit of the range"),
        _key("previous-commit", "H", "actions.navigation.step_commit(-1)", "Previous commit"),
        _key("all-commits", "T", "actions.navigation.all_commits", "All commits together again"),
    ],
    "Asks and questions": [
        _key("ask", "c", "actions.asks.write_ask",
             "Write an ask, edit one, or make one of an answer"),
        _key("ask-file", "F", "actions.asks.write_file_ask", "Write an ask on the whole file"),
        _key("ask-change", "B", "actions.asks.write_change_ask",
             "Write an ask on the whole change"),
        _key("ask-findings", "Z", "actions.asks.stage_findings",
             "Stage an ask from each open finding"),
        _key("settle", "X", "actions.asks.settle", "Mark an ask as done, or reopen it"),
        _key("intent", "I", "actions.asks.write_intent",
             "Set the task, plan or ticket that the change answers"),
        _key("question", "a", "actions.asks.write_question", "Ask the model a question"),
        _key("dismiss", "x", "actions.asks.dismiss",
             "Dismiss a finding, withdraw an ask, or restore"),
        _key("share-dismissal", "", "actions.team.share_dismissal",
             "Dismiss a finding for the team, in REVIEW.md"),
        _key("dismissals", "", "actions.team.show_dismissals",
             "List or withdraw this repository's dismissals"),
        _key("undo", "ctrl+z", "actions.asks.undo", "Undo the last ask, dismissal or mark"),
        _key("draft", "E", "actions.asks.continue_draft", "Continue the unfinished text"),
    ],
    "Rounds": [
        _key("round", "r", "actions.rounds.run_round",
             "Run a round: send the open asks to a worker"),
        _key("ledger", "l", "actions.rounds.show_ledger",
             "Show the latest report, or the ledger of all"),
        _key("since", "d", "actions.since.toggle_since",
             "Show what changed since you last looked"),
        _key("revert", "ctrl+x", "actions.since.revert_here", "Revert this hunk in the checkout"),
        _key("undo-round", "U", "actions.rounds.offer_undo", "Undo the last round"),
        _key("redo-round", "ctrl+r", "actions.rounds.redo", "Take back the last undo of a round"),
    ],
    "Pull requests": [
        _key("post", "P", "screens.post_preview.show", "Preview the review, then post it"),
        _key("checks", "C", "screens.pull_overview.show",
             "Show the pull request, its checks and threads"),
        _key("suggest", "A", "actions.asks.write_suggestion",
             "Write an ask that suggests new code for these lines"),
        _key("open-pr", "", "screens.new_pull.show", "Push this branch and open a pull request"),
    ],
    "Models": [
        _key("stop", "s", "actions.models.stop", "Stop"),
        _key("resume", "R", "actions.models.resume", "Resume"),
        _key("recapture", "m", "actions.models.recapture",
             "Review what has moved in the working tree"),
        _key("usage", "u", "screens.usage.show", "Show usage"),
        _key("model", "M", "actions.models.choose_model", "Choose a model"),
        _key("council", "", "screens.council.show",
             "Show the council: each job's model and effort"),
        _key("check", "", "actions.models.run_check", "Run the check command"),
        _key("prove", "t", "actions.proofs.prove", "Prove the finding by running a script"),
        _key("edit-proof", "ctrl+t", "actions.proofs.edit_script",
             "Write or edit its script in $EDITOR, and run it"),
        _key("evidence", "O", "actions.models.show_check_output", "Show the output of checks"),
        _key("opinion", "", "actions.models.second_opinion", "Get a second opinion on Flagged"),
    ],
    "Rennet": [
        _key("document", "D", "screens.document.show", "Show the review document"),
        _key("picker", "o", "screens.picker.show", "Open another review, branch or commit"),
        _key("theme", "", "actions.external.switch_theme", "Switch between dark and light"),
        _key("palette", ":,ctrl+p", "screens.help.show_palette", "Command palette"),
        _key("help", "?", "screens.help.show_help", "Help"),
        _key("quit", "q", "actions.external.quit_app", "Quit"),
    ],
}
"""The review screen's actions, by heading in the help. One with no key is only in the palette.

Each names a function under `rennet_tui.ui`, which `ReviewController.perform` imports on first use
and calls with itself. That is how launch avoids loading them.
"""

ACTIONS = {str(binding.id): binding for group in ACTION_GROUPS.values() for binding in group}
ESSENTIALS = {
    "viewed": "read on", "flagged": "findings", "ask": "ask", "question": "question",
    "dismiss": "dismiss", "round": "run round", "pane": "other pane", "jump": "file",
    "search": "search", "palette": "commands",
}
"""The ten actions that matter most, each with its hint. Every list of keys leads with them."""
WORK_WHILE_OPENING = {
    *TABS, "pane", "jump", "search", "next-match", "previous-match", "theme", "palette", "help",
    "quit",
}
"""Actions that need only the diff. The others wait until the stored review is open."""

MOVEMENT_KEYS = [
    _key("down", "j,down", "move(1)", "Down"),
    _key("up", "k,up", "move(-1)", "Up"),
    _key("half-page-down", "ctrl+d", "page(0.5)", "Half a page down"),
    _key("half-page-up", "ctrl+u", "page(-0.5)", "Half a page up"),
    _key("page-down", "pagedown,ctrl+f", "page(1)", "Page down"),
    _key("page-up", "pageup,ctrl+b", "page(-1)", "Page up"),
    _key("top", "g,home", "end(-1)", "Top"),
    _key("bottom", "G,end", "end(1)", "Bottom"),
]
"""Shared by every widget that scrolls. This table and the next three name a widget's methods."""
DIFF_KEYS = [
    _key("next-file", "J", "file(1)", "Next file"),
    _key("previous-file", "K", "file(-1)", "Previous file"),
    _key("next-hunk", "right_square_bracket,full_stop", "hunk(1)", "Next hunk"),
    _key("previous-hunk", "left_square_bracket,comma", "hunk(-1)", "Previous hunk"),
    _key("scroll-right", "right", "sideways(1)", "Scroll right"),
    _key("scroll-left", "left", "sideways(-1)", "Scroll left"),
    _key("line-start", "0", "line_start", "Scroll to the start of the line"),
    _key("line-end", "dollar_sign", "line_end", "Scroll to the end of the line"),
    _key("select", "v", "select", "Select lines"),
    _key("unselect", "escape", "unselect", "Drop the selection"),
    _key("split", "S,vertical_line", "split", "Side by side or unified"),
    _key("other-side", "h", "other_side", "Old or new half, side by side"),
    _key("wrap", "w", "wrap", "Wrap long lines"),
    _key("whitespace", "underscore", "whitespace", "Ignore whitespace, or show it"),
    _key("more-context", "plus,equals_sign", "more_context", "More context"),
    _key("less-context", "minus", "less_context", "Hide the added context"),
    _key("whole-file", "W", "whole_file", "Whole file"),
    _key("unfold", "enter", "unfold", "Unfold"),
    _key("fold", "z", "fold", "Fold or unfold the hunk or file"),
]
LIST_KEYS = [_key("open", "enter", "open", "Go to the code, or unfold the list")]
FILE_TREE_KEYS = [
    _key("files-fold", "left,h", "fold", "Fold the folder"),
    _key("files-unfold", "right", "unfold", "Unfold the folder"),
]
# fmt: on

PANE_KEYS = {str(b.id): b for b in (*MOVEMENT_KEYS, *DIFF_KEYS, *LIST_KEYS, *FILE_TREE_KEYS)}
BINDINGS = ACTIONS | PANE_KEYS


def page_key(key: str, action: str, hint: str = "") -> Binding:
    """A binding for a page. With no `hint`, the key works but is not listed at the page's foot.

    `key` is one character, or the name of a binding above, whose keys it shares even if remapped.
    """
    if key in BINDINGS:
        return Binding(BINDINGS[key].key or "unbound", action, hint, priority=True, id=key)
    return Binding(key, action, hint, priority=True)


class Keymap:
    """The keys in force: the defaults, with the user's `[keys]` settings over them.

    A key that the user gives to one action is taken away from the action that had it.
    """

    def __init__(self, remapped: Mapping[str, str]) -> None:
        chosen = _parse_user_keys(remapped, list(BINDINGS))
        taken = {key for keys in chosen.values() for key in keys}
        defaults = {name: _names(binding.key) for name, binding in BINDINGS.items()}
        self.keys = {
            name: chosen.get(name, [key for key in keys if key not in taken])
            for name, keys in defaults.items()
        }
        self.overrides = {
            name: ",".join(keys) or "unbound"
            for name, keys in self.keys.items()
            if keys != defaults[name]
        }
        """What differs from the defaults, in the form that `App.set_keymap` takes."""

    def name_for(self, key: str) -> str | None:
        """The name of the first binding that has this key."""
        return next((name for name, keys in self.keys.items() if key in keys), None)

    def labels(self, name: str) -> list[str]:
        """A binding's keys, as the user would type them."""
        return [_label(key) for key in self.keys[name]]

    def label(self, name: str) -> str:
        return next(iter(self.labels(name)), "(no key)")


def _names(keys: str) -> list[str]:
    """Textual's names for a comma-separated list of keys, such as `question_mark` for `?`."""
    listed = "comma" if keys == "," else keys
    return [binding.key for binding in Binding.make_bindings([(listed, "")])] if listed else []


def _label(key: str) -> str:
    return key if "+" in key or key in SPELLED_OUT else textual_keys.format_key(key)


def _parse_user_keys(remapped: Mapping[str, str], known: Sequence[str]) -> dict[str, list[str]]:
    """Reads the `[keys]` table of the settings. A mistake is refused, with its file and line."""
    chosen: dict[str, list[str]] = {}

    def wrong(name: str, why: str) -> RennetError:
        return RennetError(one_line(f"{api.setting_place(['keys', name])}: keys.{name}: {why}"))

    for name, keys in remapped.items():
        if name not in known:
            near = get_close_matches(name.lower(), known, n=1)
            advice = f"did you mean {near[0]}?" if near else "the help screen lists them."
            raise wrong(name, f"no such action; {advice}")
        typed = [","] if keys.strip() == "," else filter(None, map(str.strip, keys.split(",")))
        chosen[name] = []
        for key in typed:
            if (event_name := _event_name(key)) is None:
                raise wrong(name, f"'{key}' is no key; write one such as x, X, ctrl+x or f2.")
            if other := next((other for other in chosen if event_name in chosen[other]), None):
                raise wrong(name, f"'{key}' is already given to {other}.")
            chosen[name].append(event_name)
    return chosen


def _event_name(key: str) -> str | None:
    """Textual's name for a key as the user wrote it, such as `Ctrl+E`. None if it is no key."""
    if len(key) == 1:
        return _names(key)[0]
    *modifiers, last = key.lower().split("+")
    named = last in {known.value for known in textual_keys.Keys}
    if not set(modifiers) <= set(MODIFIERS) or not (named or textual_keys.key_to_character(last)):
        return None
    if modifiers == ["shift"] and len(last) == 1:
        return last.upper()
    return "+".join([*sorted(modifiers), *_names(last)])
