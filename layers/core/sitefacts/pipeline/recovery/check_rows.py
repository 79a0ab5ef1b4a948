"""Each row by itself: that it can be decoded and found, and that what it belongs to exists."""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any

import msgspec

from sitefacts.domain.datasets import DatasetRow, Steps
from sitefacts.domain.gates import Gate, HostPlan, RobotsCopy
from sitefacts.domain.lists import FollowUp
from sitefacts.domain.records import Attempt, Change, DeadLetter, Held, Record, State
from sitefacts.domain.runs import Members, Run
from sitefacts.domain.sources import Accepted, Source, final_url, host_for
from sitefacts.domain.specs import UNKNOWN_GROUPS, Spec
from sitefacts.pipeline.changes import FeedPage
from sitefacts.pipeline.core.alert_queue import AlertState, Digest
from sitefacts.pipeline.core.decision_log import Decision
from sitefacts.pipeline.core.evidence import Copy, Sample
from sitefacts.pipeline.core.items import ListedPage
from sitefacts.pipeline.core.records import observations
from sitefacts.pipeline.core.rulings import Ruling
from sitefacts.pipeline.core.sessions import FailedSignIns, Session
from sitefacts.pipeline.core.time_input import read_time
from sitefacts.pipeline.recovery.copying import readable
from sitefacts.pipeline.recovery.findings import Finding, Findings, Remedy
from sitefacts.pipeline.removal.purge import Purge
from sitefacts.pipeline.search.index_state import Published
from sitefacts.storage.counts import ledger
from sitefacts.storage.keys import Place, place_of
from sitefacts.storage.layout import Partition
from sitefacts.storage.parallel import batches
from sitefacts.storage.protocols import ABSENT, DamagedRow, Delete, Put, Row, Write
from sitefacts.storage.rows import Rows
from sitefacts.storage.source_rows import Shift
from sitefacts.storage.store import Restoration, Store, generation_name

# The rows of any other partition only have to be JSON. Observations are read with their source.
_KINDS: dict[Partition, Any] = {
    Partition.STORE: int | Restoration,
    Partition.DATASETS: DatasetRow,
    Partition.GATES: Gate,
    Partition.ROBOTS: RobotsCopy,
    Partition.SESSIONS: Session,
    Partition.FAILED_SIGN_INS: FailedSignIns,
    Partition.FEED_LENGTHS: int,
    Partition.INDEXES: Published,
    Partition.MIGRATIONS: Steps,
    Partition.ANNOUNCED: str,
    Partition.SOURCES: Source,
    Partition.RECORDS: Record,
    Partition.HELD: Held,
    Partition.RULINGS: list[Ruling],
    Partition.ALIASES: bool,
    Partition.PAGES: Copy,
    Partition.SAMPLES: Sample,
    Partition.ATTEMPTS: Attempt,
    Partition.STATES: State,
    Partition.RUNS: Run,
    Partition.RUN_ORDER: str,
    Partition.OPEN_RUNS: str,
    Partition.MEMBERS: Members,
    Partition.GONE_MEMBERS: bool,
    Partition.HOST_PLANS: HostPlan,
    Partition.FEED: FeedPage,
    Partition.ALERTS: AlertState,
    Partition.DIGEST_OUTBOX: Digest,
    Partition.DECISIONS: Decision,
    Partition.DEAD_LETTER_OUTBOX: DeadLetter,
    Partition.CHANGE_OUTBOX: Change,
    Partition.INDEX_OUTBOX: bool,
    Partition.PURGE_OUTBOX: Purge,
    Partition.LISTS: bool,
    Partition.LIST_PAGES: ListedPage,
    Partition.LIST_OUTBOX: FollowUp,
    Partition.TOTALS: ledger.Totals,
    Partition.HOST_COUNTS: ledger.Tally,
    Partition.GROUP_COUNTS: ledger.GroupCount,
    Partition.UNUSUAL: int,
    Partition.SHIFT_OUTBOX: list[Shift],
}
# Once a damaged row of these is out of the way, the other checks make it again or name what is lost.
_CROSS_CHECKED = {
    Partition.DATASETS, Partition.FEED_LENGTHS, Partition.INDEXES, Partition.SOURCES, Partition.RECORDS,
    Partition.HELD, Partition.ALIASES, Partition.PAGES, Partition.RUN_ORDER, Partition.OPEN_RUNS,
    Partition.HOST_PLANS, Partition.FEED, Partition.CHANGE_OUTBOX, Partition.INDEX_OUTBOX, Partition.LISTS,
    *ledger.PARTITIONS,
}  # fmt: skip
_NAMED_FOR_A_SOURCE = {Partition.RECORDS, Partition.HELD, Partition.ALIASES}
_BATCH = 500


def check_rows(store: Store) -> Iterator[Finding]:
    check = _RowCheck(store)
    for batch in batches(store.table.dump(), _BATCH):
        yield from check.over(batch)


