"""Naming where a price stands, so that the same place can be found on the site's other pages."""

import re
from collections.abc import Iterable

from turbohtml import Axis, Element

from sitefacts.extraction.product.mentions import Mention, Role
from sitefacts.extraction.product.visible_prices import VisiblePrices
from sitefacts.html.page import Page

_ANCESTORS = 3
_OWN_CLASSES = 4
_CLASS = re.compile(r"[A-Za-z_](?:[A-Za-z_-]|\d(?!\d\d)){0,60}")  # a long number is one product's id
_TAG = re.compile(r"[a-z][a-z0-9-]*")
_PLAIN = (Role.CURRENT, Role.GROSS, Role.REGULAR)


def place_of(element: Element) -> str:
    """A CSS selector of its tag and classes, and of three ancestors'. Their later classes vary by product."""
    above = element.find_all(axis=Axis.ANCESTORS, limit=_ANCESTORS)
    return " > ".join([*(_step(each, 1) for each in reversed(above)), _step(element, _OWN_CLASSES)])


def _step(element: Element, most_classes: int) -> str:
    classes = (element.attr("class") or "").split() if element.tag not in ("html", "body") else []
    kept = [name for name in classes if _CLASS.fullmatch(name)][:most_classes]
    return ".".join([element.tag if _TAG.fullmatch(element.tag) else "*", *kept])


def is_distinctive(place: str) -> bool:
    """Whether it has a class. Any page has a `main > p`."""
    return "." in place


def has_any(page: Page, places: Iterable[str]) -> bool:
    """Whether anything stands in one of the places. If not, `usual_price` finds nothing on the page."""
    return any(map(page.document.select_one, filter(is_distinctive, places)))


def exact_places(visible: VisiblePrices) -> dict[str, Mention]:
    """Each amount by its place. Where that is not enough, its role and its rank there follow."""
    alike: dict[str, dict[object, Mention]] = {}
    for each in sorted(visible.mentions, key=lambda each: each.distance):
        role = "" if each.role in _PLAIN else f" ({each.role.value})"
        alike.setdefault(place_of(each.element) + role, {}).setdefault(each.value, each)
    return {
        name if len(by_value) == 1 else f"{name} ({rank} of {len(by_value)})": each
        for name, by_value in alike.items()
        for rank, each in enumerate(by_value.values(), 1)
    }


def selector_of(exact_place: str) -> str:
    return exact_place.partition(" (")[0]


def taught_price(visible: VisiblePrices, taught: Iterable[str]) -> Mention | None:
    """The amount in the first of some exact places that the page has."""
    found = exact_places(visible) if taught else {}
    return next((found[place] for place in taught if place in found), None)


def usual_price(visible: VisiblePrices, places: Iterable[str]) -> Mention | None:
    """The payable amount that stands where the site's other pages have their price, if just one does."""
    usual = set(filter(is_distinctive, places))
    there = [each for each in visible.prices if place_of(each.element) in usual] if usual else []
    return there[0] if len({each.value for each in there}) == 1 else None
