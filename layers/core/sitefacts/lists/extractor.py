"""One page of a list in; all its items out, each with its evidence."""

from collections.abc import Iterable

from sitefacts.domain.verdicts import Doubt, Extraction, Frozen
from sitefacts.html.page import Page
from sitefacts.lists.reader import read_list
from sitefacts.lists.results import Entry, ListPage
from sitefacts.settings.lists import ListRules
from sitefacts.settings.rules import Recipe


class Item(Extraction):
    key: str  # in a dataset, the item's id is LIST_ID/KEY


class ListExtraction(Frozen):
    items: list[Item]
    next: str | None = None  # the next page's URL
    format: str
    total: int | None = None  # the items of the whole list, where the page says
    reason: str | None = None  # why there are no items
    detail: str | None = None
    columns: dict[str, list[str]]  # where a person has to name a column: the choices, with samples


def extract_list(
    body: bytes,
    url: str,
    *,
    recipe: Recipe | None = None,
    rules: ListRules | None = None,
    content_type: str | None = None,
) -> ListExtraction:
    """Read the items of a category page, a feed or a price list, by default as products. It does no I/O."""
    return read_whole(read_list(Page(body, url, content_type), recipe or Recipe(), rules or ListRules()))


def read_whole(listed: ListPage) -> ListExtraction:
    why, columns = listed.refusal, {}
    if listed.question:
        why, columns = Doubt("ambiguous_column", listed.question.detail), listed.question.columns
    items = [] if why else _read_items(listed.entries)
    if not items:
        why = why or Doubt("nothing_found", "The page lists nothing.")
    return ListExtraction(
        items=items,
        next=listed.next,
        format=listed.format,
        total=listed.total,
        reason=why.reason if why else None,
        detail=why.detail if why else None,
        columns=columns,
    )


def _read_items(entries: Iterable[Entry]) -> list[Item]:
    """An item for each key. One that is listed twice with different values is held."""
    items: dict[str, Item] = {}
    for entry in entries:
        item = Item.model_construct(key=entry.key, **vars(entry.read()))
        first = items.setdefault(entry.key, item)
        if first.data != item.data:
            detail = f"The list has {entry.key!r} more than once, with different values."
            held = {"outcome": "review", "reason": "duplicate_key", "detail": detail, "evidence_check": None}
            items[entry.key] = first.model_copy(update=held)
    return list(items.values())
