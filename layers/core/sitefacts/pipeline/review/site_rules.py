"""Site rules that reviewers ask to remember: derived from a decision, previewed by replay, and withdrawn."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from msgspec.structs import replace

from sitefacts.domain.comparison import differences
from sitefacts.domain.errors import BadInput
from sitefacts.domain.records import Attempt, Held
from sitefacts.domain.sources import Source
from sitefacts.extraction.recipes import check_recipe
from sitefacts.pipeline.core import decision_log as log
from sitefacts.pipeline.core.datasets import revoke_outdated_work, saved_settings
from sitefacts.pipeline.core.job import Job
from sitefacts.pipeline.core.learned import Rule as Rule
from sitefacts.pipeline.core.learned import flat, nested
from sitefacts.pipeline.reading.choices import Choice, Refused, pick_for
from sitefacts.pipeline.reading.read import read
from sitefacts.pipeline.review.pages import page_to_decide
from sitefacts.pipeline.review.queue import held_reading
from sitefacts.pipeline.review.selection import Selection
from sitefacts.pipeline.worker.replay import Replay, Replayed
from sitefacts.pipeline.worker.services import gather_inputs
from sitefacts.settings.dataset import Settings
from sitefacts.settings.rules import Rules
from sitefacts.storage.rows import Stored, retrying
from sitefacts.storage.store import Store


def remembered(store: Store, dataset: str) -> dict[str, Rule]:
    """By host."""
    return {host: flat(rules) for host, rules in sorted(store.dataset(dataset).value.learned.items())}


def derive_rule(
    store: Store, dataset: str, selection: Selection, choice: Choice, given: Rule
) -> tuple[str, Rule]:
    """The host, and the rule under which its first selected page would be read as chosen.

    `given` holds a locale or a currency. Without either, the rule trusts the chosen candidates' methods.
    """
    chosen = [member.value for member in selection.members if isinstance(member.value, Source)]
    if len({source.host for source in chosen}) != 1:
        raise BadInput("A rule belongs to one host. Choose sources of one host.")
    settings = saved_settings(store, dataset)
    refusal = Refused("No page was read, so there is nothing to learn a rule from.")
    for source in chosen:
        if held := held_reading(store, dataset, source):
            try:
                values = choice.values(held, settings.recipe_for(source.host))
            except Refused as error:
                refusal = error
                continue
            rule = given or _trust(held, values)
            _try_rule(store, dataset, source, rule, values)
            return source.host, rule
    raise refusal


def _trust(held: Held, values: dict[str, Any]) -> Rule:
    picks = {
        field: pick_for(rivals, place)
        for field, rivals in held.candidates.items()
        for place, rival in enumerate(rivals, 1)
        if rival["value"] == values.get(field)
    }
    return {f"trust.{field}": pick for field, pick in picks.items() if isinstance(pick, str)}


def _try_rule(store: Store, dataset: str, source: Source, rule: Rule, values: dict[str, Any]) -> None:
    if not rule:
        raise BadInput(
            "No method of evidence sets this choice apart, so there is nothing to trust. "
            "Give a locale or a currency, or write a rule for the field in sitefacts.toml."
        )
    settings = _settings_with(store, dataset, source.host, _amended(store, dataset, source.host, rule))
    check_recipe(settings.recipe_for(source.host))
    job = Job(store, dataset, settings, source, Attempt(store.clock.now()), dry_run=True)
    kept = page_to_decide(job)
    found = read(job, gather_inputs(job, kept.stored, kept.page)).extraction
    data = found.data or {}
    if found.outcome != "accepted":
        problem = f"would still be held as {found.reason}"
    elif wrong := differences(values, {field: data.get(field) for field in values}):
        problem = "would give " + ", ".join(
            f"{field} {got}, not {wanted}" for field, (wanted, got) in wrong.items()
        )
    else:
        return
    raise BadInput(f"Under the rule {log.spelled(rule)}, {source.spec.id} {problem}. Nothing was changed.")


def remember(
    store: Store, dataset: str, host: str, rule: Rule, *, dry_run: bool = False
) -> Iterator[Replayed]:
    """Add the rule at once. The host's stored pages are read under it as the result is iterated."""
    return _change(
        store, dataset, host, rule, log.Decision(log.now(store), "remember", host, values=rule), dry_run
    )


def forget(
    store: Store, dataset: str, host: str, names: Iterable[str] = (), *, dry_run: bool = False
) -> Iterator[Replayed]:
    """Withdraw some of a host's rules, or all. What only they had settled goes back to review."""
    known = remembered(store, dataset).get(host, {})
    if unknown := [name for name in names if name not in known] if known else ["rule"]:
        raise BadInput(f"No {unknown[0]} is remembered for {host}. See `sitefacts review rules`.")
    rule = {name: known[name] for name in names or known}
    decision = log.Decision(log.now(store), "forget", host, values=rule)
    return _change(store, dataset, host, dict.fromkeys(rule, ""), decision, dry_run)


def _change(
    store: Store, dataset: str, host: str, change: Rule, decision: log.Decision, dry_run: bool
) -> Iterator[Replayed]:
    def save() -> None:
        row = store.dataset(dataset)
        learned = row.value.learned | {host: nested(flat(row.value.learned.get(host, {})) | change)}
        kept = replace(row.value, learned={name: rules for name, rules in learned.items() if rules})
        store.table.commit(
            [store.datasets().replace(dataset, row, kept), log.logged(store, dataset, decision)]
        )

    if not dry_run:
        retrying(save)
        revoke_outdated_work(store, dataset)
    settings = _settings_with(store, dataset, host, _amended(store, dataset, host, change))
    replayed = Replay(store, dataset, settings, dry_run).over(_sources_of(store, dataset, host))
    return (each for each in replayed if each.outcome != "skipped")


def _sources_of(store: Store, dataset: str, host: str) -> Iterator[Stored[Source]]:
    """Those in review first, so that a preview that is cut short has them."""
    return chain(
        store.sources_where(dataset, lambda each: each.host == host and each.flag == "review"),
        store.sources_where(dataset, lambda each: each.host == host and each.flag != "review"),
    )


def _amended(store: Store, dataset: str, host: str, change: Rule) -> Rules:
    return Rules.model_validate(nested(remembered(store, dataset).get(host, {}) | change))


def _settings_with(store: Store, dataset: str, host: str, rules: Rules) -> Settings:
    settings = saved_settings(store, dataset)
    return settings.with_learned(settings.learned | {host: rules})
