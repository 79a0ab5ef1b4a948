"""Amounts as pages write them: any digits, any grouping, with a currency sign on either side."""

import re
from decimal import Decimal, InvalidOperation
from typing import NamedTuple

from sitefacts.values.currencies import SIGNS, currency_code, minor_digits

# Stands where a page sets the cents apart by type alone, as in 64<sup>99</sup>.
RAISED_CENTS = "\u2396"
MAX_DIGITS = 30

_SPACES = " \u00a0\u202f\u2009"
_NUMBER = re.compile(
    rf"""(?: (?<=[$£])\d+(?=\ \d{{3}}\ ?[a-z])  # "$64 100 pack"
         | \d{{1,3}} (?:[{_SPACES}'’`´]\d{{3}}(?![\d%]))+ | \d+ )
         (?: [.,٫٬，．]\d+ )*
         (?: [.,]?{RAISED_CENTS}\d\d | [.,]\ \d\d(?=\ ?(?:[€$£]|zł|Kč|TL|kr|lei|$))
           | [.,][-–—]{{1,2}}(?!\d) )?""",
    re.VERBOSE,
)
_SEPARATORS = str.maketrans(
    {"٫": RAISED_CENTS, "٬": None, "，": ",", "．": "."} | dict.fromkeys(_SPACES + "'’`´-–—")
)
_CENTS_AFTER_SIGN = re.compile(r"(?:\s?€|€ )(\d\d)(?![.,]?\d|\s?[%€])(?<! \d\d(?=\s?[^\W\d]))")
_MYRIADS = re.compile(r"\s?[万萬만](?:\s?(\d[\d,]{0,4})(?![\d,])(?=\s?[円元원]))?")
_SCALES = {"rb": 3, "ribu": 3, "nghìn": 3, "тыс": 3, "lakh": 5, "jt": 6, "juta": 6, "triệu": 6, "млн": 6}
_SCALE = re.compile(rf" ?({'|'.join(_SCALES)})\b\.?")
_PENCE = re.compile(r"\d{1,2}p\b")
_MACHINE_NUMBER = re.compile(r"\d{1,15}(\.\d{1,30})?")
_SYMBOLS = "$＄€£￡¥￥₩￦₹₨₽₴₸₺₪฿₫₱৳₦₵₡₲₾₼֏﷼\u20c1"
_LETTER = "[A-Za-zÀ-ÖØ-öø-ɏА-яЁёא-תء-ی]"  # of the alphabets that put spaces between words
_SIGN = rf"""(?:{_LETTER}{{1,3}})?[{_SYMBOLS}](?:US|CA|AU)? | [円元원] | [رد]\.\w | ج\.م | б\.р | ש["״]ח
    | S/ | :- | रुपये | रु | บาท | {_LETTER}{{1,7}}"""
_SIGN_AFTER = re.compile(rf"([\s\u2063]{{0,2}})({_SIGN})(?!(?<={_LETTER}){_LETTER})", re.VERBOSE)
_SIGN_BEFORE = re.compile(
    rf"(?:(?<!{_LETTER})|(?!{_LETTER}))({_SIGN})[.:]?[\s\u2063]{{0,2}}[.,]?\Z", re.VERBOSE
)
_ONLY_BEFORE = {"R", "RM", "Rp", "S/", "SR"}
_ONLY_AFTER = {"р", "đ", "円", "元", "원", ":-", "kn", "Kn", "din"}

# From the Unicode CLDR, which a test compares them with. Loading it takes as long as reading ten pages.
_COMMA_LANGUAGES = frozenset(
    """af az be bg br bs ca cs da de el eo es et eu fi fo fr fy gl hr hu hy id is it ka kk kl ku ky lb lt lv
    mk nb nl nn no pl pt rm ro ru rw sk sl sq sr sv tg tk tr tt uk uz vi""".split()  # noqa: SIM905
)
_POINT_LANGUAGES = frozenset(
    """am ar bn cy en fa fil ga gu ha he hi ig ja km kn ko ml mn mr ms mt my ne pa si so sw ta te th ur yo
    zh zu""".split()  # noqa: SIM905
)
_REGIONS_THAT_DIFFER = {
    "ar": "dz lb ly ma mr tn",
    "de": "ch li",
    "en": "at be cz de dk ee es fi fr ge hu id it lt lv nl no pl pt ro se si sk ua za",
    "es": "419 br bz cu do gt hn mx ni pa pe pr sv us",
    "fr": "rw",
    "it": "ch",
    "ms": "bn id",
    "sw": "cd",
}


