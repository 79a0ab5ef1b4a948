"""Why a sound reading may still not replace the last good record."""

from sitefacts.documents.document import Document
from sitefacts.documents.kinds import kind_of
from sitefacts.domain.comparison import BASIS, as_product_value, known_values, product_of, suspicion
from sitefacts.domain.records import (
    Data,
    Record,
)
from sitefacts.domain.verdicts import Doubt
from sitefacts.extraction.fields.findings import lost_values
from sitefacts.fetch.truncation import is_closed
from sitefacts.html.page import Page
from sitefacts.pipeline.core.job import Job
from sitefacts.pipeline.reading.documents import is_web_page, why_a_notice
from sitefacts.pipeline.reading.read import Reading
from sitefacts.settings.rules import Recipe
from sitefacts.storage.protocols import Missing
from sitefacts.values.money import same_amount


def cut_short(job: Job, page: Page, last_good: Record) -> Doubt | None:
    """A proxy can pass on half a page under a length of its own, so only an earlier page can tell."""
    if last_good.listed_by:
        return None  # its list has been weighed as a whole
    is_html = is_web_page(page)
    if is_html and is_closed(page.body):
        return None
    if not is_html and (job.source.spec.file or kind_of(page.body, page.content_type, page.url) == "pdf"):
        return None  # a file is read to its end, and a PDF that lacks its end cannot be read
    try:
        before = job.pages.read(last_good.provenance.requested_url, last_good.provenance.content_hash)
    except Missing:
        return None
    if is_html and is_closed(before):
        return Doubt("truncated_body", "The page lacks the end tags that the last good one had.")
    if not is_html and before.startswith(page.body) and before[len(page.body) :].strip():
        return Doubt(
            "truncated_body", f"The text is only the first {len(page.body):,} bytes of the last good one."
        )
    return None


def lost_fields(job: Job, reading: Reading, last_good: Record) -> Doubt | None:
    """A rule or a mapper that finds nothing may not put a null over a good value."""
    if lost := lost_values(reading.extraction.unmatched, last_good.data):
        from sitefacts.extraction.proposals.missing_values import unexplained_losses

        with job.parsing():
            lost = unexplained_losses(lost, last_good.data, reading.inputs.shown, job.site.recipe)
    if not lost:
        return None
    return Doubt("selector_unmatched", f"Nothing is found any more for {', '.join(lost)}, which had a value.")


def overrules_reviewer(job: Job, page: Page, record: Record, last_good: Record | None) -> Doubt | None:
    """A new release may be sure of a price on a page where a reviewer has decided otherwise."""
    price, release, known = record.data.get("price"), record.provenance.release, job.source.page
    held = job.store.held(job.dataset).value(job.source.spec.id) if known and known.dismissed else None
    if held and held.best.provenance.release != release and same_amount(held.best.data.get("price"), price):
        return Doubt("suspicious_change", f"A reviewer has rejected the price of {price}.") if price else None
    if (
        not last_good
        or last_good.quality.evidence_check != "reviewed"
        or last_good.provenance.release == release
    ):
        return None
    chosen, cited = last_good.data.get("price"), last_good.evidence.get("price")
    if not cited or same_amount(chosen, price):
        return None
    from sitefacts.extraction.audit import recheck

    with job.parsing():
        is_shown = recheck(page, {"price": chosen}, {"price": cited}, job.site.recipe)["price"]
    detail = f"The page is now read as {price}, but still shows {chosen}, which a reviewer chose."
    return Doubt("suspicious_change", detail) if is_shown else None


def suspicious_change(job: Job, document: Document | None, record: Record, last_good: Record) -> Doubt | None:
    why = why_suspicious(record, last_good, job.site.recipe)
    if not why and document and record.kind == "text" and not same_page(last_good, record):
        why = why_a_notice(job, document, record, last_good)
    return Doubt("suspicious_change", why) if why else None


def why_suspicious(record: Record, last_good: Record | None, recipe: Recipe) -> str | None:
    """Whatever caused the reading: new bytes, a redirect to another variant, a new rule or a new release."""
    if last_good is None or last_good.subject != record.subject:
        return None
    if record.kind == "text" != last_good.kind and recipe.record_schema != "none":
        return "A document has taken the place of the page."
    if (values := product_of(record)) is not None and last_good.kind != "text":
        return suspicion(_baseline(last_good, known_values(last_good, record), values), values)
    return None


def same_page(last_good: Record, record: Record) -> bool:
    return last_good.provenance.content_hash == record.provenance.content_hash


def _baseline(last_good: Record, old: Data, new: Data) -> Data:
    """An item that is back after a spell of being sold out is held against its last known price."""
    known = last_good.last_known_price
    restocked = new.get("availability") == "in_stock" != old.get("availability")
    if known is None or not (new.get("price") or restocked):
        return old
    # A price of an earlier release does not say what it was for.
    assumed = {field: new.get(field) for field in BASIS if field != "variant"}
    stated = {"price": known.price, "currency": known.currency}
    return old | assumed | {name: as_product_value(name, each) for name, each in stated.items()} | known.basis
