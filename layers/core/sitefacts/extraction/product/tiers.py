"""Quantity breaks: the quantity from which a visible price holds, and the series that such prices make."""

import re
from itertools import pairwise

from msgspec.structs import replace
from turbohtml import Axis, Element

from sitefacts.extraction.product.basis_words import counting_parts
from sitefacts.extraction.product.claims import TEXT, Claim
from sitefacts.extraction.product.mentions import SIGN_WORDS, Mention, Role
from sitefacts.extraction.product.tables import row_title, top_cell
from sitefacts.html.text import text_prefix
from sitefacts.values.lexicon import squash

Ladder = list[Mention]  # one column of a table of breaks, by ascending quantity

MAX_BAND_CHARS = 40
MARKED = "band"  # the role of a quantity that is plainly one, unlike a bare number, which may be a size

_UNIT = r"(?: (?:piece|pack|packing|'\w{1,8}'))?"
# In the parts of `counting_parts`: "ab 10 Stück", "10+", "10 to 49", "buy 10 for".
_BAND = (
    rf"(?:quantity )?(?:(?P<start>start|of) count{_UNIT}(?: more)?|(?P<first>to) count"
    rf"|count{_UNIT}(?P<end> more|(?: to| of| per)? count)?){_UNIT}"
)
_WHOLE_CELL = re.compile(_BAND)
_BEFORE_AMOUNT = re.compile(rf"(?:^| ){_BAND}(?: (?:per|price|piece|of|'@'|'at'|'nur'|'only'))*\Z")
_AFTER_AMOUNT = re.compile(
    rf"(?:(?:per piece|'each'|'ea') )?(?:(?:'when' 'you'|per|'bei'|'if' 'you') )?{_BAND}\Z"
)


def least_quantity(mention: Mention, previous: Mention | None) -> Claim | None:
    """The quantity that a price starts at, where its row, its column or its own words give one."""
    last = previous.least if previous else None
    if not (own := _in_table(mention) or _in_words(mention)):
        # The same break without tax, or before a reduction.
        return last if previous and mention.context.preceded and previous.is_beside(mention) else None
    end, last_end = (_upper_end(own), _upper_end(last)) if last else (None, None)
    if last and end and last_end and end >= last_end:  # "up to 49" starts at 10 after "up to 9"
        return replace(own, value=last_end + 1 if end > last_end else last.value)
    return own


def _in_table(mention: Mention) -> Claim | None:
    if mention.element.closest("td"):
        for cell in filter(None, (row_title(mention.element), top_cell(mention.element))):
            text = text_prefix(cell, MAX_BAND_CHARS)
            if band := _read_band(_WHOLE_CELL, text):
                quantity, is_marked = band
                role = MARKED if is_marked or _is_called_quantity(cell) else None
                return Claim(quantity, TEXT, cell, text, role=role)
    return None


def _in_words(mention: Mention) -> Claim | None:
    context = mention.context
    if (band := _read_band(_WHOLE_CELL, context.below, needs_mark=True)) and _is_boxed_with_below(mention):
        return _marked(mention.cite(band[0], context.below))
    label = (context.before.strip() or context.above)[-MAX_BAND_CHARS:]
    if not context.preceded and (band := _read_band(_BEFORE_AMOUNT, label, needs_mark=True)):
        return _marked(mention.cite(band[0], label))
    if not context.followed and (band := _read_band(_AFTER_AMOUNT, context.after, needs_mark=True)):
        return _marked(mention.cite(band[0], context.after))
    if context.preceded and (band := _read_band(_BEFORE_AMOUNT, label, needs_mark=True)):
        return _marked(mention.cite(band[0], label))
    return None


def _is_boxed_with_below(mention: Mention) -> bool:
    """Whether one box holds an amount, the line below it, and nothing else."""
    both = squash(mention.amount.text + mention.context.below)
    boxes = mention.element.find_all(axis=Axis.ANCESTORS, limit=3)
    return any(squash(text_prefix(box, 2 * MAX_BAND_CHARS)) == both for box in boxes)


def _upper_end(least: Claim) -> int | None:
    """The end of a band that gives no start."""
    parts, counts = counting_parts(least.quote)
    return counts[0] if parts.startswith("to count") else None


def _marked(claim: Claim) -> Claim:
    return replace(claim, role=MARKED)


def _read_band(form: re.Pattern[str], text: str, *, needs_mark: bool = False) -> tuple[int, bool] | None:
    """The least quantity, and whether the text marks it as one."""
    if len(text) > MAX_BAND_CHARS or not any(map(str.isdecimal, text)):
        return None
    parts, counts = counting_parts(re.sub("[≥>]=?", " from ", text))
    found = form.search(parts) if form is _BEFORE_AMOUNT else form.fullmatch(parts)
    if not found or not SIGN_WORDS.isdisjoint(found[0].split("'")[1::2]):  # "200 Kč" counts nothing
        return None
    counts = counts[-found[0].count("count") :]
    is_marked = bool(found["start"] == "start" or found["first"] or found["end"])
    if counts != sorted(counts) or (needs_mark and not is_marked and not _counts_pieces(form, found[0])):
        return None
    return 1 if found["first"] else max(counts[0], 1), is_marked or "piece" in found[0]


def _counts_pieces(form: re.Pattern[str], parts: str) -> bool:
    """Before an amount, "10 pieces" is a break. After it, and after "per", it is what the amount buys."""
    return form is _BEFORE_AMOUNT and parts.strip().startswith("count piece")


def _is_called_quantity(cell: Element) -> bool:
    row = cell.closest("tr")
    titles = (top_cell(cell), row.find(axis=Axis.CHILDREN) if row else None)
    parts = (counting_parts(text_prefix(title, MAX_BAND_CHARS))[0].split() for title in titles if title)
    return any(not {"quantity", "piece", "start", "pack"}.isdisjoint(each) for each in parts)


def find_ladders(mentions: list[Mention]) -> list[Ladder]:
    """The columns in which a price falls as the quantity rises. A column of totals rises with it."""
    steps: dict[int, list[Mention]] = {}
    for each in sorted(mentions, key=lambda each: each.distance):
        is_price = each.role in (Role.TIER, Role.CURRENT, Role.NET, Role.GROSS, Role.REGULAR, Role.UNIT)
        if is_price and each.least and each.least.role == MARKED:
            steps.setdefault(each.least.value, []).append(each)
    columns = zip(*(steps[quantity] for quantity in sorted(steps)), strict=False)
    ladders = {tuple(each.value for each in column): list(column) for column in reversed(list(columns))}
    return [ladder for prices, ladder in reversed(ladders.items()) if _falls(ladder, len(set(prices)))]


def _falls(ladder: Ladder, different_prices: int) -> bool:
    if len(ladder) == 1:
        return ladder[0].role == Role.TIER
    return different_prices > 1 and all(first.value >= second.value for first, second in pairwise(ladder))
