import time

import pytest

from sitefacts import extract_list
from tests.lists.cards.shops import (
    NAMES,
    PLATFORMS,
    PRICES,
    PRODUCTS,
    URL,
    card,
    cards,
    grid,
    others,
    page,
    read,
    values,
)


@pytest.mark.parametrize("template", PLATFORMS)
def test_the_cards_of_common_shop_software_are_read(template):
    listed = read(grid(template=template))
    assert values(listed, "name") == NAMES
    assert values(listed, "price") == PRICES
    assert values(listed, "list_price") == [was for *_, was in PRODUCTS]
    assert values(listed, "image") == [f"https://shop.example/i/{slug}.jpg" for _, slug, *_ in PRODUCTS]
    assert [item.key for item in listed.items] == [slug for _, slug, *_ in PRODUCTS]
    assert {item.outcome for item in listed.items} == {"accepted"}


@pytest.mark.parametrize("template", PLATFORMS)
@pytest.mark.parametrize("count", [1, 2])
def test_a_last_page_may_have_few_cards(template, count):
    listed = read(grid(PRODUCTS[:count], template), f"{URL}?page=3")
    assert values(listed, "name") == NAMES[:count]
    assert values(listed, "price") == PRICES[:count]


RIVALS = [
    f'<div class="swiper"><div class="swiper-wrapper">{others()}</div></div>',
    f'<section><h2>Recently viewed</h2><div class="grid">{others()}</div></section>',
    f'<h2>Das könnte Ihnen auch gefallen</h2><div class="grid">{others()}</div>',
    f'<section><h2>Trending now</h2><div class="grid">{others()}</div></section>',
    f'<div class="related-products"><div class="grid">{others()}</div></div>',
    f'<div class="flex overflow-x-auto snap-x">{others()}</div>',
    f'<aside><div class="grid">{others()}</div></aside>',
    f'<div class="mega-menu"><div class="grid">{others()}</div></div>',
    f'<section><h2>Ein Wort, das wir nicht kennen</h2><div class="strip">{others(3)}</div></section>',
]


@pytest.mark.parametrize("rival", RIVALS, ids=range(len(RIVALS)))
def test_a_rival_list_with_the_same_cards_is_left_out(rival):
    assert values(read(rival + grid()), "name") == NAMES
    assert values(read(grid() + rival), "name") == NAMES


@pytest.mark.parametrize("rival", RIVALS[:-1], ids=range(len(RIVALS) - 1))
def test_a_last_card_outweighs_a_rival_list(rival):
    assert values(read(grid(PRODUCTS[:1]) + rival, f"{URL}?page=3"), "name") == NAMES[:1]


@pytest.mark.parametrize("rival", RIVALS[:-1], ids=range(len(RIVALS) - 1))
def test_an_empty_category_has_no_items_from_its_rival_list(rival):
    listed = read(f"<p>No products were found.</p>{rival}")
    assert listed.items == []
    assert listed.reason == "nothing_found"


def test_a_filter_by_price_is_no_list():
    bands = "".join(
        f'<li><a href="?max={at}0" title="Up to £{at}0">£0 - £{at}0</a></li>' for at in range(1, 9)
    )
    assert values(read(f"<ul>{bands}</ul>{grid(PRODUCTS[:2])}"), "name") == NAMES[:2]


def test_a_page_of_best_sellers_is_no_rival_to_itself():
    listed = read(f'<div class="bestsellers"><h2>Best sellers</h2>{grid()}</div>', heading="Best sellers")
    assert values(listed, "name") == NAMES


def test_a_layout_that_names_its_sidebar_is_no_sidebar():
    tile = '<div><a href="/sale"><img src="s.jpg">Big summer sale</a><p>From £5</p></div>'
    assert values(read(f'{tile}<div class="layout sidebar-left">{grid()}</div>'), "name") == NAMES


@pytest.mark.parametrize(
    "tile",
    [
        '<div class="card"><a href="/pages/club"><img src="c.jpg"></a><h3>Join our club</h3></div>',
        '<div class="card promo"><a href="/c/gifts"><img src="g.jpg"><p>Gifts under £25</p></a></div>',
        card("Free delivery", "delivery", "", shown="on orders over £50").replace("/p/", "/help/"),
        card("Paid Pump", "paid-pump", "70.00").replace("<h3>", "<span>Sponsored</span><h3>"),
    ],
)
def test_an_advertising_tile_in_the_grid_is_no_item(tile):
    listed = read(f'<div class="grid">{cards(PRODUCTS[:2])}{tile}{cards(PRODUCTS[2:])}</div>')
    assert values(listed, "name") == NAMES


