import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.lists.files import prices, read, stated

URL = "https://shop.example/api/feed"
TAP = {"sku": "T1", "name": "Tap", "price": 9.5}


@pytest.mark.parametrize(
    "feed",
    [
        [TAP],
        {"facets": [{"id": n, "name": "Red"} for n in range(9)], "data": {"results": [TAP]}},
        {"data": {"products": {"edges": [{"node": TAP}]}}},
        {"categories": [{"name": "Taps", "items": [TAP]}]},
        {"products": {"101": TAP}},
        [TAP | {"related": [{"sku": f"R{n}", "name": "Cap", "price": 1} for n in range(3)]}],
        [TAP | {"shipping": {"price": 4}, "seller": {"name": "Bob"}, "lowestPrice30Days": 3}],
        [{"sku": "T1", "title": "Tap", "price": {"amount": "9.50", "currency": "EUR"}}],
        [{"sku": "T1", "title": "Tap", "price_cents": 950}],
        [{"sku": "T1", "title": "Tap", "price": 950, "formattedPrice": "€9.50"}],
        [{"sku": "T1", "title": "Tap", "price": 12, "special_price": "9.50"}],
        [{"sku": "T1", "attributes": {"name": "Tap", "prices": {"current": 9.5, "was": 12}}}],
        [{"sku": "T1", "name": "Tap", "offers": {"@type": "Offer", "price": "9.50", "priceCurrency": "EUR"}}],
        [{"name": "Tap", "price": 1, "variants": [{"sku": "T1", "price": 9.5}]}],
        '{"sku": "T1", "name": "Tap", "price": 9.5}\n{"sku": "T1", "name": "Tap", "price": 9.5}\n',
        '<shop><name>Bob</name><p code="T1"><name>Tap</name><price currency="EUR">9,50</price></p></shop>',
        '<list><row sku="T1" name="Tap" price="9.50"/></list>',
        "<S><I><CODE>T1</CODE><PRODUCTNAME>Tap</PRODUCTNAME><PRICE_VAT>9,50</PRICE_VAT></I></S>",
    ],
)
def test_items_are_found_wherever_a_feed_keeps_them(feed):
    [item] = read(feed, URL).items

    assert item.outcome == "accepted"
    assert item.key == "T1"
    assert item.data["name"] == "Tap"
    assert float(item.data["price"]) == 9.5


def test_prices_of_several_kinds_are_a_question_that_a_path_answers():
    feed = [
        {
            "sku": "T1",
            "name": "Tap",
            "prices": [{"type": "retail", "amount": 9}, {"type": "dealer", "amount": 6}],
        }
    ]

    assert list(read(feed).columns) == ["prices[retail].amount", "prices[dealer].amount"]
    assert prices(read(feed, columns={"price": "prices[dealer].amount"})) == {"T1": "6"}


def test_a_list_of_breaks_becomes_tiers():
    feed = [TAP | {"tier_prices": [{"qty": 50, "price": 8}, {"qty": 10, "price": 9}]}]

    assert [(tier["quantity"], tier["price"]) for tier in read(feed).items[0].data["tiers"]] == [
        (10, "9"),
        (50, "8"),
    ]


def test_an_attribute_gives_a_breaks_quantity():
    feed = '<c><a><name>Tee</name><price from="1">5.00</price><price from="10">4.00</price></a></c>'

    assert [tier["price"] for tier in read(feed).items[0].data["tiers"]] == ["5.00", "4.00"]


def test_a_page_of_unpriced_items_is_still_a_page():
    assert prices(read([TAP | {"price": 0}])) == {"T1": "price_missing"}


def test_rules_name_the_items_the_key_and_the_next_page():
    feed = {"a": {"b": [{"x": "K", "y": "Tap", "z": {"q": 2}}]}, "more": {"at": "/api/feed?c=9"}}

    result = read(feed, URL, items="$.a.b[*]", key="x", next="more.at", columns={"name": "y", "price": "z.q"})

    assert prices(result) == {"K": "2"}
    assert result.next == f"{URL}?c=9"


