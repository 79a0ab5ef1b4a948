"""One look at each of some hosts, which share their reads, commits and messages."""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain

from msgspec.structs import replace

from sitefacts.domain import sources
from sitefacts.domain.gates import Gate, HostPlan, believed_plan, rested
from sitefacts.domain.sources import URGENT, Source, Ticket
from sitefacts.pipeline.core.staleness import mark_host_stale
from sitefacts.pipeline.core.throttle import read_gates
from sitefacts.pipeline.core.unsettled import read_lane
from sitefacts.pipeline.runs.giving_up import fail_if_lost
from sitefacts.pipeline.runs.recovery import bring_forward
from sitefacts.pipeline.runs.tickets import Outgoing, Queues, Room, is_light, send_tickets
from sitefacts.pipeline.runs.windows import BATCH, NO_WORK, Pass, Window, Windows, really_due
from sitefacts.pipeline.worker.script_hosts import is_script_host
from sitefacts.settings.fetch import BROWSER
from sitefacts.storage.protocols import MAX_WRITES, Conflict, Write
from sitefacts.storage.rows import Stored
from sitefacts.storage.store import Store

_HIGH_RENDER_BACKLOG = 100  # its functions are fewer, and take seconds for a page
_REWRITING_SECONDS = 2  # at a time, so that a large host keeps no other waiting


@dataclass
class _Look:
    """One host, as it was read, and what is to be done about it."""

    host: str
    stored: Stored[HostPlan] | None
    plan: HostPlan
    seen: int = 0  # of its lane's entries
    outcome: Pass = NO_WORK
    writes: list[Write] = field(default_factory=list)
    tickets: list[Outgoing] = field(default_factory=list)


