import itertools

import pytest

from sitefacts.pipeline.discovery import candidates
from testkit.pages import CHALLENGE_PAGE
from testkit.web import Reply
from tests.pipeline.discovery.sites import chain, fetched, linking, urlset


def test_links_are_followed_inside_the_scope_and_each_page_is_fetched_once(survey, site, elsewhere):
    site.serve("/robots.txt", "User-agent: *\nDisallow: /docs/private")
    site.serve("/sitemap.xml", urlset("/docs/orphan"))
    links = [
        "a#top",
        "a?utm_source=x",
        "/blog",
        "private",
        "logo.png",
        "mailto:a@b.example",
        "guide.pdf",
        "gone",
    ]
    site.serve("/docs/", linking(*links, elsewhere.url("/docs/x")))
    site.serve("/docs/a", linking("b c", "/docs/", head='<base href="/docs/deep/">'))
    site.serve("/docs/deep/b%20c", linking())
    site.serve("/docs/orphan", linking())
    found = survey("/docs/", crawl=True)
    assert found.paths == ["/docs/", "/docs/a#top", "/docs/deep/b%20c", "/docs/guide.pdf", "/docs/orphan"]
    assert found.report.complete
    assert found.report.left_out == {"out_of_scope": 2, "robots_denied": 1, "not_a_page": 1, "not_found": 1}
    assert set(fetched(site).values()) == {1}
    assert not {"/blog", "/docs/private", "/docs/guide.pdf"} & fetched(site).keys()
    assert not elsewhere.requests


def test_a_crawl_passes_through_pages_that_are_not_included_but_not_through_excluded_ones(survey, site):
    site.serve("/", linking("/category", "/archive"))
    site.serve("/category", linking("/products/a"))
    site.serve("/products/a", linking())
    assert survey(crawl=True, include=["/products/*"], exclude=["/archive"]).paths == ["/products/a"]
    assert "/archive" not in fetched(site)


def test_redirects_are_held_to_the_scope_and_merge_with_their_targets(survey, site, elsewhere):
    site.serve("/s/", linking("old", "new", "moved", "out", "away"))
    for path, target in {
        "old": "new",
        "moved": "here",
        "out": "/admin",
        "away": elsewhere.url("/s/"),
    }.items():
        site.serve(f"/s/{path}", "", 301, {"Location": target})
    site.serve("/s/new", linking())
    site.serve("/s/here", linking())
    found = survey("/s/", crawl=True)
    assert (found.paths, found.report.left_out) == (["/s/", "/s/here", "/s/new"], {"out_of_scope": 2})
    assert (fetched(site)["/s/new"], fetched(site)["/admin"], elsewhere.requests) == (1, 0, [])


def test_depth_and_page_limits_are_reported_only_when_they_cut_something_off(survey, site):
    paths = chain(site, 4)
    assert survey(crawl=True, max_depth=3, max_pages=4).report.complete
    for limit, reason in (({"max_depth": 2}, "depth_limit"), ({"max_pages": 3}, "page_limit")):
        found = survey(crawl=True, **limit)
        assert (found.paths, found.report.reasons) == (paths[:3], (reason,))


def test_calendars_and_changing_parameters_end(survey, site, monkeypatch):
    monkeypatch.setattr(candidates, "MAX_SIBLINGS", 10)
    numbers = itertools.count()
    site.serve("/", linking("/calendar/1", "/list?sid=x", "/about"))
    site.handle("/list", lambda _: Reply(linking(*(f"/list?sid=a{next(numbers)}" for _ in range(3)))))
    site.handle("*", lambda _: Reply(linking(f"/calendar/{next(numbers)}", f"/calendar/{next(numbers)}")))
    found = survey(crawl=True, max_depth=1000)
    assert found.report.reasons == ("trap_limit",)
    assert "/about" in found.paths
    assert len(found.paths) < 30


def test_a_page_that_could_not_be_read_stays_listed_and_makes_the_crawl_incomplete(survey, site):
    site.serve("/", linking("/down", "/wall"))
    site.serve("/down", "", 500)
    site.serve("/wall", CHALLENGE_PAGE)
    found = survey(crawl=True)
    assert (found.paths, found.report.reasons) == (["/", "/down", "/wall"], ("page_failed",))
    assert len(found.report.gaps) == 2


