"""Over HTTPS the proxy sees only a host and a port."""

import base64
import hashlib
import ssl
from contextlib import closing

import pytest
import trustme
from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from sitefacts.browser import chromium as browser
from sitefacts.pipeline.core.polite_fetch import FetchSession
from testkit.script_shop import document
from testkit.web import Reply, Site
from tests.browser.conftest import NAMES, Browsing

pytestmark = pytest.mark.extras

PAGE = document(
    '<div id="root"></div>',
    """fetch("/api/price").then((answer) => answer.json()).then(({price}) => root.innerHTML =
    `<main><h1>Brass tap</h1><p class="price">$${price}</p><button>Add to cart</button></main>`)""",
)


def key_digest(certificate):
    key = x509.load_pem_x509_certificate(certificate.cert_chain_pems[0].bytes()).public_key()
    encoded = key.public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)
    return base64.b64encode(hashlib.sha256(encoded).digest()).decode()


def site_with(certificate, host="127.0.0.1"):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    certificate.configure_cert(context)
    site = Site(host, tls=context)
    site.serve("/tap", PAGE)
    site.handle("/api/price", lambda _: Reply.json({"price": "27.95"}))
    return site


@pytest.fixture
def authority(tmp_path, monkeypatch):
    """Python trusts it, and Chromium does not."""
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    return authority


@pytest.fixture
def trusted(authority, monkeypatch):
    """A certificate that Chromium takes too."""
    certificate = authority.issue_cert(*NAMES)
    flag = f"--ignore-certificate-errors-spki-list={key_digest(certificate)}"
    monkeypatch.setattr(browser, "FLAGS", (*browser.FLAGS, flag))
    return certificate


@pytest.fixture
def browsing(local_rig, chromium, trusted):
    with closing(FetchSession(lambda host, port: [NAMES[host]] if host in NAMES else [])) as session:
        yield Browsing(local_rig, session, [])


def test_a_page_is_rendered_and_its_data_requests_obey_robots_txt(browsing, trusted):
    with site_with(trusted) as shop:
        url = f"https://shop.test:{shop.port}/tap"
        assert browsing.read(url)["data"]["price"] == "27.95"
        shop.serve("/robots.txt", "User-agent: *\nDisallow: /api/")
        assert browsing.read(url)["reason"] == "data_missing"
        assert [request.path for request in shop.requests].count("/api/price") == 1


def test_a_private_address_gets_no_request(browsing, trusted):
    with site_with(trusted) as shop, site_with(trusted, NAMES["private.test"]) as private:
        script = f'<script src="https://private.test:{private.port}/a.js"></script>'
        shop.serve("/tap", PAGE.replace("<body>", f"<body>{script}"))
        assert browsing.read(f"https://shop.test:{shop.port}/tap")["data"]["price"] == "27.95"
        assert private.requests == []


def test_a_certificate_that_chromium_does_not_trust_fails_the_page(browsing, authority):
    with site_with(authority.issue_cert("shop.test")) as shop:
        assert browsing.read(f"https://shop.test:{shop.port}/tap")["reason"] == "tls_failed"
        assert "Chromium" in browsing.detail()
