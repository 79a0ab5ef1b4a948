"""The price's currency, where the page leaves no doubt of it."""

import re
from collections.abc import Iterator
from itertools import islice

from msgspec.structs import replace
from turbohtml import Element

from sitefacts.domain.urls import host_of
from sitefacts.extraction.product.claims import TEXT, Claim, Declared, Draft
from sitefacts.extraction.product.embedded_json import is_shopify
from sitefacts.extraction.product.mentions import Mention
from sitefacts.extraction.product.variants import ChosenOffers
from sitefacts.html.page import Page
from sitefacts.html.structured import JSON_LD, MAX_BLOCKS
from sitefacts.settings.rules import Rules
from sitefacts.values.currencies import CODES, country_of

# Languages whose speakers mean one currency by a shared sign.
_LANGUAGE_COUNTRIES = {
    "sv": "SE",
    "da": "DK",
    "nb": "NO",
    "nn": "NO",
    "no": "NO",
    "is": "IS",
    "ja": "JP",
    "hi": "IN",
    "ro": "RO",
    "ru": "RU",
    "zh": "CN",
}
# These domains are sold to the whole world.
_GENERIC_DOMAINS = {"CO", "BZ", "TT", "DO", "IS", "MD"}
# Such as `currencyCode: "CAD"` and `"currency": {"code": "CAD"`. It starts with plain letters, for speed.
_ASSIGNED_CURRENCY = re.compile(
    r"""urrency(?i:[_-]?iso)?(?i:[_-]?code)?[\\"'\]]{0,4}\s{0,3}[:=,]\s{0,3}
        (?:\{[\s\\"']{0,40}(?:active|code|iso_?[cC]ode)[\\"']{0,4}\s?:\s?)?\\{0,3}["']([A-Z]{3})\\{0,3}["']""",
    re.VERBOSE,
)
_KEY_START = re.compile(r"\w{1,30}\Z")
_NOT_OF_THE_PRICE = re.compile("base|default|fallback|supported|available", re.IGNORECASE)
_CURRENCY_ATTRIBUTES = ("data-currency", "data-currency-code", "data-currency-iso-code", "data-shop-currency")
_CURRENCY_FIELDS = "[itemprop=priceCurrency], meta[name*=currency i], meta[property*=currency i]"
_SWITCHER = "a, li, option, button, label, input, [role=option], [role=menuitem]"
_SHOPIFY_CURRENCY = re.compile(r'Shopify\.currency ?= ?\{"active": ?"([A-Z]{3})"')


def fill_currency(
    draft: Draft, page: Page, choice: ChosenOffers, mention: Mention | None, rules: Rules
) -> None:
    amounts = draft.fields.get("price") or draft.fields.get("price_low")
    declared = choice.claims("currency", at_price=draft.value("price")) or choice.claims("currency")
    declared = declared or (_of_platform(page, amounts[0]) if amounts else [])
    if mention and mention.amount.sign:
        _fill_against_sign(draft, declared, mention, _meanings(mention), page, rules)
    elif len({claim.value for claim in declared}) == 1:
        draft.fill("currency", declared)
    elif rules.currency and amounts and not declared:
        draft.fill("currency", [replace(amounts[0], value=rules.currency.upper())])


def _fill_against_sign(
    draft: Draft,
    declared: list[Claim],
    mention: Mention,
    meanings: tuple[str, ...],
    page: Page,
    rules: Rules,
) -> None:
    def seen(code: str | None) -> list[Claim]:
        return [Claim(code, TEXT, mention.element, mention.claim.quote)] if code else []

    fitting = [claim for claim in declared if claim.value in meanings]
    ruled = (rules.currency or "").upper()
    if len({claim.value for claim in fitting}) == 1 and (ruled not in meanings or ruled == fitting[0].value):
        draft.fill("currency", fitting + seen(fitting[0].value))
        return
    local = ruled if ruled in meanings else _local_meaning(page, meanings, rules)
    if not declared and len(meanings) > 1 and ruled not in meanings:
        stated = [claim for claim in _stated(page) if claim.value in meanings]
        sure = [claim for claim in stated if not _NOT_OF_THE_PRICE.search(claim.path)]
        if sure:
            is_agreed = len({claim.value for claim in stated + seen(local)}) == 1
            draft.fill("currency", sure + seen(sure[0].value) if is_agreed else [])
            return
    if declared and not fitting and meanings:
        detail = f"The page shows {mention.claim.quote}, but its markup says {declared[0].value}."
        draft.dispute("currency", seen(local) + declared, detail, rules.trust.get("currency"))
    else:
        usual = rules.template.currency if rules.template.currency in meanings and not declared else None
        draft.fill("currency", seen(local or usual))


