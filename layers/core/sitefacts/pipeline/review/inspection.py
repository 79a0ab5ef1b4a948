"""One member of the queue, with all that a reviewer needs beside it."""

from contextlib import suppress
from typing import NamedTuple

from sitefacts.documents.kinds import kind_of
from sitefacts.domain.comparison import differences
from sitefacts.domain.records import Data
from sitefacts.domain.sources import Source
from sitefacts.html.page import Page
from sitefacts.pipeline.reading.choices import Pick, Refused, pick_for
from sitefacts.pipeline.review.pages import intact_page
from sitefacts.pipeline.review.queue import Item, Member, item_of, last_attempt
from sitefacts.storage.store import Store


class Inspection(NamedTuple):
    item: Item
    last_accepted: Data | None
    changed: list[str]  # the fields in which the item's reading differs from that
    picks: dict[str, list[Pick]]  # by field: what chooses each candidate, on this page and on others
    text: str | None  # what a reader would see of the page that the latest attempt got, if it got one


def inspect(store: Store, dataset: str, member: Member) -> Inspection:
    item, record = item_of(store, dataset, member), store.records(dataset).value(member.name)
    return Inspection(
        item,
        record.data if record else None,
        list(differences(record.data, item.data)) if record and item.data else [],
        {
            field: [pick_for(rivals, place) for place, _ in enumerate(rivals, 1)]
            for field, rivals in item.candidates.items()
        },
        _stored_text(store, dataset, member.value) if isinstance(member.value, Source) else None,
    )


def _stored_text(store: Store, dataset: str, source: Source) -> str | None:
    if (page := source.page) and not source.overtaken:
        page_hash, url, content_type = page.content_hash, page.url, page.content_type
    elif (attempt := last_attempt(store, dataset, source)) and attempt.content_hash:
        page_hash, url, content_type = attempt.content_hash, attempt.final_url or "", None
    else:
        return None
    with suppress(Refused):
        body = intact_page(store, dataset, source.spec.id, source.spec.address, page_hash)
        if kind_of(body, content_type, url) == "html":
            return Page(body, url, content_type).text
    return None
