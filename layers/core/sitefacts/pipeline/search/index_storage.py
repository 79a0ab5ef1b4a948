"""Where a dataset's search index is kept: in the store's folder on a laptop, as an archive in blobs on AWS.

A row of the table names the index in use. Changing that row is what publishes one.
"""

import os
import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Protocol

from filelock import FileLock

from sitefacts.drafts import replacing
from sitefacts.pipeline.search.index_state import Published
from sitefacts.search.index import STAMP_FILE, IndexDamaged, check_index, pack_index, unpack_index
from sitefacts.search.index_reader import IndexReader
from sitefacts.storage.folder import FolderBlobs, disk_errors
from sitefacts.storage.layout import Folder
from sitefacts.storage.protocols import Blobs, Missing
from sitefacts.storage.store import Store

_SAVED_VECTORS = "saved-vectors"


class IndexStorage(Protocol):
    place: str

    def sole_writer(self) -> AbstractContextManager[object]: ...

    def draft(self, name: str | None) -> AbstractContextManager[Path]:
        """A folder in which to change the named index, or in which to make a new one."""

    def keep(self, draft: Path, stamp: str) -> str:
        """The name under which readers will find it."""

    def stamp(self, published: Published) -> str:
        """The stamp of the latest index as it is kept, which is another if a copy has taken its place."""

    def reader(self, name: str) -> IndexReader: ...

    def is_whole(self, name: str) -> bool: ...

    def names(self) -> set[str]: ...

    def discard(self, name: str) -> None: ...


def index_storage(store: Store, dataset: str) -> IndexStorage:
    if isinstance(store.blobs, FolderBlobs):
        return FolderStorage(store.blobs.root / "index" / dataset)
    return ArchiveStorage(store.blobs, f"{Folder.INDEX}/{dataset}/")


def saved_vectors_key(dataset: str) -> str:
    """Of the blob that a restore leaves, until the index has been built from it."""
    return f"{Folder.INDEX}/{dataset}/{_SAVED_VECTORS}"


class FolderStorage:
    """The index is changed in place, so a small change costs little however large it is."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.place = str(folder)

    @contextmanager
    def sole_writer(self) -> Iterator[None]:
        with disk_errors(self._folder):
            self._folder.mkdir(parents=True, exist_ok=True)
            with FileLock(self._folder / "writer.lock"):
                yield

    def draft(self, name: str | None) -> AbstractContextManager[Path]:
        return nullcontext(self._folder / (name or _new_name()))

    def keep(self, draft: Path, stamp: str) -> str:
        with replacing(draft / STAMP_FILE) as file:
            file.write_text(stamp)
        return draft.name

    def stamp(self, published: Published) -> str:
        with suppress(OSError, ValueError):
            return (self._folder / published.latest / STAMP_FILE).read_text()
        return ""

    def reader(self, name: str) -> IndexReader:
        folder = self._folder / name
        if os.access(folder, os.W_OK) or not folder.is_dir():
            return IndexReader(folder)

        def copy(destination: Path) -> None:
            with disk_errors(folder):
                shutil.copytree(folder, destination, copy_function=shutil.copyfile, dirs_exist_ok=True)
                for inner, _, _ in os.walk(destination):
                    Path(inner).chmod(0o700)

        return _temporary_reader(copy)  # even a reader makes a lock file, which a read-only store refuses

    def is_whole(self, name: str) -> bool:
        try:
            check_index(self._folder / name)
        except IndexDamaged:
            return False
        return True

    def names(self) -> set[str]:
        return {path.name for path in self._folder.iterdir() if path.is_dir()}

    def discard(self, name: str) -> None:
        shutil.rmtree(self._folder / name, ignore_errors=True)


class ArchiveStorage:
    """Each change makes a new archive, which never changes, so readers may cache it by name."""

    def __init__(self, blobs: Blobs, prefix: str) -> None:
        self._blobs = blobs
        self.place = prefix

    def sole_writer(self) -> AbstractContextManager[object]:
        return nullcontext()  # of two writers, the conditional write of the row lets only one publish

    @contextmanager
    def draft(self, name: str | None) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(prefix="sitefacts-") as folder:
            if name:
                self._unpack(name, Path(folder))
            yield Path(folder)

    def keep(self, draft: Path, stamp: str) -> str:
        name = f"{_new_name()}.tar"
        self._blobs.put(self.place + name, pack_index(draft))
        return name

    def stamp(self, published: Published) -> str:
        return published.stamp

    def reader(self, name: str) -> IndexReader:
        return _temporary_reader(lambda folder: self._unpack(name, folder))

    def is_whole(self, name: str) -> bool:
        return name in self.names()

    def names(self) -> set[str]:
        return {blob.key.removeprefix(self.place) for blob in self._blobs.list(self.place)} - {_SAVED_VECTORS}

    def discard(self, name: str) -> None:
        self._blobs.delete(self.place + name)

    def _unpack(self, name: str, folder: Path) -> None:
        try:
            unpack_index(self._blobs.get(self.place + name), folder)
        except Missing as error:
            raise IndexDamaged from error


def _temporary_reader(fill: Callable[[Path], None]) -> IndexReader:
    folder = Path(tempfile.mkdtemp(prefix="sitefacts-"))
    try:
        fill(folder)
        reader = IndexReader(folder)
    except BaseException:
        shutil.rmtree(folder)
        raise
    weakref.finalize(reader, shutil.rmtree, folder, ignore_errors=True)
    return reader


def _new_name() -> str:
    return os.urandom(8).hex()
