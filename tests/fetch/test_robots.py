import gzip

import pytest

from sitefacts.domain.retrieval import Response, SourceFault
from sitefacts.fetch.robots import MAX_ROBOTS_BYTES, Robots, robots_text, robots_url

FORBID = b"User-agent: *\r\nDisallow: /private\r\n"


def text_of(body, status=200, **fields):
    return robots_text(Response("https://shop.test/robots.txt", status, body, **fields))


def test_each_origin_has_one_file():
    assert robots_url("https://Shop.test:443/a/b?c=d#e") == "https://shop.test/robots.txt"
    assert robots_url("http://[::1]:8080/a") == "http://[::1]:8080/robots.txt"


@pytest.mark.parametrize("status", [401, 403, 404, 410])
def test_no_file_means_no_rules(status):
    assert text_of(FORBID, status) == ""


@pytest.mark.parametrize("status", [429, 500, 503])
def test_a_server_in_trouble_forbids_all_for_now(status):
    with pytest.raises(SourceFault, match="robots_unavailable") as caught:
        text_of(b"", status)
    assert caught.value.transient
    assert caught.value.blames_host


def test_a_byte_order_mark_and_stray_bytes_hide_no_rule():
    text = text_of(gzip.compress(b"\xef\xbb\xbf" + FORBID + b"# caf\xe9"), content_encoding="gzip")
    assert not Robots(text).allows("https://shop.test/private/a")


def test_a_huge_file_is_cut_between_rules():
    head = FORBID.ljust(MAX_ROBOTS_BYTES - len(b"\nDisallow: /p"), b"#")
    robots = Robots(text_of(head + b"\nDisallow: /past-the-limit\n"))
    assert not robots.allows("https://shop.test/private")
    assert robots.allows("https://shop.test/page")


def test_our_own_group_wins_and_the_longest_rule_in_it():
    robots = Robots(
        "User-agent: *\nDisallow: /\n\nUser-agent: SiteFacts\nCrawl-delay: 2.5\n"
        "Disallow: /*?sort=\nDisallow: /docs\nAllow: /docs/*.pdf$\nSitemap: https://shop.test/map.xml"
    )
    paths = ["/p", "/p?sort=up", "/docs/a", "/docs/a.pdf"]
    assert [robots.allows(f"https://shop.test{path}") for path in paths] == [True, False, False, True]
    assert (robots.crawl_delay, robots.sitemaps) == (2.5, ["https://shop.test/map.xml"])


@pytest.mark.parametrize("delay", ["inf", "nan", "-1", "soon"])
def test_a_senseless_delay_is_none(delay):
    assert Robots(f"User-agent: *\nCrawl-delay: {delay}").crawl_delay is None


@pytest.mark.parametrize("agent", ["Site", "s", "sitefacts-images", "sitefactsbot", "0.1", "*bot", ""])
def test_another_crawlers_group_is_not_ours(agent):
    robots = Robots(f"User-agent: {agent}\nAllow: /\nCrawl-delay: 9\n\nUser-agent: *\nDisallow: /")
    assert not robots.allows("https://shop.test/p")
    assert robots.crawl_delay is None


@pytest.mark.parametrize(
    "line",
    ["User-agent: sitefacts/1.0", "user-agent:SiteFacts (+https://a.test)", " User agent sitefacts/9 # us"],
)
def test_our_group_may_name_any_version(line):
    assert not Robots(f"User-agent: *\nAllow: /\n\n{line}\nDisallow: /").allows("https://shop.test/p")


def test_all_our_groups_are_combined():
    robots = Robots(
        "User-agent: sitefacts\nDisallow: /a\n\nUser-agent: x\nUser-agent: sitefacts/2\nDisallow: /b"
    )
    assert not robots.allows("https://shop.test/a")
    assert not robots.allows("https://shop.test/b")
    assert robots.allows("https://shop.test/c")


@pytest.mark.parametrize("path", ["/x/../private", "/./private", "/../private/a", "/x/%2e%2E/private"])
def test_dot_segments_lead_past_no_rule(path):
    assert not Robots(FORBID.decode()).allows(f"https://shop.test{path}")


@pytest.mark.parametrize("path", ["/private/../open", "/open?next=/../private", "/.well-known/private"])
def test_a_path_is_judged_as_it_is_sent(path):
    assert Robots(FORBID.decode()).allows(f"https://shop.test{path}")


def test_the_file_comes_from_the_domain_that_is_fetched():
    assert robots_url("https://straße.example/a") == "https://xn--strae-oqa.example/robots.txt"