class Amount(NamedTuple):
    """A number in a text. `start`, `end` and `text` take in its currency sign."""

    value: Decimal
    start: int
    end: int
    text: str
    sign: str | None
    # The other reading of a number such as 1.299, where neither locale nor currency settles it.
    alternative: Decimal | None = None

    @property
    def currencies(self) -> tuple[str, ...]:
        """Every currency that the sign can mean."""
        return SIGNS[self.sign] if self.sign else ()


def find_amounts(text: str, locale: str | None = None, currency: str | None = None) -> list[Amount]:
    """Every whole number in the text, with or without a currency sign: 89.00 is not found in 189.00."""
    amounts = []
    taken = 0
    for number in _NUMBER.finditer(text):
        if number.start() >= taken and (amount := _amount_at(text, number, taken, locale, currency)):
            amounts.append(amount)
            taken = amount.end
    return amounts


def read_machine_amount(text: str) -> Decimal | None:
    """An amount in the form that markup is meant to use: digits and at most one decimal point."""
    return Decimal(text) if _MACHINE_NUMBER.fullmatch(text) else None


def same_amount(first: object, second: object) -> bool:
    """Equality by value, so "89.0" equals "89.00". What is not a number equals only itself."""
    try:
        return first == second or Decimal(str(first)) == Decimal(str(second))
    except InvalidOperation:
        return False


def format_amount(value: Decimal) -> str:
    """A decimal string, never in exponent form."""
    return f"{value:f}"


def decimal_mark(locale: str | None) -> str | None:
    """The locale's decimal separator, or None for an unknown locale."""
    language, *rest = (locale or "").lower().replace("_", "-").split("-")
    if language not in _COMMA_LANGUAGES and language not in _POINT_LANGUAGES:
        return None
    differs = not set(rest).isdisjoint(_REGIONS_THAT_DIFFER.get(language, "").split())
    return "," if (language in _COMMA_LANGUAGES) != differs else "."


def _amount_at(
    text: str, number: re.Match[str], taken: int, locale: str | None, currency: str | None
) -> Amount | None:
    start, end = number.span()
    digits = number[0]
    if start > taken and text[start - 1] in ".," and _opens_fraction(text, start - 1) and digits.isdecimal():
        digits, start = f"0.{digits}", start - 1
    myriads = _MYRIADS.match(text, end)
    scale = _SCALE.match(text, end)
    end = myriads.end() if myriads else scale.end() if scale else end
    sign: str | None
    if before := _sign_before(text, start, taken):
        sign, start = before
    elif digits.replace(".", "").replace(" ", "").isdecimal() and (
        cents := _CENTS_AFTER_SIGN.match(text, end)
    ):
        sign, end, digits = "€", cents.end(), digits + RAISED_CENTS + cents[1]
    else:
        sign, end = _sign_after(text, end, digits) or (None, end)
    if not sign and _is_pence(text, number, locale, currency):
        return Amount(Decimal(digits).scaleb(-2), start, end + 1, text[start : end + 1], "£")
    readings = _readings(digits, locale, currency_code(sign) or currency)
    if not readings:
        return None
    if myriads:
        readings = [readings[0] * 10_000 + int((myriads[1] or "0").replace(",", ""))]
    elif scale:
        readings = [Decimal(int(min(readings).scaleb(_SCALES[scale[1]])))]
    return Amount(readings[0], start, end, text[start:end], sign, *readings[1:])


def _is_pence(text: str, number: re.Match[str], locale: str | None, currency: str | None) -> bool:
    is_british = currency == "GBP" or (locale or "").upper().endswith("GB")
    return is_british and _PENCE.match(text, number.start()) is not None


