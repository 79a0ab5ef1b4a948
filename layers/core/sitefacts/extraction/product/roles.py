"""Telling what each visible amount is the price of: by its place, the words round it and its classes."""

import re
from decimal import Decimal
from itertools import islice, pairwise

from turbohtml import Axis, Element

from sitefacts.extraction.product import wording
from sitefacts.extraction.product.basis_words import counting_parts
from sitefacts.extraction.product.captions import has_strange_caption, role_by_caption
from sitefacts.extraction.product.mentions import Mention, Role, class_labels
from sitefacts.extraction.product.price_words import WAS_NOW_PAIRS
from sitefacts.extraction.product.region import MAX_LABEL_CHARS, Region
from sitefacts.extraction.product.tiers import least_quantity
from sitefacts.extraction.product.wording import OPEN_BRACKET
from sitefacts.html.text import JOINT, text_prefix
from sitefacts.values.lexicon import words_of
from sitefacts.values.money import RANGE_LINK

# Said after an amount, these outweigh what is said before it.
_DECISIVE = (Role.UNIT, Role.INSTALMENT, Role.DELIVERY, Role.SAVING, Role.MEMBER)
_COUNTRY = re.compile(r"\b[A-Z]{2,3} ?\Z")  # before a sign: "US $4 - US $9"
_CENT = Decimal("0.01")
_CHECKBOX = "input[type=checkbox]"
_BY_TAX = (Role.NET, Role.GROSS)
_PRICES = (Role.CURRENT, Role.REGULAR, *_BY_TAX)


def assign_roles(mentions: list[Mention], region: Region) -> None:
    """Set the role of each mention of one passage."""
    for at, mention in enumerate(mentions):
        mention.context = wording.context_of(mentions, at)
        if region.is_about_another(mention.element, mention.passage, mention.amount.start):
            mention.role = Role.ANOTHER
        else:
            mention.least = least_quantity(mention, mentions[at - 1] if at else None)
            _assign_own_role(mention, region)
    banded = [each for each in mentions if each.role == Role.TIER and not each.is_firm]
    if len({each.value for each in mentions if each.role in (Role.TIER, *_PRICES)}) == 1:
        for each in banded:  # one band makes no table: "Ages 3+", "Ships in 2-3 days"
            each.role, each.least = each.role_alone, None
    for first, second in pairwise(mentions):
        if Role.ANOTHER not in (first.role, second.role):
            _assign_pair_roles(first, second)


def _assign_own_role(mention: Mention, region: Region) -> None:
    context = mention.context
    classes = [label for node in islice(region.branch(mention.element), 4) for label in class_labels(node)]
    before = wording.labels_before(mention)
    is_label = len(context.before) <= MAX_LABEL_CHARS or context.preceded  # and no sentence
    mention.styled = "price" in classes or (is_label and not {"price", "current", "only"}.isdisjoint(before))
    is_called_current = is_label and before[-1:] in (["current"], ["only"])
    mention.stressed = is_called_current or "current" in class_labels(mention.element)
    mention.is_labelled = bool(before)
    mention.words = wording.count_line_words(mention)
    mention.basis = wording.role_after(mention)
    mention.tax = wording.tax_claim(mention, before)
    mention.is_set_apart = not mention.stressed and _is_set_apart(mention, region)
    by_words, by_class = _role_by_words(before, mention.basis), _role_by_class(classes)
    if by_class == Role.LIST and by_words in (*_BY_TAX, Role.START, Role.REGULAR):
        by_words = None
    if by_class in _BY_TAX and by_words in _BY_TAX and by_class != by_words and not mention.words:
        by_words = mention.tax = mention.basis = None  # the note on the next line is about both amounts
    by_place = _role_by_place(mention, region)
    is_tier = _is_tier(mention, by_words)
    mention.role = by_place or (Role.TIER if is_tier else by_words or by_class)
    if mention.least and not is_tier and mention.role == Role.TIER:
        mention.role = mention.role_alone
    is_said = mention.basis not in (None, *_BY_TAX) or (by_words and context.before.strip() and before)
    mention.is_firm = bool(by_place or is_said or (mention.basis and not is_tier))
    if mention.words and mention.role in (Role.START, *_PRICES):
        mention.unknown_words = wording.unknown_words(mention, region)
        if mention.unknown_words and not is_called_current:
            mention.role = wording.role_by_stems(mention) or mention.role
    if mention.role in _PRICES and set(before) <= {"price"}:
        mention.role = role_by_caption(mention) or mention.role
    if mention.role in _PRICES and not (before or mention.unknown_words or mention.stressed):
        mention.has_strange_caption = has_strange_caption(mention, region)


