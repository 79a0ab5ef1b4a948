"""A source and its transitions. Each is a pure function; the caller commits it by a conditional write."""

from typing import Literal, NamedTuple, Self

import msgspec
from msgspec.structs import replace

from sitefacts.domain.clock import DAY
from sitefacts.domain.lists import Beside, ListState, PageRef
from sitefacts.domain.specs import Spec
from sitefacts.domain.urls import canonical_url, host_of

Phase = Literal["idle", "waiting", "queued", "running"]
Outcome = Literal["changed", "unchanged", "review", "failed", "gone", "removed"]
Status = Literal["fresh", "stale", "missing", "removed"]

ACCEPTED = ("changed", "unchanged")
FILES = "(files)"  # the host of the sources that are files
TICKET_SECONDS = 900  # longer than SQS hides a message, so a ticket is not replaced while it can still arrive
URGENT = 0.0  # a due time that sorts to the front of a lane
# Due times that are places in a lane, as URGENT is.
DELIVERED = 1.0  # its page is here, so it waits for neither its host nor a provider
PARKED = 9_999_999_999.0  # it is due whenever no provider is paused and the run has credits left
_URGENT_SCALE = 2.0**34  # puts any time between URGENT and DELIVERED, and loses none of its digits
REMOVAL_WAVE = "removal_wave"


class StoredPage(msgspec.Struct, frozen=True, omit_defaults=True):
    """The newest page that was read, and the verdict that the same bytes would get again."""

    content_hash: str
    url: str
    retrieved_at: float
    status: int | None = None
    content_type: str | None = None
    etag: str | None = None
    last_modified: str | None = None
    whole_at: float = 0  # when the server last sent it, and not only a 304
    asked_with: str = ""  # a digest of the site's headers, if it had any
    without_headers: bool = False  # a redirect led to where they may not be sent
    proposal: str | None = None  # the blob of values that a provider sent with the page
    judged_by: str = ""  # covers the extractor, the rules and the pins
    outcome: Outcome = "unchanged"
    reason: str | None = None
    stage: int = 0
    nulls: tuple[str, ...] = ()
    canonical: str | None = None  # a digest of the page's canonical link
    dismissed: bool = False  # a reviewer has turned it down, and is not asked again
    # Of an item, whose page is one of its list's.
    entry: str = ""  # a digest of what the list says of it
    beside: Beside | None = None

    @property
    def ref(self) -> PageRef:
        return PageRef(self.content_hash, self.url, self.content_type)


class Reread(msgspec.Struct, frozen=True):
    """Other bytes have given the same record, so its row is left as it was. Only this provenance differs."""

    since: int  # the generation of that row
    content_hash: str
    retrieved_at: str
    extracted_at: str


class Accepted(msgspec.Struct, frozen=True, omit_defaults=True):
    """Which record stands, and when its page was last seen. An unchanged page rewrites only this."""

    generation: int
    retrieved_at: float
    document: str | None = None  # the blob that search indexes
    # Once the source names another subject: the groups that guarded this one, and still do.
    former_groups: tuple[str, ...] = ()
    reread: Reread | None = None

    @property
    def row_generation(self) -> int:
        """The generation that wrote the record's row."""
        return self.reread.since if self.reread else self.generation


class Ticket(msgspec.Struct, frozen=True):
    """A disposable message that says "look at this source"."""

    dataset: str
    source_id: str
    token: str
    host: str
    run: str | None = None  # for logs


class SourceTag(NamedTuple):
    """What sources are counted and filtered by, without reading their rows."""

    status: str
    activity: str  # idle, waiting or busy
    outcome: str
    reason: str
    flag: str  # review, doomed or empty
    host: str

    @classmethod
    def parse(cls, tag: str) -> Self:
        return cls(*tag.split(" ", 5))


class Source(msgspec.Struct, frozen=True, omit_defaults=True):
    spec: Spec
    host: str
    recipe: str  # a digest of the schema and rules that it is asked for under

    phase: Phase = "idle"
    token: str | None = None
    due_at: float | None = None  # the retry time, the lost-ticket timer and the lease
    attempts: int = 0
    credits: float = 0  # spent by the attempts that failed so far
    run: str | None = None  # the latest that asked for it
    requested_at: float = 0
    urgent: bool = False
    delivery: str | None = None  # the blob of a page that a crawl or a batch already fetched
    needs_browser: bool = False  # a worker without one has handed this request back

    # Requests so far, the count at the claim, and the count that the last result answered.
    wanted: int = 0
    serving: int = 0
    settled: int = 0

    outcome: Outcome | None = None
    reason: str | None = None
    last_attempt_at: float | None = None
    page: StoredPage | None = None
    accepted: Accepted | None = None
    in_review: bool = False
    gone_since: float | None = None  # the first of an unbroken series of 404s and 410s
    removed: bool = False  # until a page is read again
    retired: bool = False  # removed by a person: only a manifest asks for it again
    purged: bool = False  # not even a manifest does, until a person lifts that

    listing: ListState | None = None  # of a list, once it has been read
    listed_in: int = 0  # of an item: the generation of its list that saw it last
    is_news: bool = False  # it came after the first reading of its list, folder or site

    @property
    def status(self) -> Status:
        if self.removed:
            return "removed"
        is_read = self.listing and self.listing.size is not None if self.spec.many else self.accepted
        if not is_read:
            return "missing"
        return "fresh" if self.reason is None else "stale"

    @property
    def busy(self) -> bool:
        return self.token is not None

    @property
    def place(self) -> float | None:
        """In its lane. An urgent source that waits for a time would otherwise fall behind all bulk work."""
        if self.urgent and self.phase == "waiting" and self.due_at and DELIVERED < self.due_at < PARKED:
            return self.due_at / _URGENT_SCALE
        return self.due_at

    @property
    def overtaken(self) -> bool:
        """Whether something after the stored page, such as a failed fetch, decides how the source stands."""
        return self.page is not None and self.reason != self.page.reason

    @property
    def doomed(self) -> bool:
        """Missing on two checks a day apart, and neither removed nor held for it yet."""
        if self.gone_since is None or self.last_attempt_at is None or self.removed or self.in_review:
            return False
        return self.reason == "not_found" and self.last_attempt_at - self.gone_since >= DAY

    @property
    def tag(self) -> SourceTag:
        activity = "busy" if self.busy else self.phase
        flag = "review" if self.in_review else "doomed" if self.doomed else ""
        return SourceTag(self.status, activity, self.outcome or "", self.reason or "", flag, self.host)


