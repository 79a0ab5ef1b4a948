"""Weighing the declared price against the visible one."""

from decimal import Decimal

from msgspec.structs import replace

from sitefacts.domain.verdicts import Doubt
from sitefacts.extraction.product.basis import fill_basis
from sitefacts.extraction.product.claims import TEXT, Claim, Draft
from sitefacts.extraction.product.mentions import Mention, Role
from sitefacts.extraction.product.no_price import explain_no_price
from sitefacts.extraction.product.second_opinion import SecondOpinion
from sitefacts.extraction.product.stock import UNAVAILABLE
from sitefacts.extraction.product.variants import ChosenOffers
from sitefacts.extraction.product.visible_prices import Span, VisiblePrices, may_be_reduction

# To be visible in one of these roles says nothing against a declared price.
_HARMLESS_ROLES = (
    *(Role.CURRENT, Role.GROSS, Role.REGULAR, Role.START, Role.END),
    *(Role.OPTION, Role.HISTORY, Role.LIMIT, Role.TOTAL),
)
_SIDE_COSTS = (Role.DELIVERY, Role.SAVING, Role.EXTRA, Role.LIMIT, Role.INSTALMENT)
_TAX_RATES = (*map(Decimal, ("5.5", "7.7", "8.1", "25.5")), *range(4, 11), 15, *range(17, 26), 27)  # per cent
# The probability by which the second opinion's amount must lead the next.
_SURE_LEAD = 0.5
_CLEAR_LEAD = 0.25  # enough where the markup agrees, and to come first in review
_MAX_STRANGE_LABEL = 2  # words
_FAR = 2000  # characters of visible text
_CENT = Decimal("0.01")


