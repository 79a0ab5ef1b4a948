"""What is stored of alerts: how far each has come, and the digests that it has yet to send.

A digest names places in the change feed and holds no value of a record, so a purge need not look here.
"""

from itertools import takewhile
from typing import Literal

import msgspec

from sitefacts.domain.clock import timestamp
from sitefacts.storage.layout import Partition
from sitefacts.storage.rows import Rows, Stored
from sitefacts.storage.store import Store, generation_name


class Problem(msgspec.Struct, frozen=True):
    host: str
    kind: Literal["failing", "review", "drift"]
    reason: str
    sources: int
    detail: str  # a sentence


class Told(msgspec.Struct, frozen=True, array_like=True):
    """What an alert knows of one host's problem of one kind."""

    sources: int
    marks: list[str]  # short digests of its reasons, or of the sources in review


class AlertState(msgspec.Struct, frozen=True, omit_defaults=True):
    since: float  # it hears of nothing earlier
    page: int  # the last page of the feed that has gone into a digest
    address: str = ""  # digests of its settings, by which it is known again when one of them changes
    wants: str = ""
    label: str = ""  # its name in messages
    queued: int = 0  # digests so far
    told: dict[str, Told] = {}
    early_for: str | None = None  # the run that it last heard of before that had finished
    due_at: float = 0  # the retry time, and the lease of whoever is sending
    failures: int = 0
    failing_since: float | None = None
    error: str | None = None


class Digest(msgspec.Struct, frozen=True, omit_defaults=True):
    id: str
    run: str
    at: float
    finished: bool
    problems: list[Problem] = []
    problems_omitted: int = 0
    through: int | None = None  # its last page of the feed; None while changes of its run are in the outbox
    places: list[tuple[int, int]] = []  # of its changes: a page, and a place on it
    changes_omitted: int = 0
    is_ready: bool = False  # its pages have all been looked through


class StuckAlert(msgspec.Struct, frozen=True):
    alert: str
    error: str
    since: str
    waiting: int  # digests

    @property
    def sentence(self) -> str:
        kept = f" Messages kept for later: {self.waiting:,}." if self.waiting else ""
        return f"{self.alert} has been stuck since {self.since[:19]}Z: {self.error}{kept}"


def alert_states(store: Store, dataset: str) -> Rows[AlertState]:
    return store.rows(Partition.ALERTS, AlertState, dataset)


def digests(store: Store, dataset: str) -> Rows[Digest]:
    return store.rows(Partition.DIGEST_OUTBOX, Digest, dataset)


def digest_name(alert_id: str, number: int) -> str:
    return f"{alert_id}#{generation_name(number)}"


def waiting_digests(store: Store, dataset: str, alert_id: str) -> list[Stored[Digest]]:
    """Oldest first."""
    rows = digests(store, dataset).scan(after=alert_id)
    return list(takewhile(lambda row: row.name.startswith(f"{alert_id}#"), rows))


def stuck_alerts(store: Store, dataset: str) -> list[StuckAlert]:
    stuck = [
        StuckAlert(
            row.value.label,
            row.value.error,
            timestamp(row.value.failing_since or 0),
            len(waiting_digests(store, dataset, row.name)),
        )
        for row in alert_states(store, dataset).scan()
        if row.value.error
    ]
    return sorted(stuck, key=lambda each: each.alert)
