"""Why a page that arrived whole may still not be taken as a page of its list."""

from contextlib import suppress

from sitefacts.domain.lists import PageRef
from sitefacts.domain.retrieval import SourceFault
from sitefacts.domain.verdicts import Doubt
from sitefacts.extraction.screening import screen
from sitefacts.html.page import Page
from sitefacts.lists.formats import format_of
from sitefacts.pipeline.core.items import ListedPage
from sitefacts.pipeline.core.job import Job
from sitefacts.pipeline.lists.progress import cursor_of, state_of
from sitefacts.pipeline.reading.documents import is_web_page
from sitefacts.pipeline.reading.items import ListReader, Parsed

GONE = ("not_found", "soft_404", "redirected_away")
NOTHING_LISTED = Doubt("nothing_found", "No items were found on it.")

_NOT_THE_SITE = ("challenge_page", "outage_page")
_MAY_PASS = ("outage_page", "truncated_body")


def needs_scripts(parsed: Parsed) -> bool:
    return parsed.listed.refusal is not None and parsed.listed.refusal.reason == "needs_javascript"


def is_empty_web_page(parsed: Parsed) -> bool:
    return not (parsed.entries or parsed.listed.question or is_data(parsed))


def is_data(parsed: Parsed) -> bool:
    """Whether it is no web page, whatever its server calls it."""
    return format_of(parsed.page) != "web page"


def check(fetch: Job, parsed: Parsed, reader: ListReader, earlier: ListedPage | None) -> None:
    """Raises SourceFault. `earlier` is what the last reading got at the same URL."""
    doubt = (
        _diversion(fetch, parsed.page)
        or parsed.listed.refusal
        or _error_page(fetch, parsed, earlier)
        or _cut_short(parsed, reader, earlier)
        or _shorter_and_unended(fetch, parsed)
    )
    if doubt:
        raise SourceFault(
            *doubt, transient=doubt.reason in _MAY_PASS, blames_host=doubt.reason in _NOT_THE_SITE
        )


def _diversion(fetch: Job, page: Page) -> Doubt | None:
    """A shop's home page has cards too, and a category that is gone often leads there."""
    asked = fetch.source.spec.url
    if asked is None or asked == page.url or not is_web_page(page):
        return None
    with fetch.parsing():
        refused = screen(page, asked)
    return Doubt(refused.reason or "", refused.detail or "") if refused and refused.reason in GONE else None


def _error_page(fetch: Job, parsed: Parsed, earlier: ListedPage | None) -> Doubt | None:
    """A web page that lists nothing would pass for the list's end, or for its being empty."""
    if not is_empty_web_page(parsed):
        return None
    cursor = cursor_of(fetch.source)
    if cursor.is_data or (earlier and earlier.is_data):
        return Doubt(NOTHING_LISTED.reason, "A web page came in place of the list's data.")
    if cursor.pages and earlier and earlier.count:
        return Doubt(NOTHING_LISTED.reason, "It had items before, and now has none.")
    return None


def _cut_short(parsed: Parsed, reader: ListReader, earlier: ListedPage | None) -> Doubt | None:
    """Text that breaks off within a line can look whole, with 12 where it said 12.50."""
    body = parsed.page.body
    if earlier is None or len(parsed.entries) >= earlier.count or body.endswith((b"\n", b"\r")):
        return None
    with suppress(SourceFault):
        before = reader.load(earlier.stored.ref).body
        if before.startswith(body) and before[len(body) : len(body) + 1].strip(b"\r\n"):
            return Doubt("truncated_body", f"It is only the first {len(body):,} bytes of the last one.")
    return None


def _shorter_and_unended(fetch: Job, parsed: Parsed) -> Doubt | None:
    """Many whole files lack their last line end, so that alone is no cause."""
    if parsed.listed.may_go_on and len(parsed.entries) < (state_of(fetch.source).size or 0):
        detail = "It has lost items, and its last line has no end. If it is whole, end that line."
        return Doubt("truncated_body", detail)
    return None


def loses_values(reader: ListReader, feed: PageRef, known: PageRef, shop: Page) -> bool:
    """Whether the new document, in place of the known one, costs the feed's first item a value."""
    before = reader.parse(feed, known)
    after = reader.parse_beside(before.page, shop)
    for source_id, entries in before.entries.items():
        if source_id not in after.entries:
            return True
        old, new = (each[0].read().data or {} for each in (entries, after.entries[source_id]))
        return any(value is not None and new.get(field) is None for field, value in old.items())
    return False
