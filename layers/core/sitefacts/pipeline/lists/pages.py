"""The pages of a list's latest reading, each with the digests of its entries.

By those, an item that is as it was needs no reading, and a page that is as it was needs no parsing.
"""

from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import msgspec

from sitefacts.domain.digests import digest
from sitefacts.domain.lists import PageRef
from sitefacts.pipeline.core.items import ListedPage, listed_pages
from sitefacts.pipeline.core.job import Job
from sitefacts.pipeline.core.spare_blobs import read_spare
from sitefacts.pipeline.lists.progress import cursor_of, state_of
from sitefacts.pipeline.reading.check import judged_by
from sitefacts.pipeline.reading.items import Parsed, list_reader

Digests = dict[str, str]  # by item's id, of its entries on one page

_BLOBS_AT_ONCE = 8


def page_name(number: int) -> str:
    return f"{number:05}"


def fetched_pages(job: Job) -> list[ListedPage]:
    """Those of the reading that is under way."""
    rows = listed_pages(job.store, job.dataset, job.source.spec.id).scan()
    return [row.value for row in islice(rows, cursor_of(job.source).pages)]


def digests_key(job: Job, ref: PageRef) -> str:
    """Names all that a page's entries depend on."""
    return job.blob_key("entries", [ref, state_of(job.source).shop, judged_by(job)])


def keep_digests(job: Job, key: str, parsed: Parsed) -> Digests:
    digests = {
        source_id: entries[0].digest if len(entries) == 1 else joined([each.digest for each in entries])
        for source_id, entries in parsed.entries.items()
    }
    job.keep_blob(key, msgspec.json.encode(digests))
    return digests


def joined(digests: list[str]) -> str:
    """One digest for the entries that share a key, whatever their order."""
    distinct = sorted(set(digests))
    return distinct[0] if len(distinct) == 1 else digest(distinct)


def load_digests(job: Job, pages: list[ListedPage]) -> list[Digests]:
    """A page is parsed again where its blob is lost, or was made before the shop's document came."""
    keys = [digests_key(job, page.stored.ref) for page in pages]
    with ThreadPoolExecutor(_BLOBS_AT_ONCE) as threads:
        kept = list(threads.map(lambda key: read_spare(job.store, key, Digests), keys))
    reader, shop = list_reader(job), state_of(job.source).shop
    return [
        keep_digests(job, key, reader.parse(page.stored.ref, shop)) if digests is None else digests
        for page, key, digests in zip(pages, keys, kept, strict=True)
    ]
