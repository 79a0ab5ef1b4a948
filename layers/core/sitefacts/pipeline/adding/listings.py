"""How large a list is, and what it holds, by its first pages."""

import math
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

from sitefacts.domain.retrieval import SourceFault
from sitefacts.domain.urls import canonical_url, host_of
from sitefacts.domain.verdicts import Extraction
from sitefacts.lists.formats import shop_url
from sitefacts.lists.results import Entry
from sitefacts.pipeline.adding.plans import RENDERED, SAMPLE_SIZE, Addition, Certainty, Sample, Way
from sitefacts.pipeline.adding.probing import Look, Prober

_MOST_READ = 5000  # items of one list, for their addresses


@dataclass
class Listing:
    url: str
    first: Look
    entries: dict[str, Entry] = field(init=False)
    next: str | None = field(init=False)
    total: int | None = field(init=False)  # of items, as the list or its shop says
    pages: int = 1
    gap: str | None = None  # why a run would not get to its end either
    _visited: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        self.entries, self.total = dict(self.first.entries), self.first.listed.total
        self.next = self.first.listed.next if "://" in self.url else None

    def read_on(self, prober: Prober, most_pages: int, list_id: str = "") -> None:
        """Fetch further pages, until it has `most_pages`."""
        while self.next and self.pages < most_pages:
            url, self.next = self.next, None
            if canonical_url(url) in self._visited or host_of(url) != host_of(self.first.page.url):
                return
            self._visited.add(canonical_url(url))
            try:
                look = prober.look(url, list_id)
                if refusal := look.listed.refusal:
                    raise SourceFault(*refusal)
            except SourceFault as fault:
                self.gap = f"page {self.pages + 1} fails as {fault.reason}"
                return
            self.pages += 1
            if look.is_web_page and not self.first.is_web_page:
                self.gap = f"page {self.pages} is a web page"
            elif not look.entries.keys() <= self.entries.keys() or not (look.entries or look.is_web_page):
                self.next = look.listed.next
            self.entries |= look.entries

    @property
    def certainty(self) -> Certainty:
        if self.gap or self.next:
            return "about" if self.next and (self.total or 0) > len(self.entries) else "at least"
        return "exact"

    @property
    def count(self) -> int:
        return self.total if self.total and self.certainty == "about" else len(self.entries)

    @property
    def requests(self) -> int:
        """Of one refresh, without robots.txt."""
        beside = bool(shop_url(self.first.page))
        if self.certainty != "about":
            return self.pages + bool(self.next) + beside
        # The one feed that has a document beside it also ends with an empty page.
        return math.ceil(self.count * self.pages / len(self.entries)) + 2 * beside

    def item_urls(self) -> set[str]:
        readings = (entry.read().data or {} for entry in islice(self.entries.values(), _MOST_READ))
        return {data["url"] for data in readings if isinstance(data.get("url"), str)}

    @property
    def has_all_urls(self) -> bool:
        return self.certainty == "exact" and len(self.entries) <= _MOST_READ

    @cached_property
    def opening(self) -> dict[str, Extraction]:
        """Its first items, by their keys."""
        return {key: entry.read() for key, entry in islice(self.entries.items(), SAMPLE_SIZE)}

    def sample(self, list_id: str) -> list[Sample]:
        return [sample_of(f"{list_id}/{key}", item) for key, item in self.opening.items()]

    def as_addition(self, prober: Prober, given: str, way: Way, why: str, list_id: str) -> Addition:
        question, is_file = self.first.listed.question, "://" not in self.url
        requests = 0 if is_file else self.requests + 1
        return Addition(
            given=given,
            way=way,
            why=why,
            id=list_id,
            count=0 if question else self.count,
            certainty="at least" if question else self.certainty,
            requests=requests,
            seconds=0 if is_file else prober.seconds_for(self.url, requests),
            sample=[] if question else self.sample(list_id),
            question=question.detail if question else None,
            columns=question.columns if question else {},
            sources=[{"id": list_id, "file" if is_file else "url": self.url, "many": True}],
        ).noting(
            self.gap and f"It cannot be read to its end: {self.gap}.",
            self._lack_of_currency(),
            RENDERED if self.first.is_rendered else None,
        )

    def _lack_of_currency(self) -> str | None:
        priced = [item.data for item in self.opening.values() if item.data and item.data.get("price")]
        if not priced or any(data.get("currency", True) for data in priced):
            return None
        return 'It names no currency. Give one in the settings, as in currency = "EUR".'


def open_list(prober: Prober, url: str, first: Look) -> Listing:
    """With the document that states what its feed leaves out."""
    if address := shop_url(first.page):
        with suppress(SourceFault):
            first = Look(first.page, first.site, prober.look(address, render=False).page)
    return Listing(url, first)


def sample_of(source_id: str, reading: Extraction) -> Sample:
    return Sample(id=source_id, data=reading.data, held=reading.reason)
