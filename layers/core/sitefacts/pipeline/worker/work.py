"""The worker: for one ticket, it claims the source, then retrieves, reads, checks and stores."""

import math
import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from functools import partial

from sitefacts.domain.records import Attempt
from sitefacts.domain.retrieval import SourceFault
from sitefacts.domain.sources import Source, StoredPage, Ticket
from sitefacts.fetch.deadlines import ending_within
from sitefacts.fetch.memory_budget import MEMORY
from sitefacts.pipeline.core.datasets import saved_settings
from sitefacts.pipeline.core.deliveries import Delivery
from sitefacts.pipeline.core.folders import check_still_in_folder
from sitefacts.pipeline.core.job import Job, errors_as_faults
from sitefacts.pipeline.core.polite_fetch import FetchSession, Visit
from sitefacts.pipeline.core.results import Result
from sitefacts.pipeline.core.throttle import Deferred
from sitefacts.pipeline.reading.check import check, repeat_verdict
from sitefacts.pipeline.reading.read import Reading, read
from sitefacts.pipeline.worker.claim import claim
from sitefacts.pipeline.worker.receive import is_older, outdated_copy, receive
from sitefacts.pipeline.worker.retrieve import needs_rendering, retrieve, retrieve_rendered
from sitefacts.pipeline.worker.services import gather_inputs
from sitefacts.pipeline.worker.store import defer, fail, finish
from sitefacts.settings.secrets import Secrets
from sitefacts.storage.store import Store

_SHARING_SECONDS = 60  # after which the sources that are left wait for a fetch of their own


@dataclass(frozen=True)
class Worker:
    """Safe to share between threads."""

    store: Store
    session: FetchSession = field(default_factory=FetchSession)
    secret: Secrets = os.environ.get
    parsing: Callable[[Ticket], AbstractContextManager[None]] = lambda _: nullcontext()

    def work(self, ticket: Ticket, seconds: float = math.inf) -> list[Attempt]:
        """The attempts at the ticket's source and the others of its URL: none if it is outdated or must wait.

        Every request, to a site, a provider or a model, ends within `seconds` from now. Only a fault of the
        store or the install is raised. The sources' rows then come due again by themselves.
        """
        with ending_within(seconds), MEMORY.stay():
            claimed = claim(self.store, ticket)
            return list(filter(None, self._attempts(ticket, claimed))) if claimed else []

    def _attempts(self, ticket: Ticket, claimed: list[Source]) -> Iterator[Attempt | None]:
        store, started = self.store, self.store.clock.now()
        settings = saved_settings(store, ticket.dataset)  # after the claim, which a change of rules revokes
        fetched: dict[str, Delivery | SourceFault | Deferred] = {}
        for place, source in enumerate(claimed):
            attempt, watch = Attempt(store.clock.now()), partial(self.parsing, ticket)
            job = Job(store, ticket.dataset, settings, source, attempt, self.secret, watch)
            job.leads, job.sharing, job.fetched = place == 0, tuple(claimed[place + 1 :]), fetched
            if job.leads or attempt.started_at - started < _SHARING_SECONDS:
                yield self._attempt(job)
            else:
                defer(job, Deferred(attempt.started_at))
        fetched.clear()  # a fault's frames hold it, and so would keep the bodies alive

    def _visit(self, job: Job) -> Visit:
        source = job.source
        return Visit(
            job.store,
            self.session,
            job.settings,
            job.holder,
            source.requested_at,
            is_retry=source.attempts > 1,
            is_urgent=source.urgent,
        )

    def _attempt(self, job: Job) -> Attempt | None:
        if job.source.spec.many:
            from sitefacts.pipeline.worker.lists import work_on_list

            return job.attempt if work_on_list(job, self._visit) else None
        try:
            with self._visit(job) as visit:
                reading = retrieve_and_read(job, visit)
            done = finish(job, lambda: result_of(job, reading))
        except Deferred as wait:
            defer(job, wait)
            return None
        except SourceFault as fault:
            # Its frames would keep the bodies alive until the next garbage collection.
            fault.__traceback__ = fault.__context__ = fault.__cause__ = None
            done = fail(job, fault)
        return job.attempt if done else None


def retrieve_and_read(job: Job, visit: Visit) -> Reading | StoredPage:
    """The reading, or only the page's row where that holds a verdict under today's rules."""
    with errors_as_faults():
        check_still_in_folder(job.store, job.dataset, job.source.spec)
        reading = read_delivery(job, retrieve(job, visit))
        if needs_rendering(job, reading) and (rendered := retrieve_rendered(job, visit)):
            return read_delivery(job, rendered)
        return reading


def read_delivery(job: Job, delivery: Delivery) -> Reading | StoredPage:
    stored, page = receive(job, delivery)
    return stored if page is None else read(job, gather_inputs(job, stored, page))


def result_of(job: Job, reading: Reading | StoredPage) -> Result:
    with errors_as_faults():
        if isinstance(reading, StoredPage):
            return repeat_verdict(job, reading)
        result = check(job, reading)
        return _keep_newer(job, result) if is_older(job, reading.inputs.stored.retrieved_at) else result


def _keep_newer(job: Job, result: Result) -> Result:
    """A cache's older copy never replaces the stored page. It may only say the same."""
    known = job.source.page
    assert known is not None
    if result.outcome != "unchanged" or known.outcome != "unchanged":
        raise outdated_copy()
    job.new_page, job.attempt.content_hash = None, known.content_hash
    return repeat_verdict(job, known)
