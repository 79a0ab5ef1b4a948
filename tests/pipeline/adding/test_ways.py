"""Which way `add` takes."""

import json
import time
from urllib.parse import unquote, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sitefacts import open_dataset
from sitefacts.domain.readable_ids import page_id
from sitefacts.domain.urls import canonical_url
from testkit import shops
from testkit.web import Reply


@pytest.fixture
def plan(desk):
    desk.settings()
    return lambda given, **options: open_dataset().plan(given, **options).additions[0]


def paths(addition):
    return sorted("/" + row["url"].split("/", 3)[3] for row in addition.sources)


def asked(site):
    return [request.path.partition("?")[0] for request in site.requests]


def test_a_product_is_one_source_with_a_readable_id(plan, site):
    site.serve("/item/valve-1", shops.product(1))
    found = plan(site.url("/item/valve-1?utm_source=mail"))
    assert found.way == "page"
    assert found.id == f"127.0.0.1-{site.port}:item:valve-1"
    assert found.sample[0].data["price"] == "11.50"


def test_a_category_is_counted_over_its_pages(plan, site):
    site.serve("/c/valves", shops.category(range(6), "/c/valves?page=2"))
    site.serve("/c/valves?page=2", shops.category(range(6, 10)))
    found = plan(site.url("/c/valves"))
    assert found.way == "list"
    assert found.count == 10
    assert found.certainty == "exact"
    assert found.requests == len(site.requests)


def test_a_shopify_collection_is_read_by_its_feed(plan, site):
    shops.serve_shopify(site, products=10, variants=3)
    site.serve("/collections/brass", shops.home([]))
    found = plan(site.url("/collections/brass"))
    assert paths(found) == ["/collections/brass/products.json?limit=250"]
    assert found.count == 6


def test_a_woocommerce_shop_is_counted_with_its_variations(plan, site):
    shops.serve_woocommerce(site)
    found = plan(site.url())
    assert found.way == "feed"
    assert found.count == 4


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("/products.json", "No", 403, "access_denied"),
        ("/products.json", shops.home([]), 200, "is a web page"),
        ("/robots.txt", "User-agent: *\nDisallow: /products.json", 200, "robots_denied"),
        ("/robots.txt", "User-agent: *\nDisallow: /*page=", 200, "is not whole"),
    ],
    ids=["refused", "html", "forbidden", "paging forbidden"],
)
def test_a_feed_that_will_not_do_gives_way_to_categories(plan, site, path, body, status, cause):
    shops.serve_shopify(site, products=300, variants=1, links=["/c/valves"])
    site.serve("/c/valves", shops.category(range(6)))
    site.serve(path, body, status)
    found = plan(site.url())
    assert found.way == "categories"
    assert cause in found.notes[-1]


@pytest.mark.parametrize(
    ("origin", "count", "way"),
    [(None, 10, "feed"), (None, 3, "sitemap"), ("https://other.example", 10, "sitemap")],
)
def test_a_linked_feed_has_to_be_this_shops_and_whole(plan, site, origin, count, way):
    rows = "".join(f"{n},Valve {n},1.50,{origin or site.url('')}/item/valve-{n}\n" for n in range(count))
    site.serve("/products.csv", f"SKU,Name,Price (EUR),Link\n{rows}", headers={"Content-Type": "text/csv"})
    site.serve("/", shops.home(["/products.csv"]))
    shops.serve_sitemap(site, shops.serve_products(site, range(10)))
    assert plan(site.url()).way == way


def test_categories_are_found_behind_a_hub_and_their_repeats_are_told(plan, site):
    site.serve("/", shops.home(["/plumbing", "/c/sale", "/cart?add=1", "/blog/news"]))
    site.serve("/plumbing", shops.home(["/c/valves", "/c/taps", "/c/valves?sort=price"]))
    for path, numbers in {"/c/valves": range(8), "/c/taps": range(6, 12), "/c/sale": range(4)}.items():
        site.serve(path, shops.category(numbers))
    found = plan(site.url())
    assert paths(found) == ["/c/taps", "/c/valves"]
    assert "Repeats: 2." in found.notes[0]
    assert {"/cart", "/blog/news", "/products.json", "/item/valve-1"}.isdisjoint(asked(site))


