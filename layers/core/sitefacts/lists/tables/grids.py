"""Finding the tables in a grid of cells, among titles, section rows, repeated headers and totals."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise, zip_longest
from typing import Any, NamedTuple

from sitefacts.html.text import tidy
from sitefacts.lists.tables.cells import is_amount, is_code, is_money, read_price
from sitefacts.lists.tables.headings import MAX_HEADING_CHARS, meaning_of
from sitefacts.lists.tables.rows import MAX_CELLS, MAX_ROWS, Note, Row, Table, text_of, too_large
from sitefacts.lists.tables.words import TOTALS
from sitefacts.manifests.hyperlinks import column_letters
from sitefacts.manifests.tables import HEADER_WITHIN, Cells
from sitefacts.values.lexicon import squash, words_of, words_outside

IDENTITIES = ("name", "description", "item", "sku", "gtin", "id", "number", "mpn", "handle", "variant")

_LEAST_HEADLESS_ROWS = 5  # above a header; fewer are taken for a letterhead
_FRACTION = re.compile(r"[^\w]{0,3}\d[\d ,.]*[.,]\d\d?[^\w]{0,3}")
_SUM = re.compile(r"[$£€]\d+[.,]\d\d")


class Sheet(NamedTuple):
    """Where a grid comes from. The places of a workbook's rows are written Sheet!12."""

    name: str = ""
    first_column: int | None = None  # only in a workbook
    is_delimited: bool = False  # so that a stray delimiter can shift a row's cells


def find_tables(grid: Iterable[Cells], sheet: Sheet, wanted: Iterable[str] = ()) -> list[Table]:
    """`wanted` are headings that the user has named, in a rule or as the fields of a schema."""
    return _Finder(sheet, frozenset(map(squash, wanted))).read(list(within_limits(_filled(grid))))


def within_limits(grid: Iterable[Cells]) -> Iterator[Cells]:
    size = 0
    for count, row in enumerate(grid, 1):
        size += len(row[1])
        if count > MAX_ROWS or size > MAX_CELLS:
            raise too_large(f"{MAX_ROWS:,} rows or {MAX_CELLS:,} cells")
        yield row


def _filled(grid: Iterable[Cells]) -> Iterator[Cells]:
    for place, cells in grid:
        row = [cell.strip() if isinstance(cell, str) else cell for cell in cells]
        if row.count("") < len(row):
            yield place, row


def _width(cells: Sequence[Any]) -> int:
    return len(cells) - cells.count("")


def _headings(cells: Sequence[Any]) -> list[str]:
    return [tidy(text_of(cell)) for cell in cells]


def _is_price(heading: str) -> bool:
    return meaning_of(heading).field == "price"


def count_known(headings: Sequence[str]) -> int:
    """How many kinds of column a row names, if it names a price and what it is the price of; else 0."""
    meanings = [meaning_of(heading) for heading in headings if heading and not heading.endswith(":")]
    fields = {meaning.field for meaning in meanings} - {None}
    prices = [meaning.pricing for meaning in meanings if meaning.field == "price"]
    if not any(len(each.unknown) <= 2 and (each.is_named or len(prices) > 1) for each in prices):
        return 0
    is_plain = any(each.is_named and not each.unknown for each in prices)
    return len(fields) if not fields.isdisjoint(IDENTITIES) or (is_plain and len(meanings) > 1) else 0


def can_be_header(cells: Sequence[Any]) -> bool:
    """Whether a row is made of short labels, with no amount and nothing that stands for one."""
    for cell in cells:
        text = text_of(cell)
        if len(text) > MAX_HEADING_CHARS * 2 or _FRACTION.fullmatch(text) or _SUM.search(text):
            return False
    return not any(cell != "" and (is_money(cell) or read_price(cell).kind == "on_request") for cell in cells)


