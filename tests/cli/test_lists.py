"""A price list, from its question to its export."""

import csv
import io

from tests.pipeline.lists.test_review import TWO_PRICES


def test_one_answer_brings_a_price_lists_records(desk):
    (desk.folder / "prices.csv").write_text(TWO_PRICES)
    (desk.folder / "sources.csv").write_text("id,file,many\nacme,prices.csv,yes\n")
    desk.type("run sources.csv", status=3)
    [group] = desk.json("review list")
    listed = desk.type(f"review list {group['group']}").output
    assert "16.00" in listed
    assert "review accept acme --set price=COLUMN" in listed

    assert "2 new" in desk.type("review accept acme --set 'price=Price B'").output
    rows = csv.DictReader(io.StringIO(desk.type("export --format csv").stdout))
    assert {(row["id"], row["price"], row["listed_by"]) for row in rows} == {
        ("acme/A0", "8.00", "acme"),
        ("acme/A1", "16.00", "acme"),
    }
    assert "2 items" in desk.type("status").output
    assert "2 items" in desk.type("explain acme").output

    desk.type("review undo")
    assert [each["reason"] for each in desk.json("review list")] == ["ambiguous_column"]
