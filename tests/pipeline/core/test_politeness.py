"""Pacing, robots.txt, the circuit breaker and the guard, as a run meets them."""

from dataclasses import replace
from itertools import pairwise

import pytest

from sitefacts.domain.clock import DAY, HOUR
from sitefacts.pipeline.core.polite_fetch import FetchSession
from sitefacts.pipeline.runs.outages import try_hosts_again
from testkit.pages import CHALLENGE_PAGE, product_page
from testkit.web import Reply, Site
from tests.harness import Rig


def timed(rig, site, reply=None):
    """Answer every page, and note by the rig's clock when each was asked for."""
    times = []

    def answer(request):
        times.append(rig.clock.now())
        return Reply("", 404) if request.path == "/robots.txt" else reply or Reply(product_page())

    site.handle("*", answer)
    return times


def pages(site, count):
    return {f"{site.host}:{n:02}": site.url(f"/p{n}") for n in range(count)}


def shortest_gap(times):
    return min(later - earlier for earlier, later in pairwise(times))


def test_tickets_released_together_still_keep_the_pace(rig, site):
    times = timed(rig, site)
    rig.configure(fetch={"requests_per_second": 0.5})
    run = rig.start(pages(site, 4))
    for ticket in rig.dispatch():
        rig.worker.work(ticket)
    rig.drain()
    assert rig.outcomes(run) == {"changed": 4}
    assert shortest_gap(times) > 1.99


def test_datasets_share_a_hosts_pace(local_rig, site):
    other = Rig(local_rig.store, "other")
    times = timed(local_rig, site)
    for rig in (local_rig, other):
        rig.start(pages(site, 3))
    for ticket in local_rig.dispatch() + other.dispatch():
        local_rig.worker.work(ticket)
    assert len(times) == 7
    assert shortest_gap(times) > 0.99


def test_the_crawl_delay_slows_the_pace_and_costs_no_attempt(rig, site):
    times = timed(rig, site)
    site.serve("/robots.txt", "User-agent: *\nCrawl-delay: 30\n")
    assert rig.run(pages(site, 3)) == {"changed": 3}
    assert shortest_gap(times) > 29.9
    assert {attempt.number for name in pages(site, 3) for attempt in rig.attempts(name)} == {1}


def test_a_slow_pace_still_gets_through_a_redirect_to_another_origin(local_rig, site):
    with Site() as other:
        times = timed(local_rig, other)
        site.serve("/p", "", 301, {"Location": other.url("/p")})
        local_rig.configure(fetch={"requests_per_second": 0.2})
        assert local_rig.run({"a": site.url("/p")}) == {"changed": 1}
    assert shortest_gap(times) > 4.9


def test_requests_in_flight_are_capped(rig, site):
    rig.configure(fetch={"requests_per_second": 1000, "connections_per_host": 1})
    rig.start(pages(site, 2))
    first, second = rig.dispatch()
    meanwhile = []
    site.handle("/p0", lambda _: meanwhile.append(rig.work(second)) or Reply(product_page()))
    rig.work(first)
    assert meanwhile == [None]
    assert "/p1" not in [request.path for request in site.requests]
    assert (rig.source(second.source_id).phase, rig.source(second.source_id).attempts) == ("waiting", 0)


def test_robots_txt_is_read_once_a_run_and_binds_redirects_too(local_rig, site):
    site.serve("/robots.txt", "User-agent: *\nDisallow: /private\n")
    site.serve("/open", product_page())
    site.serve("/moved", "", 302, {"Location": "/private/p"})
    local_rig.run({name: site.url(f"/{name}") for name in ("open", "moved", "private")})
    assert [local_rig.record(name)["reason"] for name in ("moved", "private")] == ["robots_denied"] * 2
    assert sorted(request.path for request in site.requests) == ["/moved", "/open", "/robots.txt"]
    site.serve("/robots.txt", "User-agent: sitefacts\nDisallow: /\n")
    assert local_rig.run(refresh=True) == {"failed": 3}


def test_nothing_is_fetched_while_robots_txt_fails(local_rig, site):
    site.serve("/robots.txt", "Oops", 500)
    local_rig.run({"a": site.url("/p")})
    assert local_rig.record("a")["reason"] == "robots_unavailable"
    assert {request.path for request in site.requests} == {"/robots.txt"}


@pytest.mark.parametrize("trouble", [Reply("Oops", 500), Reply(CHALLENGE_PAGE)])
def test_a_bad_host_is_left_alone_and_slows_no_other(local_rig, site, trouble):
    with Site("127.0.0.2") as good:
        times, _ = timed(local_rig, site, trouble), timed(local_rig, good)
        local_rig.configure(retry={"first_delay_seconds": 600})
        run = local_rig.start(pages(site, 9) | pages(good, 9))
        local_rig.drain(patience=300)
        assert len(times) == 1 + 5
        assert local_rig.outcomes(run)["changed"] == 9


