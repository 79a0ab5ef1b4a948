"""How the price that a page's markup declares stands to the amounts that the page shows."""

from decimal import Decimal

from msgspec.structs import replace

from sitefacts.extraction.product.claims import Claim
from sitefacts.extraction.product.mentions import Mention, Role
from sitefacts.extraction.product.tax_pairs import adds_tax
from sitefacts.extraction.product.variants import ChosenOffers
from sitefacts.extraction.product.visible_prices import VisiblePrices, may_be_reduction

# To be visible in one of these roles says nothing against a declared price.
_HARMLESS_ROLES = (
    *(Role.CURRENT, Role.GROSS, Role.REGULAR, Role.START, Role.END),
    *(Role.OPTION, Role.HISTORY, Role.LIMIT, Role.TOTAL),
)
_CENT = Decimal("0.01")
_AT_HEADING = 100  # characters of visible text
_SIDE_WORDS = 2  # unknown ones, from which an amount with no styling is about something else


class DeclaredPrice:
    def __init__(self, claims: list[Claim], visible: VisiblePrices, choice: ChosenOffers) -> None:
        self.claims, self._visible, self._choice = claims, visible, choice

    def __bool__(self) -> bool:
        return bool(self.claims)

    @property
    def values(self) -> set[Decimal]:
        return {claim.value for claim in self.claims}

    def agreeing(self, mention: Mention) -> list[Claim]:
        """The declared prices and the mention, where they can be read as one value."""
        seen = mention.claim
        for value in seen.readings:
            agreeing = [
                claim
                for claim in self.claims
                if any(_rounds_to(reading, value) for reading in claim.readings)
                and mention.may_be_in(self._choice.currencies_of(claim))
            ]
            if agreeing:
                is_sure = any(claim.alternative is None for claim in (*agreeing, seen))
                is_sure |= "," in seen.quote and "." in agreeing[0].quote and value == agreeing[0].value
                alternative = None if is_sure else seen.alternative
                return [replace(claim, value=value, alternative=alternative) for claim in (*agreeing, seen)]
        return []

    def confirming(self, mention: Mention) -> list[Claim]:
        """As `agreeing`, or the mention alone where the markup gives the net amount beside it."""
        if agreeing := self.agreeing(mention):
            return agreeing
        net = self._visible.net_of(mention) if self.claims else None
        return [mention.claim] if net and self.agreeing(net) else []

    def match(self, best: Mention) -> Mention | None:
        """The amount that the markup confirms, of those that could be meant in place of the likeliest."""
        shown = self._visible
        contenders = [
            best,
            *shown.rivals(best),
            *[each for each in shown.prices if not each.passage.before][:1],
        ]
        if self.is_in_another_currency(best):
            contenders += [each for each in shown.prices if each.is_beside(best)]  # the same price, converted
        if not best.styled or not best.amount.sign or _is_far_below(best, self.claims[0].value):
            contenders += [each for each in shown.prices if each.prominence >= best.prominence]
        nearer = min(best.distance, _AT_HEADING)
        contenders += [
            each for each in shown.mentions if each.role == Role.CURRENT and each.distance < nearer
        ]
        return next(filter(self.confirming, contenders), None)

    def outranking(self, matched: Mention) -> list[Mention]:
        """The rivals that stand even against markup, which may keep an outdated price."""
        variants = {offer.value("price") for offer in (*self._choice.offers, *self._choice.others)}
        return [
            each
            for each in self._visible.rivals(matched)
            if not _is_far_below(each, matched.value)
            if each.value not in variants or (each.stressed and not matched.stressed)
            if each.stressed > matched.stressed
            or _is_for_some(matched, each)
            or (each.value < matched.value if each.is_beside(matched) else _stands_ahead(each, matched))
        ]

    def is_overruled(self, matched: Mention) -> bool:
        """Whether such a rival stands against the second opinion too."""
        return any(
            _is_for_some(matched, each) or (each.value < matched.value and matched.is_beside(each))
            for each in self.outranking(matched)
        )

    def is_in_another_currency(self, mention: Mention) -> bool:
        return not mention.may_be_in(self._choice.currencies_of(self.claims[0]))

    def is_untouched_by(self, best: Mention) -> bool:
        """Whether the likeliest visible amount says nothing of the declared price."""
        declared: Decimal = self.claims[0].value
        if any(map(self.confirming, self._visible.prices)):
            return False
        if self._visible.starts_at_break:
            return declared > best.value
        if best.role == Role.NET and best.context.before.lstrip().startswith("("):
            return adds_tax(best.value, declared)
        is_aside = not best.styled and best.unknown_words >= _SIDE_WORDS
        return is_aside and not may_be_reduction(declared, best.value)

    def misses_discount(self, best: Mention) -> bool:
        """Whether it is the former price that stands by this one, struck out or with the saving stated."""
        savings = {each.value for each in self._visible.having(Role.SAVING)}
        former = self._visible.list_prices(best)
        replaced = {
            each.value for each in former if each.role == Role.LIST or each.value - best.value in savings
        }
        is_plain = best.prominence > 0 and not best.has_strange_caption
        return self.values <= replaced and is_plain and self._choice.is_shown

    def differs_by_tax(self, best: Mention) -> bool:
        """Whether it is this price on the other side of tax.

        A note by the price says so, or the markup's amount has more digits than anyone pays.
        """

        def differs(claim: Claim) -> bool:
            if best.tax and best.tax.value == "excluded":
                return adds_tax(best.value, claim.value)
            is_unrounded = len(claim.quote.partition(".")[2]) > 2
            return is_unrounded and adds_tax(claim.value, best.value)

        return best.styled and all(map(differs, self.claims))

    def other_role(self) -> Role | None:
        """The role in which the page shows the declared amount, if that speaks against it."""
        for each in self._visible.mentions:
            is_other = each.role not in _HARMLESS_ROLES and each not in self._visible.prices
            if each.value == self.claims[0].value and is_other and (each.is_firm or self._visible.best):
                return each.role
        return None


def _is_far_below(mention: Mention, price: Decimal) -> bool:
    """As the price of a service or an accessory is, unless the page calls it the one to pay."""
    return mention.value < price and not may_be_reduction(price, mention.value) and not mention.stressed


def _is_for_some(lower: Mention, plain: Mention) -> bool:
    """Whether strange words may say who gets an amount that follows the plain price: "Regulars pay"."""
    is_strange = lower.has_strange_words and not lower.stressed and not plain.unknown_words
    return is_strange and plain.styled and lower.value < plain.value and _stands_ahead(plain, lower)


def _stands_ahead(other: Mention, price: Mention) -> bool:
    """Whether an amount is nearer the heading. What comes before a heading is often the site's, not its."""
    return other.distance < price.distance and (price.passage.before or not other.passage.before)


def _rounds_to(declared: Decimal, shown: Decimal) -> bool:
    """Markup often keeps the digits of a calculation that the page rounds to cents."""
    return declared == shown or (shown.as_tuple().exponent == -2 and abs(declared - shown) <= _CENT / 2)
