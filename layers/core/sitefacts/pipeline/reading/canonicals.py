"""Pages that nobody has looked over, and that claim one canonical URL for different content."""

import msgspec

from sitefacts.domain.digests import digest
from sitefacts.domain.discoveries import FOUND_BY, REVIEW
from sitefacts.domain.records import Record
from sitefacts.domain.urls import canonical_url
from sitefacts.html.links import locate
from sitefacts.pipeline.core.job import Job
from sitefacts.storage.layout import Partition

REASON = "duplicate_canonical"


class Claim(msgspec.Struct, frozen=True):
    source_id: str
    data: str  # a digest


def canonical_doubt(job: Job, link: str | None, record: Record) -> tuple[str, str] | None:
    """A reason and its detail, if a new page is marked, or differs from a scope's first of its canonical URL.

    `link` is the page's canonical link. Nothing is merged, and a source with a record is never doubted.
    """
    spec, final_url = job.source.spec, record.provenance.final_url
    is_new = job.source.accepted is None
    if is_new and spec.labels.get(REVIEW) == REASON:
        return REASON, "Discovery found other content under the same canonical URL."
    if FOUND_BY not in spec.labels:
        return None
    located = locate(link, final_url) if link else None
    name, ours = (
        digest(located[0] if located else canonical_url(final_url)),
        Claim(spec.id, digest(record.data)),
    )
    claims = job.store.rows(Partition.CANONICALS, Claim, job.dataset)

    def claim(first: Claim | None) -> Claim:
        if first is None or first.source_id == spec.id:
            return ours
        rival = job.store.sources(job.dataset).value(first.source_id)
        return ours if rival is None or rival.removed else first

    first = claim(claims.value(name)) if job.dry_run else claims.update(name, claim)
    if is_new and first and first.data != ours.data:
        return REASON, f"The source {first.source_id} has the same canonical URL, and other content."
    return None
