"""Drift: a host whose reasons or nulls have risen sharply against its own earlier runs."""

import math
from collections import Counter, defaultdict
from collections.abc import Container, Iterator
from functools import partial

import msgspec
from msgspec.structs import replace

from sitefacts.domain.clock import DAY, timestamp
from sitefacts.domain.funnel import Funnel
from sitefacts.domain.gates import is_ahead
from sitefacts.domain.runs import Run
from sitefacts.domain.sources import ACCEPTED
from sitefacts.storage.layout import Partition
from sitefacts.storage.rows import Index, Rows
from sitefacts.storage.store import Store

FEWEST_PAGES = 5
_CHANCE = 0.005  # a rise that luck gives more often than this is not drift
_BASELINE_RUNS = 5
_NEW_NORMAL = 7 * DAY  # a host that stays as it is for so long is measured against that
_OUTDATED = 30 * DAY
_DRIFTING = "drifting"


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
    return store.rows(
        Partition.DRIFT, _Watch, dataset, index=lambda watch: Index(_DRIFTING if watch.drift else None)
    )


def current_drift(store: Store, dataset: str) -> list[Drift]:
    """Of each host, as of the last run that read enough of it."""
    return [
        drift for row in _watches(store, dataset).scan(tagged=_DRIFTING.__eq__) for drift in row.value.drift
    ]


def weigh_run(store: Store, dataset: str, run: Run, funnel: Funnel) -> list[Drift]:
    """Add a finished run to each host's history, and give the drift that it shows. Safe to repeat."""
    return [drift for _, found in weigh_hosts(store, dataset, run, funnel) for drift in found]


def weigh_hosts(
    store: Store, dataset: str, run: Run, funnel: Funnel, skip: Container[str] = ()
) -> Iterator[tuple[str, list[Drift]]]:
    """The same, a host at a time. A run counts once for each host, whether it is open or finished by then."""
    watches, now = _watches(store, dataset), store.clock.now()
    for host, sample in sorted(_samples(funnel).items()):
        if sample.pages >= FEWEST_PAGES and host not in skip:
            watch = watches.update(host, partial(_weigh, host=host, sample=sample, run=run, now=now))
            yield host, watch.drift if watch and watch.run == run.id else []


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
            sample.nulls = dict(Counter(sample.nulls) + Counter(cell.nulls))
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
