"""What the steps of one attempt share."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field

from sitefacts.domain.clock import timestamp
from sitefacts.domain.digests import digest
from sitefacts.domain.errors import MissingExtra, StoreError
from sitefacts.domain.records import Attempt, Record
from sitefacts.domain.retrieval import SourceFault
from sitefacts.domain.sources import Source, StoredPage
from sitefacts.html.page import Page
from sitefacts.pipeline.core.deliveries import Delivery
from sitefacts.pipeline.core.evidence import NewPage, SourcePages
from sitefacts.pipeline.core.records import record_of_source
from sitefacts.pipeline.core.throttle import Deferred
from sitefacts.settings.dataset import Settings, SiteSettings
from sitefacts.settings.secrets import Secrets
from sitefacts.storage.protocols import Missing
from sitefacts.storage.store import Store, source_blobs


@dataclass
class Job:
    store: Store
    dataset: str
    settings: Settings
    source: Source
    attempt: Attempt
    secret: Secrets = os.environ.get
    # Entered around parsing, so that a driver can tell which page hung or crashed its process.
    parsing: Callable[[], AbstractContextManager[None]] = nullcontext
    dry_run: bool = False  # store nothing and pay for nothing
    leads: bool = True  # false where another source of its URL has made the fetch
    sharing: tuple[Source, ...] = ()  # the other sources of its URL, which its fetch also answers
    fetched: dict[str, Delivery | SourceFault | Deferred] = field(
        default_factory=dict
    )  # for all those, by fetcher
    delivery: Delivery | None = None  # the latest, so that one that was paid for outlives a wait or a retry
    # What the attempt has received. It is stored with the attempt, and only if the source is still ours.
    new_page: NewPage | None = None
    new_blobs: dict[str, bytes] = field(default_factory=dict)
    pages_at: str = ""  # the address under which its pages are stored: for each page of a list, the list's
    # In a replay: the price that another source's stored page gives under today's rules, if it is unread.
    read_price: Callable[[Source], str | None] | None = None
    stored_source: Source | None = None  # in a correction, where `source` has only part of its past
    site: SiteSettings = field(init=False)

    def __post_init__(self) -> None:
        self.site = self.settings.site_of(self.source.spec, self.source.host)
        self.pages_at = self.pages_at or self.source.spec.address

    @property
    def holder(self) -> str:
        """The name under which it takes slots at gates."""
        return self.source.token or self.store.new_token()

    @property
    def pages(self) -> SourcePages:
        return SourcePages(self.store, self.dataset, self.source.spec.listed_by or self.source.spec.id)

    def stored_record(self) -> Record | None:
        return record_of_source(self.store, self.dataset, self.stored_source or self.source)

    def last_good(self) -> Record | None:
        return self.stored_record() if self.source.accepted else None

    def load_page(self, stored: StoredPage) -> Page:
        """Raises SourceFault if it is lost or damaged, which a whole fetch mends."""
        try:
            body = self.pages.read(self.pages_at, stored.content_hash)
        except Missing as error:
            raise SourceFault("evidence_missing", str(error), transient=True) from error
        return page_of(stored, body)

    def keep_blob(self, key: str, blob: bytes) -> None:
        """Store at once what a service made of the page, unless the source has been purged meanwhile."""
        source = self.store.sources(self.dataset).value(self.source.spec.id)
        if not (source and source.purged):
            self.store.blobs.put(key, blob)

    def blob_key(self, kind: str, content: object) -> str:
        return f"{source_blobs(self.dataset, self.source.spec.id)}{kind}-{digest(content)}"

    @contextmanager
    def timing(self, stage: str) -> Iterator[None]:
        started, seconds = time.perf_counter(), self.attempt.seconds
        try:
            yield
        finally:
            seconds[stage] = round(seconds.get(stage, 0) + time.perf_counter() - started, 4)


def page_of(stored: StoredPage, body: bytes) -> Page:
    return Page(body, stored.url, stored.content_type, timestamp(stored.retrieved_at))


@contextmanager
def errors_as_faults() -> Iterator[None]:
    """Make a page that trips our own code cost only that page."""
    try:
        yield
    except (SourceFault, Deferred, StoreError, MissingExtra):
        raise
    except Exception as error:
        raise SourceFault("internal_error", f"Reading the page raised {type(error).__name__}.") from error
