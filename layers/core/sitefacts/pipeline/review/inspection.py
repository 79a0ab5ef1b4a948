"""One member of the queue, with all that a reviewer needs beside it."""

from contextlib import suppress
from itertools import chain
from typing import NamedTuple

from turbohtml import Element, Node, SelectorSyntaxError

from sitefacts.documents.kinds import kind_of
from sitefacts.domain.comparison import as_product_value, differences
from sitefacts.domain.records import STAMPS, Data, Record
from sitefacts.domain.sources import Source
from sitefacts.domain.verdicts import Evidence
from sitefacts.extraction.chosen_price import Prices
from sitefacts.extraction.fields.schemas import shape_of
from sitefacts.html.page import Page
from sitefacts.html.text import VisibleText
from sitefacts.pipeline.core.datasets import saved_settings
from sitefacts.pipeline.reading.choices import Pick, Refused, pick_for
from sitefacts.pipeline.review.pages import intact_page
from sitefacts.pipeline.review.queue import Item, Member, attempt_in_question, held_reading, item_of
from sitefacts.settings.rules import Recipe
from sitefacts.storage.store import Store
from sitefacts.values.money import find_amounts, format_amount

_MOST_CHARS = 150_000


class Terms(NamedTuple):
    """What goes with a candidate for a product's price."""

    basis: str  # what it is in and for, such as "USD per kg"
    variant: str | None


class ShownAmount(NamedTuple):
    """A sum of money in the page's text."""

    start: int
    end: int
    value: str


class Inspection(NamedTuple):
    item: Item
    last_accepted: Data | None
    changed: list[str]  # the fields in which the item's reading differs from that
    picks: dict[str, list[Pick]]  # by field: what chooses each candidate, on this page and on others
    text: str | None = None  # of the page that the latest attempt got, if it got one
    terms: tuple[Terms, ...] = ()  # one for each candidate for a product's price
    fields: tuple[str, ...] = ()  # that a reviewer can set
    amounts: tuple[ShownAmount, ...] = ()  # that can be picked as the price
    is_fetching: bool = False  # a newer attempt is on its way
    can_teach: bool = False  # a rule for its host can come of it


def inspect(store: Store, dataset: str, member: Member) -> Inspection:
    item, record = item_of(store, dataset, member), store.records(dataset).value(member.name)
    found = Inspection(
        item,
        record.data if record else None,
        _changed(record, item.data) if record and item.data else [],
        {
            field: [pick_for(rivals, place) for place, _ in enumerate(rivals, 1)]
            for field, rivals in item.candidates.items()
        },
    )
    if not isinstance(source := member.value, Source):
        return found
    recipe, held = saved_settings(store, dataset).recipe_for(item.host), held_reading(store, dataset, source)
    has_fields = held is not None and held.best.kind != "text" and not source.spec.many
    fields = tuple(name for name in shape_of(recipe).properties if name not in STAMPS) if has_fields else ()
    found = found._replace(fields=fields, is_fetching=source.phase != "idle")
    if (page := _stored_page(store, dataset, source)) is None:
        return found
    text = _text(page, item)
    if source.spec.listed_by or not fields:
        return found._replace(text=text)
    amounts = _amounts(text, page, recipe) if "price" in fields else ()
    return found._replace(text=text, terms=_terms(item, page, recipe), amounts=amounts, can_teach=True)


def _changed(record: Record, data: Data) -> list[str]:
    """A field that a product's record lacks was not looked for then."""
    changed = differences(record.data, data)
    return [field for field in changed if field in record.data or record.kind != "product"]


def _terms(item: Item, page: Page, recipe: Recipe) -> tuple[Terms, ...]:
    prices, rivals = Prices(page, recipe), item.candidates.get("price", [])
    amounts = [as_product_value("price", rival["value"]) for rival in rivals]
    if not recipe.reads_product or None in amounts:
        return ()
    cited = ([Evidence(**each) for each in rival["evidence"]] for rival in rivals)
    return tuple(
        Terms(prices.stated_with(amount, evidence).spelled(), prices.variant_of(evidence))
        for amount, evidence in zip(amounts, cited, strict=True)
    )


def _text(page: Page, item: Item) -> str:
    """What a reader would see, and what the values were read from even if a script has yet to show it."""
    rivals = (rival["evidence"] for rivals in item.candidates.values() for rival in rivals)
    read_from: set[Node] = set()
    for cited in chain(*rivals, *item.evidence.values()):
        with suppress(SelectorSyntaxError):
            if cited["method"] == "text" and (element := page.document.select_one(cited["locator"])):
                read_from.update([element, *element.ancestors])

    def is_left_out(element: Element) -> bool:
        return page.visibility.hides(element) and element not in read_from

    return VisibleText(page.content, skip=is_left_out, max_chars=_MOST_CHARS).text


def _amounts(text: str, page: Page, recipe: Recipe) -> tuple[ShownAmount, ...]:
    return tuple(
        ShownAmount(amount.start, amount.end, format_amount(readings[0]))
        for amount in find_amounts(text, recipe.locale or page.language, recipe.currency)
        if (amount.is_money or amount.has_cents)
        and (readings := amount.readings(locale_is_sure=bool(recipe.locale)))
        and readings[0] > 0
    )


def _stored_page(store: Store, dataset: str, source: Source) -> Page | None:
    if (page := source.page) and not source.overtaken:
        page_hash, url, content_type = page.content_hash, page.url, page.content_type
    elif (attempt := attempt_in_question(store, dataset, source)) and attempt.content_hash:
        page_hash, url, content_type = attempt.content_hash, attempt.final_url or "", None
    else:
        return None
    with suppress(Refused):
        body = intact_page(store, dataset, source.spec.id, source.spec.address, page_hash)
        if kind_of(body, content_type, url) == "html":
            return Page(body, url, content_type)
    return None
