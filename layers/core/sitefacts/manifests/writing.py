"""Writing a manifest for a person to look over."""

import csv
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

import msgspec

from sitefacts.domain.errors import BadInput
from sitefacts.domain.urls import derived_id
from sitefacts.drafts import replacing
from sitefacts.manifests.formats import FORMULA, Format, format_of
from sitefacts.manifests.rows import read_spec

MAX_SHEET_ROWS = 2**20 - 1  # Excel's limit, less the header

Rows = Iterable[dict[str, str]]


def write_manifest(rows: Rows, path: Path) -> None:
    """Replace `path` with the rows, in the format that its extension names, or leave it as it was."""
    write = _WRITERS[format_of(path.name)]
    try:
        with replacing(path) as draft:  # made before the rows are drawn, which may take a whole crawl
            write(rows, draft)
    except OSError as error:
        raise BadInput(f"{path} cannot be written: {error.strerror or error}.") from error


def _write_json(rows: Rows, path: Path) -> None:
    with path.open("wb") as file:
        file.write(b"[")
        for index, row in enumerate(rows):
            file.write((b",\n  " if index else b"\n  ") + msgspec.json.encode(row))
        file.write(b"\n]\n")


def _write_json_lines(rows: Rows, path: Path) -> None:
    with path.open("wb") as file:
        file.writelines(msgspec.json.encode(row) + b"\n" for row in rows)


def _write_list(rows: Rows, path: Path) -> None:
    with path.open("w", encoding="utf-8") as file:
        for row in rows:
            url = row.get("url", "").replace(" ", "%20")
            is_list = row.get("many") and read_spec(row).many
            if not url or row.get("groups") or is_list or (row.get("id") and row["id"] != derived_id(url)):
                raise BadInput(
                    "A text manifest holds only URLs: no ids, files, lists or groups. Write a .csv instead."
                )
            file.write(url + "\n")


def _write_delimited(rows: Rows, path: Path, *, delimiter: str) -> None:
    with _tabulate(rows, path.parent) as table, path.open("w", encoding="utf-8", newline="") as file:
        # Without a byte-order mark Excel misreads accents, and with one many programs misread the header.
        file.write("" if table.is_ascii else "\ufeff")
        # Quotes throughout, or a spreadsheet that splits at semicolons could find a formula inside a cell.
        writer = csv.writer(file, delimiter=delimiter, quoting=csv.QUOTE_ALL)
        writer.writerows(
            [f"'{cell}" if FORMULA.match(cell) else cell for cell in cells] for cells in table.lines
        )


def _write_workbook(rows: Rows, path: Path) -> None:
    import xlsxwriter

    with (
        _tabulate(rows, path.parent) as table,
        path.open("wb") as file,
        xlsxwriter.Workbook(file, {"constant_memory": True}) as workbook,
    ):
        sheet = workbook.add_worksheet("Sources")
        sheet.freeze_panes(1, 0)
        for index, cells in enumerate(table.lines):
            if index > MAX_SHEET_ROWS:
                raise BadInput(f"A workbook holds at most {MAX_SHEET_ROWS:,} sources. Write a .csv instead.")
            for column, cell in enumerate(cells):
                if cell:
                    sheet.write_string(index, column, cell)


class _Table(NamedTuple):
    lines: Iterator[list[str]]  # the header, and each row's cells
    is_ascii: bool


@contextmanager
def _tabulate(rows: Rows, folder: Path) -> Iterator[_Table]:
    """The rows wait on disk, since the last may bring a new column."""
    columns: dict[str, str] = {}
    is_ascii = True

    def table(lines: Iterable[bytes]) -> Iterator[list[str]]:
        yield list(columns) or ["url"]
        for row in map(msgspec.json.decode, lines):
            yield [row.get(column, "") for column in columns]

    with tempfile.TemporaryFile(dir=folder) as spool:
        for row in rows:
            columns.update(row)
            line = msgspec.json.encode(row)
            is_ascii &= line.isascii()
            spool.write(line + b"\n")
        spool.seek(0)
        yield _Table(table(spool), is_ascii)


_WRITERS: dict[Format, Callable[[Rows, Path], None]] = {
    "json": _write_json,
    "jsonl": _write_json_lines,
    "csv": partial(_write_delimited, delimiter=","),
    "tsv": partial(_write_delimited, delimiter="\t"),
    "xlsx": _write_workbook,
    "txt": _write_list,
}
