"""The result of a request, and the writes of the one commit that stores it."""

from functools import partial
from typing import Any, Literal

import msgspec
from msgspec.structs import replace

from sitefacts.domain import sources
from sitefacts.domain.clock import DAY
from sitefacts.domain.lists import ListState
from sitefacts.domain.records import (
    Attempt,
    Change,
    DeadLetter,
    Held,
    Observation,
    Origin,
    Record,
    State,
    Withdrawn,
    as_reread,
    provenance_changes,
)
from sitefacts.domain.sources import ACCEPTED, Accepted, Outcome, Source, StoredPage, final_url
from sitefacts.domain.specs import UNKNOWN_GROUPS
from sitefacts.pipeline.core.items import follow_up_writes
from sitefacts.settings.dataset import Settings
from sitefacts.storage.protocols import Put, Write
from sitefacts.storage.rows import Stored
from sitefacts.storage.store import Store, attempt_name, generation_name, time_name


class Corrected(msgspec.Struct, frozen=True):
    """A source's past, once records have been taken back."""

    withdrawn: Withdrawn
    last_good: Record | None  # it stands again, unless the result has a newer one
    retrieved_at: float


class Result(msgspec.Struct, frozen=True):
    outcome: Outcome
    reason: str | None = None
    detail: str | None = None
    page: StoredPage | None = None  # takes the place of the stored page
    record: Record | None = None  # accepted with none: the standing record was seen again
    held: Held | None = None
    differences: dict[str, tuple[Any, Any]] = {}
    comparable: bool = True
    exhausted: bool = False  # retries ran out, which the dead-letter queue hears of
    origin: Origin = "fetch"
    previous: Record | None = None  # the last good record, against which the observation is stored
    blobs: dict[str, bytes] = {}  # by key: what its rows name, and is not stored yet
    writes: list[Write] = []  # other rows, which hold or fail together with it
    decision: str | None = None  # a reviewer's, that caused it
    corrected: Corrected | None = None
    listing: ListState | None = None  # of a list whose reading has ended


