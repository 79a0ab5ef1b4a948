"""Declared products, and how they are checked against the page."""

import json
from html import escape

import pytest

from tests.extraction.product.shop import URL, assert_accepted, assert_held, html, offer, product, read

PRICE = '<p class="price">$64.00</p>'


def specification(price, **more):
    return {"@type": "UnitPriceSpecification", "price": price, "priceCurrency": "USD", **more}


@pytest.mark.parametrize(
    "markup",
    [
        product(offer(64)),
        product(offer("$64.00")),
        product(offer("64,00")),
        [product([offer("64.00")])],
        {"@graph": [{"@type": "WebSite"}, product({"@id": "#offer"}), offer("64") | {"@id": "#offer"}]},
        {"@type": "ItemPage", "mainEntity": product(offer("64"))},
        offer("64") | {"itemOffered": {"@type": "Product", "name": "Lamp"}},
        product(offer("64"), **{"@type": ["http://schema.org/Product", "Thing"]}),
        product({"@type": "AggregateOffer", "lowPrice": 64, "highPrice": 64, "priceCurrency": "USD"}),
        product({"@type": "AggregateOffer", "priceCurrency": "USD", "offers": [offer("64", None)]}),
        product(offer(priceSpecification=[specification(80, priceType="ListPrice"), specification(64)])),
        product(
            offer(
                priceSpecification=[specification(55, validForMemberTier={"name": "Gold"}), specification(64)]
            )
        ),
        product([offer("51", eligibleQuantity={"minValue": 50}), offer("64")]),
        product([offer("59", "EUR"), offer("64")]),
    ],
)
@pytest.mark.parametrize("shown", [PRICE, ""], ids=["shown", "alone"])
def test_each_form_of_json_ld_is_read(markup, shown):
    result = read(html(shown, markup))
    if not shown and "EUR" in str(markup):
        assert_held(result, "evidence_mismatch")
    else:
        assert_accepted(result, price="64", currency="USD")
        assert result.evidence_check == ("corroborated" if shown else "single_source")


def test_every_field_is_read():
    markup = product(
        offer("64", priceSpecification=specification(80, priceType="https://schema.org/StrikethroughPrice")),
        sku="L-1",
        gtin13="4006381333931",
        brand={"@type": "Brand", "name": "Larch &amp; Co"},
    )
    result = read(html(PRICE, markup))
    assert_accepted(result, name="Lamp", brand="Larch & Co", sku="L-1", gtin="4006381333931", list_price="80")
    assert [each.method for each in result.evidence["price"]] == ["json-ld", "text"]


def test_markup_does_not_corroborate_itself():
    head = '<meta property="product:price:amount" content="64.00">'
    assert read(html("", product(offer("64")), head=head)).evidence_check == "single_source"


def test_microdata_does_not_corroborate_the_text_that_it_marks():
    page = html('<p itemprop="offers" itemscope><b itemprop="price">$64.00</b></p>').replace(
        "<main>", '<main itemscope itemtype="https://schema.org/Product">'
    )
    assert read(page).evidence_check == "single_source"
    assert read(page.replace('"price"', '"price" content="64"')).evidence_check == "corroborated"


def test_a_field_has_only_the_evidence_that_states_its_value():
    head = '<meta property="product:price:amount" content="70.00">'
    result = read(html(PRICE + "<p>In stock</p>", product(offer("64"), sku="L-1"), head=head))
    methods = {field: [each.method for each in listed] for field, listed in result.evidence.items()}
    assert (methods["price"], methods["sku"]) == (["json-ld", "text"], ["json-ld"])


