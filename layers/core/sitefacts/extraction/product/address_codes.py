"""Codes in a page's address that its forms, attributes or scripts name as the product's."""

import re
from collections.abc import Iterator
from itertools import islice
from urllib.parse import parse_qsl

from sitefacts.extraction.product.claims import Claim
from sitefacts.html.page import Page
from sitefacts.html.structured import MAX_BLOCKS

MAX_CODES = 3
MAX_PLACES = 50  # of a code in one script

_CODE = re.compile(
    r"(?<![a-z\d])(?:[a-z]?(\d{5,})|(?=(?:[a-z]*\d){2})[a-z\d]{7,14})(?![a-z\d])", re.IGNORECASE | re.ASCII
)
_ITEM_KEY = re.compile(r"(?:products?|prod|item|article|goods|p)?_?(?:id|no|code)|sku", re.IGNORECASE)
_KEYS = (
    "sku",
    "asin",
    "product-id",
    "productid",
    "product_id",
    "pid",
    "item-id",
    "itemid",
    "item_id",
    "prodid",
)
_KEY_BEFORE = re.compile(rf"""({"|".join(_KEYS)})\\?["']?\s?[:=]\s?\[?\\?["']?\Z""", re.IGNORECASE)


def address_codes(page: Page) -> Iterator[Claim]:
    for code in _codes(page)[:MAX_CODES]:
        if claim := _in_attribute(page, code) or _in_script(page, code):
            yield claim


def _codes(page: Page) -> list[str]:
    """The last in the path comes first: those before it are often a category's."""
    path = page.addresses[-1].path if page.addresses else ""
    asked = [
        value for each in page.addresses for key, value in parse_qsl(each.query) if _ITEM_KEY.fullmatch(key)
    ]
    places = [*asked, *reversed(path.strip("/").split("/")[-3:])]
    found = (code for place in places for code in reversed(list(_CODE.finditer(place[:300]))))
    return list(dict.fromkeys(spelling for code in found for spelling in (code[0], code[1]) if spelling))


def _in_attribute(page: Page, code: str) -> Claim | None:
    selectors = (f'[data-{key}="{code}" i], input[name="{key}" i][value="{code}" i]' for key in _KEYS)
    if not (element := page.content.select_one(", ".join(selectors))):
        return None
    values = ((name, element.attr(name) or "") for name in element.attrs)
    name, value = next(each for each in values if each[1].lower() == code.lower())
    return Claim(value, "state", element, value, name)


def _in_script(page: Page, code: str) -> Claim | None:
    for script in (script for listed in page.scripts.values() for script in listed[:MAX_BLOCKS]):
        text = script.text
        for spelling in dict.fromkeys((code, code.upper())):
            for at in islice(_places(spelling, text), MAX_PLACES):
                key = _KEY_BEFORE.search(text, max(at - 20, 0), at)
                if key and not text[at + len(code) : at + len(code) + 1].isalnum():
                    return Claim(spelling, "state", script, spelling, key[1])
    return None


def _places(code: str, text: str) -> Iterator[int]:
    at = -1
    while (at := text.find(code, at + 1)) >= 0:
        yield at
