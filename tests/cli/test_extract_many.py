import json

PRICES = "SKU,Name,List,Dealer\nA1,Pump,10.00,6.00\nA2,Hose,2.00,1.20\n"


def test_a_file_is_asked_about_and_then_read_by_its_lists_rules(desk):
    (desk.folder / "prices.csv").write_text(PRICES)
    desk.settings('[datasets.default.lists.acme]\ncolumns = { price = "Dealer" }\n')

    asked = desk.type("extract prices.csv --many", status=3)
    shown = desk.type("extract prices.csv --many --id acme")

    assert "Dealer: 6.00, 1.20" in asked.stderr
    assert shown.stdout.splitlines()[1].split() == ["A1", "Pump", "6.00"]
    assert not desk.store.exists()


def test_a_shopify_feed_is_fetched_with_its_currency(desk, site):
    product = {"title": "Mug", "handle": "mug", "variants": [{"id": 11, "price": "9.00"}]}
    site.serve("/products.json", json.dumps({"products": [product]}))
    site.serve("/meta.json", '{"currency": "CAD"}')
    desk.settings()

    [item] = desk.json(f"extract {site.url('/products.json')} --many")

    assert item["key"] == "11"
    assert item["data"]["currency"] == "CAD"
