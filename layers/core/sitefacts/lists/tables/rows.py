"""What every feed and price list comes down to: rows of named cells, each of which can be located."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

import msgspec

from sitefacts.domain.errors import SitefactsError
from sitefacts.domain.lists import MAX_ITEMS
from sitefacts.domain.verdicts import Doubt, Evidence
from sitefacts.html.text import tidy
from sitefacts.manifests.formats import shown
from sitefacts.manifests.workbooks import cell_text

MAX_ROWS = 2 * MAX_ITEMS  # some are titles, images or quantity breaks
MAX_CELLS = 20_000_000
MAX_QUOTE_CHARS = 500

_SAMPLE_ROWS = 500
_NAMES_SHOWN = 40


class Unreadable(SitefactsError):
    """The file cannot be read whole, so none of it is used."""

    def __init__(self, doubt: Doubt) -> None:
        super().__init__(doubt.detail)
        self.doubt = doubt


def damaged(detail: str) -> Unreadable:
    return Unreadable(Doubt("list_unreadable", detail))


def cut_short(detail: str) -> Unreadable:
    return Unreadable(Doubt("truncated_body", detail))


def too_large(limit: str) -> Unreadable:
    return Unreadable(Doubt("too_large", f"The list has more than {limit}. Split it."))


def unmatched(rule: str, value: str, kind: str, names: Iterable[str]) -> Unreadable:
    """For a rule that matches none of the `names`."""
    return Unreadable(Doubt("selector_unmatched", describe_mismatch(rule, value, kind, names)))


def describe_mismatch(rule: str, value: str, kind: str, names: Iterable[str]) -> str:
    there = ", ".join(map(shown, islice(names, _NAMES_SHOWN))) or "none"
    return f"{rule} = {shown(value)} matches nothing. The {kind} are: {there}."


class Derived(NamedTuple):
    """A cell whose format gives its value, such as an amount in cents or one that is shown with a sign."""

    value: Any
    quote: str
    sign: str | None = None


def text_of(cell: Any) -> str:
    """A cell's value as text. A list stands for its first entry."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, Derived | list):
        return text_of(cell[0])
    return "" if cell is None else cell_text(cell)


class Note(NamedTuple):
    """Words outside the rows, such as a title, a section's heading or a footnote."""

    locator: str
    text: str


class Row(msgspec.Struct, gc=False):
    place: str  # as its table's `locate` takes it
    cells: dict[str, Any]  # the filled ones: text, numbers, dates, lists of these, or `Derived`
    section: Note | None = None
    origins: Mapping[str, str] | None = None  # the locators of cells that stand elsewhere, as in a parent
    flaw: str | None = None  # why its cells cannot be trusted


@dataclass
class Table:
    columns: list[str]
    rows: list[Row] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    name: str = ""  # of its sheet
    has_header: bool = True
    is_feed: bool = False  # its columns are paths, and each row is sure to be an item
    letters: dict[str, str] = field(default_factory=dict)  # each column's letter, in a workbook
    preset: dict[str, str] = field(default_factory=dict)  # the columns that a known format gives to fields
    stated: dict[str, tuple[str, Evidence]] = field(default_factory=dict)  # fields that hold for every row
    decimal_mark: str | None = None  # where the format fixes it
    issued: str | None = None  # the ISO date that the feed bears
    may_go_on: bool = False  # its file ends as one might that is cut short

    def sample(self, column: str) -> list[Any]:
        """Filled cells from all over the column."""
        cells = [row.cells[column] for row in self.spread() if column in row.cells]
        return cells or list(islice(self.cells(column), _SAMPLE_ROWS))

    def spread(self) -> list[Row]:
        return self.rows[:: len(self.rows) // _SAMPLE_ROWS + 1]

    def cells(self, column: str) -> Iterable[Any]:
        return (row.cells[column] for row in self.rows if column in row.cells)

    def locate(self, row: Row, column: str) -> str:
        if row.origins and column in row.origins:
            return row.origins[column]
        if self.is_feed:
            return f"{row.place}.{column}".lstrip(".")
        if self.letters:
            sheet, _, number = row.place.rpartition("!")
            return f"{sheet}!{self.letters[column]}{number}"
        return f"{row.place}, {column}"

    def evidence(self, row: Row, column: str) -> Evidence:
        cell = row.cells[column]
        quote = cell.quote if isinstance(cell, Derived) else text_of(cell)
        return self.cite(Note(self.locate(row, column), quote))

    def cite(self, note: Note) -> Evidence:
        method = "path" if self.is_feed else "cell"
        return Evidence(method=method, locator=note.locator, quote=tidy(note.text[:MAX_QUOTE_CHARS]))
