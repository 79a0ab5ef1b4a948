"""A page whose bytes change, and whose record does not."""

import random

import pytest

from sitefacts.domain.digests import content_hash
from sitefacts.pipeline.core.datasets import saved_settings
from sitefacts.pipeline.core.records import records
from sitefacts.pipeline.recovery.verify import verify
from sitefacts.pipeline.reporting.explain import explain, stored_page
from sitefacts.pipeline.worker.replay import Replay
from testkit.pages import product_page
from tests.pipeline.recovery.stores import lose, repaired, row_of
from tests.pipeline.shops import observe

D = "default"


def with_token(token, price="89.00"):
    return product_page(price, extra=f"<!-- {token} -->")


def assert_names(rig, page):
    record, seen = rig.record("a"), rig.history("a")[-1]
    assert record["provenance"]["content_hash"] == content_hash(page.encode())
    assert all(record[part] == seen[part] for part in ("data", "evidence", "quality", "provenance"))
    assert list(records(rig.store, D)) == [record]
    assert explain(rig.store, D, "a")["provenance"] == record["provenance"]
    assert stored_page(rig.store, D, "a", None) == page.encode()


def test_the_record_names_the_new_page_though_its_row_is_not_written(rig, site):
    observe(rig, site, with_token(0))
    row = rig.store.records(D).get("a")
    for token in (1, 2):
        assert observe(rig, site, with_token(token)) == {"unchanged": 1}
        assert rig.store.records(D).get("a") == row
        assert_names(rig, with_token(token))


@pytest.mark.parametrize("seed", range(4))
def test_the_record_is_the_last_in_history_whatever_came_before(local_rig, site, seed):
    rig, chance, price = local_rig, random.Random(seed), 80
    observe(rig, site, page := with_token(0))
    for step in range(1, 14):
        event = chance.choice(["token", "token", "same", "price", "failure", "rule", "lost row"])
        price += event == "price"
        page = with_token(step, f"{price}.00") if event in ("token", "price") else page
        if event == "rule":
            rig.configure(dataset={"fields": {"brand": chance.choice(["h1", "title"])}})
            list(Replay(rig.store, D, saved_settings(rig.store, D)).over())
        elif event == "lost row":
            lose(rig.store, row_of(rig.store.records(D), "a"))
            assert repaired(rig).problems == []
        elif event == "failure":
            observe(rig, site, "", 403)
        observe(rig, site, page)
        assert_names(rig, page)
        assert verify(rig.store).problems == []


def test_a_repair_never_puts_an_older_observation_over_the_record(local_rig, site):
    for price in ("80.00", "90.00"):
        observe(local_rig, site, product_page(price))
    lose(local_rig.store, row_of(local_rig.store.observations(D, "a")))
    lose(local_rig.store, row_of(local_rig.store.sources(D), "a"))
    assert repaired(local_rig).problems == []
    assert_names(local_rig, product_page("90.00"))


def test_a_source_whose_row_is_lost_still_names_its_latest_page(local_rig, site):
    for token in range(3):
        observe(local_rig, site, with_token(token))
    lose(local_rig.store, row_of(local_rig.store.sources(D), "a"))
    assert repaired(local_rig).problems == []
    assert_names(local_rig, with_token(2))
