"""What a page's own style sheets hide, at both levels."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sitefacts.html.legibility import Legibility
from sitefacts.html.page import Page
from sitefacts.html.text import VisibleText

BODY = '<h1>Lamp</h1><div id="box"><p class="a">one</p><p class="a b">two</p></div><p>three</p>'
SELECTOR_PARTS = [".a", "#box", "p", ".1", ".é", ":is(", "/*", "*/", *' >,)[]"\\-']


def page(sheet, body=BODY):
    return Page(f"<meta charset=utf-8><style>{sheet}</style>{body}".encode(), "https://a.test/")


def legible(page):
    return VisibleText(page.content, skip=Legibility(page).hides).text.split()[1:]


@pytest.mark.parametrize(
    ("sheet", "shown"),
    [
        (".a { display: none }", ["three"]),
        (".a.b { display: block } .a { display: none }", ["two", "three"]),
        (".b { display: none !important } #box .b { display: block }", ["one", "three"]),
        (".b { display: none } @media print { .b { display: block } }", ["one", "three"]),
        (".b { display: none } #box .b { visibility: visible }", ["one", "three"]),
        (".b { visibility: hidden } #box .b { display: block }", ["one", "three"]),
        ('@import "x.css"; .b { visibility: collapse }', ["one", "three"]),
        ("@media (max-width: 30em) { .a { display: none } }", ["one", "two", "three"]),
    ],
)
def test_both_levels_follow_the_rule_that_wins(sheet, shown):
    assert page(sheet).text.split()[1:] == shown
    assert legible(page(sheet)) == shown


def test_an_inline_style_outranks_a_sheet():
    assert page(".a { display: none }", '<p class="a" style="display: block">one</p>').text == "one"
    assert page(".a { visibility: hidden }", '<p class="a" style="display: block">one</p>').text == ""


@pytest.mark.parametrize(
    ("sheet", "shown"),
    [
        ("#box { font-size: 0 } .b { font-size: 1em }", ["two", "three"]),
        ("#box { color: #fff } .b { background: #000 }", ["two", "three"]),
        (".b { position: absolute; left: -9999px }", ["one", "three"]),
        (".b { height: 0; overflow: hidden }", ["one", "three"]),
        (".b { opacity: 0 }", ["one", "three"]),
    ],
)
def test_the_thorough_level_finds_text_that_cannot_be_read(sheet, shown):
    assert legible(page(sheet)) == shown


@settings(derandomize=True)
@given(st.lists(st.lists(st.sampled_from(SELECTOR_PARTS), max_size=6).map("".join), max_size=3))
def test_whatever_the_selectors_the_thorough_level_hides_no_less(selectors):
    rules = "".join(f"{selector} {{ display: none; color: red }}" for selector in selectors)
    assert set(legible(page(rules))) <= set(page(rules).text.split())
