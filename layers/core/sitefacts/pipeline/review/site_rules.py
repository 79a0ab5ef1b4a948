"""Site rules that reviewers ask to remember: derived from a decision, stored, and withdrawn."""

import dataclasses
from collections.abc import Iterator
from itertools import chain

from msgspec.structs import replace

from sitefacts.domain.comparison import differences
from sitefacts.domain.errors import BadInput
from sitefacts.domain.records import Attempt, Data, Held
from sitefacts.domain.retrieval import SourceFault
from sitefacts.domain.sources import Source
from sitefacts.extraction.product.claims import TEXT
from sitefacts.extraction.product.reader import ProductReader
from sitefacts.extraction.recipes import check_recipe
from sitefacts.pipeline.core import decision_log as log
from sitefacts.pipeline.core.datasets import saved_settings
from sitefacts.pipeline.core.job import Job, errors_as_faults
from sitefacts.pipeline.core.learned import Rule, flat, nested, rule_of, with_rule
from sitefacts.pipeline.reading.choices import Choice, Refused, pick_for
from sitefacts.pipeline.reading.places import Statements
from sitefacts.pipeline.reading.read import read
from sitefacts.pipeline.reading.templates import has_template
from sitefacts.pipeline.review.queue import held_reading
from sitefacts.pipeline.review.selection import Selection
from sitefacts.pipeline.worker.replay import Replay, Replayed, Runner
from sitefacts.pipeline.worker.services import stored_inputs
from sitefacts.settings.dataset import Settings
from sitefacts.storage.counts.reading import SourceCounts
from sitefacts.storage.protocols import Write
from sitefacts.storage.rows import Stored
from sitefacts.storage.store import Store

_NOTHING_TO_LEARN = (
    "Neither a method of evidence nor a place sets this choice apart, so there is nothing to remember. "
    "Give a locale or a currency, or write a rule for the field in sitefacts.toml."
)


def remembered(store: Store, dataset: str) -> dict[str, Rule]:
    """By host."""
    return {host: flat(rules) for host, rules in sorted(store.dataset(dataset).value.learned.items())}


def derive_rule(
    store: Store, dataset: str, selection: Selection, choice: Choice, given: Rule, run: Runner = Replay.over
) -> tuple[str, Rule]:
    """The host, and the rule under which its first selected page would be read as chosen.

    `given` holds a locale or a currency. Without either, the rule trusts the chosen candidates' methods or,
    where that does not do, names the place of the chosen price.
    """
    chosen = [
        Stored(each.name, each.etag, each.value)
        for each in selection.members
        if isinstance(each.value, Source)
    ]
    if len({stored.value.host for stored in chosen}) != 1:
        raise BadInput("A rule belongs to one host. Choose sources of one host.")
    if any(stored.value.spec.many for stored in chosen):
        raise BadInput("An answer about a list is kept without --remember.")
    host, settings = chosen[0].value.host, saved_settings(store, dataset)
    refusal = Refused("No page was read, so there is nothing to learn a rule from.")
    for stored in chosen:
        if held := held_reading(store, dataset, stored.value):
            try:
                values = choice.values(held, settings.recipe_for(host))
            except Refused as error:
                refusal = error
                continue
            job = Job(store, dataset, settings, stored.value, Attempt(store.clock.now()), dry_run=True)
            rules = (
                [given] if given else list(filter(None, (_trust(held, values), _place(job, held, values))))
            )
            return host, _first_that_works(job, stored, rules, values, run)
    raise refusal


def _first_that_works(job: Job, stored: Stored[Source], rules: list[Rule], values: Data, run: Runner) -> Rule:
    store, dataset, host = job.store, job.dataset, job.source.host
    refusals = []
    for rule in rules:
        trial = _Trial(store, dataset, settings_with(store, dataset, host, rule), dry_run=True)
        check_recipe(trial.settings.recipe_for(host))
        [found] = run(trial, [stored])
        if not (problem := _problem(found, values)):
            return rule
        refusals.append(f"Under the rule {log.spelled(rule)}, {found.id} {problem}. Nothing was changed.")
    raise BadInput(refusals[0] if refusals else _NOTHING_TO_LEARN)


