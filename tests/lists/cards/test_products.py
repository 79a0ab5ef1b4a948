import json

import pytest

from sitefacts import extract_list
from sitefacts.domain.product_schema import FIELDS
from sitefacts.html.page import Page
from sitefacts.lists.cards.reader import read_web_list
from sitefacts.settings.lists import ListRules
from sitefacts.settings.rules import Recipe
from tests.lists.cards.shops import (
    NAMES,
    PRICES,
    PRODUCTS,
    URL,
    card,
    cards,
    grid,
    json_ld,
    page,
    read,
    values,
)


def with_first(shown):
    """The first item of a list whose other cards are plain."""
    return read(f'<div class="grid">{card("Tap", "tap", "", shown=shown)}{cards()}</div>').items[0]


def on_every_card(shown):
    def template(name, slug, price, _):
        return card(name, slug, price, shown=shown(float(price)))

    return read(grid(template=template))


@pytest.mark.parametrize(
    "shown",
    [
        "<s>£60.00</s> £48.00",
        "Was £60.00 Now £48.00",
        "<p>£60.00</p><p>£48.00 List price: £60.00</p>",
        '<span class="price">£48.00</span> <span>Save £12.00</span>',
        '<span class="price">£48<sup>00</sup></span>',
        '<span class="price">£48.00</span><p>£43.20 for members</p>',
        '<span class="price">£48.00</span><p>or 4 payments of £12.00</p>',
        '<span class="price">£48.00</span><p>+ £4.95 delivery</p>',
        '<span class="price">£48.00</span><p>£9.60 / kg</p>',
        '<span class="x1">£60.00</span> <span class="price">£48.00</span>',
        '<span class="compare">£48.00</span> <span class="price">£60.00</span>',
    ],
)
def test_the_price_is_told_from_the_amounts_beside_it(shown):
    item = with_first(shown)
    assert item.data["price"] == "48.00"
    assert item.data["currency"] == "GBP"
    assert item.outcome == "accepted"


@pytest.mark.parametrize(
    ("shown", "high"),
    [
        ("From £48.00", None),
        ("£48.00+", None),
        ("£48.00 – £60.00", "60.00"),
    ],
)
def test_a_range_is_accepted_as_one(shown, high):
    item = with_first(shown)
    assert item.outcome == "accepted"
    assert item.data["price"] is None
    assert item.data["price_low"] == "48.00"
    assert item.data["price_high"] == high


def test_a_from_price_outranks_a_bare_former_price():
    def template(name, slug, price, was):
        shown = f"<p>£{was}</p><i>£{price}+</i>" if was else f"<b>£{price}+</b>"
        return card(name, slug, price, shown=shown)

    assert values(read(grid(template=template)), "price_low") == PRICES


def test_the_datasets_tax_basis_picks_a_cards_price():
    both = card("Tap", "tap", "", shown='<p class="price">£48.00 inc. VAT</p><p>£40.00 ex. VAT</p>')
    first = read(f'<div class="grid">{both}{cards()}</div>', recipe=Recipe(tax="excluded")).items[0]
    assert first.data["price"] == "40.00"
    assert first.data["tax"] == "excluded"


def test_an_amount_in_a_name_is_no_price():
    listed = read(grid([("£25 Gift Card", "gift-card", "22.00", None), *PRODUCTS]))
    assert listed.items[0].data["name"] == "£25 Gift Card"
    assert values(listed, "price") == ["22.00", *PRICES]


def test_two_bare_amounts_are_a_reduction_where_the_cut_varies():
    listed = on_every_card(lambda price: f"<span>£{price + 4:.2f}</span> <span>£{price:.2f}</span>")
    assert values(listed, "price") == PRICES
    assert values(listed, "list_price")[0] == "16.50"
    assert {item.outcome for item in listed.items} == {"accepted"}


def test_two_bare_amounts_in_one_ratio_may_be_net_and_gross_and_are_held():
    listed = on_every_card(lambda price: f"<span>£{price * 1.2:.2f}</span> <span>£{price:.2f}</span>")
    assert {item.reason for item in listed.items} == {"ambiguous_price"}


def test_a_lower_amount_with_unknown_words_is_never_taken_for_the_price():
    item = with_first('<span class="price">£60.00</span> <span class="price">£48.00 kadi</span>')
    assert item.outcome == "review" or item.data["price"] == "60.00"


