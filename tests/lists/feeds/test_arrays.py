import pytest

from tests.lists.files import prices, read

HEADER = ["sku", "name", "price", "note"]
ROWS = [["A", "Elbow", 1.25, "new"], ["B", "Tee", "2.50"]]


@pytest.mark.parametrize(
    ("feed", "locator"),
    [
        ([HEADER, *ROWS], "[1].price"),
        ({"range": "A1:D3", "values": [HEADER, *ROWS]}, "values[1].price"),
        ({"columns": HEADER, "data": ROWS}, "data[0].price"),
        ({"result": {"fields": [{"name": name} for name in HEADER], "rows": ROWS}}, "result.rows[0].price"),
    ],
)
def test_rows_that_are_arrays_are_named_by_their_header(feed, locator):
    result = read(feed)

    assert prices(result) == {"A": "1.25", "B": "2.50"}
    assert result.items[0].evidence["price"][0].locator == locator


@pytest.mark.parametrize("feed", [{"data": ROWS}, {"columns": HEADER[1:], "data": ROWS}])
def test_rows_without_a_header_that_fits_are_not_guessed(feed):
    assert read(feed).reason == "nothing_found"
