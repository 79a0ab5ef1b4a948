"""What the words round a visible amount say of it."""

import re

from turbohtml import Axis

from sitefacts.extraction.product.basis_words import COUNTING, TAX, TAX_NOTES, label_words, tax_said
from sitefacts.extraction.product.claims import TEXT, Claim
from sitefacts.extraction.product.mentions import SIGN_WORDS, Context, Mention, Role
from sitefacts.extraction.product.price_words import (
    AFTER,
    BEFORE,
    CONNECTIVES,
    HARMLESS,
    PRICES,
    STEMS,
    UNITS,
)
from sitefacts.extraction.product.region import Region
from sitefacts.extraction.product.shop_words import BUY
from sitefacts.extraction.product.tables import column_title
from sitefacts.html.text import JOINT, as_quote, text_prefix
from sitefacts.values.lexicon import Phrase, count_words, words_of, words_outside

MAX_CAPTION_CHARS = 50
OPEN_BRACKET = re.compile(r"[(（][^)）]*\Z")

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
_ALSO_OF_GOODS = frozenset(("net", "netto", "neto", "nettó", "gross", "brutto", "bruttó"))
_OPEN_END = re.compile(r"\s?(?:[(（][^)）]{1,8}[)）])?\s?[〜～~]| ?[-–] ?\d[\d.,]*\Z|\+\Z")
_KNOWN = (BEFORE, AFTER, HARMLESS, UNITS, COUNTING, BUY)
_SENTENCE_END = re.compile(r"(?:(?<=\w{7})\.|[!?|•·]) ")  # shorter words may be abbreviations
_WORDS_TO_CONNECTIVE = 3


def context_of(mentions: list[Mention], at: int) -> Context:
    text, amount = mentions[at].passage.visible.marked, mentions[at].amount
    is_first, is_last = at == 0, at + 1 == len(mentions)
    *above, before = text[0 if is_first else mentions[at - 1].amount.end : amount.start].split("\n")
    after, *below = text[amount.end : None if is_last else mentions[at + 1].amount.start].split("\n")
    return Context(
        before,
        after,
        above[-1] if len(above) > (not is_first) and not before.strip(" (") else "",
        below[0] if len(below) > (not is_last) and not after.strip(" *") else "",
        preceded=not above and not is_first,
        followed=not below and not is_last,
        is_last=is_last,
    )


def count_line_words(mention: Mention) -> float:
    """The words of the amount's line or, where it is styled as a price, only those up to its neighbours."""
    context = mention.context
    before, after = context.before[-200:], context.after[:200]
    if not mention.styled:
        text, amount = mention.passage.visible.marked, mention.amount
        before = text[max(amount.start - 200, 0) : amount.start].rpartition("\n")[2]
        after = text[amount.end : amount.end + 200].partition("\n")[0]
    words = words_of(f"{before} {after}")
    return count_words(word for word in words if word.isalpha() and word not in SIGN_WORDS)


def labels_before(mention: Mention) -> list[str]:
    context = mention.context
    words = label_words(_label(mention))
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


def _is_labelled_above(mention: Mention, context: Context) -> bool:
    if not context.above or len(context.above) > 60:
        return False
    if context.is_last and BEFORE.labels(context.below[:60]) == ["regular"]:
        return False  # the labels of this page stand under their amounts
    cell = mention.element.closest("td, dd")
    opens_cell = cell is not None and as_quote(context.above) not in text_prefix(cell, 400)
    if context.above.endswith((":", "：")) or opens_cell:
        return True
    words = label_words(context.above)
    phrases = BEFORE.find(words)
    says_little_else = len(words_outside(words, phrases)) <= 1
    notes = {phrase.label for phrase in phrases}.intersection(_TRAILING_NOTES)
    if notes and notes <= {"net", "gross"} and not words_outside(words, phrases):
        return bool(PRICES.search(context.above)) or is_boxed_with(mention, context.above, opens=True)
    return says_little_else and not notes


def note_words(line: str) -> list[str]:
    """The words of a line that may be a note on a price. One such as "Net weight: 500 g" has none."""
    words = label_words(line)
    if _ALSO_OF_GOODS.isdisjoint(words) or TAX in words or PRICES.search(line):
        return words
    strange = words_outside(words, TAX_NOTES.find(words))
    for lexicon in (AFTER, HARMLESS, COUNTING):
        strange = words_outside(strange, lexicon.find(strange))
    return [] if any(map(str.isalpha, strange)) else words


def is_note_on_price(line: str) -> bool:
    """Whether a line's note on tax is about the price, unlike that of "Delivery charges exclude VAT"."""
    words = note_words(line)
    notes = TAX_NOTES.find(words)
    return bool(notes) and (PRICES.search(line) is not None or not _is_of_delivery(words, notes[0]))


def _is_of_delivery(words: list[str], note: Phrase) -> bool:
    return any(each.label == "delivery" for each in AFTER.find(words[: note.start]))


def role_after(mention: Mention) -> Role | None:
    context = mention.context
    if not context.followed and _OPEN_END.match(context.after.rstrip(JOINT)):
        return Role.START
    on_its_line = label_words(context.after[:60])
    words = on_its_line or note_words(context.below[:60])
    if on_its_line and not AFTER.opening(words):
        return None if context.followed else _condition(words)
    if not (phrase := AFTER.opening(words)):
        return None
    if phrase.label == "per":
        return _unit_after(mention, words[phrase.end :])
    if phrase.label == "each":
        mention.unit = _unit_claim(mention, words[: phrase.end], mention.amount.end)
        is_aside = context.preceded and OPEN_BRACKET.search(context.before[-30:]) is not None
        return Role.UNIT if is_aside else _further_role(words[phrase.end :])
    if phrase.label in ("net", "gross"):
        return None if _labels_next_amount(context, words, phrase) else Role(phrase.label)
    if phrase.label == "instalment":
        return Role.INSTALMENT if on_its_line or words[0] == "/" else None
    if phrase.label == "replaced":
        return Role.LIST
    if context.followed and len(words) <= phrase.end + 1:  # the words are the next amount's
        return None
    if phrase.label == "threshold":
        return Role.DELIVERY if on_its_line else None
    is_aside = context.after.lstrip().startswith(("+", "&", "-", "–", "|", "·"))
    is_note = phrase.label in ("delivery", "extra") and len(words) > phrase.end and mention.styled
    return Role(phrase.label) if on_its_line and not is_aside and not is_note else None


