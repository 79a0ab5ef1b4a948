"""The product's name, brand, variant, numbers and addresses."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain, islice

from msgspec.structs import replace
from turbohtml import Element, Node, NodeFilter, TreeWalker

from sitefacts.extraction.product.address_codes import address_codes
from sitefacts.extraction.product.cards import is_elsewhere
from sitefacts.extraction.product.claims import TEXT, Claim, Declared, Draft
from sitefacts.extraction.product.heading import Heading
from sitefacts.extraction.product.region import NEAR_HEADING, Line, Region
from sitefacts.extraction.product.shop_words import IDENTIFIERS, MAKERS_NUMBERS
from sitefacts.extraction.product.values import read_gtin
from sitefacts.extraction.product.variants import ChosenOffers
from sitefacts.html.text import JOINT, VisibleText, text_prefix
from sitefacts.values.lexicon import Phrase, is_same_name, squash, words_of

# How many texts are searched for a label, to check a declared SKU and to find one.
NODES_TO_CHECK = 300
NODES_TO_FIND = 2500
MAX_TERMS = 60  # the labels of tables and lists that are searched for a maker's number or a GTIN

# The role of a maker's number whose label holds that of a SKU, as "Hersteller-Artikelnummer" does.
_MAKERS_ARTICLE = "makers_article"
_MAKER = ("mfr", "mfg", "manufacturer")  # with "#" it labels a number, and otherwise a name or a date
_SKU_ELEMENT = "[itemprop=sku], [class*=sku i], [id*=sku i]"
_SKU_ATTRIBUTES = ("data-sku", "data-product-sku", "data-product_sku", "data-pid")
_GROUPED_DIGITS = re.compile(r"(?:\d[./-]?){6,}\d")
_LONG_NUMBER = re.compile(r"(?<![\w./-])[A-Z0-9][A-Z0-9./-]{4,30}[A-Z0-9]\Z")
# Such as "LM317T#PBF", "BC547B,215" and "3RT2015 1BB41", where it ends its line.
_WHOLE_PART_NUMBER = re.compile(r"((?:[A-Z0-9./#+-]|[, ](?=[A-Z0-9])){2,30}[A-Z0-9+])$", re.MULTILINE)
_CODE = re.compile(
    r"(?:[-_ ]?(?:8|1[0234])\b(?=\s?[:\n])|\s?\(MPN\))?"  # the end of a label such as "EAN-13:"
    rf"[\s{JOINT}.:：#№°º–-]*"
    rf"(\d{{2,3}}(?: \d{{2,3}})+\b|[^\W_][\w./-]{{1,48}}[^\W_])(?![\w%€$£]|,\d)"
)


def fill_name(draft: Draft, products: list[Declared], heading: Heading | None) -> None:
    """The declared name, unless the heading shows it to be one variant's, or is nothing like it."""
    declared = [each.claims["name"] for each in products if each.name and each.method != "opengraph"]
    seen = [Claim(heading.text, TEXT, *heading)] if heading else []
    if heading and len({claim.value for claim in declared}) > 1:
        declared = [claim for claim in declared if is_same_name(claim.value, heading.text)]
    if seen and not any(each.is_alike for each in products):
        declared = []
    draft.fill("name", declared + seen + [each.claims["name"] for each in products if each.name])
    brands = [each.claims["brand"] for each in products if "brand" in each.claims]
    # Microdata often marks a whole link, such as "See more from this brand".
    draft.fill("brand", [c for c in brands if c.method != "microdata" or len(c.value.split()) <= 4])


def fill_numbers(draft: Draft, region: Region, products: list[Declared], choice: ChosenOffers) -> None:
    """A variant's own numbers are taken only where the record is of that one variant."""
    labelled = list(_labelled_near(region)) if choice.is_shown else []
    tabled = list(_in_tables(region)) if choice.is_shown and not choice.others else []
    for field in ("sku", "gtin", "mpn"):
        of_offers = _sole(choice.claims(field)) if choice.all_state(field) else []
        of_product = _sole([each.claims[field] for each in products if field in each.claims])
        seen = [claim for claim in labelled if claim.role == field]
        seen = seen or _sole([claim for claim in tabled if claim.role == field])
        if field == "sku" and of_product and not seen and not choice.others:
            below = _numbers_among(_texts(region, before=0, after=NODES_TO_CHECK), region)
            seen = _sole([claim for claim in islice(below, 3) if claim.role == "sku"])
        if choice.others:
            draft.fill(field, of_offers + seen)
        else:
            draft.fill(field, _reconciled(field, of_product + of_offers, seen))
    if "sku" not in draft.fields and choice.is_shown:
        draft.fill("sku", _stand_in(region, products, labelled))
    if choice.is_named:
        name = draft.value("name") or ""
        names = _sole([claim for claim in choice.claims("variant") if not is_same_name(claim.value, name)])
        draft.fill("variant", sorted(names, key=lambda claim: len(claim.value)))