def due_time(place: float, now: float) -> float:
    """Of the source at this place in a lane: URGENT, if it is urgent and its time has come."""
    if place >= DELIVERED:
        return place
    return URGENT if (time := place * _URGENT_SCALE) <= now else time


def host_for(spec: Spec) -> str:
    return host_of(spec.url) if spec.url else FILES


def final_url(source: Source) -> str | None:
    """The canonical URL at which the source's page was found, if a redirect has made that another."""
    page, url = source.page, source.spec.url
    if source.spec.listed_by:
        return None
    if page is None or url is None or page.url == url or page.outcome in ("failed", "gone"):
        return None
    final = canonical_url(page.url)
    return None if final == canonical_url(url) else final


def request(source: Source, now: float, *, urgent: bool = False) -> Source:
    """Ask for a new observation. A fetch under way began too early to answer it."""
    source = replace(source, wanted=source.wanted + 1, delivery=None, urgent=source.urgent or urgent)
    if source.phase == "idle" or (urgent and source.phase != "running"):
        return _wait_for_turn(source, now)
    return source


def hurry(source: Source, now: float) -> Source:
    """Put it first in its lane, if it only waits for its turn."""
    is_in_line = source.phase == "waiting" and (source.due_at or 0) <= now
    return _wait_for_turn(replace(source, urgent=True), now) if is_in_line else source


def respecify(source: Source, spec: Spec, recipe: str, now: float) -> Source:
    """Apply a manifest's row and today's rules. If they bear on the record, work under way is revoked."""
    old = source.spec
    if old.subject == spec.subject and (old.title, source.recipe) == (spec.title, recipe):
        return replace(source, spec=spec)
    if old.subject != spec.subject and source.accepted:
        source = replace(_keeping_groups(source), reason="source_changed")
    if (old.url, old.file) != (spec.url, spec.file):
        source = replace(source, host=host_for(spec), page=None, outcome=None, gone_since=None)
        source = replace(source, listing=source.listing and replace(source.listing, shop=None))
    return wait(replace(request(_without_cursor(source), now), spec=spec, recipe=recipe, attempts=0), now)


def with_groups_of(item: Source, listing: Spec) -> Source:
    """Groups that come with a list's new address do not open what an item has from the old one."""
    if item.spec.address != listing.address and item.spec.groups != listing.groups:
        item = _keeping_groups(item)
    return replace(item, spec=replace(item.spec, groups=listing.groups))


def _keeping_groups(source: Source) -> Source:
    """Its record stays under today's groups until another is accepted."""
    if source.accepted is None:
        return source
    groups = source.accepted.former_groups or source.spec.groups
    return replace(source, accepted=replace(source.accepted, former_groups=groups))


def _without_cursor(source: Source) -> Source:
    """A list whose reading has ended, or has to start again."""
    if source.listing is None or source.listing.cursor is None:
        return source
    return replace(source, listing=replace(source.listing, cursor=None))


def wait(source: Source, until: float) -> Source:
    return replace(source, phase="waiting", token=None, due_at=until)


def _wait_for_turn(source: Source, now: float) -> Source:
    return wait(source, URGENT if source.urgent else now)


def enqueue(source: Source, token: str, now: float) -> Source:
    return replace(source, phase="queued", token=token, due_at=now + TICKET_SECONDS)


def claim(source: Source, token: str, lease_end: float) -> Source:
    cursor = source.listing.cursor if source.listing else None
    return replace(
        source,
        phase="running",
        token=token,
        # A list's first pages are older than a request that has come since.
        serving=cursor.generation if cursor else source.wanted,
        attempts=source.attempts + 1,
        # Leaving the due time alone where it is late enough saves two writes to the index.
        due_at=max(source.due_at or 0, lease_end),
    )


def defer(source: Source, until: float) -> Source:
    """Wait again, with the attempt refunded: the source did nothing wrong."""
    refund = source.phase == "running"
    return wait(replace(source, attempts=source.attempts - refund), until)


def preempt(source: Source) -> Source:
    """Take a generation for a result that needs no fetch, such as a removal or a reviewer's decision."""
    return replace(source, wanted=source.wanted + 1, serving=source.wanted + 1)


def settle(source: Source, now: float) -> Source:
    """Close the requests that were being served. Later ones keep the source waiting."""
    source = replace(_without_cursor(source), settled=source.serving, attempts=0, credits=0)
    source = replace(source, delivery=None, needs_browser=False)
    if source.wanted > source.settled:
        return _wait_for_turn(source, now)
    return replace(source, phase="idle", token=None, due_at=None, run=None, requested_at=0, urgent=False)


def is_first_record(source: Source | None, outcome: str) -> bool:
    """Whether this outcome gives the source a record where it had none. A list's new item has no row yet."""
    return outcome == "changed" and (source is None or source.accepted is None)
