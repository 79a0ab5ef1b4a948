"""The basis of a price: with or without tax, for how many pieces, from how many on, and its breaks."""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple
from weakref import WeakKeyDictionary

from msgspec.structs import replace
from turbohtml import Element, NodeFilter, Text, TreeWalker

from sitefacts.extraction.product.basis_words import (
    ALL_PRICES,
    COUNTING,
    MINIMUM_STEMS,
    NOT_PIECES,
    PACK,
    PER_COUNT,
    SWITCHES,
    counting_parts,
    tax_said,
)
from sitefacts.extraction.product.claims import TEXT, Claim, Draft
from sitefacts.extraction.product.mentions import Mention, Role
from sitefacts.extraction.product.price_words import AFTER, UNITS
from sitefacts.extraction.product.region import NEAR_HEADING, QUANTITY_FIELD, Line
from sitefacts.extraction.product.tables import column_title
from sitefacts.extraction.product.tiers import Ladder
from sitefacts.extraction.product.values import present
from sitefacts.extraction.product.variants import ChosenOffers
from sitefacts.extraction.product.visible_prices import NEAR_PRICE, VisiblePrices
from sitefacts.extraction.product.wording import is_note_on_price
from sitefacts.html.page import Page
from sitefacts.html.text import text_prefix, tidy
from sitefacts.values.lexicon import words_of

# In the parts of `counting_parts`.
_AFTER_PRICE = re.compile(rf"(?:{PER_COUNT}|{PACK}|count piece$)(?P<rest>.*)")
_SAID_OF_PRICE = re.compile(rf"(?:price )?{PER_COUNT}|price_unit count(?: piece)?")
_SAID_OF_GOODS = re.compile(rf"{PACK}|pack_size count piece|pack_size count$")
_SAID_OF_PACKING = re.compile(r"(?:packing|pack)(?: of)? count(?: piece)?")
_IN_NAME = re.compile(rf"(?:^| ){PACK}(?= |$)(?P<rest>.*)")
_PER_PACK = re.compile(r"(?:price )?per (?:pack|packing)")
_MINIMUM = re.compile(r"(?:^| )minimum (?:'is' |of )?count(?P<rest>.*)")
_NO_NOTES = "label, option, button, script, template"
_closing_notes: WeakKeyDictionary[Page, list[Claim]] = WeakKeyDictionary()  # each of a list's cards asks
# A quick first test for `ALL_PRICES`.
_PRICES = re.compile("rices|Preis|prijzen|priser|prix|precios|preços|prezzi|ceny|hinnat|цены")
_DIGIT = re.compile(r"\d")
_SENTENCE_END = re.compile(r"[;|]|(?<=\w{4})[.,] |(?<=\d), |(?<=\d) (?=\w+: ?\d)| \((?=\D{4,}\d)")
_COUNTABLE = re.compile(r"[^\d$€£¥%]*\d[\d.,' ]*[^\d$€£¥%]*")  # one number, and no sum of money


class _Statement(NamedTuple):
    parts: str
    line: Line
    pieces: int

    @property
    def claim(self) -> Claim:
        return self.line.claim(self.pieces)


