"""A site's robots.txt and headers, when a provider fetches its pages."""

import pytest

from sitefacts.domain.clock import MINUTE
from testkit.nstproxy import FakeNstproxy
from testkit.pages import CHALLENGE_PAGE, product_page
from testkit.web import Reply
from tests.pipeline.paid.paying import SHELL

RULES = "User-agent: *\nDisallow: /p/0\n"
WAYS = {
    "via": ({"via": "context-dev"}, None),
    "batch": ({"via": "context-dev"}, 2),
    "fallback": ({"fallback": "context-dev"}, None),
}


def shop(paid, site, way="via", **table):
    """Three pages that need scripts, and that the service has."""
    dataset, batch_from = WAYS[way]
    paid.service.finish_after_polls = 1
    paid.configure(dataset | {"sites": {site.host: table}}, batch_from=batch_from)
    sources = {f"p{number}": site.url(f"/p/{number}") for number in range(3)}
    for number, url in enumerate(sources.values()):
        site.serve(f"/p/{number}", SHELL)
        paid.service.page(url, product_page(sku=f"V-{number}"))
    return sources


def was_sent(service, text):
    return any(text.encode() in request.body for request in service.requests)


@pytest.mark.parametrize("way", WAYS)
def test_a_forbidden_page_is_not_bought(paid_anywhere, site, way):
    paid = paid_anywhere
    site.serve("/robots.txt", RULES)
    assert paid.rig.run(shop(paid, site, way)) == {"changed": 2, "failed": 1}
    assert paid.rig.record("p0")["reason"] == "robots_denied"
    assert not was_sent(paid.service, "/p/0")
    assert len(paid.service.batches) == (way == "batch")
    assert [request.path for request in site.requests].count("/robots.txt") == 1


def test_nstproxy_obeys_robots_txt_and_is_not_trusted_for_another(paid, site, elsewhere):
    site.serve("/robots.txt", RULES)
    table = {"headers": {"X-Key": "hunter2"}, "send_headers_to": ["context-dev"]}
    with FakeNstproxy() as service:
        paid.rig.secrets.update(service.environment)
        paid.configure({"via": "nstproxy"})
        paid.rig.run({"a": site.url("/p/0")})
        paid.configure({"via": "nstproxy", "sites": {site.host: table}})
        paid.rig.run({"b": site.url("/p/1")})
    assert [paid.rig.record(name)["reason"] for name in "ab"] == ["robots_denied", "headers_withheld"]
    assert not service.requests


@pytest.mark.parametrize("way", ["via", "batch"])
@pytest.mark.parametrize("status", [401, 403, 429])
def test_a_site_that_refuses_us_its_robots_txt_is_open_to_a_provider(paid, site, way, status):
    site.serve("/robots.txt", CHALLENGE_PAGE, status, {"Retry-After": "3600"})
    started = paid.clock.now()
    assert paid.rig.run(shop(paid, site, way)) == {"changed": 3}
    assert paid.clock.now() - started < 30 * MINUTE
    assert paid.service.spent == 3


@pytest.mark.parametrize("way", ["via", "batch"])
def test_nothing_is_bought_while_robots_txt_answers_5xx(paid, site, way):
    site.serve("/robots.txt", "Oops", 503)
    paid.rig.run(shop(paid, site, way))
    assert paid.rig.record("p1")["reason"] == "robots_unavailable"
    assert not paid.service.requests


@pytest.mark.parametrize("way", ["via", "batch"])
@pytest.mark.parametrize("text", [RULES, f"<html><head></head><body><pre>{RULES}</pre></body></html>"])
def test_a_robots_txt_that_gives_us_no_answer_is_bought_once(paid, site, way, text):
    site.handle("/robots.txt", lambda _: Reply(raw=[]))
    paid.service.page(site.url("/robots.txt"), text)
    sources = shop(paid, site, way, requests_per_second=0.1)
    assert paid.rig.run(sources) == {"changed": 2, "failed": 1}
    assert not was_sent(paid.service, "/p/0")
    assert paid.counted(sources) == paid.service.spent == 3


def test_a_site_with_a_crawl_delay_goes_into_no_batch(paid, site):
    site.serve("/robots.txt", "User-agent: *\nCrawl-delay: 50\n")
    started = paid.clock.now()
    assert paid.rig.run(shop(paid, site, "batch")) == {"changed": 3}
    assert not paid.service.batches
    assert paid.clock.now() - started > 2 * MINUTE


@pytest.mark.parametrize("way", ["via", "batch"])
def test_the_providers_redirects_pass_the_rules_of_our_own(paid, site, elsewhere, way):
    site.serve("/robots.txt", "User-agent: *\nDisallow: /private\n")
    sources = shop(paid, site, way, headers={"Accept-Language": "de-CH"})
    paid.service.pages[sources["p0"]].final_url = site.url("/private")
    paid.service.pages[sources["p1"]].final_url = elsewhere.url("/p/1")
    paid.rig.run(sources)
    assert [paid.rig.record(name)["reason"] for name in sources] == ["robots_denied", "headers_dropped", None]


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(
    "headers", [{"Authorization": "Bearer hunter2"}, {"X-Tenant": "hunter2"}, {"User-Agent": "${TOKEN}"}]
)
def test_a_credential_goes_to_a_provider_only_where_the_site_says_so(paid, site, way, headers):
    paid.rig.secrets["TOKEN"] = "hunter2"
    assert paid.rig.run(shop(paid, site, way, headers=headers)) == {"failed": 3}
    assert paid.rig.record("p0")["reason"] == "headers_withheld"
    assert 'send_headers_to = ["context-dev"]' in paid.rig.attempts("p0")[0].detail
    assert not paid.service.requests
    shop(paid, site, way, headers=headers, send_headers_to=["context-dev"])
    assert paid.rig.run(refresh=True) == {"changed": 3}
    assert was_sent(paid.service, "hunter2")


def test_a_language_needs_no_leave_and_rules_out_a_cached_page(paid, site):
    sources = shop(paid, site)
    table = {"via": "context-dev", "headers": {"Accept-Language": "de-CH"}}
    paid.configure({"sites": {site.host: table}}, max_age_seconds=3600)
    assert paid.rig.run(sources) == {"changed": 3}
    order = paid.calls()[0].json()
    assert order["sharedParams"]["headers"] == {"Accept-Language": "de-CH"}
    assert order["maxAgeMs"] == 0


def test_an_order_that_waits_is_not_sent_a_credential_that_was_taken_back(paid, site):
    headers, paid.service.batch_limit = {"X-Key": "hunter2"}, 0
    paid.rig.start(shop(paid, site, "batch", headers=headers, send_headers_to=["context-dev"]))
    paid.service.requests.clear()
    shop(paid, site, "batch", headers=headers)
    paid.rig.drain(patience=10 * MINUTE)
    assert not was_sent(paid.service, "hunter2")
    assert paid.rig.record("p0")["reason"] == "headers_withheld"
