import gzip
from xml.sax.saxutils import escape

import brotli
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sitefacts.domain.retrieval import MAX_DOCUMENT_BYTES, Response
from sitefacts.fetch import sitemaps
from sitefacts.html.links import locate
from sitefacts.pipeline.discovery.candidates import MAX_NESTING
from testkit.web import Reply
from tests.pipeline.discovery.sites import XML, fetched, index, urlset

A, B = "https://shop.example/a", "https://shop.example/b?x=1&y=2"
PLAIN = urlset(A, escape(B))


def read(body, encoding=None):
    return sitemaps.read_sitemap(Response(A, 200, body.encode() if isinstance(body, str) else body, encoding))


FORMS = {
    "padded": "\ufeff\n <?xml version='1.0'?>" + urlset(f"\n  {A}\n", f" {escape(B)}\t"),
    "bare ampersand": urlset(A, B),
    "cdata": urlset(A, f"<![CDATA[{B}]]>"),
    "utf-16": PLAIN.encode("utf-16"),
    "prefixed": PLAIN.replace("<", "<s:").replace("<s:/", "</s:"),
    "images": PLAIN.replace("</url>", "<image:image><image:loc>/x.png</image:loc></image:image></url>"),
    "text": f"\ufeff{A}\r\n\r\n  {B} \r\n",
    "gzip": gzip.compress(PLAIN.encode()),
    "gzip twice": gzip.compress(gzip.compress(PLAIN.encode())),
    "nested": f"<urlset>{PLAIN}</urlset>",
    "inside an index": f"<sitemapindex>{PLAIN}</sitemapindex>",
    "one after another": f"<?xml version='1.0'?>{urlset(A)}\n<?xml version='1.0'?>{urlset(B)}",
    "after a notice": f"<br /><b>Notice</b>: undefined index<br />\n<?xml version='1.0'?>\n{PLAIN}",
    "after a plain warning": f"Warning: see\nhttps://php.example/\n{PLAIN}",
    "capitals": PLAIN.replace("url", "URL").replace("loc>", "Loc>"),
    "wrongly declared": f"<?xml version='1.0' encoding='utf-16'?>{PLAIN}",
    "rss": f"<rss><channel><link>/</link><item><link>{A}</link></item>"
    f"<item><link>{B}</link></item></channel></rss>",
    "atom": f'<feed><entry><link href="{A}"/><link rel="edit" href="/e"/></entry>'
    f'<entry><link href="{B}"/></entry></feed>',
}


@pytest.mark.parametrize("encoding", [None, "gzip"])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_entries_whatever_the_server_calls_it(form, encoding):
    assert read(FORMS[form], encoding) == sitemaps.Sitemap([A, B])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize(
    "doctype", ['[<!ENTITY e "boom">]', '[<!ENTITY e SYSTEM "other.xml">]', 'SYSTEM "a.dtd"']
)
def test_entities_are_never_expanded(doctype, encoding):
    sitemap = read(f"<!DOCTYPE urlset {doctype}>{urlset(A + '&e;')}".encode(encoding))
    assert (sitemap.pages, sitemap.flaw.reason) == ([], "bad_sitemap")


def test_size_and_count_are_limited(monkeypatch):
    assert read(gzip.compress(b" " * (MAX_DOCUMENT_BYTES + 1), 1)).flaw.reason == "too_large"
    assert read("<urlset>" + "<a>" * 1000).flaw.reason == "bad_sitemap"
    monkeypatch.setattr(sitemaps, "MAX_ENTRIES", 1)
    sitemap = read(PLAIN)
    assert (sitemap.pages, sitemap.flaw.reason) == ([A], "too_large")


@given(st.integers(0, len(PLAIN) - 1))
def test_a_sitemap_cut_anywhere_is_flawed_and_gives_only_whole_entries(length):
    sitemap = read(PLAIN[:length])
    assert sitemap.flaw
    assert sitemap.pages in ([], [A], [A, B])


