"""Messages that could not be handled. Their rows outlive any queue, until a reviewer deletes them."""

import msgspec

from sitefacts.domain.digests import digest
from sitefacts.domain.records import DeadLetter
from sitefacts.storage.layout import Partition
from sitefacts.storage.protocols import ABSENT
from sitefacts.storage.rows import Rows, retrying
from sitefacts.storage.store import Store

# The outbox of their notices. A message may name no dataset, or one that does not exist.
NO_DATASET = ""


class Poison(msgspec.Struct, frozen=True, omit_defaults=True):
    at: float
    reason: str  # malformed_ticket, undeliverable_ticket, upload_failed or function_failed
    detail: str
    attempts: int = 1
    dataset: str | None = None  # None: it concerns the whole stack
    source_id: str | None = None
    host: str = ""


def poison_messages(store: Store) -> Rows[Poison]:
    """Those of every dataset."""
    return store.rows(Partition.POISON, Poison)


def record_poison(store: Store, identity: str, poison: Poison) -> None:
    """Keep it for review and announce it as a dead letter, once for each `identity`."""
    rows, name = poison_messages(store), digest(identity)
    letter = DeadLetter(
        poison.dataset or NO_DATASET, poison.source_id, poison.host, poison.attempts, poison.reason
    )

    def record() -> None:
        if rows.get(name) is None:
            notice = store.dead_letter_outbox(NO_DATASET).put(name, letter)
            store.table.commit([rows.put(name, poison, expect=ABSENT), notice])

    retrying(record)
