"""The hosts that fail, drift or need review, and which of those an alert has yet to hear of."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import islice
from typing import Literal

from sitefacts.domain.digests import digest
from sitefacts.domain.lists import LIST_QUESTIONS
from sitefacts.domain.sources import REMOVAL_WAVE, Source
from sitefacts.domain.standings import Standing, standing_of
from sitefacts.domain.wording import counted
from sitefacts.pipeline.core.alert_queue import Problem, Told
from sitefacts.pipeline.reporting.change_filter import ChangeFilter
from sitefacts.pipeline.reporting.drift import current_drift
from sitefacts.storage.counts.reading import SourceCounts
from sitefacts.storage.store import Store

_MOST_READ = 2000  # sources; the others are known only by their counts
_MOST_KEPT = 3000  # hosts, so that what an alert has been told fits in its row
_SPREAD = 5  # a problem that has spread to so many times as many sources is told again
_MARK_LENGTH = 6

_Kind = Literal["failing", "review"]


@dataclass
class _Trouble:
    reasons: Counter[str] = field(default_factory=Counter)
    sample: list[Source] = field(default_factory=list)


class Troubles:
    """How the dataset's hosts stand now."""

    def __init__(self, store: Store, dataset: str) -> None:
        self._troubles: dict[tuple[str, _Kind], _Trouble] = defaultdict(_Trouble)
        counts = SourceCounts(store, dataset)
        for host, standings in counts.neediest_hosts(min(counts.ailing_hosts, _MOST_KEPT)).items():
            for standing, count in standings.items():
                if kind := _kind(standing):
                    self._troubles[host, kind].reasons[standing.reason] += count
        for _, row in islice(counts.sources(lambda standing: bool(_kind(standing))), _MOST_READ):
            if (kind := _kind(standing_of(row.value))) and (row.value.host, kind) in self._troubles:
                self._note(row.value, kind)
        self._drift = current_drift(store, dataset, _MOST_KEPT)

    def _note(self, source: Source, kind: _Kind) -> None:
        trouble = self._troubles[source.host, kind]
        if (source.spec.listed_by or source.spec.folder) and source.reason == "not_found":
            trouble.reasons -= Counter(["not_found"])  # leaving a list or a folder is no fault
        else:
            trouble.sample.append(source)

    def news(self, wanted: ChangeFilter, before: dict[str, Told]) -> tuple[list[Problem], dict[str, Told]]:
        """The new problems, largest first, and what the alert then knows. What has passed is forgotten."""
        problems, told = [], {}
        for (host, kind), trouble in sorted(self._troubles.items())[:_MOST_KEPT]:
            reasons, sample = _wanted_part(host, trouble, wanted)
            if not reasons:
                continue
            key, count = _mark(host, kind), reasons.total()
            marks = {_mark(reason): reason for reason, _ in reasons.most_common()}
            if kind == "review":
                marks |= {_mark(source.spec.id): source.reason or "" for source in sample}
            known = before.get(key, Told(0, []))
            new = [reason for mark, reason in marks.items() if mark not in known.marks]
            # The same sources that fail in another way are the same problem.
            is_new = new and (kind == "review" or count > known.sources)
            if is_new or count >= _SPREAD * known.sources:
                problems.append(_problem(host, kind, new[0] if new else next(iter(marks.values())), reasons))
                told[key] = Told(count, list(marks))
            else:
                told[key] = Told(min(count, known.sources), list(marks))
        for drift in self._drift[:_MOST_KEPT]:
            if wanted.allows_host(drift.host):
                told[key := _mark(drift.host, drift.kind, drift.name)] = Told(drift.pages, [])
                if key not in before:
                    reason = f"null_{drift.name}" if drift.kind == "null" else drift.name
                    problems.append(Problem(drift.host, "drift", reason, drift.pages, drift.sentence))
        return sorted(problems, key=lambda each: -each.sources), told


def _kind(standing: Standing) -> _Kind | None:
    if not standing.has_problem or standing.reason == "source_changed":
        return None
    if standing.outcome == "review" or standing.reason == REMOVAL_WAVE:
        return "review" if standing.in_review else None  # a reviewer has turned it down
    return None if standing.reason in LIST_QUESTIONS else "failing"  # an item waits for its list's answer


def _wanted_part(host: str, trouble: _Trouble, wanted: ChangeFilter) -> tuple[Counter[str], list[Source]]:
    if not wanted.allows_host(host):
        return Counter(), []
    sample = list(filter(wanted.allows_source, trouble.sample))
    if len(sample) == len(trouble.sample):
        return trouble.reasons, sample
    return Counter(source.reason or "" for source in sample), sample


def _problem(host: str, kind: _Kind, reason: str, reasons: Counter[str]) -> Problem:
    count, each = reasons.total(), ", ".join(f"{n:,} {name}" for name, n in reasons.most_common())
    state = "failing" if kind == "failing" else "waiting for review"
    why = each if len(reasons) > 1 else reason
    return Problem(host, kind, reason, count, f"{host}: {counted(count, 'source')} {state} ({why}).")


def _mark(*parts: str) -> str:
    return digest(*parts)[: _MARK_LENGTH * len(parts)]
