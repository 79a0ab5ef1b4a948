"""An item's own address, and the key that comes from it."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

from sitefacts.domain.digests import digest
from sitefacts.domain.urls import host_of
from sitefacts.extraction.product.page_words import SECTIONS
from sitefacts.html.links import locate
from sitefacts.html.page import Page

MAX_KEY_CHARS = 80
DIGEST_CHARS = 8

_COLLECTION = re.compile(r"/collections/[^/]+(?=/products/)")
_TRAIL = re.compile(r"/ref=.*|;jsessionid=.*", re.IGNORECASE)
_FILE_ENDING = re.compile(r"\.(?:s?html?|php|aspx?|jsp|cfm)\Z", re.IGNORECASE)
_STATIC_FILE = re.compile(r"(?!index\.|default\.).+\.html?", re.IGNORECASE)
# These say how a visitor came to a product, and change from one visit or place to the next.
_CONTEXT = re.compile(
    r"""_pos|_sid|_ss|_fid|_psq|_v|pos|position|index|rank|ref_?|referr?er|from|source|src|sr|qid|psc|spm
    |p[fd]_rd_\w+|pr_\w+|trk\w*|track\w*|query_?id|search\w*|keywords?|q|c?path|cgid|cat|cat_?id|categor\w+
    |collection|list\w*|page|sort\w*|order\w*|limit|sid|\w*sess\w*|zenid|oscsid|_encoding""",
    re.IGNORECASE | re.VERBOSE,
)
_NAMING = re.compile(
    r"""id|p|pid|piid|sku\w*|(?:id_)?(?:prod|item|art(?:icle|ikel|n[or]|_)|goods|vari|part|model|style)\w*
    |art|anid|code|number|no|nr|v|\w*colou?r\w*|size|attribute_\w+""",
    re.IGNORECASE | re.VERBOSE,
)
_SHARED_SUFFIXES = frozenset({"co", "com", "org", "net"})  # as in co.uk


class Listed(NamedTuple):
    """What tells an item from the others."""

    url: str | None
    sku: str | None
    name: str | None


def item_url(page: Page, href: str) -> str | None:
    """A link without tracking, and without the category and the place that it was found in."""
    if not (located := locate(href.strip(), page.base_url)):
        return None
    address, _, query = located[0].partition("?")
    kept = [pair for pair in query.split("&") if pair and not _CONTEXT.fullmatch(pair.partition("=")[0])]
    return _TRAIL.sub("", _COLLECTION.sub("", address)) + ("?" + "&".join(kept) if kept else "")


def is_on_site(page: Page, url: str) -> bool:
    return any(_site(url) == _site(own.geturl()) for own in page.addresses)


def leads_elsewhere(url: str | None) -> bool:
    """Whether an address is filed as that of a category, an article or a page about the shop."""
    *folders, _ = urlsplit(url or "").path.strip("/").split("/")
    kinds = SECTIONS.labels(folders[-1]) if folders and folders[-1].isalpha() else []
    return folders[-1:] in (["pages"], ["help"]) or (bool(kinds) and kinds != ["product"])


def keys_of(items: list[Listed]) -> list[str]:
    """A key for each item. It depends on the other items only where it would not tell them apart."""
    keys = [_short_key(item) for item in items]
    for longer_key in (_full_key, _labelled_key):
        sharing: dict[str, list[int]] = defaultdict(list)
        for at, key in enumerate(keys):
            sharing[key].append(at)
        for places in sharing.values():
            if len({items[at] for at in places}) > 1:
                for at in places:
                    keys[at] = longer_key(items[at])
    return keys


def slug(parts: Iterable[str]) -> str:
    """Words joined by hyphens. A key that is too long keeps its start, and a digest of the whole."""
    text = re.sub(r"[^\w.]+", "-", " ".join(parts)).strip("-.")
    if 0 < len(text) <= MAX_KEY_CHARS:
        return text
    return f"{text[: MAX_KEY_CHARS - DIGEST_CHARS - 1]}-{digest(text)[:DIGEST_CHARS]}".lstrip("-")


def _short_key(item: Listed) -> str:
    if item.url:
        address = urlsplit(item.url)
        named = sorted(pair for pair in parse_qsl(address.query) if _NAMING.fullmatch(pair[0]))
        if parts := [*_telling_folders(address.path, has_query=bool(named)), *(value for _, value in named)]:
            return slug(parts)
    return slug([item.sku or (item.name or "").lower()])


def _full_key(item: Listed) -> str:
    if not item.url:
        return _short_key(item)
    address = urlsplit(item.url)
    return slug([unquote(address.path), *(value for _, value in sorted(parse_qsl(address.query)))])


def _labelled_key(item: Listed) -> str:
    """For rows that all lead to the page of their family."""
    if item.sku or not item.url:
        return _short_key(item._replace(url=None))
    return slug([_short_key(item), (item.name or "").lower()])


def _telling_folders(path: str, *, has_query: bool) -> list[str]:
    """The part of a path that names the product: what follows /products/, or a file without its folders."""
    folders = [unquote(each) for each in path.split("/") if each]
    if folders and _STATIC_FILE.fullmatch(folders[-1]):
        folders = folders[-1:]
    elif folders and has_query and _FILE_ENDING.search(folders[-1]):
        return []  # the name of a script
    folders = [_FILE_ENDING.sub("", each) for each in folders]
    marks = [
        at for at, each in enumerate(folders[:-1]) if each.isalpha() and SECTIONS.labels(each) == ["product"]
    ]
    return folders[marks[0] + 1 :] if marks else folders


def _site(url: str) -> list[str]:
    labels = host_of(url).split(".")
    if labels[-1].isdecimal():
        return labels
    return labels[-3:] if labels[-2:-1] and labels[-2] in _SHARED_SUFFIXES else labels[-2:]
