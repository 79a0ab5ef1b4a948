"""The worker: for one ticket, it claims the source, then retrieves, reads, checks and stores."""

import math
import os
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field

from sitefacts.domain import sources
from sitefacts.domain.records import Attempt
from sitefacts.domain.retrieval import SourceFault
from sitefacts.domain.sources import Source, StoredPage, Ticket
from sitefacts.fetch.deadlines import ending_within
from sitefacts.fetch.memory_budget import MEMORY
from sitefacts.pipeline.core.datasets import saved_settings
from sitefacts.pipeline.core.deliveries import Delivery
from sitefacts.pipeline.core.job import Job, Secrets, errors_as_faults
from sitefacts.pipeline.core.polite_fetch import FetchSession, Visit
from sitefacts.pipeline.core.results import Result
from sitefacts.pipeline.core.throttle import Deferred
from sitefacts.pipeline.reading.check import check, repeat_verdict
from sitefacts.pipeline.reading.read import Reading, read
from sitefacts.pipeline.worker.receive import receive
from sitefacts.pipeline.worker.retrieve import retrieve, retrieve_rendered
from sitefacts.pipeline.worker.services import gather_inputs
from sitefacts.pipeline.worker.store import defer, fail, finish
from sitefacts.storage.store import Store

LEASE_SECONDS = 180  # longer than a worker's Lambda can run


@dataclass(frozen=True)
class Worker:
    """Safe to share between threads."""

    store: Store
    session: FetchSession = field(default_factory=FetchSession)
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
        try:
            with Visit(
                store, self.session, settings, job.holder, source.requested_at, is_retry=source.attempts > 1
            ) as visit:
                reading = retrieve_and_read(job, visit)
            done = finish(job, lambda: result_of(job, reading))
        except Deferred as wait:
            defer(job, wait)
            return None
        except SourceFault as fault:
            # Its frames would keep the bodies alive until the next garbage collection.
            fault.__traceback__ = fault.__context__ = fault.__cause__ = None
            done = fail(job, fault)
        return attempt if done else None

    def _claim(self, ticket: Ticket) -> Source | None:
        # Made once: if a write succeeds and its reply is lost, finding this token again means that we won.
        token = f"{ticket.token}.{os.urandom(4).hex()}"
        lease_end = self.store.clock.now() + LEASE_SECONDS

        def claim(source: Source | None) -> Source | None:
            if source and source.token == ticket.token and source.phase == "queued":
                return sources.claim(source, token, lease_end)
            return source if source and source.token == token else None

        return self.store.sources(ticket.dataset).update(ticket.source_id, claim)


def retrieve_and_read(job: Job, visit: Visit) -> Reading | StoredPage:
    """The reading, or only the page's row where that holds a verdict under today's rules."""
    with errors_as_faults():
        reading = read_delivery(job, retrieve(job, visit))
        if reading.reason == "needs_javascript" and (rendered := retrieve_rendered(job, visit)):
            return read_delivery(job, rendered)
        return reading


def read_delivery(job: Job, delivery: Delivery) -> Reading | StoredPage:
    stored, page = receive(job, delivery)
    return stored if page is None else read(job, gather_inputs(job, stored, page))


def result_of(job: Job, reading: Reading | StoredPage) -> Result:
    with errors_as_faults():
        return check(job, reading) if isinstance(reading, Reading) else repeat_verdict(job, reading)
