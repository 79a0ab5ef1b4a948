import itertools
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import datetime

import pytest

from sitefacts.domain.clock import Clock
from sitefacts.domain.retrieval import SourceFault
from sitefacts.pipeline.core.datasets import saved_settings
from sitefacts.pipeline.paid.accounts import Account
from sitefacts.pipeline.paid.budget import Budget
from sitefacts.pipeline.worker import preview
from sitefacts.pipeline.worker.work import Worker
from sitefacts.providers.context_dev.client import ContextDev
from sitefacts.settings.dataset import Settings
from testkit.nstproxy import FakeNstproxy
from testkit.pages import CHALLENGE_PAGE, product_page
from testkit.web import Reply
from tests.pipeline.paid.paying import SHELL

URL = "https://shop.example/p/0"
VALVE = {"name": "Valve p0", "sku": "V-p0", "price": 89, "currency": "EUR", "availability": "in_stock"}


def retrieved_at(record):
    return datetime.fromisoformat(record["provenance"]["retrieved_at"]).timestamp()


def test_a_scrape_asks_for_fresh_html_and_the_site_only_for_robots_txt(paid_anywhere, site):
    paid, url = paid_anywhere, site.url("/valve")
    paid.service.page(url, product_page())
    assert paid.rig.run({"a": url}) == {"changed": 1}
    order = paid.calls()[0].json()
    assert (order["formats"], order["maxAgeMs"]) == ({"html": True}, 0)
    assert order["timeoutOpts"]["milliseconds"] < 60_000
    assert [request.path for request in site.requests] == ["/robots.txt"]
    assert paid.counted("a") == 1


def test_nothing_is_bought_unless_it_is_configured(paid, site):
    paid.configure({})
    site.serve("/a", SHELL)
    assert paid.rig.run({"a": site.url("/a")}) == {"failed": 1}
    assert not paid.service.requests


def test_scrapes_keep_the_hosts_pace(paid):
    paid.configure(fetch={"requests_per_second": 0.8})
    paid.rig.start(paid.shop(4))
    starts = []
    for ticket in paid.rig.dispatch():
        paid.rig.worker.work(ticket)  # as if a backlog had released them together
        starts.append(paid.clock.now())
    assert len(paid.calls()) == 4
    assert min(later - earlier for earlier, later in itertools.pairwise(starts)) > 1.24


def test_the_cap_holds_across_workers(paid):
    paid.configure(concurrency=2, fetch={"requests_per_second": 1000, "connections_per_host": 8})
    paid.service.latency_seconds = 0.05
    paid.rig.start(paid.shop(8))
    store = replace(paid.store, clock=Clock())
    with ThreadPoolExecutor(8) as threads:
        workers = (Worker(store, secret=paid.rig.secrets.get) for _ in itertools.count())
        list(threads.map(Worker.work, workers, paid.rig.dispatch()))
    assert paid.service.most_in_flight == 2


@pytest.mark.parametrize(
    "url",
    ["http://10.0.0.7/a", "https://wiki.corp.example/a", "https://intranet/a", "https://u:p@shop.example/a"],
)
def test_a_private_address_is_never_sent(paid, url):
    assert paid.rig.run({"a": url}) == {"failed": 1}
    assert paid.rig.record("a")["reason"] == "address_forbidden"
    assert not paid.service.requests


def test_allow_networks_opens_nothing_to_a_service_elsewhere(paid):
    settings = Settings.model_validate({"fetch": {"allow_networks": ["10.0.0.0/8"]}})
    with pytest.raises(SourceFault, match="address_forbidden"):
        Account(ContextDev, paid.store, settings, {}.get).check_address("https://wiki.corp.example/a")


@pytest.mark.parametrize(
    ("page", "outcome", "reason"),
    [
        ({"status": 404}, "gone", "not_found"),
        ({"error": "WEBSITE_BLOCKED"}, "failed", "challenge_page"),
        ({"html": CHALLENGE_PAGE}, "failed", "challenge_page"),
        ({"html": product_page("1.00"), "partial": True}, "failed", "truncated_body"),
    ],
)
def test_a_failure_inside_http_200_leaves_the_record_standing(paid, page, outcome, reason):
    paid.rig.run(paid.shop(1))
    paid.service.page(URL, **page)
    assert paid.rig.run(refresh=True) == {outcome: 1}
    assert (paid.rig.record("p0")["reason"], paid.price("p0")) == (reason, "89.00")
    assert paid.counted(["p0"]) == paid.service.spent