def meets_pin(
    draft: Draft, products: list[Declared], choice: ChosenOffers, sku: str | None, variant: str | None
) -> bool:
    """Whether a pin that names no offer names the product itself, by its number or within its name."""
    numbers = [each.claims[key].value for each in products for key in ("sku", "group") if key in each.claims]
    numbers += [draft.value("sku") or "", draft.value("gtin") or ""]
    if sku:
        return sku.strip().lower() in map(str.lower, numbers) and (not variant or len(choice.offers) <= 1)
    words = words_of(variant or "")
    is_only_offer = len({claim.value for claim in choice.claims("price")}) <= 1
    return bool(words) and is_only_offer and set(words) < set(words_of(draft.value("name")))


def _reconciled(field: str, declared: list[Claim], seen: list[Claim]) -> list[Claim]:
    confirmed = [claim for claim in declared if any(_is_repeated(claim, each) for each in seen)]
    if confirmed or not declared or not seen:
        return confirmed + declared + seen
    if field == "gtin":
        return []
    if field == "mpn" and squash(declared[0].value).startswith(squash(seen[0].value)):
        return declared  # the text was read only up to a space
    # Markup often carries a database key, where the label by the heading gives the number that buyers quote.
    return seen + declared


def _is_repeated(declared: Claim, seen: Claim) -> bool:
    """The text may put a prefix before a number. What it puts after one makes it a variant's."""
    return squash(seen.value).endswith(squash(declared.value).lstrip("0"))


def _sole(claims: list[Claim]) -> list[Claim]:
    """The claims, unless one source lists several values, as it does for several variants."""
    is_sole = len({(claim.method, claim.value) for claim in claims}) == len(
        {claim.method for claim in claims}
    )
    return claims if is_sole else []


def _stand_in(region: Region, products: list[Declared], labelled: list[Claim]) -> list[Claim]:
    """Numbers that can serve as the SKU. One that is also in the page's address is the surest."""

    def is_addressed(claim: Claim) -> bool:
        return region.page.is_addressed_by(claim.value)

    far: list[Claim] = []
    of_maker = [claim for claim in labelled if claim.role == _MAKERS_ARTICLE]
    for claim in islice(
        _numbers_among(_texts(region, before=NODES_TO_CHECK, after=NODES_TO_FIND), region), 4
    ):
        if is_addressed(claim):
            return [claim]
        (of_maker if claim.role == _MAKERS_ARTICLE else far).append(claim)
    declared = [each.claims[key] for key in ("group", "id", "mpn") for each in products if key in each.claims]
    kinds: list[Iterable[Claim]] = [
        _sole(far),
        _in_sku_element(region),
        (claim for claim in labelled if claim.role == "code"),
        filter(is_addressed, declared),
        filter(is_addressed, _unlabelled(region)),
        address_codes(region.page),
        _in_attributes(region),
        _in_stray_meta(region),
        (replace(claim, role="sku") for claim in of_maker),
    ]
    return list(islice(chain(*kinds), 1))


def _in_sku_element(region: Region) -> list[Claim]:
    """A code that is all that an element named "sku" shows."""
    texts = ((each, text_prefix(each, 60)) for each in region.container.select(_SKU_ELEMENT)[:20])
    return _sole(
        [
            Claim(text, TEXT, element, text, role="code")
            for element, text in texts
            if _is_code(text) and _is_own(element, region)
        ]
    )


def _in_attributes(region: Region) -> Iterator[Claim]:
    """The SKU that the buy button, or an element round it or the heading, carries for the page's scripts."""
    for start in filter(None, (*region.buy_controls[:1], region.heading)):
        if element := start.closest(", ".join(f"[{name}]" for name in _SKU_ATTRIBUTES)):
            for name in _SKU_ATTRIBUTES:
                if _is_code(code := element.attr(name) or ""):
                    yield Claim(code, "state", element, code, name)


def _in_stray_meta(region: Region) -> Iterator[Claim]:
    """The page's only SKU in microdata, where the theme has left out the item round it."""
    metas = [meta for meta in region.page.document.select("meta") if meta.attr("itemprop") == "sku"]
    for meta in metas if len(metas) == 1 else ():
        if _is_code(code := meta.attr("content") or "") and not meta.closest("[itemtype*=Product]"):
            yield Claim(code, "state", meta, code, "content")


def _is_own(element: Element, region: Region) -> bool:
    is_apart = any(map(is_elsewhere, region.branch(element)))
    return region.page.visibility.shows(element) and not is_apart and not region.is_about_another(element)


def _unlabelled(region: Region) -> Iterator[Claim]:
    """Long numbers that end a short line, and are no part of the product's name."""
    name = squash(text_prefix(region.heading, 300)) if region.heading else ""
    for line in region.lines:
        found = _LONG_NUMBER.search(line.text) if line.text[-1].isalnum() else None
        if found and squash(found[0]) not in name and _is_long_code(found[0]):
            element = line.passage.visible.element_around(
                line.start + found.start(), line.start + found.end()
            )
            yield Claim(found[0], TEXT, element, found[0])


def _is_long_code(text: str) -> bool:
    digits = sum(map(str.isdecimal, text))
    return digits >= 6 or (digits >= 3 and len(text) >= 9)


def _is_code(text: str) -> bool:
    has_mark = any(map(str.isdecimal, text)) or (text.isupper() and "-" in text)
    return has_mark and _CODE.fullmatch(text) is not None


