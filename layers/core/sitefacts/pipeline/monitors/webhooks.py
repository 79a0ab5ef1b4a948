"""Context.dev's webhooks. The sender gives up on a 4xx, so a passing fault of ours is always a 503."""

import re
from contextlib import suppress
from typing import NamedTuple

from sitefacts.domain.errors import BadInput, SitefactsError, StoreError
from sitefacts.pipeline.monitors.change_events import take_change
from sitefacts.pipeline.monitors.polling import watches
from sitefacts.pipeline.paid.batch_orders import look_at_once
from sitefacts.pipeline.paid.batches import advance_batches
from sitefacts.pipeline.paid.hooks import HOOK_ID, Hook, hooks
from sitefacts.providers.signatures import Event, read_event, verify
from sitefacts.settings.secrets import Secrets
from sitefacts.storage.store import Store

MAX_BODY_BYTES = 2 * 2**20  # a change holds a diff of 100,000 characters and 1,500 URLs at most

_COLLECT_SECONDS = 3  # the sender waits 15 s, and the next tick collects the rest


class Reply(NamedTuple):
    status: int
    dataset: str | None = None
    hosts: frozenset[str] = frozenset()  # those that got work, for the caller to dispatch
    is_urgent: bool = False


def receive(store: Store, hook_id: str, signature_header: str | None, body: bytes, secret: Secrets) -> Reply:
    """`body` is the raw bytes. The status is 200 only once what they ask for is in the table."""
    if len(body) > MAX_BODY_BYTES:
        return Reply(413)
    try:
        hook = hooks(store).value(hook_id) if re.fullmatch(HOOK_ID, hook_id) else None
        if hook and hook.secret is None:
            return Reply(503)
        if not (hook and verify(hook.secret or "", signature_header, body, store.clock.now())):
            return Reply(401)
        try:
            event = read_event(body)
        except BadInput:
            return Reply(400)
        if event.sender not in (None, hook.sender):
            return Reply(401)
        hosts = frozenset(_act(store, hook_id, hook, event, secret))
        return Reply(200, hook.dataset, hosts, is_urgent=event.data.change is not None)
    except (StoreError, OSError):
        return Reply(503)


def _act(store: Store, hook_id: str, hook: Hook, event: Event, secret: Secrets) -> set[str]:
    if change := event.data.change:
        watch = watches(store, hook.dataset).value(hook_id)
        return take_change(store, hook.dataset, change, watch.url if watch else None, event.id)
    if event.data.batch and look_at_once(store, hook.dataset, hook_id):
        with suppress(SitefactsError):
            deadline = store.clock.now() + _COLLECT_SECONDS
            return advance_batches(store, hook.dataset, secret, deadline, only=hook_id)
    return set()
