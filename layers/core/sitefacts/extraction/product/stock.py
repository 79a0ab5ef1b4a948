"""Availability, from markup, from what the page says and from whether it can be bought."""

from itertools import islice

from turbohtml import Element

from sitefacts.extraction.product.claims import TEXT, Claim, Draft
from sitefacts.extraction.product.region import NEAR_HEADING, Line, Region
from sitefacts.extraction.product.shop_words import STOCK
from sitefacts.extraction.product.variants import ChosenOffers
from sitefacts.extraction.product.visible_prices import NEAR_PRICE
from sitefacts.html.text import text_prefix
from sitefacts.values.lexicon import count_words, words_of, words_outside

UNAVAILABLE = ("out_of_stock", "discontinued")

# Of several variants, the one easiest to get speaks for the product.
_BEST_FIRST = ("in_stock", "preorder", "backorder", "out_of_stock", "discontinued")
_STOCK_CLASSES = {
    "in-stock": "in_stock",
    "available": "in_stock",
    "out-of-stock": "out_of_stock",
    "unavailable": "out_of_stock",
    "available-on-backorder": "backorder",
}
_QUALIFIERS = ("item", "negation", "aside", "awaited")
_ONE_OPTION = "option, label, [role=option], [role=radio], [class*=swatch i], [class*=sizes i]"
_BADGE = "[class*=badge i], [class*=sold-out i], [class*=soldout i], [class*=sold_out i]"
_STOCK_NOTE = "[class*=stock i], [class*=availab i], [id*=availab i], button"


def fill_availability(draft: Draft, region: Region, choice: ChosenOffers, trusted: str | None) -> None:
    declared = _declared(choice)
    buyable = any(map(_works, region.buy_controls))
    said = _said(region, declared, buyable=buyable) if choice.is_shown else []
    if not declared:
        draft.fill("availability", [c for c in said if c.value not in UNAVAILABLE or not buyable])
    elif not said and buyable and declared[0].value == "out_of_stock" and _is_unconfirmed(choice, trusted):
        return
    elif not said or declared[0].value in {claim.value for claim in said}:
        draft.fill("availability", declared + said)
    elif said[0].value in UNAVAILABLE and declared[0].value in (*UNAVAILABLE, "backorder", "preorder"):
        draft.fill("availability", declared)  # it says more, and is not contradicted
    elif declared[0].value == "in_stock" and not trusted and not (said[0].value in UNAVAILABLE and buyable):
        draft.fill("availability", said)  # no button that works speaks against the words
    else:
        detail = f'The page says "{said[0].quote}", but its markup says {declared[0].value}.'
        draft.dispute("availability", said + declared, detail, trusted)


def _is_unconfirmed(choice: ChosenOffers, trusted: str | None) -> bool:
    """Markup often speaks for the first of several sizes. Alone, it does not outweigh a working button."""
    return not trusted and not choice.is_named and len(choice.claims("availability")) == 1


def _declared(choice: ChosenOffers) -> list[Claim]:
    claims = choice.claims("availability")
    claims = [claim for claim in claims if claim.method != "opengraph"] or claims
    return sorted(claims, key=lambda claim: _BEST_FIRST.index(claim.value))


def _said(region: Region, declared: list[Claim], *, buyable: bool) -> list[Claim]:
    """What the text says, without the notices that themes ship for scripts to show or hide."""
    said = [claim for line in region.lines if (claim := _statement(region, line))]
    said = said or _marked(region) or ([] if buyable or declared else _awaited(region))
    declared_gone = {claim.value in UNAVAILABLE for claim in declared}
    if buyable and declared_gone != {True}:
        of_a_variant = len(declared_gone) == 2
        said = [
            c
            for c in said
            if c.value not in UNAVAILABLE or not (of_a_variant or _is_spare(c.element, region))
        ]
    if len({claim.value in UNAVAILABLE for claim in said}) == 2:
        is_gone = declared[0].value in UNAVAILABLE if declared else not buyable
        said = [claim for claim in said if (claim.value in UNAVAILABLE) == is_gone]
    return said


def _marked(region: Region) -> list[Claim]:
    """The stock line of WooCommerce and Magento, whose classes are the same in every language."""
    for element in region.container.select(".stock")[:1]:
        states = (state for name, state in _STOCK_CLASSES.items() if element.has_class(name))
        is_own = region.page.visibility.shows(element) and not region.is_about_another(element)
        if is_own and (state := next(states, None)):
            return [Claim(state, TEXT, element, text)] if (text := text_prefix(element, 80)) else []
    return []


def _awaited(region: Region) -> list[Claim]:
    return [
        line.claim("out_of_stock")
        for line in region.lines
        if line.distance <= NEAR_PRICE and (phrase := STOCK.opening(line.words)) and phrase.label == "awaited"
    ]


def _statement(region: Region, line: Line) -> Claim | None:
    if all(each.label in _QUALIFIERS for each in STOCK.find(line.words)):
        return None
    if line.distance > NEAR_HEADING or line.text.endswith("?"):
        return None
    words = words_of(line.text.partition(". ")[0])
    phrases = STOCK.find(words)
    labels = [phrase.label for phrase in phrases]
    states = [label for label in labels if label not in _QUALIFIERS]
    other_words = count_words(words_outside(words, phrases))
    if not states or {"aside", "awaited"} & {*labels} or other_words > 7:
        return None
    element = line.element
    if _is_dormant_badge(line):
        return None
    option = element.closest(_ONE_OPTION)
    if (option and option not in region.ancestors) or region.is_about_another(
        element, line.passage, line.start
    ):
        return None
    state = max(states, key=lambda label: label not in ("available", "in_stock"))
    is_vague = state in ("available", "unavailable")
    if is_vague and other_words and (state == "available" or not element.matches(_STOCK_NOTE)):
        return None
    is_denied = "negation" in labels or words[0] == "0" or words[-1] == "0"
    if state in ("available", "in_stock"):
        return line.claim("out_of_stock" if is_denied else "in_stock")
    return None if "negation" in labels else line.claim("out_of_stock" if state == "unavailable" else state)


def _is_dormant_badge(line: Line) -> bool:
    """Shopify's themes always ship a sold-out badge, and show it by a class on the price."""
    last = line.passage.visible.element_at(line.start + len(line.text) - 1)
    return last.has_class("price__badge-sold-out") and not last.closest(".price--sold-out")


def _works(control: Element) -> bool:
    """An empty button is a placeholder, which scripts fill in once they know the stock."""
    is_labelled = control.tag == "input" or text_prefix(control, 1)
    return bool(is_labelled) and not control.matches("[disabled], [aria-disabled=true], .disabled")


def _is_spare(notice: Element, region: Region) -> bool:
    """Whether a notice is a badge, or comes after the button with nothing to mark it as the stock line."""
    if notice.closest(_BADGE):
        return True
    is_after_button = any(node == notice for node in islice(region.buy_controls[0].following, 30))
    return is_after_button and not notice.closest(_STOCK_NOTE) and len(region.lines) > 12
