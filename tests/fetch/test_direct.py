import gzip
import itertools
import ssl
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from email.utils import formatdate

import pytest
import trustme

from sitefacts.domain.retrieval import MAX_DOCUMENT_BYTES, MAX_PAGE_BYTES, Request, SourceFault
from sitefacts.fetch import connections
from sitefacts.fetch.deadlines import MAX_RETRY_AFTER_SECONDS, retry_after_seconds
from sitefacts.fetch.direct import MAX_REDIRECTS, HttpClient
from sitefacts.fetch.guard import Guard
from sitefacts.version import __version__
from testkit.web import Reply, Site

OK = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n"


def fault_of(fetcher, url, **options):
    with pytest.raises(SourceFault) as caught:
        fetcher.fetch(Request(f"{url}?token=secret", **options))
    assert "secret" not in str(caught.value)
    return caught.value.reason, caught.value.transient, caught.value.blames_host


def redirect(site, path, location, **headers):
    site.serve(path, "moved", 302, {"Location": location, **headers})


def test_a_page_comes_as_it_arrived_with_its_validators(site, fetcher):
    packed = gzip.compress(b"<p>mug</p>")
    site.serve("/p", packed, headers={"Content-Encoding": "gzip", "ETag": '"1"', "Last-Modified": "then"})
    url = site.url("/p?b=%2f&a=é x#top")
    response = fetcher.fetch(Request(url))
    assert (response.url, response.status, response.body) == (url, 200, packed)
    assert (response.content_encoding, response.etag, response.last_modified) == ("gzip", '"1"', "then")
    assert site.requests[0].path == "/p?b=%2f&a=%C3%A9%20x"
    assert site.requests[0].headers["User-Agent"] == f"sitefacts/{__version__}"


@pytest.mark.parametrize("status", [204, 302, 304, 403, 404, 429, 503, 999])
def test_any_status_is_a_response(site, fetcher, status):
    site.serve("/p", "", status, {"Retry-After": "7"})
    response = fetcher.fetch(Request(site.url("/p")))
    assert (response.status, response.retry_after) == (status, 7)


@pytest.mark.parametrize(
    ("header", "seconds"),
    [
        ("1.5", 1.5),
        ("-4", 0),
        ("inf", MAX_RETRY_AFTER_SECONDS),
        ("9" * 500, MAX_RETRY_AFTER_SECONDS),
        ("Sun Nov  6 08:49:37 1994", 0),
        ("Fri, 31 Dec 9999 23:59:59 GMT", MAX_RETRY_AFTER_SECONDS),
        ("nan", None),
        ("soon", None),
    ],
)
def test_retry_after_is_finite(header, seconds):
    assert retry_after_seconds(header) == seconds


def test_retry_after_may_be_a_date(monkeypatch):
    monkeypatch.setattr(time, "time", lambda: 1_800_000_000)
    assert retry_after_seconds(formatdate(1_800_000_090, usegmt=True)) == 90


def test_validators_go_only_to_the_hop_that_gave_them(site, fetcher):
    redirect(site, "/old", "new/é")
    site.serve("/new/%C3%A9", "page")
    found = fetcher.fetch(Request(site.url("/old"))).url
    fetcher.fetch(Request(site.url("/old"), validated_url=found, etag='"1"', last_modified="then"))
    sent = [(seen.headers["If-None-Match"], seen.headers["If-Modified-Since"]) for seen in site.requests[2:]]
    assert sent == [(None, None), ('"1"', "then")]


def test_headers_stay_with_their_origin(site, fetcher):
    with Site() as other:
        redirect(site, "/a", "/b")
        redirect(site, "/b", other.url("/c"))
        fetcher.fetch(Request(site.url("/a"), headers={"authorization": "key", "user-agent": "mine"}))
    assert [seen.headers["Authorization"] for seen in site.requests + other.requests] == ["key", "key", None]
    assert site.requests[0].headers.get_all("User-Agent") == ["mine"]


def test_a_header_cannot_smuggle_another(site, fetcher):
    assert fault_of(fetcher, site.url(), headers={"A": "secret\r\nB: 1"}) == ("bad_header", False, False)
    assert site.requests == []


def test_cookies_last_for_one_fetch(site, fetcher):
    start = Reply("", 302, {"Location": "/p", "Set-Cookie": ["session=1; Path=/", "city=Köln"]})
    site.handle("/p", lambda seen: Reply("page") if seen.headers["Cookie"] else start)
    for _ in range(2):
        assert fetcher.fetch(Request(site.url("/p"))).body == b"page"
    sent = "session=1; city=Köln".encode().decode("latin-1")
    assert [seen.headers["Cookie"] for seen in site.requests] == [None, sent] * 2