@pytest.mark.parametrize(
    "layout",
    [
        '<div class="row">{}</div><div class="row">{}</div><div class="row">{}</div>',
        '<div class="grid">{}</div><p>Summer sale</p><div><div class="more">{}{}</div></div>',
        '<h2>Brass</h2><div class="grid">{}</div><h2>Steel</h2><div class="grid">{}</div>'
        '<h2>Accessories</h2><div class="grid">{}</div>',
        '<div class="grid" style="display:none">{}{}{}</div>',
    ],
)
def test_a_list_may_be_split_or_hidden(layout):
    listed = read(layout.format(cards(PRODUCTS[:2]), cards(PRODUCTS[2:4]), cards(PRODUCTS[4:])))
    assert values(listed, "name") == NAMES
    assert values(listed, "price") == PRICES


def test_a_list_that_is_shown_in_two_views_has_each_item_once():
    rows = cards(template=lambda *each: card(*each).replace(".jpg", "-small.jpg"))
    listed = read(f'{grid()}<div class="grid list-view" hidden>{rows}</div>')
    assert values(listed, "name") == NAMES
    assert {item.outcome for item in listed.items} == {"accepted"}


def test_the_sizes_in_a_card_are_no_items():
    def with_sizes(name, slug, price, _):
        sizes = "".join(f"<li><b>Size {size}</b> £{price}</li>" for size in ("S", "M", "XL", "XXL"))
        return card(name, slug, price, shown=f"<ul>{sizes}</ul>")

    assert values(read(grid(template=with_sizes)), "name") == NAMES


def test_a_card_that_is_sold_out_is_an_item_without_a_price():
    gone = card("Old Tap", "old-tap", "", shown="<span>Sold out</span>")
    last = read(f'<div class="grid">{cards()}{gone}</div>').items[-1]
    assert last.outcome == "accepted"
    assert last.data["availability"] == "out_of_stock"
    assert last.data["price"] is None


def test_a_category_that_is_all_sold_out_keeps_its_items():
    listed = read(grid(template=lambda name, slug, *_: card(name, slug, "", shown="Sold out")))
    assert values(listed, "availability") == ["out_of_stock"] * len(PRODUCTS)


@pytest.mark.parametrize(
    "shape",
    [
        '<li><a href="/p/{slug}">{name} – £{price}</a></li>',
        '<div><a href="/p/{slug}" aria-label="{name}"></a><img><p>Acme</p><p>{name}</p><p>£{price}</p></div>',
        '<div><h4><a href="/brands/{slug}">Acme</a></h4><a href="/p/{slug}"><img>{name}</a>£{price}</div>',
        '<div><a href="/p/{slug}">{name}</a><p>£{price}</p><a href="/credit"><img>Pay later</a></div>',
    ],
)
def test_the_name_and_the_link_are_the_products(shape):
    listed = read(grid(template=lambda name, slug, price, _: shape.format(name=name, slug=slug, price=price)))
    assert values(listed, "name") == NAMES
    assert values(listed, "url") == [f"https://shop.example/p/{slug}" for _, slug, *_ in PRODUCTS]


def test_a_name_may_be_a_short_code():
    assert values(read(grid([("M8", "m8", "1.00", None), *PRODUCTS])), "name") == ["M8", *NAMES]


def test_cards_without_links_are_keyed_by_number_or_name():
    def unlinked(name, slug, price, _):
        number = "<p>SKU: BV-100</p>" if slug == "ball-valve" else ""
        return f"<div><h3>{name}</h3>{number}<p>£{price}</p><button>Add to cart</button></div>"

    listed = read(grid(template=unlinked), "https://shop.example/valves")
    assert [item.key for item in listed.items][:2] == ["BV-100", "gate-valve"]
    assert values(listed, "price") == PRICES


@pytest.mark.parametrize("link", ["{name}", '<a href="/p/valves">{name}</a>'])
def test_the_rows_of_a_table_are_items(link):
    rows = "".join(
        f"<tr><td>V-{at}0</td><td>{link.format(name=name)}</td><td>In stock</td><td>£{price}</td>"
        "<td><input name=qty><button>Add to cart</button></td></tr>"
        for at, (name, _, price, _) in enumerate(PRODUCTS)
    )
    head = "<tr><th>Item no.</th><th>Description</th><th>Stock</th><th>Price</th><th></th></tr>"
    listed = read(f"<table>{head}{rows}</table>", "https://shop.example/valves")
    assert [item.key for item in listed.items] == ["V-00", "V-10", "V-20", "V-30", "V-40"]
    assert values(listed, "name") == NAMES
    assert values(listed, "price") == PRICES
    assert set(values(listed, "availability")) == {"in_stock"}


def test_the_cells_of_a_layout_table_are_cards():
    cells = [f"<td>{card(*each)}</td>" for each in PRODUCTS]
    listed = read(f"<table><tr>{''.join(cells[:3])}</tr><tr>{''.join(cells[3:])}</tr></table>")
    assert values(listed, "name") == NAMES


def test_ten_times_the_cards_cost_about_ten_times_as_much():
    def seconds(count):
        body = page(f'<div class="grid">{others(count)}</div>').encode()
        started = time.process_time()
        assert len(extract_list(body, URL).items) == count
        return time.process_time() - started

    assert seconds(1000) < 30 * seconds(100)