@pytest.mark.parametrize(
    ("shown", "declared"),
    [
        ('<p class="price">$189.00</p>', "89.00"),
        (PRICE, "6400"),
        (PRICE + "<p>or 4 payments of $16.00</p>", "16"),
        (PRICE + "<p>Members $55.00</p>", "55"),
        (PRICE + "<p>$12.80 / kg</p>", "12.80"),
        (PRICE + '<p hidden class="price">$70.00</p>', "70"),
        (PRICE + '<div class="related"><b class="price">$9.00</b></div>', "9"),
        (PRICE + '<ul><li><a href="/p/shade">Shade</a> <b class="price">$9.00</b></li></ul>', "9"),
        (PRICE + "<p>Gift box $9.00</p>", "9"),
        ('<p class="price"><span>$80.00</span> <span>$64.00</span></p>', "80"),
        ("<p>" + "A fine lamp. " * 40 + "</p><p>$64.00</p>", "70"),
    ],
)
def test_a_declared_price_that_the_page_shows_in_another_role_is_held(shown, declared):
    result = read(html(shown, product(offer(declared))))
    assert_held(result, "evidence_mismatch")
    assert float(result.candidates["price"][-1].value) == float(declared)
    assert result.data["price"] in ("64.00", "189.00")


@pytest.mark.parametrize("shown", ["<del>$64.00</del>", "$64.00 a month", "Price on request"])
def test_a_declared_price_that_the_page_contradicts_is_held(shown):
    assert_held(read(html(f'<p class="price">{shown}</p>', product(offer("64")))), "evidence_mismatch")


def test_markup_that_copies_the_displayed_thousands_is_read_as_shown():
    assert_accepted(read(html("<p>1.299,00 €</p>", product(offer("1.299", "EUR")), lang="de")), price="1299")
    assert_held(read(html("", product(offer("1.299", "EUR")), lang="de")), "unsupported_locale")


def test_another_currency_in_the_markup_is_held():
    result = read(html('<p class="price">€64.00</p>', product(offer("64"))))
    assert_held(result, "evidence_mismatch", currency="EUR")
    assert [each.value for each in result.candidates["currency"]] == ["EUR", "USD"]


def test_a_code_beside_a_shared_sign_overrules_the_sign():
    assert_held(read(html('<p class="price">$64.00 CAD</p>', product(offer("64")))), "evidence_mismatch")


def test_trust_settles_a_disagreement_for_the_trusted_method():
    page = html(PRICE, product(offer("53.33")))
    assert_accepted(read(page, trust={"price": "text"}), price="64", currency="USD")
    assert_accepted(read(page, trust={"price": "json-ld"}), price="53.33", currency="USD")
    assert [each.method for each in read(page, trust={"price": "text"}).evidence["price"]] == ["text"]


@pytest.mark.parametrize(
    "page",
    [
        html('<p class="price">$64.00</p><p class="price">$70.00</p>', product(offer("53.33"))),
        html('<p class="price">Price on request</p>', product(offer("53.33"))),
        html('<p class="price">1.299 €</p>', product(offer("53.33", "EUR"))),
        html('<p class="price">€64.00</p>', product(offer("64"))),
    ],
)
def test_trust_clears_no_other_fault(page):
    assert read(page, trust={"price": "text"}).outcome == "review"


@pytest.mark.parametrize(
    ("shown", "declared", "wanted"),
    [
        ("", {"gtin13": "4006381333932"}, {"gtin": None}),
        ("", {"gtin": "0000000000000", "sku": "N/A"}, {"gtin": None, "sku": None}),
        ("<p>EAN: 4006381333931</p><p>Art.-Nr.: 12-345</p>", {}, {"gtin": "4006381333931", "sku": "12-345"}),
        ("<p>EAN: 4006381333931</p>", {"gtin": "9780552173742"}, {"gtin": None}),
        ("<p>SKU: L-1 Category: Lamps</p>", {}, {"sku": "L-1"}),
        ("<p>SKU: N/A</p><p>Use code SAVE10</p><p>Code: SAVE10 at checkout</p>", {}, {"sku": None}),
        ("<table><tr><th>商品番号</th><td>A-77</td></tr></table>", {}, {"sku": "A-77"}),
        ("<p>Артикул: 123 456</p>", {}, {"sku": "123 456"}),
        ("<p>Model: X-9</p>", {"sku": "L-1", "mpn": "X-9"}, {"sku": "L-1"}),
        ("<p>Fits the shade with item number 555.</p>", {"sku": "L-1"}, {"sku": "L-1"}),
        ('<ul><li><a href="/p/shade">Shade</a><p>SKU: S-2</p></li></ul>', {}, {"sku": None}),
    ],
)
def test_identifiers_are_checked_and_belong_to_the_product(shown, declared, wanted):
    assert_accepted(read(html(PRICE + shown, product(offer("64"), **declared))), **wanted)


