"""The overview, a run's page and the changes."""

import time

import pytest

from sitefacts.laptop.run_locks import owning
from sitefacts.pipeline.runs.plan import start_run
from sitefacts.storage.counts import reading
from testkit.pages import product_page
from tests.pipeline.review.doubtful import mismatch, serve
from tests.web.pages import post, read, texts


@pytest.fixture
def moved(rig, site):
    """Long ago `old` went up. Just now `a` went up, `b` down a little, and `c` became doubtful."""
    rig.run(serve(site, **dict.fromkeys(["a", "b", "c", "old"], product_page("100.00"))))
    rig.run(serve(site, old=product_page("150.00")), refresh=True)
    rig.clock.time = time.time() - 600
    pages = {"a": product_page("120.00", name="Ball valve V-22"), "b": product_page("99.00"), "c": mismatch()}
    rig.run(serve(site, **pages), refresh=True)


def changes(client, address):
    return sorted(texts(read(client.get(address)), ".change"))


def test_counts_that_are_behind_never_say_that_nothing_waits(client, rig, site, monkeypatch):
    monkeypatch.setattr(reading, "_MOST_UNFOLDED", 0)
    rig.run(serve(site, a=mismatch()))
    rig.start(refresh=True)
    for address in ("/", "/review"):
        (text,) = texts(read(client.get(address)), "main")
        assert "still being counted" in text
        assert "Nothing needs you" not in text
        assert "Nothing waits" not in text


def test_the_overview_leads_with_what_needs_attention_and_each_count_is_a_link(client, moved):
    page = read(client.get("/"))
    assert [each.split()[0] for each in texts(page, "h2")] == ["Needs", "What", "Latest", "Suppliers"]
    assert texts(page, ".notes .chip") == ["The page and its markup disagree 1"]
    assert len(page.select(".changes td.lead")) == 2
    assert texts(page, ".legend a") == texts(page, ".legend li") == ["2 changed", "1 review"]
    assert len(changes(client, page.select_one(".legend a").attr("href"))) == 2
    for link in page.select(".tiles a, .counts td.n a, .notes .chip"):
        if (address := link.attr("href")).startswith("/records"):
            count = (link.select_one("b") or link).text
            assert texts(read(client.get(address)), "h1 small")[0].split()[0] == count


def test_changes_show_old_beside_new_and_are_filtered(client, moved):
    up, down = "Price 100.00 → 120.00 EUR +20.0%", "Price 100.00 → 99.00 EUR −1.0%"
    assert len(changes(client, "/changes")) == 3
    assert changes(client, "/changes?since=1&field=price") == [up, down]
    assert changes(client, "/changes?since=1&size=1,5+%25") == [up]
    assert changes(client, "/changes?host=other.example") == []
    read(client.get("/changes?size=large"), 400)


def test_a_run_has_its_funnel_and_its_records(client, moved):
    page = read(client.get("/run?by=template"))
    assert texts(page, ".funnel b") == ["3", "3", "3", "3", "2"]
    assert texts(page, "#breakdown td")[0] == "/*"
    assert sorted(texts(page, ".arrivals .id")) == ["a", "b"]


def test_a_run_counts_as_running_only_while_something_works_on_it(client, rig, moved, tmp_path):
    start_run(rig.store, rig.name, "left", trigger="command", entries=None, refresh=True)
    with owning(rig.store, tmp_path / "store", rig.name):
        running = read(client.get("/"))
    with owning(rig.store, tmp_path / "store", "another"):
        stopped = read(client.get("/"))
    assert texts(running, "[data-busy] h2 .badge")[0].startswith("running")
    assert texts(stopped, "h2 .badge")[0].startswith("stopped")
    assert texts(stopped, "button") == ["Carry on"]
    assert not stopped.select("[data-busy]")


def test_a_second_refresh_joins_the_first(client, console, rig, site):
    rig.run(serve(site, a=product_page("10.00")))
    serve(site, a=product_page("11.00"))
    for _ in range(2):
        read(post(client, "/refresh", {"token": console.token}))
    console.dataset.background.wait()
    assert rig.record("a")["data"]["price"] == "11.00"
    assert len(list(rig.store.runs(rig.name).scan())) == 2


@pytest.mark.parametrize(
    "path", ["/", "/changes", "/records", "/review", "/run", "/search?q=a", "/review/g-x"]
)
def test_an_empty_dataset_has_every_page(client, path):
    assert texts(read(client.get(path, follow_redirects=True)), "header [aria-current]")
