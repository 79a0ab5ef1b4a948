"""The secrets that sign webhooks, in rows of their own. Only the check of a signature reads one."""

import secrets
from typing import Literal

import msgspec

from sitefacts.storage.layout import Partition
from sitefacts.storage.rows import Rows
from sitefacts.storage.store import Store

HOOK_ID = r"[A-Za-z0-9_-]{1,64}"


class Hook(msgspec.Struct, frozen=True):
    """Written before its monitor or batch is made, because a delivery can beat the reply with the secret."""

    dataset: str
    kind: Literal["monitor", "batch"]
    sender: str | None = None  # the service's id for the monitor or batch
    secret: str | None = None

    def __repr__(self) -> str:
        return f"Hook({self.dataset}, {self.kind}, {self.sender})"


def hooks(store: Store) -> Rows[Hook]:
    return store.rows(Partition.HOOKS, Hook)


def new_hook_id() -> str:
    return secrets.token_hex(12)


def hook_url(base_url: str | None, hook_id: str) -> str | None:
    """`base_url` is the address that ends in /webhooks."""
    return f"{base_url.rstrip('/')}/{hook_id}" if base_url else None
