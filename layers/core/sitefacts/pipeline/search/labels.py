"""The labels that can narrow a search. A caller learns only those of the sources that they may find."""

from collections.abc import Iterable, Iterator

from sitefacts.domain.sources import Source
from sitefacts.pipeline.search.access import Where, checked_access, may_find
from sitefacts.pipeline.search.index_state import published_indexes
from sitefacts.pipeline.search.label_notes import by_label, label_notes
from sitefacts.pipeline.search.readers import published_reader
from sitefacts.search.access import Access
from sitefacts.storage.store import Store


def search_labels(store: Store, dataset: str, groups: Iterable[str] | None = None) -> dict[str, list[str]]:
    """Each label with its values, in order."""
    return by_label(_labels(store, dataset, checked_access(groups)))


def where_notes(
    store: Store, dataset: str, where: Where | None, groups: Iterable[str] | None = None
) -> list[str]:
    """A sentence for each label or value of `where` that no source has, with those that there are."""
    access = checked_access(groups, where)
    return label_notes(access.labels, search_labels(store, dataset, access.groups)) if access.labels else []


def _labels(store: Store, dataset: str, access: Access) -> Iterator[tuple[str, str]]:
    """From the index, so that few rows are read, but from the table wherever the index may lag behind it."""
    reader, published = published_reader(store, dataset), published_indexes(store).value(dataset)
    if reader is None or published is None:
        return
    sources: Iterable[Source]
    if reader.identity.has_labels and published.serving == published.latest:
        marked = [row.name for row in store.index_outbox(dataset).scan()]
        yield from reader.snapshot().labels(access._replace(hidden_sources=frozenset(marked)))
        sources = (row.value for row in store.sources(dataset).get_many(marked).values())
    else:
        sources = (row.value for row in store.sources(dataset).scan())
    for source in sources:
        if may_find(source, access):
            yield from source.spec.labels.items()