class _Finder:
    def __init__(self, sheet: Sheet, wanted: frozenset[str]) -> None:
        self._sheet, self._wanted = sheet, wanted
        self._tables: dict[tuple[str, ...], Table] = {}
        self._notes = [Note("the sheet's name", sheet.name)] if sheet.name else []
        self._section: Note | None = None

    def read(self, rows: list[Cells]) -> list[Table]:
        headers = list(self._find_headers(rows))
        top = rows[: headers[0][0]] if headers else rows
        if not headers or sum(any(map(is_money, cells)) for _, cells in top) >= _LEAST_HEADLESS_ROWS:
            self._read_unknown(top)
        else:
            self._notes += map(self._note, top)
        if top and len(headers) > 1 and self._is_new_title(rows[headers[1][0] - 1]):
            self._section = self._note(top[-1])  # each table has a title of its own
        for (_, start, headings), (end, _, _) in zip(
            headers, [*headers[1:], (len(rows), 0, [])], strict=False
        ):
            self._read_rows(headings, rows[start:end])
        tables = [table for table in self._tables.values() if table.rows]
        if not tables and headers and (self._sheet.is_delimited or self._sheet.name):
            return [Table(headers[0][2])]  # an export of nothing
        for table in tables:
            table.notes = self._notes
        return tables

    def _is_new_title(self, row: Cells) -> bool:
        return _width(row[1]) == 1 and all(note.text != self._note(row).text for note in self._notes)

    def _find_headers(self, rows: list[Cells]) -> Iterator[tuple[int, int, list[str]]]:
        """Each header's first row, the row after it, and its headings."""
        prices: list[int] = []
        last: Sequence[Any] = ()
        end = 0
        for at, (_, cells) in enumerate(rows):
            is_priced = any(n < len(cells) and cells[n] != "" and is_amount(cells[n]) for n in prices)
            if at < end or (is_priced and cells != last):
                continue
            is_late = at - end > HEADER_WITHIN and not any(cell != "" and cell in last for cell in cells)
            if is_late and (not last or _width(rows[at - 1][1]) > 1 or _width(cells) < 2):
                continue  # far down, a new header shares a heading with the last, or follows a title
            below = rows[at + 1][1] if at + 1 < len(rows) else ()
            if found := self._header_at(cells, below, is_first=not end):
                headings, height = found
                prices = [n for n, heading in enumerate(headings) if _is_price(heading)]
                last, end = cells, at + height
                yield at, end, headings

    def _header_at(
        self, cells: Sequence[Any], below: Sequence[Any], *, is_first: bool
    ) -> tuple[list[str], int] | None:
        if not can_be_header(cells):
            return None
        upper = _headings(cells)
        if _width(below) > 1 and can_be_header(below):
            joined = _join_rows(upper, _headings(below))
            if joined and self._is_header(joined, is_first=is_first):
                return joined, 2
        is_wide = _width(upper) > 1 and _width(upper) * 2 >= _width(below)
        return (upper, 1) if is_wide and self._is_header(upper, is_first=is_first) else None

    def _is_header(self, headings: list[str], *, is_first: bool) -> bool:
        named = sum(squash(heading) in self._wanted for heading in headings if heading)
        if named > 1 or (named and any(meaning_of(heading).field in IDENTITIES for heading in headings)):
            return True
        return count_known(headings) > (0 if is_first else 1)

    def _read_unknown(self, rows: list[Cells]) -> None:
        """Rows under a header whose words we do not know, or under none."""
        widths = Counter(_width(cells) for _, cells in rows[: HEADER_WITHIN * 4] if _width(cells) > 1)
        if not widths:
            return
        usual = widths.most_common(1)[0][0]
        start = next(at for at, (_, cells) in enumerate(rows) if _width(cells) >= max(2, usual * 2 / 3))
        self._notes += map(self._note, rows[:start])
        first = rows[start][1]
        if can_be_header(first) and sum(cell != "" and is_amount(cell) for cell in first) == 0:
            self._read_rows(_headings(first), [row for row in rows[start:] if row[1] != first])
        else:
            width = Counter(len(cells) for _, cells in rows[start:]).most_common(1)[0][0]
            self._read_rows([""] * width, rows[start:])

    def _read_rows(self, headings: list[str], rows: list[Cells]) -> None:
        parts = [(start, self._table(headings[start:end], start)) for start, end in _side_by_side(headings)]
        self._section = self._notes[-1] if self._notes and len(self._tables) > 1 else self._section
        usual = max(len(headings), min((len(cells) for _, cells in rows[:HEADER_WITHIN]), default=0))
        for place, cells in rows:
            for start, table in parts:
                own = {n: cell for n, cell in zip(table.columns, cells[start:], strict=False) if cell != ""}
                if len(own) == 1 or (own and _is_total(own)):
                    self._section = self._note((place, list(own.values())))
                    self._notes.append(self._section)
                elif own:
                    row = Row(place, own, self._section)
                    is_suspect = self._sheet.is_delimited and (len(cells) > len(headings) or not headings[-1])
                    if is_suspect and _is_shifted(cells, headings, usual):
                        row.flaw = f"{place.capitalize()} has more cells than the header has columns."
                    if start and table.letters:
                        row.origins = self._origins(place, table.columns, start)
                    table.rows.append(row)

    def _table(self, headings: list[str], start: int) -> Table:
        names: list[str] = []
        for at, heading in enumerate(headings):
            name = heading or f"column {at + 1}"
            names.append(f"{name} (column {at + 1})" if name in names else name)
        table = Table(names, name=self._sheet.name, has_header=any(headings))
        if (first := self._sheet.first_column) is not None:
            table.letters = {name: column_letters(first + start + at) for at, name in enumerate(names)}
        return self._tables.setdefault(tuple(names), table)

    def _origins(self, place: str, columns: list[str], start: int) -> dict[str, str]:
        sheet, _, number = place.rpartition("!")
        first = (self._sheet.first_column or 0) + start
        return {name: f"{sheet}!{column_letters(first + at)}{number}" for at, name in enumerate(columns)}

    def _note(self, row: Cells) -> Note:
        place, cells = row
        locator = place if self._sheet.first_column is None else f"{place}:{place.rpartition('!')[2]}"
        return Note(locator, " ".join(dict.fromkeys(text_of(cell) for cell in cells if cell != "")))


