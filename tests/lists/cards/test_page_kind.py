import pytest

from sitefacts import extract_list
from tests.lists.cards.shops import URL, card, cards, grid, json_ld, others, read, values

SCRIPT = '<script src="/app.js"></script>'
PROSE = f"<p>{'A valve is only as good as the seat that it closes on, as any fitter knows. ' * 12}</p>" * 6
BUY_BOX = '<p class="price">£12.00</p><button>Add to cart</button>'


@pytest.mark.parametrize(
    ("url", "head"),
    [
        ("https://shop.example/blog/valves", ""),
        ("https://shop.example/valves", json_ld({"@type": "BlogPosting", "headline": "Valves"})),
        ("https://shop.example/valves", ""),
    ],
)
def test_an_article_that_shows_products_has_no_items(url, head):
    assert read(PROSE + grid(), url, head).items == []


def test_the_plans_of_a_service_are_no_items():
    plans = "".join(
        f'<div class="plan"><h3>{name}</h3><p class="price">£{price}/month</p>'
        f'<a href="/signup/{name}">Start free trial</a></div>'
        for name, price in [("Solo", 9), ("Team", 29), ("Firm", 99), ("Group", 199)]
    )
    assert read(plans, "https://app.example/pricing", heading="Pricing").items == []


def test_a_table_in_a_manual_has_no_items():
    rows = "".join(f"<tr><td>Region {name}</td><td>$0.{at}5</td></tr>" for at, name in enumerate("ABCDEF"))
    assert read(f"<table>{rows}</table>", "https://app.example/docs/fees", heading="Fees").items == []


def test_the_posts_of_a_forum_are_no_items():
    posts = "".join(
        f'<div class="post"><a href="/u/{name}"><img src="{name}.png">{name}</a>'
        f"<p>I paid about £{at}0 for mine</p></div>"
        for at, name in enumerate(["ann", "bob", "cyd", "dan"], 1)
    )
    assert read(posts, "https://talk.example/t/what-did-you-pay/12", heading="What did you pay?").items == []


def test_jobs_with_salaries_are_no_products():
    assert read(grid().replace("/p/", "/jobs/")).items == []


def test_tiles_of_subcategories_are_no_products():
    tiles = grid(template=lambda name, slug, price, _: card(name, slug, "", shown=f"From £{price}"))
    assert read(tiles.replace("/p/", "/c/")).items == []


def test_a_saved_page_has_items_though_its_links_lead_nowhere():
    assert read(grid(), "valves.html").items[0].key == "ball-valve"


def test_a_basket_has_no_items():
    assert read(grid(), "https://shop.example/cart", heading="Your basket").items == []


def test_a_product_page_gives_its_product_and_not_the_cards_below_it():
    listed = read(f'{BUY_BOX}<div class="grid">{others()}</div>', "https://shop.example/p/tap", heading="Tap")
    assert values(listed, "name") == ["Tap"]
    assert listed.format == "product page"


def test_variants_outrank_a_table_that_repeats_them():
    offers = [{"@type": "Offer", "name": size, "sku": f"TAP-{size}", "price": "12.00"} for size in "SML"]
    rows = "".join(f"<tr><td>Size {size}</td><td>£12.00</td></tr>" for size in "SML")
    table = f"<table><tr><th>Product</th><th>Price</th></tr>{rows}</table>"
    head = json_ld({"@type": "Product", "name": "Tap", "offers": offers})
    assert values(read(BUY_BOX + table, "https://shop.example/p/tap", head, "Tap"), "variant") == list("SML")


def test_a_product_page_gives_an_item_for_each_variant():
    sizes = [("S", "12.00"), ("M", "14.00")]
    offers = [{"@type": "Offer", "name": size, "sku": f"TAP-{size}", "price": price} for size, price in sizes]
    head = json_ld({"@type": "Product", "name": "Tap", "offers": offers})
    listed = read(
        BUY_BOX + '<a rel="next" href="/p/hose">Next</a>', "https://shop.example/p/tap", head, "Tap"
    )
    assert {item.key: item.data["price"] for item in listed.items} == {"TAP-S": "12.00", "TAP-M": "14.00"}
    assert listed.next is None


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("<title>Just a moment...</title><p>Checking your browser</p>", "challenge_page"),
        ("<h1>Sign in</h1><form><input type=password></form>", "login_required"),
        (f"<h1>Page not found</h1>{cards()}", "soft_404"),
        (f'<div id="root"></div>{SCRIPT}', "needs_javascript"),
    ],
)
def test_a_page_that_is_of_no_use_is_refused(body, reason):
    listed = extract_list(f"<!doctype html>{body}".encode(), URL)
    assert listed.reason == reason
    assert listed.items == []


@pytest.mark.parametrize(
    "main",
    [
        '<div id="product-grid"></div>',
        '<div class="products">Loading…</div>',
        '<div class="skeleton"></div>' * 6,
        grid(template=lambda name, slug, *_: card(name, slug, "", shown='<span class="price"></span>')),
        grid(template=lambda name, slug, *_: card(name, slug, "", shown='<span class="price">£0.00</span>')),
        grid(template=lambda name, slug, *_: card(name, slug, "", shown="<button>Add to cart</button>")),
    ],
    ids=["empty grid", "loading", "skeletons", "empty prices", "zero prices", "no prices"],
)
def test_a_category_that_waits_for_its_scripts_needs_them(main):
    assert read(main + SCRIPT).reason == "needs_javascript"


def test_a_category_that_shows_prices_only_after_a_sign_in_is_refused():
    withheld = grid(template=lambda name, slug, *_: card(name, slug, "", shown="Log in to see prices"))
    assert read(withheld).reason == "login_required"


def test_an_empty_category_does_not_wait_for_scripts():
    assert read(f'<div id="product-grid"></div><p>No products found</p>{SCRIPT}').reason == "nothing_found"


def test_cards_whose_prices_are_on_request_are_items():
    hidden = grid(template=lambda name, slug, *_: card(name, slug, "", shown="Price on request"))
    assert {item.outcome for item in read(hidden + SCRIPT).items} == {"accepted"}


def _unlinked(count):
    return "".join(
        f"""<div class="artikel"><img src="/kein-bild.gif"><div class="bez">Trennscheibe Typ {"ABC"[n]}</div>
        <div class="nr">Art.-Nr.: 7100{n}</div><div class="preis">{n + 2},35 € *</div>
        <form><input name="menge" value="1"><input type="submit" value="In den Warenkorb"></form></div>"""
        for n in range(count)
    )


def _old_shop(count, address):
    body = f"""<html lang="de"><body><div id="inhalt"><h1>Schleifen</h1><div>{_unlinked(count)}</div></div>
    <div id="fuss">* Alle Preise zzgl. MwSt.</div></body></html>"""
    return extract_list(body.encode(), f"https://shop.example/sortiment/{address}")


@pytest.mark.parametrize(("count", "address"), [(3, "schleifen"), (2, "schleifen"), (1, "schleifen?seite=2")])
def test_a_few_cards_that_link_nowhere_are_not_one_product(count, address):
    listed = _old_shop(count, address)
    assert values(listed, "name") == [f"Trennscheibe Typ {kind}" for kind in "ABC"[:count]]
    assert {item.outcome for item in listed.items} == {"accepted"}


def test_cards_take_the_tax_of_an_unmarked_footer_and_no_stand_in_for_a_picture():
    listed = _old_shop(3, "schleifen")
    assert values(listed, "tax") == ["excluded"] * 3
    assert values(listed, "image") == [None] * 3
