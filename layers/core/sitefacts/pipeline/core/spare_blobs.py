"""Reading blobs that can be made again, so that a lost or damaged one costs only that work."""

from contextlib import suppress
from typing import TypeVar

import msgspec

from sitefacts.storage.protocols import Missing
from sitefacts.storage.rows import UNDECODABLE
from sitefacts.storage.store import Store

T = TypeVar("T")

UNREADABLE = (Missing, *UNDECODABLE)


def read_spare(store: Store, key: str, kind: type[T]) -> T | None:
    """The blob's JSON value, or None if it is lost or damaged."""
    with suppress(*UNREADABLE):
        return msgspec.json.decode(store.blobs.get(key), type=kind)
    return None
