from decimal import Decimal

import pytest
from babel.numbers import format_currency
from hypothesis import given
from hypothesis import strategies as st

from sitefacts.extraction.extractor import extract
from sitefacts.extraction.fields.findings import lost_values
from sitefacts.settings.rules import Recipe
from tests.extraction.pages import DATE, DECIMAL, NUMBER, TEXT, URL, page, read_field, recipe

ROWS = {
    "type": "array",
    "items": {
        "type": "object",
        "required": ["size"],
        "properties": {"size": {"type": "string"}, "price": DECIMAL},
    },
}
ROW_RULE = {"css": "li", "fields": {"size": "b", "price": "i"}}


@pytest.mark.parametrize(
    ("shape", "text", "lang", "value"),
    [
        (TEXT, " Blue\n <b>mug</b><s hidden>old</s>", "en", "Blue mug"),
        (DECIMAL, "1.299,00 € inkl. 19 % MwSt.", "de", "1299.00"),
        (DECIMAL, "$64<sup>99</sup>", "en", "64.99"),
        (DECIMAL, "£55k", "en", "55000"),
        (DECIMAL, "$1.2 million", "en", "1200000"),
        ({"type": "string", "pattern": r"^\d+(\.\d+)?$"}, "$1,299.50", "en", "1299.50"),
        (NUMBER, "Down to −4.5 °C", "en", -4.5),
        (NUMBER, "5m of cable", "en", 5),
        (NUMBER, "80 m² of floor", "en", 80),
        ({"type": "integer"}, "1,250 reviews of V-22", "en", 1250),
        ({"type": "boolean"}, "Nein", "de", False),
        (DATE, "Closes March 3rd, 2026", "en", "2026-03-03"),
        (DATE, "bis 1. März 2026", "de", "2026-03-01"),
        (DATE, "01.02.2026", "de", "2026-02-01"),
        (DATE, "01/02/2026", "en-GB", "2026-02-01"),
        (DATE, "02/13/2026", "en", "2026-02-13"),
        (DATE, "2026年3月1日", "ja", "2026-03-01"),
        (TEXT | {"format": "date-time"}, "2026-03-01T09:30Z", "en", "2026-03-01T09:30:00+00:00"),
        (TEXT | {"format": "email"}, "Write to jobs@site.example.", "en", "jobs@site.example"),
        (TEXT | {"format": "currency"}, "from 40 zł", "pl", "PLN"),
        (TEXT | {"format": "currency"}, "€", "en", "EUR"),
        ({"enum": ["full_time", "part_time"]}, "Full-time", "en", "full_time"),
        ({"anyOf": [{"type": "integer"}, {"type": "null"}]}, "3 rooms", "en", 3),
    ],
)
def test_text_is_read_as_the_type_that_the_schema_names(shape, text, lang, value):
    result = read_field(shape, f"<p class=v>{text}</p>", lang=lang)
    assert (result.outcome, result.data["value"], result.schema_valid) == ("accepted", value, True)
    assert result.evidence["value"][0].method == "css"


@given(
    st.decimals(0, 10**8, places=2), st.sampled_from(["en_US", "de_DE", "fr_FR", "de_CH", "en_IN", "sv_SE"])
)
def test_an_amount_in_any_locale_reads_back(amount, locale):
    result = read_field(
        DECIMAL, f"<p class=v>{format_currency(amount, 'EUR', locale=locale)}</p>", locale=locale
    )
    assert (result.outcome, Decimal(result.data["value"])) == ("accepted", amount)


