from datetime import date

from testkit.price_lists import workbook
from tests.lists.files import read, stated

TEXT = {"type": ["string", "null"]}
JOB = {
    "type": "object",
    "properties": {
        "title": {"type": "string"},
        "starts": TEXT | {"format": "date", "title": "Start date"},
        "remote": {"type": ["boolean", "null"]},
        "tags": {"type": ["array", "null"], "items": {"type": "string"}},
        "salary": {"type": ["object", "null"], "properties": {"min": {"type": ["number", "null"]}}},
    },
    "required": ["title"],
}
RECIPE = {"record_schema": JOB}


def test_columns_fill_fields_by_name_by_title_and_by_rule():
    text = "ID;Title;Start date;Remote;Tags;From\n7;Welder;2027-03-01;no;steel|night;41.000\n8;C;;;;1,5\n"

    result = read(text, recipe=RECIPE, columns={"salary.min": "From"})

    assert result.items[0].key == "7"
    assert result.items[0].data == {
        "title": "Welder",
        "starts": "2027-03-01",
        "remote": False,
        "tags": ["steel", "night"],
        "salary": {"min": 41000},
    }


def test_a_cell_that_does_not_fit_holds_only_its_item():
    result = read("title,starts\nWelder,03/04/2027\nCook,2027-03-01\n", recipe=RECIPE)

    assert stated(result, "starts") == {"Welder": "unclear_cell", "Cook": {"starts": "2027-03-01"}}


def test_a_workbooks_date_is_read_as_it_is():
    def edit(book, sheet):
        sheet.write_datetime(1, 1, date(2027, 4, 3), book.add_format({"num_format": "dd/mm/yy"}))

    result = read(workbook(Jobs=[["title", "starts"], ["Cook"]], edit=edit), recipe=RECIPE)

    assert stated(result, "starts") == {"Cook": {"starts": "2027-04-03"}}


def test_a_feeds_items_are_found_by_the_schemas_names():
    feed = {
        "filters": [{"id": n, "name": "Town"} for n in range(5)],
        "jobs": [{"ref": "j1", "title": "Cook", "tags": ["a", "b"], "salary": {"min": 1.299}}],
    }

    assert stated(read(feed, recipe=RECIPE), "tags", "salary") == {
        "j1": {"tags": ["a", "b"], "salary": {"min": 1.299}}
    }


def test_a_table_with_none_of_the_fields_names_its_columns():
    assert "'Town', 'County'" in read("Town,County\nLeeds,Yorks\n", recipe=RECIPE).detail


def test_an_extra_field_is_read_beside_the_products():
    recipe = {"extra_fields": {"material": {"labels": ["Werkstoff"]}}}

    result = read("SKU;Name;Werkstoff;Preis\nA1;Hahn;Messing;2,00\n", recipe=recipe)

    assert stated(result, "price", "material") == {"A1": {"price": "2.00", "material": "Messing"}}


def test_the_product_mapper_fills_the_fields_that_bear_its_names():
    fields = {"name": TEXT, "price": {"type": "number"}, "werkstoff": TEXT}
    recipe = {"record_schema": {"type": "object", "properties": fields}, "mapper": "product"}

    result = read("Art.-Nr.;Bezeichnung;Werkstoff;Preis\nA1;Hahn;Messing;2,50\n", recipe=recipe)

    assert result.items[0].data == {"name": "Hahn", "price": 2.5, "werkstoff": "Messing"}


def test_the_product_mapper_for_single_fields_reads_a_lists_prices():
    schema = {"type": "object", "properties": dict.fromkeys(("name", "price", "currency"), TEXT)}
    fields = {name: {"mapper": "product"} for name in ("price", "currency")}

    result = read("SKU,Name,Price\nA1,Elbow,£1.50\n", recipe={"record_schema": schema, "fields": fields})

    assert result.items[0].data == {"name": "Elbow", "price": "1.50", "currency": "GBP"}


def test_a_headings_scale_counts_for_a_number():
    result = read("title,From (£000)\nWelder,41.5\n", recipe=RECIPE, columns={"salary.min": "From (£000)"})

    assert result.items[0].data["salary"] == {"min": 41500}
