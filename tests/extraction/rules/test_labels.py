"""Fields that are found by their label, beside the product's own or in a schema of one's own."""

import json

import pytest

from sitefacts.domain.errors import BadInput
from sitefacts.extraction.audit import recheck
from sitefacts.extraction.extractor import extract, model_question
from sitefacts.html.page import Page
from tests.extraction.pages import MODEL, TEXT, URL, page, recipe

VALVE = "<h1>Ball valve</h1><p class=price>€12.40</p><button>Add to cart</button>"
CARD = "<li><a href=/items/{0}><img src=x.jpg>Tap {0}</a><p>Material: Steel</p><p>€5.00</p></li>"


def read(html, field=None, **inputs):
    rules = recipe(extra_fields={"material": field or {"labels": ["Material"]}}, model=MODEL)
    body = page(VALVE + html)
    result = extract(body, URL, recipe=rules, **inputs)
    if result.outcome == "accepted":
        assert all(recheck(Page(body, URL), result.data, result.evidence, rules).values())
    return result


@pytest.mark.parametrize(
    "html",
    [
        "<table><tr><th>Size<td>22<tr><th>Material<td>Brass<tr><th>Handle material<td>Steel</table>",
        "<table><tr><td>Size<td>22<td>MATERIAL:<td>Brass</table>",
        "<table><tr><td>Material<td>:<td>Brass</table>",
        "<table><tr><th>Size<th>Material<th>Colour<tr><td>22<td>Brass<td>Red</table>",
        "<dl><dt>Material<dd>Brass<dt>Colour<dd>Red</dl>",
        "<dl><div><dt>Material</dt><dd><a href=/brass>Brass</a></dd></div></dl>",
        "<dl><dt><div>Material</div><div class=tip>What it is made of</div><dd>Brass</dl>",
        "<p>Material: Brass;Size: 22</p>",
        "<ul><li>Colour: Red<li>Material: Brass</ul>",
        "<ul><li><b>Material</b> Brass<li><b>Colour</b> Red</ul>",
        "<p>Colour: Red | Material: Brass | Size: 22</p>",
        "<p>Material: Brass, Colour: Red</p>",
        "<p><b>Material:</b> Brass<br><b>Colour:</b> Red</p>",
        "<div><span>Material</span><span>Brass</span></div>",
        "<div><div>Material</div><div>Brass</div></div>",
        "<h3>Material</h3><p>Brass</p><p>Keep it dry.</p>",
        "<div role=tabpanel hidden><p>Material: Brass</p></div>",
        "<p>Material: Brass</p><p hidden>Material: Gold</p>",
        f"<p>Material: Brass</p><ul>{CARD.format(1)}{CARD.format(2)}</ul>",
    ],
)
def test_a_value_is_found_under_its_label(html):
    result = read(html)
    assert result.outcome == "accepted"
    assert result.data["material"] == "Brass"
    assert result.data["price"] == "12.40"


@pytest.mark.parametrize(
    "html",
    [
        "<p>Material costs have risen.</p>",
        "<p>Handle material: Steel</p>",
        "<table><tr><th>Material<td><tr><th>Colour<td>Red</table>",
        "<table><tr><th>Material<td>–</table>",
        "<p>Material:</p><p>Colour: Red</p>",
        "<div><label>Material</label><select><option>Brass<option>Steel</select></div>",
        f"<h2>You may also like</h2><ul>{CARD.format(1)}{CARD.format(2)}</ul>",
        f"<ul>{CARD.format(1)}{CARD.format(2)}</ul>",
        "<footer><p>Material: Paper</p></footer>",
    ],
)
def test_what_is_not_the_products_value_is_left_unknown(html):
    result = read(html)
    assert result.outcome == "accepted"
    assert result.data["material"] is None


@pytest.mark.parametrize(
    "html",
    [
        "<p>Material: Brass</p><p>Material: Steel</p>",
        "<table><tr><th>Material<td>Brass<td>Steel</table>",
        "<table><tr><th>Size<th>Material<tr><td>15<td>Brass<tr><td>22<td>Steel</table>",
    ],
)
def test_two_values_are_put_to_a_reviewer(html):
    result = read(html)
    assert result.reason == "selector_ambiguous"
    assert [each.value for each in result.candidates["material"]] == ["Brass", "Steel"]


