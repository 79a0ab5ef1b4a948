"""Reading one cell: an amount by its column's decimal mark, a count, a wait, or whether it is in stock."""

import re
from collections.abc import Iterable
from decimal import Decimal
from functools import lru_cache
from typing import Any, NamedTuple

from sitefacts.extraction.product.basis_words import count_priced, counting_parts
from sitefacts.extraction.product.price_words import ON_REQUEST, UNITS
from sitefacts.extraction.product.shop_words import ANSWERS, STOCK
from sitefacts.extraction.product.supply import read_wait
from sitefacts.extraction.product.values import read_availability
from sitefacts.lists.tables import words
from sitefacts.lists.tables.headings import meaning_of, tax_in, whole_number
from sitefacts.lists.tables.rows import Derived, text_of
from sitefacts.values.lexicon import words_of, words_of_name
from sitefacts.values.money import RANGE_LINK, Amount, find_amounts

MAX_AMOUNT_CHARS = 60
LOCALE_OF_MARK = {".": "en", ",": "de"}

_LARGEST_AMOUNT = 10**12  # above it, a number is a code
_EXACT_DIGITS = 15  # of a float
_PLAIN_AMOUNT = re.compile(r"[0-9]{1,12}(?:[.,][0-9]{1,2})?")
_SHOWS_DECIMAL_MARK = re.compile(
    r"\d([.,])(?:\d\d?|\d{4,})(?![\d.,])|(?:(?<![\d.,])0|\d{4}|\d[.,' ]\d{3}(?![.,]\d{3}(?!\d)))([.,])\d"
)
_EXPONENT = re.compile(r"[0-9](?:[.,][0-9]{1,15})?[eE][+-][0-9]{1,2}")
_PENCE = re.compile(r"[0-9]{1,2}(?:\.[0-9]{1,2})?p")
_DIGIT = re.compile(r"\d")
_GROUPED_TWICE = re.compile(r"\d([.,])\d{3}\1\d{3}(?!\d)")
_DATE = re.compile(r"\d+[./-]\d\d?[./-]\d\d(?:\d\d)?(?!\d)")
_COUNT = re.compile(r"(\d{1,3}(?:[.,' \u00a0]\d{3})+|\d{1,12})(?:[.,]0{1,2}|[.,]0{4,})?(?: ?([^\W\d_]+)\.?)?")
_BLANKS = frozenset({"", "na", "null", "none", "nan"})
_PIECES_BY_LETTER = {"c": 100, "h": 100, "m": 1000, "%": 100, "‰": 1000, "%0": 1000, "%o": 1000}


class Price(NamedTuple):
    """What a cell in a column of prices says."""

    kind: str  # amount, range, on_request, sold_out, blank or unclear
    values: tuple[Decimal, ...] = ()  # the amount, the ends of a range, or the readings of an unclear one
    sign: str | None = None
    tax: str | None = None
    per: int | None = None
    unit: str | None = None


BLANK = Price("blank")


def decimal_mark_of(cells: Iterable[Any]) -> set[str]:
    """The decimal marks that a column's texts give away, as 12,50 and 0.125 do and 1.299 does not."""
    marks = set()
    for text in {cell for cell in cells if isinstance(cell, str) and len(cell) <= MAX_AMOUNT_CHARS}:
        if grouped := _GROUPED_TWICE.search(text):
            marks.add("," if grouped[1] == "." else ".")
        elif (found := _SHOWS_DECIMAL_MARK.search(text)) and not _DATE.search(text):
            marks.add(found[1] or found[2])
    return marks


