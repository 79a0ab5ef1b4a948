import gzip
import json
import select
import socket
from contextlib import ExitStack
from itertools import pairwise

import pytest

from sitefacts.domain.clock import Clock
from sitefacts.domain.retrieval import MAX_PAGE_BYTES
from testkit.proxy import FakeProxy
from testkit.script_shop import document, price_of, product_page
from testkit.web import Reply, Site

pytestmark = pytest.mark.extras

# TO is the forbidden server, and /to/STATUS redirects there.
PROBES = """
const add = (html) => document.body.append(document.createRange().createContextualFragment(html));
const work = (code, Kind = Worker) => new Kind(URL.createObjectURL(new Blob([code])));
const ice = (urls) => {
  const peer = new RTCPeerConnection({iceServers: [{urls, username: "a", credential: "b"}]});
  peer.createDataChannel("a");
  peer.createOffer().then((offer) => peer.setLocalDescription(offer));
};
const rules = (kind) => JSON.stringify({[kind]: [{source: "list", urls: ["http://TO/" + kind]}]});
for (const probe of [
  () => fetch("http://TO/fetch", {mode: "no-cors"}),
  () => fetch("http://TO/post", {method: "POST", headers: {"X-A": "b"}}),
  () => { const request = new XMLHttpRequest(); request.open("GET", "http://TO/xhr"); request.send() },
  ...[301, 302, 307].map((status) => () => fetch("/to/" + status, {mode: "no-cors"})),
  () => navigator.sendBeacon("http://TO/beacon"),
  () => addEventListener("pagehide", () => navigator.sendBeacon("http://TO/leaving")),
  () => new EventSource("http://TO/events"),
  () => new WebSocket("ws://TO/socket"),
  () => new WebTransport("https://TO/transport"),
  () => import("http://TO/module.js"),
  () => work('fetch("http://TO/worker"); new WebSocket("ws://TO/worker"); importScripts("http://TO/w.js")'),
  () => work('fetch("http://TO/shared"); new WebSocket("ws://TO/shared")', SharedWorker),
  () => navigator.serviceWorker.register("/service.js"),
  () => ice("stun:TO"),
  () => ice("turn:TO?transport=tcp"),
  () => open("http://TO/popup"),
  () => add('<img src="http://TO/img"><video src="http://TO/video"></video><object data="http://TO/o">'),
  () => add('<iframe src="http://TO/frame"></iframe><iframe src="/to/302"></iframe>'),
  () => add('<script src="http://TO/script"><\\/script><script src="/to/302"><\\/script>'),
  () => add('<link rel=stylesheet href="http://TO/css"><style>@import "http://TO/import";</style>'),
  ...["prefetch", "preconnect", "prerender"].map((rel) => () => add(`<link rel=${rel} href="http://TO/l">`)),
  ...["prefetch", "prerender"].map((kind) =>
    () => add(`<script type=speculationrules>${rules(kind)}<\\/script>`)),
  () => { add('<form id=f target=_blank method=post action="http://TO/form"></form>'); f.submit() },
]) try { probe() } catch {}
setTimeout(() => {}, 700);
"""


class Forbidden:
    """Notices any connection or datagram."""

    def __init__(self, stack):
        self._tcp = stack.enter_context(socket.create_server(("127.0.0.2", 0)))
        self.port = self._tcp.getsockname()[1]
        self._udp = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        self._udp.bind(("127.0.0.2", self.port))

    @property
    def was_reached(self):
        return bool(select.select([self._tcp, self._udp], [], [], 0.1)[0])


@pytest.fixture
def forbidden():
    with ExitStack() as stack:
        yield Forbidden(stack)


@pytest.fixture
def other_shop():
    with Site("127.0.0.3") as site:
        site.serve("*", "{}", headers={"Access-Control-Allow-Origin": "*"})
        yield site


def serve_probes(shop, target):
    for status in (301, 302, 307):
        shop.serve(f"/to/{status}", "", status, {"Location": f"http://{target}/redirected"})
    shop.serve(
        "/service.js", f'fetch("http://{target}/service")', headers={"Content-Type": "text/javascript"}
    )
    shop.serve("/probes", product_page("shell", 7, more=PROBES.replace("TO", target)))


@pytest.mark.parametrize("host", ["127.0.0.2", "private.test"])
def test_no_probe_reaches_a_forbidden_address(browsing, shop, forbidden, host):
    serve_probes(shop, f"{host}:{forbidden.port}")
    assert browsing.read(shop.url("/probes"))["data"]["price"] == price_of(7)
    assert not forbidden.was_reached


def test_the_probes_do_reach_an_address_that_is_allowed(browsing, shop, other_shop):
    serve_probes(shop, f"127.0.0.3:{other_shop.port}")
    browsing.read(shop.url("/probes"))
    assert {"/fetch", "/xhr", "/redirected", "/socket", "/worker"} <= {r.path for r in other_shop.requests}


@pytest.mark.parametrize("way", ["status", "script"])
def test_a_document_is_not_redirected_to_a_forbidden_address(browsing, shop, forbidden, way):
    browsing.configure(via="browser")
    target = f"http://private.test:{forbidden.port}/"
    if way == "status":
        shop.serve("/away", "", 302, {"Location": target})
    else:
        shop.serve("/away", document("", f"location = {json.dumps(target)}"))
    assert browsing.read(shop.url("/away"))["reason"] == "address_forbidden"
    assert not forbidden.was_reached


