"""Claim: swap a ticket's token for the worker's own, also on the other sources that wait for the same URL."""

import os

from sitefacts.domain import sources
from sitefacts.domain.sources import TICKET_SECONDS, Source, Ticket
from sitefacts.pipeline.core.fetchers import names_a_pdf
from sitefacts.storage.protocols import MAX_WRITES
from sitefacts.storage.rows import Stored, retrying
from sitefacts.storage.store import Store

LEASE_SECONDS = 180  # longer than a worker's Lambda can run


def claim(store: Store, ticket: Ticket) -> list[Source]:
    """The ticket's source and then the others, or none if the ticket is outdated."""
    # Made once: if a write succeeds and its reply is lost, finding this token again means that we won.
    token = f"{ticket.token}.{os.urandom(4).hex()}"
    rows, lease_end = store.sources(ticket.dataset), store.clock.now() + LEASE_SECONDS

    def attempt() -> list[Source]:
        first = rows.get(ticket.source_id)
        if first is None or first.value.token not in (ticket.token, token):
            return []
        others = _with_same_url(store, ticket.dataset, first.value)
        if first.value.token == token:
            return [row.value for row in (first, *others) if row.value.token == token]
        if first.value.phase != "queued":
            return []
        taken = [first, *(row for row in others if _awaits_a_fetch(row.value, store.clock.now()))][
            :MAX_WRITES
        ]
        claimed = [sources.claim(row.value, token, lease_end) for row in taken]
        store.table.commit(
            [rows.replace(row.name, row, new) for row, new in zip(taken, claimed, strict=True)]
        )
        return claimed

    return retrying(attempt)


def _with_same_url(store: Store, dataset: str, source: Source) -> list[Stored[Source]]:
    spec = source.spec
    if spec.url is None or source.delivery or spec.many:
        return []
    ids = [row.name for row in store.aliases(dataset, spec.url).scan() if row.name != spec.id]
    rows = store.sources(dataset).get_many(ids).values() if ids else ()
    return [
        row
        for row in rows
        if row.value.spec.url == spec.url
        and not row.value.spec.many
        and names_a_pdf(row.value.spec) == names_a_pdf(spec)
    ]


def _awaits_a_fetch(source: Source, now: float) -> bool:
    # A source in a provider's batch is queued too, for far longer than a ticket lasts.
    has_ticket = source.phase == "queued" and (source.due_at or 0) <= now + TICKET_SECONDS
    return (source.phase == "waiting" or has_ticket) and not source.delivery
