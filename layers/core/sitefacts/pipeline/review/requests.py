"""A reviewer's whole request: the decisions, their rule, and the work they leave.

A request that was stopped goes on under the same id when it is made again.
"""

import dataclasses
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice

import msgspec

from sitefacts.domain.errors import BadInput
from sitefacts.domain.sources import REMOVAL_WAVE
from sitefacts.pipeline.core import decision_log as log
from sitefacts.pipeline.core.datasets import revoke_outdated_work, saved_settings
from sitefacts.pipeline.core.decision_log import Decision, Pending, Rejection
from sitefacts.pipeline.core.learned import Rule
from sitefacts.pipeline.core.poison import poison_messages
from sitefacts.pipeline.reading.choices import Choice
from sitefacts.pipeline.removal.items import follow_lists
from sitefacts.pipeline.review import lists, site_rules
from sitefacts.pipeline.review.corrections import Correction
from sitefacts.pipeline.review.decisions import Decided, Reviewer
from sitefacts.pipeline.review.selection import Selection, Wanted, check_host, select
from sitefacts.pipeline.review.undo import Undoing, find_decision, undo_request
from sitefacts.pipeline.worker.replay import Replay, Replayed
from sitefacts.storage.protocols import Write
from sitefacts.storage.rows import Stored, retrying

_OUTCOMES = {"accept": "accepted", "reject": "rejected", "reopen": "reopened"}


class Committed(msgspec.Struct, frozen=True):
    """What a request did at once, and the slow work that is left."""

    decision: str
    decided: list[Decided]
    host: str | None = None
    rule: Rule = {}  # remembered or withdrawn for that host, or taken back
    replay: Iterable[Replayed] = ()  # iterating it reads the host's pages under its new rules
    run_id: str | None = None  # yet to be carried out
    undoes: str | None = None
    end: list[Write] = []  # to commit once all of it is done


def accept(reviewer: Reviewer, wanted: Wanted, choice: Choice, remember: Rule | None = None) -> Committed:
    """`remember` holds a locale or a currency, or is empty to trust the choice."""
    if remember is None:
        committed = _decide(reviewer, wanted, ("accept", choice), partial(Reviewer.accept, choice=choice))
        return committed if reviewer.dry_run else _after_accepting(reviewer, committed)
    store, dataset = reviewer.store, reviewer.dataset
    request = "remember", wanted.names, choice, remember
    with _pending(reviewer, request) as (reviewer, pending):
        selection = select(store, dataset, wanted, pending.done)
        if learned := next((each for each in pending.done if each.action == "remember"), None):
            host, rule, with_first = learned.host, learned.values, None
        else:
            host, rule = site_rules.derive_rule(store, dataset, selection, choice, remember, reviewer.run)
            # The rule's replay would accept what the decision leaves out as unseen.
            selection.check_all(store, dataset)
            if not reviewer.dry_run:
                check_host(store, dataset, host, selection)
            with_first = partial(_rule_writes, reviewer, "remember", host, rule)
        tried = selection._replace(members=selection.members[: reviewer.preview_limit])
        decided = _with_earlier(
            pending, [] if pending.is_decided else reviewer.accept(tried, choice, with_first)
        )
    if not reviewer.dry_run:
        log.note_decided(store, dataset, request)
    replay = _over_host(reviewer, Replay, host, rule)
    if reviewer.dry_run:
        # Nothing is stored, so the replay does not know what the decision has accepted.
        accepted = {each.id: reviewer.previews[each.id] for each in decided if each.id in reviewer.previews}
        replay = (accepted.get(each.id, each) for each in replay)
    return Committed(pending.id, decided, host, rule, replay, end=pending.end)


def _after_accepting(reviewer: Reviewer, committed: Committed) -> Committed:
    """A list that was answered is read at once, and one that was removed takes its items along."""
    store, dataset = reviewer.store, reviewer.dataset
    follow_lists(store, dataset)
    accepted = [each.id for each in committed.decided if each.outcome == "accepted"]
    known = store.sources(dataset).get_many(list(store.lists(dataset).get_many(accepted)))
    answered = (name for name, row in known.items() if row.value.spec.many)
    return msgspec.structs.replace(committed, run_id=lists.read_again(store, dataset, answered))


