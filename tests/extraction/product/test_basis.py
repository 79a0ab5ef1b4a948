import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.extraction.product.shop import assert_accepted, assert_held, html, offer, product, read


def price(text):
    return f'<p class="price">{text}</p>'


def table(titles, *rows):
    body = "".join("<tr>" + "".join(f"<td>{cell}</td>" for cell in row) + "</tr>" for row in rows)
    return "<table><tr>" + "".join(f"<th>{title}</th>" for title in titles) + f"</tr>{body}</table>"


def breaks(result):
    return [(tier["quantity"], tier["price"]) for tier in result.data["tiers"] or ()]


BOTH = [
    ("en", "£12.00 (£10.00 excl. VAT)"),
    ("en", "£10.00 (£12.00 inc. VAT)"),
    ("en", "Ex VAT: £10.00 Inc VAT: £12.00"),
    ("fr", "10,00 € HT / 12,00 € TTC"),
    ("pl", "10,00 zł netto (12,00 zł brutto)"),
    ("cs", "12 Kč s DPH<br>10 Kč bez DPH"),
    ("de", "zzgl. MwSt (20%): 10,00 € Inkl. MwSt (20%): 12,00 €"),
    ("de", '<span class="price-brutto">12,00 €</span><br><span class="price-netto">10,00 €</span>'),
    ("ja", "10円（税込12円）"),
]


@pytest.mark.parametrize(("lang", "shown"), BOTH)
def test_of_two_amounts_the_price_is_the_one_with_tax_unless_the_setting_says_otherwise(lang, shown):
    page = html(price(shown), lang=lang)
    assert_accepted(read(page), price="12", price_net="10", tax="included")
    assert_accepted(read(page, tax="excluded"), price="10", price_net="10", tax="excluded")


def test_the_setting_works_out_no_amount_and_keeps_no_former_price_with_tax():
    assert_accepted(
        read(html(price("£12.00 inc VAT")), tax="excluded"), price="12", price_net=None, tax="included"
    )
    reduced = html(price("<s>£15.00</s> £12.00 inc VAT") + price("£10.00 ex VAT"))
    assert_accepted(read(reduced, tax="excluded"), price="10", list_price=None)


@pytest.mark.parametrize(
    ("lang", "shown", "tax"),
    [
        ("en", price("£10.00 + VAT"), "excluded"),
        ("en", price("£10.00 each ex VAT"), "excluded"),
        ("en", price("$10.00 plus tax"), "excluded"),
        ("en", price("£10.00") + "<p>Prices shown are exclusive of VAT.</p>", "excluded"),
        ("en", price("£10.00") + "<p>Tax included. Shipping calculated at checkout.</p>", "included"),
        ("de", price("10,00 € inkl. gesetzl. MwSt., zzgl. Versand"), "included"),
        ("de", price("10,00 € zzgl. 19% MwSt. und Versand"), "excluded"),
        ("es", price("10,00 € IVA incluido"), "included"),
        ("sv", price("10 kr exkl. moms"), "excluded"),
        ("fi", price("10,00 € (alv 0 %)"), "excluded"),
        ("fi", price("10,00 € (alv 25,5 %)"), "included"),
        ("en", price("£10.00") + "<p>Delivery £4.99 inc VAT</p>", None),
        ("en", price("£10.00") + '<p><a href="#">Show prices inc VAT</a></p>', None),
    ],
)
def test_tax_is_what_the_page_says_of_this_price(lang, shown, tax):
    net = "10" if tax == "excluded" else None
    assert_accepted(read(html(shown, lang=lang)), price="10", tax=tax, price_net=net)


def test_a_note_on_all_prices_in_the_footer_counts():
    page = html(
        price("10,00 € *"), lang="de", after="<footer><p>* Alle Preise zzgl. gesetzl. MwSt.</p></footer>"
    )
    assert_accepted(read(page), price="10", tax="excluded")


def test_markup_with_tax_does_not_hold_a_price_that_is_said_to_be_without():
    page = html(price("£10.00 ex VAT"), product(offer("12.00", "GBP")))
    assert_accepted(read(page), price="10", tax="excluded")
    assert_held(read(html(price("£10.00 ex VAT"), product(offer("14.00", "GBP")))), "evidence_mismatch")