def _trust(held: Held, values: Data) -> Rule:
    picks = {
        field: pick_for(rivals, place)
        for field, rivals in held.candidates.items()
        for place, rival in enumerate(rivals, 1)
        if rival["value"] == values.get(field)
    }
    return {f"trust.{field}": pick for field, pick in picks.items() if isinstance(pick, str)}


def _place(job: Job, held: Held, values: Data) -> Rule:
    """The rule that the price stands where this page shows the chosen one."""
    price, recipe, spec = values.get("price", held.best.data.get("price")), job.site.recipe, job.source.spec
    if (
        price is None
        or job.source.page is None
        or not has_template(job)
        or held.reason == "unsupported_locale"
    ):
        return {}
    page = job.load_page(job.source.page)
    cited = Statements(page, recipe).evidence("price", price)
    element = page.document.select_one(cited[0].locator) if cited and cited[0].method == TEXT else None
    place = ProductReader(page, recipe, spec.sku, spec.variant).exact_place(str(price), element)
    number = max(map(int, recipe.price_at), default=0) + 1
    return {f"price_at.{number}": place} if place else {}


@dataclasses.dataclass(frozen=True)
class _Trial(Replay):
    """What the rules alone read on a held page. Each value is `new` in its `differences`."""

    def is_due(self, source: Source) -> bool:
        return True

    def one(self, stored: Stored[Source]) -> Replayed:
        job, page = self._job(stored.value), stored.value.page
        assert page is not None
        try:
            with errors_as_faults():
                found = read(job, stored_inputs(job, page)).extraction
        except SourceFault as fault:
            return Replayed(stored.name, "failed", fault.reason, fault.detail)
        values = {field: {"new": value} for field, value in (found.data or {}).items()}
        return Replayed(stored.name, found.outcome, found.reason, differences=values)


def _problem(found: Replayed, values: Data) -> str | None:
    data = {field: found.differences.get(field, {}).get("new") for field in values}
    if found.outcome == "failed":
        return f"could not be read. {found.detail}".removesuffix(".")
    if found.outcome != "accepted":
        return f"would still be held as {found.reason}"
    wrong = [f"{field} {got}, not {wanted}" for field, (wanted, got) in differences(values, data).items()]
    return f"would give {', '.join(wrong)}" if wrong else None


def rule_write(store: Store, dataset: str, host: str, change: Rule) -> Write:
    """Amend what is remembered for a host. An empty value withdraws its rule."""
    row = store.dataset(dataset)
    learned = row.value.learned | {host: nested(flat(row.value.learned.get(host, {})) | change)}
    kept = {name: rules for name, rules in learned.items() if rules}
    return store.datasets().replace(dataset, row, replace(row.value, learned=kept))


def settings_with(store: Store, dataset: str, host: str, change: Rule) -> Settings:
    """As they are after that write."""
    settings = saved_settings(store, dataset)
    return with_rule(settings, host, rule_of(settings, host) | change)


def rule_without(store: Store, dataset: str, undone: log.Decision) -> Rule:
    """The change that takes back a remembering or a forgetting: each name as other decisions left it."""
    change: Rule = {}
    for each in (row.value for row in log.newest_first(store, dataset)):
        is_other = each.host == undone.host and each.decision != undone.decision and not each.undone_by
        if is_other and each.action in ("remember", "forget"):
            for name in each.values.keys() & undone.values.keys():
                change.setdefault(name, each.values[name] if each.action == "remember" else "")
    return dict.fromkeys(undone.values, "") | change


def sources_of(store: Store, dataset: str, host: str) -> Iterator[Stored[Source]]:
    """Each once. Those in review come first, so that a preview that is cut short has them."""
    given = set()
    for stored in chain(
        SourceCounts(store, dataset).sources_of(host, lambda standing: standing.in_review),
        store.sources_where(dataset, lambda each: each.host == host),
    ):
        if stored.name not in given:
            given.add(stored.name)
            yield stored
