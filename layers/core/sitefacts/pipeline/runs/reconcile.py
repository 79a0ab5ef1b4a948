"""Reconcile: count each member's outcome once, and finish the run when all are counted."""

import math
import secrets
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, takewhile

import msgspec
from msgspec.structs import replace

from sitefacts.domain.funnel import Funnel
from sitefacts.domain.records import Attempt
from sitefacts.domain.runs import Run, item_outcomes
from sitefacts.domain.sources import Source
from sitefacts.pipeline.core.spare_blobs import UNREADABLE
from sitefacts.pipeline.discovery.frontier import crawled_pages
from sitefacts.pipeline.removal.items import follow_lists
from sitefacts.pipeline.removal.remove import confirm_removals
from sitefacts.pipeline.runs.recovery import keep_awake
from sitefacts.storage.protocols import Conflict, Write
from sitefacts.storage.rows import Stored
from sitefacts.storage.store import Store, final_attempt_key, generation_name, run_blobs, run_inputs, run_name

_decode_attempt = msgspec.json.Decoder(Attempt).decode


def answers(store: Store, dataset: str, run: Run) -> Iterator[tuple[str, Attempt | None]]:
    """Each uncounted member's id, with the final attempt that answered it, if any has."""
    for source_id, found in uncounted_members(store, dataset, run):
        yield source_id, found if isinstance(found, Attempt) else None


def uncounted_members(store: Store, dataset: str, run: Run) -> Iterator[tuple[str, Attempt | Source]]:
    """Each one's id, with the final attempt that answered it, or else with the source that still waits."""
    members, size = store.members(dataset, run.id).scan(after=run.counted_through), 16
    while page := list(islice(members, size)):
        finals = store.table.get_many([final_attempt_key(dataset, each.name, each.value) for each in page])
        unanswered = [member.name for member, row in zip(page, finals, strict=True) if row is None]
        sources = store.sources(dataset).get_many(unanswered)
        for member, row in zip(page, finals, strict=True):
            if row is not None:
                yield member.name, _decode_attempt(row.value)
            elif member.name in sources and sources[member.name].value.settled < member.value:
                yield member.name, sources[member.name].value
            else:
                yield member.name, _later_answer(store, dataset, run, member)
        size = min(size * 4, 1000)


def _later_answer(store: Store, dataset: str, run: Run, member: Stored[int]) -> Attempt:
    """Overlapping requests share one fetch, whose attempt carries the latest one's generation."""
    attempts = store.attempts(dataset, member.name).scan(after=generation_name(member.value))
    if final := next((each.value for each in attempts if each.value.outcome != "retry"), None):
        return final
    # Its attempts have expired, or were purged with it.
    source = store.sources(dataset).value(member.name)
    if source is None or source.outcome is None:
        return Attempt(run.started_at, run.started_at, outcome="removed")
    return Attempt(
        run.started_at, run.started_at, outcome=source.outcome, reason=source.reason, host=source.host
    )


def funnel_of(store: Store, run: Run) -> Funnel:
    """Empty if its blob is lost: the outcomes stand in the run's row, and only the finer counts go."""
    with suppress(*UNREADABLE):
        return Funnel(store.blobs.get(run.funnel)) if run.funnel else Funnel()
    return Funnel()


def reconcile(store: Store, dataset: str, run_id: str, deadline: float = math.inf) -> Run:
    """The cursor and the counts move in one write, so two reconcilers never count a member twice."""
    runs = store.runs(dataset)
    stored = runs.get(run_id)
    assert stored is not None
    run = stored.value
    if run.state != "sealed":
        return run
    funnel, outcomes, through = funnel_of(store, run), Counter(run.outcomes), run.counted_through
    items, new = Counter(run.items), run.new
    members = uncounted_members(store, dataset, run)
    for source_id, attempt in takewhile(lambda _: store.clock.now() < deadline, members):
        if isinstance(attempt, Source):
            keep_awake(store, dataset, attempt.host)
            break
        funnel.add(attempt, run.started_at)
        outcomes[attempt.outcome] += 1
        items.update(item_outcomes(attempt))
        new += attempt.new
        through = source_id
    counted = replace(run, counted_through=through, outcomes=dict(outcomes), items=dict(items), new=new)
    if through != run.counted_through:
        key = f"{run_blobs(dataset, run.id)}funnel-{secrets.token_hex(4)}.json"
        store.blobs.put(key, funnel.encode())
        counted = replace(counted, funnel=key)
    writes: list[Write] = []
    if outcomes.total() == run.total and _wind_up(store, dataset, counted, deadline):
        removed = _removed_members(store, dataset, counted) if outcomes["gone"] else 0
        outcomes.update(gone=-removed, removed=removed)
        if items["gone"]:
            removed = min(_removed_items(store, dataset, run), items["gone"])
            items.update(gone=-removed, removed=removed)
        counted = replace(
            counted,
            outcomes=dict(outcomes),
            items=dict(items),
            state="finished",
            finished_at=store.clock.now(),
        )
        writes += [
            store.open_runs(dataset).delete(run_name(run)),
            store.finished_outbox(dataset).put(run.id, True),
        ]
    if counted == run:
        return run
    try:
        store.table.commit([runs.replace(run.id, stored, counted), *writes])
    except Conflict:
        return runs.value(run_id) or run
    return counted


def _wind_up(store: Store, dataset: str, run: Run, deadline: float) -> bool:
    """What has to wait until every member is answered. False if the deadline came first."""
    # Only now is it known whether a missing page is one of a wave.
    has_missing = run.outcomes.get("gone") or run.items.get("gone")
    if has_missing and not confirm_removals(store, dataset, deadline):
        return False
    if not follow_lists(store, dataset, deadline):
        return False
    used_up = crawled_pages(dataset, run.id) if run.discovery else run_inputs(dataset, run.id)
    for blob in store.blobs.list(used_up):
        if store.clock.now() >= deadline:
            return False
        store.blobs.delete(blob.key)
    return True


def _removed_members(store: Store, dataset: str, run: Run) -> int:
    """How many of those that were counted as gone stand removed."""
    removed = store.sources_where(dataset, lambda tag: tag.status == "removed")
    count = 0
    while page := [row.name for row in islice(removed, 500)]:
        for member in store.members(dataset, run.id).get_many(page).values():
            count += _later_answer(store, dataset, run, member).outcome == "gone"
    return min(count, run.outcomes.get("gone", 0))


def _removed_items(store: Store, dataset: str, run: Run) -> int:
    """How many items have been removed for their absence since the run began."""
    removed = store.sources_where(dataset, lambda tag: (tag.status, tag.reason) == ("removed", "not_found"))
    return sum(
        bool(row.value.spec.listed_by) and (row.value.last_attempt_at or 0) >= run.started_at
        for row in removed
    )
