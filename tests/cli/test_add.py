import pytest

from sitefacts import BadInput, open_dataset
from sitefacts.api.adding import Plan
from testkit import shops

PRICES = "SKU,Name,Price (EUR)\nA-1,Elbow,1.50\nA-2,Tee,2.50\n"
UNCLEAR = "SKU,Name,Price A (EUR),Price B (EUR)\nA-1,Elbow,1.50,1.40\nA-2,Tee,2.50,2.40\n"


@pytest.fixture(autouse=True)
def quick(desk):
    desk.settings()


def ids():
    return [record["id"] for record in open_dataset().records()]


def test_a_shopify_shop_gives_1800_variants_with_their_currency_in_at_most_20_requests(desk, site):
    shops.serve_shopify(site, products=1800, variants=1)
    desk.type(f"add 127.0.0.1:{site.port} --id shop")
    records = list(open_dataset().records())
    assert len(records) == 1800
    assert {record["data"]["currency"] for record in records} == {"EUR"}
    assert {record["listed_by"] for record in records} == {"shop"}
    assert len(site.requests) <= 20


def test_a_dry_run_shows_a_sample_and_the_cost_and_makes_no_store(desk, site):
    shops.serve_shopify(site, products=600, variants=3)
    output = desk.type(f"add {site.url()} --dry-run").stdout
    assert "About 1,800 records" in output
    assert "A refresh takes about 6 requests" in output
    assert "Valve 0  15 mm    1.50   EUR" in output
    assert not desk.store.exists()


def test_one_failure_stops_no_other_and_sets_the_exit_status(desk, site):
    (desk.folder / "Acme 2027.csv").write_text(PRICES)
    lines = desk.json(f"add {site.url('/gone')} missing.xlsx 'Acme 2027.csv'", 3)
    assert [line.get("reason") for line in lines[:3]] == ["not_found", "bad_input", None]
    assert ids() == ["acme-2027/A-1", "acme-2027/A-2"]


def test_bad_input_alone_changes_nothing(desk):
    assert "no such file" in desk.type("add prices.xlsx", 2).stderr
    assert "one address" in desk.type("add a.csv b.csv --id x", 2).stderr
    assert not desk.store.exists()


def test_a_file_that_is_added_again_is_read_again_under_the_id_that_it_has(desk):
    (desk.folder / "prices.csv").write_text(PRICES)
    desk.type("add prices.csv --id acme")
    (desk.folder / "prices.csv").write_text(PRICES.replace("1.50", "1.60"))
    assert "Nothing is added twice" in desk.type("add prices.csv").stdout
    assert ids() == ["acme/A-1", "acme/A-2"]
    assert open_dataset().record("acme/A-1")["data"]["price"] == "1.60"


def test_the_command_that_is_shown_answers_a_lists_question(desk):
    (desk.folder / "prices.csv").write_text(UNCLEAR)
    output = desk.type("add prices.csv", 3).stdout
    assert "Price B (EUR)" in output
    [line] = [line for line in output.splitlines() if "review accept" in line]
    desk.type(line.partition("sitefacts ")[2].replace(" N", " 1"))
    assert ids() == ["prices/A-1", "prices/A-2"]


def test_documents_make_a_new_dataset_one_of_documents(desk, monkeypatch):
    monkeypatch.setattr("sitefacts.api.adding.can_search", lambda: False)
    (desk.folder / "returns.md").write_text("# Returns\n\nSend it back within thirty days.\n")
    desk.type("add returns.md")
    desk.type("run --refresh")
    assert open_dataset().record("returns")["data"]["title"] == "Returns"


def test_a_plan_outlives_json_and_can_be_started(desk, site):
    site.serve("/valve", shops.product(1))
    dataset = open_dataset()
    plan = Plan.model_validate_json(dataset.plan(site.url("/valve"), id="valve").model_dump_json())
    assert dataset.start_adding(plan).wait().whole
    assert dataset.record("valve")["data"]["price"] == "11.50"


def test_a_program_hears_of_an_address_that_cannot_be_added(site):
    with pytest.raises(BadInput, match="not_found"):
        open_dataset().add(site.url("/gone"))


def test_run_points_to_add(desk):
    (desk.folder / "prices.csv").write_text(PRICES)
    assert "sitefacts add https://shop.example/c" in desk.type("run https://shop.example/c", 2).stderr
    assert "sitefacts add prices.csv" in desk.type("run prices.csv", 2).stderr


def test_a_run_that_meets_a_category_points_to_add(desk, site):
    site.serve("/c/valves", shops.category(range(6)))
    desk.manifest({"valves": site.url("/c/valves")})
    assert "sitefacts add ADDRESS" in desk.type("run sources.json", 3).stdout
