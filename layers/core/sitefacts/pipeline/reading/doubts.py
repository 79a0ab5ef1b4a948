"""Why a sound reading may still not replace the last good record."""

from sitefacts.documents.document import Document
from sitefacts.domain.comparison import suspicion
from sitefacts.domain.records import (
    Data,
    Record,
)
from sitefacts.domain.verdicts import Doubt
from sitefacts.extraction.fields.findings import lost_values
from sitefacts.pipeline.core.job import Job
from sitefacts.pipeline.reading.documents import why_a_notice
from sitefacts.pipeline.reading.read import Reading
from sitefacts.settings.rules import Recipe


def lost_fields(job: Job, reading: Reading, standing: Record) -> Doubt | None:
    """A rule or a mapper that finds nothing may not put a null over a good value."""
    if lost := lost_values(reading.extraction.unmatched, standing.data):
        from sitefacts.extraction.proposals.missing_values import unexplained_losses

        with job.parsing():
            lost = unexplained_losses(lost, standing.data, reading.inputs.page, job.site.recipe)
    if not lost:
        return None
    return Doubt("selector_unmatched", f"Nothing is found any more for {', '.join(lost)}, which had a value.")


def suspicious_change(job: Job, document: Document | None, record: Record, standing: Record) -> Doubt | None:
    why = why_suspicious(record, standing, job.site.recipe)
    if not why and document and record.kind == "text" and not same_page(standing, record):
        why = why_a_notice(job, document, record, standing)
    return Doubt("suspicious_change", why) if why else None


def why_suspicious(record: Record, standing: Record | None, recipe: Recipe) -> str | None:
    # On the same bytes only the rules can have changed, and that was asked for.
    if standing is None or standing.subject != record.subject or same_page(standing, record):
        return None
    if record.kind == "text" != standing.kind and recipe.record_schema != "none":
        return "A document has taken the place of the page."
    if record.kind == standing.kind == "product":
        return suspicion(_baseline(standing, record), record.data)
    return None


def same_page(standing: Record, record: Record) -> bool:
    return standing.provenance.content_hash == record.provenance.content_hash


def _baseline(standing: Record, record: Record) -> Data:
    """An item that is back after a spell of being sold out is held against its last known price."""
    known, new = standing.last_known_price, record.data
    restocked = new.get("availability") == "in_stock" != standing.data.get("availability")
    if known is None or not (new.get("price") or restocked):
        return standing.data
    return standing.data | {"price": known.price, "currency": known.currency}
