"""What has to wait until every member of a run is answered. It stops at a deadline, and resumes."""

from collections import Counter
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from sitefacts.domain.runs import Run
from sitefacts.domain.sources import Source
from sitefacts.pipeline.core.members import gone_members
from sitefacts.pipeline.discovery.frontier import crawled_pages
from sitefacts.pipeline.removal.items import follow_lists
from sitefacts.pipeline.removal.remove import confirm_removals
from sitefacts.storage.counts.folding import fold_counts
from sitefacts.storage.counts.reading import SourceCounts
from sitefacts.storage.parallel import batches
from sitefacts.storage.rows import Stored
from sitefacts.storage.store import Store, run_inputs

_ALL = "*"  # as a cursor
_AT_ONCE = 50
_SMALL_RUN = 100  # members, which are quicker to read than the dataset's removed sources


def wind_up(store: Store, dataset: str, run: Run, deadline: float) -> Run:
    """The run as far as it has come: finished, unless the deadline came first."""
    # Only now is it known whether a missing page is one of a wave.
    has_missing = run.outcomes.get("gone") or run.items.get("gone")
    if run.removed_through is None:
        if has_missing and not confirm_removals(store, dataset, deadline):
            return run
        if not follow_lists(store, dataset, deadline):
            return run
        run = replace(run, removed_through="")
    # Between runs, whoever reads the counts adds all that is left unfolded.
    if (has_missing or run.total > _SMALL_RUN) and not fold_counts(store, dataset, deadline):
        return run
    if has_missing:
        for some in batches(_removed_sources(store, dataset, run), _AT_ONCE):
            run = _with_removed(store, dataset, run, (row for _, row in some))
            if cursor := some[-1][0]:
                run = replace(run, removed_through=cursor)
                if store.clock.now() >= deadline:
                    return run
        run = replace(run, removed_through=_ALL)
    used_up = crawled_pages(dataset, run.id) if run.discovery else run_inputs(dataset, run.id)
    for blob in store.blobs.list(used_up):
        if store.clock.now() >= deadline:
            return run
        store.blobs.delete(blob.key)
    return replace(run, state="finished", finished_at=store.clock.now(), removed_through=None)


def _removed_sources(store: Store, dataset: str, run: Run) -> Iterator[tuple[str, Stored[Source]]]:
    """At least those of the run, each with a cursor unless they are few."""
    if run.removed_through == _ALL:
        return iter(())
    if run.total <= _SMALL_RUN and not run.items.get("gone") and not run.removed_through:
        rows = store.sources(dataset).get_many(
            [row.name for row in gone_members(store, dataset, run.id).scan()]
        )
        return (("", row) for row in rows.values() if row.value.removed)
    counts = SourceCounts(store, dataset)
    return counts.sources(lambda standing: standing.status == "removed", run.removed_through or "")


def _with_removed(store: Store, dataset: str, run: Run, removed: Iterable[Stored[Source]]) -> Run:
    """Those that were counted as gone are counted as removed instead."""
    sources = {row.name: row.value for row in removed}
    members = gone_members(store, dataset, run.id).get_many(list(sources))
    items = sum(
        bool(each.spec.listed_by) and each.reason == "not_found"
        for each in sources.values()
        if (each.last_attempt_at or 0) >= run.started_at
    )
    return replace(
        run,
        outcomes=_moved(run.outcomes, len(members)),
        items=_moved(run.items, items),
    )


def _moved(outcomes: dict[str, int], removed: int) -> dict[str, int]:
    moved = Counter(outcomes)
    if removed := min(removed, moved["gone"]):
        moved.update(gone=-removed, removed=removed)
    return dict(moved)
