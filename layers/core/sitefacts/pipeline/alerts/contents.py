"""Filling a digest from the change feed, and the JSON that is sent for it."""

from functools import partial

import msgspec
from msgspec.structs import replace

from sitefacts.domain.clock import timestamp
from sitefacts.pipeline.alerts.news import news_of
from sitefacts.pipeline.alerts.queueing import last_page
from sitefacts.pipeline.alerts.subscriptions import Subscription
from sitefacts.pipeline.changes import entries_at, entries_on
from sitefacts.pipeline.core.alert_queue import Digest, alert_states, digests
from sitefacts.pipeline.core.records import Json
from sitefacts.pipeline.reporting.change_lines import described_lines, subjects
from sitefacts.storage.rows import retrying
from sitefacts.storage.store import Store

_MOST_CHANGES = 1000
_MOST_BYTES = 1_000_000  # many receivers take no more
_LISTS = ("changes", "problems")


def fill(store: Store, dataset: str, subscription: Subscription, name: str, deadline: float) -> bool:
    """Note the places of a digest's changes, a page of the feed in each commit. True once it is ready."""
    while store.clock.now() < deadline:
        if retrying(partial(_take_page, store, dataset, subscription, name, deadline)):
            return True
    return False


def _take_page(store: Store, dataset: str, subscription: Subscription, name: str, deadline: float) -> bool:
    states, outbox = alert_states(store, dataset), digests(store, dataset)
    stored, row = states.get(subscription.id), outbox.get(name)
    if stored is None or row is None or row.value.is_ready:
        return True
    state, digest = stored.value, row.value
    through = last_page(store, dataset, deadline) if digest.through is None else digest.through
    if through is None:
        return False
    if state.page < through:
        state = replace(state, page=state.page + 1)
        entries = (each for each in entries_on(store, dataset, state.page) if each.change.at >= state.since)
        found = (
            news_of(store, dataset, each) for each in subjects(store, dataset, entries, subscription.wanted)
        )
        news = [each.entry for each in found if each.entry.lines]
        room = _MOST_CHANGES - len(digest.places)
        digest = replace(
            digest,
            places=[*digest.places, *(entry.place for entry in news[:room])],
            changes_omitted=digest.changes_omitted + sum(len(entry.lines) for entry in news[room:]),
        )
    digest = replace(digest, through=through, is_ready=state.page >= through)
    is_empty = digest.is_ready and not (digest.places or digest.problems)
    write = outbox.delete(name, expect=row.etag) if is_empty else outbox.replace(name, row, digest)
    store.table.commit([states.replace(stored.name, stored, state), write])
    return digest.is_ready


def message(store: Store, dataset: str, subscription: Subscription, digest: Digest) -> Json:
    lines: list[Json] = []
    size, omitted = 0, digest.changes_omitted
    for subject in subjects(store, dataset, entries_at(store, dataset, digest.places), subscription.wanted):
        for line in described_lines(store, dataset, news_of(store, dataset, subject)):
            if subject.source.spec.groups:  # its text is for those groups, whoever reads the channel
                line.pop("passages", None)
                line.pop("passages_omitted", None)
            size += len(msgspec.json.encode(line))
            if size < _MOST_BYTES and len(lines) < _MOST_CHANGES:
                lines.append(line)
            else:
                omitted += 1
    return envelope(dataset, digest) | {"changes": lines, "changes_omitted": omitted}


def envelope(dataset: str, digest: Digest) -> Json:
    """All of a message but its changes."""
    return {
        "id": digest.id,
        "dataset": dataset,
        "run": digest.run,
        "finished": digest.finished,
        "at": timestamp(digest.at),
        "changes": [],
        "changes_omitted": 0,
        "problems": msgspec.to_builtins(digest.problems),
        "problems_omitted": digest.problems_omitted,
    }


def counts_only(content: Json) -> Json:
    """The message with no text of a page, and another id: a receiver may remember what it refused."""
    counts = {f"{name}_omitted": content[f"{name}_omitted"] + len(content[name]) for name in _LISTS}
    return content | counts | {name: [] for name in _LISTS} | {"id": f"{content['id']}-counts"}
