"""The attempts that have answered a run's members."""

from collections.abc import Iterator
from itertools import islice

import msgspec

from sitefacts.domain.records import Attempt
from sitefacts.domain.runs import Run
from sitefacts.domain.sources import Source
from sitefacts.pipeline.core.members import Member, members_of
from sitefacts.storage.store import Store, final_attempt_key, generation_name

_decode_attempt = msgspec.json.Decoder(Attempt).decode


def uncounted_members(store: Store, dataset: str, run: Run) -> Iterator[tuple[Member, Attempt | Source]]:
    """Each with the attempt that answered it, or else with the source that still waits."""
    members, size = members_of(store, dataset, run.id, run.counted_through), 16
    while page := list(islice(members, size)):
        keys = [final_attempt_key(dataset, each.source_id, each.generation) for each in page]
        finals = store.table.get_many(keys)
        unanswered = [member.source_id for member, row in zip(page, finals, strict=True) if row is None]
        sources = {name: row.value for name, row in store.sources(dataset).get_many(unanswered).items()}
        for member, row in zip(page, finals, strict=True):
            if row is not None:
                yield member, _decode_attempt(row.value)
            else:
                yield member, _later_answer(store, dataset, run, member, sources.get(member.source_id))
        size = min(size * 4, 1000)


def _later_answer(
    store: Store, dataset: str, run: Run, member: Member, source: Source | None
) -> Attempt | Source:
    """Overlapping requests share one fetch, whose attempt carries the latest one's generation."""
    if source and source.settled < member.generation:
        return source
    is_put_off = False
    for row in store.attempts(dataset, member.source_id).scan(after=generation_name(member.generation)):
        if row.value.is_answer:
            return row.value
        is_put_off |= row.value.leaves_waiting
    if source and source.phase != "idle" and is_put_off:
        return source
    # Its attempts have expired, or were purged with it.
    if source is None or source.outcome is None:
        return Attempt(run.started_at, run.started_at, outcome="removed")
    return Attempt(
        run.started_at, run.started_at, outcome=source.outcome, reason=source.reason, host=source.host
    )
