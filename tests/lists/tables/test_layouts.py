import gzip
import tomllib
from decimal import Decimal
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sitefacts.extraction.fields.schemas import check_shape
from sitefacts.html.page import Page
from sitefacts.lists.reader import read_list
from sitefacts.settings.lists import ListRules
from sitefacts.settings.rules import Recipe
from testkit.price_lists import workbook
from tests.lists.files import prices, read, stated

CASES = tomllib.loads(Path(__file__).with_name("layouts.toml").read_text("utf-8"))["case"]
PLAIN = "SKU;Name;Price\nA1;Größe;1,50\nA2;Rohr für Öl;2,00\nA3;Hahn;3,25\nA4;Düse;14,75\n"


def _values(item, expected):
    if item.reason:
        return item.reason
    data = {
        k: v for k, v in item.data.items() if v is not None and (k not in ("name", "sku") or k in expected)
    }
    return data | ({"tiers": [[t["quantity"], t["price"]] for t in data["tiers"]]} if "tiers" in data else {})


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_a_layout_gives_its_items_or_its_question(case):
    result = read(case["text"], recipe=case.get("recipe"), **case.get("rules", {}))

    expected = case.get("items", {})
    assert {item.key: _values(item, expected.get(item.key, ())) for item in result.items} == expected
    assert list(result.columns) == case.get("asks", [])
    for item in result.items:
        if item.outcome == "accepted":
            assert check_shape(item.data) is None
            assert set(item.evidence) == {name for name, value in item.data.items() if value is not None}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_each_encoding_gives_the_same_names(encoding):
    assert stated(read(PLAIN.encode(encoding)), "name")["A2"] == {"name": "Rohr für Öl"}


def test_a_header_far_down_changes_the_columns():
    rows = "".join(f"A{n},Pump,3.50,9.00\n" for n in range(80))

    result = read(f"Code,Name,Weight,Price\n{rows}Code,Name,Price,Length\nB1,Hose,2.00,25.00\n")

    assert prices(result)["B1"] == "2.00"


def test_gzip_is_unpacked_unless_it_is_cut_short():
    packed = gzip.compress(PLAIN.encode())

    assert len(read(packed).items) == 4
    assert read(packed[:-9]).reason == "list_unreadable"


def test_evidence_names_the_line_and_the_column():
    [evidence] = read(PLAIN).items[1].evidence["price"]

    assert evidence.locator == "line 3, Price"
    assert evidence.quote == "2,00"


def _digests(text):
    entries = read_list(Page(text.encode(), "prices.csv"), Recipe(), ListRules()).entries
    return {entry.key: entry.digest for entry in entries}


