"""Dates as pages write them."""

import re
from contextlib import suppress
from datetime import date, datetime
from functools import cache, lru_cache
from typing import NamedTuple

_YEAR_FIRST = r"(?<!\d)(\d{4})(?:[-/.]|\s?[年년]\s?)(\d\d?)(?:[-/.]|\s?[月월]\s?)(\d\d?)(?!\d)"
_YEAR_LAST = r"(?<![\d.])(\d\d?)([-/]|\. ?)(\d\d?)\2(\d{4})(?!\d)"
_DAY_FIRST = (
    r"(?<!\d)(\d\d?)(?:st|nd|rd|th|er|[.º])?[ -](?:of |de )?([^\W\d]{3,12})\.?,?[ -](?:del? )?(\d{4})(?!\d)"
)
_MONTH_FIRST = r"\b([^\W\d]{3,12})\.? (\d\d?)(?:st|nd|rd|th)?,? (\d{4})(?!\d)"
_MOMENT = r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d)"
_AROUND_MONTH = re.compile(
    r"(?:(?<![\w.,])(?P<day>\d\d?)(?:st|nd|rd|th|er|[.º])?[ -](?:of |de )?)?\b(?P<month>[^\W\d]{3,12})\b"
    r"(?(day)|(?:\.? (?P<later_day>\d\d?)(?:st|nd|rd|th)?(?!\w|[.,:]\d))?)"
    r"(?:\.?,?[ -](?:del? |of )?(?P<year>\d{4})(?!\d))?"
)
_COMMON_LANGUAGES = "da de es fr it nb nl pl pt ru sv tr en"


class DateParts(NamedTuple):
    year: int | None
    month: int
    day: int | None


def split_dates(text: str) -> tuple[list[list[DateParts]], str]:
    """The readings of each date in a text of unknown language, and the text without those dates.

    A date may lack its year or its day, as "5 March" and "in March" do.
    """
    dates: list[list[DateParts]] = []

    def numeric(found: re.Match[str]) -> str:
        readings = find_dates(found[0], None, None)
        dates.extend([DateParts(*map(int, each.split("-"))) for each in one] for one in readings)
        return " " if readings else found[0]

    for pattern in (_YEAR_FIRST, _YEAR_LAST):
        text = re.sub(pattern, numeric, text)
    at = 0
    while found := _AROUND_MONTH.search(text, at):
        day, year = found["day"] or found["later_day"], found["year"]
        if month := _month_named(found, bool(day), bool(year)):
            dates.append([DateParts(int(year) if year else None, month, int(day) if day else None)])
            text, at = f"{text[: found.start()]} {text[found.end() :]}", found.start()
        else:
            at = found.end("month")  # the number after it may be the next word's day
    return dates, text


def _month_named(found: re.Match[str], has_day: bool, has_year: bool) -> int | None:
    """The less there is of a date, the more the word must look like a month: "5 may be sent" has none."""
    word = found["month"]
    if has_day and has_year:
        return _common_months().get(word.casefold())
    if not (has_day or has_year):
        is_name = word.istitle() and found.string[: found.start()].rstrip()[-1:].isalpha()
        return _months("en").get(word.casefold()) if is_name and (len(word) > 3 or word == "May") else None
    if word.casefold() in _months("en"):
        return _months("en")[word.casefold()] if word[0].isupper() else None
    return _common_months().get(word.casefold()) if len(word) > 3 else None


@cache
def _common_months() -> dict[str, int]:
    return {name: month for tag in _COMMON_LANGUAGES.split() for name, month in _months(tag).items()}


def find_dates(text: str, locale: str | None, language: str | None) -> list[list[str]]:
    """Each date with its possible readings: 01/02/2026 has two, unless a declared `locale` settles it."""
    months = _months(locale or language)
    found: list[list[tuple[str, str | int, str]]] = [[date] for date in re.findall(_YEAR_FIRST, text)]
    found += [[(y, months.get(m.casefold(), 0), d)] for d, m, y in re.findall(_DAY_FIRST, text)]
    found += [[(y, months.get(m.casefold(), 0), d)] for m, d, y in re.findall(_MONTH_FIRST, text)]
    dates = [_real_dates(readings) for readings in found]
    for first, separator, second, year in re.findall(_YEAR_LAST, text):
        readings = _real_dates([(year, second, first), (year, first, second)])
        if len(readings) == 2 and (order := _order(separator, locale, language)) is not None:
            readings = [readings[order]]
        dates.append(readings)
    return [readings for readings in dates if readings]


def find_moments(text: str) -> list[list[str]]:
    """Times that state their offset. One that does not could be any of 24, so it is not read."""
    moments = []
    for written in re.findall(_MOMENT, text):
        with suppress(ValueError):
            moments.append([datetime.fromisoformat(written).isoformat()])
    return moments


def _real_dates(readings: list[tuple[str, str | int, str]]) -> list[str]:
    dates = []
    for reading in readings:
        with suppress(ValueError):
            dates.append(date(*map(int, reading)).isoformat())
    return list(dict.fromkeys(dates))


def _order(separator: str, locale: str | None, language: str | None) -> int | None:
    """0 if the day comes first, 1 if the month does."""
    if separator.startswith("."):
        return 0
    # Site builders declare en or en-US whatever the country, so a page's own word for it settles nothing.
    declared = None if (language or "en").lower() in ("en", "en-us") else language
    return _month_first(locale or declared)


@lru_cache(maxsize=64)
def _month_first(tag: str | None) -> int | None:
    from babel import Locale, UnknownLocaleError

    try:
        pattern = Locale.parse((tag or "").replace("-", "_")).date_formats["short"].pattern
    except (ValueError, UnknownLocaleError):
        return None
    return None if pattern.startswith("y") else int(pattern.startswith("M"))


@lru_cache(maxsize=64)
def _months(tag: str | None) -> dict[str, int]:
    from babel import Locale, UnknownLocaleError

    months = {"sept": 9}
    for language in ("en", re.split("[-_]", tag or "en")[0]):
        with suppress(ValueError, UnknownLocaleError):
            for widths in Locale.parse(language).months.values():
                for width in ("wide", "abbreviated"):
                    months |= {name.casefold().rstrip("."): number for number, name in widths[width].items()}
    return months
