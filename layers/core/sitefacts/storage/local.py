"""The default back end: SQLite and a folder."""

from contextlib import closing
from pathlib import Path

from filelock import FileLock

from sitefacts.domain.errors import BadInput
from sitefacts.drafts import replacing
from sitefacts.storage.folder import DiskFiles, FileQueue, FolderBlobs, disk_errors
from sitefacts.storage.sqlite import SqliteTable
from sitefacts.storage.store import Store

_DATABASE = "table.sqlite"


def exists(folder: Path) -> bool:
    with disk_errors(folder):
        return (folder / _DATABASE).exists()


def open_local(folder: Path, *, create: bool = False) -> Store:
    if not exists(folder):
        if not create:
            raise BadInput(
                f"There is no store in {folder}. Start with `sitefacts run MANIFEST`, or give --store."
            )
        _create(folder)
    table = SqliteTable(folder / _DATABASE)
    store = Store(table, FolderBlobs(folder), DiskFiles(), FileQueue(folder / "dead-letters.jsonl"))
    store.check_format()
    return store


def _create(folder: Path) -> None:
    """The database gets its name only when it is whole, so a kill leaves no half-made store."""
    with disk_errors(folder):
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / "create.lock"):
            if not exists(folder):
                with replacing(folder / _DATABASE) as draft, closing(SqliteTable(draft)) as table:
                    table.create()
