"""Telling what each visible amount is the price of: by its place, the words round it and its classes."""

import re
from itertools import islice, pairwise
from typing import NamedTuple

from turbohtml import Axis, Element

from sitefacts.extraction.product.claims import TEXT, Claim
from sitefacts.extraction.product.mentions import Mention, Role, class_labels
from sitefacts.extraction.product.price_words import AFTER, BEFORE, CONNECTIVES, UNITS, WAS_NOW_PAIRS
from sitefacts.extraction.product.region import MAX_LABEL_CHARS, Region
from sitefacts.html.text import JOINT, as_quote, text_prefix
from sitefacts.values.currencies import SIGNS
from sitefacts.values.lexicon import Phrase, count_words, words_of, words_outside
from sitefacts.values.money import RANGE_LINK

MAX_COLUMNS = 60

# How many words may stand between a phrase and its amount.
_REACH = {
    "start": 0,
    "limit": 0,
    "unit": 2,
    "saving": 2,
    "list": 3,
    "net": 1,
    "gross": 1,
    "times": 0,
    "only": 0,
    "total": 3,
}
_DEFAULT_REACH = 8
_SYNONYMS = {"times": "instalment", "free": "delivery"}
# On a line of their own, these are notes, and do not label the amount below them.
_TRAILING_NOTES = ("gross", "net", "delivery", "unit", "extra", "free", "subscription", "instalment", "used")
# Said after an amount, these outweigh what is said before it.
_DECISIVE = (Role.UNIT, Role.INSTALMENT, Role.DELIVERY, Role.SAVING, Role.MEMBER)
_QUANTITY_BAND = re.compile(
    r"(?<![\d.,])(\d{1,5}) ?(?:(?:\+|[-–] ?\d{1,5})(?: ?[^\W\d]{1,8}\.?)?|units?|pcs|pieces|Stück)"
    r"\s*[:=]?\s*\Z"
)
_QUANTITY_CELL = re.compile(r"[≥>]?=? ?(\d{1,5}) ?(?:\+|[-–] ?\d{1,5}|x|pcs?|units?|Stk\.?|Stück)?")
_OPEN_END = re.compile(r"\s?(?:[(（][^)）]{1,8}[)）])?\s?[〜～~]| ?[-–] ?\d[\d.,]*\Z")
_SIGN_WORDS = frozenset(map(str.lower, SIGNS))
_OPEN_BRACKET = re.compile(r"[(（][^)）]*\Z")


class _Context(NamedTuple):
    """The text between an amount and the ends of its line or its neighbours."""

    before: str
    after: str
    above: str  # the line before, where the amount starts its own
    below: str
    preceded: bool  # by another amount on its line
    followed: bool
    is_last: bool


def assign_roles(mentions: list[Mention], region: Region) -> None:
    """Set the role of each mention of one passage."""
    for at, mention in enumerate(mentions):
        if region.is_about_another(mention.element, mention.passage, mention.amount.start):
            mention.role = Role.ANOTHER
        else:
            _assign_own_role(mention, _context(mentions, at), region)
    priced = [each for each in mentions if each.role in (Role.TIER, Role.CURRENT, Role.GROSS, Role.NET)]
    if len(priced) == 1 and priced[0].role == Role.TIER and not priced[0].is_firm:
        priced[0].role = Role.CURRENT  # one band makes no table: "Ages 3+", "Ships in 2-3 days"
    for first, second in pairwise(mentions):
        if Role.ANOTHER not in (first.role, second.role):
            _assign_pair_roles(first, second)
    if not any(each.styled and each.role == Role.CURRENT for each in mentions):
        for first, second in pairwise(mentions):
            second.styled |= _succeeds(first, second)


def _succeeds(former: Mention, price: Mention) -> bool:
    """What follows a former price, and is too large to be the saving, is the price in any language."""
    is_pair = (former.role, price.role) == (Role.LIST, Role.CURRENT) and price.is_beside(former)
    return is_pair and price.distance <= 300 and former.value / 2 <= price.value < former.value


