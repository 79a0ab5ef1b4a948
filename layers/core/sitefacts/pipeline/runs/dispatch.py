"""Dispatch: all waiting, retrying and pacing is rows with due times. Only this turns them into tickets."""

import math
from collections import deque
from collections.abc import Iterable
from functools import partial
from itertools import chain, islice

from sitefacts.domain.clock import MINUTE
from sitefacts.pipeline.core.unsettled import due_hosts
from sitefacts.pipeline.runs.host_groups import HostGroup
from sitefacts.pipeline.runs.recovery import hosts_ahead
from sitefacts.pipeline.runs.tickets import Queues, Room
from sitefacts.pipeline.runs.windows import Pass
from sitefacts.storage.parallel import batches
from sitefacts.storage.protocols import Conflict
from sitefacts.storage.rows import retrying
from sitefacts.storage.store import Store

_GROUP = 16  # hosts
_ROUND = 8 * _GROUP
_INDEX_LAG_SECONDS = 0.25


class Dispatcher:
    def __init__(self, store: Store, dataset: str, queues: Queues, *, horizon: float = MINUTE) -> None:
        """`horizon` is how far ahead it plans."""
        self._store = store
        self._dataset = dataset
        self._group = partial(HostGroup, store, dataset, queues, horizon)
        self._queues = queues

    def awake_hosts(self) -> list[str]:
        return [*due_hosts(self._store, self._dataset), *hosts_ahead(self._store, self._dataset)]

    def dispatch(self, host: str) -> Pass:
        """Send one batch of a host's due sources, each delayed to its place in the host's pace."""
        return self._serve([host], Room(math.inf))[host]

    def dispatch_all(self, hosts: Iterable[str], deadline: float = math.inf) -> int:
        """Give each host a batch in turn, until their windows are full or the queue is.

        Urgent requests pass a full queue, but bulk work would only make it worse.
        """
        clock, sent, room = self._store.clock, 0, None
        first, again = iter(hosts), deque[str]()
        while clock.now() < deadline:
            turn = list(islice(first, _ROUND)) or [again.popleft() for _ in range(min(len(again), _ROUND))]
            if not turn:
                break
            room = room or Room(self._queues.most_messages - self._queues.work.backlog())
            passes = self._serve_round(turn, room)
            sent += (in_round := sum(each.sent for each in passes.values()))
            if room.is_spent and not in_round:
                break
            again += (host for host, each in passes.items() if _has_more(each, clock.now()))
        return sent

    def dispatch_urgent(self, hosts: Iterable[str], deadline: float) -> None:
        """For requests that were made just now, which the index may take a moment to show."""
        clock, waiting = self._store.clock, list(hosts)
        while waiting and clock.now() < deadline:
            turn, waiting = waiting[:_ROUND], waiting[_ROUND:]
            passes = self._serve_round(turn, Room(0))
            waiting += (host for host, each in passes.items() if not each.sent)
            if not any(each.sent for each in passes.values()):
                clock.sleep(_INDEX_LAG_SECONDS)

    def _serve_round(self, hosts: list[str], room: Room) -> dict[str, Pass]:
        groups = self._store.map(partial(self._serve, room=room), batches(hosts, _GROUP))
        return dict(chain.from_iterable(passes.items() for passes in groups))

    def _serve(self, hosts: list[str], room: Room) -> dict[str, Pass]:
        passes: dict[str, Pass] = {}

        def attempt() -> None:
            passes.update(self._group(room).serve([host for host in hosts if host not in passes]))
            if len(passes) < len(hosts):
                raise Conflict("Another writer changed the row first.")

        retrying(attempt)
        return passes


def _has_more(done: Pass, now: float) -> bool:
    return done.next_look is not None and done.next_look <= now and done.unfinished
