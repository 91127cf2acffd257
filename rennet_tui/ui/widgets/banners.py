"""The lines above the panes that say what needs attention, and which key deals with it."""

from textual.content import Content

from rennet_tui.ui.banners import BANNERS, Banner
from rennet_tui.ui.rows import line
from rennet_tui.ui.themes import TONES
from rennet_tui.ui.widgets.lines import StateLine, hints

GLYPHS = {"info": "●", "warning": "▲", "error": "✗"}
MOST_LINES_EACH = 3


class Banners(StateLine):
    DEFAULT_CSS = "Banners { height: 0; }"

    def draw(self, width: int) -> Content:
        sources = BANNERS if self.state.review.id else ()
        banners = [banner for source in sources for banner in source(self.state)]
        lines = [text for banner in banners for text in self._lines(banner, max(width - 2, 10))]
        self.styles.height = len(lines)
        return Content("\n").join(lines)

    def _lines(self, banner: Banner, width: int) -> list[Content]:
        style = TONES[banner.tone]
        offers = hints(*((self.state.keys.label(name), word) for name, word in banner.offers))
        text, room = line(" ".join(banner.text.split("\n")), style), width - 2 - offers.cell_length
        lines = text.wrap(width)[:MOST_LINES_EACH] if banner.wraps else [text.truncate(room)]
        if lines[-1].cell_length <= room:
            lines[-1] += offers.pad_left(2)
        elif offers:
            lines.append(offers)
        glyph = line(f"{GLYPHS[banner.tone]} ", style)
        return [glyph + lines[0], *(text.pad_left(2) for text in lines[1:])]
