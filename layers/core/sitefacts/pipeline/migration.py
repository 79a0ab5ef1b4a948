"""Bringing a dataset from format 1 to format 2. It reads the same before, during and after that.

Each step goes through the sources from a cursor, and can be repeated for any, so a kill loses nothing.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from enum import IntEnum
from functools import partial
from itertools import islice

from msgspec.structs import replace

from sitefacts.domain.datasets import Steps
from sitefacts.domain.gates import HostPlan
from sitefacts.domain.records import State
from sitefacts.domain.sources import ACCEPTED, Source, final_url
from sitefacts.domain.urls import canonical_url, host_of
from sitefacts.pipeline.core.deployment import Progress, silent
from sitefacts.pipeline.core.evidence import NewPage, SourcePages
from sitefacts.pipeline.core.records import observations
from sitefacts.storage.layout import Partition
from sitefacts.storage.protocols import MAX_WRITES, Conflict, Missing, Write
from sitefacts.storage.rows import retrying
from sitefacts.storage.store import (
    FORMAT_VERSION,
    Store,
    attempt_name,
    drift_lane,
    format_1_page,
    source_blobs,
)

_SOURCES_A_CURSOR = 100


class Step(IntEnum):
    SOURCES = 0  # purges, hosts and final URLs, which planning must know
    STATES = 1  # what attempts tell of the past, before they expire
    PAGES = 2  # from a file for each page to differences


def has_migrated(store: Store, dataset: str, step: Step) -> bool:
    steps = store.migrations().value(dataset)
    return steps.step > step if steps else store.versions().value("format") == FORMAT_VERSION


def migrate(
    store: Store,
    dataset: str,
    deadline: float = math.inf,
    *,
    through: Step = Step.PAGES,
    progress: Progress = silent,
) -> bool:
    """Go on until that step is done. False if the deadline came first."""
    rows = store.migrations()
    while (stored := rows.get(dataset)) and stored.value.step <= through:
        if store.clock.now() >= deadline:
            return False
        steps = _advance(store, dataset, stored.value, deadline)
        progress("Upgrade the store", steps.step, len(Step))
        is_done = steps.step == len(Step)
        with suppress(Conflict):  # another process has done the same
            store.table.commit(
                [
                    rows.delete(dataset, expect=stored.etag)
                    if is_done
                    else rows.replace(dataset, stored, steps)
                ]
            )
    return True


def _advance(store: Store, dataset: str, steps: Steps, deadline: float) -> Steps:
    cursor = None
    for row in islice(store.sources(dataset).scan(after=steps.cursor), _SOURCES_A_CURSOR):
        _STEPS[Step(steps.step)](store, dataset, row.value)
        cursor = row.name
        if store.clock.now() >= deadline:
            break
    if cursor is None and steps.step == Step.SOURCES:
        _line_up_drift(store, dataset)
    return Steps(steps.step + 1) if cursor is None else replace(steps, cursor=cursor)


def _line_up_drift(store: Store, dataset: str) -> None:
    """Format 1 only tagged the hosts that drift."""
    for row in store.table.dump(Partition.DRIFT.key(dataset)):
        if row.tag and row.lane is None:
            with suppress(Conflict):  # it has been weighed since
                store.table.commit([replace(row, expect=row.etag, lane=drift_lane(dataset), due_at=0)])


def _migrate_source(store: Store, dataset: str, source: Source) -> None:
    if url := final_url(source):
        store.table.commit([store.aliases(dataset, url).put(source.spec.id, True)])
    if not source.spec.address.isascii():
        retrying(partial(_rename_host, store, dataset, source.spec.id))
    if _was_purged(store, dataset, source):
        store.sources(dataset).update(
            source.spec.id, lambda now: replace(now, purged=True) if now == source else None
        )


def _rename_host(store: Store, dataset: str, source_id: str) -> None:
    """Format 1 spelt a host by IDNA 2003, which takes straße.example for strasse.example."""
    rows, now = store.sources(dataset), store.clock.now()
    stored = rows.get(source_id)
    if (
        stored is None
        or (url := stored.value.spec.url) is None
        or (host := host_of(url)) == stored.value.host
    ):
        return
    old_url = canonical_url(url).replace(host, stored.value.host, 1)
    store.host_plans(dataset).update(host, lambda plan: plan or HostPlan(now, now))
    store.table.commit(
        [
            rows.replace(source_id, stored, replace(stored.value, host=host)),
            store.aliases(dataset, old_url).delete(source_id),
            store.aliases(dataset, url).put(source_id, True),
        ]
    )


def _was_purged(store: Store, dataset: str, source: Source) -> bool:
    """A purge left nothing but the removal. A source that was only removed has a page or an attempt."""
    if not source.retired or source.page or source.accepted or source.last_attempt_at is None:
        return False
    return all(row.value.outcome == "removed" for row in store.attempts(dataset, source.spec.id).scan())


def format_1_states(store: Store, dataset: str, source: Source) -> dict[str, State]:
    """By the name of each one's row: the states that the source and its unexpired attempts tell of."""
    states = {}
    if source.reason and source.last_attempt_at and not source.removed:
        states[attempt_name(source.settled)] = State(
            source.last_attempt_at, source.reason, source.last_attempt_at
        )
    for row in store.attempts(dataset, source.spec.id).scan():
        attempt = row.value
        if attempt.generation == source.settled and attempt.outcome not in ("retry", *ACCEPTED):
            states[row.name] = State(attempt.finished_at, source.reason, source.last_attempt_at)
        elif attempt.outcome not in ("retry", *ACCEPTED):
            states[row.name] = State(attempt.finished_at, attempt.reason, attempt.finished_at)
    logged = store.states(dataset, source.spec.id).get_many(list(states))
    return {name: state for name, state in states.items() if name not in logged}


