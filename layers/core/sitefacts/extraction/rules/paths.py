"""Paths into a page's structured data, such as JobPosting.baseSalary.value or offers[0].price."""

import html
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import turbohtml

from sitefacts.domain.verdicts import Evidence
from sitefacts.html.page import Page
from sitefacts.html.structured import Block
from sitefacts.html.text import tidy, visible_text

_STEP = r"([^.\[\]]+)(?:\[(\d+)\])?"
PATH = rf"{_STEP}(?:\.{_STEP})*"

_SEARCH_DEPTH = 3  # how far below a block's top an item is looked for by its type


class Datum(NamedTuple):
    """A value within a block of structured data."""

    block: Block
    path: str
    value: Any

    @property
    def text(self) -> str:
        value = self.value.get("@value") if isinstance(self.value, dict) else self.value
        if value is None or isinstance(value, dict | list):
            return ""
        if not isinstance(value, str):
            return str(value).lower()
        text = html.unescape(value)
        if re.search(r"</\w+>|<br\b", text) and (root := turbohtml.parse(text).root):
            text = visible_text(root)
        return tidy(text)

    def cite(self, quote: str) -> Evidence:
        return Evidence(method=self.block.method, locator=f"{self.block.locator} @ {self.path}", quote=quote)

    def member(self, key: str) -> list["Datum"]:
        if not isinstance(self.value, dict) or key not in self.value:
            return []
        return Datum(self.block, f"{self.path}.{key}", self.value[key]).spread()

    def members(self) -> Iterator["Datum"]:
        if isinstance(self.value, list):
            yield from self.spread()
        elif isinstance(self.value, dict):
            for key in self.value:
                yield from self.member(key)

    def spread(self) -> list["Datum"]:
        """A list's items, or else this value: markup writes one thing either way."""
        if not isinstance(self.value, list):
            return [self]
        return [Datum(self.block, f"{self.path}[{index}]", item) for index, item in enumerate(self.value)]


def follow(page: Page, path: str, within: Datum | None = None) -> list[Datum]:
    """Everything that the path leads to, from an enclosing rule's value or from the top of the page."""
    found = None if within is None else [within]
    for key, index in re.findall(_STEP, path):
        if found is None:
            found = _start(page, key)
        else:
            found = [member for datum in found for member in _dereference(page, datum).member(key)]
        if index:
            found = found[int(index) :][:1]
    return found or []


def top_items(page: Page) -> list[Datum]:
    """The items of the markup that are no part of another, but for a page's main entity."""
    items = [item for top in _tops(page.markup) for item in top.member("@graph") or [top]]
    return items + [entity for item in items for entity in item.member("mainEntity")]


def scalars(blocks: list[Block]) -> Iterator[Datum]:
    stack = _tops(blocks)[::-1]
    while stack:
        datum = stack.pop()
        if isinstance(datum.value, dict | list):
            stack += reversed(list(datum.members()))
        elif datum.value is not None:
            yield datum


def _tops(blocks: list[Block]) -> list[Datum]:
    return [datum for block in blocks for datum in Datum(block, "$", block.data).spread()]


def _start(page: Page, name: str) -> list[Datum]:
    """The outermost items of this type, so that a related item is no rival; or else a top-level key."""
    level = _tops(page.markup)
    for _ in range(_SEARCH_DEPTH):
        if items := [datum for datum in level if name in types_of(datum)]:
            return items
        level = [member for datum in level for member in datum.members()]
    return [member for datum in _tops(page.structured) for member in datum.member(name)]


def types_of(datum: Datum) -> set[str]:
    return {re.split("[/:]", str(name.value))[-1] for name in datum.member("@type")}


def _dereference(page: Page, datum: Datum) -> Datum:
    """JSON-LD may give only an item's @id, and the item itself elsewhere in its graph."""
    if not isinstance(datum.value, dict) or set(datum.value) - {"@type"} != {"@id"}:
        return datum
    named = (item for item in top_items(page) if isinstance(item.value, dict) and item.value != datum.value)
    return next((item for item in named if item.value.get("@id") == datum.value["@id"]), datum)
