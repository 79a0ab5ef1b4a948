import json

import pytest

from sitefacts.domain.errors import BadInput, StoreError
from sitefacts.domain.retrieval import SourceFault
from sitefacts.pipeline.monitors.change_events import candidates
from sitefacts.pipeline.monitors.polling import poll
from sitefacts.pipeline.monitors.watchlist import Chosen, Watchlist
from sitefacts.pipeline.monitors.webhooks import MAX_BODY_BYTES, Reply, receive
from sitefacts.providers.context_dev import monitors
from testkit.context_dev import sign

WEBHOOKS = "https://hooks.example/webhooks"


def watchlist(paid, webhook_url=WEBHOOKS):
    return Watchlist(paid.store, "default", paid.rig.secrets.get, webhook_url)


def sync(paid, *ids, every_minutes=1440):
    """Gives the monitors' ids."""
    monitoring = watchlist(paid)
    list(monitoring.apply(monitoring.compare(Chosen(ids), every_minutes)))
    return list(paid.service.monitors)


def watch(paid):
    paid.rig.run(paid.shop(2))
    return sync(paid)


def deliver(paid, webhook, *, body=None, secret=None, age=0, hook_id=None):
    body = body or webhook.body
    signature = sign(secret or webhook.secret, body, paid.clock.now() - age)
    hook_id = hook_id or webhook.url.rpartition("/")[2]
    return receive(paid.store, hook_id, signature, body, paid.rig.secrets.get)


def observations(paid):
    paid.rig.drain()
    return [len(paid.rig.history(name)) for name in ("p0", "p1")]


def polled(paid):
    return poll(paid.store, "default", paid.rig.secrets.get)


def test_a_signed_change_refreshes_its_source_once_however_it_arrives(paid_anywhere):
    paid = paid_anywhere
    webhook = paid.service.change(watch(paid)[0], diff="The price is now 1.00")
    assert deliver(paid, webhook) == Reply(200, "default", {"shop.example"}, is_urgent=True)
    assert observations(paid) == [2, 1]

    event = json.loads(webhook.body)
    same_change = json.dumps(event | {"id": "evt_other"}).encode()
    event["data"]["change"]["id"] = "chg_other"
    for body in (webhook.body, same_change, json.dumps(event).encode()):
        assert deliver(paid, webhook, body=body) == Reply(200, "default", is_urgent=True)
    assert not polled(paid).hosts
    assert (observations(paid), paid.price("p0")) == ([2, 1], "89.00")


def test_a_change_goes_ahead_of_bulk_work(paid):
    webhook = paid.service.change(watch(paid)[1])
    paid.rig.start(paid.shop(9), refresh=True)
    deliver(paid, webhook)
    assert paid.rig.dispatch()[0].source_id == "p1"


def test_a_delivery_that_is_not_the_monitors_own_does_nothing(paid):
    first, second = map(paid.service.change, watch(paid))
    wrong = [
        {"secret": "whsec_guess"},
        {"secret": second.secret},
        {"body": second.body},
        {"age": 301},
        {"hook_id": "unknown"},
        {"hook_id": "x" * 5000},
    ]
    assert {deliver(paid, first, **each).status for each in wrong} == {401}
    assert receive(paid.store, first.url.rpartition("/")[2], None, first.body, {}.get).status == 401
    assert deliver(paid, first, body=b"{}").status == 400
    assert deliver(paid, first, body=b" " * (MAX_BODY_BYTES + 1)).status == 413
    assert deliver(paid, first, body=b'{"id": "evt_9", "event": "new.kind"}').status == 200
    assert observations(paid) == [1, 1]


@pytest.mark.parametrize("writes", range(3))
def test_a_store_that_is_down_gives_503_and_the_retry_works(paid, writes, monkeypatch):
    webhook = paid.service.change(watch(paid)[0])
    commit, left = paid.store.table.commit, iter(range(writes))

    def failing(batch):
        if next(left, None) is None:
            raise StoreError("down")
        commit(batch)

    with monkeypatch.context() as patch:
        patch.setattr(paid.store.table, "commit", failing)
        assert deliver(paid, webhook).status == 503
    assert deliver(paid, webhook).status == 200
    assert observations(paid) == [2, 1]


