"""Tokens, leases, retries and the outcomes of overlapping runs."""

import time
from dataclasses import replace
from email.utils import formatdate

import pytest

from sitefacts.domain.clock import HOUR
from sitefacts.domain.errors import StoreError
from sitefacts.domain.runs import Entry
from sitefacts.domain.sources import TICKET_SECONDS
from sitefacts.domain.specs import Spec
from sitefacts.pipeline.runs.advance import finish_open_runs
from sitefacts.pipeline.runs.inputs import freeze
from sitefacts.pipeline.runs.plan import Planner, start_run
from sitefacts.storage.protocols import Conflict
from testkit.pages import product_page
from testkit.web import Reply
from tests.harness import Killed


def during_the_fetch(site, action, reply, then):
    """The next request for /p runs `action` and gets `reply`; those made from then on get `then`."""

    def first(_):
        site.serve("/p", then)
        action()
        return reply

    site.handle("/p", first)


@pytest.mark.parametrize("late", [Reply(product_page("10.00")), Reply("Gone", 404), Reply("Oops", 500)])
def test_a_slow_worker_cannot_overwrite_its_successor(rig, site, late):
    def overtake():
        rig.clock.sleep(TICKET_SECONDS + 1)
        rig.drain()

    during_the_fetch(site, overtake, late, then=product_page("12.00"))
    rig.start({"a": site.url("/p")})
    assert rig.work(*rig.dispatch()) is None
    assert (rig.record("a")["status"], rig.record("a")["data"]["price"]) == ("fresh", "12.00")
    assert (len(rig.history("a")), rig.source("a").phase) == (1, "idle")


def test_changing_the_url_revokes_the_token(rig, site):
    site.serve("/new", product_page("12.00"))
    during_the_fetch(site, lambda: rig.start({"a": site.url("/new")}), Reply(product_page("10.00")), then="")
    assert rig.run({"a": site.url("/p")}) == {"changed": 1}
    assert [each["data"]["price"] for each in rig.history("a")] == ["12.00"]


def test_changing_the_rules_revokes_the_token(rig, site):
    page = product_page(extra='<b id="maker">Larch</b>')
    rules = {"fields": {"brand": {"css": "#maker"}}}
    during_the_fetch(site, lambda: rig.configure(dataset=rules), Reply(page), then=page)
    rig.run({"a": site.url("/p")})
    assert [each["data"]["brand"] for each in rig.history("a")] == ["Larch"]


def test_a_refresh_during_a_fetch_is_answered_by_a_later_fetch(rig, site):
    runs = []
    refresh = lambda: runs.append(rig.start(refresh=True))  # noqa: E731
    during_the_fetch(site, refresh, Reply(product_page("10.00")), then=product_page("12.00"))
    first = rig.start({"a": site.url("/p")})
    rig.work(*rig.dispatch())
    assert (rig.outcomes(first), rig.outcomes(runs[0])) == ({"changed": 1}, {"pending": 1})
    rig.drain()
    assert [each["data"]["price"] for each in rig.history("a")] == ["10.00", "12.00"]


def test_overlapping_runs_share_one_fetch(rig, site):
    site.serve("/p", product_page())
    runs = [rig.start({"a": site.url("/p")}, refresh=refresh) for refresh in (False, True, False)]
    rig.drain()
    assert [rig.outcomes(run) for run in runs] == [{"changed": 1}] * 3
    assert len(rig.history("a")) == 1


def test_a_lost_ticket_is_sent_again_at_no_cost(rig, site):
    site.serve("/p", product_page())
    rig.start({"a": site.url("/p")})
    (lost,) = rig.dispatch()
    assert rig.dispatch() == []
    rig.drain()
    assert [(each.outcome, each.number) for each in rig.attempts("a")] == [("changed", 1)]
    assert rig.worker.work(lost) == []


def test_a_claim_whose_reply_is_lost_still_wins(local_rig, site, monkeypatch):
    site.serve("/p", product_page())
    local_rig.start({"a": site.url("/p")})
    (ticket,) = local_rig.dispatch()
    table, commit = local_rig.store.table, local_rig.store.table.commit

    def lose_the_reply(writes):
        monkeypatch.undo()
        commit(writes)
        raise Conflict

    monkeypatch.setattr(table, "commit", lose_the_reply)
    assert local_rig.work(ticket).outcome == "changed"