def _is_shifted(cells: Sequence[Any], headings: list[str], usual: int) -> bool:
    """Whether a row has more cells than it should, as when 12,50 stands unquoted between commas."""
    if _width(cells[len(headings) :]):
        return True
    return any(
        _is_price(heading)
        and cells[at].isdecimal()
        and cells[at + 1].isdecimal()
        and (len(cells) > usual or not following)
        for at, (heading, following) in enumerate(pairwise([*headings, ""][: len(cells)]))
    )


def _is_total(cells: dict[str, Any]) -> bool:
    """Such as "Total" or "Subtotal valves", but not the article "Total Quartz 9000" or the code SUM-1."""
    first = next(iter(cells.values()))
    if not isinstance(first, str) or (first.isascii() and first[:3].lower() not in TOTALS.openings):
        return False
    parts = words_of(first)
    if not (phrase := TOTALS.opening(parts)):
        return False
    if not words_outside(parts, [phrase]) or first.endswith(":") or meaning_of(first).pricing.tax:
        return True
    if meaning_of(next(iter(cells))).field == "sku":
        return not is_code(first)
    return phrase.label == "subtotal" and all(map(is_amount, list(cells.values())[1:]))


def _join_rows(upper: list[str], lower: list[str]) -> list[str] | None:
    """The headings of a header that takes two rows, or None if these two are no such header."""
    pairs = list(zip_longest(upper, lower, fillvalue=""))
    if any(top.endswith(":") for top in upper) or (_width(upper) == 1 and upper[0] and lower[0]):
        return None
    below = [bottom for top, bottom in pairs if bottom and bottom != top]
    labels = sum(map(_is_label, below))
    identities = [
        bottom
        for top, bottom in pairs
        if bottom not in ("", top) and meaning_of(top).field in IDENTITIES and not meaning_of(bottom).field
    ]
    has_data = labels < len(below) or bool(identities)
    # An item's "EUR" reads like the heading of a price, so its code or its amount has to tell.
    has_amount = any(_is_price(top) and bottom and is_amount(bottom) for top, bottom in pairs)
    is_item = any(has_amount or is_code(each) for each in identities)
    if labels * 2 < len(below) or (count_known(upper) and (is_item or (has_data and not count_known(lower)))):
        return None
    is_stacked = _width(upper) >= _width(lower) * 0.8
    takes: Callable[[str], bool] = bool if is_stacked or not count_known(lower) else _is_group
    headings, group = [], ""
    for top, bottom in pairs:
        if top:
            group = top if bottom and (_is_group(top) or lower.count(bottom) > 1) else ""
        above = top if top and (takes(top) or not bottom) else group if bottom and _fits_group(bottom) else ""
        headings.append(" ".join(dict.fromkeys(part for part in (above, bottom) if part)))
    return headings if headings != [bottom for _, bottom in pairs] else None


def _is_label(text: str) -> bool:
    pricing = meaning_of(text).pricing
    return meaning_of(text).field is not None or not pricing.unknown


def _is_group(heading: str) -> bool:
    """Whether it can stand over several columns of prices, as "Dealer", "EUR" and "Quantity" do."""
    meaning = meaning_of(heading)
    return meaning.field in ("price", "break") or squash(heading) in ("qty", "quantity", "menge")


def _fits_group(heading: str) -> bool:
    return meaning_of(heading).field in ("price", None)


def _side_by_side(headings: list[str]) -> list[tuple[int, int]]:
    """The spans of columns: several, where one table is set twice or more across the page."""
    named = [heading for heading in headings if heading]
    starts = [at for at, heading in enumerate(headings) if named and heading == named[0]]
    if len(starts) > 1 and named == named[: len(named) // len(starts)] * len(starts):
        width = next(at for at in range(starts[1], 0, -1) if headings[at - 1]) - starts[0]
        return [(start, start + width) for start in starts]
    return [(0, len(headings))]
