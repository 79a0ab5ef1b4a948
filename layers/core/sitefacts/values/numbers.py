"""Numbers as prose writes them: with a scale word, a fraction or a minus, or as the ends of a range."""

import re
import unicodedata
from decimal import Decimal
from typing import NamedTuple

from sitefacts.values.currencies import SIGNS
from sitefacts.values.money import Amount, find_amounts

_SCALE_WORDS = {
    3: "k thousand thousands tsd tausend mil mille mila duizend tusen tusind tys tis тыс тысяч тысячи тис "
    "rb ribu nghìn ألف हज़ार हजार 千 천",
    4: "万 萬 만",
    5: "lakh lakhs lac lacs lpa लाख",
    6: "million millions millionen mio mill mn mln millón millones milhão milhões milione milioni miljoen "
    "miljon miljoner millioner milion miliony milionów milionů milyon млн миллион миллиона миллионов jt juta "
    "triệu مليون 百万 百萬 백만",
    7: "crore crores करोड़",
    8: "億 亿 억",
    9: "billion billions bn bln mrd mld md mds mdr milliard milliards milliarde milliarden miliardo miliardi "
    "miljard miljarder miliard bilhão bilhões milyar miliar млрд миллиард миллиарда миллиардов tỷ مليار",
    12: "trillion trillions tn trn billionen billón billones трлн 兆",
}
_POWERS = {word: power for power, words in _SCALE_WORDS.items() for word in words.split()}
# These are scales only in money: 5m is a length, and 2T a weight.
_POWERS_IN_MONEY = {"l": 5, "m": 6, "mm": 6, "cr": 7, "b": 9, "t": 12, "kpa": 3}
_IN_MONEY_WHEN_SPACED = {"m", "b", "cr"}
_NOTES = {"pa", "ph", "pd", "pw", "pm", "pcm", "pp", "per", "ea", "inc", "ex", "off", "vat", "ht", "ttc"}
_LONG_SCALE = ("de", "fr", "da", "nb", "no")  # where a billion is a million millions

_WORD = re.compile(r"([ \u2063]?)(百[万萬]|백만|[千万萬億亿兆천만억]|[A-Za-zÀ-ɏЀ-ӿء-يऀ-ॣḀ-ỿ]+(?![²³]))\.?")
_SIGN = re.compile(r" ?(?:de |d['’])?([^\s\d.,;/)]{1,4})")
_FRACTION = re.compile(" ?([¼-¾⅐-⅞])")
_RANGE_LINK = re.compile(r"(?i) ?([-–—~〜]|to|bis|à|a) ?")
_PENSION_PLAN = re.compile(r"(?i)401 ?\(?k|403 ?\(?b")


class Number(NamedTuple):
    amount: Amount
    readings: list[Decimal]  # several where it is ambiguous, and none where it cannot be read
    end: int  # after its scale word
    is_money: bool
    scale: int = 1


def find_numbers(
    text: str, locale: str | None, currency: str | None, *, locale_is_sure: bool
) -> list[Number]:
    numbers: list[Number] = []
    for amount in find_amounts(text, locale, currency):
        number = _read(text, amount, locale, locale_is_sure)
        last = numbers[-1] if numbers else None
        lead = text[max(amount.start - 2, 0) : amount.start]
        is_percentage = text[number.end : number.end + 2].lstrip().startswith("%")
        if (
            last
            and _RANGE_LINK.fullmatch(text, last.end, amount.start)
            and not (is_percentage and last.is_money)
        ):
            numbers[-1:] = _as_range(last, number)
        elif last and _continues(text, last, number):
            total = [last.readings[0] + reading for reading in number.readings]
            numbers[-1] = Number(
                last.amount, total, number.end, last.is_money or number.is_money, number.scale
            )
        elif re.fullmatch(r"[\s(:]?[-−]", lead):
            numbers.append(number._replace(readings=[-reading for reading in number.readings]))
        elif not re.fullmatch(r"[^\W\d]-", lead):  # part of a code, such as V-22
            numbers.append(number)
    return numbers


def _read(text: str, amount: Amount, locale: str | None, locale_is_sure: bool) -> Number:
    readings, end, is_money = [amount.value], amount.end, bool(amount.sign)
    if amount.alternative and not locale_is_sure and not (is_money and amount.value > amount.alternative):
        readings.append(amount.alternative)
    if _PENSION_PLAN.match(text, amount.start) or text.startswith(tuple("²³⁴⁵⁶⁹^"), end):
        return Number(amount, [], end, is_money)
    if fraction := _FRACTION.match(text, end):
        readings, end = [amount.value + Decimal(str(unicodedata.numeric(fraction[1])))], fraction.end()
    # An amount already takes in the commonest scale words.
    scale = 10 ** max((_POWERS.get(found[2], 0) for found in _WORD.finditer(amount.text)), default=0)
    while scale < 10**12 and (word := _WORD.match(text, end)):  # "mil millones" is two
        is_signed = bool((sign := _SIGN.match(text, word.end())) and sign[1] in SIGNS)
        powers = _powers(word[2], bool(word[1]), is_money, is_signed, locale)
        if powers == [0] or (scale > 1 and len(powers) != 1):
            break
        readings = [(reading * 10**power).normalize() for reading in readings for power in powers]
        scale, end, is_money = scale * 10 ** max(powers, default=0), word.end(), is_money or is_signed
        if not powers:
            break
    return Number(amount, readings, end, is_money, scale)


def _powers(
    word: str, is_spaced: bool, follows_money: bool, leads_sign: bool, locale: str | None
) -> list[int]:
    """The powers of ten that the word after a number can stand for. None at all makes it unreadable."""
    lowered, language = word.lower(), (locale or "")[:2].lower()
    if lowered in ("billion", "billions") and language in _LONG_SCALE:
        return [9, 12]
    if lowered == "mil" and language not in ("es", "pt", "ca"):
        return [6] if language in ("cs", "sk") or follows_money else [0, 3, 6]
    if lowered in _POWERS:
        return [_POWERS[lowered]]
    if lowered[0] in "kmt" and word[1:] in ("EUR", "CHF", "USD", "SEK", "NOK", "DKK", "kr"):
        return [6 if lowered[0] == "m" else 3]
    if power := _POWERS_IN_MONEY.get(lowered):
        if leads_sign and not follows_money:
            return [3 if lowered == "t" else power]  # 45 T€ is German for thousands
        if follows_money and (not is_spaced or lowered == "cr"):
            return [power]
        if word in ("M", "B") or (follows_money and lowered in _IN_MONEY_WHEN_SPACED):
            return [0, power]
    may_be_scale = len(word) <= 3 and lowered not in _NOTES and word not in SIGNS
    return [] if may_be_scale and follows_money and not is_spaced else [0]


def _as_range(low: Number, high: Number) -> list[Number]:
    """In "€50-60k" the sign and the k count for both."""
    if low.scale == 1 < high.scale and low.amount.value * high.scale < max(high.readings, default=0):
        low = low._replace(readings=[(reading * high.scale).normalize() for reading in low.readings])
    return [each._replace(is_money=low.is_money or high.is_money) for each in (low, high)]


def _continues(text: str, last: Number, number: Number) -> bool:
    """Whether a number is the smaller part of the last, as in 1億2000万 and "1 crore 20 lakh"."""
    gap = text[last.end : number.amount.start]
    is_next = not gap or (gap == " " and number.scale > 1)
    return (
        is_next and len(last.readings) == len(number.readings) == 1 and 1 <= number.readings[0] < last.scale
    )
