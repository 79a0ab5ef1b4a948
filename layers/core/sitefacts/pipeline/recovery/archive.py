"""A backup's folder: a description, the rows in one file, a file for each blob, and all their checksums."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from itertools import chain
from pathlib import Path

import msgspec

from sitefacts.domain.errors import BadInput
from sitefacts.domain.wording import counted
from sitefacts.drafts import replacing
from sitefacts.fetch.zstd import zstd
from sitefacts.pipeline.core.deployment import Progress
from sitefacts.pipeline.recovery.copying import blob_keys, commits
from sitefacts.storage.folder import PRIVATE_FILE, FolderBlobs
from sitefacts.storage.layout import Folder
from sitefacts.storage.parallel import batches, in_parallel
from sitefacts.storage.protocols import ANYTHING, Key, Put
from sitefacts.storage.rows import UNDECODABLE
from sitefacts.storage.store import FORMAT_VERSION

_DESCRIPTION, _ROWS, _BLOBS, _CHECKSUMS = "backup.json", "rows.zst", "blobs/", "SHA256SUMS"
_LAYOUT = 1
_LENGTH_BYTES = 4
_FILES_A_TASK = 50
# No part of a blob's key can lead out of its folder.
_BLOB_NAME = rf"{_BLOBS}(?:{'|'.join(Folder)})(?:/[\w+-][\w.+-]*)+"
_LINE = re.compile(
    rf"([0-9a-f]{{64}})  ({re.escape(_DESCRIPTION)}|{re.escape(_ROWS)}|{_BLOB_NAME})\n", re.ASCII
)


# Key, etag, value, tag, lane, due time and expiry. The file holds batches of them, each after its length.
_Row = tuple[Key, str, bytes, str | None, str | None, float | None, float | None]


class Backup(msgspec.Struct, frozen=True):
    """What a backup holds."""

    taken_at: str
    origin: str  # "store" or "stack"
    format: int  # the store's
    datasets: dict[str, int]  # how many sources each has
    rows: int = 0
    blobs: int = 0
    layout: int = _LAYOUT  # of this folder

    @property
    def summary(self) -> str:
        datasets = ", ".join(f"{name} ({counted(count, 'source')})" for name, count in self.datasets.items())
        return f"{datasets}; {self.rows:,} rows and {self.blobs:,} blobs"


class Archive:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.blobs = FolderBlobs(folder / _BLOBS)

    def seal(self, backup: Backup, rows: Iterable[Put]) -> None:
        """Add the rows, the description and the checksums to the blobs."""
        count = 0
        with self._writing(_ROWS) as draft, zstd.open(draft, "wb") as file:
            for batch in commits(rows):
                encoded = msgspec.msgpack.encode([_as_tuple(row) for row in batch])
                file.write(len(encoded).to_bytes(_LENGTH_BYTES) + encoded)
                count += len(batch)
        backup = msgspec.structs.replace(backup, rows=count, blobs=sum(1 for _ in self._stored_blobs()))
        with self._writing(_DESCRIPTION) as draft:
            draft.write_bytes(msgspec.json.format(msgspec.json.encode(backup)) + b"\n")
        names = batches(chain((_DESCRIPTION, _ROWS), self._stored_blobs()), _FILES_A_TASK)
        with self._writing(_CHECKSUMS) as draft, draft.open("w", encoding="ascii", newline="") as sums:
            for lines in in_parallel(
                lambda batch: [f"{self._checksum(name)}  {name}\n" for name in batch], names
            ):
                sums.writelines(lines)

    def _writing(self, name: str) -> AbstractContextManager[Path]:
        return replacing(self.folder / name, mode=PRIVATE_FILE)

    def _stored_blobs(self) -> Iterator[str]:
        names = (_BLOBS + key for folder in Folder for key in blob_keys(self.blobs, f"{folder}/"))
        return (name for name in names if re.fullmatch(_BLOB_NAME, name, re.ASCII))  # no file manager's own

    def _checksum(self, name: str) -> str:
        with (self.folder / name).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    def identity(self) -> str:
        with self._reading(_CHECKSUMS):
            return self._checksum(_CHECKSUMS)

    def description(self) -> Backup:
        """Raises BadInput for what is no backup, or one of a later release."""
        if not any((self.folder / name).exists() for name in (_DESCRIPTION, _CHECKSUMS, _ROWS)):
            raise BadInput(f"There is no backup in {self.folder}. `sitefacts backup DIR` makes one.")
        with self._reading(_DESCRIPTION):
            backup = msgspec.json.decode((self.folder / _DESCRIPTION).read_bytes(), type=Backup)
        if backup.layout > _LAYOUT or backup.format > FORMAT_VERSION:
            raise BadInput(f"The backup in {self.folder} is from a later release. Upgrade sitefacts.")
        return backup

    def check(self, progress: Progress) -> None:
        """Raises BadInput unless every file is there and has its checksum."""

        def check_files(batch: list[tuple[str, str]]) -> int:
            for checksum, name in batch:
                with self._reading(name):
                    if self._checksum(name) != checksum:
                        raise self._damaged(name, "does not match its checksum")
            return len(batch)

        done, total = 0, self.description().blobs + 2
        for count in in_parallel(check_files, batches(self._listed(), _FILES_A_TASK)):
            done += count
            progress("Check the backup", done, total)
        if done != total:
            raise self._damaged(_CHECKSUMS, f"lists {done:,} files, and not {total:,}")

    def _listed(self) -> Iterator[tuple[str, str]]:
        with self._reading(_CHECKSUMS), (self.folder / _CHECKSUMS).open(encoding="ascii") as lines:
            for number, line in enumerate(lines, 1):
                if (found := _LINE.fullmatch(line)) is None:
                    raise self._damaged(_CHECKSUMS, f"has no checksum and name on line {number}")
                yield found[1], found[2]

    def keys(self) -> Iterator[str]:
        return (name.removeprefix(_BLOBS) for _, name in self._listed() if name.startswith(_BLOBS))

    def rows(self) -> Iterator[Put]:
        decode = msgspec.msgpack.Decoder(list[_Row]).decode
        with self._reading(_ROWS), zstd.open(self.folder / _ROWS, "rb") as file:
            while length := int.from_bytes(file.read(_LENGTH_BYTES)):
                yield from (Put(row[0], ANYTHING, *row[1:]) for row in decode(file.read(length)))

    @contextmanager
    def _reading(self, name: str) -> Iterator[None]:
        try:
            yield
        except FileNotFoundError as error:
            raise self._damaged(name, "is missing") from error
        except OSError as error:
            raise BadInput(f"Cannot read {self.folder / name}: {error.strerror}.") from error
        except (*UNDECODABLE, zstd.ZstdError, EOFError) as error:
            raise self._damaged(name, "cannot be decoded") from error

    def _damaged(self, name: str, flaw: str) -> BadInput:
        return BadInput(f"The backup in {self.folder} is damaged: {name} {flaw}. Nothing was restored.")


def _as_tuple(row: Put) -> _Row:
    return row.key, row.etag, row.value, row.tag, row.lane, row.due_at, row.expires_at
