"""The amounts of money that a reader sees near the product."""

import re
from dataclasses import dataclass
from decimal import Decimal
from enum import StrEnum
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace
from turbohtml import Element

from sitefacts.extraction.product.claims import TEXT, Claim
from sitefacts.extraction.product.price_words import BEFORE, CLASS_WORDS
from sitefacts.extraction.product.region import Passage
from sitefacts.extraction.product.tables import column_title
from sitefacts.html.text import JOINT, as_quote, text_prefix
from sitefacts.values.currencies import SIGNS
from sitefacts.values.lexicon import words_of, words_of_classes
from sitefacts.values.money import RANGE_LINK, Amount, find_amounts

MAX_MENTIONS = 30  # of a passage
MAX_LABEL_WORDS = 4
LABEL_WORDS = 1.5  # one word, or three characters of a script without spaces
BEST_RATING = 5
SIGN_WORDS = frozenset(map(str.lower, SIGNS))

_LONE_CENTS = re.compile(r"\d\d ?[^\d.,]+")
_LONE_NUMBER = re.compile(rf"(?m)^\d+[.,]?\s{JOINT}?\Z")
_NAMING_ATTRIBUTES = ("class", "id", "itemprop", "data-testid", "data-price-type")


class Role(StrEnum):
    CURRENT = "current"
    GROSS = "gross"  # the current price, said to include tax
    NET = "net"
    LIST = "list"
    REGULAR = "regular"  # the list price beside a lower one, and otherwise the price
    START = "start"  # of a range, or after "from"
    END = "end"
    UNIT = "unit"
    TOTAL = "total"  # of a set, a basket or a loan; alone, the price
    TIER = "tier"
    MEMBER = "member"
    SUBSCRIPTION = "subscription"
    INSTALMENT = "instalment"
    SAVING = "saving"
    DELIVERY = "delivery"
    EXTRA = "extra"
    USED = "used"
    HISTORY = "history"
    LIMIT = "limit"
    OPTION = "option"
    ANOTHER = "another_product"


class Context(NamedTuple):
    """The text between an amount and the ends of its line or its neighbours."""

    before: str = ""
    after: str = ""
    above: str = ""  # the line before, where the amount starts its own
    below: str = ""
    preceded: bool = False  # by another amount on its line
    followed: bool = False
    is_last: bool = True


_ALONE = Context()


@dataclass(slots=True, eq=False)
class Mention:
    amount: Amount
    element: Element
    passage: Passage
    role: Role = Role.CURRENT
    styled: bool = False  # a class or a label calls it a price
    stressed: bool = False  # and calls it the one to pay: "now", "sale price"
    is_labelled: bool = False  # by known words before it
    words: float = 0  # round it on its line
    is_firm: bool = False  # whether its own line, or a line through it, gives its role
    is_set_apart: bool = False  # in a box with a heading of its own
    basis: Role | None = None  # what the words after it say, such as net or by the unit
    unit: Claim | None = None
    tax: Claim | None = None  # as its own words or its column say; `Basis` knows more
    least: Claim | None = None  # the quantity from which it holds
    unknown_words: float = 0  # of those that go with it, the ones that no list has
    has_strange_caption: bool = False  # another line labels it, in words that no list has
    context: Context = _ALONE

    @property
    def value(self) -> Decimal:
        return abs(self.amount.value)

    @property
    def distance(self) -> int:
        return self.passage.distance(self.amount.start)

    @property
    def prominence(self) -> int:
        return 2 if self.styled else 0 if self.words else 1

    @property
    def is_plain(self) -> bool:
        """Whether it stands alone, or with words that are known to go with a price."""
        return not self.words or (
            self.styled and self.words <= (MAX_LABEL_WORDS if self.is_labelled or self.basis else 1.5)
        )

    @property
    def has_strange_words(self) -> bool:
        return self.unknown_words > 0 or self.has_strange_caption

    @property
    def is_understood(self) -> bool:
        """Whether its words are known. One strange word may label what a class or a label calls a price."""
        return self.unknown_words <= (LABEL_WORDS if self.styled else 0) and not self.has_strange_caption

    @property
    def role_alone(self) -> Role:
        """Its role as the one price of its page."""
        by_tax = {"excluded": Role.NET, "included": Role.GROSS}
        return by_tax[self.tax.value] if self.tax else Role.CURRENT

    @property
    def in_prose(self) -> bool:
        return self.words > (16 if self.styled else 7)

    @property
    def claim(self) -> Claim:
        return shown_amount(self.amount, self.element, self.role.value)

    def cite(self, value: object, words: str) -> Claim:
        """A claim that some words of its context make."""
        text, words = self.passage.visible.marked, words.strip()
        ahead, behind = text.find(words, self.amount.end), text.rfind(words, 0, self.amount.start)
        is_ahead = behind < 0 or 0 <= ahead - self.amount.end < self.amount.start - behind - len(words)
        start = ahead if is_ahead else behind
        element = self.passage.visible.element_around(start, start + len(words))
        return Claim(value, TEXT, element, as_quote(words))

    def is_beside(self, other: "Mention") -> bool:
        gap = max(self.amount.start - other.amount.end, other.amount.start - self.amount.end)
        return self.passage is other.passage and gap <= 30

    def may_be_in(self, currencies: tuple[str, ...]) -> bool:
        own = self.amount.currencies
        return not own or not currencies or not set(own).isdisjoint(currencies)


