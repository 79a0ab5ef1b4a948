"""A host whose products all come to show one amount, as a redesign can make them.

One page cannot tell that from a change of price. So a new price waits until a few of the host's other pages
have been read, and none is published first.
"""

from decimal import Decimal

from sitefacts.domain import sources, templates
from sitefacts.domain.clock import MINUTE
from sitefacts.domain.comparison import product_of
from sitefacts.domain.records import Record
from sitefacts.domain.sources import Source
from sitefacts.domain.templates import LEAST_PAGES, HostPages, Move, Witnesses, has_collapsed
from sitefacts.domain.verdicts import Doubt
from sitefacts.pipeline.core.host_pages import host_pages
from sitefacts.pipeline.core.job import Job
from sitefacts.pipeline.core.throttle import Deferred
from sitefacts.storage.protocols import Write
from sitefacts.storage.rows import Stored

ENOUGH_WITNESSES = 2  # pages with other amounts, after which a new price need not wait
LONGEST_WAIT = 10 * MINUTE
_FIRST_WAIT = 0.05  # seconds; each wait is then as long as all before it


class AwaitsOtherPages(Deferred):
    """The page is kept meanwhile, so it is not fetched again."""

    def __init__(self, until: float, move: Move) -> None:
        super().__init__(until)
        self.move = move


def collapse(
    job: Job, row: Stored[HostPages] | None, record: Record, last_good: Record
) -> tuple[Doubt | None, list[Write]]:
    """A doubt, with the write that tells the host's other pages. It may raise AwaitsOtherPages."""
    old, new, now = price_of(last_good), price_of(record), job.store.clock.now()
    if row is None or old is None or new is None or old == new or len(row.value.sample) < LEAST_PAGES:
        return None, []
    host, source_id = row.value, job.source.spec.id
    earlier = host.moves.get(source_id)
    has_waited = earlier is not None and earlier.new == new and earlier.at >= job.source.requested_at
    move = earlier if earlier and has_waited else Move(old, new, now)
    others = _witnesses(job, host, new)
    if has_collapsed(move, others):
        detail = (
            f"The price went from {old} to {new}, as did the different prices of other products on this host."
        )
        write = host_pages(job.store, job.dataset).replace(
            row.name, row, templates.with_move(host, source_id, move)
        )
        return Doubt("prices_collapsed", detail), [write]
    may_wait = job.source.phase == "running" and now - move.at < LONGEST_WAIT
    if may_wait and others.awaited and others.different < ENOUGH_WITNESSES:
        raise AwaitsOtherPages(now + max(now - move.at, _FIRST_WAIT), move)
    return None, []


def note_move(job: Job, move: Move) -> None:
    """So that the host's other pages can count it while it waits. An urgent one makes those urgent too."""
    source_id, now = job.source.spec.id, job.store.clock.now()
    rows = host_pages(job.store, job.dataset)
    host = rows.update(job.source.host, lambda host: host and templates.with_move(host, source_id, move))
    for name in host.witnesses if host and job.source.urgent else ():  # they may be hours down the lane
        job.store.sources(job.dataset).update(name, lambda source: source and sources.hurry(source, now))


def _witnesses(job: Job, host: HostPages, amount: str) -> Witnesses:
    """Usually no other page has gone to the amount, and the first two that are asked show their own."""
    names = [name for name in host.witnesses if name != job.source.spec.id]
    may_share = job.read_price or any(host.moves[name].new == amount for name in names if name in host.moves)
    if not may_share:
        first = _ask(job, host, amount, names[:ENOUGH_WITNESSES])
        if first.different == ENOUGH_WITNESSES:
            return first
    return _ask(job, host, amount, names)


def _ask(job: Job, host: HostPages, amount: str, names: list[str]) -> Witnesses:
    store, asked_at = job.store, job.source.requested_at
    rows, records = store.sources(job.dataset).get_many(names), store.records(job.dataset).get_many(names)
    same, different, awaited = [], 0, 0
    for name in rows.keys() & records.keys():
        source, price = rows[name].value, price_of(records[name].value)
        if source.removed or source.accepted is None or price is None:
            continue
        move = _unpublished(job, source, price, host.moves.get(name))
        if move and move.new == amount != move.old:
            same.append(move)
        elif move.at >= asked_at if move else asked_at and source.accepted.retrieved_at >= asked_at:
            different += (move.new if move else price) != amount
        else:
            awaited += source.phase != "idle" and source.reason is None
    return Witnesses(same, different, awaited)


def _unpublished(job: Job, source: Source, price: str, noted: Move | None) -> Move | None:
    """What a source's page says, where its record does not say so yet."""
    if job.read_price and (unread := job.read_price(source)):
        return Move(price, plain_amount(unread), job.store.clock.now())
    assert source.accepted is not None
    is_pending = noted is not None and noted.old == price and source.accepted.retrieved_at <= noted.at
    return noted if is_pending else None


def price_of(record: Record) -> str | None:
    price = (product_of(record) or {}).get("price")
    return None if price is None else plain_amount(price)


def plain_amount(amount: str) -> str:
    """One spelling for each value."""
    value = Decimal(amount)
    return f"{value:.2f}" if value == round(value, 2) else f"{value.normalize():f}"
