"""A list is one source that yields many records. Its items are sources too, which are never fetched."""

import re
from typing import Literal

import msgspec

from sitefacts.domain.digests import digest

MAX_PAGES = 1000
MAX_ITEMS = 250_000

# Reason codes
AMBIGUOUS_COLUMN = "ambiguous_column"
LIST_SHRANK = "list_shrank"
LIST_COLLAPSED = "list_collapsed"
LIST_INCOMPLETE = "list_incomplete"
LIST_REMOVED = "list_removed"  # of an item that went with its list, and comes back with it
LIST_QUESTIONS = (AMBIGUOUS_COLUMN, LIST_SHRANK, LIST_COLLAPSED)

_MAX_KEY_BYTES = 120  # so that with the longest id of a list it still fits a row's key
_READABLE_CHARS = 24
_NOT_PLAIN = re.compile(r"[^\w.-]+")


class PageRef(msgspec.Struct, frozen=True, array_like=True):
    """A stored page of a list."""

    content_hash: str
    url: str
    content_type: str | None = None


class Beside(msgspec.Struct, frozen=True, omit_defaults=True):
    """The pages that an item was read from, besides its own."""

    shop: PageRef | None = None  # states what a feed leaves out
    rivals: tuple[PageRef, ...] = ()  # list its key too

    @property
    def refs(self) -> list[PageRef]:
        return [self.shop, *self.rivals] if self.shop else list(self.rivals)


class Gap(msgspec.Struct, frozen=True):
    """Why a reading does not cover the whole list."""

    reason: str
    detail: str
    exhausted: bool = False  # retries ran out


class Cursor(msgspec.Struct, frozen=True, omit_defaults=True):
    """How far one reading of a list has come. No item changes before every page has been fetched."""

    generation: int  # of the requests that it answers; later ones need a reading of their own
    step: Literal["fetch", "apply", "sweep"] = "fetch"
    is_data: bool = False  # the first page is a feed or a file, and no web page
    pages: int = 0  # fetched
    entries: int = 0  # on those
    next: str | None = None
    shop_url: str | None = None  # while that document is yet to be fetched
    visited: tuple[str, ...] = ()  # digests of the pages' URLs and of their keys, by which a loop shows
    gap: Gap | None = None
    size: int | None = None  # how many items there are, unless a page has failed

    page: int = 0  # that is being applied
    through: str = ""  # the id of the last item that is done, on that page or in the sweep
    outcomes: dict[str, int] = {}  # of the items
    new: int = 0  # items that got their first record


class ListState(msgspec.Struct, frozen=True, omit_defaults=True):
    """What a list's row holds beyond any source's."""

    format: str = ""
    size: int | None = None  # at the last reading in which no page failed
    pages: int = 0
    retrieved_at: float | None = None  # of the last whole reading
    shop: PageRef | None = None  # the last good copy
    addresses: tuple[str, ...] = ()  # digests of those under which its pages are stored
    cursor: Cursor | None = None


class FollowUp(msgspec.Struct, frozen=True, omit_defaults=True):
    """Something has happened to a list, and its items have yet to follow."""

    reason: str | None = None  # why the items are stale that no reading has seen since `generation`
    generation: int = 0
    through: str = ""  # the id of the last item that has followed


def item_id(list_id: str, key: str) -> str:
    """A key that is long, or that could not be typed, gives way to its start and a digest."""
    is_plain = key.isprintable() and key == key.strip() and 0 < len(key.encode()) <= _MAX_KEY_BYTES
    if is_plain:
        return f"{list_id}/{key}"
    start = _NOT_PLAIN.sub("-", key)[:_READABLE_CHARS]
    return f"{list_id}/{start}~{digest(key.encode(errors='backslashreplace').hex())}"
