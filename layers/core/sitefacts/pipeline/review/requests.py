"""A reviewer's whole request: the decisions, the rule that they teach, and the work they leave."""

from collections.abc import Iterable

import msgspec

from sitefacts.domain.errors import BadInput
from sitefacts.pipeline.core.decision_log import Rejection
from sitefacts.pipeline.reading.choices import Choice
from sitefacts.pipeline.review import site_rules
from sitefacts.pipeline.review.decisions import Decided, Reviewer
from sitefacts.pipeline.review.selection import Selection
from sitefacts.pipeline.worker.replay import Replayed


class Committed(msgspec.Struct, frozen=True):
    """What a request did at once, and the slow work that is left."""

    decided: list[Decided]
    host: str | None = None
    rule: site_rules.Rule = {}  # remembered or withdrawn for that host
    replay: Iterable[Replayed] = ()  # iterating it reads the host's pages under its new rules
    run_id: str | None = None  # yet to be carried out


def accept(
    reviewer: Reviewer,
    selection: Selection,
    choice: Choice,
    remember: site_rules.Rule | None = None,
    most: int | None = None,
) -> Committed:
    """`remember` holds a locale or a currency, or is empty to trust the choice. A preview may try `most`."""
    store, dataset = reviewer.store, reviewer.dataset
    # First, so that a rule which does not hold leaves everything undecided.
    learned = (
        None if remember is None else site_rules.derive_rule(store, dataset, selection, choice, remember)
    )
    tried = selection._replace(members=selection.members[:most])
    decided = _unless_all_refused(reviewer.accept(tried, choice), selection)
    if learned is None:
        return Committed(decided)
    host, rule = learned
    return Committed(
        decided, host, rule, site_rules.remember(store, dataset, host, rule, dry_run=reviewer.dry_run)
    )


def reject(reviewer: Reviewer, selection: Selection, rejection: Rejection) -> Committed:
    return Committed(_unless_all_refused(reviewer.reject(selection, rejection), selection))


def retry(reviewer: Reviewer, selection: Selection) -> Committed:
    decided, run_id = reviewer.retry(selection)
    return Committed(_unless_all_refused(decided, selection), run_id=run_id)


def reopen(reviewer: Reviewer, selection: Selection) -> Committed:
    return Committed(_unless_all_refused(reviewer.reopen(selection), selection))


def forget(reviewer: Reviewer, host: str, names: list[str]) -> Committed:
    store, dataset = reviewer.store, reviewer.dataset
    known = site_rules.remembered(store, dataset).get(host, {})
    replay = site_rules.forget(store, dataset, host, names, dry_run=reviewer.dry_run)
    return Committed([], host, {name: known[name] for name in names or known}, replay)


def _unless_all_refused(decided: list[Decided], selection: Selection) -> list[Decided]:
    """If nothing was decided, nothing has changed, which is an error."""
    refused = [each for each in decided if each.outcome == "refused"]
    if len(refused) == len(selection.members):
        others = f" The other {len(refused) - 1:,} were refused too." if len(refused) > 1 else ""
        raise BadInput(f"{refused[0].id} was refused. {refused[0].detail}{others}")
    return decided