def shown_amount(amount: Amount, element: Element, role: str | None = None) -> Claim:
    quote = as_quote(amount.text)
    return Claim(abs(amount.value), TEXT, element, quote, "", amount.other_value, role, amount.is_readable)


def find_mentions(passage: Passage, locale: str | None, currency: str | None) -> list[Mention]:
    visible = passage.visible
    amounts = [each for each in find_amounts(visible.marked, locale, currency) if each.value]
    prices = (
        amount
        for amount, following in zip(amounts, [*amounts[1:], None], strict=False)
        if amount.sign
        or amount.text.endswith((",-", ",–", ".-", ".–"))
        or _opens_range(visible.marked, amount, following)
        or _is_labelled_number(visible.marked, amount)
        or _stands_for_price(passage, amount)
        or (_is_styled_number(passage, amount) and not _is_before_cents(amount, following))
    )
    return [
        Mention(_as_sized(passage, amount), visible.element_around(amount.start, amount.end), passage)
        for amount in islice(prices, MAX_MENTIONS)
    ]


def _as_sized(passage: Passage, amount: Amount) -> Amount:
    """Two digits and a sign under a bare number may be only its cents, unless they have their own column."""
    text = passage.visible.marked
    is_split = _LONE_CENTS.fullmatch(amount.text) and _LONE_NUMBER.search(
        text, max(amount.start - 10, 0), amount.start
    )
    if is_split and not column_title(passage.visible.element_at(amount.start)):
        return replace(amount, is_readable=False)
    return amount


def class_labels(element: Element) -> tuple[str, ...]:
    """What an element's class and id say of the amount in it, the most telling first."""
    return _labels_of_names(" ".join(filter(None, map(element.attr, _NAMING_ATTRIBUTES)))[:300])


@lru_cache(maxsize=4096)
def _labels_of_names(names: str) -> tuple[str, ...]:
    labels = [phrase.label for words in words_of_classes(names) for phrase in CLASS_WORDS.find(words)]
    if "price" in (lowered := names.lower()) or "preis" in lowered:
        labels.append("price")
    return tuple(sorted(labels, key=lambda label: label in ("current", "regular")))


def _opens_range(text: str, amount: Amount, following: Amount | None) -> bool:
    """Whether a number shares the sign of the next one, as in "4,00 – 31,00 €"."""
    if not following or not following.sign or following.text.startswith(following.sign):
        return False
    link = text[amount.end : following.start]
    alike = amount.value.as_tuple().exponent == following.value.as_tuple().exponent
    starts_line = text[amount.start - 1 : amount.start] in ("", "\n")
    is_linked = "\n" not in link and RANGE_LINK.fullmatch(link) is not None
    return is_linked and alike and (starts_line or not amount.text.isdecimal() or " " not in link)


def _is_before_cents(amount: Amount, following: Amount | None) -> bool:
    """Whether a whole number may be only the first part of a price, as in "54" above "75 zł"."""
    if not following or not amount.text.isdecimal() or following.start - amount.end > len(f"\n{JOINT}"):
        return False
    return _LONE_CENTS.fullmatch(following.text) is not None


def _is_labelled_number(text: str, amount: Amount) -> bool:
    """Whether a number with cents ends a line straight after a word for a price, as in "RRP 79.95"."""
    if not amount.has_cents or not _ends_line(text, amount):
        return False
    words = words_of(text[max(amount.start - 40, 0) : amount.start].rpartition("\n")[2])
    return any(
        each.end == len(words) and each.label in ("price", "list", "regular") for each in BEFORE.find(words)
    )


def _stands_for_price(passage: Passage, amount: Amount) -> bool:
    """Whether a number with cents, too large for a rating, is all of the line under the heading."""
    is_next = amount.start == 0 and passage.distance(0) == 0 and _ends_line(passage.visible.marked, amount)
    return is_next and amount.has_cents and amount.value > BEST_RATING


def _ends_line(text: str, amount: Amount) -> bool:
    return text[amount.end : amount.end + 1] in ("", "\n")


def _is_styled_number(passage: Passage, amount: Amount) -> bool:
    """Whether a number with no sign is all that a price element shows. A style sheet may add the sign."""
    ends = ("", "\n") if amount.text.isdecimal() else ("", "\n", " ", JOINT, "*")
    if passage.visible.marked[amount.end : amount.end + 1] not in ends:
        return False
    element = passage.visible.element_around(amount.start, amount.end)
    if "price" not in class_labels(element) and element.tag not in ("del", "s", "strike"):
        return False
    return as_quote(amount.text).replace(" ", "") == text_prefix(element, 50).replace(" ", "").rstrip("*")