class _RowCheck:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._reported: set[tuple[str, str | None]] = set()  # the datasets and sources that have no row
        self._has_dataset = lru_cache(lambda name: store.table.get(store.datasets().key(name)) is not None)

    def over(self, batch: list[Put]) -> Iterator[Finding]:
        owned: dict[tuple[str, str], list[Put]] = {}
        for row in batch:
            place = place_of(row.key.pk)
            yield from self._check_alone(row, place)
            source_id = row.key.sk if place.partition in _NAMED_FOR_A_SOURCE else place.names.get("source")
            if source_id is not None:
                aliases = owned.setdefault((place.names["dataset"], source_id), [])
                aliases += [row] if place.partition is Partition.ALIASES else []
        # No source's row is ever deleted, so one that is missing after its other rows were read is lost.
        keys = [self._store.sources(dataset).key(source_id) for dataset, source_id in owned]
        for (owner, aliases), found in zip(owned.items(), self._store.table.get_many(keys), strict=True):
            if found is None:
                yield from self._lost_source(*owner)
            elif aliases:
                yield from self._check_aliases(owner[0], found, aliases)

    def _check_alone(self, row: Put, place: Place) -> Findings:
        partition, dataset = place.partition, place.names.get("dataset")
        findings = Findings(self._store, dataset, place.names.get("source"))
        if partition is None or partition is Partition.OBSERVATIONS:
            return findings
        rows: Rows[Any] = self._store.rows(
            partition, _KINDS.get(partition, msgspec.Raw), *place.names.values()
        )
        try:
            value = rows.parse(Row(row.key.sk, row.etag, row.value)).value
        except DamagedRow:
            remedy: Remedy = "derive" if partition in _CROSS_CHECKED else "drop"
            detail = f"The row {row.key.sk} of {row.key.pk} is damaged."
            findings.rewrite("row", detail, Delete(row.key, row.etag), remedy=remedy)
            return findings
        if partition is Partition.SOURCES and dataset is not None:
            return self._check_source(dataset, row, value)
        return findings

    def _check_source(self, dataset: str, row: Put, source: Source) -> Findings:
        findings = Findings(self._store, dataset, row.key.sk)
        right = self._store.sources(dataset).put(row.key.sk, source, expect=row.etag)
        is_in_place = row.due_at in (right.due_at, source.due_at)  # format 1 knew only the second
        if not is_in_place or (row.tag, row.lane) != (right.tag, right.lane):
            findings.rewrite("source", "It is counted or queued under the wrong state.", right)
        if not self._has_dataset(dataset) and self._is_news(dataset, None):
            lost = Findings(self._store, dataset)
            lost.note("settings", "The dataset's row is lost. Run its manifest again, with its --config.")
            findings += lost
        return findings

    def _is_news(self, dataset: str, source_id: str | None) -> bool:
        is_news = (dataset, source_id) not in self._reported
        self._reported.add((dataset, source_id))
        return is_news

    def _check_aliases(self, dataset: str, row: Row, aliases: list[Put]) -> Findings:
        store, findings = self._store, Findings(self._store, dataset, row.sk)
        with suppress(DamagedRow):
            source = store.sources(dataset).parse(row).value
            right = {store.aliases(dataset, url).pk for url in (source.spec.url, final_url(source)) if url}
            for alias in aliases:
                if alias.key.pk not in right and self._is_stray(dataset, row.sk, alias):
                    detail = "It is listed under a URL that is not its own."
                    findings.rewrite("alias", detail, Delete(alias.key, alias.etag))
        return findings

    def _is_stray(self, dataset: str, source_id: str, alias: Put) -> bool:
        """A source rightly keeps a former final URL after a failure or a purge, which leave a state."""
        table, states = self._store.table, self._store.states(dataset, source_id)
        latest = table.get(alias.key)
        return latest is not None and latest.etag == alias.etag and next(table.scan(states.pk), None) is None

    def _lost_source(self, dataset: str, source_id: str) -> Findings:
        findings = Findings(self._store, dataset, source_id)
        if self._is_news(dataset, source_id):
            detail = "Its row is lost. After a repair it stands as removed, until a manifest lists it."
            findings.note("source", detail, "drop", partial(_revive, self._store, dataset, source_id))
        return findings


def _with_latest_page(store: Store, dataset: str, source_id: str, record: Record) -> Record:
    """Besides the source's row, only later observations tell which pages have given the record again."""
    for row in readable(store.observations(dataset, source_id), after=generation_name(record.generation)):
        if row.value.provenance:
            record = row.value.record_after(record) or record
    return record


def _revive(store: Store, dataset: str, source_id: str) -> None:
    """As removed, since nothing tells which groups may see it. It keeps its record and its history."""
    record, held = store.records(dataset).value(source_id), store.held(dataset).value(source_id)
    if record:
        record = _with_latest_page(store, dataset, source_id, record)
    elif history := list(observations(store, dataset, source_id)):
        record = None if history[-1][0].outcome == "withdrawn" else history[-1][1]
    known = record or (held.best if held else None)
    address = known.provenance.requested_url if known else ""
    is_url = address.startswith(("http://", "https://"))
    spec = Spec(
        source_id,
        address if is_url else None,
        None if is_url else address,
        listed_by=known.listed_by if known else None,
    )
    logs = (
        store.observations(dataset, source_id),
        store.attempts(dataset, source_id),
        store.states(dataset, source_id),
    )
    newest = (next(store.table.scan(log.pk, reverse=True), None) for log in logs)
    generation = 1 + max((int(row.sk.partition("#")[0]) for row in newest if row), default=0)
    accepted = None
    if record:
        retrieved_at = read_time(record.provenance.retrieved_at)
        accepted = Accepted(record.generation, retrieved_at, record.document, former_groups=UNKNOWN_GROUPS)
    source = Source(
        spec, host_for(spec), "", wanted=generation, serving=generation, settled=generation,
        outcome="removed", reason="removed_by_request", accepted=accepted, removed=True, retired=True,
    )  # fmt: skip
    writes: list[Write] = [store.records(dataset).put(source_id, record)] if record else []
    writes += [
        store.sources(dataset).put(source_id, source, expect=ABSENT),
        store.held(dataset).delete(source_id),
    ]
    store.table.commit(writes)
