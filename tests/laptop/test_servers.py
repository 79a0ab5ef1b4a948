"""Pages that are cut short, and names that lead inside, through whole runs and discoveries."""

import tempfile
from dataclasses import replace

import pytest

from sitefacts.domain.errors import MissingExtra, StoreError
from sitefacts.fetch.truncation import lacks_its_end
from sitefacts.pipeline.core.polite_fetch import FetchSession
from sitefacts.pipeline.discovery import explorer
from sitefacts.pipeline.discovery.survey import discover
from sitefacts.pipeline.worker import work
from sitefacts.settings.dataset import Settings
from sitefacts.settings.scope import Scope
from testkit.pages import product_page
from testkit.web import Reply, Site
from tests.pipeline.discovery.sites import XML, Surveyor, linking, urlset

OPEN = {"allow_networks": ["127.0.0.1/32"]}


def unframed(page):
    return lambda _: Reply(raw=[b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n", page.encode()])


def test_a_page_cut_anywhere_before_its_end_tags_is_told():
    page = product_page(extra="<script>write('</body></html>')</script>").encode()
    assert all(lacks_its_end(page[:at]) for at in range(page.index(b"<head>"), page.rindex(b"</body>")))


@pytest.mark.parametrize(
    ("body", "cut"),
    [
        (b"<HTML><BODY>Hello</BODY></HTML>\n<!-- cached --><script>count()</script>", False),
        (b"<h1>A fragment</h1><p>has no end tags", False),
        (b"User-agent: *\nDisallow: /a<b", False),
        (b"%PDF-1.7\nobjects\n%%EOF\n", False),
        (b"%PDF-1.7\nobjec", True),
    ],
)
def test_only_what_was_begun_must_be_finished(body, cut):
    assert lacks_its_end(body) == cut


def test_a_page_that_ends_with_its_connection_is_accepted_only_when_whole(local_rig, site):
    site.handle("/whole", unframed(product_page()))
    site.handle("/cut", unframed(product_page().partition("<p>SKU")[0]))
    assert local_rig.run({name: site.url(f"/{name}") for name in ("whole", "cut")})["changed"] == 1
    assert local_rig.record("cut")["reason"] == "truncated_body"


@pytest.mark.parametrize("ending", ['<p class="no', "<script>var stock = {"])
def test_half_a_page_under_a_length_of_its_own_leaves_the_record_standing(local_rig, site, ending):
    site.serve("/p", product_page("89.00"))
    local_rig.run({"a": site.url("/p")})
    site.serve("/p", product_page("88.00").partition("</main>")[0] + ending)
    assert local_rig.run(refresh=True) == {"failed": 1}
    record = local_rig.record("a")
    assert (record["reason"], record["data"]["price"]) == ("truncated_body", "89.00")


def test_a_page_cut_between_two_tags_is_held(local_rig, site):
    site.serve("/p", product_page("89.00"))
    local_rig.run({"a": site.url("/p")})
    site.serve("/p", product_page("120.00").partition("<p>SKU")[0])
    assert local_rig.run(refresh=True) == {"review": 1}
    assert local_rig.record("a")["reason"] == "truncated_body"
    assert local_rig.record("a")["data"]["price"] == "89.00"


def test_a_site_that_stops_writing_its_end_tags_is_asked_about_once(desk, site):
    desk.settings()
    desk.manifest({"a": site.url("/p")})
    site.serve("/p", product_page("89.00"))
    desk.type("run sources.json")
    site.serve("/p", product_page("88.00").partition("</body>")[0])
    desk.type("run --refresh", status=3)
    desk.type("review accept a")
    site.serve("/p", product_page("87.00").partition("</body>")[0])
    desk.type("run --refresh")
    assert desk.json("export")[0]["data"]["price"] == "87.00"


def test_no_room_for_a_large_body_is_not_blamed_on_its_source(local_rig, site, monkeypatch, tmp_path):
    site.serve("/p", product_page(extra=" " * 2**20))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    with pytest.raises(StoreError, match="TMPDIR"):
        local_rig.run({"a": site.url("/p")})
    assert local_rig.attempts("a") == []


def test_a_missing_extra_is_not_blamed_on_the_source(local_rig, site, monkeypatch):
    def read(*_):
        raise MissingExtra("documents")

    site.serve("/p", product_page())
    monkeypatch.setattr(work, "read", read)
    with pytest.raises(MissingExtra):
        local_rig.run({"a": site.url("/p")})
    assert local_rig.attempts("a") == []


@pytest.fixture
def inner(site):
    """A server outside the allowed network, on the same port, which no request may reach."""
    with Site("127.0.0.2", port=site.port) as inner:
        inner.serve("*", product_page())
        yield inner
        assert inner.requests == []


def resolver():
    answers = {
        "shop.example": iter([["127.0.0.1"]] * 99),
        "both.example": iter([["127.0.0.1", "127.0.0.2"]] * 99),
        "mapped.example": iter([["::ffff:127.0.0.2"]] * 99),
        "turncoat.example": iter([["127.0.0.1"]]),
    }
    return lambda host, port: next(answers.get(host, iter(())), ["127.0.0.2"])


INSIDE = [
    "inner.example",
    "both.example",
    "mapped.example",
    "127.0.0.2",
    "2130706434",
    "0x7f.2",
    "[::ffff:127.0.0.2]",
    "user:secret@shop.example",
]


def test_no_spelling_and_no_redirect_takes_a_run_inside(local_rig, site, inner):
    local_rig.configure(fetch=OPEN)
    local_rig.worker = replace(local_rig.worker, session=FetchSession(resolver()))
    # The name is looked up again after robots.txt, whose connection closes.
    site.handle("/robots.txt", unframed(""))
    site.serve("/p", product_page())
    urls = {host: f"http://{host}:{site.port}/p" for host in [*INSIDE, "turncoat.example", "shop.example"]}
    for number, host in enumerate(INSIDE):
        site.serve(f"/{number}", "", 302, {"Location": urls[host]})
        urls[f"via {host}"] = f"http://shop.example:{site.port}/{number}"
    assert local_rig.run(urls) == {"changed": 1, "failed": len(urls) - 1}
    assert {local_rig.record(name)["reason"] for name in urls} == {None, "address_forbidden"}


@pytest.mark.parametrize("crawl", [False, True])
def test_no_sitemap_and_no_link_takes_a_discovery_inside(local_rig, site, inner, monkeypatch, crawl):
    monkeypatch.setattr(explorer, "FetchSession", lambda: FetchSession(resolver()))
    home, inside = f"http://shop.example:{site.port}", [f"http://{host}:{site.port}/x" for host in INSIDE]
    site.serve("/robots.txt", "".join(f"Sitemap: {url}\n" for url in [*inside, f"{home}/sitemap.xml"]))
    site.serve("/sitemap.xml", urlset(f"{home}/p", *inside), headers=XML)
    site.serve("/", linking("/p", "/away", *inside))
    site.serve("/away", "", 302, {"Location": inside[0]})
    site.serve("/p", product_page())
    settings, scope = Settings.model_validate({"fetch": OPEN}), Scope(url=f"{home}/", crawl=crawl)
    listed = {row["url"] for row in discover(Surveyor(local_rig, site), settings, scope).rows()}
    assert f"{home}/p" in listed
    assert not listed & set(inside)
