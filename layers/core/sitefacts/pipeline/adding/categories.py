"""Finding a shop's categories, by following its links from one page."""

import heapq
import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import count
from urllib.parse import urlsplit

from sitefacts.documents.kinds import kind_by_name
from sitefacts.domain.urls import canonical_url, url_pattern
from sitefacts.extraction.product.page_words import SECTIONS
from sitefacts.html.links import links_of, locate
from sitefacts.html.page import Page
from sitefacts.pipeline.adding.listings import Listing
from sitefacts.pipeline.adding.probing import Look, Prober
from sitefacts.pipeline.discovery.bounds import Bounds
from sitefacts.settings.scope import Scope

MOST_LOOKS = 300
_MOST_DEPTH = 4
_MISSES_IN_A_ROW = 25
_PRODUCTS_OF_A_PATTERN = 2  # after which its other addresses are taken for products too
_MOST_LATER_PAGES = 40  # of all categories together, for an exact count
_NO_GOODS = ("editorial", "service")
_MENUS = "nav, header, footer, aside, [role=navigation], [class*=breadcrumb i]"

# A request for one of these may do something, and none leads to goods.
_SERVICE = re.compile(
    r"(?i)(?<![a-z-])(cart|basket|warenkorb|panier|carrito|checkout|kasse|(my-)?account|konto|log-?(in|out|off)"
    r"|sign-?(in|out|up)|register|wishlist|compare|search|suche|contact(-us)?|kontakt|about(-us)?|impressum"
    r"|privacy(-policy)?|datenschutz|terms|agb|policies|faq|newsletter|tags?|product-tag)(?![a-z-])"
)
# Another view of a list, or an action.
_VIEW = re.compile(
    r"(?i)/page[/-]?\d+/?$|[?&](p|pg|page\w*|seite|start|offset|sort\w*|order\w*|dir|limit|view|mode|q|price"
    r"|filter[^=]*|product_list_\w+|add[^=]*|remove[^=]*|action|currency|lang\w*|_wpnonce)="
)


@dataclass
class Categories:
    lists: list[Listing] = field(default_factory=list)
    urls: dict[str, set[str]] = field(
        default_factory=dict
    )  # by category: its items' addresses, as far as read
    covered: int = 0  # left out, since others list all their products
    unvisited: int = 0  # links that were left when the search stopped at its limit
    failed: int = 0

    @property
    def products(self) -> set[str]:
        return set().union(*(self.urls[each.url] for each in self.lists))


