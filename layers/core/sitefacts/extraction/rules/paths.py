"""Paths into a page's structured data, such as JobPosting.baseSalary.value or offers[0].price."""

import re

from sitefacts.html.linked_data import Datum, tops
from sitefacts.html.page import Page

_STEP = r"([^.\[\]]+)(?:\[(\d+)\])?"
PATH = rf"{_STEP}(?:\.{_STEP})*"

_SEARCH_DEPTH = 3  # how far below a block's top an item is looked for by its type


def follow(page: Page, path: str, within: Datum | None = None) -> list[Datum]:
    """Everything that the path leads to, from an enclosing rule's value or from the top of the page."""
    found = None if within is None else [within]
    for key, index in re.findall(_STEP, path):
        if found is None:
            found = _start(page, key)
        else:
            found = [member for datum in found for member in page.graph.dereference(datum).member(key)]
        if index:
            found = found[int(index) :][:1]
    return found or []


def _start(page: Page, name: str) -> list[Datum]:
    """The outermost items of this type, so that a related item is no rival; or else a top-level key."""
    level = tops(page.markup)
    for _ in range(_SEARCH_DEPTH):
        if items := [datum for datum in level if name in datum.types]:
            return items
        level = [member for datum in level for member in datum.members()]
    return [member for datum in tops(page.structured) for member in datum.member(name)]