@pytest.mark.parametrize(
    ("rules", "there"), [({"items": "goods"}, "'data.items'"), ({"next": "more"}, "'links.next'")]
)
def test_a_path_that_matches_nothing_names_those_that_are_there(rules, there):
    result = read({"data": {"items": [TAP]}, "links": {"next": "?page=2"}}, URL, **rules)

    assert result.reason == "selector_unmatched"
    assert there in result.detail


@pytest.mark.parametrize(
    ("envelope", "query"),
    [
        ({"links": {"next": "?cursor=x"}}, "?cursor=x"),
        ({"links": [{"rel": "next", "href": "?cursor=x"}]}, "?cursor=x"),
        ({"meta": {"page": 1, "total_pages": 2}}, "?page=2"),
        ({"pagination": {"currentPage": 0, "totalPages": 2}}, "?currentPage=1"),
        ({"skip": 0, "total": 5}, "?skip=1"),
        ({"meta": {"page": 2, "total_pages": 2}}, None),
        ({"next": None}, None),
    ],
)
def test_the_next_page_is_what_the_feed_states(envelope, query):
    assert read({"items": [TAP], **envelope}, URL).next == (query and URL + query)


def test_a_currency_and_a_total_beside_the_items_are_taken():
    result = read({"currency": "SEK", "total": 40, "items": [TAP]})

    assert result.items[0].data["currency"] == "SEK"
    assert result.total == 40


def _merchant(extra="", head=""):
    return f"""<?xml version="1.0"?><rss xmlns:g="http://base.google.com/ns/1.0"><channel>
    <title>Shop</title>{head}
    <item><g:id>T1</g:id><title>Tap</title><link>https://shop.example/t</link><g:price>12.00 GBP</g:price>
    <g:availability>in_stock</g:availability><g:brand>Acme</g:brand><g:gtin>4006381333931</g:gtin>
    <g:shipping><g:country>GB</g:country><g:price>4.95 GBP</g:price></g:shipping>{extra}</item>
    </channel></rss>"""


def test_google_merchant_gives_the_items_price_and_not_its_shipping():
    result = read(_merchant())

    assert stated(result, "name", "sku", "price", "currency", "availability", "url")["T1"] == {
        "name": "Tap",
        "sku": "T1",
        "price": "12.00",
        "currency": "GBP",
        "availability": "in_stock",
        "url": "https://shop.example/t",
    }


SALE = "<g:sale_price>9.00 GBP</g:sale_price>"
DATED = (
    SALE + "<g:sale_price_effective_date>2027-02-01T00:00Z/2027-02-09T00:00Z</g:sale_price_effective_date>"
)


@pytest.mark.parametrize(
    ("extra", "built", "price"),
    [
        (SALE, "", "9.00"),
        (DATED, "Wed, 03 Feb 2027 08:00:00 GMT", "9.00"),
        (DATED, "2027-03-01", "12.00"),
        (DATED, "", "ambiguous_price"),
    ],
    ids=["undated", "running", "over", "unknown"],
)
def test_a_sale_counts_on_its_days_by_the_feeds_own_date(extra, built, price):
    assert prices(read(_merchant(extra, f"<lastBuildDate>{built}</lastBuildDate>"))) == {"T1": price}


def test_atom_has_its_links_in_attributes():
    feed = """<feed xmlns="http://www.w3.org/2005/Atom" xmlns:g="g">
    <link rel="self" href="/"/><link rel="next" href="?p=2"/>
    <entry><id>tag:1</id><g:id>T1</g:id><title>Tap</title><link rel="alternate" href="/t"/>
    <g:price>2 USD</g:price></entry></feed>"""

    result = read(feed, URL)

    assert stated(result, "url") == {"T1": {"url": "https://shop.example/t"}}
    assert result.next == f"{URL}?p=2"


def test_yandex_in_its_declared_encoding_with_a_dtd():
    feed = """<?xml version="1.0" encoding="windows-1251"?><!DOCTYPE yml_catalog SYSTEM "shops.dtd">
    <yml_catalog><shop><offers><offer id="7" available="false"><price>90</price><oldprice>100</oldprice>
    <currencyId>RUR</currencyId><name>Кран&nbsp;15</name></offer></offers></shop></yml_catalog>"""

    assert stated(read(feed.encode("cp1251")), "name", "list_price", "currency", "availability") == {
        "7": {"name": "Кран 15", "list_price": "100", "currency": "RUB", "availability": "out_of_stock"}
    }


