"""A refresh that is refused or paused leaves no record fresh."""

from collections import Counter

import pytest

from sitefacts.domain.clock import HOUR, MINUTE
from sitefacts.pipeline.core import records, staleness
from sitefacts.pipeline.export.history import records_as_of
from sitefacts.pipeline.reporting.status import status
from sitefacts.pipeline.runs import host_groups
from sitefacts.pipeline.runs.dispatch import Dispatcher
from sitefacts.pipeline.runs.tickets import Queues
from testkit.pages import CHALLENGE_PAGE, product_page
from testkit.web import Reply, Site
from tests.pipeline.paid.paying import SHELL
from tests.pipeline.search.library import RETURNS, SALARIES, TORQUE
from tests.pipeline.shops import FAST, invoke, stock

SLOW_DOWN = Reply("Slow down", 429, {"Retry-After": "3600"})


def standing(rig, moment=None):
    store, name = rig.store, rig.name
    rows = records_as_of(store, name, moment) if moment else records.records(store, name)
    return Counter(f"{row['status']} {row['reason'] or ''}".strip() for row in rows)


def refuse(site, count, reply):
    for number in range(count):
        site.handle(f"/p/{number}", lambda _: reply)


def refresh(rig, patience=2 * MINUTE):
    run = rig.start(refresh=True)
    rig.drain(patience=patience)
    return run


@pytest.mark.parametrize(
    ("reply", "reason"), [(SLOW_DOWN, "rate_limited"), (Reply(CHALLENGE_PAGE, 403), "challenge_page")]
)
def test_a_refused_refresh_leaves_every_record_stale_until_a_page_answers(rig, site, reply, reason):
    rig.configure(fetch=FAST)
    rig.run(stock(site, 14))
    before = rig.clock.now()
    refuse(site, 14, reply)
    run = refresh(rig)
    assert rig.outcomes(run)["pending"] > 3
    assert standing(rig) == {f"stale {reason}": 14}

    rig.clock.sleep(2 * HOUR)
    during, found = rig.clock.now(), status(rig.store, rig.name)
    assert found.hosts[0].reasons == {reason: 14}
    assert f"{site.host} has given no page since" in found.blocked
    assert reason in found.blocked

    stock(site, 14)
    assert rig.run(refresh=True) == {"unchanged": 14}
    assert standing(rig) == standing(rig, before) == standing(rig, rig.clock.now()) == {"fresh": 14}
    assert standing(rig, during) == {f"stale {reason}": 14}


def test_search_says_that_a_hit_is_stale(local):
    documents = {"returns": RETURNS, "salaries": SALARIES, "torque": TORQUE}
    local.add(documents)
    for name in documents:
        local.site.handle(f"/default/{name}", lambda _: SLOW_DOWN)
    refresh(local.rig)
    assert local.search("maximum torque")[0].stale


def test_a_brief_pause_rewrites_no_other_source(local_rig, site):
    local_rig.run(stock(site, 5))
    refuse(site, 5, Reply("Slow down", 429, {"Retry-After": "20"}))
    local_rig.start(refresh=True)
    for ticket in local_rig.dispatch():
        local_rig.work(ticket)
    assert local_rig.dispatch() == []
    assert standing(local_rig) == {"stale rate_limited": 1, "fresh": 4}


@pytest.mark.parametrize("small_lane", [3, 5000])
def test_marking_stops_at_its_deadline_and_resumes(rig, site, monkeypatch, small_lane):
    rig.configure(fetch={"requests_per_second": 0.02})
    with Site("127.0.0.2") as other:
        rig.run(stock(site, 7) | stock(other, 2, "o"))
    refuse(site, 7, SLOW_DOWN)
    rig.start({f"p{number}": site.url(f"/p/{number}") for number in range(7)}, refresh=True)
    while standing(rig)["fresh"] == 9:
        rig.clock.sleep(MINUTE)
        rig.work(rig.dispatch()[0])
    monkeypatch.setattr(staleness, "_AT_ONCE", 2)
    monkeypatch.setattr(staleness, "_SMALL_LANE", small_lane)
    monkeypatch.setattr(host_groups, "_REWRITING_SECONDS", 0)
    fresh = [standing(rig)["fresh"]]
    while Dispatcher(rig.store, rig.name, Queues(rig.queue)).dispatch(site.host).unfinished:
        fresh.append(standing(rig)["fresh"])
    assert len(set(fresh)) > 3
    assert standing(rig) == {"stale rate_limited": 7, "fresh": 2}


