import json

import pytest

from sitefacts.extraction.extractor import extract
from tests.extraction.pages import MODEL, URL, page, recipe

BUY = "<button>Add to cart</button>"
SALE = f"<h1>Blue mug</h1><p class=price><del>€80.00</del> <b>€64.00</b></p><p>Delivery €4.90</p>{BUY}"


def offer(price, **more):
    return {"@type": "Offer", "price": price, "priceCurrency": "EUR", **more}


def product(*offers):
    return {"@type": "Product", "name": "Blue mug", "offers": list(offers)}


def read(body, markup=None, rules=None, **inputs):
    return extract(page(body, markup=markup), URL, recipe=recipe(**rules or {}), **inputs)


def test_a_rule_overrides_one_field_and_leaves_the_others():
    result = read(
        SALE + "<p class=maker>Kiln Works</p>", product(offer("64.00")), {"fields": {"brand": ".maker"}}
    )
    assert (result.outcome, result.evidence_check) == ("accepted", "corroborated")
    assert (result.data["brand"], result.data["price"], result.data["list_price"]) == (
        "Kiln Works",
        "64.00",
        "80.00",
    )


def test_a_rule_settles_the_doubt_about_its_own_field_only():
    stale = product(offer("59.00"))
    assert read(SALE, stale).outcome == read(SALE, stale, {"fields": {"name": "h1"}}).outcome == "review"
    result = read(SALE, stale, {"fields": {"price": ".price b"}})
    assert (result.outcome, result.data["price"], result.evidence_check) == (
        "accepted",
        "64.00",
        "single_source",
    )


def test_a_ruled_price_brings_its_own_currency_and_drops_a_list_price_below_it():
    result = read(
        SALE + "<p class=export>CHF 90.00</p>", product(offer("64.00")), {"fields": {"price": ".export"}}
    )
    assert [result.data[name] for name in ("price", "currency", "list_price")] == ["90.00", "CHF", None]


def test_a_price_rule_that_stops_matching_holds_the_page():
    result = read(SALE, rules={"fields": {"price": ".old-layout"}})
    assert (result.outcome, result.reason, result.data["price"]) == ("review", "selector_unmatched", None)
    assert read(SALE, rules={"fields": {"brand": ".maker"}}).unmatched == ["brand"]


def test_a_rule_reads_a_page_that_the_extractor_makes_nothing_of():
    rules = {"fields": {"price": ".x7", "availability": ".x8"}, "currency": "SEK", "locale": "sv"}
    result = read("<h1>Mugg</h1><p class=x7>149,50</p><p class=x8>Slut i lager</p>", rules=rules)
    assert result.outcome == "accepted"
    assert [result.data[name] for name in ("name", "price", "currency", "availability")] == [
        "Mugg",
        "149.50",
        "SEK",
        "out_of_stock",
    ]
    assert read("<h1>About us</h1>", rules=rules).outcome == "rejected"
    assert read("<h1>Mugg</h1><p class=x7>149,50</p>", rules=rules, sku="M-1").outcome == "review"


def test_a_rule_never_gives_a_pinned_source_another_variants_price():
    markup = product(offer("64.00", sku="M-S"), offer("72.00", sku="M-L"))
    rules = {"fields": {"price": ".price b"}}
    assert read(SALE, markup, rules, sku="M-S").outcome == "accepted"
    assert read(SALE, markup, rules, sku="M-L").outcome == "review"
    assert read(SALE, markup, rules, sku="M-XL").outcome == "review"


@pytest.mark.parametrize(
    ("price", "outcome"), [(64.0, "accepted"), (80.0, "review"), (4.9, "review"), (4.0, "review")]
)
def test_a_proposed_price_must_be_on_the_page_as_the_price(price, outcome):
    result = read(SALE, rules={"mapper": "context-dev"}, proposed={"name": "Blue mug", "price": price})
    assert (result.outcome, result.data["price"]) == (outcome, "64.00")


def test_a_proposed_detail_is_kept_only_if_the_page_states_it():
    body = SALE.replace("€", "$") + "<p>Thrown by Kiln Works.</p>"
    proposed = {"price": "64", "currency": "USD", "brand": "Kiln Works", "sku": "M-404"}
    result = read(body, rules={"mapper": "context-dev"}, proposed=proposed)
    assert result.outcome == "accepted"
    assert [result.data[name] for name in ("currency", "brand", "sku")] == [None, "Kiln Works", None]


def test_a_proposal_that_repeats_the_markup_does_not_confirm_it():
    result = read(SALE, product(offer("59.00")), {"mapper": "context-dev"}, proposed={"price": "59.00"})
    assert result.outcome == "review"


@pytest.mark.parametrize(("price", "outcome"), [("64.00", "accepted"), ("80.00", "review")])
def test_a_models_price_is_judged_by_its_role(price, outcome):
    answer = json.dumps({"price": {"value": price, "quotes": [f"€{price}"]}})
    result = read(SALE, rules={"fields": {"price": {"mapper": "model"}}, "model": MODEL}, answer=answer)
    assert (result.outcome, result.data["price"]) == (outcome, "64.00")


def test_another_products_name_is_not_taken_from_a_mapper():
    body = SALE + "<aside><h2>You may also like</h2><a href=/jug>Red jug</a></aside>"
    answer = json.dumps({"name": {"value": "Red jug", "quotes": ["Red jug"]}})
    asked = read(body, rules={"fields": {"name": {"mapper": "model"}}, "model": MODEL}, answer=answer)
    assert (asked.outcome, asked.data["name"]) == ("review", "Blue mug")
    assert (
        read(body, rules={"mapper": "context-dev"}, proposed={"name": "Red jug"}).data["name"] == "Blue mug"
    )
