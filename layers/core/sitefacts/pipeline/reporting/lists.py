"""How each list stands."""

from itertools import islice

import msgspec

from sitefacts.domain.clock import timestamp
from sitefacts.domain.lists import ListState
from sitefacts.domain.sources import Source
from sitefacts.storage.store import Store


class ListStatus(msgspec.Struct, frozen=True):
    id: str
    status: str
    reason: str | None
    format: str | None
    items: int | None  # at the last reading in which no page failed
    pages: int
    retrieved_at: str | None  # of the last whole reading
    pages_fetched: int | None  # by the reading that is under way


def list_statuses(store: Store, dataset: str, most: int | None = None) -> list[ListStatus]:
    rows = store.sources(dataset).get_many([row.name for row in islice(store.lists(dataset).scan(), most)])
    return [list_status(row.value) for row in rows.values() if row.value.spec.many]


def list_status(source: Source) -> ListStatus:
    state = source.listing or ListState()
    return ListStatus(
        source.spec.id,
        source.status,
        source.reason,
        state.format or None,
        state.size,
        state.pages,
        None if state.retrieved_at is None else timestamp(state.retrieved_at),
        state.cursor.pages if state.cursor else None,
    )
