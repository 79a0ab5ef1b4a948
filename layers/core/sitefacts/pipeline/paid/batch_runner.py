"""An order's way through Context.dev's Batch. Any step can be repeated, so a crash loses nothing.

Its sources hold its name as their token, so whatever revokes a token takes a source out of the order.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import lru_cache
from itertools import islice

from msgspec.structs import replace

from sitefacts.domain import sources
from sitefacts.domain.clock import DAY, MINUTE
from sitefacts.domain.digests import digest
from sitefacts.domain.gates import is_ahead
from sitefacts.domain.retrieval import Response, SourceFault
from sitefacts.domain.sources import DELIVERED, Source
from sitefacts.domain.urls import host_of
from sitefacts.pipeline.core.deliveries import Delivery, Failure
from sitefacts.pipeline.core.fetchers import sent_headers
from sitefacts.pipeline.core.spare_blobs import read_spare
from sitefacts.pipeline.core.staleness import mark_stale
from sitefacts.pipeline.core.throttle import Deferred, Paused, provider_gate, read_gate
from sitefacts.pipeline.core.unsettled import held_by_others
from sitefacts.pipeline.paid.accounts import Account
from sitefacts.pipeline.paid.batch_orders import LEASE_SECONDS, Order, State, orders
from sitefacts.pipeline.paid.batch_selection import Contents, is_untried, order_blobs
from sitefacts.pipeline.paid.budget import Budget
from sitefacts.pipeline.paid.hooks import Hook, hooks
from sitefacts.pipeline.paid.pages import check_headers, is_outdated, served
from sitefacts.providers.context_dev import batches as service
from sitefacts.providers.context_dev.client import ContextDev
from sitefacts.providers.context_dev.scrape import Options
from sitefacts.settings.dataset import Settings
from sitefacts.settings.secrets import Secrets
from sitefacts.storage.protocols import MAX_WRITES, Conflict, Write
from sitefacts.storage.rows import Stored, retrying
from sitefacts.storage.store import Store

_CANCEL_SECONDS = DAY  # the pages fetched by then keep their results
_LONGEST_POLL_SECONDS = 30.0
_MOST_FAULTS = 20


class _ContentsLost(Exception):
    """An order's blob is missing or damaged."""


