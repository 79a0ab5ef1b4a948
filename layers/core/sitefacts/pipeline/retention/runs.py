"""What runs leave behind, and what open runs still need."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, takewhile
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from sitefacts.domain.clock import DAY
from sitefacts.domain.runs import Run
from sitefacts.pipeline.core.datasets import saved_settings
from sitefacts.pipeline.core.members import Member, members_of
from sitefacts.pipeline.reporting.reports import headlines, report_keys
from sitefacts.storage.layout import Partition
from sitefacts.storage.parallel import batches
from sitefacts.storage.protocols import Conflict
from sitefacts.storage.rows import Rows, Stored
from sitefacts.storage.store import Store, generation_name, run_blobs, run_name

T = TypeVar("T")

_LONGEST_RENEWAL = 90 * DAY  # within the time for which planning keeps a member


class _Renewal(msgspec.Struct, frozen=True):
    at: float
    through: str | None = None  # the last member renewed, while that is under way


def _renewals(store: Store, dataset: str) -> Rows[_Renewal]:
    return store.rows(Partition.RENEWALS, _Renewal, dataset)


def runs_in_order(store: Store, dataset: str, after: str = "") -> Iterator[Run]:
    runs = (store.runs(dataset).value(row.value) for row in store.run_order(dataset).scan(after=after))
    return (run for run in runs if run is not None)


def renew_open_runs(store: Store, dataset: str) -> Iterator[None]:
    """Put off the expiry of the members that a long run has yet to count, and of their attempts."""
    renewals, now = _renewals(store, dataset), store.clock.now()
    for run in store.unfinished_runs(dataset):
        life = min(saved_settings(store, dataset).retention.attempts_days * DAY, _LONGEST_RENEWAL)
        renewal = renewals.value(run.id) or _Renewal(run.started_at)
        if renewal.through is None and now - renewal.at < life / 3:
            continue
        began = now if renewal.through is None else renewal.at
        rows = store.members(dataset, run.id)
        uncounted = members_of(store, dataset, run.id, max(run.counted_through, renewal.through or ""))
        for batch in batches(uncounted, 50):
            for row in rows.get_many(list({member.row for member in batch})).values():
                _renew(rows, row, now + _LONGEST_RENEWAL)
            for member in batch:
                _renew_attempts(store, dataset, member, now + life)
            store.table.commit([renewals.put(run.id, _Renewal(began, batch[-1].cursor))])
            yield
        store.table.commit([renewals.put(run.id, _Renewal(began))])


def _renew_attempts(store: Store, dataset: str, member: Member, until: float) -> None:
    attempts = store.attempts(dataset, member.source_id)
    for attempt in attempts.scan(after=generation_name(member.generation)):
        if attempt.value.outcome != "retry":  # also a correction's, which tells that the member still waits
            days = saved_settings(store, dataset).retention.attempts_days
            _renew(attempts, attempt, max(until, attempt.value.finished_at + days * DAY))
        if attempt.value.is_answer:
            return


def _renew(rows: Rows[T], row: Stored[T], until: float) -> None:
    with suppress(Conflict):  # it was purged meanwhile
        rows.table.commit([rows.put(row.name, row.value, expect=row.etag, expires_at=until)])


def tidy_runs(store: Store, dataset: str, _: str) -> Iterator[str]:
    """Delete superseded funnels, and the input of finished runs. Each finished run is visited once."""
    marks, before = store.rows(Partition.TIDIED_RUNS, str), store.clock.now() - DAY
    for run in store.unfinished_runs(dataset):
        # A young funnel may be about to be named, and a young one that is superseded may still be read.
        for blob in store.blobs.list(f"{run_blobs(dataset, run.id)}funnel-"):
            if blob.key not in run.funnels and blob.modified_at < before:
                store.blobs.delete(blob.key)
    untidied = runs_in_order(store, dataset, marks.value(dataset) or "")
    for run in takewhile(lambda run: run.finished_at is not None and run.finished_at < before, untidied):
        _delete_blobs(store, dataset, run, keep={*run.funnels, *report_keys(dataset, run.id)})
        store.table.commit([marks.put(dataset, run_name(run)), _renewals(store, dataset).delete(run.id)])
        yield ""


def expire_runs(store: Store, dataset: str, cursor: str) -> Iterator[str]:
    """Forget old runs, except those that `status` shows."""
    before = store.clock.now() - saved_settings(store, dataset).retention.runs_days * DAY
    headline, order = headlines(store).value(dataset), store.run_order(dataset)
    shown = {headline and headline.run, *(row.value for row in islice(order.scan(reverse=True), 1))}
    for run in takewhile(lambda run: run.started_at < before, runs_in_order(store, dataset, cursor)):
        ended = run.finished_at is not None and run.finished_at < before
        if ended and run.id not in shown and not store.finished_outbox(dataset).get(run.id):
            store.runs(dataset).update(
                run.id, lambda old: old and replace(old, funnel=None, earlier_funnels=[])
            )
            _delete_blobs(store, dataset, run, keep=set())
            store.table.commit([store.runs(dataset).delete(run.id), order.delete(run_name(run))])
        yield run_name(run)


def _delete_blobs(store: Store, dataset: str, run: Run, keep: set[str]) -> None:
    for blob in store.blobs.list(run_blobs(dataset, run.id)):
        if blob.key not in keep:
            store.blobs.delete(blob.key)
