"""Taking turns at the gates of hosts and providers, which all workers share."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from msgspec.structs import replace

from sitefacts.domain import gates
from sitefacts.domain.clock import LONGEST_WAIT, MINUTE
from sitefacts.domain.gates import Gate, Pace
from sitefacts.domain.retrieval import ProviderFault
from sitefacts.storage.rows import retrying
from sitefacts.storage.store import Store

PATIENCE = 2.0  # seconds that a worker waits for its turn; longer waits belong to the dispatcher
POLL_SECONDS = 0.02  # between its looks for a free slot

_PROVIDER = "provider:"
_RATE_LIMITED = "provider_rate_limited"
_FIRST_PAUSE = 15 * MINUTE  # for a fault that only a person can fix; it doubles, as bad tries can lock a key
_PAUSES_AS_ASKED = 5  # so many 429s in a row cost only their Retry-After


class Deferred(Exception):
    """The work must wait. That is nobody's fault, and costs no attempt."""

    def __init__(self, until: float, gate: str | None = None, reason: str | None = None) -> None:
        self.until = until
        self.gate = gate
        self.reason = reason  # why its source is stale meanwhile; None for an ordinary wait


class Paused(Deferred):
    """A provider refuses all work or, with none named, the run's credits are spent."""

    def __init__(self, until: float, provider: str | None, reason: str | None) -> None:
        super().__init__(until, reason=reason)
        self.provider = provider


def provider_gate(provider: str) -> str:
    return _PROVIDER + provider


def read_gate(store: Store, name: str) -> Gate:
    return gates.believed(store.gates().value(name), store.clock.now())


def read_gates(store: Store, names: Iterable[str]) -> dict[str, Gate]:
    """Those that have been used, by name."""
    rows, now = store.gates().get_many(sorted(names)), store.clock.now()
    return {name: gates.believed(row.value, now) for name, row in rows.items()}


def change_gate(store: Store, name: str, change: Callable[[Gate], Gate]) -> Gate:
    changed = store.gates().update(name, lambda gate: change(gates.believed(gate, store.clock.now())))
    assert changed is not None
    return changed


def check_gate(store: Store, name: str) -> None:
    """Raise Deferred, or for a provider Paused, if it takes no request now."""
    _refuse_if_closed(name, read_gate(store, name), store.clock.now())


def _refuse_if_closed(name: str, gate: Gate, now: float) -> None:
    if gate.open_until <= now:
        return
    if name.startswith(_PROVIDER):
        raise Paused(gate.open_until, name.removeprefix(_PROVIDER), gate.reason)
    raise Deferred(gate.open_until, name, gate.refusal(now))


