"""Taking work back from workers that have stopped, and from times that a wrong clock has set."""

import math
from collections.abc import Collection

from msgspec.structs import replace

from sitefacts.domain import gates, sources
from sitefacts.domain.clock import DAY
from sitefacts.domain.gates import HostPlan, is_ahead, woken
from sitefacts.domain.sources import PARKED, URGENT, Source
from sitefacts.pipeline.core.sessions import release_sessions
from sitefacts.pipeline.core.unsettled import busy_sources, read_lane
from sitefacts.pipeline.paid.batch_orders import LEASE_SECONDS
from sitefacts.storage.protocols import MAX_WRITES, Due
from sitefacts.storage.store import Store, hosts_lane

_MOST_HOSTS = 1_000_000
_MOST_BROUGHT_FORWARD = 2000  # the rest follow when these are done


def take_back(store: Store, prefixes: tuple[str, ...], *, to_blame: Collection[str] = ()) -> None:
    """Free what tokens with these prefixes hold. Only those in `to_blame` lose the attempt."""
    now, blamed = store.clock.now(), tuple(to_blame)

    def release(source: Source | None) -> Source | None:
        if source is None or not (source.token or "").startswith(prefixes):
            return None
        if source.phase == "running" and (source.token or "").startswith(blamed):
            return replace(source, due_at=now)  # an expired lease, which the dispatcher knows how to treat
        return sources.defer(source, now)

    for gate in store.gates().scan():
        if gates.evict(gate.value, prefixes) != gate.value:
            store.gates().update(gate.name, lambda old: old and gates.evict(old, prefixes))
    release_sessions(store, prefixes)
    for dataset in store.datasets().scan():
        hosts = set()
        for stored in busy_sources(store, dataset.name):
            if release(stored.value) and store.sources(dataset.name).update(stored.name, release):
                hosts.add(stored.value.host)
        for host in hosts:
            store.host_plans(dataset.name).update(host, lambda plan: plan and replace(plan, planned_until=0))


def keep_awake(store: Store, dataset: str, source: Source) -> None:
    """For the host of a source that waits. It can have fallen asleep while the index lagged.

    If an urgent source's retry has come due, its host goes to the front of the line again.
    """
    now = store.clock.now()
    is_urgent = source.phase == "waiting" and source.urgent and (source.due_at or 0) <= now

    def awake(plan: HostPlan | None) -> HostPlan:
        plan = plan if plan and plan.due_at <= now else woken(plan, now)
        return replace(plan, due_at=URGENT) if is_urgent else plan

    store.host_plans(dataset).update(source.host, awake)


def hosts_ahead(store: Store, dataset: str) -> list[str]:
    """The hosts that would sleep for longer than any host does."""
    now = store.clock.now()
    plans = store.table.due(hosts_lane(dataset), since=now + DAY, until=math.inf, limit=_MOST_HOSTS)
    return [due.sk for due in plans if is_ahead(due.due_at, now, DAY)]


def bring_forward(store: Store, dataset: str, host: str, front: list[Due], deadline: float) -> bool:
    """Make due the sources that wait for longer than any does. False if the lane's `front` holds none."""
    if not _make_due(store, dataset, _far_ahead(front, store.clock.now())):
        return False
    lane = read_lane(store, dataset, host, _MOST_BROUGHT_FORWARD)
    source_ids = _far_ahead(lane, store.clock.now())
    for start in range(0, len(source_ids), MAX_WRITES):
        if store.clock.now() >= deadline:
            break
        _make_due(store, dataset, source_ids[start : start + MAX_WRITES])
    return True


def _far_ahead(lane: list[Due], now: float) -> list[str]:
    return [
        due.sk for due in lane if due.due_at != PARKED and is_ahead(due.due_at, now, gates.LONGEST_COOL_DOWN)
    ]


def _make_due(store: Store, dataset: str, source_ids: list[str]) -> bool:
    rows, now = store.sources(dataset), store.clock.now()
    writes = [
        rows.replace(row.name, row, sources.defer(row.value, now))
        for row in (rows.get_many(source_ids).values() if source_ids else ())
        if _waits_too_long(row.value, now)
    ]
    if writes:
        store.table.commit(writes)
    return bool(writes)


def _waits_too_long(source: Source, now: float) -> bool:
    """A batch holds its sources for longest. Otherwise a retry waits no longer than a host's pause."""
    longest = LEASE_SECONDS if source.phase == "queued" else gates.LONGEST_COOL_DOWN
    return source.due_at is not None and source.due_at != PARKED and is_ahead(source.due_at, now, longest)
