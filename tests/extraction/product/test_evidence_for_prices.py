"""A price is accepted on evidence for it, and a page without one only if it says why."""

import pytest

from tests.extraction.product.shop import (
    assert_accepted,
    assert_held,
    assert_values,
    html,
    offer,
    product,
    read,
)

SKU = "<p>SKU: L-100</p>"
PRICE = '<p class="price">$64.00</p>'
SCRIPT = '<script src="/app.js"></script>'


@pytest.mark.parametrize(
    ("lang", "shown"),
    [
        ("de", "<p>Mindermengenaufschlag 15,00 €</p>"),
        ("fr", "<p>Forfait découpe : 15,00 €</p>"),
        ("it", "<p>Ritiro in negozio 15,00 €</p>"),
        ("lt", "<p>Supakavimas dovanai 15,00 €</p>"),
        ("en", '<p>Earn <span class="money">$15.00</span> towards your next visit</p>'),
        ("pl", '<div class="flex"><div>54</div><div>75 zł</div></div>'),
    ],
)
def test_the_only_amount_is_not_the_price_for_want_of_a_rival(lang, shown):
    assert read(html(SKU + shown, lang=lang)).outcome == "review"


@pytest.mark.parametrize(
    "shown",
    [
        "<p>Blade sharpening</p><p>$15.00</p>",
        "<p>Blade sharpening</p><p>$15.00 each</p>",
        "<p>Sharpening of 2 blades, on both sides</p><p>$15.00</p>",
        "<p>Delivery</p><p>$15.00</p>",
        '<p>Blade sharpening:</p><p class="price">$15.00</p>',
        '<table><tr><th>Blade sharpening</th><td class="price">$15.00</td></tr></table>',
        '<div><p>Blade sharpening</p><p class="price">$15.00</p></div>',
        "<div><p>$15.00</p><p>Blade sharpening</p></div>",
        '<p>Call for price</p><p class="price">Sharpening $15.00</p>',
    ],
)
def test_an_amount_with_a_strange_label_is_held(shown):
    assert_held(read(html(SKU + shown)), "ambiguous_price")


@pytest.mark.parametrize(
    "above",
    [
        '<p class="brand">Alder Works</p>',
        '<p><a href="/alder">Alder Works</a></p>',
        "<p>In stock</p>",
        "<p>12 reviews</p>",
        "<p>Made by hand.</p>",
        "<p>Free delivery</p>",
        "<p>Bestseller</p>",
    ],
)
def test_not_every_line_above_a_bare_amount_labels_it(above):
    assert_accepted(read(html(f"{SKU}{above}<p>$64.00</p>")), price="64")


def test_a_class_or_the_markup_outweighs_a_strange_line_above():
    above = f"{SKU}<p>Brushed brass</p>"
    assert_accepted(read(html(above + PRICE)), price="64")
    assert_accepted(read(html(above + "<p>$64.00</p>", product(offer("64.00")))), price="64")


def test_a_strangely_labelled_amount_is_no_discount_that_the_markup_missed():
    shown = "<p><s>$64.00</s></p><p>Blade sharpening</p><p>$25.00</p>"
    assert_held(read(html(SKU + shown, product(offer("64.00")))), "evidence_mismatch")


def test_markup_does_not_settle_who_gets_a_lower_price():
    shown = PRICE + '<p class="price">Regulars pay $49.00</p>'
    assert_held(read(html(SKU + shown, product(offer("49.00")))), "evidence_mismatch")


@pytest.mark.parametrize(
    ("lang", "shown"),
    [
        ("en", "<p>Free delivery from</p><p>$50.00</p>"),
        ("en", '<p class="price">$50.00 or over</p>'),
        ("de", '<p>ab <span class="price">50,00 €</span> Bestellwert</p>'),
        ("de", '<p>Ab <span class="price">50,00 €</span> liefern wir gratis</p>'),
        ("fr", """<p><span class="price">50,00 €</span> d'achat pour un cadeau</p>"""),
    ],
)
def test_the_size_of_an_order_is_no_price(lang, shown):
    result = read(html(SKU + shown, lang=lang))
    assert result.outcome == "review"
    assert_values(result, price=None, price_low=None)


def test_a_condition_may_stand_below_its_price():
    shown = '<p class="price">$49.00</p><p>Only for card holders</p>' + PRICE
    assert_accepted(read(html(SKU + shown)), price="64")


def large_sheet(rules):
    framework = "".join(f".m{size} {{ margin: {size}px }}" for size in range(300))
    return f"<style>{framework}{rules}</style>"


@pytest.mark.parametrize(
    "head",
    [
        large_sheet(".a { display: none }"),
        large_sheet("/* old, and gone */ p, #box > .a { color: red; VISIBILITY: hidden }"),
        large_sheet("@media screen { #box { display: none } }"),
        large_sheet(".a { text-decoration: line-through }"),
        "<style></style>" * 12 + "<style>.a { display: none }</style>",
    ],
    ids=["hidden", "invisible", "in a hidden box", "struck out", "a late sheet"],
)
def test_a_price_that_a_large_style_sheet_conceals_is_held(head):
    shown = SKU + '<div id="box"><p class="price a">$49.00</p></div>'
    assert_held(read(html(shown, head=head)), "ambiguous_price")
    assert_held(read(html(shown + PRICE, product(offer("49.00")), head=head)), "ambiguous_price")


