"""Making a list's items follow its pages, many in one commit, by the checks that any record passes."""

from bisect import bisect_right
from collections import Counter
from functools import cached_property
from itertools import islice

from msgspec.structs import replace

from sitefacts.domain import sources
from sitefacts.domain.lists import LIST_REMOVED, Beside
from sitefacts.domain.records import Attempt, Record, standing_record
from sitefacts.domain.retrieval import SourceFault
from sitefacts.domain.sources import ACCEPTED, Source, StoredPage
from sitefacts.domain.specs import item_spec
from sitefacts.lists.rivals import MOST_RIVALS, as_one
from sitefacts.pipeline.core.items import ListedPage, items_of
from sitefacts.pipeline.core.job import Job, errors_as_faults
from sitefacts.pipeline.core.results import Result, Settlement
from sitefacts.pipeline.core.versions import keep_extractor
from sitefacts.pipeline.lists.pages import Digests, fetched_pages, joined, load_digests
from sitefacts.pipeline.lists.progress import Step, cursor_of, moved, state_of
from sitefacts.pipeline.reading.check import Past, check, judged_by, with_verdict
from sitefacts.pipeline.reading.items import Parsed, list_reader
from sitefacts.pipeline.reading.read import Inputs, Reading
from sitefacts.settings.fetch import BROWSER
from sitefacts.storage.protocols import MAX_WRITES, Batch, Write
from sitefacts.storage.rows import Stored

_ITEMS_A_COMMIT = MAX_WRITES // 2 - 1  # each takes at least two writes, and the list's row takes one
_ROWS_A_SWEEP = 5000  # between two looks at the time
_ABSENT = Result("gone", "not_found", "The whole list was read, and it is not in it.")


class Contents:
    """What the fetched pages list. An item belongs to the first page that has it."""

    def __init__(self, job: Job) -> None:
        self.pages: list[ListedPage] = fetched_pages(job)
        self._digests: list[Digests] = load_digests(job, self.pages)
        self._rivals: dict[str, list[int]] = {}  # the later pages on which an item differs
        self.ids: list[list[str]] = []  # by page, in order
        first_on: dict[str, int] = {}
        for number, digests in enumerate(self._digests):
            for source_id, entry in digests.items():
                first = first_on.setdefault(source_id, number)
                if first != number and entry != self._digests[first][source_id]:
                    self._rivals.setdefault(source_id, []).append(number)
            self.ids.append(sorted(each for each in digests if first_on[each] == number))
        self.size = len(first_on)

    def __contains__(self, source_id: str) -> bool:
        return any(source_id in digests for digests in self._digests)

    def rivals(self, source_id: str) -> list[int]:
        return self._rivals.get(source_id, [])[:MOST_RIVALS]

    def digest(self, source_id: str, number: int) -> str:
        own = self._digests[number][source_id]
        if source_id not in self._rivals:
            return own
        return joined([own, *(self._digests[each][source_id] for each in self._rivals[source_id])])