def test_a_cached_page_is_dated_to_when_it_was_cached(paid):
    paid.configure(max_age_seconds=3600)
    sources = paid.shop(1)
    paid.service.pages[URL].cache_age_ms = 600_000
    paid.rig.run(sources)
    first = paid.rig.record("p0")
    assert first["provenance"]["provider"]["cache_age_seconds"] == 600
    assert paid.clock.now() - retrieved_at(first) == pytest.approx(600, abs=5)

    paid.service.pages[URL].cache_age_ms = 900_000
    assert paid.rig.run(refresh=True) == {"unchanged": 1}
    again = paid.rig.record("p0")
    assert again["provenance"]["provider"]["cache_age_seconds"] == 900
    assert retrieved_at(again) == retrieved_at(first)


def test_an_older_cached_page_does_not_replace_a_newer_one(paid):
    paid.configure(max_age_seconds=3600)
    paid.rig.run(paid.shop(1))
    paid.service.page(URL, product_page("85.00", name="Valve p0", sku="V-p0"), cache_age_ms=600_000)
    paid.rig.run(refresh=True)
    assert [call.json()["maxAgeMs"] for call in paid.calls()[1:]] == [3_600_000, 0]
    assert paid.rig.record("p0")["provenance"]["provider"]["cache_status"] == "miss"


@pytest.mark.parametrize("fault", ["bad key", "no key", "no credit", "bad address"])
def test_an_account_fault_pauses_costs_no_attempt_and_the_next_run_resumes(paid, fault):
    sources, secrets = paid.shop(5), paid.rig.secrets
    secrets.update(
        {
            "bad key": {"CONTEXT_DEV_API_KEY": "wrong-key-000"},
            "no key": {"CONTEXT_DEV_API_KEY": None},
            "bad address": {"CONTEXT_DEV_BASE_URL": "nowhere"},
        }.get(fault, {})
    )
    paid.service.balance = 0 if fault == "no credit" else 100
    for run in (1, 2):
        summary = paid.attempt_run(sources)
        assert (
            summary.outcomes["pending"],
            "Context.dev" in summary.blocked.replace("CONTEXT_DEV", "Context.dev"),
        ) == (5, True)
        assert len(paid.calls()) == (run if fault in ("bad key", "no credit") else 0)
    assert not any(paid.rig.attempts(name) or paid.rig.source(name).attempts for name in sources)

    secrets.update(paid.service.environment)
    paid.service.balance = 100
    assert paid.attempt_run().outcomes["changed"] == 5


def test_a_429_is_waited_out_and_costs_no_attempt(paid):
    paid.configure(retry={"attempts": 1})
    paid.service.throttle(3, retry_after=20)
    started = paid.clock.now()
    assert paid.rig.run(paid.shop(2)) == {"changed": 2}
    assert paid.clock.now() - started > 60


def test_the_fallback_buys_only_pages_that_need_scripts(paid, site):
    paid.configure({"fallback": "context-dev"}, fetch={"requests_per_second": 0.2})
    pages = {"plain": product_page(), "shell": SHELL, "wall": CHALLENGE_PAGE}
    for name, html in pages.items():
        site.serve(f"/{name}", html)
        paid.service.page(site.url(f"/{name}"), product_page("12.00"))
    assert paid.rig.run({name: site.url(f"/{name}") for name in pages}) == {"changed": 2, "failed": 1}
    assert [call.json()["url"] for call in paid.calls()] == [site.url("/shell")]
    assert (paid.price("plain"), paid.price("shell")) == ("89.00", "12.00")
    assert paid.rig.run(refresh=True) == {"unchanged": 2, "failed": 1}


def test_a_paused_fallback_holds_up_only_its_own_pages(paid, site):
    paid.configure({"fallback": "context-dev"})
    site.serve("/shell", SHELL)
    site.serve("/plain", product_page())
    paid.service.page(site.url("/shell"), product_page())
    paid.service.balance = 0
    summary = paid.attempt_run({"a": site.url("/shell"), "b": site.url("/plain")})
    assert (summary.outcomes["changed"], summary.outcomes["pending"]) == (1, 1)
    assert sum(each.path == "/shell" for each in site.requests) == 1
    paid.service.balance = 1
    assert paid.attempt_run().finished
    assert paid.price("a") == "89.00"


def test_extract_falls_back_as_a_run_does(service, site, monkeypatch):
    for name, value in service.environment.items():
        monkeypatch.setenv(name, value)
    site.serve("/shell", SHELL)
    service.page(site.url("/shell"), product_page())
    fetch = {"allow_networks": ["127.0.0.0/8"], "requests_per_second": 100}
    settings = Settings.model_validate({"fetch": fetch, "dataset": {"fallback": "context-dev"}})
    assert preview.try_page(site.url("/shell"), settings).data["price"] == "89.00"


