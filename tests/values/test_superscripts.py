"""Digits off the line keep their meaning for every reader."""

import json

import pytest

from sitefacts.documents.reader import read_document
from sitefacts.extraction.extractor import extract
from sitefacts.html.page import Page
from sitefacts.search.citations import quote_found
from sitefacts.search.terms import stems
from tests.extraction.pages import MODEL, NUMBER, TEXT, URL, page, read_field, recipe
from tests.extraction.product.shop import html

_PDF = b"""%%PDF-1.4
1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj
2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj
3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R
/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>endobj
4 0 obj<</Length %d>>stream
%b
endstream endobj
trailer<</Root 1 0 R>>"""

RAISED = [
    ("Rated for 10", "6", " cycles", "Rated for 10⁶ cycles"),
    ("Rated for 10", "12", " cycles", "Rated for 10¹² cycles"),
    ("A leak of 10", "-3", " litres", "A leak of 10⁻³ litres"),
    ("It costs $25", "1", " to fit", "It costs $25¹ to fit"),
    ("It costs $25.50", "12", " to fit", "It costs $25.50¹² to fit"),
    ("It costs $64", "99", " to fit", "It costs $64.99 to fit"),
    ("It costs 64", "99", " EUR", "It costs 64.99 EUR"),
]


@pytest.mark.parametrize(("before", "raised", "after", "wanted"), RAISED)
def test_pages_and_pdfs_spell_raised_digits_alike(before, raised, after, wanted):
    written = f"<p class=v>{before}<sup>{raised}</sup>{after}</p>"
    assert read_field(TEXT, written).data["value"] == wanted
    assert wanted in read_document(Page(page(written), URL, "text/html")).markdown

    drawing = f"BT/F 11 Tf 72 700 Td({before})Tj/F 7 Tf 4 Ts({raised})Tj/F 11 Tf 0 Ts({after})Tj ET".encode()
    printed = read_document(Page(_PDF % (len(drawing), drawing), "seal.pdf"))
    assert printed.markdown.split() == wanted.split()


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("$25<sup><a href=#n>1</a></sup>", 25),
        ("$25<sup>2</sup>", 25),
        ("$25.<sup>1</sup>", 25),
        ("64<sup>99</sup>", 64.99),
        ("1<sup>1</sup>&frasl;<sub>2</sub> inch", 1.5),
        ("€25 m<sup>2</sup>", 25),
        ("€1.2bn<sup>2</sup>", 1_200_000_000),
        ("49€<sup>99</sup>", 49.99),
        ("10<sup>6</sup>", None),
        ("10<sup>12</sup>", None),
        ("10<sup>2.5</sup>", None),
        ("2 × 10<sup>6</sup>", None),
        ("101<sub>2</sub>", None),
    ],
)
def test_a_rule_reads_the_number_or_holds_it(written, value):
    result = read_field(NUMBER, f"<p class=v>{written}</p>")
    assert result.data["value"] == value
    assert result.outcome == ("accepted" if value else "review")


def test_a_note_is_no_part_of_a_price_in_microdata():
    shown = """<div itemscope itemtype=https://schema.org/Offer>
        <p class=price itemprop=price>$25<sup>1</sup></p></div><p>SKU: L-100</p>"""
    result = extract(html(shown).encode(), URL)
    assert result.outcome == "accepted"
    assert result.data["price"] == "25"


@pytest.mark.parametrize(("value", "quote"), [(106, "Cycles: 106"), (10, "Cycles: 10"), (106, "Cycles: 10⁶")])
def test_a_model_may_not_flatten_a_power(value, quote):
    rules = recipe({"cycles": NUMBER}, mapper="model", model=MODEL)
    answer = json.dumps({"cycles": {"value": value, "quotes": [quote]}})
    result = extract(page("<p>Cycles: 10<sup>6</sup></p>"), URL, recipe=rules, answer=answer)
    assert result.reason == "evidence_mismatch"


def test_search_and_citations_do_not_flatten_a_power():
    passage = "Rated for 10⁶ cycles at 10⁻³ bar"
    assert quote_found("for 10⁶ cycles", passage)
    assert not quote_found("for 106 cycles", passage)
    assert not quote_found("cycles at 10", passage)
    assert "106" not in stems(passage, "english")


def test_a_pdf_table_that_is_drawn_column_by_column_keeps_its_powers():
    cells = ["(Seal)Tj", "(Cycles)Tj", "(10)Tj/F 7 Tf 4 Ts(6)Tj 0 Ts", "(5)Tj"]
    drawing = "".join(
        f"BT/F 11 Tf {72 + 120 * column} {700 - 20 * row} Td{cell} ET "
        for column, cell in enumerate(cells)
        for row in range(12)
    ).encode()
    assert "Seal Cycles 10⁶ 5\n" in read_document(Page(_PDF % (len(drawing), drawing), "seals.pdf")).markdown
