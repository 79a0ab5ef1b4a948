"""The maker's number, the addresses, and the currency of a shared sign."""

import pytest

from sitefacts.extraction.audit import recheck
from sitefacts.html.page import Page
from tests.extraction.product.shop import URL, assert_accepted, html, offer, product, read

PRICE = '<p class="price">$64.00</p>'
PROSE = "<p>It gives a warm and even light to a desk, a bench or a bedside table, and folds flat.</p>" * 50


@pytest.mark.parametrize(
    ("label", "number"),
    [
        ("MPN:", "WU-1933"),
        ("Mfr #", "WU-1933"),
        ("Mfr. Part #", "LM317T#PBF"),
        ("Manufacturer Part Number (MPN):", "3RT2015 1BB41"),
        ("Hersteller-Artikelnummer:", "WU-1933"),
        ("Référence fabricant :", "WU-1933"),
        ("Codice produttore:", "WU-1933"),
        ("Артикул производителя:", "WU-1933"),
        ("メーカー品番：", "WU-1933"),
    ],
)
@pytest.mark.parametrize(
    "layout",
    ["<p>{} {}</p><p>SKU: L-100</p>", "<p>SKU: L-100</p>" + PROSE + "<table><tr><td>{}<td>{}</table>"],
    ids=["near", "in a table"],
)
def test_the_makers_number_is_not_the_sku(label, number, layout):
    assert_accepted(read(html(PRICE + layout.format(label, number))), sku="L-100", mpn=number)


def test_a_makers_name_or_date_is_not_its_number():
    assert_accepted(read(html(f"{PRICE}<p>Manufacturer: K2X</p><p>Mfg: 2021-05</p>")), mpn=None)


def test_the_makers_article_number_serves_as_the_sku_only_where_there_is_no_other():
    shown = f"{PRICE}<p>Hersteller-Artikelnummer: WU-1933</p>"
    assert_accepted(read(html(shown)), sku="WU-1933", mpn="WU-1933")
    assert_accepted(read(html(shown, product(offer("64"), sku="L-100"))), sku="L-100", mpn="WU-1933")


def test_a_sku_in_microdata_needs_no_item_round_it():
    assert_accepted(read(html(f'<meta itemprop="sku" content="L-100">{PRICE}')), sku="L-100")


def test_a_variants_labelled_number_outranks_its_parents():
    assert_accepted(
        read(html(f"{PRICE}<p>SKU: L-100-XL</p>", product(offer("64"), sku="L-100"))), sku="L-100-XL"
    )


@pytest.mark.parametrize("label", ["ean13", "EAN-13", "GTIN"])
@pytest.mark.parametrize("between", ["", PROSE], ids=["near", "far"])
def test_a_gtin_that_the_page_contradicts_is_unknown(label, between):
    shown = f"{PRICE}{between}<dl><dt>{label}</dt><dd>4006381333931</dd></dl>"
    assert_accepted(read(html(shown, product(offer("64")))), gtin="4006381333931")
    assert_accepted(read(html(shown, product(offer("64"), gtin13="5901234123457"))), gtin=None)


@pytest.mark.parametrize(
    "page",
    [
        html(PRICE, product(offer("64"), image="/i/lamp.jpg")),
        html(PRICE, product(offer("64"), image=[{"url": "//shop.example.com/i/lamp.jpg"}, "/i/back.jpg"])),
        html(PRICE, head='<meta property="og:image" content="../i/lamp.jpg">'),
        html(
            f'<img alt="Sale" src="/i/sale.jpg"><img alt="Lamp" src="data:," data-src="/i/lamp.jpg">{PRICE}',
            head='<meta property="og:image" content="/i/shop-logo.png">',
        ),
    ],
)
def test_the_main_image_is_an_absolute_address(page):
    assert_accepted(read(page), image="https://shop.example.com/i/lamp.jpg")


@pytest.mark.parametrize(
    "written", ["javascript:alert(1)", "data:image/png;base64,AA", "http://", "http://[", "/"]
)
def test_what_is_no_address_of_the_product_is_left_out(written):
    page = html(PRICE, product(offer("64"), image=written), head=f'<link rel="canonical" href="{written}">')
    assert_accepted(read(page), image=None, url=None)


def test_a_chosen_variant_has_its_own_address_image_and_number():
    variants = [
        product(offer("64", url=f"?variant={n}"), sku=f"L-{n}", mpn=f"M-{n}", image=f"/i/{n}.jpg")
        for n in (1, 2)
    ]
    group = product(hasVariant=variants, image="/i/all.jpg") | {"@type": "ProductGroup"}
    page = html(PRICE, group, head='<link rel="canonical" href="/products/lamp">')
    chosen = read(page, sku="L-2")
    assert_accepted(chosen, url=f"{URL}?variant=2", image="https://shop.example.com/i/2.jpg", mpn="M-2")
    assert_accepted(
        read(page, f"{URL}?utm_source=x"), url=URL, image="https://shop.example.com/i/all.jpg", mpn=None
    )


@pytest.mark.parametrize(
    ("stated", "currency"),
    [
        ('<script>track({currencyCode: "CAD"})</script>', "CAD"),
        ("<script>var shop_currency = 'AUD', ads = {currency: 'EUR'}</script>", "AUD"),
        (r'<script>push("{\"currency\":{\"code\":\"NZD\"}}")</script>', "NZD"),
        ('<meta name="currency" content="CAD">', "CAD"),
        ('<div data-currency="CAD"></div>', "CAD"),
        ('<script>a = {currency: "CAD"}</script><script>b = {currency: "USD"}</script>', None),
        ('<script>all = [{currency: "USD"}, {currency: "EUR"}]</script>', None),
        ('<ul><li data-currency="USD">USD</li></ul>', None),
        ('<div data-currency="USD"></div><div data-currency="EUR"></div>', None),
        ('<script>if (currency == "USD") convert({baseCurrency: "USD"})</script>', None),
        ('<script>a = {currency: "EUR"}</script>', None),
    ],
)
def test_a_shared_sign_means_the_one_currency_that_the_page_states(stated, currency):
    assert_accepted(read(html(PRICE, after=stated)), currency=currency)


def test_a_script_that_contradicts_the_shops_country_leaves_the_currency_unknown():
    page = html(PRICE, after='<script>track({currency: "USD"})</script>')
    assert_accepted(read(page, "https://shop.example.ca/lamp"), currency=None)
    assert_accepted(read(page, currency="CAD"), currency="CAD")


def test_the_audit_confirms_each_detail():
    page = html(
        f"{PRICE}<p>MPN: WU-1933</p><dl><dt>In stock</dt><dd>12</dd></dl><p>Lead time: 2 weeks</p>",
        head='<link rel="canonical" href="/products/lamp"><meta property="og:image" content="/i/lamp.jpg">',
        after='<script>track({currency: "CAD"})</script>',
    )
    result = read(page)
    checked = recheck(Page(page.encode(), URL), result.data, result.evidence)
    assert {"mpn", "stock", "lead_time_days", "url", "image", "currency"} <= checked.keys()
    assert all(checked.values())


def test_the_digits_of_a_label_are_no_part_of_its_code():
    shown = '<p class="price">$64.00</p><p>EAN_13: 4006381333931</p>'
    assert_accepted(read(html(shown)), gtin="4006381333931")