class Applier:
    """Each of its steps is one commit. It reads the cursor from the job, which `advance` keeps current."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._rows = job.store.sources(job.dataset)
        self._settlement = Settlement(job.store, job.dataset, job.settings)
        self._reader = list_reader(job)
        self._parsed: tuple[int, Parsed] | None = None
        self._recipe = job.site.recipe_id

    @cached_property
    def contents(self) -> Contents:
        return Contents(self._job)

    @cached_property
    def _judged_by(self) -> str:
        """The same for all the items."""
        keep_extractor(
            self._job.store, self._job.dataset, self._job.site, since=self._job.source.requested_at
        )
        return judged_by(self._job_of(self._as_listed("", None)))

    def apply(self) -> Step:
        """The next items of the page under the cursor."""
        job, cursor = self._job, cursor_of(self._job.source)
        if cursor.page == len(self.contents.pages):
            return Step(moved(job.source, replace(cursor, step="sweep", through="")))
        ids = self.contents.ids[cursor.page]
        start = bisect_right(ids, cursor.through)
        some = ids[start : start + _ITEMS_A_COMMIT]
        known, batch, outcomes, done = self._rows.get_many(some), Batch(), Counter(cursor.outcomes), 0
        pages = {each: self._page_of(each, cursor.page) for each in some}
        to_read = [name for name, row in known.items() if not _is_as_before(row.value, pages[name])]
        records = job.store.records(job.dataset).get_many(to_read) if to_read else {}
        new = cursor.new
        for source_id in some:
            stored = records.get(source_id)
            last_good = standing_record(stored.value, known[source_id].value.accepted) if stored else None
            outcome, writes = self._seen(source_id, known.get(source_id), pages[source_id], last_good)
            if not batch.take(writes):
                break
            outcomes[outcome] += 1
            new += sources.is_first_record(known[source_id].value if source_id in known else None, outcome)
            done += 1
        if start + done == len(ids):
            cursor = replace(cursor, page=cursor.page + 1, through="")
        else:
            cursor = replace(cursor, through=ids[start + done - 1])
        # SQLite stores rows as they come. With the small ones side by side, a refresh rewrites far less.
        writes = sorted(batch.writes, key=lambda write: write.key.pk)
        return Step(moved(job.source, replace(cursor, outcomes=dict(outcomes), new=new)), writes)

    def sweep(self) -> Step | None:
        """Note the next items that a whole reading has not seen. None once all have been looked at."""
        job, cursor = self._job, cursor_of(self._job.source)
        batch, through, gone = Batch(), cursor.through, 0
        for row in islice(items_of(job.store, job.dataset, job.source.spec.id, through), _ROWS_A_SWEEP):
            if row.value.listed_in != cursor.generation and not row.value.removed:
                attempt = Attempt(job.store.clock.now())
                if not batch.take(self._settlement.writes(row, sources.preempt(row.value), _ABSENT, attempt)):
                    break
                gone += 1
            through = row.name
        if through == cursor.through:
            return None
        outcomes = dict(Counter(cursor.outcomes) + Counter(gone=gone))
        return Step(moved(job.source, replace(cursor, through=through, outcomes=outcomes)), batch.writes)

    def _page_of(self, source_id: str, number: int) -> StoredPage:
        """The item's page as this reading found it, with no verdict yet."""
        contents, shop = self.contents, state_of(self._job.source).shop
        page = contents.pages[number].stored
        rivals = tuple(contents.pages[each].stored.ref for each in contents.rivals(source_id))
        return StoredPage(
            page.content_hash,
            page.url,
            page.retrieved_at,
            page.status,
            page.content_type,
            without_headers=page.without_headers,
            judged_by=self._judged_by,
            entry=contents.digest(source_id, number),
            beside=Beside(shop, rivals) if shop or rivals else None,
        )

    def _seen(
        self, source_id: str, stored: Stored[Source] | None, page: StoredPage, last_good: Record | None
    ) -> tuple[str, list[Write]]:
        """The item's outcome, and the writes that store it."""
        old = stored.value if stored else None
        if old and (old.spec.listed_by != self._job.source.spec.id or _is_kept_out(old)):
            return "skipped", []
        source, attempt = self._as_listed(source_id, old), Attempt(page.retrieved_at)
        if old and old.page and _is_as_before(old, page):
            known = old.page
            verdict = {"outcome": known.outcome, "reason": known.reason, "stage": known.stage}
            result = Result(
                known.outcome, known.reason, page=replace(page, dismissed=known.dismissed, **verdict)
            )
        else:
            result = self._checked(source, page, last_good)
        attempt.final_url, attempt.content_hash = page.url, page.content_hash
        attempt.provider = self._rendering_notes()
        return result.outcome, self._settlement.writes(stored, source, result, attempt)

    def _as_listed(self, source_id: str, old: Source | None) -> Source:
        """The item, serving a generation of its own."""
        listing = self._job.source
        spec, generation = item_spec(listing.spec, source_id), cursor_of(listing).generation
        if old is None:
            is_news = state_of(listing).size is not None
            return Source(
                spec, listing.host, self._recipe, wanted=1, serving=1, listed_in=generation, is_news=is_news
            )
        return replace(
            sources.with_groups_of(old, listing.spec),
            spec=spec,
            host=listing.host,
            recipe=self._recipe,
            wanted=old.wanted + 1,
            serving=old.wanted + 1,
            listed_in=generation,
            retired=False,
            purged=False,
        )

    def _checked(self, source: Source, page: StoredPage, last_good: Record | None) -> Result:
        job, source_id = self._job_of(source), source.spec.id
        job.attempt.provider = self._rendering_notes()
        parsed = self._parse(cursor_of(self._job.source).page)
        rivals = (
            [self._reader.parse(ref, page.beside.shop) for ref in page.beside.rivals] if page.beside else []
        )
        try:
            with errors_as_faults():
                with job.parsing():
                    readings = [
                        entry.read() for each in (parsed, *rivals) for entry in each.entries[source_id]
                    ]
                result = check(job, Reading(Inputs(page, parsed.page), as_one(readings)), Past(last_good))
        except SourceFault as fault:
            result = Result("failed", fault.reason, fault.detail)
            return replace(result, page=with_verdict(page, result, 0))
        assert result.page is not None
        return replace(result, page=replace(result.page, nulls=()))  # only a run's funnel counts those

    def _rendering_notes(self) -> dict[str, str]:
        """The `provider` of the items on the page under the cursor."""
        page = self.contents.pages[cursor_of(self._job.source).page]
        return {"name": BROWSER} if page.is_rendered else {}

    def _parse(self, number: int) -> Parsed:
        if self._parsed is None or self._parsed[0] != number:
            ref = self.contents.pages[number].stored.ref
            self._parsed = number, self._reader.parse(ref, state_of(self._job.source).shop)
        return self._parsed[1]

    def _job_of(self, item: Source) -> Job:
        job = self._job
        return Job(job.store, job.dataset, job.settings, item, Attempt(0), job.secret, job.parsing)


def _is_kept_out(item: Source) -> bool:
    """Whether a person has removed this very item."""
    return item.retired and item.reason != LIST_REMOVED


def _is_as_before(item: Source, page: StoredPage) -> bool:
    """Whether its last verdict stands. A held reading cites its page, so it is made anew for another."""
    known = item.page
    if known is None or (known.entry, known.judged_by) != (page.entry, page.judged_by):
        return False
    if known.without_headers != page.without_headers:
        return False
    return known.outcome in ACCEPTED or (known.ref, known.beside) == (page.ref, page.beside)
