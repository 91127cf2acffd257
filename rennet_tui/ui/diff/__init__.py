"""The diff pane. It lays out and draws only the rows near the screen, so any size is quick.

A `Sheet` holds a `Section` for each file, which is made of blocks, which break into rows. The
`Viewport` is the cursor on that sheet, `DiffCanvas` paints it, and `DiffView` adds keys and mouse.
"""
