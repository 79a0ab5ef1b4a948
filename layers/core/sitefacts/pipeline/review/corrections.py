"""A replay that first takes back what a rule or a decision has made of each source.

It withdraws the records that depended on it, and reads the newest page again against the last that is left.
Each source takes one commit, and one that has been corrected is left alone the next time.
"""

import dataclasses
from functools import partial
from typing import ClassVar, NamedTuple

from msgspec.structs import replace

from sitefacts.domain import sources
from sitefacts.domain.comparison import differences, news
from sitefacts.domain.records import Attempt, Record, Withdrawn, withdrawn_by
from sitefacts.domain.retrieval import SourceFault
from sitefacts.domain.sources import ACCEPTED, Accepted, Source, StoredPage
from sitefacts.pipeline.core.job import Job
from sitefacts.pipeline.core.learned import Rule, part_in_force, rule_of, with_rule
from sitefacts.pipeline.core.records import (
    Observed,
    find_source,
    observed_rows,
    record_of_source,
    withdrawals,
)
from sitefacts.pipeline.core.results import Corrected, Result
from sitefacts.pipeline.core.rulings import Ruling, in_force, rulings_on
from sitefacts.pipeline.reading.check import Past
from sitefacts.pipeline.review.withdrawal import Stretch, Withdrawal, stretches
from sitefacts.pipeline.worker.replay import LOST, Readings, Replay, Replayed, described
from sitefacts.pipeline.worker.store import store_result
from sitefacts.storage.protocols import Write
from sitefacts.storage.rows import Stored, retrying


class Reversal(NamedTuple):
    """What taking back the decisions on one source changes, besides its records."""

    source: Source
    rulings: list[Ruling]
    writes: list[Write]
    accepted: frozenset[int] = frozenset()  # the generations in which a reviewer accepted a reading
    attempt: Attempt | None = None  # the one that is in review again


