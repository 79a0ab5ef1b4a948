"""CSV in which a page's text stays text, in a spreadsheet and in a terminal."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, BinaryIO

from sitefacts.domain.errors import BadInput
from sitefacts.pipeline.core.records import Json
from sitefacts.pipeline.export.columns import Layout, as_text

MAX_LABEL_COLUMNS = 1000

# A negative number is no formula. Text that already starts with apostrophes gets one more, so that taking
# one off always gives the original.
_FORMULA = re.compile(r"(?!-[0-9]+(\.[0-9]+)?(e-?[0-9]+)?\Z)'*([\t\r]|\s*[=+\-@＝＋－＠])")
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")
# A spreadsheet may also split at semicolons and tabs, and would find a formula inside an unquoted cell.
_SPECIAL = re.compile('[,;"\x00-\x1f\x7f-\x9f]')


def write_csv(layout: Layout, rows: Iterable[Json], file: BinaryIO) -> None:
    labels = layout.label_columns()
    if len(labels) > MAX_LABEL_COLUMNS:
        raise BadInput(
            f"A CSV export takes at most {MAX_LABEL_COLUMNS:,} kinds of label. Use another format."
        )
    columns = [*layout.columns, *labels]
    _write([_cells([column.name for column in columns])], file)
    for batch in layout.batches(rows, columns):
        _write(zip(*map(_cells, batch), strict=True), file)


def _cells(values: Sequence[Any]) -> list[str]:
    # Most text starts with a letter or a digit, which is quicker to see than to match.
    cells = [
        f"'{text}" if text and not text[0].isalnum() and _FORMULA.match(text) else text or ""
        for text in as_text(values)
    ]
    return list(map(_quoted, cells)) if _SPECIAL.search("".join(cells)) else cells


def _quoted(cell: str) -> str:
    """The csv module cannot be told to quote for a delimiter that it does not use itself."""
    if not _SPECIAL.search(cell):
        return cell
    return '"' + _CONTROL.sub(lambda match: f"\\x{ord(match[0]):02x}", cell).replace('"', '""') + '"'


def _write(lines: Iterable[Iterable[str]], file: BinaryIO) -> None:
    file.write("".join([",".join(cells) + "\r\n" for cells in lines]).encode())
