"""What a chosen or typed value brings with it, on its own page and on the others of a group."""

import pytest

from sitefacts.pipeline.reporting.explain import explain
from testkit.pages import product_page
from tests.pipeline.review.doubtful import accept, mismatch, serve

CONVERTED = product_page("100.00", currency="USD").replace(">USD 100.00<", ">€92.00<")


def amount(rig, name):
    data = rig.record(name)["data"]
    return data and f"{data['price']} {data['currency']}"


@pytest.mark.parametrize(
    ("choice", "expected"),
    [
        ({}, "92.00 EUR"),
        ({"picks": {"price": "json-ld"}}, "100.00 USD"),
        ({"picks": {"*": 2}}, "100.00 USD"),
        ({"picks": {"price": "text", "currency": "json-ld"}}, "92.00 EUR"),
        ({"typed": {"price": "100.00"}}, "100.00 USD"),
    ],
)
def test_a_candidate_brings_its_own_currency(local_rig, site, choice, expected):
    rig = local_rig
    rig.run(serve(site, a=CONVERTED))
    accept(rig, "a", **choice)
    assert amount(rig, "a") == expected
    assert all(explain(rig.store, rig.name, "a")["audit"]["evidence_found"].values())

    rig.run(serve(site, a=CONVERTED.replace("</main>", "<p>Closed on Monday.</p></main>")), refresh=True)
    assert amount(rig, "a") == expected


def test_a_typed_price_brings_its_own_currency(local_rig, site):
    page = mismatch().replace("</main>", "</main><footer><p>For Britain: £70.00</p></footer>")
    local_rig.run(serve(site, a=page))
    [refused] = accept(local_rig, "a", typed={"price": "70.00", "currency": "EUR"})
    assert refused.detail == "The page does not state 70.00 in EUR."
    accept(local_rig, "a", typed={"price": "70.00"})
    assert amount(local_rig, "a") == "70.00 GBP"


def test_a_candidate_brings_its_own_unit(local_rig, site):
    offer = '"priceSpecification": {"@type": "UnitPriceSpecification", "price": "89.00", "unitCode": "MTR"}'
    page = mismatch("7.00 per kg").replace('"price": "89.00"', offer)
    local_rig.run(serve(site, a=page, b=page))
    accept(local_rig, "a")
    accept(local_rig, "b", {"price": "json-ld"})
    assert [local_rig.record(name)["data"]["unit"] for name in "ab"] == ["kg", "m"]
