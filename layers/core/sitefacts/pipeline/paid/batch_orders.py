"""The orders placed with Context.dev's Batch, as the rest of the pipeline sees them."""

from typing import Literal

import msgspec
from msgspec.structs import replace

from sitefacts.domain.clock import DAY
from sitefacts.domain.gates import is_ahead
from sitefacts.pipeline.core.throttle import paused_providers
from sitefacts.settings.providers import CONTEXT_DEV
from sitefacts.storage.layout import Partition
from sitefacts.storage.rows import Rows
from sitefacts.storage.store import Store

LEASE_SECONDS = 2 * DAY  # after which the dispatcher takes its sources back

State = Literal["claiming", "submitting", "running", "collecting", "releasing"]


class Order(msgspec.Struct, frozen=True, omit_defaults=True):
    """One batch, under a name that is also its idempotency key, its hook's id and its sources' token."""

    contents: str  # the blob of its items and options, so that a repeated submission is the same one
    size: int
    made_at: float
    state: State = "claiming"
    look_at: float = 0
    faults: int = 0  # in a row
    withdrawn: bool = False  # the account could not take it, so its sources may go into another
    is_stale: bool = False  # a pause has held it up, which its sources' records say
    batch_id: str | None = None
    fetched_at: float = 0  # no page of it was fetched before this
    cursor: str | None = None
    offset: int = 0  # within the cursor's page, should that be too long for one commit
    payer: str | None = None  # the run whose budget holds `reserved`
    reserved: float = 0
    credits: float = 0  # of the results read so far

    def is_due(self, now: float) -> bool:
        return self.look_at <= now or is_ahead(self.look_at, now)


def orders(store: Store, dataset: str) -> Rows[Order]:
    return store.rows(Partition.BATCH_ORDERS, Order, dataset)


def look_at_once(store: Store, dataset: str, name: str) -> bool:
    """False if the order is done with."""
    return orders(store, dataset).update(name, lambda order: order and replace(order, look_at=0)) is not None


def out_of_reach(store: Store, dataset: str, until: float) -> int:
    """At most how many busy sources are in batches that a paused provider holds up beyond `until`."""
    paused = paused_providers(store, {CONTEXT_DEV}).get(CONTEXT_DEV)
    if paused is None or paused.open_until <= until:
        return 0
    return sum(row.value.size for row in orders(store, dataset).scan())
