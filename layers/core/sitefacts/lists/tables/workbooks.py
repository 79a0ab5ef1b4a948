"""The visible sheets of an XLSX, XLS or ODS workbook."""

import io
from collections.abc import Iterable, Iterator

from python_calamine import CalamineSheet, CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

from sitefacts.lists.tables.grids import Sheet, find_tables
from sitefacts.lists.tables.rows import MAX_CELLS, Derived, Table, damaged, text_of, too_large, unmatched
from sitefacts.lists.tables.xlsx import Formats, inspect_archive
from sitefacts.manifests.tables import Cells
from sitefacts.manifests.workbooks import DAMAGE, sheet_rows
from sitefacts.values.lexicon import squash

MAX_SHEETS = 500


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
        for column, style in formats.get(number, ()):
            if 0 <= (at := column - left) < len(cells) and isinstance(cell := cells[at], float):
                text = text_of(cell)
                cells[at] = (
                    text.zfill(style) if isinstance(style, int) else Derived(cell, f"{text} {style}", style)
                )
        yield f"{sheet.name}!{number}", cells
