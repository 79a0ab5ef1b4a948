import logging
import socket
import ssl
import traceback
from contextlib import closing

import pytest
import trustme

from sitefacts.domain.errors import BadInput
from sitefacts.domain.retrieval import ProviderFault, Request, SourceFault
from sitefacts.fetch.direct import HttpClient
from sitefacts.fetch.guard import Guard
from sitefacts.fetch.proxies import RESOLVES_VARIABLE, proxy_for
from sitefacts.providers.context_dev.client import ContextDev
from sitefacts.providers.context_dev.scrape import scrape
from testkit.pages import product_page
from testkit.proxy import FakeProxy
from testkit.web import Site

LOGIN = ("buyer", "hunter2/@:é")
KINDS = pytest.mark.parametrize("kind", ["http", "socks5"])


@pytest.fixture
def proxy():
    with FakeProxy() as proxy:
        yield proxy


@pytest.fixture
def tls(tmp_path, monkeypatch):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("shop.test", "127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    context.num_tickets = 0
    return context


@pytest.fixture
def closed_port():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield reserved.getsockname()[1]


def fault_of(fetcher, url, **options):
    with pytest.raises(SourceFault) as caught:
        fetcher.fetch(Request(url, **options))
    assert "hunter2" not in "".join(traceback.format_exception(caught.value))
    return caught.value


@pytest.mark.parametrize(
    ("variables", "chosen"),
    [
        ({}, None),
        ({"HTTP_PROXY": "a"}, None),
        ({"HTTPS_PROXY": "a:3128"}, "http://a:3128"),
        ({"HTTPS_PROXY": "a", "https_proxy": "https://b/"}, "https://b:443"),
        ({"HTTPS_PROXY": "a", "all_proxy": "b"}, "http://a:80"),
        ({"HTTPS_PROXY": "", "ALL_PROXY": "socks5h://[::1]"}, "socks5h://[::1]:1080"),
    ],
)
def test_the_variables_rank_as_they_do_for_curl(monkeypatch, variables, chosen):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    found = proxy_for("https", "shop.test", 443)
    assert (found and found.url) == chosen


@pytest.mark.parametrize("name", ["no_proxy", "NO_PROXY"])
@pytest.mark.parametrize(
    ("entries", "host", "is_direct"),
    [
        ("*", "shop.test", True),
        ("a.test, Shop.Test", "shop.test", True),
        ("shop.test", "www.shop.test.", True),
        (".shop.test", "shop.test", True),
        ("*.shop.test", "www.shop.test", True),
        ("shop.test", "myshop.test", False),
        ("shop.test:443", "shop.test", True),
        ("shop.test:80", "shop.test", False),
        ("127.0.0.0/8", "127.0.0.2", True),
        ("127.0.0.1", "127.0.0.2", False),
        ("::1", "::1", True),
        ("[::1]:443", "::1", True),
        (", .", "shop.test", False),
    ],
)
def test_no_proxy_names_the_hosts_to_reach_directly(monkeypatch, name, entries, host, is_direct):
    monkeypatch.setenv("HTTPS_PROXY", "http://proxy.test")
    monkeypatch.setenv(name, entries)
    assert (proxy_for("https", host, 443) is None) == is_direct


@pytest.mark.parametrize(
    "value",
    ["ftp://u:hunter2@a", "http://u:hunter2@", "http://u:hunter2", "http://hunter2:1/x@a", "a..hunter2"],
)
def test_a_malformed_variable_is_named_and_nothing_goes_round_it(monkeypatch, fetcher, site, value):
    monkeypatch.setenv("HTTP_PROXY", value)
    fault = fault_of(fetcher, site.url())
    assert fault.reason == "proxy_failed"
    assert fault.detail.startswith("HTTP_PROXY must be")
    assert not site.requests
    with pytest.raises(BadInput, match="HTTP_PROXY must be"):
        ContextDev("key", site.url())


@pytest.mark.parametrize("kind", ["http", "https", "socks5"])
@pytest.mark.parametrize("scheme", ["http", "https"])
def test_the_proxy_is_told_the_checked_address_and_the_site_its_name(monkeypatch, fetcher, tls, kind, scheme):
    page = b"stool" * 50_000
    with (
        FakeProxy(tls=tls if kind == "https" else None) as proxy,
        Site(tls=tls if scheme == "https" else None) as site,
    ):
        proxy.login = LOGIN
        monkeypatch.setenv(f"{scheme.upper()}_PROXY", proxy.address(kind, LOGIN))
        site.serve("/p", page)
        for _ in range(2):
            assert fetcher.fetch(Request(f"{scheme}://shop.test:{site.port}/p")).body == page
    assert proxy.asked == [f"{'SOCKS' if kind == 'socks5' else 'CONNECT'} 127.0.0.1:{site.port}"]
    assert site.requests[0].headers["Host"] == f"shop.test:{site.port}"
    assert "Proxy-Authorization" not in site.requests[0].headers


@pytest.mark.parametrize("kind", ["http", "https"])
def test_the_sites_certificate_is_still_verified(monkeypatch, fetcher, tls, kind):
    with FakeProxy(tls=tls if kind == "https" else None) as proxy, Site(tls=tls) as site:
        monkeypatch.setenv("HTTPS_PROXY", proxy.address(kind))
        assert fault_of(fetcher, f"https://other.test:{site.port}/").reason == "tls_failed"


def test_plain_http_to_an_address_needs_no_tunnel(monkeypatch, fetcher, proxy, site):
    proxy.login = LOGIN
    monkeypatch.setenv("http_proxy", proxy.address(login=LOGIN))
    site.serve("/p", "stool")
    assert fetcher.fetch(Request(site.url("/p?a=1"))).body == b"stool"
    assert proxy.asked == [f"GET {site.url('/p?a=1')}"]


def test_each_hop_chooses_its_way(monkeypatch, fetcher, proxy, site):
    monkeypatch.setenv("ALL_PROXY", proxy.address())
    monkeypatch.setenv("NO_PROXY", "shop.test")
    site.serve("/old", "", 302, {"Location": site.url("/new")})
    fetcher.fetch(Request(f"http://shop.test:{site.port}/old"))
    assert proxy.asked == [f"GET {site.url('/new')}"]


@pytest.mark.parametrize("resolves", ["", "1"])
@pytest.mark.parametrize("host", ["127.0.0.1", "shop.test"])
def test_the_guard_checks_the_target_before_the_proxy_hears_of_it(monkeypatch, proxy, site, host, resolves):
    monkeypatch.setenv("ALL_PROXY", proxy.address())
    monkeypatch.setenv(RESOLVES_VARIABLE, resolves)
    fetcher = HttpClient(Guard(["127.0.0.2"], lambda host, port: ["127.0.0.1"]))
    assert fault_of(fetcher, f"http://{host}:{site.port}/").reason == "address_forbidden"
    assert not proxy.asked


def test_the_proxy_itself_needs_no_open_range(monkeypatch, proxy):
    monkeypatch.setenv("ALL_PROXY", proxy.address())
    with Site("127.0.0.2") as site, closing(HttpClient(Guard(["127.0.0.2"]))) as fetcher:
        site.serve("/", "stool")
        assert fetcher.fetch(Request(site.url())).body == b"stool"
    assert proxy.asked


def test_the_next_address_is_tried(monkeypatch, proxy, site):
    monkeypatch.setenv("ALL_PROXY", proxy.address())
    site.serve("/", "stool")
    with closing(HttpClient(Guard(["127.0.0.0/8"], lambda *_: ["127.0.0.2", "127.0.0.1"]))) as fetcher:
        assert fetcher.fetch(Request(f"http://shop.test:{site.port}/")).body == b"stool"


def test_a_proxy_that_is_trusted_to_resolve_is_told_the_name(monkeypatch, fetcher, proxy, site, tls):
    monkeypatch.setenv("ALL_PROXY", proxy.address())
    monkeypatch.setenv(RESOLVES_VARIABLE, "1")
    with Site(tls=tls) as secure:
        fetcher.fetch(Request(f"https://shop.test:{secure.port}/"))
    fetcher.fetch(Request(f"http://shop.test:{site.port}/"))
    assert proxy.asked == [f"CONNECT shop.test:{secure.port}", f"GET http://shop.test:{site.port}/"]


def test_only_such_a_proxy_is_told_a_name_that_we_cannot_look_up_and_only_a_public_one(monkeypatch, proxy):
    proxy.refusal = 403
    monkeypatch.setenv("ALL_PROXY", proxy.address())
    fetcher = HttpClient(Guard(["127.0.0.1"], lambda host, port: []))
    assert RESOLVES_VARIABLE in fault_of(fetcher, "https://shop.test/").detail
    monkeypatch.setenv(RESOLVES_VARIABLE, "1")
    for host in ("wiki", "wiki.", "wiki.internal", "shop.test:8443", "shop.test"):
        fault_of(fetcher, f"https://{host}/")
    assert proxy.asked == ["CONNECT shop.test:443"]


@KINDS
def test_a_proxy_that_is_down_is_named_and_no_host_is_blamed(monkeypatch, fetcher, site, closed_port, kind):
    monkeypatch.setenv("HTTP_PROXY", f"{kind}://buyer:hunter2@127.0.0.1:{closed_port}")
    fault = fault_of(fetcher, site.url())
    assert fault.reason == "proxy_failed"
    assert fault.detail.startswith(f"the proxy 127.0.0.1:{closed_port} in HTTP_PROXY cannot be reached")
    assert fault.transient
    assert not fault.blames_host
    assert not site.requests


@KINDS
@pytest.mark.parametrize("host", ["127.0.0.1", "shop.test"])
@pytest.mark.parametrize(("login", "said"), [(None, "needs a user name"), (LOGIN, "refuses the user name")])
def test_a_refused_login_is_named(monkeypatch, fetcher, proxy, site, caplog, kind, host, login, said):
    caplog.set_level(logging.DEBUG)
    proxy.login = ("buyer", "another")
    monkeypatch.setenv("HTTP_PROXY", proxy.address(kind, login))
    assert said in fault_of(fetcher, f"http://{host}:{site.port}/").detail
    assert "hunter2" not in caplog.text


@KINDS
@pytest.mark.parametrize("host", ["127.0.0.1", "shop.test"])
def test_a_refusal_is_not_taken_for_the_sites_answer(monkeypatch, fetcher, proxy, site, kind, host):
    proxy.refusal = 403
    monkeypatch.setenv("HTTP_PROXY", proxy.address(kind))
    fault = fault_of(fetcher, f"http://{host}:{site.port}/")
    assert fault.reason == "proxy_failed"
    assert not fault.blames_host


@KINDS
def test_a_host_that_the_proxy_cannot_reach_is_blamed(monkeypatch, fetcher, proxy, closed_port, kind):
    monkeypatch.setenv("HTTPS_PROXY", proxy.address(kind))
    fault = fault_of(fetcher, f"https://shop.test:{closed_port}/")
    assert "could not connect to shop.test" in fault.detail
    assert fault.blames_host


@KINDS
def test_a_silent_proxy_is_given_up_at_the_deadline(monkeypatch, fetcher, site, kind):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("HTTPS_PROXY", f"{kind}://127.0.0.1:{silent.getsockname()[1]}")
        fault = fault_of(fetcher, f"https://shop.test:{site.port}/", timeout_seconds=0.2)
    assert fault.reason == "proxy_failed"
    assert "no answer in time" in fault.detail


def test_a_run_fetches_robots_txt_and_pages_through_it(monkeypatch, desk, proxy, site):
    monkeypatch.setenv("HTTP_PROXY", proxy.address())
    site.serve("/p", product_page())
    desk.settings()
    desk.manifest({"a": site.url("/p")})
    desk.type("run sources.json")
    assert proxy.asked == [f"GET {site.url('/robots.txt')}", f"GET {site.url('/p')}"]


@KINDS
def test_a_provider_is_called_through_it(monkeypatch, proxy, service, caplog, kind):
    caplog.set_level(logging.DEBUG)
    proxy.login = LOGIN
    monkeypatch.setenv("ALL_PROXY", proxy.address(kind, LOGIN))
    service.page("https://shop.test/p", "<p>stool</p>")
    with ContextDev(service.key, service.base_url) as client:
        assert scrape(client, Request("https://shop.test/p")).body == b"<p>stool</p>"
    assert len(proxy.asked) == 1
    assert "hunter2" not in caplog.text


@KINDS
@pytest.mark.parametrize("is_down", [False, True])
def test_a_failing_proxy_pauses_the_provider_and_is_named(
    monkeypatch, proxy, service, closed_port, kind, is_down
):
    proxy.login = LOGIN
    monkeypatch.setenv(
        "ALL_PROXY", f"{kind}://buyer:hunter2@127.0.0.1:{closed_port if is_down else proxy.port}"
    )
    with ContextDev(service.key, service.base_url) as client, pytest.raises(ProviderFault) as caught:
        scrape(client, Request("https://shop.test/p"))
    assert caught.value.reason == "provider_unreachable"
    assert "in ALL_PROXY" in str(caught.value)
    assert "hunter2" not in str(caught.value)
