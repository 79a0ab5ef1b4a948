"""What waits for a person: doubtful and failed sources and poison messages, grouped by host and reason."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

import msgspec

from sitefacts.domain.clock import timestamp
from sitefacts.domain.errors import BadInput
from sitefacts.domain.lists import LIST_QUESTIONS
from sitefacts.domain.records import Attempt, Data, Held
from sitefacts.domain.sources import Source
from sitefacts.pipeline.core.poison import Poison, poison_messages
from sitefacts.storage.counts.ledger import group_name
from sitefacts.storage.counts.reading import SourceCounts
from sitefacts.storage.rows import Stored
from sitefacts.storage.store import Store, attempt_name, could_name_a_row

Member = Stored[Source] | Stored[Poison]

_RECENT_ATTEMPTS = 20
_GROUP_ID = re.compile("g-([0-9a-f]{10})")


@dataclass(frozen=True)
class Group:
    id: str
    host: str
    reason: str
    size: int
    seen: str  # when it was read

    @property
    def needs_each_seen(self) -> bool:
        """Whether one item says nothing about the others: each jump is a question of its own."""
        return self.reason in ("suspicious_change", *LIST_QUESTIONS)

    def line(self) -> dict[str, Any]:
        return {"group": self.id, "reason": self.reason, "host": self.host, "count": self.size}


class Item(msgspec.Struct, frozen=True):
    """One member of the queue, as a reviewer sees it."""

    id: str
    group: str
    host: str
    reason: str
    detail: str | None
    attempt: int  # what a decision names, to show that it saw this and nothing older
    attempted_at: str | None
    url: str | None = None
    data: Data | None = None  # the best reading, where a page was read
    evidence: dict[str, list[dict[str, str]]] = {}
    candidates: dict[str, list[dict[str, Any]]] = {}


Target = str | Item | Group  # of a decision. Text is a member's id, or else a group's.


class Waiting(NamedTuple):
    largest: list[Group]
    groups: int  # with those that are left out
    items: int
    is_behind: bool  # the counts leave out the latest work


def group_id(host: str, reason: str) -> str:
    return f"g-{group_name(host, reason)[:10]}"


def waiting(store: Store, dataset: str, most: int | None = None, host: str | None = None) -> Waiting:
    """Of the dataset or of one host. It reads no source."""
    seen, counts = timestamp(store.clock.now()), SourceCounts(store, dataset, may_lag=True)
    poison = (row.value for row in poison_of(store, dataset))
    sizes = Counter((each.host, each.reason) for each in poison if host in (None, each.host))
    messages, of_messages = sizes.total(), set(sizes)
    # A group of messages may have sources too, and be among the largest only for both.
    hosts = counts.of_hosts([host] if host is not None else (each for each, _ in sizes))
    of_sources = Counter[tuple[str, str]]()
    for name, standings in hosts.items():
        for standing, count in standings.items():
            if standing.in_review:
                of_sources[name, standing.reason] += count
    if host is None:
        of_sources |= Counter({(each.host, each.reason): each.size for each in counts.largest_groups(most)})
        groups, items = counts.groups, counts.count(lambda standing: standing.in_review)
    else:
        groups, items = len(of_sources), of_sources.total()
    found = (Group(group_id(*key), *key, size, seen) for key, size in (sizes + of_sources).items())
    largest = sorted(found, key=lambda group: (-group.size, group.host, group.reason))[:most]
    return Waiting(largest, groups + len(of_messages - of_sources.keys()), items + messages, counts.is_behind)


def groups(store: Store, dataset: str) -> list[Group]:
    """The largest first."""
    return waiting(store, dataset).largest


def group_named(store: Store, dataset: str, name: str) -> Group | None:
    if not (named := _GROUP_ID.fullmatch(name)):
        return None
    poison = (row.value for row in poison_of(store, dataset))
    host = next((each.host for each in poison if group_id(each.host, each.reason) == name), None)
    if host is None:
        host = SourceCounts(store, dataset, may_lag=True).host_of_group(named[1])
    if host is None:
        return None
    return next((group for group in waiting(store, dataset, host=host).largest if group.id == name), None)


def find_group(store: Store, dataset: str, name: str) -> Group:
    if group := group_named(store, dataset, name):
        return group
    raise BadInput(f"Nothing in review is in the group {name!r}. `sitefacts review list` shows what waits.")


def members(store: Store, dataset: str, group: Group, *, after: str = "") -> Iterator[Member]:
    """Its sources by id, then its messages. `after` is the id of the member to go on from."""
    messages = [row for row in poison_of(store, dataset) if is_in(row, group)]
    names = [row.name for row in messages]
    if after in names:
        messages = messages[names.index(after) + 1 :]
    else:
        yield from SourceCounts(store, dataset, may_lag=True).sources_of(
            group.host, lambda standing: standing.in_review and standing.reason == group.reason, after
        )
    yield from messages


def is_in(member: Member, group: Group) -> bool:
    return waits(member) and (member.value.host, member.value.reason) == (group.host, group.reason)


def waits(member: Member) -> bool:
    return isinstance(member.value, Poison) or member.value.in_review


def items(store: Store, dataset: str, group: Group, *, after: str = "") -> Iterator[Item]:
    return (item_of(store, dataset, member) for member in members(store, dataset, group, after=after))


def find_member(store: Store, dataset: str, name: str) -> Member | None:
    if not could_name_a_row(name):
        return None
    message = (row for row in poison_of(store, dataset) if row.name == name)
    return store.sources(dataset).get(name) or next(message, None)


def poison_of(store: Store, dataset: str) -> list[Stored[Poison]]:
    """A message that names no dataset shows in the queue of each."""
    return [row for row in poison_messages(store).scan() if row.value.dataset in (None, dataset)]


def item_of(store: Store, dataset: str, member: Member) -> Item:
    subject = member.value
    reason = subject.reason or ""
    named = member.name, group_id(subject.host, reason), subject.host, reason
    if isinstance(subject, Poison):
        detail = f"{subject.source_id}: {subject.detail}" if subject.source_id else subject.detail
        return Item(*named, detail, subject.attempts, timestamp(subject.at))
    attempt, held = last_attempt(store, dataset, subject), held_reading(store, dataset, subject)
    cause = held or attempt_in_question(store, dataset, subject)
    return Item(
        *named,
        detail=cause.detail if cause else None,
        attempt=subject.settled,
        attempted_at=timestamp(attempt.finished_at) if attempt else None,
        url=subject.spec.url or subject.spec.open_url or subject.spec.file,
        data=(held.best.data or None) if held else None,
        evidence=held.best.evidence if held else {},
        candidates=held.candidates if held else {},
    )


def last_attempt(store: Store, dataset: str, source: Source) -> Attempt | None:
    """None once it has expired."""
    return store.attempts(dataset, source.spec.id).value(attempt_name(source.settled))


def attempt_in_question(store: Store, dataset: str, source: Source) -> Attempt | None:
    """The latest that ended for the source's reason. A replay of an older page may have come since."""
    recent = islice(store.attempts(dataset, source.spec.id).scan(reverse=True), _RECENT_ATTEMPTS)
    return next((row.value for row in recent if row.value.reason == source.reason), None)


def held_reading(store: Store, dataset: str, source: Source) -> Held | None:
    """The doubtful reading, unless something later, such as a failed fetch, is what waits for review."""
    if source.page is None or source.page.outcome != "review" or source.overtaken:
        return None
    return store.held(dataset).value(source.spec.id)
