"""Drift of the hosts that an open run is done with, so that the slowest host does not hide it."""

import math
from collections import Counter
from contextlib import suppress
from functools import partial
from itertools import chain

import msgspec
from msgspec.structs import replace

from sitefacts.domain.clock import DAY, MINUTE
from sitefacts.domain.funnel import Funnel
from sitefacts.domain.gates import is_ahead
from sitefacts.domain.records import Attempt
from sitefacts.domain.runs import Run
from sitefacts.pipeline.core.run_order import newest_first
from sitefacts.pipeline.core.spare_blobs import UNREADABLE
from sitefacts.pipeline.core.unsettled import has_work, note_pending
from sitefacts.pipeline.reporting.drift import FEWEST_PAGES, Drift, weigh_hosts
from sitefacts.pipeline.runs.answers import uncounted_members
from sitefacts.pipeline.runs.reconcile import funnel_of
from sitefacts.storage.store import Store, hosts_lane, run_blobs

_FIRST_COUNT = 5 * MINUTE  # most runs have finished by then
_BETWEEN_COUNTS = 0.25  # of the run's age, since each count reads every uncounted member
_MOST_WATCHED = 200  # hosts whose lanes are looked at, to tell whether a new count can find anything


class _Count(msgspec.Struct):
    """One reading of a run's members. Unlike the run's own count, it goes past those that still wait."""

    through: str
    funnel: bytes
    waiting: dict[str, int] = {}  # unanswered members, by host
    weighed: set[str] = set()
    ended_at: float | None = None
    watched: list[str] = []  # once it has ended: the waiting hosts that have enough pages to drift


def weigh_open_runs(
    store: Store, dataset: str, deadline: float = math.inf, *, at_once: bool = False
) -> list[Drift]:
    """Gives the drift that this call found. `at_once` is for a command that leaves its run open."""
    run_ids = list(newest_first(store.open_runs(dataset), store.clock.now()))
    if not run_ids or len(store.table.due(hosts_lane(dataset), until=math.inf, limit=2)) < 2:
        return []
    found: list[Drift] = []
    for run_id in reversed(run_ids):
        if store.clock.now() >= deadline:
            break
        run = store.runs(dataset).value(run_id)
        if run and run.state == "sealed" and (count := _due(store, dataset, run, at_once, run_ids[0])):
            found += _advance(store, dataset, run, count, deadline)
            store.blobs.put(_key(dataset, run), msgspec.msgpack.encode(count))
    return found


def _due(store: Store, dataset: str, run: Run, at_once: bool, newest: str) -> _Count | None:
    """The unfinished count, or a new one if it is time for that."""
    now, last = store.clock.now(), _stored(store, dataset, run)
    if last is None:
        is_due = at_once or abs(now - run.started_at) >= _FIRST_COUNT
    elif last.ended_at is None:
        return last
    elif len(last.waiting) < 2:
        is_due = False  # the last host is weighed when the run finishes
    elif at_once and run.id == newest:
        is_due = True
    else:
        pause = min(max(_FIRST_COUNT, _BETWEEN_COUNTS * (last.ended_at - run.started_at)), DAY)
        has_paused = now >= last.ended_at + pause or is_ahead(last.ended_at, now)
        is_due = has_paused and (now - last.ended_at >= DAY or _may_be_done(store, dataset, last.watched))
    if not is_due:
        return None
    return _Count(
        run.counted_through, funnel_of(store, run).encode(), weighed=last.weighed if last else set()
    )


def _may_be_done(store: Store, dataset: str, hosts: list[str]) -> bool:
    """Whether any of them may be. A later run's requests can hide that, so a count is also made daily."""
    return len(hosts) > _MOST_WATCHED or not all(store.map(partial(has_work, store, dataset), hosts))


def _advance(store: Store, dataset: str, run: Run, count: _Count, deadline: float) -> list[Drift]:
    funnel, clock = Funnel(count.funnel), store.clock
    for member, answer in uncounted_members(store, dataset, replace(run, counted_through=count.through)):
        if isinstance(answer, Attempt):
            funnel.add(answer, run.started_at)
        else:
            count.waiting[answer.host] = count.waiting.get(answer.host, 0) + 1
        count.through = member.cursor
        if clock.now() >= deadline:
            count.funnel = funnel.encode()
            return []
    count.funnel = funnel.encode()
    found: list[Drift] = []
    note_pending(store, dataset, run.id, sum(count.waiting.values()))
    for some in weigh_hosts(store, dataset, run, funnel, skip=count.waiting.keys() | count.weighed):
        found += chain.from_iterable(some.values())
        count.weighed.update(some)
        if clock.now() >= deadline:
            return found
    pages = Counter(count.waiting)
    for facet, cell in funnel.cells.items():
        pages[facet.host] += cell.count
    count.watched = [host for host in count.waiting if pages[host] >= FEWEST_PAGES]
    count.ended_at, count.funnel = clock.now(), Funnel().encode()
    return found


def _stored(store: Store, dataset: str, run: Run) -> _Count | None:
    with suppress(*UNREADABLE):  # it costs only a new count
        count = msgspec.msgpack.decode(store.blobs.get(_key(dataset, run)), type=_Count)
        Funnel(count.funnel)  # raises if that part is damaged
        return count
    return None


def _key(dataset: str, run: Run) -> str:
    return f"{run_blobs(dataset, run.id)}early-count"
