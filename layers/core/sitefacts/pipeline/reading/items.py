"""What the stored pages of a list say of one item."""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from sitefacts.domain.lists import AMBIGUOUS_COLUMN, MAX_ITEMS, Beside, PageRef, item_id
from sitefacts.domain.records import Record
from sitefacts.domain.retrieval import SourceFault
from sitefacts.domain.sources import StoredPage
from sitefacts.domain.verdicts import Doubt, Extraction
from sitefacts.extraction.audit import stated_fields
from sitefacts.extraction.fields.reader import Reader, same
from sitefacts.extraction.fields.schemas import shape_of
from sitefacts.html.page import Page
from sitefacts.lists.results import Entry, ListPage
from sitefacts.lists.rivals import MOST_RIVALS, as_one
from sitefacts.pipeline.core.evidence import SourcePages
from sitefacts.pipeline.core.job import Job
from sitefacts.pipeline.core.versions import versions_of
from sitefacts.settings.lists import ListRules
from sitefacts.settings.rules import Recipe
from sitefacts.storage.protocols import Missing

Citation = dict[str, str]

_CACHED_BYTES = 4 * 2**20  # of pages; the latest stays whatever its size
TOO_MANY_ITEMS = Doubt("too_large", f"A list may have at most {MAX_ITEMS:,} items.")


class Parsed(NamedTuple):
    page: Page
    listed: ListPage  # without its entries
    entries: dict[str, list[Entry]]  # by item's id: those that differ


class _Cache:
    """The pages that were parsed last, since one item after another asks for the same."""

    def __init__(self) -> None:
        self._pages: dict[object, Parsed] = {}
        self._lock = threading.Lock()

    def get(self, key: object) -> Parsed | None:
        return self._pages.get(key)

    def make_room(self, size: int) -> None:
        with self._lock:
            size += sum(len(each.page.body) for each in self._pages.values())
            while self._pages and size > _CACHED_BYTES:
                size -= len(self._pages.pop(next(iter(self._pages))).page.body)

    def put(self, key: object, parsed: Parsed) -> None:
        with self._lock:
            self._pages[key] = parsed


_cache = _Cache()


@dataclass(frozen=True)
class ListReader:
    """Reads one list's pages under one version of its rules."""

    list_id: str
    pages: SourcePages
    address: str
    version: str
    recipe: Recipe
    rules: ListRules
    parsing: Callable[[], AbstractContextManager[None]] = nullcontext

    def load(self, ref: PageRef) -> Page:
        """Raises SourceFault if it is lost or damaged, which a new reading of the list mends."""
        try:
            return Page(self.pages.read(self.address, ref.content_hash), ref.url, ref.content_type)
        except Missing as error:
            raise SourceFault("evidence_missing", str(error), transient=True) from error

    def parse(self, ref: PageRef, shop: PageRef | None, page: Page | None = None) -> Parsed:
        """`page` spares loading it."""
        key = self.list_id, self.version, ref, shop
        if parsed := _cache.get(key):
            return parsed
        page = page or self.load(ref)
        _cache.make_room(len(page.body))
        parsed = self.parse_beside(page, self.load(shop) if shop else None)
        _cache.put(key, parsed)
        return parsed

    def parse_beside(self, page: Page, shop: Page | None) -> Parsed:
        from sitefacts.lists.reader import read_list  # most workers never meet a list

        entries: dict[str, list[Entry]] = {}
        with self.parsing():
            listed = read_list(page, self.recipe, self.rules, shop)
            for count, entry in enumerate(listed.entries, 1):
                if count > MAX_ITEMS:
                    return Parsed(page, ListPage(listed.format, refusal=TOO_MANY_ITEMS), {})
                rivals = entries.setdefault(item_id(self.list_id, entry.key), [])
                if not rivals or (
                    len(rivals) < MOST_RIVALS and all(entry.digest != e.digest for e in rivals)
                ):
                    rivals.append(entry)
        return Parsed(page, replace(listed, entries=()), entries)

    def readings(self, source_id: str, ref: PageRef, beside: Beside | None) -> list[Extraction]:
        """One for each entry that has the item's key."""
        beside = beside or Beside()
        pages = [self.parse(each, beside.shop) for each in (ref, *beside.rivals)]
        with self.parsing():
            return [entry.read() for page in pages for entry in page.entries.get(source_id, ())]


def list_reader(job: Job) -> ListReader:
    """For the job of a list, or of one of its items."""
    spec, site = job.source.spec, job.site
    version = versions_of(site).extractor
    return ListReader(
        spec.listed_by or spec.id, job.pages, job.pages_at, version, site.recipe, site.list_rules, job.parsing
    )


def page_of_item(job: Job, stored: StoredPage) -> Parsed:
    return list_reader(job).parse(stored.ref, stored.beside.shop if stored.beside else None)


def read_item(job: Job, stored: StoredPage) -> Extraction:
    """Raises SourceFault if today's rules do not find the item on its page."""
    if readings := list_reader(job).readings(job.source.spec.id, stored.ref, stored.beside):
        return as_one(readings)
    question = page_of_item(job, stored).listed.question
    if question:
        raise SourceFault(AMBIGUOUS_COLUMN, question.detail)
    raise SourceFault("not_listed", "These rules do not find it on its stored page. Run its list again.")


def recheck_item(reader: ListReader, source_id: str, record: Record) -> dict[str, bool]:
    """For each field with a value or evidence: has the item's entry that evidence, and the value?"""
    made = record.provenance
    ref = PageRef(made.content_hash, made.final_url, made.content_type)
    readings, shape = reader.readings(source_id, ref, record.beside), shape_of(reader.recipe)
    on_page = [cited for each in readings for _, _, evidence in _statements(each) for cited in evidence]

    def holds(name: str) -> bool:
        value, cited = record.data.get(name), record.evidence.get(name, [])
        if not cited or any(each not in on_page for each in cited):
            return False
        read = (each for reading in readings for each in _statements(reading))
        if any(field == name and same(value, stated, shape.member(name)) for field, stated, _ in read):
            return True
        return bool(citing(cited, name, value, reader.recipe))

    return {name: holds(name) for name in stated_fields(record.data, record.evidence, reader.recipe)}


def _statements(reading: Extraction) -> Iterator[tuple[str, Any, list[Citation]]]:
    """Each field with a value that was read for it, and the evidence for that."""
    for name, evidence in reading.evidence.items():
        yield name, (reading.data or {}).get(name), [vars(each) for each in evidence]
    for name, rivals in reading.candidates.items():
        yield from ((name, rival.value, [vars(each) for each in rival.evidence]) for rival in rivals)


def citing(evidence: Iterable[Citation], field: str, value: Any, recipe: Recipe) -> list[Citation]:
    """Of an entry's evidence, what states a typed value. Nothing unless every part of it is stated."""
    reader, shape, found = Reader(Page(b"", ""), recipe), shape_of(recipe).member(field), []
    quoted = list(evidence)
    for leaf, scalar in shape.leaves(value):
        cited = next(
            (each for each in quoted if reader.supports(each["quote"], leaf, scalar, loosely=True)), None
        )
        if cited is None:
            return []
        found += [] if cited in found else [cited]
    return found
