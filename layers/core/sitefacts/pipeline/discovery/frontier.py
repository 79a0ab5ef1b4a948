"""All that a discovery has found and has yet to do. It lives in memory and is saved whole, as one blob."""

import heapq
from typing import Literal, NamedTuple, Self

import msgspec
from isal import isal_zlib

from sitefacts.domain.digests import digest
from sitefacts.domain.discoveries import Discovery, Gap
from sitefacts.domain.urls import masked
from sitefacts.storage.protocols import Blobs, Missing
from sitefacts.storage.store import run_blobs

Kind = Literal["start", "sitemap", "guess", "page", "provider"]  # a guess is a sitemap that may not exist

_GAPS_A_REASON = 5
_REMEMBERED_REFUSALS = 200_000  # past these, a URL that is left out twice is counted twice


class Task(NamedTuple):
    """Tasks sort into the order of work: sitemaps, then pages breadth first, then whatever is retried."""

    due_at: float
    is_page: bool
    depth: int
    number: int
    kind: Kind
    url: str
    failures: int = 0


class Frontier(msgspec.Struct):
    """A key is a URL in canonical form."""

    scope: str
    started_at: float
    tasks: list[Task] = []  # a heap
    tasks_made: int = 0
    failing_since: float | None = None
    credits: float = 0
    at: int = 0  # which of several scopes it is in
    listed_before: int = 0  # by the earlier ones

    sitemaps: set[str] = set()  # the keys of those that are read or queued
    sitemap_sites: set[str] = set()  # where sitemaps may be fetched from
    has_sitemap: bool = False
    taken: set[str] = set()  # the keys of the pages that are crawled or queued
    siblings: dict[str, int] = {}  # by shape: how many pages were reached from one of the same shape
    highest: dict[str, int] = {}  # by a digest of what pages share: the fewest folders in such a page's path
    contents: dict[str, dict[str, str]] = {}  # by canonical link, then key: a digest of the page's text

    listed: dict[str, str] = {}  # by key: the URL as the site wrote it, or "" if that is the key
    redirected: set[str] = set()  # the keys that lead to another page inside the scope
    delivered: dict[str, float] = {}  # by key: when a page that needs no second fetch was retrieved
    ambiguous: set[str] = set()  # the keys whose spellings gave different content
    refused: set[str] = set()
    left_out: dict[str, int] = {}
    gaps: dict[str, list[Gap]] = {}  # by reason

    @classmethod
    def load(cls, blobs: Blobs, key: str | None) -> Self | None:
        """None if there is none, or if it is lost or damaged."""
        try:
            return msgspec.msgpack.decode(isal_zlib.decompress(blobs.get(key)), type=cls) if key else None
        except (Missing, msgspec.DecodeError, isal_zlib.error):  # type: ignore[misc]  # its stub calls the class an instance
            return None

    def encode(self) -> bytes:
        return isal_zlib.compress(msgspec.msgpack.encode(self), level=1)

    def queue(self, kind: Kind, url: str, depth: int = 0) -> None:
        self.tasks_made += 1
        heapq.heappush(self.tasks, Task(0, kind == "page", depth, self.tasks_made, kind, url))

    def enter_next_scope(self) -> None:
        """Its limits and its sitemaps are its own."""
        self.at, self.listed_before = self.at + 1, len(self.listed)
        self.sitemaps, self.sitemap_sites, self.taken, self.siblings = set(), set(), set(), {}
        self.has_sitemap, self.failing_since = False, None

    def take(self) -> Task:
        return heapq.heappop(self.tasks)

    def upcoming(self, count: int) -> list[Task]:
        """Of the next tasks, those that no task found meanwhile can displace, and that wait for no retry."""
        tasks = [self.take() for _ in range(min(count, len(self.tasks)))]
        for task in tasks:
            heapq.heappush(self.tasks, task)
        return [task for task in tasks if not task.due_at and task.is_page == tasks[0].is_page]

    def list_page(self, key: str, url: str) -> None:
        """Of several spellings the first is kept, unless the canonical one comes too."""
        if url == key:
            self.listed[key] = ""
        else:
            self.listed.setdefault(key, url)

    def url_of(self, key: str) -> str:
        return self.listed[key] or key

    def note_content(self, canonical: str, key: str, content: str) -> None:
        pages = self.contents.setdefault(canonical, {})
        if pages.setdefault(key, content) != content:
            self.ambiguous.add(key)

    def duplicate_canonicals(self) -> set[str]:
        """The keys of the pages that share a canonical URL with different content."""
        differing = (pages for pages in self.contents.values() if len(set(pages.values())) > 1)
        return self.ambiguous.union(*differing)

    def leave_out(self, key: str, reason: str) -> None:
        self.listed.pop(key, None)
        if key not in self.refused:
            self.left_out[reason] = self.left_out.get(reason, 0) + 1
            if len(self.refused) < _REMEMBERED_REFUSALS:
                self.refused.add(key)

    def miss(self, reason: str, url: str, detail: str) -> None:
        """Note that pages may have been missed, which makes the discovery incomplete."""
        gaps = self.gaps.setdefault(reason, [])
        if len(gaps) < _GAPS_A_REASON and all(gap.detail != detail for gap in gaps if _is_limit(reason)):
            gaps.append(Gap(reason, masked(url)[:500], detail))

    def abandon(self, reason: str, detail: str) -> None:
        self.miss(reason, self.tasks[0].url, detail)
        self.tasks.clear()

    def report(self) -> Discovery:
        reasons = (*self.gaps, *(["unfinished"] if self.tasks else []))
        return Discovery(
            self.scope,
            self.started_at,
            finished=not self.tasks,
            complete=not reasons,
            reasons=reasons,
            gaps=tuple(gap for gaps in self.gaps.values() for gap in gaps),
            discovered=len(self.listed),
            left_out=dict(self.left_out),
            credits=self.credits,
        )


def _is_limit(reason: str) -> bool:
    return reason.endswith("_limit")


def crawled_pages(dataset: str, run_id: str) -> str:
    """The prefix of the pages that wait for the run's workers."""
    return f"{run_blobs(dataset, run_id)}page-"


def crawled_page(dataset: str, run_id: str, key: str) -> str:
    return crawled_pages(dataset, run_id) + digest(key)
