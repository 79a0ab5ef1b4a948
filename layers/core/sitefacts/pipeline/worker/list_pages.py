"""Fetching the pages of a list. Each is stored in the commit that moves the cursor past it."""

import dataclasses
from collections.abc import Callable
from contextlib import suppress

from msgspec.structs import replace

from sitefacts.domain.digests import digest
from sitefacts.domain.lists import LIST_INCOMPLETE, Cursor, Gap, PageRef
from sitefacts.domain.retrieval import SourceFault
from sitefacts.domain.sources import StoredPage
from sitefacts.html.page import Page
from sitefacts.lists.formats import shop_url
from sitefacts.pipeline.core.deliveries import discard_delivery
from sitefacts.pipeline.core.folders import check_still_in_folder
from sitefacts.pipeline.core.items import ListedPage, listed_pages
from sitefacts.pipeline.core.job import Job, errors_as_faults
from sitefacts.pipeline.core.polite_fetch import Visit
from sitefacts.pipeline.core.rendering import is_rendered
from sitefacts.pipeline.core.results import Result
from sitefacts.pipeline.lists import holds, paging, refusals
from sitefacts.pipeline.lists.pages import digests_key, keep_digests, page_name
from sitefacts.pipeline.lists.progress import Step, advance, cursor_of, moved, state_of
from sitefacts.pipeline.reading.check import judged_by
from sitefacts.pipeline.reading.items import Parsed, list_reader
from sitefacts.pipeline.worker import expanding
from sitefacts.pipeline.worker.receive import is_older, outdated_copy, receive
from sitefacts.pipeline.worker.retrieve import retrieve, retrieve_rendered
from sitefacts.storage.protocols import Write