def _context(mentions: list[Mention], at: int) -> _Context:
    text, amount = mentions[at].passage.visible.marked, mentions[at].amount
    is_first, is_last = at == 0, at + 1 == len(mentions)
    *above, before = text[0 if is_first else mentions[at - 1].amount.end : amount.start].split("\n")
    after, *below = text[amount.end : None if is_last else mentions[at + 1].amount.start].split("\n")
    return _Context(
        before,
        after,
        above[-1] if len(above) > (not is_first) and not before.strip(" (") else "",
        below[0] if len(below) > (not is_last) and not after.strip(" *") else "",
        preceded=not above and not is_first,
        followed=not below and not is_last,
        is_last=is_last,
    )


def _assign_own_role(mention: Mention, context: _Context, region: Region) -> None:
    classes = [label for node in islice(region.branch(mention.element), 4) for label in class_labels(node)]
    before = _labels_before(mention, context)
    is_label = len(context.before) <= MAX_LABEL_CHARS or context.preceded  # and no sentence
    mention.styled = "price" in classes or (is_label and not {"price", "current", "only"}.isdisjoint(before))
    mention.stressed = (is_label and before[-1:] in (["current"], ["only"])) or "current" in class_labels(
        mention.element
    )
    mention.is_labelled = bool(before)
    mention.words = _count_words(mention, context)
    mention.basis = _role_after(mention, context)
    mention.is_set_apart = not mention.stressed and _is_set_apart(mention, region)
    by_words = _role_by_words(before, mention.basis)
    by_class = Role(next((label for label in classes if label != "price"), "current"))
    if by_class == Role.LIST and by_words in (Role.GROSS, Role.NET, Role.START, Role.REGULAR):
        by_words = None
    if quantity := _least_quantity(mention, context):
        by_words = Role.TIER if quantity > 1 else Role.CURRENT if by_words in (Role.TIER, None) else by_words
    by_place = _role_by_place(mention, context, region)
    mention.role = by_place or by_words or by_class
    mention.is_firm = bool(by_place or mention.basis or (by_words and context.before.strip()))


def _is_set_apart(mention: Mention, region: Region) -> bool:
    boxes = list(islice(region.branch(mention.element), 4))
    if any(box.tag in ("aside", "details") for box in boxes):
        return True
    titles = (box.select_one("h2, h3, h4") for box in boxes if len(box) <= 12)
    return any(title and not any(map(str.isdecimal, text_prefix(title, 80))) for title in titles)


def _count_words(mention: Mention, context: _Context) -> float:
    """The words of the amount's line or, where it is styled as a price, only those up to its neighbours."""
    before, after = context.before[-200:], context.after[:200]
    if not mention.styled:
        text, amount = mention.passage.visible.marked, mention.amount
        before = text[max(amount.start - 200, 0) : amount.start].rpartition("\n")[2]
        after = text[amount.end : amount.end + 200].partition("\n")[0]
    words = words_of(f"{before} {after}")
    return count_words(word for word in words if word.isalpha() and word not in _SIGN_WORDS)


def _role_by_words(before: list[str], after: Role | None) -> Role | None:
    said = [label for label in before if label not in ("price", "only")]
    nearest = said[-1] if said else None
    if nearest in ("start", "limit", "gross", "net") and said[0] != "current":
        nearest = said[0]  # "Free delivery from 50 €", "RRP inc. VAT £80"
    if nearest in (None, "current") or (after in _DECISIVE and nearest != "list"):
        return after or (Role.CURRENT if nearest else None)
    return Role(nearest)


