"""The numbers of a text as pages write them: with a currency sign, a scale word, a fraction or a minus."""

import re
import unicodedata
from decimal import Decimal, InvalidOperation

from msgspec import Struct
from msgspec.structs import replace

from sitefacts.values.currencies import SIGNS, currency_code
from sitefacts.values.numbers import NUMBER, RAISED_CENTS, read_digits
from sitefacts.values.scales import read_scale

RANGE_LINK = re.compile(r"\s*(?:[-–—~〜～]|to|bis|à|a|tot|do|till|til|до|إلى)\s*", re.IGNORECASE)

_LONGEST_LINK = len(" till ")
_CENTS_AFTER_SIGN = re.compile(r"(?:\s?€|€ )(\d\d)(?![.,]?\d|\s?[%€])(?<! \d\d(?=\s?[^\W\d]))")
_PENCE = re.compile(r"\d{1,2}p\b")
_PENSION_PLAN_OR_EXPONENT = re.compile(r"(?i)401 ?\(?k|403 ?\(?b|(?<=\^)")
_SHORT_UNIT = re.compile(r"[\d ][A-Za-z]{1,2}\Z")
_PARTITIVE = re.compile(r" de(?= )| d['’]")  # "3 millions d'euros"
_CODE_START = re.compile(r"[^\W\d]-")  # V-22 holds no number
_DASHES = "-−–‐‑‒﹣－"
_MARKS_OF_LOSS = frozenset(f"({_DASHES}")
_MINUS = re.compile(rf"(?:(?<![^\s(\[:=≈~])[{_DASHES}]|− )\Z")
_BULLETED_COUNT = re.compile(r"(?m)^[-–]\d+ [^\W\d]{4}")  # "-3 bedrooms", or "-3 degrees"
_FRACTION = re.compile(" ?([¼-¾⅐-⅞]|[¹²³⁰⁴-⁹]{1,2}[⁄/][₁-₉][₀-₉]?)")
_POWER = re.compile(r"(?: ?[×x·*] ?10)?[¹²³⁰⁴-⁹⁺⁻₀-₉^]")
_SYMBOLS = "$＄€£￡¥￥₩￦₹₨₽₴₸₺₪฿₫₱৳₦₵₡₲₾₼֏﷼\u20c1"
_LETTER = "[A-Za-zÀ-ÖØ-öø-ɏḀ-ỿА-яЁёא-תء-ی]"  # of the alphabets that put spaces between words
_SIGN = rf"""(?:{_LETTER}{{1,3}})?[{_SYMBOLS}](?:US|CA|AU)? | [円元원] | [رد]\.\w | ج\.م | б\.р | ש["״]ח
    | S/ | :- | रुपये | रु | บาท | {_LETTER}{{1,7}}"""
_SIGN_AFTER = re.compile(rf"([\s\u2063]{{0,2}})({_SIGN})(?!(?<={_LETTER}){_LETTER})", re.VERBOSE)
_SIGN_BEFORE = re.compile(
    rf"(?:(?<!{_LETTER})|(?!{_LETTER}))({_SIGN})[.:]?[\s\u2063]{{0,2}}[.,]?\Z", re.VERBOSE
)
_ONLY_BEFORE = {"R", "RM", "Rp", "S/", "SR"}
_ONLY_AFTER = {"р", "đ", "円", "元", "원", ":-", "kn", "Kn", "din"}


class Amount(Struct, frozen=True):
    """A number in a text. `start`, `end` and `text` take in its currency sign and its scale words."""

    value: Decimal
    start: int
    end: int
    text: str
    sign: str | None
    # The other reading of a number such as 1.299, where neither locale nor currency settles it.
    alternative: Decimal | None = None
    is_money: bool = False  # by its own sign, or by that of its range
    is_readable: bool = True  # unlike "$3Q" and "401k", whose size is unknown
    # Readings that no locale settles, such as the millions of "$5 m" and the loss of "($5)".
    rivals: tuple[Decimal, ...] = ()
    power: int = 0  # of ten, by its scale words

    @property
    def currencies(self) -> tuple[str, ...]:
        """Every currency that the sign can mean."""
        return SIGNS[self.sign] if self.sign else ()

    @property
    def has_cents(self) -> bool:
        return self.value.as_tuple().exponent == -2

    @property
    def other_value(self) -> Decimal | None:
        """The likeliest other size that it can have."""
        return abs(self.alternative) if self.alternative else next((r for r in self.rivals if r > 0), None)

    def readings(self, *, locale_is_sure: bool) -> list[Decimal]:
        """Several where it is ambiguous, and none where it cannot be read."""
        if not self.is_readable:
            return []
        # Money is seldom written with three decimals.
        if not self.alternative or locale_is_sure or (self.sign and abs(self.value) > abs(self.alternative)):
            return [self.value, *self.rivals]
        return [self.value, self.alternative, *self.rivals]

    def times(self, factor: int) -> "Amount":
        def scaled(value: Decimal) -> Decimal:
            product = value * factor if value else value  # there is no minus nought
            return Decimal(int(product)) if factor > 1 and product == int(product) else product

        alternative = self.alternative and scaled(self.alternative)
        rivals = tuple(map(scaled, self.rivals))
        return replace(self, value=scaled(self.value), alternative=alternative, rivals=rivals)


