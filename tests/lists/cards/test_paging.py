import pytest

from tests.lists.cards.shops import URL, grid, json_ld, read


def pager(current, href="?page={}"):
    numbers = (
        f"<li><span>{at}</span></li>" if at == current else f'<li><a href="{href.format(at)}">{at}</a></li>'
        for at in range(1, 4)
    )
    return f'<ul class="pagination">{"".join(numbers)}</ul>'


@pytest.mark.parametrize(
    ("here", "controls", "following"),
    [
        ("", '<a rel="next" href="?page=2">On</a>', "?page=2"),
        ("", pager(1), "?page=2"),
        ("?page=2", pager(2), "?page=3"),
        ("/page/2/", pager(2, "/c/valves/page/{}/"), "/page/3/"),
        ("/2", pager(2, "/c/valves/{}"), "/3"),
        ("?x=2", pager(2, "?x={}"), "?x=3"),
        ("", '<a href="?start=24">Weiter</a>', "?start=24"),
        ("", '<a href="?p=2" aria-label="Page suivante"><svg></svg></a>', "?p=2"),
        ("", '<a href="?page=2">次へ</a>', "?page=2"),
        ("", '<a href="?page=9">»</a><a href="?page=2">›</a>', "?page=2"),
        ("", '<a href="?page=2">Load more products</a>', "?page=2"),
        ("", '<button data-url="/c/valves?start=12&sz=12">Show more</button>', "?start=12&sz=12"),
        ("", '<button data-grid-url="?page=2">Load more</button>', "?page=2"),
        ("", """<button onclick="location.href='?page=2'">Next</button>""", "?page=2"),
        ("", '<select><option selected>1</option><option value="?page=2">2</option></select>', "?page=2"),
        ("", '<a href="?after=abc">Next</a>', "?after=abc"),
        ("", '<a href="/c/valves/more">Next page</a>', "/more"),
        ("?page=2", '<a rel="next" href="?page=2">On</a><a href="?page=3">Next</a>', "?page=3"),
        (
            "?sort=price",
            '<link rel="next" href="?page=2"><a href="?sort=price&page=2">Next</a>',
            "?sort=price&page=2",
        ),
    ],
)
def test_the_next_page_is_found(here, controls, following):
    assert read(grid() + controls, URL + here).next == URL + following


@pytest.mark.parametrize(
    ("here", "controls"),
    [
        ("?page=3", pager(3)),
        ("?page=3", '<a rel="next" href="?page=1">Next</a>'),
        ("?page=3", f'<a rel="next" href="{URL}">Next</a>'),
        ("?page=3", '<a class="next disabled" href="?page=4">Next</a>'),
        ("?page=3", '<a href="?page=2">Previous</a>'),
        ("?start=48", '<a href="?start=24">Next</a>'),
        ("", '<a rel="next" href="https://other.example/c/valves?page=2">Next</a>'),
        ("", '<a href="/help/delivery">Next day delivery</a>'),
        ("", '<a href="/c/pumps">See more</a>'),
        ("", '<a href="/c/pumps?page=2">See more</a>'),
        ("", '<a href="?size=2">2</a>'),
        ("", '<a class="carousel-next" href="#slides">Next</a>'),
        ("", '<a href="javascript:more()">Next</a><a rel="next" href="http://[bad">Next</a>'),
    ],
)
def test_no_page_follows_backwards_sideways_or_off_the_site(here, controls):
    assert read(grid() + controls, URL + here).next is None


@pytest.mark.parametrize(
    ("text", "total"),
    [
        ("Showing 1–5 of 1,240 results", 1240),
        ("37 products", 37),
        ("Artikel 1 bis 5 von 37", 37),
        ("Page 1 of 8", None),
        ("24 products per page", None),
        ("Over 500 products", None),
        ("2 items", None),
        ("37 products</p><p>12 products", None),
    ],
)
def test_the_stated_total_is_read(text, total):
    assert read(f"<p>{text}</p>{grid()}").total == total


@pytest.mark.parametrize(
    ("count", "total"), [(37, 37), (5, None), ("9" * 5000, None)], ids=["all", "page", "junk"]
)
def test_markup_gives_the_total_where_it_counts_more_than_the_page(count, total):
    assert read(grid(), head=json_ld({"@type": "ItemList", "numberOfItems": count})).total == total