def test_cookies_stay_with_their_host(site, fetcher):
    redirect(site, "/a", f"http://other.test:{site.port}/b", **{"Set-Cookie": "session=1"})
    fetcher.fetch(Request(f"http://shop.test:{site.port}/a"))
    assert site.requests[1].headers["Cookie"] is None


@pytest.mark.parametrize("name", ["xn--bcher-kva.test", "xn--ls8h.test", "xn--.test", "a_b.test"])
def test_a_redirect_may_name_any_host_that_resolves(site, fetcher, name):
    redirect(site, "/a", f"http://{name}:{site.port}/b")
    redirect(site, "/b", "/c")
    assert fetcher.fetch(Request(site.url("/a"))).url == f"http://{name}:{site.port}/c"


def test_redirects_end(site, fetcher):
    site.handle("*", lambda _: Reply("", 301, {"Location": f"/{len(site.requests)}"}))
    assert fault_of(fetcher, site.url("/p")) == ("redirect_loop", False, False)
    assert len(site.requests) == MAX_REDIRECTS + 1
    redirect(site, "/round", "/round?token=secret")
    assert fault_of(fetcher, site.url("/round")) == ("redirect_loop", False, False)
    assert len(site.requests) == MAX_REDIRECTS + 2


@pytest.mark.parametrize("location", ["http://[bad/?a=secret", "file:///p", "http://me:secret@shop.test/"])
def test_a_redirect_to_nonsense_is_a_fault(site, fetcher, location):
    redirect(site, "/p", location)
    assert fault_of(fetcher, site.url("/p"))[0] in {"bad_response", "address_forbidden"}


def test_the_permit_surrounds_each_hop_and_its_wait_is_not_timed(site, fetcher, monkeypatch):
    log, clock = [], [0]
    monkeypatch.setattr(time, "monotonic", lambda: clock[0])

    @contextmanager
    def permit(url):
        clock[0] += 100
        before = len(site.requests)
        yield
        log.append((url, len(site.requests) - before))

    redirect(site, "/a", "/b")
    assert fetcher.fetch(Request(site.url("/a")), permit=permit).status == 404
    assert log == [(site.url("/a"), 1), (site.url("/b"), 1)]


def test_what_the_permit_raises_stops_the_hop_and_passes_unchanged(site, fetcher):
    def permit(url):
        raise PermissionError(url)

    with pytest.raises(PermissionError):
        fetcher.fetch(Request(site.url()), permit=permit)
    with pytest.raises(SourceFault, match="address_forbidden"):
        fetcher.fetch(Request("ftp://shop.test/"), permit=permit)
    assert site.requests == []


@pytest.mark.parametrize("start", [b"", OK + b"X-Slow: ", OK + b"\r\n", OK + b"Content-Length: 9999\r\n\r\n"])
def test_a_dripping_server_meets_the_deadline(site, fetcher, start):
    def drip():
        yield start
        while not site.stopped.wait(0.01):
            yield b"a" if start else b""

    site.handle("/p", lambda _: Reply(raw=drip()))
    assert fault_of(fetcher, site.url("/p"), timeout_seconds=0.1) == ("timeout", True, True)


def test_a_stalled_resolver_meets_the_deadline(site):
    fetcher = HttpClient(Guard([], lambda host, port: site.stopped.wait() and []))
    assert fault_of(fetcher, "http://shop.test/", timeout_seconds=0.05) == ("timeout", True, True)


@pytest.mark.parametrize(
    ("sent", "reason"),
    [
        (OK + b"Content-Length: 100\r\n\r\n<p>1", "truncated_body"),
        (OK + b"Transfer-Encoding: chunked\r\n\r\n4\r\n<p>1\r\n", "truncated_body"),
        (b"HTTP/1.1 206 Partial\r\nContent-Length: 4\r\n\r\n<p>1", "truncated_body"),
        (OK + b"Content-Length: many\r\n\r\n", "connection_failed"),
        (b"what is ?token=secret\r\n\r\n", "connection_failed"),
        (b"", "connection_failed"),
    ],
)
def test_a_broken_answer_is_never_a_response(site, fetcher, sent, reason):
    site.handle("/p", lambda _: Reply(raw=[sent]))
    assert fault_of(fetcher, site.url("/p")) == (reason, True, True)


def test_an_endless_page_is_refused(site, fetcher):
    site.handle("/p", lambda _: Reply(raw=itertools.chain([OK + b"\r\n"], itertools.repeat(b"a" * 2**20))))
    assert fault_of(fetcher, site.url("/p")) == ("too_large", False, False)