@pytest.mark.parametrize(
    ("lang", "shown", "pieces"),
    [
        ("en", price("£12.40 per 100 ex VAT"), 100),
        ("en", price("£12.40 ex VAT per 100"), 100),
        ("en", price("£12.40 / 1,000 pcs"), 1000),
        ("en", price("£12.40 per box of 50"), 50),
        ("en", price("£12.40 per pack (10)"), 10),
        ("en", price("Price per 100: £12.40"), 100),
        ("en", price("£12.40 per dozen"), 12),
        ("en", price("$12.40 /C"), 100),
        ("en", price("£12.40 per 100") + price("£0.12 each"), 100),
        ("en", price("£12.40") + "<p>Pack size: 100</p>", 100),
        ("en", price("£12.40") + "<dl><dt>Price unit</dt><dd>100</dd></dl>", 100),
        ("de", price("12,40 € je 100 St."), 100),
        ("de", price("12,40 € / VPE") + "<p>VPE: 100 Stück</p>", 100),
        ("fr", price("12,40 € le lot de 10"), 10),
        ("es", price("12,40 € la caja de 50"), 50),
        ("pl", price("12,40 zł / 100 szt."), 100),
        ("en", price("£12.40 per 100 g"), None),
        ("en", price("$12.40 for 3 months"), None),
        ("en", price("£12.40 each (pack of 100)"), None),
        ("en", price("£12.40 each") + "<p>Pack size: 100</p>", None),
        ("de", price("12,40 €") + "<p>VPE: 100 Stück</p>", None),
    ],
)
def test_the_pieces_that_a_price_buys(lang, shown, pieces):
    assert_accepted(read(html(shown, lang=lang)), price="12.40", price_quantity=pieces)


@pytest.mark.parametrize("tax", [None, "excluded"])
@pytest.mark.parametrize(("net", "gross"), [(" per 100", ""), ("", " per 100")])
def test_what_one_of_two_amounts_buys_holds_for_both(net, gross, tax):
    page = html(price(f"£10.00 ex VAT{net}") + price(f"£12.00 inc VAT{gross}"))
    assert_accepted(read(page, tax=tax), price_net="10", price_quantity=100)


def test_a_name_can_say_what_the_price_buys():
    assert_accepted(read(html(price("£5.00"), name="M8 bolts, box of 50")), price_quantity=50)
    assert_accepted(read(html(price("£5.00"), name="Tea, pack of 500 g")), price_quantity=None)


@pytest.mark.parametrize(
    ("shown", "least"),
    [
        ("<p>MOQ 1,000 pcs</p>", 1000),
        ("<p>Minimum order of 25 units. Sold in multiples of 5.</p>", 25),
        ("<dl><dt>Minimum order quantity</dt><dd>200</dd></dl>", 200),
        ("<p>Quantité minimum : 6</p>", 6),
        ('<input name="qty" min="5" value="5">', 5),
        ('<input name="qty" min="1" value="1">', None),
        ("<p>Minimum order: £50</p>", None),
        ("<p>Minimum age 18</p><p>Minimum 3 days</p>", None),
    ],
)
def test_the_least_order(shown, least):
    assert_accepted(read(html(price("£10.00") + shown)), price="10", min_order=least)


@pytest.mark.parametrize(
    "shown",
    [
        table(
            ["Quantity", "Each", "Total"],
            [1, "£5.00", "£5.00"],
            [10, "£4.50", "£45.00"],
            [50, "£4.00", "£200"],
        ),
        table(["Qty", "1-9", "10-49", "50+"], ["Price", "£5.00", "£4.50", "£4.00"]),
        table(["Menge", "Stückpreis"], ["bis 9", "£5.00"], ["ab 10", "£4.50"], ["ab 50", "£4.00"]),
        price("£5.00") + "<p>1 to 9 £5.00 | 10 to 49 £4.50 | 50+ £4.00</p>",
        "<div><p>1+</p><p>£5.00</p></div><div><p>10+</p><p>£4.50</p></div><div><p>50+</p><p>£4.00</p></div>",
    ],
)
def test_breaks_from_one_piece_on(shown):
    result = read(html(shown))
    assert_accepted(result, price="5", min_order=None)
    assert breaks(result) == [(1, "5.00"), (10, "4.50"), (50, "4.00")]


