"""A minus means the same to every reader, and a dash is not always one."""

import json
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sitefacts.extraction.audit import find_evidence
from sitefacts.extraction.extractor import extract
from sitefacts.html.page import Page
from sitefacts.values.money import find_amounts
from tests.extraction.pages import DECIMAL, MODEL, URL, page, read_field, recipe
from tests.extraction.product.shop import assert_accepted, html, offer, product, read


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("$-100.50", "-100.50"),
        ("–3.2%", "-3.2"),
        ("Balance: −$7", "-7"),
        ("− 7,50 €", "-7.50"),
        ("€ -7,50", "-7.50"),
        ("CHF-7.50", "-7.50"),
        ("-$1.2 million", "-1200000"),
        ("-.5", "-0.5"),
        ("Discount (10%)-$5", "-5"),
        ("- $25", "25"),
        ("Lamp – $25", "25"),
        ("Lamp-$25", "25"),
        ("(123)", "123"),
        ("12,- €", "12"),
    ],
)
def test_a_rule_reads_a_minus_and_no_other_dash(text, value):
    result = read_field(DECIMAL, f"<p class=v>{text}</p>")
    assert result.outcome == "accepted"
    assert result.data["value"] == value


@pytest.mark.parametrize(
    "text", ["($1,200.00)", "$(1,200)", "(1,200.00)", "(3.2%)", "1,200.00-", "-3 bedrooms"]
)
def test_a_number_that_may_be_negative_is_held_with_both_readings(text):
    result = read_field(DECIMAL, f"<p class=v>{text}</p>")
    first, second = (Decimal(each.value) for each in result.candidates["value"])
    assert first == -second


@given(st.integers(1, 999), st.integers(1, 999), st.sampled_from("-–—"), st.sampled_from(["", " "]))
def test_a_dash_between_two_sums_is_a_range(low, more, dash, space):
    for text in (f"${low}{space}{dash}{space}${low + more}", f"{low} €{space}{dash}{low + more} €"):
        assert [amount.value for amount in find_amounts(text)] == [low, low + more]


@pytest.mark.parametrize(("value", "outcome"), [("-100.50", "accepted"), ("100.50", "review")])
def test_a_model_and_a_reviewer_may_not_drop_a_minus(value, outcome):
    body = page("<p>Balance: $-100.50</p>")
    rules = recipe({"balance": DECIMAL}, mapper="model", model=MODEL)
    answer = json.dumps(
        {"balance": {"value": value, "quotes": ["100.50"] if value[0] != "-" else ["$-100.50"]}}
    )
    assert extract(body, URL, recipe=rules, answer=answer).outcome == outcome
    assert bool(find_evidence(Page(body, URL), "balance", value, rules)) == (outcome == "accepted")


@pytest.mark.parametrize("saving", ["–$5.00", "$-5.00", "-$5.00"])
def test_a_negative_amount_is_not_a_products_price(saving):
    shown = f"<p class=price>{saving}</p><p class=price>$20.00</p><p>SKU: L-100</p>"
    assert_accepted(read(html(shown)), price="20.00")
    assert read(html("<p>SKU: L-100</p>", product(offer(saving)))).data["price"] is None


def test_a_saving_that_touches_the_price_is_no_rival():
    shown = "<p class=price><span>$100</span><span>-$20</span></p><p>SKU: L-100</p>"
    assert_accepted(read(html(shown)), price="100")


@pytest.mark.parametrize("shown", ["($1,200.00)", "$(1,200.00)", "$100.50-"])
def test_a_products_price_rule_holds_what_may_be_a_loss(shown):
    body = html(f"<p class=price>{shown}</p>").encode()
    assert extract(body, URL, recipe=recipe(fields={"price": ".price"})).reason == "value_unreadable"
