"""The list behind every board and page."""

from textual.app import App

from rennet_tui.ui.rows import Row, fixed, prose
from rennet_tui.ui.widgets.item_list import ItemList
from tests.ui.reviewer import synchronous


@synchronous
async def test_a_list_can_be_painted_at_a_new_width_before_it_hears_of_it():
    class Late(ItemList):
        def on_resize(self, event):
            event.prevent_default()

    app, listed = App(), Late()
    async with app.run_test(size=(30, 10)) as pilot:
        await app.mount(listed)
        await pilot.pause()
        listed.show([fixed(Row(prose("word " * 20 + "end")))])
        await pilot.pause()
        assert "end" not in listed.render_line(0).text
        await pilot.resize_terminal(160, 10)
        assert "end" in listed.render_line(0).text
        assert not listed.render_line(1).text.strip()
