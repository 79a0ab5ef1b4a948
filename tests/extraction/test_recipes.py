import json
import subprocess
import sys

import pytest

from sitefacts.domain.errors import BadInput
from sitefacts.extraction.fields.schemas import check_shape, read_schema, schema_version
from sitefacts.extraction.recipes import describe_extractor
from sitefacts.settings.rules import Recipe
from testkit.web import Site
from tests.extraction.pages import DATE, MODEL, TEXT, URL, page, recipe

SCHEMA = {"version": "2", "description": "Café crème", "properties": {"name": TEXT}}
NESTED = {"pay": {"type": "object", "properties": {"low": TEXT, "high": TEXT}}}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_schema_is_read_as_editors_save_it(tmp_path, encoding):
    path = tmp_path / "a.json"
    path.write_bytes(json.dumps(SCHEMA, indent=1, ensure_ascii=False).replace("\n", "\r\n").encode(encoding))
    assert read_schema(path) == SCHEMA
    path.write_text(json.dumps(SCHEMA).replace("\\u00e9", "e\\u0301"))
    assert read_schema(path) == SCHEMA


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{\n"properties": {}\n// note\n}', "line 3: this is not valid JSON"),
        ('{"properties": {"a": {}, "a": {}}}', "'a' appears twice"),
        ('{"properties": {"a": {"type": "text"}}}', "at properties/a/type"),
        ('{"properties": {"a": {"format": "day"}}}', "Unknown format: 'day'"),
        ('{"properties": {"a": {"$ref": "#/$defs/b"}}}', "/$defs/b"),
        ('{"$schema": "http://json-schema.org/draft-07/schema#"}', "2020-12"),
        ('{"name": "Baker"}', "names no fields"),
        ("[]", "JSON object"),
        pytest.param(" " * 2**20 + "{}", "limit of 1 MB", id="large"),
        pytest.param("[" * 50_000, "recursion", id="deep"),
    ],
)
def test_a_bad_schema_is_refused_with_its_cause(tmp_path, text, cause):
    (tmp_path / "a.json").write_text(text)
    with pytest.raises(BadInput, match=r"a\.json") as raised:
        read_schema(tmp_path / "a.json")
    assert cause in str(raised.value)


def test_a_remote_reference_is_never_fetched():
    with Site() as site:
        site.serve("/a.json", "{}")
        with pytest.raises(BadInput, match="another file"):
            recipe({"a": {"$ref": site.url("/a.json")}}, fields={"a": "h1"})
        assert site.requests == []


def test_a_schema_may_refer_to_itself():
    rules = recipe({"name": TEXT, "parts": {"type": "array", "items": {"$ref": "#"}}}, mapper="context-dev")
    assert check_shape({"parts": [{"parts": [{"name": "bolt"}]}]}, rules) is None
    assert "parts.parts.size" in check_shape({"parts": [{"parts": [{"size": 1}]}]}, rules)


@pytest.mark.parametrize(
    ("properties", "rules", "cause"),
    [
        (None, {"fields": {"prize": ".p"}}, "Did you mean 'price'?"),
        (None, {"trust": {"cost": "text"}}, "trust.cost"),
        (None, {"fields": {"price": "p >"}}, "invalid CSS selector"),
        (None, {"fields": {"price": "p::text"}}, "Leave out ::text"),
        (None, {"fields": {"price": {"path": "a..b"}}}, "names split by dots"),
        (None, {"fields": {"price": {"css": "p", "pattern": "("}}}, "regular expression"),
        (None, {"fields": {"price": {"css": "p", "path": "a"}}}, "only one of"),
        (None, {"fields": {"price": {"attribute": "content"}}}, "give one of"),
        (None, {"fields": {"availability": {"css": "p", "values": {"ja": "yes"}}}}, "does not allow"),
        (None, {"locale": "german"}, "locale 'german'"),
        (None, {"currency": "€"}, "ISO 4217"),
        (None, {"mapper": "model"}, "[model]"),
        (None, {"record_schema": "none", "fields": {"title": "h1"}}, "has no fields"),
        (NESTED, {"fields": {"pay": {"fields": {"low": "p"}}}}, "nothing fills pay.high"),
        (
            NESTED,
            {"fields": {"pay": {"fields": {"low": "p", "high": {"mapper": "model"}}}}},
            "top-level field",
        ),
    ],
)
def test_rules_that_cannot_work_are_refused(properties, rules, cause):
    with pytest.raises(BadInput) as raised:
        recipe(properties, **rules)
    assert cause in str(raised.value)


def test_formats_and_required_fields_are_enforced():
    rules = recipe({"day": DATE}, ["day"], fields={"day": "p"})
    assert check_shape({"day": "2026-02-28"}, rules) is None
    assert "day" in check_shape({"day": "2026-02-30"}, rules)
    assert "required" in check_shape({}, rules)
    assert "Unicode" in check_shape({"day": "\ud800"}, rules)


def test_any_change_of_schema_is_a_new_version():
    def version(schema):
        return schema_version(Recipe(record_schema=schema))

    assert version(SCHEMA).startswith("2+")
    assert (
        version(SCHEMA) == version(dict(reversed(SCHEMA.items()))) != version(SCHEMA | {"required": ["name"]})
    )


def test_the_description_holds_what_a_record_is_reproduced_from():
    description = describe_extractor(recipe({"a": TEXT}, mapper="model", model=MODEL, locale="de"))
    assert json.loads(json.dumps(description)) == description
    assert (description["model"]["name"], description["normalisation"]["locale"]) == ("small", "de")
    assert "quotes" in description["model"]["prompt"]
    assert "model" not in describe_extractor(Recipe())


def test_reading_a_product_or_a_csv_loads_no_schema_or_workbook_library():
    script = f"""
import sys, sitefacts
import sitefacts.extraction.recipes as e, sitefacts.manifests.reading as m, sitefacts.settings.rules as r
e.check_recipe(r.Recipe())
sitefacts.extract({page("<h1>Mug</h1>$9")!r}, {URL!r})
list(m.read_manifest({URL.encode()!r}, "a.csv"))
print({{"jsonschema_rs", "python_calamine", "xlsxwriter"}} & set(sys.modules))"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