class Settlement:
    """Builds the commit that closes a source's requests. It holds only if the source is as it was read."""

    def __init__(self, store: Store, dataset: str, settings: Settings) -> None:
        self._store = store
        self._dataset = dataset
        self._settings = settings
        self._sources = store.sources(dataset)

    def writes(
        self, stored: Stored[Source] | None, source: Source, result: Result, attempt: Attempt
    ) -> list[Write]:
        """`source` is the stored one, serving the generation that `result` answers. A new item has none."""
        store, dataset, source_id = self._store, self._dataset, source.spec.id
        now = store.clock.now()
        after = sources.settle(_with_result(source, result, now), now)
        was_removed = stored is not None and stored.value.removed
        writes: list[Write] = [
            self._sources.replace(source_id, stored, after),
            *self._announce(replace(source, removed=was_removed), after, result, now),
            *self._note_final_url(source, result),
            *result.writes,
        ]
        is_accepted_fetch = result.outcome in ACCEPTED and result.origin == "fetch"
        if not (is_accepted_fetch and source.spec.listed_by):  # its list's attempt stands for an item's
            writes.append(self._log(source, _ended(source, attempt, result), now))
        if not is_accepted_fetch:
            writes.append(state_write(store, dataset, after, attempt_name(source.serving)))
        if result.origin == "fetch" and result.outcome not in (*ACCEPTED, "removed"):
            writes += follow_up_writes(store, dataset, source, result.reason)
        elif after.removed != was_removed or after.purged:
            writes += follow_up_writes(store, dataset, source)
        if result.outcome in ACCEPTED and not source.spec.many:
            writes += self._accept(source, after, result, now)
        elif result.corrected:
            writes += self._restore(source, result, result.corrected, now)
        if result.held:
            writes.append(store.held(dataset).put(source_id, result.held))
        elif result.page and source.page and source.page.outcome == "review" != result.page.outcome:
            writes.append(store.held(dataset).delete(source_id))
        return writes

    def retry_writes(
        self, stored: Stored[Source], attempt: Attempt, due_at: float, delivery: str | None
    ) -> list[Write]:
        """`delivery` is a kept page that the retry can use, unless a refresh has asked for a later one."""
        source = stored.value
        after = replace(
            sources.wait(source, due_at),
            reason=source.reason or attempt.reason,  # the record is stale from the first failure on
            credits=source.credits + attempt.credits,
            delivery=delivery if source.wanted == source.serving else None,
        )
        writes: list[Write] = [
            self._sources.replace(stored.name, stored, after),
            self._log(source, attempt, self._store.clock.now()),
            *follow_up_writes(self._store, self._dataset, source, attempt.reason),
        ]
        if source.accepted and after.reason != source.reason:
            name = attempt_name(source.serving, source.attempts)
            writes.append(state_write(self._store, self._dataset, after, name))
        return writes

    def _note_final_url(self, source: Source, result: Result) -> list[Write]:
        """So that discovery and look-ups know the source by the address that it is redirected to."""
        if source.spec.listed_by:
            return []
        before, after = final_url(source), final_url(replace(source, page=result.page))
        if result.page is None or result.outcome not in (*ACCEPTED, "review") or before == after:
            return []
        aliases, source_id = partial(self._store.aliases, self._dataset), source.spec.id
        writes: list[Write] = [aliases(before).delete(source_id)] if before else []
        return [*writes, aliases(after).put(source_id, True)] if after else writes

    def _log(self, source: Source, attempt: Attempt, now: float) -> Put:
        attempt = replace(
            attempt, finished_at=now, generation=source.serving, number=source.attempts, host=source.host
        )
        name = attempt_name(source.serving, source.attempts if attempt.outcome == "retry" else None)
        expiry = now + self._settings.retention.attempts_days * DAY
        return self._store.attempts(self._dataset, source.spec.id).put(name, attempt, expires_at=expiry)

    def _accept(self, source: Source, after: Source, result: Result, now: float) -> list[Write]:
        assert after.accepted is not None
        store, dataset, source_id, generation = self._store, self._dataset, source.spec.id, source.serving
        record = result.record and replace(result.record, generation=generation)
        seen = Observation(
            generation,
            result.outcome,
            now,
            after.accepted.retrieved_at,
            record,
            result.origin,
            decision=result.decision,
            withdrawn=result.corrected.withdrawn if result.corrected else None,
        )
        if record and result.previous and (changes := provenance_changes(result.previous, record)):
            seen = replace(seen, record=None, provenance=changes)
        writes: list[Write] = [store.observations(dataset, source_id).put(generation_name(generation), seen)]
        if record and not after.accepted.reread:
            writes.append(store.records(dataset).put(source_id, record))
        return writes

    def _restore(self, source: Source, result: Result, corrected: Corrected, now: float) -> list[Write]:
        store, dataset, source_id, generation = self._store, self._dataset, source.spec.id, source.serving
        record = corrected.last_good and replace(corrected.last_good, generation=generation)
        seen = Observation(
            generation,
            "restored" if record else "withdrawn",
            now,
            corrected.retrieved_at,
            record,
            result.origin,
            decision=result.decision,
            withdrawn=corrected.withdrawn,
        )
        records = store.records(dataset)
        return [
            store.observations(dataset, source_id).put(generation_name(generation), seen),
            records.put(source_id, record) if record else records.delete(source_id),
        ]

    def _announce(self, source: Source, after: Source, result: Result, now: float) -> list[Write]:
        store, dataset, source_id = self._store, self._dataset, source.spec.id
        kind, writes = _change_kind(source, after, result), list[Write]()
        name = (
            f"{time_name(now)}#{generation_name(source.serving)}#{source_id}"
            if kind or result.exhausted
            else ""
        )
        if kind:
            change = Change(
                source_id,
                source.serving,
                now,
                kind,
                result.differences,
                result.comparable,
                result.origin,
            )
            writes.append(store.change_outbox(dataset).put(name, change))
        if _searchable(source) != _searchable(after):
            writes.append(store.index_outbox(dataset).put(source_id, True))
        if result.exhausted:
            letter = DeadLetter(dataset, source_id, source.host, source.attempts, result.reason or "")
            writes.append(store.dead_letter_outbox(dataset).put(name, letter))
        return writes