def _labels_before(mention: Mention, context: _Context) -> list[str]:
    words = words_of(context.above if _is_labelled_above(mention, context) else context.before[-90:])
    labels = []
    for phrase in BEFORE.find(words):
        if phrase.label == "saving" and "%" in words[max(phrase.start - 1, 0) :]:
            continue  # "Save 20% $64"
        if phrase.label in ("net", "gross") and _trails_last_amount(context, words, phrase):
            continue
        if phrase.label == "free" and phrase.end == len(words):
            continue
        if phrase.label == "tier" and "1" in words[phrase.start : phrase.end]:
            labels.append("current")
        elif len(words) - phrase.end <= _REACH.get(phrase.label, _DEFAULT_REACH):
            labels.append(_SYNONYMS.get(phrase.label, phrase.label))
            if phrase.label == "unit" and UNITS.opening(words[phrase.end :]):
                labels[-1] = _unit_before(mention, words[phrase.end :])
    return labels


def _is_labelled_above(mention: Mention, context: _Context) -> bool:
    if not context.above or len(context.above) > 60:
        return False
    if context.is_last and BEFORE.labels(context.below[:60]) == ["regular"]:
        return False  # the labels of this page stand under their amounts
    if context.above.endswith((":", "：")) or mention.element.closest("td, dd"):
        return True
    words = words_of(context.above)
    phrases = BEFORE.find(words)
    says_little_else = len(words_outside(words, phrases)) <= 1
    return says_little_else and not any(phrase.label in _TRAILING_NOTES for phrase in phrases)


def _role_after(mention: Mention, context: _Context) -> Role | None:
    if not context.followed and _OPEN_END.match(context.after):
        return Role.START
    on_its_line = words_of(context.after[:60])
    words = on_its_line or words_of(context.below[:60])
    if on_its_line and not AFTER.opening(words):
        return None if context.followed else _condition(words)
    if not (phrase := AFTER.opening(words)):
        return None
    if phrase.label == "per":
        return _unit_after(mention, words[phrase.end :])
    if phrase.label == "each":
        mention.unit = _unit_claim(mention, words[: phrase.end], mention.amount.end)
        is_aside = context.preceded and _OPEN_BRACKET.search(context.before[-30:]) is not None
        return Role.UNIT if is_aside else _further_role(words[phrase.end :])
    if phrase.label in ("net", "gross"):
        return None if _labels_next_amount(context, words, phrase) else Role(phrase.label)
    if phrase.label == "instalment":
        return Role.INSTALMENT if on_its_line or words[0] == "/" else None
    if phrase.label == "replaced":
        return Role.LIST
    if context.followed and len(words) <= phrase.end + 1:  # the words are the next amount's
        return None
    is_aside = context.after.lstrip().startswith(("+", "&", "-", "–", "|", "·"))
    is_note = phrase.label in ("delivery", "extra") and len(words) > phrase.end and mention.styled
    return Role(phrase.label) if on_its_line and not is_aside and not is_note else None


def _condition(words: list[str]) -> Role | None:
    """Whom a price is for, as in "$61 (5% off) with a subscription"."""
    for phrase in AFTER.find(words[:8]):
        is_condition = not CONNECTIVES.isdisjoint(words[max(phrase.start - 1, 0) : phrase.start + 1])
        if is_condition and phrase.label in ("member", "subscription") and len(words[: phrase.start]) <= 4:
            return Role(phrase.label)
    return None


def _labels_next_amount(context: _Context, words: list[str], phrase: Phrase) -> bool:
    """Whether a tax note belongs to the amount after it: "£50 inc VAT: £60", "58円（税込64円）"."""
    opens_bracket = _OPEN_BRACKET.search(context.after[:60]) is not None and len(words) == phrase.end
    return context.followed and (opens_bracket or context.after.rstrip().endswith(":"))


def _trails_last_amount(context: _Context, words: list[str], phrase: Phrase) -> bool:
    as_seen_from_last = context._replace(after=context.before, followed=True)
    return (
        context.preceded and phrase.start == 0 and not _labels_next_amount(as_seen_from_last, words, phrase)
    )


def _further_role(words: list[str]) -> Role | None:
    phrase = AFTER.opening(words)
    return Role(phrase.label) if phrase and phrase.label in ("net", "gross", "tier") else None


