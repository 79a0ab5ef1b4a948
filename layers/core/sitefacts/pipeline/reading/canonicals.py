"""Pages that nobody has looked over, and that claim one canonical URL for different content."""

import msgspec

from sitefacts.domain.digests import digest
from sitefacts.domain.discoveries import FOUND_BY, REVIEW
from sitefacts.domain.records import STAMPS, Record
from sitefacts.domain.urls import canonical_url
from sitefacts.domain.verdicts import Doubt
from sitefacts.html.links import locate
from sitefacts.pipeline.core.job import Job
from sitefacts.storage.layout import Partition
from sitefacts.storage.protocols import Write

REASON = "duplicate_canonical"

_OF_THE_ADDRESS = ("url", "image", *STAMPS)  # these differ between two addresses of one page


class _FirstPage(msgspec.Struct, frozen=True):
    source_id: str
    data: str  # a digest


def claim_canonical(job: Job, link: str | None, record: Record) -> tuple[Doubt | None, list[Write]]:
    """A doubt if a new page is marked, or differs from a scope's first page of its canonical URL, `link`.

    The first page gets the write that says so. Nothing is merged, and a source with a record is not doubted.
    """
    spec, final_url = job.source.spec, record.provenance.final_url
    is_new = job.source.accepted is None
    if is_new and spec.labels.get(REVIEW) == REASON:
        return Doubt(REASON, "Discovery found other content under the same canonical URL."), []
    if FOUND_BY not in spec.labels:
        return None, []
    located = locate(link, final_url) if link else None
    name = digest(located[0] if located else canonical_url(final_url))
    rows = job.store.rows(Partition.CANONICALS, _FirstPage, job.dataset)
    content = {field: value for field, value in record.data.items() if field not in _OF_THE_ADDRESS}
    first, ours = rows.get(name), _FirstPage(spec.id, digest(content))
    if first is None or not _is_rival(job, first.value.source_id):
        return None, [] if first and first.value == ours else [rows.replace(name, first, ours)]
    if is_new and first.value.data != ours.data:
        detail = f"The source {first.value.source_id} has the same canonical URL, and other content."
        return Doubt(REASON, detail), []
    return None, []


def _is_rival(job: Job, source_id: str) -> bool:
    other = None if source_id == job.source.spec.id else job.store.sources(job.dataset).value(source_id)
    return other is not None and not other.removed
