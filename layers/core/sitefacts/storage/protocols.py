"""The contract of a back end. AWS's limits hold on every one, so what passes on a laptop passes there."""

import math
import os
import time
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, Protocol

import msgspec

from sitefacts.domain.errors import StoreError
from sitefacts.domain.folders import Listing

MAX_WRITES = 99  # DynamoDB takes 100, and the writes' notes make one more
MAX_VALUE_BYTES = 390_000  # leaves room for the keys in DynamoDB's 400 KB
MAX_COMMIT_BYTES = 3_900_000
MAX_DELAY_SECONDS = 900

# What a write expects to find: one of these, or the etag that was read.
ABSENT = ""
ANYTHING = "*"

# A partition whose name ends so is large and busy. DynamoDB spreads it over several, unseen by callers.
WIDE = "#*"


class Conflict(StoreError):
    """A row was not as expected, and nothing was written. Read again and decide again."""


class Missing(StoreError):
    """No such blob or file, or a blob that is damaged."""


class DamagedRow(StoreError):
    """A row's value cannot be decoded."""


class Key(NamedTuple):
    pk: str
    sk: str


class Row(NamedTuple):
    sk: str
    etag: str
    value: bytes


class Due(NamedTuple):
    sk: str
    due_at: float


class Note(NamedTuple):
    """What a write tells an outbox. All the notes of a commit go into one new row there, as a JSON list."""

    outbox: str
    entries: tuple[bytes, ...]  # each is JSON


class Put(msgspec.Struct, frozen=True):
    key: Key
    expect: str
    etag: str  # random, so that a row deleted and made again never matches
    value: bytes
    tag: str | None = None  # what `scan` filters by
    lane: str | None = None  # with `due_at`, what `due` finds; a lane holds rows of one partition
    due_at: float | None = None
    expires_at: float | None = None  # the row may be deleted at any time after this
    note: Note | None = None


class Delete(msgspec.Struct, frozen=True):
    key: Key
    expect: str


Write = Put | Delete
Tagged = Callable[[str], bool]


class Batch:
    """Gathers groups of writes for one commit, and leaves room for the row that holds the cursor."""

    def __init__(self) -> None:
        self.writes: list[Write] = []
        self._bytes = 0

    def take(self, writes: Sequence[Write]) -> bool:
        """All of them, or none if they do not fit."""
        size = self._bytes + sum(len(write.value) for write in writes if isinstance(write, Put))
        if len(self.writes) + len(writes) >= MAX_WRITES or size > MAX_COMMIT_BYTES - MAX_VALUE_BYTES:
            return False
        self.writes += writes
        self._bytes = size
        return True


class Table(Protocol):
    """Every read but `due` is strongly consistent."""

    def get(self, key: Key) -> Row | None: ...

    def get_many(self, keys: Sequence[Key]) -> list[Row | None]:
        """In the order of `keys`, which are distinct."""

    def scan(
        self, pk: str, *, after: str = "", tagged: Tagged | None = None, reverse: bool = False
    ) -> Iterator[Row]:
        """One partition by sort key, read lazily. In reverse, `after` bounds the keys from above.

        With `tagged`, it still passes over every row.
        """

    def dump(self, pk: str | None = None) -> Iterator[Put]:
        """One partition or the whole table, in any order, as the writes that would make it again.

        It is read lazily, and is no snapshot: only a row that stands throughout is sure to be there.
        """

    def due(self, lane: str, *, until: float, limit: int, since: float = -math.inf) -> list[Due]:
        """Oldest first. The answer may be stale, so it is a hint to read the row."""

    def commit(self, writes: Sequence[Write]) -> None:
        """All or none. It writes `with_notes(writes)`, and raises Conflict if an expectation fails."""

    def expire(self, now: float) -> None:
        """Delete the rows past `expires_at`, unless the back end does that by itself."""

    def erase_deleted(self) -> None:
        """Clear the back end's logs of what has been deleted or replaced, as far as it allows."""


class Blob(NamedTuple):
    key: str
    modified_at: float


class Blobs(Protocol):
    """Keys are made of checked names and hashes, never of a user's text."""

    def put(self, key: str, data: bytes) -> None:
        """Atomic, durable and repeatable."""

    def get(self, key: str) -> bytes:
        """Raises Missing."""

    def size(self, key: str) -> int:
        """Raises Missing."""

    def delete(self, key: str) -> None: ...

    def list(self, prefix: str) -> Iterator[Blob]: ...


class Files(Protocol):
    """The documents and folders that a manifest's `file` column can name."""

    @property
    def is_reachable(self) -> bool:
        """False in a stack's functions that have no business with them."""

    def is_folder(self, name: str) -> bool: ...

    def list(self, folder: str) -> Listing:
        """The files at any depth, in order. Raises Missing if the folder itself cannot be listed."""

    def holds(self, folder: str, name: str) -> bool:
        """Whether the file is still in the folder. Raises Missing if that cannot be told."""

    def read(self, name: str, limit: int) -> bytes:
        """At most `limit` + 1 bytes. Raises Missing."""


class Message(NamedTuple):
    body: str
    delay: float = 0


class Queue(Protocol):
    def send(self, messages: Sequence[Message]) -> None: ...

    def backlog(self) -> int:
        """About how many messages are ready and not yet taken."""


def with_notes(writes: Sequence[Write]) -> Sequence[Write]:
    """The rows of a commit. Raises ValueError if they exceed the limits."""
    _check_limits(writes)
    notes = [write.note for write in writes if isinstance(write, Put) and write.note]
    if not notes:
        return writes
    if len({note.outbox for note in notes}) > 1:
        raise ValueError("The notes of a commit go to one outbox.")
    value = b"[%s]" % b",".join(entry for note in notes for entry in note.entries)
    return [*writes, Put(Key(notes[0].outbox, outbox_name()), ANYTHING, os.urandom(8).hex(), value)]


def outbox_name() -> str:
    """A new one, which sorts after most earlier ones."""
    return f"{int(time.time() * 1e6):014x}{os.urandom(6).hex()}"


def _check_limits(writes: Sequence[Write]) -> None:
    sizes = [len(write.value) for write in writes if isinstance(write, Put)]
    if len(writes) > MAX_WRITES or len({write.key for write in writes}) < len(writes):
        raise ValueError(f"A commit takes at most {MAX_WRITES} writes, each to another row.")
    if max(sizes, default=0) > MAX_VALUE_BYTES or sum(sizes) > MAX_COMMIT_BYTES:
        raise ValueError("A row or a commit is too large.")
