import pytest
from hypothesis import given
from hypothesis import strategies as st

from sitefacts.extraction.product.reader import read_product
from sitefacts.extraction.screening import screen
from sitefacts.html.page import Page
from sitefacts.settings.rules import Rules
from tests.extraction.product.shop import URL, html

PRICE = '<p class="price">$64.00</p>'


def page_of(text):
    return Page(text.encode(), URL)


def verdict_on(text, **pins):
    page = page_of(text)
    verdict = screen(page, f"{URL}-old") or read_product(page, Rules(), **pins)
    verdict.model_dump_json()
    return verdict


def test_the_headers_charset_decodes_the_page_unless_it_is_unknown():
    assert Page("<title>Чайник</title>".encode("koi8-r"), URL, "text/html; charset=KOI8-R").title == "Чайник"
    assert Page("<title>Чайник</title>".encode(), URL, "text/html; charset=none").title == "Чайник"


def test_an_xml_declaration_decodes_the_page_where_nothing_outranks_it():
    def title(declared, actual, content_type="text/html", meta=""):
        text = f'<?xml version="1.0" encoding="{declared}"?>{meta}<title>Чайник</title>'
        return Page(text.encode(actual), URL, content_type).title

    assert title("KOI8-R", "koi8-r") == "Чайник"
    assert title("KOI8-R", "koi8-r", "application/xhtml+xml", '<meta charset="utf-8">') == "Чайник"
    assert title("KOI8-R", "utf-8", meta='<meta charset="utf-8">') == "Чайник"
    assert title("KOI8-R", "utf-8", "text/html; charset=utf-8") == "Чайник"
    assert title("KOI8-R", "utf-8-sig") == "Чайник"
    assert title("UTF-16", "utf-8") == "Чайник"
    assert title("none", "utf-8") == "Чайник"


def test_a_page_describes_itself():
    page = page_of('<html lang="de_AT"><title> A\n lamp </title><link rel="canonical" href="/lamp">')
    assert (page.title, page.language, page.canonical_url) == (
        "A lamp",
        "de-AT",
        "https://shop.example.com/lamp",
    )


def test_the_text_is_what_a_reader_sees():
    page = page_of(
        "<h1>La<b>mp</b></h1><p hidden>No</p><script>no()</script><p>$64<sup>99</sup> <i>each</i></p>"
    )
    assert page.text == "Lamp\n$64.99 each"


def test_structured_data_is_plain_and_located():
    page = page_of(
        """<meta property="og:title" content="Lamp"><script>window.shop = {"open": true};</script>
        <script type="application/ld+json">{"name": "Lamp",}</script>
        <script type="application/ld+json">{</script>
        <p itemscope itemtype="https://schema.org/Thing"><b itemprop="name">Lamp</b></p>"""
    )
    assert [(block.method, block.data) for block in page.structured] == [
        ("json-ld", {"name": "Lamp"}),
        ("microdata", {"@type": "Thing", "name": "Lamp"}),
        ("opengraph", {"og:title": "Lamp"}),
        ("state", {"shop": {"open": True}}),
    ]
    elements = [block.element for block in page.structured]
    assert all(page.document.select(element.css_path()) == [element] for element in elements)


@pytest.mark.parametrize(
    "filling",
    [
        "<div>" * 5000,
        '<div itemscope itemprop="offers a b" itemtype="Product">' * 5000,
        '<script type="application/ld+json">' + "[" * 50_000 + "</script>",
        '<script type="application/ld+json">{"@type": "Product", "name": "\\ud800"}</script>',
        "<p>" + "1," * 100_000,
        '<li><a href="http://[">x</a></li>' * 2000,
        "<b>SKU</b>" * 5000,
    ],
    ids=["elements", "microdata", "json", "values", "digits", "links", "labels"],
)
def test_hostile_filling_does_not_cost_the_product(filling):
    assert verdict_on(html(PRICE, after=filling)).data["price"] == "64.00"


KEYS = st.sampled_from(
    """@type @id @graph name offers price priceCurrency priceSpecification lowPrice highPrice hasVariant sku
    url gtin brand availability itemOffered eligibleQuantity referenceQuantity size variants title handle
    product attributes options optionPrices finalPrice amount""".split()  # noqa: SIM905
)
SCALARS = st.sampled_from(
    [
        "Product",
        "ProductGroup",
        "Offer",
        "Lamp",
        "64",
        "1.299",
        "EUR",
        "?variant=1",
        "//[",
        "",
        64,
        -1.5,
        True,
        None,
    ]
)
JSON = st.recursive(
    SCALARS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner), max_leaves=25
)


@given(st.dictionaries(KEYS, JSON, max_size=6), st.sampled_from([{}, {"sku": "64"}, {"variant": "Lamp"}]))
def test_markup_of_any_shape_gives_a_verdict_and_never_an_unseen_price(data, pins):
    page = html(PRICE, {"@type": "Product", "name": "Lamp"} | data)
    as_state = page.replace('type="application/ld+json"', 'type="application/json" data-product')
    for verdict in (verdict_on(page, **pins), verdict_on(as_state, **pins)):
        assert verdict.outcome != "accepted" or pins or verdict.data["price"] == "64.00"


def test_a_copy_can_be_changed_without_changing_the_page():
    page = Page(b"<p>Kept</p>", "https://a.test/")
    page.copy().content.remove("p")
    assert page.text == "Kept"
