import pytest

from sitefacts.extraction.audit import recheck
from sitefacts.extraction.extractor import extract
from sitefacts.html.page import Page
from tests.extraction.pages import URL, page, recipe

MARKUP = {"@type": "Product", "name": "Blue mug", "offers": {"price": "12.00", "priceCurrency": "EUR"}}


def mug(body, lang="en"):
    top = "<h1>Blue mug</h1><p class=price>€12.00</p><button>Add to cart</button>"
    return page(top + body, markup=MARKUP, lang=lang)


def read(text, lang="en", **fields):
    rules = recipe(fields=fields or {"price": ".v"})
    return extract(mug(f"<div class=v>{text}</div>", lang), URL, recipe=rules)


@pytest.mark.parametrize(
    ("text", "lang", "price"),
    [
        ("€10.00", "en", "10.00"),
        ("10", "en", "10"),
        ("Price: 1,200", "en", "1200"),
        ("10.50 each", "en", "10.50"),
        ("$10.00USD", "en", "10.00"),
        ("10,00€HT", "fr", "10.00"),
        ("Only €10", "en", "10"),
        ("€12<sup>99</sup>", "en", "12.99"),
        ("<s>€15.00</s> €10.00", "en", "10.00"),
        ("<s>15.00</s> 10.00", "en", "10.00"),
        ("Was $80 Now $64", "en", "64"),
        ("€10.00 (save €3.00)", "en", "10.00"),
        ("€10.00 <span>-20%</span>", "en", "10.00"),
        ("€10.00 + €4.90 delivery", "en", "10.00"),
        ("€10.00 free delivery", "en", "10.00"),
        ("€10.00 incl. delivery", "en", "10.00"),
        ("Regular price €10.00", "en", "10.00"),
        ("Regular price €15.00 Sale price €10.00", "en", "10.00"),
        ("£10.00 ex VAT", "en", "10.00"),
        ("£4.20 / kg", "en", "4.20"),
        ("Members: €9.00", "en", "9.00"),
        ("<a href=/buy>€10.00</a>", "en", "10.00"),
        ("₹12 lakh", "en", "1200000"),
        ("UVP 15,00 € jetzt 10,00 €", "de", "10.00"),
        ("10,00 € inkl. 19 % MwSt. zzgl. Versand", "de", "10.00"),
        ("10,00 € (20,00 € / kg)", "de", "10.00"),
        ("149,-", "da", "149"),
        ("1 299 Kč", "cs", "1299"),
        ("10,00 € au lieu de 15,00 €", "fr", "10.00"),
        ("1,980円（税込）", "ja", "1980"),
    ],
)
def test_a_ruled_price_is_the_amount_to_pay(text, lang, price):
    result = read(text, lang)
    assert (result.outcome, result.data["price"]) == ("accepted", price)
    body = mug(f"<div class=v>{text}</div>", lang)
    assert recheck(Page(body, URL), result.data, result.evidence)["price"]


@pytest.mark.parametrize(
    "text",
    [
        "Call 0800 for price",
        "Call for price: 5550100",
        "Only 3 left",
        "Rated 4.50 out of 5",
        "Save €3.00",
        "€3.00 off",
        "€0.00",
        "-20%",
        "<s>€15.00</s>",
        "From €9.00",
        "€9.00 - €14.00",
        "Delivery €4.90",
        "4 payments of €3.00",
        "Sie sparen 3,00 €",
        "Nur noch 3 Stück",
        "À partir de 9,00 €",
    ],
)
def test_a_rule_that_finds_no_price_holds_the_page(text):
    result = read(text)
    assert (result.outcome, result.reason, result.data["price"]) == ("review", "value_unreadable", None)


def test_a_former_price_among_the_matches_is_no_rival():
    sale = "<del><b class=n>€15.00</b></del> <ins><b class=n>€10.00</b></ins>"
    result = read(sale, price=".n", list_price=".v")
    assert (result.outcome, result.data["price"], result.data["list_price"]) == ("accepted", "10.00", "15.00")
    assert read("<p class=n>Call for price<p class=n>€5.00", price=".n").outcome == "review"


def test_a_range_gives_its_ends_to_the_rules_for_them():
    result = read("€9.00 - €14.00", price_low=".v", price_high=".v")
    assert (result.data["price_low"], result.data["price_high"]) == ("9.00", "14.00")


@pytest.mark.parametrize(
    ("written", "price"), [("10.5", "10.5"), ("€10", "10"), ("0.00", None), ("-1", None)]
)
def test_an_attribute_must_hold_a_price_too(written, price):
    result = read(f"<i data-p='{written}'></i>", price={"css": "i", "attribute": "data-p"})
    assert (result.outcome, result.data["price"]) == ("accepted" if price else "review", price)


def test_a_pattern_is_taken_at_its_word():
    result = read("From €9.00", price={"css": ".v", "pattern": r"€[\d.]+"})
    assert (result.outcome, result.data["price"]) == ("accepted", "9.00")
