"""The search index, against the table. What still has a marker in the outbox is on its way, and no fault."""

from collections.abc import Iterator
from functools import partial

from sitefacts.domain.errors import needs_extra
from sitefacts.pipeline.recovery.findings import Finding, Findings
from sitefacts.pipeline.search.index_state import (
    Published,
    indexed_document,
    mark,
    mark_documents,
    published_indexes,
)
from sitefacts.storage.store import Store


def check_index(store: Store, dataset: str) -> Iterator[Finding]:
    """An indexer publishes before it deletes markers, so what is found holds only if none has published."""
    rows = published_indexes(store)
    while True:
        row = rows.get(dataset)
        findings = _check_published(store, dataset, row.value) if row else _check_unpublished(store, dataset)
        if not findings or rows.get(dataset) == row:
            return iter(findings)


def _check_unpublished(store: Store, dataset: str) -> list[Finding]:
    documents = [row.name for row in store.sources(dataset).scan() if indexed_document(row.value)]
    marked = store.index_outbox(dataset).get_many(documents)
    now = store.sources(dataset).get_many([name for name in documents if name not in marked])
    return _outdated(store, dataset, [name for name, row in now.items() if indexed_document(row.value)])


def _check_published(store: Store, dataset: str, published: Published) -> list[Finding]:
    with needs_extra("search"):
        from sitefacts.pipeline.search.index_storage import index_storage
        from sitefacts.pipeline.search.indexer import outdated_sources
        from sitefacts.search.index import IndexDamaged, check_files

    storage = index_storage(store, dataset)
    try:
        with storage.draft(published.latest) as folder:
            check_files(folder)
        suspects = list(outdated_sources(store, dataset, storage.reader(published.latest).snapshot()))
    except IndexDamaged:
        findings = Findings(store, dataset)
        findings.note(
            "index",
            "The search index is lost or damaged.",
            "derive",
            partial(_discard, store, dataset, published.latest),
        )
        return findings
    marked = store.index_outbox(dataset).get_many(suspects)
    return _outdated(store, dataset, [name for name in suspects if name not in marked])


def _discard(store: Store, dataset: str, name: str) -> None:
    """The markers make a stack build the next index, and a command wait for it."""
    from sitefacts.pipeline.search.index_storage import index_storage

    storage = index_storage(store, dataset)
    with storage.sole_writer():
        storage.discard(name)
    mark_documents(store, dataset)


def _outdated(store: Store, dataset: str, source_ids: list[str]) -> list[Finding]:
    found: list[Finding] = []
    for source_id in source_ids:
        findings = Findings(store, dataset, source_id)
        findings.note(
            "index",
            "The search index does not have it as the table does.",
            "derive",
            partial(mark, store, dataset, [source_id]),
        )
        found += findings
    return found
