"""Restore: a backup into an empty store. A row marks the store as unusable until everything is there."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import accumulate
from pathlib import Path

import msgspec

from sitefacts.domain.errors import BadInput, SitefactsError
from sitefacts.domain.sources import Source
from sitefacts.pipeline.changes import last_cursor
from sitefacts.pipeline.core.datasets import saved_settings
from sitefacts.pipeline.core.deployment import Deployment, Progress, silent
from sitefacts.pipeline.core.evidence import SourcePages
from sitefacts.pipeline.monitors.polling import watches
from sitefacts.pipeline.recovery.archive import Archive, Backup
from sitefacts.pipeline.recovery.copying import commits, readable, write_all
from sitefacts.pipeline.search.index_state import is_behind
from sitefacts.storage.counts.folding import fold_counts
from sitefacts.storage.keys import partition_of
from sitefacts.storage.layout import Folder, Partition
from sitefacts.storage.parallel import in_parallel
from sitefacts.storage.protocols import ABSENT, Conflict, DamagedRow, Missing, Put
from sitefacts.storage.store import FORMAT_VERSION, RESTORATION, Restoration, Store

# What a stack that has never had a dataset may hold.
_HARMLESS = (Partition.STORE, Partition.POISON, Partition.DEAD_LETTER_OUTBOX)
_UPLOAD = re.compile(rf"{Folder.UPLOADS}(?:/(?!\.\.?(?:/|$))[^/\\\0]+)+")  # with no step that leads out of it
_NOT_EMPTY = "The {} is not empty, and a restore overwrites nothing. Give a new --store or --stack."
_NOT_UPGRADED = (
    "The store still has format {}, so the release that made it can open it until this one does."
    " `sitefacts run` builds a dataset's search index, and goes on with its unfinished work."
)


class Restored(msgspec.Struct, frozen=True):
    backup: Backup
    notes: list[str]  # what is left for a person to do


def restore(folder: Path, deployment: Deployment, progress: Progress = silent) -> Restored:
    """Raises BadInput, with nothing changed, for a damaged backup or a store that is not empty."""
    archive, kind = Archive(folder), deployment.kind
    backup, identity = archive.description(), archive.identity()
    if deployment.exists():
        _begun(deployment.open_unchanged(), identity, kind)  # before the long wait for the checksums
    archive.check(progress)
    store = deployment.open_unchanged(create=True)
    marks = store.restorations()
    if not (_begun(store, identity, kind) or _begin(store, identity, kind)).is_usable:
        _fill(store, archive, backup, kind, progress)
        store.table.commit([marks.put(RESTORATION, Restoration(identity, is_usable=True))])
    if kind == "store" and backup.format < FORMAT_VERSION:
        notes = [_NOT_UPGRADED.format(backup.format)]  # so that a backup is a way back from an upgrade
    else:
        store.check_format()
        notes = [note for name in backup.datasets for note in _resume(store, deployment, name, progress)]
    store.table.commit([marks.delete(RESTORATION)])
    return Restored(backup, notes)


def _begun(store: Store, identity: str, kind: str) -> Restoration | None:
    """The mark of a stopped restore of this backup, or None for an empty store."""
    if begun := store.restorations().value(RESTORATION):
        if begun.backup != identity:
            raise BadInput(
                f"The {kind} is not empty: it holds part of another backup. Restore that one again."
            )
        return begun
    rows = (row for row in store.table.dump() if partition_of(row.key.pk) not in _HARMLESS)
    blobs = (blob for folder in Folder for blob in store.blobs.list(f"{folder}/"))
    if next(rows, None) or next(blobs, None):
        raise BadInput(_NOT_EMPTY.format(kind))
    return None


def _begin(store: Store, identity: str, kind: str) -> Restoration:
    try:
        store.table.commit([store.restorations().put(RESTORATION, Restoration(identity), expect=ABSENT)])
    except Conflict as error:
        raise BadInput(_NOT_EMPTY.format(kind)) from error
    return Restoration(identity)


def _fill(store: Store, archive: Archive, backup: Backup, kind: str, progress: Progress) -> None:
    """The datasets' rows come last. A stack works on once it sees one, so then nothing is overwritten."""
    datasets = store.datasets()
    if next(store.table.scan(datasets.pk), None) is None:
        stored = in_parallel(lambda key: store.blobs.put(key, archive.blobs.get(key)), archive.keys())
        for done, _ in enumerate(stored, 1):
            progress("Blobs", done, backup.blobs)
        rows = (row for row in archive.rows() if row.key.pk != datasets.pk)
        for done in accumulate(in_parallel(partial(_commit, store), commits(rows))):
            progress("Rows", done, backup.rows)
        if (backup.origin, kind) == ("store", "stack"):
            _skip_announcing(store, backup)
    last = (row for row in archive.rows() if row.key.pk == datasets.pk)
    write_all(store.table, (row for row in last if store.table.get(row.key) is None))


def _commit(store: Store, batch: list[Put]) -> int:
    store.table.commit(batch)
    return len(batch)


def _skip_announcing(store: Store, backup: Backup) -> None:
    """The changes of a laptop's past are no news for a stack's event bus."""
    for dataset in backup.datasets:
        with suppress(DamagedRow):
            if cursor := last_cursor(store, dataset):
                store.table.commit([store.rows(Partition.ANNOUNCED, str).put(dataset, cursor)])


def _resume(store: Store, deployment: Deployment, dataset: str, progress: Progress) -> Iterator[str]:
    """Make the dataset's counts and search index, and say what a person has to do."""
    fold_counts(store, dataset)
    try:
        if is_behind(store, dataset) and saved_settings(store, dataset).dataset.search:
            deployment.publish(dataset, progress)
            if is_behind(store, dataset):
                yield f"The search index of {dataset} is still being built."
    except SitefactsError as error:
        yield f"The search index of {dataset} is not built yet; the next run builds it. {error}"
    if next(store.table.scan(store.open_runs(dataset).pk), None) and deployment.kind == "store":
        yield f"{dataset} has an unfinished run. `sitefacts run --dataset {dataset}` goes on with it."
    sources = (row.value for row in readable(store.sources(dataset)) if not row.value.retired)
    of_files = (each for each in sources if each.spec.file and not each.spec.listed_by)
    if absent := sum(
        not has for has in in_parallel(partial(_has_file, store, deployment, dataset), of_files)
    ):
        yield (
            f"{absent:,} of the sources of {dataset} name a file that is not here. Their records, history and"
            " stored copies are whole. Before the next refresh, run their manifest again beside the files."
            " `sitefacts page ID` gives a file back."
        )
    if monitors := sum(1 for _ in readable(watches(store, dataset))):
        yield (
            f"{monitors:,} monitors of {dataset} are only polled, since a backup holds no webhook's secret."
            " Run `sitefacts monitors sync` again, or `monitors add` for one that was made elsewhere."
        )


def _has_file(store: Store, deployment: Deployment, dataset: str, source: Source) -> bool:
    """An upload is put back from the source's stored copy, which is the file as it was last read."""
    name = source.spec.address
    with suppress(Missing):
        store.files.read(name, 0)
        return True
    if source.page is None or not _UPLOAD.fullmatch(name):
        return False
    with suppress(Missing, DamagedRow):
        body = SourcePages(store, dataset, source.spec.id).read(name, source.page.content_hash)
        deployment.keep_file(dataset, source.spec.id, name, body)
        return True
    return False
