import random

import pytest
from msgspec.structs import replace

from sitefacts.domain.clock import DAY
from sitefacts.domain.datasets import Steps
from sitefacts.domain.funnel import Funnel
from sitefacts.domain.records import Attempt
from sitefacts.domain.runs import Run
from sitefacts.domain.sources import Source
from sitefacts.domain.specs import Spec
from sitefacts.pipeline.migration import migrate
from sitefacts.pipeline.reporting.drift import current_drift, weigh_hosts
from sitefacts.pipeline.reporting.status import status
from sitefacts.storage.layout import Partition
from testkit.web import Site
from tests.pipeline.shops import FAST, invoke, reported_run, stock


def weigh(store, day, pages, *, nulls=0, schema="1", host="shop.example", trigger="test", **reasons):
    funnel = Funnel()
    refusals = [reason for reason, count in reasons.items() for _ in range(count)]
    for reason in refusals:
        funnel.add(Attempt(0, outcome="review", reason=reason, host=host), 0)
    for number in range(pages - len(refusals)):
        fields = ("brand",) * (number < nulls)
        funnel.add(Attempt(0, outcome="unchanged", host=host, nulls=fields, schema_version=schema), 0)
    run = Run(f"day-{day}", trigger, day * DAY, "finished", day * DAY + 1, entries=pages)
    store.sources("default").update(host, lambda _: Source(Spec(host, f"https://{host}/"), host, ""))
    weighed = weigh_hosts(store, "default", run, funnel)
    return [(each.kind, each.name) for some in weighed for drift in some.values() for each in drift]


def test_a_host_that_drifted_in_format_1_still_does(local_rig):
    store = local_rig.store
    weigh(store, 1, 40)
    weigh(store, 2, 40, evidence_mismatch=30)
    (row,) = store.table.dump(Partition.DRIFT.key("default"))
    store.table.commit([replace(row, lane=None, due_at=None), store.migrations().put("default", Steps())])
    before = current_drift(store, "default")
    assert migrate(store, "default")
    assert [each.name for each in before] == ["evidence_mismatch"]
    assert current_drift(store, "default") == before


def test_one_hosts_redesign_raises_drift_while_the_others_stay_quiet(local_rig, site, tmp_path):
    local_rig.configure(fetch=FAST)
    with Site("127.0.0.2") as redesigned:
        sources = stock(site, 30) | stock(redesigned, 6, "r")
        reported_run(local_rig, sources)
        assert status(local_rig.store, "default").drift == []
        for number in range(6):
            redesigned.serve(f"/r/{number}", '<html><body><div id="app"></div></body></html>')
        site.serve("/p/0", "Gone.", 404)
        reported_run(local_rig, refresh=True)
        reported_run(local_rig, sources)
        reported_run(local_rig, {"p1": sources["p1"]}, refresh=True)
        found = status(local_rig.store, "default")
        assert [(each.host, each.before, each.now) for each in found.drift] == [("127.0.0.2", 0, 1)]
        assert [host.drifting for host in found.hosts] == [True, False]
        assert "rose from 0% to 100% of 6 pages" in invoke(tmp_path, "status").stdout
        stock(redesigned, 6, "r")
        reported_run(local_rig, refresh=True)
    assert status(local_rig.store, "default").drift == []


@pytest.mark.parametrize(
    ("pages", "before", "after", "expected"),
    [
        (4, {}, {"soft_404": 4}, []),
        (10, {}, {"soft_404": 3}, []),
        (1000, {"soft_404": 10}, {"soft_404": 60}, []),
        (1000, {"soft_404": 10}, {"soft_404": 150}, [("reason", "soft_404")]),
        (50, {"soft_404": 40}, {"soft_404": 41}, []),
        (50, {"soft_404": 40}, {}, []),
        (50, {"soft_404": 25}, {"challenge_page": 25}, [("reason", "challenge_page")]),
        (100, {}, dict.fromkeys("abcdef", 5), [("reason", "not_accepted")]),
        (20, {"nulls": 2}, {"nulls": 20}, [("null", "brand")]),
        (20, {}, {"nulls": 20, "schema": "2"}, []),
    ],
)
def test_drift_is_a_large_rise_on_enough_pages(local_rig, pages, before, after, expected):
    assert weigh(local_rig.store, 0, pages, **before) == []
    assert weigh(local_rig.store, 1, pages, **after) == expected


def test_a_host_that_fails_at_a_steady_rate_stays_quiet(local_rig):
    luck = random.Random(7)
    for day in range(60):
        assert weigh(local_rig.store, day, 100, timeout=sum(luck.random() < 0.1 for _ in range(100))) == []


def test_trying_a_hosts_failures_again_is_no_drift(local_rig):
    weigh(local_rig.store, 0, 100, timeout=60)
    assert weigh(local_rig.store, 1, 30, timeout=30) == []
    assert weigh(local_rig.store, 2, 60, timeout=60, trigger="review") == []


def test_drift_lasts_for_a_week_and_then_is_the_new_normal(store):
    weigh(store, 0, 20)
    for day in (1, 1, 2, 7):
        assert weigh(store, day, 20, nulls=20) == [("null", "brand")]
    assert [each.since[:10] for each in current_drift(store, "default")] == ["1970-01-02"]
    assert (
        weigh(store, 9, 20, nulls=20)
        == weigh(store, 10, 20, nulls=20)
        == current_drift(store, "default")
        == []
    )
