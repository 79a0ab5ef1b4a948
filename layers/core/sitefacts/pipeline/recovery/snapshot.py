"""A copy of a store in which everything agrees, made while work goes on and with no snapshot to read from.

1. First come the rows that say how far some work has come: runs, orders, cursors and the feed. In the copy
   they can then only lag behind the sources, and work that is done again does no harm.
2. Then come the sources' own rows, all other rows, and the blobs.
3. A source whose row is still the same has stood still throughout. Any other is copied again, by itself.
4. Last come the changes, decisions and settings, as far as the sources in the copy bear them out.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache, partial

from sitefacts.domain.records import Change
from sitefacts.domain.runs import Run
from sitefacts.pipeline.changes import feed_pages, outbox_name, page_counts, page_name
from sitefacts.pipeline.core.decision_log import decisions
from sitefacts.pipeline.core.deployment import Progress
from sitefacts.pipeline.core.evidence import delete_unnamed
from sitefacts.pipeline.discovery.frontier import crawled_pages
from sitefacts.pipeline.paid.batch_orders import orders
from sitefacts.pipeline.recovery.copying import as_put, blob_keys, copy_blob, readable, write_all
from sitefacts.pipeline.recovery.loose_ends import tie_loose_ends
from sitefacts.pipeline.recovery.source_copy import SourceCopier
from sitefacts.pipeline.recovery.vectors import copy_vectors
from sitefacts.pipeline.reporting.reports import report_keys
from sitefacts.pipeline.runs.plan import input_keys
from sitefacts.storage.counts import ledger
from sitefacts.storage.keys import place_of
from sitefacts.storage.layout import Folder, Partition
from sitefacts.storage.parallel import batches, in_parallel
from sitefacts.storage.protocols import ANYTHING, MAX_WRITES, DamagedRow, Delete, Put
from sitefacts.storage.rows import Rows, T
from sitefacts.storage.store import Store

# In this order, each store-wide or of one dataset.
_FIRST = (
    Partition.STORE, Partition.MIGRATIONS, Partition.UPLOADS, Partition.POLLS, Partition.HEADLINES,
    Partition.ALERTS, Partition.DIGEST_OUTBOX,
    Partition.DISCOVERIES, Partition.TIDIED_RUNS, Partition.ANNOUNCED, Partition.FEED_LENGTHS,
    Partition.SCHEDULE, Partition.MONITOR_EVENTS, Partition.RUNS, Partition.BATCH_ORDERS, Partition.FEED,
    Partition.DECISIONS, Partition.SOURCES, Partition.SAMPLES,
)  # fmt: skip
_LAST = (Partition.DATASETS, Partition.OPEN_DECISIONS, Partition.CHANGE_OUTBOX)
# Secrets, and all that belongs to a count or a search index, which are made anew.
_LEFT_OUT = (
    Partition.HOOKS,
    Partition.SESSIONS,
    Partition.FAILED_SIGN_INS,
    Partition.INDEXES,
    Partition.INDEXER_LEASES,
    Partition.INDEX_OUTBOX,
    Partition.DUPLICATE_COUNTS,
    Partition.PENDING,
    *ledger.PARTITIONS,
)
# The other folders' blobs are copied before the third step, or with the rows that name them, or not at all.
_LAST_FOLDERS = set(Folder) - {
    Folder.EVIDENCE, Folder.RUNS, Folder.BATCHES, Folder.SETTINGS, Folder.INDEX, Folder.UPLOADS,
}  # fmt: skip
_BATCH = 500


class Snapshot:
    def __init__(self, origin: Store, copy: Store, progress: Progress) -> None:
        self._origin, self._copy, self._progress = origin, copy, progress
        self._datasets = [row.sk for row in origin.table.scan(origin.datasets().pk)]
        self._is_new = cache(self._began_later)
        self._has_run = cache(lambda dataset, run: copy.table.get(copy.runs(dataset).key(run)) is not None)
        self._blobs = 0

    def take(self) -> None:
        for partition in _FIRST:
            for names in [(dataset,) for dataset in self._datasets] if partition.scope else [()]:
                self._copy_first(partition, *names)
        rest = (row for row in self._origin.table.dump() if self._is_for_the_second_step(row))
        write_all(self._copy.table, rest)
        self._copy_blobs(self._keys(Folder.EXPIRING))
        self._copy_blobs(self._keys(Folder.EVIDENCE))
        for dataset in self._datasets:
            self._copy_other_blobs_of_runs(dataset)
            self._catch_up(dataset)
        for folder in _LAST_FOLDERS:
            self._copy_blobs(self._keys(folder))
        tie_loose_ends(self._copy, self._datasets)
        for dataset in self._datasets:
            self._empty(Partition.SHIFT_OUTBOX.key(dataset))
            copy_vectors(self._origin, self._copy, dataset)

    def _began_later(self, name: str) -> bool:
        """Whether it names a dataset that was made after the start. That one is left out whole."""
        return (
            name not in self._datasets
            and self._origin.table.get(self._origin.datasets().key(name)) is not None
        )

    def _copy_first(self, partition: Partition, *names: str) -> None:
        origin, copy = self._origin, self._copy
        rows: Iterable[Put] = origin.table.dump(partition.key(*names))
        if partition is Partition.FEED:
            with suppress(DamagedRow):
                last = page_name(page_counts(copy).value(names[0]) or 0)
                rows = (row for row in rows if row.key.sk <= last)
        write_all(copy.table, (row for row in rows if names or not self._is_new(row.key.sk)))
        if partition is Partition.RUNS:
            run_ids = (row.sk for row in copy.table.scan(partition.key(*names)))
            for _ in in_parallel(partial(self._copy_run, names[0]), run_ids):
                pass
        elif partition is Partition.BATCH_ORDERS:
            for order in readable(orders(copy, names[0])):
                self._with_blobs(orders(origin, names[0]), order.name, lambda each: [each.contents])

    def _with_blobs(self, rows: Rows[T], name: str, named: Callable[[T], Iterable[str]]) -> None:
        """Copy one row with the blobs that it names. Those are deleted only once it names them no more."""
        row = rows.table.get(rows.key(name))
        while row:
            is_whole = True
            with suppress(DamagedRow):
                keys = named(rows.parse(row).value)
                is_whole = all(list(map(partial(copy_blob, self._origin.blobs, self._copy.blobs), keys)))
            if is_whole or (latest := rows.table.get(rows.key(name))) == row:
                self._copy.table.commit([as_put(rows, row)])
                return
            row = latest
        self._copy.table.commit([rows.delete(name)])

    def _copy_run(self, dataset: str, run_id: str) -> None:
        def named(run: Run) -> list[str]:
            parts = input_keys(dataset, run) if run.state == "planning" else []
            return [
                key
                for key in (run.frontier if run.state == "planning" else None, *run.funnels, *parts)
                if key
            ]

        self._with_blobs(self._origin.runs(dataset), run_id, named)

    def _copy_other_blobs_of_runs(self, dataset: str) -> None:
        """An open run will make a report of its own, and fetch any crawled page that is gone."""

        def keys() -> Iterator[str]:
            for run in readable(self._copy.runs(dataset)):
                if run.value.state == "finished":
                    yield from report_keys(dataset, run.name)
                else:
                    yield from blob_keys(self._origin.blobs, crawled_pages(dataset, run.name))

        self._copy_blobs(keys())

    def _is_for_the_second_step(self, row: Put) -> bool:
        partition, names = place_of(row.key.pk)
        dataset = names.get("dataset")
        if dataset is not None and dataset not in self._datasets:
            return not self._is_new(dataset)
        if dataset is not None and "run" in names and not self._has_run(dataset, names["run"]):
            return False
        return partition not in (*_FIRST, *_LAST, *_LEFT_OUT)

    def _keys(self, folder: Folder) -> Iterator[str]:
        keys = blob_keys(self._origin.blobs, f"{folder}/")
        return (key for key in keys if folder is Folder.ROBOTS or not self._is_new(key.split("/")[1]))

    def _copy_blobs(self, keys: Iterable[str]) -> None:
        for _ in in_parallel(partial(copy_blob, self._origin.blobs, self._copy.blobs), keys):
            self._blobs += 1
            self._progress("Copy blobs", self._blobs, self._blobs + 1)

    def _catch_up(self, dataset: str) -> None:
        """Only what a person does calls for one more round, so a run cannot keep it from ending."""
        copier = SourceCopier(self._origin, self._copy, dataset)
        # Lists go first. A cursor can then only lag behind the items, which are stored again without harm.
        lists = self._lists(dataset)
        for taken in in_parallel(copier.take, sorted(lists)):
            copier.put(taken)
        moved: Iterable[str] = (each for each in self._changed_sources(dataset) if each not in lists)
        while True:
            for taken in in_parallel(copier.take, moved):
                copier.put(taken)
            # Items may name pages that are newer than their list's row.
            for taken in in_parallel(copier.take, sorted(self._lists(dataset))):
                if taken.pages:
                    copier.put(taken._replace(writes=[]))
            self._with_blobs(self._origin.datasets(), dataset, lambda row: [row.settings])
            self._copy_anew(Partition.OPEN_DECISIONS.key(dataset))
            moved = self._copy_decisions(dataset) | self._copy_changes(dataset)
            if not moved:
                break
        for keys in batches(copier.spare_blobs, _BATCH):
            delete_unnamed(self._copy, dataset, keys)

    def _lists(self, dataset: str) -> set[str]:
        return {row.sk for row in self._origin.table.scan(self._origin.lists(dataset).pk)}

    def _empty(self, pk: str) -> None:
        write_all(self._copy.table, [Delete(row.key, ANYTHING) for row in self._copy.table.dump(pk)])

    def _copy_anew(self, pk: str) -> None:
        self._empty(pk)
        write_all(self._copy.table, self._origin.table.dump(pk))

    def _changed_sources(self, dataset: str) -> Iterator[str]:
        rows = self._origin.sources(dataset)
        for batch in batches(rows.table.scan(rows.pk), _BATCH):
            copied = self._copy.table.get_many([rows.key(row.sk) for row in batch])
            yield from (row.sk for row, old in zip(batch, copied, strict=True) if row != old)

    def _copy_decisions(self, dataset: str) -> set[str]:
        """Gives the sources of those that are new to the copy, or have changed."""
        log, decided = decisions(self._origin, dataset), set()
        for batch in batches(log.table.scan(log.pk), MAX_WRITES):
            copied = self._copy.table.get_many([log.key(row.sk) for row in batch])
            new = [row for row, old in zip(batch, copied, strict=True) if row != old]
            self._copy.table.commit([as_put(log, row) for row in new])
            decided |= {log.parse(row).value.id for row in new}
        return {source_id for source_id in decided if source_id}

    def _copy_changes(self, dataset: str) -> set[str]:
        """Put those after the copy's feed in its outbox. Gives the sources whose purge has emptied one."""
        sources, outbox, purged = self._copy.sources(dataset), self._copy.change_outbox(dataset), set()
        for batch in batches(self._late_changes(dataset), MAX_WRITES):
            copied = sources.get_many(list({change.source_id for change in batch}))
            settled = {name: row.value.settled for name, row in copied.items()}
            kept = {
                outbox_name(each): each
                for each in batch
                if each.generation <= settled.get(each.source_id, -1)
            }
            known = outbox.get_many(list(kept))
            new = {
                name: each for name, each in kept.items() if name not in known or known[name].value != each
            }
            write_all(self._copy.table, map(outbox.put, new, new.values()))
            emptied = self._origin.sources(dataset).get_many(
                list({each.source_id for each in new.values() if not each.fields})
            )
            purged |= {name for name, row in emptied.items() if row.value.purged}
        return purged

    def _late_changes(self, dataset: str) -> Iterator[Change]:
        """The outbox comes first, so a change that moves to a page meanwhile is met at least once."""
        yield from (row.value for row in readable(self._origin.change_outbox(dataset)))
        last = next(self._copy.table.scan(feed_pages(self._copy, dataset).pk, reverse=True), None)
        for page in readable(feed_pages(self._origin, dataset), after=last.sk if last else ""):
            yield from page.value.changes
