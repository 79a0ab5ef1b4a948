"""Availability, stock and lead time, from markup, from the text and from whether it can be bought."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from itertools import islice, pairwise, zip_longest

from msgspec.structs import replace
from turbohtml import Element

from sitefacts.extraction.product.claims import TEXT, Claim, Draft
from sitefacts.extraction.product.region import NEAR_HEADING, Line, Region
from sitefacts.extraction.product.shop_words import ANSWERS, STOCK, SUPPLY
from sitefacts.extraction.product.supply import is_label_of_stock, read_count, read_wait
from sitefacts.extraction.product.variants import ChosenOffers
from sitefacts.extraction.product.visible_prices import NEAR_PRICE
from sitefacts.html.text import text_prefix
from sitefacts.values.dates import find_dates
from sitefacts.values.lexicon import Phrase, count_words, words_of, words_outside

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
_QUALIFIERS = ("item", "negation", "aside", "awaited", "soon", "again", "since", "orderable")
_AT_HAND = ("available", "in_stock")
_ON_ORDER = ("backorder", "preorder")
_DIGIT = re.compile(r"\d")
_BEFORE_VALUE = re.compile("[:：\n]")
_PAUSE = re.compile(r"[,!]\s|\s[-–—|]\s")
_OPENING_SENTENCE = re.compile(r"^(?=.{81})([^.!?\n]{5,80})[.!]", re.MULTILINE)
_DAY_AND_MONTH = re.compile(r"\b\d\d?\.\d\d?\.|\b\d\d?/\d\d?\b")
_ONE_OPTION = "option, label, [role=option], [role=radio], [class*=swatch i], [class*=sizes i]"
_BADGE = "[class*=badge i], [class*=sold-out i], [class*=soldout i], [class*=sold_out i]"
_STOCK_NOTE = "[class*=stock i], [class*=availab i], [id*=availab i], button"


def fill_availability(draft: Draft, region: Region, choice: ChosenOffers, trusted: str | None) -> None:
    """Fill `availability`, `stock` and `lead_time_days`. One in doubt stays null, and holds nothing."""
    lines = list(_statements(region)) if choice.is_shown else []
    numbered = [line for line in lines if _DIGIT.search(line.text)]
    counts, waits = (_read_each(region, numbered, read) for read in (read_count, read_wait))
    declared = _declared(choice)
    buyable = any(map(_works, region.buy_controls))
    said = _said(region, lines, counts, waits if buyable or counts else [])
    said = _without_spares(region, said, declared, buyable=buyable) if choice.is_shown else []
    is_unconfirmed = _is_unconfirmed(choice, trusted)
    draft.fill(
        "availability", _agreed(said, declared, trusted, buyable=buyable, is_unconfirmed=is_unconfirmed)
    )

    counts += _of_offers(choice, "stock")
    if len({each.value for each in counts}) == 1 and _fits(counts[0].value, draft.value("availability")):
        draft.fill("stock", counts)
    waits += _of_offers(choice, "lead_time_days")
    draft.fill("lead_time_days", sorted(waits, key=lambda claim: -claim.value))


def _said(region: Region, lines: list[Line], counts: list[Claim], waits: list[Claim]) -> list[Claim]:
    """A date for new stock yields to an offer to order it, and none on hand with a wait is such an offer."""
    if waits and counts and not any(each.value for each in counts):
        return [replace(counts[0], value="backorder")]
    said = [claim for line in lines if (claim := _statement(region, line))]
    with_wait = {claim.quote for claim in waits}
    if awaited := [claim for claim in said if claim.value == "out_of_stock" and claim.quote in with_wait]:
        return [replace(awaited[0], value="backorder")]
    if any(claim.value in _ON_ORDER for claim in said):
        return [claim for claim in said if claim.role != "later"]
    return said or [replace(each, value="in_stock" if each.value else "out_of_stock") for each in counts]


def _agreed(
    said: list[Claim], declared: list[Claim], trusted: str | None, *, buyable: bool, is_unconfirmed: bool
) -> list[Claim]:
    if not declared:
        return [claim for claim in said if claim.value not in UNAVAILABLE or not buyable]
    if not said and buyable and declared[0].value == "out_of_stock" and is_unconfirmed:
        return []
    if not said or declared[0].value in {claim.value for claim in said}:
        return declared + said
    if said[0].value in UNAVAILABLE and declared[0].value in (*UNAVAILABLE, *_ON_ORDER):
        return declared  # it says more, and is not contradicted
    if declared[0].value == "in_stock" and not trusted and not (said[0].value in UNAVAILABLE and buyable):
        return said  # no button that works speaks against the words
    if declared[0].value == "out_of_stock" and said[0].value in _ON_ORDER and not trusted:
        return said if buyable else declared  # both say that none is on hand
    believed = [claim for claim in said + declared if claim.method == trusted]
    return believed if len({claim.value for claim in believed}) == 1 else []


def _of_offers(choice: ChosenOffers, field: str) -> list[Claim]:
    """What markup states, unless it is of some variants only, or differs among them."""
    claims = choice.claims(field)
    return claims if len({claim.value for claim in claims}) == 1 and choice.all_state(field) else []


def _fits(count: int, availability: str | None) -> bool:
    """Shops that do not count their stock leave a nought in their markup."""
    return availability not in UNAVAILABLE if count else availability != "in_stock"


def _statements(region: Region) -> Iterator[Line]:
    """The lines near the heading that may speak of supply, each label with the value that follows it."""
    key_words = _key_words()
    for line, following in zip_longest(region.lines, region.lines[1:]):
        if key_words.isdisjoint(line.words) or line.distance > NEAR_HEADING or line.text.endswith("?"):
            continue
        if following and _is_value_of(line, following):
            yield replace(line, text=f"{line.text}\n{following.text}", words=line.words + following.words)
        else:
            yield line


@cache
def _key_words() -> frozenset[str]:
    states = STOCK.key_words(*_BEST_FIRST, "available", "unavailable", "returning")
    return states | SUPPLY.key_words("on_hand", "wait")


def _is_value_of(label: Line, value: Line) -> bool:
    if value.passage is not label.passage or value.start != label.start + len(label.text) + 1:
        return False
    if not (_answer(value.words) or any(word[0].isdecimal() for word in value.words[:3])):
        return False
    if label.text.endswith((":", "：")):
        return True
    cell = label.element.closest("dt, th, td")
    is_label = cell is not None and not _DIGIT.search(label.text)
    return is_label and value.element.closest("tr, dl") == label.element.closest("tr, dl")


def _answer(words: list[str]) -> str | None:
    phrase = ANSWERS.opening(words)
    return phrase.label if phrase and phrase.end == len(words) else None


def _read_each(region: Region, lines: list[Line], read: Callable[[str], int | None]) -> list[Claim]:
    numbers = ((line, read(line.text)) for line in lines)
    return [line.claim(number) for line, number in numbers if number is not None and _is_own(region, line)]


def _is_own(region: Region, line: Line) -> bool:
    """Whether a line is of this product, and not of one of its options or of another product."""
    option = line.element.closest(_ONE_OPTION)
    if option and option not in region.ancestors:
        return False
    return not region.is_about_another(line.element, line.passage, line.start)


def _is_unconfirmed(choice: ChosenOffers, trusted: str | None) -> bool:
    """Markup often speaks for the first of several sizes. Alone, it does not outweigh a working button."""
    return not trusted and not choice.is_named and len(choice.claims("availability")) == 1


def _declared(choice: ChosenOffers) -> list[Claim]:
    claims = choice.claims("availability")
    claims = [claim for claim in claims if claim.method != "opengraph"] or claims
    return sorted(claims, key=lambda claim: _BEST_FIRST.index(claim.value))


def _without_spares(
    region: Region, said: list[Claim], declared: list[Claim], *, buyable: bool
) -> list[Claim]:
    """What the text says, without the notices that themes ship for scripts to show or hide."""
    said = said or _marked(region) or ([] if buyable or declared else _in_prose(region) or _awaited(region))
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


def _in_prose(region: Region) -> list[Claim]:
    """A notice that opens a paragraph too long to be one of the region's lines."""
    lines = (
        Line(found[1], words_of(found[1]), found.start(), passage, passage.distance(found.start()))
        for passage in region.passages
        for found in _OPENING_SENTENCE.finditer(passage.visible.marked)
    )
    said = (_statement(region, line) for line in lines if line.distance <= NEAR_PRICE)
    return [claim for claim in said if claim and claim.value in UNAVAILABLE]


