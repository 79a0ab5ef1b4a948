"""A list's ticket: it fetches the next pages or stores the next items, and hands the list back in time."""

from collections.abc import Callable

from msgspec.structs import replace

from sitefacts.domain.funnel import Stage
from sitefacts.domain.lists import Cursor
from sitefacts.domain.retrieval import SourceFault
from sitefacts.domain.sources import Outcome
from sitefacts.fetch.memory_budget import MEMORY
from sitefacts.pipeline.core.items import listed_pages
from sitefacts.pipeline.core.job import Job, errors_as_faults
from sitefacts.pipeline.core.polite_fetch import Visit
from sitefacts.pipeline.core.results import Result
from sitefacts.pipeline.core.throttle import Deferred
from sitefacts.pipeline.lists import holds, paging, refusals
from sitefacts.pipeline.lists.items import Applier
from sitefacts.pipeline.lists.pages import page_name
from sitefacts.pipeline.lists.progress import Revoked, Step, advance, cursor_of, moved, state_of
from sitefacts.pipeline.reading.check import note_verdict, with_verdict
from sitefacts.pipeline.worker.list_pages import PageFetcher
from sitefacts.pipeline.worker.store import defer, fail, finish

# Counted from the claim. A fetch that starts by the first still has its whole time limit on Lambda.
FETCHING_SECONDS = 15
STORING_SECONDS = 60


def work_on_list(job: Job, new_visit: Callable[[Job], Visit]) -> bool:
    """True if the attempt has ended, with a result or a wait for a retry."""
    try:
        return _ListWork(job, new_visit).run()
    except Revoked:
        return False
    except Deferred as wait:
        defer(job, wait)
        return False
    except SourceFault as fault:
        fault.__traceback__ = fault.__context__ = fault.__cause__ = None  # its frames hold the bodies
        return fail(job, fault)


class _ListWork:
    def __init__(self, job: Job, new_visit: Callable[[Job], Visit]) -> None:
        self._job = job
        self._fetcher = PageFetcher(job, new_visit)
        self._applier = Applier(job)

    @property
    def _cursor(self) -> Cursor:
        return cursor_of(self._job.source)

    def run(self) -> bool:
        job, has_begun = self._job, False
        while self._cursor.step == "fetch":
            cursor = self._cursor
            is_fetched = cursor.pages > 0 and not (cursor.next or cursor.shop_url)
            self._keep_time(STORING_SECONDS if is_fetched else FETCHING_SECONDS, has_begun=has_begun)
            has_begun = True
            with MEMORY.stay():
                result = self._on_stored_pages(self._weigh) if is_fetched else self._fetcher.fetch_next()
            if result:
                return self._finish(result)
        with job.timing("items"):
            self._on_stored_pages(lambda: self._store_items(has_begun=has_begun))
        return finish(job, self._result)

    def _finish(self, result: Result) -> bool:
        return finish(self._job, lambda: result)

    def _keep_time(self, seconds: float, *, has_begun: bool = True) -> None:
        now = self._job.store.clock.now()
        if has_begun and now - self._job.attempt.started_at > seconds:
            raise Deferred(now)

    def _on_stored_pages(self, work: Callable[[], Result | None]) -> Result | None:
        """If one of them is lost, the retry starts from the first page."""
        job = self._job
        try:
            with errors_as_faults():
                return work()
        except SourceFault:
            advance(job, lambda: Step(moved(job.source, None)), is_progress=False)
            raise

    def _weigh(self) -> Result | None:
        """With every page fetched: hold the list, or go on to its items."""
        job, contents = self._job, self._applier.contents
        if held := holds.doubted(job, contents):
            return held
        if not contents.size and state_of(job.source).size is None:
            return Result("failed", *refusals.NOTHING_LISTED)
        gap = self._cursor.gap or paging.shortfall(contents.pages, contents.size)
        cursor = replace(self._cursor, step="apply", gap=gap, size=contents.size)
        advance(job, lambda: Step(moved(job.source, cursor)))
        return None

    def _store_items(self, *, has_begun: bool) -> None:
        job, applier = self._job, self._applier
        while self._cursor.step == "apply":
            self._keep_time(STORING_SECONDS, has_begun=has_begun)
            advance(job, applier.apply)
            has_begun = True
        is_swept = self._cursor.gap is not None  # absence counts only after a whole reading

        def sweep() -> Step:
            nonlocal is_swept
            step = applier.sweep()
            is_swept = step is None
            return step or Step(state_of(job.source))

        while not is_swept:
            self._keep_time(STORING_SECONDS, has_begun=has_begun)
            advance(job, sweep)
            has_begun = True

    def _result(self) -> Result:
        job, cursor = self._job, self._cursor
        first = listed_pages(job.store, job.dataset, job.source.spec.id).value(page_name(0))
        assert first is not None
        state = replace(state_of(job.source), format=first.format, pages=cursor.pages)
        state = state if cursor.size is None else replace(state, size=cursor.size)
        job.attempt.items, job.attempt.new = cursor.outcomes, cursor.new
        if gap := cursor.gap:
            result = Result("failed", gap.reason, gap.detail, exhausted=gap.exhausted, listing=state)
        else:
            outcome: Outcome = "changed" if cursor.outcomes.get("changed") else "unchanged"
            result = Result(outcome, listing=replace(state, retrieved_at=first.stored.retrieved_at))
        page = with_verdict(first.stored, result, Stage.MEANINGFUL if gap else Stage.ACCEPTED)
        if job.attempt.final_url is None:  # an earlier ticket has fetched
            job.attempt.final_url, job.attempt.http_status = page.url, page.status
        note_verdict(job, page)
        return replace(result, page=page)
