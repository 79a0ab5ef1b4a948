"""How a dataset stands. It reads counts and stored reports, never each source's row."""

from collections import Counter, defaultdict
from typing import Any

import msgspec
from msgspec.structs import replace

from sitefacts.domain.clock import timestamp
from sitefacts.domain.discoveries import Discovery
from sitefacts.domain.runs import OUTCOMES, Run
from sitefacts.domain.sources import SourceTag
from sitefacts.pipeline.core.alert_queue import StuckAlert, stuck_alerts
from sitefacts.pipeline.discovery.coverage import described, last_discovery
from sitefacts.pipeline.reporting.drift import Drift, current_drift
from sitefacts.pipeline.reporting.lists import ListStatus, list_statuses
from sitefacts.pipeline.reporting.reports import (
    Figures,
    Report,
    draw_report,
    headlines,
    run_report,
    stored_report,
    takes_headline,
)
from sitefacts.pipeline.runs.reconcile import answers, funnel_of
from sitefacts.pipeline.runs.summary import find_run, latest_runs, summarize
from sitefacts.storage.store import Store

__all__ = ["Coverage", "Figures", "Health", "Report", "RunProgress", "Status", "run_report", "status"]

_MOST_MEMBERS_READ = 2000
_MOST_OPEN_RUNS = 5
_PAST_EVERY_ID = "\U0010ffff"  # as a run's cursor, it leaves no member to read
_COVERED = ("queued", "accepted", "empty", "failed", "gone", "in_review", "removed")
_EMPTY = ("retrieval_empty", "needs_javascript")

Standings = dict[SourceTag, int]


class RunProgress(msgspec.Struct, frozen=True):
    run: str | None  # None only if no run has started
    trigger: str | None
    started_at: str | None
    finished_at: str | None
    finished: bool
    all_accepted: bool  # finished, and nothing that it asked for is in review, failed or gone
    discovery_complete: bool | None  # None if the run made no discovery
    blocked: str | None  # why sources have to wait
    total: int
    done: int  # in a large open run, this can be ahead of `outcomes`
    outcomes: dict[str, int]  # they add up to `total`
    new: int | None  # of the `changed` sources, those with their first record; None in a large open run


class Coverage(msgspec.Struct, frozen=True):
    """`queued` to `removed` add up to `sources`."""

    sources: int
    queued: int
    accepted: int
    empty: int
    failed: int
    gone: int
    in_review: int
    removed: int
    discovered: int | None  # by the last discovery
    not_seen: int | None  # known, but not listed by the last discovery
    complete: bool  # every source is accepted or removed, and the last discovery, if any, was complete
    discovery: dict[str, Any] | None  # the last one's own account


class Health(msgspec.Struct, frozen=True):
    """One host's sources as they stand now."""

    host: str
    sources: int
    fresh: int
    stale: int
    missing: int
    removed: int
    queued: int
    in_review: int
    reasons: dict[str, int]
    drifting: bool


class Status(RunProgress, frozen=True):
    """The fields of RunProgress are those of the run that was asked for, or else of the latest."""

    dataset: str
    other_open_runs: list[RunProgress]
    coverage: Coverage
    report: Report | None  # of the run that was asked for, or else of the last one of some size
    drift: list[Drift]
    hosts: list[Health]  # those that need attention first
    lists: list[ListStatus]
    stuck_alerts: list[StuckAlert]


def status(store: Store, dataset: str, run_id: str | None = None) -> Status:
    run = find_run(store, dataset, run_id) if run_id else next(latest_runs(store, dataset), None)
    tag_counts = store.tag_counts(dataset)
    live = {tag.host for tag in tag_counts if tag.status != "removed"}
    drifting = [each for each in current_drift(store, dataset) if each.host in live]
    reported = run if run_id else _headline_run(store, dataset, run)
    report = _report(store, dataset, reported) if reported else None
    if report and report.finished_at is None:
        report = replace(report, drift=[each for each in drifting if each.run == report.run])
    others = [row.value for row in store.open_runs(dataset).scan() if not run or row.value != run.id]
    return Status(
        **msgspec.structs.asdict(_progress(store, dataset, run, tag_counts)),
        dataset=dataset,
        other_open_runs=[
            _progress(store, dataset, find_run(store, dataset, other), tag_counts)
            for other in others[:_MOST_OPEN_RUNS]
        ],
        coverage=_coverage(tag_counts, last_discovery(store, dataset)),
        report=report,
        drift=report.drift if run_id and report else drifting,
        hosts=_health(tag_counts, {each.host for each in drifting}),
        lists=list_statuses(store, dataset),
        stuck_alerts=stuck_alerts(store, dataset),
    )


