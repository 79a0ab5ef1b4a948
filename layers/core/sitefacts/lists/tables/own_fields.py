"""The fields of a schema of one's own, from the columns that bear their names or that rules give them."""

from datetime import date, datetime
from functools import cached_property
from typing import Any

from sitefacts.domain.verdicts import Candidate, Doubt
from sitefacts.extraction.fields.findings import join_object
from sitefacts.extraction.fields.reader import Reader
from sitefacts.extraction.fields.shapes import MAX_DEPTH, NUMERIC, Shape
from sitefacts.extraction.results import Finding
from sitefacts.extraction.rules.selectors import cut
from sitefacts.html.page import Page
from sitefacts.html.text import tidy
from sitefacts.lists.tables.cells import (
    LOCALE_OF_MARK,
    decimal_mark_of,
    is_blank,
    powers_for,
    read_flag,
    read_price,
)
from sitefacts.lists.tables.columns import find_column
from sitefacts.lists.tables.rows import Row, Table, text_of
from sitefacts.manifests.formats import shown
from sitefacts.settings.rules import Recipe
from sitefacts.values.scales import scale_in_label


def leaves_of(shape: Shape, depth: int = 0) -> dict[str, Shape]:
    """The fields that one cell can fill, by their dotted names."""
    if shape.kind != "object" or depth > MAX_DEPTH // 4:
        return {shape.path: shape}
    members = shape.properties.values()
    return {path: leaf for member in members for path, leaf in leaves_of(member, depth + 1).items()}


def names_of(shape: Shape, recipe: Recipe) -> list[str]:
    """What a column may call a field."""
    rule = recipe.fields.get(shape.path)
    ruled = [rule.path or "", *rule.labels] if rule else []
    return [name for name in (*ruled, shape.path, str(shape.get("title") or "")) if name]


class OwnFields:
    def __init__(
        self, table: Table, recipe: Recipe, shapes: dict[str, Shape], named: dict[str, list[str]], url: str
    ) -> None:
        self._table, self._recipe, self._shapes = table, recipe, shapes
        self._page = Page(b"", url)
        self._leaves = {path: leaf for shape in shapes.values() for path, leaf in leaves_of(shape).items()}
        self.columns: dict[str, str] = {}
        for path, leaf in self._leaves.items():
            is_ruled = path in recipe.fields
            found = (find_column(table, name, is_ruled=is_ruled) for name in names_of(leaf, recipe))
            if column := next(filter(None, [*named.get(path, ()), *found]), None):
                self.columns[path] = column

    @cached_property
    def marks(self) -> dict[str, str]:
        """The decimal marks that columns of numbers give away."""
        numeric = (path for path in self.columns if self._leaves[path].entry.kind in NUMERIC)
        shown_by = {path: decimal_mark_of(self._table.cells(self.columns[path])) for path in numeric}
        return {path: min(marks) for path, marks in shown_by.items() if len(marks) == 1}

    def read(self, row: Row) -> dict[str, Finding]:
        return {name: self._read(row, shape) for name, shape in self._shapes.items()}

    def _read(self, row: Row, shape: Shape) -> Finding:
        if shape.path not in self._leaves:
            members = {name: self._read(row, member) for name, member in shape.properties.items()}
            return (
                join_object(members, shape) if any(each.evidence for each in members.values()) else Finding()
            )
        column = self.columns.get(shape.path)
        if column is None:
            return Finding(unmatched=[shape.path])
        if (cell := row.cells.get(column)) is None or (isinstance(cell, str) and is_blank(cell)):
            return Finding()
        evidence = [self._table.evidence(row, column)]
        readings = [self._scaled(part, shape.entry, column) for part in _parts(cell, shape)]
        if all(len(each) == 1 for each in readings) and not row.flaw:
            values = [each[0] for each in readings]
            return Finding(values if shape.kind == "array" else values[0], evidence)
        detail = row.flaw or f"{shape.path}: {shown(text_of(cell))} is not one plain {shape.entry.kind}."
        rivals = [Candidate(value=value, evidence=evidence) for value in readings[0] if shape.kind != "array"]
        return Finding(rivals[0].value if rivals else None, evidence, [Doubt("unclear_cell", detail)], rivals)

    def _scaled(self, cell: Any, shape: Shape, column: str) -> list[Any]:
        """Under "Revenue (£000)", 12.5 is 12500, unless the field itself is named for the scale."""
        powers = scale_in_label(column) if shape.kind in NUMERIC and not self._table.is_feed else (0,)
        is_named_so = powers == scale_in_label(f"{shape.path.replace('_', ' ')} {shape.get('title') or ''}")
        if powers == (0,) or is_named_so:
            return self._readings(cell, shape)
        amounts = read_price(cell, self.marks.get(shape.path)).values
        scaled = (amount.scaleb(power) for power in powers_for(cell, powers) for amount in amounts)
        return [value for each in scaled for value in self._readers["."].read(f"{each:f}", shape)]

    def _readings(self, cell: Any, shape: Shape) -> list[Any]:
        if isinstance(cell, date) and shape.kind in ("date", "date-time"):
            is_day = shape.kind == "date" and isinstance(cell, datetime)
            return [cell.isoformat()[:10] if is_day else cell.isoformat()]
        if shape.kind == "boolean" and (flag := read_flag(cell)) is not None:
            return [flag]
        mark = self.marks.get(shape.path) if isinstance(cell, str) else "."
        reader = self._readers[mark if shape.kind in NUMERIC else None]
        rule = self._recipe.fields.get(shape.path)
        text = tidy(text_of(cell))
        texts = cut(text, rule.pattern) if rule and rule.pattern else [text]
        return [value for text in texts for value in reader.read(text, shape)]

    @cached_property
    def _readers(self) -> dict[str | None, Reader]:
        """One that reads numbers by each decimal mark, and one that goes by the recipe."""
        readers: dict[str | None, Reader] = {None: Reader(self._page, self._recipe)}
        for mark, locale in LOCALE_OF_MARK.items():
            readers[mark] = Reader(self._page, self._recipe.model_copy(update={"locale": locale}))
        return readers


def _parts(cell: Any, shape: Shape) -> list[Any]:
    """A list's entries, which a table's cell separates by bars, semicolons or commas."""
    if isinstance(cell, list):
        return cell if shape.kind == "array" else cell[:1]
    if shape.kind != "array" or not isinstance(cell, str):
        return [cell]
    marks = "|;\n" if shape.entry.kind in NUMERIC else "|;\n,"
    mark = next((mark for mark in marks if mark in cell), "|")
    return [part for part in cell.split(mark) if part.strip()] or [cell]
