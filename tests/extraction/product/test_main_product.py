"""Finding the product, and its number, on pages that lack the usual signs."""

import subprocess
import sys

import pytest

from tests.extraction.product.shop import BUTTON, assert_accepted, assert_held, html, offer, product, read

PRICE = '<p class="price">$64.00</p>'
PROSE = "<p>" + "Words that make this a page of some length. " * 40 + "</p>"
LOOPBACK = "http://127.0.0.1:8000/page"


def headless(body, title="Brass Desk Lamp | Larch Supplies"):
    return f"<!doctype html><meta charset=utf-8><title>{title}</title><body>{body}"


def test_a_name_in_any_element_leads_to_the_price():
    menu = '<ul><li>Brass Desk Lamp</li></ul><div><a href="/p/2"><img src="2.jpg"></a> $9.00</div>' + PROSE
    page = headless(f"{menu}<div><div>Brass Desk Lamp</div>{PRICE}{BUTTON}</div>")
    assert_accepted(read(page), name="Brass Desk Lamp", price="64")


def test_a_heading_that_names_the_shop_is_passed_over():
    page = headless(f"<h1>Example</h1>{PROSE}<div><b>Brass Desk Lamp</b>{PRICE}{BUTTON}</div>")
    assert_accepted(read(page), name="Brass Desk Lamp", price="64")


def test_a_price_with_no_name_beside_it_is_held():
    assert_held(read(headless(f"{PROSE}<div>{PRICE}{BUTTON}</div>")), "not_a_product", price="64")


def test_a_page_with_few_signs_of_a_product_keeps_its_price_for_review():
    assert_held(read(html("<p>$64.00</p>" + PROSE, button=""), LOOPBACK), "not_a_product", price="64")


def test_a_buy_button_is_known_by_its_class_in_any_language():
    button = '<button class="add-to-cart">Ongeza kwenye kikapu</button>'
    assert_accepted(read(html("<p>$64.00</p>" + PROSE, button=button), LOOPBACK), price="64")


def test_a_mirrored_page_keeps_its_own_links():
    card = '<div><a href="https://shop.example.com/p/2"><img src="2.jpg"></a><b class="price">$9.00</b></div>'
    head = '<link rel="canonical" href="https://shop.example.com/p/1">'
    assert_accepted(read(html(card + PRICE, head=head), LOOPBACK), price="64")


def test_a_row_of_wordy_tiles_is_a_listing():
    tile = '<li><a href="/p/{0}"><img src="a.jpg"></a><p>{1}</p><b class="price">${0}.50</b>' + BUTTON
    tiles = "".join(tile.format(number, "A lamp for every room. " * 20) for number in range(11, 15))
    assert read(html(f"<ul>{tiles}</ul>", button="", name="Lamps"), LOOPBACK).outcome == "rejected"


@pytest.mark.parametrize(
    ("after", "sku"),
    [
        ('<div data-product-id="260591"></div>', "260591"),
        ('<script>track({sku: "260591"})</script>', "260591"),
        ('<script>track({sku: "2605917", category: "260591"})</script>', None),
    ],
)
def test_a_code_in_the_address_is_the_sku_only_if_the_page_calls_it_the_products(after, sku):
    assert_accepted(read(html(PRICE, after=after), "https://shop.example.com/lamp-260591.html"), sku=sku)


def test_a_labelled_number_below_the_button_outranks_a_key_in_the_markup():
    page = html(PRICE, product(offer("64"), sku="238368885"), after="")
    page = page.replace("</main>", f"{PROSE}<p><b>Product code - </b>83810610</p></main>")
    assert_accepted(read(page), sku="83810610")


def test_markup_alone_does_not_make_a_buyable_product_sold_out():
    markup = product(offer("64", availability="OutOfStock"))
    assert_accepted(read(html(PRICE, markup)), availability=None)
    assert_accepted(read(html(PRICE, markup, button="")), availability="out_of_stock")


def test_a_stock_line_is_known_by_its_class_in_any_language():
    page = html(PRICE + '<p class="stock out-of-stock">Imeisha</p>', button="")
    assert_accepted(read(page), availability="out_of_stock")


def test_reading_a_product_loads_no_mapper_and_no_locale_data():
    script = f"""import sys, sitefacts
assert sitefacts.extract({html("<p>1.299 €</p>", lang="de").encode()!r}, "{LOOPBACK}").data
unused = "babel", "sitefacts.extraction.rules", "sitefacts.extraction.proposals"
print([name for name in sys.modules if name.startswith(unused)])"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"


def test_a_buyable_product_whose_price_stands_apart_is_held():
    page = html("<p>SKU: L-100</p>").replace("<main>", f"<section>{PRICE}</section><main>")
    assert_held(read(page), "ambiguous_price", price="64")


def test_an_amount_among_words_that_no_list_has_is_held():
    assert_held(read(html("<p>SKU: L-1</p><p><s>$80.00</s></p><p>Bei ya leo $64.00</p>")), "ambiguous_price")


def test_markup_of_another_name_neither_names_the_product_nor_corroborates_its_price():
    result = read(html(PRICE, product(offer("64"), name="Garden Hose")))
    assert_accepted(result, name="Lamp", price="64")
    assert result.evidence_check == "single_source"


def test_a_record_without_a_price_is_not_corroborated():
    result = read(html("<p>Sold out</p>", product(offer(availability="OutOfStock")), button=""))
    assert (result.outcome, result.evidence_check) == ("accepted", "single_source")