@pytest.mark.parametrize(
    ("field", "html", "value"),
    [
        ({"labels": ["Weight"], "type": "number"}, "<dl><dt>Weight (kg)<dd>1.5</dl>", 1.5),
        ({"labels": ["Deposit"], "type": "decimal"}, "<p>Deposit: €1,200.00</p>", "1200.00"),
        ({"labels": ["Lockable"], "type": "boolean"}, "<p>Lockable: no</p>", False),
        ({"labels": ["Since"], "type": "date"}, "<p>Since: 3 May 2021</p>", "2021-05-03"),
        (
            {"labels": ["Sheet"], "type": "uri"},
            "<p>Sheet: <a href=/v.pdf>PDF</a></p>",
            "https://site.example/v.pdf",
        ),
        ({"many": True}, "<p>Material: Brass, PTFE</p>", ["Brass", "PTFE"]),
        ({"labels": ["Size"], "pattern": r"x (\d+)", "type": "integer"}, "<p>Size: 15 x 22</p>", 22),
        ({"pattern": r"made of (\w+)"}, "<p>It is made of brass.</p>", "brass"),
        (".made", "<p class=made>Brass</p>", "Brass"),
    ],
)
def test_a_field_has_a_type_and_any_rule(field, html, value):
    assert read(html, field).data["material"] == value


def test_a_model_fills_an_extra_amount_that_the_extractor_knows_nothing_of():
    answer = json.dumps({"material": {"value": "3.00", "quotes": ["Material surcharge: €3.00"]}})
    result = read("<p>Material surcharge: €3.00</p>", {"mapper": "model", "type": "decimal"}, answer=answer)
    assert result.data["material"] == "3.00"


@pytest.mark.parametrize("quotes", [[], ["Ball valve"], ["words that it has made up"]])
def test_an_inferred_value_is_marked_so(quotes):
    answer = json.dumps({"material": {"value": "Probably metal", "quotes": quotes}})
    result = read("", {"mapper": "model", "inferred": True}, answer=answer)
    assert result.data["material"] == "Probably metal"
    [evidence] = result.evidence["material"]
    assert evidence.method == "inferred"
    assert evidence.quote in ("", "Ball valve")
    assert read("", {"mapper": "model"}, answer=answer).reason == "evidence_mismatch"


def test_the_model_is_told_which_fields_it_may_conclude():
    rules = recipe(
        {"title": TEXT, "gist": TEXT}, mapper="model", model=MODEL, fields={"gist": {"inferred": True}}
    )
    system, user = model_question(Page(page(VALVE), URL), rules)["messages"]
    assert '"inferred"' in system["content"]
    assert json.loads(user["content"])["inferred"] == ["gist"]


def test_a_label_corrects_one_of_the_products_own_fields():
    rules = recipe(fields={"brand": {"labels": ["Works"]}})
    assert extract(page(f"{VALVE}<p>Works: Larch</p>"), URL, recipe=rules).data["brand"] == "Larch"


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({"extra_fields": {"price": ".p"}}, "has that field already"),
        ({"extra_fields": {"a.b": ".p"}}, "a name has"),
        ({"extra_fields": {"a": {"values": {"Ja": True}}}}, "needs a type"),
        ({"properties": {"a": TEXT}, "extra_fields": {"b": ".p"}}, "Add it to your schema"),
        ({"extra_fields": {"a": {"labels": ["A"], "inferred": True}}}, "inferred goes with"),
        ({"fields": {"price": {"mapper": "model", "inferred": True}}}, "never inferred"),
        ({"properties": {"a": TEXT}, "fields": {"a": {"mapper": "product"}}}, "no such field"),
        ({"properties": {"a": TEXT}, "mapper": "product"}, "has none of"),
    ],
)
def test_a_rule_that_cannot_work_is_refused(rules, message):
    with pytest.raises(BadInput, match=message):
        recipe(**rules, model=MODEL)
