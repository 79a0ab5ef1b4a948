"""How much of its scope a dataset has."""

from typing import Any

import msgspec

from sitefacts.domain.clock import timestamp
from sitefacts.domain.discoveries import Discovery
from sitefacts.storage.layout import Partition
from sitefacts.storage.protocols import Write
from sitefacts.storage.rows import Rows
from sitefacts.storage.store import Store


def discoveries(store: Store) -> Rows[Discovery]:
    """The latest of each dataset."""
    return store.rows(Partition.DISCOVERIES, Discovery)


def last_discovery(store: Store, dataset: str) -> Discovery | None:
    """It may still be under way, and is then not complete."""
    return discoveries(store).value(dataset)


def final_account(store: Store, dataset: str, discovery: Discovery) -> list[Write]:
    """Nothing, if a later discovery has begun."""
    last = discoveries(store).get(dataset)
    if last and last.value.started_at > discovery.started_at:
        return []
    return [discoveries(store).replace(dataset, last, discovery)]


def described(discovery: Discovery) -> dict[str, Any]:
    """As JSON for users."""
    account: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(discovery))
    del account["scope"]
    return account | {"started_at": timestamp(discovery.started_at)}
