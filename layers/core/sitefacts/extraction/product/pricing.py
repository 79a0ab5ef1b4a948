"""Weighing the declared price against the visible one."""

from decimal import Decimal

from msgspec.structs import replace

from sitefacts.domain.verdicts import Doubt
from sitefacts.extraction.product.basis import fill_basis
from sitefacts.extraction.product.claims import TEXT, Claim, Draft
from sitefacts.extraction.product.declared_price import DeclaredPrice
from sitefacts.extraction.product.mentions import Mention, Role
from sitefacts.extraction.product.no_price import explain_no_price, price_notice
from sitefacts.extraction.product.places import taught_price
from sitefacts.extraction.product.price_doubts import PriceDoubts
from sitefacts.extraction.product.stock import UNAVAILABLE
from sitefacts.extraction.product.variants import ChosenOffers
from sitefacts.extraction.product.visible_prices import Span, VisiblePrices
from sitefacts.settings.rules import Rules

_SIDE_COSTS = (Role.DELIVERY, Role.SAVING, Role.EXTRA, Role.LIMIT, Role.INSTALMENT)
# In characters of visible text from the heading.
_NEAR = 300
_FAR = 2000


class Pricing:
    """Fills the price, its range or former price, and its basis, or says why there is none."""

    def __init__(self, draft: Draft, shown: VisiblePrices, choice: ChosenOffers, rules: Rules) -> None:
        self._draft, self._visible, self._choice, self._rules = draft, shown, choice, rules
        trusted = rules.trust.get("price")
        # Trust in the text cannot reach a variant that the text may not be about.
        self._trusted = None if trusted == TEXT and not choice.is_shown else trusted
        self._declared = DeclaredPrice(choice.claims("price"), shown, choice)
        if choice.is_shown and self._declared.values <= shown.later_breaks():
            self._declared.claims = []  # markup often gives the lowest of the quantity breaks
        self.doubts = PriceDoubts(shown, self._declared, rules.template.places)

    def fill(self) -> Mention | None:
        """Fill the fields, and return the place where the page shows the price, if it does."""
        best, span, declared = self._visible.best, self._visible.span, self._declared
        taught = taught_price(self._visible, self._rules.taught_places)
        if self._shows_another_variant():
            self._fill_from_markup()
        elif taught:
            self._accept("price", declared.agreeing(taught) or [taught.claim])
        elif span:
            self._fill_span(span)
        elif not best or (declared.is_untouched_by(best) if declared else self._explains_away(best)):
            self._fill_from_markup()
        elif declared:
            self._fill_against_text(best)
        elif self._choice.claims("price_low") and not self._visible.later_breaks():
            self._fill_within_declared_range(best)
        else:
            self._fill_from_text(best)
        mention = self._mention()
        if mention and not taught and not self._draft.doubts:
            self._hold_if_concealed(mention)
        self._fill_list_price(mention)
        fill_basis(self._draft, self._visible, self._choice, mention, self._rules.tax)
        explain_no_price(self._draft, self._visible.region)
        return mention

    def _says_why_unpriced(self) -> bool:
        return bool(price_notice(self._visible.region)) or self._draft.value("availability") in UNAVAILABLE

    def _shows_another_variant(self) -> bool:
        """Servers often render the default variant, and leave the chosen one to scripts."""
        best, choice = self._visible.best, self._choice
        if choice.is_shown:
            return False
        if not self._declared or self._declared.claims[0].method == TEXT:
            return True
        others = {offer.value("price") for offer in choice.others}
        return best is not None and not self._declared.agreeing(best) and best.value in others

    def _explains_away(self, best: Mention) -> bool:
        """Where a page says why it has no price, a recommended price or one in a side box is not it."""
        if best.role == Role.REGULAR and price_notice(self._visible.region):
            return True
        is_aside = best.is_set_apart or (best.unknown_words > 0 and not best.styled)
        return is_aside and self._says_why_unpriced()

    def _fill_from_text(self, best: Mention) -> None:
        rivals = self._visible.rivals(best)
        is_clear = not rivals and best.distance <= _FAR and self.doubts.is_in_plain_words(best)
        rivals = self.doubts.unseen_rivals(best) if is_clear else rivals
        if is_clear and not rivals:
            self._accept("price", [best.claim])
            return
        if not is_clear and (settled := self.doubts.settled()):
            self._accept("price", settled)
            return
        # Of two prices side by side, the higher is most often struck out by a style sheet.
        ranked = sorted(
            [best, *rivals], key=lambda each: not (each.is_beside(best) and each.value < best.value)
        )
        claims = [each.claim for each in ranked]
        alone = "among words that may change it" if best.has_strange_words else "far from the product's name"
        doubt = "and nothing says which is the price" if rivals else f"but {alone}"
        detail = f"The page shows {_spelled(claims)}, {doubt}."
        self._ask(claims, Doubt("ambiguous_price", detail))

    def _fill_against_text(self, best: Mention) -> None:
        declared, rivals = self._declared, self._visible.rivals(best)
        is_plain = not rivals and not best.unknown_words and self._trusted in (None, TEXT)
        if matched := declared.match(best):
            if outranking := declared.outranking(matched):
                self._dispute([each.claim for each in (*outranking, matched)])
            else:
                self._accept("price", declared.confirming(matched))
        elif best.value in declared.values and not rivals:
            self._accept("price", [best.claim])  # only the currencies differ, which is that field's doubt
        elif not best.prominence and best.distance > _NEAR:
            self._fill_from_markup()
        elif is_plain and (declared.misses_discount(best) or declared.differs_by_tax(best)):
            self._accept("price", [best.claim])
        else:
            self._dispute([each.claim for each in (best, *rivals)])

    def _fill_from_markup(self) -> None:
        declared, is_single = self._declared.claims, len(self._declared.values) == 1
        if not declared:
            self._fill_without_price()
        elif not is_single and not self._choice.has_several_prices():
            detail = f"The page's markup says {_spelled(declared)}, and no price is visible."
            self._draft.dispute("price", declared, detail, self._trusted)
        elif not is_single:
            ordered = sorted(declared, key=lambda claim: claim.value)
            self._accept("price_low", ordered)
            self._accept("price_high", ordered[::-1])
        elif self._choice.is_shown and (objection := self._objection()):
            detail = f"The markup says {declared[0].quote}, but the page {objection}."
            self._draft.dispute("price", declared, detail, self._trusted)
        else:
            in_prose = (
                self._declared.agreeing(each) for each in self._visible.mentions if each.role == Role.CURRENT
            )
            sure_first = sorted(declared, key=lambda claim: claim.alternative is not None)
            self._accept("price", next(filter(None, in_prose), sure_first))

    def _objection(self) -> str | None:
        """What a page that shows no plain price says against the declared one."""
        if role := self._declared.other_role():
            return f"shows that amount only in the role of {role.value}"
        notice = price_notice(self._visible.region)
        return f'says "{notice.quote}"' if notice else None

    def _fill_without_price(self) -> None:
        for field in ("price_low", "price_high"):
            self._accept(field, self._choice.claims(field))
        claims = [each.claim for each in self._visible.long_shots()]
        if claims and not self._says_why_unpriced() and "price_low" not in self._draft.fields:
            detail = f"The page shows {_spelled(claims)}, but no plain price to pay for this item."
            payable = [claim for claim in claims if claim.role not in _SIDE_COSTS]
            self._draft.hold("price", payable, Doubt("ambiguous_price", detail))

    def _fill_within_declared_range(self, best: Mention) -> None:
        low, high = self._choice.claims("price_low"), self._choice.claims("price_high")
        self._declared.claims = [claim for claim in low + high if claim.value == best.value]
        if high and best.value == low[0].value and self._choice.is_pending:
            self._fill_span(Span(best, None))
        elif self._declared:
            self._fill_against_text(best)
        elif best.value < low[0].value or (high and best.value > high[0].value):
            self._declared.claims = low
            self._dispute([each.claim for each in (best, *self._visible.rivals(best))])
        else:
            self._fill_from_text(best)

    def _fill_span(self, span: Span) -> None:
        start, end = span
        if self._choice.others and len(self._declared.values) == 1:
            price = self._declared.claims[0].value
            if price < start.value or (end and price > end.value):
                detail = f"The variant's price of {price} is outside the range that the page shows."
                self._draft.hold("price", self._declared.claims, Doubt("evidence_mismatch", detail))
            else:
                self._accept("price", self._declared.claims)
            return
        low = [
            claim
            for claim in self._choice.claims("price_low") + self._declared.claims
            if claim.value == start.value
        ]
        self._accept(
            "price_low", sorted([*low, start.claim], key=lambda claim: claim.alternative is not None)
        )
        high = ([end.claim] if end else []) + (self._choice.claims("price_high") if low or end else [])
        if not high and self._choice.has_several_prices():
            high = sorted(self._declared.claims, key=lambda claim: claim.value, reverse=True)
        self._accept("price_high", [claim for claim in high if claim.value > start.value])
        is_plain = start.prominence or start.is_labelled
        is_sure = is_plain and not start.unknown_words and len(low) == len(self._declared.claims)
        if "price_high" not in self._draft.fields and not self._choice.claims("price_low") and not is_sure:
            detail = f"The page gives {start.claim.quote} as a lowest price, but nothing bears that out."
            self._draft.hold("price", [start.claim, *self._declared.claims], Doubt("ambiguous_price", detail))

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
        rivals = seen + self._declared.claims
        detail = f"The page shows {_spelled(seen)}, but its markup says {_spelled(self._declared.claims)}."
        if any(claim.method == self._trusted for claim in rivals):
            self._draft.dispute("price", rivals, detail, self._trusted)
        elif settled := self.doubts.settled():
            self._accept("price", settled)
        else:
            self._ask(rivals, Doubt("evidence_mismatch", detail))

    def _ask(self, rivals: list[Claim], doubt: Doubt) -> None:
        """Under tax = "excluded" a reviewer chooses among net amounts, since the choice becomes the price."""
        rivals = self.doubts.in_order(rivals)
        if self._rules.tax == "excluded":
            pairs = ((each, self._visible.net_of(each)) for each in self._visible.mentions)
            nets = {(gross.element, gross.claim.quote): net.claim for gross, net in pairs if net}
            rivals = [nets.get((each.element, each.quote), each) for each in rivals]
        self._draft.hold("price", rivals, doubt)

    def _hold_if_concealed(self, mention: Mention) -> None:
        is_trusted = any(claim.method == self._trusted for claim in self._declared.agreeing(mention)[:-1])
        if not is_trusted and self.doubts.is_concealed(mention):
            others = [each.claim for each in self._visible.prices if each.value != mention.value]
            detail = f"The page's styles hide or strike out {mention.claim.quote}."
            self._draft.hold("price", [mention.claim, *others], Doubt("ambiguous_price", detail))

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


def _spelled(claims: list[Claim]) -> str:
    quotes: dict[Decimal, str] = {}
    for claim in claims:
        quotes.setdefault(claim.value, claim.quote)
    return " and ".join(list(quotes.values())[:3])
