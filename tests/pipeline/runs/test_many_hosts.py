"""Dispatch at a stack's scale: shared requests and messages, a full queue, and an index that lags."""

import random
from collections import Counter
from dataclasses import replace

import msgspec
import pytest

from sitefacts.domain.clock import MINUTE
from sitefacts.domain.specs import Spec
from sitefacts.domain.tickets import read_tickets
from sitefacts.pipeline.core.members import members_of
from sitefacts.pipeline.core.unsettled import due_hosts
from sitefacts.pipeline.runs.advance import finish_open_runs
from sitefacts.pipeline.runs.dispatch import Dispatcher
from sitefacts.pipeline.runs.plan import Planner, start_run
from sitefacts.pipeline.runs.tickets import Queues
from sitefacts.pipeline.worker.claim import claim
from tests.harness import ListQueue


class Watched:
    """A table that counts its requests. `before` has, by method, what happens ahead of the next call."""

    def __init__(self, table):
        self.table, self.calls, self.before = table, Counter(), {}

    def __getattr__(self, name):
        self.calls[name] += 1
        self.before.pop(name, lambda: None)()
        return getattr(self.table, name)


def shops(hosts, pages=1):
    return {
        f"s{host:03}-{n:03}": f"http://shop{host}.test/{n}" for host in range(hosts) for n in range(pages)
    }


def stack(rig, store=None, **options):
    queues = Queues(
        rig.queue, urgent=ListQueue(rig.clock), whole_seconds=True, tickets_a_message=8, **options
    )
    return Dispatcher(store or rig.store, rig.name, queues, horizon=90), queues


def tick(rig, dispatcher):
    return dispatcher.dispatch_all(due_hosts(rig.store, rig.name))


def messages(queue):
    return [[ticket.source_id for ticket in read_tickets(body)] for _, body in sorted(queue.waiting)]


def test_a_small_host_costs_little_more_than_the_request_for_its_lane(local_rig):
    rig, hosts = local_rig, 640
    rig.start(shops(hosts))
    table = Watched(rig.store.table)
    dispatcher, _ = stack(rig, replace(rig.store, table=table))
    assert tick(rig, dispatcher) == hosts
    assert table.calls.total() < 1.5 * hosts
    assert len(rig.queue.waiting) == hosts / 8


def test_hosts_without_work_fall_asleep_at_the_next_tick(local_rig, site):
    rig = local_rig
    rig.run({"a": site.url("/missing")})
    rig.clock.sleep(MINUTE)
    tick(rig, stack(rig)[0])
    assert list(due_hosts(rig.store, rig.name)) == []


def test_only_tickets_of_one_second_share_a_message(local_rig):
    rig = local_rig
    rig.start(shops(4, pages=3))
    tick(rig, stack(rig)[0])
    assert messages(rig.queue) == [[f"s{host:03}-{n:03}" for host in range(4)] for n in range(3)]


@pytest.mark.parametrize(
    "heavy",
    [Spec("heavy", "http://heavy.test/manual.pdf"), Spec("heavy", "http://heavy.test/all", many=True)],
)
def test_what_may_take_a_worker_down_goes_alone(local_rig, heavy):
    rig = local_rig
    rig.start([heavy, *(Spec(name, url) for name, url in shops(2).items())])
    tick(rig, stack(rig)[0])
    assert sorted(messages(rig.queue)) == [["heavy"], ["s000-000", "s001-000"]]


def test_after_a_crash_each_ticket_of_the_message_is_tried_alone(local_rig):
    rig = local_rig
    rig.start(shops(3))
    tick(rig, stack(rig)[0])
    for ticket in read_tickets(rig.queue.waiting.pop()[1]):
        claim(rig.store, ticket)
    rig.clock.sleep(16 * MINUTE)
    tick(rig, stack(rig)[0])
    assert sorted(messages(rig.queue)) == [["s000-000"], ["s001-000"], ["s002-000"]]


def test_sources_with_one_attempt_never_risk_it_for_another(local_rig):
    rig = local_rig
    rig.configure(retry={"attempts": 1})
    rig.start(shops(3))
    tick(rig, stack(rig)[0])
    assert list(map(len, messages(rig.queue))) == [1, 1, 1]


