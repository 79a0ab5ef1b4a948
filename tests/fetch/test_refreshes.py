import gzip
import itertools
from contextlib import nullcontext

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sitefacts.domain.retrieval import Request, Response, SourceFault
from sitefacts.fetch import refreshes
from sitefacts.fetch.direct import MAX_REDIRECTS
from testkit.pages import product_page
from testkit.web import Reply


def meta(content):
    return f'<meta http-equiv="refresh" content="{content}">'


def moved(content):
    return f"<html><head><title>Redirecting…</title>{meta(content)}</head><body>Redirecting…</body></html>"


NOSCRIPT = f"<noscript>{meta('0; url=/new')}</noscript>"
REDIRECTS = {
    "at once": Reply(moved("0; url=/new")),
    "soon": Reply(moved("5.5,URL = 'new'")),
    "no keyword": Reply(moved("0 /new")),
    "capitals": Reply("<META CONTENT=0;URL=/new HTTP-EQUIV=Refresh>"),
    "base": Reply('<base href="/a/b/">' + meta("0; url=../../new")),
    "gzip": Reply(gzip.compress(moved("0; url=/new").encode()), headers={"Content-Encoding": "gzip"}),
    "header": Reply("Redirecting…", headers={"Refresh": "0; url=/new"}),
    "noscript alone": Reply(NOSCRIPT),
    "noscript beside a script": Reply(f"{NOSCRIPT}<script>location = '/new'</script><p>Redirecting…"),
}
PAGES = {
    "reload": Reply(moved("5")),
    "reload by name": Reply(moved("0; url=/old#top")),
    "reload by header": Reply("page", headers={"Refresh": "3"}),
    "long timer": Reply(moved("900; url=/new")),
    "long header": Reply("page", headers={"Refresh": "900; url=/new"}),
    "noscript with content": Reply(product_page(extra=NOSCRIPT)),
    "noscript with little content": Reply(f"{NOSCRIPT}<h1>Stool</h1>£25"),
    "noscript in an application": Reply(f'{NOSCRIPT}<div id="root"></div><script src="/app.js"></script>'),
    "comment": Reply(f"<!-- {meta('0; url=/new')} -->page"),
    "script": Reply(f"<script>old && document.write('{meta('0; url=/new')}')</script>page"),
    "template": Reply(f"<template>{meta('0; url=/new')}</template>page"),
    "an app's link": Reply(moved("0; url=shop://new")),
    "plain text": Reply(moved("0; url=/new"), headers={"Content-Type": "text/plain"}),
    "not found": Reply(moved("0; url=/new"), 404),
}


@pytest.mark.parametrize("form", REDIRECTS)
def test_a_refresh_that_leads_elsewhere_is_a_redirect(site, fetcher, form):
    site.handle("/old", lambda _: REDIRECTS[form])
    site.serve("/new", "stool")
    response = fetcher.fetch(Request(site.url("/old")))
    assert response.url == site.url("/new")
    assert response.body == b"stool"


@pytest.mark.parametrize("form", PAGES)
def test_any_other_refresh_leaves_the_page_as_it_is(site, fetcher, form):
    site.handle("/old", lambda _: PAGES[form])
    fetcher.fetch(Request(site.url("/old")))
    assert [seen.path for seen in site.requests] == ["/old"]


def test_it_asks_for_a_permit_and_carries_no_header_to_another_origin(site, elsewhere, fetcher):
    site.serve("/old", moved(f"0; url={elsewhere.url('/new')}"))
    asked = []
    request = Request(site.url("/old"), headers={"X-Key": "k"})
    response = fetcher.fetch(request, permit=lambda url: nullcontext(asked.append(url)))
    assert asked == [site.url("/old"), elsewhere.url("/new")]
    assert "X-Key" not in elsewhere.requests[0].headers
    assert response.without_headers


def test_it_carries_the_pages_cookie(site, fetcher):
    site.serve("/old", moved("0; url=/new"), headers={"Set-Cookie": "session=1"})
    fetcher.fetch(Request(site.url("/old")))
    assert site.requests[1].headers["Cookie"] == "session=1"


def test_it_passes_the_guard(site, fetcher):
    site.serve("/old", moved(f"0; url=http://127.0.0.2:{site.port}/"))
    with pytest.raises(SourceFault, match="address_forbidden"):
        fetcher.fetch(Request(site.url("/old")))


def test_loops_and_endless_chains_end(site, fetcher):
    numbers = itertools.count()
    site.handle("*", lambda _: Reply(moved(f"0; url=/{next(numbers)}")))
    with pytest.raises(SourceFault, match="redirect_loop"):
        fetcher.fetch(Request(site.url("/old")))
    assert len(site.requests) == MAX_REDIRECTS + 1
    site.serve("/a", moved("0; url=/b"))
    site.serve("/b", "", 302, {"Location": "/a"})
    with pytest.raises(SourceFault, match="redirect_loop"):
        fetcher.fetch(Request(site.url("/a")))


def test_a_page_that_reloads_with_a_new_query_each_time_is_read(site, fetcher):
    site.handle("/live", lambda _: Reply(moved(f"5; url=/live?t={len(site.requests)}")))
    assert fetcher.fetch(Request(site.url("/live"))).status == 200
    assert len(site.requests) == 2


def test_robots_txt_is_not_moved_by_a_catch_all_page(site, fetcher):
    site.serve("*", moved("0; url=/home"))
    assert fetcher.fetch(Request(site.url("/robots.txt"))).url == site.url("/robots.txt")


def test_an_ordinary_page_is_not_parsed(site, fetcher, monkeypatch):
    monkeypatch.delattr(refreshes, "Page")
    site.serve("/p", product_page(extra="A refreshing drink"))
    assert fetcher.fetch(Request(site.url("/p"))).status == 200


@given(st.lists(st.sampled_from(["0", "9" * 400, ".", ";", " ", "url=", "'", "//", "[", "http:", "é", "a"])))
def test_any_instruction_gives_a_web_address_or_nothing(pieces):
    text = "".join(pieces)
    refresh = refreshes.refresh_of(Response("https://shop.test/", 200, meta(text).encode()), text)
    assert refresh is None or refresh.link.startswith(("https://", "http://"))


def test_a_run_reads_the_page_behind_a_refresh_if_robots_txt_allows(local_rig, site):
    site.serve("/robots.txt", "User-agent: *\nDisallow: /private")
    site.serve("/old/stool", moved("0; url=/stool"))
    site.serve("/stool", product_page("25.00"))
    site.serve("/b", moved("0; url=/private"))
    local_rig.run({"a": site.url("/old/stool"), "b": site.url("/b")})
    assert local_rig.record("a")["data"]["price"] == "25.00"
    assert local_rig.attempts("b")[-1].reason == "robots_denied"
