"""What becomes of each URL that a discovery meets: it is listed, queued for the crawl, or left out."""

import re
from collections.abc import Callable, Iterable

from sitefacts.domain.digests import digest
from sitefacts.domain.urls import canonical_url
from sitefacts.fetch.robots import Robots
from sitefacts.html.links import locate
from sitefacts.pipeline.discovery.bounds import Bounds, site_of
from sitefacts.pipeline.discovery.frontier import Frontier, Task
from sitefacts.settings.scope import Scope

MAX_SITEMAPS = 100_000
MAX_NESTING = 10
MAX_SIBLINGS = 1000

_CHANGING = re.compile(r"\d+|[?;].*")


class Candidates:
    """Offering a URL again changes nothing, so a step that was cut short can be repeated."""

    def __init__(self, scope: Scope, bounds: Bounds, frontier: Frontier, robots: Callable[[str], Robots]):
        self._scope = scope
        self._bounds = bounds
        self._frontier = frontier
        self._find_robots = robots
        self._robots: dict[str, Robots] = {}
        self._crawling = scope.crawl and scope.via == "direct"
        self._limit = scope.page_limit

    def offer_sitemaps(self, links: Iterable[str], base: str, depth: int) -> None:
        """At depth 0 they come from robots.txt, which alone may vouch for another host."""
        frontier = self._frontier
        for key, url in self._located(links, base):
            if depth == 0:
                frontier.sitemap_sites.add(site_of(key))
            if key in frontier.sitemaps:
                continue
            if site_of(key) not in frontier.sitemap_sites:
                frontier.miss("sitemap_failed", url, "out_of_scope: an index names a sitemap on another host")
            elif depth > MAX_NESTING or len(frontier.sitemaps) >= MAX_SITEMAPS:
                detail = f"At most {MAX_SITEMAPS:,} sitemaps are read, nested at most {MAX_NESTING} deep."
                frontier.miss("sitemap_limit", url, detail)
            else:
                frontier.sitemaps.add(key)
                frontier.queue("sitemap", url, depth)

    def offer_pages(self, links: Iterable[str], base: str, parent: Task | None = None) -> None:
        """`parent` is the page that links to them, if one does."""
        for key, url in self._located(links, base):
            self.offer(key, url, parent)

    def offer(self, key: str, url: str, parent: Task | None = None, *, passing: bool = False) -> None:
        frontier = self._frontier
        if key in frontier.listed:
            return frontier.list_page(key, url)
        if key in frontier.taken:
            return None
        objection = self.objection(key, url)
        if objection:
            frontier.leave_out(key, objection)
            if objection != "not_included" or not (parent or passing) or not self._allows(key, url):
                return None
        if not self._fits(key, url, parent):
            return None
        if not objection:
            frontier.list_page(key, url)
        if self._crawling:
            frontier.taken.add(key)
            if not key.partition("?")[0].lower().endswith(".pdf"):  # it has no links to follow
                frontier.queue("page", url, parent.depth + 1 if parent else 0)
        return None

    def objection(self, key: str, url: str) -> str | None:
        return self._bounds.objection(key) or (None if self._allows(key, url) else "robots_denied")

    def _located(self, links: Iterable[str], base: str) -> Iterable[tuple[str, str]]:
        for link in links:
            if found := locate(link, base):
                yield found
            else:
                self._frontier.leave_out(digest(ascii(link)), "invalid_url")

    def _allows(self, key: str, url: str) -> bool:
        origin = key[: key.index("/", 8)]
        if origin not in self._robots:
            self._robots[origin] = self._find_robots(url)
        return self._robots[origin].allows(url)

    def _fits(self, key: str, url: str, parent: Task | None) -> bool:
        frontier, scope = self._frontier, self._scope
        if parent and parent.depth >= scope.max_depth:
            frontier.miss("depth_limit", url, f"Links go on past max_depth = {scope.max_depth}.")
            return False
        count = len(frontier.taken) if self._crawling else len(frontier.listed) - frontier.listed_before
        if count >= self._limit:
            if "page_limit" not in frontier.gaps:
                frontier.miss("page_limit", url, f"There are more pages than max_pages = {self._limit:,}.")
            return False
        # A calendar, a facet or a session id makes pages that lead to ever more of their own shape.
        if parent and not scope.max_pages and (shape := _shape(key)) == _shape(canonical_url(parent.url)):
            if frontier.siblings.get(shape, 0) >= MAX_SIBLINGS:
                detail = (
                    f"Over {MAX_SIBLINGS:,} pages like {shape} lead to one another. To go on, set max_pages."
                )
                frontier.miss("trap_limit", url, detail)
                return False
            frontier.siblings[shape] = frontier.siblings.get(shape, 0) + 1
        return True


def _shape(key: str) -> str:
    return _CHANGING.sub("*", key[key.index("/", 8) :])