def test_documents_may_be_larger_than_pages(site, fetcher):
    site.serve("/big", bytes(MAX_PAGE_BYTES + 1), headers={"Content-Type": "application/pdf"})
    assert len(fetcher.fetch(Request(site.url("/big"))).body) == MAX_PAGE_BYTES + 1
    site.serve("/huge", "", headers={"Content-Type": "text/xml", "Content-Length": MAX_DOCUMENT_BYTES + 1})
    assert fault_of(fetcher, site.url("/huge"))[0] == "too_large"


def test_the_next_address_is_tried_when_one_refuses(site):
    url = f"http://shop.test:{site.port}/"
    both = HttpClient(Guard(["127.0.0.0/8"], lambda host, port: ["127.0.0.3", "127.0.0.1"]))
    assert both.fetch(Request(url)).status == 404
    both.close()
    one = HttpClient(Guard(["127.0.0.0/8"], lambda host, port: ["127.0.0.3"]))
    assert fault_of(one, url) == ("connection_failed", True, True)


def test_a_connection_is_kept_and_its_loss_is_no_fault(site, fetcher):
    redirect(site, "/a", "/p")
    site.serve("/p", "page")
    for _ in range(2):
        fetcher.fetch(Request(site.url("/a")))
    assert len({seen.client_port for seen in site.requests}) == 1
    site.drop_connections()
    assert fetcher.fetch(Request(site.url("/p"))).body == b"page"
    replies = iter([Reply(raw=[]), Reply("again")])
    site.handle("/p", lambda _: next(replies))
    assert fetcher.fetch(Request(site.url("/p"))).body == b"again"


def test_idle_connections_are_bounded(site, fetcher, monkeypatch):
    monkeypatch.setattr(connections, "MAX_IDLE_CONNECTIONS", 2)
    for name in "abcca":
        fetcher.fetch(Request(f"http://{name}.test:{site.port}/"))
    first_a, _, first_c, second_c, second_a = (seen.client_port for seen in site.requests)
    assert first_c == second_c
    assert first_a != second_a


def test_threads_never_get_each_others_pages(site, fetcher):
    site.handle("*", lambda seen: Reply(f"http://{seen.headers['Host']}{seen.path}"))
    urls = [f"http://h{number % 7}.test:{site.port}/{number}" for number in range(300)]
    with ThreadPoolExecutor(32) as pool:
        assert list(pool.map(lambda url: fetcher.fetch(Request(url)).body.decode(), urls)) == urls


def test_tls_is_verified_against_the_name(fetcher, tmp_path, monkeypatch):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("shop.test").configure_cert(context)
    with Site(tls=context) as site:
        site.serve("/p", "page")
        url = f"https://shop.test:{site.port}/p"
        stranger = HttpClient(Guard(["127.0.0.1"], lambda host, port: ["127.0.0.1"]))
        assert fault_of(stranger, url) == ("tls_failed", False, False)
        authority.cert_pem.write_to_path(tmp_path / "ca.pem")
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
        assert [fetcher.fetch(Request(url)).body for _ in range(2)] == [b"page"] * 2
        assert len({seen.client_port for seen in site.requests}) == 1
        assert fault_of(fetcher, url.replace("shop", "other")) == ("tls_failed", False, False)


@pytest.mark.parametrize(("second", "trusted"), [("00", False), ("01", True)])
def test_last_modified_is_no_validator_within_its_own_second(fetcher, site, second, trusted):
    modified = "Fri, 01 Jan 2021 10:00:00 GMT"
    site.serve("/p", "a", headers={"Last-Modified": modified, "Date": f"Fri, 01 Jan 2021 10:00:{second} GMT"})
    assert fetcher.fetch(Request(site.url("/p"))).last_modified == (modified if trusted else None)


def test_headers_follow_an_upgrade_to_https_and_no_other_move(fetcher, site, tmp_path, monkeypatch):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("shop.test", "other.test").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    with Site(tls=context) as secure:
        secure.serve("/p", "page")
        for host, sent in (("shop.test", "k"), ("other.test", None)):
            redirect(site, "/p", f"https://{host}:{secure.port}/p")
            response = fetcher.fetch(Request(f"http://shop.test:{site.port}/p", headers={"X-Key": "k"}))
            assert secure.requests[-1].headers["X-Key"] == sent
            assert response.without_headers == (sent is None)


@pytest.mark.parametrize(
    ("header", "age"), [("60", 60), ("5, 9", 5), ("-1", 0), ("soon", 0), ("9" * 400, 315_360_000)]
)
def test_age_is_read_as_caches_write_it(fetcher, site, header, age):
    site.serve("/p", "page", headers={"Age": header})
    assert fetcher.fetch(Request(site.url("/p"))).age == age
