"""Dispatch: all waiting, retrying and pacing is rows with due times. Only this turns them into tickets."""

import math
import random
from collections.abc import Iterable
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from sitefacts.domain import sources
from sitefacts.domain.clock import DAY, LONGEST_WAIT, MINUTE
from sitefacts.domain.gates import ROBOTS_GAP, Gate, HostPlan, believed_plan, is_ahead
from sitefacts.domain.records import Attempt, DeadLetter
from sitefacts.domain.sources import DELIVERED, PARKED, URGENT, Source, Ticket
from sitefacts.pipeline.core.datasets import saved_settings
from sitefacts.pipeline.core.results import Result, Settlement
from sitefacts.pipeline.core.staleness import AWAKE_SECONDS, mark_host_stale
from sitefacts.pipeline.core.throttle import provider_gate, read_gate
from sitefacts.pipeline.paid.budget import BUDGET_SPENT, LOOK_AGAIN_SECONDS, Budget
from sitefacts.pipeline.runs.recovery import MOST_HOSTS, bring_forward, hosts_ahead
from sitefacts.pipeline.worker.script_hosts import is_script_host
from sitefacts.settings.dataset import Settings, SiteSettings
from sitefacts.settings.fetch import BROWSER
from sitefacts.storage.protocols import Message, Queue, Write
from sitefacts.storage.rows import Stored, retrying
from sitefacts.storage.store import Store, host_lane, hosts_lane, time_name

GIVE_UP_SECONDS = DAY  # how long a host's breaker stays open before its waiting sources fail


_DELIVERED_INTERVAL = 0.01
_BATCH = 64
_PROBE_REACH = 5000
_HIGH_BACKLOG = 1000
_HIGH_RENDER_BACKLOG = 100  # its functions are fewer, and take seconds for a page
_REWRITING_SECONDS = 2  # at a time, so that a large host keeps no other waiting


class Pass(NamedTuple):
    sent: int
    next_look: float | None  # None: the host has no work
    down: bool = False  # the host is so, and a person need not wait for the next look
    unfinished: bool = False  # it was rewriting rows, and goes on at the next look


class _Pause(NamedTuple):
    until: float
    reason: str | None  # for which waiting sources are stale; None while the pause is brief


