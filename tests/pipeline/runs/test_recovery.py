"""Long crawl delays, and times that a wrong clock has stored."""

from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sitefacts.domain import gates
from sitefacts.domain.clock import DAY, HOUR, MINUTE
from sitefacts.domain.digests import digest
from sitefacts.domain.gates import Gate, Pace, RobotsCopy
from sitefacts.pipeline.reporting.status import status
from sitefacts.pipeline.runs.outages import try_hosts_again
from testkit.pages import product_page
from testkit.web import Reply
from tests.pipeline.shops import FAST, reported_run, stock

YEAR = 365 * DAY


def command(rig, sources=None, *, refresh=False):
    """A run as a command makes it, which waits for no more than two minutes."""
    run_id = rig.start(sources, refresh=refresh)
    try_hosts_again(rig.store, rig.name)
    rig.drain(patience=MINUTE)
    return rig.summary(run_id)


def delay(site, seconds):
    site.serve("/robots.txt", f"User-agent: *\nCrawl-delay: {seconds}\n")


def pages_asked(site):
    return [request.path for request in site.requests if request.path != "/robots.txt"]


@pytest.mark.parametrize("cause", ["Crawl-delay", "requests_per_second"])
def test_robots_txt_does_not_take_a_daily_runs_only_turn(rig, site, cause):
    if cause == "Crawl-delay":
        delay(site, 600)
    else:
        rig.configure(fetch={"requests_per_second": 1 / 600})
    sources = stock(site, 3)
    for day in (1, 2, 3):
        summary = command(rig, sources, refresh=True)
        assert len(set(pages_asked(site))) == day
        assert "one page in 600 seconds" in summary.blocked
        assert cause in summary.blocked
        rig.clock.sleep(DAY)


def test_a_long_delay_holds_between_pages_however_often_robots_txt_is_read(local_rig, site):
    site.serve("/robots.txt", "", 301, {"Location": "/rules.txt"})
    site.serve("/rules.txt", "User-agent: *\nCrawl-delay: 600\n")
    times = []
    site.handle("*", lambda _: times.append(local_rig.clock.now()) or Reply(product_page()))
    for _ in range(20):
        command(local_rig, {name: site.url(f"/{name}") for name in "abc"}, refresh=True)
    assert min(later - earlier for earlier, later in pairwise(times)) > 599.9


@pytest.mark.parametrize("seconds", ["1e8", "1e300"])
def test_the_next_command_notices_that_a_delay_is_withdrawn(rig, site, seconds):
    delay(site, seconds)
    first = command(rig, stock(site, 3))
    assert "Crawl-delay" in first.blocked
    delay(site, 0)
    command(rig)
    assert rig.outcomes(first.run) == {"changed": 3}


def test_with_no_command_a_delay_is_checked_daily(rig, site):
    delay(site, 10**8)
    run = rig.start(stock(site, 3))
    rig.drain(patience=1.2 * DAY)
    assert len(pages_asked(site)) == 1
    assert len(site.requests) == 3, "the page, and robots.txt twice"
    delay(site, 0)
    rig.drain(patience=DAY)
    assert rig.outcomes(run) == {"changed": 3}


@pytest.mark.parametrize("ahead", [YEAR, 3 * DAY])
@pytest.mark.parametrize("stop", ["finished", "paused", "tickets lost"])
def test_a_run_under_a_clock_that_was_ahead_holds_up_no_later_one(rig, site, stop, ahead):
    sources = stock(site, 3)
    rig.clock.time += ahead
    if stop == "paused":
        site.serve("/p/1", "Slow down", 429, {"Retry-After": "3600"})
    first = rig.start(sources)
    rig.dispatch() if stop == "tickets lost" else rig.drain(patience=MINUTE)
    rig.clock.time -= ahead
    stock(site, 3, price="91.00")
    site.serve("/robots.txt", "User-agent: *\nDisallow: /p/2\n")
    assert command(rig, refresh=True).finished
    assert rig.summary(first).finished
    assert [rig.record(name)["data"]["price"] for name in ("p0", "p1")] == ["91.00"] * 2
    assert rig.record("p2")["reason"] == "robots_denied"


def test_work_that_was_left_ahead_goes_on_with_no_new_request(rig, site):
    rig.configure(fetch={"requests_per_second": 0.2})
    rig.clock.time += YEAR
    run = rig.start(stock(site, 3))
    rig.clock.time -= YEAR
    rig.drain(patience=5 * MINUTE)
    assert rig.outcomes(run) == {"changed": 3}


def test_a_fetch_of_robots_txt_that_began_ahead_is_not_waited_for(local_rig, site):
    started = local_rig.clock.now()
    under_way = RobotsCopy(started + 10 * MINUTE, stored=False)
    local_rig.store.robots().update(digest(site.url("/robots.txt")), lambda _: under_way)
    assert local_rig.run(stock(site, 1)) == {"changed": 1}
    assert local_rig.clock.now() - started < MINUTE


def test_status_and_drift_follow_the_runs_after_one_that_was_ahead(local_rig, site):
    local_rig.configure(fetch=FAST)
    local_rig.clock.time += YEAR
    reported_run(local_rig, stock(site, 6))
    local_rig.clock.time -= YEAR
    for number in range(6):
        site.serve(f"/p/{number}", "Gone.", 404)
    run = reported_run(local_rig, refresh=True)
    found = status(local_rig.store, "default")
    assert found.run == found.report.run == run
    assert [each.name for each in found.drift] == ["not_found"]


def test_a_provider_that_was_paused_ahead_resumes(paid):
    paid.service.balance = 0
    paid.clock.time += YEAR
    run = paid.attempt_run(paid.shop(2)).run
    paid.clock.time -= YEAR
    paid.service.balance = 10
    paid.rig.drain(patience=MINUTE)
    assert paid.rig.outcomes(run) == {"changed": 2}


def test_a_budget_that_was_spent_ahead_does_not_bind_the_next_run(paid):
    paid.configure(budget=1)
    paid.clock.time += YEAR
    paid.attempt_run(paid.shop(2))
    paid.clock.time -= YEAR
    assert paid.attempt_run().finished


def test_a_batch_that_was_ordered_ahead_frees_its_sources(paid):
    paid.configure(batch_from=3)
    paid.clock.time += YEAR
    run = paid.rig.start(paid.shop(3))
    paid.clock.time -= YEAR
    paid.rig.drain(patience=HOUR)
    assert paid.rig.outcomes(run) == {"changed": 3}
    assert not list(paid.store.blobs.list("batches/"))


@given(st.floats(0, 100 * YEAR), st.floats(0, HOUR))
def test_no_clock_shuts_a_gate_for_much_longer_than_was_asked(ahead, pause):
    now = 1e9
    gate = gates.enter(Gate(), "holder", now + ahead, now + ahead, 90, for_robots=False)
    gate = gates.back_off(gate, now + ahead, pause, "rate_limited")
    assert gates.believed(gate, now + ahead) == gate
    assert gates.believed(gate, now).next_start(Pace(1, 1, 10), now) < now + pause + 3 * MINUTE
