import json

import pytest

from sitefacts.settings.lists import ListRules
from sitefacts.settings.rules import Recipe
from tests.lists.cards.shops import NAMES, PRICES, card, grid, json_ld, read, values

TEXT = {"type": ["string", "null"]}
EVENT = {
    "type": "object",
    "properties": {"name": {"type": "string"}, "start_date": TEXT | {"format": "date"}, "location": TEXT},
    "required": ["name"],
}
JOB = {
    "type": "object",
    "properties": {"title": {"type": "string"}, "place": TEXT, "url": TEXT | {"format": "uri"}},
}
NIGHTS = [("Hamlet", "2027-03-01"), ("Hamlet", "2027-03-02"), ("Carmen", "2027-03-05")]
EVENTS = [
    {"@type": kind, "name": name, "startDate": day, "location": {"@type": "Place", "name": "Old Hall"}}
    for kind, (name, day) in zip(["TheaterEvent", "TheaterEvent", "MusicEvent"], NIGHTS, strict=True)
]
JOBS = """<ul><li class="job"><a href="/jobs/17">Fitter</a><p>Place: Leeds</p></li>
<li class="job"><a href="/jobs/18">Welder</a><p>Place: Hull</p></li></ul>
<b><a href="/jobs?from=2">on</a></b>"""
JOB_RULES = Recipe(record_schema=JOB, fields={"title": "a", "url": "a"})


@pytest.mark.parametrize(
    "markup",
    [
        json_ld(EVENTS),
        "".join(map(json_ld, EVENTS)),
        json_ld({"@graph": [{"@type": "Organization", "name": "Old Hall", "location": "York"}, *EVENTS]}),
        json_ld({"@type": "ItemList", "itemListElement": [{"@type": "ListItem", "item": e} for e in EVENTS]}),
        "".join(
            f"""<div itemscope itemtype="https://schema.org/Event"><b itemprop="name">{name}</b>
            <time itemprop="startDate" datetime="{day}"></time><i itemprop="location">Old Hall</i></div>"""
            for name, day in NIGHTS
        ),
    ],
    ids=["array", "scripts", "graph", "item list", "microdata"],
)
def test_markup_fills_a_schema_of_ones_own_by_name(markup):
    listed = read(markup, recipe=Recipe(record_schema=EVENT))
    assert [item.key for item in listed.items] == [
        "hamlet-2027-03-01",
        "hamlet-2027-03-02",
        "carmen-2027-03-05",
    ]
    assert listed.items[2].data == {"name": "Carmen", "start_date": "2027-03-05", "location": "Old Hall"}
    assert {item.outcome for item in listed.items} == {"accepted"}


def test_rules_and_labels_apply_within_each_item():
    listed = read(JOBS, recipe=JOB_RULES, rules=ListRules(items="li.job"))
    assert values(listed, "title") == ["Fitter", "Welder"]
    assert values(listed, "place") == ["Leeds", "Hull"]
    assert [item.key for item in listed.items] == ["jobs-17", "jobs-18"]


def test_rules_name_the_key_and_the_next_page():
    listed = read(JOBS, recipe=JOB_RULES, rules=ListRules(items="li.job", key="place", next="main > b"))
    assert [item.key for item in listed.items] == ["Leeds", "Hull"]
    assert listed.next == "https://shop.example/jobs?from=2"


def test_an_item_without_its_key_is_held():
    body = JOBS.replace("<p>Place: Hull</p>", "")
    listed = read(body, recipe=JOB_RULES, rules=ListRules(items="li.job", key="place"))
    assert [item.outcome for item in listed.items] == ["accepted", "review"]


def test_a_path_finds_items_and_the_next_page_in_a_script():
    data = {"board": {"jobs": [{"title": "Fitter", "site": {"town": "Leeds"}}], "more": "/jobs?page=2"}}
    recipe = Recipe(record_schema=JOB, fields={"place": {"path": "site.town"}})
    script = f'<script type="application/json">{json.dumps(data)}</script>'
    listed = read(script, recipe=recipe, rules=ListRules(items="board.jobs", next="board.more"))
    assert listed.items[0].data == {"title": "Fitter", "place": "Leeds", "url": None}
    assert listed.next == "https://shop.example/jobs?page=2"


@pytest.mark.parametrize(
    ("rules", "reason"),
    [
        (ListRules(), "rules_needed"),
        (ListRules(items=".gone"), "selector_unmatched"),
        (ListRules(items="[["), "selector_unmatched"),
    ],
)
def test_a_page_that_no_rule_reads_says_why(rules, reason):
    assert read(JOBS, recipe=JOB_RULES, rules=rules).reason == reason


def test_an_items_rule_picks_the_cards_and_field_rules_correct_them():
    def with_trade_price(name, slug, price, _):
        return card(name, slug, price, shown=f'<span class="price">£99.00</span> <i>£{price}</i>')

    listed = read(
        grid(template=with_trade_price), recipe=Recipe(fields={"price": "i"}), rules=ListRules(items=".card")
    )
    assert values(listed, "name") == NAMES
    assert values(listed, "price") == PRICES
    assert {item.outcome for item in listed.items} == {"accepted"}


def test_an_items_rule_that_matches_the_whole_list_is_refused():
    assert read(grid(), rules=ListRules(items=".grid")).reason == "selector_ambiguous"


def test_the_rules_of_a_sites_product_pages_leave_its_cards_alone():
    assert values(read(grid(), recipe=Recipe(fields={"price": "del"})), "price") == PRICES


def test_the_product_extractor_fills_a_schema_of_ones_own_from_cards():
    schema = {"type": "object", "properties": {"name": TEXT, "price": {"type": "number"}}}
    listed = read(grid(), recipe=Recipe(record_schema=schema, mapper="product"))
    assert listed.items[0].data == {"name": "Ball Valve", "price": 12.5}
    assert listed.items[0].key == "ball-valve"


def test_an_extra_field_is_read_by_its_label_on_each_card():
    def with_material(name, slug, price, _):
        return card(name, slug, price, shown=f"£{price}<p>Material: {name[0]}-brass</p>")

    listed = read(
        grid(template=with_material), recipe=Recipe(extra_fields={"material": {"labels": ["Material"]}})
    )
    assert values(listed, "material")[:2] == ["B-brass", "G-brass"]