def _awaited(region: Region) -> list[Claim]:
    near = (line for line in region.lines if line.distance <= NEAR_PRICE)
    awaiting = (line for line in near if (phrase := STOCK.opening(line.words)) and phrase.label == "awaited")
    return [line.claim("out_of_stock") for line in awaiting if _is_own(region, line)]


def _statement(region: Region, line: Line) -> Claim | None:
    label, *value = _BEFORE_VALUE.split(line.text)
    answer = _answer(words_of(value[-1])) if value else None
    if answer == "no" and is_label_of_stock(words_of(label)) and _is_own(region, line):
        return line.claim("out_of_stock")
    words = _first_statement(line)
    phrases = STOCK.find(words)
    labels = [phrase.label for phrase in phrases]
    states = [phrase for phrase in phrases if phrase.label not in _QUALIFIERS]
    if not states or {"aside", "awaited"} & {*labels}:
        return None
    other_words = words_outside(words, phrases)
    if count_words(other_words) > 7 or _is_dormant_badge(line) or not _is_own(region, line):
        return None
    state = max(states, key=lambda phrase: phrase.label not in _AT_HAND).label
    answer = answer or _answer(words[states[-1].end :])
    if _is_put_off(line, phrases, has_other_words=bool(other_words)):
        return line.claim(state) if state in _ON_ORDER else replace(line.claim("out_of_stock"), role="later")
    if state not in _AT_HAND and (answer == "no" or "negation" in labels or labels[:2] == ["soon", state]):
        return None
    is_vague = state in ("available", "unavailable") and bool(other_words) and not answer
    if is_vague and (state == "available" or not line.element.matches(_STOCK_NOTE)):
        return None
    if state in _AT_HAND:
        is_denied = answer == "no" or "negation" in labels or "0" in (words[0], words[-1])
        if not is_denied and read_count(line.text) != 0:
            return None if "again" in labels else line.claim("in_stock")
    if state in (*_AT_HAND, "unavailable", "returning", "out_of_stock"):
        return line.claim("backorder" if {"orderable", "backorder"} & {*labels} else "out_of_stock")
    return line.claim(state)


