"""Blobs, documents and dead letters on a laptop's disk."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from sitefacts.domain.errors import StoreError
from sitefacts.domain.folders import Listing, is_hidden
from sitefacts.drafts import replacing
from sitefacts.storage.protocols import Blob, Message, Missing

PRIVATE_FILE, PRIVATE_FOLDER = 0o600, 0o700
DATABASE = "table.sqlite"  # by which a folder is known to be a store

_NEARLY_FULL = 2**20


@contextmanager
def disk_errors(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise store_error(folder, error.strerror or str(error)) from error


def store_error(folder: Path, cause: str) -> StoreError:
    """SQLite calls a full or read-only disk an I/O error, so the disk is asked."""
    advice = ""
    with suppress(OSError):
        if shutil.disk_usage(folder).free < _NEARLY_FULL:
            advice = " The disk is full. Nothing is lost: make room, and run the command again."
        if not os.access(folder, os.W_OK):
            advice = " The folder is read-only for this user."
    return StoreError(f"Cannot use the store in {folder}: {cause}.{advice}")


class FolderBlobs:
    def __init__(self, root: Path) -> None:
        self.root = root

    def put(self, key: str, data: bytes) -> None:
        path = self.root / key
        with disk_errors(self.root):
            _make_folder(path.parent)
            with replacing(path, draft_prefix=path.name, mode=PRIVATE_FILE) as draft:
                draft.write_bytes(data)
            sync_folder(path.parent)

    def get(self, key: str) -> bytes:
        with self._reading(key) as path:
            return path.read_bytes()

    def size(self, key: str) -> int:
        with self._reading(key) as path:
            return path.stat().st_size

    @contextmanager
    def _reading(self, key: str) -> Iterator[Path]:
        with disk_errors(self.root):
            try:
                yield self.root / key
            except FileNotFoundError as error:
                raise Missing(f"The store has no blob {key}.") from error

    def delete(self, key: str) -> None:
        with disk_errors(self.root):
            (self.root / key).unlink(missing_ok=True)

    def list(self, prefix: str) -> Iterator[Blob]:
        """Includes drafts that a killed writer left, so that whoever sweeps a prefix removes them too."""
        for folder, below, names in os.walk(self.root / prefix.rpartition("/")[0]):
            inside = Path(folder).relative_to(self.root).as_posix()
            below[:] = [name for name in below if inside == "." or f"{inside}/{name}".startswith(prefix)]
            for name in sorted(names):
                if (key := f"{inside}/{name}").startswith(prefix):
                    with suppress(FileNotFoundError):
                        yield Blob(key, Path(folder, name).stat().st_mtime)


def _make_folder(folder: Path) -> None:
    if not folder.is_dir():
        _make_folder(folder.parent)
        folder.mkdir(PRIVATE_FOLDER, exist_ok=True)
        sync_folder(folder.parent)


def sync_folder(folder: Path) -> None:
    """A new name is durable only once its folder is. Windows cannot open a folder, and needs no sync."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


class DiskFiles:
    is_reachable = True

    def __init__(self, root: Path = Path()) -> None:
        """A name that is not absolute is one within `root`."""
        self._root = root

    def read(self, name: str, limit: int) -> bytes:
        path = self._root / name
        try:
            if not path.is_file():  # a pipe or a device would never end
                raise Missing(f"There is no file {name}.")
            with path.open("rb") as file:
                return file.read(limit + 1)
        except OSError as error:
            raise Missing(f"Cannot read {name}: {error.strerror}.") from error

    def is_folder(self, name: str) -> bool:
        return os.path.isdir(self._root / name)  # noqa: PTH112 (Path's raises where it may not look)

    def list(self, folder: str) -> Listing:
        folder = str(self._root / folder)
        listing, pending = Listing(), [(entry, entry.name) for entry in _entries(folder)]
        if Path(folder, DATABASE).exists():
            raise Missing(f"{folder} is a store, not a folder of documents.")
        while pending:
            entry, path = pending.pop()
            try:
                if reason := _why_left_out(entry, folder):
                    listing.leave_out(reason, path)
                elif entry.is_dir():
                    pending += [(below, f"{path}/{below.name}") for below in _entries(entry.path)]
                else:
                    listing.paths.append(path)
            except (Missing, OSError):
                listing.leave_out("unreadable", path)
        listing.paths.sort()
        return listing

    def holds(self, folder: str, name: str) -> bool:
        folder, name = str(self._root / folder), str(self._root / name)
        try:
            os.scandir(folder).close()
            try:
                Path(name).stat()
            except (FileNotFoundError, NotADirectoryError):
                return False
            return _is_file_within(name, folder)
        except OSError as error:
            raise Missing(f"Cannot read {error.filename}: {error.strerror}.") from error


def _entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return list(entries)
    except OSError as error:
        raise Missing(f"Cannot read {folder}: {error.strerror}.") from error


def _why_left_out(entry: os.DirEntry[str], folder: str) -> str | None:
    if is_hidden(entry.name):
        return "hidden"
    if entry.name.encode(errors="replace").decode() != entry.name:
        return "name_not_text"
    if entry.is_symlink():  # a linked folder is outside, or is listed under its own name
        return None if _is_file_within(entry.path, folder) else "link"
    if entry.is_dir():
        return "store" if Path(entry, DATABASE).exists() else None
    return None if entry.is_file() else "unsupported"


def _is_file_within(name: str, folder: str) -> bool:
    real = Path(os.path.realpath(name))
    return real.is_relative_to(os.path.realpath(folder)) and real.is_file()


class FileQueue:
    """Messages that nothing receives, kept one a line."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def send(self, messages: Sequence[Message]) -> None:
        with disk_errors(self._path.parent), self._path.open("a", encoding="utf-8") as file:
            file.writelines(f"{message.body}\n" for message in messages)

    def backlog(self) -> int:
        return self._path.read_bytes().count(b"\n") if self._path.exists() else 0
