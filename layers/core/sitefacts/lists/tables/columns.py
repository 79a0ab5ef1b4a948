"""Which column holds each of a product's fields, other than its prices."""

import re
from collections.abc import Callable
from typing import Any

from sitefacts.extraction.product.values import read_gtin
from sitefacts.lists.tables.cells import is_amount, is_code, is_money, is_wordy, read_count
from sitefacts.lists.tables.headings import GUESSED, Meaning, meaning_of, meaning_of_path
from sitefacts.lists.tables.rows import Table, text_of
from sitefacts.values.lexicon import squash

MOST = 0.8  # of a column's filled cells

_LEAST_CODE_CHARS = 3


def meanings_of(table: Table) -> dict[str, Meaning]:
    if not table.has_header:
        return dict.fromkeys(table.columns, Meaning())
    read = meaning_of_path if table.is_feed else meaning_of
    return {column: read(column.partition(" (column ")[0]) for column in table.columns}


def find_column(table: Table, name: str, *, is_ruled: bool = True) -> str | None:
    """The column of a name, however it is cased or spaced. A rule may also give a letter or a path."""
    if name in table.columns:
        return name
    matches = [column for column in table.columns if squash(column) == squash(name) != ""]
    if is_ruled and table.is_feed and not matches:
        path = re.sub(r"\w+:|\[0\]", "", name.replace("/", "."))
        items = re.sub(r"\[\d+\]", "", table.rows[0].place)
        whole = {column: f".{items}.{column}" for column in table.columns}
        matches = [c for c in whole if c in (path, f"{path}.value", f"{path}.amount")]
        matches = matches or [c for c in whole if whole[c].endswith(f".{path}")]
    if is_ruled and not matches:
        matches = [column for column, letter in table.letters.items() if letter == name]
    return matches[0] if len(matches) == 1 else None


def share(table: Table, column: str, test: Callable[[Any], object]) -> float:
    """How much of a column's filled cells pass a test."""
    cells = table.sample(column)
    return sum(bool(test(cell)) for cell in cells) / len(cells) if cells else 0


def is_unique(table: Table, column: str) -> bool:
    """Whether the column has a value of its own in most rows."""
    rows = table.spread()
    return len({text_of(row.cells[column]) for row in rows if column in row.cells}) >= len(rows) * MOST


def find_fields(table: Table, taken: set[str]) -> dict[str, list[str]]:
    """Each field's columns, the best first. The `taken` ones are left out."""
    meanings = meanings_of(table)
    found: dict[str, list[str]] = {}
    for column in sorted(table.columns, key=lambda column: meanings[column].rank):
        field = meanings[column].field
        if field and field != "price" and column not in taken and table.sample(column):
            found.setdefault(_by_content(table, column, meanings[column]), []).append(column)
    found["variant"] = [column for column in table.columns if column in found.get("variant", ())]
    free = [c for c in table.columns if c not in taken and meanings[c].field is None and not table.is_feed]
    names = [*found.get("name", ()), *found.get("item", ()), *found.get("description", ())]
    sure = [column for column in names if meanings[column].rank < GUESSED]
    found["name"] = (sure or names or _wordiest(table, free))[:1]
    if not found.get("sku"):
        found["sku"] = found.get("code") or _unnamed_codes(table, free, found["name"])
    if (
        not found["sku"]
        and {"id", "title"} <= set(table.columns)
        and any(c.startswith("link") for c in table.columns)
    ):
        found["sku"] = ["id"]  # as Google Merchant's feeds have it
    found["sku"] = found["sku"][:1]
    if not table.has_header:
        found["name"] = found["name"] or ([] if found["sku"] else free[:1])
        found["gtin"] = [column for column in free if share(table, column, _is_gtin) > MOST]
    return {field: columns for field, columns in found.items() if columns}


def _by_content(table: Table, column: str, meaning: Meaning) -> str:
    """What a heading that can mean two things means here."""
    field = meaning.field or ""
    if field == "item" and share(table, column, is_code) > MOST:
        return "code"
    if field == "number" or (field == "sku" and meaning.rank >= GUESSED):
        is_key = is_unique(table, column) and share(table, column, is_code) > MOST
        return "code" if is_key and not _counts_rows(table, column) else "position"
    if field == "availability" and any((read_count(cell) or 0) > 1 for cell in table.sample(column)):
        return "stock"
    return field


def _counts_rows(table: Table, column: str) -> bool:
    """Whether a column is the rows' running number, which is no part of what an item is."""
    numbers = [read_count(text_of(cell).rstrip(".")) for cell in table.sample(column)]
    is_padded = any(re.match(r"0\d", text_of(cell)) for cell in table.sample(column))
    return (
        not is_padded
        and numbers[0] in (0, 1, 10)
        and all(n is not None and n <= len(table.rows) * 20 for n in numbers)
    )


def _wordiest(table: Table, columns: list[str]) -> list[str]:
    """The first column of words that mostly differ, or else of any words."""
    wordy = [column for column in columns if share(table, column, is_wordy) > 1 / 2]
    return [column for column in wordy if is_unique(table, column)] or sorted(
        wordy, key=lambda column: -len(set(map(text_of, table.sample(column))))
    )


def _unnamed_codes(table: Table, free: list[str], names: list[str]) -> list[str]:
    """Codes that differ in every row and stand before the name, as article numbers do."""
    before = table.columns[: table.columns.index(names[0])] if names else table.columns[:1]
    return [
        column
        for column in free
        if column in before
        and is_unique(table, column)
        and share(table, column, _is_article_number) > MOST
        and not _counts_rows(table, column)
    ]


def _is_article_number(cell: Any) -> bool:
    text = text_of(cell)
    return is_code(cell) and len(text) >= _LEAST_CODE_CHARS and not (is_amount(cell) and is_money(cell))


def _is_gtin(cell: Any) -> bool:
    return len(text_of(cell)) > 8 and read_gtin(text_of(cell)) is not None
