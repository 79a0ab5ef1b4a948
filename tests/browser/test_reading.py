import json

import pytest

from sitefacts.browser import ledger
from sitefacts.pipeline.core.datasets import saved_settings
from sitefacts.pipeline.worker.replay import Replay
from testkit.pages import CHALLENGE_PAGE
from testkit.pages import product_page as plain_page
from testkit.script_shop import KINDS, STALE_PRICE, document, list_page, price_of, product_page
from testkit.web import Reply

pytestmark = pytest.mark.extras


def paths(site):
    return [request.path for request in site.requests]


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_page_is_read_as_a_visitor_sees_it(browsing, shop, kind):
    record = browsing.read(shop.url(f"/{kind}/7"))
    assert record["status"] == "fresh"
    assert record["data"]["price"] == price_of(7)
    assert record["provenance"]["provider"] == {"name": "browser"}


def test_a_closed_shadow_root_and_a_countdown_do_not_stand_in_the_way(browsing, shop):
    script = """
        root.innerHTML = "<main><h1>Tap</h1><x-price></x-price><button>Add to cart</button><i></i></main>";
        document.querySelector("x-price").attachShadow({mode: "closed"}).innerHTML = "<b>$12.50</b>";
        setInterval(() => document.querySelector("i").textContent = Date.now() % 2 ? "tick" : "tock", 20);
    """
    shop.serve("/tap", document('<div id="root"></div>', script))
    assert browsing.read(shop.url("/tap"))["data"]["price"] == "12.50"


def test_a_stored_page_is_replayed_without_a_browser(browsing, shop, monkeypatch):
    rig = browsing.rig
    browsing.read(shop.url("/struck/7"))
    monkeypatch.setenv("SITEFACTS_BROWSER", "none")
    browsing.configure(dataset={"currency": "CAD"})
    list(Replay(rig.store, rig.name, saved_settings(rig.store, rig.name)).over())
    record = rig.record("a")
    assert record["data"]["currency"] == "CAD"
    assert record["data"]["price"] == price_of(7)
    assert record["provenance"]["provider"] == {"name": "browser"}


@pytest.mark.parametrize("address", ["/api/price", "/x"])
def test_a_stale_price_behind_a_slow_request_is_waited_out(browsing, shop, address):
    shop.handle(address, shop.slow(ledger.GRACE_SECONDS + 0.7, shop.product(7)))
    shop.serve("/elbow", product_page("stale", 7, data=address))
    assert browsing.read(shop.url("/elbow"))["data"]["price"] == price_of(7)


@pytest.mark.parametrize("trouble", ["hangs", "fails", "is_missing", "robots", "private", "other_site"])
def test_a_stale_price_whose_data_does_not_come_is_held(browsing, shop, trouble):
    browsing.configure(timeout_seconds=4 if trouble == "hangs" else 30)
    elsewhere = {"private": f"http://private.test:{shop.port}/price", "other_site": "http://gone.test/api/7"}
    replies = {"hangs": shop.slow(3600, Reply()), "fails": lambda _: Reply("", 500)}
    if trouble in replies:
        shop.handle("/x", replies[trouble])
    if trouble == "robots":
        shop.serve("/robots.txt", "User-agent: sitefacts\nDisallow: /x")
    shop.serve("/elbow", product_page("stale", 7, data=elsewhere.get(trouble, "/x")))
    record = browsing.read(shop.url("/elbow"))
    assert record["reason"] == "data_missing"
    assert record["data"] is None
    assert browsing.rig.store.held("default").value("a").best.data["price"] == STALE_PRICE
    assert trouble != "robots" or "/x" not in paths(shop)


def test_a_passing_failure_of_the_data_is_tried_again(browsing, shop):
    browsing.configure(attempts=2)
    replies = [Reply("", 502), shop.product(7)]
    shop.handle("/api/products/7", lambda _: replies.pop(0))
    assert browsing.read(shop.url("/shell/7"))["data"]["price"] == price_of(7)
    assert [attempt.reason for attempt in browsing.rig.attempts("a")] == ["data_missing", None]