@pytest.mark.parametrize(
    ("shape", "body", "rivals"),
    [
        (TEXT, "<p class=v>Leeds</p><p class=v>York</p>", ["Leeds", "York"]),
        (DECIMAL, "<p class=v>Was $80 Now $64</p>", ["80", "64"]),
        (DECIMAL, "<p class=v>€50-60k</p>", ["50000", "60000"]),
        (DATE, "<p class=v>01/02/2026</p>", ["2026-02-01", "2026-01-02"]),
        (NUMBER, "<p class=v>1.250 kg</p>", [1.25, 1250]),
    ],
)
def test_several_values_for_one_field_are_doubt(shape, body, rivals):
    result = read_field(shape, body)
    assert (result.outcome, result.reason) == ("review", "selector_ambiguous")
    assert [rival.value for rival in result.candidates["value"]] == rivals


def test_a_declared_locale_settles_an_ambiguous_form():
    assert read_field(DATE, "<p class=v>01/02/2026</p>", locale="en-US").data["value"] == "2026-01-02"
    assert read_field(NUMBER, "<p class=v>1.250 kg</p>", locale="en").outcome == "accepted"


def test_matches_that_agree_or_are_hidden_are_no_rivals():
    result = read_field(DECIMAL, "<p class=v>$64</p><p class=v>$64.00</p><p hidden><b class=v>$80</b></p>")
    assert (result.outcome, result.data["value"]) == ("accepted", "64")


def test_hidden_text_is_read_only_on_request():
    body = "<div hidden><p class=v>Steel</p></div>"
    assert read_field(TEXT, body).unmatched == ["value"]
    assert read_field(TEXT, body, {"css": ".v", "hidden": True}).data["value"] == "Steel"


@pytest.mark.parametrize(
    ("shape", "text"),
    [
        (DECIMAL, "On request"),
        (DATE, "31/31/2026"),
        ({"type": "integer"}, "2.5"),
        ({"enum": ["in_stock"]}, "Not in stock"),
    ],
)
def test_text_that_is_not_of_the_type_is_a_reason_and_never_a_null(shape, text):
    assert read_field(shape, f"<p class=v>{text}</p>").reason == "value_unreadable"


def test_attributes_patterns_and_values_pick_the_part_that_matters():
    body = '<p class=v data-kg="1.250">Ref. A-17, <a href="../apply now">leider nicht auf Lager</a></p>'
    words = {"auf Lager": True, "nicht auf Lager": False}
    assert read_field(NUMBER, body, {"css": ".v", "attribute": "data-kg"}).data["value"] == 1.25
    assert read_field(TEXT, body, {"css": ".v", "pattern": r"Ref\. ([\w-]+)"}).data["value"] == "A-17"
    assert read_field({"type": "boolean"}, body, {"css": "a", "values": words}).data["value"] is False
    assert read_field(TEXT | {"format": "uri"}, body, "a").data["value"] == "https://site.example/apply%20now"
    assert read_field(TEXT, "", "meta[name=ref]", head="<meta name=ref content=A-17>").data["value"] == "A-17"


def test_a_pattern_splits_a_list():
    rule = {"css": ".v", "pattern": "[^,]+"}
    assert read_field({"type": "array", "items": TEXT}, "<p class=v>SQL, Go</p>", rule).data["value"] == [
        "SQL",
        "Go",
    ]


def test_a_rule_that_stops_matching_holds_a_required_field_and_reports_a_nullable_one():
    rules = recipe(
        {"name": {"type": "string"}, "city": TEXT, "note": {"type": "string"}},
        ["name"],
        fields={"name": "h1", "city": ".city", "note": ".note"},
    )
    accepted = extract(page("<h1>Baker</h1>"), URL, recipe=rules)
    assert (accepted.outcome, accepted.data) == ("accepted", {"name": "Baker", "city": None})
    assert lost_values(accepted.unmatched, {"name": "Baker", "city": "York"}) == ["city"]
    held = extract(page("<p class=city>York</p>"), URL, recipe=rules)
    assert (held.outcome, held.reason, held.schema_valid) == ("review", "selector_unmatched", False)


def test_a_page_on_which_nothing_matches_is_not_a_record():
    assert (
        extract(page(""), URL, recipe=recipe({"a": TEXT}, fields={"a": ".a"})).reason == "selector_unmatched"
    )


