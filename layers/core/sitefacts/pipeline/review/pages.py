"""The stored page that a reviewer decides on."""

import re
from pathlib import Path

import msgspec

from sitefacts.domain.digests import content_hash, digest
from sitefacts.domain.retrieval import SourceFault
from sitefacts.domain.verdicts import Extraction
from sitefacts.extraction.golden import save_case
from sitefacts.pipeline.core.evidence import stored_evidence
from sitefacts.pipeline.core.job import Job
from sitefacts.pipeline.reading.choices import Refused
from sitefacts.pipeline.reading.mapping import model_answer
from sitefacts.storage.protocols import Missing
from sitefacts.storage.store import Store


def intact_page(store: Store, dataset: str, source_id: str, page_hash: str) -> bytes:
    try:
        body = stored_evidence(store, dataset, source_id, page_hash)
    except (Missing, SourceFault) as error:
        raise Refused("Its stored page is gone. Retry it.") from error
    if content_hash(body) != page_hash:
        raise Refused("Its stored page is damaged.")
    return body


def save_golden_case(folder: Path, job: Job, expected: Extraction) -> None:
    """Keep the page and the reviewer's verdict as a case for `sitefacts check`."""
    source, page = job.source, job.source.page
    assert page is not None
    spec, body = source.spec, intact_page(job.store, job.dataset, source.spec.id, page.content_hash)
    name = re.sub(r"[^A-Za-z0-9]+", "-", spec.id)[:60].strip("-")
    save_case(
        folder / f"{name or 'case'}-{digest(spec.id, source.settled)[:8]}",
        body,
        page.url,
        expected,
        content_type=page.content_type,
        requested_url=spec.url,
        sku=spec.sku,
        variant=spec.variant,
        answer=model_answer(job, page, body),
        proposed=msgspec.json.decode(job.store.blobs.get(page.proposal)) if page.proposal else None,
    )
