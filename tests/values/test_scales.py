"""A scale word means the same to every reader."""

from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sitefacts.values.money import find_amounts
from tests.extraction.pages import NUMBER, read_field
from tests.extraction.product import shop
from tests.extraction.product.shop import assert_accepted, html, offer, product, read

SUMS = [
    ("$1.2 million", "en", 1_200_000),
    ("£45k", "en", 45_000),
    ("£2.5m", "en", 2_500_000),
    ("₹12.5 Lakh", "en", 1_250_000),
    ("₹1.2 Cr", "en", 12_000_000),
    ("₹1 crore 20 lakh", "en", 12_000_000),
    ("1,5 Mio. €", "de", 1_500_000),
    ("45 k€", "fr", 45_000),
    ("3 millions de €", "fr", 3_000_000),
    ("R$ 8 mil", "pt", 8000),
    ("12 tys. zł", "pl", 12_000),
    ("450 bin TL", "tr", 450_000),
    ("3,5 millió Ft", "hu", 3_500_000),
    ("1.5 ล้านบาท", "th", 1_500_000),
    ("1億2000万円", "ja", 120_000_000),
    ("3만 5000원", "ko", 35_000),
]


@pytest.mark.parametrize(("text", "lang", "value"), SUMS)
def test_a_product_and_a_rule_read_a_sum_alike(text, lang, value):
    assert_accepted(read(html(f"<p class=price>{text}</p><p>SKU: L-100</p>", lang=lang)), price=str(value))
    assert read_field(NUMBER, f"<p class=v>{text}</p>", lang=lang).data["value"] == value


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("Cable 5 m $12.00", "12.00"),
        ("Cable 1.5 m € 12", "12"),
        ("฿100 แสนดี", "100"),
        ("Resistor 3k $0.10", "0.10"),
        ("Tank 10 l €40", "40"),
        ("$199 4K", "199"),
        ("12,99 € m²", "12.99"),
        ("¥1,000 万年筆", "1000"),
        ("5,000원만", "5000"),
    ],
)
def test_a_measure_or_a_word_beside_a_price_is_no_scale(text, value):
    assert [amount.value for amount in find_amounts(text) if amount.is_money] == [Decimal(value)]


@pytest.mark.parametrize("text", ["$5 m", "$5 M", "$12.99 K Cups"])
def test_a_price_that_may_have_a_scale_is_held_unless_markup_settles_it(text):
    shown = f"<p class=price>{text}</p><p>SKU: L-100</p>"
    price = text.split()[0][1:]
    assert read(html(shown)).outcome == "review"
    assert_accepted(read(html(shown, product(offer(price)))), price=price)


def test_both_ends_of_a_products_range_have_its_scale():
    result = read(html("<p class=price>₹10 - ₹12.5 Lakh</p><p>SKU: L-100</p>"))
    assert_accepted(result, price_low="1000000", price_high="1250000")


@given(st.integers(1, 99_999), st.sampled_from([("k", 3), (" lakh", 5), (" Million", 6), ("bn", 9)]))
def test_a_scale_moves_the_decimal_point(cents, scale):
    word, power = scale
    number = Decimal(cents).scaleb(-2)
    (amount,) = find_amounts(f"It sold for ${number}{word}.", "en")
    assert amount.readings(locale_is_sure=False) == [number.scaleb(power)]


@pytest.mark.parametrize("shown", ["$3Q", "$3Q - $5Q", "$1e3"])
def test_a_products_price_of_unknown_size_is_held(shown):
    shop.assert_held(shop.read(shop.html(f"<p class=price>{shown}</p>")), "ambiguous_price")


def test_an_amount_of_unknown_size_is_no_list_price_and_no_declared_price():
    shop.assert_accepted(shop.read(shop.html("<p class=price><s>$9Q</s> $3</p>")), price="3", list_price=None)
    assert shop.read(shop.html("", shop.product(shop.offer("$3Q")))).data["price"] is None


def test_a_unit_or_agreeing_markup_gives_a_price_its_size():
    shop.assert_accepted(shop.read(shop.html("<p class=price>$5.99lb</p>")), price="5.99")
    page = shop.html("<p class=price>$3Q</p>", shop.product(shop.offer("3")))
    shop.assert_accepted(shop.read(page), price="3")


def test_a_currencys_name_is_not_its_sign_and_an_unknown_scale():
    (amount,) = find_amounts("92.500.000 đồng")
    assert amount.sign == "đồng"
    assert amount.is_readable
