"""The worker's function and the render function: the tickets of one message are worked on side by side."""

from functools import partial

import msgspec

from sitefacts.aws.handlers.runtime import Runtime
from sitefacts.browser.install import find_install
from sitefacts.domain.sources import Ticket
from sitefacts.domain.tickets import read_tickets
from sitefacts.pipeline.core.poison import Poison, record_poison
from sitefacts.pipeline.core.polite_fetch import FetchSession
from sitefacts.pipeline.worker.work import Worker

# Of the function's time, what no request may use. It is for reading the page, or for the 30 s that a
# redirect may wait for its turn, and then for the commit.
RESERVED_SECONDS = 40


class TicketWorker:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self.session = FetchSession(renders=not find_install().is_elsewhere)
        self._worker = Worker(runtime.store, self.session, secret=runtime.secret)

    def handle(self, message_id: str, body: str, seconds_left: float) -> None:
        """Only a fault of the store is raised. Nothing else makes a message come again."""
        store, log = self._runtime.store, self._runtime.log
        try:
            tickets = read_tickets(body)
        except msgspec.DecodeError as error:
            log.warning("Malformed ticket", message_id=message_id)
            record_poison(store, message_id, Poison(store.clock.now(), "malformed_ticket", f"{error}."))
            return
        log.append_keys(dataset=tickets[0].dataset)
        list(store.map(partial(self._work, store.clock.now() + seconds_left - RESERVED_SECONDS), tickets))

    def _work(self, deadline: float, ticket: Ticket) -> None:
        log, keys = self._runtime.log, {"run": ticket.run, "source": ticket.source_id}
        try:
            attempts = self._worker.work(ticket, deadline - self._runtime.store.clock.now())
        except Exception:
            log.error("Ticket failed", extra=keys)
            raise
        for attempt in attempts:
            log.info("Attempt", extra=keys | {"outcome": attempt.outcome, "reason": attempt.reason})
        if not attempts:
            log.info("Ticket outdated or put off", extra=keys)
