"""How a dataset stands. It reads counts and stored reports, never a row for each source or host."""

from collections import Counter
from itertools import islice
from typing import Any, get_args

import msgspec
from msgspec.structs import replace

from sitefacts.domain.clock import timestamp
from sitefacts.domain.discoveries import Discovery
from sitefacts.domain.records import Attempt
from sitefacts.domain.runs import OUTCOMES, Run
from sitefacts.domain.sources import Status as SourceStatus
from sitefacts.domain.standings import Standing, Standings, standing_of
from sitefacts.pipeline.core.alert_queue import StuckAlert, stuck_alerts
from sitefacts.pipeline.core.unsettled import Glance, most_pending
from sitefacts.pipeline.discovery.coverage import described, last_discovery
from sitefacts.pipeline.reporting.drift import Drift, current_drift
from sitefacts.pipeline.reporting.figures import Figures, Report, briefly, draw_report
from sitefacts.pipeline.reporting.lists import ListStatus, list_statuses
from sitefacts.pipeline.reporting.reports import headlines, run_report, stored_report, takes_headline
from sitefacts.pipeline.runs.answers import uncounted_members
from sitefacts.pipeline.runs.outages import glance_at_work
from sitefacts.pipeline.runs.reconcile import funnel_of
from sitefacts.pipeline.runs.summary import find_run, is_large, latest_runs, summarize
from sitefacts.storage.counts.reading import SourceCounts
from sitefacts.storage.store import Store

__all__ = ["Coverage", "Figures", "Health", "Report", "RunProgress", "Status", "run_report", "status"]

_MOST_LISTED = 100  # hosts, and lists
_MOST_OPEN_RUNS = 5
_COVERED = ("queued", "accepted", "empty", "failed", "gone", "in_review", "removed")
_EMPTY = ("retrieval_empty", "needs_javascript")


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
    """`queued` to `removed` add up to `sources`. In a large open run, `queued` can lag behind the work."""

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
    queued: int | None  # None while too many sources are queued to read them
    in_review: int
    reasons: dict[str, int]
    drifting: bool


class HostTotals(msgspec.Struct, frozen=True):
    """Of all hosts, listed or not."""

    hosts: int
    with_problems: int
    fresh: int
    stale: int
    missing: int
    in_review: int


class Status(RunProgress, frozen=True):
    """The fields of RunProgress are those of the run that was asked for, or else of the latest."""

    dataset: str
    other_open_runs: list[RunProgress]
    coverage: Coverage
    report: Report | None  # of the run that was asked for, or else of the last one of some size
    drift: list[Drift]
    hosts: list[Health]  # those that need attention first
    more_hosts: int  # that are left out
    host_totals: HostTotals
    lists: list[ListStatus]
    has_more_lists: bool
    stuck_alerts: list[StuckAlert]
    counts_behind: bool  # `coverage` and the hosts' counts leave out the latest work


def status(store: Store, dataset: str, run_id: str | None = None, *, whole: bool = False) -> Status:
    """With `whole` it lists every host, list and part of a breakdown, and costs as much."""
    run = find_run(store, dataset, run_id) if run_id else next(latest_runs(store, dataset), None)
    counts, most = SourceCounts(store, dataset, may_lag=True), None if whole else _MOST_LISTED
    drifting = current_drift(store, dataset, most, counts)
    reported = run if run_id else _headline_run(store, dataset, run)
    report = _report(store, dataset, reported, whole) if reported else None
    if report and report.finished_at is None:
        report = replace(report, drift=[each for each in drifting if each.run == report.run])
    open_ids = [row.value for row in islice(store.open_runs(dataset).scan(), _MOST_OPEN_RUNS + 1)]
    others = [find_run(store, dataset, each) for each in open_ids if not run or each != run.id]
    seen = glance_at_work(store, dataset, counts) if open_ids else Glance([], is_whole=True)
    progress, *of_others = (
        _progress(store, dataset, each, counts, seen) for each in (run, *others[:_MOST_OPEN_RUNS])
    )
    pending = sum(each.total - each.done for each in (progress, *of_others))
    hosts = _health(counts, seen, {each.host for each in drifting}, most)
    lists = list_statuses(store, dataset, most and most + 1)
    return Status(
        **msgspec.structs.asdict(progress),
        dataset=dataset,
        other_open_runs=of_others,
        coverage=_coverage(counts, seen, pending, last_discovery(store, dataset)),
        report=report,
        drift=report.drift if run_id and report else drifting,
        hosts=hosts,
        more_hosts=max(counts.hosts - len(hosts), 0),
        host_totals=_host_totals(counts),
        lists=lists[:most],
        has_more_lists=len(lists) > len(lists[:most]),
        stuck_alerts=stuck_alerts(store, dataset),
        counts_behind=counts.is_behind,
    )


