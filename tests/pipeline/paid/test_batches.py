import pytest

from sitefacts.domain.clock import DAY
from sitefacts.pipeline.monitors.webhooks import receive
from sitefacts.pipeline.paid.batch_orders import orders, out_of_reach
from sitefacts.pipeline.paid.hooks import hooks
from testkit.pages import product_page
from testkit.web import Reply
from tests.harness import Killed

WEBHOOKS = "https://hooks.example/webhooks"


@pytest.fixture
def bulk(paid):
    paid.configure(batch_from=3)
    paid.service.finish_after_polls, paid.service.page_size = 2, 2
    return paid


def left_behind(paid):
    store = paid.store
    deliveries = [blob for blob in store.blobs.list("evidence/") if "delivery" in blob.key]
    return [
        *orders(store, "default").scan(),
        *hooks(store).scan(),
        *store.blobs.list("batches/"),
        *deliveries,
    ]


def test_a_large_run_is_one_batch_read_page_by_page(paid_anywhere):
    paid = paid_anywhere
    paid.configure(batch_from=3, fetch={"requests_per_second": 0.001})
    paid.service.finish_after_polls, paid.service.page_size = 2, 2
    sources, started = paid.shop(5), paid.clock.now()
    assert paid.rig.run(sources) == {"changed": 5}
    assert (len(paid.service.batches), len(paid.calls())) == (1, 0)
    assert paid.rig.record("p3")["data"]["sku"] == "V-p3"
    assert paid.counted(sources) == paid.service.spent == 5
    assert paid.clock.now() - started < 1000, "results must not wait for the host's pace"
    assert not left_behind(paid)


def test_a_page_of_results_that_is_longer_than_asked_for_is_applied_whole(bulk):
    service = bulk.service
    service._results = lambda _, batch: service._ok({"data": batch.records, "has_more": False})
    assert bulk.rig.run(bulk.shop(105)) == {"changed": 105}
    assert service.spent == 105


def test_a_small_run_is_scraped_page_by_page(bulk):
    assert bulk.rig.run(bulk.shop(2)) == {"changed": 2}
    assert not bulk.service.batches


def test_failed_items_follow_the_usual_rules_and_unreached_ones_lose_no_attempt(bulk):
    bulk.configure(batch_from=3, retry={"attempts": 1})
    sources = bulk.shop(6) | {"private": "http://10.0.0.7/a"}
    bulk.service.page(sources["p0"], status=404)
    bulk.service.page(sources["p1"], error="WEBSITE_BLOCKED")
    bulk.service.unreached = {sources[name] for name in ("p2", "p3", "p4")}
    assert bulk.rig.run(sources) == {"changed": 4, "gone": 1, "failed": 2}
    assert {call.json()["url"] for call in bulk.calls()} == bulk.service.unreached
    assert bulk.rig.attempts("p1")[0].provider["batch_id"] in bulk.service.batches
    assert len(bulk.service.batches) == 1
    assert not any(b"10.0.0.7" in each.body for each in bulk.service.requests)


def test_a_lost_reply_orders_nothing_twice_and_polling_finishes_it(bulk):
    bulk.rig.secrets["SITEFACTS_WEBHOOK_URL"] = WEBHOOKS
    bulk.service.lose_replies = 1
    assert bulk.rig.run(bulk.shop(3)) == {"changed": 3}
    assert (len(bulk.calls("/batch/submit")), bulk.service.spent) == (2, 3)
    assert not left_behind(bulk)


@pytest.mark.parametrize("commits", range(22))
def test_a_crash_at_any_write_applies_each_result_once(bulk, commits, monkeypatch):
    bulk.configure()
    sources, table = bulk.shop(5), bulk.store.table
    run_id = bulk.rig.start(sources)
    bulk.configure(batch_from=3, budget=5)
    commit, left = table.commit, iter(range(commits))

    def dying(writes):
        if next(left, None) is None:
            raise Killed
        commit(writes)

    with monkeypatch.context() as patch, pytest.raises(Killed):  # noqa: PT012
        patch.setattr(table, "commit", dying)
        for _ in range(4):
            bulk.tick()
    bulk.rig.drain()
    assert bulk.rig.outcomes(run_id) == {"changed": 5}
    assert [len(bulk.rig.history(name)) for name in sources] == [1] * 5
    assert bulk.counted(sources) == bulk.service.spent == 5


