"""What the heading of a column, or the path of a feed's value, says that it holds."""

import re
import unicodedata
from functools import cache, lru_cache
from typing import NamedTuple

from sitefacts.extraction.product.basis_words import COUNTING, TAX_NOTES, count_priced, label_words
from sitefacts.extraction.product.shop_words import IDENTIFIERS
from sitefacts.lists.tables import words
from sitefacts.values.currencies import SIGNS
from sitefacts.values.lexicon import (
    Lexicon,
    Phrase,
    normalize,
    squash,
    words_of,
    words_of_name,
    words_outside,
)
from sitefacts.values.scales import scale_in_label

MAX_HEADING_CHARS = 120
CENTS = -2  # as a power of ten, whatever digits the currency has
GUESSED = 1000  # the rank of a heading that only ends or starts with a known word

_ROLES = ("other", "sale", "trade", "own", "cost", "list", "retail", "low", "high")  # the first one counts
_ACCENTS = re.compile("[\u0300-\u036f]")
_ASIDE = re.compile(r"\(.*?\)|\[.*?\]")
_DATE = re.compile(r"\d{1,4}[./-]\d{1,2}[./-]\d{2,4}|\b\d\d?[./]20\d\d\b|\b20[1-4]\d\b")
_TAX_RATE = re.compile(r"\d+(?:[.,]\d+)? ?%")
_COUNT = r"(\d{1,3}(?:[., ]\d{3})+|\d+)"
_TIMES = re.compile(r"(?i)\bx ?(?=\d)")
_PER_GROUP = re.compile(
    r"(?i)(?:/|\b(?:per|pro|je|par|la) ) ?"
    r"(pair|paar|paire|set|satz|roll|rolle|rouleau|pack|packung|box|boîte)\b"
)
_RANGE = re.compile(rf"{_COUNT} ?(?:[-–]|to|bis|a|à) ?\d+")
_PIECES = re.compile(rf"{_COUNT} ?(?:pcs?|pieces|units|stk|st|stuck|stuks|uds|pz|szt|ks|шт|or more|and up)\b")
_SIGN = re.compile(r"[^\W\d_]{0,3}[^\w\s()\[\]/,.:;*+-]|[^\W\d_]+")
_THOUSAND = re.compile(r"(?i)(?:\bx ?)?['’]?(?<!\d)(?:1[.,' ]?)?000(?:[.,' ]?000)?s?(?!\d)")
_STEP = re.compile(r"[^.\[\]]+")
_OF_A_COUNT = ("pack", "of", "dozen", "hundred", "thousand")  # labels of `COUNTING`
_OF_A_FRENCH_COUNT = ("le", "les", "au", "cent")
_MAY_BE_OF_DISCOUNT = ("net", "brut", "gross")
_SHORT_SIGN = 2  # letters: "R", "Fr" and "DT" are more often something else
_SURE_SIGNS = ("zł", "Kč", "kr", "TL", "円", "元", "원", "лв")


def plain(text: str) -> str:
    """Lower case without accents, which suppliers write or leave out as they please."""
    bare = _ACCENTS.sub("", unicodedata.normalize("NFD", text.casefold()))
    return unicodedata.normalize("NFC", bare).replace("ı", "i")


def _letters(text: str) -> str:
    return squash("".join(words_of(plain(text))))


def listed(phrases: str) -> frozenset[str]:
    return frozenset(map(_letters, phrases.split(",")))


@cache
def _headings() -> dict[str, tuple[str, int]]:
    found: dict[str, tuple[str, int]] = {}
    for field, phrases in words.HEADINGS.items():
        for rank, phrase in enumerate(phrases.split(",")):
            found.setdefault(_letters(phrase), (field, rank))
    return found


_PRICE_WORDS = Lexicon(
    **{label: plain(phrases) for label, phrases in words.PRICE_HEADING.items()},
    net=plain(words.NET),
    gross=plain(words.GROSS),
)
_NOT_THE_ITEMS = listed(words.NOT_THE_ITEMS)
_WRAPPERS = listed(words.WRAPPERS)
_LEAVES = listed(words.LEAVES)
_COUNTS = listed("quantity, qty, count, level")


class Pricing(NamedTuple):
    """What a heading says of the amounts below it."""

    role: str = "plain"  # or one of _ROLES, "pack", "measure" or "amount"
    is_named: bool = False  # by a word for a price, a kind of price, a tax or a currency
    tax: str | None = None
    is_tax_sure: bool = False  # "net" and "gross" may speak of a discount instead
    sign: str | None = None
    per: int | None = None
    unit: str | None = None
    quantity: int | None = None  # of a quantity break
    number: int | None = None  # any other, as in "Price 2"
    powers: tuple[int, ...] = (0,)  # of ten, that its amounts are in: -2 for cents; two if that is unclear
    is_formatted: bool = False
    unknown: tuple[str, ...] = ()


