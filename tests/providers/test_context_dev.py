import time
from datetime import UTC, datetime

import pytest

from sitefacts.domain.errors import BadInput
from sitefacts.domain.retrieval import MAX_DOCUMENT_BYTES, ProviderFault, Request, Response, SourceFault
from sitefacts.providers.context_dev import batches, monitors
from sitefacts.providers.context_dev.client import ContextDev
from sitefacts.providers.context_dev.discovery import crawl, map_site
from sitefacts.providers.context_dev.parse import Parsed, parse
from sitefacts.providers.context_dev.scrape import Options, scrape
from sitefacts.providers.signatures import SIGNATURE_HEADER, read_event, verify
from testkit.web import Reply, Site

URL = "https://shop.test/p"
SCHEMA = {"type": "object", "properties": {"torque": {"type": "number"}}}
CODES = [
    ("WEBSITE_BLOCKED", "challenge_page", True),
    ("WEBSITE_ACCESS_ERROR", "connection_failed", True),
    ("PDF_IMAGES_ONLY", "ocr_required", False),
    ("UNSUPPORTED_CONTENT", "unsupported_content", False),
    ("CONTENT_TOO_LARGE", "too_large", False),
    ("NO_PUBLISHED_MARKDOWN", "retrieval_empty", False),
    ("REQUEST_TIMEOUT", "timeout", True),
    ("INTERNAL_ERROR", "provider_error", True),
    ("NEW_CODE", "provider_error", True),
]


def fault_of(call, *arguments, **options):
    with pytest.raises(SourceFault) as caught:
        call(*arguments, **options)
    return caught.value


def test_a_cached_page_comes_only_by_policy_and_tells_its_age(service, client):
    service.page(URL, "<p>mug</p>", final_url=f"{URL}/new", cache_age_ms=90_000)
    fresh = scrape(client, Request(URL))
    cached = scrape(client, Request(URL), Options(max_age_seconds=3600))
    assert (fresh.url, fresh.status, fresh.proposed) == (f"{URL}/new", None, None)
    assert fresh.provider["cache_age_seconds"] == 0
    assert cached.provider == {
        "name": "context-dev",
        "request_id": "req_2",
        "cache_status": "hit",
        "cache_age_seconds": 90,
        "analyzed_urls": [f"{URL}/new"],
    }


@pytest.mark.parametrize(("code", "reason", "transient"), CODES)
def test_a_failure_inside_200_is_a_fault(service, client, code, reason, transient):
    service.page(URL, error=code)
    fault = fault_of(scrape, client, Request(URL))
    assert (fault.reason, fault.transient, fault.provider["error_code"]) == (reason, transient, code)


@pytest.mark.parametrize(
    ("status", "code", "reason", "transient"),
    [
        (400, "WEBSITE_BLOCKED", "challenge_page", False),
        (403, "ACCESS_POLICY_DENIED", "provider_refused", False),
        (404, "NOT_FOUND", "provider_not_found", False),
        (408, "REQUEST_TIMEOUT", "timeout", True),
        (413, "INPUT_VALIDATION_ERROR", "too_large", False),
        (500, "INTERNAL_ERROR", "provider_error", True),
    ],
)
def test_an_http_error_is_never_the_pages_status(service, client, status, code, reason, transient):
    service.next_replies.append(service.refuse(status, code))
    fault = fault_of(scrape, client, Request(URL))
    assert (fault.reason, fault.transient) == (reason, transient)


def test_a_disabled_key_or_a_wrong_base_url_halts_the_provider(service, client):
    service.next_replies.append(service.refuse(403, "DISABLED"))
    with pytest.raises(ProviderFault, match="CONTEXT_DEV_API_KEY"):
        scrape(client, Request(URL))
    with ContextDev(service.key, service.url("")) as lost, pytest.raises(ProviderFault, match="BASE_URL"):
        scrape(lost, Request(URL))


def test_the_cost_is_read_from_the_header_when_the_body_lacks_it(service, client):
    body = {"url": URL, "html": {"success": True, "data": "<p>"}}
    service.next_replies.append(Reply.json(body, headers={"X-Credits-Used": "3"}))
    assert scrape(client, Request(URL)).credits == 3


@pytest.mark.parametrize(
    ("product", "proposed"),
    [
        (
            {
                "name": "Mug",
                "price": 19.99,
                "regularPrice": 25,
                "currency": "eur",
                "availability": "preorder",
            },
            {
                "name": "Mug",
                "price": "19.99",
                "list_price": "25",
                "currency": "EUR",
                "availability": "preorder",
            },
        ),
        (
            {"price": 0.00001, "regularPrice": 0.00001, "sku": "007", "availability": "limited_availability"},
            {"price": "0.00001", "sku": "007", "availability": "in_stock"},
        ),
        ({"brand": "Acme", "name": "", "price": 0, "availability": "made_to_order"}, {"brand": "Acme"}),
        (None, {}),
    ],
)
def test_a_product_is_proposed_under_our_names(service, client, product, proposed):
    service.page(URL, "<p>mug</p>", product=product)
    response = scrape(client, Request(URL), Options("product"))
    assert (response.body, response.proposed) == (b"<p>mug</p>", proposed)
    assert response.credits == Options("product").credits == 2