@given(
    st.lists(st.sampled_from(["http:", "//", "/", "a.b", "@", ":", "9", "[", "?", "#", " ", "é", "..", "\0"]))
)
def test_a_link_is_refused_or_becomes_a_url_that_needs_no_more_care(pieces):
    if located := locate("".join(pieces), A):
        key, url = located
        assert locate(url, B) == (key, url)


def test_nested_indexes_are_followed_and_cycles_end(survey, site):
    site.serve("/robots.txt", "Sitemap: /maps/root.xml")
    site.serve("/maps/root.xml", index("inner.xml", "root.xml", "/list.txt"), headers=XML)
    site.serve("/maps/inner.xml", index("root.xml", "leaf.gz"), headers=XML)
    site.serve("/maps/leaf.gz", gzip.compress(urlset("/a", "../b").encode()))
    site.serve("/list.txt", site.url("/c"))
    found = survey()
    assert (found.paths, found.report.complete) == (["/a", "/b", "/c"], True)
    assert set(fetched(site).values()) == {1}


def test_tracking_merges_and_variants_do_not(survey, site):
    kept = ["/P", "/p", "/p?lang=de", "/p?v=2", "/p?variant=1", "/q?utm_source=feed"]
    site.serve("/sitemap.xml", urlset("/p#top", "/p?gclid=1", *kept, "/q#reviews"))
    assert survey().paths == kept


def test_what_is_left_out_is_counted_once(survey, site):
    site.serve("/robots.txt", "User-agent: *\nDisallow: /shop/cart")
    outside = [
        "/blog/a",
        "/shop/%2e%2e/x",
        "/shop-old/a",
        "/shop/../admin",
        site.url("/shop/../admin2"),
        "http://127.0.0.2/shop/a",
    ]
    others = [
        "/shop/cart",
        "/shop/cart",
        "/shop/p/old",
        "/shop/about",
        "/shop/p/a.jpg",
        "http://u:p@127.0.0.1/",
    ]
    site.serve("/sitemap.xml", urlset("/shop/p/a", *outside, *others))
    found = survey("/shop", include=["/shop/p/*", "cart"], exclude=["*/old$"])
    assert (found.paths, found.report.complete) == (["/shop/p/a"], True)
    reasons = ("robots_denied", "excluded", "not_included", "not_a_page", "invalid_url")
    assert found.report.left_out == {"out_of_scope": 6} | dict.fromkeys(reasons, 1)


def test_a_failed_child_is_retried_and_then_named(survey, site):
    site.serve("/sitemap.xml", index("/good.xml", "/down.xml?key=secret", "/flaky.xml", "/cut.xml"))
    site.serve("/good.xml", urlset("/a"))
    site.serve("/down.xml", "", 500)
    site.serve("/cut.xml", urlset("/c", "/d")[:-30])
    replies = iter([Reply("", 503), Reply(urlset("/b"))])
    site.handle("/flaky.xml", lambda _: next(replies))
    found = survey()
    assert (found.paths, found.report.reasons) == (["/a", "/b", "/c"], ("sitemap_failed",))
    assert [gap.url for gap in found.report.gaps] == [site.url("/cut.xml"), site.url("/down.xml?key=***")]
    assert fetched(site)["/down.xml?key=secret"] == 3


def test_limits_keep_what_was_found(survey, site):
    site.serve("/sitemap.xml", urlset("/a", "/b", "/a#again"))
    assert survey(max_pages=2).report.complete
    found = survey(max_pages=1)
    assert (found.paths, found.report.reasons) == (["/a"], ("page_limit",))
    site.handle("/sitemap.xml", lambda request: Reply(index(f"/sitemap.xml?n={len(site.requests)}")))
    assert survey().report.reasons == ("sitemap_limit",)
    assert fetched(site).total() == MAX_NESTING


