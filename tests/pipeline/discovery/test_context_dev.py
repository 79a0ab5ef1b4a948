import pytest

from sitefacts.domain.urls import derived_id
from sitefacts.pipeline.core.datasets import saved_settings
from sitefacts.pipeline.core.throttle import try_providers_again
from sitefacts.pipeline.discovery.coverage import last_discovery
from sitefacts.pipeline.discovery.survey import discover
from sitefacts.settings.scope import Scope
from testkit.context_dev import FakeContextDev
from tests.pipeline.discovery.sites import Surveyor, fetched, shop

TEXT = "# Valves\n\nThe maximum torque is 40 Nm."


@pytest.fixture
def service(local_rig):
    with FakeContextDev() as service:
        local_rig.secrets.update(service.environment)
        yield service


def scope(rig, site, schema="none", tables=None, **fields):
    dataset = {"schema": schema, "scope": {"url": site.url("/"), "via": "context-dev", **fields}}
    rig.configure(dataset=dataset, **tables or {})


def test_map_is_held_to_the_scope_and_never_proves_coverage(survey, site, service):
    site.serve("/robots.txt", "User-agent: *\nDisallow: /docs/private")
    for path in ("/docs/a", "/docs/a?utm_source=x", "/docs/private", "/docs/old/b", "/blog"):
        service.page(site.url(path))
    found = survey("/docs", via="context-dev", exclude=["/docs/old"])
    assert (found.paths, found.report.left_out) == (["/docs/a"], {"robots_denied": 1})
    assert (found.report.reasons, found.report.credits) == (("coverage_unknown",), 1)
    service.partial = True
    assert "time_limit" in survey(via="context-dev").report.reasons


def test_crawls_markdown_is_the_evidence_and_its_failed_pages_are_kept(local_rig, site, service):
    scope(local_rig, site, crawl=True)
    service.page(site.url("/"), markdown=TEXT)
    service.page(site.url("/down"), status=500)
    service.page(site.url("/gone"), status=404)
    site.serve("/down", "", 403)
    assert local_rig.run() == {"changed": 1, "failed": 1}
    assert (len(service.requests), fetched(site)) == (1, {"/down": 1})
    record = local_rig.record(derived_id(site.url("/")))
    assert (record["data"]["title"], record["provenance"]["provider"]["name"]) == ("Valves", "context-dev")
    found = last_discovery(local_rig.store, local_rig.name)
    assert (found.reasons, found.credits) == (("page_failed", "coverage_unknown"), service.spent)


def test_a_crawled_page_is_no_evidence_for_a_site_with_headers(local_rig, site, service):
    crawl = {"url": site.url("/"), "via": "context-dev", "crawl": True}
    sites = {site.host: {"headers": {"Accept-Language": "de"}}}
    local_rig.configure(dataset={"schema": "none", "scope": crawl, "sites": sites})
    service.page(site.url("/"), markdown=TEXT)
    site.serve("/", TEXT.replace("Valves", "Ventile"), headers={"Content-Type": "text/markdown"})
    local_rig.run()
    assert local_rig.record(derived_id(site.url("/")))["data"]["title"] == "Ventile"


def test_a_product_is_never_read_from_markdown(local_rig, site, service):
    scope(local_rig, site, "product", crawl=True)
    service.page(site.url("/"), markdown=TEXT)
    shop(site, "/")
    local_rig.run()
    assert local_rig.record(derived_id(site.url("/")))["data"]["price"] == "89.00"


def test_two_spellings_with_different_content_go_to_review(local_rig, site, service):
    scope(local_rig, site, crawl=True)
    for path, text in {"/": TEXT, "/a": TEXT, "/a?utm_source=x": TEXT.replace("40", "50")}.items():
        service.page(site.url(path), markdown=text)
    assert local_rig.run() == {"changed": 1, "review": 1}
    assert local_rig.source(derived_id(site.url("/a"))).reason == "duplicate_canonical"


def test_a_crawl_stays_within_the_budget(local_rig, site, service):
    scope(local_rig, site, tables={"providers": {"credits_per_run": 2}}, crawl=True)
    for path in ("/", "/a", "/b"):
        service.page(site.url(path), markdown=TEXT)
    assert (local_rig.run(), service.spent) == ({"changed": 2}, 2)
    assert "page_limit" in last_discovery(local_rig.store, local_rig.name).reasons


def test_a_bad_key_pauses_the_discovery_until_it_is_fixed(local_rig, survey, site, service):
    scope(local_rig, site, crawl=True)
    service.page(site.url("/"), markdown=TEXT)
    local_rig.secrets["CONTEXT_DEV_API_KEY"] = "a-wrong-key-0123"
    assert survey(via="context-dev").report.reasons == ("provider_key_refused",)
    run = local_rig.start()
    assert "CONTEXT_DEV_API_KEY" in local_rig.summary(run).blocked
    local_rig.secrets.update(service.environment)
    try_providers_again(local_rig.store, {"context-dev"})
    assert local_rig.run() == local_rig.outcomes(run) == {"changed": 1}


@pytest.mark.parametrize(("hours", "refresh", "bought"), [(1, False, 1), (25, False, 2), (1, True, 2)])
def test_the_run_of_a_crawls_manifest_uses_the_pages_paid_for(rig, site, hours, refresh, bought):
    with FakeContextDev() as service:
        rig.secrets.update(service.environment)
        rig.configure(dataset={"schema": "none", "via": "context-dev"})
        service.page(site.url("/"), "<h1>Valves</h1><p>The maximum torque is 40 Nm.</p>", markdown=TEXT)
        scope = Scope(url=site.url("/"), via="context-dev", crawl=True)
        found = discover(Surveyor(rig, site), saved_settings(rig.store, rig.name), scope)
        rig.clock.sleep(hours * 3600)
        assert rig.run({row["id"]: row["url"] for row in found.rows()}, refresh=refresh) == {"changed": 1}
        assert service.spent == bought
