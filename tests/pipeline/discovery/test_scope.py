from contextlib import suppress

import pytest

from sitefacts.domain.clock import DAY, HOUR
from sitefacts.domain.gates import Gate
from sitefacts.domain.specs import Spec
from sitefacts.domain.urls import derived_id
from sitefacts.pipeline.discovery import explorer
from sitefacts.pipeline.discovery.coverage import last_discovery
from sitefacts.pipeline.discovery.frontier import crawled_page
from sitefacts.pipeline.discovery.scoped import explore_scope
from sitefacts.pipeline.removal.remove import remove
from sitefacts.pipeline.reporting.status import status
from sitefacts.pipeline.runs.advance import plan_open_runs
from sitefacts.pipeline.runs.plan import Planner, start_run
from testkit.pages import product_page
from testkit.web import Reply
from tests.harness import Killed
from tests.pipeline.discovery.sites import chain, fetched, index, killed_after, shop, urlset


def scope(rig, site, **fields):
    rig.configure(dataset={"scope": {"url": site.url("/"), **fields}})


def begin(rig):
    """A refresh that nobody has planned yet."""
    return start_run(rig.store, rig.name, "scheduled", trigger="test", refresh=True).id


def tick(rig, seconds):
    return plan_open_runs(rig.store, rig.name, rig.clock.now() + seconds)


def test_each_refresh_adds_new_pages_and_checks_those_no_longer_listed(rig, site):
    scope(rig, site)
    shop(site, "/a", "/b")
    assert rig.run() == {"changed": 2}
    shop(site, "/b", "/c")
    assert rig.run() == {"skipped": 2}
    assert rig.run(refresh=True) == {"unchanged": 2, "changed": 1}
    found = last_discovery(rig.store, rig.name)
    assert (found.complete, found.discovered, found.added, found.not_seen) == (True, 2, 1, 1)


def test_a_half_empty_sitemap_removes_nothing(local_rig, site):
    rig, paths = local_rig, [f"/p{n}" for n in range(8)]
    scope(rig, site)
    shop(site, *paths)
    rig.run()
    site.serve("/sitemap.xml", urlset(*paths[:4]))
    for _ in range(3):
        rig.clock.sleep(2 * DAY)
        assert rig.run(refresh=True) == {"unchanged": 8}
    assert status(rig.store, rig.name).coverage.not_seen == 4


def test_an_incomplete_discovery_is_never_whole(local_rig, site):
    scope(local_rig, site)
    shop(site, "/a")
    site.serve("/sitemap.xml", index("/good.xml", "/lost.xml"))
    site.serve("/good.xml", urlset("/a"))
    run = local_rig.start()
    local_rig.drain()
    summary = local_rig.summary(run)
    assert (summary.finished, summary.outcomes["changed"], summary.whole) == (True, 1, False)
    assert summary.discovery["reasons"] == ["sitemap_failed"]
    assert not status(local_rig.store, local_rig.name).coverage.complete


def test_known_and_removed_pages_are_not_added_again(local_rig, site):
    rig = local_rig
    scope(rig, site, crawl=True, exclude=["/never"])
    paths = chain(site, 3)
    rig.run({"mine": site.url("/p1?utm_source=mail"), "unwanted": site.url("/p2")})
    remove(rig.store, rig.name, ["unwanted"], purge=True)
    site.requests.clear()
    assert rig.run(refresh=True) == {"changed": 1, "unchanged": 1}
    assert {row.name for row in rig.store.sources(rig.name).scan()} == {
        derived_id(site.url()),
        "mine",
        "unwanted",
    }
    assert fetched(site) == dict.fromkeys(paths, 1)


def test_a_crawl_outlasts_its_deadlines_and_fetches_each_page_once(rig, site):
    scope(rig, site, crawl=True)
    paths, run, ticks = chain(site, 6), begin(rig), 0
    while not tick(rig, 2.5):
        assert not rig.summary(run).whole
        ticks += 1
        rig.clock.sleep(60)
    rig.drain()
    assert ticks > 1
    assert (rig.outcomes(run), rig.summary(run).whole) == ({"changed": 6}, True)
    assert fetched(site) == dict.fromkeys(paths, 1)
    assert not [blob for blob in rig.store.blobs.list("runs/") if "page-" in blob.key]


@pytest.mark.parametrize("commits", range(1, 45, 4))
def test_a_crawl_killed_at_any_write_resumes(local_rig, site, commits):
    rig = local_rig
    scope(rig, site, crawl=True)
    paths, run = chain(site, 8), begin(rig)
    with killed_after(commits, rig):
        plan_open_runs(rig.store, rig.name)
    rig.drain()
    assert rig.outcomes(run) == {"changed": 8}
    assert fetched(site).total() <= len(paths) + 1  # the page under way


