"""What the cards of one list show about each other's amounts.

Cards share a template, so an amount's place in its card means the same on all of them.
"""

from collections import Counter, defaultdict
from decimal import Decimal
from itertools import takewhile

from turbohtml import Axis, Element

from sitefacts.extraction.product.mentions import Mention, Role
from sitefacts.extraction.product.visible_prices import Span, VisiblePrices

PLACE_LEVELS = 3
MIN_WITNESSES = 3  # cards
MIN_PLAIN_CARDS = 2  # with one amount, to show that a second is no tax
SAME_RATIO = Decimal("0.01")
DEEPEST_CUT = Decimal("0.2")  # of the former price

Place = tuple[tuple[str, str], ...]

_PRICES = (Role.CURRENT, Role.GROSS, Role.REGULAR)


def apply_template(cards: dict[Element, VisiblePrices]) -> None:
    """Settle the roles that a card alone leaves open, by those of the same places on the other cards."""
    template = _Template(cards)
    for shown in cards.values():
        template.settle(shown)


class _Template:
    def __init__(self, cards: dict[Element, VisiblePrices]) -> None:
        self._places = {each: _place(each, card) for card, shown in cards.items() for each in shown.own}
        self._values: dict[Place, list[Decimal]] = defaultdict(list)
        self._roles: dict[Place, Counter[Role]] = defaultdict(Counter)
        self._alone: Counter[Place] = Counter()  # where a card's only price stands
        self._ratios: dict[tuple[Place, Place], list[Decimal]] = defaultdict(list)
        self._has_spans = any(shown.span for shown in cards.values())
        self._restore_misnamed(list(cards.values()))
        for shown in cards.values():
            self._learn(shown)

    def _restore_misnamed(self, cards: list[VisiblePrices]) -> None:
        """Classes can mislead. What most cards show where they show no other price is the price."""
        doubted = {shown: [each for each in shown.own if _is_named_by_class(each)] for shown in cards}
        sole = Counter(
            self._places[mentions[0]]
            for shown, mentions in doubted.items()
            if len(mentions) == 1 and not shown.prices and not shown.span
        )
        usual = {place for place, count in sole.items() if count >= max(MIN_WITNESSES, len(cards) / 2)}
        for shown, mentions in doubted.items():
            for each in mentions if not shown.span else ():
                is_lowest = all(each.value < price.value for price in shown.prices)
                is_lower_former = each.role == Role.LIST and any(map(each.is_beside, shown.prices))
                if is_lowest and (self._places[each] in usual or is_lower_former):
                    each.role = Role.CURRENT
                    shown.prices = [*shown.prices, each]
                    shown.best = shown.prices[0]

    def _learn(self, shown: VisiblePrices) -> None:
        for place, value in {self._places[each]: each.value for each in shown.own}.items():
            self._values[place].append(value)
        for each in shown.own:
            self._roles[self._places[each]][each.role] += 1
        if shown.span:
            self._alone[self._places[shown.span.start]] += 1
        elif len({each.value for each in (*shown.prices, *shown.having(Role.START))}) == 1:
            self._alone.update({self._places[each] for each in shown.prices})
        elif pair := _pair(shown):
            lower, higher = pair
            self._ratios[self._places[lower], self._places[higher]].append(lower.value / higher.value)

    def settle(self, shown: VisiblePrices) -> None:
        notes = [each for each in shown.prices if self._is_note(each)]
        if any(each.value not in {note.value for note in notes} for each in shown.prices):
            _recast(shown, notes, Role.EXTRA)
        if not shown.span and (start := self._usual_start(shown)):
            shown.span = Span(start, None)
        elif (pair := _pair(shown)) and self._is_reduction(shown, *pair):
            _recast(shown, [each for each in shown.prices if each.value == pair[1].value], Role.LIST)

    def _usual_start(self, shown: VisiblePrices) -> Mention | None:
        """A "from" price, as other cards have, beside a bare higher amount in the place of no price."""
        for start in shown.having(Role.START)[:1]:
            are_former = all(each.value > start.value and not each.words for each in shown.prices)
            are_usual = any(self._alone[self._places[each]] for each in shown.prices)
            if are_former and not are_usual and self._has_spans:
                return start
        return None

    def _is_note(self, mention: Mention) -> bool:
        """Whether its place has one amount on every card, as a fee or the limit for free delivery has."""
        values = self._values[self._places[mention]]
        has_other_words = bool(mention.words) and not mention.is_labelled and not mention.stressed
        return has_other_words and len(values) >= MIN_WITNESSES and len(set(values)) == 1

    def _is_reduction(self, shown: VisiblePrices, lower: Mention, higher: Mention) -> bool:
        """Whether the higher of two amounts is the former price, struck out by a style sheet."""
        low, high = self._places[lower], self._places[higher]
        if lower.role not in _PRICES or lower.value < higher.value * DEEPEST_CUT:
            return False
        if lower.unknown_words > higher.unknown_words:
            return False  # words that we do not know may make it a member's price, or one by the unit
        is_called_former = any(each.value == higher.value for each in shown.having(Role.LIST, Role.REGULAR))
        if is_called_former and lower.role != Role.REGULAR:
            return True
        if not lower.is_plain:
            return False
        if self._roles[high][Role.LIST] and not self._alone[high]:
            return True
        if self._alone[low] and not self._alone[high]:
            return True
        ratios = self._ratios[low, high] or [lower.value / higher.value]
        # A tax or an instalment is the same share on every card, and is on every card.
        varies = max(ratios) - min(ratios) > SAME_RATIO
        is_bare = not lower.words and lower.is_beside(higher)
        return is_bare and (varies or self._alone.total() >= min(len(ratios), MIN_PLAIN_CARDS))


def _is_named_by_class(mention: Mention) -> bool:
    """Whether nothing but a class says that an amount is not the price."""
    is_bare = not mention.is_firm and not mention.is_labelled and not mention.words
    return is_bare and mention.role in (Role.LIST, Role.DELIVERY, Role.SAVING, Role.EXTRA)


def _pair(shown: VisiblePrices) -> tuple[Mention, Mention] | None:
    """The lower and the higher, where a card has just two amounts that could be its price."""
    by_value = {each.value: each for each in reversed(shown.prices)}
    return (by_value[min(by_value)], by_value[max(by_value)]) if len(by_value) == 2 else None


def _recast(shown: VisiblePrices, mentions: list[Mention], role: Role) -> None:
    for mention in mentions:
        mention.role = role
    shown.prices = [each for each in shown.prices if each not in mentions]
    shown.best = shown.prices[0]


def _place(mention: Mention, card: Element) -> Place:
    above = (mention.element, *mention.element.find_all(axis=Axis.ANCESTORS, limit=PLACE_LEVELS - 1))
    return tuple((each.tag, each.attr("class") or "") for each in takewhile(card.__ne__, above))
