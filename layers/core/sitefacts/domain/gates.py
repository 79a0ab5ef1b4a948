"""The gate of a host or a provider: pacing, a cap on requests in flight, and a circuit breaker."""

import msgspec
from msgspec.structs import replace

from sitefacts.domain.clock import DAY, HOUR, MINUTE
from sitefacts.domain.sources import URGENT

FAULTS_TO_OPEN = 5
LONGEST_COOL_DOWN = HOUR
LONGEST_PAUSE = 6 * HOUR  # of a provider, and so of any gate
LONG_INTERVAL = MINUTE  # a longer one lies only between pages, or robots.txt would take a run's only turn
ROBOTS_GAP = 1.0  # seconds before and after a request for robots.txt, where the interval is long
AWAKE_SECONDS = 40  # after a host's last request, even if its lane seems empty: the index lags

_BRIEF_PAUSE = MINUTE  # not worth rewriting every source that waits
_CLOCK_SKEW = 2 * MINUTE
_LONGEST_SLOT = HOUR
_PROBES_TO_BE_SURE = 3
_SOON = 10


def is_ahead(time: float, now: float, allowed: float = 0) -> bool:
    """Whether a stored time lies further ahead than `allowed`, so that a wrong clock must have set it."""
    return time > now + allowed + _CLOCK_SKEW


class Pace(msgspec.Struct, frozen=True):
    interval: float  # seconds between the starts of two requests
    connections: int
    cool_down: float  # how long the breaker first stays open


class Gate(msgspec.Struct, frozen=True, omit_defaults=True):
    last_start: float = 0
    last_robots: float = 0  # the start of the last request for robots.txt, which `last_start` leaves out
    crawl_delay: float = 0
    delay_read_at: float = 0  # when robots.txt last gave the crawl delay
    latency: float = 0  # a moving average, by which the dispatcher plans for a slow host
    slots: dict[str, float] = {}  # holder to expiry

    faults: int = 0  # in a row
    opened_at: float | None = None  # set until a probe succeeds
    open_until: float = 0
    asked_until: float = 0  # the part of that wait which the other side asked for
    openings: int = 0
    failed_probes: int = 0
    probe: str | None = None
    probe_until: float = 0
    reason: str | None = None  # the code of the latest fault
    message: str | None = None  # why a provider is paused

    @property
    def healthy(self) -> bool:
        return self.faults == 0 and self.opened_at is None

    def is_down(self, now: float) -> bool:
        """Whether several other pages have failed since it opened, and the next try is not soon."""
        return self.failed_probes >= _PROBES_TO_BE_SURE and self.open_until - now > _SOON

    def refusal(self, now: float) -> str | None:
        """The reason for which waiting sources are stale, during a pause that is more than brief."""
        if self.opened_at is None or self.open_until <= now:
            return None
        lasts = self.open_until - self.opened_at > _BRIEF_PAUSE or self.is_down(now)
        return (self.reason or "host_unavailable") if lasts else None

    def interval(self, pace: Pace) -> float:
        return max(pace.interval, self.crawl_delay)

    @property
    def last_request(self) -> float:
        return max(self.last_start, self.last_robots)

    def next_start(self, pace: Pace, now: float, *, for_robots: bool = False) -> float:
        interval = self.interval(pace)
        gap = ROBOTS_GAP if interval > LONG_INTERVAL else interval
        next_page = 0 if for_robots else self.last_start + interval
        return max(now, self.last_request + gap, next_page, self.open_until)

    def doubts_delay(self, now: float) -> bool:
        """Whether robots.txt is to be read again, since the long delay that it gave may be withdrawn."""
        return self.crawl_delay > LONG_INTERVAL and now - self.delay_read_at > DAY

    def full(self, pace: Pace, holder: str, now: float) -> bool:
        if self.probe not in (None, holder) and self.probe_until > now:
            return True
        return len(_others(self, holder, now)) >= pace.connections


def believed(gate: Gate | None, now: float) -> Gate:
    """The stored gate, or a new one if its times came from a clock that was ahead."""
    if gate is None:
        return Gate()
    past = max(gate.last_request, gate.delay_read_at, gate.opened_at or 0)
    held_until = max([gate.probe_until, *gate.slots.values()])
    if (
        is_ahead(past, now)
        or is_ahead(held_until, now, _LONGEST_SLOT)
        or is_ahead(gate.open_until, now, LONGEST_PAUSE)
    ):
        return Gate(crawl_delay=gate.crawl_delay, latency=gate.latency)
    return gate


def _others(gate: Gate, holder: str, now: float) -> dict[str, float]:
    return {name: expiry for name, expiry in gate.slots.items() if name != holder and expiry > now}


