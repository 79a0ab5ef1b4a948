"""Map and Crawl. Neither can prove that it saw a whole site, so `stopped` being None promises nothing."""

from typing import Literal

from pydantic import Field

from sitefacts.providers.api import their_milliseconds
from sitefacts.providers.context_dev.client import ContextDev, Reply, timeout_options
from sitefacts.providers.context_dev.scrape import Cache
from sitefacts.providers.wire import Wire

MAX_MAP_LINKS = 100_000
MAX_CRAWL_PAGES = 500

_MAX_CRAWL_AGE_SECONDS = 30 * 24 * 3600

Stop = Literal["time_limit", "page_limit"]


class Link(Wire):
    url: str


class SiteMap(Reply):
    success: Literal[True] = True
    urls: list[Link]
    partial: bool | None = None
    stopped: Stop | None = None  # set here, not by the service


class PageFacts(Wire):
    url: str | None = None
    source_url: str | None = Field(None, alias="sourceUrl")
    final_url: str | None = Field(None, alias="finalUrl")
    status: int | None = Field(None, alias="statusCode")
    success: bool = True

    @property
    def address(self) -> str:
        return self.final_url or self.url or self.source_url or ""


class CrawledPage(Wire):
    markdown: str = ""  # empty for a page that failed
    metadata: PageFacts


class CrawlCounts(Wire):
    failed: int = Field(0, alias="numFailed")
    skipped: int = Field(0, alias="numSkipped")


class Crawl(Reply):
    results: list[CrawledPage]  # the failed pages too
    counts: CrawlCounts = Field(CrawlCounts.model_construct(), alias="metadata")
    cache_metadata: Cache | None = None
    partial: bool | None = None
    stopped: Stop | None = None  # set here, not by the service


def map_site(
    client: ContextDev,
    domain: str,
    *,
    max_links: int = MAX_MAP_LINKS,
    url_regex: str | None = None,
    exclude_url_regex: str | None = None,
    timeout_seconds: float = 60,
) -> SiteMap:
    """The URLs that the service knows on a domain, for one credit. They may lie outside our scope."""
    max_links = min(max_links, MAX_MAP_LINKS)
    timeout = timeout_options(timeout_seconds, "return-partial")
    params = {
        "domain": domain,
        "maxLinks": max_links,
        "urlRegex": url_regex,
        "excludeUrlRegex": exclude_url_regex,
        **{f"timeoutOpts[{name}]": value for name, value in timeout.items()},
    }
    found = client.call(SiteMap, "GET", "/web/urls", timeout_seconds, params=params).priced(1)
    return found.model_copy(update={"stopped": _stop(found.partial, len(found.urls), max_links)})


def crawl(
    client: ContextDev,
    url: str,
    *,
    max_pages: int = 100,
    max_depth: int | None = None,
    url_regex: str | None = None,
    exclude_url_regex: str | None = None,
    max_age_seconds: float = 0,
    timeout_seconds: float = 110,
) -> Crawl:
    """Pages as Markdown, for a credit each. A missing start page is the fault `provider_not_found`."""
    max_pages = min(max_pages, MAX_CRAWL_PAGES)
    # A soft stop: the pages under way need time to finish before the hard one.
    stop_after = min(max(their_milliseconds(timeout_seconds) * 3 // 4, 10_000), 110_000)
    order = {
        "url": url,
        "maxPages": max_pages,
        "maxDepth": max_depth,
        "urlRegex": url_regex,
        "excludeUrlRegex": exclude_url_regex,
        "maxAgeMs": round(1000 * min(max_age_seconds, _MAX_CRAWL_AGE_SECONDS)),
        "stopAfterMs": stop_after if stop_after < their_milliseconds(timeout_seconds) else None,
        "timeoutOpts": timeout_options(timeout_seconds, "return-partial"),
    }
    found = client.call(Crawl, "POST", "/web/crawl", timeout_seconds, json=order)
    found = found.priced(sum(page.metadata.success for page in found.results))
    return found.model_copy(update={"stopped": _stop(found.partial, len(found.results), max_pages)})


def _stop(partial: bool | None, found: int, limit: int) -> Stop | None:
    return "page_limit" if found >= limit else "time_limit" if partial else None