def test_a_sitemap_wins_over_categories_that_lack_most_products(plan, site):
    site.serve("/", shops.home(["/c/featured"]))
    site.serve("/c/featured", shops.category(range(4)))
    site.serve("/about", shops.home([]))
    products = shops.serve_products(site, range(10))
    shops.serve_sitemap(site, ["/", "/about", "/c/featured", *products])
    assert paths(plan(site.url())) == sorted(products)


def test_a_site_with_nothing_else_is_crawled_to_its_end(plan, site, monkeypatch):
    monkeypatch.setattr("sitefacts.pipeline.adding.single_pages.TRIAL_CRAWL_PAGES", 4)
    site.serve("/", shops.home(shops.serve_products(site, range(6))))
    assert plan(site.url()).way == "crawl"
    summary = open_dataset().add(site.url(), id="larch")
    assert summary.outcomes["changed"] == 6
    assert [each["id"] for each in open_dataset().records()] == [f"larch:item:valve-{n}" for n in range(6)]


@pytest.mark.usefixtures("plan")
def test_a_refresh_finds_the_new_products_of_each_shop_that_is_still_in_use(site, elsewhere):
    dataset = open_dataset()

    def stock(count):
        for shop in (site, elsewhere):
            shop.serve("/", shops.home([]))
            shops.serve_sitemap(shop, ["/", *shops.serve_products(shop, range(count))])

    stock(1)
    dataset.add(site.url(), id="a")
    dataset.add(elsewhere.url(), id="b")
    stock(2)
    assert dataset.run(refresh=True).discovery["added"] == 2
    dataset.remove(["b:item:valve-0", "b:item:valve-1"])
    stock(3)
    assert dataset.run(refresh=True).discovery["added"] == 1
    assert dataset.record("a:item:valve-2")["status"] == "fresh"


@pytest.mark.usefixtures("plan")
@pytest.mark.parametrize("way", ["sitemap", "categories", "feed"])
def test_a_shops_id_stands_for_its_own_sources_alone(site, elsewhere, way):
    def stock(count):
        if way == "feed":
            shops.serve_shopify(site, products=count, variants=1)
        elif way == "categories":
            site.serve("/", shops.home(["/c/valves"]))
            site.serve("/c/valves", shops.category(range(count)))
        else:
            site.serve("/", shops.home([]))
            shops.serve_sitemap(site, ["/", *shops.serve_products(site, range(count))])

    def kept():
        return [each["id"] for each in dataset.records() if each["status"] != "removed"]

    dataset = open_dataset()
    stock(6)
    assert dataset.plan(site.url()).additions[0].way == way
    dataset.add(site.url(), id="larch")
    dataset.add(elsewhere.url(shops.serve_products(elsewhere, [9])[0]), id="larch:elsewhere")
    assert len(kept()) == 7

    assert dataset.remove(["larch"])[0] == "larch"
    stock(7)
    dataset.run(refresh=True)

    assert kept() == ["larch:elsewhere"]
    assert dataset.remove(["larch"], purge=True) == []
    assert [each["id"] for each in dataset.records() if each["data"]] == ["larch:elsewhere"]
    assert dataset.lift_purge(["larch"])[0] == "larch"


def test_a_shop_keeps_its_way_so_that_no_product_comes_twice(plan, site):
    shops.serve_shopify(site, products=2, variants=1, links=["/c/valves"])
    site.serve("/c/valves", shops.category(range(6)))
    open_dataset().add(site.url())
    assert plan(site.url()).known == 1
    site.serve("/products.json", "No", 403)
    assert plan(site.url()).sources == []