def _ended(source: Source, attempt: Attempt, result: Result) -> Attempt:
    credits = source.credits + attempt.credits
    new = attempt.new if source.spec.many else int(sources.is_first_record(source, result.outcome))
    return replace(
        attempt, outcome=result.outcome, reason=result.reason, detail=result.detail, credits=credits, new=new
    )


def _change_kind(
    source: Source, after: Source, result: Result
) -> Literal["changed", "added", "removed", "restored"] | None:
    if source.spec.many:
        return None  # it is no record, and its items tell what has changed
    if source.removed != after.removed:
        return "removed" if after.removed else "restored"
    if source.is_news and after.accepted and not source.accepted:
        return "added"
    return "changed" if result.differences else None


def state_write(store: Store, dataset: str, source: Source, name: str) -> Put:
    """Note for good how the source stands from now on. `name` starts with a generation."""
    state = State(store.clock.now(), source.reason, source.last_attempt_at)
    return store.states(dataset, source.spec.id).put(name, state)


def _searchable(source: Source) -> tuple[str, tuple[str, ...]] | None:
    accepted = None if source.removed else source.accepted
    return (accepted.document, accepted.former_groups) if accepted and accepted.document else None


def _with_result(source: Source, result: Result, now: float) -> Source:
    page = result.page or source.page
    after = replace(source, page=page, listing=result.listing or source.listing)
    if result.outcome in ACCEPTED and not source.spec.many:
        assert page is not None
        accepted = _accepted(source, result, page.retrieved_at)
        after = replace(after, accepted=accepted)
    elif corrected := result.corrected:
        record = corrected.last_good
        restored = Accepted(source.serving, corrected.retrieved_at, record.document) if record else None
        if restored and record and record.subject != source.spec.subject_id:
            restored = replace(restored, former_groups=UNKNOWN_GROUPS)
        after = replace(after, accepted=restored)
    if result.origin == "correction" and result.page is None:
        return after  # it has found nothing new
    if result.origin != "fetch" and result.page and source.overtaken:
        return after  # a new reading of an old page does not undo what a later fetch found
    after = replace(
        after, outcome=result.outcome, reason=result.reason, in_review=_is_question(source, result)
    )
    if result.origin == "fetch":
        after = replace(after, last_attempt_at=now)
    if result.outcome == "removed":
        return replace(after, removed=True)
    if result.reason == "not_found":
        return replace(after, gone_since=source.gone_since or now)
    if result.page:
        back = result.outcome in (*ACCEPTED, "review")
        return replace(after, gone_since=None, removed=source.removed and not back)
    return after


def _accepted(source: Source, result: Result, retrieved_at: float) -> Accepted:
    old, record, previous = source.accepted, result.record, result.previous
    if record is None:
        assert old is not None
        return replace(old, retrieved_at=retrieved_at, former_groups=())
    reread = as_reread(previous, record, old) if result.outcome == "unchanged" and previous and old else None
    return Accepted(source.serving, retrieved_at, record.document, reread=reread)


def _is_question(source: Source, result: Result) -> bool:
    """Whether the result needs a person, and none has turned it down."""
    if result.outcome not in ("review", "failed") or result.origin == "review":
        return False
    if result.page and result.page.dismissed:
        return False
    if source.spec.listed_by and result.page is None:
        return False  # what has failed is its list
    fails_as_before = result.outcome == source.outcome == "failed" and result.reason == source.reason
    return source.in_review or not fails_as_before