@pytest.mark.parametrize("status", [200, 404])
def test_a_site_without_a_sitemap_is_not_called_complete(survey, site, status):
    site.serve("*", "<!doctype html><html><body>Home</body></html>", status)
    assert survey("/docs/").report.reasons == ("no_sitemap",)


def test_a_sitemap_can_be_named_directly(survey, site):
    site.serve("/maps/products.xml", urlset("/p/1"))
    assert survey("/maps/products.xml").paths == ["/p/1"]


def test_only_robots_txt_can_send_discovery_to_another_host(survey, site, elsewhere):
    elsewhere.serve("/cdn.xml", urlset(site.url("/a"), "/theirs"))
    site.serve("/sitemap.xml", index(elsewhere.url("/cdn.xml"), "/moved.xml"))
    site.serve("/moved.xml", "", 302, {"Location": elsewhere.url("/cdn.xml")})
    assert survey().report.reasons == ("sitemap_failed",)
    assert not elsewhere.requests
    site.serve("/robots.txt", f"Sitemap: {elsewhere.url('/cdn.xml')}")
    assert survey().paths == ["/a"]


def test_the_guard_applies(survey, site):
    report = survey(networks=[]).report
    assert report.reasons == ("start_failed",)
    assert "address_forbidden" in report.gaps[0].detail
    assert not site.requests


def test_a_long_pause_ends_the_discovery_and_binds_runs_too(survey, site, local_rig):
    site.serve("/sitemap.xml", index("/a.xml", "/b.xml"))
    site.serve("/a.xml", urlset("/a"))
    site.serve("/b.xml", "", 429, {"Retry-After": "3600"})
    found = survey()
    assert (found.paths, found.report.reasons) == (["/a"], ("host_paused",))
    local_rig.start({"a": site.url("/a")})
    assert local_rig.dispatch() == []


def test_brotli_is_read():
    assert read(brotli.compress(gzip.compress(PLAIN.encode())), "br").pages == [A, B]


@pytest.mark.parametrize(
    ("encoding", "word"), [("Shift_JIS", "弁"), ("windows-1251", "кран"), ("ISO-8859-1", "é")]
)
def test_the_declared_encoding_is_read(encoding, word):
    text = f'<?xml version="1.0" encoding="{encoding}"?>{urlset(A + word)}'
    assert read(text.encode(encoding)) == sitemaps.Sitemap([A + word])


@pytest.mark.parametrize(
    "entry", ["<sitemap><loc>/more</loc></sitemap>", "<url><loc>/sitemap-2.xml</loc></url>"]
)
def test_a_sitemap_among_pages_is_followed(survey, site, entry):
    site.serve("/sitemap.xml", urlset("/a").replace("</urlset>", f"{entry}</urlset>"))
    for path in ("/more", "/sitemap-2.xml"):
        site.serve(path, urlset("/b"))
    found = survey()
    assert found.paths == ["/a", "/b"]
    assert found.report.complete


@pytest.mark.parametrize(
    "part",
    [
        "<page><loc>/b</loc></page>",
        "<loc>/b</loc>",
        "<url>/b</url>",
        "<url><link>/b</link></url>",
        "<url><loc>/b</loc><url><loc>/c</loc></url></url>",
        "/b",
        "<b>Fatal error</b>",
    ],
)
def test_what_is_not_understood_is_not_complete_and_costs_no_other_entry(survey, site, part):
    site.serve("/sitemap.xml", f"<urlset>{part}<url><loc>/a</loc></url></urlset>")
    found = survey()
    assert "/a" in found.paths
    assert found.report.reasons == ("sitemap_failed",)


@pytest.mark.parametrize("body", [f"<urls><url><loc>{A}</loc></url></urls>", f"{A}\nshop.example/b\n"])
def test_a_file_in_an_unknown_form_is_not_taken_for_an_absent_one(body):
    assert read(body).flaw.reason == "bad_sitemap"


def test_an_empty_sitemap_has_no_flaw():
    assert read("<urlset/>\n<!-- cached -->") == sitemaps.Sitemap()