def _labelled_near(region: Region) -> Iterator[Claim]:
    labelled = [(line, phrases) for line in region.lines if (phrases := _labels(line.words))]
    for line, phrases in sorted(labelled, key=lambda each: each[0].distance):
        for phrase in phrases if line.distance <= NEAR_HEADING else ():
            if _opens_statement(line, phrase):
                claim = _after_label(line.passage.visible, line.start, line.words[: phrase.end], phrase.label)
                if claim and not region.is_about_another(claim.element, line.passage, line.start):
                    yield claim


def _labels(words: list[str]) -> list[Phrase]:
    if _label_words().isdisjoint(words):
        return []
    phrases, makers = IDENTIFIERS.find(words), MAKERS_NUMBERS.find(words)
    for maker in makers:
        inner = [each for each in phrases if each.start < maker.end and maker.start < each.end]
        phrases = [each for each in phrases if each not in inner]
        if any(each.label == "sku" for each in inner):
            phrases.append(replace(maker, label=_MAKERS_ARTICLE))
    return phrases + makers


def _in_tables(region: Region) -> Iterator[Claim]:
    """The maker's number and the GTIN, which often stand in a table of details far below the heading."""
    document = region.page.document  # which has an index by tag
    for row in document.select("tr")[:MAX_TERMS] + document.select("dt")[:MAX_TERMS]:
        text = next(row.stripped_strings, "")
        if len(text) <= 50 and not _tabled_words().isdisjoint(words := words_of(text)):
            yield from _labelled_at(row.select_one("th, td") or row, words, region, ("mpn", "gtin"))


@cache
def _label_words() -> frozenset[str]:
    return _tabled_words() | IDENTIFIERS.key_words("sku", "code")


@cache
def _tabled_words() -> frozenset[str]:
    return MAKERS_NUMBERS.key_words("mpn") | IDENTIFIERS.key_words("gtin")


def _opens_statement(line: Line, label: Phrase) -> bool:
    """Whether a label stands as one, and is not a part of a sentence or the name of a discount code."""
    if label.label == "code":
        return label.start == 0
    return label.start == 0 or f"{line.words[label.end - 1]}:" in line.text.lower().replace(
        ".:", ":"
    ).replace("：", ":")


def _texts(region: Region, *, before: int, after: int) -> Iterator[Node]:
    """The texts after the heading, and then those before it, the nearest first."""
    start = region.heading or region.page.content
    walker = TreeWalker(start.closest("main") or region.page.content, NodeFilter.SHOW_TEXT)
    for step, count in ((walker.next_node, after), (walker.previous_node, before)):
        walker.current_node = start
        yield from islice(iter(step, None), count)


def _numbers_among(texts: Iterator[Node], region: Region) -> Iterator[Claim]:
    """Labelled SKUs, as in a table of details, and long numbers that the page's address repeats."""
    openings = IDENTIFIERS.openings
    for node in texts:
        text = node.text.strip()
        if not 2 <= len(text) <= 50:
            continue
        if text.lstrip("〈(【[-•")[:3].lower().rstrip(":： ") in openings:
            yield from _labelled_at(node, words_of(text), region, ("sku", _MAKERS_ARTICLE))
        elif text[0].isdecimal() and _GROUPED_DIGITS.fullmatch(text) and region.page.is_addressed_by(text):
            element = node.parent
            if isinstance(element, Element) and _is_own(element, region):
                yield Claim(text, TEXT, element, text)


def _labelled_at(node: Node, words: list[str], region: Region, kinds: tuple[str, ...]) -> Iterator[Claim]:
    phrase = next((each for each in _labels(words) if each.start == 0 and each.label in kinds), None)
    if not phrase or len(words) > phrase.end + 6 or not isinstance(label := node.parent, Element):
        return
    following = chain([node], node.next_siblings)
    if not isinstance(node, Element):
        following = chain(following, label.next_siblings, (label.parent or label).next_siblings)
    visible = VisibleText(following, skip=region.page.visibility.hides, max_chars=120, max_nodes=40)
    claim = _after_label(visible, 0, words[: phrase.end], phrase.label)
    if claim and _is_own(label, region) and not label.closest("body > footer"):
        yield claim


def _after_label(visible: VisibleText, start: int, label: list[str], kind: str) -> Claim | None:
    text, at = visible.marked[start : start + 200].lower(), 0
    for word in label:
        at = text.find(word, at) + len(word)
    if not (found := _CODE.match(visible.marked, start + at)):
        return None
    code = found[1]
    value = read_gtin(code) if kind == "gtin" else code
    ends_line = visible.marked[found.end() : found.end() + 1] in ("", "\n")
    if not value or not _is_code(code) or (kind == "code" and not ends_line):
        return None
    if label[-1] in _MAKER and "#" not in found[0]:
        return None
    if kind == "mpn" and (whole := _WHOLE_PART_NUMBER.match(visible.marked, found.start(1))):
        found, value, code = whole, whole[1], whole[1]
    return Claim(value, TEXT, visible.element_around(*found.span(1)), code, role=kind)
