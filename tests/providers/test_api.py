"""What holds for every paid service."""

import gzip
import logging
import traceback
from concurrent.futures import ThreadPoolExecutor

import pytest

from sitefacts.domain.errors import BadInput
from sitefacts.domain.retrieval import ProviderFault, Request, SourceFault
from sitefacts.providers import api
from sitefacts.providers.context_dev.client import ContextDev
from sitefacts.providers.context_dev.scrape import scrape
from sitefacts.providers.nstproxy import Nstproxy
from testkit.context_dev import FakeContextDev
from testkit.nstproxy import FakeNstproxy
from testkit.web import Reply, Site

URL = "https://shop.test/p?token=secret"


@pytest.fixture(params=["context-dev", "nstproxy", "nstproxy inside 200"])
def service(request):
    with FakeContextDev() if request.param == "context-dev" else FakeNstproxy() as service:
        service.errors_inside_200 = request.param.endswith("200")
        service.page(URL, "<p>é</p>")
        yield service


@pytest.fixture
def fetch(service):
    kind, call = (ContextDev, scrape) if isinstance(service, FakeContextDev) else (Nstproxy, Nstproxy.fetch)
    with kind(f" {service.key}\n", service.base_url + "/") as client:
        yield lambda **options: call(client, Request(URL, **options))


def raised(kind, fetch, **options):
    with pytest.raises(kind) as caught:
        fetch(**options)
    told = "".join(traceback.format_exception(caught.value)) + repr(vars(caught.value))
    assert "fake-key" not in told
    assert "secret" not in told
    return caught.value


def test_a_page_is_utf8_and_costs_a_credit(fetch):
    response = fetch()
    assert (response.url, response.body, response.credits) == (URL, "<p>é</p>".encode(), 1)
    assert response.content_type == "text/html; charset=utf-8"


def test_a_missing_page_is_a_404(service, fetch):
    service.pages.clear()
    assert fetch().status == 404


def test_a_bad_key_halts_the_provider_and_is_no_missing_page(service, fetch):
    service.key = "another"
    fault = raised(ProviderFault, fetch)
    assert (fault.reason, fault.retry_after) == ("provider_key_refused", None)
    assert "_API_KEY" in str(fault)


def test_an_empty_balance_halts_the_provider(service, fetch):
    service.balance = 0
    fault = raised(ProviderFault, fetch)
    assert (fault.reason, fault.retry_after) == ("provider_out_of_credit", None)


@pytest.mark.parametrize(("header", "pause"), [(7, 7), ("", 10)])
def test_a_rate_limit_pauses_the_provider_and_is_not_retried_here(service, fetch, header, pause):
    service.throttle(retry_after=header)
    fault = raised(ProviderFault, fetch)
    assert (fault.reason, fault.retry_after, len(service.requests)) == ("provider_rate_limited", pause, 1)


def test_a_redirect_is_not_followed(service, fetch):
    with Site() as elsewhere:
        service.next_replies.append(Reply("", 307, {"Location": elsewhere.url()}))
        assert raised(ProviderFault, fetch).reason == "provider_misconfigured"
        assert elsewhere.requests == []


@pytest.mark.parametrize(
    "reply",
    [
        Reply("<h1>Bad gateway</h1>", 502),
        Reply("<h1>Hello</h1>"),
        Reply("[" * 100_000),
        Reply.json({}),
        Reply.json([URL]),
        Reply(raw=[]),
        Reply(raw=[b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n{"]),
    ],
)
def test_an_unusable_reply_is_retried_and_blames_no_host(service, fetch, reply):
    service.next_replies.append(reply)
    fault = raised(SourceFault, fetch)
    assert (fault.reason, fault.transient, fault.blames_host) == ("provider_error", True, False)


def test_the_key_stays_out_of_errors_evidence_and_logs(service, fetch, caplog):
    caplog.set_level(logging.DEBUG)
    words = f"{service.key} failed on {URL}\x1b[2J"
    service.next_replies.append(Reply.json({"code": 500, "err": True, "msg": words, "message": words}, 500))
    assert "\x1b" not in raised(SourceFault, fetch).detail
    service.page(URL, f"<p>{service.key}</p>")
    assert fetch().body == b"<p>***</p>"
    assert service.key not in caplog.text


def test_a_dripping_reply_meets_the_deadline(service, fetch):
    def drip():
        yield b"HTTP/1.1 200 OK\r\nX-Slow: "
        while not service.stopped.wait(0.01):
            yield b"a"

    service.next_replies.append(Reply(raw=drip()))
    assert raised(SourceFault, fetch, timeout_seconds=0.1).reason == "timeout"


def test_replies_and_pages_are_bounded(service, fetch, monkeypatch):
    monkeypatch.setattr(api, "MAX_REPLY_BYTES", 5000)
    bomb = Reply(gzip.compress(bytes(5001)), headers={"Content-Encoding": "gzip"})
    service.next_replies += [Reply(bytes(5001)), bomb]
    assert [raised(SourceFault, fetch).reason for _ in range(2)] == ["too_large"] * 2
    monkeypatch.setattr(api, "MAX_PAGE_BYTES", 3)
    fault = raised(SourceFault, fetch)
    assert (fault.reason, fault.credits) == ("too_large", 1)


def test_threads_share_a_client(service, fetch):
    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(lambda _: fetch().credits, range(24))) == service.spent == 24


def test_a_service_that_is_down_pauses_the_provider():
    with Site() as stopped:
        pass
    with Nstproxy("fake-key", stopped.url("")) as client:
        fault = raised(ProviderFault, lambda: client.fetch(Request(URL)))
    assert (fault.reason, fault.retry_after) == ("provider_unreachable", 10)


@pytest.mark.parametrize("key", ["", "two words", "a\r\nX: b", "“quoted”"])
def test_a_key_that_cannot_be_one_is_refused_at_once(key):
    with pytest.raises(ProviderFault, match="CONTEXT_DEV_API_KEY"):
        ContextDev(key, "http://127.0.0.1")


@pytest.mark.parametrize("base_url", ["127.0.0.1/v1", "ftp://127.0.0.1", "http://127.0.0.1:port"])
def test_a_base_url_that_is_none_is_bad_input(base_url):
    with pytest.raises(BadInput, match="NSTPROXY_BASE_URL"):
        Nstproxy("key", base_url)
