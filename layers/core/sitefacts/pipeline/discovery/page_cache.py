"""Pages that a discovery has fetched or paid for, kept so that a run need not get them again."""

import zlib
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import msgspec
from msgspec.structs import replace

from sitefacts.domain.clock import DAY
from sitefacts.domain.digests import digest
from sitefacts.domain.runs import Entry
from sitefacts.domain.urls import canonical_url
from sitefacts.pipeline.core.deliveries import Delivery
from sitefacts.pipeline.discovery.frontier import crawled_page
from sitefacts.storage.layout import Partition
from sitefacts.storage.protocols import Missing
from sitefacts.storage.store import Store

_MOST_BYTES = 256 * 1024  # what fits a row. Unlike a blob, a row expires by itself.


class _CachedPage(msgspec.Struct, frozen=True):
    until: float
    delivery: bytes  # compressed


class PageCache:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._pages = store.rows(Partition.CACHED_PAGES, _CachedPage)
        # One row, which saves a read for each source.
        self._expiry = store.rows(Partition.CACHE_EXPIRY, float)

    def keep(self, key: str, delivery: bytes) -> None:
        until, packed = self._store.clock.now() + DAY, zlib.compress(delivery)
        if len(packed) <= _MOST_BYTES:
            page = self._pages.put(digest(key), _CachedPage(until, packed), expires_at=until)
            self._store.table.commit([page, self._expiry.put("last", until, expires_at=until)])

    def attach(self, entry: Entry, dataset: str, run_id: str) -> Entry:
        """The entry with its page, if that is here. The page then waits as one of the run's own crawl."""
        spec = entry.spec
        if spec is None or spec.url is None or spec.pages or not self._any:
            return entry
        key = canonical_url(spec.url)
        page = self._pages.value(digest(key))
        if page is None or page.until < self._store.clock.now():
            return entry
        blob = crawled_page(dataset, run_id, key)
        self._store.blobs.put(blob, zlib.decompress(page.delivery))
        return replace(entry, delivery=blob)

    @cached_property
    def _any(self) -> bool:
        return (self._expiry.value("last") or 0) > self._store.clock.now()


@dataclass(frozen=True)
class CrawledPages:
    """Where a run's crawled pages wait for its workers. A crawl that resumes finds them there too."""

    store: Store
    dataset: str
    run_id: str

    def put(self, key: str, delivery: Delivery) -> None:
        self.store.blobs.put(crawled_page(self.dataset, self.run_id, key), delivery.encode())

    def get(self, key: str) -> Delivery | None:
        """None also for a damaged copy, so that the page is fetched again."""
        with suppress(Missing, msgspec.DecodeError, UnicodeDecodeError):
            blob = self.store.blobs.get(crawled_page(self.dataset, self.run_id, key))
            return msgspec.msgpack.decode(blob, type=Delivery)
        return None
