"""What a report says: a run's funnel, costs and latencies, in all and by part."""

from collections import defaultdict
from collections.abc import Collection
from itertools import islice

import msgspec
from msgspec.structs import replace

from sitefacts.domain.clock import timestamp
from sitefacts.domain.funnel import Cell, Facet, Funnel, Stage, add_counts, percentile
from sitefacts.domain.runs import OUTCOMES, Run
from sitefacts.domain.sources import ACCEPTED
from sitefacts.pipeline.reporting.drift import Drift
from sitefacts.pipeline.reporting.duplicates import Duplicates, Place

BREAKDOWNS = ("host", "template", "schema_version", "extractor_version")

_IN_BRIEF = 100  # the largest parts of a breakdown, and as many of the worst


class Figures(msgspec.Struct, frozen=True, gc=False):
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


def draw_report(run: Run, funnel: Funnel, duplicates: Duplicates | None = None) -> Report:
    seconds = run.finished_at and run.finished_at - run.started_at
    merged, places = funnel.of_all_hosts(), duplicates.sources if duplicates else ()
    discovery_credits = run.discovery.credits if run.discovery else 0
    outcomes = run.outcomes | {"pending": max(run.total - sum(run.outcomes.values()), 0)}
    outcomes = {name: outcomes.get(name, 0) + run.items.get(name, 0) for name in OUTCOMES}
    return Report(
        run=run.id,
        trigger=run.trigger,
        started_at=timestamp(run.started_at),
        finished_at=None if run.finished_at is None else timestamp(run.finished_at),
        total=run.total + sum(run.items.values()),
        outcomes=outcomes,
        funnel=_figures(list(merged.cells.items()), seconds, duplicates, places, discovery_credits),
        breakdowns={name: _breakdown(funnel, merged, name, seconds, duplicates) for name in BREAKDOWNS},
    )


def _breakdown(
    funnel: Funnel, merged: Funnel, name: str, seconds: float | None, duplicates: Duplicates | None
) -> dict[str, Figures]:
    parts, places = defaultdict(list), defaultdict(set)
    for facet, cell in (funnel if name == "host" else merged).cells.items():
        parts[getattr(facet, name)].append((facet, cell))
    for facet in funnel.cells if duplicates else ():
        places[getattr(facet, name)].add((facet.host, facet.template))
    figures = {value: _figures(part, seconds, duplicates, places[value]) for value, part in parts.items()}
    return dict(sorted(figures.items(), key=lambda item: (-item[1].submitted, item[0])))


def _figures(
    cells: list[tuple[Facet, Cell]],
    seconds: float | None,
    duplicates: Duplicates | None,
    places: Collection[Place],
    credits: float = 0,
) -> Figures:
    reached = [0] * len(Stage)
    reasons: dict[str, int] = {}
    nulls: dict[str, int] = {}
    latencies: dict[str, dict[int, int]] = defaultdict(dict)
    for facet, cell in cells:
        furthest = Stage.ACCEPTED if facet.outcome in ACCEPTED else min(facet.stage, Stage.SCHEMA_VALID)
        for stage in range(furthest + 1):
            reached[stage] += cell.count
        if facet.outcome in ACCEPTED:
            add_counts(nulls, cell.nulls)
        else:
            add_counts(reasons, {facet.reason or facet.outcome: cell.count})
        credits += cell.credits
        for step, histogram in cell.latencies.items():
            add_counts(latencies[step], histogram)
    submitted, retrieved, meaningful, schema_valid, accepted = reached
    shared = duplicates and sum(duplicates.shared[place] for place in places)
    return Figures(
        submitted,
        retrieved,
        meaningful,
        schema_valid,
        accepted,
        reasons=dict(sorted(reasons.items(), key=lambda each: -each[1])),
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
