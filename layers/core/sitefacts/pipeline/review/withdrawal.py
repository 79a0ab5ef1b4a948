"""Which of a source's past records stood only because of a decision, and which is the last good one."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from sitefacts.domain.comparison import news
from sitefacts.domain.records import Record, Span
from sitefacts.domain.sources import ACCEPTED
from sitefacts.pipeline.core.records import Observed
from sitefacts.pipeline.core.results import Result


class Stretch(NamedTuple):
    """Observations in a row that say the same on the same grounds. The last stands for them all."""

    first: Observed
    last: Observed

    @property
    def record(self) -> Record:
        return self.last.record

    @property
    def span(self) -> Span:
        return self.first.name, self.last.name


def stretches(history: list[Observed]) -> list[Stretch]:
    """Of the observations that are readings of a page."""
    found: list[Stretch] = []
    previous = None
    for each in history:
        if each.observation.outcome in ACCEPTED:
            goes_on = found and found[-1].last is previous and each.observation.origin == "fetch"
            if goes_on and _grounds(found[-1].record) == _grounds(each.record):
                found[-1] = found[-1]._replace(last=each)
            else:
                found.append(Stretch(each, each))
        previous = each
    return found


def _grounds(record: Record) -> tuple[object, ...]:
    return record.data, record.quality, record.subject, record.provenance.extractor_version


# Reads a stretch's page, and checks it against an earlier stretch's record. None if it cannot be read.
Recheck = Callable[[Stretch, Stretch | None], Result | None]


class Withdrawal(NamedTuple):
    """What is known of the decision that is taken back."""

    has_made: Callable[[Stretch], bool]  # itself
    had_a_say: Callable[[Stretch], bool]  # by its rule
    was_withdrawn: Callable[[Stretch], bool]  # by another correction
    without: Recheck
    with_it: Recheck

    def dependent(self, history: list[Stretch]) -> Iterator[Stretch]:
        """Oldest first. A record that passed only against a withdrawn one is withdrawn too."""
        last_good = previous = None
        has_begun = follows_withdrawn = False
        for stretch in history:
            # A ruling answers the same doubt on later pages, which then count as reviewed.
            may_be_ruled = has_begun and stretch.record.quality.evidence_check == "reviewed"
            if self.has_made(stretch):
                has_begun = is_dependent = True
            elif stretch.first.observation.origin == "review":
                is_dependent = False  # a person has accepted it, in another decision
            elif follows_withdrawn or may_be_ruled or self.had_a_say(stretch):
                is_dependent = not self._stands(stretch, last_good, previous)
            else:
                is_dependent = False
            if is_dependent:
                yield stretch
            if is_dependent or not self.was_withdrawn(stretch):
                previous, follows_withdrawn = stretch, is_dependent
                last_good = last_good if is_dependent else stretch

    def _stands(self, stretch: Stretch, last_good: Stretch | None, previous: Stretch | None) -> bool:
        without = self.without(stretch, last_good)
        if without is None:
            return False
        if without.record and not news(stretch.record, without.record):
            return True
        # The schema or extractor may have changed since, so a second reading shows what the decision did.
        with_it = self.with_it(stretch, previous)
        if with_it is None:
            return False
        if without.record and with_it.record:
            return not news(with_it.record, without.record)
        return previous is last_good and (without.reason, without.detail) == (with_it.reason, with_it.detail)
