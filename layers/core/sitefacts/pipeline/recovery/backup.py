"""Backup: a copy of a whole store, in a folder that appears only once it is complete."""

import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from filelock import FileLock, Timeout

from sitefacts.domain.clock import timestamp
from sitefacts.domain.errors import BadInput, StoreError
from sitefacts.pipeline.core.deployment import Progress, silent
from sitefacts.pipeline.recovery.archive import Archive, Backup
from sitefacts.pipeline.recovery.snapshot import Snapshot
from sitefacts.storage.counts.reading import SourceCounts
from sitefacts.storage.folder import PRIVATE_FOLDER, FolderBlobs, sync_folder
from sitefacts.storage.layout import Folder
from sitefacts.storage.sqlite import SqliteTable
from sitefacts.storage.store import FORMAT_VERSION, RESTORATION, Store


def back_up(store: Store, folder: Path, origin: str, progress: Progress = silent) -> Backup:
    """Changes nothing in the store. Raises BadInput unless `folder` is new or empty."""
    store.check_usable()
    if next(store.table.scan(store.datasets().pk), None) is None:
        raise BadInput("This store has no dataset, so there is nothing to back up.")
    try:
        folder = folder.resolve()
        work = folder.with_name(f".{folder.name}.sitefacts-draft") if folder.name else folder
        if not _was_renamed(work, folder):
            _check_destination(store, folder)
        with _claimed(work):
            if not _was_renamed(work, folder):
                _make(store, work, folder, origin, progress)
        return Archive(folder).description()
    except OSError as error:
        raise StoreError(f"Cannot write the backup {folder}: {error.strerror}.") from error


def _check_destination(store: Store, folder: Path) -> None:
    if folder.exists() and not (folder.is_dir() and next(folder.iterdir(), None) is None):
        raise BadInput(f"{folder} is not an empty folder, and a backup overwrites nothing. Name a new one.")
    if folder.exists() and (folder.is_mount() or folder == Path.cwd()):
        raise BadInput(
            f"A backup takes the place of its folder, and {folder} is in use. Name a new one in it."
        )
    if isinstance(store.blobs, FolderBlobs) and any(
        folder.is_relative_to(store.blobs.root.resolve() / name) for name in Folder
    ):
        raise BadInput(f"{folder} is among the store's own blobs. Name a folder outside it.")


def _was_renamed(work: Path, folder: Path) -> bool:
    """Whether a backup was killed after it had got its name, so that only tidying up is left."""
    with suppress(OSError, BadInput):
        return (work / "identity").read_text() == Archive(folder).identity()
    return False


@contextmanager
def _claimed(work: Path) -> Iterator[None]:
    """The folder in which a backup is made, for this process alone. It is deleted afterwards."""
    work.mkdir(PRIVATE_FOLDER, parents=True, exist_ok=True)
    lock = FileLock(work / "lock", timeout=0)
    try:
        lock.acquire()
    except Timeout as error:
        raise BadInput("Another backup to that folder is under way.") from error
    try:
        yield
    finally:
        shutil.rmtree(work / "parts", ignore_errors=True)
        lock.release()
        shutil.rmtree(work, ignore_errors=True)


def _make(store: Store, work: Path, folder: Path, origin: str, progress: Progress) -> None:
    parts = work / "parts"
    shutil.rmtree(parts, ignore_errors=True)  # a killed backup's, which is from an earlier time
    parts.mkdir(PRIVATE_FOLDER)
    archive = Archive(parts / "backup")
    archive.folder.mkdir(PRIVATE_FOLDER)
    taken_at = timestamp(store.clock.now())
    with closing(SqliteTable(parts / "table.sqlite")) as table:
        table.create()
        copy = replace(store, table=table, blobs=archive.blobs)
        Snapshot(store, copy, progress).take()
        table.commit([copy.restorations().delete(RESTORATION)])
        datasets = {row.sk: SourceCounts(copy, row.sk).total for row in table.scan(copy.datasets().pk)}
        version = copy.versions().value("format") or FORMAT_VERSION
        archive.seal(Backup(taken_at, origin, version, datasets), table.dump())
    sync_folder(archive.folder)
    (work / "identity").write_text(archive.identity())
    with suppress(FileNotFoundError):
        folder.rmdir()  # which fails unless it is still empty
    archive.folder.rename(folder)
    sync_folder(folder.parent)
