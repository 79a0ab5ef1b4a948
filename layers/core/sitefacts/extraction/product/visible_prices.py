"""What the product's part of the page shows of its price, once the amounts are weighed together."""

import re
from decimal import Decimal
from typing import NamedTuple

from msgspec.structs import replace

from sitefacts.extraction.product.mentions import Mention, Role, find_mentions
from sitefacts.extraction.product.region import NEAR_HEADING, Region
from sitefacts.extraction.product.roles import assign_roles
from sitefacts.extraction.product.tax_pairs import MOST_TAX, pair_by_tax
from sitefacts.extraction.product.tiers import find_ladders
from sitefacts.values.money import RANGE_LINK, Amount, find_amounts

NEAR_PRICE = 150  # characters of visible text
MAX_MENTIONS = 90

_PAYABLE = (Role.CURRENT, Role.GROSS)
_PERCENT = re.compile(r"(\d{1,2}) ?%|% ?(\d{1,2})")
_CUT = re.compile(r"[-−–] ?%?\d|off|save|rabat|descon|descuen|scont|korting|remise", re.IGNORECASE)
_DECIMAL_MARK = re.compile(r"([.,])\d{1,2}(?!\d)(?![.,]\d)")
# Where these signs are used, a comma before three digits is never a decimal mark.
_COMMA_GROUPING_SIGNS = "$ £ ₹ Rs US$ USD GBP INR ¥ ฿ ₪ ₱ RM AED SAR".split()  # noqa: SIM905


class Span(NamedTuple):
    """A range of prices, or a "from" price."""

    start: Mention
    end: Mention | None