def _condition(words: list[str]) -> Role | None:
    """Whom a price is for, as in "$61 (5% off) with a subscription" or "$61 with Larch Plus"."""
    if words[0] in CONNECTIVES and words[2:] in (["plus"], ["prime"]):
        return Role.MEMBER
    for phrase in AFTER.find(words[:8]):
        is_condition = not CONNECTIVES.isdisjoint(words[max(phrase.start - 1, 0) : phrase.start + 1])
        if is_condition and phrase.label in ("member", "subscription") and len(words[: phrase.start]) <= 4:
            return Role(phrase.label)
    return None


def _labels_next_amount(context: Context, words: list[str], phrase: Phrase) -> bool:
    """Whether a tax note belongs to the amount after it: "£50 inc VAT: £60", "58円（税込64円）"."""
    bracket = OPEN_BRACKET.search(context.after[:60])
    opens_bracket = bracket is not None and bool(words_of(bracket[0])) and len(words) == phrase.end
    return context.followed and (opens_bracket or context.after.rstrip().endswith(":"))


def _trails_last_amount(context: Context, words: list[str], phrase: Phrase) -> bool:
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


def _label(mention: Mention) -> str:
    """The words that lead up to an amount: on its line, on the line above, or at the top of its column."""
    context = mention.context
    if not context.before and not context.preceded and (title := column_title(mention.element)):
        return text_prefix(title, 60)
    return context.above if _is_labelled_above(mention, context) else context.before[-90:]


def tax_claim(mention: Mention, before: list[str]) -> Claim | None:
    """What an amount's own label, or the note after it, says of tax. `before` are its `labels_before`."""
    context = mention.context
    if labelled := [label for label in before if label in ("net", "gross")]:
        tax = "excluded" if labelled[-1] == "net" else "included"
        if not context.before and not context.preceded and (title := column_title(mention.element)):
            return Claim(tax, TEXT, title, text_prefix(title, 60))
        return mention.cite(tax, _label(mention))
    note = context.after[:60] if context.after.strip(" *") else context.below[:60]
    if mention.basis in (Role.NET, Role.GROSS):
        return mention.cite("excluded" if mention.basis == Role.NET else "included", note)
    words = label_words(context.after[:60])
    notes = [each for each in TAX_NOTES.find(words) if not _labels_next_amount(context, words, each)]
    if notes and not _is_of_delivery(words, notes[0]):
        return mention.cite(said, note) if (said := tax_said(note)) else None
    return None


def unknown_words(mention: Mention, region: Region) -> float:
    """How many of the words that go with an amount are in no list, nor in the product's name."""
    count = 0.0
    before, after = _sentence(mention)
    if _is_another_element(mention, mention.amount.start - len(before)) and any(map(str.isdecimal, before)):
        before = ""  # such as a rating or a size, which a style sheet sets apart
    is_apart = mention.styled or any(map(str.isdecimal, after))
    if is_apart and _is_another_element(mention, mention.amount.end + len(after) - 1):
        after = ""
    for words in map(label_words, filter(None, (before, after))):
        count += count_words(strange_words(words, region))
    return count


def strange_words(words: list[str], region: Region) -> list[str]:
    for lexicon in _KNOWN:
        words = words_outside(words, lexicon.find(words))
    spelled = (word for word in words if word.isalpha() and word not in SIGN_WORDS)
    return [word for word in spelled if word not in region.name_words]


def _is_another_element(mention: Mention, at: int) -> bool:
    """Whether a place in the text is outside every element that holds the amount."""
    element = mention.passage.visible.element_at(at)
    return element != mention.element and element not in mention.element.ancestors


def role_by_stems(mention: Mention) -> Role | None:
    """The role that words in no list point to: "s klubovou kartou 139 Kč", "£3.50 with Alder Card"."""
    before, after = map(words_of, _sentence(mention))
    is_connected = not CONNECTIVES.isdisjoint(after[:_WORDS_TO_CONNECTIVE])
    is_in_sentence = bool(before) and (not mention.styled or mention.role == Role.START)
    said = " ".join(before + after if is_connected or is_in_sentence else before)
    return next((Role(role) for role, stems in STEMS.items() if stems.search(said)), None)


def is_boxed_with(mention: Mention, caption: str, *, opens: bool = False) -> bool:
    """Whether a small box holds an amount and a caption, which must come first in it if it `opens`."""
    room = len(caption) + len(mention.amount.text) + MAX_CAPTION_CHARS // 2
    texts = (text_prefix(box, room) for box in mention.element.find_all(axis=Axis.ANCESTORS, limit=3))
    places = (text.find(as_quote(caption)[:10]) for text in texts if len(text) < room)
    return any(place == 0 if opens else place >= 0 for place in places)


def _sentence(mention: Mention) -> tuple[str, str]:
    """The words before an amount and after it. Those between two amounts go with the second."""
    context = mention.context
    after = "" if context.followed else context.after[:60]
    return _SENTENCE_END.split(context.before[-90:])[-1], _SENTENCE_END.split(after)[0]