class Pricing:
    """Fills the price, its range or former price, and its basis, or says why there is none."""

    def __init__(
        self,
        draft: Draft,
        shown: VisiblePrices,
        choice: ChosenOffers,
        trusted: str | None,
        *,
        on_request: bool,
        tax: str | None = None,
    ) -> None:
        self._draft, self._visible, self._choice = draft, shown, choice
        self._on_request, self._tax = on_request, tax
        # Trust in the text cannot reach a variant that the text may not be about.
        self._trusted = None if trusted == TEXT and not choice.is_shown else trusted
        self._declared = choice.claims("price")
        if choice.is_shown and {claim.value for claim in self._declared} <= shown.later_breaks():
            self._declared = []  # markup often gives the lowest of the quantity breaks

    def fill(self) -> Mention | None:
        """Fill the fields, and return the place where the page shows the price, if it does."""
        best, span = self._visible.best, self._visible.span
        if self._shows_another_variant():
            self._fill_from_markup()
        elif span:
            self._fill_span(span)
        elif not best or (self._is_beside_the_point(best) if self._declared else self._explains_away(best)):
            self._fill_from_markup()
        elif self._declared:
            self._fill_against_text(best)
        elif self._choice.claims("price_low") and not self._visible.later_breaks():
            self._fill_within_declared_range(best)
        else:
            self._fill_from_text(best)
        mention = self._mention()
        self._fill_list_price(mention)
        fill_basis(self._draft, self._visible, self._choice, mention, self._tax)
        explain_no_price(self._draft, self._visible.region)
        return mention

    def _is_beside_the_point(self, best: Mention) -> bool:
        """Whether the likeliest visible amount says nothing of the declared price."""
        declared: Decimal = self._declared[0].value
        if any(map(self._confirming, self._visible.prices)):
            return False
        if self._visible.starts_at_break:
            return declared > best.value
        if best.role == Role.NET and best.context.before.lstrip().startswith("("):
            return _adds_tax(best.value, declared)
        return not best.styled and best.unknown_words >= 2 and not may_be_reduction(declared, best.value)

    def _shows_another_variant(self) -> bool:
        """Servers often render the default variant, and leave the chosen one to scripts."""
        best, choice = self._visible.best, self._choice
        if choice.is_shown:
            return False
        if not self._declared or self._declared[0].method == TEXT:
            return True
        others = {offer.value("price") for offer in choice.others}
        return best is not None and not self._agreeing(best) and best.value in others

    def _explains_away(self, best: Mention) -> bool:
        """Where a page says why it has no price, a recommended price or one in a side box is not it."""
        if self._on_request and best.role == Role.REGULAR:
            return True
        is_aside = best.is_set_apart or (best.unknown_words > 0 and not best.styled)
        return is_aside and (self._on_request or self._draft.value("availability") in UNAVAILABLE)

    def _agreeing(self, mention: Mention) -> list[Claim]:
        """The declared prices and the mention, where they can be read as one value."""
        seen = mention.claim
        for value in seen.readings:
            agreeing = [
                claim
                for claim in self._declared
                if any(_rounds_to(reading, value) for reading in claim.readings)
                and mention.may_be_in(self._choice.currencies_of(claim))
            ]
            if agreeing:
                is_sure = any(claim.alternative is None for claim in (*agreeing, seen))
                is_sure |= "," in seen.quote and "." in agreeing[0].quote and value == agreeing[0].value
                alternative = None if is_sure else seen.alternative
                return [replace(claim, value=value, alternative=alternative) for claim in (*agreeing, seen)]
        return []

    def _confirming(self, mention: Mention) -> list[Claim]:
        """As `_agreeing`, or the mention alone where the markup gives the net amount beside it."""
        net = self._visible.net_of(mention)
        return self._agreeing(mention) or ([mention.claim] if net and self._agreeing(net) else [])

    def _fill_from_text(self, best: Mention) -> None:
        rivals = self._visible.rivals(best)
        if not rivals and best.distance <= _FAR and self._visible.is_in_plain_words(best):
            rivals = self._distant_rivals(best)
            if not rivals:
                self._accept("price", [best.claim])
                return
        # Of two prices side by side, the higher is most often struck out by a style sheet.
        ranked = sorted(
            [best, *rivals], key=lambda each: not (each.is_beside(best) and each.value < best.value)
        )
        claims = [each.claim for each in ranked]
        alone = (
            "but among words that may change it" if best.unknown_words else "but far from the product's name"
        )
        doubt = "and nothing says which is the price" if rivals else alone
        detail = f"The page shows {_spelled(claims)}, {doubt}."
        self._settle_or_hold(claims, Doubt("ambiguous_price", detail))

    def _fill_against_text(self, best: Mention) -> None:
        shown = self._visible
        rivals = shown.rivals(best)
        contenders = [best, *rivals, *[each for each in shown.prices if not each.passage.before][:1]]
        if (currencies := self._choice.currencies_of(self._declared[0])) and not best.may_be_in(currencies):
            contenders += [each for each in shown.prices if each.is_beside(best)]  # the same price, converted
        if not best.styled or not best.amount.sign or _is_far_below(best, self._declared[0].value):
            contenders += [each for each in shown.prices if each.prominence >= best.prominence]
        contenders += [
            m for m in shown.mentions if m.role == Role.CURRENT and m.distance < min(best.distance, 100)
        ]
        matched = next((each for each in contenders if self._confirming(each)), None)
        if matched and not (rivals := self._outranking(matched)):
            self._accept("price", self._confirming(matched))
        elif matched:
            self._dispute([each.claim for each in (*rivals, matched)])
        elif best.value in {claim.value for claim in self._declared} and not rivals:
            self._accept("price", [best.claim])  # only the currencies differ, which is that field's doubt
        elif not best.prominence and best.distance > 300:
            self._fill_from_markup()
        elif not rivals and (self._markup_misses_discount(best) or self._differs_by_tax(best)):
            self._accept("price", [best.claim])
        else:
            self._dispute([each.claim for each in (best, *rivals)])

    def _outranking(self, matched: Mention) -> list[Mention]:
        """The rivals that stand even against markup, which may keep an outdated price."""
        variants = {offer.value("price") for offer in (*self._choice.offers, *self._choice.others)}
        return [
            each
            for each in self._visible.rivals(matched)
            if not _is_far_below(each, matched.value)
            if each.value not in variants or (each.stressed and not matched.stressed)
            if each.stressed > matched.stressed
            or (each.value < matched.value if each.is_beside(matched) else _stands_ahead(each, matched))
        ]

    def _markup_misses_discount(self, best: Mention) -> bool:
        savings = {each.value for each in self._visible.having(Role.SAVING)}
        former = self._visible.list_prices(best)
        struck = {
            each.value for each in former if each.role == Role.LIST or each.value - best.value in savings
        }
        explained = all(claim.value in struck for claim in self._declared)
        is_plain = best.prominence and not best.unknown_words
        return explained and bool(is_plain) and self._choice.is_shown and self._trusted in (None, TEXT)

    def _differs_by_tax(self, best: Mention) -> bool:
        """Whether the markup only has the price on the other side of tax.

        A note by the price says so, or the markup's amount has more digits than anyone pays.
        """

        def differs(claim: Claim) -> bool:
            if best.tax and best.tax.value == "excluded":
                return _adds_tax(best.value, claim.value)
            is_unrounded = len(claim.quote.partition(".")[2]) > 2
            return is_unrounded and _adds_tax(claim.value, best.value)

        is_plain = best.styled and not best.unknown_words
        return is_plain and self._trusted in (None, TEXT) and all(map(differs, self._declared))

    def _fill_from_markup(self) -> None:
        declared = self._declared
        values = {claim.value for claim in declared}
        if not declared:
            self._fill_without_price()
        elif len(values) > 1 and not self._choice.has_several_prices():
            detail = f"The page's markup says {_spelled(declared)}, and no price is visible."
            self._draft.dispute("price", declared, detail, self._trusted)
        elif len(values) > 1:
            ordered = sorted(declared, key=lambda claim: claim.value)
            self._accept("price_low", ordered)
            self._accept("price_high", ordered[::-1])
        elif self._choice.is_shown and (objection := self._objection(declared[0].value)):
            detail = f"The markup says {declared[0].quote}, but the page {objection}."
            self._draft.dispute("price", declared, detail, self._trusted)
        else:
            in_prose = (self._agreeing(each) for each in self._visible.mentions if each.role == Role.CURRENT)
            sure_first = sorted(declared, key=lambda claim: claim.alternative is not None)
            self._accept("price", next(filter(None, in_prose), sure_first))

    def _objection(self, declared: Decimal) -> str | None:
        """What a page that shows no plain price says against the declared one."""
        for each in self._visible.mentions:
            is_other = each.role not in _HARMLESS_ROLES and each not in self._visible.prices
            if each.value == declared and is_other and (each.is_firm or self._visible.best):
                return f"shows that amount only in the role of {each.role.value}"
        return "gives its price on request" if self._on_request else None

    def _fill_without_price(self) -> None:
        for field in ("price_low", "price_high"):
            self._accept(field, self._choice.claims(field))
        is_explained = self._on_request or self._draft.value("availability") in UNAVAILABLE
        claims = [each.claim for each in self._visible.long_shots()]
        if claims and not is_explained and "price_low" not in self._draft.fields:
            detail = f"The page shows {_spelled(claims)}, but no plain price to pay for this item."
            payable = [claim for claim in claims if claim.role not in _SIDE_COSTS]
            self._draft.hold("price", payable, Doubt("ambiguous_price", detail))

    def _fill_within_declared_range(self, best: Mention) -> None:
        low, high = self._choice.claims("price_low"), self._choice.claims("price_high")
        self._declared = [claim for claim in low + high if claim.value == best.value]
        if high and best.value == low[0].value and self._choice.is_pending:
            self._fill_span(Span(best, None))
        elif self._declared:
            self._fill_against_text(best)
        elif best.value < low[0].value or (high and best.value > high[0].value):
            self._declared = low
            self._dispute([each.claim for each in (best, *self._visible.rivals(best))])
        else:
            self._fill_from_text(best)

    def _fill_span(self, span: Span) -> None:
        start, end = span
        if self._choice.others and len({claim.value for claim in self._declared}) == 1:
            price = self._declared[0].value
            if price < start.value or (end and price > end.value):
                detail = f"The variant's price of {price} is outside the range that the page shows."
                self._draft.hold("price", self._declared, Doubt("evidence_mismatch", detail))
            else:
                self._accept("price", self._declared)
            return
        low = [
            claim for claim in self._choice.claims("price_low") + self._declared if claim.value == start.value
        ]
        self._accept(
            "price_low", sorted([*low, start.claim], key=lambda claim: claim.alternative is not None)
        )
        high = ([end.claim] if end else []) + (self._choice.claims("price_high") if low or end else [])
        if not high and self._choice.has_several_prices():
            high = sorted(self._declared, key=lambda claim: claim.value, reverse=True)
        self._accept("price_high", [claim for claim in high if claim.value > start.value])
        is_plain = start.prominence or start.is_labelled
        is_sure = is_plain and not start.unknown_words and len(low) == len(self._declared)
        if "price_high" not in self._draft.fields and not self._choice.claims("price_low") and not is_sure:
            detail = f"The page gives {start.claim.quote} as a lowest price, but nothing bears that out."
            self._draft.hold("price", [start.claim, *self._declared], Doubt("ambiguous_price", detail))

    def _accept(self, field: str, claims: list[Claim]) -> None:
        if claims and not claims[0].is_readable:
            detail = f"What stands by {claims[0].quote} on the page may change its size."
            self._draft.hold(field, claims, Doubt("ambiguous_price", detail))
            return
        if not claims or claims[0].alternative is None:
            self._draft.fill(field, claims)
            return
        claim = claims[0]
        detail = (
            f"{claim.quote} can mean {claim.value} or {claim.alternative}; the page does not settle which."
        )
        reason = "ambiguous_price" if claim.method == "state" else "unsupported_locale"
        self._draft.hold(field, [claim, replace(claim, value=claim.alternative)], Doubt(reason, detail))

    def _dispute(self, seen: list[Claim]) -> None:
        detail = f"The page shows {_spelled(seen)}, but its markup says {_spelled(self._declared)}."
        if any(claim.method == self._trusted for claim in seen + self._declared):
            self._draft.dispute("price", seen + self._declared, detail, self._trusted)
        else:
            self._settle_or_hold(seen + self._declared, Doubt("evidence_mismatch", detail))

    def _distant_rivals(self, best: Mention) -> list[Mention]:
        """A price that no markup confirms may have a rival too far off for the rules to see."""
        others = [each for each in self._visible.prices if each.value != best.value and each.styled]
        likely = {each.value: p for each, p in self.second_opinion().probabilities.items()} if others else {}
        return [
            each for each in others if likely.get(each.value, -1) > likely.get(best.value, 0) - _CLEAR_LEAD
        ]

    def second_opinion(self) -> SecondOpinion:
        return SecondOpinion(
            self._visible, (lambda each: bool(self._confirming(each))) if self._declared else None
        )

    def _settle_or_hold(self, rivals: list[Claim], doubt: Doubt) -> None:
        """Where the rules do not accept, the second opinion may. Otherwise it puts the rivals in order."""
        opinion = self.second_opinion()
        leader = opinion.leader(_CLEAR_LEAD if self._declared else _SURE_LEAD)
        if leader and self._has_evidence(leader, opinion):
            self._accept("price", self._confirming(leader) or [leader.claim])
            return
        leader = opinion.leader(_CLEAR_LEAD)
        is_reduced = leader is not None and may_be_reduction(leader.value, rivals[0].value)
        first = [leader.claim] if leader and not is_reduced else []
        if not first and self._declared and self._is_declared_unopposed():
            first = self._declared
        self._draft.hold("price", first + rivals, doubt)

    def _is_declared_unopposed(self) -> bool:
        """Whether the page shows it in no other role, and shows neither a reduction nor another currency."""
        best, declared = self._visible.best, self._declared[0]
        if best is None or not best.may_be_in(self._choice.currencies_of(declared)):
            return False
        is_reduced = any(may_be_reduction(declared.value, each.value) for each in self._visible.prices[:2])
        return not is_reduced and not self._objection(declared.value)

    def _has_evidence(self, mention: Mention, opinion: SecondOpinion) -> bool:
        """A probability is not enough: markup must agree, or the amount have a mark that its rivals lack."""
        if mention not in self._visible.prices:
            return False
        if self._declared:
            lower = (each for each in self._outranking(mention) if each.value < mention.value)
            return bool(self._confirming(mention)) and not any(map(mention.is_beside, lower))
        marks, rivals = opinion.marks(mention), self._visible.rivals(mention)
        if not self._visible.is_in_plain_words(mention) and "in scripts" not in marks:
            is_label = mention.unknown_words <= _MAX_STRANGE_LABEL and not mention.context.after.strip()
            return mention.styled and is_label and not rivals and not self._visible.having(Role.REGULAR)
        return bool(marks) and all(marks > opinion.marks(rival) for rival in rivals)

    def _mention(self) -> Mention | None:
        fields = self._draft.fields
        seen = [
            claim for claim in fields.get("price") or fields.get("price_low") or [] if claim.method == TEXT
        ]
        places = {(claim.element, claim.quote) for claim in seen}
        return next(
            (each for each in self._visible.mentions if (each.element, each.claim.quote) in places), None
        )

    def _fill_list_price(self, mention: Mention | None) -> None:
        if (price := self._draft.value("price")) is None:
            return
        seen = [each.claim for each in self._visible.list_prices(mention)] if mention else []
        declared = [
            claim
            for claim in self._choice.claims("list_price", at_price=price)
            if claim.value > price and claim.alternative is None
        ]
        if declared and not self._choice.is_shown:
            seen = [claim for claim in seen if claim.value == declared[0].value]
        if seen or len({claim.value for claim in declared}) == 1:
            self._draft.fill("list_price", seen + declared)


def _is_far_below(mention: Mention, price: Decimal) -> bool:
    """As the price of a service or an accessory is, unless the page calls it the one to pay."""
    return mention.value < price and not may_be_reduction(price, mention.value) and not mention.stressed


def _adds_tax(net: Decimal, gross: Decimal) -> bool:
    return any(abs(net * (100 + rate) / 100 - gross) <= _CENT for rate in _TAX_RATES)


def _stands_ahead(other: Mention, price: Mention) -> bool:
    """Whether an amount is nearer the heading. What comes before a heading is often the site's, not its."""
    return other.distance < price.distance and (price.passage.before or not other.passage.before)


def _rounds_to(declared: Decimal, shown: Decimal) -> bool:
    """Markup often keeps the digits of a calculation that the page rounds to cents."""
    return declared == shown or (shown.as_tuple().exponent == -2 and abs(declared - shown) <= _CENT / 2)


def _spelled(claims: list[Claim]) -> str:
    quotes: dict[Decimal, str] = {}
    for claim in claims:
        quotes.setdefault(claim.value, claim.quote)
    return " and ".join(list(quotes.values())[:3])