class VisiblePrices:
    """The visible amounts. `prices` are those that could be the one to pay, the likeliest first."""

    def __init__(
        self, region: Region, locale: str | None, currency: str | None, *, locale_is_sure: bool
    ) -> None:
        self.region = region
        self.mentions: list[Mention] = []
        for passages in region.widen():
            for passage in passages:
                found = find_mentions(passage, locale, currency)
                assign_roles(found, region)
                self.mentions += found
            has_price = self._has_price(region)
            if len(self.mentions) >= MAX_MENTIONS or (has_price and region.buy_controls):
                break
            if has_price and any(each.is_plain and each.role in _PAYABLE for each in self.mentions):
                region.reach = NEAR_HEADING  # only the button and the stock are left to find
        self.mentions.sort(key=lambda mention: mention.distance)
        for mention in self.mentions:
            if mention.amount.alternative is not None:
                value = mention.value if locale_is_sure else self._customary_reading(mention.amount, currency)
                if value is not None:
                    mention.amount = replace(mention.amount, value=value, alternative=None)
        self.own = [each for each in self.mentions if each.role != Role.ANOTHER and not each.in_prose]
        self.ladders = find_ladders(self.mentions)
        self.starts_at_break = self._price_by_breaks()
        pair_by_tax(self.own)
        self.prices = self._payable(region.button_distance)
        self.best = self.prices[0] if self.prices else None
        self.span = self._span()

    def having(self, *roles: Role) -> list[Mention]:
        return [mention for mention in self.own if mention.role in roles]

    def net_of(self, price: Mention) -> Mention | None:
        """The same price without tax, where that stands by it."""
        is_net = price.role == Role.NET or (price.tax is not None and price.tax.value == "excluded")
        near = (each for each in self._nets(price.value) if abs(each.distance - price.distance) <= NEAR_PRICE)
        fitting = [each for each in near if each.may_be_in(price.amount.currencies)] if not is_net else []
        fitting = [each for each in fitting if each.value < price.value or price.tax]
        return min(fitting, key=lambda each: abs(each.distance - price.distance), default=None)

    def net_below(self, price: Decimal) -> Mention | None:
        """The amount without tax, for a price that only the markup states."""
        return next((each for each in self._nets(price) if each.tax and each.value < price), None)

    def _nets(self, price: Decimal) -> list[Mention]:
        sure = (each for each in self.having(Role.NET) if each.amount.other_value is None)
        return [each for each in sure if each.value <= price <= each.value * MOST_TAX]

    def later_breaks(self) -> set[Decimal]:
        """The prices that only a larger order gets."""
        return {each.value for ladder in self.ladders for each in ladder[1:] if each.value < ladder[0].value}

    def _price_by_breaks(self) -> bool:
        """Where a table of breaks is all there is, its first row is the price. Teasers quote its last."""
        later = self.later_breaks()
        for each in self.having(Role.START, Role.END, Role.NET, *_PAYABLE) if later else ():
            if each.value in later or each.role == Role.END:
                each.role = Role.TIER
        firsts = [ladder[0] for ladder in self.ladders if len(ladder) > 1]
        nets = {each.value for each in self.having(Role.NET)}
        for each in firsts:
            each.styled = True
            if each.role == Role.CURRENT and each.value in nets:
                each.role = Role.NET
        others = self.having(Role.REGULAR, Role.NET, *_PAYABLE)
        has_price = any(each.prominence and not each.unknown_words for each in others)
        for each in firsts:
            if each.role in (Role.TIER, Role.UNIT) and not has_price:
                each.role = each.role_alone
        return bool(firsts) and not has_price

    def long_shots(self) -> list[Mention]:
        """Where no amount is plainly the price, those that a person might pick, the likeliest first."""
        plain = [each for each in self.mentions if each.role in _PAYABLE and each.amount.sign]
        styled = [each for each in self.own if each.styled and each.distance <= NEAR_HEADING]
        near = [each for each in plain if each.distance <= NEAR_PRICE or not each.in_prose]
        return near + styled

    def rivals(self, chosen: Mention) -> list[Mention]:
        """The other prices that a reader could as well take for the product's."""
        return [
            other
            for other in self.prices
            if other.value != chosen.value
            and other.may_be_in(chosen.amount.currencies)
            and other.distance <= chosen.distance + NEAR_PRICE
            and (other.prominence >= chosen.prominence or _may_be_reduced_to(chosen, other))
            and (other.stressed or not chosen.stressed)
            and not _is_side_note(chosen, other)
        ]

    def list_prices(self, price: Mention) -> list[Mention]:
        """The higher, former or recommended prices that stand by this one, the nearest first."""
        listed = [
            each
            for each in self.having(Role.LIST, Role.REGULAR)
            if each.value > price.value
            and each.amount.is_readable
            and each.amount.other_value is None
            and each.may_be_in(price.amount.currencies)
            and abs(each.distance - price.distance) <= NEAR_PRICE
            and self._has_same_basis(each, price)
        ]
        return sorted(listed, key=lambda each: abs(each.distance - price.distance))

    def _has_same_basis(self, former: Mention, price: Mention) -> bool:
        """Whether a former price is this one's, and not that of the net or unit price beside it."""
        if former.basis in (Role.NET, Role.UNIT):
            return former.basis == price.role
        gap = abs(former.distance - price.distance)
        return not any(abs(former.distance - m.distance) < gap / 2 for m in self.having(Role.NET, Role.UNIT))

    def _has_price(self, region: Region) -> bool:
        """Whether the text read so far holds the product's price."""
        roles = (*_PAYABLE, Role.REGULAR, Role.START)
        prices = [each for each in self.mentions if each.role in roles and not each.in_prose]
        is_plain = region.length > 400 or any(each.styled for each in prices)
        return bool(prices) and is_plain

    def _payable(self, button_distance: int | None) -> list[Mention]:
        prices = self.having(*_PAYABLE, Role.REGULAR)
        former = {
            higher.value
            for higher in prices
            if any(self._is_discounted(higher, lower) for lower in prices if lower.is_beside(higher))
        }
        for each in prices:
            each.role = Role.LIST if each.value in former else each.role
        prices = self.having(*_PAYABLE)
        for role in (Role.REGULAR, Role.NET, Role.UNIT):
            prices += [each for each in self.having(role) if not any(_displaces(p, each) for p in prices)]
        prices = [
            each for each in prices or self.having(Role.TOTAL) if each.styled or each.distance <= NEAR_HEADING
        ]
        prices = _before_button(prices, button_distance)
        if any(each.styled and not each.is_set_apart and each.distance <= NEAR_PRICE for each in prices):
            prices = [each for each in prices if not each.is_set_apart]
        if any(each.amount.sign and each.styled for each in prices):
            signed = {each.value for each in prices if each.amount.sign}
            prices = [
                p for p in prices if p.amount.sign or not (p.value in signed or p.amount.text.isdecimal())
            ]
        understood = {each.value for each in prices if not each.unknown_words and each.amount.is_readable}
        prices = [each for each in prices if not each.unknown_words or each.value not in understood]
        return sorted(prices, key=lambda p: p.distance + (380, 300, 0)[p.prominence] - 40 * p.stressed)

    def _span(self) -> Span | None:
        """The range that stands where a single price would."""
        start, best = next(iter(self.having(Role.START)), None), self.best
        if not start or start.distance > NEAR_HEADING:
            return None
        if best and (best.styled, -best.distance) > (start.styled, -start.distance):
            return None
        end = next((each for each in self.having(Role.END) if each.is_beside(start)), None)
        return Span(start, end or _unsigned_end(start))

    def _is_discounted(self, higher: Mention, lower: Mention) -> bool:
        """Whether a stated saving turns one price into the other, as where a style sheet strikes one out."""
        saved = higher.value - lower.value
        if saved <= 0 or not higher.may_be_in(lower.amount.currencies) or lower.words > 3:
            return False
        if any(saving.value == saved for saving in self.having(Role.SAVING)):
            return True
        around = higher.passage.visible.marked[max(higher.amount.start - 40, 0) : higher.amount.end + 50]
        percents = (int(first or second) for first, second in _PERCENT.findall(around))
        return bool(_CUT.search(around)) and any(abs(saved / higher.value * 100 - p) < 1 for p in percents)

    def _customary_reading(self, amount: Amount, currency: str | None) -> Decimal | None:
        """Tell 1.299 from 1,299 by the page's other amounts or by the custom of its currency."""
        fraction, thousands = sorted((amount.value, amount.alternative or amount.value), key=abs)
        mark = "." if re.search(r"\d[.．]\d", amount.text) else ","
        marks = {found for each in self.mentions for found in _DECIMAL_MARK.findall(each.amount.text)}
        if len(marks) == 1:
            return fraction if mark in marks else thousands
        if mark == "," and amount.value == thousands and amount.sign in _COMMA_GROUPING_SIGNS:
            return thousands
        if mark == "." and amount.value == fraction and (amount.sign == "£" or currency == "USD"):
            return fraction
        return None


