import pytest

from sitefacts.browser import render
from sitefacts.browser.orders import Order
from sitefacts.domain.retrieval import Request
from sitefacts.domain.specs import Spec
from sitefacts.pipeline.core.datasets import saved_settings
from sitefacts.pipeline.core.polite_fetch import Visit
from sitefacts.pipeline.core.rendering import BrowserFetcher
from testkit.script_shop import document
from testkit.web import Reply

pytestmark = pytest.mark.extras


def rendered(browsing, url, **order):
    rig = browsing.rig
    settings = saved_settings(rig.store, rig.name)
    with Visit(rig.store, rig.worker.session, settings, "test", rig.clock.now()) as visit:
        return BrowserFetcher(rig.name).render(Order(Request(url, 30), **order), visit)


def cards(page):
    return page.response.body.count(b'href="/shell/')


def test_a_list_is_loaded_to_its_end(browsing, shop):
    page = rendered(browsing, shop.url("/more"), expand=True)
    assert cards(page) == 60
    assert not page.is_cut


def test_a_list_is_cut_at_the_bound(browsing, shop, monkeypatch):
    monkeypatch.setattr(render, "MOST_EXPANSIONS", 2)
    assert rendered(browsing, shop.url("/scroll?of=9999"), expand=True).is_cut


def test_a_list_whose_rest_fails_to_load_is_cut(browsing, shop):
    shop.serve("/api/products?of=60&from=24", "", 500)
    page = rendered(browsing, shop.url("/more"), expand=True)
    assert cards(page) == 24
    assert page.is_cut


def read_list(rig, url):
    rig.run([Spec("elbows", url, many=True)], refresh=True)
    return [row.value for row in rig.store.sources(rig.name).scan() if row.value.spec.listed_by]


@pytest.mark.parametrize("kind", ["scroll", "served"])
def test_a_run_gets_every_item_of_a_list_that_loads_more(browsing, shop, kind):
    items = read_list(browsing.rig, shop.url(f"/{kind}?of=30"))
    assert [item.status for item in items] == ["fresh"] * 30
    assert browsing.rig.source("elbows").reason is None
    assert browsing.rig.record(items[0].spec.id)["provenance"]["provider"] == {"name": "browser"}


def test_no_item_is_gone_from_a_list_that_was_cut(browsing, shop):
    read_list(browsing.rig, shop.url("/served?of=30"))
    shop.serve("/api/products?of=30&from=24", "", 500)
    items = read_list(browsing.rig, shop.url("/served?of=30"))
    assert browsing.rig.source("elbows").reason == "list_incomplete"
    assert [item.gone_since for item in items] == [None] * 30


def test_a_form_is_sent_and_its_cookies_can_be_given_to_another_render(browsing, shop):
    form = "<form method=post action=/in><input name=user><input type=hidden name=token value=t><button>Go"
    shop.serve("/login", document(form))
    shop.serve("/in", "", 303, {"Set-Cookie": "session=1; HttpOnly", "Location": "/who"})
    shop.handle("/who", lambda request: Reply(f"<p>$1.00 for {request.headers['Cookie']}"))
    signed_in = rendered(browsing, shop.url("/login"), form={"user": "buyer"})
    assert next(request.body for request in shop.requests if request.path == "/in") == b"user=buyer&token=t"
    assert b"for None" in rendered(browsing, shop.url("/who")).response.body
    assert b"for session=1" in rendered(browsing, shop.url("/who"), cookies=signed_in.cookies).response.body
