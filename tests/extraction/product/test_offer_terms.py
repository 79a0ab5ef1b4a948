"""The price that markup gives for an offer, and its basis."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sitefacts.extraction.product.markup import Markup
from sitefacts.html.page import Page
from tests.extraction.product.shop import URL, html, offer, product


def specification(price, **more):
    return {"@type": "UnitPriceSpecification", "price": price, **more}


def offers_in(text):
    return [each for found in Markup(Page(text.encode(), URL), "en").products for each in found.offers]


def stated(*offers):
    (found,) = offers_in(html("", product(list(offers))))
    values = {name: claim.json_value for name, claim in found.claims.items()}
    tiers = (
        {"tiers": [(quantity, claim.json_value) for quantity, claim in found.tiers]} if found.tiers else {}
    )
    return {name: value for name, value in values.items() if name not in ("currency", "availability")} | tiers


def specified(*specifications, price=None):
    return stated(offer(price, priceSpecification=list(specifications)))


def least(quantity):
    return {"eligibleQuantity": {"@type": "QuantitativeValue", "minValue": quantity}}


@pytest.mark.parametrize("dates", [{"validThrough": "2020-01-01"}, {"validFrom": "2099-01-01T00:00:00Z"}])
@pytest.mark.parametrize("kind", [{}, {"priceType": "https://schema.org/SalePrice"}])
def test_a_specification_out_of_its_dates_is_not_the_price(dates, kind):
    assert specified(specification("30.00", **dates, **kind), specification("40.00")) == {"price": "40.00"}
    assert specified(specification("30.00", **dates, **kind), price="40.00") == {"price": "40.00"}
    assert specified(specification("30.00", **dates, **kind)) == {}


@pytest.mark.parametrize(
    ("day", "price"), [("2027-02-28", "40.00"), ("2027-03-01", "30.00"), ("2027-03-08", "40.00")]
)
def test_a_sale_counts_by_the_day_on_which_the_page_was_retrieved(day, price):
    sale = specification(
        "30.00", validFrom="2027-03-01", validThrough="2027-03-07T23:59:59Z", priceType="SalePrice"
    )
    text = html("", product(offer(priceSpecification=[sale, specification("40.00")])))
    [found] = Markup(Page(text.encode(), URL, day=day), "en").products
    assert found.offers[0].claims["price"].json_value == price


def test_a_stale_date_costs_an_offer_its_price_only_beside_another_for_the_same_item():
    stale = offer("25.00", priceValidUntil="2021-06-30")
    assert stated(stale) == {"price": "25.00"}
    copied = specification("25.00", validThrough="2021-06-30")
    assert stated(offer(priceValidUntil="2021-06-30", priceSpecification=copied)) == {"price": "25.00"}
    assert stated(stale, offer("35.00")) == {"price": "35.00"}
    assert len(offers_in(html("", product([stale | {"sku": "A"}, offer("35.00", sku="B")])))) == 2


def test_a_sale_price_outranks_a_plain_one():
    sale = specification("30.00", priceType="https://schema.org/SalePrice", validThrough="2099-01-01")
    assert specified(specification("40.00"), sale) == {"price": "30.00", "list_price": "40.00"}
    assert specified(sale, price="40.00") == {"price": "30.00", "list_price": "40.00"}


@pytest.mark.parametrize(
    ("reference", "basis"),
    [
        ({"value": 100, "unitCode": "C62"}, {"price_quantity": 100}),
        ({"value": "50", "unitText": "pcs"}, {"price_quantity": 50}),
        ({"value": 1, "unitCode": "H87"}, {}),
        ({"value": 100, "unitCode": "GRM"}, {"unit": "100 g"}),
        ({"value": 200, "unitCode": "MLT", "valueReference": {"value": 100, "unitCode": "MLT"}}, {}),
    ],
)
def test_a_reference_quantity_is_the_basis_of_its_own_price_alone(reference, basis):
    measured = specification("12.40", referenceQuantity=reference)
    assert specified(measured) == {"price": "12.40", **basis}
    assert specified(measured, price="3.00") == {"price": "3.00"}


def test_tax_is_that_of_the_offers_price():
    net = specification("10.00", valueAddedTaxIncluded=False)
    gross = specification("12.00", valueAddedTaxIncluded="true")
    assert specified(net, gross) == {"price": "12.00", "tax": "included", "price_net": "10.00"}
    assert specified(net, price="10.00") == {"price": "10.00", "tax": "excluded", "price_net": "10.00"}
    assert specified({"valueAddedTaxIncluded": True}, price="12.00") == {"price": "12.00", "tax": "included"}
    assert specified(gross, price="11.00") == {"price": "11.00"}


def test_quantity_breaks_are_read_from_offers_and_from_specifications():
    wanted = {"price": "0.92", "min_order": 25, "tiers": [(25, "0.92"), (100, "0.81")]}
    assert stated(offer("0.81", **least(100)), offer("0.92", **least(25))) == wanted
    assert specified(specification("0.81", **least(100)), specification("0.92", **least(25))) == wanted
    assert stated(offer("0.81", **least(100)), offer("0.99")) == {"price": "0.99", "tiers": [(100, "0.81")]}
    assert stated(offer("0.92", **least(25))) == {"price": "0.92", "min_order": 25}


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.integers(1, 10**6), st.integers(2, 9))
def test_binary_noise_leaves_an_amount(cents, factor):
    noisy = cents / 100 / factor * factor
    assert float(stated(offer(noisy))["price"]) == cents / 100


def test_single_precision_noise_goes_and_a_long_fraction_stays():
    assert stated(offer(19.989999771118164)) == {"price": "19.99"}
    assert stated(offer("0.0123456789012")) == {"price": "0.0123456789012"}


PLAIN = json.dumps(product(offer("14.50"), description="A mill", sku="SP-1"))


def prefixed(prefix):
    text = PLAIN
    for name in ("name", "offers", "price", "priceCurrency", "Product", "Offer"):
        text = text.replace(f'"{name}"', f'"{prefix}{name}"')
    return text


@pytest.mark.parametrize(
    "block",
    [
        PLAIN.replace('"', "&quot;"),
        PLAIN.replace('"', "&#34;"),
        PLAIN.replace('"', "'").replace("A mill", "A cook's mill"),
        PLAIN.replace('"', "”"),
        PLAIN.replace("A mill", 'A mill (7"), in "oak", 18"'),
        PLAIN.replace("A mill", r"A cook\'s mill"),
        PLAIN.replace("Product", "DietarySupplement"),
        PLAIN.replace("Product", "Motorcycle"),
        prefixed("schema:"),
        prefixed("http://schema.org/"),
        prefixed("s:").replace('"https://schema.org"', '{"s": "https://schema.org/"}'),
    ],
)
def test_each_spelling_of_a_block_is_read(block):
    (found,) = offers_in(f'<script type="application/ld+json">{block}</script>')
    assert found.claims["price"].json_value == "14.50"


def test_a_block_that_is_cut_short_gives_nothing():
    cut = PLAIN[: PLAIN.index("14.50") + 1]
    assert offers_in(f'<script type="application/ld+json">{cut}</script>') == []
