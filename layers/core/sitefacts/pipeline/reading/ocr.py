"""Scanned pages, read by Tesseract a few at a time. What is read is stored, so a long scan can be resumed."""

from contextlib import suppress

import msgspec

from sitefacts.documents.ocr import tesseract
from sitefacts.domain.digests import content_hash
from sitefacts.pipeline.core.job import Job
from sitefacts.pipeline.core.throttle import Deferred
from sitefacts.storage.protocols import Missing

_PAGES_AT_ONCE = 2
_SECONDS_AN_ATTEMPT = 30  # then the source waits its turn again, since a long scan would outlast its lease


def recognise(job: Job, pdf: bytes, pages: list[int]) -> dict[int, str]:
    clock = job.store.clock
    key, until = job.blob_key("ocr", content_hash(pdf)), clock.now() + _SECONDS_AN_ATTEMPT
    texts: dict[int, str] = {}
    with suppress(Missing):
        texts = msgspec.json.decode(job.store.blobs.get(key), type=dict[int, str])
    while batch := [page for page in pages if page not in texts][:_PAGES_AT_ONCE]:
        texts |= tesseract(pdf, batch)
        if not job.dry_run:
            job.store.blobs.put(key, msgspec.json.encode(texts))
            if clock.now() > until and not texts.keys() >= set(pages):
                raise Deferred(clock.now())
    return texts