def enter(gate: Gate, holder: str, now: float, start: float, seconds: float, *, for_robots: bool) -> Gate:
    """Reserve a slot from `start`. Whoever enters a gate that was open is its probe."""
    start = min(start, now + LONG_INTERVAL)  # a request whose turn is later does not wait for it
    expiry = start + seconds
    gate = replace(gate, last_robots=start) if for_robots else replace(gate, last_start=start)
    gate = replace(gate, slots=_others(gate, holder, now) | {holder: expiry})
    return gate if gate.opened_at is None else replace(gate, probe=holder, probe_until=expiry)


def leave(gate: Gate, holder: str, now: float, took: float) -> Gate:
    return replace(gate, slots=_others(gate, holder, now), latency=round(0.8 * gate.latency + 0.2 * took, 4))


def evict(gate: Gate, prefixes: tuple[str, ...]) -> Gate:
    """Free what workers that have stopped still hold."""
    slots = {name: expiry for name, expiry in gate.slots.items() if not name.startswith(prefixes)}
    return replace(gate, slots=slots, probe=None if (gate.probe or "").startswith(prefixes) else gate.probe)


def succeed(gate: Gate, holder: str) -> Gate:
    if gate.opened_at is not None and gate.probe != holder:
        return gate  # this request began before the breaker opened, so it proves nothing
    return Gate(
        gate.last_start, gate.last_robots, gate.crawl_delay, gate.delay_read_at, gate.latency, gate.slots
    )


def fail(gate: Gate, holder: str, pace: Pace, now: float, reason: str, *, again: bool = False) -> Gate:
    """A page that fails `again` may simply be broken, which says nothing new about its host."""
    if again:
        return replace(gate, probe=None) if gate.probe == holder else gate
    gate = replace(gate, faults=gate.faults + 1, failed_probes=gate.failed_probes + (gate.probe == holder))
    if gate.asked_until <= now:  # a pause that was asked for keeps its reason
        gate = replace(gate, reason=reason)
    if gate.probe == holder or (gate.opened_at is None and gate.faults >= FAULTS_TO_OPEN):
        return trip(gate, now, cool_down(gate, pace))
    return gate


def cool_down(gate: Gate, pace: Pace) -> float:
    return min(pace.cool_down * 2.0 ** min(gate.openings, 32), LONGEST_COOL_DOWN)


def trip(gate: Gate, now: float, seconds: float) -> Gate:
    """Open the breaker. A longer wait that was asked for earlier stands."""
    return replace(
        gate,
        opened_at=now if gate.opened_at is None else gate.opened_at,
        open_until=max(gate.open_until, now + seconds),
        openings=gate.openings + (gate.open_until <= now),
        probe=None,
    )


def back_off(gate: Gate, now: float, seconds: float, reason: str) -> Gate:
    return replace(trip(gate, now, seconds), asked_until=max(gate.asked_until, now + seconds), reason=reason)


def try_again(gate: Gate, now: float) -> Gate:
    """Check a long crawl delay, and let a probe through at once unless the other side asked for the wait."""
    if gate.crawl_delay > LONG_INTERVAL:
        gate = replace(gate, delay_read_at=0)
    if gate.open_until > now:
        gate = replace(gate, open_until=gate.asked_until, openings=0, failed_probes=0)
    return gate


class HostPlan(msgspec.Struct, frozen=True):
    """The dispatcher's note on one host of one dataset."""

    due_at: float
    woken_at: float
    planned_until: float = 0
    gave_up_on: float | None = None  # the start of the outage that the dead-letter queue has heard of
    waits_for: str | None = None  # a paused host to which its sources are redirected
    # Of the passes that make its waiting sources stale: when the last whole one began, and an unfinished one.
    marked_at: float = 0
    marking: tuple[float, str] | None = None  # when it began, and the id that it has come to


def believed_plan(plan: HostPlan | None, now: float) -> HostPlan:
    """The stored plan, or a new one if its times came from a clock that was ahead."""
    if plan is None or is_ahead(max(plan.woken_at, plan.marked_at), now) or is_ahead(plan.due_at, now, DAY):
        return HostPlan(now, now)
    return plan


def woken(plan: HostPlan | None, now: float, *, urgent: bool = False) -> HostPlan:
    """A host that is awake keeps its place in the line."""
    plan = believed_plan(plan, now)
    return replace(plan, due_at=URGENT if urgent else min(plan.due_at, now), woken_at=now)


def rested(plan: HostPlan, now: float, *, has_work: bool) -> HostPlan:
    """At the back of the line, or asleep. Even asleep a host is looked at once a day."""
    if not has_work:
        return replace(plan, due_at=now + DAY) if now - plan.woken_at > AWAKE_SECONDS else plan
    return plan if now - MINUTE / 2 < plan.due_at <= now else replace(plan, due_at=now)


class RobotsCopy(msgspec.Struct, frozen=True):
    """When an origin's robots.txt was stored, or since when a worker has been fetching it."""

    at: float
    stored: bool
    content_hash: str = ""  # tells an emptied blob from a file with no rules
