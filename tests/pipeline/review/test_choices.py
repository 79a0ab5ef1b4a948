"""What a chosen or typed value brings with it, on its own page and on the others of a group."""

import pytest

from sitefacts.pipeline.reading.choices import Choice, Refused
from sitefacts.pipeline.reporting.explain import explain
from testkit.pages import product_page
from tests.pipeline.review.doubtful import accept, chosen, largest, mismatch, outcomes, reviewer, serve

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


def with_footer(*lines, **others):
    footer = "".join(f"<p>{line}</p>" for line in lines)
    return mismatch(**others).replace("</main>", f"</main><footer>{footer}</footer>")


def values(rig, field, names):
    return [(rig.record(name)["data"] or {}).get(field) for name in names]


@pytest.mark.parametrize(
    ("line", "outcome"),
    [
        ("Rated for 25 bar", "refused"),
        ("Pressure: 25", "refused"),
        ("Price for pipes of 25 mm on request", "refused"),
        ("Trade: EUR 25", "accepted"),
        ("Trade price: 25", "accepted"),
        ("<span class=price>25</span>", "accepted"),
    ],
)
def test_a_typed_price_must_be_stated_as_a_sum_of_money(local_rig, site, line, outcome):
    local_rig.run(serve(site, a=with_footer(line)))
    assert outcomes(accept(local_rig, "a", typed={"price": "25"})) == [outcome]


def test_a_typed_value_names_a_place_from_which_the_others_give_theirs(local_rig, site):
    pages = {
        "a": with_footer("Trade: EUR 25.00", "Delivery: EUR 5.00"),
        "b": with_footer("Trade: EUR 31.00", "Delivery: EUR 25.00"),
        "c": with_footer("Closed on Monday", "Trade: EUR 1,040.50", "Rated for 25 bar"),
        "d": with_footer("Delivery: EUR 25.00"),
    }
    local_rig.run(serve(site, **pages))
    accept(local_rig, largest(local_rig), typed={"price": "25.00"})
    assert values(local_rig, "price", pages) == ["25.00", "31.00", "1040.50", None]


@pytest.mark.parametrize(
    "box",
    [
        "<aside><h2>Related products</h2><a href=/hose>Hose</a>{}</aside>",
        "<div class=recommendations>{}</div>",
        "<footer>{}</footer>",
    ],
)
def test_the_same_words_in_another_part_of_the_page_are_not_the_place(local_rig, site, box):
    elsewhere = box.format("<p>Trade: EUR 3.00</p>")
    extras = {"a": "<p>Trade: EUR 25.00</p>", "b": elsewhere, "c": f"<div>Trade: EUR 31.00</div>{elsewhere}"}
    pages = {name: mismatch().replace("</main>", f"{extra}</main>") for name, extra in extras.items()}
    local_rig.run(serve(site, **pages))
    accept(local_rig, largest(local_rig), typed={"price": "25.00"})
    assert values(local_rig, "price", pages) == ["25.00", None, "31.00"]


def test_a_typed_candidate_stands_for_its_method(local_rig, site):
    local_rig.run(serve(site, a=mismatch("79.00", "89.00"), b=mismatch("89.00", "95.00")))
    accept(local_rig, largest(local_rig), typed={"price": "89.00"})
    assert values(local_rig, "price", "ab") == ["89.00", "95.00"]


def test_typed_text_names_a_place_too(local_rig, site):
    pages = {"a": with_footer("Made by Acme"), "b": with_footer("Made by Brass Co", "Fits Acme pipes")}
    local_rig.run(serve(site, **pages))
    accept(local_rig, largest(local_rig), typed={"brand": "Acme"})
    assert values(local_rig, "brand", pages) == ["Acme", "Brass Co"]


def test_the_place_is_on_the_page_that_is_named(local_rig, site):
    rig = local_rig
    pages = {
        "a": with_footer("Trade: EUR 31.00", "Delivery: EUR 25.00"),
        "b": with_footer("Trade: EUR 25.00", "Delivery: EUR 5.00"),
    }
    rig.run(serve(site, **pages))
    with pytest.raises(Refused, match="b was refused"):
        reviewer(rig).accept(chosen(rig, "b", largest(rig)), Choice(typed={"price": "31.00"}))
    reviewer(rig).accept(chosen(rig, "b", largest(rig)), Choice(typed={"price": "25.00"}))
    assert values(rig, "price", pages) == ["31.00", "25.00"]
