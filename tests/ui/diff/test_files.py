from tests.ui.diff.pane import in_loop, reading

FILES = {"README": "r\n", "src/app/[b].py": "b\n", "src/app/deep/c.py": "c\nc\n", "z.py": "z\n"}


@in_loop
async def test_the_tree_shows_counts_and_state_and_folds(repo):
    async with reading(repo, {}, FILES) as pane:
        readme, b, c, _ = pane.change.by_hunk
        tree, states = pane.files, {b: "unexplained", c: "unread"}
        tree.display = True
        tree.show(pane.change, frozenset([readme]), states, {"src/app/deep/c.py": 2})
        tree.focus()
        await pane.pilot.pause()
        assert pane.rows(tree)[:6] == [
            "▶A README +1 ✓",
            "▾ src/app/",
            "A [b].py +1 ?",
            "▾ deep/",
            "A c.py ●2 +2 ○",
            "A z.py +1",
        ]
        await pane.keys("j", "j", "enter", "left")
        assert pane.rows(tree)[1:3] == ["▶▸ src/app/ ●2 2 files ?", "A z.py +1"]
        await pane.pilot.click(tree, (5, 2))
        assert pane.chosen == [("src/app/[b].py", False), ("src/app/[b].py", True), ("z.py", False)]
        tree.follow("src/app/deep/c.py")
        assert (tree.path, tree.hunks) == ("src/app/", (b, c))
