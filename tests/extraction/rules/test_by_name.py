import pytest

from sitefacts.extraction.audit import recheck
from sitefacts.extraction.extractor import extract
from sitefacts.html.page import Page
from tests.extraction.pages import DATE, NUMBER, TEXT, URL, page, recipe

FIELDS = {"title": {"type": "string"}, "date_posted": DATE, "hiringOrganization": TEXT, "skills": TEXT}
JOB = {
    "@type": "JobPosting",
    "title": "Baker",
    "datePosted": "2026-12-01T09:00",
    "hiringOrganization": {"@type": "Organization", "name": "Mill"},
}
SITE = [{"@type": kind, "name": "Mill", "telephone": "0113"} for kind in ("WebSite", "Organization")]


def read(markup, fields=FIELDS, body="<h1>Master baker</h1>"):
    return extract(page(body, markup=markup), URL, recipe=recipe(fields))


@pytest.mark.parametrize("markup", [JOB, {"@graph": [*SITE, JOB]}, {"@type": "WebPage", "mainEntity": JOB}])
def test_a_schema_alone_reads_the_item_that_has_its_names(markup):
    result = read(markup)
    assert (result.outcome, result.unmatched) == ("accepted", ["skills"])
    assert list(result.data.values()) == ["Baker", "2026-12-01", "Mill", None]
    checked = recheck(Page(page("", markup=markup), URL), result.data, result.evidence, recipe=recipe(FIELDS))
    assert checked == dict.fromkeys(["title", "date_posted", "hiringOrganization"], True)


def test_a_rule_outranks_the_name():
    rules = recipe(FIELDS, fields={"title": "h1"})
    result = extract(page("<h1>Master baker</h1>", markup=JOB), URL, recipe=rules)
    assert (result.outcome, result.data["title"]) == ("accepted", "Master baker")


def test_objects_and_lists_are_read_by_name_too():
    steps = {"type": "array", "items": {"properties": {"text": TEXT, "position": NUMBER}}}
    markup = {"@type": "Recipe", "name": "Rye", "step": [{"text": "Mix", "position": 1}, {"text": "Bake"}]}
    assert read(markup, {"name": TEXT, "step": steps}).data == {
        "name": "Rye",
        "step": [{"text": "Mix", "position": 1}, {"text": "Bake", "position": None}],
    }


@pytest.mark.parametrize(
    ("markup", "fields"),
    [
        (None, FIELDS),
        (SITE, {"name": TEXT, "telephone": TEXT}),
        ({"@type": "Article", "name": "News"}, {"name": TEXT, "starts": DATE, "venue": TEXT}),
        (JOB | {"skills": {"level": 3}}, FIELDS),
    ],
)
def test_without_fitting_data_the_review_asks_for_rules(markup, fields):
    result = read(markup, fields)
    assert (result.outcome, result.reason) == ("review", "rules_needed")
    assert "rule" in result.detail


def test_a_firm_is_the_subject_of_the_page_that_is_headed_by_it():
    result = read(SITE, {"name": TEXT, "telephone": TEXT}, "<h1>Mill</h1>")
    assert (result.outcome, result.data) == ("accepted", {"name": "Mill", "telephone": "0113"})


def test_a_listing_has_no_one_subject():
    assert read([JOB, JOB | {"title": "Miller"}]).reason == "selector_ambiguous"
    assert read([JOB, JOB]).outcome == "accepted"


TEXTS = {"type": "array", "items": {"type": "string"}}
CAKE = {"@type": "Recipe", "name": "Plum cake"}
AUTHORS = ["Brook Bakery", {"@type": "Organization", "name": "Alder Kitchen"}]
STEPS = [
    "Stone the plums.",
    {"@type": "HowToStep", "text": "Heat the oven."},
    {"@type": "HowToSection", "name": "Dough", "itemListElement": [{"@type": "HowToStep", "text": "Mix."}]},
]


@pytest.mark.parametrize(
    ("items", "path", "wanted"),
    [
        (AUTHORS, "Recipe.part.name", ["Brook Bakery", "Alder Kitchen"]),
        (STEPS, "Recipe.part.text", ["Stone the plums.", "Heat the oven.", "Mix."]),
    ],
)
def test_a_list_of_texts_and_objects_is_read_whole(items, path, wanted):
    body = page("", markup=CAKE | {"part": items})
    for fields in ({}, {"part": {"path": path}}):
        rules = recipe({"name": TEXT, "part": TEXTS}, fields=fields)
        result = extract(body, URL, recipe=rules)
        assert result.outcome == "accepted"
        assert result.data["part"] == wanted
        assert recheck(Page(body, URL), result.data, result.evidence, rules)["part"]


@pytest.mark.parametrize(
    "item", [{"@type": "PropertyValue", "value": 2, "name": "egg"}, {"amount": 2}, ["an egg", "salt"]]
)
def test_a_list_with_an_item_that_cannot_be_read_is_held(item):
    body = page("", markup=CAKE | {"part": ["4 plums", item]})
    for fields in ({}, {"part": {"path": "Recipe.part"}}):
        rules = recipe({"name": TEXT, "part": TEXTS}, fields=fields)
        assert extract(body, URL, recipe=rules).outcome == "review"


@pytest.mark.parametrize("item", [["flour", "salt"], {"text": "flour"}, {"@id": "#flour"}])
def test_a_path_to_the_names_of_a_mixed_list_holds_an_item_with_none(item):
    rules = recipe({"part": TEXTS}, fields={"part": {"path": "Recipe.part.name"}})
    body = page("", markup=CAKE | {"part": ["4 plums", item]})
    assert extract(body, URL, recipe=rules).reason == "value_unreadable"


@pytest.mark.parametrize(
    "items", [["4 plums", {"@value": "flour"}], {"@list": ["4 plums", {"name": "flour"}]}]
)
def test_the_long_forms_of_a_text_and_of_a_list_are_read(items):
    rules = recipe({"part": TEXTS}, fields={"part": {"path": "Recipe.part.name"}})
    body = page("", markup=CAKE | {"part": items})
    assert extract(body, URL, recipe=rules).data == {"part": ["4 plums", "flour"]}


def test_one_value_is_not_chosen_from_a_mixed_list():
    assert read(CAKE | {"author": AUTHORS}, {"name": TEXT, "author": TEXT}).reason == "selector_ambiguous"
