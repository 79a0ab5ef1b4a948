"""The dispatcher's tick and the schedule."""

from collections import Counter
from unittest.mock import patch

import pytest

from sitefacts.aws.handlers import indexing
from sitefacts.aws.handlers.runtime import runtime
from sitefacts.aws.handlers.time_budget import share_out
from sitefacts.domain.clock import DAY, HOUR
from sitefacts.domain.datasets import DatasetRow
from sitefacts.domain.errors import StoreError
from sitefacts.domain.gates import Gate
from sitefacts.domain.tickets import read_tickets
from sitefacts.fetch.deadlines import Deadline
from sitefacts.pipeline.core.throttle import provider_gate
from sitefacts.pipeline.reporting.drift import FEWEST_PAGES
from sitefacts.pipeline.search.index_state import Published, published_indexes
from testkit.aws import schedule_event, take_messages
from testkit.cloud import metrics_in
from testkit.pages import product_page
from testkit.template import functions
from testkit.web import Site
from tests.pipeline.shops import stock


def first_run(cloud, site, price="10.00", count=1):
    site.serve("/robots.txt", "")
    site.serve("*", product_page(price))
    cloud.upload(
        "manifests/shop/list.csv", {f"a{number or ''}": site.url(f"/{number}") for number in range(count)}
    )
    cloud.drain()


def schedule_after(cloud, seconds):
    cloud.clock.sleep(seconds)
    assert cloud.invoke("schedule", schedule_event(cloud.clock.now())) == []
    return [run.trigger for run in cloud.runs()].count("schedule")


def test_a_dataset_is_refreshed_daily_but_never_on_top_of_an_open_run(cloud, site):
    first_run(cloud, site)
    site.serve("*", product_page("11.00"))
    assert schedule_after(cloud, 23 * HOUR) == 0
    assert schedule_after(cloud, 2 * HOUR) == 1
    cloud.work()
    assert cloud.prices() == {"a": "11.00"}  # with no tick
    assert schedule_after(cloud, DAY) == 1
    cloud.drain()
    assert [schedule_after(cloud, 0), schedule_after(cloud, 0)] == [2, 2]
    cloud.drain()
    assert schedule_after(cloud, 0) == 2
    assert schedule_after(cloud, 23.5 * HOUR) == 3  # the late start has not moved the hour


def test_a_dataset_has_its_own_cadence_or_none(cloud, site):
    first_run(cloud, site)
    cloud.configure("shop", dataset={"refresh_every_hours": 0})
    assert schedule_after(cloud, 2 * HOUR) == 0
    cloud.configure("shop", dataset={"refresh_every_hours": 1.5})
    assert schedule_after(cloud, 0) == 1


def test_the_schedule_recovers_from_a_clock_that_was_ahead(cloud, site):
    first_run(cloud, site)
    assert schedule_after(cloud, 365 * DAY) == 1
    cloud.tickets()  # lost
    cloud.clock.time -= 364 * DAY
    site.serve("*", product_page("11.00"))
    schedule_after(cloud, 0)
    cloud.drain()
    assert cloud.prices() == {"a": "11.00"}
    assert schedule_after(cloud, 0) == 2
    cloud.drain()
    assert schedule_after(cloud, HOUR) == 2
    assert schedule_after(cloud, DAY) == 3


def test_a_host_with_a_long_delay_does_not_put_off_the_refresh_of_others(cloud, site):
    with Site("127.0.0.2") as slow:
        slow.serve("/robots.txt", "User-agent: *\nCrawl-delay: 99999999\n")
        site.serve("/a", product_page("10.00"))
        cloud.upload(
            "manifests/shop/list.csv", {"a": site.url("/a"), "b": slow.url("/b"), "c": slow.url("/c")}
        )
        cloud.work()
        site.serve("/a", product_page("11.00"))
        assert schedule_after(cloud, 25 * HOUR) == 1
        cloud.work()
    assert cloud.prices()["a"] == "11.00"


def test_a_broken_dataset_is_counted_and_holds_up_no_other(cloud, site, capsys):
    cloud.store.table.commit([cloud.store.datasets().put("broken", DatasetRow("settings/none.json"))])
    cloud.upload("manifests/shop/list.csv", {"a": site.url()})
    cloud.work()
    assert "saved settings of the dataset broken are lost" in cloud.invoke("dispatch")[0]
    assert cloud.runs()[0].state == "finished"
    assert "Faults" in metrics_in(capsys.readouterr().out)[-1]


def test_small_datasets_get_their_turn_and_large_ones_the_rest_of_the_time(cloud):
    turns, started = Counter(), cloud.clock.now()

    def work(share):
        turns[share.dataset] += 1
        with share.step("work", 1) as deadline:
            if share.dataset == "large":
                cloud.clock.sleep(deadline - cloud.clock.now())

    small = [f"small-{number}" for number in range(30)]
    with patch("sitefacts.aws.handlers.time_budget._AT_ONCE", 1):  # the test's clock cannot run in parallel
        share_out(runtime(), ["large", *small], 100, work)
    assert turns == {"large": 2} | dict.fromkeys(small, 1)
    assert round(cloud.clock.now() - started) == 100


def test_no_request_of_a_tick_outlasts_its_function(cloud):
    cloud.configure("shop")
    allowed = []
    with patch(
        "sitefacts.aws.handlers.tick.plan_open_runs", lambda *_, **__: allowed.append(Deadline(600).left())
    ):
        cloud.invoke("dispatch")
    assert allowed[0] < functions()["DispatchFunction"]["Timeout"] - 30


def test_a_tick_that_never_ends_has_announced_that_the_last_one_failed(cloud):
    cloud.invoke("dead_letter")
    with patch("sitefacts.aws.handlers.tick.share_out", side_effect=SystemExit), pytest.raises(SystemExit):
        cloud.invoke("dispatch")
    assert [each["reason"] for each in take_messages(cloud.resources.dead_letter_queue)] == [
        "function_failed"
    ]


