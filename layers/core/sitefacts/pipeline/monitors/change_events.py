"""What a monitor saw. It refreshes known sources, and supplies no value and no new source."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import msgspec

from sitefacts.domain.clock import DAY
from sitefacts.domain.digests import digest
from sitefacts.domain.runs import Entry
from sitefacts.domain.urls import canonical_url
from sitefacts.manifests.formats import Flaw
from sitefacts.manifests.rows import read_spec
from sitefacts.pipeline.runs.inputs import freeze
from sitefacts.pipeline.runs.plan import Planner, start_run
from sitefacts.providers.signatures import Change
from sitefacts.storage.layout import Partition
from sitefacts.storage.protocols import MAX_WRITES, Put
from sitefacts.storage.rows import Rows
from sitefacts.storage.store import Store

_REMEMBERED_SECONDS = 30 * DAY  # the service replays a delivery for 7 days
_CANDIDATE_SECONDS = 90 * DAY


class Candidate(msgspec.Struct, frozen=True):
    """A page that a monitor named and no source has, for a person to look at."""

    url: str
    monitor: str
    seen_at: float


def take_change(
    store: Store, dataset: str, change: Change, watched_url: str | None, event_id: str | None = None
) -> set[str]:
    """Refresh the sources concerned, once however the change arrives. Gives the hosts that got work."""
    handled = store.rows(Partition.MONITOR_EVENTS, bool, dataset)
    name = digest(change.monitor_id, change.id)
    names = [f"change#{name}", *([f"event#{digest(change.monitor_id, event_id)}"] if event_id else [])]
    if handled.get_many(names):
        return set()
    known = {url: _sources_at(store, dataset, url) for url in _urls_in(change, watched_url)}
    not_new = {
        watched_url,
        *(change.removed_urls or ()),
        change.url if change.target_type != "page" else None,
    }
    _keep_candidates(store, dataset, change, [url for url in known if not known[url] and url not in not_new])
    planner = Planner(store, dataset, f"change-{name}")
    if source_ids := sorted(set().union(*known.values())):
        entries = freeze(map(Entry, source_ids))
        start_run(
            store, dataset, f"change-{name}", trigger="monitor", entries=entries, refresh=True, urgent=True
        )
        planner.plan()
    # Last, so that a crash leaves the change to be taken again. The run's id keeps that harmless.
    expiry = store.clock.now() + _REMEMBERED_SECONDS
    store.table.commit([handled.put(each, True, expires_at=expiry) for each in names])
    return set(planner.woken)


def open_monitor_runs(store: Store, dataset: str) -> list[str]:
    """The ids of the unfinished runs that changes have started."""
    return [run.id for run in store.unfinished_runs(dataset) if run.trigger == "monitor"]


def candidates(store: Store, dataset: str) -> Iterator[Candidate]:
    """Those that no manifest has added since."""
    rows = _candidates(store, dataset).scan()
    return (row.value for row in rows if not _sources_at(store, dataset, row.value.url))


def _candidates(store: Store, dataset: str) -> Rows[Candidate]:
    return store.rows(Partition.MONITOR_CANDIDATES, Candidate, dataset)


def _urls_in(change: Change, watched_url: str | None) -> Iterator[str]:
    lists = (change.added_urls, change.removed_urls, change.matched_urls)
    for url in {watched_url, change.url}.union(*filter(None, lists)):
        with suppress(Flaw):
            if url and read_spec({"url": url}).url == url:
                yield url


def _sources_at(store: Store, dataset: str, url: str) -> set[str]:
    return {row.name for row in store.aliases(dataset, url).scan()}


def _keep_candidates(store: Store, dataset: str, change: Change, urls: list[str]) -> None:
    rows, now = _candidates(store, dataset), store.clock.now()
    by_name = {digest(canonical_url(url)): url for url in urls}
    writes: Iterator[Put] = (
        rows.put(name, Candidate(url, change.monitor_id, now), expires_at=now + _CANDIDATE_SECONDS)
        for name, url in by_name.items()
    )
    while batch := list(islice(writes, MAX_WRITES)):
        store.table.commit(batch)