@pytest.mark.parametrize(
    ("shown", "button", "declared", "wanted"),
    [
        ("<p>Ausverkauft</p>", "<button disabled>In den Warenkorb</button>", "InStock", "out_of_stock"),
        ("<p>Нет в наличии</p>", "", None, "out_of_stock"),
        ("<p>在庫切れ</p>", "", None, "out_of_stock"),
        ("<p>Nicht auf Lager</p>", "", None, "out_of_stock"),
        ("<p>Momenteel niet meer op voorraad</p>", "", None, "out_of_stock"),
        ("<p>0 in stock</p>", "", None, "out_of_stock"),
        ("<p>Out of stock. Notify me when it is back in stock</p>", "", "InStock", "out_of_stock"),
        ("<p>Only 3 in stock</p>", "<button>Buy</button>", None, "in_stock"),
        ("<p>Almost sold out!</p>", "<button>Buy</button>", "InStock", "in_stock"),
        ("<p>Chat is unavailable</p>", "<button>Buy</button>", "InStock", "in_stock"),
        ('<span class="badge">Sold out</span>', "<button>Buy</button>", "InStock", "in_stock"),
        (
            "<select><option>S - sold out</option><option>M</option></select>",
            "<button>Buy</button>",
            None,
            None,
        ),
        ("<p>Email me when back in stock</p>", "", "OutOfStock", "out_of_stock"),
        ("", "<button>Pre-order</button>", "InStock", "preorder"),
        ("<p>Available on backorder</p>", "<button>Buy</button>", "InStock", "backorder"),
        ("<p>Sold out</p>", "", "Discontinued", "discontinued"),
        ("", "<button>Buy</button>", None, None),
    ],
)
def test_availability_follows_what_can_be_bought(shown, button, declared, wanted):
    result = read(html(PRICE + shown, product(offer("64", availability=declared)), button=button))
    assert_accepted(result, availability=wanted)


@pytest.mark.parametrize("shown", ["Preis auf Anfrage", "Цена по запросу", "Sold out", "Épuisé"])
def test_a_product_with_no_price_is_accepted_without_markup(shown):
    assert_accepted(read(html(f'<p class="price">{shown}</p>', button="")), name="Lamp", price=None)


SIZES = [
    offer("12.00", availability="OutOfStock", sku="L-S", name="S", url=f"{URL}?variant=21"),
    offer("14.00", sku="L-M", name="M", url=f"{URL}?variant=22", gtin13="4006381333931"),
    offer("16.00", sku="L-XL", name="XL", url=f"{URL}?variant=23"),
]
GROUP = product(
    hasVariant=[
        {"@type": "Product", "name": f"Lamp - {each['name']}", "sku": each["sku"], "offers": each}
        for each in SIZES
    ],
    **{"@type": "ProductGroup"},
)
SHOPIFY = json.dumps(
    {
        "title": "Lamp",
        "handle": "lamp",
        "variants": [
            {"id": 21, "title": "S", "sku": "L-S", "price": 1200, "available": False},
            {"id": 22, "title": "M", "sku": "L-M", "price": 1400, "available": True},
        ],
    }
)
WOOCOMMERCE = json.dumps(
    [
        {"variation_id": 21, "attributes": {"attribute_size": "S"}, "sku": "L-S", "display_price": 12},
        {"variation_id": 22, "attributes": {"attribute_size": "M"}, "sku": "L-M", "display_price": 14},
    ]
)
MAGENTO = json.dumps(
    {
        "#form": {
            "spConfig": {
                "attributes": {
                    "9": {"options": [{"label": "S", "products": ["21"]}, {"label": "M", "products": ["22"]}]}
                },
                "optionPrices": {"21": {"finalPrice": {"amount": 12}}, "22": {"finalPrice": {"amount": 14}}},
                "sku": {"21": "L-S", "22": "L-M"},
            }
        }
    }
)
DEFAULT = '<p class="price">$12.00</p><p>SKU: L-S</p>'
VARIANT_PAGES = {
    "offers": html(DEFAULT, product(SIZES)),
    "group": html(DEFAULT, GROUP),
    "shopify": html(f'{DEFAULT}<script type="application/json" data-product-json>{SHOPIFY}</script>'),
    "woocommerce": html(f'{DEFAULT}<form data-product_variations="{escape(WOOCOMMERCE)}"></form>'),
    "magento": html(f'{DEFAULT}<script type="text/x-magento-init">{MAGENTO}</script>'),
}


