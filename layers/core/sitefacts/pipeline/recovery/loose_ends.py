"""Making a fresh copy ready to go on by itself, with none of the processes that worked on its origin."""

from collections import defaultdict
from contextlib import suppress
from functools import partial
from itertools import takewhile

from msgspec.structs import replace

from sitefacts.domain.digests import digest
from sitefacts.domain.gates import HostPlan
from sitefacts.domain.runs import Run
from sitefacts.domain.sources import Source
from sitefacts.pipeline.core.evidence import address_of, copies
from sitefacts.pipeline.core.members import is_place, place_name
from sitefacts.pipeline.monitors.polling import watches
from sitefacts.pipeline.paid.batch_orders import orders
from sitefacts.pipeline.recovery.copying import readable, write_all
from sitefacts.pipeline.removal.purge import Purge, finish_purges
from sitefacts.pipeline.retention.source_blobs import restore_interrupted
from sitefacts.pipeline.runs.recovery import take_back
from sitefacts.pipeline.search.index_state import indexed_document, mark
from sitefacts.storage.layout import Partition
from sitefacts.storage.protocols import DamagedRow
from sitefacts.storage.store import Store, run_name


def tie_loose_ends(copy: Store, datasets: list[str]) -> None:
    gates = (row.value for row in readable(copy.gates()))
    owners = {_owner(holder) for gate in gates for holder in (*gate.slots, gate.probe) if holder}
    for dataset in datasets:
        owners |= _ready_sources(copy, dataset)
        _align_runs(copy, dataset)
        _leave_monitors_to_polling(copy, dataset)
    with suppress(DamagedRow):  # then the leases run out by themselves
        take_back(copy, tuple(owners))


def _owner(token: str) -> str:
    """The start that the tokens of one process share."""
    return "".join(token.partition(".")[:2])


def _ready_sources(copy: Store, dataset: str) -> set[str]:
    """Gives the owners of their tokens. A provider's batch keeps its own, since its pages are paid for."""
    owners, hosts, purged = set(), set(), {}
    readings: dict[str, int] = {}  # by list: the latest generation that an item names
    batches = {order.name for order in readable(orders(copy, dataset))}
    for row in readable(copy.sources(dataset)):
        source = row.value
        if source.token and source.token not in batches:
            owners.add(_owner(source.token))
        if source.phase != "idle":
            hosts.add(source.host)
        if source.purged:
            purged[row.name] = source.settled
        if list_id := source.spec.listed_by:
            readings[list_id] = max(readings.get(list_id, 0), source.listed_in)
    now = copy.clock.now()
    with suppress(DamagedRow):  # a repair of the restored store does the same
        for host in hosts:
            copy.host_plans(dataset).update(
                host, lambda plan: replace(plan, due_at=min(plan.due_at, now)) if plan else HostPlan(now, now)
            )
        for list_id, generation in readings.items():
            copy.sources(dataset).update(list_id, partial(_past, generation))
        restore_interrupted(copy, dataset)
        _finish_purges(copy, dataset, purged)
    mark(copy, dataset, (row.name for row in readable(copy.sources(dataset)) if indexed_document(row.value)))
    return owners


def _past(generation: int, listing: Source | None) -> Source | None:
    """A list was copied before its items, and may not use a generation again that has seen some of them."""
    if listing is None or listing.phase != "idle" or listing.settled >= generation:
        return None
    return replace(listing, wanted=generation, serving=generation, settled=generation)


def _finish_purges(copy: Store, dataset: str, purged: dict[str, int]) -> None:
    """A purge deletes without touching the source's row, so the copy may hold any part of what it deleted."""
    if not purged:
        return
    ids, addresses = {digest(source_id): source_id for source_id in purged}, defaultdict(set)
    for page in readable(copies(copy, dataset)):
        for name in ids.keys() & page.value.sources:
            addresses[ids[name]].add(address_of(page.name))
    outbox = copy.rows(Partition.PURGE_OUTBOX, Purge, dataset)
    purges = (
        Purge(generation, again=True, addresses=tuple(addresses[name])) for name, generation in purged.items()
    )
    write_all(copy.table, map(outbox.put, purged, purges))
    finish_purges(copy, dataset)
    write_all(
        copy.table, map(outbox.delete, purged)
    )  # no worker is under way that a second sweep would follow


def _align_runs(copy: Store, dataset: str) -> None:
    """The runs' own rows were copied before the rows that go with them."""
    table, runs = copy.table, copy.runs(dataset)
    order, open_runs, finished = (
        copy.run_order(dataset),
        copy.open_runs(dataset),
        copy.finished_outbox(dataset),
    )
    for row in readable(order):
        if table.get(runs.key(row.value)) is None:
            table.commit([order.delete(row.name)])
    for marker in readable(open_runs):
        table.commit([open_runs.delete(marker.name)])
    for report in readable(finished):
        if table.get(runs.key(report.name)) is None:
            table.commit([finished.delete(report.name)])
    for run in (row.value for row in readable(runs)):
        table.commit([order.put(run_name(run), run.id)])
        if run.state != "finished":
            table.commit([open_runs.put(run_name(run), run.id), finished.delete(run.id)])
            _drop_unplanned_members(copy, dataset, run)


def _drop_unplanned_members(copy: Store, dataset: str, run: Run) -> None:
    members = copy.members(dataset, run.id)
    later = copy.table.scan(members.pk, after=place_name(run.planned))
    write_all(copy.table, (members.delete(row.sk) for row in takewhile(lambda row: is_place(row.sk), later)))


def _leave_monitors_to_polling(copy: Store, dataset: str) -> None:
    """The secrets of their webhooks are not copied."""
    rows = watches(copy, dataset)
    write_all(
        copy.table, (rows.put(row.name, replace(row.value, webhook_url=None)) for row in readable(rows))
    )
