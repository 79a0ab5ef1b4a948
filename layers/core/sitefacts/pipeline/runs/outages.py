"""The hosts of a dataset that keep their sources waiting: by a pause, or by a long crawl delay."""

import math
from functools import partial

from msgspec.structs import replace

from sitefacts.domain import gates
from sitefacts.domain.clock import LONGEST_WAIT, timestamp
from sitefacts.domain.gates import Gate, Pace
from sitefacts.pipeline.core.datasets import saved_settings
from sitefacts.pipeline.core.throttle import change_gate, read_gate, read_gates
from sitefacts.pipeline.runs.recovery import MOST_HOSTS
from sitefacts.storage.store import Store, host_lane, hosts_lane

_NAMED = 3


def try_hosts_again(store: Store, dataset: str) -> None:
    """A person who starts a run may know that a site is back or has dropped its delay, so each is tried."""
    tags, now = store.tag_counts(dataset), store.clock.now()
    for host, gate in read_gates(store, {tag.host for tag in tags}).items():
        if gates.try_again(gate, now) != gate:
            change_gate(store, host, partial(gates.try_again, now=now))
    plans = store.host_plans(dataset)
    for row in plans.get_many(sorted({tag.host for tag in tags if tag.activity != "idle"})).values():
        if row.value.due_at > now:
            plans.update(row.name, lambda plan: plan and replace(plan, due_at=now, woken_at=now))


def only_slow_hosts_have_work(store: Store, dataset: str) -> bool:
    """Whether there is work, and all of it waits for hosts that are paused or ask for a long delay."""
    now, found = store.clock.now(), False
    for host in store.table.due(hosts_lane(dataset), until=now, limit=MOST_HOSTS):
        if store.table.due(host_lane(dataset, host.sk), until=math.inf, limit=1):
            gate = read_gate(store, host.sk)
            if gate.opened_at is None and gate.crawl_delay <= LONGEST_WAIT:
                return False
            found = True
    return found


def describe_outages(store: Store, dataset: str) -> str | None:
    settings, now = saved_settings(store, dataset), store.clock.now()
    hosts = {tag.host for tag in store.tag_counts(dataset) if tag.activity == "waiting"}
    sentences = [
        f"{host} {why}."
        for host, gate in read_gates(store, hosts).items()
        if (why := _why_it_waits(gate, settings.site(host).pace, now))
    ]
    if len(sentences) > _NAMED:
        sentences[_NAMED:] = [f"{len(sentences) - _NAMED:,} more hosts are paused."]
    return " ".join(sentences) or None


def _why_it_waits(gate: Gate, pace: Pace, now: float) -> str | None:
    if gate.open_until > now:
        asked = gate.asked_until >= gate.open_until
        why = "has asked for a pause" if asked else "keeps failing, and is left alone"
        return f"{why} until {timestamp(gate.open_until)[:19]}Z"
    if (interval := gate.interval(pace)) <= LONGEST_WAIT:
        return None
    cause = "the Crawl-delay in its robots.txt" if interval == gate.crawl_delay else "its requests_per_second"
    return f"is asked for one page in {interval:,.10g} seconds, by {cause}"
