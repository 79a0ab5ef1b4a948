"""One member of the queue, with all that a reviewer needs beside it."""

from contextlib import suppress
from typing import NamedTuple

from sitefacts.documents.kinds import kind_of
from sitefacts.domain.comparison import as_product_value, differences
from sitefacts.domain.records import Data, Record
from sitefacts.domain.sources import Source
from sitefacts.domain.verdicts import Evidence
from sitefacts.extraction.chosen_price import Prices
from sitefacts.html.page import Page
from sitefacts.pipeline.core.datasets import saved_settings
from sitefacts.pipeline.reading.choices import Pick, Refused, pick_for
from sitefacts.pipeline.review.pages import intact_page
from sitefacts.pipeline.review.queue import Item, Member, item_of, last_attempt
from sitefacts.settings.rules import Recipe
from sitefacts.storage.store import Store


class Inspection(NamedTuple):
    item: Item
    last_accepted: Data | None
    changed: list[str]  # the fields in which the item's reading differs from that
    picks: dict[str, list[Pick]]  # by field: what chooses each candidate, on this page and on others
    text: str | None  # what a reader would see of the page that the latest attempt got, if it got one
    bases: list[str]  # of a product's candidates for price: what each is in and for, such as "USD per kg"


def inspect(store: Store, dataset: str, member: Member) -> Inspection:
    item, record = item_of(store, dataset, member), store.records(dataset).value(member.name)
    page = _stored_page(store, dataset, member.value) if isinstance(member.value, Source) else None
    spec = member.value.spec if isinstance(member.value, Source) else None
    is_of_a_list = spec is not None and (spec.many or spec.listed_by is not None)
    return Inspection(
        item,
        record.data if record else None,
        _changed(record, item.data) if record and item.data else [],
        {
            field: [pick_for(rivals, place) for place, _ in enumerate(rivals, 1)]
            for field, rivals in item.candidates.items()
        },
        page.text if page else None,
        _bases(item, page, saved_settings(store, dataset).recipe_for(item.host))
        if page and not is_of_a_list
        else [],
    )


def _changed(record: Record, data: Data) -> list[str]:
    """A field that a product's record lacks was not looked for then."""
    changed = differences(record.data, data)
    return [field for field in changed if field in record.data or record.kind != "product"]


def _bases(item: Item, page: Page, recipe: Recipe) -> list[str]:
    prices, rivals = Prices(page, recipe), item.candidates.get("price", [])
    amounts = [as_product_value("price", rival["value"]) for rival in rivals]
    if not recipe.reads_product or None in amounts:
        return []
    cited = ([Evidence(**each) for each in rival["evidence"]] for rival in rivals)
    return [prices.stated_with(*pair).spelled() for pair in zip(amounts, cited, strict=True)]


def _stored_page(store: Store, dataset: str, source: Source) -> Page | None:
    if (page := source.page) and not source.overtaken:
        page_hash, url, content_type = page.content_hash, page.url, page.content_type
    elif (attempt := last_attempt(store, dataset, source)) and attempt.content_hash:
        page_hash, url, content_type = attempt.content_hash, attempt.final_url or "", None
    else:
        return None
    with suppress(Refused):
        body = intact_page(store, dataset, source.spec.id, source.spec.address, page_hash)
        if kind_of(body, content_type, url) == "html":
            return Page(body, url, content_type)
    return None