def _first_statement(line: Line) -> list[str]:
    """The words of the first sentence, without an offer to write that follows a dash or a comma."""
    first = line.text.partition(". ")[0]
    opening, *rest = _PAUSE.split(first, maxsplit=1)
    if rest and "awaited" in STOCK.labels(rest[0]):
        return words_of(opening)
    return line.words if first == line.text else words_of(first)


def _is_put_off(line: Line, phrases: list[Phrase], *, has_other_words: bool) -> bool:
    """Whether stock is promised for later: "soon in stock", "in stock again soon", "in stock from 1.2.2030".

    "In stock, order soon" and "in stock, soon at your door" promise nothing of the kind.
    """
    telling = [phrase for phrase in phrases if phrase.label not in ("again", "item")]
    for first, second in pairwise(telling):
        labels = first.label, second.label
        if labels[0] == "soon" and labels[1] in _AT_HAND:
            return True
        if labels[0] in _AT_HAND and labels[1] == "soon" and not has_other_words:
            return True
    is_again = any(phrase.label == "again" for phrase in phrases)
    for first, second in pairwise(phrases):
        if first.label in _AT_HAND and second.label == "since" and first.end == second.start:
            return bool(_DAY_AND_MONTH.search(line.text) or find_dates(line.text, None, None) or is_again)
    is_at_hand = any(phrase.label in _AT_HAND for phrase in phrases)
    return is_again and is_at_hand and bool(_DIGIT.search(line.text)) and read_count(line.text) is None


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
