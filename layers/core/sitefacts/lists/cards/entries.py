"""A page's records as entries, each under a key that comes from what it is."""

from functools import partial
from typing import Any

from sitefacts.domain.digests import digest
from sitefacts.domain.verdicts import Extraction
from sitefacts.html.page import Page
from sitefacts.lists.cards.keys import Listed, item_url, keys_of, slug
from sitefacts.lists.results import Entry
from sitefacts.values.lexicon import squash

# What schemas call the fields that tell their records apart, squashed.
_LINKS = ("url", "link", "href")
_NUMBERS = ("sku", "gtin", "identifier", "id", "reference")
_NAMES = ("name", "title", "headline")
# The two views of one product, as a grid and as a list, may differ in all other fields.
_TELLING = ("price", "price_low", "currency")
_DATES = ("startdate", "start", "date")


def as_entries(page: Page, records: list[Extraction], key: str | None, *, are_variants: bool) -> list[Entry]:
    """`key` is the field that a rule names. An item that the page shows twice is one entry."""
    listed = [_listed(page, record, is_variant=are_variants) for record in records]
    entries: dict[tuple[str, str], Entry] = {}
    for record, own_key in zip(records, keys_of(listed), strict=True):
        if key and (value := _first(record, (squash(key),))):
            own_key = slug([value])
        elif key:
            detail = f"The item has no {key}, which the list's `key` rule names."
            held = {
                "outcome": "review",
                "reason": "selector_unmatched",
                "detail": detail,
                "evidence_check": None,
            }
            record = record.model_copy(update=held)
        # The title and the canonical address of the page are not the item's.
        own = record.model_copy(update={"title": _first(record, _NAMES), "canonical_url": None})
        entry = Entry(own_key, _digest(own), partial(_itself, own))
        values = own.data or {}
        told = [values.get(name) for name in _TELLING] if values.keys() >= set(_TELLING) else values
        entries.setdefault((own_key, digest(told)), entry)
    return list(entries.values())


def _listed(page: Page, record: Extraction, *, is_variant: bool) -> Listed:
    number, name = _first(record, _NUMBERS), _first(record, _NAMES)
    if is_variant:
        return Listed(None, number, _first(record, ("variant",)) or name)
    link = _first(record, _LINKS)
    url = item_url(page, link) if link else None
    if url == item_url(page, page.url):
        url = None
    # The same play is a different event on each night.
    label = " ".join(filter(None, (name, _first(record, _DATES))))
    return Listed(url, number, label or digest(_stated(record)))


def _first(record: Extraction, names: tuple[str, ...]) -> str | None:
    values = {squash(name): value for name, value in (record.data or {}).items() if name in record.evidence}
    return next(
        (str(values[name]) for name in names if isinstance(values.get(name), str | int | float)), None
    )


def _stated(record: Extraction) -> dict[str, Any]:
    return {name: (record.data or {}).get(name) for name in record.evidence}


def _digest(record: Extraction) -> str:
    """Of the stated values and their words, but not of where they stand."""
    quotes = {name: [each.quote for each in cited] for name, cited in record.evidence.items()}
    rivals = {name: [each.value for each in listed] for name, listed in record.candidates.items()}
    return digest(record.outcome, record.reason, _stated(record), quotes, rivals)


def _itself(record: Extraction) -> Extraction:
    return record