class Meaning(NamedTuple):
    field: str | None = None  # a key of `words.HEADINGS`, or "price"
    rank: int = 0  # the lowest wins
    pricing: Pricing = Pricing()


@lru_cache(maxsize=4096)
def meaning_of(heading: str) -> Meaning:
    heading = normalize(heading).strip()
    if not heading or len(heading) > MAX_HEADING_CHARS:
        return Meaning()
    if heading.endswith("#"):
        heading = f"{heading[:-1]} no"
    known = _headings().get(_letters(heading))
    if known and not (known[0] == "price_quantity" and "/" in heading):  # "Price/unit" is a price
        return Meaning(*known)
    pricing = _read_pricing(heading)
    bare = _headings().get(_letters(_ASIDE.sub("", heading)))
    if bare and not (bare[0] in ("price_quantity", "break", "item", "unit") and pricing.is_named):
        return Meaning(*bare)
    if (pricing.is_named or pricing.quantity) and pricing.role != "other":
        return Meaning("price", pricing=pricing)
    return _guess(heading)._replace(pricing=pricing)


@lru_cache(maxsize=4096)
def meaning_of_path(path: str) -> Meaning:
    """As for a heading, but a value within another thing, such as `seller.name`, is not the item's."""
    *parents, leaf = _STEP.findall(path) or [""]
    leaf = "price inc vat" if leaf == "PRICE_VAT" else leaf  # as Heureka's feeds have it
    steps = [step for step in parents if _letters(step) not in _WRAPPERS and step != "0"] + [leaf]
    if len(steps) == 1 and parents and _letters(leaf) in _COUNTS and meaning_of(parents[-1]).field == "stock":
        return meaning_of(parents[-1])  # as in `inventory.quantity`
    own = meaning_of(leaf)
    whole = meaning_of(" ".join(steps).replace("@", "").replace("#text", ""))
    if len(steps) > 1 and own.field in ("currency", "price_quantity", "tax"):
        is_of_price = meaning_of(" ".join(steps[:-1])).field == "price"
        return own if is_of_price else Meaning()
    if whole.field == "price" and own.field != "price" and (own.field or own.pricing.role == "other"):
        return Meaning()  # such as the least quantity of a price
    if len(steps) == 2 and whole.field != "price":
        parent = meaning_of(steps[0])
        if parent.field == "stock" and own.field in ("stock", "availability"):
            return own
        if _letters(steps[0]) in ("options", "selectedoptions") and leaf not in ("name", "id", "position"):
            return Meaning("variant")
        if _letters(steps[0]) in ("param", "params", "specs", "properties"):
            return own if own.field in ("variant", "brand") else Meaning()
        if parent.field and parent.rank < GUESSED and _letters(leaf) in _LEAVES:
            is_address = parent.field in ("image", "url")
            return parent if is_address == (_letters(leaf) in ("url", "src", "href")) else Meaning()
    return whole if whole.rank < GUESSED else Meaning(pricing=whole.pricing)


def _words(text: str) -> list[str]:
    """Also those of a name such as priceWithTax. MwSt is one word, and a tax has no rate."""
    text = re.sub("(?:Mw|MW|U)St", lambda word: word[0].capitalize(), text)
    text = re.sub(r"(?i)\bo\. ?(?=mwst|ust)", "ohne ", text)
    return label_words(" ".join(words_of_name(text)))


def _guess(heading: str) -> Meaning:
    """Such as "Charge description" and "Código interno"."""
    parts = words_of_name(plain(_ASIDE.sub("", heading)))
    if not parts or not _NOT_THE_ITEMS.isdisjoint(parts):
        return Meaning()
    phrase = IDENTIFIERS.opening(own := words_of(heading))
    if phrase and phrase.end == len(own):
        return Meaning("gtin" if phrase.label == "gtin" else "sku", GUESSED - 1)
    for part in (parts[-1], parts[0]):
        field, _ = _headings().get(part, (None, 0))
        if field in ("name", "description", "sku", "gtin", "number"):
            return Meaning("sku" if field == "number" else field, GUESSED + (field == "number"))
        if field == "break":
            return Meaning(field, GUESSED)
    return Meaning()


