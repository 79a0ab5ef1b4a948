"""A schema of one's own may have a `price` of any type."""

import csv
import io
import json

import pyarrow.parquet
import pytest


@pytest.mark.parametrize(
    ("kind", "shown", "value"),
    [
        ("number", "12.5", 12.5),
        ("integer", "12", 12),
        ("boolean", "yes", True),
        ("string", "ask us", "ask us"),
    ],
)
def test_a_vanished_price_of_any_type_is_exported(desk, site, kind, shown, value):
    fields = {"name": {"type": "string"}, "price": {"type": [kind, "null"]}, "currency": {"type": "integer"}}
    (desk.folder / "own.json").write_text(json.dumps({"properties": fields}))
    rules = 'fields = { name = "h1", price = ".price", currency = ".code" }'
    desk.settings(f'[datasets.default]\nschema = "own.json"\n{rules}')
    desk.manifest({"a": site.url("/a")})
    page = '<title>Valve</title><h1>Valve</h1><p class="code">978</p>{}'
    site.serve("/a", page.format(f'<p class="price">{shown}</p>'))
    desk.type("run sources.json")
    site.serve("/a", page.format(""))
    desk.type("run --refresh", status=3)
    desk.type("review accept a")

    (record,) = desk.json("export")
    assert record["data"]["price"] is None
    assert record["last_known_price"]["price"] == value
    assert record["last_known_price"]["currency"] == 978
    (row,) = csv.DictReader(io.StringIO(desk.type("export --format csv").stdout))
    assert row["last_known_price"] == json.dumps(value).strip('"')
    desk.type("export --output out.parquet")
    assert pyarrow.parquet.read_table(desk.folder / "out.parquet")["last_known_price"].null_count == 0
    assert len(desk.json("history a")) == 2
    assert "last known" in desk.type("explain a").stdout.lower()
