"""The work queue on a laptop. Tickets are disposable, so they live in memory."""

import heapq
import itertools
import math
from collections import Counter, deque
from collections.abc import Callable, Sequence

import msgspec

from sitefacts.domain.clock import Clock
from sitefacts.domain.sources import Ticket
from sitefacts.storage.protocols import MAX_DELAY_SECONDS, Message

_decode = msgspec.json.Decoder(Ticket).decode


class TicketQueue:
    """Holds a host's tickets back while its connections are in use, so a stalled host ties up no threads."""

    def __init__(self, clock: Clock, connections: Callable[[str], int]) -> None:
        self._clock = clock
        self._connections = connections
        self._order = itertools.count()
        self._delayed: list[tuple[float, int, Ticket]] = []
        self._held_back: dict[str, deque[Ticket]] = {}
        self._ready: deque[Ticket] = deque()
        self._let_through: Counter[str] = Counter()  # by host: ready, or taken and not done
        self._open: Counter[str] = Counter()  # by host: sent and not done
        self.size = 0

    def send(self, messages: Sequence[Message]) -> None:
        now = self._clock.now()
        for message in messages:
            if message.delay > MAX_DELAY_SECONDS:
                raise ValueError(f"A message can be delayed by {MAX_DELAY_SECONDS} s at most.")
            ticket = _decode(message.body)
            heapq.heappush(self._delayed, (now + message.delay, next(self._order), ticket))
            self._open[ticket.host] += 1
        self.size += len(messages)

    def backlog(self) -> int:
        return len(self._ready) + len(self._delayed)

    def runs_low(self, host: str) -> bool:
        return self._open[host] <= 2 * self._connections(host)

    def next_release(self) -> float:
        return self._delayed[0][0] if self._delayed else math.inf

    def take(self, most: int) -> list[Ticket]:
        now = self._clock.now()
        while self.next_release() <= now:
            ticket = heapq.heappop(self._delayed)[2]
            if self._let_through[ticket.host] < self._connections(ticket.host):
                self._let_through[ticket.host] += 1
                self._ready.append(ticket)
            else:
                self._held_back.setdefault(ticket.host, deque()).append(ticket)
        return [self._ready.popleft() for _ in range(min(most, len(self._ready)))]

    def done(self, ticket: Ticket) -> None:
        host = ticket.host
        self.size -= 1
        self._open[host] -= 1
        if held := self._held_back.get(host):
            self._ready.append(held.popleft())
        else:
            self._let_through[host] -= 1
        if not self._open[host]:
            del self._open[host], self._let_through[host]
            self._held_back.pop(host, None)
