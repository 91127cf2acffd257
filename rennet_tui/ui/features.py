"""The one table of actions. Bindings, remapping, the help and the palette all read it."""

from functools import partial

from rennet_tui.ui.boards.notes import inline_notes
from rennet_tui.ui.commands import asks, commits, guide, moving, outside, running, searching, views
from rennet_tui.ui.extension import Action, Extension
from rennet_tui.ui.pulls.feature import PULLS
from rennet_tui.ui.rounds.feature import ROUNDS
from rennet_tui.ui.widgets.panes import TABS

# fmt: off
BOARDS = Extension("Boards", notes=inline_notes, banners=running.generation_banners, actions=[
    *(Action(tab, str(number), f"Show {tab.title()}", moving.open_tab(tab), stored=False)
      for number, tab in enumerate(TABS, 1)),
    Action("pane", "tab,shift+tab", "Go to the other pane", moving.other_pane, stored=False),
    Action("next-citation", "p", "Next place that the element cites",
           partial(moving.step_citation, step=1)),
    Action("previous-citation", "b", "Previous place that it cites",
           partial(moving.step_citation, step=-1)),
    Action("citing", "i", "List the elements that cite this line", moving.list_citing),
    Action("previous-generation", "<", "Previous generation",
           partial(moving.step_generation, step=-1)),
    Action("next-generation", ">", "Next generation", partial(moving.step_generation, step=1)),
])

READING = Extension("Reading", actions=[
    Action("viewed", "space", "Mark viewed and go to the next unviewed", guide.mark_and_go_on),
    Action("toggle-viewed", "V", "Mark viewed or not, and stay", guide.toggle_viewed),
    Action("unexplained", "!", "List unexplained and unread hunks", guide.list_unexplained),
    Action("jump", "f", "Jump to a file", moving.jump, stored=False),
    Action("search", "/", "Search the change and the boards", searching.ask_for_query,
           stored=False),
    Action("next-match", "n", "Next match", searching.search_on, stored=False),
    Action("previous-match", "N", "Previous match", partial(searching.search_on, backwards=True),
           stored=False),
    Action("editor", "e", "Open this line in $EDITOR", outside.open_in_editor),
    Action("copy", "y", "Copy the selection or the element", outside.copy, stored=False),
    Action("copy-place", "Y", "Copy the path and line", outside.copy_place, stored=False),
])

COMMITS = Extension("Commits", banners=commits.commit_banner, actions=[
    Action("next-commit", "L", "Next commit of the range", partial(commits.step_commit, step=1)),
    Action("previous-commit", "H", "Previous commit", partial(commits.step_commit, step=-1)),
    Action("all-commits", "T", "All commits together again", commits.whole_change),
])

ASKS = Extension("Asks and questions", banners=asks.draft_banner, actions=[
    Action("ask", "c", "Write an ask, edit one, or make one of an answer", asks.write_ask),
    Action("ask-file", "F", "Write an ask on the whole file", asks.write_file_ask),
    Action("question", "a", "Ask the model a question", asks.write_question),
    Action("dismiss", "x", "Dismiss a finding, withdraw an ask, or restore", asks.dismiss),
    Action("undo", "ctrl+z", "Undo the last ask, dismissal or mark", asks.undo),
    Action("draft", "E", "Continue the unfinished text", asks.resume_draft),
], savers={"ask": asks.save_ask, "question": asks.save_question})

MODELS = Extension("Models", banners=running.run_banners, actions=[
    Action("stop", "s", "Stop", running.stop),
    Action("resume", "R", "Resume", running.resume),
    Action("recapture", "m", "Review what has moved in the working tree",
           running.review_difference),
    Action("usage", "u", "Show usage", views.show_usage),
    Action("model", "M", "Choose a model", running.choose_model),
    Action("council", "", "Show the council: each job's model and effort", running.show_council),
    Action("check", "", "Run the check command", running.run_check),
    Action("evidence", "O", "Show the output of checks", views.show_evidence),
    Action("opinion", "", "Get a second opinion on Flagged", running.second_opinion),
])

APP = Extension("Rennet", actions=[
    Action("document", "D", "Show the review document", views.show_document),
    Action("picker", "o", "Open another review, branch or commit", views.show_picker),
    Action("theme", "", "Switch between dark and light", views.switch_theme, stored=False),
    Action("palette", ":,ctrl+p", "Command palette", views.show_palette, stored=False),
    Action("help", "?", "Help", views.show_help, stored=False),
    Action("quit", "q", "Quit", views.quit_app, stored=False),
])
# fmt: on

FEATURES = (BOARDS, READING, COMMITS, ASKS, ROUNDS, PULLS, MODELS, APP)