def reject(reviewer: Reviewer, wanted: Wanted, rejection: Rejection) -> Committed:
    return _decide(reviewer, wanted, ("reject", rejection), partial(Reviewer.reject, rejection=rejection))


def reopen(reviewer: Reviewer, wanted: Wanted) -> Committed:
    return _decide(reviewer, wanted, "reopen", Reviewer.reopen)


def retry(reviewer: Reviewer, wanted: Wanted) -> Committed:
    decided, run_id = reviewer.retry(select(reviewer.store, reviewer.dataset, wanted))
    return Committed(reviewer.decision, _unless_all_refused(decided), run_id=run_id)


def forget(reviewer: Reviewer, host: str, names: list[str], seen_at: float | None) -> Committed:
    """Withdraw some of a host's rules, or all, and take back what they have made of its records."""
    store, dataset = reviewer.store, reviewer.dataset
    known = site_rules.remembered(store, dataset).get(host, {})
    unknown = [name for name in names if name not in known] if known else ["rule"]
    with _pending(reviewer, ("forget", host, names), only_if_latest=not unknown) as (reviewer, pending):
        if unknown and not pending.done:
            raise BadInput(f"No {unknown[0]} is remembered for {host}. See `sitefacts review rules`.")
        rule = pending.done[0].values if pending.done else {name: known[name] for name in names or known}
        if not pending.done and not reviewer.dry_run:
            check_host(store, dataset, host, Selection([], seen_at=seen_at))
            retrying(lambda: store.table.commit(_rule_writes(reviewer, "forget", host, rule)))
    correction = partial(Correction, decision=pending.id, host=host, rule=rule)
    replay = _over_host(reviewer, correction, host, dict.fromkeys(rule, ""))
    return Committed(pending.id, [], host, rule, replay, end=pending.end)


def undo(reviewer: Reviewer, name: str | None) -> Committed:
    """First the rule, so that nothing is read under it again; then the sources; then the rest of the host."""
    store, dataset = reviewer.store, reviewer.dataset
    rows = find_decision(store, dataset, name)
    undoes, ruled = rows[0].value.decision, next((row for row in rows if row.value.id is None), None)
    named = store.sources(dataset).get_many(list({row.value.id for row in rows if row.value.id}))
    sources = dict(sorted(named.items()))
    messages = [row for row in rows if row.value.id and row.value.id not in sources]
    if messages and messages[0].value.is_of_format_1:
        raise BadInput(
            f"{undoes} is from an earlier release, which did not keep the message that it rejected."
        )
    with _pending(reviewer, undo_request(undoes), only_if_latest=False) as (reviewer, pending):
        host, rule = (ruled.value.host, ruled.value.values) if ruled else (None, {})
        change = site_rules.rule_without(store, dataset, ruled.value) if ruled else {}
        for row in filter(None, [ruled, *messages]):
            if not reviewer.dry_run:
                retrying(partial(_undo_row, reviewer, row, change))
    by_source: dict[str, list[str]] = {}
    for row in rows:
        by_source.setdefault(row.value.id or "", []).append(row.name)
    withdrawn = {name: value for name, value in rule.items() if change[name] != value}
    correction = partial(
        Undoing,
        decision=pending.id,
        undoes=undoes,
        host=host,
        rule=withdrawn,
        rows=by_source,
        note=reviewer.note,
    )
    rest = _over_host(reviewer, correction, host, change, but=set(sources)) if host else ()
    settings = (
        site_rules.settings_with(store, dataset, host, change) if host else saved_settings(store, dataset)
    )
    replayed = []
    for each in reviewer.run(correction(store, dataset, settings, reviewer.dry_run), sources.values()):
        replayed.append(each)
        reviewer.progress("Undo", len(replayed), len(sources))
    answers = [row.value for row in rows if lists.is_answer(row.value)]
    for answer in answers:
        replayed = [each for each in replayed if each.id != answer.id]  # its items tell what has changed
        replayed += lists.withdraw_items(store, dataset, answer, pending.id, dry_run=reviewer.dry_run)
    run_id = None
    if not reviewer.dry_run:
        follow_lists(store, dataset)
        run_id = lists.read_again(
            store, dataset, (each.id for each in answers if each.id)
        )  # which asks again
    purged = "It has been purged, so it has nothing to go back to."
    decided = [Decided(name, "undone", purged if row.value.purged else None) for name, row in sources.items()]
    decided += [Decided(row.value.id or "", "undone") for row in messages]
    replay = chain((each for each in replayed if each.outcome != "skipped"), rest)
    return Committed(pending.id, decided, host, rule, replay, run_id, undoes=undoes, end=pending.end)


