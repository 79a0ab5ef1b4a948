"""A run's report: its funnel, costs, latencies and drift. It is worked out once, when the run finishes."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Collection
from itertools import chain, islice

import msgspec
from msgspec.structs import replace

from sitefacts.domain.clock import DAY, timestamp
from sitefacts.domain.funnel import Cell, Facet, Funnel, Stage, percentile
from sitefacts.domain.gates import is_ahead
from sitefacts.domain.runs import OUTCOMES, Run
from sitefacts.domain.sources import ACCEPTED
from sitefacts.pipeline.core.spare_blobs import read_spare
from sitefacts.pipeline.reporting.drift import Drift, refreshes_all, weigh_hosts
from sitefacts.pipeline.reporting.duplicates import Duplicates, Place, count_duplicates, count_on
from sitefacts.pipeline.runs.reconcile import funnel_of
from sitefacts.storage.layout import Partition
from sitefacts.storage.rows import Rows
from sitefacts.storage.store import Store, run_blobs

BREAKDOWNS = ("host", "template", "schema_version", "extractor_version")

_OUTDATED = 30 * DAY
_IN_BRIEF = 100  # the largest parts of a breakdown, and as many of the worst


class Figures(msgspec.Struct, frozen=True):
    """Of a run, or of one part of it. Each stage counts the sources that came at least so far."""

    submitted: int
    retrieved: int
    meaningful: int
    schema_valid: int
    accepted: int
    reasons: dict[str, int]  # why the others were not accepted, commonest first
    null_rates: dict[str, float]  # by field, among accepted records
    duplicates: int | None  # among the whole dataset's sources; None for a small or an open run
    duplicate_rate: float | None
    credits: float  # a whole run's include its discovery's
    credits_per_accepted: float | None
    pages_per_second: float | None
    p95_seconds: dict[str, float]  # `end_to_end`, and each stage


class Report(msgspec.Struct, frozen=True):
    run: str
    trigger: str
    started_at: str
    finished_at: str | None
    total: int
    outcomes: dict[str, int]
    funnel: Figures
    breakdowns: dict[str, dict[str, Figures]]  # by each of BREAKDOWNS, largest part first
    drift: list[Drift] = []
    more_parts: dict[str, int] = {}  # by breakdown: how many a report in brief leaves out


class _Weighing(msgspec.Struct, frozen=True):
    """How far a finished run's drift has been weighed."""

    through: str = ""
    drift: list[Drift] = []


class Headline(msgspec.Struct, frozen=True):
    """The last run that was large enough to speak for its dataset."""

    run: str
    at: float
    sources: int


def headlines(store: Store) -> Rows[Headline]:
    """By dataset."""
    return store.rows(Partition.HEADLINES, Headline)


def takes_headline(run: Run, headline: Headline | None, now: float) -> bool:
    """Whether a finished run is to be shown instead of the one before it."""
    submitted = run.total - run.outcomes.get("skipped", 0)
    if run.finished_at is None or not submitted:
        return False
    if headline is None or is_ahead(headline.at, now):
        return True
    enough = min(headline.sources / 2, max(20, headline.sources / 20))
    age = run.finished_at - headline.at
    return age >= 0 and (submitted >= enough or refreshes_all(run) or age > _OUTDATED)


def report_key(dataset: str, run_id: str) -> str:
    return f"{run_blobs(dataset, run_id)}report.json"


def report_keys(dataset: str, run_id: str) -> tuple[str, str]:
    """Of the report and, if that is long, of the same in brief."""
    return report_key(dataset, run_id), f"{run_blobs(dataset, run_id)}brief.json"


def stored_report(store: Store, dataset: str, run_id: str, *, brief: bool = False) -> Report | None:
    whole, in_brief = report_keys(dataset, run_id)
    return (read_spare(store, in_brief, Report) if brief else None) or read_spare(store, whole, Report)


def briefly(report: Report) -> Report:
    breakdowns, more = {}, {}
    for name, parts in report.breakdowns.items():
        worst = sorted(parts, key=lambda value: parts[value].accepted - parts[value].submitted)
        kept = {*islice(parts, _IN_BRIEF), *worst[:_IN_BRIEF]}
        breakdowns[name] = {value: figures for value, figures in parts.items() if value in kept}
        if len(kept) < len(parts):
            more[name] = len(parts) - len(kept)
    if not more:
        return report
    drift = sorted(report.drift, key=lambda each: -each.pages)[:_IN_BRIEF]
    return replace(report, breakdowns=breakdowns, drift=drift, more_parts=more)


def _store_report(store: Store, dataset: str, report: Report) -> None:
    whole, in_brief = report_keys(dataset, report.run)
    if (brief := briefly(report)).more_parts:
        store.blobs.put(in_brief, msgspec.json.encode(brief))
    store.blobs.put(whole, msgspec.json.encode(report))


def run_report(store: Store, dataset: str, run_id: str, deadline: float = math.inf) -> Report | None:
    """A finished run's report. The first calls weigh its drift, count duplicates and store it.

    None if the deadline came before the drift was weighed. It does not wait for the count of duplicates.
    """
    if report := stored_report(store, dataset, run_id):
        return report
    run = store.runs(dataset).value(run_id)
    assert run is not None
    assert run.finished_at is not None
    funnel, duplicates = funnel_of(store, run), None
    if (drift := _weigh(store, dataset, run, funnel, deadline)) is None:
        return None
    if takes_headline(run, headlines(store).value(dataset), store.clock.now()):
        duplicates = count_duplicates(store, dataset, run.id, deadline)
        new = Headline(run.id, run.finished_at, duplicates.sources.total() if duplicates else run.total)
        headlines(store).update(
            dataset, lambda old: new if takes_headline(run, old, store.clock.now()) else None
        )
    report = replace(draw_report(run, funnel, duplicates), drift=drift)
    _store_report(store, dataset, report)
    return report