def _read_pricing(heading: str) -> Pricing:
    sign, powers = sign_in(heading), scale_in_label(heading)
    if powers != (0,):
        heading = _THOUSAND.sub(" ", heading)  # which is then no quantity
    text = _DATE.sub(" ", heading.replace(sign, " ") if sign else heading).replace("_", " ")
    tax, is_tax_sure = tax_in(text)
    per, quantity, number = _read_numbers(_TAX_RATE.sub(" ", text))
    own = _words(_TAX_RATE.sub(" ", text) if tax else text)
    own = words_outside(own, _naming_tax(own))
    if per:
        own = words_outside(own, [each for each in COUNTING.find(own) if each.label in _OF_A_COUNT])
        own = [word for word in own if word not in _OF_A_FRENCH_COUNT]
    parts = [part for word in own for part in _split_compound(plain(word))]
    phrases = _PRICE_WORDS.find(parts)
    labels = {phrase.label for phrase in phrases}
    unknown = [word for word in words_outside(parts, phrases) if not word[0].isdecimal()]
    if quantity:  # whose heading may say "qty", "from" or "min"
        phrases = [p for p in phrases if parts[p.start] not in ("qty", "quantity", "menge", "from", "min")]
        labels = {phrase.label for phrase in phrases}
    role = next((role for role in (*_ROLES, "measure", "pack") if role in labels), "plain")
    unit = next((parts[phrase.start] for phrase in phrases if phrase.label == "measure"), None)
    if unit:
        role = "other" if role == "other" else "measure"
        unit, per = f"{per} {unit}" if per else unit, None
    elif not per and (found := _PER_GROUP.search(text)):
        unit = found[1].lower()
    has_kind = not labels.isdisjoint(("list", "retail", "trade", "cost", "sale", "net", "gross"))
    is_named = "price" in labels or bool(sign and not unknown)
    is_named |= (has_kind or bool(tax)) and not unknown and not unit
    if not is_named and "amount" in labels and not unknown and role == "plain":
        role, is_named = "amount", True
    return Pricing(
        role=role,
        is_named=is_named,
        tax=tax or ("excluded" if "net" in labels else "included" if "gross" in labels else None),
        is_tax_sure=is_tax_sure,
        sign=sign,
        per=per,
        unit=unit,
        quantity=quantity if is_named or not (unknown or unit) else None,
        number=number,
        powers=(CENTS,) if "cents" in labels else powers,
        is_formatted="formatted" in labels,
        unknown=tuple(unknown),
    )


def _split_compound(word: str) -> list[str]:
    for root in words.PRICE_ROOTS:
        if word.endswith(root) and len(word) > len(root) + 1:
            stem = word.removesuffix(root)
            tax = next((each for each in ("netto", "brutto") if stem.startswith(each) and stem != each), "")
            return [part for part in (tax, stem.removeprefix(tax), root) if part]
    return [word]


def _read_numbers(text: str) -> tuple[int | None, int | None, int | None]:
    """How many pieces the price buys, the quantity from which it holds, and any other number."""
    pieces = count_priced(_TIMES.sub("/", _RANGE.sub(" ", text)))
    rest = plain(text)
    if digits := [each for each in re.finditer(_COUNT, rest) if whole_number(each[1]) == pieces]:
        rest = f"{rest[: digits[-1].start()]} {rest[digits[-1].end() :]}"
    found = _RANGE.search(rest) or _PIECES.search(rest) or re.search(_COUNT, rest)
    if not found:
        return pieces, None, None
    number = whole_number(found[1])
    if re.search(r"<|≤|\b(?:up to|bis|до)\b", rest[: found.start()]):
        return pieces, 1, None
    is_break = found.re.pattern != _COUNT or re.search(words.FROM_QUANTITY, rest)
    return (pieces, number, None) if is_break else (pieces, None, number)


def whole_number(digits: str) -> int:
    return int(re.sub(r"\D", "", digits))


def pieces_in(text: str) -> int | None:
    """The 100 of "prices per 100 pieces", but not that of "per 100 g"."""
    pricing = _read_pricing(text[: MAX_HEADING_CHARS * 2])
    return pricing.per if pricing.per and pricing.per > 1 else None


def names_price(text: str) -> bool:
    parts = [part for word in words_of(plain(text)) for part in _split_compound(word)]
    return any(phrase.label == "price" for phrase in _PRICE_WORDS.find(parts))


def sign_in(text: str) -> str | None:
    """The one currency that some words name, by its sign or its code."""
    signs = set()
    for word in _SIGN.findall(text):
        if word in ("usd", "gbp", "chf", "Usd", "Gbp", "Chf") or (
            word in SIGNS and (len(word) > _SHORT_SIGN or not word.isalpha() or word in _SURE_SIGNS)
        ):
            signs.add(word)
    precise = {sign for sign in signs if len(currencies_of(sign)) == 1} or signs
    return min(precise) if len(set(map(currencies_of, precise))) == 1 else None


def currencies_of(sign: str) -> tuple[str, ...]:
    return SIGNS.get(sign) or SIGNS.get(sign.upper(), ())


def tax_in(text: str) -> tuple[str | None, bool]:
    """Whether some words say that tax is included or excluded, and whether they name the tax itself."""
    own = _words(text)
    named = _naming_tax(own)
    said = {phrase.label for phrase in named or TAX_NOTES.find(own)}
    return (said.pop(), bool(named)) if len(said) == 1 else (None, False)


def _naming_tax(own: list[str]) -> list[Phrase]:
    return [each for each in TAX_NOTES.find(own) if not own[each.start].startswith(_MAY_BE_OF_DISCOUNT)]