def test_a_full_queue_takes_no_more_and_every_host_gets_its_turn(local_rig):
    rig, served = local_rig, Counter()
    rig.start(shops(10, pages=200))
    dispatcher, _ = stack(rig, most_messages=16)
    for _ in range(5):
        assert tick(rig, dispatcher) == 2 * 64
        assert tick(rig, dispatcher) == 0
        served.update({name[:4] for message in messages(rig.queue) for name in message})
        rig.queue.waiting.clear()
        rig.clock.sleep(2 * MINUTE)
    assert list(served.values()) == [1] * 10


def test_an_urgent_source_passes_every_waiting_host_and_a_full_queue(local_rig):
    rig = local_rig
    rig.start(shops(300))
    rig.start({"urgent": "http://shop299.test/urgent"}, urgent=True)
    dispatcher, queues = stack(rig, most_messages=0)
    assert tick(rig, dispatcher) == 1
    assert messages(queues.urgent) == [["urgent"]]
    assert rig.queue.waiting == []


def test_an_urgent_source_is_sent_once_the_index_shows_it(local_rig):
    rig = local_rig
    rig.start({"urgent": "http://shop.test/"}, urgent=True)
    table, shown_at = Watched(rig.store.table), rig.clock.now() + 1
    table.due = lambda lane, **bounds: (
        rig.store.table.due(lane, **bounds) if rig.clock.now() > shown_at else []
    )
    dispatcher, queues = stack(rig, replace(rig.store, table=table))
    dispatcher.dispatch_urgent(["shop.test"], rig.clock.now() + 3)
    assert messages(queues.urgent) == [["urgent"]]
    assert rig.clock.now() - shown_at < 0.5


def test_a_host_that_fell_asleep_while_the_index_lagged_is_woken_for_its_run(local_rig):
    rig = local_rig
    rig.start(shops(1))
    rig.clock.sleep(MINUTE)
    table = Watched(rig.store.table)
    table.due = lambda lane, **bounds: []
    stack(rig, replace(rig.store, table=table))[0].dispatch("shop0.test")
    assert tick(rig, stack(rig)[0]) == 0
    finish_open_runs(rig.store, rig.name)
    assert tick(rig, stack(rig)[0]) == 1


@pytest.mark.parametrize("seed", range(5))
def test_two_dispatchers_at_once_send_each_ticket_once_at_its_host_s_pace(local_rig, seed):
    rig, chance = local_rig, random.Random(seed)
    urls = {name: url for name, url in shops(40, pages=12).items() if chance.random() < 0.5}
    rig.start(urls)
    table, hosts = Watched(rig.store.table), list(due_hosts(rig.store, rig.name))
    table.before["commit"] = lambda: stack(rig)[0].dispatch_all(chance.sample(hosts, 10))
    stack(rig, replace(rig.store, table=table))[0].dispatch_all(hosts)
    sent = [(at, ticket) for at, body in rig.queue.waiting for ticket in read_tickets(body)]
    assert sorted(ticket.source_id for _, ticket in sent) == sorted(urls)
    assert all(rig.source(ticket.source_id).token == ticket.token for _, ticket in sent)
    assert len({(ticket.host, round(at - sent[0][0])) for at, ticket in sent}) == len(sent)


def test_a_planner_with_a_deadline_leaves_a_run_to_one_that_is_at_it(local_rig):
    rig = local_rig
    rig.start(shops(1, pages=200))
    start_run(rig.store, rig.name, "again", trigger="test", refresh=True)
    table = Watched(rig.store.table)
    other = Planner(rig.store, rig.name, "again")
    table.before["commit"] = lambda: other.plan(rig.clock.now() + 1e-4)
    run = Planner(replace(rig.store, table=table), rig.name, "again").plan(rig.clock.now() + MINUTE)
    assert run.state == "planning"
    assert table.calls["commit"] == 1
    assert other.plan().planned == 200


def test_a_source_that_changes_after_the_planner_read_it_is_asked_for_as_it_stands(local_rig):
    rig = local_rig
    rig.start(shops(1, pages=120))
    start_run(rig.store, rig.name, "again", trigger="test", refresh=True)
    table, rows = Watched(rig.store.table), rig.store.sources(rig.name)

    def overtake():
        rows.update("s000-060", lambda source: msgspec.structs.replace(source, wanted=7))

    table.before["commit"] = overtake
    assert Planner(replace(rig.store, table=table), rig.name, "again").plan().planned == 120
    assert {each.source_id: each.generation for each in members_of(rig.store, rig.name, "again")}[
        "s000-060"
    ] == 8
