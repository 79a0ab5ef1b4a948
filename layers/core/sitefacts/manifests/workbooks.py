"""Excel workbooks, whose cells have types that a manifest's text must be recovered from."""

import io
import re
import zipfile
import zlib
from collections.abc import Container, Iterator
from datetime import date, time, timedelta
from typing import Any
from xml.etree.ElementTree import ParseError

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError, SheetVisibleEnum

from sitefacts.manifests.columns import column_of
from sitefacts.manifests.formats import Flaw, Row, Rows, shown
from sitefacts.manifests.hyperlinks import Links, address_of, links_in
from sitefacts.manifests.tables import Cells, Header, find_header, guess_header, name_cells, renamed

MAX_UNPACKED_BYTES = 512 * 2**20

DAMAGE = (
    CalamineError,
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    OSError,
    RuntimeError,
    ValueError,
    ParseError,
)
_EXACT_BELOW = 10**15  # Excel keeps 15 digits
_NAMES = ("id", "sku", "variant", "groups")
_ADDRESSES = ("url", "open_url")
_ZERO_PADDING = re.compile(rb'formatCode="(0{2,})"')


def read_workbook(data: bytes, url_column: str | None = None) -> Rows:
    try:
        padding = _inspect(data)
        sheets = _filled_sheets(CalamineWorkbook.from_filelike(io.BytesIO(data)))
        sheet, header, guess = _choose_sheet(data, sheets, url_column)
        links = links_in(data, sheet)
    except DAMAGE as error:
        raise Flaw(
            f"this is not a readable xlsx workbook ({error}). Save it again as xlsx, with no password."
        ) from error
    rows = renamed(sheet_rows(sheet), guess, url_column) if guess else sheet_rows(sheet)
    for row in name_cells(_with_addresses(rows, header, links), header):
        yield row if isinstance(row, Flaw) else _as_text(row, padding)


def _as_text(row: Row, padding: int) -> Row | Flaw:
    place, cells = row
    for column, cell in cells.items():
        if isinstance(cell, Flaw):
            return cell
        if not isinstance(cell, str):
            if column in _NAMES and (doubt := _doubt(cell, padding)):
                return Flaw(f"the {column} {doubt}. Format the column as text and enter it again.", place)
            cells[column] = cell_text(cell)
    return row


def _inspect(data: bytes) -> int:
    """Refuse a workbook that unpacks to too much. Return its number formats' widest zero padding."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise Flaw(f"the workbook unpacks to more than {MAX_UNPACKED_BYTES >> 20} MB. Save it as CSV.")
        styles = archive.read("xl/styles.xml") if "xl/styles.xml" in archive.namelist() else b""
    return max(map(len, _ZERO_PADDING.findall(styles)), default=0)


def _filled_sheets(workbook: CalamineWorkbook) -> list[CalamineSheet]:
    sheets = (
        workbook.get_sheet_by_name(sheet.name, load_merged_cells=True, load_hyperlinks=True)
        for sheet in workbook.sheets_metadata
        if sheet.visible == SheetVisibleEnum.Visible
    )
    return [sheet for sheet in sheets if sheet.start is not None]


def _choose_sheet(
    data: bytes, sheets: list[CalamineSheet], url_column: str | None
) -> tuple[CalamineSheet, int | None, Header | None]:
    """With its header's position, and that header if it has no column named url."""
    headers = ((sheet, *find_header(sheet_rows(sheet))) for sheet in sheets if not url_column)
    tables: list[tuple[CalamineSheet, int, Header | None]]
    tables = [(sheet, position, None) for sheet, known, position in headers if known]
    if not tables:
        guesses = ((sheet, guess_header(_as_linked(data, sheet), url_column)) for sheet in sheets)
        tables = [(sheet, guess.position, guess) for sheet, guess in guesses if guess]
    if len(tables) == 1:
        return tables[0]
    if len(sheets) == 1:
        return sheets[0], None, None
    if not tables:
        raise Flaw(f"no sheet has a column named {shown(url_column) if url_column else 'url or file'}.")
    names = " and ".join(shown(sheet.name) for sheet, _, _ in tables)
    raise Flaw(f"the sheets {names} each list sources. Keep one, or hide the others.")


def _as_linked(data: bytes, sheet: CalamineSheet) -> Iterator[list[Any]]:
    """Its rows, with each link's address in place of its label."""
    links = links_in(data, sheet)
    for index, (_, cells) in enumerate(sheet_rows(sheet)):
        yield [links.get(index, {}).get(at, cell) for at, cell in enumerate(cells)]


def sheet_rows(sheet: CalamineSheet) -> Iterator[Cells]:
    """Each row, with a cell that is merged down several rows repeated in all of them, as people read it."""
    left = sheet.start[1] if sheet.start else 0
    merges: dict[int, list[tuple[int, int]]] = {}
    for (top, column), (bottom, _) in sheet.merged_cell_ranges:
        merges.setdefault(top, []).append((column - left, bottom))
    carried: dict[int, tuple[Any, int]] = {}
    rows: Iterator[list[Any]] = sheet.iter_rows(preserve_errors=True)
    for index, cells in enumerate(rows):
        for column, (cell, bottom) in carried.items():
            if index <= bottom:
                cells[column] = cell
        for column, bottom in merges.get(index, ()):
            if 0 <= column < len(cells):
                carried[column] = cells[column], bottom
        yield f"row {index + 1}", cells


def _with_addresses(rows: Iterator[Cells], header: int | None, links: Links) -> Iterator[Cells]:
    """In a column of URLs, a cell that links somewhere stands for that address."""
    columns: Container[int] = ()
    for index, (place, cells) in enumerate(rows):
        if index == header:
            columns = {at for at, heading in enumerate(cells) if column_of(str(heading)) in _ADDRESSES}
        elif index in links:
            cells = list(cells)
            for at, target in links[index].items():
                if (header is None or at in columns) and (text := cell_text(cells[at])).strip():
                    try:
                        cells[at] = address_of(text, target, place)
                    except Flaw as flaw:
                        if header is None:
                            raise
                        cells[at] = flaw  # it becomes that of its row
        yield place, cells


def _doubt(cell: object, padding: int) -> str | None:
    """Why a cell that names something may not hold what its author typed or sees."""
    text = cell_text(cell)
    if isinstance(cell, date | time | timedelta):
        return f"has become the date or time {text}"
    if isinstance(cell, CellError):
        return f"is the spreadsheet error {text}"
    if isinstance(cell, int | float) and abs(cell) >= _EXACT_BELOW:
        return "is a number of more than 15 digits, of which a spreadsheet loses the last"
    if text.isdigit() and len(text) < padding:
        return f"is the number {text}, which the workbook may show as {text.zfill(padding)}"
    return None


def cell_text(cell: object) -> str:
    """A cell as text, with a float cut to the digits that a spreadsheet keeps."""
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() else f"{cell:.15g}"
    return cell.value if isinstance(cell, CellError) else str(cell)
