"""Which rows are items, and the key by which each is known from one reading to the next."""

from collections import Counter
from collections.abc import Callable, Iterator

from sitefacts.lists.tables.cells import is_blank, is_code
from sitefacts.lists.tables.layout import Layout
from sitefacts.lists.tables.rows import Row, text_of

_OF_THE_PARENT = ("name", "brand")


def product_rows(layout: Layout) -> Iterator[Row]:
    """The rows that offer something. The others head sections, or add an image to the row above."""
    table, fields = layout.table, layout.fields
    if table.is_feed:
        yield from table.rows
        return
    prices = frozenset(layout.prices.all())
    name, sku = (fields.get(field, [""])[0] for field in ("name", "sku"))
    named: Row | None = None
    for row in table.rows:
        cells = row.cells
        if prices.isdisjoint(cells):
            is_item = name in cells and (is_code(cells.get(sku, "")) if sku else bool(table.letters))
            if not is_item:
                continue
        if name in cells:
            named = row
        elif named and name and _continues(layout, named, row):
            _inherit(layout, named, row)
        yield row


def _continues(layout: Layout, above: Row, row: Row) -> bool:
    """Whether a row with no name is a variant or a quantity break of the one above."""
    for field in ("handle", "sku"):
        for column in layout.fields.get(field, ()):
            if column in row.cells and row.cells[column] == above.cells.get(column):
                return True
    is_variant = bool(layout.variant_of(row)) and "handle" not in layout.fields
    return row.section is above.section and (
        is_variant or bool("break" in layout.fields and layout.start_of(row))
    )


def _inherit(layout: Layout, above: Row, row: Row) -> None:
    fields = _OF_THE_PARENT if layout.variant_of(row) else (*_OF_THE_PARENT, "sku")
    columns = [c for field in fields for c in layout.fields.get(field, ()) if c in above.cells]
    columns = [column for column in columns if column not in row.cells]
    row.origins = {**(row.origins or {}), **{c: layout.table.locate(above, c) for c in columns}}
    row.cells |= {column: above.cells[column] for column in columns}


def key_columns(layout: Layout) -> list[str]:
    """A table's own "ID" may be a running number, so an article number comes before it."""
    fields = layout.fields
    order = ("id", "sku") if layout.table.is_feed else ("sku", "id")
    return [c for field in (*order, "gtin", "mpn", "handle", "name") for c in fields.get(field, ())[:1]]


def key_of(row: Row, columns: list[str]) -> tuple[str, str]:
    """The first filled one of some columns, and its text."""
    for column in columns:
        if (text := text_of(row.cells.get(column))) and (
            len(text) > 4 or not (is_blank(text) or text == "0")
        ):
            return column, text
    return "", ""


def product_keys(layout: Layout, rows: list[Row]) -> list[str]:
    """A name stands with its variant. So does a code, where several variants share it."""
    columns = key_columns(layout)
    names = {*layout.fields.get("name", ()), *layout.fields.get("handle", ())}
    found = [key_of(row, columns) for row in rows]
    counts = Counter(text for _, text in found)
    keys = []
    for row, (column, text) in zip(rows, found, strict=True):
        if column in names or counts[text] > 1 or not text:
            variant = [part for part in layout.variant_of(row).values() if part != "Default Title"]
            text = " ".join([text, *variant]).strip()
        keys.append(text)
    return keys


def tell_apart(keys: list[str], rows: list[Row], is_name: Callable[[Row], bool]) -> list[str]:
    """A name that stands in several sections is known by its section too."""
    sections: dict[str, set[str]] = {}
    counts = Counter(keys)
    for key, row in zip(keys, rows, strict=True):
        if counts[key] > 1 and row.section and is_name(row):
            sections.setdefault(key, set()).add(row.section.text)
    return [
        f"{key} ({row.section.text})" if row.section and len(sections.get(key, ())) > 1 else key
        for key, row in zip(keys, rows, strict=True)
    ]
