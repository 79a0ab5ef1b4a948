"""One table of pages goes through every reader, since each must see the same page.

The readers are the product extractor, a rule, the check on a model's values, search, replay and export.
"""

import csv
import io
import json
from decimal import Decimal
from typing import NamedTuple

import pytest
import turbohtml

from sitefacts.pipeline.core.datasets import saved_settings
from sitefacts.pipeline.export.exporting import Export
from sitefacts.pipeline.reporting.explain import explain
from sitefacts.pipeline.worker.replay import Replay
from testkit.model import Model

SCHEMA = {
    "properties": {
        "name": {"type": "string"},
        "price": {"type": ["string", "null"], "format": "decimal"},
        "manual": {"type": ["string", "null"], "format": "uri"},
    }
}
RULES = {"name": "h1", "price": ".price", "manual": {"css": "a.manual", "attribute": "href"}}


class Case(NamedTuple):
    shown: str  # the price's markup
    price: str
    words: str  # as a reader would copy the price
    wrong: str  # what a careless reader makes of the page
    wrong_words: str | None = None  # which are on the page, and must not be indexed
    head: str = ""
    name: str = "Brass valve"
    encoding: str = "utf-8"
    charset: str = "utf-8"
    manual: str = "/shop/manual.pdf"

    @property
    def body(self):
        return (
            f'<!doctype html><html lang="en-US"><head><title>{self.name}</title>{self.head}</head><body>'
            f"<main><h1>{self.name}</h1>{self.shown}<button>Add to cart</button><p>It suits copper pipes.</p>"
            '<p><a class="manual" href="manual.pdf">Fitting guide</a></p></main></body></html>'
        ).encode(self.encoding)


def price(markup):
    return f'<p class="price">Price: {markup}</p>'


def hiding(attributes, head=""):
    shown = f"<div {attributes}>{price('$19.00')}</div>{price('$25.00')}"
    return Case(shown, "25.00", "$25.00", "19.00", "$19.00", head)


def showing(sheet):
    return Case(price("$25.00"), "25.00", "$25.00", "2", head=f"<style>{sheet}</style>")


CASES = {
    "plain": Case(price("$125.00"), "125.00", "$125.00", "25.00"),
    "a scale word": Case(price("$1.2 million"), "1200000", "$1.2 million", "1.2"),
    "a scale letter": Case(price("£45k"), "45000", "£45k", "45"),
    "a hyphened scale": Case(price("$1.2-million"), "1200000", "$1.2-million", "1.2"),
    "lakh": Case(price("₹12.5 Lakh"), "1250000", "₹12.5 Lakh", "12.5"),
    "a footnote": Case(price("$25<sup>1</sup>"), "25", "$25", "251", "$251"),
    "a lettered footnote": Case(price("$25<sup>b</sup>"), "25", "$25", "25000000000", "$25b"),
    "raised cents": Case(price("$64<sup>99</sup>"), "64.99", "$64.99", "6499", "$6499"),
    "a styled footnote": Case(price('$25<span class="note">1</span>'), "25", "$25", "251", "$251"),
    "styled cents": Case(price('$64<span class="cents">99</span>'), "64.99", "$64.99", "6499", "$6499"),
    "a hiding class": hiding('class="d-none"'),
    "a hiding attribute": hiding("hidden"),
    "an inline style": hiding('style="visibility:hidden"'),
    "a style sheet": hiding('class="gone"', "<style>.gone { display: none }</style>"),
    "a compound selector": hiding('class="gone"', "<style>main > div.gone { DISPLAY: NONE }</style>"),
    "a comment before a rule": hiding('id="gone"', "<style>/* old */ #gone { display: none }</style>"),
    "a rule for screens": hiding('id="gone"', "<style>@media screen { #gone { display: none } }</style>"),
    "a sheet for screens": hiding('id="gone"', '<style media="all">#gone { display: none }</style>'),
    "a rule that is commented out": showing(".price { /* display: none */ }"),
    "a broken selector": showing(".1st, main > > .price, .price:late { display: none }"),
    "a rule for print": showing("@media print { .price { display: none } }"),
    "a rule that is overruled": showing("main .price { display: block } .price { display: none }"),
    "a base": Case(
        price("$25.00"), "25.00", "$25.00", "2", head='<base href="/files/">', manual="/files/manual.pdf"
    ),
    "an unknown charset": Case(
        price("€25.00"),
        "25.00",
        "€25.00",
        "2",
        head='<meta charset="utf-8">',
        name="Café valve",
        charset="utf8mb4",
    ),
    "a declared charset": Case(
        price("£25.00"), "25.00", "£25.00", "2", name="Valve 10µm", encoding="cp1252", charset="windows-1252"
    ),
}