@pytest.mark.parametrize(("price", "outcome"), [(89, "changed"), (79, "review")])
def test_proposed_values_are_checked_against_the_page(paid, price, outcome):
    paid.configure({"mapper": "context-dev"})
    sources = paid.shop(1)
    paid.service.pages[URL].product = VALVE | {"price": price}
    assert paid.rig.run(sources) == {outcome: 1}
    assert paid.calls()[0].json()["formats"] == {"html": True, "product": True}
    assert paid.counted(sources) == 2


def test_a_schema_is_sent_with_nothing_required_so_that_nothing_is_guessed(paid):
    schema = {"type": "object", "properties": {"title": {"type": "string"}}, "required": ["title"]}
    paid.configure({"mapper": "context-dev", "schema": schema})
    sources = paid.shop(1)
    paid.service.pages[URL].values = {"title": "Valve p0"}
    assert paid.rig.run(sources) == {"changed": 1}
    assert paid.calls()[0].json()["jsonParams"]["schema"].keys() == {"type", "properties"}
    assert paid.rig.record("p0")["evidence"]["title"][0]["method"] == "text"


def test_an_extra_field_is_asked_for_by_a_schema(paid):
    paid.configure({"extra_fields": {"heading": {"mapper": "context-dev"}}})
    sources = paid.shop(1)
    paid.service.pages[URL].values = {"heading": "Valve p0"}
    assert paid.rig.run(sources) == {"changed": 1}
    assert "heading" in paid.calls()[0].json()["jsonParams"]["schema"]["properties"]
    assert paid.rig.record("p0")["data"]["heading"] == "Valve p0"


def test_nstproxy_records_its_task_and_tells_the_targets_status_from_its_own(paid):
    paid.configure({"via": "nstproxy"})
    with FakeNstproxy() as service:
        paid.rig.secrets.update(service.environment)
        service.by_reference = service.errors_inside_200 = True
        service.page(URL, product_page())
        service.throttle()
        assert paid.rig.run({"a": URL, "b": f"{URL}/missing"}) == {"changed": 1, "gone": 1}
    (attempt,) = paid.rig.attempts("a")
    assert (attempt.provider["task_status"], attempt.credits) == ("completed", 1)


def test_a_run_stops_at_its_budget_and_the_next_goes_on(paid_anywhere):
    paid = paid_anywhere
    paid.configure(budget=2)
    summary = paid.attempt_run(paid.shop(3))
    assert (summary.outcomes["changed"], summary.outcomes["pending"], paid.service.spent) == (2, 1, 2)
    assert (
        "budget of 2 credits"
        in Budget(paid.store, "default", saved_settings(paid.store, "default")).used_up()
    )
    assert paid.attempt_run().finished
    assert paid.service.spent == 3


def test_a_free_failure_gives_its_reservation_back(paid):
    paid.configure(budget=2)
    paid.service.next_replies.append(Reply("down", 500))
    assert paid.attempt_run(paid.shop(2)).outcomes["changed"] == 2


def test_an_urgent_run_has_its_own_budget_and_lends_none(paid):
    paid.configure(budget=1)
    sources = paid.shop(3)
    paid.attempt_run(sources)
    assert paid.attempt_run({"p0": sources["p0"]}, refresh=True, urgent=True).finished
    assert paid.service.spent == 2


def test_a_superseded_attempt_is_paid_for_and_counted(paid):
    sources = paid.shop(2)
    paid.rig.start({"a": sources["p0"]})
    scrape = paid.service._scrape

    def move_meanwhile(request):
        paid.service._scrape = scrape
        paid.rig.start({"a": sources["p1"]})
        return scrape(request)

    paid.service._scrape = move_meanwhile
    paid.rig.drain()
    assert paid.rig.record("a")["data"]["sku"] == "V-p1"
    assert paid.counted("a") == paid.service.spent == 2


def test_a_page_is_not_bought_again_while_its_model_is_paused(paid, site):
    site.serve("/v1/chat/completions", "no", 402)
    paid.rig.configure(
        dataset={"via": "context-dev", "mapper": "model"}, model={"base_url": site.url("/v1"), "name": "m"}
    )
    paid.rig.secrets["SITEFACTS_MODEL_API_KEY"] = "model-key-0123"
    paid.rig.start(paid.shop(1))
    paid.rig.drain(patience=4000)
    assert len(site.requests) > 1
    assert paid.rig.source("p0").credits == paid.service.spent == 1