def find_amounts(text: str, locale: str | None = None, currency: str | None = None) -> list[Amount]:
    """Every whole number in the text, with or without a currency sign: 89.00 is not found in 189.00."""
    amounts: list[Amount] = []
    taken = 0
    for number in NUMBER.finditer(text):
        if number.start() < taken or not (amount := _amount_at(text, number, taken, locale, currency)):
            continue
        last = amounts[-1] if amounts else None
        taken = amount.end
        lead = text[max(amount.start - 2, 0) : amount.start]
        is_marked = not _MARKS_OF_LOSS.isdisjoint(lead) or text.startswith("-", taken)
        if is_marked and (minus := _minus_before(text, amount, last)) is not None:
            amount = _negative(text, amount, minus)
        elif is_marked and _may_be_negative(text, amount):
            amount = replace(amount, rivals=(*amount.rivals, -amount.value))
        if last and amount.start - last.end <= _LONGEST_LINK and _is_range(text, last, amount):
            amounts[-1:] = _as_range(last, amount)
        elif last and last.power and _continues(text, last, amount):
            amounts[-1] = _as_sum(text, last, amount)
        elif amount.sign or not (is_marked and _CODE_START.fullmatch(lead)):
            amounts.append(amount)
    return amounts


def same_amount(first: object, second: object) -> bool:
    """Equality by value, so "89.0" equals "89.00". What is not a number equals only itself."""
    try:
        return first == second or Decimal(str(first)) == Decimal(str(second))
    except InvalidOperation:
        return False


def format_amount(value: Decimal) -> str:
    """A decimal string, never in exponent form."""
    return f"{value:f}"


def _amount_at(
    text: str, number: re.Match[str], taken: int, locale: str | None, currency: str | None
) -> Amount | None:
    start, end = number.span()
    digits = number[0]
    if start > taken and text[start - 1] in ".," and _opens_fraction(text, start - 1) and digits.isdecimal():
        digits, start = f"0.{digits}", start - 1
    follows_dash = start > taken and text[start - 1] in _DASHES
    signed_minus = _sign_before_minus(text, start, taken, digits) if follows_dash else None
    sign, start = signed_minus or _sign_before(text, start, taken) or (None, start)
    part = None
    if fraction := _FRACTION.match(text, end):
        above, below = re.split("[⁄/]", unicodedata.normalize("NFKC", fraction[1]))
        part, end = Decimal(above) / Decimal(below), fraction.end()
    powers, end = read_scale(text, end, locale, sign, lambda at: bool(_sign_after(text, at, digits)))
    if not sign:
        cents = _CENTS_AFTER_SIGN.match(text, end) if end == number.end() else None
        partitive = _PARTITIVE.match(text, end) if any(powers) else None
        if cents and digits.replace(".", "").replace(" ", "").isdecimal():
            sign, end, digits = "€", cents.end(), digits + RAISED_CENTS + cents[1]
        elif after := _sign_after(text, partitive.end() if partitive else end, digits):
            sign, end = after
            if powers == (0,):
                powers, end = read_scale(text, end, locale, sign, lambda _: False)
        elif _is_pence(text, number, locale, currency):
            return Amount(
                Decimal(digits).scaleb(-2), start, end + 1, text[start : end + 1], "£", is_money=True
            )
    if not (readings := read_digits(digits, locale, (sign and currency_code(sign)) or currency)):
        return None
    is_readable = bool(powers) and not _has_unknown_size(text, start, end, sign)
    alternative = readings[1] if len(readings) > 1 else None
    value = readings[0] + part if part else readings[0]
    amount = Amount(value, start, end, text[start:end], sign, alternative, bool(sign), is_readable)
    amount = _scaled(amount, powers) if any(powers) else amount
    return amount.times(-1) if signed_minus else amount


def _sign_before_minus(text: str, start: int, taken: int, digits: str) -> tuple[str, int] | None:
    """The sign of $-100, € -100 and CHF-100.50, but not the letters of a code such as RM-100."""
    if not (found := _sign_before(text, start - 1, taken)):
        return None
    is_code = text[start - 2].isalpha() and digits.isdecimal()
    return None if is_code or "\n" in text[found[1] : start] else found


def _minus_before(text: str, amount: Amount, last: Amount | None) -> int | None:
    """Where an amount's minus is. A dash with a space after it is a bullet, and one between two a range."""
    at = amount.start
    if last and text[last.end : at].lstrip(" ") in tuple(_DASHES):
        is_deduction = (amount.sign and amount.value <= last.value) or _is_percentage(text, amount)
        return at - 1 if last.is_money and is_deduction else None
    if amount.sign and text.endswith((")-", ")−"), 0, at):  # "Discount (10%)-$5"
        return at - 1
    minus = _MINUS.search(text, max(at - 2, last.end if last else 0), at)
    if not minus or amount.value < 0 or (last and text[last.end : at] == " − "):
        return None
    return minus.start()