@dataclasses.dataclass(frozen=True)
class Correction(Replay):
    """By itself it takes back a rule, which `settings` no longer have."""

    tries: ClassVar[int] = 2  # since what follows a lost process cannot be made good by another replay

    decision: str = ""  # its own id
    undoes: str | None = None
    host: str | None = None
    rule: Rule = dataclasses.field(default_factory=dict)
    reads_pages: bool = True

    def is_due(self, source: Source) -> bool:
        return True

    def one(self, stored: Stored[Source]) -> Replayed:
        return retrying(lambda: self._correct(find_source(self.store, self.dataset, stored.name)))

    def lost(self, stored: Stored[Source]) -> Replayed:
        """The values go back even if no page of the source can be read."""
        return dataclasses.replace(self, reads_pages=False).one(stored)

    def reversal(self, source: Source, history: list[Observed]) -> Reversal | None:
        """None where no decision on the source itself is taken back."""
        return None

    def _correct(self, stored: Stored[Source]) -> Replayed:
        history = [] if stored.value.purged else list(observed_rows(self.store, self.dataset, stored.name))
        asked = self.reversal(stored.value, history)
        readings: Readings = {}
        reversal = asked or Reversal(stored.value, rulings_on(self.store, self.dataset, stored.name), [])
        before, past = withdrawals(history), stretches(history)
        withdrawn = before if self.decision in before else self._withdrawn(reversal, past, before, readings)
        if stored.value.purged:
            if reversal.writes and not self.dry_run:
                self.store.table.commit(reversal.writes)
            return self.skipped(stored)
        if asked is None and withdrawn == before:
            return self._replay(stored, readings) if self.reads_pages else super().lost(stored)
        last_good = next(
            (each for each in reversed(past) if not withdrawn_by(withdrawn, each.last.name)), None
        )
        corrected = None if withdrawn == before else self._corrected(stored.value, withdrawn, last_good)
        return self._store(stored, reversal, last_good, corrected, readings)

    def _withdrawn(
        self, reversal: Reversal, past: list[Stretch], before: Withdrawn, readings: Readings
    ) -> Withdrawn:
        """What an undone correction had withdrawn comes back."""
        source, store, dataset = reversal.source, self.store, self.dataset
        others = {decision: spans for decision, spans in before.items() if decision != self.undoes}
        rule = self.rule if source.host == self.host else {}
        settings = (
            with_rule(self.settings, source.host, rule_of(self.settings, source.host) | rule)
            if rule
            else self.settings
        )
        former = dataclasses.replace(self, settings=settings)

        def has_made(stretch: Stretch) -> bool:
            seen = stretch.first.observation
            if seen.origin == "review":
                return seen.generation in reversal.accepted
            return seen.origin == "correction" and seen.decision == self.undoes

        def had_a_say(stretch: Stretch) -> bool:
            version = stretch.record.provenance.extractor_version
            is_ours = stretch.record.subject == source.spec.subject_id
            return bool(rule and is_ours and part_in_force(store, dataset, version, rule))

        withdrawal = Withdrawal(
            has_made,
            had_a_say,
            lambda stretch: withdrawn_by(others, stretch.last.name) is not None,
            partial(self._recheck, source, in_force(reversal.rulings), readings),
            partial(former._recheck, source, None, readings),
        )
        spans = [stretch.span for stretch in withdrawal.dependent(past)]
        return others | {self.decision: spans} if spans else others

    def _recheck(
        self,
        source: Source,
        given: list[Ruling] | None,
        readings: Readings,
        stretch: Stretch,
        against: Stretch | None,
    ) -> Result | None:
        made, job = stretch.record.provenance, self._job_after(source, against)
        if stretch.record.subject != source.spec.subject_id:
            return Result("unchanged", record=stretch.record)  # its address or pins are no longer known
        page = source.page
        if page is None or (page.content_hash, page.url) != (made.content_hash, made.final_url):
            retrieved_at = stretch.last.observation.retrieved_at
            page = StoredPage(
                made.content_hash,
                made.final_url,
                retrieved_at,
                made.http_status,
                made.content_type,
                beside=stretch.record.beside,
            )
            job.dry_run = True  # no model is paid for an old page
        try:
            return self._read(job, page, readings, Past(against.record if against else None, given))
        except SourceFault:
            return None

    def _read(self, job: Job, stored: StoredPage, readings: Readings, past: Past | None = None) -> Result:
        if not self.reads_pages:
            raise SourceFault(*LOST)
        return super()._read(job, stored, readings, past)

    def _job_after(self, source: Source, stretch: Stretch | None) -> Job:
        """As if that were the source's latest record."""
        accepted = None
        if stretch:
            seen = stretch.last.observation
            accepted = Accepted(seen.generation, seen.retrieved_at, stretch.record.document)
        job = self._job(replace(source, accepted=accepted))
        job.stored_source = source
        return job

    def _corrected(self, source: Source, withdrawn: Withdrawn, last_good: Stretch | None) -> Corrected:
        if last_good is None:
            return Corrected(withdrawn, None, source.accepted.retrieved_at if source.accepted else 0)
        record = last_good.record
        if record.subject != source.spec.subject_id:
            record = replace(record, document=None)  # the groups that guarded it may be forgotten
        return Corrected(withdrawn, record, last_good.last.observation.retrieved_at)

    def _store(
        self,
        stored: Stored[Source],
        reversal: Reversal,
        last_good: Stretch | None,
        corrected: Corrected | None,
        readings: Readings,
    ) -> Replayed:
        standing = record_of_source(self.store, self.dataset, stored.value) if stored.value.accepted else None
        job = self._job_after(reversal.source, last_good)
        past = Past(last_good.record if last_good else None, in_force(reversal.rulings))
        source, result = self._read_newest(job, reversal, past, readings, has_new_past=corrected is not None)
        result = _against(standing, replace(result, decision=self.decision, corrected=corrected))
        if not self.dry_run:
            serving = sources.preempt(replace(source, recipe=job.site.recipe_id))
            if source.phase != "idle":  # a correction answers no refresh, so that is asked for anew
                serving, job.attempt.leaves_waiting = replace(serving, wanted=serving.wanted + 1), True
            store_result(job, stored, serving, result, *reversal.writes)
        return described(stored, result, stored.value.reason)

    def _read_newest(
        self, job: Job, reversal: Reversal, past: Past, readings: Readings, *, has_new_past: bool
    ) -> tuple[Source, Result]:
        """Where the page is not read now, it is when it is next fetched."""
        source, attempt = reversal.source, reversal.attempt
        detail = attempt.detail if attempt else None
        if source.spec.many:  # only a run reads a list
            if (
                source.page
                and source.page.dismissed
                and all(each.accepted for each in in_force(reversal.rulings)[:1])
            ):
                source = replace(
                    source,
                    page=replace(source.page, dismissed=False),
                    in_review=not source.overtaken or source.in_review,
                )
        elif source.page and not source.removed and (has_new_past or not source.overtaken):
            try:
                return source, self._read(job, source.page, readings, past)
            except SourceFault as fault:
                if not source.overtaken:
                    source = replace(source, outcome="failed", reason=fault.reason, in_review=True)
                    detail = fault.detail
        elif attempt:
            job.attempt.final_url, job.attempt.content_hash = attempt.final_url, attempt.content_hash
        source = replace(source, page=source.page and replace(source.page, judged_by=""))
        outcome = source.outcome if source.outcome and source.outcome not in ACCEPTED else "failed"
        return source, Result(outcome, source.reason, detail)


def _against(standing: Record | None, result: Result) -> Result:
    """The result as a change of the standing record, which is never a price move."""
    record = result.record or (result.corrected.last_good if result.corrected else standing)
    changed = {}
    if standing:
        changed = news(standing, record) if record else differences(standing.data, {})
    result = replace(result, origin="correction", differences=changed, comparable=False, previous=None)
    if result.record is None:
        return result
    if standing is None or changed:
        return replace(result, outcome="changed")
    provenance = replace(result.record.provenance, changed_at=standing.provenance.changed_at)
    return replace(result, outcome="unchanged", record=replace(result.record, provenance=provenance))