@pytest.mark.parametrize("layout", VARIANT_PAGES)
@pytest.mark.parametrize(
    "pin", [{"sku": "l-m"}, {"variant": "M"}, {"variant": "22"}, {"url": f"{URL}?variant=22"}]
)
def test_a_named_variant_is_read_though_the_page_shows_the_default(layout, pin):
    result = read(VARIANT_PAGES[layout], **pin)
    assert_accepted(result, price="14", sku="L-M")
    assert result.data["availability"] in ("in_stock", None)


@pytest.mark.parametrize("layout", VARIANT_PAGES)
@pytest.mark.parametrize(
    "pin", [{"sku": "L-L"}, {"variant": "L"}, {"sku": "L-M", "variant": "S"}, {"url": f"{URL}?variant=99"}]
)
def test_a_variant_that_is_not_offered_never_becomes_another(layout, pin):
    assert_held(read(VARIANT_PAGES[layout], **pin), "variant_not_found", price=None, sku=None)


def test_a_pin_is_met_by_the_product_itself():
    assert_accepted(read(html(PRICE, product(offer("64"), sku="L-1")), sku="L-1"), price="64")
    assert_accepted(read(html(PRICE + "<p>SKU: L-1</p>"), sku="L-1"), price="64")
    assert_held(read(html(PRICE + "<p>SKU: L-10</p>"), sku="L-1"), "variant_not_found")


def test_a_pin_is_looked_up_among_the_options_of_a_page_with_no_markup():
    page = html(
        PRICE + "<select><option selected>S</option><option>M – $70.00</option><option>L</option></select>"
    )
    assert_accepted(read(page, variant="S"), price="64", variant="S")
    assert_accepted(read(page, variant="M"), price="70", variant="M")
    assert_held(read(page, variant="L"), "variant_not_found", price=None)


def test_a_pinned_variant_with_no_price_does_not_borrow_the_default():
    sizes = [offer("12.00", sku="L-S"), offer(availability="OutOfStock", sku="L-M")]
    assert_accepted(read(html(DEFAULT, product(sizes)), sku="L-M"), price=None, availability="out_of_stock")


def test_unchosen_variants_give_a_range_and_none_of_their_numbers():
    result = read(html("", product(SIZES)))
    assert_accepted(
        result, price=None, price_low="12", price_high="16", sku=None, gtin=None, availability="in_stock"
    )


def test_the_selected_option_names_the_variant():
    shown = '<p>$14.00</p><select><option value="21">S</option><option value="22" selected>M</select>'
    assert_accepted(
        read(html(shown, product(SIZES))), price="14", sku="L-M", variant="M", gtin="4006381333931"
    )


def test_variants_may_stand_beside_their_group():
    variants = [product(each, sku=each["sku"], isVariantOf={"@id": "#lamp"}) for each in SIZES]
    graph = {"@graph": [{"@type": "ProductGroup", "@id": "#lamp", "name": "Lamp"}, *variants]}
    assert_accepted(read(html(DEFAULT, graph), sku="L-M"), price="14", sku="L-M")


def test_trust_in_the_text_does_not_give_a_pinned_variant_the_defaults_price():
    page = html('<p class="price">$14.40</p>', product(SIZES))
    assert_held(read(page, sku="L-XL", trust={"price": "text"}), "evidence_mismatch")