def _undo_row(reviewer: Reviewer, row: Stored[Decision], change: Rule) -> None:
    """Of a rule, or of a message."""
    store, dataset, old = reviewer.store, reviewer.dataset, row.value
    for latest in log.standing(store, dataset, [row.name]):
        writes = log.undone(store, dataset, latest, reviewer.decision, reviewer.note)
        if old.id is None:
            writes.append(site_rules.rule_write(store, dataset, old.host, change))
        elif old.message:
            writes.append(poison_messages(store).put(old.id, old.message))
        store.table.commit(writes)


def _decide(
    reviewer: Reviewer, wanted: Wanted, how: object, decide: Callable[[Reviewer, Selection], list[Decided]]
) -> Committed:
    with _pending(reviewer, (how, wanted.names)) as (reviewer, pending):
        selection = select(reviewer.store, reviewer.dataset, wanted, pending.done)
        decided = _with_earlier(pending, decide(reviewer, selection))
    if pending.end:
        reviewer.store.table.commit(pending.end)
    return Committed(pending.id, decided)


@contextmanager
def _pending(
    reviewer: Reviewer, request: object, *, only_if_latest: bool = True
) -> Iterator[tuple[Reviewer, Pending]]:
    """The reviewer under the request's id. A new request that is refused leaves nothing behind."""
    if reviewer.dry_run:
        yield reviewer, Pending(reviewer.decision, [], [])
        return
    pending = log.begin(reviewer.store, reviewer.dataset, request, only_if_latest=only_if_latest)
    try:
        yield dataclasses.replace(reviewer, decision=pending.id), pending
    except BadInput:
        if not pending.done:
            reviewer.store.table.commit(pending.end)
        raise


def _rule_writes(reviewer: Reviewer, action: log.Action, host: str, rule: Rule) -> list[Write]:
    store, dataset = reviewer.store, reviewer.dataset
    entry = Decision(log.now(store), action, host, values=rule, decision=reviewer.decision)
    change = rule if action == "remember" else dict.fromkeys(rule, "")
    return [site_rules.rule_write(store, dataset, host, change), log.logged(store, dataset, entry)]


def _over_host(
    reviewer: Reviewer, make: Callable[..., Replay], host: str, change: Rule, but: set[str] | None = None
) -> Iterator[Replayed]:
    """Revoke work under way at once. The host's pages are read under the change as the result is iterated."""
    store, dataset = reviewer.store, reviewer.dataset
    if not reviewer.dry_run:
        revoke_outdated_work(store, dataset)

    def replayed() -> Iterator[Replayed]:
        # Another rule may have been stored before this work has its turn.
        settings = site_rules.settings_with(store, dataset, host, change if reviewer.dry_run else {})
        replay = make(store, dataset, settings, reviewer.dry_run)
        rows = (row for row in site_rules.sources_of(store, dataset, host) if row.name not in (but or ()))
        due = islice((row for row in rows if replay.is_due(row.value)), reviewer.preview_limit)
        yield from (each for each in reviewer.run(replay, due) if each.outcome != "skipped")

    return replayed()


def _with_earlier(pending: Pending, decided: list[Decided]) -> list[Decided]:
    """What a stopped command had decided counts too."""
    earlier = [
        Decided(
            each.id,
            "removed" if (each.action, each.reason) == ("accept", REMOVAL_WAVE) else _OUTCOMES[each.action],
            values=each.values,
        )
        for each in reversed(pending.done)
        if each.id
    ]
    return _unless_all_refused(earlier + decided)


def _unless_all_refused(decided: list[Decided]) -> list[Decided]:
    """If nothing was decided, nothing has changed, which is an error."""
    if all(each.outcome == "refused" for each in decided):
        others = f" The other {len(decided) - 1:,} were refused too." if len(decided) > 1 else ""
        raise BadInput(f"{decided[0].id} was refused. {decided[0].detail}{others}")
    return decided
