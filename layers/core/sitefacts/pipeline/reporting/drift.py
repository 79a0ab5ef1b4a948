"""Drift: a host whose reasons or nulls have risen sharply against its own earlier runs."""

import math
from collections import defaultdict
from collections.abc import Container, Iterator
from functools import partial

import msgspec
from msgspec.structs import replace

from sitefacts.domain.clock import DAY, timestamp
from sitefacts.domain.funnel import Funnel, add_counts
from sitefacts.domain.gates import is_ahead
from sitefacts.domain.runs import Run
from sitefacts.domain.sources import ACCEPTED
from sitefacts.pipeline.migration import Step, has_migrated
from sitefacts.storage.counts.reading import SourceCounts
from sitefacts.storage.layout import Partition
from sitefacts.storage.parallel import batches
from sitefacts.storage.protocols import MAX_WRITES
from sitefacts.storage.rows import Index, Rows, retrying
from sitefacts.storage.store import Store, drift_lane

FEWEST_PAGES = 5
_CHANCE = 0.005  # a rise that luck gives more often than this is not drift
_BASELINE_RUNS = 5
_NEW_NORMAL = 7 * DAY  # a host that stays as it is for so long is measured against that
_OUTDATED = 30 * DAY
_DRIFTING = "drifting"
_MOST_HOSTS = 100


class Drift(msgspec.Struct, frozen=True):
    host: str
    kind: str  # reason or null
    name: str  # the reason code, `not_accepted` for all reasons together, or the field
    before: float  # shares of the host's pages; for a null, of its accepted records
    now: float
    pages: int
    run: str
    since: str

    @property
    def sentence(self) -> str:
        what = f"null {self.name}" if self.kind == "null" else self.name
        return f"{self.host}: {what} rose from {self.before:.0%} to {self.now:.0%} of {self.pages:,} pages."


class _Sample(msgspec.Struct, omit_defaults=True):
    """One host in one run."""

    pages: int = 0
    reasons: dict[str, int] = {}
    accepted: int = 0
    nulls: dict[str, int] = {}
    schema_version: str = ""


class _Watch(msgspec.Struct, frozen=True, omit_defaults=True):
    run: str  # the last one weighed
    at: float
    baseline: list[_Sample]  # the latest quiet runs
    drift: list[Drift] = []
    since: float | None = None


def _watches(store: Store, dataset: str) -> Rows[_Watch]:
    def index(watch: _Watch) -> Index:
        if not watch.drift:
            return Index()
        return Index(_DRIFTING, drift_lane(dataset), -max(each.pages for each in watch.drift))

    return store.rows(Partition.DRIFT, _Watch, dataset, index=index)


def current_drift(
    store: Store, dataset: str, most_hosts: int | None = _MOST_HOSTS, counts: SourceCounts | None = None
) -> list[Drift]:
    """Of the largest hosts that drift and have sources left, as of the last run that read enough of each."""
    watches = _watches(store, dataset)
    if most_hosts is not None and has_migrated(store, dataset, Step.SOURCES):
        lane = store.table.due(drift_lane(dataset), until=math.inf, limit=most_hosts)
        rows = list(watches.get_many(sorted(due.sk for due in lane)).values())
    else:
        rows = list(watches.scan(tagged=bool))
    if not rows:
        return []
    hosts = (counts or SourceCounts(store, dataset, may_lag=True)).of_hosts(row.name for row in rows)
    live = (row for row in rows if any(standing.status != "removed" for standing in hosts[row.name]))
    return [drift for row in live for drift in row.value.drift]


def weigh_hosts(
    store: Store, dataset: str, run: Run, funnel: Funnel, skip: Container[str] = (), after: str = ""
) -> Iterator[dict[str, list[Drift]]]:
    """Add a run to its hosts' histories, and give the drift that it shows: some hosts at a time, in order.

    A run counts once for each host, whether it is open or finished by then, so it is safe to repeat.
    """
    watches, now, samples = _watches(store, dataset), store.clock.now(), _samples(funnel)

    def weigh(hosts: list[str]) -> dict[str, list[Drift]]:
        rows, found, writes = watches.get_many(hosts), {}, []
        for host in hosts:
            old = rows[host].value if host in rows else None
            watch = _weigh(old, host=host, sample=samples[host], run=run, now=now)
            if watch and watch != old:
                writes.append(watches.replace(host, rows.get(host), watch))
            found[host] = watch.drift if watch and watch.run == run.id else []
        if writes:
            store.table.commit(writes)
        return found

    due = (host for host, each in samples.items() if each.pages >= FEWEST_PAGES and host not in skip)
    for some in batches(sorted(host for host in due if host > after), MAX_WRITES):
        yield retrying(partial(weigh, some))


