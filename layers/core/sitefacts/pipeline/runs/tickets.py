"""Tickets as messages. On a stack several share one, since a function that waits for one site is idle."""

import math
import threading
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from sitefacts.domain.sources import Source, Ticket
from sitefacts.domain.tickets import write_tickets
from sitefacts.pipeline.core.fetchers import names_a_pdf
from sitefacts.storage.protocols import Message, Queue


class Queues(NamedTuple):
    """Where tickets go, and what those queues can do. `work` takes any that has no other."""

    work: Queue
    urgent: Queue | None = None
    render: Queue | None = None  # where the workers of `work` have no browser
    whole_seconds: bool = False  # they cannot delay by less
    tickets_a_message: int = 1
    most_messages: int = 1000  # that may wait in `work`. Far more would outlast their tickets.


class Outgoing(NamedTuple):
    """A ticket that is about to be sent."""

    ticket: Ticket
    delay: float
    queue: Queue
    shares: bool  # it may go in a message with others


def is_light(source: Source) -> bool:
    """Whether it is unlikely to take a worker down, which would cost each ticket beside it an attempt."""
    spec, page = source.spec, source.page
    if source.attempts or spec.many or spec.url is None or names_a_pdf(spec):
        return False
    return page is None or "html" in (page.content_type or "")


def send_tickets(outgoing: Iterable[Outgoing], tickets_a_message: int) -> None:
    messages: dict[Queue, list[Message]] = defaultdict(list)
    sharing: dict[tuple[Queue, int], list[Outgoing]] = defaultdict(list)
    for each in outgoing:
        if each.shares:
            sharing[each.queue, math.floor(each.delay)].append(each)
        else:
            messages[each.queue].append(_message([each]))
    for (queue, _), together in sharing.items():
        for first in range(0, len(together), tickets_a_message):
            messages[queue].append(_message(together[first : first + tickets_a_message]))
    for queue, to_send in messages.items():
        queue.send(sorted(to_send, key=lambda message: message.delay))


def _message(outgoing: list[Outgoing]) -> Message:
    return Message(write_tickets([each.ticket for each in outgoing]), outgoing[0].delay)


class Room:
    """How many more messages the work queue may take. Safe to share between threads."""

    def __init__(self, messages: float) -> None:
        self._left = messages
        self._lock = threading.Lock()

    @property
    def is_spent(self) -> bool:
        return self._left <= 0

    def take(self, messages: float) -> bool:
        """The last taker may have more than was left, or a large batch would never fit."""
        with self._lock:
            if self.is_spent:
                return False
            self._left -= messages
            return True