def test_an_amount_that_every_card_repeats_is_no_price():
    listed = on_every_card(
        lambda price: f'<p class="price">£{price:.2f}</p><p class="price-b">Usafiri £4.90</p>'
    )
    assert values(listed, "price") == PRICES
    assert {item.outcome for item in listed.items} == {"accepted"}


def test_a_card_with_no_price_and_no_reason_is_held():
    assert with_first('<span class="price"></span>').outcome == "review"


def test_an_item_has_every_field_and_evidence_for_each_value():
    body = page(grid()).encode()
    item = extract_list(body, URL).items[1]
    assert list(item.data) == list(FIELDS)
    assert set(item.evidence) == {name for name, value in item.data.items() if value is not None}
    (price,) = item.evidence["price"]
    assert Page(body, URL).document.select_one(price.locator).text == price.quote == "£19.00"


def test_a_digest_follows_an_items_values_and_not_its_place():
    def digests(products):
        listed = read_web_list(Page(page(grid(products)).encode(), URL), Recipe(), ListRules())
        return {entry.key: entry.digest for entry in listed.entries}

    before, repriced = (
        digests(PRODUCTS),
        digests([("Ball Valve", "ball-valve", "13.00", None), *PRODUCTS[1:]]),
    )
    assert digests(PRODUCTS[::-1]) == before
    assert [key for key in before if before[key] != repriced[key]] == ["ball-valve"]


def item_list(products=PRODUCTS):
    listed = [
        {
            "@type": "Product",
            "name": name,
            "url": f"/p/{slug}",
            "sku": f"{slug}-1",
            "offers": {"@type": "Offer", "price": price, "priceCurrency": "GBP"},
        }
        for name, slug, price, _ in products
    ]
    entries = [{"@type": "ListItem", "item": each} for each in listed]
    return json_ld({"@type": "ItemList", "itemListElement": entries})


def test_markup_corroborates_a_card_and_adds_its_number():
    first = read(grid(), head=item_list()).items[0]
    assert first.evidence_check == "corroborated"
    assert first.data["sku"] == "ball-valve-1"


def test_a_card_that_its_markup_contradicts_is_held():
    listed = read(grid(), head=item_list([("Ball Valve", "ball-valve", "11.00", None), *PRODUCTS[1:]]))
    assert [item.reason for item in listed.items] == ["evidence_mismatch", None, None, None, None]


def test_markup_alone_is_a_list():
    listed = read("<p>All our valves.</p>", head=item_list())
    assert values(listed, "price") == PRICES
    assert [item.key for item in listed.items] == [slug for _, slug, *_ in PRODUCTS]


def test_a_long_list_in_markup_is_read_whole():
    products = [(f"Pump {at}", f"pump-{at}", "70.00", None) for at in range(150)]
    assert len(read("<p>All our pumps.</p>", head=item_list(products)).items) == 150


def state(products=PRODUCTS):
    listed = [
        {
            "title": name,
            "url": f"/p/{slug}",
            "price": {"amount": price, "currencyCode": "GBP"},
            "inStock": True,
        }
        for name, slug, price, _ in products
    ]
    rivals = [{"title": f"Pump {at}", "price": 70.5} for at in range(9)]
    data = {"props": {"recommendations": rivals, "category": {"products": listed}}}
    return f'<script id="__NEXT_DATA__" type="application/json">{json.dumps(data)}</script>'


def test_a_shell_gives_the_list_that_it_holds_for_its_scripts():
    listed = extract_list(f'<html><div id="__next"></div>{state()}<script src="a.js"></script>'.encode(), URL)
    assert values(listed, "name") == NAMES
    assert values(listed, "price") == PRICES
    assert listed.items[0].evidence["price"][0].locator.endswith("$.props.category.products[0].price.amount")


def test_cards_without_prices_take_them_from_the_pages_state():
    empty = grid(template=lambda name, slug, *_: card(name, slug, "", shown='<span class="price"></span>'))
    listed = read(empty + state())
    assert values(listed, "price") == PRICES
    assert values(listed, "image")[0] == "https://shop.example/i/ball-valve.jpg"


def test_a_whole_number_in_a_script_may_count_cents_and_is_held():
    listed = read(state([("Tap", "tap", 1250, None), ("Hose", "hose", 900, None)]))
    assert {item.reason for item in listed.items} == {"ambiguous_price"}