def test_a_schema_is_answered_with_the_page(service, client):
    service.page(URL, "<p>12 Nm</p>", values={"torque": 12})
    response = scrape(client, Request(URL), Options(SCHEMA))
    assert (response.proposed, response.credits) == ({"torque": 12}, Options(SCHEMA).credits)
    with pytest.raises(BadInput, match="50,000"):
        Options({"description": "a" * 50_000})


@pytest.mark.parametrize("propose", ["product", SCHEMA])
def test_a_page_without_the_values_asked_for_is_a_fault(service, client, propose):
    service.page(URL, "<p>mug</p>", mapper_error="NOT_FOUND")
    fault = fault_of(scrape, client, Request(URL), Options(propose))
    assert (fault.reason, fault.transient, fault.credits) == ("mapper_failed", True, service.spent)


def test_an_incomplete_page_is_refused(service, client):
    service.page(URL, "<p>mu", partial=True)
    assert fault_of(scrape, client, Request(URL)).reason == "truncated_body"


def test_map_and_crawl_say_why_they_stopped(service, client):
    for name in "abc":
        service.page(f"{URL}/{name}")
    found = map_site(client, "shop.test", exclude_url_regex="/b$")
    assert ([link.url for link in found.urls], found.stopped) == ([f"{URL}/a", f"{URL}/c"], None)
    assert map_site(client, "shop.test", max_links=2).stopped == "page_limit"
    assert crawl(client, f"{URL}/a", max_pages=2).stopped == "page_limit"
    service.partial = True
    assert map_site(client, "shop.test").stopped == crawl(client, f"{URL}/a").stopped == "time_limit"


def test_a_crawl_keeps_its_markdown_and_its_failed_pages(service, client):
    service.page(URL, markdown="# Mug")
    service.page(f"{URL}/broken", status=500)
    found = crawl(client, URL)
    pages = [(page.markdown, page.metadata.success, page.metadata.status) for page in found.results]
    assert (pages, found.counts.failed, found.credits) == ([("# Mug", True, 200), ("", False, 500)], 1, 1)
    assert fault_of(crawl, client, f"{URL}/none").reason == "provider_not_found"


def test_a_document_keeps_its_own_page_numbers(service, client):
    service.documents[b"%PDF"] = ["one", "two\n<!-- page 1 -->", "", "four", "five"]
    assert parse(client, b"%PDF", pages=(2, 4)).pages() == [(2, "two\n<!-- page 1 -->"), (3, ""), (4, "four")]
    assert Parsed(success=True, markdown="no markers").pages() == [(None, "no markers")]


def test_scans_need_ocr_and_bad_files_are_refused(service, client):
    service.documents[b"scan"] = ["one", "two"]
    service.scans.add(b"scan")
    reasons = [
        fault_of(parse, client, file).reason for file in (b"scan", b"junk", bytes(MAX_DOCUMENT_BYTES + 1))
    ]
    assert (reasons, len(service.requests)) == (["ocr_required", "provider_refused", "too_large"], 2)
    assert parse(client, b"scan", ocr=True).credits == 3


def all_results(client, batch_id):
    page = batches.results(client, batch_id)
    outcomes = list(page.results)
    while page.next_cursor:
        page = batches.results(client, batch_id, page.next_cursor)
        outcomes += page.results
    assert len(dict(outcomes)) == len(outcomes)
    return dict(outcomes)


def gist(outcome):
    if isinstance(outcome, Response):
        return outcome.url, outcome.status, outcome.body, outcome.proposed, outcome.credits
    return outcome.reason, outcome.transient, outcome.blames_host, outcome.credits


def test_each_result_of_a_batch_is_what_a_scrape_gives(service, client):
    pages = {code: {"error": code} for code, _, _ in CODES} | {
        "good": {"html": "<p>mug</p>", "product": {"name": "Mug", "price": 5.5}},
        "missing": {"status": 404},
        "unmapped": {"html": "<p>mug</p>", "mapper_error": "INTERNAL_ERROR"},
    }
    urls = {name: f"{URL}/{name}" for name in pages}
    for name, fields in pages.items():
        service.page(urls[name], **fields)
    service.page_size, service.finish_after_polls, service.unreached = 5, 2, {f"{URL}/lost"}
    batch = batches.submit(client, urls | {"lost": f"{URL}/lost"}, "run-1", Options("product"))
    assert fault_of(batches.results, client, batch.id).reason == "batch_not_completed"
    assert [batches.status(client, batch.id).ended for _ in range(2)] == [False, True]
    outcomes = all_results(client, batch.id)
    assert outcomes.keys() == urls.keys()
    assert sum(outcome.credits for outcome in outcomes.values()) == batches.status(client, batch.id).cost.net
    for name, outcome in outcomes.items():
        try:
            alone = scrape(client, Request(urls[name]), Options("product"))
        except SourceFault as fault:
            alone = fault
        assert (gist(outcome), outcome.provider["batch_id"]) == (gist(alone), batch.id)