def test_neither_an_unchanged_shell_nor_a_cache_keeps_an_old_price_fresh(browsing, shop):
    def shell(request):
        status = 304 if request.headers["If-None-Match"] else 200
        return Reply(product_page("shell", 7), status, {"ETag": '"same"'})

    def data(_):
        return Reply(shop.product(7).body, headers={"Cache-Control": "max-age=3600"})

    shop.handle("/shell/7", shell)
    shop.handle("/api/products/7", data)
    browsing.read(shop.url("/shell/7"))
    shop.prices[7] = "26.50"
    assert browsing.read(shop.url("/shell/7"))["data"]["price"] == "26.50"
    shop.serve("/api/products/7", "", 500)
    assert browsing.read(shop.url("/shell/7"))["status"] == "stale"


def test_a_page_that_stays_empty_is_rendered_once(browsing, shop):
    shop.serve("/empty", document('<div id="root"></div>', "let nothing"))
    assert browsing.read(shop.url("/empty"))["reason"] == "retrieval_empty"
    assert paths(shop).count("/empty") == 2


def test_with_via_a_price_in_the_html_gives_way_to_the_one_that_scripts_show(browsing, shop):
    browsing.configure(via="browser")
    html = "<main><h1>Tap</h1><p id=p class=price>$99.00</p><button>Add to cart</button></main>"
    shop.serve("/tap", document(html, 'setTimeout(() => p.textContent = "$79.00", 500)'))
    assert browsing.read(shop.url("/tap"))["data"]["price"] == "79.00"
    assert paths(shop).count("/tap") == 1


def test_with_via_statuses_files_and_bot_checks_are_as_in_a_plain_fetch(browsing, shop):
    browsing.configure(via="browser")
    shop.serve("/check", CHALLENGE_PAGE + '<script>fetch("/solved")</script>')
    shop.serve("/old/7", "", 302, {"Location": "/shell/7"})
    shop.serve("/file", json.dumps({}), headers={"Content-Type": "application/zip"})
    assert browsing.read(shop.url("/nothing"), "a")["reason"] == "not_found"
    assert browsing.read(shop.url("/file"), "b")["reason"] == "unsupported_content"
    assert browsing.read(shop.url("/old/7"), "c")["provenance"]["final_url"] == shop.url("/shell/7")
    assert browsing.read(shop.url("/check"), "d")["reason"] == "challenge_page"
    assert "/solved" not in paths(shop)


def test_a_script_that_redirects_is_followed(browsing, shop):
    shop.serve("/old", document('<div id="root"></div>', 'setTimeout(() => location = "/shell/7", 50)'))
    assert browsing.read(shop.url("/old"))["data"]["price"] == price_of(7)


def test_a_plain_page_that_contradicts_its_rendered_record_is_rendered_again(browsing, shop):
    browsing.read(shop.url("/shell/7"))
    shop.serve("/shell/7", plain_page("30.00") + "<script>location = '/shadow/7'</script>")
    assert browsing.read(shop.url("/shell/7"))["data"]["price"] == price_of(7)


def test_a_product_without_a_price_is_rendered_and_then_not_sent_to_a_browser_again(browsing, shop):
    html = (
        "<main><h1>Brass tap</h1><p>SKU: T-1</p><p class=price id=p></p><button>Add to cart</button></main>"
    )
    shop.serve("/late", document(html, 'fetch("/api/products/7").then(() => p.textContent = "$27.95")'))
    shop.serve("/never", document(html, 'fetch("/api/products/7")'))
    assert browsing.read(shop.url("/late"), "a")["data"]["price"] == "27.95"
    assert browsing.read(shop.url("/never"), "b")["reason"] not in (None, "needs_javascript")


def test_extract_renders(desk, chromium, shop):
    desk.settings()
    assert desk.json(f"extract {shop.url('/shadow/7')}")[0]["data"]["price"] == price_of(7)


def test_a_crawl_follows_the_links_of_a_rendered_list_to_its_end(desk, chromium, shop):
    desk.settings()
    for number in range(1, 31):
        shop.serve(f"/shell/{number}", plain_page(name=f"Tap {number}"))
    shop.handle("/", lambda _: Reply(list_page(30, scrolls=True)))
    found = desk.type(f"discover {shop.url('/')} --crawl").stdout
    assert found.count("/shell/") == 30
