"""The log of reviewers' decisions. Each row is written in the commit that it describes."""

import os
from typing import Literal, get_args

import msgspec

from sitefacts.domain.clock import timestamp
from sitefacts.domain.records import Data
from sitefacts.storage.layout import Partition
from sitefacts.storage.protocols import Put
from sitefacts.storage.rows import Rows
from sitefacts.storage.store import Store

Action = Literal["accept", "reject", "retry", "reopen", "remember", "forget"]
Rejection = Literal["not_usable", "wrong_value", "wrong_product", "not_a_product", "site_fault"]

REJECTIONS: tuple[Rejection, ...] = get_args(Rejection)
MAX_NOTE_LENGTH = 1000


class Decision(msgspec.Struct, frozen=True):
    at: str
    action: Action
    host: str
    id: str | None = None  # None: it is about a site rule
    attempt: int | None = None
    reason: str | None = None  # why the source was in review
    values: Data = {}  # those accepted, or the rule
    rejection: Rejection | None = None
    note: str | None = None

    @property
    def summary(self) -> str:
        return "; ".join(filter(None, [spelled(self.values), self.rejection, self.note]))


def spelled(values: Data) -> str:
    return ", ".join(f"{name} = {msgspec.json.encode(value).decode()}" for name, value in values.items())


def decisions(store: Store, dataset: str) -> Rows[Decision]:
    """By time."""
    return store.rows(Partition.DECISIONS, Decision, dataset)


def now(store: Store) -> str:
    return timestamp(store.clock.now())


def logged(store: Store, dataset: str, decision: Decision) -> Put:
    return decisions(store, dataset).put(f"{decision.at}#{os.urandom(4).hex()}", decision)
