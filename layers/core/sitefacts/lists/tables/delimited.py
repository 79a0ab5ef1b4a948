"""CSV and its kin, with any of the usual delimiters."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import dropwhile, islice

from sitefacts.lists.tables.cells import is_amount, is_code
from sitefacts.lists.tables.grids import Sheet, count_known, find_tables, within_limits
from sitefacts.lists.tables.headings import names_price, tax_in
from sitefacts.lists.tables.rows import MAX_ROWS, Table, cut_short, damaged, too_large
from sitefacts.lists.tables.words import TOTALS
from sitefacts.manifests.formats import Flaw
from sitefacts.manifests.tables import HEADER_WITHIN, Cells, split_delimited

_DELIMITERS = "\t;|,"  # where two fit as well, the first: a comma may be a decimal mark
_EXCEL_HINT = re.compile(r'"?sep=(.)"?(?=[\r\n])')
_AS_TEXT = re.compile(r'="([^"]*)"')  # how a spreadsheet is told to keep leading zeros
_LINES_IN_A_ROW = 20  # on average, where quoted cells hold line breaks
_ROWS_TO_COMPARE = 20
_LEAST_ROWS_TO_COMPARE = 3


def read_delimited(text: str, wanted: Iterable[str]) -> list[Table]:
    if max(text.count("\n"), text.count("\r")) > MAX_ROWS * (_LINES_IN_A_ROW if '"' in text else 1):
        raise too_large(f"{MAX_ROWS:,} rows")
    hint = _EXCEL_HINT.match(text)
    delimiter = hint[1] if hint else max(_DELIMITERS, key=lambda each: _fit(text, each))
    rows = _split(text[hint.end() :] if hint else text, delimiter)
    may_go_on = not text.endswith(("\n", "\r")) and _breaks_off(rows)
    if may_go_on and _is_stub(rows[-1][1], rows[-2][1]):
        raise cut_short(f"The file breaks off in {rows[-1][0]}, which has no line end.")
    if '="' in text:
        rows = [(place, [_unwrap(cell) for cell in cells]) for place, cells in rows]
    tables = find_tables(rows, Sheet(is_delimited=True), wanted)
    for table in tables if may_go_on else ():
        table.may_go_on = True
        if table.rows and (last := table.rows[-1]).place == rows[-1][0]:
            last.flaw = f"The file may be cut short in {last.place}. If it is whole, end that line."
    return tables


def _split(text: str, delimiter: str) -> list[Cells]:
    try:
        return list(within_limits(split_delimited(text, delimiter)))
    except Flaw as flaw:
        # Programs that quote nothing write 1/2" and "Best" valve, but never a line break within a cell.
        with suppress(Flaw):
            rows = list(within_limits(split_delimited(text, delimiter, strict=False)))
            is_in_lines = not any("\n" in cell or "\r" in cell for _, cells in rows for cell in cells)
            if is_in_lines and rows[-1][0] != flaw.place:
                return rows
        raise damaged(f"In {flaw.place}, {flaw} The file may be cut short.") from flaw


def _fit(text: str, delimiter: str) -> tuple[int, int]:
    """How well it splits the first rows: into a header that we know, and into rows of one width."""
    rows: list[Cells] = []
    with suppress(Flaw):
        rows += islice(split_delimited(text, delimiter, strict=False), HEADER_WITHIN * 2)
    widths = Counter(len(cells) for _, cells in rows if len(cells) > 1)
    known = max((count_known(cells) for _, cells in rows[:HEADER_WITHIN]), default=0)
    return known, max(widths.values(), default=0)


def _breaks_off(rows: list[Cells]) -> bool:
    """Whether a last line that has no line end is less than the rows before it."""
    *before, last = [cells for _, cells in rows[-_ROWS_TO_COMPARE:]] or [[]]
    if not before or not last or len(before[-1]) < 2 or TOTALS.labels(last[0]):
        return False
    full = [cells for cells in before if len(cells) > 1]
    if len(last) == 1:
        if all(is_code(cells[0]) for cells in full[1:]):
            return " " not in last[0]
        is_note = (
            ":" in last[0]
            or last[0].startswith(("*", "#"))
            or last[0].endswith(".")
            or len(last[0].split()) > 4
        )
        return not (is_note or names_price(last[0]) or tax_in(last[0])[0])
    if len(last) < min(map(len, full)):
        return True
    return re.fullmatch(r"\d*(?:[.,]\d?)?", last[-1]) is not None and _always_ends_in_cents(
        rows[:-1], len(last)
    )


def _is_stub(last: Sequence[str], above: Sequence[str]) -> bool:
    """Whether a line starts as an item does, with a code like the one above, and stops before any amount."""
    is_item = is_code(last[0]) and is_code(above[0]) and last[0][0] == above[0][0]
    return is_item and not any(map(is_amount, last[1:]))


def _always_ends_in_cents(rows: list[Cells], width: int) -> bool:
    """One row that ends in 12.5 or in nothing shows that the last row may do so too."""
    ends = [cells[-1] for _, cells in rows if len(cells) == width]
    below_header = list(dropwhile(lambda end: not is_amount(end), ends))
    in_cents = sum(re.search(r"[.,]\d\d$", end) is not None for end in below_header)
    is_ever_less = any(re.fullmatch(r"\d*(?:[.,]\d)?", end) for end in below_header)
    return in_cents >= max(len(below_header) / 2, _LEAST_ROWS_TO_COMPARE) and not is_ever_less


def _unwrap(cell: str) -> str:
    found = _AS_TEXT.fullmatch(cell)
    return found[1] if found else cell
