"""Ids that share a URL share one fetch and one copy, and nothing else."""

import pytest

from sitefacts.domain.specs import Spec
from sitefacts.pipeline.core.evidence import copies
from testkit.pages import product_page
from testkit.web import Reply

IDS = [f"size-{number}" for number in range(5)]


def fetches(site):
    return sum(request.path == "/p" for request in site.requests)


def test_one_fetch_and_one_copy_answer_them_all(rig, site):
    sources = dict.fromkeys(IDS, site.url("/p"))
    for day, price in enumerate(("10.00", "11.00", "12.00"), 1):
        site.serve("/p", product_page(price))
        assert rig.run(sources, refresh=True) == {"changed": 5}
        assert fetches(site) == day
        assert len(list(copies(rig.store, rig.name).scan())) == day
    assert len(list(rig.store.blobs.list("evidence/"))) == 1
    assert [len(rig.history(name)) for name in IDS] == [3] * 5


def test_each_is_read_under_its_own_pins(local_rig, site):
    site.serve("/p", product_page(sku="V-22"))
    local_rig.run([Spec("right", site.url("/p"), sku="V-22"), Spec("wrong", site.url("/p"), sku="V-99")])
    assert fetches(site) == 1
    assert local_rig.record("right")["status"] == "fresh"
    assert local_rig.record("wrong")["status"] == "missing"


@pytest.mark.parametrize(("status", "outcome", "requests"), [(404, "gone", 1), (500, "failed", 3)])
def test_a_fault_is_shared_too(rig, site, status, outcome, requests):
    site.serve("/p", "<h1>Sorry</h1>", status)
    assert rig.run(dict.fromkeys(IDS, site.url("/p"))) == {outcome: 5}
    assert fetches(site) == requests


def test_a_refresh_asked_for_during_the_fetch_gets_a_later_one(local_rig, site):
    def answer(_):
        site.serve("/p", product_page("12.00"))
        local_rig.start({"b": site.url("/p")}, refresh=True)
        return Reply(product_page("10.00"))

    site.handle("/p", answer)
    local_rig.run({"a": site.url("/p"), "b": site.url("/p")})
    assert local_rig.record("a")["data"]["price"] == "10.00"
    assert local_rig.record("b")["data"]["price"] == "12.00"


def test_a_source_that_was_not_asked_for_is_left_alone(local_rig, site):
    site.serve("/p", product_page())
    local_rig.run({"a": site.url("/p"), "b": site.url("/p")})
    local_rig.run({"a": site.url("/p")}, refresh=True)
    assert len(local_rig.history("b")) == 1


def test_more_ids_than_one_commit_holds_are_all_answered(local_rig, site):
    site.serve("/p", product_page())
    assert local_rig.run({f"id-{number}": site.url("/p") for number in range(150)}) == {"changed": 150}
    assert fetches(site) == 2
