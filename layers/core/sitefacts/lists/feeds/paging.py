"""Where a feed goes on, and how many items it says that it has."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from sitefacts.html.links import absolute
from sitefacts.lists.feeds.records import flatten, follow
from sitefacts.lists.tables.cells import read_count
from sitefacts.lists.tables.rows import text_of, unmatched
from sitefacts.values.lexicon import squash

_LINK = re.compile(r"(?:odata|hydra)?next(?:page)?(?:url|link|href|uri)?(?:href|url)?$")
_PAGE = ("page", "currentpage", "pagenumber", "pageno", "pageindex")
_PAGES = ("totalpages", "pagecount", "lastpage", "pages", "numpages")
_OFFSET = ("offset", "skip", "startindex", "start")
_TOTAL = ("totalresults", "totalitems", "totalcount", "totalproducts", "totalelements", "total", "count")
_DEPTH = 6


def query_of(url: str) -> dict[str, str]:
    return dict(parse_qsl(urlsplit(url).query))


def page_number(url: str) -> int:
    return read_count(query_of(url).get("page", "")) or 1


def with_query(url: str, **values: object) -> str | None:
    """None for a file, which has no other pages."""
    address = urlsplit(url)
    pairs = [pair for pair in parse_qsl(address.query, keep_blank_values=True) if pair[0] not in values]
    query = urlencode([*pairs, *values.items()], safe=",:")
    return address._replace(query=query).geturl() if address.scheme in ("http", "https") else None


class Envelope:
    """What a feed says around its items."""

    def __init__(self, tree: Any, first_item: str, url: str) -> None:
        self._tree, self._url = tree, url
        steps = re.sub(r"\[\d+\]", "", first_item).split(".")
        self.cells = {path: cell for node, at in _enclosing(tree, steps) for path, cell in _beside(node, at)}

    def next(self, rule: str | None, count: int) -> str | None:
        found = self._by_link() or self._by_number(count)
        if rule is None:
            return found
        values = [value for _, value in follow(self._tree, rule)]
        if link := next((text_of(value) for value in values if value and not isinstance(value, dict)), None):
            return with_query(self._url, page=link) if link.isdecimal() else self._resolve(link)
        # The last page may well leave the link out.
        address = urlsplit(self._url)
        is_first = not address.query and not re.search(r"\d", address.path.rpartition("/")[2])
        if any(values) or (not values and (found or is_first)):
            raise unmatched("next", rule, "paths", self.cells)
        return None

    def total(self, count: int) -> int | None:
        _, total = self._number(_TOTAL)
        return total if total is not None and total >= count else None

    def _by_link(self) -> str | None:
        for path, cell in self.cells.items():
            if _LINK.search(squash(path)) and isinstance(cell, str) and cell.startswith(("http", "/", "?")):
                return self._resolve(cell)
        return None

    def _by_number(self, count: int) -> str | None:
        (name, page), (_, pages) = self._number(_PAGE), self._number(_PAGES)
        asked = {squash(key): key for key in query_of(self._url)}
        if page is not None and pages is not None:
            parameter = next((asked[each] for each in _PAGE if each in asked), name if page == 0 else "page")
            is_from_zero = page == 0 or parameter == "currentPage"
            return with_query(self._url, **{parameter: page + 1}) if page + is_from_zero < pages else None
        (name, offset), total = self._number(_OFFSET), self.total(count)
        if offset is not None and total is not None and offset + count < total:
            return with_query(self._url, **{name: offset + count})
        return None

    def _number(self, names: tuple[str, ...]) -> tuple[str, int | None]:
        for name in names:
            for path, cell in self.cells.items():
                key = path.rpartition(".")[2]
                if squash(key) == name and (number := read_count(cell)) is not None:
                    return key, number
        return "", None

    def _resolve(self, link: str) -> str | None:
        url = absolute(link, self._url)
        return url if url and url.startswith(("http://", "https://")) else None


def _enclosing(tree: Any, steps: list[str]) -> Iterator[tuple[dict[str, Any], tuple[str, str]]]:
    """The objects around the items, each with its path and the key that leads on to them."""
    node, path = tree, ""
    for step in steps[:_DEPTH]:
        if not isinstance(node, dict):
            return
        yield node, (path, step)
        node, path = node.get(step), f"{path}{step}."


def _beside(node: dict[str, Any], at: tuple[str, str]) -> Iterator[tuple[str, Any]]:
    path, onwards = at
    is_link = re.compile(r"(?i)_?links?").fullmatch
    others = {k: v for k, v in node.items() if k != onwards and (is_link(k) or not isinstance(v, list))}
    for key, value in others.items():
        links = (
            [each for each in value if isinstance(each, dict) and "rel" in each]
            if isinstance(value, list)
            else []
        )
        yield from ((f"{path}{key}[{link['rel']}].href", link.get("href")) for link in links)
    yield from ((path + name, cell) for name, cell in flatten(others).items())
