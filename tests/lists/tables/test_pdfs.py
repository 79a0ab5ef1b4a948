import pytest

from testkit.price_lists import pdf
from tests.lists.files import prices, read, stated

HEADER = {40: "Code", 110: "Description", 330: "Pack", 400: "Price (GBP)"}


def _row(code, name, price):
    return {40: code, 110: name, 335: "10", 450 - 5.56 * len(price): price}


FIRST = [
    (40, {40: "Acme price list. All prices exclude VAT"}),
    (80, HEADER),
    (100, {40: "Elbows"}),
    (120, _row("E-15", "Elbow 15 mm", "1.20")),
    (140, _row("E-22", "Elbow 22 mm with a drain cock and a", "1,113.00")),
    (152, {110: "Chrome Cap"}),
    (172, _row("E-28", "Elbow 28 mm", "POA")),
    (192, _row("E-35", "Elbow 35 mm", "4.00")),
    (800, {40: "Acme Ltd", 110: "Page 1 of", 440: "2"}),
]
SECOND = [(60, _row("T-15", "Tee 15 mm", "2.10")), (800, {40: "Acme Ltd", 110: "Page 2 of", 440: "2"})]


@pytest.mark.parametrize("is_turned", [False, True])
def test_a_table_runs_on_over_pages_without_their_footers(is_turned):
    result = read(pdf(FIRST, SECOND, is_turned=is_turned))

    assert prices(result) == {
        "E-15": "1.20",
        "E-22": "1113.00",
        "E-28": "on_request",
        "E-35": "4.00",
        "T-15": "2.10",
    }
    assert result.items[1].data["name"] == "Elbow 22 mm with a drain cock and a Chrome Cap"
    assert stated(result, "currency", "tax")["T-15"] == {"currency": "GBP", "tax": "excluded"}
    assert result.items[4].evidence["price"][0].locator == "page 2, line 1, Price (GBP)"


def test_a_number_in_the_letterfoot_is_no_price():
    foot = (780, {40: "Acme Ltd", 110: "Registered in Leeds", 410: "12345"})

    assert prices(read(pdf([(80, HEADER), (100, _row("E-15", "Elbow", "1.20")), foot]))) == {"E-15": "1.20"}


def test_an_empty_cell_does_not_shift_the_others():
    header = {40: "Art.-Nr.", 110: "Bezeichnung", 300: "ab 1", 360: "ab 10", 420: "ab 100"}
    rows = [
        (100, {40: "K1", 110: "Karton", 300: "1,00", 360: "0,90", 420: "0,80"}),
        (115, {40: "K2", 110: "Beutel", 360: "0,50", 420: "0,40"}),
    ]

    assert stated(read(pdf([(80, header), *rows])), "price", "min_order")["K2"] == {
        "price": "0.50",
        "min_order": 10,
    }


def test_a_header_of_two_lines_is_one():
    lines = [
        (68, {300: "Price", 380: "Price"}),
        (80, {40: "Code", 110: "Name", 300: "excl. VAT", 380: "incl. VAT"}),
        (100, {40: "K1", 110: "Box", 305: "10.00", 385: "12.00"}),
    ]

    assert stated(read(pdf(lines)), "price", "price_net") == {"K1": {"price": "12.00", "price_net": "10.00"}}


def test_two_lists_side_by_side_with_leaders_and_no_header():
    lines = [
        (40, {40: "A call-out costs $40 on weekdays, and more at night."}),
        (80, {40: "Oil change" + "." * 30 + "$45", 320: "Tyre swap", 500: "$1,200"}),
        (95, {40: "Wash", 170: "$", 190: "9.50"}),
    ]

    assert prices(read(pdf(lines))) == {"Oil change": "45", "Tyre swap": "1200", "Wash": "9.50"}


def test_columns_one_space_apart_in_a_typewriters_type():
    texts = [
        "ITEM  DESCRIPTION        WGT  PRICE",
        "10001 HEX BOLT ZINC 10 3.000   4.70",
        "10002 WASHER M8        2.000 120.34",
        "10003 ANCHOR SLEEVE 12 1.000   0.00",
    ]
    result = read(pdf([(80 + 12 * n, {40: text}) for n, text in enumerate(texts)], font="Courier"))

    assert prices(result) == {"10001": "4.70", "10002": "120.34", "10003": "price_missing"}
    assert result.items[0].data["name"] == "HEX BOLT ZINC 10"


def test_a_table_of_measurements_gives_no_prices():
    rows = [(80 + 15 * n, {40: name, 200: f"{n}.25"}) for n, name in enumerate(["Oak", "Ash", "Elm"], 1)]

    assert read(pdf([(80, {40: "Wood", 200: "Density"}), *rows])).items == []


@pytest.mark.parametrize(
    ("body", "reason"),
    [(pdf(FIRST)[:-300], "truncated_body"), (pdf([]), "nothing_found")],
    ids=["cut", "blank"],
)
def test_a_pdf_that_is_cut_short_or_has_no_text_is_refused(body, reason):
    assert read(body).reason == reason
