"""Small shop pages, and what the product reader makes of them."""

import json

from sitefacts.extraction.product.reader import read_product
from sitefacts.extraction.screening import screen
from sitefacts.html.page import Page
from sitefacts.html.text import tidy
from sitefacts.settings.rules import Rules
from sitefacts.values.money import same_amount

URL = "https://shop.example.com/products/lamp"
BUTTON = "<button>Add to cart</button>"


def offer(price=None, currency="USD", availability="InStock", **more):
    stated = {"price": price, "priceCurrency": currency, "availability": availability}
    return {"@type": "Offer", **{key: value for key, value in stated.items() if value is not None}, **more}


def product(offers=None, **more):
    return {"@context": "https://schema.org", "@type": "Product", "name": "Lamp", "offers": offers, **more}


def html(main, *markup, lang="en", button=BUTTON, head="", after="", name="Lamp"):
    scripts = "".join(f'<script type="application/ld+json">{json.dumps(each)}</script>' for each in markup)
    return f"""<!doctype html><html lang="{lang}"><head><meta charset="utf-8">
        <title>{name} | Larch Supplies</title>{head}{scripts}</head>
        <body><header><a href="/">Larch Supplies</a> <a href="/cart">Cart $3.33</a></header>
        <main><h1>{name}</h1>{main}{button}</main>{after}</body></html>"""


def read(text, url=URL, *, sku=None, variant=None, **rules):
    page = Page(text if isinstance(text, bytes) else text.encode(), url)
    result = screen(page, url) or read_product(page, Rules(**rules), sku=sku, variant=variant)
    if result.data:
        assert_evidence_is_on_the_page(page, result)
    return result


def assert_evidence_is_on_the_page(page, result):
    assert set(result.evidence) == {field for field, value in result.data.items() if value is not None}
    for evidence in (each for listed in result.evidence.values() for each in listed):
        (element,) = page.document.select(evidence.locator.partition(" @ ")[0])
        source = element.text if evidence.method == "text" else element.html
        assert "".join(evidence.quote.split()) in "".join(tidy(source.replace("&nbsp;", " ")).split()), (
            evidence
        )


def assert_values(result, **wanted):
    def same(field, value):
        if field == "tiers" and value and result.data[field]:
            return [{key: tier[key] for key in value[0]} for tier in result.data[field]] == value
        return same_amount(result.data[field], value) if "price" in field else result.data[field] == value

    assert {field: result.data[field] for field, value in wanted.items() if not same(field, value)} == {}


def assert_accepted(result, **wanted):
    assert result.outcome == "accepted", result.detail
    assert_values(result, **wanted)


def assert_held(result, reason, **wanted):
    assert (result.outcome, result.reason) == ("review", reason), result.data
    assert_values(result, **wanted)