@pytest.mark.parametrize(
    "shown",
    [
        "<ul><li>Buy 10 for £4.50 each and save 10%</li><li>Buy 50 for £4.00 each and save 20%</li></ul>",
        "<ul><li>£4.50 each when you buy 10+</li><li>£4.00 each for 50 or more</li></ul>",
        "<p>ab 10 Stück: £4.50</p><p>ab 50 Stück: £4.00</p>",
        table(
            ["Quantity", "Price", "You save"], ["10 - 49", "£4.50", "£0.50"], ["50 or more", "£4.00", "£1.00"]
        ),
    ],
)
def test_breaks_below_the_price_of_one(shown):
    result = read(html(price("£5.00") + shown))
    assert_accepted(result, price="5", min_order=None)
    assert breaks(result) == [(10, "4.50"), (50, "4.00")]


@pytest.mark.parametrize(
    ("teaser", "markup"),
    [
        ("From £0.70", offer("0.70", "GBP")),
        ("£0.70 - £0.92", {"@type": "AggregateOffer", "lowPrice": 0.7, "highPrice": 0.92}),
    ],
)
def test_the_first_break_is_the_price_and_not_the_teaser(teaser, markup):
    rows = table(["Quantity", "Price"], ["25+", "£0.92"], ["100+", "£0.81"], ["500+", "£0.70"])
    assert_accepted(read(html(price(teaser) + rows, product(markup))), price="0.92", min_order=25)


def test_breaks_are_those_on_the_basis_of_the_price():
    page = html(table(["Quantity", "Ex VAT", "Inc VAT"], ["5+", "£5.00", "£6.00"], ["10+", "£4.50", "£5.40"]))
    assert read(page).data["tiers"][1] == {"quantity": 10, "price": "5.40", "tax": "included"}
    assert read(page, tax="excluded").data["tiers"][1] == {"quantity": 10, "price": "4.50", "tax": "excluded"}


@pytest.mark.parametrize(
    "rows",
    [
        table(["Age", "Price"], ["3-4", "£15.00"], ["5-6", "£17.00"]),
        table(["Size", "Price"], [10, "£15.00"], [12, "£14.00"]),
    ],
)
def test_sizes_are_no_breaks(rows):
    assert read(html(price("£15.00") + rows)).data["tiers"] is None


@given(
    st.lists(st.integers(1, 50_000), min_size=2, max_size=6, unique=True).map(sorted),
    st.lists(st.integers(1, 99_999), min_size=6, max_size=6, unique=True).map(sorted),
    st.sampled_from(["{:,}+", "from {}", "{} or more", "≥ {}", "{} pcs"]),
)
def test_any_table_of_falling_prices_is_read_whole(quantities, cents, form):
    steps = [(least, f"{each / 100:.2f}") for least, each in zip(quantities, cents[::-1], strict=False)]
    result = read(
        html(table(["Quantity", "Price"], *([form.format(least), f"£{each}"] for least, each in steps)))
    )
    assert breaks(result) == steps
    assert result.data["price"] == steps[0][1]


def test_a_column_of_quantities_may_have_a_shortened_title():
    rows = "<tr><td>1</td><td>64,00 €</td></tr><tr><td>10</td><td>60,00 €</td></tr>"
    result = read(html(f"<table><tr><th>Anz.</th><th>Preis</th></tr>{rows}</table>", lang="de"))
    assert_accepted(result, tiers=[{"quantity": 1, "price": "64.00"}, {"quantity": 10, "price": "60.00"}])


def test_a_buyer_of_net_prices_is_offered_the_net_amount_in_a_doubt():
    page = html(price("£10.00 ex VAT (£12.00 inc. VAT)"), product(offer("9.00", priceCurrency="GBP")))
    result = read(page, tax="excluded")
    assert result.reason == "evidence_mismatch"
    assert [each.value for each in result.candidates["price"]] == ["10.00", "9.00"]