def _opens_fraction(text: str, at: int) -> bool:
    """Whether a separator starts a number, as in $.75, and does not end a word, as in Rs.75."""
    lead = text[max(at - 2, 0) : at].rstrip(".")[-1:]
    return at == 0 or (bool(lead) and lead in _SYMBOLS) or text[at - 1].isspace()


def _sign_before(text: str, start: int, taken: int) -> tuple[str, int] | None:
    found = _SIGN_BEFORE.search(text, max(taken, start - 9), start)
    if not found:
        return None
    sign = found[1] if found[1] in SIGNS else found[1][-1]
    if sign not in SIGNS or sign in _ONLY_AFTER or (sign != found[1] and sign not in _SYMBOLS):
        return None
    if "\n" in found[0] and text[found.start() - 1 : found.start()] not in ("", "\n"):
        return None
    return sign, found.end(1) - len(sign)


def _sign_after(text: str, end: int, digits: str) -> tuple[str, int] | None:
    found = _SIGN_AFTER.match(text, end)
    if not found:
        return None
    sign, stop = found[2], found.end()
    if (
        sign not in SIGNS
        or sign in _ONLY_BEFORE
        or ("\n" in found[1] and text[stop : stop + 1].strip(" *\n"))
    ):
        return None
    return None if _leads_next_number(text, found, digits) else (sign, stop)


def _leads_next_number(text: str, sign: re.Match[str], digits: str) -> bool:
    """In "Pack of 10 £4.20" the sign is the second number's; in "80 € 64 €" it is the first's."""
    gap = text[sign.end() : sign.end() + 1].isspace()
    following = _NUMBER.match(text, sign.end() + gap)
    if not following or sign[2] in _ONLY_AFTER:
        return False
    own = _SIGN_AFTER.match(text, following.end())
    if own and own[2] == sign[2] and not text[own.end() : own.end() + 1].isdecimal():
        return False
    if "\n" in sign[1] or (sign[1] and not gap):
        return True
    same_line = text[sign.end()] != "\n"
    return same_line and digits.isdecimal() and not following[0].isdecimal()


def _readings(digits: str, locale: str | None, currency: str | None) -> list[Decimal]:
    """What a number can mean, the likeliest first. Dates and version numbers mean nothing."""
    if len(digits) > MAX_DIGITS:
        return []
    if digits.isdecimal():
        return [Decimal(digits)]
    plain = digits.translate(_SEPARATORS).rstrip(".,")
    whole, raised, cents = plain.partition(RAISED_CENTS)
    if raised:
        return [Decimal(re.sub(r"\D", "", whole) + "." + re.sub(r"\D", "", cents))]
    *groups, last = re.split("[.,]", plain)
    marks = re.findall("[.,]", plain)
    if not marks:
        return [Decimal(last)]
    grouped, fractional = Decimal("".join(groups) + last), Decimal("".join(groups) + "." + last)
    if len(marks) > 1:
        if any(len(group) not in (2, 3) for group in groups[1:]) or len(groups[-1]) != 3:
            return [grouped] if len(last) == 3 and {len(group) for group in groups[1:]} == {2} else []
        return [grouped if len(last) == 3 and marks[-1] == marks[0] else fractional]
    if len(last) != 3 or len(groups[0]) > 3 or int(groups[0]) == 0:
        return [fractional]
    if not digits[-1].isdecimal():
        return [grouped]
    return _three_digit_readings(grouped, fractional, marks[0], locale, currency)


def _three_digit_readings(
    grouped: Decimal, fractional: Decimal, mark: str, locale: str | None, currency: str | None
) -> list[Decimal]:
    """1.299 and 1,299 are thousands in one place and fractions in another."""
    digits = minor_digits(currency) if currency else 2
    local = decimal_mark(locale) if locale else None
    if digits == 0:
        return [grouped]
    if digits == 3:
        return [fractional] if mark in (local, ".") else [fractional, grouped]
    if local is None:
        return [grouped, fractional]
    # Pages often declare a language whose separators they do not use.
    return [fractional, grouped] if mark == local else [grouped]
