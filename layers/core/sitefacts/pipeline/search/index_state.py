"""Which index of a dataset is in use, and whether it lags behind the table. It is cheap to import."""

import msgspec

from sitefacts.storage.layout import Partition
from sitefacts.storage.rows import Rows
from sitefacts.storage.store import Store


class Published(msgspec.Struct, frozen=True):
    """The names of a dataset's indexes in their storage."""

    serving: str  # what readers use
    latest: str  # what the indexer changes; another one only while it builds for a new model
    made_with: str  # a digest of the model and format of `latest`


def published_indexes(store: Store) -> Rows[Published]:
    """By dataset."""
    return store.rows(Partition.INDEXES, Published)


def is_behind(store: Store, dataset: str) -> bool:
    """Whether some change has yet to reach the index."""
    return next(store.index_outbox(dataset).scan(), None) is not None
