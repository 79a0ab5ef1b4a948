"""What one page of a list holds, whatever its format."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from sitefacts.domain.verdicts import Doubt, Extraction


class Entry(NamedTuple):
    """One item. It is read only on demand, since most items of a long list are as they were."""

    key: str  # from what the item is, never from its place; items that share one are rivals
    digest: str  # of all that its values come from, but not of its place
    read: Callable[[], Extraction]


class Question(NamedTuple):
    """What a person has to say before a list can be read: which column holds a field."""

    field: str
    detail: str
    columns: dict[str, list[str]]  # those to choose from, by their names in `ListRules.columns`, with samples


@dataclass(frozen=True)
class ListPage:
    format: str  # in words for users, such as "category page" or "Shopify feed"
    entries: Iterable[Entry] = field(default_factory=tuple)  # in the page's order; to be walked once
    next: str | None = None  # the next page's URL
    total: int | None = None  # the items of the whole list, where the page says
    refusal: Doubt | None = None  # why it cannot be read at all, as when it is cut short or is no list
    question: Question | None = None
    may_go_on: bool = False  # it may be cut short, so it cannot show that an item has gone
