import json
from pathlib import Path

import pytest

from sitefacts.domain.errors import BadInput
from sitefacts.extraction.extractor import extract
from sitefacts.extraction.golden import check_cases, save_case
from sitefacts.pipeline.core.datasets import chosen_settings
from tests.extraction.pages import DECIMAL, MODEL, TEXT, URL, page, recipe

EXAMPLES = Path(__file__).parents[2] / "examples"
BODY = page("<h1>Baker</h1><h2>Miller</h2><p>Pay £14.50</p>")
ANSWER = json.dumps({"pay": {"value": 14.5, "quotes": ["Pay £14.50"]}})


def rules(selector):
    return recipe(
        {"title": {"type": "string"}, "pay": DECIMAL},
        ["title"],
        fields={"title": selector},
        mapper="model",
        model=MODEL,
    )


@pytest.fixture
def cases(tmp_path):
    save_case(
        tmp_path / "jobs" / "baker",
        BODY,
        URL,
        extract(BODY, URL, recipe=rules("h1"), answer=ANSWER),
        answer=ANSWER,
    )
    save_case(tmp_path / "empty", b"", URL, extract(b"", URL))
    return tmp_path


def test_saved_cases_pass_under_the_rules_that_made_them(cases):
    assert dict(check_cases(cases, {"site.example": rules("h1")}.get)) == {"empty": [], "jobs/baker": []}


def test_a_change_of_rules_shows_as_a_difference(cases):
    def differences(changed):
        return dict(check_cases(cases, lambda _: changed))["jobs/baker"]

    assert differences(rules("h2")) == ['title: expected "Baker", got "Miller"']
    assert differences(rules("h3"))[0].startswith("expected accepted, got review (selector_unmatched)")
    assert differences(recipe({"title": TEXT}, fields={"title": "h1"})) == [
        "pay: the schema has no such field"
    ]


def test_a_case_is_never_replaced(cases):
    with pytest.raises(BadInput, match="already holds a case"):
        save_case(cases / "empty", BODY, URL, extract(BODY, URL))


def test_a_check_of_nothing_does_not_pass(cases):
    with pytest.raises(BadInput, match="holds no cases"):
        list(check_cases(cases / "absent", rules))
    (cases / "empty" / "case.json").write_text(
        json.dumps({"url": URL, "expected": {"outcome": "rejected", "raeson": "x"}})
    )
    with pytest.raises(BadInput, match="raeson"):
        list(check_cases(cases, rules))
    (cases / "empty" / "case.json").unlink()
    with pytest.raises(BadInput, match=r"case\.json cannot be read"):
        list(check_cases(cases, rules))


@pytest.mark.parametrize("example", ["site-rule", "job-postings"])
def test_the_examples_pass_their_own_cases(example):
    settings = chosen_settings(None, "default", EXAMPLES / example / "sitefacts.toml")
    assert [differences for _, differences in check_cases(EXAMPLES / example, settings.recipe_for)] == [
        [],
        [],
    ]