def _meanings(mention: Mention) -> tuple[str, ...]:
    """What the amount's sign can mean. A code next to it, as in "$45 CAD", leaves one meaning."""
    text, amount = mention.passage.visible.marked, mention.amount
    beside = re.findall(r"\b[A-Z]{3}\b", text[max(amount.start - 5, 0) : amount.end + 6])
    return tuple(code for code in beside if code in amount.currencies)[:1] or amount.currencies


def expected_currency(page: Page, products: list[Declared], rules: Rules) -> str | None:
    """The currency whose digits help to read amounts. It is a hint, and never becomes a value."""
    declared = (offer.value("currency") for each in products for offer in each.offers)
    if known := rules.currency or next(filter(None, declared), None):
        return known.upper()
    countries = _countries(page, rules)
    return next((code for code in ("CLP", "COP", "ISK") if country_of(code) in countries), None)


def _of_platform(page: Page, price: Claim) -> list[Claim]:
    if price.method == "state" or is_shopify(page):
        for script in page.scripts.get("", []):
            if (found := _SHOPIFY_CURRENCY.search(script.text)) and found[1] in CODES:
                return [Claim(found[1], "state", script, found[1], "Shopify.currency.active")]
    return []


def _stated(page: Page) -> Iterator[Claim]:
    """The currencies that tags, attributes and scripts name. A key with several is a list of choices."""
    scripts = (
        each for kind, listed in page.scripts.items() if kind != JSON_LD for each in listed[:MAX_BLOCKS]
    )
    for claims in (_in_elements(page), *map(_in_script, scripts)):
        by_key: dict[str, list[Claim]] = {}
        for claim in claims:
            by_key.setdefault(claim.path, []).append(claim)
        yield from (alike[0] for alike in by_key.values() if len({claim.value for claim in alike}) == 1)


def _in_elements(page: Page) -> Iterator[Claim]:
    selector = ", ".join([_CURRENCY_FIELDS, *(f"[{name}]" for name in _CURRENCY_ATTRIBUTES)])
    for element in page.document.select(selector)[:MAX_BLOCKS]:
        for name in ("content", *_CURRENCY_ATTRIBUTES) if not element.closest(_SWITCHER) else ():
            if (code := (element.attr(name) or "").strip()).upper() in CODES:
                yield Claim(code.upper(), "state", element, code, name)


def _in_script(script: Element) -> Iterator[Claim]:
    text = script.text
    for found in islice(_ASSIGNED_CURRENCY.finditer(text), MAX_BLOCKS):
        start = _KEY_START.search(text, max(found.start() - 30, 0), found.start())
        if start and found[1] in CODES:
            yield Claim(found[1], "state", script, found[1], start[0] + re.split(r"\W", found[0])[0])


def _local_meaning(page: Page, meanings: tuple[str, ...], rules: Rules) -> str | None:
    """What a shared sign such as $ or kr means in the page's country, if its language and domain agree."""
    countries = _countries(page, rules)
    codes = meanings if len(meanings) == 1 else [code for code in meanings if country_of(code) in countries]
    return codes[0] if len(codes) == 1 else None


def _countries(page: Page, rules: Rules) -> set[str]:
    language, _, rest = (rules.locale or page.language or "").replace("_", "-").partition("-")
    region = rest.rpartition("-")[2].upper()
    if rules.locale and region:
        return {region}
    # Most software ships with en-US, so it says nothing of the shop.
    declared = (
        ""
        if (language.lower(), region) == ("en", "US")
        else region or _LANGUAGE_COUNTRIES.get(language.lower(), "")
    )
    labels = host_of(page.url).upper().split(".")
    domain = labels[-1] if labels[-1] not in _GENERIC_DOMAINS or labels[-2:-1] == ["COM"] else ""
    return {declared, domain}
