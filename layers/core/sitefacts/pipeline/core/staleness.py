"""A record whose refresh is refused or paused is stale, until a page answers that refresh.

Only a fresh source gets such a reason. One that has another keeps it, since review goes by that.
"""

from collections.abc import Iterator, Sequence
from itertools import islice

from msgspec.structs import replace

from sitefacts.domain.clock import MINUTE
from sitefacts.domain.gates import AWAKE_SECONDS, HostPlan
from sitefacts.domain.sources import PARKED, TICKET_SECONDS, Source
from sitefacts.pipeline.core.items import follow_up_writes
from sitefacts.pipeline.core.results import state_write
from sitefacts.storage.protocols import MAX_WRITES, Write
from sitefacts.storage.rows import Stored, retrying
from sitefacts.storage.store import Store, attempt_name, host_lane

_AT_ONCE = MAX_WRITES // 3
_SMALL_LANE = 20_000  # whose ids can be read again for each step
_BETWEEN_PASSES = MINUTE / 2


def stale_writes(
    store: Store, dataset: str, stored: Stored[Source], source: Source, reason: str | None
) -> list[Write]:
    """Store an unsettled source and, given a reason, make it stale from now on."""
    rows = store.sources(dataset)
    of_items = follow_up_writes(store, dataset, source, reason) if reason else []
    if reason is None or source.status != "fresh":
        return [rows.replace(stored.name, stored, source), *of_items]
    stale = replace(source, reason=reason)
    before_any_attempt = attempt_name(source.settled + 1, 0)
    return [
        rows.replace(stored.name, stored, stale),
        state_write(store, dataset, stale, before_any_attempt),
        *of_items,
    ]


def mark_stale(store: Store, dataset: str, source_ids: Sequence[str], reason: str) -> None:
    """Those of the sources that are fresh, and still wait for a page."""

    def mark() -> None:
        rows = store.sources(dataset).get_many(some).values()
        waiting = [row for row in rows if _is_fresh_and_waits(row.value)]
        if writes := [
            each for row in waiting for each in stale_writes(store, dataset, row, row.value, reason)
        ]:
            store.table.commit(writes)

    remaining = iter(source_ids)
    while some := list(islice(remaining, _AT_ONCE)):
        retrying(mark)


def mark_host_stale(
    store: Store, dataset: str, host: str, plan: HostPlan, reason: str, deadline: float
) -> bool:
    """Every source that waits for the host. False if the deadline came first: the next call goes on."""
    now = store.clock.now()
    if plan.marking is None and not _may_have_new_requests(plan, now):
        return True
    began, through = plan.marking or (now, "")
    rows, finished = _sources_after(store, dataset, host, through), True
    while some := list(islice(rows, _AT_ONCE)):
        waiting = [row.name for row in some if row.value.host == host and _waits_for_host(row.value, now)]
        mark_stale(store, dataset, waiting, reason)
        through = some[-1].name
        if store.clock.now() >= deadline:
            finished = False
            break

    def note(old: HostPlan | None) -> HostPlan | None:
        if finished:
            return old and replace(old, marked_at=began, marking=None)
        return old and replace(old, marking=(began, through))

    store.host_plans(dataset).update(host, note)
    return finished


def _may_have_new_requests(plan: HostPlan, now: float) -> bool:
    """Each request wakes its host, but may show in the lane a while later."""
    too_early = plan.marked_at < plan.woken_at + AWAKE_SECONDS
    return plan.marked_at < plan.woken_at or (too_early and now - plan.marked_at > _BETWEEN_PASSES)


def _sources_after(store: Store, dataset: str, host: str, after: str) -> Iterator[Stored[Source]]:
    """By id. A lane cannot be read from a cursor, so a large one's sources are sought among all."""
    rows = store.sources(dataset)
    lane = store.table.due(host_lane(dataset, host), until=PARKED, limit=_SMALL_LANE)
    if len(lane) == _SMALL_LANE:
        yield from rows.scan(after=after)
        return
    source_ids = iter(sorted({due.sk for due in lane if due.sk > after}))
    while some := list(islice(source_ids, MAX_WRITES)):
        yield from rows.get_many(some).values()


def _is_fresh_and_waits(source: Source) -> bool:
    return source.status == "fresh" and source.phase in ("waiting", "queued") and not source.delivery


def _waits_for_host(source: Source, now: float) -> bool:
    in_a_batch = source.phase == "queued" and (source.due_at or 0) > now + TICKET_SECONDS + MINUTE
    return _is_fresh_and_waits(source) and not in_a_batch