def test_a_lost_reply_leaves_the_secret_pending_until_a_sync_finds_the_monitor(paid):
    paid.rig.run(paid.shop(2))
    paid.service.lose_replies = 1
    with pytest.raises(SourceFault):
        sync(paid)
    webhook = paid.service.change(*paid.service.monitors)
    assert deliver(paid, webhook).status == 503
    assert len(sync(paid)) == 2
    assert deliver(paid, webhook).status == 200


def test_new_urls_are_only_candidates(paid, client):
    sources, new = paid.shop(2), "https://shop.example/p/new"
    paid.rig.run(sources)
    monitor = monitors.create(client, "map", "https://shop.example/sitemap.xml", kind="sitemap")
    watchlist(paid).add(monitor.id)
    webhook = paid.service.change(
        monitor.id,
        added_urls=[new, f"{new}#top", "javascript:alert(1)", "http://[bad"],
        removed_urls=[f"{sources['p1']}?utm_source=x", "https://shop.example/p/old"],
    )
    assert deliver(paid, webhook).status == 200
    assert observations(paid) == [1, 2]
    assert [each.url.partition("#")[0] for each in candidates(paid.store, "default")] == [new]
    assert len(list(paid.store.sources("default").scan())) == 2
    paid.rig.run({"new": new})
    assert not list(candidates(paid.store, "default"))


def test_polling_catches_a_missed_change_and_reports_stopped_monitors(paid):
    first, second = watch(paid)
    paid.service.change(second)
    paid.service.monitors[first] |= {
        "status": "paused",
        "last_error": {"code": "fetch_failed", "message": ""},
    }
    paid.service.throttle()
    assert "limiting" in polled(paid).problem
    hosts, stopped, _ = polled(paid)
    assert (hosts, [(each.monitor, each.problem) for each in stopped]) == (
        {"shop.example"},
        [(first, "fetch_failed")],
    )
    assert observations(paid) == [1, 2]


def test_a_dataset_with_no_monitor_calls_nothing(paid):
    assert polled(paid) == (set(), [], None)
    assert not paid.service.requests


def test_sync_matches_the_choice_and_leaves_other_monitors_alone(paid, client):
    sources = paid.shop(3)
    paid.rig.run(sources | {"twin": sources["p0"], "private": "http://10.0.0.7/a"})
    foreign = monitors.create(client, "theirs", sources["p2"], webhook_url="https://them.example/hook").id
    plan = watchlist(paid).compare(Chosen(), 360)
    assert (len(plan.create), plan.private, plan.credits_now, plan.credits_a_month) == (
        3,
        ["private"],
        3,
        360,
    )

    assert watchlist(paid).add(foreign).webhook_url is None
    made = sync(paid)
    assert len(made) == 3
    assert paid.service.monitors[made[1]]["webhook"]["retry"] == {}
    assert sync(paid) == made
    assert sync(paid, "p1") == [foreign, made[2]]
    assert sync(paid, "p1", every_minutes=60) != [foreign, made[2]]
    assert paid.service.monitors[foreign]["webhook"]["url"] == "https://them.example/hook"


def test_a_sync_that_cannot_work_changes_nothing(paid):
    paid.rig.run(paid.shop(2))
    paid.service.monitor_limit = 1
    with pytest.raises(BadInput, match="room for 1 more"):
        sync(paid)
    with pytest.raises(BadInput, match="No source"):
        watchlist(paid).compare(Chosen(hosts=["shpo.example"]), 60)
    assert not paid.service.monitors


def test_a_monitor_that_already_points_here_keeps_its_address(paid, client):
    paid.rig.run(paid.shop(2))
    first, second = (
        monitors.create(client, "m", "https://shop.example/p/0", webhook_url=f"{WEBHOOKS}/mine").id
        for _ in "ab"
    )
    watchlist(paid).add(first)
    with pytest.raises(BadInput, match="an id of its own"):
        watchlist(paid).add(second)
    webhook = paid.service.change(first)
    assert deliver(paid, webhook).status == 200
    list(watchlist(paid).delete([first]))
    assert (deliver(paid, webhook).status, list(paid.service.monitors)) == (401, [second])
