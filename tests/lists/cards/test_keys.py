import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sitefacts.html.page import Page
from sitefacts.lists.cards.keys import MAX_KEY_CHARS, Listed, item_url, keys_of
from tests.lists.cards.shops import URL


def keys(*links):
    page = Page(b"", URL)
    return keys_of([Listed(item_url(page, link), None, f"Valve {at}") for at, link in enumerate(links)])


@pytest.mark.parametrize(
    ("key", "links"),
    [
        (
            "tap",
            ["/products/tap", "/collections/sale/products/tap?_pos=3&utm_source=x#top", "/en/products/tap/"],
        ),
        ("tap", ["/tap.html", "/kitchen/taps/tap.html?cgid=taps"]),
        ("B01X", ["/Tap/dp/B01X/ref=grid_1/142-9?psc=1", "/dp/B01X?qid=5"]),
        ("40", ["/index.php?route=product/product&path=20&product_id=40", "/index.php?product_id=40&sort=a"]),
        ("tap-red", ["/p/tap?color=red", "/p/tap?color=red&unheard=1"]),
    ],
)
def test_a_product_has_one_key_wherever_it_is_listed(key, links):
    assert [keys(link)[0] for link in links] == [key] * len(links)


@pytest.mark.parametrize(
    "links",
    [
        ["/p/tap?variant=1", "/p/tap?variant=2"],
        ["/show?unheard=1", "/show?unheard=2"],
        ["/taps/a1.html", "/pumps/a1.html"],
        ["/acme/tap", "/zenith/tap"],
        ["/p/valves", "/p/valves"],
    ],
)
def test_different_products_have_different_keys(links):
    first, second = keys(*links)
    assert first != second


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.lists(st.from_regex(r"/[a-zé/ ?=&.%-]{0,120}", fullmatch=True), min_size=1, max_size=6))
def test_keys_are_short_and_do_not_follow_the_order_of_the_page(links):
    page = Page(b"", URL)
    items = [Listed(item_url(page, link), None, link) for link in links]
    assert keys_of(items) == keys_of(items[::-1])[::-1]
    assert all(0 < len(key) <= MAX_KEY_CHARS and "/" not in key for key in keys_of(items))
