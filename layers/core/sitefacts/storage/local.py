"""The default back end: SQLite and a folder."""

from contextlib import closing, suppress
from pathlib import Path

from filelock import FileLock

from sitefacts.domain.errors import BadInput
from sitefacts.drafts import DRAFT_SUFFIX, replacing
from sitefacts.storage.folder import (
    DATABASE,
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

_DEAD_LETTERS = "dead-letters.jsonl"
_FILES = (DATABASE, _DEAD_LETTERS, "create.lock", "huge.lock")
_FOLDERS = (*Folder, "commands", "owners")


def exists(folder: Path) -> bool:
    with disk_errors(folder):
        return (folder / DATABASE).exists()


def open_local(folder: Path, *, create: bool = False) -> Store:
    store = open_unchanged(folder, create=create)
    if store.versions().value("format") == 1:
        with suppress(OSError):  # it may be read-only, or another user's
            _make_private(folder)
    store.check_format()
    return store


def open_unchanged(folder: Path, *, create: bool = False) -> Store:
    if not exists(folder):
        if not create:
            raise BadInput(
                f"There is no store in {folder}. Start with `sitefacts add ADDRESS`, or give --store."
            )
        _create(folder)
    table = SqliteTable(folder / DATABASE)
    return Store(table, FolderBlobs(folder), DiskFiles(folder), FileQueue(folder / _DEAD_LETTERS))


def check_unused(folder: Path) -> None:
    """Raise BadInput if the folder holds any file but those that the making of a store leaves when killed."""
    with disk_errors(folder):
        files = (path for path in folder.rglob("*") if not path.is_dir())
        others = (path for path in files if path.name not in _FILES and DRAFT_SUFFIX not in path.name)
        if folder.is_file() or next(others, None):
            raise BadInput(f"{folder} is not empty, and a restore overwrites nothing. Give a new --store.")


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
                    replacing(folder / DATABASE, mode=PRIVATE_FILE) as draft,
                    closing(SqliteTable(draft)) as table,
                ):
                    table.create()
