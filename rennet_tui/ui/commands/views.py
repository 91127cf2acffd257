"""Opens the other screens. Each is imported here, when it is first asked for."""

from rennet_tui.engine.settings import save_setting
from rennet_tui.ui.desk import Desk
from rennet_tui.ui.themes import THEMES


def show_help(desk: Desk) -> None:
    from rennet_tui.ui.screens.help import help_page

    desk.open(help_page(desk))


def show_palette(desk: Desk) -> None:
    from rennet_tui.ui.screens.help import open_palette

    open_palette(desk)


def show_usage(desk: Desk) -> None:
    from rennet_tui.ui.screens.usage import usage_page

    desk.open(usage_page(desk))


def show_document(desk: Desk) -> None:
    from rennet_tui.ui.screens.document import document_page

    desk.open(document_page(desk))


def show_evidence(desk: Desk) -> None:
    from rennet_tui.ui.screens.document import evidence_page

    desk.open(evidence_page(desk))


def show_picker(desk: Desk) -> None:
    from rennet_tui.ui.screens.picker import open_picker

    open_picker(desk)


def switch_theme(desk: Desk) -> None:
    name = "light" if desk.screen.app.current_theme.dark else "dark"
    desk.screen.app.theme = THEMES[name].name
    save_setting(["theme"], name)


def quit_app(desk: Desk) -> None:
    desk.screen.app.exit()