def _report(store: Store, dataset: str, run: Run) -> Report:
    if run.finished_at is not None and (report := stored_report(store, dataset, run.id)):
        return report
    funnel = funnel_of(store, run)
    if run.finished_at is None and not _is_large(run):
        for _, attempt in answers(store, dataset, run):
            if attempt:
                funnel.add(attempt, run.started_at)
    return draw_report(run, funnel)


def _is_large(run: Run) -> bool:
    """Whether it has too many uncounted members to read them."""
    return run.planned - sum(run.outcomes.values()) > _MOST_MEMBERS_READ


def _headline_run(store: Store, dataset: str, latest: Run | None) -> Run | None:
    headline = headlines(store).value(dataset)
    if headline is None or (latest and takes_headline(latest, headline, store.clock.now())):
        return latest
    return store.runs(dataset).value(headline.run)


def _progress(store: Store, dataset: str, run: Run | None, tag_counts: Standings) -> RunProgress:
    if run is None:
        nothing = dict.fromkeys(OUTCOMES, 0)
        return RunProgress(None, None, None, None, False, False, None, None, 0, 0, nothing, 0)
    large = _is_large(run)
    summary = summarize(store, dataset, replace(run, counted_through=_PAST_EVERY_ID) if large else run)
    outcomes, done = summary.outcomes, summary.total - summary.outcomes["pending"]
    if large:
        settled = _settled(tag_counts)
        done = max(done, run.planned - (sum(tag_counts.values()) - settled.total()))
        # Where every source is a member, the sources that have settled are the members that have.
        if run.planned == sum(tag_counts.values()) and not outcomes["skipped"]:
            done = settled.total()
            outcomes = {name: settled[name] for name in OUTCOMES} | {"pending": summary.total - done}
    unaccepted = ["review", "failed", "gone"]
    if any(each.status in ("stale", "missing") for each in tag_counts):
        unaccepted.append("skipped")  # it may be one of those
    return RunProgress(
        run=run.id,
        trigger=run.trigger,
        started_at=timestamp(run.started_at),
        finished_at=None if run.finished_at is None else timestamp(run.finished_at),
        finished=summary.finished,
        all_accepted=summary.finished and not any(outcomes[name] for name in unaccepted),
        discovery_complete=run.discovery.complete if run.discovery else None,
        blocked=summary.blocked,
        total=summary.total,
        done=done,
        outcomes=outcomes,
        new=None if large else summary.new,
    )


def _settled(tag_counts: Standings) -> Counter[str]:
    outcomes: Counter[str] = Counter()
    for tag, count in tag_counts.items():
        if tag.activity == "idle":
            outcomes[tag.outcome] += count
    return outcomes


def _coverage(tag_counts: Standings, discovery: Discovery | None) -> Coverage:
    counts: Counter[str] = Counter()
    for tag, count in tag_counts.items():
        counts[covered_as(tag)] += count
    whole = 0 < counts.total() == counts["accepted"] + counts["removed"]
    return Coverage(
        sources=counts.total(),
        **{name: counts[name] for name in _COVERED},
        discovered=discovery.discovered if discovery else None,
        not_seen=discovery.not_seen if discovery else None,
        complete=whole and (discovery is None or discovery.complete),
        discovery=described(discovery) if discovery else None,
    )


def covered_as(tag: SourceTag) -> str:
    """The part of `Coverage` that counts a source."""
    if tag.activity != "idle":
        return "queued"
    if tag.status in ("fresh", "removed"):
        return "accepted" if tag.status == "fresh" else "removed"
    if tag.reason in _EMPTY:
        return "empty"
    if tag.flag == "review" and tag.outcome != "failed":
        return "in_review"
    return "gone" if tag.outcome == "gone" else "failed"


def _health(tag_counts: Standings, drifting: set[str]) -> list[Health]:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    reasons: dict[str, Counter[str]] = defaultdict(Counter)
    for tag, count in tag_counts.items():
        tally = counts[tag.host]
        tally["sources"] += count
        tally[tag.status] += count
        tally["queued"] += count * (tag.activity != "idle")
        tally["in_review"] += count * (tag.flag == "review")
        if tag.reason and tag.status != "removed":
            reasons[tag.host][tag.reason] += count
    names = ("sources", "fresh", "stale", "missing", "removed", "queued", "in_review")
    hosts = [
        Health(
            host,
            **{name: tally[name] for name in names},
            reasons=dict(reasons[host].most_common()),
            drifting=host in drifting,
        )
        for host, tally in counts.items()
    ]
    return sorted(
        hosts, key=lambda each: (not each.drifting, -sum(each.reasons.values()), -each.sources, each.host)
    )
