"""Tables of text: finding the header among titles and notes, and naming each row's cells by it."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice, zip_longest
from typing import Any

from sitefacts.manifests.columns import COLUMNS, column_of, name_columns
from sitefacts.manifests.formats import FORMULA, Flaw, Row
from sitefacts.manifests.rows import is_url

HEADER_WITHIN = 50  # rows

# A row's place and its cells, in order.
Cells = tuple[str, Sequence[Any]]

_LINE = re.compile(r"(?=[\s\S])[^\r\n]*(?:\r\n?|\n)?")


def read_delimited(text: str, *, plain: bool) -> Iterator[Row]:
    """Read CSV or TSV, whichever the header shows it to be. A `plain` file with no header lists URLs."""
    headers = {delimiter: find_header(_first_rows(text, delimiter)) for delimiter in ",;\t|"}
    delimiter = max(headers, key=lambda delimiter: headers[delimiter][0])
    known, position = headers[delimiter]
    if not known and plain:
        return _read_list(text)
    return name_cells(split_delimited(text, delimiter), position if known else None)


def find_header(rows: Iterable[Cells]) -> tuple[int, int]:
    """How many of our columns the likeliest header names (0: there is none), and its position."""
    best = 0, 0
    for position, (_, cells) in enumerate(islice(rows, HEADER_WITHIN)):
        known = COLUMNS.intersection(column_of(cell) for cell in cells if isinstance(cell, str))
        if known & {"url", "file"} and len(known) > best[0]:
            best = len(known), position
    return best


def name_cells(rows: Iterator[Cells], header: int | None) -> Iterator[Row]:
    if header is None:
        yield from _read_bare_urls(rows)
        return
    columns = _read_header(rows, header)
    width, unnamed = len(columns), "" in columns
    for place, cells in rows:
        if not any(map(_is_filled, cells)):
            continue
        if unnamed or len(cells) > width:
            _refuse_stray_cells(place, cells, columns)
        yield place, dict(zip_longest(columns, cells[:width], fillvalue=""))


def _is_filled(cell: object) -> bool:
    return not isinstance(cell, str) or bool(cell.strip())


def _read_header(rows: Iterator[Cells], position: int) -> tuple[str, ...]:
    for place, cells in islice(rows, position):
        if any(is_url(str(cell)) for cell in cells):
            raise Flaw("there is a URL above the header. Move it below the header, or delete it.", place)
    place, cells = next(rows)
    try:
        return name_columns(tuple(map(str, cells)))
    except Flaw as flaw:
        raise Flaw(str(flaw), place) from None


def _refuse_stray_cells(place: str, cells: Sequence[Any], columns: tuple[str, ...]) -> None:
    for index, cell in enumerate(cells):
        if _is_filled(cell) and (index >= len(columns) or not columns[index]):
            raise Flaw(
                f"column {index + 1} has a value but no name in the header. "
                "Name the column, or put quotes around a value that holds the separator.",
                place,
            )


def _read_bare_urls(rows: Iterator[Cells]) -> Iterator[Row]:
    for place, cells in rows:
        filled = [str(cell) for cell in cells if _is_filled(cell)]
        if len(filled) == 1 and is_url(filled[0]) and not re.search("[;\t]", filled[0]):
            yield place, {"url": filled[0]}
        elif filled:
            raise Flaw(
                f"this is not a single URL, and none of the first {HEADER_WITHIN} rows is a header "
                "with a column named url or file.",
                place,
            )


def _read_list(text: str) -> Iterator[Row]:
    for number, line in enumerate(_lines(text), 1):
        words = line.split()
        if not words or words[0].startswith("#"):
            continue
        if len(words) > 1 and not words[1].startswith("#"):
            raise Flaw(
                "a line must be one URL. Write a space as %20, and start a comment or a title with #.",
                f"line {number}",
            )
        yield f"line {number}", {"url": words[0]}


def _lines(text: str) -> Iterator[str]:
    return map(re.Match.group, _LINE.finditer(text))


def _first_rows(text: str, delimiter: str) -> Iterator[Cells]:
    # Under the wrong delimiter quotes seem misplaced; under the right one, the real reading reports them.
    with suppress(Flaw):
        yield from split_delimited(text, delimiter)


def split_delimited(text: str, delimiter: str, *, strict: bool = True) -> Iterator[Cells]:
    """Unless `strict`, a stray quote is part of its cell, and one that is never closed is no fault."""
    reader = csv.reader(_lines(text), delimiter=delimiter, skipinitialspace=True, strict=strict)
    escaped = "'" in text
    line = 1
    try:
        for cells in reader:
            yield f"line {line}", [*map(_unescape, cells)] if escaped else cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise Flaw(
            f"a quote is misplaced or never closed, or a cell is too long ({error}).", f"line {line}"
        ) from error


def _unescape(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell) else cell
