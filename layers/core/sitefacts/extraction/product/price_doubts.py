"""Settling a doubt between amounts: by the place of the site's other prices, or by the second opinion."""

from functools import cached_property

from sitefacts.extraction.product.claims import Claim
from sitefacts.extraction.product.declared_price import DeclaredPrice
from sitefacts.extraction.product.mentions import Mention, Role
from sitefacts.extraction.product.no_price import says_price_is_on_request
from sitefacts.extraction.product.places import usual_price
from sitefacts.extraction.product.second_opinion import IN_SCRIPTS, SecondOpinion
from sitefacts.extraction.product.visible_prices import VisiblePrices, may_be_reduction

# The probability by which the second opinion's amount must lead the next.
_SURE_LEAD = 0.5
_CLEAR_LEAD = 0.25  # enough where the markup agrees, and to come first in review
_MAX_STRANGE_LABEL = 2  # words


class PriceDoubts:
    def __init__(self, visible: VisiblePrices, declared: DeclaredPrice, places: tuple[str, ...]) -> None:
        """`places` are those of the host's template."""
        self._visible, self._declared = visible, declared
        self._usual = usual_price(visible, places)

    @cached_property
    def opinion(self) -> SecondOpinion:
        declared = self._declared
        return SecondOpinion(
            self._visible, (lambda each: bool(declared.confirming(each))) if declared else None
        )

    def is_in_plain_words(self, price: Mention) -> bool:
        return price.is_understood and not (price.unknown_words and self._may_be_another_price(price))

    def is_concealed(self, price: Mention) -> bool:
        """Whether a large style sheet hides or strikes out an amount wherever it stands.

        Scripts may yet show it, so that is only a doubt, and none against markup that has no visible rival.
        """
        others = [each for each in self._visible.prices if each.value != price.value]
        is_declared = bool(self._declared.confirming(price))
        if is_declared and not others:
            return False
        copies = [price, *(each for each in self._visible.prices if each.value == price.value)]
        visibility = self._visible.region.page.visibility
        concealed = visibility.concealed_by_other_sheets([each.element for each in (*copies, *others)])
        is_opposed = not is_declared or any(each.element not in concealed for each in others)
        return is_opposed and all(each.element in concealed for each in copies)

    def unseen_rivals(self, best: Mention) -> list[Mention]:
        """A price that no markup confirms may have a rival too far off for the rules to see."""
        if self._usual and self._usual.value != best.value:
            return [self._usual]
        others = [each for each in self._visible.prices if each.value != best.value and each.styled]
        likely = {each.value: p for each, p in self.opinion.probabilities.items()} if others else {}
        least = likely.get(best.value, 0) - _CLEAR_LEAD
        return [each for each in others if each.value in likely and likely[each.value] > least]

    def settled(self) -> list[Claim]:
        """The claims on the amount that has evidence for it, if one has."""
        if self._usual and self._is_still_the_price(self._usual):
            return self._declared.confirming(self._usual) or [self._usual.claim]
        leader = self.opinion.leader(_CLEAR_LEAD if self._declared else _SURE_LEAD)
        if leader and not self._usual and self._has_evidence(leader):
            return self._declared.confirming(leader) or [leader.claim]
        return []

    def in_order(self, rivals: list[Claim]) -> list[Claim]:
        """For a reviewer, the likeliest first."""
        leader = self.opinion.leader(_CLEAR_LEAD)
        if leader and not may_be_reduction(leader.value, rivals[0].value):
            return [leader.claim, *rivals]
        return self._declared.claims + rivals if self._declared and self._is_declared_unopposed() else rivals

    def _may_be_another_price(self, price: Mention) -> bool:
        """Beside a regular price or "Call for price", one strange word may name a condition or a fee."""
        regular = set(self._visible.having(Role.REGULAR)) - {price}
        return bool(regular) or says_price_is_on_request(self._visible.region)

    def _is_still_the_price(self, usual: Mention) -> bool:
        """A sale often leaves the former price in the usual place, for a style sheet to strike out."""
        beside = (each for each in self._visible.prices if each.is_beside(usual) and each.is_understood)
        if any(may_be_reduction(usual.value, each.value) for each in beside):
            return False
        return (
            bool(self._declared.confirming(usual))
            if self._declared
            else usual.unknown_words <= _MAX_STRANGE_LABEL
        )

    def _has_evidence(self, mention: Mention) -> bool:
        """A probability is not enough: markup must agree, or the amount have a mark that its rivals lack."""
        visible, declared = self._visible, self._declared
        if mention not in visible.prices:
            return False
        if declared:
            return bool(declared.confirming(mention)) and not declared.is_overruled(mention)
        marks, rivals = self.opinion.marks(mention), visible.rivals(mention)
        if not self.is_in_plain_words(mention) and IN_SCRIPTS not in marks:
            is_label = mention.unknown_words <= _MAX_STRANGE_LABEL and not mention.context.after.strip()
            is_opposed = rivals or visible.having(Role.REGULAR) or says_price_is_on_request(visible.region)
            return mention.styled and is_label and not mention.has_strange_caption and not is_opposed
        return bool(marks) and all(marks > self.opinion.marks(rival) for rival in rivals)

    def _is_declared_unopposed(self) -> bool:
        """Whether the page shows it in no other role, and shows neither a reduction nor another currency."""
        best, declared = self._visible.best, self._declared
        if best is None or declared.is_in_another_currency(best) or declared.other_role():
            return False
        return not any(
            may_be_reduction(declared.claims[0].value, each.value) for each in self._visible.prices[:2]
        )
