"""What a run of digits and separators means, by the locale and the currency."""

import re
from decimal import Decimal

from sitefacts.values.currencies import minor_digits

# Stands where a page sets the cents apart by type alone, as in 64<sup>99</sup>.
RAISED_CENTS = "\u2396"
MAX_DIGITS = 30

_SPACES = " \u00a0\u202f\u2009"
NUMBER = re.compile(
    rf"""\d  # apart from the rest, so that the search skips to it
         (?: (?<=[$£]\d)\d*(?=\ \d{{3}}\ ?[a-z])  # "$64 100 pack"
           | \d{{0,2}} (?:[{_SPACES}'’`´]\d{{3}}(?![\d%]))+ | \d* )
         (?: [.,٫٬，．]\d+ )*
         (?: [.,]?{RAISED_CENTS}\d\d | [.,]\ \d\d(?=\ ?(?:[€$£]|zł|Kč|TL|kr|lei|$))
           | [.,][-–—]{{1,2}}(?!\d) )?""",
    re.VERBOSE,
)
_SEPARATORS = str.maketrans(
    {"٫": RAISED_CENTS, "٬": None, "，": ",", "．": "."} | dict.fromkeys(_SPACES + "'’`´-–—")
)
_MACHINE_NUMBER = re.compile(r"\d{1,15}(\.\d{1,30})?")
_THOUSANDS_OR_FRACTION = re.compile(r"[1-9]\d{0,2}\.\d{3}")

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


def read_machine_amount(text: str) -> Decimal | None:
    """An amount in the form that markup is meant to use: digits and at most one decimal point."""
    return Decimal(text) if _MACHINE_NUMBER.fullmatch(text) else None


def read_as_thousands(text: str) -> Decimal | None:
    """The other meaning of 1.299 in markup, where sites often copy the displayed form."""
    return Decimal(text.replace(".", "")) if _THOUSANDS_OR_FRACTION.fullmatch(text) else None


def decimal_mark(locale: str | None) -> str | None:
    """The locale's decimal separator, or None for an unknown locale."""
    language, *rest = (locale or "").lower().replace("_", "-").split("-")
    if language not in _COMMA_LANGUAGES and language not in _POINT_LANGUAGES:
        return None
    differs = not set(rest).isdisjoint(_REGIONS_THAT_DIFFER.get(language, "").split())
    return "," if (language in _COMMA_LANGUAGES) != differs else "."


def read_digits(digits: str, locale: str | None, currency: str | None) -> list[Decimal]:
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
