"""The price's currency, where the page leaves no doubt of it."""

import re

from msgspec.structs import replace

from sitefacts.domain.urls import host_of
from sitefacts.extraction.product.claims import TEXT, Claim, Declared, Draft
from sitefacts.extraction.product.embedded_json import is_shopify
from sitefacts.extraction.product.mentions import Mention
from sitefacts.extraction.product.variants import ChosenOffers
from sitefacts.html.page import Page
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
    if declared and not fitting and meanings:
        detail = f"The page shows {mention.claim.quote}, but its markup says {declared[0].value}."
        draft.dispute("currency", seen(local) + declared, detail, rules.trust.get("currency"))
    else:
        draft.fill("currency", seen(local))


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