def _weigh(store: Store, dataset: str, run: Run, funnel: Funnel, deadline: float) -> list[Drift] | None:
    """None if the deadline came first. Each call weighs some hosts, and the next goes on."""
    key = f"{run_blobs(dataset, run.id)}weighing.json"
    so_far = read_spare(store, key, _Weighing) or _Weighing()
    drift = list(so_far.drift)
    for number, some in enumerate(weigh_hosts(store, dataset, run, funnel, after=so_far.through)):
        drift += chain.from_iterable(some.values())
        if number and store.clock.now() >= deadline:
            store.blobs.put(key, msgspec.json.encode(_Weighing(max(some), drift)))
            return None
    return drift


def report_finished_runs(
    store: Store,
    dataset: str,
    announce: Callable[[Report], None] = lambda _: None,
    deadline: float = math.inf,
) -> None:
    """Empty the outbox of finished runs, oldest first. Each is announced at least once."""
    outbox = store.finished_outbox(dataset)
    runs = store.runs(dataset).get_many([row.name for row in outbox.scan()])
    for run in sorted(runs.values(), key=lambda row: row.value.finished_at or 0):
        if store.clock.now() >= deadline or not (report := run_report(store, dataset, run.name, deadline)):
            return
        announce(report)
        store.table.commit([outbox.delete(run.name)])
    for run_id, duplicates in count_on(store, dataset, deadline):
        counted, report = store.runs(dataset).value(run_id), stored_report(store, dataset, run_id)
        if counted and report:
            redrawn = draw_report(counted, funnel_of(store, counted), duplicates)
            _store_report(store, dataset, replace(redrawn, drift=report.drift))


def draw_report(run: Run, funnel: Funnel, duplicates: Duplicates | None = None) -> Report:
    seconds = run.finished_at and run.finished_at - run.started_at
    cells, places = list(funnel.cells.items()), duplicates.sources if duplicates else ()
    outcomes = run.outcomes | {"pending": max(run.total - sum(run.outcomes.values()), 0)}
    outcomes = {name: outcomes.get(name, 0) + run.items.get(name, 0) for name in OUTCOMES}
    return Report(
        run=run.id,
        trigger=run.trigger,
        started_at=timestamp(run.started_at),
        finished_at=None if run.finished_at is None else timestamp(run.finished_at),
        total=run.total + sum(run.items.values()),
        outcomes=outcomes,
        funnel=_figures(cells, seconds, duplicates, places, run.discovery.credits if run.discovery else 0),
        breakdowns={name: _breakdown(cells, name, seconds, duplicates) for name in BREAKDOWNS},
    )


def _breakdown(
    cells: list[tuple[Facet, Cell]], name: str, seconds: float | None, duplicates: Duplicates | None
) -> dict[str, Figures]:
    parts = defaultdict(list)
    for facet, cell in cells:
        parts[getattr(facet, name)].append((facet, cell))
    figures = {
        value: _figures(part, seconds, duplicates, {(facet.host, facet.template) for facet, _ in part})
        for value, part in parts.items()
    }
    return dict(sorted(figures.items(), key=lambda item: (-item[1].submitted, item[0])))


def _figures(
    cells: list[tuple[Facet, Cell]],
    seconds: float | None,
    duplicates: Duplicates | None,
    places: Collection[Place],
    credits: float = 0,
) -> Figures:
    reached = [0] * len(Stage)
    reasons: Counter[str] = Counter()
    nulls: Counter[str] = Counter()
    latencies: dict[str, Counter[int]] = defaultdict(Counter)
    for facet, cell in cells:
        furthest = Stage.ACCEPTED if facet.outcome in ACCEPTED else min(facet.stage, Stage.SCHEMA_VALID)
        for stage in range(furthest + 1):
            reached[stage] += cell.count
        if facet.outcome in ACCEPTED:
            nulls.update(cell.nulls)
        else:
            reasons[facet.reason or facet.outcome] += cell.count
        credits += cell.credits
        for step, histogram in cell.latencies.items():
            latencies[step].update(histogram)
    submitted, retrieved, meaningful, schema_valid, accepted = reached
    shared = duplicates and sum(duplicates.shared[place] for place in places)
    return Figures(
        submitted,
        retrieved,
        meaningful,
        schema_valid,
        accepted,
        reasons=dict(reasons.most_common()),
        null_rates={field: round(count / accepted, 4) for field, count in sorted(nulls.items())},
        duplicates=shared,
        duplicate_rate=duplicates and _ratio(shared or 0, sum(duplicates.sources[each] for each in places)),
        credits=round(credits, 4),
        credits_per_accepted=_ratio(credits, accepted),
        pages_per_second=_ratio(submitted, seconds),
        p95_seconds={step: round(percentile(each, 0.95), 4) for step, each in sorted(latencies.items())},
    )


def _ratio(part: float, whole: float | None) -> float | None:
    return round(part / whole, 4) if whole else None