@pytest.mark.parametrize(
    "rules",
    [
        ".a { display: none } .price.a { display: block }",
        "@media (max-width: 30em) { .a { display: none } }",
        ".menu .a { display: none }",
    ],
)
def test_a_large_style_sheet_counts_only_by_the_rule_that_wins(rules):
    assert_accepted(read(html(SKU + '<p class="price a">$64.00</p>', head=large_sheet(rules))), price="64")


def test_a_concealed_price_stands_on_a_shown_copy_or_on_unopposed_markup():
    shown, head = SKU + '<p class="price a">$64.00</p>', large_sheet(".a { display: none }")
    assert_accepted(read(html(shown + PRICE, head=head)), price="64")
    assert_accepted(read(html(shown, product(offer("64.00")), head=head)), price="64")


@pytest.mark.parametrize(
    ("lang", "lower"),
    [
        ("de", "Mit Treuekarte <b>139 €</b>"),
        ("sv", "Pris med klubbkort <b>139 €</b>"),
        ("it", "<b>139 €</b> con la tessera"),
        ("it", "Prezzo titolari <b>139 €</b>"),
        ("de", "Stammkunden <b>139 €</b>"),
        ("cs", "<div>Cena s kartou</div><div>139 €</div>"),
        ("ru", "Цена в приложении <b>139 €</b>"),
        ("lt", "Mažiausia 30 dienų kaina: <b>139 €</b>"),
    ],
)
def test_a_price_on_conditions_is_no_rival_in_any_inflection(lang, lower):
    page = html(f'<div class="price">{lower}</div><div class="price">179 €</div>', lang=lang)
    assert_accepted(read(page), price="179")


def test_a_strange_label_beside_a_regular_price_is_held():
    page = html(
        '<p class="price">Förmånspris 139 kr</p><p class="price">Ordinarie pris 179 kr</p>', lang="sv"
    )
    assert_held(read(page), "ambiguous_price")


def test_the_second_opinion_passes_over_a_service_that_stands_nearer_the_name():
    services = '<p>Fitting</p><p class="option-price">60,00 €</p>' + "<p>Not with express delivery.</p>" * 4
    main = services + '<p class="price"><s>899,00 €</s></p><p class="price">499,00 €</p><p>inkl. MwSt.</p>'
    result = read(html(main, product(offer("499.00", "EUR")), lang="de"))
    assert_accepted(result, price="499", list_price="899")
    assert [each.method for each in result.evidence["price"]] == ["json-ld", "text"]


def test_an_amount_beside_a_checkbox_is_an_extra():
    extra = '<input type="checkbox" id="fit"><label for="fit"><span class="price">$60.00</span></label>'
    assert_accepted(read(html(extra + '<p class="price">$499.00</p>')), price="499")


def test_a_product_with_no_price_goes_to_review():
    assert_held(read(html(SKU)), "price_missing", no_price=None)


@pytest.mark.parametrize(
    "page",
    [
        html(SKU + SCRIPT),
        html("<p>Free shipping over $50.00</p>" + SCRIPT),
        html('<div class="price">Loading…</div><p>A fine lamp.</p>' + SCRIPT, button=""),
    ],
)
def test_with_scripts_it_needs_them(page):
    result = read(page)
    assert (result.outcome, result.reason) == ("rejected", "needs_javascript")


@pytest.mark.parametrize(
    ("lang", "notice"),
    [
        ("en", "RRP £20.00</p><p>Sign in to see your price"),
        ("de", "Bitte melden Sie sich an, um Preise zu sehen"),
        ("fr", "Connectez-vous pour voir les prix"),
        ("pl", "Zaloguj się, aby zobaczyć cenę"),
        ("ja", "価格はログイン後に表示されます"),
    ],
)
def test_a_price_behind_a_sign_in_has_not_been_read(lang, notice):
    assert read(html(f"{SKU}<p>{notice}</p>{SCRIPT}", lang=lang)).reason == "login_required"


def test_a_public_price_stands_beside_an_offer_to_sign_in():
    assert_accepted(read(html('<p class="price">£20.00</p><p>Sign in to see trade prices</p>')), price="20")


@pytest.mark.parametrize(
    ("shown", "why"),
    [
        ("<p>Call for price</p><p>Cutting charge £15.00</p>", "on_request"),
        ("<dl><dt>Price</dt><dd>on request</dd></dl>", "on_request"),
        ("<p>Kontakta oss för pris</p>", "on_request"),
        ('<p class="stock">Sold out</p>', "sold_out"),
        ('<p class="price">£4.00 - £9.00</p>', "range"),
        ('<p class="price">$99+</p>', "range"),
    ],
)
def test_a_page_that_says_why_it_has_no_price_is_accepted(shown, why):
    assert_accepted(read(html(SKU + shown + SCRIPT, button="")), price=None, no_price=why)