class BatchRunner:
    def __init__(
        self, store: Store, dataset: str, settings: Settings, secret: Secrets, deadline: float
    ) -> None:
        self.account = Account(ContextDev, store, settings, secret)
        self.hosts: set[str] = set()  # those that were given work
        self._store = store
        self._dataset = dataset
        self._deadline = deadline
        self._orders = orders(store, dataset)
        self._load = lru_cache(maxsize=1)(self._read_contents)

    def advance(self, name: str) -> None:
        """Take steps until the order has to wait, or is done."""
        clock = self._store.clock
        while (
            (stored := self._orders.get(name))
            and stored.value.is_due(clock.now())
            and clock.now() < self._deadline
        ):
            try:
                self._store.table.commit(self._step(stored))
            except Conflict:
                continue  # a webhook, or another runner, has moved it
            except Deferred:
                return
            except _ContentsLost:
                self._abandon(stored)
        if stored is None:
            for blob in list(self._store.blobs.list(order_blobs(self._dataset, name))):
                self._store.blobs.delete(blob.key)

    def _step(self, stored: Stored[Order]) -> list[Write]:
        name, order = stored.name, stored.value
        if is_ahead(order.made_at, self._store.clock.now()):
            # Its pages could not be dated, so they are fetched anew.
            order = replace(order, state="releasing")
        steps = {"claiming": self._claim, "submitting": self._submit, "running": self._poll}
        try:
            if order.state == "releasing":
                return self._release(stored, self._contents(order).urls)
            if order.state == "collecting":
                return self._collect(stored)
            after = replace(steps[order.state](name, order), faults=0)
        except SourceFault as fault:
            after = self._after_fault(order, fault)
        except Paused as pause:
            if not self._waits_out(order, pause):
                after = replace(order, state="releasing", withdrawn=True)
            elif not order.is_stale and (reason := self._refusal()):
                mark_stale(self._store, self._dataset, list(self._contents(order).urls), reason)
                after = replace(order, is_stale=True)
            else:
                raise
        return [self._orders.replace(name, stored, after)]

    def _refusal(self) -> str | None:
        return read_gate(self._store, provider_gate(ContextDev.name)).refusal(self._store.clock.now())

    def _waits_out(self, order: Order, pause: Paused) -> bool:
        if ContextDev.name not in self.account.settings.providers_in_use:
            return False
        # After a fault the service may have the batch, which only this order's key finds again.
        return bool(order.batch_id or order.faults) or pause.until - self._store.clock.now() < 2 * MINUTE

    def _after_fault(self, order: Order, fault: SourceFault) -> Order:
        queued = fault.reason == "batch_limit" and self._age(order) < _CANCEL_SECONDS
        if queued or (fault.transient and order.faults < _MOST_FAULTS):
            return self._later(replace(order, faults=order.faults + (not queued)))
        return replace(order, state="releasing")

    def _age(self, order: Order) -> float:
        return self._store.clock.now() - order.made_at

    def _later(self, order: Order) -> Order:
        """A small batch ends in seconds, so the first looks come sooner."""
        pause = min(max(self._age(order) / 2, 1), _LONGEST_POLL_SECONDS)
        return replace(order, look_at=self._store.clock.now() + pause)

    def _claim(self, name: str, order: Order) -> Order:
        contents = self._contents(order)

        def claim(source: Source) -> Source:
            if is_untried(source) and source.spec.url == contents.urls[source.spec.id]:
                due_at = order.made_at + LEASE_SECONDS
                return replace(source, phase="queued", token=name, serving=source.wanted, due_at=due_at)
            return source

        held = {source.spec.id for source in self._change(contents.urls, claim) if source.token == name}
        contents = replace(contents, urls={each: contents.urls[each] for each in sorted(held)})
        key = contents.keep(self._store, self._dataset, name)
        return replace(order, state="submitting" if held else "releasing", contents=key, size=len(held))

    def _submit(self, name: str, order: Order) -> Order:
        contents = self._contents(order)
        for host in set(map(host_of, contents.urls.values())):  # the settings may have changed since
            site = self.account.settings.site(host)
            check_headers(site, ContextDev.name)
            if site.headers != contents.headers:
                return replace(order, state="releasing", withdrawn=True)
        with self.account.turn() as client:
            batch = service.submit(
                client,
                {digest(source_id): url for source_id, url in contents.urls.items()},
                name,
                Options(contents.propose, contents.max_age_seconds),
                webhook_url=contents.webhook_url,
                headers=sent_headers(contents.headers, self.account.secret),
                page_timeout_seconds=contents.timeout_seconds,
            )
        if contents.webhook_url and batch.webhook_secret:
            hook = Hook(self._dataset, "batch", batch.id, batch.webhook_secret.get_secret_value())
            self._store.table.commit([hooks(self._store).put(name, hook)])
        # A repeated submission may not repeat the secret. Polling finishes such a batch.
        return self._later(replace(order, state="running", batch_id=batch.id))

    def _poll(self, name: str, order: Order) -> Order:
        assert order.batch_id is not None
        with self.account.turn() as client:
            batch = service.status(client, order.batch_id)
            if not batch.ended and self._age(order) > _CANCEL_SECONDS and batch.status != "cancelling":
                service.cancel(client, order.batch_id)
        if not batch.ended:
            return (
                self._later(order) if self._age(order) < LEASE_SECONDS else replace(order, state="releasing")
            )
        # Results carry no time, so each is dated to the earliest moment at which it can have been fetched.
        started = batch.timing and batch.timing.started_at
        fetched_at = max(order.made_at, started.timestamp() if started else 0)
        return replace(order, state="collecting", fetched_at=min(fetched_at, self._store.clock.now()))

    def _collect(self, stored: Stored[Order]) -> list[Write]:
        """A page of results is applied in the commit that moves the cursor past it."""
        order, rows = stored.value, self._store.sources(self._dataset)
        assert order.batch_id is not None
        price = Options(self._contents(order).propose).credits
        with self.account.turn() as client:
            page = service.results(client, order.batch_id, order.cursor, limit=MAX_WRITES - 1, price=price)
        source_ids, end = self._source_ids(order), order.offset + MAX_WRITES - 1
        results = page.results[order.offset : end]
        outcomes = {source_ids[item]: outcome for item, outcome in results if item in source_ids}
        writes: list[Write] = [
            rows.replace(row.name, row, self._apply(stored, row.value, outcomes[row.name]))
            for row in rows.get_many(list(outcomes)).values()
        ]
        order = replace(order, faults=0, credits=order.credits + sum(each.credits for _, each in results))
        if end < len(page.results):
            order = replace(order, offset=end)
        else:
            state: State = "collecting" if page.next_cursor else "releasing"
            order = replace(order, state=state, cursor=page.next_cursor, offset=0)
        return [*writes, self._orders.replace(stored.name, stored, order)]

    def _apply(self, stored: Stored[Order], source: Source, outcome: Response | SourceFault) -> Source:
        order, source = stored.value, replace(source, credits=source.credits + outcome.credits)
        if source.token != stored.name:
            return source  # it has left the order, but its page was paid for
        source = self._freed(source)
        if source.wanted > source.serving:
            return source  # a refresh came meanwhile, which only a later fetch answers
        if isinstance(outcome, SourceFault):
            failure = Failure(outcome.reason, outcome.detail, outcome.transient)
            response = Response(source.spec.address, None, b"", provider=outcome.provider)
            delivery = Delivery(response, order.fetched_at, failure)
        else:
            delivery = Delivery(outcome, served(outcome, order.fetched_at))
            if is_outdated(delivery, source):
                return source
        return replace(source, due_at=DELIVERED, delivery=delivery.keep(self._store, self._dataset, source))

    def _abandon(self, stored: Stored[Order]) -> None:
        """Free the sources of an order whose results could not be told apart."""
        order = stored.value
        if order.batch_id:  # the service charges for it all the same
            stored = replace(stored, value=replace(order, credits=order.reserved))
        busy = held_by_others(self._store, self._dataset)
        with suppress(Conflict):  # another runner has ended it
            self._store.table.commit(self._release(stored, [source.spec.id for source in busy]))

    def _release(self, stored: Stored[Order], source_ids: Iterable[str]) -> list[Write]:
        """Sources that got no result wait again, with no attempt lost."""
        name, order = stored.name, stored.value

        def release(source: Source) -> Source:
            if source.token != name:
                return source
            return replace(self._freed(source), serving=source.settled if order.withdrawn else source.serving)

        self._change(source_ids, release)
        writes: list[Write] = [self._orders.delete(name, expect=stored.etag), hooks(self._store).delete(name)]
        if order.payer:
            budget = Budget(self._store, self._dataset, self.account.settings)
            writes.append(budget.charge(order.payer, order.credits - order.reserved))
        return writes

    def _freed(self, source: Source) -> Source:
        self.hosts.add(source.host)
        return sources.wait(source, self._store.clock.now())

    def _change(self, source_ids: Iterable[str], change: Callable[[Source], Source]) -> list[Source]:
        """Gives the sources as they are afterwards."""
        rows, remaining, changed = self._store.sources(self._dataset), iter(source_ids), []

        def attempt() -> list[Source]:
            pairs = [(row, change(row.value)) for row in rows.get_many(some).values()]
            if writes := [rows.replace(row.name, row, new) for row, new in pairs if new != row.value]:
                self._store.table.commit(writes)
            return [new for _, new in pairs]

        while some := list(islice(remaining, MAX_WRITES)):
            changed += retrying(attempt)
        return changed

    def _contents(self, order: Order) -> Contents:
        return self._load(order.contents)[0]

    def _source_ids(self, order: Order) -> dict[str, str]:
        return self._load(order.contents)[1]

    def _read_contents(self, key: str) -> tuple[Contents, dict[str, str]]:
        """With the source of each item id."""
        if (contents := read_spare(self._store, key, Contents)) is None:
            raise _ContentsLost
        return contents, {digest(source_id): source_id for source_id in contents.urls}
