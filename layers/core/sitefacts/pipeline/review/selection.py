"""Which members of the queue a decision is about, and whether each is still as the reviewer saw it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sitefacts.domain.clock import timestamp
from sitefacts.domain.errors import BadInput
from sitefacts.pipeline.core.decision_log import Decision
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
    group_named,
    held_reading,
    last_attempt,
    members,
    waits,
)
from sitefacts.storage.counts.reading import SourceCounts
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
    listings: Mapping[
        str, float
    ] = {}  # by group, when it was listed: it stands in where nothing more is known
    named: frozenset[str] = frozenset()  # the members that were given by id, and not only by their group
    seen_at: float | None = None  # when the reviewer looked, if they say so
    is_rest: bool = False  # of a selection that a stopped command has begun to decide

    @property
    def in_bulk(self) -> bool:
        """A group that is down to one member is still no look at that member."""
        return len(self.members) > 1 or self.is_rest or not self.named

    def check_all(self, store: Store, dataset: str) -> None:
        for member in self.members:
            try:
                self.check(store, dataset, member)
            except Refused as refusal:
                raise Refused(f"{member.name} was refused. {refusal} Nothing was changed.") from refusal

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


class Wanted(NamedTuple):
    """What a reviewer has named, and what they say they saw of it."""

    targets: Sequence[Target] = ()
    groups: Sequence[str] = ()  # ids that can only mean groups
    attempt: int | None = None
    seen_at: float | None = None

    @property
    def names(self) -> list[str]:
        return [*(each if isinstance(each, str) else each.id for each in self.targets), *self.groups]


def select(store: Store, dataset: str, wanted: Wanted, done: Sequence[Decision] = ()) -> Selection:
    """An item or a group stands for itself as it was read. One unknown name refuses them all.

    What a stopped command has `done` is left out, so that a group or a message may well be gone.
    """
    chosen: dict[str, Member] = {}
    seen_by_member: dict[str, Seen] = {}
    in_groups = [(name, wanted.seen_at) for name in wanted.groups]
    for name, target in zip(wanted.names, wanted.targets, strict=False):
        if isinstance(target, Group):
            in_groups.append((name, wanted.seen_at or read_time(target.seen)))
        elif member := find_member(store, dataset, name):
            chosen[name] = member
            attempt = target.attempt if isinstance(target, Item) else wanted.attempt
            seen_by_member[name] = Seen(attempt, wanted.seen_at)
        else:
            in_groups.append((name, wanted.seen_at))
    named = frozenset(chosen)
    for name, seen_at in in_groups:
        if (group := group_named(store, dataset, name)) is None and not done:
            raise BadInput(
                f"No source, and no group in review, is called {name!r}. See `sitefacts review list`."
            )
        for member in members(store, dataset, group) if group else ():
            chosen.setdefault(member.name, member)
            seen_by_member.setdefault(member.name, Seen(wanted.attempt, seen_at))
    if not chosen and not done:
        raise BadInput("Name a source or a group. See `sitefacts review list`.")
    if wanted.attempt is not None and len(chosen) > 1:
        raise BadInput("An attempt belongs to one source. For several, give the time at which you saw them.")
    for each in done:
        if each.id in chosen and (each.action == "reopen" or not waits(chosen[each.id])):
            del chosen[each.id]
    looked_at = wanted.seen_at or min((at for _, at in in_groups if at), default=None)
    listings = recent_listings(store, dataset)
    return Selection(list(chosen.values()), seen_by_member, listings, named, looked_at, bool(done))


def check_host(store: Store, dataset: str, host: str, selection: Selection) -> None:
    """A rule decides all of a host's pages, so none of them may have moved on since the reviewer looked."""
    if (seen_at := selection.seen_at) is None:
        waiting = SourceCounts(store, dataset).sources_of(host, lambda standing: standing.in_review)
        selection._replace(members=list(waiting)).check_all(store, dataset)
        return
    for stored in store.sources_where(dataset, lambda each: each.host == host):
        if (stored.value.last_attempt_at or 0) > seen_at:
            raise Refused(
                f"{stored.name} has been fetched since you looked, and the rule would decide it too."
                " Nothing was changed. Preview it again."
            )