def test_a_page_that_always_kills_its_worker_reaches_the_dead_letters(rig, site):
    def crash(_):
        raise Killed

    site.serve("/p", product_page())
    rig.worker = replace(rig.worker, parsing=crash)
    run = rig.start({"a": site.url("/p")})
    for _ in range(3):
        with pytest.raises(Killed):
            rig.work(*rig.dispatch())
        rig.clock.sleep(TICKET_SECONDS + 1)
    rig.drain()
    assert rig.outcomes(run) == {"failed": 1}
    assert [(each["reason"], each["attempts"]) for each in rig.dead_letters.bodies] == [("worker_lost", 3)]
    assert rig.source("a").in_review


def test_retries_back_off_and_end_in_one_dead_letter(rig, site):
    site.serve("/p", "Oops", 503)
    rig.configure(retry={"attempts": 4, "first_delay_seconds": 100})
    rig.start({"a": site.url("/p")})
    waits = []
    for _ in range(3):
        rig.work(*rig.dispatch())
        waits.append(rig.source("a").due_at - rig.clock.now())
        assert rig.dispatch() == []
        rig.clock.sleep(waits[-1] + 1)
    rig.drain()
    assert all(least - 1 <= wait <= 1.25 * least for wait, least in zip(waits, (100, 200, 400), strict=True))
    assert [each.outcome for each in rig.attempts("a")] == ["retry", "retry", "retry", "failed"]
    letter = {
        "dataset": "default",
        "source_id": "a",
        "host": site.host,
        "attempts": 4,
        "reason": "server_error",
    }
    assert rig.dead_letters.bodies == [letter]


@pytest.mark.parametrize("status", [429, 503])
@pytest.mark.parametrize("spell", [lambda: "600", lambda: formatdate(time.time() + 601, usegmt=True)])
def test_retry_after_holds_back_the_whole_host(local_rig, site, status, spell):
    site.serve("/a", "Slow down", status, {"Retry-After": spell()})
    site.serve("/b", product_page())
    run = local_rig.start({"a": site.url("/a"), "b": site.url("/b")})
    local_rig.drain(patience=200)
    assert [request.path for request in site.requests] == ["/robots.txt", "/a"]
    assert local_rig.source("b").attempts == 0
    site.serve("/a", product_page())
    local_rig.drain(patience=HOUR)
    assert local_rig.outcomes(run) == {"changed": 2}


def test_a_page_that_fails_validation_is_not_retried(rig, site):
    site.serve(
        "/p", "<html><title>News</title><article><h1>News</h1>" + "<p>Much has happened this week.</p>" * 30
    )
    assert rig.run({"a": site.url("/p")}) == {"review": 1}
    assert [each.reason for each in rig.attempts("a")] == ["not_a_product"]
    assert rig.dead_letters.bodies == []


def test_every_member_has_one_outcome(rig, site):
    site.serve("/good", product_page())
    site.serve("/broken", "Oops", 500)
    rig.run({"done": site.url("/good")})
    run = rig.start(
        {name: site.url(f"/{name}") for name in ("good", "broken", "gone")} | {"done": site.url("/good")}
    )
    assert rig.outcomes(run) == {"skipped": 1, "pending": 3}
    rig.drain()
    assert finish_open_runs(rig.store, "default")
    assert rig.outcomes(run) == {"changed": 1, "failed": 1, "gone": 1, "skipped": 1}
    assert (rig.summary(run).total, rig.summary(run).finished) == (4, True)


def test_planning_resumes_where_it_stopped(local_rig, monkeypatch):
    store, commit = local_rig.store, local_rig.store.table.commit
    specs = [Spec(f"{n:04}", f"https://shop.example/{n}") for n in range(2100)]
    start_run(
        store, "default", "big", trigger="test", entries=freeze(Entry(s.id, s) for s in specs), refresh=True
    )
    commits = iter(range(10**6))

    def fail_now_and_then(writes):
        commit(writes)
        if next(commits) % 7 == 0:
            raise StoreError("The reply was lost.")

    monkeypatch.setattr(store.table, "commit", fail_now_and_then)
    stops = 0
    while store.runs("default").value("big").state == "planning":
        try:
            Planner(store, "default", "big").plan()
        except StoreError:
            stops += 1
    assert stops > 5
    assert [(row.name, row.value.wanted) for row in store.sources("default").scan()] == [
        (s.id, 1) for s in specs
    ]
