"""Finding a list's pages and items, and telling the items to follow it."""

from collections.abc import Iterator
from itertools import takewhile

import msgspec

from sitefacts.domain.lists import FollowUp
from sitefacts.domain.sources import Source, StoredPage
from sitefacts.storage.layout import Partition
from sitefacts.storage.protocols import Write
from sitefacts.storage.rows import Rows, Stored
from sitefacts.storage.store import Store


class ListedPage(msgspec.Struct, frozen=True, omit_defaults=True):
    url: str  # that was asked for
    address: str  # a digest of its list's, under which it is stored
    stored: StoredPage
    digests: str  # their blob, which can be made again
    format: str
    count: int
    keys: str  # a digest of its items' ids
    is_data: bool  # a feed or a file, and no web page
    next: str | None = None
    total: int | None = None
    shop_url: str | None = None
    is_rendered: bool = False


def listed_pages(store: Store, dataset: str, list_id: str) -> Rows[ListedPage]:
    """By number. Those beyond the latest reading's last page are left from a longer one."""
    return store.rows(Partition.LIST_PAGES, ListedPage, dataset, list_id)


def items_of(store: Store, dataset: str, list_id: str, after: str = "") -> Iterator[Stored[Source]]:
    """By id. A manifest may have given another source an id that starts like theirs."""
    prefix = f"{list_id}/"
    rows = takewhile(
        lambda row: row.name.startswith(prefix), store.sources(dataset).scan(after=after or prefix)
    )
    return (row for row in rows if row.value.spec.listed_by == list_id)


def follow_up_writes(store: Store, dataset: str, source: Source, stale_as: str | None = None) -> list[Write]:
    """For the commit that changes a list's row. With `stale_as`, its open request is not being answered."""
    if source.listing is None:
        return []
    outbox = store.list_outbox(dataset)
    earlier = outbox.value(source.spec.id) or FollowUp()
    generation = max(source.serving, source.settled + 1) if stale_as else earlier.generation
    return [outbox.put(source.spec.id, FollowUp(stale_as or earlier.reason, generation))]
