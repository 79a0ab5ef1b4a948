"""The one way from rows of named cells to items, whichever format the rows came from."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from typing import Any

from sitefacts.domain.comparison import CHECKED
from sitefacts.domain.digests import digest
from sitefacts.domain.product_schema import FIELDS
from sitefacts.domain.verdicts import Doubt, Extraction
from sitefacts.extraction.fields.reader import Reader
from sitefacts.extraction.fields.schemas import BY_PIPELINE, fields_for, shape_of
from sitefacts.extraction.fields.shapes import Shape
from sitefacts.extraction.fields.stamps import stamps
from sitefacts.extraction.mapping import check_record
from sitefacts.extraction.product_mapper import convert_finding
from sitefacts.extraction.results import Finding, Reading
from sitefacts.html.page import Page
from sitefacts.lists.results import Entry, ListPage, Question
from sitefacts.lists.tables import items
from sitefacts.lists.tables.columns import find_column, find_fields
from sitefacts.lists.tables.layout import Layout
from sitefacts.lists.tables.own_fields import OwnFields, leaves_of, names_of
from sitefacts.lists.tables.price_columns import EITHER
from sitefacts.lists.tables.products import read_product
from sitefacts.lists.tables.rows import Row, Table, Unreadable, describe_mismatch, text_of, unmatched
from sitefacts.manifests.formats import shown
from sitefacts.settings.lists import ListRules
from sitefacts.settings.rules import Recipe

BOTH = " + "  # joins the columns of a key

_SAMPLES = 3
_COLUMNS_SHOWN = 12
_SIDE_TABLE = 0.1  # of the rows: the doubts of so small a table hold its own items, not the list
_WORKED_OUT = ("tiers", "no_price")  # from other fields' cells


def wanted_headings(recipe: Recipe, rules: ListRules) -> list[str]:
    """The headings that the user has named, which help to find the header."""
    named = [part for name in rules.columns.values() for part in (name, *name.split(EITHER))]
    if recipe.reads_product:
        return named
    return named + [name for leaf in leaves_of(shape_of(recipe)).values() for name in names_of(leaf, recipe)]


def map_tables(format: str, tables: list[Table], url: str, recipe: Recipe, rules: ListRules) -> ListPage:
    """Raises Unreadable if they are no tables of items, or a rule matches nothing."""
    if recipe.record_schema == "none":
        raise Unreadable(
            Doubt("rules_needed", 'A list has records, so its dataset needs a schema, not "none".')
        )
    if not tables:
        raise Unreadable(Doubt("nothing_found", "The file has no table with rows in it."))
    if not (tables := [table for table in tables if table.rows]):
        return ListPage(format)
    if question := _check_rules(tables, recipe, rules):
        return ListPage(format, question=question)
    if not recipe.reads_product:
        return ListPage(format, _own_entries(tables, url, recipe, rules))
    layouts = [Layout(table, recipe, _named(table, rules), url) for table in tables]
    layouts = [layout for layout in layouts if layout.prices.all() and items.key_columns(layout)]
    if any(layout.prices.price and layout.table.has_header for layout in layouts):
        layouts = [each for each in layouts if _is_price_table(each)]
    if not layouts:
        there = ", ".join(map(shown, _all_columns(tables)[:_COLUMNS_SHOWN]))
        detail = f"No table has items with prices. The columns are: {there}."
        raise Unreadable(Doubt("nothing_found", detail))
    _doubt_rejected_columns(layouts, rules)
    rows = sum(len(layout.table.rows) for layout in layouts)
    unsure = [layout for layout in layouts if layout.prices.rivals]
    if "price" not in rules.columns and sum(len(each.table.rows) for each in unsure) > rows * _SIDE_TABLE:
        largest = max(unsure, key=lambda layout: len(layout.table.rows))
        return ListPage(format, question=_ask(largest.table, largest.prices.rivals))
    return ListPage(format, _product_entries(layouts, rules))


def _other_fields(recipe: Recipe) -> dict[str, Shape]:
    """Those that neither the reader of products nor the pipeline fills."""
    filled = {*fields_for(BY_PIPELINE, recipe), *(FIELDS if recipe.reads_product else ())}
    return {name: shape for name, shape in shape_of(recipe).properties.items() if name not in filled}


def _is_price_table(layout: Layout) -> bool:
    """Beside a real price list, a sheet of weights or addresses is none."""
    return bool(layout.prices.price) or any(
        layout.said[c].is_named for c in layout.prices.rivals if c in layout.said
    )


def _find(table: Table, name: str, separator: str) -> list[str]:
    if column := find_column(table, name):
        return [column]
    columns = [find_column(table, part) for part in name.split(separator)]
    return [column for column in columns if column] if all(columns) else []


def _named(table: Table, rules: ListRules) -> dict[str, list[str]]:
    preset = {field: [name] for field, name in table.preset.items() if name in table.columns}
    ruled = {field: _find(table, name, EITHER) for field, name in rules.columns.items()}
    return {field: columns for each in (preset, ruled) for field, columns in each.items() if columns}


def _all_columns(tables: list[Table]) -> list[str]:
    return list(
        dict.fromkeys(c for table in sorted(tables, key=lambda t: -len(t.rows)) for c in table.columns)
    )


def _check_rules(tables: list[Table], recipe: Recipe, rules: ListRules) -> Question | None:
    """A price column that has gone is asked for again."""
    fields = [name for name in leaves_of(shape_of(recipe)) if name not in _WORKED_OUT]
    for field, name in rules.columns.items():
        if field not in fields:
            raise unmatched("columns", field, "fields", fields)
        if any(_find(table, name, EITHER) for table in tables):
            continue
        if field != "price" or not recipe.reads_product:
            raise unmatched(f"columns.{field}", name, "columns", _all_columns(tables))
        detail = describe_mismatch("columns.price", name, "columns", _all_columns(tables))
        largest = max(tables, key=lambda table: len(table.rows))
        return _ask(largest, largest.columns)._replace(detail=detail)
    if rules.key and rules.key not in fields and not any(_find(table, rules.key, BOTH) for table in tables):
        raise unmatched("key", rules.key, "columns", _all_columns(tables))
    return None


def _doubt_rejected_columns(layouts: list[Layout], rules: ListRules) -> None:
    """A table that lacks the chosen price does not fall back on one that the user passed over."""
    chosen = [each for each in layouts if _find(each.table, rules.columns.get("price", ""), EITHER)]
    rejected = {column for each in chosen for column in each.table.columns}
    for layout in layouts:
        if layout not in chosen and not rejected.isdisjoint(layout.prices.price):
            layout.prices.rivals, layout.prices.price = layout.prices.price, []
            layout.doubt = "This item's table lacks the column that was chosen as the price."


def _samples(table: Table, column: str) -> list[Any]:
    """A few cells that differ, of which zeros say least."""
    cells = {text_of(cell): cell for cell in table.sample(column)}
    return [cells[text] for text in sorted(cells, key=lambda text: not text.strip("0.,"))[:_SAMPLES]]


def _ask(table: Table, columns: list[str]) -> Question:
    samples = {
        name: [text_of(cell)[:40] for part in _find(table, name, EITHER) for cell in _samples(table, part)]
        for name in columns
    }
    samples = {name: cells for name, cells in samples.items() if cells}
    choices = ", ".join(map(repr, list(samples)[:_COLUMNS_SHOWN]))
    return Question("price", f"Which column is the price? The list has {choices}.", samples)


def _ruled_keys(table: Table, rows: list[Row], key: str, fields: dict[str, list[str]]) -> list[str] | None:
    columns = _find(table, key, BOTH) if key not in fields else fields[key]
    if not columns:
        return None
    return [" ".join(text_of(row.cells[c]) for c in columns if c in row.cells) for row in rows]


def _product_entries(layouts: list[Layout], rules: ListRules) -> Iterator[Entry]:
    """A row whose price cells are empty is no rival to one with the same key that has a price."""
    keyed = [(layout, frozenset(layout.prices.all()), _keyed_rows(layout, rules)) for layout in layouts]
    priced = {key for _, prices, rows in keyed for key, row in rows if not prices.isdisjoint(row.cells)}
    for layout, prices, rows in keyed:
        kept = ((key, row) for key, row in rows if key not in priced or not prices.isdisjoint(row.cells))
        yield from _entries_of_products(layout, kept, rules)


def _keyed_rows(layout: Layout, rules: ListRules) -> list[tuple[str, Row]]:
    table = layout.table
    rows = list(items.product_rows(layout))
    keys = items.product_keys(layout, rows)
    if rules.key and (ruled := _ruled_keys(table, rows, rules.key, layout.fields)):
        keys = [own or fallback for own, fallback in zip(ruled, keys, strict=True)]
    else:
        columns, names = items.key_columns(layout), layout.fields.get("name", ())
        keys = items.tell_apart(keys, rows, lambda row: items.key_of(row, columns)[0] in names)
    return [(key, row) for key, row in zip(keys, rows, strict=True) if key]


def _entries_of_products(
    layout: Layout, rows: Iterable[tuple[str, Row]], rules: ListRules
) -> Iterator[Entry]:
    table, recipe = layout.table, layout.recipe
    extras = OwnFields(table, recipe, _other_fields(recipe), _named(table, rules), layout.url)
    used = sorted({*layout.columns, *extras.columns.values()})
    signature = digest(layout.signature, extras.marks)
    blank = Page(b"", layout.url)
    for key, group in _grouped(layout, rows):
        cells = [[(c, row.cells[c]) for c in used if c in row.cells] for row in group]
        basis = [said.value for said in layout.basis_of(group[0]).values()]
        dated = table.issued if "sale_dates" in layout.fields else None
        version = digest(signature, cells, basis, bool(group[0].flaw), dated)
        yield Entry(" ".join(key.split()), version, partial(_read_product, layout, extras, group, blank))


def _grouped(layout: Layout, keyed: Iterable[tuple[str, Row]]) -> Iterator[tuple[str, list[Row]]]:
    """Rows that share a key are one item only if each starts at a quantity of its own."""
    if layout.prices.breaks or not ("break" in layout.fields or "min_order" in layout.fields):
        yield from ((key, [row]) for key, row in keyed)
        return
    groups: dict[str, list[Row]] = {}
    for key, row in keyed:
        groups.setdefault(key, []).append(row)
    name = layout.fields.get("name", [""])[0]
    for key, group in groups.items():
        starts = {layout.start_of(row) for row in group} - {None} if len(group) > 1 else set()
        if len(starts) == len(group) and len({text_of(row.cells.get(name)) for row in group}) == 1:
            yield key, sorted(group, key=lambda row: layout.start_of(row) or 0)
        else:
            yield from ((key, [row]) for row in group)


def _read_product(layout: Layout, extras: OwnFields, rows: list[Row], blank: Page) -> Extraction:
    findings = read_product(layout, rows) | extras.read(rows[0])
    if layout.recipe.has_own_schema:
        return _in_own_schema(Reader(blank, layout.recipe), findings)
    data: dict[str, Any] = dict.fromkeys(FIELDS) | {name: each.value for name, each in findings.items()}
    doubts = [doubt for each in findings.values() for doubt in each.doubts]
    lacking = [path for each in findings.values() for path in each.unmatched]
    reading = Reading(data, findings, doubts, schema_valid=data["name"] is not None, unmatched=lacking)
    return reading.verdict(blank)


def _in_own_schema(reader: Reader, findings: dict[str, Finding]) -> Extraction:
    own = {name: findings.get(name, Finding()) for name in FIELDS}
    shapes = {name: shape for name, shape in shape_of(reader.recipe).properties.items() if name in FIELDS}
    converted = {name: convert_finding(reader, own[name], shape) for name, shape in shapes.items()}
    result = check_record(reader, findings | converted | stamps(reader.recipe, reader.page.url, None))
    return result.model_copy(update={"product": {name: own[name].value for name in CHECKED}})


def _own_entries(tables: list[Table], url: str, recipe: Recipe, rules: ListRules) -> Iterator[Entry]:
    shapes = _other_fields(recipe)
    mapped = [(table, OwnFields(table, recipe, shapes, _named(table, rules), url)) for table in tables]
    most = max(len(fields.columns) for _, fields in mapped)
    if not most:
        raise unmatched("The schema's field", next(iter(shapes), ""), "columns", _all_columns(tables))
    reader = Reader(Page(b"", url), recipe)
    fitting = [(table, fields) for table, fields in mapped if len(fields.columns) * 2 > most]
    return chain.from_iterable(_entries_of(table, fields, reader, rules) for table, fields in fitting)


def _entries_of(table: Table, fields: OwnFields, reader: Reader, rules: ListRules) -> Iterator[Entry]:
    used = sorted(set(fields.columns.values()))
    rows = [row for row in table.rows if not row.cells.keys().isdisjoint(used)]
    by_field = {path: [column] for path, column in fields.columns.items()}
    keys = _ruled_keys(table, rows, rules.key, by_field) if rules.key else None
    known = find_fields(table, set())
    columns = [
        c for field in ("id", "sku", "gtin", "url", "handle", "name") for c in known.get(field, ())[:1]
    ]
    for at, row in enumerate(rows):
        key = (keys and keys[at]) or items.key_of(row, [*columns, *fields.columns.values()])[1]
        version = digest([(c, row.cells.get(c)) for c in used], fields.marks, bool(row.flaw))
        yield Entry(" ".join(key.split()), version, partial(_read_own, reader, fields, row))


def _read_own(reader: Reader, fields: OwnFields, row: Row) -> Extraction:
    return check_record(reader, fields.read(row) | stamps(reader.recipe, reader.page.url, None))
