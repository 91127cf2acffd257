"""Brings hidden code into the sheet: folded hunks, more context, cited lines and matches."""

from rennet_tui.review.anchors import Anchor
from rennet_tui.ui.diff.search import Query, next_match
from rennet_tui.ui.diff.sections import WHOLE_FILE
from rennet_tui.ui.diff.sheet import Bookmark, Position
from rennet_tui.ui.diff.viewport import MARGIN, Viewport

MORE_LINES = 10
AROUND_CITATION = 5


def toggle_fold(viewport: Viewport, *, whole_file: bool) -> None:
    """Folds the hunk or file at the cursor, or unfolds it if any of it is folded."""
    section = viewport.sheet.section(viewport.cursor.file)
    hunks = section.hunks if whole_file else section.blocks[viewport.cursor.block].hunks
    fold = not any(map(section.is_ruled_out, hunks))
    with viewport.keeping_place([section.file.path]):
        viewport.sheet.layout.folded.update({hunk.id: fold for hunk in hunks})


def more_context(viewport: Viewport) -> bool:
    """Shows more lines at each end of the code round the cursor. False if there are none."""
    section, at = viewport.sheet.section(viewport.cursor.file), viewport.cursor.block
    blocks = section.blocks
    if not section.unchanged:
        return False
    last = max(block.new.stop for block in blocks) or 1
    gaps = [(n, block.hidden) for n, block in enumerate(blocks) if block.hidden]
    if blocks[-2].kind != "gap":
        gaps.append((len(blocks), range(last, max(section.unchanged) + 1)))
    at = max(at, 1)
    above = [gap[-MORE_LINES:] for n, gap in gaps if n <= at][-1:]
    below = [gap[:MORE_LINES] for n, gap in gaps if n >= at + (blocks[at].kind != "gap")][:1]
    spans = [span for span in above + below if span and span.start in section.unchanged]
    with viewport.keeping_place([section.file.path]):
        viewport.sheet.layout.revealed.setdefault(section.file.path, []).extend(spans)
    return bool(spans)


def toggle_whole_file(viewport: Viewport) -> bool:
    """Shows every line of the cursor's file, or only its hunks again. False if there is no more."""
    section, revealed = viewport.sheet.section(viewport.cursor.file), viewport.sheet.layout.revealed
    path = section.file.path
    with viewport.keeping_place([path]):
        if WHOLE_FILE not in revealed.pop(path, ()):
            revealed[path] = [WHOLE_FILE]
    return bool(section.unchanged)


def less_context(viewport: Viewport) -> None:
    with viewport.keeping_place([viewport.row.path]):
        viewport.sheet.layout.revealed.pop(viewport.row.path, None)


def go_to(viewport: Viewport, anchor: Anchor) -> None:
    """Puts the cursor on the anchor, first showing whatever hides it."""
    sheet, layout, path = viewport.sheet, viewport.sheet.layout, anchor.path
    file = sheet.change.by_path.get(path)
    line = None if anchor.lost else anchor.line
    viewport.mark = None
    with viewport.keeping_place([path]):
        if file is None:
            sheet.visited = path
            layout.revealed[path] = [WHOLE_FILE]
        if path not in sheet.indexes:
            sheet.list_files()
        section = sheet.section(sheet.indexes[path])
        cited = section.hunk_at(anchor.side, line) if line else None
        if hunk := cited.id if cited else anchor.hunk:
            layout.folded[hunk] = False
        if line and not cited and file:
            start = section.new_number(anchor.side, line)
            stop = start + (anchor.end_line or line) - line + 1
            span = range(start - AROUND_CITATION, stop + AROUND_CITATION)
            if span not in layout.revealed.setdefault(path, []):
                layout.revealed[path].append(span)
    notes = (note.id for note in layout.notes.get(path, ()) if note.anchor == anchor)
    note = next(notes, None) if anchor.lost else None
    to = sheet.locate(Bookmark(path, "code", anchor.side, line, hunk, note)) or Position()
    viewport.side = anchor.side
    whole_hunk = anchor.hunk is not None and anchor.code is None
    top = min(MARGIN + 2, viewport.height // 3) if whole_hunk else None
    viewport.jump(to, top if to.block else to.row)


def go_to_match(viewport: Viewport, query: Query, start: Position | None, step: int) -> bool:
    """Puts the cursor on the next match past `start`, unfolding a hunk that holds it."""
    sheet = viewport.sheet
    while found := next_match(sheet, query, start, step):
        section = sheet.section(found.file)
        block = section.blocks[found.block]
        hunks = [h for h in block.hunks if block.kind == "fold" and query.is_in(h.text)]
        if not hunks:
            viewport.mark = None
            viewport.jump(found)
            return True
        hunk = hunks[0 if step > 0 else -1]
        with viewport.keeping_place([section.file.path]):
            sheet.layout.folded[hunk.id] = False
        index = section.block_of(hunk.id) or 0
        start = Position(found.file, index, 0 if step > 0 else len(section.rows(index)))
    return False
