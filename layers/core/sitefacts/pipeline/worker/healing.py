"""Making again what was derived from a page and has been lost since, even if the page is unchanged."""

from contextlib import suppress

import msgspec

from sitefacts.domain.records import Record
from sitefacts.domain.retrieval import SourceFault
from sitefacts.domain.sources import ACCEPTED, StoredPage
from sitefacts.html.page import Page
from sitefacts.pipeline.core.derived import is_document, stored_document, stored_proposal
from sitefacts.pipeline.core.job import Job, errors_as_faults
from sitefacts.pipeline.core.versions import keep_extractor
from sitefacts.pipeline.reading.check import judged_by
from sitefacts.pipeline.reading.documents import read_text
from sitefacts.pipeline.reading.templates import has_learned_since
from sitefacts.pipeline.worker.services import ocr_for, reading_of, receipts_of
from sitefacts.storage.protocols import Missing


def needs_reading(job: Job, stored: StoredPage) -> bool:
    """Whether the page is new to today's rules, or its reading has lost a part. Mends what it can without."""
    is_whole = job.dry_run or _mend_record(job)
    if stored.judged_by != judged_by(job) or has_learned_since(job, job.source.page or stored):
        return True
    return (stored.outcome in ACCEPTED and not is_whole) or _lacks_answers(job, stored)


def _mend_record(job: Job) -> bool:
    """False if its document stays lost."""
    store, accepted = job.store, job.source.accepted
    if job.source.page:
        keep_extractor(store, job.dataset, job.site, since=job.source.requested_at)
    if accepted is None or accepted.document is None or stored_document(store, accepted.document):
        return True
    record = job.last_good()
    return record is not None and remake_document(job, record)


def remake_document(job: Job, record: Record) -> bool:
    """Store the record's document again, if its page still gives the very same one."""
    assert record.document is not None
    with suppress(Missing, SourceFault), errors_as_faults():
        origin = record.provenance
        is_at_hand = job.new_page and job.new_page.content_hash == origin.content_hash
        body = (
            job.new_page.body
            if job.new_page and is_at_hand
            else job.pages.read(origin.requested_url, origin.content_hash)
        )
        page = Page(body, origin.final_url, origin.content_type)
        encoded = msgspec.json.encode(read_text(job, page, ocr_for(job), alone=False))
        if is_document(record.document, encoded):
            job.keep_blob(record.document, encoded)
            # The indexer may have passed it over.
            job.store.table.commit([job.store.index_outbox(job.dataset).put(job.source.spec.id, True)])
            return True
    return False


def _lacks_answers(job: Job, stored: StoredPage) -> bool:
    key, recipe = stored.proposal, job.site.recipe
    if key and key not in job.new_blobs and stored_proposal(job.store, key) is None:
        return True
    if not recipe.model and recipe.ocr == "off":
        return False
    receipts = receipts_of(job)
    receipt = receipts.latest()
    if receipt is None or receipt.reading != reading_of(job, stored):
        return recipe.model is not None  # without a model, only a scan has a receipt
    return bool(receipts.lost(receipt))