def test_a_webhook_ends_the_wait(bulk):
    bulk.rig.secrets["SITEFACTS_WEBHOOK_URL"] = WEBHOOKS
    bulk.rig.start(bulk.shop(3))
    assert not bulk.rig.dispatch()
    webhook = bulk.service.finish_batch(*bulk.service.batches)
    signature = webhook.headers(bulk.clock.now())["X-Context-Signature"]
    reply = receive(bulk.store, webhook.url.rpartition("/")[2], signature, webhook.body, bulk.rig.secrets.get)
    assert reply.hosts == {"shop.example"}
    assert not reply.is_urgent
    assert len(bulk.rig.dispatch()) == 3


def test_what_is_asked_for_during_a_batch_is_answered_by_a_later_fetch(bulk):
    sources = bulk.shop(4)
    bulk.rig.start(sources)
    bulk.service.finish_batch(*bulk.service.batches)
    bulk.service.page(sources["p0"], product_page("91.00", name="Valve p0", sku="V-p0"))
    bulk.rig.start({"p0": sources["p0"]}, refresh=True)
    bulk.rig.start({"p1": sources["p3"]})
    bulk.rig.drain()
    assert (bulk.price("p0"), bulk.rig.record("p1")["data"]["sku"]) == ("91.00", "V-p3")
    # p1 had settled before its result was read, so that credit is counted with its next request.
    assert (bulk.counted(sources), bulk.rig.source("p1").credits, bulk.service.spent) == (5, 1, 6)


def test_a_batch_fits_the_budget_and_its_pages_are_read_at_the_limit(bulk):
    bulk.configure(batch_from=3, budget=4)
    summary = bulk.attempt_run(bulk.shop(6))
    assert (summary.outcomes["changed"], summary.outcomes["pending"], bulk.service.spent) == (4, 2, 4)


def test_a_full_plan_makes_the_order_wait(bulk):
    bulk.service.batch_limit = 0
    bulk.rig.start(bulk.shop(3))
    bulk.rig.drain(patience=600)
    bulk.service.batch_limit = 1
    bulk.rig.drain()
    assert (len(bulk.service.batches), len(bulk.calls())) == (1, 0)


def test_a_refused_order_is_scraped_page_by_page(bulk):
    bulk.service.next_replies.append(bulk.service.refuse(400, "INPUT_VALIDATION_ERROR"))
    assert bulk.rig.run(bulk.shop(3)) == {"changed": 3}
    assert (len(bulk.calls("/batch/submit")), len(bulk.calls())) == (1, 3)


def test_a_stalled_batch_is_cancelled_and_keeps_what_it_has(bulk):
    sources, started = bulk.shop(3), bulk.clock.now()
    bulk.service.finish_after_polls, bulk.service.unreached = None, {sources["p0"]}
    assert bulk.rig.run(sources) == {"changed": 3}
    assert (len(bulk.calls()), bulk.service.spent) == (1, 3)
    assert DAY < bulk.clock.now() - started < 2 * DAY


def test_a_bad_key_withdraws_the_order_and_the_next_run_places_it(bulk):
    key, bulk.service.key = bulk.service.key, "another"
    assert "refused the API key" in bulk.attempt_run(bulk.shop(3)).blocked
    assert (len(bulk.service.requests), left_behind(bulk)) == (1, [])
    bulk.service.key = key
    assert bulk.attempt_run().outcomes["changed"] == 3
    assert not bulk.calls()


def test_a_key_that_goes_bad_meanwhile_keeps_the_batch_for_later(bulk):
    bulk.rig.start(bulk.shop(3))
    bulk.service.next_replies.append(Reply("no", 401))
    bulk.tick()
    assert out_of_reach(bulk.store, "default", bulk.clock.now() + 120) == 3
    assert bulk.attempt_run().outcomes["changed"] == 3
    assert bulk.service.spent == 3


def test_giving_up_on_a_paused_provider_frees_its_batch(bulk, site):
    for name in "abc":
        site.serve(f"/{name}", product_page(sku=name))
    bulk.rig.start({name: site.url(f"/{name}") for name in "abc"})
    bulk.service.key = "another"
    bulk.tick()
    bulk.configure({})
    bulk.rig.drain(patience=100)
    assert [bulk.price(name) for name in "abc"] == ["89.00"] * 3