class Basis:
    """What a page's text says that its prices are for."""

    def __init__(self, visible: VisiblePrices) -> None:
        self._visible, self._region = visible, visible.region
        self._near: dict[Mention, list[Line]] = {}

    def of(self, mention: Mention) -> dict[str, Claim]:
        """The claims on `tax`, `price_net`, `price_quantity` and `unit` that go with a visible price."""
        tax, net = self.tax(mention), self._visible.net_of(mention)
        unit = mention.unit or (net.unit if net else None)
        # A page often says only of one of the two amounts what both are for.
        quantity = self._own_quantity(mention) or (net and self._own_quantity(net))
        quantity = quantity or self._quantity_nearby(mention, unit)
        net = mention if tax and tax.value == "excluded" else net
        stated = {"tax": tax, "price_net": net.claim if net else None, "unit": unit}
        return present(stated | {"price_quantity": quantity if quantity and quantity.value > 1 else None})

    def tax(self, mention: Mention) -> Claim | None:
        if net := self._visible.net_of(mention):
            return mention.tax or replace(net.tax or net.claim, value="included")
        repeats = (each for each in self._visible.own if each.value == mention.value)
        if own := mention.tax or _only([each.tax for each in repeats if each.tax]):
            return own
        if mention.role == Role.NET and self._visible.having(Role.GROSS):
            return replace(mention.claim, value="excluded")
        near = [claim for line in self._lines_by(mention) if (claim := _tax_note(line))]
        return _only(near) if near else self._shop_tax

    def min_order(self) -> Claim | None:
        own = self._own_lines
        labelled = (at for at, line in enumerate(own) if MINIMUM_STEMS.search(line.text))
        lines = [line for at in labelled for line in own[at : at + 2]]
        of_goods = (each for each in self._statements(lines) if "delivery" not in AFTER.labels(each.parts))
        found = ((_MINIMUM.search(each.parts), each) for each in of_goods)
        said = [each.claim for form, each in found if form and each.pieces and _ends_count(form["rest"])]
        return _only(said) if said else self._least_in_form()

    def _least_in_form(self) -> Claim | None:
        field = self._region.container.select_one(QUANTITY_FIELD)
        least = (field.attr("min") or "") if field and not self._region.is_about_another(field) else ""
        is_above_one = least.isdecimal() and len(least) < 8 and int(least) > 1
        return Claim(int(least), "css", field, least, "min") if field and is_above_one else None

    def _quantity_nearby(self, mention: Mention, unit: Claim | None) -> Claim | None:
        """Words about the price come before words about the goods. Neither says anything against "each"."""
        near = self._statements(self._lines_by(mention))
        context = mention.context
        said = (counting_parts(context.before)[0], counting_parts(context.after)[0], *(s.parts for s in near))
        is_per_pack = any(map(_PER_PACK.match, said))
        if unit and not is_per_pack:
            return None
        own = self._statements(self._own_lines) if is_per_pack else near
        for form in (_SAID_OF_PRICE, _SAID_OF_GOODS, *([_SAID_OF_PACKING] if is_per_pack else [])):
            if claims := [each.claim for each in own if form.fullmatch(each.parts)]:
                return _only(claims)
        return self._quantity_in_name()

    def _statements(self, lines: list[Line]) -> list[_Statement]:
        """The lines that count something. A table or a list puts the count on the line after its label."""
        found = []
        for label, line in zip([None, *lines], lines, strict=False):
            is_value = label is not None and line.text[0].isdecimal() and not _DIGIT.search(label.text)
            if COUNTING.find(line.words) or (is_value and label and COUNTING.find(label.words)):
                texts = [line.text, f"{label.text} {line.text}"] if label and is_value else [line.text]
                for sentence in (each for text in texts for each in _SENTENCE_END.split(text)):
                    parts, counts = counting_parts(sentence)
                    if _COUNTABLE.fullmatch(sentence) or _PER_PACK.match(parts):
                        found.append(_Statement(parts, line, counts[0] if counts else 0))
        return found

    def _own_quantity(self, mention: Mention) -> Claim | None:
        context = mention.context
        parts, counts = counting_parts(after := context.after[:60])
        parts = re.sub(r"^(?:(?:'\w+'|more) ){1,3}(?=per )", "", parts) if mention.tax else parts
        if (found := _AFTER_PRICE.match(parts)) and _ends_count(found["rest"]) and "more" not in parts[:20]:
            return mention.cite(counts[0], after)
        title = column_title(mention.element)
        label = text_prefix(title, 60) if title else context.before[-60:]
        parts, counts = counting_parts(label)
        if not _SAID_OF_PRICE.fullmatch(parts) and not re.fullmatch(PACK, parts):
            return None
        return Claim(counts[0], TEXT, title, label) if title else mention.cite(counts[0], label)

    def _quantity_in_name(self) -> Claim | None:
        heading = self._region.heading
        name = text_prefix(heading, 300) if heading else ""
        parts, counts = counting_parts(name) if any(map(str.isdecimal, name)) else ("", [])
        found = _IN_NAME.search(parts)
        if not heading or not found or not _ends_count(found["rest"]) or _IN_NAME.search(found["rest"]):
            return None
        return Claim(counts[parts[: found.start()].count("count")], TEXT, heading, name)

    def _lines_by(self, mention: Mention) -> list[Line]:
        """The lines near a price that hold no amount."""
        if mention not in self._near:
            at = mention.distance
            near = (line for line in self._region.lines if abs(line.distance - at) <= NEAR_PRICE)
            self._near[mention] = [line for line in near if not self._holds_amount(line)]
        return self._near[mention]

    def _holds_amount(self, line: Line) -> bool:
        amounts = self._visible.mentions if _DIGIT.search(line.text) else ()
        return any(line.holds(each.passage, each.amount.start) for each in amounts)

    @cached_property
    def _own_lines(self) -> list[Line]:
        return [line for line in self._region.lines if line.distance <= NEAR_HEADING]

    @cached_property
    def _shop_tax(self) -> Claim | None:
        """What a note on all of the shop's prices says, by the product or in the footer."""
        page = self._region.page
        notes = [
            _tax_note(line)
            for line in self._region.lines
            if _PRICES.search(line.text) and ALL_PRICES.search(line.text)
        ]
        if page not in _closing_notes:
            _closing_notes[page] = list(_notes_in_footer(page))
        return _only([note for note in (*notes, *_closing_notes[page]) if note and note.value])


def _notes_in_footer(page: Page) -> Iterator[Claim]:
    """A page that marks no footer as such may have the note anywhere."""
    for footer in page.document.select("footer")[-2:] or [page.content]:
        for node in _texts_on_prices(footer):
            text, parent = tidy(node.data), node.parent
            note = ALL_PRICES.search(text)
            if not (note and isinstance(parent, Element) and page.visibility.shows(parent)):
                continue
            if not (parent.closest(_NO_NOTES) or SWITCHES.find(words_of(text[: note.start()])[-2:])):
                yield Claim(tax_said(note[0]), TEXT, parent, note[0])


