"""Deciding about a whole list: which column holds a field, or that it has really changed so much."""

import dataclasses
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from sitefacts.domain.clock import timestamp
from sitefacts.domain.lists import AMBIGUOUS_COLUMN, LIST_QUESTIONS
from sitefacts.domain.records import Data, Held, Withdrawn
from sitefacts.domain.runs import Entry
from sitefacts.domain.sources import ACCEPTED, Source
from sitefacts.pipeline.core import decision_log as log
from sitefacts.pipeline.core.datasets import saved_settings
from sitefacts.pipeline.core.decision_log import Decision
from sitefacts.pipeline.core.items import items_of
from sitefacts.pipeline.core.records import Observed
from sitefacts.pipeline.core.rulings import Ruling, doubt_of, rulings_on
from sitefacts.pipeline.lists.holds import since_last_reading
from sitefacts.pipeline.reading.choices import ANY_FIELD, Choice, Refused, picked
from sitefacts.pipeline.review.corrections import Correction, Reversal
from sitefacts.pipeline.review.withdrawal import Stretch, stretches
from sitefacts.pipeline.runs.inputs import freeze
from sitefacts.pipeline.runs.plan import new_run_id, start_run
from sitefacts.pipeline.worker.replay import Readings, Replayed
from sitefacts.storage.protocols import Write
from sitefacts.storage.store import Store

_SIZE_BEFORE = "items_before"


def answer(source: Source, held: Held, choice: Choice) -> tuple[Data, Ruling | None]:
    """What the reviewer has said, for the log, and the ruling that the list's next reading will find."""
    if held.reason == AMBIGUOUS_COLUMN:
        return _columns(held, choice), None
    if choice.picks or choice.typed:
        raise Refused("It has no values to choose. Accept it as it now is, or reject it.")
    assert source.listing is not None
    ruling = Ruling(doubt_of(held), accepted=True, grounds=since_last_reading(source))
    return {_SIZE_BEFORE: source.listing.size}, ruling


def _columns(held: Held, choice: Choice) -> Data:
    [(field, rivals)] = held.candidates.items()
    names = [rival["value"] for rival in rivals]
    if others := (choice.typed.keys() | choice.picks.keys()) - {field, ANY_FIELD}:
        raise Refused(f"It asks about {field}, not {min(others)}. Name other columns in sitefacts.toml.")
    if field not in choice.typed and (pick := choice.picks.get(field, choice.picks.get(ANY_FIELD))):
        return {field: pick if pick in names else picked(field, rivals, pick)}
    typed = choice.typed.get(field, "").strip()
    alike = [typed] if typed in names else [name for name in names if name.casefold() == typed.casefold()]
    if len(alike) != 1:
        raise Refused(f"Say which column holds {field}: {', '.join(map(repr, names))}.")
    return {field: alike[0]}


def answer_write(store: Store, dataset: str, list_id: str, columns: Data) -> Write:
    """Amend what reviewers have said of a list's columns. An empty name withdraws its answer."""
    row = store.dataset(dataset)
    merged = {field: name for field, name in (row.value.columns.get(list_id, {}) | columns).items() if name}
    answers = {name: each for name, each in (row.value.columns | {list_id: merged}).items() if each}
    return store.datasets().replace(dataset, row, replace(row.value, columns=answers))


def is_answer(decided: Decision) -> bool:
    return decided.action == "accept" and decided.reason in LIST_QUESTIONS


def without_answer(store: Store, dataset: str, reversal: Reversal, decided: Decision) -> Reversal:
    """The list as other decisions have left it."""
    source = reversal.source
    if decided.reason != AMBIGUOUS_COLUMN:
        size = decided.values.get(_SIZE_BEFORE)
        return reversal._replace(
            source=replace(source, listing=source.listing and replace(source.listing, size=size))
        )
    columns: Data = {}
    for each in (row.value for row in log.newest_first(store, dataset)):
        is_other = each.id == decided.id and each.decision != decided.decision and not each.undone_by
        if is_other and is_answer(each) and each.reason == AMBIGUOUS_COLUMN:
            columns = each.values | columns
    restored = {field: columns.get(field, "") for field in decided.values}
    reversal.writes.append(answer_write(store, dataset, source.spec.id, restored))
    return reversal


def read_again(store: Store, dataset: str, list_ids: Iterable[str]) -> str | None:
    """Start a run for the lists. Gives its id, unless there are none."""
    entries = freeze(Entry(name) for name in sorted(set(list_ids)))
    if not entries.count:
        return None
    return start_run(store, dataset, new_run_id(store), trigger="review", entries=entries, refresh=True).id


def withdraw_items(
    store: Store, dataset: str, decided: Decision, undo: str, *, dry_run: bool
) -> Iterator[Replayed]:
    """Take back all that a list's readings have made of its items since an answer let it be read.

    Gives those whose values go back.
    """
    assert decided.id is not None
    withdrawal = _ItemWithdrawal(
        store,
        dataset,
        saved_settings(store, dataset),
        dry_run,
        decision=undo,
        undoes=decided.decision,
        decided=decided,
    )
    return (each for each in withdrawal.over(items_of(store, dataset, decided.id)) if each.differences)


@dataclasses.dataclass(frozen=True)
class _ItemWithdrawal(Correction):
    decided: Decision | None = None

    def reversal(self, source: Source, history: list[Observed]) -> Reversal | None:
        assert self.decided is not None
        if source.retired or source.page is None or not self._is_since(source.last_attempt_at or 0):
            return None
        has_new_record = any(self._is_since(each.first.observation.at) for each in stretches(history))
        if source.outcome in ACCEPTED and not has_new_record:
            return None
        unread = replace(
            source,
            page=None,
            outcome="failed",
            reason=self.decided.reason,
            in_review=False,
            gone_since=None,
            removed=False,
        )
        held = self.store.held(self.dataset).delete(source.spec.id)
        return Reversal(unread, rulings_on(self.store, self.dataset, source.spec.id), [held])

    def _withdrawn(
        self, reversal: Reversal, past: list[Stretch], before: Withdrawn, readings: Readings
    ) -> Withdrawn:
        spans = [each.span for each in past if self._is_since(each.first.observation.at)]
        return before | {self.decision: spans} if spans else before

    def _is_unread(self, source: Source) -> bool:
        return False  # the run that follows reads the list

    def _is_since(self, moment: float) -> bool:
        return self.decided is not None and timestamp(moment) >= self.decided.at
