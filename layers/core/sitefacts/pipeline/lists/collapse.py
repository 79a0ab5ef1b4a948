"""A list whose items all come to show one amount, as a redesign or a slip in a spreadsheet can make them."""

from collections import Counter
from contextlib import suppress

from sitefacts.domain.retrieval import SourceFault
from sitefacts.domain.templates import LEAST_PAGES, Move, Witnesses, has_collapsed
from sitefacts.pipeline.core.job import Job, errors_as_faults
from sitefacts.pipeline.lists.items import Contents
from sitefacts.pipeline.lists.progress import state_of
from sitefacts.pipeline.reading.collapse import plain_amount, price_of
from sitefacts.pipeline.reading.items import list_reader

_SAMPLE = 24  # items, spread evenly over the list


def common_new_price(job: Job, contents: Contents) -> str | None:
    """The amount to which the prices have collapsed, if they have. No page is read unless many differ."""
    if not job.site.recipe.reads_product:
        return None
    listed = [(source_id, number) for number, ids in enumerate(contents.ids) for source_id in ids]
    sample = dict(listed[:: len(listed) // _SAMPLE + 1])
    records = job.store.records(job.dataset).get_many(list(sample))
    old = {name: price for name, row in records.items() if (price := price_of(row.value))}
    changed = [
        name
        for name, row in job.store.sources(job.dataset).get_many(list(old)).items()
        if not row.value.page or row.value.page.entry != contents.digest(name, sample[name])
    ]
    if len(changed) < LEAST_PAGES:
        return None
    new = old | {
        name: price
        for name in sorted(changed, key=sample.__getitem__)
        if (price := _listed_price(job, contents, name, sample[name]))
    }
    [(amount, count)] = Counter(new.values()).most_common(1)
    moves = [Move(old[name], amount, 0) for name in old if new[name] == amount != old[name]]
    return amount if moves and has_collapsed(moves[0], Witnesses(moves[1:], len(new) - count, 0)) else None


def _listed_price(job: Job, contents: Contents, source_id: str, number: int) -> str | None:
    """None for an item that will be held or fail by itself."""
    parsed = list_reader(job).parse(contents.pages[number].stored.ref, state_of(job.source).shop)
    with suppress(SourceFault), errors_as_faults(), job.parsing():
        reading = parsed.entries[source_id][0].read()
        price = (reading.product or reading.data or {}).get("price")
        if reading.outcome == "accepted" and price is not None:
            return plain_amount(price)
    return None
