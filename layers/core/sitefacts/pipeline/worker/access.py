"""Keeping a restricted or purged page from coming back, open to all, as a source that discovery added."""

from msgspec.structs import replace

from sitefacts.domain.discoveries import FOUND_BY
from sitefacts.domain.retrieval import SourceFault
from sitefacts.domain.sources import Source, StoredPage, final_url
from sitefacts.pipeline.core.job import Job
from sitefacts.storage.protocols import Write
from sitefacts.storage.rows import Stored

_MOST_CLOSED = 20  # in one commit; a page seldom has more than one such source


def refuse_guarded_page(job: Job, url: str) -> None:
    """Raise SourceFault if a discovered source has arrived at a page that another keeps from some readers."""
    if not _is_open_discovery(job.source):
        return
    for row in _others_at(job, url):
        if row.value.purged or row.value.spec.groups:
            how = "purged" if row.value.purged else "restricted"
            raise SourceFault("duplicate_source", f"It is the page of the {how} source {row.name}.")


def restrict_discovered(job: Job, page: StoredPage | None) -> list[Write]:
    """Give a restricted source's groups to the discovered sources of its page, wherever it is redirected."""
    spec, groups = job.source.spec, job.source.spec.groups
    if not (groups and spec.url):
        return []
    urls = filter(None, (spec.url, final_url(replace(job.source, page=page))))
    others = {row.name: row for url in urls for row in _others_at(job, url)}
    exposed = [row for row in others.values() if _is_open_discovery(row.value)]
    writes: list[Write] = []
    for row in exposed[:_MOST_CLOSED]:
        closed = replace(row.value, spec=replace(row.value.spec, groups=groups))
        writes.append(job.store.sources(job.dataset).replace(row.name, row, closed))
        if row.value.accepted and row.value.accepted.document:
            writes.append(job.store.index_outbox(job.dataset).put(row.name, True))
    return writes


def _is_open_discovery(source: Source) -> bool:
    return FOUND_BY in source.spec.labels and not source.spec.groups


def _others_at(job: Job, url: str) -> list[Stored[Source]]:
    ids = [row.name for row in job.store.aliases(job.dataset, url).scan() if row.name != job.source.spec.id]
    return list(job.store.sources(job.dataset).get_many(ids).values()) if ids else []
