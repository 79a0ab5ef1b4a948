"""A shop's own feed: where its page gives reason to look for one, and whether that one will do."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import unquote, urljoin, urlsplit

from sitefacts.domain.retrieval import SourceFault
from sitefacts.domain.urls import canonical_url, url_pattern
from sitefacts.html.links import links_of, locate
from sitefacts.html.page import Page
from sitefacts.lists.cards.keys import is_on_site, item_url
from sitefacts.lists.feeds.paging import with_query
from sitefacts.pipeline.adding.listings import Listing, open_list
from sitefacts.pipeline.adding.probing import Look, Prober

SHOPIFY, WOOCOMMERCE, LINKED = "Shopify feed", "WooCommerce feed", "linked feed"

_SHOPIFY_PAGE = 250  # products
_SHOPIFY_MOST = 25_000  # products, past which it gives no further page
_MOST_LINKED = 3
_COLLECTION = re.compile(r"(?:/[a-z]{2}(?:-[a-zA-Z]{2})?)?/collections/[^/]+/?")
_SHOPIFY_LINK = re.compile(r"/(collections|products)/[^/.]+/?($|\?)")
_SHOWN_CURRENCY = re.compile(rb'Shopify\.currency\s*=\s*\{\s*"active"\s*:\s*"([A-Z]{3})"')
_PAGING = re.compile(r"page=\d+")
_DATA_TYPE = re.compile(r"rss|atom|json|csv|(?<!html\+)xml")
_DATA_FILE = re.compile(r"(?i)\.(xml|json|csv|tsv|xlsx?|ods|rss|atom|yml)$|/feeds?(/|$)")
_OF_GOODS = re.compile(
    r"(?i)produ[ck]t|produit|prodott|merchant|shopping|google|catalog|katalog|price|preis|prix|prijs|tarif"
    r"|listino|precio|cennik|artikel|items|offers|stock|inventory"
)
_NOT_OF_GOODS = re.compile(r"(?i)sitemap|oembed|comment|blog|news|wp-json|opensearch|manifest")


class Candidate(NamedTuple):
    kind: str
    url: str


class Unfit(Exception):
    """Why a feed will not do, in words that follow its name."""


def candidates(page: Page, root: str) -> Iterator[Candidate]:
    """Those for the whole shop, the likeliest first."""
    if _looks_like_shopify(page):
        yield _shopify(root)
    if re.search(rb"(?i)woocommerce|wc-block|/wc/store", page.body):
        link = page.document.select_one('link[rel="https://api.w.org/"][href]')
        root = (link and page.resolve(link.attr("href") or "")) or urljoin(page.url, "/wp-json/")
        if is_on_site(page, root):
            url = f"{root.rstrip('/')}/wc/store/v1/products"
            yield Candidate(WOOCOMMERCE, f"{url}{'&' if '?' in url else '?'}per_page=100")
    yield from (Candidate(LINKED, url) for url in _linked(page)[:_MOST_LINKED])


def collection_feed(page: Page) -> Candidate | None:
    """That of a Shopify collection, unless the address filters it."""
    address = urlsplit(canonical_url(page.url))
    is_whole = not address.query or _PAGING.fullmatch(address.query)
    return _shopify(page.url) if is_whole and _COLLECTION.fullmatch(address.path) else None


def with_full_pages(url: str) -> str:
    """A platform's feed with as many products on a page as it allows."""
    address = urlsplit(url)
    if not address.query and address.path.endswith("/products.json"):
        return with_query(url, limit=_SHOPIFY_PAGE) or url
    if not address.query and re.search(r"/wc/store(/v1)?/products/?$", address.path):
        return with_query(url, per_page=100) or url
    return url


