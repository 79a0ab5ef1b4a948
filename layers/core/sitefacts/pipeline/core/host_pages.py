"""The row in which a host's template is kept."""

from sitefacts.domain.templates import HostPages, without_source
from sitefacts.storage.layout import Partition
from sitefacts.storage.rows import Rows
from sitefacts.storage.store import Store


def host_pages(store: Store, dataset: str) -> Rows[HostPages]:
    """By host."""
    return store.rows(Partition.TEMPLATES, HostPages, dataset)


def forget_source(store: Store, dataset: str, host: str, source_id: str) -> None:
    host_pages(store, dataset).update(host, lambda pages: pages and without_source(pages, source_id))
