"""A record beside its evidence, checked again against the stored page."""

import msgspec

from sitefacts.domain.records import Record
from sitefacts.extraction.audit import recheck
from sitefacts.html.page import Page
from sitefacts.pipeline.core.evidence import stored_evidence
from sitefacts.pipeline.core.records import Json, exported, find_source, recent_attempts
from sitefacts.pipeline.core.versions import stored_extractor
from sitefacts.settings.rules import Recipe
from sitefacts.storage.protocols import Missing
from sitefacts.storage.store import Store, evidence_key


def explain(store: Store, dataset: str, source_id: str) -> Json:
    source = find_source(store, dataset, source_id).value
    record, held = store.records(dataset).value(source_id), store.held(dataset).value(source_id)
    return exported(source, record) | {
        "audit": record and _audit(store, dataset, source_id, record),
        "held": held and msgspec.to_builtins(held),
        "attempts": recent_attempts(store, dataset, source_id),
    }


def _audit(store: Store, dataset: str, source_id: str, record: Record) -> Json:
    provenance = record.provenance
    extractor = stored_extractor(store, dataset, provenance.extractor_version)
    try:
        body = stored_evidence(store, dataset, source_id, provenance.content_hash)
    except Missing:
        body = None
    found = dict.fromkeys(record.evidence, False)
    if body and record.evidence:
        found = recheck(
            Page(body, provenance.final_url, provenance.content_type),
            record.data,
            record.evidence,
            recipe=Recipe.model_validate(extractor["recipe"]),
        )
    return {
        "page": evidence_key(dataset, source_id, provenance.content_hash),
        "page_intact": body is not None,
        "evidence_found": found,
        "extractor": extractor,
    }
