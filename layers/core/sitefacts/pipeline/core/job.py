"""What the steps of one attempt share."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field

from sitefacts.domain.digests import digest
from sitefacts.domain.errors import MissingExtra, StoreError
from sitefacts.domain.records import Attempt
from sitefacts.domain.retrieval import SourceFault
from sitefacts.domain.sources import Source
from sitefacts.pipeline.core.deliveries import Delivery
from sitefacts.pipeline.core.throttle import Deferred
from sitefacts.settings.dataset import Settings, SiteSettings
from sitefacts.storage.store import Store, source_blobs

Secrets = Callable[[str], str | None]  # by the name of its environment variable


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
    delivery: Delivery | None = None  # the latest, so that one that was paid for outlives a wait or a retry
    site: SiteSettings = field(init=False)

    def __post_init__(self) -> None:
        self.site = self.settings.site(self.source.host)

    @property
    def holder(self) -> str:
        """The name under which it takes slots at gates."""
        return self.source.token or self.store.new_token()

    def blob_key(self, kind: str, content: object) -> str:
        return f"{source_blobs(self.dataset, self.source.spec.id)}{kind}-{digest(content)}"

    @contextmanager
    def timing(self, stage: str) -> Iterator[None]:
        started, seconds = time.perf_counter(), self.attempt.seconds
        try:
            yield
        finally:
            seconds[stage] = round(seconds.get(stage, 0) + time.perf_counter() - started, 4)


@contextmanager
def errors_as_faults() -> Iterator[None]:
    """Make a page that trips our own code cost only that page."""
    try:
        yield
    except (SourceFault, Deferred, StoreError, MissingExtra):
        raise
    except Exception as error:
        raise SourceFault("internal_error", f"Reading the page raised {type(error).__name__}.") from error
