import json

from sitefacts.extraction.product.reader import find_variants
from sitefacts.html.page import Page
from sitefacts.settings.rules import Rules


def variants(body, markup=None):
    script = f'<script type="application/ld+json">{json.dumps(markup)}</script>' if markup else ""
    html = (
        f"<title>Wool Sock</title>{script}<main><h1>Wool Sock</h1>{body}<button>Add to cart</button></main>"
    )
    return find_variants(Page(html.encode(), "https://shop.example/products/sock"), Rules())


def sock(*sizes):
    offers = [
        {"@type": "Offer", "name": name, "sku": f"SOCK-{name}", "price": price, "priceCurrency": "EUR"}
        for name, price in sizes
    ]
    return {"@type": "Product", "name": "Wool Sock", "offers": offers}


def test_each_declared_variant_has_its_own_price_and_number():
    found = variants('<p class="price">€12.00</p>', sock(("S", "12.00"), ("M", "14.00"), ("L", "16.00")))
    assert [each.data["price"] for each in found] == ["12.00", "14.00", "16.00"]
    assert [each.data["sku"] for each in found] == ["SOCK-S", "SOCK-M", "SOCK-L"]
    assert [each.data["variant"] for each in found] == ["S", "M", "L"]
    assert not any(each.doubts for each in found)


def test_variants_are_held_when_the_page_shows_a_price_that_none_of_them_has():
    found = variants('<p class="price">€9.00</p>', sock(("S", "12.00"), ("M", "14.00")))
    assert [each.doubts[0].reason for each in found] == ["evidence_mismatch"] * 2


def test_a_priced_menu_stands_for_variants():
    menu = "<select><option>Small - €12.00</option><option>Large - €16.00</option></select>"
    found = variants(f'<p class="price">€12.00</p>{menu}')
    assert {each.data["variant"]: each.data["price"] for each in found} == {
        "Small": "12.00",
        "Large": "16.00",
    }


def test_a_product_without_variants_is_its_only_one():
    (only,) = variants('<p class="price">€12.00</p>')
    assert only.data["price"] == "12.00"


def test_a_menu_of_carriers_gives_no_variants():
    menu = "<select><option>Post - €4.00</option><option>Courier - €9.00</option></select>"
    assert len(variants(f'<p class="price">€12.00</p>{menu}')) == 1