def test_a_bad_result_costs_only_its_own_item(service, client):
    service.page(URL, "<p>mug</p>")
    batch = batches.submit(client, {"a": URL, "b": URL}, "run-1")
    service.finish_batch(batch.id)
    service.batches[batch.id].records[0]["result"] = {}
    outcomes = all_results(client, batch.id)
    assert (outcomes["a"].body, outcomes["b"].reason) == (b"<p>mug</p>", "provider_error")


@pytest.mark.parametrize("cursor", [None, "same"])
def test_a_list_that_cannot_go_on_is_not_taken_as_ended(service, client, cursor):
    service.next_replies.append(Reply.json({"data": [], "has_more": True, "next_cursor": cursor}))
    assert fault_of(batches.results, client, "batch_1", "same").transient


def test_a_batch_whose_reply_was_lost_is_not_ordered_twice(service, client):
    service.lose_replies = 1
    assert fault_of(batches.submit, client, {"a": URL, "b": URL}, "run-1").transient
    batch = batches.submit(client, {"b": URL, "a": URL}, "run-1")
    assert (list(service.batches), service.spent) == ([batch.id], 2)
    assert fault_of(batches.submit, client, {"c": URL}, "run-1").reason == "batch_key_conflict"


def test_a_full_plan_takes_a_batch_once_another_is_cancelled(service, client):
    service.batch_limit = 1
    first = batches.submit(client, {"a": URL}, "run-1")
    fault = fault_of(batches.submit, client, {"a": URL}, "run-2")
    assert (fault.reason, fault.transient) == ("batch_limit", True)
    assert [batches.cancel(client, first.id) for _ in range(2)] == [True, False]
    assert batches.submit(client, {"a": URL}, "run-2").id != first.id


@pytest.mark.parametrize("urls", [{}, {"a" * 201: URL}])
def test_a_batch_past_the_limits_is_not_sent(service, client, urls):
    with pytest.raises(BadInput):
        batches.submit(client, urls, "run-1")
    assert service.requests == []


def test_webhooks_verify_under_the_secret_given_at_creation(service, client):
    with Site() as receiver:
        receiver.serve("/hook", "")
        batch = batches.submit(client, {"a": URL}, "run-1", webhook_url=receiver.url("/hook"))
        monitor = monitors.create(client, "mug", URL, webhook_url=receiver.url("/hook"))
        assert service.finish_batch(batch.id).deliver() == service.change(monitor.id).deliver() == 200
    assert "whsec" not in repr((batch, monitor))
    senders = [(batch.id, batch.webhook_secret), (monitor.id, monitor.webhook.secret)]
    for seen, (sender, secret) in zip(receiver.requests, senders, strict=True):
        assert verify(secret.get_secret_value(), seen.headers[SIGNATURE_HEADER], seen.body, time.time())
        assert read_event(seen.body).sender == sender


def test_monitors_are_made_listed_and_deleted(service, client):
    service.page_size, service.monitor_limit = 2, 4
    ours = [monitors.create(client, "mug", f"{URL}/{number}", tags=["ours"]).id for number in range(3)]
    monitors.create(client, "theirs", URL, kind="sitemap")
    assert fault_of(monitors.create, client, "more", URL).reason == "monitor_limit"
    assert (monitors.limits(client).used, monitors.limits(client).limit) == (4, 4)
    assert [monitor.id for monitor in monitors.listed(client, tag="ours")] == ours
    service.monitors[ours[0]]["status"] = "paused"
    assert monitors.get(client, ours[0]).status == "paused"
    assert [monitors.delete(client, ours[0]) for _ in range(2)] == [True, False]
    assert monitors.get(client, ours[0]) is None


def test_a_bad_key_is_not_a_deleted_monitor(service, client):
    service.key = "another"
    with pytest.raises(ProviderFault):
        monitors.get(client, "mon_1")


@pytest.mark.parametrize("identifier", ["..", "../batch/1", "a?b"])
def test_an_id_stays_one_step_of_the_path(service, client, identifier):
    assert monitors.get(client, identifier) is None
    assert service.requests[0].path.startswith("/v1/monitors/")


def test_changes_are_polled_from_a_moment_on(service, client):
    service.page_size = 1
    monitor = monitors.create(client, "map", URL, kind="sitemap")
    for day in (1, 2, 3):
        service.change(monitor.id, detected_at=f"2027-01-0{day}T00:00:00Z", added_urls=[f"{URL}/{day}"])
    seen = monitors.changes(client, since=datetime(2027, 1, 2, tzinfo=UTC))
    assert sorted(change.added_urls for change in seen) == [[f"{URL}/2"], [f"{URL}/3"]]
