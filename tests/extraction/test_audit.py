import json

import pytest

from sitefacts.extraction.audit import find_evidence, recheck
from sitefacts.extraction.extractor import extract
from sitefacts.html.page import Page
from tests.extraction.pages import DATE, MODEL, NUMBER, TEXT, URL, page, recipe

MUG = page(
    "<h1>Blue mug</h1><p class=price>1.189,00 €</p><p hidden>59,00 €</p><button>In den Warenkorb</button>",
    markup={"@type": "Product", "name": "Blue mug", "offers": {"price": 1189, "priceCurrency": "EUR"}},
    lang="de",
)
JOB = page(
    "<h1>Baker</h1><p>Salary: £31,000, bonus £2,000</p><time datetime=2026-03-01>Spring</time>"
    "<li>Rye<li>Spelt",
    markup={"@type": "JobPosting", "hiringOrganization": {"name": "Mill"}, "datePosted": "2026-01-05"},
)
FIELDS = {"firm": TEXT, "salary": NUMBER, "starts": DATE, "breads": {"type": "array", "items": TEXT}}
RULES = recipe(
    FIELDS,
    fields={"firm": {"path": "JobPosting.hiringOrganization.name"}, "starts": "time", "breads": "li"},
    mapper="model",
    model=MODEL,
)


def failing(body, result, rules=None, **changes):
    checked = recheck(Page(body, URL), result.data | changes, result.model_dump()["evidence"], recipe=rules)
    assert checked.keys() >= result.evidence.keys()
    return [name for name, holds in checked.items() if not holds]


def test_a_products_evidence_is_checked_against_the_page_and_the_value():
    result = extract(MUG, URL)
    assert failing(MUG, result) == failing(MUG, result, price="1189.0") == []
    assert failing(MUG, result, price="189.00") == ["price"]
    assert "price" in failing(MUG.replace(b"1.189", b"11.189"), result)
    assert failing(MUG, result, brand="Kiln") == ["brand"]


def test_every_mappers_evidence_is_checked():
    answer = json.dumps({"salary": {"value": 31000, "quotes": ["Salary: £31,000"]}})
    result = extract(JOB, URL, recipe=RULES, answer=answer)
    assert (result.outcome, failing(JOB, result, RULES)) == ("accepted", [])
    assert failing(JOB, result, RULES, salary=2000, breads=["Rye", "Oat"]) == ["salary", "breads"]
    changed = (
        JOB.replace(b"Mill", b"Millers")
        .replace(b"03-01", b"03-02")
        .replace(b"31,", b"131,")
        .replace(b"Rye", b"Ryes")
    )
    assert failing(changed, result, RULES) == list(FIELDS)


@pytest.mark.parametrize(
    ("field", "value", "found"),
    [
        ("price", "1189", True),
        ("list_price", "1189.00", True),
        ("price", "189.00", False),
        ("price", "59.00", False),
        ("currency", "USD", False),
        ("name", "blue mug", True),
        ("brand", "Blu", False),
        ("availability", "out_of_stock", False),
    ],
)
def test_a_typed_value_must_be_on_the_page(field, value, found):
    evidence = find_evidence(Page(MUG, URL), field, value)
    assert bool(evidence) is found
    assert recheck(Page(MUG, URL), {field: value}, {field: evidence}) == {field: found}


def test_every_part_of_a_typed_list_must_be_on_the_page():
    assert [
        item.quote for item in find_evidence(Page(JOB, URL), "breads", ["Rye", "Spelt"], recipe=RULES)
    ] == [
        "Rye",
        "Spelt",
    ]
    assert find_evidence(Page(JOB, URL), "breads", ["Rye", "Oat"], recipe=RULES) == []


@pytest.mark.parametrize(
    ("proposed", "reason"),
    [
        ({"salary": 31000.0, "firm": "Mill", "posted": "2026-01-05", "extra": 1}, None),
        ({"salary": 2000}, "evidence_mismatch"),
        ({"salary": 1000}, "evidence_mismatch"),
        ({"firm": "Bakery Ltd"}, "evidence_mismatch"),
        ({}, "nothing_found"),
        (None, "proposal_missing"),
    ],
)
def test_a_proposed_value_must_be_on_the_page_under_its_fields_name(proposed, reason):
    rules = recipe({"firm": TEXT, "salary": NUMBER, "posted": DATE}, mapper="context-dev")
    assert extract(JOB, URL, recipe=rules, proposed=proposed).reason == reason


def test_labels_say_what_a_page_calls_a_proposed_value():
    rules = recipe({"extra": NUMBER}, fields={"extra": {"mapper": "context-dev", "labels": ["Bonus"]}})
    assert extract(JOB, URL, recipe=rules, proposed={"extra": 2000}).outcome == "accepted"
