"""From a manifest to records, through the command line and the Python API."""

import json
import shlex
import signal
from urllib.parse import urlsplit

import pytest

import sitefacts
from sitefacts.cli import COMMANDS
from testkit.pages import product_page


def test_a_manifest_becomes_records_with_history_and_evidence(desk, site):
    site.serve("/valve", product_page("89.00"))
    desk.settings()
    desk.manifest({"007": site.url("/valve"), "lost": site.url("/lost")})
    summary = desk.json("run sources.json", status=3)[-1]
    assert (summary["finished"], summary["total"]) == (True, 2)
    assert summary["outcomes"] == {
        **dict.fromkeys(["unchanged", "skipped", "review", "failed", "removed", "pending"], 0),
        "changed": 1,
        "gone": 1,
    }
    site.serve("/valve", product_page("79.00"))
    closing = desk.type("run --refresh", status=3).stdout
    assert "1 not_found" in closing
    assert "sitefacts status" in closing

    (desk.folder / "sitefacts.toml").unlink()
    assert [(row["id"], row["status"]) for row in desk.json("export")] == [
        ("007", "fresh"),
        ("lost", "missing"),
    ]
    assert [row["data"]["price"] for row in desk.json("history 007")] == ["89.00", "79.00"]
    assert "price: 89.00 -> 79.00" in desk.type("history 007").stdout
    assert "EUR 79.00" in desk.type("explain 007").stdout
    assert desk.json("run --refresh", status=3)[-1]["outcomes"]["unchanged"] == 1  # the saved settings stand


def test_the_python_api_does_the_same(desk, site):
    site.serve("/valve", product_page("89.00"))
    desk.settings()
    desk.manifest({"a": site.url("/valve")})
    dataset = sitefacts.open_dataset("parts", store="elsewhere")
    assert dataset.run("sources.json").outcomes["changed"] == 1
    records = dataset.records()
    (record,) = records
    assert (len(records), list(records)) == (1, [record])
    assert record["data"] == sitefacts.extract(product_page("89.00").encode(), site.url("/valve")).data
    assert dataset.history("a")[0]["provenance"] == record["provenance"]
    assert desk.json("export --store elsewhere --dataset parts") == [record]


def test_extract_reads_a_url_or_a_saved_page_and_stores_nothing(desk, site):
    site.serve("/valve", product_page("89.00"))
    (desk.folder / "saved").write_text(product_page("89.00"))
    assert desk.json(f"extract {site.url('/valve')}", status=3)[0]["reason"] == "address_forbidden"
    desk.settings()
    (fetched,) = desk.json(f"extract {site.url('/valve')}")
    assert (fetched["outcome"], fetched["data"]["price"]) == ("accepted", "89.00")
    assert desk.json(f"extract saved --url {site.url('/valve')}") == [fetched]
    assert len(site.requests) == 2
    assert not desk.store.exists()


def test_replay_shows_a_rule_change_before_making_it(desk, site):
    site.serve("/valve", product_page(extra='<b id="maker">Larch</b>'))
    desk.settings()
    desk.manifest({"a": site.url("/valve")})
    desk.type("run sources.json")
    desk.settings('[datasets.default.sites."127.0.0.1".fields]\nbrand = { css = "#maker" }')
    assert "brand: - -> Larch" in desk.type("replay --dry-run").stdout
    assert desk.json("export")[0]["data"]["brand"] is None
    desk.type("replay")
    assert desk.json("export")[0]["data"]["brand"] == "Larch"


def test_a_plain_decision_is_about_what_the_listing_showed(desk, site):
    desk.settings()
    desk.manifest({"a": site.url("/valve")})

    def refresh(price, status=3):
        site.serve("/valve", product_page(price))
        desk.type("run sources.json --refresh", status)

    refresh("10.00", status=0)
    refresh("60.00")
    group = desk.json("review list")[0]["group"]
    desk.type(f"review list {group}")
    refresh("0.01")
    assert "List the group again" in desk.type(f"review accept {group}", status=2).stderr
    desk.type(f"review list {group}")
    refresh("0.01")  # the same doubt again is still the one that was seen
    desk.type(f"review accept {group}")
    refresh("9.00")
    desk.type(f"review accept {group}")
    assert [row["data"]["price"] for row in desk.json("history a")] == ["10.00", "0.01", "9.00"]


def test_a_pages_text_cannot_drive_the_terminal(desk, site):
    site.serve("/valve", product_page(name="Valve \x1b]0;owned\x07 \x9b31m \u202e"))
    desk.settings()
    desk.manifest({"a": site.url("/valve")})
    desk.type("run sources.json")
    for line in ("explain a", "history a", f"extract {site.url('/valve')}"):
        for output in (desk.type(line).stdout, desk.type(f"{line} --json").stdout):
            assert "Valve" in output
            assert not set(output) & set("\x1b\x07\x9b")


def test_the_demo_can_be_run_again_and_its_suggestions_work(desk, monkeypatch):
    monkeypatch.setattr("sitefacts.cli.demo.can_search", lambda: False)
    desk.type("demo")
    output = desk.type("demo").stdout
    rows = {row["id"]: row for row in desk.json("export --store sitefacts-demo")}
    assert (rows["demo:valve"]["data"]["price"], rows["demo:gauge"]["data"]["price"]) == ("119.00", None)
    stale = {name: row["data"]["price"] for name, row in rows.items() if row["status"] == "stale"}
    assert stale == {"demo:hose": "18.75", "demo:pump": "310.00"}
    assert len(desk.json("history demo:clamp --store sitefacts-demo")) == 4
    listed = desk.json("export --store sitefacts-demo --dataset default-lists")
    assert [row["listed_by"] for row in listed] == ["demo:acme"] * 3 + ["demo:elbows"] * 5
    suggestions = [
        line.removeprefix("  sitefacts ") for line in output.splitlines() if line.startswith("  sitefacts ")
    ]
    assert len(suggestions) >= 5
    for line in suggestions:
        assert desk.type(line).stdout


@pytest.mark.extras
def test_the_demo_ends_with_a_cited_search(desk):
    output = desk.type("demo").stdout
    assert "v-22-manual.pdf#page=2" in output
    assert "unknown" in output


def test_the_demo_keeps_out_of_a_users_dataset(desk, site):
    desk.settings()
    desk.manifest({"mine": site.url("/p")})
    desk.type("run sources.json", status=3)
    assert "your own sources" in desk.type("demo --store sitefacts-data", status=2).stderr
    assert [row["id"] for row in desk.json("export")] == ["mine"]


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help_with_an_example(desk, name):
    assert f"sitefacts {name}" in desk.type(f"{shlex.quote(name)} --help").stdout


def test_the_practice_shop_is_served_until_it_is_stopped(desk):
    with desk.start("demo --serve --day 2 --port 0 --json") as shop:
        try:
            address = json.loads(shop.stdout.readline())["url"]
            desk.settings(f'[[datasets.default.alerts]]\nto = "{address}hook"')
            assert desk.json(f"extract {address}products/valve")[0]["data"]["price"] == "119.00"
            desk.type("alerts test")
            taken = desk.type(f"demo --serve --port {urlsplit(address).port}", status=1)
            assert "Give another --port" in taken.stderr
        finally:
            shop.send_signal(signal.SIGINT)
        assert "An alert has arrived" in shop.communicate()[1]
    assert shop.returncode == 0