def _negative(text: str, amount: Amount, minus: int) -> Amount:
    negative = replace(amount.times(-1), start=minus, text=text[minus : amount.end])
    if _BULLETED_COUNT.match(text, minus) and not amount.sign and not amount.power:
        return replace(negative, rivals=(*negative.rivals, amount.value))
    return negative


def _may_be_negative(text: str, amount: Amount) -> bool:
    """Accounts write a loss as ($1,200.00), $(1,200) or 1,200.00-. Other pages mean no loss by these."""
    before, after = text[max(amount.start - 2, 0) : amount.start], text[amount.end : amount.end + 2]
    if before.endswith("(") and after.startswith(")"):
        return amount.value > 0 and (amount.is_money or amount.has_cents or before[0] in _SYMBOLS)
    if before.endswith("(") and after == "%)":
        return amount.value > 0 and text.strip() == f"({amount.text}%)" and not amount.text.isdecimal()
    return amount.value > 0 and amount.has_cents and after in ("-", "-\n")


def _is_percentage(text: str, amount: Amount) -> bool:
    return text.startswith(("%", " %"), amount.end)


def _has_unknown_size(text: str, start: int, end: int, sign: str | None) -> bool:
    """Raised digits after a sum of money point to a note. After another number they may be its power."""
    if power := _POWER.match(text, end):
        return not sign or power[0] == "^" or len(power[0]) > 1
    return _PENSION_PLAN_OR_EXPONENT.match(text, start) is not None


def _scaled(amount: Amount, powers: tuple[int, ...]) -> Amount:
    rivals = tuple(amount.times(10**power).value for power in powers[1:])
    return replace(amount.times(10 ** powers[0]), rivals=rivals, power=powers[0])


def _is_range(text: str, low: Amount, high: Amount) -> bool:
    link = RANGE_LINK.fullmatch(text, low.end, high.start)
    return link is not None and "\n" not in link[0] and not (low.is_money and _is_percentage(text, high))


def _as_range(low: Amount, high: Amount) -> list[Amount]:
    """In "€50-60k" the sign and the k count for both."""
    if low.power == 0 < high.power and low.value * 10**high.power < high.value:
        low = _scaled(low, (high.power,))
    return [replace(each, is_money=low.is_money or high.is_money) for each in (low, high)]


def _continues(text: str, last: Amount, amount: Amount) -> bool:
    """Whether a number is the smaller part of the last, as in 1億2000万 and "1 crore 20 lakh"."""
    if not 1 <= amount.value < 10**last.power or (last.sign and not last.text.startswith(last.sign)):
        return False
    gap = text[last.end : amount.start]
    if not gap and last.text[-1].isascii():
        return False  # "$5bn2" has the number of a note
    if amount.sign and amount.text.startswith(amount.sign):
        return False  # "$1 million $500k" is two sums
    return not gap or (gap == " " and (amount.power > 0 or amount.text.endswith(("円", "元", "원"))))


def _as_sum(text: str, larger: Amount, smaller: Amount) -> Amount:
    return replace(
        larger,
        value=larger.value + smaller.value.copy_sign(larger.value),
        end=smaller.end,
        text=text[larger.start : smaller.end],
        sign=larger.sign or smaller.sign,
        power=smaller.power,
        is_money=larger.is_money or smaller.is_money,
    )


def _is_pence(text: str, number: re.Match[str], locale: str | None, currency: str | None) -> bool:
    is_british = currency == "GBP" or (locale or "").upper().endswith("GB")
    return is_british and _PENCE.match(text, number.start()) is not None


def _opens_fraction(text: str, at: int) -> bool:
    """Whether a separator starts a number, as in $.75, and does not end a word, as in Rs.75."""
    if at and text[at - 1] in _DASHES:
        at -= 1
    lead = text[max(at - 2, 0) : at].rstrip(".")[-1:]
    return at == 0 or (bool(lead) and lead in _SYMBOLS) or text[at - 1].isspace()


def _sign_before(text: str, start: int, taken: int) -> tuple[str, int] | None:
    found = _SIGN_BEFORE.search(text, max(taken, start - 9), start) if start > taken else None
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
    following = NUMBER.match(text, sign.end() + gap)
    if not following or sign[2] in _ONLY_AFTER:
        return False
    own = _SIGN_AFTER.match(text, following.end())
    if own and own[2] == sign[2] and not text[own.end() : own.end() + 1].isdecimal():
        return False
    if "\n" in sign[1] or (sign[1] and not gap):
        return True
    same_line = text[sign.end()] != "\n"
    if sign[1] and _SHORT_UNIT.search(text, max(sign.start() - 3, 0), sign.start()):  # "Cable 5 m € 12"
        return same_line
    return same_line and digits.isdecimal() and not following[0].isdecimal()