def test_a_start_page_that_is_missing_forbidden_or_made_by_scripts_is_not_a_complete_crawl(survey, site):
    assert not survey(crawl=True).report.complete
    site.serve("/", '<html><body><div id="root"></div><script src="/app.js"></script></body></html>')
    assert "needs_javascript" in survey(crawl=True).report.gaps[0].detail
    site.serve("/robots.txt", "User-agent: *\nDisallow: /")
    assert survey(crawl=True).report.reasons == ("start_failed",)


def test_a_crawl_keeps_the_crawl_delay(survey, site, local_rig):
    times = []
    site.serve("/robots.txt", "User-agent: *\nCrawl-delay: 7")
    site.handle("*", lambda _: times.append(local_rig.clock.time) or Reply(linking("/a", "/b")))
    assert len(survey(crawl=True).paths) == 3
    assert min(later - earlier for earlier, later in itertools.pairwise(times)) > 6.99


def test_only_different_content_under_one_canonical_url_is_marked(survey, site):
    site.serve("/", linking("/a", "/b", "/c", "/c-print"))
    site.serve("/a", linking(text="Valve A"))
    site.serve("/b", linking(text="Valve B", head='<link rel="canonical" href="/a">'))
    for path in ("/c", "/c-print"):
        site.serve(path, linking(text="Valve C", head='<link rel="canonical" href="/c">'))
    rows = list(survey(crawl=True).rows())
    assert len(rows) == 5
    marked = {row["url"]: row["review"] for row in rows if "review" in row}
    assert marked == dict.fromkeys([site.url("/a"), site.url("/b")], "duplicate_canonical")


def test_setting_max_pages_lifts_the_limit_on_pages_of_one_shape(survey, site, monkeypatch):
    monkeypatch.setattr(candidates, "MAX_SIBLINGS", 2)
    chain(site, 6)
    assert not survey(crawl=True).report.complete
    assert survey(crawl=True, max_pages=100).report.complete


@pytest.mark.parametrize("max_pages", [None, 500])
@pytest.mark.parametrize("links", [("a/", "b/"), ("./a/x.html", "b/c/?d=1"), ("ü/", "../a/b/")])
def test_relative_links_on_a_catch_all_server_end_early(survey, site, links, max_pages):
    site.serve("*", linking(*links, "/about"))
    site.serve("/about", linking(text="About us"))
    found = survey(crawl=True, max_pages=max_pages)
    assert found.report.reasons == ("trap_limit",)
    assert found.paths == ["/", "/about"]
    assert fetched(site).total() == 4


def test_a_copy_may_show_its_path_and_the_time(survey, site):
    site.handle("*", lambda seen: Reply(linking("a/", "b/", text=f"{seen.path} at {seen.time}")))
    found = survey(crawl=True)
    assert found.report.reasons == ("trap_limit",)
    assert found.paths == ["/"]


def test_a_catch_all_page_whose_words_change_ends_too(survey, site):
    site.handle("*", lambda _: Reply(linking("a/", "b/", text="x" * len(site.requests))))
    assert survey(crawl=True).report.reasons == ("trap_limit",)
    assert fetched(site).total() < 20


def test_a_menu_of_relative_links_to_real_pages_lists_each_once(survey, site):
    site.handle("*", lambda seen: Reply(linking("shop/a", "shop/b", text=seen.path.rpartition("/")[2])))
    found = survey(crawl=True)
    assert found.paths == ["/", "/shop/a", "/shop/b"]
    assert found.report.reasons == ("trap_limit",)


def test_equal_pages_that_lead_to_trees_of_their_own_are_no_trap(survey, site):
    site.serve("/", linking("guide/", "/v1/", "/v2/"))
    for version in ("", "/v1", "/v2"):
        site.serve(f"{version}/guide/", linking(text=f"Guide {version}"))
    for version in ("/v1", "/v2"):
        site.serve(f"{version}/", linking("guide/", "/v1/", "/v2/"))
    found = survey(crawl=True)
    assert found.report.complete
    assert len(found.paths) == 6