def test_a_request_that_comes_during_the_pause_is_stale_too(local_rig, site):
    sources = stock(site, 3)
    local_rig.run(sources)
    refuse(site, 3, SLOW_DOWN)
    local_rig.start({name: sources[name] for name in ("p0", "p1")}, refresh=True)
    local_rig.drain(patience=15 * MINUTE)
    assert local_rig.record("p2")["status"] == "fresh"
    refresh(local_rig, patience=0)
    assert local_rig.record("p2")["reason"] == "rate_limited"


def test_a_failure_that_a_reviewer_turned_down_keeps_its_reason_and_is_not_asked_again(
    local_rig, site, tmp_path
):
    local_rig.run(stock(site, 2))
    site.serve("/p/1", "No.", 403)
    local_rig.run(refresh=True)
    invoke(tmp_path, "review", "reject", "p1")
    assert not local_rig.source("p1").in_review
    refuse(site, 1, SLOW_DOWN)
    refresh(local_rig)
    assert local_rig.record("p1")["reason"] == "access_denied"
    stock(site, 1)
    local_rig.drain()
    assert not local_rig.source("p1").in_review


def test_a_pause_of_the_host_that_sources_are_redirected_to_counts(local_rig, site):
    with Site("127.0.0.2") as www:
        for name, url in stock(www, 4).items():
            site.serve(f"/{name}", "", 301, {"Location": url})
        local_rig.run({f"p{number}": site.url(f"/p{number}") for number in range(4)})
        refuse(www, 4, SLOW_DOWN)
        run = refresh(local_rig)
    assert standing(local_rig) == {"stale rate_limited": 4}
    assert "127.0.0.2 has asked for a pause" in local_rig.summary(run).blocked


def test_a_long_crawl_delay_leaves_the_waiting_records_stale(local_rig, site):
    local_rig.run(stock(site, 4))
    site.serve("/robots.txt", "User-agent: *\nCrawl-delay: 86400\n")
    local_rig.clock.sleep(25 * HOUR)
    refresh(local_rig)
    assert standing(local_rig) == {"fresh": 1, "stale crawl_delay": 3}


def test_a_source_that_its_worker_hands_back_for_a_long_crawl_delay_is_stale(rig, site):
    rig.run(stock(site, 1))
    site.serve("/robots.txt", "User-agent: *\nCrawl-delay: 600\n")
    rig.clock.sleep(MINUTE)
    rig.start(refresh=True)
    [ticket] = rig.dispatch()
    rig.work(ticket)  # a dispatcher's pass meanwhile would leave the running source out
    assert standing(rig) == {"stale crawl_delay": 1}


def test_status_tells_of_a_pause_behind_a_later_run(local_rig, site, tmp_path):
    refuse(site, 2, SLOW_DOWN)
    local_rig.start({f"p{number}": site.url(f"/p/{number}") for number in range(2)})
    with Site("127.0.0.2") as other:
        local_rig.start(stock(other, 1, "o"))
        local_rig.drain(patience=10)
    assert f"Paused: {site.host} has asked for a pause" in invoke(tmp_path, "status").stdout


@pytest.mark.parametrize("batch_from", [None, 3])
def test_a_paused_provider_leaves_its_records_stale(paid_anywhere, batch_from):
    paid = paid_anywhere
    paid.rig.run(paid.shop(4))
    paid.configure(batch_from=batch_from)
    run = paid.rig.start(refresh=True)  # a batch is ordered here
    paid.service.key = "another"
    paid.rig.drain(patience=2 * MINUTE)
    paid.clock.sleep(HOUR)
    assert standing(paid.rig) == {"stale provider_key_refused": 4}
    assert "refused the API key" in paid.rig.summary(run).blocked


def test_a_spent_budget_leaves_the_rest_stale(paid):
    paid.rig.run(paid.shop(4))
    paid.configure(budget=3)
    paid.attempt_run(refresh=True)
    assert standing(paid.rig) == {"fresh": 3, "stale budget_spent": 1}
    paid.attempt_run()
    assert standing(paid.rig) == {"fresh": 4}


def test_a_paused_fallback_leaves_only_its_own_records_stale(paid, site):
    paid.configure({"fallback": "context-dev"})
    site.serve("/shell", SHELL)
    paid.service.page(site.url("/shell"), product_page())
    paid.rig.run({"a": site.url("/shell")} | stock(site, 2))
    paid.service.balance = 0
    paid.attempt_run(refresh=True)
    assert standing(paid.rig) == {"fresh": 2, "stale provider_out_of_credit": 1}
