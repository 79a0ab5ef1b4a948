"""Store: how an attempt ends. Each ending is one commit, made only while the source is the worker's."""

from collections.abc import Callable

from msgspec.structs import replace

from sitefacts.domain import sources
from sitefacts.domain.gates import LONGEST_COOL_DOWN
from sitefacts.domain.retrieval import SourceFault
from sitefacts.domain.sources import ACCEPTED, PARKED, URGENT, Outcome, Source
from sitefacts.pipeline.core.deliveries import discard_delivery
from sitefacts.pipeline.core.job import Job
from sitefacts.pipeline.core.rendering import LeftToBrowser
from sitefacts.pipeline.core.results import Result, Settlement
from sitefacts.pipeline.core.staleness import stale_writes
from sitefacts.pipeline.core.throttle import Deferred, Paused
from sitefacts.pipeline.core.versions import keep_extractor
from sitefacts.pipeline.reading.collapse import AwaitsOtherPages, note_move
from sitefacts.pipeline.worker.access import restrict_discovered
from sitefacts.storage.protocols import Write
from sitefacts.storage.rows import Stored, retrying


def store_result(job: Job, stored: Stored[Source], serving: Source, result: Result, *more: Write) -> None:
    """Store the blobs that a result names, and then commit it. Raises Conflict if the source has changed.

    `serving` is the stored source, serving the generation that the result answers.
    """
    store = job.store
    if result.record or result.held:
        keep_extractor(store, job.dataset, job.site)
    evidence = _keep_evidence(job, serving, result.blobs, accepted=result.outcome in ACCEPTED)
    writes = Settlement(store, job.dataset, job.settings).writes(stored, serving, result, job.attempt)
    store.table.commit([*writes, *evidence, *restrict_discovered(job, result.page), *more])


def _keep_evidence(job: Job, serving: Source, blobs: dict[str, bytes], *, accepted: bool) -> list[Write]:
    """Store the blobs, and give the rows that the attempt's page needs."""
    with job.timing("store"):
        for key, blob in (job.new_blobs | blobs).items():
            job.store.blobs.put(key, blob)
        if job.new_page is None:
            return []
        after = serving.page.content_hash if serving.page else None
        sample_of = None if accepted else serving.serving
        return job.pages.keep(serving.spec.address, job.new_page, after=after, sample_of=sample_of)


def finish(job: Job, decide: Callable[[], Result]) -> bool:
    """Store the result, which is decided anew if the commit loses a race. False if the source was taken."""

    def commit(stored: Stored[Source]) -> None:
        result = decide()
        job.attempt.outcome, job.attempt.reason = result.outcome, result.reason
        store_result(job, stored, replace(stored.value, recipe=job.site.recipe_id), result)

    if done := _while_ours(job, commit):
        discard_delivery(job.store, job.dataset, job.source)
    return done


def fail(job: Job, fault: SourceFault) -> bool:
    """Wait for a retry if the fault may pass and attempts are left, or else store the failure."""
    attempt, retry = job.attempt, job.settings.retry
    attempt.credits += fault.credits
    attempt.provider = attempt.provider | fault.provider
    if not fault.transient or job.source.attempts >= retry.attempts:
        outcome: Outcome = "gone" if fault.reason == "not_found" else "failed"
        return finish(job, lambda: Result(outcome, fault.reason, fault.detail, exhausted=fault.transient))
    attempt.outcome, attempt.reason, attempt.detail = "retry", fault.reason, fault.detail
    kept: str | None = None

    def commit(stored: Stored[Source]) -> None:
        nonlocal kept
        kept = _keep_paid(job) if fault.page_is_sound else None
        evidence = _keep_evidence(job, stored.value, {}, accepted=False)
        due_at = job.store.clock.now() + retry.delay_after(stored.value.attempts)
        settlement = Settlement(job.store, job.dataset, job.settings)
        job.store.table.commit([*settlement.retry_writes(stored, attempt, due_at, kept), *evidence])

    done = _while_ours(job, commit)
    if done and kept != job.source.delivery:
        discard_delivery(job.store, job.dataset, job.source)
    return done


def defer(job: Job, wait: Deferred) -> None:
    """Hand the source back, with its attempt refunded."""
    if isinstance(wait, AwaitsOtherPages):
        note_move(job, wait.move)

    def commit(stored: Stored[Source]) -> None:
        kept = _keep_page(job) if isinstance(wait, AwaitsOtherPages) else _keep_paid(job)
        until = PARKED if kept and isinstance(wait, Paused) else _due_after(job, wait)
        credits = stored.value.credits + job.attempt.credits
        source = replace(sources.defer(stored.value, until), credits=credits)
        if isinstance(wait, LeftToBrowser):
            source = replace(source, needs_browser=True)
        if kept and source.wanted == source.serving:
            source = replace(source, delivery=kept)
        # The dispatcher sees to the sources of a site that needs the provider, should the pause last.
        is_left_to_dispatcher = isinstance(wait, Paused) and until != PARKED
        reason = None if is_left_to_dispatcher else wait.reason
        job.store.table.commit(stale_writes(job.store, job.dataset, stored, source, reason))

    _while_ours(job, commit)
    if wait.reason and wait.gate not in (None, job.source.host):
        plans = job.store.host_plans(job.dataset)
        plans.update(job.source.host, lambda plan: plan and replace(plan, waits_for=wait.gate))


def _keep_paid(job: Job) -> str | None:
    """Store a page that was paid for, for the next attempt."""
    return _keep_page(job) if job.delivery and job.delivery.response.provider else None


def _keep_page(job: Job) -> str | None:
    return job.delivery.keep(job.store, job.dataset, job.source) if job.delivery else None


def _while_ours(job: Job, commit: Callable[[Stored[Source]], None]) -> bool:
    """Commit only while the token is ours. A refresh meanwhile changes the row, but not its token."""
    rows, source_id, tried = job.store.sources(job.dataset), job.source.spec.id, False

    def attempt() -> bool:
        nonlocal tried
        stored = rows.get(source_id)
        if stored is None or stored.value.token != job.source.token:
            return False
        tried = True
        commit(stored)
        return True

    done = retrying(attempt)
    # A superseded attempt was paid for all the same. After a try, the token may be gone because that worked.
    if not tried and (credits := job.attempt.credits):
        rows.update(source_id, lambda source: source and replace(source, credits=source.credits + credits))
    return done


def _due_after(job: Job, wait: Deferred) -> float:
    """The dispatcher holds back a whole site for its gate or its provider's, and may end that wait early."""
    source, now = job.source, job.store.clock.now()
    at_once = URGENT if source.urgent else now
    if isinstance(wait, Paused):
        return at_once if wait.provider in job.site.providers else PARKED
    if wait.gate == source.host:
        return at_once
    return min(wait.until, now + LONGEST_COOL_DOWN)
