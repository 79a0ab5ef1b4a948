"""Accept, reject, retry and reopen. Each member is decided in one conditional commit, with its log row."""

import dataclasses
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

import msgspec
from msgspec.structs import replace

from sitefacts.domain import sources
from sitefacts.domain.clock import timestamp
from sitefacts.domain.comparison import differences
from sitefacts.domain.errors import BadInput
from sitefacts.domain.lists import AMBIGUOUS_COLUMN
from sitefacts.domain.records import Attempt, Data, Held
from sitefacts.domain.retrieval import SourceFault
from sitefacts.domain.runs import Entry
from sitefacts.domain.sources import REMOVAL_WAVE, Source
from sitefacts.domain.verdicts import Extraction
from sitefacts.pipeline.core import decision_log as log
from sitefacts.pipeline.core.datasets import saved_settings
from sitefacts.pipeline.core.deployment import Progress, silent
from sitefacts.pipeline.core.job import Job
from sitefacts.pipeline.core.poison import Poison, poison_messages
from sitefacts.pipeline.core.results import Result
from sitefacts.pipeline.core.rulings import (
    Ruling,
    absence_of,
    as_wrong_product,
    doubt_of,
    rulings_on,
    values_digest,
    with_ruling,
)
from sitefacts.pipeline.core.versions import versions_of
from sitefacts.pipeline.reading.check import accept_reviewed, note_verdict, with_verdict
from sitefacts.pipeline.reading.choices import Choice, Example, Refused, reviewed
from sitefacts.pipeline.reading.doubts import why_suspicious
from sitefacts.pipeline.removal.remove import removal_writes
from sitefacts.pipeline.review import lists
from sitefacts.pipeline.review.pages import page_to_decide, save_golden_case
from sitefacts.pipeline.review.queue import Member, held_reading
from sitefacts.pipeline.review.selection import MOVED_ON, Selection
from sitefacts.pipeline.review.undo import Reopening, is_dismissed
from sitefacts.pipeline.runs.inputs import freeze
from sitefacts.pipeline.runs.plan import new_run_id, start_run
from sitefacts.pipeline.worker.replay import Replay, Replayed, Runner, described
from sitefacts.pipeline.worker.services import forget_answers
from sitefacts.pipeline.worker.store import store_result
from sitefacts.settings.dataset import Settings
from sitefacts.storage.protocols import Conflict, Write
from sitefacts.storage.rows import Stored
from sitefacts.storage.store import Store

# A golden case is one page, with no earlier record or other source to compare it to.
_FOUND_BY_COMPARISON = ("suspicious_change", "selector_unmatched", "duplicate_canonical")


class Decided(msgspec.Struct, frozen=True):
    id: str
    outcome: str  # accepted, removed, rejected, retried, reopened, undone or refused
    detail: str | None = None  # why it was refused
    values: Data = {}  # those that were chosen


