"""When a request may ask "only if it has changed". A 304 is only as good as the host's validators.

So each refresh begins by fetching a few of a host's pages whole, and goes on to fetch a share of the rest so.
Every page is fetched whole once a week. A host that sends other bytes under the same validator gets no more
conditional requests.
"""

import msgspec
from msgspec.structs import replace

from sitefacts.domain.clock import DAY
from sitefacts.domain.digests import digest
from sitefacts.domain.sources import Source, StoredPage
from sitefacts.pipeline.core.evidence import SourcePages
from sitefacts.pipeline.core.job import Job
from sitefacts.storage.layout import Partition
from sitefacts.storage.rows import Rows

_FIRST_WHOLE = 3
_THEN_ONE_IN = 20
_WHOLE_EVERY = 6.5 * DAY  # so that the seventh daily refresh does it, even if it starts a little early


class _Trust(msgspec.Struct, frozen=True, omit_defaults=True):
    since: float = 0  # when the latest sample began
    confirmed: int = 0  # its pages that bore their validators out
    caught: bool = False


def page_to_validate(job: Job) -> StoredPage | None:
    """The stored page whose validators the request may carry, or None if it must ask for the whole page."""
    page = job.source.page
    if page is None or not (page.etag or page.last_modified):
        return None
    if int(digest(job.source.spec.id, job.source.serving), 16) % _THEN_ONE_IN == 0:
        return None
    trust = _hosts(job).value(job.source.host) or _Trust()
    if trust.caught or _confirmed(job, trust) < _FIRST_WHOLE:
        return None
    return page if all(_can_reuse(job, source, page) for source in (job.source, *job.sharing)) else None


def _can_reuse(job: Job, source: Source, page: StoredPage) -> bool:
    """Whether a 304 for this page would answer the source."""
    own = source.page
    if own is None or (own.content_hash, own.url, own.asked_with) != (
        page.content_hash,
        page.url,
        asked_with(job),
    ):
        return False
    # A retry asks for the whole page, in case the stored one was the trouble.
    if source.attempts > 1 or own.reason == "truncated_body":
        return False
    if not 0 <= job.store.clock.now() - own.whole_at < _WHOLE_EVERY:
        return False
    return SourcePages(job.store, job.dataset, source.spec.id).has(job.pages_at, own.content_hash)


def asked_with(job: Job) -> str:
    """Names the site's headers. Under others, the same validator may stand for another page."""
    return digest(job.site.headers) if job.site.headers else ""


def weigh_validators(job: Job, new: StoredPage) -> None:
    """Hold a whole page against the validators of the stored one, and note what that says of the host."""
    old = job.source.page
    if (
        old is None
        or not (old.etag or old.last_modified)
        or (old.url, old.asked_with) != (new.url, new.asked_with)
    ):
        return
    same_etag = old.etag is not None and old.etag == new.etag
    same_time = old.last_modified is not None and old.last_modified == new.last_modified
    is_caught = (same_etag or same_time) and old.content_hash != new.content_hash

    def note(stored: _Trust | None) -> _Trust:
        trust = stored or _Trust()
        if trust.caught or is_caught:
            return _Trust(caught=True)
        if confirmed := _confirmed(job, trust):
            return replace(trust, confirmed=min(confirmed + 1, _FIRST_WHOLE))
        return _Trust(job.store.clock.now(), confirmed=1)

    _hosts(job).update(job.source.host, note)


def _confirmed(job: Job, trust: _Trust) -> int:
    """Only a sample that was taken since the request counts."""
    return trust.confirmed if job.source.requested_at <= trust.since <= job.store.clock.now() else 0


def _hosts(job: Job) -> Rows[_Trust]:
    return job.store.rows(Partition.VALIDATORS, _Trust, job.dataset)
