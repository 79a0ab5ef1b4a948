"""A price is accepted on evidence for it, and a page without one only if it says why."""

import pytest

from tests.extraction.product.shop import assert_accepted, assert_held, html, offer, product, read

SKU = "<p>SKU: L-100</p>"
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
    ("lang", "lower"),
    [
        ("de", "Mit Treuekarte <b>139 €</b>"),
        ("sv", "Pris med klubbkort <b>139 €</b>"),
        ("it", "<b>139 €</b> con la tessera"),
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
        ('<p class="stock">Sold out</p>', "sold_out"),
        ('<p class="price">£4.00 - £9.00</p>', "range"),
        ('<p class="price">$99+</p>', "range"),
    ],
)
def test_a_page_that_says_why_it_has_no_price_is_accepted(shown, why):
    assert_accepted(read(html(SKU + shown + SCRIPT, button="")), price=None, no_price=why)
