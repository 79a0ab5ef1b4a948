"""Addresses other than loopback are only ever shown to the guard, which opens no connection."""

import socket
from ipaddress import IPv4Address, IPv6Address

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sitefacts.domain.errors import BadInput
from sitefacts.domain.retrieval import Request, SourceFault
from sitefacts.fetch.direct import HttpClient
from sitefacts.fetch.guard import Guard
from testkit.web import Site

PUBLIC = "93.184.216.34"
PRIVATE = """0.0.0.0 10.1.2.3 100.64.0.1 127.0.0.1 169.254.1.1 172.16.0.1 192.0.0.100 192.168.1.1 198.18.0.1
    224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 fe80::1 fe80::1%1 fec0::1 fd00::1 ff0e::1 ::ffff:10.0.0.1
    ::10.0.0.1 ::ffff:0:10.0.0.1 64:ff9b::a00:1 64:ff9b:1::1 2002:a00:1::1 2001:0:1::1 2001:db8::1"""


def answering(*addresses, allow=()):
    return Guard(allow, resolve=lambda host, port: list(addresses))


def refusal(check, *arguments):
    with pytest.raises(SourceFault) as caught:
        check(*arguments)
    assert (caught.value.reason, caught.value.transient) == ("address_forbidden", False)
    return caught.value.detail


@pytest.mark.parametrize("address", PRIVATE.split())
def test_a_name_with_any_private_address_is_refused(address):
    assert "allow_networks" in refusal(answering(PUBLIC, address).addresses, "shop.test", 443)


@pytest.mark.parametrize("address", [PUBLIC, "2606:2800:220:1::1", "64:ff9b::5db8:d822"])
def test_public_addresses_pass_on_web_ports_only(address):
    guard = answering(address, allow=["10.0.0.0/8"])
    assert guard.addresses("shop.test", 80) == [address]
    assert "allow_networks" in refusal(guard.addresses, "shop.test", 8080)


@pytest.mark.parametrize(
    "host",
    ["127.0.0.1", "127.0.0.1.", "127.1", "2130706433", "0x7F000001", "0x7f.1", "017700000001", "0", "[::1]"],
)
def test_every_spelling_of_loopback_is_refused_without_a_look_up(host):
    assert "allow_networks" in refusal(answering(PUBLIC).check_url, f"http://{host}/")


@given(st.ip_addresses(v=4, network="10.0.0.0/8") | st.ip_addresses(v=4, network="127.0.0.0/8"))
def test_no_form_hides_a_private_address(address: IPv4Address):
    number = int(address)
    six_to_four = IPv6Address(0x2002 << 112 | number << 80)
    forms = [number, hex(number), f"[::ffff:{address}]", f"[64:ff9b::{address}]", f"[{six_to_four}]"]
    for host in forms:
        refusal(answering(PUBLIC).check_url, f"https://{host}/")


@pytest.mark.parametrize(
    "url",
    [
        "ftp://shop.test/",
        "file:///p",
        "//shop.test/",
        "http:///p",
        "http://user:secret@shop.test/",
        "http://shop.test:22/",
        "http://shop.test:0/",
        "http://shop.test:secret/",
        "http://0177.0.0.1/",
        "http://shop.test/\r\nX: secret",
        "http://shop.test/" + "a" * 9000,
    ],
)
def test_urls_that_are_not_plain_web_addresses_are_refused(url):
    assert "secret" not in refusal(answering(PUBLIC).check_url, url)


@given(st.text().map("http://{}".format) | st.text(".:@[]%/#?0x1fé-n").map("https://{}".format))
def test_any_text_is_a_url_or_a_fault(url):
    try:
        target = answering(PUBLIC).check_url(url)
    except SourceFault:
        return
    assert target.raw_host
    assert not target.userinfo


def test_an_allowed_network_opens_its_own_addresses_on_any_port():
    guard = answering("::ffff:10.0.0.5", allow=["10.0.0.0/24"])
    assert guard.addresses("wiki.test", 8443) == ["10.0.0.5"]
    refusal(guard.check_url, "http://10.0.1.5/")


def test_a_misspelt_network_is_bad_input():
    with pytest.raises(BadInput, match="allow_networks"):
        Guard(["localhost"])


def test_an_unknown_name_is_a_fault_of_its_host():
    def unknown(host, port):
        raise socket.gaierror

    with pytest.raises(SourceFault, match="dns_failed") as caught:
        Guard([], unknown).addresses("shop.test", 80)
    assert caught.value.transient
    assert caught.value.blames_host


def test_loopback_is_closed_by_default(site):
    refusal(HttpClient(Guard([])).fetch, Request(site.url()))
    assert site.requests == []


def test_a_redirect_cannot_leave_the_allowed_network(site, fetcher):
    with Site("127.0.0.2") as inner:
        site.serve("/p", "", 302, {"Location": inner.url("/admin")})
        refusal(fetcher.fetch, Request(site.url("/p")))
        assert inner.requests == []


def test_a_name_that_changes_its_answer_reaches_only_the_checked_address(site):
    answers = iter(["127.0.0.1", "127.0.0.2"])
    fetcher = HttpClient(Guard(["127.0.0.1/32"], lambda host, port: [next(answers)]))
    request = Request(f"http://shop.test:{site.port}/p")
    site.serve("/p", "page", headers={"Connection": "close"})
    with Site("127.0.0.2", port=site.port) as inner:
        assert fetcher.fetch(request).body == b"page"
        refusal(fetcher.fetch, request)
        assert inner.requests == []
    assert site.requests[0].headers["Host"] == f"shop.test:{site.port}"
