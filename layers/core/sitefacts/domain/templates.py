"""What a host's accepted pages have in common, and how its prices are moving. Each function is pure."""

from typing import NamedTuple

import msgspec
from msgspec.structs import replace

LEAST_PAGES = 3  # that must agree, for a place or a currency to count, and for prices to have collapsed
MAX_PAGES = 5  # kept for each place and currency, so that the row soon stops changing
MAX_PLACES = 12  # a host with more has no template to speak of
MAX_MOVES = 12
BY_RULE = " by rule"  # ends a place that a remembered rule has chosen, which must not outlive that rule


class Template(msgspec.Struct, frozen=True, omit_defaults=True):
    """What the extractor may take from a host's other pages."""

    places: tuple[str, ...] = ()  # where they show their price
    currency: str | None = None  # what they mean by a shared sign, such as $


class Move(msgspec.Struct, frozen=True):
    """A new price that has not been published."""

    old: str
    new: str
    at: float


class HostPages(msgspec.Struct, frozen=True, omit_defaults=True):
    places: dict[str, tuple[str, ...]] = {}  # the first few sources whose price stands there
    currencies: dict[str, tuple[str, ...]] = {}  # the same, for the currency that a page states
    moves: dict[str, Move] = {}  # by source, the newest last
    learned_at: float = 0  # when its template last changed

    @property
    def template(self) -> Template:
        places = sorted(place for place in self._usual_places if not place.endswith(BY_RULE))
        currencies = [code for code, ids in self.currencies.items() if len(ids) >= LEAST_PAGES]
        is_agreed = len(currencies) == len(self.currencies) == 1
        return Template(tuple(places), currencies[0] if is_agreed else None)

    @property
    def _usual_places(self) -> list[str]:
        return [place for place, ids in self.places.items() if len(ids) >= LEAST_PAGES]

    @property
    def sample(self) -> list[str]:
        """The sources whose next pages tell whether the host still shows each product's own price."""
        by_size = sorted(self.places.values(), key=len, reverse=True)
        return [source_id for ids in by_size for source_id in ids][:MAX_PAGES]

    @property
    def witnesses(self) -> list[str]:
        """All that a new price is compared with, and may have to wait for."""
        return list(dict.fromkeys([*self.sample, *self.moves]))

    def is_new_place(self, place: str) -> bool:
        is_known = place in self.places or place + BY_RULE in self.places
        return bool(self._usual_places) and not is_known and len(self.places) < MAX_PLACES


class Witnesses(NamedTuple):
    """What a host's other pages say of one new price."""

    same: list[Move]  # those that have gone to the same amount
    different: int  # those that have shown another amount since this page was asked for
    awaited: int  # those that are about to be read


def with_page(host: HostPages, source_id: str, place: str, currency: str | None, now: float) -> HostPages:
    """A source counts only for what its latest page says, so a former layout is soon forgotten."""
    after = replace(
        host,
        places=_with_vote(host.places, place, source_id),
        currencies=_with_vote(host.currencies, currency, source_id),
        moves={other: move for other, move in host.moves.items() if other != source_id},
    )
    return after if after.template == host.template else replace(after, learned_at=now)


def with_move(host: HostPages, source_id: str, move: Move) -> HostPages:
    others = [(other, each) for other, each in host.moves.items() if other != source_id]
    return replace(host, moves=dict([*others, (source_id, move)][-MAX_MOVES:]))


def without_source(host: HostPages, source_id: str) -> HostPages:
    places, currencies = (_with_vote(votes, None, source_id) for votes in (host.places, host.currencies))
    moves = {other: move for other, move in host.moves.items() if other != source_id}
    return replace(host, places=places, currencies=currencies, moves=moves)


def has_collapsed(move: Move, others: Witnesses) -> bool:
    """Whether most products that had different prices now have this one."""
    moves = [move, *others.same]
    were_different = len({each.old for each in moves}) > 1
    return were_different and len(moves) >= LEAST_PAGES and len(moves) > others.different


def _with_vote(
    votes: dict[str, tuple[str, ...]], name: str | None, source_id: str
) -> dict[str, tuple[str, ...]]:
    if name is not None and source_id in votes.get(name, ()):
        return votes
    left = {other: tuple(each for each in ids if each != source_id) for other, ids in votes.items()}
    left = {other: ids for other, ids in left.items() if ids}
    if name is None or (name not in left and len(left) >= MAX_PLACES):
        return left
    return left | {name: (*left.get(name, ()), source_id)[:MAX_PAGES]}
