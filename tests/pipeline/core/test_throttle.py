"""A pause holds back the requests that are already waiting for their turn."""

import pytest

from sitefacts.domain.gates import Pace
from sitefacts.domain.retrieval import ProviderFault
from sitefacts.pipeline.core.throttle import Paused, Turn, provider_turn
from testkit.pages import product_page
from tests.pipeline.shops import FAST, stock


def during_next_wait(rig, monkeypatch, event):
    sleep = rig.clock.sleep

    def interrupted(seconds):
        if seconds > 0:
            monkeypatch.setattr(rig.clock, "sleep", sleep)
            event()
        sleep(seconds)

    monkeypatch.setattr(rig.clock, "sleep", interrupted)


def gates_written(rig, monkeypatch, name):
    """The gate as each commit from now on leaves it."""
    written, commit = [], rig.store.table.commit

    def noting(writes):
        commit(writes)
        written.append(rig.store.gates().value(name))

    monkeypatch.setattr(rig.store.table, "commit", noting)
    return written


def test_a_429_holds_back_a_request_that_is_waiting_for_its_turn(rig, site, monkeypatch):
    rig.start(stock(site, 2))
    first, second = rig.dispatch()
    rig.work(first)
    other = Turn(rig.store, site.host, Pace(1, 2, 10), "other")
    during_next_wait(rig, monkeypatch, lambda: other.back_off(600, "rate_limited"))
    assert rig.worker.work(second) == []
    assert len(site.requests) == 2, "robots.txt and the first page"
    assert rig.source(second.source_id).attempts == 0
    assert rig.store.gates().value(site.host).slots == {}


def test_a_429_closes_the_gate_before_its_slot_is_free(local_rig, site, monkeypatch):
    local_rig.configure(fetch=FAST)
    site.serve("/p", product_page(), 429, {"Retry-After": "600"})
    local_rig.start({"a": site.url("/p")})
    (ticket,) = local_rig.dispatch()
    written = gates_written(local_rig, monkeypatch, site.host)
    local_rig.work(ticket)
    assert next(gate for gate in written if gate and gate.open_until).slots


def test_a_provider_is_paused_before_its_slot_is_free(local_rig, monkeypatch):
    written = gates_written(local_rig, monkeypatch, "provider:model")
    with pytest.raises(Paused), provider_turn(local_rig.store, "model", 1, "holder", 60):
        raise ProviderFault("model", "provider_rate_limited", "Slow down.", retry_after=30)
    assert next(gate for gate in written if gate.open_until).slots


def test_a_providers_pause_holds_back_a_call_that_is_waiting_for_its_host(paid, monkeypatch):
    paid.rig.start(paid.shop(2))
    first, second = paid.rig.dispatch()
    paid.rig.work(first)

    def pause():
        with pytest.raises(Paused), provider_turn(paid.store, "context-dev", 2, "other", 60):
            raise ProviderFault("context-dev", "provider_rate_limited", "Slow down.", retry_after=30)

    during_next_wait(paid.rig, monkeypatch, pause)
    assert paid.rig.worker.work(second) == []
    assert len(paid.calls()) == 1
