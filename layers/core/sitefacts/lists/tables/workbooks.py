"""The visible sheets of an XLSX, XLS or ODS workbook."""

import io
from collections.abc import Iterable, Iterator
from typing import Any

from python_calamine import (
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from sitefacts.lists.tables.cells import read_count
from sitefacts.lists.tables.grids import Sheet, find_tables
from sitefacts.lists.tables.rows import MAX_CELLS, Derived, Table, damaged, text_of, too_large, unmatched
from sitefacts.lists.tables.xlsx import Formats, inspect_archive
from sitefacts.manifests.tables import Cells
from sitefacts.manifests.workbooks import DAMAGE, sheet_rows
from sitefacts.values.lexicon import squash
from sitefacts.values.numbers import read_machine_amount

MAX_SHEETS = 500

_MOST_XML_COLUMNS = 256


def read_workbook(body: bytes, only: str | None, wanted: Iterable[str]) -> list[Table]:
    """`only` names the one sheet to read, which may be a hidden one."""
    try:
        formats = inspect_archive(body) if body.startswith(b"PK") else {}
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(body))
        tables, size = [], 0
        for name in _choose_sheets(workbook, only):
            sheet = workbook.get_sheet_by_name(name, load_merged_cells=_has_merges(body))
            size += sheet.height * sheet.width
            if size > MAX_CELLS:
                raise too_large(f"{MAX_CELLS:,} cells")
            if sheet.start is not None:
                rows = _rows(sheet, formats.get(name, {}), has_merges=_has_merges(body))
                tables += find_tables(rows, Sheet(name, sheet.start[1]), wanted)
    except PasswordError as error:
        raise damaged("The workbook needs a password. Save a copy without one.") from error
    except (*DAMAGE, KeyError) as error:
        raise damaged(f"The file is damaged, cut short or no workbook ({error}).") from error
    return tables


def read_xml_workbook(tree: dict[str, Any], only: str | None, wanted: Iterable[str]) -> list[Table]:
    """The XML that Excel 2003 wrote, and that many programs still save under the name .xls."""
    sheets = {text_of(sheet.get("@Name")): sheet for sheet in _children(tree["Workbook"], "Worksheet")}
    if only is not None and only not in sheets:
        raise unmatched("items", only, "sheets", sheets)
    chosen = [name for name in sheets if only in (None, name)]
    return [t for name in chosen for t in find_tables(_xml_rows(name, sheets[name]), Sheet(name, 0), wanted)]


def _children(node: Any, name: str) -> list[dict[str, Any]]:
    """An empty element still takes up its place."""
    found = node.get(name, []) if isinstance(node, dict) else []
    return [
        each if isinstance(each, dict) else {} for each in (found if isinstance(found, list) else [found])
    ]


def _xml_rows(name: str, sheet: dict[str, Any]) -> Iterator[Cells]:
    number = 0
    for row in _children(sheet.get("Table"), "Row"):
        number = read_count(row.get("@Index")) or number + 1
        cells: list[Any] = []
        for cell in _children(row, "Cell"):
            cells += [""] * (min(read_count(cell.get("@Index")) or 0, _MOST_XML_COLUMNS) - 1 - len(cells))
            data = next(iter(_children(cell, "Data")), {})
            text = text_of(data.get("#text"))
            cells.append(float(text) if data.get("@Type") == "Number" and read_machine_amount(text) else text)
            cells += [""] * min(read_count(cell.get("@MergeAcross")) or 0, _MOST_XML_COLUMNS - len(cells))
        yield f"{name}!{number}", cells


def _has_merges(body: bytes) -> bool:
    """The library reads no merged cells of an OpenDocument file."""
    return b"opendocument.spreadsheet" not in body[:100]


def _choose_sheets(workbook: CalamineWorkbook, only: str | None) -> list[str]:
    sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if len(sheets) > MAX_SHEETS:
        raise too_large(f"{MAX_SHEETS} sheets")
    if only is None:
        return [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    if named := [sheet.name for sheet in sheets if squash(sheet.name) == squash(only)]:
        return [only] if only in named else named[:1]
    raise unmatched("items", only, "sheets", (sheet.name for sheet in sheets))


def _rows(sheet: CalamineSheet, formats: Formats, *, has_merges: bool) -> Iterator[Cells]:
    """Each number as its format shows it: with its leading zeros, or with its currency sign."""
    left = sheet.start[1] if sheet.start else 0
    rows = (cells for _, cells in sheet_rows(sheet)) if has_merges else sheet.iter_rows()
    for number, cells in enumerate(map(list, rows), 1):
        if CellError in map(type, cells):
            cells = [cell.value if isinstance(cell, CellError) else cell for cell in cells]
        for column, style in formats.get(number, ()):
            if 0 <= (at := column - left) < len(cells) and isinstance(cell := cells[at], float):
                text = text_of(cell)
                cells[at] = (
                    text.zfill(style) if isinstance(style, int) else Derived(cell, f"{text} {style}", style)
                )
        yield f"{sheet.name}!{number}", cells