def test_a_page_that_keeps_killing_the_crawl_costs_only_itself(local_rig, site, monkeypatch):
    def reading(response, read=explorer._as_page):
        if response.url.endswith("/c"):
            raise Killed
        return read(response)

    monkeypatch.setattr(explorer, "_as_page", reading)
    scope(local_rig, site, crawl=True)
    shop(site, "/", "/a", "/b", "/c", "/d")
    run = begin(local_rig)
    for _ in range(10):
        with suppress(Killed):
            plan_open_runs(local_rig.store, local_rig.name)
    gaps = local_rig.summary(run).discovery["gaps"]
    assert [gap["url"] for gap in gaps] == [site.url("/c")]
    assert local_rig.summary(run).total == 5


def test_a_second_caller_leaves_the_crawl_to_the_first(local_rig, site):
    scope(local_rig, site, crawl=True)
    paths, run, second = chain(site, 3), begin(local_rig), []
    site.handle("/p2", lambda _: second.append(tick(local_rig, 30)) or Reply(product_page()))
    local_rig.drain()
    assert (second, local_rig.outcomes(run)) == ([set()], {"changed": 3})
    assert fetched(site) == dict.fromkeys(paths, 1)


def test_a_caller_that_outlives_its_lease_changes_nothing(local_rig, site):
    def stall(_):
        site.serve("/p1", product_page())
        local_rig.clock.sleep(HOUR)
        tick(local_rig, 60)
        return Reply(product_page(extra='<a href="/p2">more</a>'))

    scope(local_rig, site, crawl=True)
    chain(site, 3)
    site.handle("/p1", stall)
    assert local_rig.run() == {"changed": 2}
    assert last_discovery(local_rig.store, local_rig.name).discovered == 2


def test_a_crawl_holds_up_no_manifest_and_never_puts_an_older_page_over_a_newer(local_rig, site):
    rig = local_rig
    scope(rig, site, crawl=True)
    chain(site, 8)
    crawl = begin(rig)
    tick(rig, 4)
    assert "/p1" in fetched(site)
    site.serve("/p1", product_page("91.00"))
    rig.clock.sleep(10)
    upload = rig.start({"mine": site.url("/p1")})
    rig.work(*rig.dispatch())
    assert (rig.outcomes(upload), rig.summary(crawl).discovery["finished"]) == ({"changed": 1}, False)
    rig.drain()
    assert [seen["data"]["price"] for seen in rig.history("mine")] == ["91.00", "91.00"]


def test_a_long_pause_is_not_waited_out_and_the_next_run_goes_on_with_the_crawl(local_rig, site):
    scope(local_rig, site, crawl=True)
    chain(site, 3)
    site.serve("/p2", "", 429, {"Retry-After": "3600"})
    began, run = local_rig.clock.now(), local_rig.start()
    assert local_rig.clock.now() - began < 60
    assert not local_rig.summary(run).finished
    site.serve("/p2", product_page())
    assert local_rig.start(refresh=True) == run
    local_rig.drain()
    assert (local_rig.outcomes(run), fetched(site)["/p1"]) == ({"changed": 3}, 1)


def test_a_crawl_follows_a_scope_that_was_narrowed_or_dropped_meanwhile(local_rig, site):
    scope(local_rig, site, crawl=True)
    chain(site, 8)
    run = begin(local_rig)
    tick(local_rig, 4)
    scope(local_rig, site, crawl=True, exclude=["/p1"])
    local_rig.drain()
    assert local_rig.outcomes(run) == {"changed": 1}
    start_run(local_rig.store, local_rig.name, "next", trigger="test", refresh=True)
    local_rig.configure()
    local_rig.drain()
    assert (local_rig.summary("next").whole, last_discovery(local_rig.store, local_rig.name)) == (True, None)


def test_a_host_that_stays_down_ends_the_crawl(local_rig, site):
    scope(local_rig, site, crawl=True)
    site.serve("/sitemap.xml", urlset(*(f"/p{n}" for n in range(40))))
    site.serve("/robots.txt", "")
    site.serve("*", "", 503)
    begin(local_rig)
    for _ in range(30):
        tick(local_rig, 20)
        local_rig.clock.sleep(HOUR)
    found = last_discovery(local_rig.store, local_rig.name)
    assert (found.finished, "host_unavailable" in found.reasons, found.added) == (True, True, 41)


def sharing_a_canonical(site):
    shop(site, "/a", "/a-print", "/b", "/other")
    link = '<link rel="canonical" href="/a"></head>'
    site.serve("/a-print", product_page(sku="A").replace("</head>", link))
    site.serve("/b", product_page("12.00", sku="B").replace("</head>", link))


