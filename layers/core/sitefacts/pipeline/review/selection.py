"""Which members of the lane a decision is about, and whether each is still as the reviewer saw it."""

from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import NamedTuple

from sitefacts.domain.clock import timestamp
from sitefacts.domain.errors import BadInput
from sitefacts.pipeline.core.poison import Poison
from sitefacts.pipeline.reading.choices import Refused
from sitefacts.pipeline.review.lane import (
    Member,
    find_member,
    group_id,
    groups,
    held_reading,
    last_attempt,
    members,
)
from sitefacts.pipeline.review.listings import recent_listings
from sitefacts.storage.store import Store

MOVED_ON = "It has moved on since you saw it. Look at it again."


class Selection(NamedTuple):
    """A decision holds for a member only while its row is the one that was read here."""

    members: list[Member]
    attempt: int | None = None  # the one that the reviewer saw
    seen_at: float | None = None  # for many members at once: each one's latest attempt by this time
    listings: Mapping[str, float] = {}  # by group, when it was listed; a doubt that arose later is refused

    def check(self, store: Store, dataset: str, member: Member) -> None:
        subject = member.value
        if isinstance(subject, Poison):
            if self.seen_at is not None and subject.at > self.seen_at:
                raise Refused("It arrived after you looked.")
            return
        if self.attempt not in (None, subject.settled):
            raise Refused(MOVED_ON)
        if self.seen_at is not None:
            attempt = last_attempt(store, dataset, subject)
            if attempt and attempt.finished_at > self.seen_at:
                raise Refused(MOVED_ON)
        listed_at = self.listings.get(group_id(subject.host, subject.reason or ""))
        held = None if listed_at is None else held_reading(store, dataset, subject)
        if listed_at and held and held.best.provenance.extracted_at > timestamp(listed_at):
            raise Refused("It has been read anew since its group was listed. List the group again.")


def select(
    store: Store,
    dataset: str,
    names: Iterable[str] = (),
    *,
    group_ids: Iterable[str] = (),
    attempt: int | None = None,
    seen: str | None = None,
) -> Selection:
    """Each name is a source's or a message's id, or else a group's. One unknown name refuses them all."""
    chosen: dict[str, Member] = {}
    wanted = list(group_ids)
    for name in names:
        if member := find_member(store, dataset, name):
            chosen[name] = member
        else:
            wanted.append(name)
    known = {group.id: group for group in groups(store, dataset)} if wanted else {}
    for name in wanted:
        if name not in known:
            raise BadInput(
                f"No source, and no group in review, is called {name!r}. See `sitefacts review list`."
            )
        chosen |= {member.name: member for member in members(store, dataset, known[name])}
    if not chosen:
        raise BadInput("Name a source or a group. See `sitefacts review list`.")
    if attempt is not None and len(chosen) > 1:
        raise BadInput("An attempt belongs to one source. For several, give the time at which you saw them.")
    listings = recent_listings(store, dataset) if attempt is None and seen is None else {}
    return Selection(list(chosen.values()), attempt, None if seen is None else _seconds(seen), listings)


def _seconds(time: str) -> float:
    try:
        moment = datetime.fromisoformat(time)
    except ValueError as error:
        raise BadInput(f"{time!r} is not a time such as 2027-01-31T09:30:00Z.") from error
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
