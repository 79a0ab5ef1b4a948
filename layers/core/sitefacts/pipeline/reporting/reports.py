"""A finished run's report, with its drift and duplicates. It is worked out once, in steps, and stored."""

import math
from collections.abc import Callable
from itertools import chain

import msgspec
from msgspec.structs import replace

from sitefacts.domain.clock import DAY
from sitefacts.domain.funnel import Funnel
from sitefacts.domain.gates import is_ahead
from sitefacts.domain.runs import Run
from sitefacts.pipeline.core.spare_blobs import read_spare
from sitefacts.pipeline.reporting.drift import Drift, refreshes_all, weigh_hosts
from sitefacts.pipeline.reporting.duplicates import count_duplicates, count_on
from sitefacts.pipeline.reporting.figures import Report, briefly, draw_report
from sitefacts.pipeline.runs.reconcile import funnel_of
from sitefacts.storage.layout import Partition
from sitefacts.storage.rows import Rows
from sitefacts.storage.store import Store, run_blobs

_OUTDATED = 30 * DAY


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
    funnel, duplicates, deadline = funnel_of(store, run), None, _before_drawing(store, deadline)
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


def _before_drawing(store: Store, deadline: float) -> float:
    """Drawing a report cannot stop, and takes seconds for very many hosts. So it is left half of the time."""
    return (store.clock.now() + deadline) / 2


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
    for run_id, duplicates in count_on(store, dataset, _before_drawing(store, deadline)):
        counted, report = store.runs(dataset).value(run_id), stored_report(store, dataset, run_id)
        if counted and report:
            redrawn = draw_report(counted, funnel_of(store, counted), duplicates)
            _store_report(store, dataset, replace(redrawn, drift=report.drift))