class PageFetcher:
    def __init__(self, job: Job, new_visit: Callable[[Job], Visit]) -> None:
        self._job, self._new_visit = job, new_visit
        self._rows = listed_pages(job.store, job.dataset, job.source.spec.id)
        self._reader = list_reader(job)

    @property
    def _cursor(self) -> Cursor:
        return cursor_of(self._job.source)

    def fetch_next(self) -> Result | None:
        """One page, or the shop's document. Gives a result only if the page holds the list."""
        cursor = self._cursor
        if cursor.shop_url:
            self._fetch_shop(cursor.shop_url)
            return None
        try:
            return self._fetch_page(cursor.next)
        except SourceFault as fault:
            if not cursor.pages or self._will_retry(fault):
                raise
            self._go_on_without(fault)
            return None

    def _will_retry(self, fault: SourceFault) -> bool:
        return fault.transient and self._job.source.attempts < self._job.settings.retry.attempts

    def _fetch_page(self, url: str | None) -> Result | None:
        job, name = self._job, page_name(self._cursor.pages)
        known = self._rows.value(name)
        is_same = known and (known.url, known.address) == (url or job.pages_at, digest(job.pages_at))
        earlier = known if is_same else None
        fetch = self._job_for(url, earlier.stored if earlier else None)
        try:
            with self._new_visit(fetch) as visit, errors_as_faults():
                stored, parsed = self._retrieve(fetch, visit, earlier)
                rest = expanding.unloaded_rest(fetch, parsed)
        finally:
            job.new_page, job.delivery = fetch.new_page, fetch.delivery
        stored = replace(stored, judged_by=judged_by(fetch), reason=rest.reason if rest else None)
        if parsed and parsed.listed.question:
            self._commit(lambda: Step(state_of(job.source)), earlier)
            return holds.asked(job, stored, parsed.listed.question)
        if parsed:
            page = self._as_row(fetch, stored, parsed)
        else:
            assert earlier is not None
            page = replace(earlier, stored=stored)

        def step() -> Step:
            cursor = paging.after_page(self._cursor, page, is_file=job.source.spec.file is not None)
            cursor = replace(cursor, gap=self._cursor.gap or rest or cursor.gap)
            cursor = replace(cursor, shop_url=page.shop_url) if cursor.pages == 1 else cursor
            return Step(moved(job.source, cursor), [self._rows.put(name, page)])

        self._commit(step, earlier)
        if known and known.digests != page.digests:
            job.store.blobs.delete(known.digests)
        return None

    def _retrieve(
        self, fetch: Job, visit: Visit, earlier: ListedPage | None
    ) -> tuple[StoredPage, Parsed | None]:
        """The page, parsed unless it is the earlier one under the same rules. Raises SourceFault."""
        check_still_in_folder(fetch.store, fetch.dataset, self._job.source.spec)
        stored, page = receive(fetch, retrieve(fetch, visit))
        if is_older(fetch, stored.retrieved_at):
            raise outdated_copy()
        was_whole = earlier and earlier.stored.reason != LIST_INCOMPLETE
        if earlier and was_whole and earlier.digests == digests_key(self._job, stored.ref):
            return stored, None
        parsed = self._parse(stored, page)
        needs_scripts = refusals.needs_scripts(parsed) or expanding.may_have_more(fetch, parsed)
        if needs_scripts and (rendered := retrieve_rendered(fetch, visit)):
            stored, page = receive(fetch, rendered)
            parsed = self._parse(stored, page)
        expanding.check_rendering(fetch, parsed)
        refusals.check(fetch, parsed, self._reader, earlier)
        return stored, parsed

    def _parse(self, stored: StoredPage, page: Page | None) -> Parsed:
        with self._job.timing("map"):
            return self._reader.parse(stored.ref, state_of(self._job.source).shop, page)

    def _as_row(self, fetch: Job, stored: StoredPage, parsed: Parsed) -> ListedPage:
        key, listed = digests_key(self._job, stored.ref), parsed.listed
        ids = list(keep_digests(self._job, key, parsed))
        shop = None if fetch.source.spec.file else shop_url(parsed.page)
        keys = paging.keys_mark(ids)
        following = None if refusals.is_empty_web_page(parsed) else listed.next  # some shops link on for ever
        url, address = fetch.source.spec.address, digest(fetch.pages_at)
        return ListedPage(
            url,
            address,
            stored,
            key,
            listed.format,
            len(ids),
            keys,
            refusals.is_data(parsed),
            following,
            listed.total,
            shop,
            is_rendered(fetch.attempt.provider),
        )

    def _job_for(self, url: str | None, known: StoredPage | None) -> Job:
        """As if one page were the whole source. With no URL, it is the first."""
        job = self._job
        source = replace(job.source, page=known)
        if url:
            # A page that a crawl or a batch has delivered is the first.
            source = replace(source, spec=replace(source.spec, url=url), delivery=None)
        return dataclasses.replace(
            job, source=source, pages_at=job.pages_at, fetched={}, delivery=None, new_page=None
        )

    def _commit(self, decide: Callable[[], Step], earlier: ListedPage | None = None) -> None:
        """With the page that was just received, which items may name from now on."""
        job, before = self._job, self._job.source

        def with_page() -> Step:
            state, writes = decide()
            addresses = tuple(dict.fromkeys((*state.addresses, digest(job.pages_at))))
            return Step(replace(state, addresses=addresses), [*writes, *self._evidence(earlier)])

        advance(job, with_page)
        discard_delivery(job.store, job.dataset, before)
        job.new_page = job.delivery = None

    def _evidence(self, earlier: ListedPage | None) -> list[Write]:
        job = self._job
        if job.new_page is None:
            return []
        with job.timing("store"):
            after = earlier.stored.content_hash if earlier else None
            return job.pages.keep_for_good(job.pages_at, job.new_page, after=after)

    def _go_on_without(self, fault: SourceFault) -> None:
        """After a later page has failed for good, the earlier ones still count."""
        job, cursor = self._job, self._cursor
        # A page that is missing does not mean that the list is.
        reason = LIST_INCOMPLETE if fault.reason in refusals.GONE else fault.reason
        gap = Gap(reason, f"Page {cursor.pages + 1:,}: {fault.detail or fault.reason}", fault.transient)
        job.attempt.credits += fault.credits

        def step() -> Step:
            ended = replace(cursor, step="apply", next=None, visited=(), gap=gap)
            sample = job.new_page and job.pages.keep(
                job.pages_at, job.new_page, after=None, sample_of=cursor.generation
            )
            return Step(moved(job.source, ended), sample or [])

        advance(job, step)
        job.new_page = job.delivery = None

    def _fetch_shop(self, url: str) -> None:
        """If it fails, the last good copy stands. With none, the feed is read without it."""
        job, shop = self._job, state_of(self._job.source).shop
        fetch = self._job_for(url, None)
        fetch.attempt = replace(job.attempt)  # the list's attempt tells of its pages
        try:
            with self._new_visit(fetch) as visit, errors_as_faults():
                stored, page = receive(fetch, retrieve(fetch, visit))
            if page and stored.ref != shop and self._is_no_worse(page, shop):
                shop, job.new_page = stored.ref, fetch.new_page
        except SourceFault as fault:
            if shop is None and self._will_retry(fault):
                raise
        job.attempt.credits = fetch.attempt.credits
        cursor = replace(self._cursor, shop_url=None)
        self._commit(lambda: Step(replace(moved(job.source, cursor), shop=shop)))

    def _is_no_worse(self, page: Page, known: PageRef | None) -> bool:
        first = self._rows.value(page_name(0))
        with suppress(SourceFault), errors_as_faults():
            if known and first:
                return not refusals.loses_values(self._reader, first.stored.ref, known, page)
        return True
