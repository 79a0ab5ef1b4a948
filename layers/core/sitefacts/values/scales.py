"""The words that multiply the number before them: 1.2 million, 45k, 12 lakh, 3千万."""

import re
from collections.abc import Callable

from sitefacts.values.currencies import SIGNS

MAX_POWER = 12

_SCALE_WORDS = {
    3: "k thousand thousands tsd tausend mil mille mila duizend tusen tusind tys tis тыс тысяч тысячи тис "
    "rb ribu nghìn ngàn ezer mii χιλ אלף พัน ألف हज़ार हजार 千 천",
    4: "万 萬 만 หมื่น",
    5: "lakh lakhs lac lacs lpa लाख แสน",
    6: "million millions millionen mio mill mn mln millón millones milhão milhões milione milioni miljoen "
    "miljon miljoner millioner milion miliony milionów milionů milyon млн миллион миллиона миллионов jt juta "
    "triệu millió milioane miljoonaa milj мільйон мільйонів εκατ מיליון ล้าน مليون 百万 百萬 백만",
    7: "crore crores करोड़",
    8: "億 亿 억",
    9: "billion billions bn bln mrd mld md mds mdr milliard milliards milliarde milliarden miliardo miliardi "
    "milliárd miliarde miljardia мільярд мільярдів מיליארד tỉ "
    "miljard miljarder miliard bilhão bilhões milyar miliar млрд миллиард миллиарда миллиардов tỷ مليار",
    12: "trillion trillions tn trn billionen billón billones трлн 兆",
}
_POWERS = {word: power for power, words in _SCALE_WORDS.items() for word in words.split()}
# Such as TEUR and mkr.
_POWERS |= {
    prefix + code: power
    for prefix, power in (("k", 3), ("t", 3), ("m", 6))
    for code in ("eur", "chf", "usd", "sek", "nok", "dkk", "kr")
}
# These are scales only in money: 5m is a length, and 2T a weight.
_POWERS_IN_MONEY = {"l": 5, "m": 6, "mm": 6, "cr": 7, "b": 9, "t": 12, "kpa": 3}
_IN_MONEY_WHEN_SPACED = {"m", "b", "l"}
# Ordinary words in other languages.
_POWERS_BY_LANGUAGE = {
    "es": {"mil": 3},
    "pt": {"mil": 3},
    "ca": {"mil": 3},
    "cs": {"mil": 6},
    "sk": {"mil": 6},
    "tr": {"bin": 3},
    "vi": {"tr": 6},
    "da": {"mia": 9},
}
# After a space, these also open names: "$12 K Cups", "$30 Mill Creek".
_ALSO_IN_NAMES = {"k", "mil", "mill", "mille", "mila", "md", "mds", "mn", "tn", "tis", "lac"}
_KNOWN_WORDS = {*_POWERS, *_POWERS_IN_MONEY}.union(*_POWERS_BY_LANGUAGE.values())
_NOTES = {"pa", "ph", "pd", "pw", "pm", "pcm", "pp", "per", "ea", "inc", "ex", "off", "vat", "ht", "ttc"}
_UNITS = {"lb", "lbs", "oz", "kg", "ft", "yd", "sqm", "gal", "pc", "pcs", "pk", "set", "box", "mo", "yr"}
_LONG_SCALE = ("de", "fr", "da", "nb", "no")  # where a billion is a million millions

_IDEOGRAPH = "百[万萬]|백만|[千万萬億亿兆천만억]"
_THAI = "พัน|หมื่น|แสน|ล้าน"
_WORD = re.compile(rf"([ \u2063]?|-(?=(?:m|b|tr)illion))({_IDEOGRAPH}|{_THAI}|[A-Za-zÀ-ɏΆ-ӿא-תء-يऀ-ॣḀ-ỿ]++)")
_OPENS_WORD = re.compile(rf"(?:{_IDEOGRAPH})(?![円元원]|{_IDEOGRAPH})[^\W\d]")  # as 万 in 万年筆, a pen
_OPENS_THAI_WORD = re.compile(rf"(?:{_THAI})(?!บาท|{_THAI})[ก-๎]")
_AREA = re.compile(r"mm?\u2063?[23²³](?!\d)")  # or a volume
_INITIALS = re.compile(r"[^\W\d]\.[^\W\d]")  # M.R.P.
_REST_OF_NAME = re.compile(r"-[^\W\d]| (?![A-Z]{3}\b|Euro)[A-Z]")

# Of a heading.
_TOKEN = re.compile(
    rf"['’]?\d+(?:[.,' ]000)*(?:[.,]\d+)?s?|{_IDEOGRAPH}|[円元원]|(?:(?!{_IDEOGRAPH})[^\W\d_])+|[^\s.]"
)
_ZEROS = re.compile(r"['’]?(?P<one>1[.,' ]?)?000(?:[.,' ]?000)?s?")
_PER = {"/", "per", "pro", "je", "par", "por", "pour", "le", "les", "au", "za", "за"}
_IN = {"in", "en", "em", "i", "w", "v", "в"}


