"""Which members of the queue a decision is about, and whether each is still as the reviewer saw it."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import NamedTuple

from sitefacts.domain.clock import timestamp
from sitefacts.domain.errors import BadInput
from sitefacts.pipeline.core.poison import Poison
from sitefacts.pipeline.core.time_input import read_time
from sitefacts.pipeline.reading.choices import Refused
from sitefacts.pipeline.review.listings import recent_listings
from sitefacts.pipeline.review.queue import (
    Group,
    Item,
    Member,
    Target,
    find_member,
    group_id,
    groups,
    held_reading,
    last_attempt,
    members,
)
from sitefacts.storage.store import Store

MOVED_ON = "It has moved on since you saw it. Look at it again."


class Seen(NamedTuple):
    """What the reviewer saw of one member."""

    attempt: int | None = None
    at: float | None = None  # they saw its latest attempt by this time


class Selection(NamedTuple):
    """A decision holds for a member only while its row is the one that was read here."""

    members: list[Member]
    seen_by_member: Mapping[str, Seen] = {}  # by member
    listings: Mapping[str, float] = {}  # by group, when it was listed: it stands in for an empty sighting
    named: frozenset[str] = frozenset()  # the members that were given by id, and not only by their group

    def check(self, store: Store, dataset: str, member: Member) -> None:
        subject, seen = member.value, self.seen_by_member.get(member.name, Seen())
        if isinstance(subject, Poison):
            if seen.at is not None and subject.at > seen.at:
                raise Refused("It arrived after you looked.")
            return
        if seen.attempt not in (None, subject.settled):
            raise Refused(MOVED_ON)
        if seen.at is not None:
            attempt = last_attempt(store, dataset, subject)
            if attempt and attempt.finished_at > seen.at:
                raise Refused(MOVED_ON)
        listed_at = self.listings.get(group_id(subject.host, subject.reason or ""))
        if listed_at and seen == Seen():
            held = held_reading(store, dataset, subject)
            if held and held.best.provenance.extracted_at > timestamp(listed_at):
                raise Refused("It has been read anew since its group was listed. List the group again.")


def select(
    store: Store,
    dataset: str,
    targets: Iterable[Target] = (),
    *,
    group_ids: Iterable[str] = (),
    attempt: int | None = None,
    seen: str | datetime | None = None,
) -> Selection:
    """An item or a group stands for itself as it was read. One unknown name refuses them all."""
    seen_at = None if seen is None else read_time(seen)
    chosen: dict[str, Member] = {}
    seen_by_member: dict[str, Seen] = {}
    wanted = [(name, seen_at) for name in group_ids]
    for target in targets:
        name = target if isinstance(target, str) else target.id
        if isinstance(target, Group):
            wanted.append((name, read_time(target.seen) if seen_at is None else seen_at))
        elif member := find_member(store, dataset, name):
            chosen[name] = member
            seen_by_member[name] = Seen(target.attempt if isinstance(target, Item) else attempt, seen_at)
        else:
            wanted.append((name, seen_at))
    named = frozenset(chosen)
    known = {group.id: group for group in groups(store, dataset)} if wanted else {}
    for name, group_seen_at in wanted:
        if name not in known:
            raise BadInput(
                f"No source, and no group in review, is called {name!r}. See `sitefacts review list`."
            )
        for member in members(store, dataset, known[name]):
            chosen.setdefault(member.name, member)
            seen_by_member.setdefault(member.name, Seen(attempt, group_seen_at))
    if not chosen:
        raise BadInput("Name a source or a group. See `sitefacts review list`.")
    if attempt is not None and len(chosen) > 1:
        raise BadInput("An attempt belongs to one source. For several, give the time at which you saw them.")
    return Selection(list(chosen.values()), seen_by_member, recent_listings(store, dataset), named)