def read_price(cell: Any, mark: str | None = None, currency: str | None = None) -> Price:
    """Zero is a placeholder, never a price. Without a `mark`, 1.299 is unclear."""
    if isinstance(cell, str):
        if _PLAIN_AMOUNT.fullmatch(cell):
            return _of_number(Decimal(cell.replace(",", ".")))
        if _PENCE.fullmatch(cell):
            return _of_number(Decimal(cell[:-1]).scaleb(-2))._replace(sign="£")
        if _EXPONENT.fullmatch(cell):
            return read_price(float(cell.replace(",", ".")))
        return _read_words(cell, mark, currency)
    if isinstance(cell, Derived):
        return read_price(cell.value, mark, currency)._replace(sign=cell.sign)
    if cell is None:
        return BLANK
    if isinstance(cell, bool) or not isinstance(cell, int | float | Decimal):
        return Price("unclear")
    if not -_LARGEST_AMOUNT < cell < _LARGEST_AMOUNT:
        return Price("unclear")
    is_exact = isinstance(cell, Decimal) and len(cell.as_tuple().digits) <= _EXACT_DIGITS
    number = Decimal(cell if is_exact else text_of(float(cell)))
    return _of_number(number.quantize(Decimal("0.01")) if number.as_tuple().exponent == -1 else number)


def powers_for(cell: Any, powers: tuple[int, ...]) -> tuple[int, ...]:
    """The readings of a cell under a heading with a scale.

    A workbook's format can show 12,500 as 12.5 under "£000", so there the number may be whole already.
    """
    may_be_whole = isinstance(cell, float | Derived)
    return tuple(dict.fromkeys((*powers, 0))) if may_be_whole else powers


def _of_number(number: Decimal) -> Price:
    if not number:
        return BLANK
    is_sound = 1 / _LARGEST_AMOUNT < number < _LARGEST_AMOUNT
    return Price("amount", (number,)) if is_sound else Price("unclear")


def _read_words(text: str, mark: str | None, currency: str | None) -> Price:
    if len(text) > MAX_AMOUNT_CHARS:
        return Price("unclear")
    amounts = find_amounts(text, LOCALE_OF_MARK.get(mark or ""), currency)
    if not amounts:
        return _read_phrase(text)
    first = amounts[0]
    readings = [_readings(amount, mark) for amount in amounts]
    unclear = Price("unclear", tuple(value for each in readings for value in each if value > 0), first.sign)
    if len(readings[0]) != 1 or first.value < 0 or first.power or text[: first.start].strip(" *"):
        return unclear
    if len(amounts) == 2 and RANGE_LINK.fullmatch(text, first.end, amounts[1].start):
        is_range = len(readings[1]) == 1 and 0 < first.value < amounts[1].value
        is_whole = not text[amounts[1].end :].strip()
        sign = first.sign or amounts[1].sign
        return Price("range", unclear.values, sign) if is_range and is_whole else unclear
    price = _of_number(first.value)._replace(sign=first.sign)
    if not (rest := text[first.end :].strip(" *†.")) or price.kind != "amount":
        return price
    said = meaning_of(f"price {rest}").pricing
    is_understood = said.is_named and said.role in ("plain", "measure", "pack") and not said.unknown
    is_bare_measure = said.unit and not re.match(r"/|[^\W\d]+ ", rest)  # "5 kg" is no price
    if not is_understood or said.number or said.quantity or said.sign or is_bare_measure:
        return unclear
    unit = said.unit or next((word for word in words_of(rest) if UNITS.labels(word)), None)
    return price._replace(tax=tax_in(rest)[0], per=said.per, unit=unit)


def _readings(amount: Amount, mark: str | None) -> list[Decimal]:
    return amount.readings(locale_is_sure=mark is not None)


def _read_phrase(text: str) -> Price:
    if ON_REQUEST.labels(text) or words.ASK.labels(text):
        return Price("on_request")
    if read_stock_state(text) in ("out_of_stock", "discontinued"):
        return Price("sold_out")
    return BLANK if is_blank(text) else Price("unclear")


def is_blank(text: str) -> bool:
    """Whether a cell only says that it has no value, as "-" and "n/a" do."""
    return not text.startswith("#") and re.sub(r"[\W_]", "", text).lower() in _BLANKS


def is_amount(cell: Any) -> bool:
    """Whether a cell could be a price, whatever its decimal mark."""
    if isinstance(cell, str):
        return bool(_PLAIN_AMOUNT.fullmatch(cell)) or (
            _DIGIT.search(cell) is not None and read_price(cell, ".").kind in ("amount", "range", "blank")
        )
    return isinstance(cell, int | float | Decimal | Derived) and not isinstance(cell, bool)


