"""Choosing the waiting sources that go into a batch."""

import json
import os
from collections.abc import Iterator
from itertools import chain, groupby, islice
from typing import Any, Literal

import msgspec

from sitefacts.domain.digests import content_hash, digest
from sitefacts.domain.retrieval import SourceFault
from sitefacts.domain.sources import FILES, Source
from sitefacts.fetch.robots import robots_url
from sitefacts.pipeline.core.fetchers import fetcher_name, maps_with_context_dev, names_a_pdf
from sitefacts.pipeline.core.polite_fetch import FetchSession, Visit
from sitefacts.pipeline.core.throttle import Deferred, paused_providers, read_gate
from sitefacts.pipeline.core.unsettled import read_lane
from sitefacts.pipeline.paid.accounts import Account
from sitefacts.pipeline.paid.batch_orders import Order, orders
from sitefacts.pipeline.paid.budget import Budget
from sitefacts.pipeline.paid.hooks import Hook, hook_url, hooks, new_hook_id
from sitefacts.pipeline.paid.pages import scrape_options
from sitefacts.providers.context_dev.client import ContextDev
from sitefacts.storage.layout import Folder
from sitefacts.storage.protocols import Conflict, Write
from sitefacts.storage.store import Store, hosts_lane

WEBHOOK_URL = "SITEFACTS_WEBHOOK_URL"

_MOST_ITEMS = 10_000
_MOST_BYTES = 20 * 2**20  # the service takes 24 MiB
_ITEM_BYTES = 64  # beside its URL
_MOST_HOSTS = 10_000


class Contents(msgspec.Struct, frozen=True):
    urls: dict[str, str]  # by source id
    propose: Literal["product"] | dict[str, Any] | None
    max_age_seconds: float
    headers: dict[str, str]
    timeout_seconds: float
    webhook_url: str | None

    def keep(self, store: Store, dataset: str, name: str) -> str:
        encoded = msgspec.json.encode(self)
        key = f"{order_blobs(dataset, name)}{digest(content_hash(encoded))}.json"
        store.blobs.put(key, encoded)
        return key


def order_blobs(dataset: str, name: str) -> str:
    return f"{Folder.BATCHES}/{dataset}/{name}/"


def is_untried(source: Source) -> bool:
    """A request goes into one batch at most. Its retries, and urgent requests, are scraped one by one."""
    fresh = source.serving < source.wanted and not source.attempts
    return source.phase == "waiting" and fresh and not (source.urgent or source.delivery or source.spec.many)


def gather(account: Account[ContextDev], dataset: str, session: FetchSession, deadline: float) -> str | None:
    """Write a new order and give its name, if enough sources wait that can share one."""
    store, settings = account.store, account.settings
    fewest, budget = settings.providers.context_dev.batch_from or 1, Budget(store, dataset, settings)
    if paused_providers(store, {ContextDev.name}):
        return None
    for hosts in _alike_hosts(account, dataset):
        site, payer = settings.site(hosts[0]), budget.payer()
        try:
            options = scrape_options(settings, site)
        except SourceFault:
            continue  # the workers report it for each source
        most = int(min(_MOST_ITEMS, budget.left(payer) / options.credits))
        waiting = _waiting(account, dataset, hosts)
        if most < fewest or len(first := list(islice(waiting, fewest))) < fewest:
            continue
        urls = dict(islice(_permitted(account, session, chain(first, waiting), deadline), most))
        if len(urls) < fewest:
            continue
        name, price = new_hook_id(), len(urls) * options.credits
        webhook_url = hook_url(account.secret(WEBHOOK_URL) or os.environ.get(WEBHOOK_URL), name)
        timeout = settings.fetch.timeout_seconds
        contents = Contents(
            urls, options.propose, options.max_age_seconds, site.headers, timeout, webhook_url
        )
        order = Order(
            contents.keep(store, dataset, name), len(urls), store.clock.now(), payer=payer, reserved=price
        )
        writes: list[Write] = [orders(store, dataset).put(name, order)]
        writes += [hooks(store).put(name, Hook(dataset, "batch"))] if webhook_url else []
        writes += [budget.charge(payer, price)] if payer else []
        try:
            if budget.left(payer) < price:
                raise Conflict("A worker has spent some of it meanwhile.")
            store.table.commit(writes)
        except Conflict:
            store.blobs.delete(order.contents)
            return None
        return name
    return None


def _alike_hosts(account: Account[ContextDev], dataset: str) -> list[list[str]]:
    """All pages of an order share its headers and formats."""
    store, groups = account.store, dict[str, list[str]]()
    for due in store.table.due(hosts_lane(dataset), until=store.clock.now(), limit=_MOST_HOSTS):
        site = account.settings.site(due.sk)
        if (
            due.sk != FILES
            and fetcher_name(site) == ContextDev.name
            and not site.withheld_from(ContextDev.name)
            and not site.signed_in  # each of its answers is checked while the session is known
        ):
            groups.setdefault(digest(site.headers, maps_with_context_dev(site)), []).append(due.sk)
    return list(groups.values())


def _waiting(account: Account[ContextDev], dataset: str, hosts: list[str]) -> Iterator[Source]:
    """Those of one origin come together."""
    store, size, may_send = account.store, 0, account.address_filter()
    for host in hosts:
        if read_gate(store, host).open_until > store.clock.now():
            continue
        lane, now = read_lane(store, dataset, host, _MOST_ITEMS), store.clock.now()
        rows = store.sources(dataset).get_many([due.sk for due in lane if due.due_at <= now]).values()
        for source in sorted((row.value for row in rows), key=_robots_address):
            url = source.spec.address
            if is_untried(source) and not names_a_pdf(source.spec) and may_send(url):
                size += len(json.dumps(url)) + _ITEM_BYTES
                if size > _MOST_BYTES:
                    return
                yield source


def _permitted(
    account: Account[ContextDev], session: FetchSession, waiting: Iterator[Source], deadline: float
) -> Iterator[tuple[str, str]]:
    """The ids and URLs that robots.txt is known to allow. The workers deal with the rest, one by one."""
    store = account.store
    for _, group in groupby(waiting, key=_robots_address):
        if store.clock.now() >= deadline:
            return
        alike = list(group)
        asked_at = max(source.requested_at for source in alike)
        # As a retry, since a site that does not answer us is no reason to pause it for the provider.
        visit = Visit(store, session, account.settings, store.new_token(), asked_at, is_retry=True)
        try:
            with visit:
                rules = visit.robots_for_provider(alike[0].spec.address, None)
        except (SourceFault, Deferred):
            continue
        if not rules.crawl_delay:  # the service would not keep to it
            yield from (
                (each.spec.id, each.spec.address) for each in alike if rules.allows(each.spec.address)
            )


def _robots_address(source: Source) -> str:
    return robots_url(source.spec.address)