@dataclasses.dataclass(frozen=True)
class Reviewer:
    store: Store
    dataset: str
    note: str | None = None  # kept in the log
    golden: Path | None = None  # a folder in which each decided page becomes a case
    dry_run: bool = False
    progress: Progress = silent
    preview_limit: int | None = None  # the most pages that a dry run reads
    run: Runner = Replay.over
    decision: str = dataclasses.field(default_factory=log.new_id)
    previews: dict[str, Replayed] = dataclasses.field(default_factory=dict)  # what a dry run would accept

    def __post_init__(self) -> None:
        if self.note and (len(self.note) > log.MAX_NOTE_LENGTH or not self.note.isprintable()):
            raise BadInput(f"A note is one line of at most {log.MAX_NOTE_LENGTH:,} characters.")

    def accept(
        self,
        selection: Selection,
        choice: Choice | None = None,
        with_first: Callable[[], list[Write]] | None = None,
    ) -> list[Decided]:
        """A typed value belongs to the first page that states it. The others give theirs from that place.

        `with_first` gives writes for the first commit, which hold only if something is accepted.
        """
        choice, has_others = choice or Choice(), len(selection.members) > 1
        by_place = has_others and choice.typed and not any(map(_is_list, selection.members))
        first, example = self._example(selection, choice) if by_place else (None, None)

        def decide(member: Member) -> Decided:
            nonlocal with_first
            if has_others and choice.picks and member.value.reason == AMBIGUOUS_COLUMN:
                raise Refused("Each list has columns of its own. Name the column, or decide it by itself.")
            own = example if example and member != first else choice
            decided = self._accept(member, own, selection.in_bulk, with_first or list)
            with_first = None
            return decided

        # That page is decided last, so that a command which is stopped and typed again starts from it too.
        order = sorted(selection.members, key=lambda member: member == first)
        return self._each(selection._replace(members=order), decide)

    def reject(self, selection: Selection, rejection: log.Rejection = "not_usable") -> list[Decided]:
        """The last good record stands, and the same doubt or failure is not asked about again."""
        return self._each(selection, lambda member: self._reject(member, rejection))

    def reopen(self, selection: Selection) -> list[Decided]:
        """Take back what was decided about each source, so that its doubt is asked again."""
        return self._each(selection, self._reopen)

    def retry(self, selection: Selection) -> tuple[list[Decided], str | None]:
        """Also gives the id of the run that asks for the sources again, which is yet to be carried out."""
        decided = self._each(selection, self._retry)
        asked = [m for m, each in zip(selection.members, decided, strict=True) if each.outcome != "refused"]
        if not asked or self.dry_run:
            return decided, None
        entries = freeze(Entry(name) for name in sorted(set(map(_fetched_as, asked))))
        run = start_run(
            self.store, self.dataset, new_run_id(self.store), trigger="review", entries=entries, refresh=True
        )
        # Only now: a message must not leave the queue before its run exists.
        for member in asked:
            self._commit([self._logged("retry", member), *self._without_message(member)])
        return decided, run.id

    def _each(self, selection: Selection, decide: Callable[[Member], Decided]) -> list[Decided]:
        self._prepare_folder()
        decided = []
        for done, member in enumerate(selection.members, 1):
            try:
                selection.check(self.store, self.dataset, member)
                decided.append(decide(member))
            except Refused as refusal:
                decided.append(Decided(member.name, "refused", str(refusal)))
            except SourceFault as fault:
                decided.append(Decided(member.name, "refused", fault.detail))
            except Conflict:
                decided.append(Decided(member.name, "refused", MOVED_ON))
            self.progress("Review", done, len(selection.members))
        return decided

    def _example(self, selection: Selection, choice: Choice) -> tuple[Member, Example]:
        """The first member on which the choice holds. If a source is named, no other may stand in for it."""
        refusals = []
        named = [each for each in selection.members if each.name in selection.named]
        for member in named or selection.members:
            source = member.value
            if isinstance(source, Source) and (held := held_reading(self.store, self.dataset, source)):
                job = self._job(source)
                try:
                    example = choice.for_other_pages(held, page_to_decide(job).shown, job.site.recipe)
                except Refused as refusal:
                    refusals.append(f"{member.name} was refused. {refusal}")
                    continue
                selection.check(self.store, self.dataset, member)
                return member, example
        raise Refused(refusals[0] if refusals else "No page was read that could state the typed values.")

    def _accept(
        self, member: Member, choice: Choice | Example, in_bulk: bool, more: Callable[[], list[Write]]
    ) -> Decided:
        if isinstance(member.value, Poison):
            raise Refused("A message has no values to accept. Retry it, or reject it.")
        stored = _open_question(member)
        source, page, job = stored.value, stored.value.page, self._job(stored.value)
        if source.reason == REMOVAL_WAVE:
            return self._remove(stored, more)
        held = held_reading(self.store, self.dataset, source)
        if held is None or page is None:
            raise Refused(f"No page was read ({source.reason}), so there is nothing to accept. Retry it.")
        if source.spec.many and isinstance(choice, Choice):
            return self._answer(stored, held, choice)
        inputs = page_to_decide(job)
        if isinstance(choice, Example):
            choice = choice.choice_on(inputs.shown, job.site.recipe)
        record, ruling = reviewed(held, choice.values(held, job.site.recipe), inputs.shown, job.site.recipe)
        times = {"retrieved_at": timestamp(page.retrieved_at), "changed_at": log.now(self.store)}
        record = replace(record, provenance=replace(record.provenance, **times))
        last_good = job.last_good()
        # Whoever answers one doubt for many pages has not seen a second doubt on one of them.
        why = why_suspicious(record, last_good, job.site.recipe)
        if why and in_bulk and held.reason != "suspicious_change":
            raise Refused(f"{why} Decide this one by itself.")
        result = accept_reviewed(job, inputs, record, last_good)
        self._keep_case(source, Extraction(outcome="accepted", data=record.data))
        ruling = replace(ruling, extractor=held.best.provenance.extractor_version, data=values_digest(record))
        values = {
            field: record.data[field]
            for field in ruling.values | differences(held.best.data, record.data)
            if field in ruling.values or record.data[field] is not None
        }
        self._settle(
            stored,
            replace(result, page=with_verdict(page, result)),
            ruling,
            self._logged("accept", stored, values=values),
            *more(),
        )
        if self.dry_run:
            self.previews[stored.name] = described(stored, result, source.reason)
        return Decided(stored.name, "accepted", values=values)

    def _answer(self, stored: Stored[Source], held: Held, choice: Choice) -> Decided:
        """The list's next reading finds the answer."""
        store, dataset, source = self.store, self.dataset, stored.value
        values, ruling = lists.answer(source, held, choice)
        kept = (
            with_ruling(store, dataset, stored.name, replace(ruling, decision=self.decision))
            if ruling
            else lists.answer_write(store, dataset, stored.name, values)
        )
        answered = store.sources(dataset).replace(stored.name, stored, replace(source, in_review=False))
        self._commit([answered, kept, self._logged("accept", stored, values=values)])
        return Decided(stored.name, "accepted", values=values)

    def _remove(self, stored: Stored[Source], more: Callable[[], list[Write]]) -> Decided:
        self._commit(
            [*removal_writes(self.store, self.dataset, stored), self._logged("accept", stored), *more()]
        )
        return Decided(stored.name, "removed")

    def _reject(self, member: Member, rejection: log.Rejection) -> Decided:
        entry = self._logged("reject", member, rejection=rejection)
        if isinstance(member.value, Poison):
            self._commit([*self._without_message(member), entry])
            return Decided(member.name, "rejected")
        stored = _open_question(member)
        source, held = stored.value, held_reading(self.store, self.dataset, stored.value)
        assert source.outcome is not None
        doubt = doubt_of(held) if held else absence_of(source) if source.reason == REMOVAL_WAVE else None
        page = replace(source.page, dismissed=True) if source.page and not source.overtaken else None
        result = Result(source.outcome, source.reason, f"A reviewer turned it down as {rejection}.", page)
        if held and held.reason not in _FOUND_BY_COMPARISON:
            outcome = "review" if held.best.data else "rejected"
            self._keep_case(source, Extraction.model_validate({"outcome": outcome, "reason": held.reason}))
        version = (
            held.best.provenance.extractor_version if held else versions_of(self._job(source).site).extractor
        )
        wrong = as_wrong_product(held.best) if held and rejection == "wrong_product" else None
        ruling = Ruling(doubt, accepted=False, extractor=version, wrong_product=wrong) if doubt else None
        self._settle(stored, result, ruling, entry)
        return Decided(member.name, "rejected")

    def _retry(self, member: Member) -> Decided:
        subject = member.value
        source = self.store.sources(self.dataset).value(_source_id(member)) if _source_id(member) else None
        if source is None or source.retired:
            raise Refused("It names no source that could be asked for. Reject it once its cause is fixed.")
        if isinstance(subject, Source) and not subject.in_review and subject.reason is None:
            raise Refused("It is not in review.")
        job = self._job(source)
        if job.site.recipe.model and source.outcome == "review" and not self.dry_run:
            forget_answers(job)
        return Decided(member.name, "retried")

    def _reopen(self, member: Member) -> Decided:
        stored = _idle(member)
        if not rulings_on(self.store, self.dataset, stored.name) and not is_dismissed(stored.value):
            raise Refused("No decision stands on it.")
        reopening = Reopening(
            self.store, self.dataset, self._settings, self.dry_run, decision=self.decision, note=self.note
        )
        list(self.run(reopening, [stored]))
        return Decided(stored.name, "reopened")

    def _settle(self, stored: Stored[Source], result: Result, ruling: Ruling | None, *writes: Write) -> None:
        store, dataset, job = self.store, self.dataset, self._job(stored.value)
        if page := result.page:
            job.attempt.final_url, job.attempt.content_hash = page.url, page.content_hash
            note_verdict(job, page)
        if ruling:
            writes += (with_ruling(store, dataset, stored.name, replace(ruling, decision=self.decision)),)
        if not self.dry_run:
            store_result(
                job,
                stored,
                sources.preempt(stored.value),
                replace(result, origin="review", decision=self.decision),
                *writes,
            )

    def _logged(
        self,
        action: log.Action,
        member: Member,
        values: Data | None = None,
        rejection: log.Rejection | None = None,
    ) -> Write:
        subject = member.value
        attempt = subject.attempts if isinstance(subject, Poison) else subject.settled
        about = subject.host, member.name, attempt, subject.reason
        decision = log.Decision(
            log.now(self.store), action, *about, values or {}, rejection, self.note, self.decision
        )
        if isinstance(subject, Poison) and action == "reject":
            decision = replace(decision, message=subject)
        return log.logged(self.store, self.dataset, decision)

    def _without_message(self, member: Member) -> list[Write]:
        return [poison_messages(self.store).delete(member.name)] if isinstance(member.value, Poison) else []

    def _commit(self, writes: list[Write]) -> None:
        if not self.dry_run:
            self.store.table.commit(writes)

    def _prepare_folder(self) -> None:
        try:
            if self.golden and not self.dry_run:
                self.golden.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise BadInput(f"{self.golden} cannot be made: {error.strerror}.") from error

    def _keep_case(self, source: Source, expected: Extraction) -> None:
        if self.golden and (source.spec.many or source.spec.listed_by):
            raise Refused("A golden case is a page with one record, so a list cannot be one.")
        if self.golden and not self.dry_run:
            save_golden_case(self.golden, self._job(source), expected)

    def _job(self, source: Source) -> Job:
        attempt = Attempt(self.store.clock.now())
        return Job(self.store, self.dataset, self._settings, source, attempt, dry_run=self.dry_run)

    @cached_property
    def _settings(self) -> Settings:
        return saved_settings(self.store, self.dataset)


def _source_id(member: Member) -> str:
    return (member.value.source_id or "") if isinstance(member.value, Poison) else member.name


def _fetched_as(member: Member) -> str:
    """An item is asked for again through its list."""
    return (member.value.spec.listed_by if isinstance(member.value, Source) else None) or _source_id(member)


def _is_list(member: Member) -> bool:
    return isinstance(member.value, Source) and member.value.spec.many


def _idle(member: Member) -> Stored[Source]:
    source = member.value
    if isinstance(source, Poison):
        raise Refused("It is a message, not a source.")
    if source.phase != "idle":
        raise Refused("A newer fetch is on its way. Decide once it has ended.")
    return Stored(member.name, member.etag, source)


def _open_question(member: Member) -> Stored[Source]:
    """A doubt that was turned down may still be accepted by its source's id."""
    stored = _idle(member)
    if not stored.value.in_review and stored.value.outcome != "review":
        raise Refused("It is not in review.")
    return stored
