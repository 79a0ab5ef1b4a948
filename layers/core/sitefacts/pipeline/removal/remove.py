"""Removal: by a person's instruction, or after 404 or 410 on two checks a day apart."""

import math
from collections.abc import Iterable
from contextlib import suppress
from functools import cache, partial

from msgspec.structs import replace

from sitefacts.domain import sources
from sitefacts.domain.lists import LIST_REMOVED
from sitefacts.domain.records import Attempt
from sitefacts.domain.sources import REMOVAL_WAVE, Source
from sitefacts.domain.standings import Standings
from sitefacts.pipeline.core.datasets import saved_settings
from sitefacts.pipeline.core.folders import change_folders, folders, members
from sitefacts.pipeline.core.records import find_source
from sitefacts.pipeline.core.results import Result, Settlement
from sitefacts.pipeline.core.rulings import is_kept
from sitefacts.pipeline.removal.items import follow_lists
from sitefacts.pipeline.removal.named import NamedSources
from sitefacts.pipeline.removal.purge import begin_purge, finish_purges, without_content
from sitefacts.storage.counts.folding import fold_counts
from sitefacts.storage.counts.reading import SourceCounts
from sitefacts.storage.layout import Partition
from sitefacts.storage.protocols import Conflict, Write
from sitefacts.storage.rows import Rows, Stored, retrying
from sitefacts.storage.store import Store

# A wave is at least so many missing sources, and more than this share of their host's.
_WAVE_SOURCES = 3
_WAVE_SHARE = 0.2

_BY_REQUEST = Result("removed", "removed_by_request", origin="review")
_CONFIRMED = Result("removed", "not_found", "It was missing on two checks a day apart.")


def remove(store: Store, dataset: str, ids: Iterable[str], *, purge: bool = False) -> list[str]:
    """Retire sources, so that no refresh or discovery asks for them. Gives those not removed before.

    A folder's id stands for the folder and all its files, and a shop's for all its sources. An unknown id
    raises BadInput, and nothing changes.
    """
    given = list(ids)
    whole = sorted(folders(store, dataset).keys() & given)
    files = [source.spec.id for folder_id in whole for source in members(store, dataset, folder_id)]
    named = NamedSources(store, dataset, [*(name for name in given if name not in whole), *files])
    removed = named.change_each(partial(retire_source, store, dataset, purge=purge))
    change_folders(store, dataset, dict.fromkeys(whole))
    follow_lists(store, dataset)
    if purge:
        finish_purges(store, dataset)
    return [*whole, *removed]


def retire_source(store: Store, dataset: str, source_id: str, *, purge: bool = False) -> bool:
    """Whether it was not removed before."""
    return retrying(partial(_retire, store, dataset, source_id, purge))


def _retire(store: Store, dataset: str, source_id: str, purge: bool) -> bool:
    stored = find_source(store, dataset, source_id)
    source = replace(stored.value, retired=True)
    if purge:
        source = without_content(source)
    is_done = source == stored.value and source.reason != LIST_REMOVED  # that one would come back
    writes = [] if is_done else _removal(store, dataset, stored, source, _BY_REQUEST)
    if purge:
        writes += begin_purge(store, dataset, source_id, source.wanted + bool(writes))
    store.table.commit(list({write.key: write for write in writes}.values()))
    return not stored.value.removed


def removal_writes(store: Store, dataset: str, stored: Stored[Source]) -> list[Write]:
    """A reviewer's removal of a source that a wave held. If its page comes back, it is restored."""
    return _removal(store, dataset, stored, stored.value, replace(_CONFIRMED, origin="review"))


def _removal(
    store: Store, dataset: str, stored: Stored[Source], source: Source, result: Result
) -> list[Write]:
    """It takes a generation of its own, which revokes work under way and answers every open request."""
    settlement = Settlement(store, dataset, saved_settings(store, dataset))
    writes = settlement.writes(stored, sources.preempt(source), result, Attempt(store.clock.now()))
    return [*writes, _holds(store, dataset).delete(stored.name)]


def _holds(store: Store, dataset: str) -> Rows[float]:
    """For each source that a wave has held, since when it was missing. It stays held while that lasts."""
    return store.rows(Partition.REMOVAL_HOLDS, float, dataset)


def hold_for_review(store: Store, dataset: str, source: Source) -> tuple[Source, Write]:
    """A missing source as part of a wave, and the write that keeps it so."""
    assert source.gone_since is not None
    held = replace(source, in_review=True, reason=REMOVAL_WAVE)
    return held, _holds(store, dataset).put(source.spec.id, source.gone_since)


def confirm_removals(store: Store, dataset: str, deadline: float = math.inf) -> bool:
    """Remove the doomed sources, or hold them for review. False if the deadline came first."""
    cursors = store.rows(Partition.CONFIRMED, str)
    if not fold_counts(store, dataset, deadline):
        return False
    counts, cursor = SourceCounts(store, dataset), cursors.value(dataset)
    has_wave = cache(lambda host: _is_a_wave(counts.of_host(host)))
    for place, stored in counts.sources(lambda standing: standing.flag == "doomed", cursor or ""):
        source = stored.value
        # One that is being checked again is left to the run that asked.
        if source.phase == "idle" and not is_kept(store, dataset, source):
            _confirm(store, dataset, stored, has_wave(source.host))
        if store.clock.now() >= deadline:
            store.table.commit([cursors.put(dataset, place)])
            return False
    if cursor is not None:
        store.table.commit([cursors.delete(dataset)])
    return True


def _confirm(store: Store, dataset: str, stored: Stored[Source], host_has_wave: bool) -> None:
    source = stored.value
    is_a_wave = host_has_wave or bool(source.listing and source.listing.size)  # of its items
    if is_a_wave or _holds(store, dataset).value(stored.name) == source.gone_since:
        held, hold = hold_for_review(store, dataset, source)
        writes: list[Write] = [store.sources(dataset).replace(stored.name, stored, held), hold]
    else:
        writes = _removal(store, dataset, stored, source, _CONFIRMED)
    with suppress(Conflict):  # the source has moved on
        store.table.commit(writes)


def _is_a_wave(of_host: Standings) -> bool:
    """Sources that are missing for the first time count too, so that a wave shows before it is confirmed."""
    known = {standing: count for standing, count in of_host.items() if standing.status != "removed"}
    missing = sum(
        count for standing, count in known.items() if standing.reason in ("not_found", REMOVAL_WAVE)
    )
    return missing >= _WAVE_SOURCES and missing > _WAVE_SHARE * sum(known.values())