def test_bmecat_has_breaks_a_price_quantity_and_the_headers_currency():
    def article(code, *steps):
        amounts = "".join(
            f'<ARTICLE_PRICE price_type="net_customer"><PRICE_AMOUNT>{amount}</PRICE_AMOUNT>'
            f"<TAX>0.19</TAX><LOWER_BOUND>{start}</LOWER_BOUND></ARTICLE_PRICE>"
            for start, amount in steps
        )
        return f"""<ARTICLE><SUPPLIER_AID>{code}</SUPPLIER_AID><ARTICLE_DETAILS><DESCRIPTION_SHORT>Dübel
        </DESCRIPTION_SHORT></ARTICLE_DETAILS>
        <ARTICLE_ORDER_DETAILS><PRICE_QUANTITY>100</PRICE_QUANTITY>
        </ARTICLE_ORDER_DETAILS><ARTICLE_PRICE_DETAILS>{amounts}</ARTICLE_PRICE_DETAILS></ARTICLE>"""

    articles = article("01", (1, "4.125"), (500, "3.900")) + article("02", (1, "7.000"))
    result = read(f"""<!DOCTYPE BMECAT [<!ENTITY % own "(A?)"><!ENTITY unused "text">]><BMECAT>
    <HEADER><CATALOG><CURRENCY>EUR</CURRENCY></CATALOG></HEADER>
    <T_NEW_CATALOG>{articles}</T_NEW_CATALOG></BMECAT>""")

    assert prices(result) == {"01": "4.125", "02": "7.000"}
    assert stated(result, "currency", "price_quantity", "tax")["01"] == {
        "currency": "EUR",
        "price_quantity": 100,
        "tax": "excluded",
    }
    assert [tier["quantity"] for tier in result.items[0].data["tiers"]] == [1, 500]


@pytest.mark.parametrize(
    "declarations", ['<!ENTITY a "lol"><!ENTITY b "&a;&a;&a;">', '<!ENTITY b SYSTEM "secret.txt">', ""]
)
def test_an_entity_is_never_expanded(declarations):
    result = read(f"<!DOCTYPE r [{declarations}]><r><p><name>&b;</name><price>1</price></p></r>")

    assert result.reason == "list_unreadable"


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ('{"errors": "Not Found"}', "nothing_found"),
        ('{"errors": [{"id": "x", "title": "Not Found"}]}', "nothing_found"),
        ("<Error><Code>AccessDenied</Code></Error>", "nothing_found"),
        ("[]", "nothing_found"),
        ("[" * 100_000, "list_unreadable"),
        ("<a>" * 1000, "too_large"),
    ],
    ids=lambda value: value[:12],
)
def test_an_error_or_a_bomb_is_refused(body, reason):
    assert read(body, URL).reason == reason


@pytest.mark.parametrize(
    "whole", [json.dumps({"items": [TAP, TAP | {"sku": "T2"}]}), _merchant()], ids=["json", "xml"]
)
def test_a_feed_that_is_cut_anywhere_gives_no_items(whole):
    assert [end for end in range(0, len(whole), 3) if read(whole[:end]).items] == []


KEYS = st.sampled_from(
    [
        "id",
        "name",
        "price",
        "prices",
        "variants",
        "products",
        "handle",
        "qty",
        "next",
        "",
        "currency_minor_unit",
    ]
)
VALUES = st.sampled_from([None, True, 0, 2, 1.5, 1e300, "", "Tap", "1.299", "²", "http://["])


@given(
    st.recursive(
        VALUES,
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=5),
        max_leaves=15,
    )
)
def test_any_json_gives_items_or_a_reason(value):
    result = read([value], URL)

    assert result.items or result.reason


def test_a_nested_count_is_the_stock_and_a_number_gets_its_cents():
    feed = '[{"sku": "A1", "name": "Belt", "price": 7.5, "inventory": {"quantity": 18}}]'
    assert stated(read(feed), "price", "stock") == {"A1": {"price": "7.50", "stock": 18}}
