"""Finding a list's items, and telling them to follow it."""

from collections.abc import Iterator
from itertools import takewhile

from sitefacts.domain.lists import FollowUp
from sitefacts.domain.sources import Source
from sitefacts.storage.protocols import Write
from sitefacts.storage.rows import Stored
from sitefacts.storage.store import Store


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