class CategorySearch:
    def __init__(self, prober: Prober, start: Look, within: str, *, is_home: bool) -> None:
        """It stays under the address `within`. From a page other than the home page, it follows no menu."""
        self._is_home = is_home
        self._prober, self._bounds = prober, Bounds(Scope(url=within))
        self._queue: list[tuple[bool, int, int, str]] = []
        self._order = count()
        self._seen = {canonical_url(start.page.url)}
        self._products: Counter[str] = Counter()  # by pattern
        self._product_urls: set[str] = set()
        self._list_patterns = {"/*"}  # whose addresses may be categories, whatever else they are
        self._list_paths: set[str] = set()
        self._translations = _translations(start.page)
        self._found = Categories()
        if start.is_list:
            self._product_urls = Listing(start.page.url, start).item_urls()
        if start.is_list and (start.listed.next or start.listed.total):  # more than a shop window
            self._add(Listing(start.page.url, start))
        self._follow(start.page, 1)

    def run(self) -> Categories:
        looks = misses = 0
        while self._queue and looks < MOST_LOOKS and misses < _MISSES_IN_A_ROW:
            is_unlikely, depth, _, url = heapq.heappop(self._queue)
            if not self._is_product(url):
                looks += 1
                misses = 0 if self._visit(url, depth) else misses + is_unlikely
        found = self._found
        found.unvisited = sum(not self._is_product(url) for *_, url in self._queue)
        self._read_later_pages()
        self._drop_covered()
        return found

    def _is_product(self, url: str) -> bool:
        pattern = url_pattern(url)
        is_like_products = self._products[pattern] >= _PRODUCTS_OF_A_PATTERN and "?" not in url
        return url in self._product_urls or (is_like_products and pattern not in self._list_patterns)

    def _visit(self, url: str, depth: int) -> bool:
        """Whether it is a new category."""
        look = self._prober.try_look(url)
        if look is None:
            self._found.failed += _filing(url) == "listing"
            return False
        arrived = canonical_url(look.page.url)
        if arrived != url and (arrived in self._seen or self._bounds.objection(arrived)):
            return False
        self._seen.add(arrived)
        if look.is_record:
            self._products[url_pattern(url)] += 1
            return False
        is_category = look.is_list and not look.listed.question
        if is_category:
            self._add(Listing(look.page.url, look))
        if depth < _MOST_DEPTH and look.is_web_page:
            self._follow(look.page, depth + 1)
        return is_category

    def _add(self, category: Listing) -> None:
        self._found.lists.append(category)
        self._found.urls[category.url] = urls = category.item_urls()
        self._product_urls |= urls
        self._list_patterns.add(url_pattern(category.url))
        if "?" not in category.url:
            self._list_paths.add(canonical_url(category.url))
        self._seen.add(canonical_url(category.next or category.url))

    def _follow(self, page: Page, depth: int) -> None:
        links = links_of(page.document) if self._is_home else _own_links(page)
        for url, _ in filter(None, (locate(link, page.base_url) for link in links)):
            if url not in self._seen and self._may_be_category(url):
                self._seen.add(url)
                heapq.heappush(self._queue, (_filing(url) != "listing", depth, next(self._order), url))

    def _may_be_category(self, url: str) -> bool:
        local = url[url.index("/", len("https://")) :]
        if self._bounds.objection(url) or url.startswith(self._translations) or local == "/":
            return False
        if _VIEW.search(local) or ("?" in url and url.partition("?")[0] in self._list_paths):
            return False
        return not (_SERVICE.search(local) or kind_by_name(url) == "pdf" or _filing(url) in _NO_GOODS)

    def _read_later_pages(self) -> None:
        left = _MOST_LATER_PAGES
        for category in self._found.lists:
            if category.next and category.requests - 1 <= left:
                category.read_on(self._prober, left + 1)
                left -= category.pages - 1
                self._found.urls[category.url] = category.item_urls()

    def _drop_covered(self) -> None:
        """Largest first, keep each category that has a product which none before it has."""
        found, listed, kept = self._found, set[str](), []
        for category in sorted(found.lists, key=lambda each: (-each.count, len(each.url), each.url)):
            urls = found.urls[category.url]
            if urls and category.has_all_urls and urls <= listed:
                found.covered += 1
            else:
                kept.append(category)
                listed |= urls
        found.lists = kept


def _filing(url: str) -> str | None:
    """The kind of page that its folders name."""
    *folders, leaf = urlsplit(url).path.strip("/").split("/")
    named = (folder for folder in folders or [leaf] if len(re.split("[-_]", folder)) <= 2)
    return next(reversed(SECTIONS.labels(" ".join(named))), None)


def _own_links(page: Page) -> list[str]:
    """Those to pages below it, and those outside the menus."""
    below = f"{page.url.partition('?')[0].rstrip('/')}/"
    links = ((each, each.attr("href") or "") for each in page.document.select("a[href]"))
    return [
        href
        for link, href in links
        if not link.closest(_MENUS) or (page.resolve(href) or "").startswith(below)
    ]


def _translations(page: Page) -> tuple[str, ...]:
    """The folders that hold the same shop in other languages."""
    links = (each.attr("href") or "" for each in page.document.select("[hreflang][href]"))
    folders = (f"{found[0].rstrip('/')}/" for link in links if (found := locate(link, page.base_url)))
    own = f"{canonical_url(page.url).rstrip('/')}/"
    return tuple(folder for folder in folders if not own.startswith(folder))
