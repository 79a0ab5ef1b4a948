"""Tables of text: finding the header among titles and notes, and naming each row's cells by it."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice, zip_longest
from typing import Any, NamedTuple

from sitefacts.manifests.columns import COLUMNS, column_of, name_columns
from sitefacts.manifests.formats import FORMULA, Flaw, Rows
from sitefacts.manifests.rows import is_url
from sitefacts.manifests.url_column import names_urls, with_url_column

HEADER_WITHIN = 50  # rows
_DELIMITERS = ",;\t|"

# A row's place and its cells, in order.
Cells = tuple[str, Sequence[Any]]

_LINE = re.compile(r"(?=[\s\S])[^\r\n]*(?:\r\n?|\n)?")


class Header(NamedTuple):
    position: int
    headings: list[str]
    with_urls: set[int]  # the columns that hold some


def read_delimited(text: str, *, plain: bool, url_column: str | None = None) -> Rows:
    """Read CSV or TSV, whichever the header shows it to be. A `plain` file with no header lists URLs."""
    headers = {delimiter: find_header(_first_rows(text, delimiter)) for delimiter in _DELIMITERS}
    delimiter = max(headers, key=lambda delimiter: headers[delimiter][0])
    known, position = headers[delimiter]
    if known and not url_column:
        return name_cells(split_delimited(text, delimiter), position)
    if plain and not url_column:
        return _read_list(text)
    guesses = {
        each: guess
        for each in _DELIMITERS
        if (guess := guess_header((cells for _, cells in _first_rows(text, each)), url_column))
    }
    if not guesses:
        return name_cells(split_delimited(text, delimiter), None)
    delimiter = max(guesses, key=lambda each: len(guesses[each].headings))
    guess = guesses[delimiter]
    return name_cells(renamed(split_delimited(text, delimiter), guess, url_column), guess.position)


def guess_header(rows: Iterable[Sequence[Any]], named: str | None) -> Header | None:
    """The row with the named column, or else the last one above the first URL that is filled there."""
    table = [[str(cell) for cell in cells] for cells in islice(rows, 2 * HEADER_WITHIN)]
    urls = [{at for at, cell in enumerate(cells) if is_url(cell)} for cells in table]
    first = next((position for position, columns in enumerate(urls) if columns), len(table))
    above = range(min(first, HEADER_WITHIN))
    if named:
        found = [each for each in above if column_of(named) in map(column_of, table[each])]
    else:
        found = [each for each in above if any(map(names_urls, table[each]))]
    if first < len(table) and not found:
        found = [
            each for each in above if any("".join(table[each][at : at + 1]).strip() for at in urls[first])
        ]
    if not found:
        return None
    position = max(found, key=lambda each: sum(bool(cell.strip()) for cell in table[each]))
    return Header(position, table[position], set[int]().union(*urls))


def renamed(rows: Iterator[Cells], header: Header, url_column: str | None) -> Iterator[Cells]:
    """With `url` for the heading of the column that holds the addresses."""
    yield from islice(rows, header.position)
    place, _ = next(rows)
    try:
        headings = with_url_column(header.headings, header.with_urls, url_column)
    except Flaw as flaw:
        raise Flaw(str(flaw), place) from None
    yield place, headings
    yield from rows


def find_header(rows: Iterable[Cells]) -> tuple[int, int]:
    """How many of our columns the likeliest header names (0: there is none), and its position."""
    best = 0, 0
    for position, (_, cells) in enumerate(islice(rows, HEADER_WITHIN)):
        known = COLUMNS.intersection(column_of(cell) for cell in cells if isinstance(cell, str))
        if known & {"url", "file"} and len(known) > best[0]:
            best = len(known), position
    return best


def name_cells(rows: Iterator[Cells], header: int | None) -> Rows:
    if header is None:
        yield from _read_bare_urls(rows)
        return
    columns = _read_header(rows, header)
    width, unnamed = len(columns), "" in columns
    for place, cells in rows:
        if not any(map(_is_filled, cells)):
            continue
        flaw = _stray_cell(place, cells, columns) if unnamed or len(cells) > width else None
        yield flaw or (place, dict(zip_longest(columns, cells[:width], fillvalue="")))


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


def _stray_cell(place: str, cells: Sequence[Any], columns: tuple[str, ...]) -> Flaw | None:
    for index, cell in enumerate(cells):
        if _is_filled(cell) and (index >= len(columns) or not columns[index]):
            return Flaw(
                f"column {index + 1} has a value but no name in the header. "
                "Name the column, or put quotes around a value that holds the separator.",
                place,
            )
    return None


def _read_bare_urls(rows: Iterator[Cells]) -> Rows:
    has_begun = False
    for place, cells in rows:
        filled = [str(cell) for cell in cells if _is_filled(cell)]
        if len(filled) == 1 and is_url(filled[0]) and not re.search("[;\t]", filled[0]):
            has_begun = True
            yield place, {"url": filled[0]}
        elif filled and has_begun:
            yield Flaw(
                "this is not a single URL, and the file has no header with a column named url or file.", place
            )
        elif filled:
            raise Flaw(
                f"this is not a single URL, and none of the first {HEADER_WITHIN} rows is a header "
                "with a column named url or file.",
                place,
            )


def _read_list(text: str) -> Rows:
    for number, line in enumerate(_lines(text), 1):
        words = line.split()
        if not words or words[0].startswith("#"):
            continue
        if len(words) > 1 and not words[1].startswith("#"):
            yield Flaw(
                "a line must be one URL. Write a space as %20, and start a comment or a title with #.",
                f"line {number}",
            )
        else:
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