def test_a_digest_leaves_out_the_place_and_unused_columns():
    assert _digests("Price,SKU,Name,Seen\n2.00,B,Hose,May\n1.00,A,Tap,May\n") == _digests(
        "Prices\nSKU,Name,Price,Seen\nA,Tap,1.00,June\nB,Hose,2.00,June\n"
    )


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("SKU,Name,Price\nA,Tap,1.00\n", "SKU,Name,Price\nA,Tap,1.10\n"),
        ("Prices in EUR\nSKU,Name,Price\nA,Tap,1.00\n", "Prices in GBP\nSKU,Name,Price\nA,Tap,1.00\n"),
        ("SKU,Name,Price\nA,Tap,1.00\n", "SKU,Name,Price per 100\nA,Tap,1.00\n"),
        ("SKU;Name;Price\nA;Tap;1.299\nB;Cap;1.50\n", "SKU;Name;Price\nA;Tap;1.299\nB;Cap;1,50\n"),
    ],
)
def test_a_digest_changes_with_all_that_the_values_come_from(before, after):
    assert _digests(before)["A"] != _digests(after)["A"]


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (b"", "retrieval_empty"),
        (b"SKU,Name,Price\n", "nothing_found"),
        (b"Service unavailable", "nothing_found"),
        (b"First name,City\nAnn,Leeds\nBob,York\n", "nothing_found"),
        (b'SKU,Name,Price\nA1,Pump,9.00\nA2,"Hose, lo', "list_unreadable"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "unsupported_content"),
        (b"a,b\n" * 500_001, "too_large"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_is_no_whole_list_is_refused(body, reason):
    assert read(body).reason == reason


@pytest.mark.parametrize("lost", [6, 8, 12, 13])
def test_a_last_line_that_breaks_off_refuses_the_file(lost):
    assert read(PLAIN[:-lost]).reason == "truncated_body"


@pytest.mark.parametrize("lost", [2, 3, 4])
def test_a_last_amount_that_may_be_cut_holds_only_its_own_item(lost):
    assert prices(read(PLAIN[:-lost])) == {"A1": "1.50", "A2": "2.00", "A3": "3.25", "A4": "ambiguous_price"}


@pytest.mark.parametrize("end", ["", "\nPrices exclude VAT", "\nTotal;21,50", "\nEND", "\nThanks"])
def test_a_whole_file_needs_no_last_line_end(end):
    assert len(read(PLAIN.rstrip() + end).items) == 4


def test_an_error_page_under_a_files_name_gives_no_items():
    result = read("<html><title>404 Not Found</title><h1>Not Found</h1></html>", content_type="text/csv")

    assert result.reason == "soft_404"


@pytest.mark.parametrize("rules", [{"columns": {"sku": "Nr"}}, {"columns": {"price": "Net"}}, {"key": "Nr"}])
def test_a_rule_that_matches_nothing_names_the_columns(rules):
    result = read(PLAIN, **rules)

    assert result.items == []
    assert "'SKU', 'Name', 'Price'" in result.detail


@given(
    cents=st.lists(st.integers(1, 10**9), min_size=1, max_size=6),
    marks=st.sampled_from([".,", ",.", " ,", "'."]),
    delimiter=st.sampled_from(";\t|"),
    sign=st.sampled_from(["{}", "€{}", "{} €", "EUR {}"]),
)
def test_amounts_are_read_as_written_in_any_notation(cents, marks, delimiter, sign):
    amounts = [Decimal(each).scaleb(-2) for each in cents]
    written = [sign.format(f"{amount:,}".translate(str.maketrans(",.", marks))) for amount in amounts]
    rows = [("SKU", "Name", "Price"), *((f"A{n}", "Pump", text) for n, text in enumerate(written))]

    result = read("".join(delimiter.join(row) + "\r\n" for row in rows))

    assert list(prices(result).values()) == list(map(str, amounts))


CELLS = [
    "",
    "SKU",
    "Name",
    "Price",
    "10+",
    "PE",
    "net",
    "Total",
    "A1",
    "1,5",
    "1.299",
    "0",
    "€",
    "²",
    "9" * 40,
    "ab",
]


@given(st.lists(st.lists(st.sampled_from(CELLS), max_size=5), max_size=6))
def test_any_grid_gives_valid_items_or_a_reason(rows):
    result = read("".join(";".join(row) + "\n" for row in rows))

    assert result.items or result.reason
    assert not any(check_shape(item.data) for item in result.items if item.outcome == "accepted")


@pytest.mark.parametrize(
    ("heading", "basis"),
    [
        ("Price per dozen", {"price_quantity": 12}),
        ("Price/C", {"price_quantity": 100}),
        ("Preis je Hundert", {"price_quantity": 100}),
        ("Price per 1,000", {"price_quantity": 1000}),
        ("Prix au mille", {"price_quantity": 1000}),
        ("Price per box of 50", {"price_quantity": 50}),
        ("Price per pair", {"unit": "pair"}),
        ("Preis je 100 g", {"unit": "100 g"}),
        ("Precio a 30 días", {}),
        ("Preis o. MwSt.", {"tax": "excluded"}),
        ("Price w/o VAT", {"tax": "excluded"}),
        ("Preis (MwSt. nicht enthalten)", {"tax": "excluded"}),
    ],
)
def test_a_heading_gives_the_basis_in_the_words_of_a_products_page(heading, basis):
    result = read(f"SKU;Name;{heading}\nA1;Elbow;10.00\n")

    assert stated(result, "price", "price_quantity", "unit", "tax") == {"A1": {"price": "10.00"} | basis}


def test_a_round_price_far_up_shows_that_the_last_one_is_not_cut():
    rows = "".join(f"B{n},Pump,3.99\n" for n in range(40))

    assert prices(read(f"SKU,Name,Price\nA1,Cap,2\n{rows}C1,Hose,25"))["C1"] == "25"
    assert prices(read(f"SKU,Name,Price\n{rows}C1,Hose,25"))["C1"] == "ambiguous_price"


def test_cells_may_be_padded_with_nuls():
    assert stated(read("SKU,Name,Price\nA1,Cap\0\0\0,2.50\0\n"), "name", "price") == {
        "A1": {"name": "Cap", "price": "2.50"}
    }


@pytest.mark.parametrize(
    ("title", "heading", "price"),
    [
        *(("", each, "12500") for each in ("Price (£000)", "Price £'000", "Price ($000s)", "Price '000")),
        *(("", each, "12500") for each in ("Price (k€)", "Price £k", "Preis in T€", "Preis (TEUR)")),
        *(("", each, "12500") for each in ("Preis in Tsd. EUR", "Preis in 1.000 €", "Price (thousands)")),
        *(("", each, "12500") for each in ("Prijs (x € 1.000)", "価格(千円)", "Giá (nghìn đồng)")),
        *(("", each, "12500000") for each in ("Price (£m)", "Preis in Mio. €", "Price, USD million")),
        ("", "価格(万円)", "125000"),
        ("All prices in £000", "Price", "12500"),
        ("Figures in thousands of EUR", "Price", "12500"),
        ("Prices in pence", "Price", "0.125"),
        ("", "Price (EUR m)", "ambiguous_price"),
        *(("", each, "12.5") for each in ("Price per 1,000", "Price £/000", "Price per '000", "Price (£/m)")),
        *(("", each, "12.5") for each in ("Price per thousand", "Prix le mille", "Price K", "Price € m²")),
        ("Prices for orders over £5k", "Price", "12.5"),
        ("Prices for orders over £1,000", "Price", "12.5"),
        ("Price list: over a million parts", "Price", "12.5"),
    ],
)
def test_a_scale_in_a_heading_or_a_title_counts(title, heading, price):
    assert prices(read(f"{title}\nSKU;Name;{heading}\nA1;Lathe;12.5\n")) == {"A1": price}


def test_a_scale_is_no_quantity():
    assert stated(
        read("SKU;Name;Preis in 1.000 €\nA1;Lathe;12\n"), "price_quantity", "tiers", "currency"
    ) == {"A1": {"currency": "EUR"}}


def test_a_workbooks_number_under_a_scale_may_be_whole_already():
    [item] = read(workbook(Prices=[["SKU", "Name", "Price (£000)"], ["A1", "Lathe", 12.5]])).items
    assert item.reason == "ambiguous_price"
    assert [Decimal(each.value) for each in item.candidates["price"]] == [12500, Decimal("12.5")]


@pytest.mark.parametrize("letter", ["Ł", "Ј"])
def test_a_pound_sign_that_a_short_files_encoding_has_garbled_gives_no_wrong_value(letter):
    assert prices(read(f"SKU,Name,Price\nA1,Cap,{letter}1.20\n")).get("A1") == "ambiguous_price"
    assert stated(read(f"SKU,Name,Price ({letter}000)\nA1,Lathe,12\n"), "price", "currency") == {
        "A1": {"price": "12000"}
    }


@pytest.mark.parametrize(("code", "price"), [("AC-1", "1200"), ("AC-1", ""), ("Elbow", "1200")])
def test_a_first_item_with_no_decimals_is_no_second_row_of_the_header(code, price):
    text = f"sku,name,brand,price,currency,stock\n{code},Elbow,Acme,{price},EUR,0\nAC-2,Tee,Acme,137,EUR,1\n"
    entries = list(read_list(Page(text.encode(), "prices.csv"), Recipe(), ListRules()).entries)
    last = entries[-1].read().data
    assert (last["brand"], last["currency"]) == ("Acme", "EUR")
    assert entries[0].key == code or not price
