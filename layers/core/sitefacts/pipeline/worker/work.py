"""The worker: one ticket, one source, one commit."""

import math
import os
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import TypeGuard

from msgspec.structs import replace

from sitefacts.domain import sources
from sitefacts.domain.errors import MissingExtra, StoreError
from sitefacts.domain.records import Attempt
from sitefacts.domain.retrieval import SourceFault
from sitefacts.domain.sources import PARKED, URGENT, Source, Ticket
from sitefacts.fetch.deadlines import ending_within
from sitefacts.fetch.memory_budget import MEMORY
from sitefacts.pipeline.core.datasets import saved_settings
from sitefacts.pipeline.core.deliveries import Delivery, discard_delivery
from sitefacts.pipeline.core.job import Job, Secrets
from sitefacts.pipeline.core.polite_fetch import FetchSession, Visit
from sitefacts.pipeline.core.results import Result, Settlement
from sitefacts.pipeline.core.throttle import PATIENCE, Deferred, Paused
from sitefacts.pipeline.worker.receive import judge
from sitefacts.pipeline.worker.retrieve import fall_back, retrieve
from sitefacts.storage.protocols import Write
from sitefacts.storage.rows import Stored, retrying
from sitefacts.storage.store import Store

LEASE_SECONDS = 180  # longer than a worker's Lambda can run


@dataclass(frozen=True)
class Worker:
    """Safe to share between threads."""

    store: Store
    web: FetchSession = field(default_factory=FetchSession)
    secret: Secrets = os.environ.get
    parsing: Callable[[Ticket], AbstractContextManager[None]] = lambda _: nullcontext()

    def work(self, ticket: Ticket, seconds: float = math.inf) -> Attempt | None:
        """The attempt, or None if there was none: the ticket was outdated, or the work has to wait.

        Every request of the attempt, to a site, a provider or a model, ends within `seconds` from now.
        Only a fault of the store or the install is raised. The source's row then comes due again by itself.
        """
        with ending_within(seconds):
            source = self._claim(ticket)
            if source is None:
                return None
            with MEMORY.stay():
                return self._attempt(ticket, source)

    def _attempt(self, ticket: Ticket, source: Source) -> Attempt | None:
        store = self.store
        settings = saved_settings(store, ticket.dataset)  # after the claim, which a change of rules revokes
        attempt = Attempt(store.clock.now())
        job = Job(store, ticket.dataset, settings, source, attempt, self.secret, lambda: self.parsing(ticket))
        got: list[Delivery] = []
        try:
            ending = self._try(job, got)
        except Deferred as wait:
            _defer(job, wait, _keep_paid(job, got))
            return None
        kept = _keep_paid(job, got) if _is_retried(ending, job) and ending.page_is_sound else None
        if not _commit(job, lambda now: _conclude(job, now, ending, kept)):
            return None
        if kept != source.delivery:
            discard_delivery(job)
        return attempt

    def _claim(self, ticket: Ticket) -> Source | None:
        # Made once: if a write succeeds and its reply is lost, finding this token again means that we won.
        token = f"{ticket.token}.{os.urandom(4).hex()}"
        lease_end = self.store.clock.now() + LEASE_SECONDS

        def claim(source: Source | None) -> Source | None:
            if source and source.token == ticket.token and source.phase == "queued":
                return sources.claim(source, token, lease_end)
            return source if source and source.token == token else None

        return self.store.sources(ticket.dataset).update(ticket.source_id, claim)

    def _try(self, job: Job, got: list[Delivery]) -> Result | SourceFault:
        """`got` receives each response, so that one that was paid for outlives a wait or a retry."""
        visit = Visit(job.store, self.web, job.settings, job.holder, job.source.requested_at)
        ending: Result | SourceFault | None = None
        try:
            with job.timing("retrieve"):
                got.append(retrieve(job, visit))
            ending = judge(job, got[0])
            with job.timing("retrieve"):
                rendered = fall_back(job, visit, got[0], ending.reason)
            if rendered:
                got.append(rendered)
                ending = judge(job, rendered)
        except SourceFault as fault:
            # Its frames would keep the bodies alive until the next garbage collection.
            fault.__traceback__ = fault.__context__ = fault.__cause__ = None
            ending = fault
        except (Deferred, StoreError, MissingExtra):
            raise
        except Exception as error:  # a page that trips our own code costs only its source
            ending = SourceFault("internal_error", f"Reading the page raised {type(error).__name__}.")
        finally:
            host_failed = isinstance(ending, SourceFault) and ending.blames_host
            visit.finish(host_failed=host_failed, again=job.source.attempts > 1)
        if isinstance(ending, SourceFault):
            job.attempt.credits += ending.credits
            job.attempt.provider = job.attempt.provider | ending.provider
        return ending