def _before_button(prices: list[Mention], button_distance: int | None) -> list[Mention]:
    """Once a price has had its buy button, other amounts are for something else, such as a set."""
    ahead = [each for each in prices if not each.passage.before and each.distance < (button_distance or 0)]
    bought = {each.value for each in ahead if each.amount.sign and not each.words}
    if not bought:
        return prices
    return [p for p in prices if p in ahead or p.value in bought or p.stressed or p.role != Role.CURRENT]


def _is_side_note(price: Mention, other: Mention) -> bool:
    """Whether an amount has strange words of its own, and is too far from the price to have replaced it."""
    is_near = may_be_reduction(price.value, other.value)
    return other.unknown_words >= price.unknown_words + 2 and not is_near and not other.stressed


def _may_be_reduced_to(price: Mention, other: Mention) -> bool:
    """Whether a bare amount beside or above a price could be what it has come down to."""
    is_above = other.distance < price.distance and not other.passage.before and other.amount.sign is not None
    is_placed = is_above or other.is_beside(price)
    return not other.words and is_placed and may_be_reduction(price.value, other.value)


def may_be_reduction(price: Decimal, lower: Decimal) -> bool:
    """An amount that is far smaller is rather a fee, an instalment or a reward."""
    return price / 4 < lower < price


def _displaces(price: Mention, other: Mention) -> bool:
    """Whether a payable price shows that a regular, net or unit price is only there for comparison."""
    if other.role == Role.REGULAR:
        is_near = abs(price.distance - other.distance) <= NEAR_PRICE
        return is_near and price.value < other.value and (price.styled or not price.words)
    return price.distance <= other.distance + NEAR_PRICE and (price.prominence > 0 or not other.styled)


def _unsigned_end(start: Mention) -> Mention | None:
    """The end of a range that shares its start's sign, as in "$4 - 31"."""
    visible = start.passage.visible
    link = RANGE_LINK.match(visible.marked, start.amount.end)
    amounts = find_amounts(visible.marked[link.end() : link.end() + 20]) if link else []
    if (
        not link
        or not amounts
        or amounts[0].start
        or amounts[0].other_value
        or amounts[0].value <= start.value
    ):
        return None
    end = replace(amounts[0], start=link.end(), end=link.end() + amounts[0].end)
    return Mention(end, visible.element_around(end.start, end.end), start.passage, Role.END)
