"""A host's template: learned from its accepted pages, and used where one of them is in doubt."""

from collections.abc import Callable

from sitefacts.domain import templates
from sitefacts.domain.comparison import product_of
from sitefacts.domain.records import Record
from sitefacts.domain.sources import FILES, StoredPage
from sitefacts.domain.templates import BY_RULE, HostPages, Template
from sitefacts.domain.verdicts import Doubt, Extraction
from sitefacts.extraction.product.claims import TEXT
from sitefacts.extraction.product.places import has_any, place_of, selector_of
from sitefacts.html.page import Page
from sitefacts.pipeline.core.host_pages import host_pages
from sitefacts.pipeline.core.job import Job
from sitefacts.pipeline.core.learned import rule_of
from sitefacts.pipeline.core.rulings import rulings_on
from sitefacts.settings.rules import Recipe
from sitefacts.storage.protocols import Write
from sitefacts.storage.rows import Stored
from sitefacts.values.money import find_amounts, same_amount

_MAY_BE_SETTLED = ("ambiguous_price", "evidence_mismatch", "not_a_product")
_PRICE_RULES = ("price_at.", "trust.price")


def has_template(job: Job) -> bool:
    """A list's cards have their own, and files have no site in common."""
    return job.site.recipe.reads_product and job.source.host != FILES and not job.source.spec.listed_by


def with_template(
    job: Job, stored: StoredPage, page: Page, alone: Extraction, read: Callable[[Recipe], Extraction]
) -> tuple[Extraction, Template | None]:
    """The reading with the host's template, and that template, if it makes a difference to `alone`."""
    if not has_template(job) or alone.data is None:
        return alone, None
    template = _template_for(job, stored)
    if not _may_matter(template, alone, page) or rulings_on(job.store, job.dataset, job.source.spec.id):
        return alone, None  # what a reviewer has said of a page comes first
    helped = read(job.site.recipe.with_template(template))
    return (
        (alone, None) if (helped.outcome, helped.data) == (alone.outcome, alone.data) else (helped, template)
    )


def _template_for(job: Job, stored: StoredPage) -> Template:
    """A page that is read again gets the template that its record names, whatever was learned since."""
    known = job.source.page
    if job.source.accepted and known and known.content_hash == stored.content_hash:
        record = job.last_good()
        if record and record.provenance.content_hash == stored.content_hash and record.template:
            return record.template
    return _learned(job).template


def _may_matter(template: Template, alone: Extraction, page: Page) -> bool:
    values = alone.product or alone.data or {}
    if template.currency and values.get("currency") is None:
        return True
    return bool(template.places) and _is_unsure(template, alone, page) and has_any(page, template.places)


def _is_unsure(template: Template, alone: Extraction, page: Page) -> bool:
    """Whether the price is in doubt, or rests on nothing but text in an unusual place."""
    if alone.outcome != "accepted":
        return alone.reason in _MAY_BE_SETTLED
    cited = [vars(each) for each in alone.evidence.get("price", ())]
    return [each["method"] for each in cited] == [TEXT] and _place(page, cited) not in template.places


def has_learned_since(job: Job, page: StoredPage) -> bool:
    """Whether the same page may get a better verdict than it got, now that the host's others are known."""
    is_held = page.outcome == "review" and page.reason in _MAY_BE_SETTLED and not page.dismissed
    if not has_template(job) or not (is_held or "currency" in page.nulls):
        return False
    host = _learned(job)
    is_useful = host.template.places if is_held else host.template.currency
    return bool(is_useful) and host.learned_at >= page.retrieved_at


def _learned(job: Job) -> HostPages:
    return host_pages(job.store, job.dataset).value(job.source.host) or HostPages()


class PriceOnHost:
    """One reading's price beside those of the host's other pages."""

    def __init__(self, job: Job, page: Page, record: Record) -> None:
        self._job, self._record, self._values = job, record, product_of(record) or {}
        self._cited = record.evidence.get("price", [])
        self._place = _place(page, self._cited) if has_template(job) and self._values.get("price") else None
        self._rows = host_pages(job.store, job.dataset)
        self.row: Stored[HostPages] | None = self._rows.get(job.source.host) if self._place else None

    def moved(self, last_good: Record) -> Doubt | None:
        """A new amount in a new place may be no price, unless markup or a former price vouches for it."""
        old, new = (product_of(last_good) or {}).get("price"), self._values.get("price")
        if not self.row or not self._place or not self.row.value.is_new_place(self._place):
            return None
        is_vouched = self._record.quality.evidence_check == "corroborated" or self._values.get("list_price")
        is_taught = self._place in map(selector_of, self._job.site.recipe.price_at.values())
        is_read_alike = last_good.provenance.extractor_version == self._record.provenance.extractor_version
        if old is None or same_amount(old, new) or is_vouched or is_taught or not is_read_alike:
            return None
        detail = f"The price went from {old} to {new}, and stands where none of the host's prices has stood."
        return Doubt("price_moved", detail)

    def learn(self) -> list[Write]:
        """For an accepted reading. One that needed the template says nothing new."""
        if not self._place or self._record.template:
            return []
        job, before = self._job, self.row.value if self.row else HostPages()
        is_ruled = any(name.startswith(_PRICE_RULES) for name in rule_of(job.settings, job.source.host))
        place = self._place + BY_RULE if is_ruled else self._place
        after = templates.with_page(
            before, job.source.spec.id, place, self._stated_currency(), job.store.clock.now()
        )
        return [] if after == before else [self._rows.replace(job.source.host, self.row, after)]

    def _stated_currency(self) -> str | None:
        """The currency that the page itself gives to a sign with several meanings."""
        cited = self._record.evidence.get("currency", [])
        signs = (amount for each in cited if each["method"] == TEXT for amount in find_amounts(each["quote"]))
        is_stated = any(each["method"] != TEXT for each in cited)
        is_shared = any(len(amount.currencies) > 1 for amount in signs)
        return self._values.get("currency") if is_stated and is_shared else None


def _place(page: Page, cited: list[dict[str, str]]) -> str | None:
    """That of the visible price, or else the method that states it."""
    locator = next((each["locator"] for each in cited if each["method"] == TEXT), None)
    element = page.document.select_one(locator) if locator else None
    return place_of(element) if element else cited[0]["method"] if cited else None