class Turn:
    """One holder's dealings with one gate."""

    def __init__(self, store: Store, name: str, pace: Pace, holder: str) -> None:
        self.name = name
        self._store = store
        self._gates = store.gates()
        self._pace = pace
        self._holder = holder
        self._seen: Gate | None = None

    @contextmanager
    def taken(
        self, seconds: float, *, patience: float = PATIENCE, insist: bool = False, for_robots: bool = False
    ) -> Iterator[None]:
        """Hold a slot for at most `seconds`. With `insist`, a wait for the pace is cut short, not refused."""
        clock = self._store.clock
        deadline = clock.now() + patience
        while (start := retrying(lambda: self._enter(seconds, deadline, insist, for_robots))) is None:
            clock.sleep(POLL_SECONDS)
        if (wait := min(start, deadline) - clock.now()) > 0:
            clock.sleep(wait)
            self._confirm()
        started = clock.now()
        try:
            yield
        finally:
            now = clock.now()
            self._seen = self._gates.update(
                self.name, lambda gate: gate and gates.leave(gate, self._holder, now, now - started)
            )

    def keep_pace(self, patience: float) -> None:
        """Wait until a request may start that needs no slot, since its holder has one for all its work."""
        clock, start = self._store.clock, 0.0

        def reserve(gate: Gate) -> Gate:
            nonlocal start
            now = clock.now()
            _refuse_if_closed(self.name, gate, now)
            start = gate.next_start(self._pace, now)
            if start > now + min(patience, gates.LONG_INTERVAL):
                raise Deferred(start, self.name)
            return replace(gate, last_start=start)

        change_gate(self._store, self.name, reserve)
        if (wait := start - clock.now()) > 0:
            clock.sleep(wait)
            check_gate(self._store, self.name)

    def _enter(self, seconds: float, deadline: float, insist: bool, for_robots: bool) -> float | None:
        """When the request may start, or None while every slot is held."""
        stored, now = self._gates.get(self.name), self._store.clock.now()
        gate = gates.believed(stored.value if stored else None, now)
        _refuse_if_closed(self.name, gate, now)
        start = gate.next_start(self._pace, now, for_robots=for_robots)
        if start > max(deadline, now) and not insist:
            is_slow = start - now > LONGEST_WAIT and gate.interval(self._pace) == gate.crawl_delay
            raise Deferred(start, self.name, "crawl_delay" if is_slow else None)
        if gate.full(self._pace, self._holder, now):
            if now >= deadline:
                raise Deferred(now + 1, self.name)
            return None
        gate = gates.enter(gate, self._holder, now, start, seconds, for_robots=for_robots)
        self._store.table.commit([self._gates.replace(self.name, stored, gate)])
        return start

    def _confirm(self) -> None:
        """Give the slot back and raise Deferred if the gate has closed during the wait for it."""
        try:
            check_gate(self._store, self.name)
        except Deferred:
            self._gates.update(self.name, lambda gate: gate and gates.evict(gate, (self._holder,)))
            raise

    def look_again(self) -> None:
        """Learn of the faults that the breaker was told of since this holder's request ended."""
        self._seen = self._seen and read_gate(self._store, self.name)

    def succeeded(self) -> None:
        if self._seen and not self._seen.healthy:
            self._gates.update(self.name, lambda gate: gate and gates.succeed(gate, self._holder))

    def withdraw(self) -> None:
        """No request was made after all, so another holder may be the probe."""
        if self._seen and self._seen.probe == self._holder:
            self._gates.update(self.name, lambda gate: gate and gates.evict(gate, (self._holder,)))

    def failed(self, reason: str, *, again: bool) -> None:
        now = self._store.clock.now()
        self._gates.update(
            self.name,
            lambda gate: gate and gates.fail(gate, self._holder, self._pace, now, reason, again=again),
        )

    def back_off(self, seconds: float | None, reason: str) -> None:
        """Close the gate for as long as the other side asked, or for a cool-down if it did not say."""
        now = self._store.clock.now()

        def close(gate: Gate | None) -> Gate | None:
            return gate and gates.back_off(
                gate, now, gates.cool_down(gate, self._pace) if seconds is None else seconds, reason
            )

        self._gates.update(self.name, close)


@contextmanager
def provider_turn(
    store: Store, provider: str, concurrency: int, holder: str, seconds: float, *, patience: float = PATIENCE
) -> Iterator[None]:
    """Guard one paid call. A fault of the provider pauses it for every worker, and becomes Paused."""
    turn = Turn(store, provider_gate(provider), Pace(0, concurrency, 0), holder)
    try:
        with turn.taken(seconds, patience=patience):
            try:
                yield
            except ProviderFault as fault:  # before the slot is free, or a waiting call would take it
                raise Paused(_pause(store, fault), provider, fault.reason) from fault
    except Deferred:
        turn.withdraw()
        raise
    except Exception:
        turn.succeeded()  # the provider itself answered
        raise
    turn.succeeded()


def _pause(store: Store, fault: ProviderFault) -> float:
    now = store.clock.now()

    def trip(gate: Gate) -> Gate:
        seconds = _pause_seconds(fault, min(gate.openings, 10 + _PAUSES_AS_ASKED))
        return replace(gates.trip(gate, now, seconds), reason=fault.reason, message=str(fault))

    return change_gate(store, provider_gate(fault.provider), trip).open_until


def _pause_seconds(fault: ProviderFault, earlier: int) -> float:
    """Pauses in a row grow longer, so that a run on a laptop ends even if the fault never does."""
    if fault.retry_after is None:
        return min(_FIRST_PAUSE * 2.0**earlier, gates.LONGEST_PAUSE)
    if fault.reason == _RATE_LIMITED:
        return max(fault.retry_after, 2.0 ** (earlier - _PAUSES_AS_ASKED) - 1)
    return min(fault.retry_after * 4.0**earlier, max(fault.retry_after, _FIRST_PAUSE))


def paused_providers(store: Store, providers: set[str]) -> dict[str, Gate]:
    found, now = read_gates(store, map(provider_gate, providers)), store.clock.now()
    return {name.removeprefix(_PROVIDER): gate for name, gate in found.items() if gate.open_until > now}


def try_providers_again(store: Store, providers: set[str]) -> None:
    """Let one real request through to each paused provider, since a person may have fixed its key."""
    for name, paused in paused_providers(store, providers).items():
        if paused.reason != _RATE_LIMITED or paused.open_until - store.clock.now() > 2 * MINUTE:
            store.gates().update(provider_gate(name), lambda gate: gate and replace(gate, open_until=0))
