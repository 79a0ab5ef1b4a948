"""Sources that share a canonical URL or a content hash. They are counted, and never merged."""

from collections import Counter
from typing import NamedTuple

from sitefacts.domain.digests import digest
from sitefacts.domain.funnel import Stage
from sitefacts.domain.sources import Source
from sitefacts.domain.urls import canonical_url, url_pattern
from sitefacts.storage.store import Store

Place = tuple[str, str]  # a host and a page template


class Duplicates(NamedTuple):
    sources: Counter[Place]
    shared: Counter[Place]


def count_duplicates(store: Store, dataset: str, deadline: float) -> Duplicates | None:
    """Reads every source. None if the deadline came first."""
    places: dict[Place, Place] = {}  # one object for each, so that a million sources stay small
    place_of: list[Place] = []
    first_with: dict[int, int] = {}
    shared: set[int] = set()
    for row in store.sources(dataset).scan():
        if store.clock.now() >= deadline:
            return None
        source, number = row.value, len(place_of)
        if not source.removed and not source.spec.listed_by:  # a list's items all share its page
            place = source.host, url_pattern(source.page.url) if source.page else ""
            place_of.append(places.setdefault(place, place))
            for mark in _marks(source):
                if (first := first_with.setdefault(hash(mark), number)) != number:
                    shared.update((first, number))
    return Duplicates(Counter(place_of), Counter(place_of[number] for number in shared))


def _marks(source: Source) -> set[str]:
    urls, page, marks = {source.spec.url}, source.page, set()
    # Error pages and empty shells are alike without their sources being so.
    if page and page.stage >= Stage.MEANINGFUL:
        marks = {page.content_hash, page.canonical or page.content_hash}
        urls.add(source.spec.url and page.url)
    return marks | {digest(canonical_url(url)) for url in urls if url}
