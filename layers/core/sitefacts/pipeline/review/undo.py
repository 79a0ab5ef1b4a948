"""Taking back one decision, or all the decisions on one source."""

import dataclasses

from msgspec.structs import replace

from sitefacts.domain.clock import timestamp
from sitefacts.domain.errors import BadInput
from sitefacts.domain.sources import REMOVAL_WAVE, Source
from sitefacts.pipeline.core import decision_log as log
from sitefacts.pipeline.core.decision_log import Decision
from sitefacts.pipeline.core.records import Observed
from sitefacts.pipeline.core.rulings import Ruling, in_force, rulings, rulings_write
from sitefacts.pipeline.removal.remove import hold_for_review
from sitefacts.pipeline.review.corrections import Correction, Reversal
from sitefacts.pipeline.review.lists import is_answer, without_answer
from sitefacts.storage.rows import Stored
from sitefacts.storage.store import Store, attempt_name


def undo_request(decision: str) -> tuple[str, str]:
    """What names an undo until it has ended, whether or not its decision was named."""
    return "undo", decision


def find_decision(store: Store, dataset: str, name: str | None) -> list[Stored[Decision]]:
    """The rows of a decision that can be taken back, by default the latest. Raises BadInput for any other."""
    name = _latest(store, dataset) if name is None else name
    rows = [row for row in log.newest_first(store, dataset) if row.value.decision == name]
    if not rows:
        raise BadInput(f"No decision is called {name!r}. See `sitefacts review log`.")
    if obstacle := rows[0].value.obstacle:
        raise BadInput(obstacle)
    if all(row.value.undone_by for row in rows) and not log.is_pending(store, dataset, undo_request(name)):
        raise BadInput(f"{name} has been taken back already, by {rows[0].value.undone_by}.")
    return rows


def _latest(store: Store, dataset: str) -> str:
    """One whose undo was stopped still counts, so that typing it again takes back no second decision."""
    ended: set[str] = set()
    passed_over = None
    for each in (row.value for row in log.newest_first(store, dataset)):
        if each.action == "undo" or (each.undone_by and each.decision in ended):
            continue
        if each.undone_by and not log.is_pending(store, dataset, undo_request(each.decision)):
            ended.add(each.decision)
        elif each.obstacle:
            passed_over = passed_over or each.obstacle
        elif passed_over:
            raise BadInput(f"{passed_over} For the decision before it: sitefacts review undo {each.decision}")
        elif each.is_of_format_1:
            raise BadInput(
                "The latest decision is from an earlier release, which did not log what was decided together."
                f" Take back its lines in the log one by one: sitefacts review undo {each.decision}"
            )
        else:
            return each.decision
    raise BadInput(passed_over or "There is no decision to take back.")


@dataclasses.dataclass(frozen=True)
class Undoing(Correction):
    rows: dict[str, list[str]] = dataclasses.field(default_factory=dict)  # of the log, by source
    note: str | None = None

    def reversal(self, source: Source, history: list[Observed]) -> Reversal | None:
        store, dataset, source_id = self.store, self.dataset, source.spec.id
        rows = log.standing(store, dataset, self.rows.get(source_id, []))
        if not rows:
            return None
        reversal = Reversal(source, rulings(store, dataset).value(source_id) or [], [])
        for row in rows:
            reversal.writes.extend(log.undone(store, dataset, row, self.decision, self.note))
            reversal = self._without(reversal, row.value)
        reversal.writes.append(rulings_write(store, dataset, source_id, reversal.rulings))
        return reversal

    def _without(self, reversal: Reversal, decided: Decision) -> Reversal:
        source, attempt = reversal.source, decided.attempt or 0
        is_as_then = decided.reason is not None and source.reason == decided.reason
        if decided.action == "reopen":
            back = [
                replace(r, reopened_by=None) if r.reopened_by == self.undoes else r for r in reversal.rulings
            ]
            return reversal._replace(
                rulings=back, source=replace(source, in_review=source.in_review and not is_as_then)
            )
        reversal = reversal._replace(rulings=[each for each in reversal.rulings if not _gave(decided, each)])
        if is_answer(decided):
            return without_answer(self.store, self.dataset, reversal, decided)
        if decided.reason == REMOVAL_WAVE:
            is_still_gone = source.gone_since is not None and timestamp(source.gone_since) < decided.at
            if source.retired or not is_still_gone:
                return reversal
            source, hold = hold_for_review(
                self.store, self.dataset, replace(source, removed=False, outcome="gone")
            )
            reversal.writes.append(hold)
        elif decided.action == "accept":
            return reversal._replace(accepted=reversal.accepted | {attempt + 1})
        elif is_as_then and source.outcome == "failed" and not source.removed:
            source = replace(source, in_review=True)
        else:
            return reversal
        asked_about = self.store.attempts(self.dataset, source.spec.id).value(attempt_name(attempt))
        return reversal._replace(source=source, attempt=asked_about)


def _gave(decided: Decision, ruling: Ruling) -> bool:
    if ruling.decision or not decided.is_of_format_1:
        return ruling.decision == decided.decision
    return ruling.accepted == (decided.action == "accept") and ruling.values == decided.values


def is_dismissed(source: Source) -> bool:
    """Whether a reviewer has taken its failure, or its removal, out of the queue."""
    return not source.in_review and (source.outcome == "failed" or source.reason == REMOVAL_WAVE)


@dataclasses.dataclass(frozen=True)
class Reopening(Correction):
    """Sets a source's rulings aside. If the latest accepted a reading, that is taken back too."""

    note: str | None = None

    def reversal(self, source: Source, history: list[Observed]) -> Reversal | None:
        store, dataset, source_id = self.store, self.dataset, source.spec.id
        given, dismissed = rulings(store, dataset).value(source_id) or [], is_dismissed(source)
        standing = in_force(given)
        if not standing and not dismissed:
            return None
        reviewed = [each.observation.generation for each in history if each.observation.origin == "review"]
        set_aside = [replace(each, reopened_by=each.reopened_by or self.decision) for each in given]
        about = source.host, source_id, source.settled, source.reason if dismissed else None
        entry = Decision(log.now(store), "reopen", *about, note=self.note, decision=self.decision)
        return Reversal(
            replace(source, in_review=source.in_review or dismissed),
            set_aside,
            [rulings_write(store, dataset, source_id, set_aside), log.logged(store, dataset, entry)],
            frozenset(reviewed[-1:] if standing and standing[0].accepted and not dismissed else ()),
            store.attempts(dataset, source_id).value(attempt_name(source.settled)),
        )
