"""Walking structured data: its items, their types and members, and the references between them."""

import html
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import islice
from typing import Any

import turbohtml
from msgspec import Struct
from msgspec.structs import replace

from sitefacts.domain.verdicts import Evidence
from sitefacts.html.structured import Block
from sitefacts.html.text import VisibleText, tidy
from sitefacts.html.visibility import Visibility

MAX_TYPES = 10  # of one item
MAX_OBJECTS = 20_000  # that a search looks through
MAX_KEY_CHARS = 60  # in a path

_NESTING = (dict, list)


class Datum(Struct, frozen=True):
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
        if re.search(r"</\w+>|<br\b", text):
            document = turbohtml.parse(text)
            text = VisibleText(document, skip=Visibility(document).hides).text
        return tidy(text)

    @property
    def types(self) -> set[str]:
        """The item's types without their vocabulary: "Product" for https://schema.org/Product."""
        names = as_list(self.value.get("@type")) if isinstance(self.value, dict) else []
        return {
            name.replace(":", "/").rpartition("/")[2] for name in names[:MAX_TYPES] if isinstance(name, str)
        }

    def cite(self, quote: str) -> Evidence:
        locator = f"{self.block.element.css_path()} @ {self.path}"
        return Evidence(method=self.block.method, locator=locator, quote=quote)

    def at(self, key: str) -> "Datum":
        """What an object has under a key, whole. Its value is None where there is nothing."""
        value = self.value.get(key) if isinstance(self.value, dict) else None
        return Datum(self.block, f"{self.path}.{key[:MAX_KEY_CHARS]}", value)

    def first(self) -> "Datum":
        """A list's first item, or else this value."""
        is_list = isinstance(self.value, list) and self.value
        return Datum(self.block, f"{self.path}[0]", self.value[0]) if is_list else self

    def member(self, key: str) -> list["Datum"]:
        return self.at(key).spread() if isinstance(self.value, dict) and key in self.value else []

    def members(self) -> Iterator["Datum"]:
        if isinstance(self.value, list):
            yield from self.spread()
        elif isinstance(self.value, dict):
            for key in self.value:
                yield from self.member(key)

    def nested(self) -> list["Datum"]:
        """The members that may have members, which are few among those of a script's state."""
        if type(self.value) is dict:
            return [self.at(key) for key, value in self.value.items() if type(value) in _NESTING and value]
        return self.spread() if type(self.value) is list else []

    def spread(self) -> list["Datum"]:
        """A list's items, or else this value: markup writes one thing either way."""
        if isinstance(self.value, dict) and isinstance(self.value.get("@list"), list):
            return self.at("@list").spread()
        if not isinstance(self.value, list):
            return [self]
        return [Datum(self.block, f"{self.path}[{index}]", item) for index, item in enumerate(self.value)]


class Graph:
    """The items of a page's markup. JSON-LD may give only an item's @id, and the item itself elsewhere."""

    def __init__(self, blocks: list[Block]) -> None:
        self._blocks = blocks

    def top_items(self) -> list[Datum]:
        """The items that are no part of another, but for a page's main entity."""
        items = [item for top in tops(self._blocks) for item in top.member("@graph") or [top]]
        return items + [entity for item in items for entity in item.member("mainEntity")]

    def dereference(self, datum: Datum) -> Datum:
        """The item that a reference names. Anything else stands for itself."""
        is_reference = isinstance(datum.value, dict) and len(datum.value) <= 2
        name = datum.value.get("@id") if is_reference else None
        if not isinstance(name, str) or not (item := self._by_id.get(name)):
            return datum
        return replace(item, value=item.value | datum.value)

    @cached_property
    def _by_id(self) -> dict[str, Datum]:
        """The first item under each id that says more than its type."""
        items: dict[str, Datum] = {}
        for item in objects(self._blocks):
            if isinstance(name := item.value.get("@id"), str) and item.value.keys() - {"@id", "@type"}:
                items.setdefault(name, item)
        return items


def tops(blocks: Iterable[Block]) -> list[Datum]:
    return [datum for block in blocks for datum in Datum(block, "$", block.data).spread()]


def walk(
    blocks: Iterable[Block], into: Callable[[Datum], Iterable[Datum]] = Datum.members
) -> Iterator[Datum]:
    """Each value of the blocks, shallowest first. `into` picks the members to go on to."""
    pending = tops(blocks)
    for datum in pending:
        yield datum
        pending += into(datum)


def scalars(blocks: Iterable[Block]) -> Iterator[Datum]:
    return (datum for datum in walk(blocks) if datum.value is not None and type(datum.value) not in _NESTING)


def objects(blocks: Iterable[Block], limit: int = MAX_OBJECTS) -> Iterator[Datum]:
    return (datum for datum in islice(walk(blocks, Datum.nested), limit) if type(datum.value) is dict)


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]