def _texts_on_prices(part: Element) -> Iterator[Text]:
    """Scripts and style sheets, which are most of a page, are not searched."""
    code = set(part.select("script, style"))
    for node in iter(TreeWalker(part, NodeFilter.SHOW_TEXT).next_node, None):
        if type(node) is Text and node.parent not in code and _PRICES.search(node.data):
            yield node


def _tax_note(line: Line) -> Claim | None:
    tax = tax_said(line.text)
    if not tax or SWITCHES.find(line.words) or line.element.closest("label, option"):
        return None
    return line.claim(tax) if is_note_on_price(line.text) else None


def _ends_count(rest: str) -> bool:
    """Whether what follows a number leaves it a count of pieces, unlike the g of "per 100 g"."""
    following = words_of(rest)[:1] if rest.startswith(" '") else []
    is_measure = bool(following) and (UNITS.labels(following[0]) == ["measure"] or following[0] in NOT_PIECES)
    return not is_measure and not rest.startswith((" of count", " count", " '%'"))


def _only(claims: list[Claim]) -> Claim | None:
    return claims[0] if len({claim.value for claim in claims}) == 1 else None


def fill_basis(
    draft: Draft, visible: VisiblePrices, choice: ChosenOffers, mention: Mention | None, wanted: str | None
) -> None:
    """Fill the fields that say what the price is for. `wanted` is the `tax` setting."""
    basis, price = Basis(visible), draft.value("price")
    seen = basis.of(mention) if mention else {}
    if price is None:
        draft.fill("unit", [seen["unit"]] if "unit" in seen else [])
        draft.fill("tax", [seen["tax"]] if "tax" in seen else [])
        return
    for name in ("unit", "tax", "price_net", "price_quantity"):
        declared = choice.claims(name, at_price=price)
        draft.fill(name, [seen[name], *declared] if name in seen else declared if _only(declared) else [])
    if not mention and (net := visible.net_below(price)):
        draft.fill("price_net", [net.claim])
        draft.fill("tax", [replace(net.tax or net.claim, value="included")])
    if draft.value("tax") == "excluded":
        draft.fields["price_net"] = draft.fields["price"]
    elif wanted == "excluded" and "price_net" in draft.fields:
        _show_net(draft, visible, mention)
    _fill_tiers(draft, basis, visible.ladders if choice.is_shown else [], choice)
    least = [basis.min_order()] if choice.is_shown else []
    draft.fill("min_order", list(filter(None, [*least, *draft.fields.pop("min_order", [])])))
    if "min_order" not in draft.fields and _only(declared := choice.claims("min_order")):
        draft.fill("min_order", declared)


def _show_net(draft: Draft, visible: VisiblePrices, mention: Mention | None) -> None:
    """Make the net amount the price. A former price goes with it only if that is net too."""
    net = draft.fields["price"] = draft.fields["price_net"]
    shown = visible.net_of(mention) if mention else None
    note = shown.tax if shown and shown.tax else net[0]
    draft.fill("tax", [replace(note, value="excluded")])
    former = visible.list_prices(shown) if shown else []
    draft.fields.pop("list_price", None)
    draft.fill("list_price", [each.claim for each in former if each.tax and each.tax.value == "excluded"])


def _fill_tiers(draft: Draft, basis: Basis, ladders: list[Ladder], choice: ChosenOffers) -> None:
    """Of several columns, the one on the price's own basis."""
    price, net, tax = draft.value("price"), draft.value("price_net"), draft.value("tax")
    series = [
        ([(each.least, each.claim) for each in ladder if each.least], basis.tax(ladder[0]))
        for ladder in ladders
    ]
    series = (
        series
        or [
            (
                [(replace(claim, value=quantity), claim) for quantity, claim in offer.tiers],
                offer.claims.get("tax"),
            )
            for offer in choice.offers
            if offer.tiers and offer.value("price") in (price, net)
        ][:1]
    )
    taxed = [(steps, _tax_of_series(steps[0][1].value, said, draft)) for steps, said in series]
    fitting = [each for each in taxed if each[0][0][1].value == price]
    fitting = fitting or [each for each in taxed if each[1] == tax] or taxed
    if len(fitting) != 1 or not _continues(*fitting[0], draft):
        return
    [(steps, own_tax)] = fitting
    draft.tiers = [(least.value, claim, own_tax) for least, claim in steps]
    least, first = steps[0]
    if least.value > 1 and first.value in (price, net):
        draft.fill("min_order", [least])


def _tax_of_series(first: Decimal, said: Claim | None, draft: Draft) -> str | None:
    if first == draft.value("price") and draft.value("tax"):
        return str(draft.value("tax"))
    if first == draft.value("price_net"):
        return "excluded"
    return said.value if said else None


def _continues(steps: list[tuple[Claim, Claim]], tax: str | None, draft: Draft) -> bool:
    """Whether the breaks are of this price: plainly written, and no higher than it on the same basis."""
    is_clear = all(claim.alternative is None and claim.is_readable for _, claim in steps)
    is_gross_beside_net = (tax, draft.value("tax")) == ("included", "excluded")
    return is_clear and (is_gross_beside_net or steps[0][1].value <= draft.value("price"))