class Dispatcher:
    def __init__(
        self,
        store: Store,
        dataset: str,
        queue: Queue,
        *,
        horizon: float = MINUTE,
        whole_seconds: bool = False,
        render_queue: Queue | None = None,
    ) -> None:
        """`horizon` is how far ahead it plans. `whole_seconds` is for a queue that cannot delay by less.

        `render_queue` takes the tickets that need a browser, where the workers of `queue` have none.
        """
        self._render_queue = render_queue
        self._whole_seconds = whole_seconds
        self._store = store
        self._dataset = dataset
        self._queue = queue
        self._horizon = horizon

    def awake_hosts(self) -> list[str]:
        store = self._store
        awake = store.table.due(hosts_lane(self._dataset), until=store.clock.now(), limit=MOST_HOSTS)
        return [due.sk for due in awake] + hosts_ahead(store, self._dataset)

    def dispatch_all(self, hosts: Iterable[str], deadline: float = math.inf) -> int:
        """Give each host a batch in turn, until their windows are full or the queue is behind."""
        clock, sent, waiting = self._store.clock, 0, list(hosts)
        room = _HIGH_BACKLOG - self._queue.backlog() if waiting else 0
        while waiting and clock.now() < deadline:
            host = waiting.pop(0)
            # Urgent requests pass a backlog, but bulk work would only make it worse.
            step = self.dispatch(host, urgent_only=room <= 0)
            sent += step.sent
            if (
                step.next_look is not None
                and step.next_look <= clock.now()
                and (step.sent or step.unfinished)
            ):
                waiting.append(host)
        return sent

    def dispatch(self, host: str, *, urgent_only: bool = False) -> Pass:
        """Send one batch of a host's due sources, each delayed to its place in the host's pace."""
        return retrying(lambda: self._dispatch(host, urgent_only))

    def _dispatch(self, host: str, urgent_only: bool) -> Pass:
        store, now = self._store, self._store.clock.now()
        plans = store.host_plans(self._dataset)
        stored = plans.get(host)
        plan = believed_plan(stored.value if stored else None, now)
        lane = store.table.due(host_lane(self._dataset, host), until=math.inf, limit=_BATCH)
        if bring_forward(store, self._dataset, host, lane, now + _REWRITING_SECONDS):
            return Pass(0, now, unfinished=True)
        due = [entry.sk for entry in lane if entry.due_at <= (URGENT if urgent_only else now)]
        next_due = lane[0].due_at if lane else None
        if lane and lane[-1].due_at == PARKED and not (due or urgent_only):
            next_due = min(lane[0].due_at, self._unparked_at())
            due = [entry.sk for entry in lane if entry.due_at == PARKED and next_due <= now]
        if not due:
            self._rest(host, stored, plan, has_work=bool(lane))
            return Pass(0, next_due)

        settings = saved_settings(store, self._dataset)
        site, gate = settings.site(host), read_gate(store, host)
        front = lane[0].due_at
        urgent = front == URGENT
        if front in (URGENT, DELIVERED):
            due = [entry.sk for entry in lane if entry.due_at == front]
        if front == DELIVERED:
            interval, first_free, probing = min(_DELIVERED_INTERVAL, site.pace.interval), now, False
        elif hopeless := self._hopeless(gate, due):
            self._give_up(host, gate, hopeless, settings)
            return Pass(len(hopeless), now)
        else:
            paid = {name: read_gate(store, provider_gate(name)) for name in site.providers}
            pause = self._pause(paid, settings, urgent)
            if (closed_until := max(gate.open_until, pause.until)) > now:
                later = Pass(0, closed_until, gate.is_down(now))
                return self._hold(host, stored, plan, gate.refusal(now) or pause.reason, later)
            interval, first_free = _interval(gate, paid, site, settings), gate.next_start(site.pace, now)
            probing = any(each.opened_at is not None for each in (gate, *paid.values()))
            if gate.opened_at is not None and not urgent:
                due = self._probe(host) or due
            if gate.doubts_delay(now):  # one worker reads robots.txt again, whenever its page's turn may be
                interval, first_free, probing = ROBOTS_GAP, now, True

        if is_ahead(plan.planned_until, now, self._horizon + interval):  # or planned at a much slower pace
            plan = replace(plan, planned_until=0)
        start = first_free if urgent else max(first_free, plan.planned_until)
        if self._whole_seconds and interval >= 1 and not urgent:
            start = now + math.ceil(start - now)  # no ticket comes early, and the gap absorbs a late one
        fitting = math.floor((now + self._horizon - start) / interval) + 1
        ready = self._ready(due[: max(0, min(fitting, 1 if probing else _BATCH))], settings)
        to_render = self._to_render(host, ready, settings)
        if to_render and not urgent and self._is_rendering_behind():
            ready = [row for row in ready if row.name not in to_render]
        if not ready:
            later = Pass(0, max(start - self._horizon, now + 0.05))
            is_slow = fitting < 1 and interval == gate.crawl_delay > LONGEST_WAIT
            return self._hold(host, stored, plan, "crawl_delay", later) if is_slow else later

        queued = [sources.enqueue(row.value, store.new_token(), now) for row in ready]
        # Sources with one URL share a fetch, and so a turn.
        turns = {url: turn for turn, url in enumerate(dict.fromkeys(each.spec.address for each in queued))}
        end = start + len(turns) * interval
        plan = replace(plan, due_at=now, planned_until=max(end, plan.planned_until))
        rows = store.sources(self._dataset)
        writes: list[Write] = [
            rows.replace(row.name, row, new) for row, new in zip(ready, queued, strict=True)
        ]
        store.table.commit([*writes, plans.replace(host, stored, plan)])
        # Tickets go after the commit. One that is lost leaves a row that comes due again.
        tickets = {
            new.spec.id: self._ticket(new, start + turns[new.spec.address] * interval - now) for new in queued
        }
        self._queue.send([ticket for name, ticket in tickets.items() if name not in to_render])
        if self._render_queue:
            self._render_queue.send([ticket for name, ticket in tickets.items() if name in to_render])
        return Pass(len(queued), now + 1 if probing else max(now, end - self._horizon))

    def _to_render(self, host: str, ready: list[Stored[Source]], settings: Settings) -> set[str]:
        """The ids of those for the render queue. A wrong guess costs only time, so a host's habit counts."""
        if self._render_queue is None or not ready:
            return set()
        is_browser_site = settings.site(host).via == BROWSER or (
            settings.dataset.fallback in (None, BROWSER) and is_script_host(self._store, self._dataset, host)
        )
        return {
            row.name for row in ready if row.value.needs_browser or (is_browser_site and row.value.spec.url)
        }

    def _is_rendering_behind(self) -> bool:
        return self._render_queue is not None and self._render_queue.backlog() >= _HIGH_RENDER_BACKLOG

    def _hold(
        self, host: str, stored: Stored[HostPlan] | None, plan: HostPlan, reason: str | None, later: Pass
    ) -> Pass:
        """Send nothing until `later`. Given a reason, first make the host's waiting sources stale."""
        self._rest(host, stored, plan, has_work=True)
        store, now = self._store, self._store.clock.now()
        if reason and not mark_host_stale(store, self._dataset, host, plan, reason, now + _REWRITING_SECONDS):
            return Pass(0, now, unfinished=True)
        return later

    def _probe(self, host: str) -> list[str]:
        """A page far from those that have failed, or one broken category would shut the whole host."""
        lane = self._store.table.due(
            host_lane(self._dataset, host), until=self._store.clock.now(), limit=_PROBE_REACH
        )
        sample = self._really_due([entry.sk for entry in random.sample(lane, min(len(lane), _BATCH))])
        return [row.name for row in sorted(sample, key=lambda row: row.value.attempts)[:1]]

    def _pause(self, paid: dict[str, Gate], settings: Settings, urgent: bool) -> _Pause:
        """An urgent request has a run, and so a budget, of its own."""
        now = self._store.clock.now()
        charges = not paid.keys().isdisjoint(settings.providers.concurrency)
        if charges and not urgent and Budget(self._store, self._dataset, settings).used_up():
            return _Pause(now + LOOK_AGAIN_SECONDS, BUDGET_SPENT)
        longest = max(paid.values(), key=lambda gate: gate.open_until, default=Gate())
        return _Pause(longest.open_until, longest.refusal(now))

    def _unparked_at(self) -> float:
        settings = saved_settings(self._store, self._dataset)
        paid = {name: read_gate(self._store, provider_gate(name)) for name in settings.providers_in_use}
        return self._pause(paid, settings, False).until

    def _ticket(self, source: Source, delay: float) -> Message:
        assert source.token is not None
        ticket = Ticket(self._dataset, source.spec.id, source.token, source.host, source.run)
        return Message(msgspec.json.encode(ticket).decode(), delay)

    def _ready(self, source_ids: list[str], settings: Settings) -> list[Stored[Source]]:
        """Of those that the index names, the ones that are really due and have an attempt left."""
        ready = []
        for stored in self._really_due(source_ids):
            source = stored.value
            if source.phase == "running" and source.attempts >= settings.retry.attempts:
                detail = "Its worker crashed or ran out of time on the last attempt."
                self._fail(stored, Result("failed", "worker_lost", detail, exhausted=True), settings)
            else:
                ready.append(stored)
        return ready

    def _really_due(self, source_ids: list[str]) -> list[Stored[Source]]:
        now, rows = self._store.clock.now(), self._store.sources(self._dataset).get_many(source_ids).values()
        return [row for row in rows if (at := row.value.due_at) is not None and (at <= now or at == PARKED)]

    def _fail(self, stored: Stored[Source], result: Result, settings: Settings) -> None:
        source = stored.value
        if source.phase != "running":
            source = replace(source, serving=source.wanted)
        attempt = Attempt(self._store.clock.now())
        settlement = Settlement(self._store, self._dataset, settings)
        self._store.table.commit(settlement.writes(stored, source, result, attempt))

    def _hopeless(self, gate: Gate, due: list[str]) -> list[Stored[Source]]:
        """The sources of a host that is down for a day, and has failed since they were asked for."""
        now = self._store.clock.now()
        if gate.opened_at is None or now - gate.opened_at < GIVE_UP_SECONDS or gate.open_until <= now:
            return []
        rows = self._really_due(due)
        return [
            row for row in rows if (at := row.value.requested_at) <= gate.last_request or is_ahead(at, now)
        ]

    def _give_up(self, host: str, gate: Gate, failing: list[Stored[Source]], settings: Settings) -> None:
        """Without this their runs would never end."""
        store = self._store
        plans = store.host_plans(self._dataset)
        plan = plans.get(host)
        if plan and plan.value.gave_up_on != gate.opened_at:
            letter = DeadLetter(self._dataset, None, host, gate.faults, "host_unavailable")
            store.table.commit(
                [
                    plans.replace(host, plan, replace(plan.value, gave_up_on=gate.opened_at)),
                    store.dead_letter_outbox(self._dataset).put(
                        f"{time_name(store.clock.now())}#{host}", letter
                    ),
                ]
            )
        for stored in failing:
            self._fail(
                stored, Result("failed", "host_unavailable", "The host has failed for a day."), settings
            )

    def _rest(self, host: str, stored: Stored[HostPlan] | None, plan: HostPlan, *, has_work: bool) -> None:
        """Send the host to the back of the line, or to sleep. Even asleep it is looked at once a day."""
        now = self._store.clock.now()
        asleep = not has_work and now - plan.woken_at > AWAKE_SECONDS
        if asleep or (has_work and not now - MINUTE / 2 < plan.due_at <= now):
            plan = replace(plan, due_at=now + DAY if asleep else now)
        if stored and plan != stored.value:
            self._store.table.commit([self._store.host_plans(self._dataset).replace(host, stored, plan)])


def _interval(gate: Gate, paid: dict[str, Gate], site: SiteSettings, settings: Settings) -> float:
    """A slow host fills its connections before it reaches its pace, and tickets beyond that only bounce."""
    caps = settings.providers.concurrency
    at_once = min([site.connections, *(caps[name] for name in paid if name in caps)])
    by_latency = gate.latency / at_once
    return max(gate.interval(site.pace), by_latency if by_latency > 0.5 else 0)