def _report(store: Store, dataset: str, run: Run, whole: bool) -> Report | None:
    """That of a run over very many hosts is drawn only once, when it has finished."""
    if run.finished_at is not None and (report := stored_report(store, dataset, run.id, brief=not whole)):
        return report
    if run.earlier_funnels and not whole:
        return None
    funnel = funnel_of(store, run)
    if run.finished_at is None and not is_large(run):
        for _, answer in uncounted_members(store, dataset, run):
            if isinstance(answer, Attempt):
                funnel.add(answer, run.started_at)
    return draw_report(run, funnel) if whole else briefly(draw_report(run, funnel))


def _headline_run(store: Store, dataset: str, latest: Run | None) -> Run | None:
    headline = headlines(store).value(dataset)
    if headline is None or (latest and takes_headline(latest, headline, store.clock.now())):
        return latest
    return store.runs(dataset).value(headline.run)


def _progress(store: Store, dataset: str, run: Run | None, counts: SourceCounts, seen: Glance) -> RunProgress:
    if run is None:
        nothing = dict.fromkeys(OUTCOMES, 0)
        return RunProgress(None, None, None, None, False, False, None, None, 0, 0, nothing, 0)
    large, summary = is_large(run), summarize(store, dataset, run, exact=False, seen=seen)
    outcomes, done = summary.outcomes, summary.total - summary.outcomes["pending"]
    if large:
        pending = most_pending(store, dataset, run)
        done += run.uncounted - (min(pending, len(seen.sources)) if seen.is_whole else pending)
    unaccepted = ["review", "failed", "gone"]
    if counts.is_behind or any(each.status in ("stale", "missing") for each in counts.standings):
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


def _coverage(known: SourceCounts, seen: Glance, pending: int, discovery: Discovery | None) -> Coverage:
    idle = Counter(known.standings) - Counter(map(standing_of, seen.sources))
    counts = Counter(queued=known.total - idle.total())
    # Where not all could be read, the rest are taken to be the unfetched ones first, and then the fresh.
    unseen = 0 if seen.is_whole else max(pending - counts["queued"], 0)
    for standing in sorted(idle, key=lambda each: (bool(each.outcome), each.is_unusual)):
        queued = min(idle[standing], unseen)
        unseen -= queued
        counts["queued"] += queued
        counts[covered_as(standing)] += idle[standing] - queued
    whole = 0 < counts.total() == counts["accepted"] + counts["removed"]
    return Coverage(
        sources=counts.total(),
        **{name: counts[name] for name in _COVERED},
        discovered=discovery.discovered if discovery else None,
        not_seen=discovery.not_seen if discovery else None,
        complete=whole and not known.is_behind and (discovery is None or discovery.complete),
        discovery=described(discovery) if discovery else None,
    )


def covered_as(standing: Standing) -> str:
    """The part of `Coverage` that counts a source which is not queued."""
    if standing.status in ("fresh", "removed"):
        return "accepted" if standing.status == "fresh" else "removed"
    if standing.reason in _EMPTY:
        return "empty"
    if standing.in_review and standing.outcome != "failed":
        return "in_review"
    return "gone" if standing.outcome == "gone" else "failed"


def _by_status(standings: Standings) -> Counter[str]:
    tally: Counter[str] = Counter()
    for standing, count in standings.items():
        tally.update({"sources": count, standing.status: count, "in_review": count * standing.in_review})
    return tally


def _host_totals(counts: SourceCounts) -> HostTotals:
    tally = _by_status(counts.standings)
    return HostTotals(
        counts.hosts,
        counts.ailing_hosts,
        tally["fresh"],
        tally["stale"],
        tally["missing"],
        tally["in_review"],
    )


def _health(counts: SourceCounts, seen: Glance, drifting: set[str], most: int | None) -> list[Health]:
    queued, hosts = Counter(source.host for source in seen.sources), []
    for host, standings in (counts.neediest_hosts(most) | counts.of_hosts(drifting)).items():
        tally, reasons = _by_status(standings), Counter[str]()
        for standing, count in standings.items():
            if standing.has_problem:
                reasons[standing.reason] += count
        hosts.append(
            Health(
                host,
                **{name: tally[name] for name in ("sources", *get_args(SourceStatus), "in_review")},
                queued=queued[host] if seen.is_whole else None,
                reasons=dict(reasons.most_common()),
                drifting=host in drifting,
            )
        )
    hosts.sort(key=lambda each: (not each.drifting, -sum(each.reasons.values()), -each.sources, each.host))
    return hosts[:most]
