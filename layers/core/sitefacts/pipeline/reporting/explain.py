"""A record beside its evidence, checked again against the stored page."""

from contextlib import suppress

import msgspec

from sitefacts.domain.errors import BadInput
from sitefacts.domain.records import Attempt, Record
from sitefacts.domain.retrieval import SourceFault
from sitefacts.domain.sources import Source
from sitefacts.domain.templates import Template
from sitefacts.extraction.audit import recheck
from sitefacts.html.page import Page
from sitefacts.pipeline.core.datasets import saved_settings
from sitefacts.pipeline.core.evidence import SourcePages
from sitefacts.pipeline.core.items import listed_pages
from sitefacts.pipeline.core.job import Job
from sitefacts.pipeline.core.records import (
    Json,
    exported,
    find_source,
    observations,
    recent_attempts,
    record_of_source,
)
from sitefacts.pipeline.core.throttle import Deferred
from sitefacts.pipeline.core.versions import account_of, stored_extractor, versions_of
from sitefacts.pipeline.reading.documents import as_page, is_web_page, read_text
from sitefacts.pipeline.reading.items import ListReader, recheck_item
from sitefacts.pipeline.reporting.lists import list_status
from sitefacts.pipeline.worker.services import ocr_for
from sitefacts.settings.lists import ListRules
from sitefacts.settings.rules import Recipe
from sitefacts.storage.protocols import Missing
from sitefacts.storage.store import Store


def explain(store: Store, dataset: str, source_id: str) -> Json:
    source = find_source(store, dataset, source_id).value
    record, held = record_of_source(store, dataset, source), store.held(dataset).value(source_id)
    if source.spec.many:
        record = None  # one from before it was a list is only history
    attempts = recent_attempts(store, dataset, source_id)
    if list_id := source.spec.listed_by:
        attempts += recent_attempts(store, dataset, list_id)
        attempts.sort(key=lambda each: each["finished_at"], reverse=True)
    about_list = {"list": msgspec.structs.asdict(list_status(source))} if source.spec.many else {}
    return (
        exported(source, record)
        | about_list
        | {
            "audit": record and audit(store, dataset, source, record),
            "held": held and msgspec.to_builtins(held),
            "attempts": attempts,
        }
    )


def audit(store: Store, dataset: str, source: Source, record: Record) -> Json:
    """Without the page or the extractor's account, no evidence is found."""
    provenance = record.provenance
    extractor = _extractor(store, dataset, source, provenance.extractor_version)
    pages = SourcePages(store, dataset, record.listed_by or source.spec.id)
    try:
        body = pages.read(provenance.requested_url, provenance.content_hash)
    except Missing:
        body = None
    found = dict.fromkeys(record.evidence, False)
    if body and extractor and record.listed_by:
        recipe, rules = (
            Recipe.model_validate(extractor["recipe"]),
            ListRules(**extractor.get("list_rules", {})),
        )
        reader = ListReader(
            record.listed_by, pages, provenance.requested_url, provenance.extractor_version, recipe, rules
        )
        with suppress(SourceFault):  # a page beside its own is lost
            found = recheck_item(reader, source.spec.id, record)
    elif body and extractor and record.evidence:
        with suppress(SourceFault, Deferred):  # a document's text cannot be had again
            page = Page(body, provenance.final_url, provenance.content_type, provenance.retrieved_at)
            recipe = Recipe.model_validate(extractor["recipe"]).with_template(record.template or Template())
            found = recheck(
                _as_read(store, dataset, source, page), record.data, record.evidence, recipe, record.product
            )
    return {
        "page": pages.blob_of(provenance.requested_url, provenance.content_hash),
        "page_intact": body is not None,
        "evidence_found": found,
        "extractor": extractor,
    }


def _as_read(store: Store, dataset: str, source: Source, page: Page) -> Page:
    """A document's values were read from its text. No OCR is paid for again."""
    if is_web_page(page):
        return page
    settings = saved_settings(store, dataset)
    job = Job(store, dataset, settings, source, Attempt(store.clock.now()), dry_run=True)
    return as_page(read_text(job, page, ocr_for(job), alone=False), page.url)


def _extractor(store: Store, dataset: str, source: Source, version: str) -> Json | None:
    """A lost account can be drawn up again for as long as its rules are in use."""
    with suppress(Missing):
        return stored_extractor(store, dataset, version)
    with suppress(Missing):
        site = saved_settings(store, dataset).site_of(source.spec, source.host)
        if versions_of(site).extractor == version:
            return account_of(site)
    return None


def stored_page(store: Store, dataset: str, source_id: str, page_hash: str | None) -> bytes:
    """With no hash, the record's page, or else the latest that was read. Raises Missing if it is lost."""
    source = find_source(store, dataset, source_id).value
    record = record_of_source(store, dataset, source)
    latest = record.provenance if record else source.page
    wanted = f"sha256:{page_hash.removeprefix('sha256:')}" if page_hash else latest and latest.content_hash
    addresses = {
        row.value.content_hash: source.spec.address for row in store.attempts(dataset, source_id).scan()
    }
    if source.page:
        addresses[source.page.content_hash] = source.spec.address
    for row in listed_pages(store, dataset, source_id).scan() if source.listing else ():
        addresses[row.value.stored.content_hash] = source.spec.address
    for _, seen in observations(store, dataset, source_id):
        addresses[seen.provenance.content_hash] = seen.provenance.requested_url
    if wanted is None or wanted not in addresses:
        raise BadInput(
            f"The source {source_id} has no stored page" + (f" {page_hash}." if page_hash else ".")
        )
    return SourcePages(store, dataset, source_id).read(addresses[wanted], wanted)
