"""The runs: that each open one can end, and that each finished one can be reported."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

import msgspec
from msgspec.structs import replace

from sitefacts.domain.funnel import Funnel
from sitefacts.domain.gates import HostPlan
from sitefacts.domain.runs import Run
from sitefacts.pipeline.core.members import members_of
from sitefacts.pipeline.recovery.findings import Finding, Findings, at_rest
from sitefacts.pipeline.reporting.figures import Report
from sitefacts.pipeline.reporting.reports import report_key
from sitefacts.pipeline.runs.plan import Planner, unplanned
from sitefacts.storage.protocols import ABSENT, Missing
from sitefacts.storage.rows import UNDECODABLE, Stored
from sitefacts.storage.store import Store, run_name


def check_runs(store: Store, dataset: str, hosts: set[str]) -> Iterator[Finding]:
    """`hosts` are those that were seen to have work."""
    runs = store.runs(dataset)
    for stored in runs.scan():
        yield from at_rest(runs, stored, partial(_check_run, store, dataset))
    findings = Findings(store, dataset)
    for rows in (store.open_runs(dataset), store.run_order(dataset)):
        for row in rows.scan():
            if runs.get(row.value) is None and rows.get(row.name):  # else both have just expired
                findings.rewrite("run", f"The run {row.value} is lost.", rows.delete(row.name), remedy="drop")
    plans, now = store.host_plans(dataset), store.clock.now()
    for host in sorted(hosts):
        if plans.get(host) is None:
            wake = plans.put(host, HostPlan(now, now), expect=ABSENT)
            findings.rewrite("run", f"Nothing would fetch the waiting sources of {host}.", wake)
    yield from findings


def _check_run(store: Store, dataset: str, stored: Stored[Run]) -> Findings:
    findings, run, runs = Findings(store, dataset), stored.value, store.runs(dataset)
    guard, name = runs.replace(run.id, stored, run), run_name(run)
    is_open = run.state != "finished"
    for rows in (store.run_order(dataset), *([store.open_runs(dataset)] if is_open else [])):
        if rows.get(name) is None:
            findings.rewrite("run", f"The run {run.id} is not listed.", rows.put(name, run.id), guard)
    if run.funnel and not _has_funnel(store, run.funnel):
        without = runs.replace(run.id, stored, replace(run, funnel=None))
        findings.rewrite(
            "run", f"The finer counts of the run {run.id} are lost or damaged.", without, remedy="drop"
        )
    if _has_damaged_report(store, key := report_key(dataset, run.id)):
        findings.note(
            "run", f"The report of the run {run.id} is damaged.", "derive", partial(store.blobs.delete, key)
        )
    if is_open:
        _check_open_run(store, dataset, stored, findings)
    return findings


def _check_open_run(store: Store, dataset: str, stored: Stored[Run], findings: Findings) -> None:
    run = stored.value
    uncounted = sum(1 for _ in members_of(store, dataset, run.id, run.counted_through))
    if lacking := run.planned - sum(run.outcomes.values()) - uncounted:
        detail = f"The run {run.id} has other members than it has planned, and would never end."
        outcomes = run.outcomes | {"skipped": run.outcomes.get("skipped", 0) + lacking}
        if outcomes["skipped"] < 0:
            findings.note("run", detail)
        else:
            recounted = store.runs(dataset).replace(run.id, stored, replace(run, outcomes=outcomes))
            findings.rewrite("run", detail, recounted, remedy="drop")
    try:
        for _ in unplanned(store, dataset, run):
            pass
    except Missing:
        detail = f"The rest of the input of the run {run.id} is lost or damaged. Run its manifest again."
        findings.note("run", detail, "drop", Planner(store, dataset, run.id).plan)


def _has_funnel(store: Store, key: str) -> bool:
    with suppress(Missing, *UNDECODABLE):
        encoded = store.blobs.get(key)
        Funnel(encoded)
        return bool(encoded)
    return False


def _has_damaged_report(store: Store, key: str) -> bool:
    """One that is lost is drawn up again when it is asked for."""
    try:
        with suppress(Missing):
            msgspec.json.decode(store.blobs.get(key), type=Report)
    except UNDECODABLE:
        return True
    return False
