"""The product extractor, and the pipeline, filling a schema of one's own."""

from datetime import UTC, datetime

import pytest

from sitefacts.extraction.audit import recheck
from sitefacts.extraction.extractor import extract
from sitefacts.html.page import Page
from tests.extraction.pages import NUMBER, TEXT, URL, page, recipe

STOCK = {"enum": ["InStock", "OutOfStock", "unknown"]}
OWN = {
    "name": {"type": "string"},
    "sku": TEXT,
    "price": NUMBER,
    "currency": TEXT,
    "availability": STOCK,
    "source_url": {"type": "string", "format": "uri"},
    "extracted_at": {"type": "string", "format": "date-time"},
}
MUG = "<h1>Blue mug</h1><p class=price>€64.50</p><p>SKU: M-1</p><button>Add to cart</button>"


def markup(*offers, **more):
    priced = [{"@type": "Offer", "price": "64.50", "priceCurrency": "EUR"} | each for each in offers or [{}]]
    return {"@type": "Product", "name": "Blue mug", "offers": priced, **more}


def read(html=MUG, declared=None, properties=OWN, pins=None, **rules):
    made, body = recipe(properties, properties, **{"mapper": "product"} | rules), page(html, markup=declared)
    result = extract(body, URL, recipe=made, **pins or {})
    if result.outcome == "accepted":
        assert all(recheck(Page(body, URL), result.data, result.evidence, made, result.product).values())
    return result


def test_one_setting_fills_a_schema_in_its_own_types():
    result = read(declared=markup({"availability": "https://schema.org/InStock"}))
    age = datetime.now(UTC) - datetime.fromisoformat(result.data.pop("extracted_at"))
    assert result.data == {
        "name": "Blue mug",
        "sku": "M-1",
        "price": 64.5,
        "currency": "EUR",
        "availability": "InStock",
        "source_url": URL,
    }
    assert age.total_seconds() < 60
    assert result.evidence_check == "corroborated"


@pytest.mark.parametrize(
    ("shape", "rule", "value"),
    [
        (STOCK, {}, "unknown"),
        ({"enum": ["in_stock", None]}, {}, None),
        ({"enum": ["now", "later"]}, {"values": {"preorder": "later"}}, "later"),
        ({"enum": ["https://schema.org/PreOrder"]}, {}, "https://schema.org/PreOrder"),
        (TEXT, {}, "preorder"),
    ],
)
def test_a_state_takes_the_schemas_word_for_it(shape, rule, value):
    html = "<h1>Blue mug</h1><p class=price>€64.50</p><button>Pre-order</button>"
    declared = markup({"availability": "https://schema.org/PreOrder"})
    result = read(html, declared, OWN | {"availability": shape}, fields={"availability": rule})
    assert result.outcome == "accepted"
    assert result.data["availability"] == value


@pytest.mark.parametrize(
    "changed", [{"price": {"type": "integer"}}, {"currency": {"enum": ["USD", "unknown"]}}]
)
def test_a_price_or_currency_that_the_schema_cannot_hold_is_not_bent(changed):
    assert read(properties=OWN | changed).reason == "value_unreadable"


def test_a_doubt_about_the_price_holds_only_a_schema_that_has_one():
    stale = markup({"price": "59.00"})
    result = read(declared=stale)
    assert result.outcome == "review"
    assert {each.value for each in result.candidates["price"]} == {64.5, 59}
    assert read(declared=stale, properties={"name": TEXT}).outcome == "accepted"
    assert read(declared=stale, fields={"price": ".price"}).data["price"] == 64.5


def test_a_pin_chooses_the_variant_even_where_the_schema_has_no_field_for_it():
    declared, own = markup({"sku": "M-1"}, {"sku": "M-2", "price": "80.00"}), {"name": TEXT, "price": NUMBER}
    assert read(declared=declared, properties=own, pins={"sku": "M-2"}).data["price"] == 80
    assert read(declared=declared, properties=own, pins={"sku": "M-9"}).reason == "variant_not_found"


def test_it_fills_one_field_beside_other_rules():
    rules = {"title": "h1", "price": {"mapper": "product"}}
    result = read(properties={"title": TEXT, "price": TEXT}, mapper=None, fields=rules)
    assert result.data == {"title": "Blue mug", "price": "64.50"}


def test_other_fields_are_read_by_their_names():
    own = {"price": NUMBER, "color": TEXT, "glaze": TEXT, "notes": TEXT}
    result = read(f"{MUG}<p>Glaze: Salt</p>", markup(color="Blue"), own)
    assert result.data == {"price": 64.5, "color": "Blue", "glaze": "Salt", "notes": None}
    assert result.outcome == "accepted"


def test_a_page_that_is_no_products_is_refused():
    assert read("<h1>About us</h1>").reason == "not_a_product"


@pytest.mark.parametrize("html", ["", "<p class=stock>Ask us</p>"])
def test_an_unknown_value_is_the_option_unknown_under_any_rule(html):
    own = {"title": TEXT, "availability": STOCK}
    result = read(
        f"<h1>Mug</h1>{html}", None, own, mapper=None, fields={"title": "h1", "availability": ".stock"}
    )
    assert result.outcome == "accepted"
    assert result.data["availability"] == "unknown"


def test_the_pipelines_fields_alone_make_no_record():
    own = {"title": TEXT, "source_url": TEXT}
    assert read("<p>Hello</p>", None, own, mapper=None, fields={"title": "h1"}).outcome == "review"