def refreshes_all(run: Run) -> bool:
    return run.refresh and run.entries is None


def _samples(funnel: Funnel) -> dict[str, _Sample]:
    samples: dict[str, _Sample] = defaultdict(_Sample)
    for facet, cell in funnel.cells.items():
        if facet.outcome == "removed":
            continue
        sample = samples[facet.host]
        sample.pages += cell.count
        if facet.outcome in ACCEPTED:
            sample.accepted += cell.count
            add_counts(sample.nulls, cell.nulls)
            sample.schema_version = min(sample.schema_version or facet.schema_version, facet.schema_version)
        else:
            sample.reasons[facet.reason] = sample.reasons.get(facet.reason, 0) + cell.count
    return samples


def _weigh(watch: _Watch | None, *, host: str, sample: _Sample, run: Run, now: float) -> _Watch | None:
    at = run.started_at  # a run that a slow host has held open may finish after later ones
    if run.trigger == "review" and not (watch and watch.drift):
        return watch  # failures that are tried again can show a recovery, but are no fair sample
    if watch is None:
        return _Watch(run.id, at, [sample])
    if is_ahead(watch.at, now):
        watch = replace(watch, at=0, since=None)
    if watch.run == run.id or at < watch.at:
        return watch
    # A few of a host's pages do not speak for the host.
    if 2 * sample.pages < watch.baseline[-1].pages and not refreshes_all(run) and at - watch.at < _OUTDATED:
        return watch
    weighed_at = run.finished_at or now
    since = watch.since or weighed_at
    drift = [Drift(host, *rise, run.id, timestamp(since)) for rise in _rises(watch.baseline, sample)]
    if not drift:
        return _Watch(run.id, at, [*watch.baseline, sample][-_BASELINE_RUNS:])
    if weighed_at - since >= _NEW_NORMAL:
        return _Watch(run.id, at, [sample])
    return replace(watch, run=run.id, at=at, drift=drift, since=since)


def _rises(baseline: list[_Sample], sample: _Sample) -> Iterator[tuple[str, str, float, float, int]]:
    pages, explained = sum(each.pages for each in baseline), False
    for reason, count in sorted(sample.reasons.items()):
        before = sum(each.reasons.get(reason, 0) for each in baseline)
        if shares := _sharp_rise(before, pages, count, sample.pages):
            explained = True
            yield "reason", reason, *shares, sample.pages
    refused = pages - sum(each.accepted for each in baseline)
    if not explained and (
        shares := _sharp_rise(refused, pages, sample.pages - sample.accepted, sample.pages)
    ):
        yield "reason", "not_accepted", *shares, sample.pages
    # A field that another schema lacked was never counted as null.
    alike = [each for each in baseline if each.schema_version == sample.schema_version]
    for field, count in sorted(sample.nulls.items()):
        if field == "no_price":
            continue  # it is null wherever there is a price
        before = sum(each.nulls.get(field, 0) for each in alike)
        if shares := _sharp_rise(before, sum(each.accepted for each in alike), count, sample.accepted):
            yield "null", field, *shares, sample.accepted


def _sharp_rise(before: int, before_of: int, now: int, now_of: int) -> tuple[float, float] | None:
    """The two shares, if the second is higher by much, and by more than luck explains."""
    if min(before_of, now_of) < FEWEST_PAGES:
        return None
    old, new = before / before_of, now / now_of
    rise = round(new - old, 9)
    large = rise >= 0.25 or (rise >= 0.1 and new >= 3 * old)
    if large and _chance(before, before_of, now, now_of) < _CHANCE:
        return round(old, 4), round(new, 4)
    return None


def _chance(before: int, before_of: int, now: int, now_of: int) -> float:
    """Fisher's exact test, one-sided."""
    hits = before + now
    ways = _log_choose(before_of + now_of, hits)
    return sum(
        math.exp(_log_choose(now_of, count) + _log_choose(before_of, hits - count) - ways)
        for count in range(now, min(hits, now_of) + 1)
    )


def _log_choose(items: int, chosen: int) -> float:
    return math.lgamma(items + 1) - math.lgamma(chosen + 1) - math.lgamma(items - chosen + 1)