def test_different_content_under_one_canonical_url_costs_only_that_page(local_rig, site):
    scope(local_rig, site)
    sharing_a_canonical(site)
    site.serve("/sitemap.xml", urlset("/a"))
    local_rig.run()
    sharing_a_canonical(site)
    assert local_rig.run(refresh=True) == {"unchanged": 1, "changed": 2, "review": 1}
    assert local_rig.source(derived_id(site.url("/b"))).reason == "duplicate_canonical"


def test_a_manifests_sources_may_share_a_canonical_link(local_rig, site):
    scope(local_rig, site)
    sharing_a_canonical(site)
    local_rig.run({"b": site.url("/b")})
    assert local_rig.run(refresh=True) == {"unchanged": 1, "changed": 3}


def test_a_mark_left_in_a_manifest_holds_its_page(local_rig, site):
    shop(site, "/a")
    marked = Spec("marked", site.url("/a"), labels={"review": "duplicate_canonical"})
    assert local_rig.run([marked, Spec("plain", site.url("/a"))]) == {"changed": 1, "review": 1}
    assert local_rig.source("marked").reason == "duplicate_canonical"


DAMAGE = pytest.mark.parametrize("left", [None, b"", b"\x78\x01 damaged"], ids=["lost", "empty", "damaged"])


def spoil(rig, key, left):
    rig.store.blobs.delete(key)
    if left is not None:
        rig.store.blobs.put(key, left)


def explored(rig, run, seconds):
    explore_scope(rig.store, rig.name, run, rig.clock.now() + seconds, rig.secrets.get, lambda *_: None)
    return rig.store.runs(rig.name).value(run)


@DAMAGE
@pytest.mark.parametrize("finished", [False, True])
def test_a_discovery_whose_frontier_is_spoilt_starts_again(rig, site, left, finished):
    scope(rig, site, crawl=True)
    chain(site, 8)
    run = explored(rig, begin(rig), HOUR if finished else 4)
    assert run.discovery.finished == finished
    spoil(rig, run.frontier, left)
    rig.drain()
    assert rig.outcomes(run.id) == {"changed": 8}
    assert last_discovery(rig.store, rig.name).complete


@DAMAGE
def test_a_frontier_spoilt_during_planning_costs_no_source_and_is_not_complete(local_rig, site, left):
    rig = local_rig
    scope(rig, site)
    shop(site, *(f"/p{number}" for number in range(40)))
    run = explored(rig, begin(rig), HOUR)
    while not rig.store.runs(rig.name).value(run.id).planned:
        with killed_after(2, rig):
            Planner(rig.store, rig.name, run.id).plan()
    spoil(rig, run.frontier, left)
    rig.drain()
    assert rig.outcomes(run.id) == {"changed": 40}
    assert last_discovery(rig.store, rig.name).reasons == ("findings_lost",)
    assert last_discovery(rig.store, rig.name).not_seen == 0


@DAMAGE
def test_a_spoilt_crawled_page_is_fetched_again_by_the_crawl(local_rig, site, left):
    rig = local_rig
    scope(rig, site, crawl=True)
    chain(site, 3)
    run = begin(rig)
    spoil(rig, crawled_page(rig.name, run, site.url("/p1")), left)
    rig.drain()
    assert rig.outcomes(run) == {"changed": 3}


@DAMAGE
def test_a_page_spoilt_after_the_crawl_costs_no_other(local_rig, site, left):
    rig = local_rig
    scope(rig, site, crawl=True)
    chain(site, 3)
    run = explored(rig, begin(rig), HOUR)
    spoil(rig, crawled_page(rig.name, run.id, site.url("/p1")), left)
    rig.drain()
    assert rig.outcomes(run.id)["changed"] >= 2
    assert sum(rig.outcomes(run.id).values()) == 3


def test_a_discovery_that_a_wrong_clock_left_waiting_goes_on(local_rig, site):
    rig, year = local_rig, 365 * DAY
    site.serve("/sitemap.xml", "", 500)
    scope(rig, site)
    rig.clock.time += year
    run_id = begin(rig)
    tick(rig, 3)
    held = Gate(slots={"a killed run": rig.clock.now() + 60})
    rig.store.gates().update("discovery:default", lambda _: held)
    rig.clock.time -= year
    site.serve("/sitemap.xml", f"<urlset><url><loc>{site.url('/p')}</loc></url></urlset>")
    site.serve("/p", product_page())
    rig.drain(patience=DAY)
    assert rig.outcomes(run_id) == {"changed": 1}
