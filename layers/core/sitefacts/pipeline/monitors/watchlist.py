"""Making and deleting monitors, so that they match the chosen sources."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from sitefacts.domain.errors import BadInput
from sitefacts.domain.sources import Source
from sitefacts.domain.urls import canonical_url
from sitefacts.pipeline.core.datasets import saved_settings
from sitefacts.pipeline.core.records import find_source
from sitefacts.pipeline.monitors.polling import Watch, note_statuses, watches
from sitefacts.pipeline.paid.accounts import Account
from sitefacts.pipeline.paid.hooks import HOOK_ID, Hook, hook_url, hooks, new_hook_id
from sitefacts.providers.context_dev import monitors as service
from sitefacts.providers.context_dev.client import ContextDev
from sitefacts.settings.secrets import Secrets
from sitefacts.storage.protocols import Write
from sitefacts.storage.store import Store

_MINUTES_A_MONTH = 30 * 24 * 60


class Chosen(NamedTuple):
    """The sources that meet all of it. An empty choice is every source that has a URL."""

    ids: Collection[str] = ()
    hosts: Collection[str] = ()
    labels: Mapping[str, str] = {}

    def takes(self, source: Source) -> bool:
        on_host = not self.hosts or any(f".{source.host}".endswith(f".{host}") for host in self.hosts)
        labelled = self.labels.items() <= source.spec.labels.items()
        return bool(source.spec.url) and not source.retired and on_host and labelled


class Difference(NamedTuple):
    create: list[str]  # URLs
    delete: dict[str, Watch]  # by the id of its hook
    kept: int
    private: list[str]  # the ids of chosen sources whose address is not for a provider
    every_minutes: int

    @property
    def credits_now(self) -> int:
        return len(self.create) * service.CREDITS_PER_RUN

    @property
    def credits_a_month(self) -> int:
        """Of the monitors that a sync looks after, once it is done."""
        runs = (len(self.create) + self.kept) * _MINUTES_A_MONTH / self.every_minutes
        return round(runs * service.CREDITS_PER_RUN)


class Watchlist:
    def __init__(self, store: Store, dataset: str, secret: Secrets, webhook_url: str | None) -> None:
        if webhook_url and not re.fullmatch(r"https?://[^\s@?#]+", webhook_url):
            raise BadInput("The webhook URL must look like https://example.com/webhooks")
        self._store = store
        self._dataset = dataset
        self._account = Account(ContextDev, store, saved_settings(store, dataset), secret)
        self._webhook_url = webhook_url
        self._watches = watches(store, dataset)

    def current(self) -> dict[str, Watch]:
        """By the id of its hook, each with the status that the service gives it now."""
        rows = list(self._watches.scan())
        if not rows:
            return {}
        listed = {monitor.id: monitor for monitor in service.listed(self._account.client())}
        noted = note_statuses(self._store, self._dataset, rows, listed)
        current = {row.name: watch for row, watch in zip(rows, noted, strict=True)}
        # A monitor whose making was cut short is found again by its tag.
        by_tag = {tag: monitor for monitor in listed.values() for tag in monitor.tags or ()}
        for hook_id, watch in current.items():
            if watch.monitor is None and (monitor := by_tag.get(_tag(hook_id))):
                current[hook_id] = self._keep(hook_id, watch, monitor)
        return current

    def compare(self, choice: Chosen, every_minutes: int) -> Difference:
        """What a sync would do. A monitor that has stopped, or has other settings, is made anew."""
        if not service.MIN_MINUTES <= every_minutes <= service.MAX_MINUTES:
            raise BadInput(f"A monitor runs between every {service.MIN_MINUTES} minutes and once a year.")
        wanted, private = self._chosen_urls(choice)
        current, delete, kept = self.current(), {}, 0
        for hook_id, watch in sorted(current.items(), key=lambda each: not each[1].adopted):
            address = canonical_url(watch.url or "")
            if watch.adopted:
                if not watch.stopped:
                    wanted.pop(address, None)
            elif self._fits(hook_id, watch, every_minutes) and address in wanted:
                del wanted[address]
                kept += 1
            else:
                delete[hook_id] = watch
        return Difference(sorted(wanted.values()), delete, kept, private, every_minutes)

    def _fits(self, hook_id: str, watch: Watch, every_minutes: int) -> bool:
        # With no address given, a monitor keeps the webhook that it has.
        delivers = self._webhook_url is None or watch.webhook_url == hook_url(self._webhook_url, hook_id)
        return bool(watch.monitor) and not watch.stopped and delivers and watch.every_minutes == every_minutes

    def _chosen_urls(self, choice: Chosen) -> tuple[dict[str, str], list[str]]:
        store, dataset = self._store, self._dataset
        rows = [find_source(store, dataset, each) for each in choice.ids] or store.sources(dataset).scan()
        chosen = [row.value.spec for row in rows if choice.takes(row.value) and not row.value.spec.listed_by]
        if not chosen and any(choice):
            raise BadInput("No source with a URL matches, so this would delete every monitor.")
        may_send = self._account.address_filter()
        private = [spec.id for spec in chosen if not may_send(spec.address)]
        return {
            canonical_url(spec.address): spec.address for spec in chosen if may_send(spec.address)
        }, private

    def apply(self, difference: Difference) -> Iterator[tuple[str, Watch]]:
        """Gives each monitor as it is `deleted` or `created`. A sync that is cut short can be repeated."""
        freed = sum(bool(watch.monitor) and watch.status != "missing" for watch in difference.delete.values())
        if difference.create:
            limits = service.limits(self._account.client())
            if len(difference.create) > (room := max(limits.limit - limits.used + freed, 0)):
                raise BadInput(
                    f"The Context.dev plan has room for {room:,} more monitors,"
                    f" not {len(difference.create):,}. Choose fewer sources by id, --host or --label."
                )
        for hook_id, watch in difference.delete.items():
            yield "deleted", self._delete(hook_id, watch)
        for url in difference.create:
            yield "created", self._create(url, difference.every_minutes)

    def _create(self, url: str, every_minutes: int) -> Watch:
        hook_id = new_hook_id()
        watch = Watch(url, self._store.clock.now(), every_minutes, hook_url(self._webhook_url, hook_id))
        self._expect(hook_id, watch)
        monitor = service.create(
            self._account.client(),
            f"sitefacts {self._dataset} {url}",
            url,
            every_minutes=every_minutes,
            webhook_url=watch.webhook_url,
            tags=["sitefacts", _tag(hook_id)],
        )
        return self._keep(hook_id, watch, monitor)

    def add(self, monitor_id: str, webhook_secret: str | None = None) -> Watch:
        """Register a monitor made elsewhere. If its webhook goes to someone else, it is only polled."""
        client = self._account.client()
        if (monitor := service.get(client, monitor_id)) is None:
            raise BadInput(f"Context.dev has no monitor {monitor_id!r}.")
        known = next((row for row in self._watches.scan() if row.value.monitor == monitor.id), None)
        own_hook = self._hook_named_by(monitor)
        hook_id = own_hook or (known.name if known else new_hook_id())
        delivers = bool(own_hook) or monitor.webhook is None
        minutes = monitor.schedule.minutes if monitor.schedule else None
        address = hook_url(self._webhook_url, hook_id) if delivers else None
        watch = Watch(monitor.target.url, self._store.clock.now(), minutes, address, adopted=True)
        if known:
            watch = replace(watch, since=known.value.since, adopted=known.value.adopted)
            if not delivers:
                return known.value
        if address and monitor.webhook is None:
            self._expect(hook_id, watch.as_listed(monitor))
            monitor = service.set_webhook(client, monitor.id, address)
        if known and known.name != hook_id:
            self._forget(known.name)
        return self._keep(hook_id, watch, monitor, webhook_secret)

    def _hook_named_by(self, monitor: service.Monitor) -> str | None:
        """The last step of its webhook's address, if that leads here."""
        address = monitor.webhook.url if monitor.webhook else ""
        hook_id = address.rpartition("/")[2]
        if address != hook_url(self._webhook_url, hook_id):
            return None
        taken = hooks(self._store).value(hook_id) if re.fullmatch(HOOK_ID, hook_id) else Hook("", "monitor")
        if taken and (taken.dataset != self._dataset or taken.sender not in (None, monitor.id)):
            raise BadInput(
                "Each monitor's webhook URL must end in an id of its own: letters, digits, - and _."
            )
        return hook_id

    def delete(self, monitor_ids: Collection[str] | None) -> Iterator[Watch]:
        """At the service too. None means every monitor of the dataset."""
        current = self.current()
        if unknown := set(monitor_ids or ()) - {watch.monitor for watch in current.values()}:
            raise BadInput(f"The dataset {self._dataset} has no monitor {min(unknown)!r}.")
        for hook_id, watch in current.items():
            if monitor_ids is None or watch.monitor in monitor_ids:
                yield self._delete(hook_id, watch)

    def _delete(self, hook_id: str, watch: Watch) -> Watch:
        if watch.monitor:
            service.delete(self._account.client(), watch.monitor)
        self._forget(hook_id)
        return watch

    def _forget(self, hook_id: str) -> None:
        self._store.table.commit([self._watches.delete(hook_id), hooks(self._store).delete(hook_id)])

    def _expect(self, hook_id: str, watch: Watch) -> None:
        self._write(hook_id, watch, Hook(self._dataset, "monitor"))

    def _keep(self, hook_id: str, watch: Watch, monitor: service.Monitor, secret: str | None = None) -> Watch:
        if monitor.webhook and monitor.webhook.secret:
            secret = monitor.webhook.secret.get_secret_value()
        # A key that may not read the secret leaves the monitor to polling.
        watch = replace(watch.as_listed(monitor), webhook_url=watch.webhook_url if secret else None)
        self._write(hook_id, watch, Hook(self._dataset, "monitor", monitor.id, secret))
        return watch

    def _write(self, hook_id: str, watch: Watch, hook: Hook) -> None:
        rows = hooks(self._store)
        secret_row: Write = rows.put(hook_id, hook) if watch.webhook_url else rows.delete(hook_id)
        self._store.table.commit([self._watches.put(hook_id, watch), secret_row])


def _tag(hook_id: str) -> str:
    return f"sitefacts-{hook_id}"