def test_a_tick_lists_more_hosts_once_it_has_served_the_first(cloud):
    with patch("sitefacts.aws.handlers.intake.plan_open_runs", return_value=set()):
        cloud.upload("manifests/shop/list.csv", {f"a{n}": f"http://127.0.1.{n}/" for n in range(1, 10)})
    with patch("sitefacts.pipeline.core.unsettled._FIRST_LISTING", 2):
        cloud.invoke("dispatch")
    assert sum(len(read_tickets(body)) for body in cloud.tickets()) == 9


def test_a_later_ticks_tickets_come_no_sooner_than_the_pace_allows(cloud, site):
    """A worker would sleep for the difference, and be billed for it."""
    cloud.configure("shop", fetch={"requests_per_second": 0.02})
    cloud.upload("manifests/shop/list.csv", {name: site.url(f"/{name}") for name in "abc"})
    cloud.clock.sleep(60.5)
    cloud.invoke("dispatch")
    _, second, third = map(cloud.visible_at.get, cloud.tickets())
    assert 50 <= third - second < 51


def test_changes_and_runs_are_sent_as_events_also_after_a_fault(cloud, site):
    first_run(cloud, site)
    cloud.events.clear()
    site.serve("*", product_page("11.00"))
    cloud.upload("manifests/shop/list.csv", {"a": site.url("/0")})
    cloud.work()
    with patch("sitefacts.aws.handlers.announcements.send_events", side_effect=StoreError("Down.")):
        assert len(cloud.invoke("dispatch")) == 2
    assert cloud.invoke("dispatch") == cloud.invoke("dispatch") == []

    assert [kind for kind, _ in cloud.events] == ["Change", "Run finished"]
    change, run = (detail for _, detail in cloud.events)
    assert [change[name] for name in ("id", "field", "old", "new")] == ["a", "price", "10.00", "11.00"]
    assert (change["event_id"], run["event_id"]) == (change["change_id"], f"shop/{cloud.runs()[-1].id}")


def test_the_funnel_and_drift_are_measured_under_few_dimensions(cloud, site, capsys):
    first_run(cloud, site, count=FEWEST_PAGES)
    sent = metrics_in(capsys.readouterr().out)
    assert [each["Accepted"] for each in sent if "Accepted" in each] == [[FEWEST_PAGES]]
    assert not any("DriftingHosts" in each for each in sent)

    site.serve("*", "<h1>Gone</h1>", 404)
    schedule_after(cloud, DAY)
    cloud.drain()
    schedule_after(cloud, HOUR)
    sent = metrics_in(capsys.readouterr().out)
    assert [each["DriftingHosts"] for each in sent if "DriftingHosts" in each] == [[1], [1]]
    dimensions = {tuple(each["_aws"]["CloudWatchMetrics"][0]["Dimensions"][0]) for each in sent}
    assert dimensions == {("Stack",), ("Stack", "Reason"), ("Stack", "Stage")}


def test_drift_is_measured_while_a_paused_host_holds_the_run_open(cloud, site, capsys):
    cloud.configure("shop", fetch={"requests_per_second": 1000})
    with Site("127.0.0.2") as slow:
        cloud.upload("manifests/shop/list.csv", stock(slow, 2, "a") | stock(site, FEWEST_PAGES))
        cloud.drain()
        slow.serve("/robots.txt", "Slow down", 429, {"Retry-After": "3600"})
        for number in range(FEWEST_PAGES):
            site.serve(f"/p/{number}", "<h1>Gone</h1>", 404)
        schedule_after(cloud, 25 * HOUR)
        cloud.work()
    cloud.clock.sleep(600)
    assert cloud.invoke("dispatch") == []
    assert cloud.runs()[-1].state == "sealed"
    assert any("DriftingHosts" in each for each in metrics_in(capsys.readouterr().out))


def test_a_paused_provider_that_holds_up_a_run_is_measured(cloud, site, capsys):
    cloud.configure("shop", fetch={"via": "context-dev"})
    paused = Gate(opened_at=cloud.clock.now(), open_until=cloud.clock.now() + HOUR, reason="bad_key")
    cloud.store.gates().update(provider_gate("context-dev"), lambda _: paused)
    cloud.upload("manifests/shop/list.csv", {"a": site.url()})
    cloud.invoke("dispatch")
    assert any("ProviderPaused" in each for each in metrics_in(capsys.readouterr().out))


def test_one_indexer_works_on_a_dataset_at_a_time(cloud):
    cloud.configure("shop", dataset={"search": True})
    cloud.store.table.commit([cloud.store.index_outbox("shop").put("a", True)])

    def meanwhile(*_, **__):
        indexing.index_dataset(runtime(), "shop", 900)
        cloud.invoke("dispatch")

    with (
        patch.object(indexing, "start_function") as start,
        patch.object(indexing, "update_index", side_effect=meanwhile) as update,
    ):
        cloud.invoke("indexer", seconds=900)
        assert (update.call_count, start.call_count) == (1, 0)
        cloud.invoke("dispatch")
        assert start.call_args.args[1] == {"dataset": "shop"}


def test_with_search_off_the_indexer_is_woken_only_for_an_index_that_remains(cloud):
    cloud.configure("shop")
    store = cloud.store
    store.table.commit([store.index_outbox("shop").put("a", True)])
    with patch.object(indexing, "start_function") as start:
        cloud.invoke("dispatch")
        assert start.call_count == 0
        published_indexes(store).update("shop", lambda _: Published("a.tar", "a.tar", "model"))
        cloud.invoke("dispatch")
        assert start.call_count == 1