def test_the_lowest_price_of_a_range_is_no_price_until_a_choice_is_made():
    span = product({"@type": "AggregateOffer", "lowPrice": 64, "highPrice": 70})
    page = html(PRICE + "<select><option>Choose a size</option></select>", span)
    assert_accepted(read(page), price=None, price_low="64", price_high="70")


def test_a_sold_out_product_takes_no_price_from_a_box_below_it():
    shown = '<p>Sold out</p><div><h2>Our picks</h2><p>Desk lamp <b class="price">$39.00</b></p></div>'
    assert_accepted(read(html(shown, product(offer(availability="OutOfStock")), button="")), price=None)


def test_application_state_is_read_for_the_product_of_the_heading():
    state = {
        "props": {"related": [{"name": "Shade", "price": "9.00"}], "item": {"name": "Lamp", "price": 6400}}
    }
    head = f'<script id="__NEXT_DATA__" type="application/json">{json.dumps(state)}</script>'
    assert read(html(PRICE, head=head)).evidence_check == "corroborated"
    assert_held(read(html("", head=head)), "ambiguous_price")
    assert_accepted(read(html("", head=head.replace("6400", '"64.00"'))), price="64")


def test_markup_for_another_product_alone_gives_no_value():
    shade = product(offer("9"), name="Shade", sku="S-2", url="https://shop.example.com/products/shade")
    assert_accepted(read(html(PRICE, shade)), name="Lamp", price="64", sku=None, currency=None)
    similar = shade | {"name": "Lamp Shade"}
    assert_accepted(read(html(PRICE, similar, product(offer("64")))), name="Lamp", price="64", sku=None)
    assert_accepted(read(html(PRICE, similar)), name="Lamp", price="64", sku=None)


TILE = '<div><a href="/p/{0}">Lamp {0}</a> <b class="price">${0}.00</b><button>Add to cart</button></div>'
TILES = "".join(TILE.format(number) for number in range(11, 15))


@pytest.mark.parametrize(
    "page",
    [
        html(TILES, button="", name="Lamps"),
        html(TILE.format(11) + TILE.format(12), button="", name="Lamps"),
        html(TILES.replace("<a href", "<h3 data").replace("</a>", "</h3>"), button="", name="Lamps"),
        html(TILES, product({"@type": "AggregateOffer", "lowPrice": 11, "highPrice": 14}), button=""),
        html(TILES, {"@type": "ItemList", "itemListElement": [{"item": product(offer("11"))}]}, button=""),
        html("<p>We paid $64.00 for this lamp and would gladly do so again.</p>", button=""),
        html("<p>Price: $64.00</p>", {"@type": "Review", "itemReviewed": product(offer("64"))}, button=""),
        html('<p class="price">$64.00</p><a class="btn" href="https://other.example/">Buy now</a>',
             {"@type": "NewsArticle"}, button="", name="The best lamp"),
        html('<p class="price">$9/month</p><p class="price">$29/month</p>', name="Plans"),
        html("<p>Salary: $64,000</p>", {"@type": "JobPosting"}, button="", name="Fitter"),
    ],
)  # fmt: skip
def test_a_page_that_is_not_of_one_product_is_not_accepted(page):
    assert read(page).reason == "not_a_product"


LONG = "<p>" + "Words that make this a page of some length. " * 40 + "</p>"
FEATURED = f'<script type="application/json" data-product-json>{SHOPIFY}</script>'


@pytest.mark.parametrize(
    ("path", "page"),
    [
        ("/t/12345678", html("<p>Topic 12345678</p>" + LONG, button="")),
        ("/tips", html('<p>$64.00</p><a href="/x">Which lamp should you buy</a>' + LONG, button="")),
        ("/collections/all", html(FEATURED + TILES, button="", name="Lighting")),
        ("/cleaning", html(LONG, product(offer("64", availability=None)), button="")),
        ("/about", html(LONG, product(offer("64")), button="", name="About us")),
        ("/blog/lamp", html(PRICE + "<p>In stock</p>" + LONG, button="")),
    ],
)
def test_a_stray_sign_of_a_product_does_not_make_one(path, page):
    assert read(page, f"https://shop.example.com{path}").reason == "not_a_product"
