"""A page of a list that has more than its HTML holds, until a browser has pressed and scrolled for it."""

from sitefacts.domain.lists import LIST_INCOMPLETE, Gap
from sitefacts.domain.retrieval import SourceFault
from sitefacts.html.load_more import offers_more
from sitefacts.html.rendered import lack_of
from sitefacts.pipeline.core.job import Job
from sitefacts.pipeline.core.rendering import fallback_of, is_cut, is_rendered, why_not_rendered
from sitefacts.pipeline.lists import refusals
from sitefacts.pipeline.lists.progress import cursor_of
from sitefacts.pipeline.reading.documents import is_web_page
from sitefacts.pipeline.reading.items import Parsed
from sitefacts.pipeline.reading.rendered import still_needs_scripts
from sitefacts.settings.fetch import BROWSER


def may_have_more(fetch: Job, parsed: Parsed) -> bool:
    """Whether a browser is at hand, and may get more from a page that names no next one."""
    if fallback_of(fetch.settings) != BROWSER or not _is_plain_last_page(fetch, parsed):
        return False
    is_only_page = not cursor_of(fetch.source).pages
    says_so = is_only_page and (parsed.listed.total or 0) > len(parsed.entries)
    with fetch.parsing():
        return says_so or offers_more(parsed.page, surely=False)


def check_rendering(fetch: Job, parsed: Parsed) -> None:
    """Raise SourceFault for a page that lacks its scripts or their data."""
    if lack := lack_of(parsed.page.body):
        raise SourceFault("data_missing", lack)
    if parsed.listed.refusal and refusals.needs_scripts(parsed):
        raise SourceFault(*still_needs_scripts(fetch, parsed.listed.refusal.detail))


def unloaded_rest(fetch: Job, parsed: Parsed | None) -> Gap | None:
    """Why the page that was just fetched is only a part of itself, if it is."""
    if fetch.delivery and is_cut(fetch.delivery.response):
        detail = "It had more to load when the browser stopped. If it is long, raise timeout_seconds."
        return Gap(LIST_INCOMPLETE, detail)
    if parsed is None or not _is_plain_last_page(fetch, parsed):
        return None
    with fetch.parsing():
        if not offers_more(parsed.page, surely=True):
            return None
    advice = why_not_rendered(fetch.settings) or ""
    return Gap(LIST_INCOMPLETE, f'Its rest is behind a "load more" button. {advice}'.strip())


def _is_plain_last_page(fetch: Job, parsed: Parsed) -> bool:
    listed = parsed.listed
    if listed.next or listed.refusal or fetch.source.spec.file or is_rendered(fetch.attempt.provider):
        return False
    return is_web_page(parsed.page)