def _is_tier(mention: Mention, by_words: Role | None) -> bool:
    is_price = by_words in (None, Role.TIER, Role.START, Role.UNIT, *_PRICES)
    return is_price and mention.least is not None and mention.least.value > 1


def _role_by_class(labels: list[str]) -> Role:
    """`labels` are those of the amount's element, and then of those round it."""
    role = Role(next((label for label in labels if label not in ("price", *_BY_TAX)), "current"))
    by_tax = next((Role(label) for label in labels if label in _BY_TAX), None)
    is_by_tax = role == Role.CURRENT or (role == Role.REGULAR and by_tax == Role.NET)
    return by_tax if by_tax and is_by_tax else role


def _is_set_apart(mention: Mention, region: Region) -> bool:
    boxes = list(islice(region.branch(mention.element), 4))
    if any(box.tag in ("aside", "details") for box in boxes):
        return True
    titles = (box.select_one("h2, h3, h4") for box in boxes if len(box) <= 12)
    return any(title and not any(map(str.isdecimal, text_prefix(title, 80))) for title in titles)


def _role_by_words(before: list[str], after: Role | None) -> Role | None:
    said = [label for label in before if label not in ("price", "only")]
    nearest = said[-1] if said else None
    if (
        nearest in ("start", "limit", "gross", "net")
        and said[0] != "current"
        and said != ["regular", "start"]
    ):
        nearest = said[0]  # "Free delivery from 50 €", "RRP inc. VAT £80"
    if nearest in (None, "current") or (after in _DECISIVE and nearest != "list"):
        return after or (Role.CURRENT if nearest else None)
    return Role(nearest)


def _role_by_place(mention: Mention, region: Region) -> Role | None:
    first_digit = next(at for at, char in enumerate(mention.amount.text) if char.isdecimal())
    digits = mention.passage.visible.element_at(mention.amount.start + first_digit)
    if region.page.visibility.strikes(digits):
        return Role.LIST
    if mention.element.closest("option"):
        return Role.OPTION
    if (label := mention.element.closest("label")) and _is_of_checkbox(label):
        return Role.EXTRA
    lead = mention.context.before.rstrip(JOINT)
    if lead.endswith("+") or lead.strip(" (") == "+":
        return Role.EXTRA
    return Role.SAVING if mention.amount.value < 0 else None


def _is_of_checkbox(label: Element) -> bool:
    beside = (label.find(axis=Axis.PREVIOUS_SIBLINGS), label.find(axis=Axis.NEXT_SIBLINGS))
    named = (each for each in beside if each and label.attr("for") and each.attr("id") == label.attr("for"))
    return label.select_one(_CHECKBOX) is not None or any(each.matches(_CHECKBOX) for each in named)


def _is_per_piece(pack: Mention, piece: Mention) -> bool:
    """Whether an amount only divides the one before it: "£12.40 per 100, £0.12 each"."""
    counts = counting_parts(pack.context.after[:40])[1] if piece.unit and piece.value < pack.value else []
    return any(count > 1 and abs(pack.value / count - piece.value) < _CENT for count in counts[:1])


def _assign_pair_roles(first: Mention, second: Mention) -> None:
    """Two neighbours can be one amount twice, a range, or an old price and a new one."""
    text = first.passage.visible.marked
    link = text[first.amount.end : second.amount.start].replace(JOINT, "")
    if first.value == second.value and not link.strip(" "):  # a copy for screen readers
        first.role = second.role = first.role if second.role == Role.CURRENT else second.role
    elif first.value < second.value and RANGE_LINK.fullmatch(_COUNTRY.sub("", link)):
        if second.role != Role.LIST:
            is_price = first.role in (Role.START, *_PRICES)
            first.role, second.role = (Role.START, Role.END) if is_price else (first.role, first.role)
    elif second.role in _PRICES and first.role in _PRICES and _is_per_piece(first, second):
        second.role = Role.UNIT
    elif second.role == Role.GROSS and first.role == Role.CURRENT and first.value < second.value:
        if OPEN_BRACKET.search(link[:40]) and len(link) < 40:
            first.role = Role.NET  # "£25 (£30 inc. VAT)"
    elif first.value > second.value and len(link) < 20:
        opening = words_of(text[max(first.amount.start - 8, 0) : first.amount.start])[-1:]
        if opening and WAS_NOW_PAIRS.get(opening[0]) in words_of(link):
            first.role, second.stressed = Role.LIST, True
