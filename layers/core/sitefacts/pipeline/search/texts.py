"""Each searchable document whole, as the text that hits' offsets refer to."""

from collections.abc import Iterator
from typing import Any

from sitefacts.domain.clock import timestamp
from sitefacts.domain.errors import BadInput
from sitefacts.pipeline.core.datasets import saved_settings
from sitefacts.pipeline.core.derived import stored_document
from sitefacts.pipeline.search.index_state import indexed_document
from sitefacts.pipeline.search.queries import addresses_of, exported_groups, link_to
from sitefacts.storage.protocols import Missing
from sitefacts.storage.store import Store


def documents(store: Store, dataset: str) -> Iterator[dict[str, Any]]:
    """By source. Whoever takes them must honour `groups` itself. Raises Missing for a text that is lost."""
    if not saved_settings(store, dataset).dataset.search:
        raise BadInput(
            f"No text is kept. Set search = true under [datasets.{dataset}], then run `sitefacts replay`."
        )
    for row in store.sources(dataset).scan():
        source = row.value
        key, groups = indexed_document(source), exported_groups(source)
        if key is None or groups is None or source.accepted is None:
            continue
        document = stored_document(store, key)
        if document is None:
            raise Missing(f"The text of {row.name} is lost or damaged. Run `sitefacts verify --repair`.")
        yield {
            "source_id": row.name,
            "url": link_to(addresses_of(store, dataset, {row.name: source})[row.name]),
            "title": document.title,
            "groups": groups,
            "labels": source.spec.labels,
            "language": document.language,
            "retrieved_at": timestamp(source.accepted.retrieved_at),
            "stale": source.status != "fresh",
            "unread": document.unread,
            "markdown": document.markdown,
        }
