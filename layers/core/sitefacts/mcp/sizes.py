"""Results that fit an agent's context, however large the pages behind them."""

import json
from collections.abc import Iterable
from itertools import islice
from typing import Any

from sitefacts.api import Json

MAX_CHARS = 24_000  # of a result's items together
_LONGEST_TEXT = 4000  # more than any chunk
_SHORTEST_TEXT = 500  # more than any id
_MOST_ENTRIES = 100  # of a list or an object
_LEAST_ON_A_PAGE = 4


def as_text(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="replace").decode()


def fitted(item: Json, room: int = MAX_CHARS) -> Json:
    """Without its nulls. What is too long is cut short, more and more until it fits, and the item says so."""
    whole = _cut(item, None, None)
    longest, most = _LONGEST_TEXT, _MOST_ENTRIES
    while True:
        # The item's own keys all stay: they hold its source and its date.
        cut = {key: _cut(value, longest, most) for key, value in whole.items()}
        if len(as_text(cut)) <= room or most == 0:
            return cut if cut == whole else cut | {"truncated": True}
        longest, most = max(longest // 2, _SHORTEST_TEXT), most * 2 // 3


def first_page(items: Iterable[Json], limit: int) -> tuple[list[Json], bool]:
    """As many of the first as fit, and whether there are more."""
    page: list[Json] = []
    room = MAX_CHARS
    for item in items:
        item = fitted(item, MAX_CHARS // _LEAST_ON_A_PAGE)
        room -= len(as_text(item))
        if len(page) == limit or (page and room < 0):
            return page, True
        page.append(item)
    return page, False


def _cut(value: Any, longest: int | None, most: int | None) -> Any:
    if isinstance(value, str):
        return value if longest is None or len(value) <= longest else f"{value[:longest]}…"
    if isinstance(value, list):
        return [_cut(each, longest, most) for each in value[:most]]
    if isinstance(value, dict):
        entries = ((key, _cut(each, longest, most)) for key, each in islice(value.items(), most))
        return {_cut(key, longest, most): each for key, each in entries if each not in (None, {})}
    return value
