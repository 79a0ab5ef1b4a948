"""CSV and JSON whose columns bear the product's own names."""

import csv
import io
import json
from functools import partial
from typing import Any

from sitefacts.domain.digests import digest
from sitefacts.domain.verdicts import Doubt, Evidence, Extraction
from sitefacts.extraction.product.schema import FIELDS
from sitefacts.html.page import Page
from sitefacts.lists.results import Entry, ListPage
from sitefacts.settings.lists import ListRules
from sitefacts.settings.rules import Recipe
from sitefacts.values.decoding import as_text
from sitefacts.values.numbers import read_machine_amount


def read_plain(page: Page, recipe: Recipe, rules: ListRules) -> ListPage:
    text = as_text(page.body)
    try:
        rows = json.loads(text) if text.startswith("[") else list(csv.DictReader(io.StringIO(text)))
    except ValueError as error:
        return ListPage("JSON feed", refusal=Doubt("list_unreadable", f"It is not valid JSON: {error}."))
    columns = {name: rules.columns.get(name, name) for name in ("name", "sku", "price", "currency")}
    if not rows or columns["price"] not in rows[0]:
        return ListPage("price list", refusal=Doubt("nothing_found", "It lists nothing with a price."))
    entries = (
        Entry(str(row.get(columns["sku"]) or row["name"]), digest(row), partial(_read, at, row, columns))
        for at, row in enumerate(rows, 2)
    )
    return ListPage("price list", entries)


def _read(at: int, row: dict[str, Any], columns: dict[str, str]) -> Extraction:
    cells = {name: str(row[column]) for name, column in columns.items() if row.get(column)}
    if read_machine_amount(cells.get("price", "")) is None:
        return Extraction(outcome="review", reason="ambiguous_price", detail="The price is unclear.")
    evidence = {
        name: [Evidence(method="cell", locator=f"row {at}, {columns[name]}", quote=text)]
        for name, text in cells.items()
    }
    data = dict.fromkeys(FIELDS) | cells
    return Extraction(
        outcome="accepted", data=data, evidence=evidence, evidence_check="single_source", schema_valid=True
    )
