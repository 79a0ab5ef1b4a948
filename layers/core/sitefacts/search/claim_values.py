"""Whether a quote has each number, date and code of a claim. They are compared by value, not by spelling."""

import re
from decimal import Decimal

from sitefacts.documents.markdown import plain_text
from sitefacts.search.codes import plain_characters, written_codes
from sitefacts.values.dates import DateParts, split_dates
from sitefacts.values.money import Amount, find_amounts
from sitefacts.values.number_words import as_digits

# The other compounds are quantities, such as 30-day, 5th, 40mm, 2x3 and 10-20.
_IDENTIFIER = re.compile(r"^[A-Za-z]|_|[A-WYZa-wyz]-?\d|^\d{3,}[A-Z]|^\d+-[A-Z]+$|\d\.\d{1,2}\.\d")
_WORDS_THEN_QUANTITY = re.compile(r"[a-z-]{4,}-\d.*|\d[\d.]*-[a-z]{2,}-\d.*")  # under-18, 5-to-10
_IDLE_MARKS = re.compile(r"(?<=[^\W\d])[²³]|\bv(?=\d+\.\d)")  # the ² of m², and the v of v2.1


def has_values_of(claim: str, quote: str) -> bool:
    """It does not look at units, nor at which number belongs to what."""
    claim, quote = _plain(claim), _plain(quote)
    claimed_dates, claim = split_dates(claim)
    quoted_dates, quote = split_dates(quote)
    if not all(any(_is_date_in(each, quoted) for quoted in quoted_dates) for each in claimed_dates):
        return False
    quoted_codes = _identifiers(quote)
    for code in _identifiers(claim):
        if code not in quoted_codes and not _spellings(code).search(quote):
            return False
        claim = _spellings(code).sub(" ", claim)
    for code in quoted_codes:
        claim = _spellings(code).sub(" ", claim)
        if code[0].isalpha():  # the 22 of V-22 is no number, while the 230 of 230V is one
            quote = _spellings(code).sub(" ", quote)
    years = {Decimal(each.year) for readings in quoted_dates for each in readings if each.year}
    quoted = find_amounts(as_digits(quote, with_one=True))
    return all(
        amount.value in years or any(_is_same(amount, other) for other in quoted)
        for amount in find_amounts(as_digits(claim, with_one=False))
    )


def _plain(markdown: str) -> str:
    return plain_characters(_IDLE_MARKS.sub("", " ".join(plain_text(markdown).split())))


def _is_date_in(claimed: list[DateParts], quoted: list[DateParts]) -> bool:
    """A claim may leave out a date's day or year, but may add none."""
    return any(
        all(part in (None, other) for part, other in zip(one, whole, strict=True))
        for one in claimed
        for whole in quoted
    )


def _identifiers(text: str) -> list[str]:
    """The longest first, since one may hold another."""
    parts = {part for code in written_codes(text) for part in re.split("[/:]", code) if written_codes(part)}
    codes = (part for part in parts if _IDENTIFIER.search(part) and not _WORDS_THEN_QUANTITY.fullmatch(part))
    return sorted(codes, key=lambda code: (-len(code), code))


def _spellings(code: str) -> re.Pattern[str]:
    """V-22 is also v22 and V 22, but is not in V-220 or V-22-B."""
    parts = re.split(r"(?<=[A-Za-z])-?(?=\d)|(?<=\d)-?(?=[A-Za-z])", code)
    spelling = "[- ]?".join(map(re.escape, parts))
    return re.compile(rf"(?<!\w)(?<!\w[-.]){spelling}(?!\w|\.\d|-(?-i:(?![a-z]{{3}}))\w)", re.I | re.ASCII)


def _is_same(claimed: Amount, quoted: Amount) -> bool:
    if claimed.currencies and quoted.currencies and set(claimed.currencies).isdisjoint(quoted.currencies):
        return False
    return not _readings(claimed).isdisjoint(_readings(quoted))


def _readings(amount: Amount) -> set[Decimal]:
    return set(amount.readings(locale_is_sure=False) or [amount.value])
