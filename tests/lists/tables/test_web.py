from tests.lists.files import prices, read, stated

URL = "https://shop.example/price-list"
TABLE = """<table><tr><th>Code<th>Product<th>Size<th>Price
<tr><td colspan=4>Elbows
<tr><td>E-15<td rowspan=2><a href="/p/elbow">Elbow</a><td>15 mm<td><del>£2.00</del> £1.20
<tr><td>E-22<td>22 mm<td>£1<sup>90</sup>
<tr hidden><td>E-28<td>Old elbow<td>28 mm<td>£3.00</table>"""


def _page(content):
    return (
        f"<!doctype html><html lang=en><title>Fittings</title><main><h1>Fittings</h1>{content}</main></html>"
    )


def test_a_plain_table_is_the_pages_list():
    result = read(_page(TABLE + "<p>All prices include VAT.</p>"), URL)

    assert prices(result) == {"E-15": "1.20", "E-22": "1.90"}
    assert stated(result, "name", "tax")["E-22"] == {"name": "Elbow", "tax": "included"}
    assert result.items[0].data["url"] == "https://shop.example/p/elbow"


def test_a_table_saved_under_a_workbooks_name_is_read():
    assert len(read(TABLE, "prices.xls", content_type="application/vnd.ms-excel").items) == 2


def test_an_articles_comparison_is_no_list():
    table = "<table><tr><th>Product<th>Price<tr><td>Red kettle<td>£20.00<tr><td>Blue kettle<td>£30.00</table>"
    prose = "<p>We boiled water in each of them for a month, and this is what we found out.</p>" * 20

    assert read(_page(prose + table), URL).items == []
