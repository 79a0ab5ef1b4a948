"""Telling the world outside the stack of changes and finished runs, at least once each."""

from collections.abc import Sequence
from functools import partial
from itertools import islice
from typing import Any

import msgspec

from sitefacts.aws.handlers.metrics import send_metrics
from sitefacts.aws.handlers.reports import write_report
from sitefacts.aws.handlers.runtime import Runtime
from sitefacts.aws.storage.clients import aws_errors, client
from sitefacts.domain.errors import StoreError
from sitefacts.pipeline.alerts.queueing import report_runs
from sitefacts.pipeline.changes import ChangeLine, read_changes, sequence_changes
from sitefacts.pipeline.core.alert_queue import alert_states, stuck_alerts
from sitefacts.pipeline.reporting.drift import Drift
from sitefacts.pipeline.reporting.figures import Figures, Report
from sitefacts.storage.layout import Partition
from sitefacts.storage.parallel import batches

_CHANGES_AT_ONCE = 400  # between two writes of the cursor
SOURCE = "sitefacts"
MAX_DETAIL_BYTES = 24_000  # so that the ten of one request fit in 256 KB

_BATCH = 10


def announce_changes(runtime: Runtime, dataset: str, deadline: float) -> None:
    store = runtime.store
    sequence_changes(store, dataset, (store.clock.now() + deadline) / 2)
    cursors = store.rows(Partition.ANNOUNCED, str)
    lines = read_changes(store, dataset, cursors.value(dataset))
    while store.clock.now() < deadline and (batch := list(islice(lines, _CHANGES_AT_ONCE))):
        send_events(runtime, "Change", [_about_change(dataset, line) for line in batch])
        cursors.update(dataset, partial(_later, batch[-1].cursor))


def _later(cursor: str, other: str | None) -> str:
    return max(cursor, other or "")


def _about_change(dataset: str, line: ChangeLine) -> dict[str, Any]:
    detail = {"event_id": line.change_id, "dataset": dataset} | msgspec.structs.asdict(line)
    if len(msgspec.json.encode(detail)) > MAX_DETAIL_BYTES:
        return detail | {"old": None, "new": None, "values_omitted": True}
    return detail


def announce_runs(runtime: Runtime, dataset: str, deadline: float) -> None:
    report_runs(runtime.store, dataset, partial(_announce_run, runtime, dataset), deadline)


def send_alerts(runtime: Runtime, dataset: str, deadline: float) -> None:
    store = runtime.store
    if next(alert_states(store, dataset).scan(), None) is None:
        return
    from sitefacts.pipeline.alerts.sending import send_digests

    send_digests(store, dataset, runtime.secret, deadline)
    for stuck in stuck_alerts(store, dataset):
        runtime.log.warning("Alert stuck", dataset=dataset, alert=stuck.alert, problem=stuck.error)


def _announce_run(runtime: Runtime, dataset: str, report: Report) -> None:
    whole = msgspec.to_builtins(report)
    key = write_report(runtime.resources.manifest_bucket, dataset, report.run, whole)
    detail = {
        name: whole[name] for name in ("run", "trigger", "started_at", "finished_at", "total", "outcomes")
    }
    detail |= {"event_id": f"{dataset}/{report.run}", "dataset": dataset, "report": key}
    send_events(runtime, "Run finished", [detail])
    runtime.log.info("Run finished", dataset=dataset, run=report.run, outcomes=report.outcomes)
    if runtime.has_dashboard:  # an hour of its metrics costs as much as some hundreds of pages
        _measure(report.funnel)
    announce_drift(runtime, dataset, report.drift)


def announce_drift(runtime: Runtime, dataset: str, found: list[Drift]) -> None:
    if hosts := {drift.host for drift in found}:
        runtime.log.warning("Drift", dataset=dataset, run=found[-1].run, hosts=sorted(hosts))
        send_metrics({"DriftingHosts": len(hosts)})


def _measure(funnel: Figures) -> None:
    if not funnel.submitted:
        return
    values = {
        "Submitted": funnel.submitted,
        "Retrieved": funnel.retrieved,
        "Meaningful": funnel.meaningful,
        "SchemaValid": funnel.schema_valid,
        "Accepted": funnel.accepted,
        "DuplicateRate": funnel.duplicate_rate,
        "CreditsPerAccepted": funnel.credits_per_accepted,
        "SourcesPerSecond": funnel.pages_per_second,
    }
    send_metrics({name: value for name, value in values.items() if value is not None})
    for reason, count in funnel.reasons.items():
        send_metrics({"NotAccepted": count}, Reason=reason)
    for stage, seconds in funnel.p95_seconds.items():
        send_metrics({"P95Seconds": seconds}, Stage=stage)


def send_events(runtime: Runtime, kind: str, details: Sequence[dict[str, Any]]) -> None:
    """If it raises, some may have been sent. Receivers drop repeats by the `event_id` of a detail."""
    entries = (
        {
            "EventBusName": runtime.resources.event_bus,
            "Source": SOURCE,
            "DetailType": kind,
            "Detail": msgspec.json.encode(detail).decode(),
        }
        for detail in details
    )
    list(runtime.store.map(_put_events, batches(entries, _BATCH)))


def _put_events(entries: list[dict[str, str]]) -> None:
    with aws_errors("send events"):
        reply = client("events").put_events(Entries=entries)
    if refusals := {entry["ErrorCode"] for entry in reply["Entries"] if entry.get("ErrorCode")}:
        raise StoreError(f"Cannot send events: {', '.join(sorted(refusals))}.")