def _unit_after(mention: Mention, words: list[str]) -> Role | None:
    counted = bool(words) and words[0][0].isdecimal()
    if not (unit := UNITS.opening(words[counted:])):
        return None
    mention.unit = _unit_claim(mention, words[: counted + unit.end], mention.amount.end)
    return Role.UNIT if unit.label == "measure" else _further_role(words[counted + unit.end :])


def _unit_before(mention: Mention, words: list[str]) -> str:
    unit = UNITS.opening(words)
    assert unit is not None
    mention.unit = _unit_claim(mention, words[: unit.end], max(mention.amount.start - 20, 0))
    return "unit" if unit.label == "measure" else "price"


def _unit_claim(mention: Mention, words: list[str], start: int) -> Claim | None:
    visible = mention.passage.visible
    spelled = re.compile(r"(?<![^\W\d])" + r"\W*".join(map(re.escape, words)) + r"(?![^\W\d])", re.IGNORECASE)
    if not (found := spelled.search(visible.marked, start, start + 70)):
        return None
    return Claim(as_quote(found[0]), TEXT, visible.element_around(*found.span()), as_quote(found[0]))


def _role_by_place(mention: Mention, context: _Context, region: Region) -> Role | None:
    first_digit = next(at for at, char in enumerate(mention.amount.text) if char.isdecimal())
    digits = mention.passage.visible.element_at(mention.amount.start + first_digit)
    if region.page.visibility.strikes(digits):
        return Role.LIST
    if mention.element.closest("option"):
        return Role.OPTION
    if (label := mention.element.closest("label")) and label.select_one("input[type=checkbox]"):
        return Role.EXTRA
    lead = context.before.rstrip(JOINT)
    if lead.endswith("+") or lead.strip(" (") == "+":
        return Role.EXTRA
    return Role.SAVING if mention.amount.value < 0 else None


def _least_quantity(mention: Mention, context: _Context) -> int | None:
    """The quantity that a price starts at, where its label, its row or its column gives one."""
    if cell := mention.element.closest("td"):
        for header in _headers(cell):
            if found := _QUANTITY_CELL.fullmatch(text_prefix(header, 30)):
                return int(found[1])
    found = _QUANTITY_BAND.search((context.before or context.above)[-30:])
    return int(found[1]) if found else None


def _headers(cell: Element) -> list[Element]:
    """The first cell of this one's row, and of its column."""
    row, table = cell.closest("tr"), cell.closest("table")
    if not row or not table or not (top := table.select_one("tr")):
        return []
    cells, top_cells = (line.find_all(axis=Axis.CHILDREN, limit=MAX_COLUMNS) for line in (row, top))
    column = cells.index(cell) if cell in cells else len(top_cells)
    return [each for each in cells[:1] + top_cells[column : column + 1] if each != cell]


def _assign_pair_roles(first: Mention, second: Mention) -> None:
    """Two neighbours can be a range, or an old price and a new one."""
    text = first.passage.visible.marked
    link = text[first.amount.end : second.amount.start].replace(JOINT, "")
    if first.value < second.value and RANGE_LINK.fullmatch(link):
        if second.role != Role.LIST:
            is_price = first.role in (Role.CURRENT, Role.START, Role.REGULAR)
            first.role, second.role = (Role.START, Role.END) if is_price else (first.role, first.role)
    elif second.role == Role.GROSS and first.role == Role.CURRENT and first.value < second.value:
        if _OPEN_BRACKET.search(link[:40]) and len(link) < 40:
            first.role = Role.NET  # "£25 (£30 inc. VAT)"
    elif first.value > second.value and len(link) < 20:
        opening = words_of(text[max(first.amount.start - 8, 0) : first.amount.start])[-1:]
        if opening and WAS_NOW_PAIRS.get(opening[0]) in words_of(link):
            first.role, second.stressed = Role.LIST, True