def test_a_manifest_is_told_from_a_price_list_with_links(plan, desk):
    (desk.folder / "a.csv").write_text("Name,Link\nMug,https://shop.example/mug\n")
    (desk.folder / "b.csv").write_text("Name,Price (EUR),Link\nMug,4.50,https://shop.example/mug\n")
    assert plan("a.csv").way == "manifest"
    assert plan("b.csv").way == "list"


def test_two_files_of_one_name_get_ids_of_their_own(plan, desk):
    for folder in "ab":
        (desk.folder / folder).mkdir()
        (desk.folder / folder / "prices.csv").write_text("SKU,Name,Price (EUR)\nA-1,Elbow,1.50\n")
    assert len(open_dataset().plan(["a/prices.csv", "b/prices.csv"]).sources) == 2


def test_a_folder_is_of_price_lists_or_of_documents_by_what_it_holds(plan, desk):
    for name, text in {
        "prices/a.csv": "SKU,Name,Price (EUR)\nA-1,Elbow,1.50\n",
        "help/a.md": "# Help",
    }.items():
        (desk.folder / name).parent.mkdir()
        (desk.folder / name).write_text(text)
    assert [each.id for each in plan("prices").sample] == ["prices/a.csv/A-1"]
    assert plan("help").way == "folder"


def test_a_table_without_prices_makes_no_dataset_of_documents(plan, desk):
    (desk.folder / "a.csv").write_text("Name,Colour\nMug,Blue\n")
    assert plan("a.csv").way == "none"


def test_a_home_page_that_has_moved_still_stands_for_the_whole_shop(plan, site):
    site.serve("/", "", 302, {"Location": "/welcome"})
    site.serve("/welcome", shops.home(["/c/valves"]))
    site.serve("/c/valves", shops.category(range(6)))
    assert paths(plan(site.url())) == ["/c/valves"]


def test_a_category_of_two_letters_is_no_home_page(plan, site):
    site.serve("/tv/", shops.category(range(6)))
    assert plan(site.url("/tv/")).way == "list"


@pytest.mark.parametrize(("shown", "way"), [(10, "categories"), (4, "sitemap")])
def test_a_home_page_is_the_list_only_if_it_shows_all(plan, site, shown, way):
    site.serve("/", shops.category(range(shown)))
    shops.serve_sitemap(site, shops.serve_products(site, range(10)))
    assert plan(site.url()).way == way


def test_a_password_is_not_repeated(plan):
    assert "secret" not in plan("https://me:secret@shop.example/").model_dump_json()


@pytest.mark.extras
@pytest.mark.usefixtures("chromium")
def test_a_category_that_needs_scripts_is_rendered(plan, site):
    script = f"<script>document.body.innerHTML = {json.dumps(shops.category(range(6)))}</script>"
    site.serve("/c/valves", shops.page("Valves", f'<div id="root"></div>{script}'))
    assert plan(site.url("/c/valves")).count == 6


@given(st.lists(st.text("ab/.-_%20?=é", max_size=8), min_size=2, max_size=2))
def test_two_pages_never_share_an_id(tails):
    urls = [f"https://shop.example/x{tail}" for tail in tails]
    ids = [page_id("shop", url) for url in urls]
    pages = [urlsplit(canonical_url(url)) for url in urls]
    assert "/" not in ids[0]
    if ids[0] == ids[1]:
        assert len({(unquote(page.path).strip("/"), page.query) for page in pages}) == 1


def test_a_feed_that_once_asks_to_slow_down_costs_only_that_wait(plan, site):
    shops.serve_shopify(site, products=2, variants=1)
    products = [{"id": 1, "title": "Valve", "handle": "valve", "variants": [{"id": 7, "price": "1.50"}]}]
    replies = [Reply("Slow down", 429, {"Retry-After": "0"}), Reply.json({"products": products})]
    site.handle("/products.json", lambda _: replies.pop(0) if replies else Reply.json({"products": []}))
    started = time.monotonic()
    assert plan(site.url()).way == "feed"
    assert time.monotonic() - started < 30
