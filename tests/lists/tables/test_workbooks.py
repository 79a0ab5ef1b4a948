import io
import zipfile
from datetime import date

import pytest

from testkit.price_lists import workbook
from tests.lists.files import prices, read, stated

HEADER = ["SKU", "Name", "Price"]
PUMPS = [HEADER, ["A1", "Pump", 9.5]]


def test_numbers_and_texts_are_read_without_float_noise():
    rows = [HEADER, [4711, "Pump", 0.1 + 0.2], ["0815", "Hose", "1.234,50"], ["C", "Tap", 1.299]]

    assert prices(read(workbook(Prices=rows))) == {"4711": "0.30", "0815": "1234.50", "C": "1.299"}


def test_a_number_format_gives_leading_zeros_and_the_currency():
    def edit(book, sheet):
        sheet.write(1, 0, 120, book.add_format({"num_format": "00000"}))
        sheet.write(1, 2, 9.5, book.add_format({"num_format": "#,##0.00\\ [$€-407]"}))

    result = read(workbook(Prices=PUMPS, edit=edit))

    assert stated(result, "price", "currency") == {"00120": {"price": "9.50", "currency": "EUR"}}


def test_a_price_that_has_become_a_date_is_held():
    def edit(book, sheet):
        sheet.write_datetime(2, 2, date(2027, 5, 1), book.add_format({"num_format": "d.m"}))

    assert prices(read(workbook(Prices=[*PUMPS, ["A2", "Hose"]], edit=edit)))["A2"] == "ambiguous_price"


def test_an_error_in_a_cell_holds_only_its_item():
    def edit(_, sheet):
        sheet.write_formula(2, 2, "=1/0", None, "#DIV/0!")

    result = read(workbook(Prices=[*PUMPS, ["A2", "Hose"]], edit=edit))

    assert prices(result) == {"A1": "9.50", "A2": "ambiguous_price"}


def test_the_xml_of_excel_2003_is_a_workbook():
    text = '<Cell><Data ss:Type="String">{}</Data></Cell>'.format
    body = f"""<?xml version="1.0"?><Workbook xmlns:ss="s"><Worksheet ss:Name="P"><Table>
    <Row>{"".join(map(text, HEADER))}</Row>
    <Row ss:Index="4"><Cell/>{text("Pump")}<Cell ss:Index="3"><Data ss:Type="Number">1.299</Data></Cell></Row>
    </Table></Worksheet></Workbook>"""

    result = read(body, "prices.xls")

    assert prices(result) == {"Pump": "1.299"}
    assert result.items[0].evidence["price"][0].locator == "P!C4"


def test_merged_cells_serve_every_row_and_column_that_they_cover():
    def edit(_, sheet):
        sheet.merge_range("B1:E1", "Price list in CHF")
        sheet.merge_range("B3:B4", "SKU")
        sheet.merge_range("C3:C4", "Name")
        sheet.merge_range("D3:E3", "Price")
        sheet.merge_range("C5:C6", "Elbow")

    rows = [[], [], [], ["", "", "", "net", "gross"], ["", "A1", "", 10, 10.81], ["", "A2", "", 20, 21.62]]
    item = read(workbook(Prices=rows, edit=edit)).items[1]

    assert item.data["name"] == "Elbow"
    assert item.data["price_net"] == "20"
    assert item.data["currency"] == "CHF"
    assert item.evidence["price"][0].locator == "Prices!E6"


SHEETS = {
    "Old": [HEADER, ["A1", "Pump", 7]],
    "Cover": [["Acme Ltd"], ["Phone", 5551234]],
    "Pumps": PUMPS,
    "Hoses": [["Name", "Net price", "Code"], ["Hose", 2, "B1"]],
    "Weights": [["SKU", "Name", "Kg"], ["A1", "Pump", 3.5]],
}


def _hide_first(book, sheet):
    book.worksheets()[1].activate()
    sheet.hide()


def test_every_visible_sheet_with_prices_is_read():
    assert prices(read(workbook(**SHEETS, edit=_hide_first))) == {"A1": "9.50", "B1": "2"}


def test_a_rule_picks_one_sheet_and_a_column_by_its_letter():
    assert prices(read(workbook(**SHEETS), items="weights", columns={"price": "C"})) == {"A1": "3.50"}


def test_a_missing_sheet_is_told_with_those_that_are_there():
    assert "'Pumps', 'Hoses'" in read(workbook(**SHEETS), items="Taps").detail


def test_a_sheet_without_the_chosen_column_does_not_give_the_rejected_one():
    body = workbook(A=[["SKU", "List", "Dealer"], ["A1", 10, 6]], B=[["SKU", "List"], ["B1", 20]])

    assert prices(read(body, columns={"price": "Dealer"})) == {"A1": "6", "B1": "ambiguous_price"}


def test_a_workbook_that_is_cut_short_is_refused():
    assert read(workbook(Prices=PUMPS)[:-200]).reason == "list_unreadable"


def _padded():
    file = io.BytesIO(workbook(Prices=PUMPS))
    with zipfile.ZipFile(file, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet2.xml", b" " * 20 * 2**20)
    return file.getvalue()


@pytest.mark.parametrize(
    "bomb",
    [
        _padded,
        lambda: workbook(Prices=PUMPS, edit=lambda _, sheet: sheet.write("XFD1048576", 1)),
        lambda: workbook(
            Prices=PUMPS, edit=lambda _, sheet: sheet.write_column("D1", ["x" * 32_000] * 17_000)
        ),
    ],
    ids=["padding", "far-cell", "shared-text"],
)
def test_a_small_workbook_that_would_fill_the_memory_is_refused(bomb):
    assert read(bomb()).reason == "too_large"
