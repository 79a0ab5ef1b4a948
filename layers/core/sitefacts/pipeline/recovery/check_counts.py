"""The counts against the sources. While work goes on, only hosts whose counts stand still are compared."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import chain

from sitefacts.domain.digests import digest
from sitefacts.pipeline.recovery.findings import Findings
from sitefacts.storage.counts.folding import discard_counts, fold_counts
from sitefacts.storage.counts.ledger import (
    EVERY_ID,
    HostChange,
    Ledger,
    Sums,
    Totals,
    added,
    counted_through,
    groups_in,
    summed,
    unusual_host,
    with_changes,
)
from sitefacts.storage.store import Store


def check_counts(store: Store, dataset: str) -> Findings:
    findings = Findings(store, dataset)
    if detail := next(_faults(Ledger(store, dataset)), None):
        findings.note("counts", detail, "derive", partial(_count_again, store, dataset))
    return findings


def _count_again(store: Store, dataset: str) -> None:
    discard_counts(store, dataset)
    fold_counts(store, dataset)


class _Reading:
    """The hosts' rows and the outbox. Any shift of a host changes its `stamps`, folded or not."""

    def __init__(self, ledger: Ledger, *, outbox_first: bool) -> None:
        self.parts = ledger.parts()
        outbox = list(ledger.outbox.scan()) if outbox_first else []
        self.hosts = {row.name: row for row in ledger.hosts.scan()}
        outbox = outbox if outbox_first else list(ledger.outbox.scan())
        self.unfolded = Sums(chain.from_iterable(row.value for row in outbox))
        self.stamps = defaultdict(set, {name: {row.etag} for name, row in self.hosts.items()})
        for row in outbox:
            for shift in row.value:
                self.stamps[shift.host].add(row.etag)


def _faults(ledger: Ledger) -> Iterator[str]:
    # In these orders, a fold that comes between the two parts of a reading shows as a change.
    before = _Reading(ledger, outbox_first=False)
    if counted_through(before.parts) != EVERY_ID:
        return  # they are being counted, and readers count the rest
    right = Sums(ledger.recount(""))
    groups = {row.name: row.value for row in ledger.groups.scan()}
    unusual = added({row.name: row.value for row in ledger.unusual.scan()}, before.unfolded.unusual)
    after = _Reading(ledger, outbox_first=True)
    hosts = {*right.by_host, *before.stamps, *after.stamps}
    moved = {host for host in hosts if before.stamps[host] != after.stamps[host]}

    stored = {host: row.value for host, row in before.hosts.items()}
    for host in sorted(hosts - moved):
        if added(stored.get(host, {}), before.unfolded.by_host[host]) != added(right.by_host[host]):
            yield f"The sources of {host} are miscounted."
    totals = with_changes(Totals(EVERY_ID), (HostChange(host, None, tally) for host, tally in stored.items()))
    if before.parts == ledger.parts() and summed(row.value for row in before.parts.values()) != totals:
        yield "The totals are not the sum of the hosts' counts."
    right_groups = dict(chain.from_iterable(groups_in(*each).items() for each in stored.items()))
    if any(group.host not in moved for _, group in groups.items() ^ right_groups.items()):
        yield "The groups in review are miscounted."
    moved_digests = set(map(digest, moved))
    if any(unusual_host(name) not in moved_digests for name, _ in unusual.items() ^ right.unusual.items()):
        yield "The list of the sources that have a reason is wrong."