def _migrate_states(store: Store, dataset: str, source: Source) -> None:
    rows = store.states(dataset, source.spec.id)
    writes: list[Write] = [rows.put(*each) for each in format_1_states(store, dataset, source).items()]
    for start in range(0, len(writes), MAX_WRITES):
        store.table.commit(writes[start : start + MAX_WRITES])


def _migrate_pages(store: Store, dataset: str, source: Source) -> None:
    source_id = source.spec.id
    files = {
        blob.key for blob in store.blobs.list(source_blobs(dataset, source_id)) if blob.key.endswith(".gz")
    }
    # Read after the files, so it names each, unless a worker of the earlier release is still storing one.
    source = store.sources(dataset).value(source_id) or source
    named = _named_pages(store, dataset, source) if files else {}
    previous, staying = None, set()
    if source.phase == "running":
        staying = files - {format_1_page(dataset, source_id, page_hash) for _, page_hash in named}
    for (address, page_hash), sample_of in named.items():
        key = format_1_page(dataset, source_id, page_hash)
        try:
            if key in files:
                retrying(
                    partial(_convert, store, dataset, source_id, address, page_hash, previous, sample_of)
                )
        except Missing:
            staying.add(key)  # for whoever can repair it
        previous = page_hash
    for key in sorted(files - staying):
        store.blobs.delete(key)


def _named_pages(store: Store, dataset: str, source: Source) -> dict[tuple[str, str], int | None]:
    """Addresses and hashes, accepted pages first and oldest first.

    A page that was not accepted has the first generation whose rows may name it.
    """
    source_id, address = source.spec.id, source.spec.address
    pages: dict[tuple[str, str], int | None] = {}
    for _, record in observations(store, dataset, source_id):
        pages[record.provenance.requested_url, record.provenance.content_hash] = None
    accepted = {page_hash for _, page_hash in pages}
    for row in store.attempts(dataset, source_id).scan():
        if row.value.content_hash and row.value.content_hash not in accepted:
            pages.setdefault((address, row.value.content_hash), row.value.generation)
    if held := store.held(dataset).value(source_id):
        pages.setdefault((held.best.provenance.requested_url, held.best.provenance.content_hash), 0)
    if source.page:
        pages.setdefault((address, source.page.content_hash), 0)
    return pages


def _convert(
    store: Store,
    dataset: str,
    source_id: str,
    address: str,
    page_hash: str,
    after: str | None,
    sample_of: int | None,
) -> None:
    rows, pages = store.sources(dataset), SourcePages(store, dataset, source_id)
    stored = rows.get(source_id)
    if stored and not stored.value.purged:
        page = NewPage(page_hash, pages.read(address, page_hash))
        writes = pages.keep(address, page, after=after, sample_of=sample_of)
        # Rewriting the source makes this fail if a purge or a sweep has come in between.
        store.table.commit([*writes, rows.replace(source_id, stored, stored.value)])


_STEPS: dict[Step, Callable[[Store, str, Source], None]] = {
    Step.SOURCES: _migrate_source,
    Step.STATES: _migrate_states,
    Step.PAGES: _migrate_pages,
}
