"""Availability, the count on hand and the wait."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sitefacts.extraction.product.supply import read_count
from tests.extraction.product.shop import BUTTON, assert_accepted, html, offer, product, read

PRICE = '<p>SKU: L-100</p><p class="price">£64.00</p>'


def page(note, *, button=BUTTON, availability=None, trust=None, **more):
    note = note if note.startswith("<") else f"<p>{note}</p>"
    markup = product(offer("64.00", "GBP", availability, **more))
    return read(html(PRICE + note, markup, button=button), trust=trust or {})


def row(label, value):
    return f"<table><tr><th>{label}</th><td>{value}</td></tr></table>"


@pytest.mark.parametrize(
    "note",
    [
        "Back soon",
        "Back in stock soon",
        "Back in stock on 12 March",
        "Back in stock in 3 weeks",
        "Sold out - available again soon",
        "In stock from 12 March 2031",
        "Bald wieder verfügbar",
        "Wieder lieferbar ab 12.03.",
        "Bientôt de retour en stock",
        "Próximamente en stock",
        "Presto di nuovo disponibile",
        "Binnenkort weer op voorraad",
        "Snart i lager",
        "På lager om kort tid",
        "En stock sous peu",
        "Скоро в наличии",
        "入荷予定",
        "In stock: No",
        "Available: no",
        "Auf Lager: Nein",
        "Stock: 0",
        "Availability: No",
        "在庫：なし",
        "Coming soon",
        "Out of stock - notify me when available",
        "Sorry, this item is out of stock. Enter your address, and we will write as soon as it is back.",
        row("In stock", "No"),
        "<dl><dt>En stock</dt><dd>Non</dd></dl>",
    ],
)
def test_stock_that_is_denied_or_put_off_is_none(note):
    assert_accepted(page(note, button=""), availability="out_of_stock")


@pytest.mark.parametrize(
    ("note", "wanted"),
    [
        ("Only 3 left in stock - order soon.", "in_stock"),
        ("Op voorraad, binnenkort in huis", "in_stock"),
        ("In stock from 3 sellers", "in_stock"),
        ("In stock: Yes", "in_stock"),
        ("3 in stock (can be backordered)", "in_stock"),
        ("3 vorrätig (kann nachbestellt werden)", "in_stock"),
        ("Out of stock (can be backordered)", "backorder"),
        ("Out of stock, available on backorder", "backorder"),
        ("Backorders allowed", None),
        ("Stock No", None),
        ("If it is sold out, notify me when it is back", None),
        ("Bientôt épuisé", None),
        ("Sold out: No", None),
        ("Is Discontinued By Manufacturer : No", None),
        (row("Discontinued", "No"), None),
        ("Reviews back soon", None),
    ],
)
def test_a_note_that_only_resembles_a_denial_is_none(note, wanted):
    assert_accepted(page(note, button=""), availability=wanted)


def test_a_dispute_leaves_availability_null_unless_a_method_is_trusted():
    assert_accepted(page("In stock", availability="OutOfStock"), price="64", availability=None)
    trusting = page("In stock", availability="OutOfStock", trust={"availability": "text"})
    assert_accepted(trusting, availability="in_stock")


@pytest.mark.parametrize(
    ("note", "count"),
    [
        ("12 in stock", 12),
        ("Only 3 left!", 3),
        ("In stock (12)", 12),
        ("In stock: 1,250 pcs", 1250),
        ("Lagerbestand: 1 250 Stück", 1250),
        ("Nur noch 2 Stück auf Lager", 2),
        ("Skladem 5 ks", 5),
        ("残り3点", 3),
        ("48 in stock, ships in 2 days", 48),
        (row("Stock", "75"), 75),
        ("More than 10 in stock", None),
        ("10+ in stock", None),
        ("Skladem > 5 ks", None),
        ("5-10 in stock", None),
        ("Size 10 in stock", None),
        ("3 days left", None),
        ("4 colours available", None),
        ("In stock 24h", None),
        ("<p>In stock</p><p>1</p>", None),
        ("<p>4 in stock</p><p>9 in stock</p>", None),
        ("<select><option>4 in stock</option></select>", None),
    ],
)
def test_only_an_exact_count_of_this_product_is_its_stock(note, count):
    assert_accepted(page(note), stock=count)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.integers(0, 10**7), st.sampled_from([",", ".", " ", "'", ""]))
def test_a_count_is_read_however_it_is_grouped(count, mark):
    assert read_count(f"In stock: {count:,}".replace(",", mark)) == count


@pytest.mark.parametrize(
    ("note", "days"),
    [
        ("Lead time: 2-3 weeks", 21),
        ("Usually dispatched within 5 working days", 5),
        ("Ships in 48 hours", 2),
        ("Sofort verfügbar, Lieferzeit: 1-3 Tage", 3),
        ("Lieferzeit ca. 10 Tage bis 4 Wochen", 28),
        ("Délai de livraison : 2 à 3 semaines", 21),
        ("納期：3週間", 21),
        ("In stock, delivery in 2 days, returns within 30 days", 2),
        (row("Factory lead time", "12 weeks"), 84),
        ("<p>Ships in 2 days</p><p>Lead time: 6 weeks</p>", 42),
        ("lieferbar - in 3-4 Werktagen bei dir", 4),
        ("Lead time 2 days. 30-day returns", 2),
        ("Warranty 24 months, ships in 3 days", 3),
        (row("Lead time (weeks)", "10"), 70),
        ("30 days to return it", None),
        ("Free delivery in 2-3 days", None),
        ("All orders ship within 2 days", None),
        ("Available in 3 sizes", None),
        ("Order within 3 hours", None),
        ("In stock. Order within 3 hours", None),
        ("In stock - order within 3 hours for delivery tomorrow", None),
    ],
)
def test_the_lead_time_is_the_longest_wait_for_this_product(note, days):
    assert_accepted(page(note), lead_time_days=days)


def test_none_in_stock_with_a_lead_time_is_a_backorder():
    result = page("0 in stock. Factory lead time: 26 weeks", availability="InStock")
    assert_accepted(result, availability="backorder", stock=0, lead_time_days=182)
    assert_accepted(page("Out of stock. Lead time: 3 weeks"), availability="backorder", stock=None)


def test_markup_gives_the_count_and_the_wait():
    wait = {"minValue": 1, "maxValue": 2, "unitCode": "WEE"}
    result = page("", availability="InStock", inventoryLevel={"value": 7}, deliveryLeadTime=wait)
    assert_accepted(result, stock=7, lead_time_days=14)
    assert_accepted(page("", availability="InStock", inventoryLevel=0), stock=None)


@pytest.mark.parametrize("entry", ["Coming soon", "Pre-order", "Sold out", "In stock", "Bald verfügbar"])
@pytest.mark.parametrize("button", [BUTTON, ""])
def test_a_link_in_a_menu_says_nothing_of_this_product(entry, button):
    links = [("/new", "New"), ("/part", entry), ("/help", "Help")]
    menu = "".join(f'<li><a href="{path}">{text}</a></li>' for path, text in links)
    assert_accepted(page(f"<ul>{menu}</ul>", button=button), availability=None)
