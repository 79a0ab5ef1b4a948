"""Paths into a page's structured data, such as JobPosting.baseSalary.value or offers[0].price."""

import re

from sitefacts.html.linked_data import Datum, tops
from sitefacts.html.page import Page

_STEP = r"([^.\[\]]+)(?:\[(\d+)\])?"
PATH = rf"{_STEP}(?:\.{_STEP})*"

_WORDING = ("name", "text")
_SEARCH_DEPTH = 3  # how far below a block's top an item is looked for by its type


def follow(page: Page, path: str, within: Datum | None = None) -> list[Datum]:
    """Everything that the path leads to, from an enclosing rule's value or from the top of the page."""
    found = None if within is None else [within]
    for key, index in re.findall(_STEP, path):
        found = _start(page, key) if found is None else _members(page, found, key)
        if index:
            found = found[int(index) :][:1]
    return found or []


def unfold(page: Page, datum: Datum) -> list[Datum]:
    """The entries of a section, such as a recipe's steps for its dough, or else the item itself."""
    item = page.graph.dereference(datum)
    return [page.graph.dereference(each) for each in item.member("itemListElement")] or [item]


def _members(page: Page, items: list[Datum], key: str) -> list[Datum]:
    """Among texts, an item with no name or text stands for itself, so that it is read or held."""
    is_mixed = key in _WORDING and any(isinstance(item.value, str) for item in items)
    return [
        member
        for item in items
        for member in _step(page, item, key) or ([item] if is_mixed and item.path.endswith("]") else [])
    ]


def _step(page: Page, datum: Datum, key: str) -> list[Datum]:
    """A list may mix objects with sections of them, and with texts that stand for an object's name or URL."""
    if isinstance(datum.value, str) and datum.path.endswith("]"):
        is_link = datum.value.startswith(("http://", "https://", "/"))
        return [datum] if key in (("url",) if is_link else _WORDING) else []
    own = page.graph.dereference(datum).member(key)
    if own or not datum.path.endswith("]"):
        return own
    return [member for entry in unfold(page, datum) for member in entry.member(key)]


def _start(page: Page, name: str) -> list[Datum]:
    """The outermost items of this type, so that a related item is no rival; or else a top-level key."""
    level = tops(page.markup)
    for _ in range(_SEARCH_DEPTH):
        if items := [datum for datum in level if name in datum.types]:
            return items
        level = [member for datum in level for member in datum.members()]
    return [member for datum in tops(page.structured) for member in datum.member(name)]
