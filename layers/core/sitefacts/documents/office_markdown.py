"""The converter's blocks as Markdown with no escapes, so that a passage reads as the file does."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from anydoc import Block, Inline, List, Table

from sitefacts.documents.markdown import indented, table_of


def render(blocks: Iterable[Block] | None, separator: str = "\n\n") -> str:
    return separator.join(filter(None, map(render_block, blocks or ())))


def render_block(block: Block) -> str:
    if block.kind == "paragraph":
        return words_of(block.content)
    if block.kind == "heading":
        text = " ".join(words_of(block.content).split())
        return text and f"{'#' * (block.level or 1)} {text}"
    if block.kind == "block_quote":
        return re.sub(r"(?m)^(?=.)", "> ", render(block.blocks))
    if block.kind == "code_block":
        return f"```{block.lang or ''}\n{block.text}\n```"
    if listed := block.list:
        return "\n".join(_items(listed))
    if table := block.table:
        return _table(table)
    return block.text or ""


def words_of(inlines: Iterable[Inline] | None) -> str:
    return "".join(map(_inline, inlines or ())).replace("\xa0", " ").replace("\xad", "").strip()


def _inline(inline: Inline) -> str:
    match inline.kind:
        case "text":
            text, style = inline.text or "", inline.style
            return f"~~{text}~~" if style and style.strike and text.strip() else text
        case "link":
            text, target = "".join(map(_inline, inline.content or ())), inline.target
            is_outward = target is not None and target.kind == "external" and target.value != text
            return f"[{text}]({target.value})" if target and is_outward and text.strip() else text
        case "image":
            return f" {' '.join(inline.alt.split())} " if inline.alt else ""
        case "note_ref":
            return f"[^{inline.note_id}]"
        case "line_break":
            return "\n"
        case "checkbox":
            return "[x]" if inline.checked else "[ ]"
    return inline.text or ""


def _items(listed: List) -> Iterator[str]:
    for number, item in enumerate(listed.items, listed.start):
        text, label = render(item.blocks, "\n"), item.marker_label or _label(listed.marker, number)
        if text and re.fullmatch(r"\d+[.)]", label):
            yield indented(f"{label} ", text)
        elif text:
            yield indented("- ", f"{label} {text}".lstrip())


def _label(marker: str, number: int) -> str:
    """As the file numbers it, since its text may well refer to "item b"."""
    if marker == "bullet":
        return ""
    label = str(number)
    if marker.endswith("alpha") and 0 < number <= 26:
        label = chr(ord("a") + number - 1)
    elif marker.endswith("roman") and 0 < number < 40:
        label = (
            "x" * (number // 10) + ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")[number % 10]
        )
    return f"{label.upper() if marker.startswith('upper') else label}."


def _table(table: Table) -> str:
    """An empty row parts two tables, as on a sheet."""
    cells = [[slot.cell for slot in row] for row in table.grid]
    if table.kind == "layout":
        return render(block for row in cells for cell in row if cell for block in cell.blocks)
    width = max(map(len, cells), default=0)  # a CSV file's rows may differ in length
    rows = [[_cell(cell.blocks) if cell else "" for cell in row] + [""] * (width - len(row)) for row in cells]
    return "\n\n".join(_filled(list(run)) for is_filled, run in groupby(rows, key=any) if is_filled)


def _filled(rows: list[list[str]]) -> str:
    """Without its empty columns. A lone cell above the rest is a caption, and no column's heading."""
    texts = [text for text in rows[0] if text]
    if len(texts) == 1 and (len(rows) == 1 or (rows[0][0] and sum(map(bool, rows[1])) > 2)):
        return "\n\n".join([texts[0], *([_grid(rows[1:])] if rows[1:] else [])])
    return _grid(rows)


def _grid(rows: list[list[str]]) -> str:
    return table_of(zip(*filter(any, zip(*rows, strict=True)), strict=True))


def _cell(blocks: list[Block]) -> str:
    parts = []
    for block in blocks:
        if table := block.table:
            rows = ([_cell(slot.cell.blocks) for slot in row if slot.cell] for row in table.grid)
            parts.append("; ".join(" / ".join(row) for row in rows))
        else:
            parts.append(words_of(block.content) if block.kind == "heading" else render_block(block))
    return " ".join(" ".join(parts).split())
