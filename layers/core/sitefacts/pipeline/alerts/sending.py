"""Sending the digests that wait: each alert's in order, at least once, and beside the other alerts'."""

import math
import os
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import partial
from itertools import count, takewhile

import msgspec
from msgspec.structs import replace

from sitefacts.domain.clock import HOUR, MINUTE
from sitefacts.domain.gates import is_ahead
from sitefacts.pipeline.alerts.channels import NotSent, Unacceptable, address_of, deliver
from sitefacts.pipeline.alerts.contents import counts_only, envelope, fill, message
from sitefacts.pipeline.alerts.subscriptions import Subscription, label_of, subscriptions
from sitefacts.pipeline.core.alert_queue import AlertState, Digest, alert_states, digests, waiting_digests
from sitefacts.pipeline.core.records import Json
from sitefacts.settings.alerts import MOST_ALERTS, Alert
from sitefacts.settings.secrets import Secrets
from sitefacts.storage.protocols import DamagedRow
from sitefacts.storage.store import Store

_FIRST_RETRY = MINUTE
_LONGEST_RETRY = HOUR
_WHOLE_TRIES = 3  # in a row, before a message that is refused gives way to its counts
_LEASE = 3 * MINUTE  # as long as a tick can last


class Tested(msgspec.Struct, frozen=True):
    alert: str
    error: str | None


def send_digests(
    store: Store, dataset: str, secret: Secrets, deadline: float = math.inf, *, at_once: bool = False
) -> None:
    """`at_once` heeds neither a retry time nor a lease, so its caller must keep other senders out."""
    senders = [_Sender(store, dataset, each, secret, deadline) for each in subscriptions(store, dataset)]
    under_way: dict[Future[None], _Sender] = {}
    with ThreadPoolExecutor(MOST_ALERTS) as pool:
        for sender in senders:
            with sender.noting_failure():
                if sender.begin(at_once) and (future := sender.send_next(pool)):
                    under_way[future] = sender
        while under_way:
            for done in wait(under_way, return_when=FIRST_COMPLETED).done:
                sender = under_way.pop(done)
                with sender.noting_failure():
                    done.result()
                    sender.note_arrival()
                    if future := sender.send_next(pool):
                        under_way[future] = sender


class _Sender:
    """One alert's turn. Only the delivery itself is in another thread."""

    def __init__(
        self, store: Store, dataset: str, subscription: Subscription, secret: Secrets, deadline: float
    ) -> None:
        self._store, self._dataset, self._subscription = store, dataset, subscription
        self._secret, self._deadline = secret, deadline
        self._states, self._outbox = alert_states(store, dataset), digests(store, dataset)
        self._address = ""
        self._failures = 0
        self._waiting: list[str] = []

    @contextmanager
    def noting_failure(self) -> Iterator[None]:
        """It ends only this alert's turn."""
        try:
            yield
        except (NotSent, DamagedRow) as error:
            self._states.update(self._subscription.id, partial(self._failed, error))

    def begin(self, at_once: bool) -> bool:
        """Take the lease, and fill the digests. False if there is nothing to do now."""
        store, dataset, subscription = self._store, self._dataset, self._subscription
        names = [row.name for row in waiting_digests(store, dataset, subscription.id)]
        lease = partial(self._leased, has_work=bool(names), at_once=at_once)
        if not self._states.update(subscription.id, lease):
            return False
        state = self._states.value(subscription.id)
        self._failures = state.failures if state else 0
        is_ready = partial(fill, store, dataset, subscription, deadline=self._deadline)
        self._waiting = list(takewhile(is_ready, names))
        self._address = address_of(subscription.to, self._secret)
        return True

    def send_next(self, pool: ThreadPoolExecutor) -> Future[None] | None:
        """None when its turn is over."""
        while self._waiting:
            digest = self._outbox.value(self._waiting[0])
            content = digest and message(self._store, self._dataset, self._subscription, digest)
            if content and (content["changes"] or content["problems"]):
                return pool.submit(self._deliver, content)
            self._drop_first()  # it was empty, or a purge has emptied it
        self._states.update(self._subscription.id, _released)
        return None

    def _deliver(self, content: Json) -> None:
        """One digest that is never taken must not hold up the later ones.

        A receiver that refuses its counts too refuses everything, and then all of them are kept.
        """
        try:
            deliver(self._address, content)
        except Unacceptable:
            if self._failures + 1 < _WHOLE_TRIES:
                raise
            deliver(self._address, counts_only(content))

    def note_arrival(self) -> None:
        self._drop_first()
        if self._store.clock.now() >= self._deadline:
            self._waiting.clear()

    def _drop_first(self) -> None:
        self._store.table.commit([self._outbox.delete(self._waiting.pop(0))])

    def _leased(self, state: AlertState | None, *, has_work: bool, at_once: bool) -> AlertState | None:
        now = self._store.clock.now()
        if state is None or not (has_work or state.error):
            return None
        is_due = at_once or state.due_at <= now or is_ahead(state.due_at, now, _LONGEST_RETRY)
        return replace(state, due_at=now + _LEASE) if is_due else None

    def _failed(self, error: Exception, state: AlertState | None) -> AlertState | None:
        if state is None:
            return None
        now = self._store.clock.now()
        return replace(
            state,
            due_at=now + min(_FIRST_RETRY * 2 ** min(state.failures, 10), _LONGEST_RETRY),
            failures=state.failures + 1,
            failing_since=state.failing_since or now,
            error=str(error),
        )


def _released(state: AlertState | None) -> AlertState | None:
    return state and replace(state, due_at=0, failures=0, failing_since=None, error=None)


def send_tests(dataset: str, alerts: list[Alert], secret: Secrets, now: float) -> list[Tested]:
    """A message with `test` set, to each alert. Nothing is stored."""

    def send(number: int, alert: Alert) -> Tested:
        content = envelope(dataset, Digest(os.urandom(8).hex(), "test", now, finished=True)) | {"test": True}
        try:
            deliver(address_of(alert.to, secret), content)
        except NotSent as error:
            return Tested(label_of(number, alert), str(error))
        return Tested(label_of(number, alert), None)

    with ThreadPoolExecutor(MOST_ALERTS) as pool:
        return list(pool.map(send, count(1), alerts))
