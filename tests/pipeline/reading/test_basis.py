"""Two amounts are compared only on one basis, and an upgrade is no news."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from sitefacts.domain.comparison import differences, suspicion
from sitefacts.domain.product_schema import FIELDS
from sitefacts.extraction.audit import recheck
from sitefacts.extraction.extractor import extract
from sitefacts.html.page import Page
from sitefacts.pipeline.changes import changes
from sitefacts.pipeline.reporting.explain import explain
from sitefacts.pipeline.reporting.prices import price_history
from tests.extraction.pages import NUMBER, TEXT, URL, page, recipe
from tests.pipeline.review.doubtful import accept
from tests.pipeline.shops import invoke, observe

BOTH = "£12.00 inc. VAT <small>£10.00 ex. VAT</small>"
SOLD_OUT = "<p>Sold out</p>"
FIRST_FIELDS = list(FIELDS)[: list(FIELDS).index("tax")]


def bolt(price, more="<p>In stock</p><button>Add to cart</button>", declared=None):
    offer = {"@type": "Offer", "price": declared, "priceCurrency": "GBP"}
    markup = {"@type": "Product", "name": "Hex bolt"} | ({"offers": offer} if declared else {})
    return page(f"<h1>Hex bolt</h1><p class=price>{price}</p><p>SKU: HB-8</p>{more}", markup=markup)


def lines(rig):
    return {line.field: line for line in changes(rig.store, rig.name)}


def charted(rig):
    return list(price_history(rig.store, rig.name, "a").prices.values())


def test_another_quantity_at_the_same_price_is_a_change_of_basis(local_rig, site, tmp_path):
    observe(local_rig, site, bolt("£12.40 per 100"))
    assert observe(local_rig, site, bolt("£12.40 per 50")) == {"changed": 1}
    [line] = lines(local_rig).values()
    assert line.field == "price_quantity"
    assert not line.comparable
    assert "price_quantity: 100 -> 50 (change of basis)" in invoke(tmp_path, "changes").stdout
    assert "price_quantity: 100 -> 50 (change of basis)" in invoke(tmp_path, "history", "a").stdout
    assert charted(local_rig) == [None, "12.40"]


@pytest.mark.parametrize(("price", "outcome"), [("£124.00 per 1000", "changed"), ("£12.40 per 10", "review")])
def test_the_fivefold_check_is_by_the_piece(local_rig, site, price, outcome):
    observe(local_rig, site, bolt("£12.40 per 100"))
    assert observe(local_rig, site, bolt(price)) == {outcome: 1}
    assert all(line.relative_change is None for line in lines(local_rig).values())


def test_a_lost_vat_line_is_no_fall_and_the_net_amounts_are_compared(local_rig, site):
    observe(local_rig, site, bolt(BOTH))
    observe(local_rig, site, bolt("£11.00 ex. VAT"))
    told = lines(local_rig)
    assert told["price"].relative_change is None
    assert not told["price"].comparable
    assert told["price_net"].relative_change == 0.1
    assert charted(local_rig) == ["10.00", "11.00"]


def test_a_last_known_price_keeps_its_basis(local_rig, site):
    observe(local_rig, site, bolt("£12.40 per 100"))
    observe(local_rig, site, bolt("", SOLD_OUT))
    assert local_rig.record("a")["last_known_price"]["price_quantity"] == 100
    assert observe(local_rig, site, bolt("£12.40 per 10")) == {"review": 1}
    assert observe(local_rig, site, bolt("£0.13 each")) == {"changed": 1}


def test_a_basis_that_the_schema_lacks_is_respected_too(local_rig, site):
    local_rig.configure(dataset={"schema": {"properties": {"price": NUMBER}}, "mapper": "product"})
    observe(local_rig, site, bolt(BOTH))
    observe(local_rig, site, bolt("£10.00 ex. VAT"))
    assert lines(local_rig)["price"].relative_change is None


def as_of_the_first_release(rig, **values):
    def older(record):
        data = {field: record.data[field] for field in FIRST_FIELDS} | values
        return replace(record, data=data, provenance=replace(record.provenance, extractor_version="1+0"))

    rig.store.records(rig.name).update("a", older)


def test_an_upgrade_is_no_news(local_rig, site):
    observe(local_rig, site, bolt("£12.40 per 100 ex. VAT"))
    as_of_the_first_release(local_rig, currency=None)
    before = local_rig.record("a")
    assert list(before["data"]) == list(FIELDS)
    assert observe(local_rig, site, bolt("£12.40  per 100 ex. VAT")) == {"unchanged": 1}
    after = local_rig.record("a")
    assert after["data"]["price_quantity"] == 100
    assert after["provenance"]["changed_at"] == before["provenance"]["changed_at"]


def test_an_upgrade_tells_only_what_else_has_changed(local_rig, site):
    observe(local_rig, site, bolt("£10.00 per 100 ex. VAT"))
    as_of_the_first_release(local_rig, currency=None)
    observe(local_rig, site, bolt("£11.00 per 100 ex. VAT"))
    assert {field: line.relative_change for field, line in lines(local_rig).items()} == {"price": 0.1}


@pytest.mark.parametrize("is_upgrade", [False, True])
def test_a_new_tax_setting_is_a_change_of_basis(local_rig, site, is_upgrade):
    observe(local_rig, site, bolt(BOTH))
    if is_upgrade:
        as_of_the_first_release(local_rig)
    local_rig.configure(dataset={"tax": "excluded"})
    local_rig.run(refresh=True)
    line = lines(local_rig)["price"]
    assert line.new == "10.00"
    assert not line.comparable


@pytest.mark.parametrize("own", [None, {"price": TEXT, "tax": TEXT, "price_quantity": NUMBER}])
@pytest.mark.parametrize(
    ("choice", "basis"),
    [
        (({"price": "text"}, None), ("excluded", 100)),
        (({"price": "json-ld"}, None), (None, None)),
        ((None, {"price": "7.00"}), ("included", 50)),
    ],
)
def test_a_reviewers_price_has_the_basis_that_is_stated_with_it(local_rig, site, own, choice, basis):
    if own:
        local_rig.configure(dataset={"schema": {"properties": own}, "mapper": "product"})
    rest = "<button>Add to cart</button><h2>Smaller boxes</h2><p>Also sold at £7.00 per 50 inc. VAT</p>"
    assert observe(local_rig, site, bolt("£12.40 per 100 ex. VAT", rest, declared="31.00")) == {"review": 1}
    accept(local_rig, "a", *choice)
    data = local_rig.record("a")["data"]
    assert (data["tax"], data["price_quantity"]) == basis
    assert all(explain(local_rig.store, local_rig.name, "a")["audit"]["evidence_found"].values())


def ruled(body, tax=None, **fields):
    rules = recipe(fields=fields, tax=tax)
    result = extract(body, URL, recipe=rules)
    if result.outcome == "accepted":
        assert all(recheck(Page(body, URL), result.data, result.evidence, rules).values())
    return result


@pytest.mark.parametrize(("tax", "price"), [(None, "12.00"), ("excluded", "10.00")])
def test_a_rule_that_finds_both_amounts_follows_the_tax_setting(tax, price):
    assert ruled(bolt(BOTH), tax, price=".price").data["price"] == price


def test_a_rules_price_has_the_basis_that_is_stated_with_it():
    data = ruled(bolt(BOTH), price=".price small").data
    assert {field: data[field] for field in ("price", "tax", "price_net")} == {
        "price": "10.00",
        "tax": "excluded",
        "price_net": "10.00",
    }


def test_a_rules_price_loses_what_belonged_to_another():
    data = ruled(
        bolt("£12.40 per 100 ex. VAT", "<button>Add to cart</button><p class=one>£0.20</p>"), price=".one"
    ).data
    assert data["price"] == "0.20"
    assert {data[field] for field in ("tax", "price_net", "price_quantity")} == {None}


def test_the_reason_for_no_price_follows_the_rules():
    assert (
        ruled(bolt("Price on request", "<footer><b>£5.00</b></footer>"), price="footer b").data["no_price"]
        is None
    )
    gone = {"css": ".state", "values": {"red": "out_of_stock", "green": "in_stock"}}
    result = ruled(bolt("", "<p class=state>red</p><button>Add to cart</button>"), availability=gone)
    assert result.outcome == "accepted"
    assert result.data["no_price"] == "sold_out"
    assert ruled(bolt("", f"<p class=state>green</p>{SOLD_OUT}"), availability=gone).reason == "price_missing"


@pytest.mark.parametrize(
    ("field", "old", "new", "is_change"),
    [
        ("price_net", "10.0", "10.00", False),
        ("tiers", [{"quantity": 10, "price": "9.9"}], [{"quantity": 10, "price": "9.90"}], False),
        ("tiers", [{"quantity": 10, "price": "9.90"}], [{"quantity": 20, "price": "9.90"}], True),
        ("image", "https://a.example/1/v.jpg?v=1", "https://b.example/2/v.jpg?Signature=x", False),
        ("image", "https://a.example/i?id=1&X-Amz-Date=1", "https://a.example/i?id=1&X-Amz-Date=2", False),
        ("image", "https://a.example/i?id=1", "https://a.example/i?id=2", True),
        ("image", "https://a.example/v.jpg", "https://a.example/w.jpg", True),
        ("url", "https://a.example/p?sid=1&utm_source=x", "https://a.example/p?sid=2", False),
        ("url", "https://a.example/p?v=1", "https://a.example/p?v=2", True),
        ("stock", 14, 13, True),
    ],
)
def test_values_are_compared_by_what_they_mean(field, old, new, is_change):
    assert bool(differences({field: old}, {field: new})) == is_change


@given(st.integers(1, 10**6), st.integers(2, 1000), st.integers(2, 1000))
def test_the_same_price_for_a_piece_is_never_suspicious(cents, bought, buys):
    old, new = ({"price": f"{cents * count / 100:.2f}", "price_quantity": count} for count in (bought, buys))
    assert suspicion(old, new) is None


@pytest.mark.parametrize(("why", "is_held"), [("sold_out", False), ("on_request", True)])
def test_a_vanished_price_is_held_unless_sold_out(why, is_held):
    assert bool(suspicion({"price": "5.00"}, {"price": None, "no_price": why})) == is_held
