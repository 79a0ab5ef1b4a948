"""Reconcile: count each member's outcome once, and finish the run when all are counted."""

import math
import secrets
from collections import Counter
from contextlib import suppress
from itertools import takewhile

from msgspec.structs import replace

from sitefacts.domain.funnel import Funnel
from sitefacts.domain.runs import Run, item_outcomes
from sitefacts.domain.sources import Source
from sitefacts.pipeline.core.members import note_gone
from sitefacts.pipeline.core.spare_blobs import UNREADABLE
from sitefacts.pipeline.runs.answers import uncounted_members
from sitefacts.pipeline.runs.recovery import keep_awake
from sitefacts.pipeline.runs.wind_up import wind_up
from sitefacts.storage.protocols import MAX_WRITES, Conflict, Write
from sitefacts.storage.store import Store, run_blobs, run_name

_CELLS_A_BLOB = 2000  # a funnel of very many hosts is kept in parts, so that no step rewrites it all


def funnel_of(store: Store, run: Run) -> Funnel:
    funnel = _funnel_in(store, run.funnel)
    for key in run.earlier_funnels:
        funnel.merge(_funnel_in(store, key))
    return funnel


def _funnel_in(store: Store, key: str | None) -> Funnel:
    """Empty if its blob is lost: the outcomes stand in the run's row, and only the finer counts go."""
    with suppress(*UNREADABLE):
        return Funnel(store.blobs.get(key)) if key else Funnel()
    return Funnel()


def reconcile(store: Store, dataset: str, run_id: str, deadline: float = math.inf) -> Run:
    """The cursor and the counts move in one write, so two reconcilers never count a member twice."""
    runs = store.runs(dataset)
    stored = runs.get(run_id)
    assert stored is not None
    run = stored.value
    if run.state != "sealed":
        return run
    counted = _count(store, dataset, run, deadline)
    if sum(counted.outcomes.values()) == run.total:
        counted = wind_up(store, dataset, counted, deadline)
    writes: list[Write] = []
    if counted.state == "finished":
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


def _count(store: Store, dataset: str, run: Run, deadline: float) -> Run:
    """Up to the first member that is unanswered."""
    funnel, outcomes, through = Funnel(), Counter(run.outcomes), run.counted_through
    items, new, gone = Counter(run.items), run.new, list[str]()
    members = uncounted_members(store, dataset, run)
    for member, attempt in takewhile(lambda _: store.clock.now() < deadline, members):
        if isinstance(attempt, Source):
            keep_awake(store, dataset, attempt)
            break
        funnel.add(attempt, run.started_at)
        outcomes[attempt.outcome] += 1
        items.update(item_outcomes(attempt))
        new += attempt.new
        through = member.cursor
        if attempt.outcome == "gone":
            gone.append(member.source_id)
        if len(gone) == MAX_WRITES:
            note_gone(store, dataset, run.id, gone)
            gone = []
    note_gone(store, dataset, run.id, gone)
    if through == run.counted_through:
        return run
    funnel.merge(_funnel_in(store, run.funnel))
    key = f"{run_blobs(dataset, run.id)}funnel-{secrets.token_hex(4)}.json"
    store.blobs.put(key, funnel.encode())
    run = replace(run, counted_through=through, outcomes=dict(outcomes), items=dict(items), new=new)
    if len(funnel.cells) < _CELLS_A_BLOB:
        return replace(run, funnel=key)
    return replace(run, funnel=None, earlier_funnels=[*run.earlier_funnels, key])
