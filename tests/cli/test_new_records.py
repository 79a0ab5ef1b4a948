"""People read a first record as "new", and programs still read the outcome `changed`."""

from testkit.pages import product_page

PRICES = "SKU,Name,Price (EUR)\nA0,Elbow,8.00\nA1,Tee,16.00\n"


def test_a_first_record_is_new_and_a_later_one_has_changed(desk, site):
    desk.settings()
    site.serve("/a", product_page("10.00"))
    desk.manifest({"a": site.url("/a"), "b": site.url("/b")})
    assert "(1 new, 1 gone)" in desk.type("run sources.json", status=3).stdout

    site.serve("/a", product_page("11.00"))
    site.serve("/b", product_page("20.00", sku="B"))
    (summary,) = desk.json("run --refresh")
    assert summary["outcomes"]["changed"] == 2
    assert summary["new"] == 1
    assert "(1 new, 1 changed)" in desk.type("status").stdout
    assert [line.split()[1] for line in desk.type("history a").stdout.splitlines()[1:]] == ["new", "changed"]
    assert [each["outcome"] for each in desk.json("history a")] == ["changed", "changed"]
    attempts = desk.type("explain a").stdout.partition("Recent attempts:\n")[2]
    assert [line.split()[1] for line in attempts.splitlines()] == ["changed", "new"]


def test_a_lists_new_items_are_counted_apart_from_its_changed_ones(desk):
    prices = desk.folder / "prices.csv"
    prices.write_text(PRICES)
    assert "(2 new)" in desk.type("add prices.csv").stdout

    prices.write_text(PRICES.replace("8.00", "9.00") + "A2,Cap,4.00\n")
    assert "(1 new, 1 changed, 1 unchanged)" in desk.type("run --refresh").stdout
    assert "new at 4.00 EUR" in desk.type("changes").stdout


def test_a_net_price_that_is_the_price_is_told_once(desk):
    prices, net = desk.folder / "prices.csv", PRICES.replace("Price", "Net price")
    prices.write_text(net)
    desk.type("add prices.csv")
    prices.write_text(net.replace("8.00", "9.00"))
    desk.type("run --refresh")

    lines, shown = desk.json("changes"), desk.type("changes")

    assert [line["field"] for line in lines] == ["price", "price_net"]
    assert shown.stdout.count("8.00 -> 9.00") == 1
    assert lines[-1]["cursor"] in shown.stderr
    assert "price_net: 8.00 -> 9.00" in desk.type("changes --field price_net").stdout
