"""The monitors that watch a dataset's pages, and the poll that catches what their webhooks missed."""

from contextlib import suppress
from datetime import UTC, datetime
from typing import TYPE_CHECKING, NamedTuple

import msgspec
from msgspec.structs import replace

from sitefacts.domain.clock import HOUR
from sitefacts.domain.retrieval import ProviderFault, SourceFault
from sitefacts.pipeline.core.datasets import saved_settings
from sitefacts.pipeline.monitors.change_events import take_change
from sitefacts.settings.secrets import Secrets
from sitefacts.storage.layout import Partition
from sitefacts.storage.protocols import Conflict
from sitefacts.storage.rows import Rows, Stored
from sitefacts.storage.store import Store

if TYPE_CHECKING:  # the HTTP client is imported only for a dataset that has a monitor
    from sitefacts.providers.context_dev.client import ContextDev
    from sitefacts.providers.context_dev.monitors import Monitor

_OVERLAP_SECONDS = HOUR  # a change can be listed some time after it was detected


class Watch(msgspec.Struct, frozen=True):
    """One monitor, under the id of its hook."""

    url: str | None
    since: float
    every_minutes: int | None
    webhook_url: str | None  # None: only polling hears of its changes
    adopted: bool = False  # made elsewhere, so a sync never deletes it
    monitor: str | None = None  # None until the service has answered
    status: str = "pending"  # the service's own, or `missing` once it no longer has the monitor
    problem: str | None = None

    @property
    def stopped(self) -> bool:
        return self.status in ("paused", "missing")

    def as_listed(self, monitor: "Monitor | None") -> "Watch":
        from sitefacts.providers.api import quoted

        if monitor is None:
            return replace(self, status="missing", problem="Context.dev no longer has this monitor.")
        error = monitor.last_error
        problem = quoted(error.code, error.message) if error else None
        return replace(self, monitor=monitor.id, status=monitor.status, problem=problem)


class Polled(NamedTuple):
    hosts: set[str]  # those that got work
    stopped: list[Watch]  # monitors that paused themselves or are gone
    problem: str | None = None  # why the poll did not get through; the next one covers its time


def watches(store: Store, dataset: str) -> Rows[Watch]:
    return store.rows(Partition.MONITORS, Watch, dataset)


def client_for(store: Store, dataset: str, secret: Secrets) -> "ContextDev":
    """Calls about monitors have a rate limit of their own, so they take no turn among the scrapes."""
    from sitefacts.pipeline.paid.accounts import Account
    from sitefacts.providers.context_dev.client import ContextDev

    return Account(ContextDev, store, saved_settings(store, dataset), secret).client()


def poll(store: Store, dataset: str, secret: Secrets) -> Polled:
    """It is free, and calls nothing for a dataset that has no monitor."""
    mine = {row.value.monitor: row for row in watches(store, dataset).scan() if row.value.monitor}
    if not mine:
        return Polled(set(), [])
    from sitefacts.providers.context_dev import monitors as service

    marks, started = store.rows(Partition.POLLS, float), store.clock.now()
    since = (marks.value(dataset) or min(row.value.since for row in mine.values())) - _OVERLAP_SECONDS
    try:
        client = client_for(store, dataset, secret)
        changes = service.changes(client, since=datetime.fromtimestamp(since, UTC))
        found = [change for change in changes if change.monitor_id in mine]
        listed = {monitor.id: monitor for monitor in service.listed(client)}
    except (ProviderFault, SourceFault) as fault:
        return Polled(set(), [], str(fault))
    hosts: set[str] = set()
    for change in found:
        hosts |= take_change(store, dataset, change, mine[change.monitor_id].value.url)
    store.table.commit([marks.put(dataset, started)])
    noted = note_statuses(store, dataset, list(mine.values()), listed)
    return Polled(hosts, [watch for watch in noted if watch.stopped])


def note_statuses(
    store: Store, dataset: str, rows: list[Stored[Watch]], listed: dict[str, "Monitor"]
) -> list[Watch]:
    """`rows` were read before `listed`, so a monitor made in between is not taken for missing."""
    noted = []
    for row in rows:
        watch = row.value.as_listed(listed.get(row.value.monitor)) if row.value.monitor else row.value
        if watch != row.value:
            with suppress(Conflict):  # a command has changed it, and knows better
                store.table.commit([watches(store, dataset).replace(row.name, row, watch)])
        noted.append(watch)
    return noted