def test_chromium_asks_for_no_host_of_its_own(browsing, shop):
    browsing.looked_up.clear()
    form = 'document.body.insertAdjacentHTML("beforeend", "<form><input name=email><input name=zip></form>")'
    shop.serve("/form", product_page("shell", 7, more=form))
    assert browsing.read(f"http://shop.test:{shop.port}/form")["status"] == "fresh"
    assert set(browsing.looked_up) == {"shop.test"}


def test_robots_txt_holds_for_redirects_workers_and_prefetches(browsing, shop):
    browsing.configure(via="browser")
    shop.serve("/robots.txt", "User-agent: *\nDisallow: /secret")
    shop.serve("/away", "", 302, {"Location": "/secret/page"})
    shop.serve("/worker.js", 'fetch("/secret/worker")', headers={"Content-Type": "text/javascript"})
    rules = json.dumps({"prefetch": [{"source": "list", "urls": ["/secret/rule"]}]})
    hints = f'<link rel=prefetch href="/secret/hint"><script type=speculationrules>{rules}</script>'
    more = 'new Worker("/worker.js"); fetch("/away"); setTimeout(() => {}, 500)'
    shop.serve("/tap", product_page("shell", 7, more=more) + hints)
    assert browsing.read(shop.url("/away"), "a")["reason"] == "robots_denied"
    assert browsing.read(shop.url("/tap"), "b")["status"] == "fresh"
    assert [request.path for request in shop.requests if "secret" in request.path] == []


def test_documents_and_data_requests_keep_the_hosts_pace(browsing, shop, monkeypatch):
    for name in ("now", "sleep"):
        monkeypatch.setattr(browsing.rig.clock, name, getattr(Clock(), name))
    browsing.configure(requests_per_second=3)
    shop.serve("/tap", product_page("shell", 7, more='fetch("/api/products/1"); fetch("/api/products/2")'))
    assert browsing.read(shop.url("/tap"))["status"] == "fresh"
    times = [request.time for request in shop.requests if not request.path.endswith((".js", ".css"))]
    assert len(times) == 6
    assert min(later - earlier for earlier, later in pairwise(times)) > 0.15


def test_a_429_for_data_closes_the_hosts_gate(browsing, shop):
    shop.serve("/api/products/7", "", 429, {"Retry-After": "600"})
    browsing.read(shop.url("/shell/7"))
    assert browsing.rig.store.gates().value("127.0.0.1").asked_until > browsing.rig.clock.now() + 500


def test_it_names_itself_and_sends_a_sites_headers_to_that_site_alone(browsing, shop, other_shop):
    headers = {"X-Key": "secret", "Cookie": "account=secret"}
    browsing.configure(dataset={"sites": {"127.0.0.1": {"headers": headers}}})
    shop.serve("/away", "", 302, {"Location": other_shop.url("/redirected")})
    more = f'fetch("{other_shop.url("/asked")}"); fetch("/away")'
    shop.serve("/tap", product_page("shell", 7, more=more), headers={"Set-Cookie": "visit=1"})
    browsing.read(shop.url("/tap"))
    data = next(request for request in shop.requests if request.path == "/api/products/7")
    assert data.headers["X-Key"] == "secret"
    assert set(data.headers["Cookie"].split("; ")) == {"account=secret", "visit=1"}
    assert {"/asked", "/redirected"} <= {request.path for request in other_shop.requests}
    assert not any("secret" in str(request.headers) for request in other_shop.requests)
    assert all(r.headers["User-Agent"].startswith("sitefacts/") for r in shop.requests + other_shop.requests)


def test_a_page_finds_nothing_that_an_earlier_one_stored(browsing, shop):
    browsing.configure(via="browser")
    script = """
        const found = [document.cookie, localStorage.a, sessionStorage.a, name];
        indexedDB.databases().then((all) => {
          fetch("/found?what=" + [...found, ...all.map((each) => each.name)].join(""));
          indexedDB.open("a");
        });
        onpagehide = () => { document.cookie = "a=1"; localStorage.a = sessionStorage.a = name = "1" };
        onpagehide();
    """
    shop.serve("/found", "")
    shop.serve("/tap", product_page("shell", 7, more=script))
    browsing.rig.run({"a": shop.url("/tap?a"), "b": shop.url("/tap?b")})
    assert [r.path for r in shop.requests if r.path.startswith("/found")] == ["/found?what="] * 2
    assert [r.path for r in shop.requests].count("/react.js") == 1  # so they had one tab


def test_the_operators_proxy_is_asked_for_the_checked_address(browsing, shop, monkeypatch):
    browsing.configure(via="browser")
    with FakeProxy() as proxy:
        proxy.login = ("user", "word")
        monkeypatch.setenv("HTTP_PROXY", proxy.address(login=proxy.login))
        assert browsing.read(f"http://shop.test:{shop.port}/shell/7")["status"] == "fresh"
    assert len(proxy.asked) > 1  # the first is for robots.txt
    assert set(proxy.asked) == {f"CONNECT 127.0.0.1:{shop.port}"}


def test_a_document_that_unpacks_past_the_limit_is_refused(browsing, shop):
    browsing.configure(via="browser")
    bomb = gzip.compress(b" " * (MAX_PAGE_BYTES + 1))
    shop.handle("/bomb", lambda _: Reply(bomb, headers={"Content-Encoding": "gzip"}))
    assert browsing.read(shop.url("/bomb"))["reason"] == "too_large"
