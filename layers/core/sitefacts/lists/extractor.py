"""One page of a list in; all its items out, each with its evidence."""

from collections.abc import Iterable

from sitefacts.domain.lists import AMBIGUOUS_COLUMN
from sitefacts.domain.verdicts import Doubt, Extraction, Frozen
from sitefacts.html.page import Page
from sitefacts.lists.reader import read_list
from sitefacts.lists.results import Entry, ListPage
from sitefacts.lists.rivals import MOST_RIVALS, as_one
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
        why, columns = Doubt(AMBIGUOUS_COLUMN, listed.question.detail), listed.question.columns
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
    by_key: dict[str, dict[str, Entry]] = {}
    for entry in entries:
        rivals = by_key.setdefault(entry.key, {})
        if len(rivals) < MOST_RIVALS:
            rivals.setdefault(entry.digest, entry)
    readings = ((key, as_one([entry.read() for entry in rivals.values()])) for key, rivals in by_key.items())
    return [Item.model_construct(key=key, **vars(reading)) for key, reading in readings]