def test_one_probe_closes_the_breaker(rig, site):
    timed(rig, site, Reply("Oops", 500))
    run = rig.start(pages(site, 7))
    for ticket in rig.dispatch():
        rig.work(ticket)
    timed(rig, site)
    assert rig.dispatch() == []
    rig.clock.sleep(60)
    (probe,) = rig.dispatch()
    rig.work(probe)
    assert len(rig.dispatch()) == 6
    rig.drain()
    assert rig.outcomes(run) == {"changed": 7}


def test_a_broken_category_does_not_shut_its_host(local_rig, site):
    timed(local_rig, site)
    for n in range(10):
        site.serve(f"/p{n}", "Oops", 500)
    run = local_rig.start(pages(site, 40))
    local_rig.drain(patience=HOUR)
    assert local_rig.outcomes(run) == {"changed": 30, "failed": 10}


def test_a_record_is_stale_from_the_first_failed_attempt(local_rig, site):
    timed(local_rig, site)
    local_rig.run({"a": site.url("/p")})
    timed(local_rig, site, Reply("Oops", 500))
    local_rig.start(refresh=True)
    assert local_rig.work(*local_rig.dispatch()).outcome == "retry"
    assert (local_rig.record("a")["status"], local_rig.record("a")["reason"]) == ("stale", "server_error")


@pytest.mark.parametrize(
    ("trouble", "said", "probes"),
    [
        (Reply("Oops", 500), "keeps failing", 1),
        (Reply("Slow down", 429, {"Retry-After": "600"}), "has asked for a pause", 0),
    ],
)
def test_a_new_command_probes_a_resting_host_unless_it_asked_for_the_rest(
    local_rig, site, trouble, said, probes
):
    timed(local_rig, site, trouble)
    local_rig.configure(retry={"first_delay_seconds": 600})
    run = local_rig.start(pages(site, 9))
    local_rig.drain(patience=60)
    assert f"{site.host} {said}" in local_rig.summary(run).blocked
    try_hosts_again(local_rig.store, "default")
    assert len(local_rig.dispatch()) == probes


def test_missing_pages_do_not_open_the_breaker(local_rig, site):
    run = local_rig.start(pages(site, 8))
    for ticket in local_rig.dispatch():
        local_rig.work(ticket)
    assert local_rig.outcomes(run) == {"gone": 8}


def test_a_host_that_is_down_for_a_day_ends_its_run_with_one_notice(local_rig, site):
    timed(local_rig, site, Reply("Oops", 500))
    started = local_rig.clock.now()
    assert local_rig.run(pages(site, 60)) == {"failed": 60}
    assert DAY < local_rig.clock.now() - started < DAY + 3 * HOUR
    assert [each["reason"] for each in local_rig.dead_letters.bodies] == ["host_unavailable"]
    timed(local_rig, site)
    assert local_rig.run(refresh=True) == {"changed": 60}


def test_only_the_settings_open_a_private_network(local_rig, site):
    site.serve("/p", product_page())
    local_rig.configure(fetch={"allow_networks": []})
    local_rig.worker = replace(local_rig.worker, session=FetchSession(lambda host, port: [site.host]))
    assert local_rig.run({"a": site.url("/p"), "b": "http://shop.example/p"}) == {"failed": 2}
    assert {local_rig.record(name)["reason"] for name in "ab"} == {"address_forbidden"}
    assert site.requests == []


def test_a_redirect_cannot_leave_the_allowed_network(local_rig, site):
    with Site("127.0.0.2") as inner:
        site.serve("/p", "", 302, {"Location": inner.url("/admin?token=hunter2")})
        local_rig.configure(fetch={"allow_networks": ["127.0.0.1/32"]})
        local_rig.run({"a": site.url("/p")})
        assert (local_rig.record("a")["reason"], inner.requests) == ("address_forbidden", [])
    assert "hunter2" not in repr(local_rig.attempts("a"))


def test_a_sites_headers_go_to_that_site_alone(local_rig, site):
    with Site("127.0.0.2") as other:
        other.serve("/p", product_page())
        site.serve("/p", "", 302, {"Location": other.url("/p")})
        local_rig.configure(dataset={"sites": {site.host: {"headers": {"X-Api-Key": "hunter2"}}}})
        local_rig.run({"a": site.url("/p")})
        assert site.requests[-1].headers["X-Api-Key"] == "hunter2"
        assert [request.headers["X-Api-Key"] for request in other.requests] == [None, None]
    assert "hunter2" not in repr((local_rig.record("a"), local_rig.attempts("a")))