class HostGroup:
    """Only a host's lane takes a request of its own. It serves one moment, so each look needs a new one."""

    def __init__(self, store: Store, dataset: str, queues: Queues, horizon: float, room: Room) -> None:
        self._store = store
        self._dataset = dataset
        self._queues = queues
        self._horizon = horizon
        self._room = room
        self._now = store.clock.now()
        self._windows = Windows(store, dataset, self._now, horizon, queues.whole_seconds)

    def serve(self, hosts: list[str]) -> dict[str, Pass]:
        """A host is left out if another writer came first."""
        plans = self._store.host_plans(self._dataset).get_many(hosts)
        looks = [
            _Look(
                host, plans.get(host), believed_plan(plans[host].value if host in plans else None, self._now)
            )
            for host in hosts
        ]
        windows = list(self._open_windows(looks))
        named = list(dict.fromkeys(name for _, window in windows for name in window.source_ids))
        rows = really_due(self._store, self._dataset, named)
        for look, window in windows:
            # A source whose URL has moved can show in the lanes of two hosts for a moment.
            own = [rows[name] for name in window.source_ids if name in rows]
            self._fill(look, window, [row for row in own if row.value.host == look.host])
        done = list(self._commit(looks))
        # Tickets go after the commit. One that is lost leaves a row that comes due again.
        send_tickets(chain.from_iterable(map(self._on_time, done)), self._queues.tickets_a_message)
        return {look.host: self._mark_stale(look) for look in done}

    def _open_windows(self, looks: list[_Look]) -> Iterator[tuple[_Look, Window]]:
        store, now, with_work = self._store, self._now, []
        for look in looks:
            lane = read_lane(store, self._dataset, look.host, BATCH)
            look.seen = len(lane)
            if bring_forward(store, self._dataset, look.host, lane, now + _REWRITING_SECONDS):
                look.outcome = Pass(0, now, unfinished=True)
            elif not isinstance(due := self._windows.due(lane, urgent_only=self._room.is_spent), Pass):
                with_work.append((look, due))
            elif lane and self._room.is_spent:
                look.outcome = due  # it keeps its place in the line
            else:
                self._rest(look, due)
        gates = read_gates(store, (look.host for look, _ in with_work)) if with_work else {}
        for look, due in with_work:
            window = self._windows.window(look.host, look.plan, gates.get(look.host, Gate()), due)
            if isinstance(window, Window):
                yield look, window
            elif window.sent:  # it has given up on them, and so has changed the plan
                look.outcome = window
            else:
                self._rest(look, window)

    def _rest(self, look: _Look, outcome: Pass) -> None:
        look.outcome, plan = outcome, rested(look.plan, self._now, has_work=outcome.next_look is not None)
        if look.stored and plan != look.stored.value:
            look.writes = [self._store.host_plans(self._dataset).replace(look.host, look.stored, plan)]

    def _fill(self, look: _Look, window: Window, due: list[Stored[Source]]) -> None:
        store, dataset, queues, now = self._store, self._dataset, self._queues, self._now
        ready = [row for row in due if not fail_if_lost(store, dataset, self._windows.settings, row)]
        to_render = self._to_render(look.host, ready)
        if to_render and not window.urgent and self._is_rendering_behind():
            ready = [row for row in ready if row.name not in to_render]
        if not ready:
            self._rest(look, self._windows.later(window.start))
            return

        queued = [sources.enqueue(row.value, store.new_token(), now) for row in ready]
        # Sources with one URL share a fetch, and so a turn.
        turns = {url: turn for turn, url in enumerate(dict.fromkeys(each.spec.address for each in queued))}
        tickets = [
            self._outgoing(each, window, turns[each.spec.address], each.spec.id in to_render)
            for each in queued
        ]
        messages = sum(1 / queues.tickets_a_message if each.shares else 1 for each in tickets)
        if not window.urgent and not self._room.take(messages):
            look.outcome = Pass(0, now)
            return
        duration = window.time_of(len(turns)) - window.start
        # An urgent request takes a turn before tickets that are already sent, and so puts them all off.
        end = max(window.start, window.planned_until) + duration
        plan = replace(look.plan, due_at=URGENT if window.urgent else now, planned_until=end)
        rows = store.sources(dataset)
        look.writes = [rows.replace(row.name, row, new) for row, new in zip(ready, queued, strict=True)]
        look.writes.append(store.host_plans(dataset).replace(look.host, look.stored, plan))
        look.tickets = tickets
        next_look = window.start + duration if window.urgent else max(now, end - self._horizon)
        has_more = look.seen == BATCH or look.seen > len(queued)
        look.outcome = Pass(len(queued), now + 1 if window.probing else next_look, unfinished=has_more)

    def _to_render(self, host: str, ready: list[Stored[Source]]) -> set[str]:
        """The ids of those for the render queue. A wrong guess costs only time, so a host's habit counts."""
        if self._queues.render is None or not ready:
            return set()
        settings = self._windows.settings
        is_browser_site = settings.site(host).via == BROWSER or (
            settings.dataset.fallback in (None, BROWSER) and is_script_host(self._store, self._dataset, host)
        )
        return {
            row.name for row in ready if row.value.needs_browser or (is_browser_site and row.value.spec.url)
        }

    def _is_rendering_behind(self) -> bool:
        return self._queues.render is not None and self._queues.render.backlog() >= _HIGH_RENDER_BACKLOG

    def _outgoing(self, source: Source, window: Window, turn: int, needs_browser: bool) -> Outgoing:
        assert source.token is not None
        queues, delay = self._queues, window.time_of(turn) - self._now
        ticket = Ticket(self._dataset, source.spec.id, source.token, source.host, source.run)
        if needs_browser and queues.render:
            return Outgoing(ticket, delay, queues.render, shares=False)
        can_share = queues.tickets_a_message > 1 and self._windows.settings.retry.attempts > 1
        queue = queues.urgent if window.urgent and queues.urgent else queues.work
        return Outgoing(ticket, delay, queue, can_share and is_light(source))

    def _commit(self, looks: list[_Look]) -> Iterator[_Look]:
        """Gives those whose writes held."""
        waiting = deque(look for look in looks if look.writes)
        yield from (look for look in looks if not look.writes)
        while waiting:
            together, writes = list[_Look](), list[Write]()
            while waiting and len(writes) + len(waiting[0].writes) <= MAX_WRITES:
                together.append(waiting.popleft())
                writes += together[-1].writes
            try:
                self._store.table.commit(writes)
            except Conflict:
                continue
            yield from together

    def _on_time(self, look: _Look) -> list[Outgoing]:
        """Its tickets, less the whole seconds that the group has taken. Their gaps stay as they are."""
        if not look.tickets:
            return []
        late = min(math.floor(self._store.clock.now() - self._now), look.tickets[0].delay)
        return [each._replace(delay=each.delay - late) for each in look.tickets]

    def _mark_stale(self, look: _Look) -> Pass:
        if look.outcome.refusal is None:
            return look.outcome
        store, now = self._store, self._store.clock.now()
        until = now + _REWRITING_SECONDS
        is_done = mark_host_stale(store, self._dataset, look.host, look.plan, look.outcome.refusal, until)
        return look.outcome if is_done else Pass(0, now, unfinished=True)