def test_a_site_that_has_no_rules_gives_no_silent_nulls():
    rules = Recipe(record_schema={"properties": {"name": TEXT, "city": TEXT}}, fields={"name": "h1"})
    assert extract(page("<h1>Baker</h1>"), URL, recipe=rules).reason == "rules_needed"


def test_each_item_of_a_list_keeps_its_own_members():
    result = read_field(ROWS, "<li><b>S</b></li><li><b>M</b> <i>$12</i></li><li>Advert</li>", ROW_RULE)
    assert result.data["value"] == [{"size": "S", "price": None}, {"size": "M", "price": "12"}]
    assert (result.outcome, result.unmatched) == ("accepted", [])
    assert read_field(ROWS, "<li><i>$12</i></li>", ROW_RULE).reason == "selector_unmatched"


def test_a_member_that_every_item_loses_is_reported():
    unmatched = read_field(ROWS, "<li><b>S</b></li><li><b>M</b></li>", ROW_RULE).unmatched
    assert lost_values(unmatched, {"value": [{"price": None}, {"price": "12"}]}) == ["value.price"]
    assert lost_values(unmatched, {"value": [{"price": None}]}) == []


JOB = {
    "@graph": [
        {"@type": "Organization", "@id": "#firm", "name": "Mill &amp; Co"},
        {
            "@type": ["JobPosting"],
            "title": "Baker",
            "description": "&lt;p&gt;Early&lt;/p&gt;&lt;p&gt;starts&lt;/p&gt;",
            "hiringOrganization": {"@id": "#firm"},
            "similar": {"@type": "JobPosting", "title": "Miller"},
            "shifts": [{"size": "early", "price": 1.125}, {"size": "late", "price": "14.50"}],
        },
    ]
}


@pytest.mark.parametrize(
    ("shape", "rule", "value"),
    [
        (TEXT, {"path": "JobPosting.title"}, "Baker"),
        (TEXT, {"path": "JobPosting.description"}, "Early starts"),
        (TEXT, {"path": "JobPosting.hiringOrganization.name"}, "Mill & Co"),
        (TEXT, {"path": "JobPosting.shifts[1].size"}, "late"),
        (TEXT, {"path": "og:site_name"}, "Board"),
        (NUMBER, {"path": "props.job.hours"}, 30),
        (
            ROWS,
            {"path": "JobPosting.shifts", "fields": {"size": {"path": "size"}, "price": {"path": "price"}}},
            [{"size": "early", "price": "1.125"}, {"size": "late", "price": "14.50"}],
        ),
    ],
)
def test_a_path_reads_structured_data(shape, rule, value):
    head = '<meta property="og:site_name" content="Board">'
    head += '<script type="application/json">{"props": {"job": {"hours": 30}}}</script>'
    result = read_field(shape, "", rule, markup=JOB, head=head, lang="de")
    assert (result.outcome, result.data["value"]) == ("accepted", value)


def test_a_path_through_a_list_does_not_take_the_first():
    assert read_field(TEXT, "", {"path": "JobPosting.shifts.size"}, markup=JOB).reason == "selector_ambiguous"


def test_a_value_that_breaks_the_schema_is_held():
    result = read_field(NUMBER | {"maximum": 5}, "<p class=v>9</p>")
    assert (result.reason, result.schema_valid, result.data["value"]) == ("schema_invalid", False, 9)


def test_a_runaway_rule_is_refused():
    assert read_field(TEXT, f"<p class=v>{'word ' * 30_000}</p>").reason == "record_too_large"
    assert read_field({"type": "array"}, "<p class=v>a</p>" * 1001).reason == "selector_ambiguous"


def test_no_schema_only_screens():
    rules = Recipe(record_schema="none")
    assert extract(page("<h1>Notes</h1>"), URL, recipe=rules).data == {"title": "Item"}
    assert extract(b"<html></html>", URL, recipe=rules).outcome == "rejected"