def is_money(cell: Any) -> bool:
    """Whether a cell is an amount with a currency sign or a fraction, which a count or a code has not."""
    if isinstance(cell, str) and (cell.isdecimal() or not _DIGIT.search(cell)):
        return False
    price = read_price(cell, ".")
    return price.kind in ("amount", "blank") and bool(price.sign or re.search(r"[.,]\d", text_of(cell)))


def read_count(cell: Any) -> int | None:
    """A whole number of pieces. ">100" and "2.5 kg" state none."""
    if not isinstance(cell, str):
        text = text_of(cell).removesuffix(".0")
        return int(text) if text.isdecimal() and int(text) < _LARGEST_AMOUNT else None
    found = _COUNT.fullmatch(cell)
    if not found or (found[2] and UNITS.labels(found[2]) == ["measure"]):
        return None
    return whole_number(found[1])


def read_price_unit(cell: Any) -> tuple[int | None, str | None] | None:
    """How many pieces a price buys, or else its measure, from "100", "C", "per 100" or "kg"."""
    text = text_of(cell)
    if (count := read_count(cell)) is not None:
        return (count, None) if count else None
    if text != "m" and (pieces := _PIECES_BY_LETTER.get(text.lower())):
        return pieces, None
    if pieces := pieces_of_unit(text):
        return pieces, None
    return (None, text) if UNITS.labels(text) or text in ("E", "PCE", "C62") else None


@lru_cache(maxsize=1024)
def pieces_of_unit(text: str) -> int | None:
    """The count in a unit such as "box of 50", "per 100" or "100 pcs"."""
    if len(re.findall(r"\d+(?:[.,]\d+)*", text)) > 1 or "measure" in UNITS.labels(text):
        return None
    return (count_priced(f"per {text}") or None) if _is_all_counting(text) else None


def _is_all_counting(text: str) -> bool:
    """A word that we do not know may be a measure, as in "25 gal"."""
    unknown = [part.strip("'") for part in counting_parts(text)[0].split() if part.startswith("'")]
    return all(map(UNITS.labels, unknown))


def read_tax(cell: Any) -> str | None:
    """From a column that is headed with the tax's name: "ex", "included" or "zzgl."."""
    text = text_of(cell)
    return tax_in(f"vat {text}")[0] or tax_in(f"{text} vat")[0]


def read_days(cell: Any, heading: str) -> int | None:
    """The longest wait that a cell states. A bare number is in its heading's unit, by default days."""
    text = text_of(cell)
    if re.fullmatch(r"[\d\s–-]+", text) and not _DATE.search(text):
        units = [word for word in words_of_name(heading) if read_wait(f"lead time 1 {word}")]
        text += f" {units[0] if units else 'days'}"
    return read_wait(f"lead time {text}")


def read_flag(cell: Any) -> bool | None:
    word = text_of(cell).lower()
    if word in ("1", "y", "j", "0", "n"):
        return word not in ("0", "n")
    answers = ANSWERS.labels(word) if len(word.split()) == 1 else []
    return answers == ["yes"] if answers else None


def read_stock_state(text: str) -> str | None:
    if state := read_availability(text):
        return state
    labels = set(STOCK.labels(text)) - {"item"}
    if labels in ({"available"}, {"unavailable"}):
        return "in_stock" if labels == {"available"} else "out_of_stock"
    states = ("in_stock", "out_of_stock", "preorder", "backorder", "discontinued")
    return next((state for state in states if labels == {state}), None)


def is_code(cell: Any) -> bool:
    """Whether a cell looks like an article number, and not like a name or an amount."""
    text = text_of(cell)
    if not isinstance(cell, str):
        return text.isdecimal()
    has_digit = any(map(str.isdecimal, text))
    is_one_word = " " not in text and (has_digit or (text.isupper() and text.isascii()))
    return len(text) <= 40 and (is_one_word or (has_digit and not re.search(r"[^\W\d_]{4}", text)))


def is_wordy(cell: Any) -> bool:
    return isinstance(cell, str) and not is_code(cell) and any(map(str.isalpha, cell)) and "://" not in cell