def confirmed(prober: Prober, candidate: Candidate, shown: Look, most_pages: int) -> Listing:
    """The feed, if it can be read, is this shop's and has what `shown` shows. Raises Unfit."""
    try:
        first = prober.look(candidate.url, render=False)
        if first.is_web_page:
            raise Unfit("is a web page")
        if not first.entries or first.listed.question:
            raise Unfit("lists no products")
        if candidate.kind != LINKED and not is_on_site(shown.page, first.page.url):
            raise Unfit("leads to another site")
        feed = open_list(prober, candidate.url, first)
    except SourceFault as fault:
        raise Unfit(f"cannot be had ({fault.reason})") from fault
    if not any((item.data or {}).get("price") for item in feed.opening.values()) and candidate.kind == LINKED:
        raise Unfit("has no prices")
    products = _count_products(feed)
    feed.read_on(prober, 2 if feed.total else most_pages)
    if feed.gap:
        raise Unfit(f"is not whole: {feed.gap}")
    if products > _SHOPIFY_MOST:
        raise Unfit(f"ends at {_SHOPIFY_MOST:,} products, and the shop has {products:,}")
    _check_items(feed, shown, is_linked=candidate.kind == LINKED)
    return feed


def other_currency(feed: Listing, shown: Page) -> str | None:
    """A note, where the shop shows this visitor another currency than its feed has."""
    active = _SHOWN_CURRENCY.search(shown.body)
    own = next(((item.data or {}).get("currency") for item in feed.opening.values()), None)
    if active and own and active[1].decode() != own:
        return f"Prices are in the shop's own currency, {own}. Its pages showed us {active[1].decode()}."
    return None


def path_of(url: str) -> str:
    """By which a product's addresses are compared, whatever its variant."""
    return unquote(urlsplit(url).path).rstrip("/")


def _looks_like_shopify(page: Page) -> bool:
    return b"shopify" in page.body.lower() or any(map(_SHOPIFY_LINK.search, links_of(page.document)))


def _shopify(folder: str) -> Candidate:
    path = urlsplit(folder).path.rstrip("/")
    return Candidate(SHOPIFY, urljoin(folder, f"{path}/products.json?limit={_SHOPIFY_PAGE}"))


def _linked(page: Page) -> list[str]:
    """Feeds and price lists, those that speak of goods first."""
    found: dict[str, bool] = {}
    for link in page.document.select("link[rel~=alternate][href][type], a[href]"):
        if not (located := locate((link.attr("href") or "").strip(), page.base_url)):
            continue
        url, is_declared = located[1], link.tag == "link"
        if not (_DATA_TYPE.search(link.attr("type") or "") or _DATA_FILE.search(urlsplit(url).path)):
            continue
        words = f"{urlsplit(url).path} {urlsplit(url).query} {link.attr('title') or ''} {link.text[:100]}"
        is_of_goods = bool(_OF_GOODS.search(words))
        if not _NOT_OF_GOODS.search(words) and (is_of_goods or is_declared or "feed" in words.lower()):
            found.setdefault(url, is_of_goods)
    return sorted(found, key=lambda url: not found[url])


def _count_products(feed: Listing) -> int:
    """As a Shopify shop states them, or 0. From that it estimates the feed's variants."""
    shop, page = feed.first.shop, feed.first.page
    with suppress(ValueError, KeyError, TypeError, ZeroDivisionError, OverflowError, RecursionError):
        if shop and "/collections/" not in feed.url:
            products = int(json.loads(shop.body)["published_products_count"])
            feed.total = round(products * len(feed.entries) / len(json.loads(page.body)["products"]))
            return products
    return 0


def _check_items(feed: Listing, shown: Look, *, is_linked: bool) -> None:
    urls, page = feed.item_urls(), shown.page
    if not urls and not is_on_site(page, feed.first.page.url):
        raise Unfit("is on another site, and names none of this shop's pages")
    if 2 * sum(is_on_site(page, url) for url in urls) < len(urls):
        raise Unfit("lists another site's products")
    if not urls or not feed.has_all_urls:
        return
    offered = Listing(page.url, shown).item_urls() if shown.is_list else set()
    patterns = {url_pattern(url) for url in urls} - {"/*"}
    links = filter(None, (item_url(page, link) for link in links_of(page.document)))
    offered |= {url for url in links if is_on_site(page, url) and url_pattern(url) in patterns}
    paths = set(map(path_of, offered))
    lacking = paths - set(map(path_of, urls))
    # A platform's feed is whole by design, and a page may well link to a product that is withdrawn.
    if len(lacking) > max(len(paths) // (10 if is_linked else 2), 0 if is_linked else 1):
        raise Unfit(f"is not whole: it lacks {len(lacking):,} of the {len(paths):,} products on this page")
