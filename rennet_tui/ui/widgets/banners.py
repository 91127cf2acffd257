"""The lines above the panes that say what needs attention, and which key deals with it."""

from __future__ import annotations

from textual.content import Content

from rennet_tui.ui.extension import Banner
from rennet_tui.ui.rows import TONES, line
from rennet_tui.ui.widgets.lines import Line, hint

GLYPHS = {"info": "●", "warning": "▲", "error": "✗"}
MOST_LINES = 3
"""Of one banner."""


class Banners(Line):
    DEFAULT_CSS = "Banners { height: 0; }"

    def draw(self, width: int) -> Content:
        features = self.desk.screen.features if self.desk.review.id else ()
        banners = [banner for feature in features for banner in feature.banners(self.desk)]
        lines = [text for banner in banners for text in self._lines(banner, max(width - 2, 10))]
        self.styles.height = len(lines)
        return Content("\n").join(lines)

    def _lines(self, banner: Banner, width: int) -> list[Content]:
        style, gap = TONES[banner.tone], Content("  ")
        offers = gap.join(hint(self.desk.keys.label(name), word) for name, word in banner.offers)
        lines = line(" ".join(banner.text.split("\n")), style).wrap(width)[:MOST_LINES]
        if lines[-1].cell_length + 2 + offers.cell_length <= width:
            lines[-1] += gap + offers
        elif offers:
            lines.append(offers)
        glyph = line(f"{GLYPHS[banner.tone]} ", style)
        return [glyph + lines[0], *(text.pad_left(2) for text in lines[1:])]