def _keep_paid(job: Job, got: list[Delivery]) -> str | None:
    return got[-1].keep(job.store, job.dataset, job.source) if got and got[-1].response.provider else None


def _is_retried(ending: Result | SourceFault, job: Job) -> TypeGuard[SourceFault]:
    tries_left = job.source.attempts < job.settings.retry.attempts
    return isinstance(ending, SourceFault) and ending.transient and tries_left


def _due_after(job: Job, wait: Deferred) -> float:
    """The dispatcher holds back a whole site for its gate or its provider's, and may end that wait early."""
    source, now = job.source, job.store.clock.now()
    at_once = URGENT if source.urgent else now  # a real time would sort an urgent source behind the bulk work
    if isinstance(wait, Paused):
        return at_once if wait.provider in job.site.providers else PARKED
    if wait.gate == source.host or (source.urgent and wait.until - now <= PATIENCE):
        return at_once
    return wait.until


def _defer(job: Job, wait: Deferred, kept: str | None) -> None:
    until = PARKED if kept and isinstance(wait, Paused) else _due_after(job, wait)

    def writes(stored: Stored[Source]) -> list[Write]:
        source = replace(
            sources.defer(stored.value, until), credits=stored.value.credits + job.attempt.credits
        )
        if kept and source.wanted == source.serving:
            source = replace(source, delivery=kept)
        return [job.store.sources(job.dataset).replace(stored.name, stored, source)]

    _commit(job, writes)


def _commit(job: Job, writes: Callable[[Stored[Source]], list[Write]]) -> bool:
    """Write only while the token is ours. A refresh meanwhile changes the row, but not its token."""
    rows, source_id, tried = job.store.sources(job.dataset), job.source.spec.id, False

    def attempt() -> bool:
        nonlocal tried
        now = rows.get(source_id)
        if now is None or now.value.token != job.source.token:
            return False
        tried = True
        job.store.table.commit(writes(now))
        return True

    done = retrying(attempt)
    # A superseded attempt was paid for all the same. After a try, the token may be gone because that worked.
    if not tried and (credits := job.attempt.credits):
        rows.update(source_id, lambda source: source and replace(source, credits=source.credits + credits))
    return done


def _conclude(
    job: Job, stored: Stored[Source], ending: Result | SourceFault, kept: str | None
) -> list[Write]:
    settlement, retry, attempt = (
        Settlement(job.store, job.dataset, job.settings),
        job.settings.retry,
        job.attempt,
    )
    source = stored.value
    attempt.reason, attempt.detail = ending.reason, ending.detail
    if _is_retried(ending, job):
        due_at = job.store.clock.now() + retry.delay_after(source.attempts)
        return settlement.retry_writes(stored, attempt, due_at, kept)
    if isinstance(ending, SourceFault):
        gone = ending.reason == "not_found"
        ending = Result(
            "gone" if gone else "failed", ending.reason, ending.detail, exhausted=ending.transient
        )
    attempt.outcome = ending.outcome
    return settlement.writes(stored, replace(source, recipe=job.site.recipe_id), ending, attempt)