def read_scale(
    text: str, at: int, locale: str | None, sign: str | None, is_sign_at: Callable[[int], bool]
) -> tuple[tuple[int, ...], int]:
    """The powers of ten that the words from an offset on can stand for, and where those words end.

    With no power at all, the number's size is unknown. `sign` is its currency sign, if one has come yet.
    """
    total, end = 0, at
    while total < MAX_POWER and (word := _WORD.match(text, end)):  # "mil millones" is two
        is_attached = sign and not word[1]
        if not (is_attached or word[2].lower() in _KNOWN_WORDS) or not _may_be_scale(text, word):
            break
        stop = word.end() + (text.startswith(".", word.end()) and is_sign_at(word.end() + 1))
        leads_sign = is_sign_at(stop)
        powers = _powers(word, (locale or "")[:2].lower(), sign, leads_sign=leads_sign)
        if (
            word[1]
            and word[2].lower() in _ALSO_IN_NAMES
            and _REST_OF_NAME.match(text, stop)
            and not leads_sign
        ):
            powers = tuple(dict.fromkeys((0, *powers)))
        if len(powers) != 1 and not total:
            return powers, stop if powers else at
        if len(powers) != 1 or powers == (0,):
            break
        total, end = total + powers[0], stop
    return (total,), end


def _may_be_scale(text: str, word: re.Match[str]) -> bool:
    if re.fullmatch(_IDEOGRAPH, word[2]):
        follows_sign = text[word.start() - 1] in "円元원"
        return not follows_sign and not (word[1] and _OPENS_WORD.match(text, word.start(2)))
    if _AREA.match(text, word.start(2)) or _OPENS_THAI_WORD.match(text, word.start(2)):
        return False
    return word[2] not in SIGNS and not _INITIALS.match(text, word.start(2))


def _powers(word: re.Match[str], language: str, sign: str | None, *, leads_sign: bool) -> tuple[int, ...]:
    is_spaced, lowered = bool(word[1]), word[2].lower()
    if power := _POWERS_BY_LANGUAGE.get(language, {}).get(lowered):
        return (power,)
    if lowered in ("billion", "billions") and language in _LONG_SCALE:
        return 9, 12
    if lowered == "mil":
        return (6,) if sign else (0, 3, 6)
    if lowered in _POWERS:
        return (_POWERS[lowered],)
    is_foreign = lowered in ("l", "cr") and not (sign and "INR" in SIGNS[sign])  # lakh and crore
    if (power := _POWERS_IN_MONEY.get(lowered)) and not is_foreign:
        if leads_sign and not sign:
            power = 3 if lowered == "t" else power  # 45 T€ is German for thousands
            return (power,)
        if sign and (not is_spaced or lowered == "cr"):
            return (power,)
        if word[2] in ("M", "B") or (sign and lowered in _IN_MONEY_WHEN_SPACED):
            return 0, power
    is_unknown = sign and not is_spaced and len(lowered) <= 3 and lowered not in _NOTES | _UNITS
    return () if is_unknown else (0,)


def scale_in_label(text: str) -> tuple[int, ...]:
    """The powers of ten that a heading or a title gives to the numbers under it, as "£000" and "in TEUR" do.

    It is (0,) where it gives none. There are two where it can be read either way, as "EUR m" can.
    """
    tokens = list(_TOKEN.finditer(text))
    words = ["", *(token[0] for token in tokens), "", ""]
    for at, token in enumerate(tokens, 1):
        before, word, after = words[at - 1 : at + 2]
        is_signed = before in SIGNS or after in SIGNS
        lead = words[at - 2] if before in SIGNS and at > 1 else before
        if lead.lower() in _PER or lead[:1].isdecimal() or lead == "-":
            continue  # a quantity, as in "per '000", or part of an amount, as in "over £5k"
        is_announced = lead.lower() in _IN or lead in ("(", "[", ",")
        if zeros := _ZEROS.fullmatch(word):
            is_amount = bool(zeros["one"]) and not (is_signed and (is_announced or lead.lower() == "x"))
            if not is_amount:
                return (word.count("0"),)
            continue
        lowered = word.lower()
        touches_sign = (before in SIGNS and text[token.start() - 1] != " ") or (
            after in SIGNS and text[token.end()] != " "
        )
        if power := _POWERS.get(lowered) or _POWERS.get(lowered.removesuffix("s")):
            is_plain = len(word) > 2 and lowered not in _ALSO_IN_NAMES
            if touches_sign or lowered[1:].upper() in SIGNS or (is_plain and (is_signed or is_announced)):
                return (power,)
            if is_signed:
                return power, 0
        elif lowered == "t" and after in SIGNS and touches_sign:
            return (3,)
        elif lowered in ("m", "mm") and is_signed and not _AREA.match(text, token.start()):
            return (6,) if touches_sign and word != "MM" else (0, 6)
    return (0,)