@pytest.fixture(params=CASES.values(), ids=CASES)
def case(request, site):
    case = request.param
    site.serve("/shop/valve", case.body, headers={"Content-Type": f"text/html; charset={case.charset}"})
    return case


def run(local, dataset, **tables):
    local.configure(dataset, **tables)
    local.rig.run({"a": local.site.url("/shop/valve")})
    return local.rig.record("a")


def assert_right(record, case):
    assert record["status"] == "fresh", record["reason"]
    assert Decimal(record["data"]["price"]) == Decimal(case.price)
    assert record["data"]["name"] == case.name


def proposing(case, value, words):
    return Model(
        {
            "name": {"value": case.name, "quotes": [case.name]},
            "price": {"value": value, "quotes": [f"Price: {words}"]},
            "manual": {"value": None, "quotes": []},
        }
    )


def test_the_product_extractor(local, case):
    assert_right(run(local, {"schema": "product"}), case)
    assert all(explain(local.store, local.name, "a")["audit"]["evidence_found"].values())


def test_a_rule(local, case):
    record = run(local, {"schema": SCHEMA, "fields": RULES})
    assert_right(record, case)
    assert record["data"]["manual"] == local.site.url(case.manual)
    assert all(explain(local.store, local.name, "a")["audit"]["evidence_found"].values())


def test_a_model_that_is_right(local, case):
    with proposing(case, case.price, case.words) as model:
        record = run(
            local, {"schema": SCHEMA, "mapper": "model"}, model={"base_url": model.base_url, "name": "m"}
        )
    assert_right(record, case)


def test_a_model_that_is_wrong(local, case):
    with proposing(case, case.wrong, case.wrong_words or case.words) as model:
        record = run(
            local, {"schema": SCHEMA, "mapper": "model"}, model={"base_url": model.base_url, "name": "m"}
        )
    assert record["data"] is None
    assert record["reason"] == "evidence_mismatch"


def test_search(local, case):
    run(local, {"schema": "product"})
    local.index()
    (hit,) = local.search("copper pipes")
    assert case.name in hit.text
    assert case.words in hit.text
    assert not case.wrong_words or case.wrong_words not in hit.text
    assert local.site.url(case.manual) in hit.text


def test_replay_and_export(local, case):
    before = run(local, {"schema": "product", "search": False})
    local.configure({"schema": "product", "fields": {"price": ".price"}})
    (replayed,) = Replay(local.store, local.name, saved_settings(local.store, local.name)).over()
    assert replayed.outcome == "unchanged"
    lines, table = io.BytesIO(), io.BytesIO()
    Export(local.store, local.name, "jsonl").write(lines)
    Export(local.store, local.name, "csv").write(table)
    assert json.loads(lines.getvalue())["data"] == before["data"]
    (row,) = csv.DictReader(io.StringIO(table.getvalue().decode("utf-8-sig")))
    assert_right({"status": row["status"], "reason": row["reason"], "data": row}, case)


@pytest.mark.parametrize("rules", [{}, {"price": ".price"}], ids=["product", "rule"])
def test_content_that_a_sheet_hides_until_scripts_have_run_is_read(local, site, rules):
    case = CASES["plain"]._replace(head="<style>body > .loading { visibility: hidden }</style>")
    site.serve("/shop/valve", case.body.replace(b"<main>", b'<main class="loading">'))
    assert_right(run(local, {"schema": "product", "fields": rules}), case)


@pytest.mark.parametrize("case", [CASES["a style sheet"]], indirect=True)
def test_all_the_readers_share_one_parse(local, case, monkeypatch):
    parsed = []

    def parse(markup, *arguments, parse=turbohtml.parse, **options):
        parsed.append(markup)
        return parse(markup, *arguments, **options)

    monkeypatch.setattr(turbohtml, "parse", parse)
    with proposing(case, case.price, case.words) as model:
        dataset = {"schema": "product", "fields": {"name": "h1", "price": {"mapper": "model"}}}
        assert_right(run(local, dataset, model={"base_url": model.base_url, "name": "m"}), case)
    assert local.rig.source("a").accepted.document
    assert len([markup for markup in parsed if len(markup) > len(case.body) / 2]) == 1
