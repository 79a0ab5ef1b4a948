"""A run's members, and the attempts that answered them."""

from collections.abc import Iterator
from itertools import islice

import msgspec

from sitefacts.domain.clock import DAY
from sitefacts.domain.records import Attempt
from sitefacts.domain.runs import Run
from sitefacts.domain.sources import Source
from sitefacts.storage.rows import Stored
from sitefacts.storage.store import Store, final_attempt_key, generation_name

MEMBER_SECONDS = 120 * DAY  # the sweep puts their expiry off for as long as the run is open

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
                yield member.name, later_answer(store, dataset, run, member)
        size = min(size * 4, 1000)


def later_answer(store: Store, dataset: str, run: Run, member: Stored[int]) -> Attempt:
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
