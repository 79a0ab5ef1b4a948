import json

import pytest

from sitefacts.html.page import Page
from sitefacts.lists.extractor import read_whole
from sitefacts.lists.formats import shop_url
from sitefacts.lists.reader import read_list
from sitefacts.settings.lists import ListRules
from sitefacts.settings.rules import Recipe
from tests.lists.files import prices, read, stated

SHOPIFY = "https://shop.example/products.json?limit=250"
WOO = "https://shop.example/wp-json/wc/store/v1/products?per_page=2"
VARIANTS = [
    {"id": 11, "title": "Red", "sku": "M", "price": "9.00", "compare_at_price": "12.00", "available": True},
    {"id": 12, "title": "Blue", "sku": "M", "price": "1.299", "compare_at_price": "0.00", "available": False},
]
MUG = {"id": 1, "title": "Mug", "handle": "mug", "vendor": "Kiln", "variants": VARIANTS}


def test_shopify_gives_an_item_for_each_variant():
    result = read({"products": [MUG]}, SHOPIFY)

    assert stated(result, "name", "variant", "price", "list_price", "availability") == {
        "11": {
            "name": "Mug",
            "variant": "Red",
            "price": "9.00",
            "list_price": "12.00",
            "availability": "in_stock",
        },
        "12": {"name": "Mug", "variant": "Blue", "price": "1.299", "availability": "out_of_stock"},
    }
    assert result.items[1].data["url"] == "https://shop.example/products/mug?variant=12"
    assert result.items[1].evidence["price"][0].locator == "products[0].variants[1].price"
    assert result.items[1].evidence["name"][0].locator == "products[0].title"


def test_a_shopify_script_counts_in_hundredths():
    product = MUG | {"price_varies": False, "variants": [{"id": 11, "price": 1999}]}

    assert prices(read(product, "https://shop.example/products/mug.js")) == {"11": "19.99"}


def test_only_an_empty_page_ends_a_shopify_feed():
    assert read({"products": [MUG]}, SHOPIFY).next == f"{SHOPIFY}&page=2"

    last, first = (_listed({"products": []}, url) for url in (f"{SHOPIFY}&page=2", SHOPIFY))
    assert last.next is None
    assert last.refusal is None
    assert first.next is None
    assert list(first.entries) == []


def _listed(feed, url, shop=None):
    page = Page(json.dumps(feed).encode(), url)
    return read_list(page, Recipe(), ListRules(), shop and Page(shop, shop_url(page)))


@pytest.mark.parametrize(
    ("url", "shop", "currency"),
    [
        (SHOPIFY, b'{"currency": "CAD"}', "CAD"),
        (SHOPIFY, b"<html>Not found</html>", None),
        ("https://shop.example/en-gb/products.json", b'{"currency": "CAD"}', None),
    ],
)
def test_the_shops_currency_holds_except_in_another_market(url, shop, currency):
    assert read_whole(_listed({"products": [MUG]}, url, shop)).items[0].data["currency"] == currency


def _woo(number, price, *, digits=2, kind="simple", **more):
    amounts = {"price": price, "currency_code": "EUR", "currency_minor_unit": digits} | more
    return {"id": number, "name": "Nut &#038; bolt", "type": kind, "prices": amounts, "is_in_stock": True}


def test_woocommerce_counts_in_minor_units():
    spread = {"min_amount": "100", "max_amount": "300"}
    feed = [_woo(1, "1250"), _woo(2, "1250", digits=0), _woo(3, "0"), _woo(4, "100", price_range=spread)]

    result = read(feed, WOO)

    assert prices(result) == {"1": "12.50", "2": "1250", "3": "price_missing", "4": "range"}
    assert stated(result, "name", "brand")["1"] == {"name": "Nut & bolt"}


def test_woocommerce_ends_at_a_short_page():
    assert read([_woo(1, "1"), _woo(2, "1")], WOO).next == f"{WOO}&page=2"
    assert read([_woo(3, "1")], f"{WOO}&page=2").next is None


@pytest.mark.parametrize("last_page", [[_woo(3, "1")], []])
def test_variations_follow_if_any_page_had_a_variable_product(last_page):
    second = read([_woo(1, "1", kind="variable"), _woo(2, "1")], WOO).next

    variations = read(last_page, second).next

    assert variations.endswith("/products?type=variation&per_page=100&page=1")
    assert read([_woo(9, "1", kind="variation")], variations).next is None
