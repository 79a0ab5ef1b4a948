"""A source's observations, against one another, its attempts and its record."""

from contextlib import suppress
from functools import partial

from msgspec.structs import replace

from sitefacts.domain.comparison import news
from sitefacts.domain.records import Attempt, Observation, Record, is_same_record
from sitefacts.domain.sources import ACCEPTED, Source
from sitefacts.pipeline.core.records import record_of_source
from sitefacts.pipeline.core.time_input import read_time
from sitefacts.pipeline.recovery.findings import Findings
from sitefacts.pipeline.reporting.explain import audit
from sitefacts.storage.protocols import DamagedRow, Write
from sitefacts.storage.rows import Stored
from sitefacts.storage.store import Store, generation_name


class History:
    """Reads the observations once, and keeps only what they name."""

    def __init__(self, store: Store, dataset: str, stored: Stored[Source]) -> None:
        self._store, self._dataset, self._stored, self._source = store, dataset, stored, stored.value
        self._log = store.observations(dataset, stored.name)
        self._record = record_of_source(store, dataset, stored.value)
        self._last: Record | None = None  # the record that the observations so far end with
        self._is_broken = False  # one is lost, so those that lean on it tell nothing
        self.count = 0
        self.changed: list[int] = []  # the generations at which the data changed
        self.pages: set[tuple[str, str]] = set()  # address and hash
        self.documents: dict[str, Record] = {}
        self.extractors: set[str] = set()

    def check(self, findings: Findings) -> None:
        attempts = self._accepted_attempts()
        seen = self._observations()
        self.count = len(seen)
        standing = [self._source.accepted.generation] if self._source.accepted else []
        for generation in sorted({*seen, *attempts, *standing}):
            observation = seen.get(generation)
            if observation is None or not self._follow(generation, observation):
                self._note_lost(generation, attempts.get(generation), findings)
        self._check_record(findings)

    def _accepted_attempts(self) -> dict[int, Attempt]:
        rows = self._store.attempts(self._dataset, self._stored.name).scan()
        accepted = (row.value for row in rows if row.value.outcome in ACCEPTED)
        # A list has no record, and so no observations.
        return {each.generation: each for each in accepted if not (each.items or self._source.spec.many)}

    def _observations(self) -> dict[int, Observation | None]:
        """None for one that is damaged."""
        seen: dict[int, Observation | None] = {}
        for row in self._store.table.scan(self._log.pk):
            seen[int(row.sk)] = None
            with suppress(DamagedRow):
                seen[int(row.sk)] = self._log.parse(row).value
        return seen

    def _follow(self, generation: int, observation: Observation) -> bool:
        """False if the observation makes no sense where it stands."""
        if observation.generation != generation or generation > self._source.settled:
            return False
        if observation.record is None and observation.outcome != "withdrawn" and self._is_broken:
            return True
        try:
            record = observation.record_after(self._last)
        except (AssertionError, TypeError):  # it leans on no record, or on fields that none has
            return False
        if record and record is not self._last:
            self._name(record)
            # A correction's change is from the record that was good, which need not be the last.
            is_plain_change = observation.outcome == "changed" and observation.origin != "correction"
            if is_plain_change and self._last and not self._is_broken and news(self._last, record):
                self.changed.append(generation)
        self._last, self._is_broken = record, False
        return True

    def _name(self, record: Record) -> None:
        self.pages.add((record.provenance.requested_url, record.provenance.content_hash))
        if record.beside:
            self.pages |= {(record.provenance.requested_url, ref.content_hash) for ref in record.beside.refs}
        self.extractors.add(record.provenance.extractor_version)
        if record.document:
            self.documents.setdefault(record.document, record)

    def _note_lost(self, generation: int, attempt: Attempt | None, findings: Findings) -> None:
        detail = f"Its observation {generation} is lost or damaged."
        observation = self._derived(generation, attempt)
        if observation and self._follow(generation, observation):
            findings.rewrite(
                "observation", detail, self._log.put(generation_name(generation), observation), self._guard()
            )
        else:
            findings.note("observation", detail)
            self._is_broken = True

    def _derived(self, generation: int, attempt: Attempt | None) -> Observation | None:
        """The record's own observation, or one that only saw the same page again."""
        record, last = self._record, None if self._is_broken else self._last
        if record and record.generation == generation:
            retrieved_at = read_time(record.provenance.retrieved_at)
            at = attempt.finished_at if attempt else read_time(record.provenance.extracted_at)
            is_same = last is not None and not news(last, record)
            return Observation(generation, "unchanged" if is_same else "changed", at, retrieved_at, record)
        if attempt and last and attempt.outcome == "unchanged":
            origin = last.provenance
            if (attempt.content_hash, attempt.extractor_version) == (
                origin.content_hash,
                origin.extractor_version,
            ):
                return Observation(generation, "unchanged", attempt.finished_at, attempt.started_at)
        return None

    def _check_record(self, findings: Findings) -> None:
        record, last, accepted = self._record, self._last, self._source.accepted
        rows, source_id = self._store.records(self._dataset), self._stored.name
        if self._is_broken:
            if record:
                self._name(record)
            elif accepted:
                findings.note("record", "Its record is lost, and so is the observation that had it.")
        elif accepted is None:
            if record or last:
                findings.note("record", "It has a record or a history that its row does not name.")
        elif last is None or (last.generation, last.document) != (accepted.generation, accepted.document):
            findings.note("record", "Its row names another record than its history ends with.")
        elif record is None or record.generation != last.generation:
            findings.rewrite(
                "record", "Its record is lost or out of date.", rows.put(source_id, last), self._guard()
            )
        elif not is_same_record(record, last):
            self._note_disagreement(record, last, findings)

    def _note_disagreement(self, record: Record, last: Record, findings: Findings) -> None:
        """The stored page decides which of the two is right."""
        detail = "Its record differs from the one in its history."
        name = generation_name(record.generation)
        is_right = partial(is_borne_out, self._store, self._dataset, self._source)
        if is_right(last) and (record.data == last.data or not is_right(record)):
            right: Write = self._store.records(self._dataset).put(self._stored.name, last)
        elif is_right(record) and not is_right(last) and (old := self._log.value(name)):
            right = self._log.put(name, replace(old, record=record, provenance={}))
        else:
            findings.note("record", detail)
            return
        findings.rewrite("record", detail, right, self._guard())

    def _guard(self) -> Write:
        """Makes a commit fail if the source has moved on."""
        return self._store.sources(self._dataset).replace(self._stored.name, self._stored, self._source)


def is_borne_out(store: Store, dataset: str, source: Source, record: Record) -> bool:
    """Whether the stored page states the record's values. Nothing can tell that of a mere document's."""
    found = audit(store, dataset, source, record)["evidence_found"]
    return bool(found) and all(found.values())
