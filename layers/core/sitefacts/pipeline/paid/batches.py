"""Carrying Context.dev's batches a step further: polling, collecting and placing orders."""

import math

from sitefacts.pipeline.core.datasets import saved_settings
from sitefacts.pipeline.paid.batch_orders import orders
from sitefacts.settings.secrets import Secrets
from sitefacts.storage.store import Store


def advance_batches(
    store: Store, dataset: str, secret: Secrets, deadline: float = math.inf, *, only: str | None = None
) -> set[str]:
    """Poll and collect the orders that are due, and place new ones. Gives the hosts that got work."""
    settings, now = saved_settings(store, dataset), store.clock.now()
    open_orders = list(orders(store, dataset).scan())
    due = [row.name for row in open_orders if row.value.is_due(now) and only in (None, row.name)]
    may_order = settings.providers.context_dev.batch_from is not None and only is None
    if not (due or may_order):
        return set()
    from sitefacts.pipeline.core.polite_fetch import FetchSession
    from sitefacts.pipeline.paid.batch_runner import BatchRunner
    from sitefacts.pipeline.paid.batch_selection import gather

    runner = BatchRunner(store, dataset, settings, secret, deadline)
    for name in due:
        runner.advance(name)
    session = FetchSession()
    while may_order and store.clock.now() < deadline and not _unplaced(store, dataset):
        if (new := gather(runner.account, dataset, session, deadline)) is None:
            break
        runner.advance(new)
    return runner.hosts


def _unplaced(store: Store, dataset: str) -> bool:
    return any(row.value.batch_id is None for row in orders(store, dataset).scan())
