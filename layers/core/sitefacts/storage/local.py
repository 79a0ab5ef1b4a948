"""The default back end: SQLite and a folder."""

from contextlib import closing, suppress
from pathlib import Path

from filelock import FileLock

from sitefacts.domain.errors import BadInput
from sitefacts.drafts import replacing
from sitefacts.storage.folder import (
    PRIVATE_FILE,
    PRIVATE_FOLDER,
    DiskFiles,
    FileQueue,
    FolderBlobs,
    disk_errors,
)
from sitefacts.storage.layout import Folder
from sitefacts.storage.sqlite import SqliteTable
from sitefacts.storage.store import Store

_DATABASE, _DEAD_LETTERS = "table.sqlite", "dead-letters.jsonl"
_FILES = (_DATABASE, _DEAD_LETTERS, "create.lock", "huge.lock")
_FOLDERS = (*Folder, "commands", "owners")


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
    store = Store(table, FolderBlobs(folder), DiskFiles(), FileQueue(folder / _DEAD_LETTERS))
    if store.versions().value("format") == 1:
        with suppress(OSError):  # it may be read-only, or another user's
            _make_private(folder)
    store.check_format()
    return store


def _make_private(folder: Path) -> None:
    """Close the store to other users. A folder that also holds other things keeps its own mode."""
    for name in _FOLDERS:
        (folder / name).mkdir(PRIVATE_FOLDER, exist_ok=True)
    (folder / _DEAD_LETTERS).touch(PRIVATE_FILE)
    entries = list(folder.iterdir())
    ours = [each for each in entries if each.name in _FOLDERS or each.name.startswith(_FILES)]
    for each in [*ours, folder] if ours == entries else ours:
        each.chmod(each.stat().st_mode & PRIVATE_FOLDER)


def _create(folder: Path) -> None:
    """The database gets its name only when it is whole, so a kill leaves no half-made store."""
    with disk_errors(folder):
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / "create.lock"):
            if not exists(folder):
                with suppress(PermissionError):  # some file systems have no modes
                    _make_private(folder)
                with (
                    replacing(folder / _DATABASE, mode=PRIVATE_FILE) as draft,
                    closing(SqliteTable(draft)) as table,
                ):
                    table.create()
