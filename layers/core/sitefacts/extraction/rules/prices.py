"""Which amounts in the place that a rule points at can be a product's price, by the extractor's roles."""

import html
import re
from decimal import Decimal

import turbohtml
from turbohtml import Element

from sitefacts.extraction.fields.reader import Reader
from sitefacts.extraction.product.mentions import Mention, Role
from sitefacts.extraction.product.price_words import AFTER, BEFORE, ON_REQUEST
from sitefacts.extraction.product.region import Passage, Region
from sitefacts.extraction.product.roles import assign_roles
from sitefacts.html.text import VisibleText
from sitefacts.values.lexicon import words_of
from sitefacts.values.money import Amount

MAX_CHARS = 5000

_PLAIN = (Role.CURRENT, Role.GROSS)
# Prices on some terms. A rule that finds nothing else is taken to mean them.
_ON_TERMS = (
    Role.NET,
    Role.UNIT,
    Role.TIER,
    Role.MEMBER,
    Role.SUBSCRIPTION,
    Role.USED,
    Role.OPTION,
    Role.ANOTHER,
)
# The roles that each field takes, the likeliest first.
ROLES: dict[str, list[tuple[Role, ...]]] = {
    "price": [_PLAIN, (Role.REGULAR,), _ON_TERMS],
    "list_price": [(Role.LIST, Role.REGULAR), _PLAIN, _ON_TERMS],
    "price_low": [(Role.START,), _PLAIN, (Role.REGULAR,), _ON_TERMS],
    "price_high": [(Role.END, Role.LIMIT), _PLAIN, (Role.REGULAR,), _ON_TERMS],
}


def read_prices(reader: Reader, place: Element | str, field: str, *, hidden: bool) -> list[Decimal]:
    amounts = _with_roles(reader, place, hidden)
    wants_net = field == "price" and reader.recipe.tax == "excluded"
    for roles in [(Role.NET,), *ROLES[field]] if wants_net else ROLES[field]:
        if numbers := [number for number, role in amounts if role in roles]:
            readings = [reading for number in numbers for reading in reader.readings(number)]
            may_be_loss = any(reading < 0 for reading in readings)  # as ($5.00) may
            return [] if may_be_loss else [reading for reading in readings if reading]
    return []


def is_price_note(reader: Reader, element: Element, *, hidden: bool) -> bool:
    """Whether an element shows only what stands beside a price: a former one, or a saving."""
    roles = {role for _, role in _with_roles(reader, element, hidden)}
    return bool(roles) and roles <= {Role.LIST, Role.SAVING}


def _with_roles(reader: Reader, place: Element | str, hidden: bool) -> list[tuple[Amount, Role]]:
    element = place if isinstance(place, Element) else turbohtml.parse(html.escape(place)).root
    assert element is not None
    hides = reader.page.visibility.hides
    visible = VisibleText(element, skip=lambda inner: not hidden and hides(inner), max_chars=MAX_CHARS)
    numbers = reader.numbers(visible.marked)
    numbers = [n for n in numbers if n.is_money] or [n for n in numbers if _is_bare_price(visible.marked, n)]
    passage = Passage(visible, element, 0, before=False)
    mentions = [Mention(n, visible.element_around(n.start, n.end), passage) for n in numbers]
    assign_roles(mentions, Region(reader.page, element))
    return [(number, mention.role) for number, mention in zip(numbers, mentions, strict=True)]


def _is_bare_price(text: str, number: Amount) -> bool:
    """Whether a number with no currency stands alone or among a price's words, unlike "Only 3 left"."""
    before = words_of(re.split(r"\d", text[: number.start])[-1])
    after = words_of(re.split(r"\d", text[number.end :])[0])
    if "%" in before[-1:] + after[:1] or re.match(r"0\d", number.text) or ON_REQUEST.labels(text):
        return False
    label = next((phrase.label for phrase in BEFORE.find(before) if phrase.end == len(before)), None)
    if number.has_cents:
        return bool(label or not before) and bool(not after or AFTER.opening(after) or BEFORE.opening(after))
    return label == "price" or not any(map(str.isalpha, text))
