import pytest

from sitefacts.browser.install import Install
from sitefacts.browser.orders import Lack, Rendered
from sitefacts.domain.retrieval import Response
from sitefacts.pipeline.core import rendering
from testkit.pages import product_page
from testkit.script_shop import document

SHELL = document('<div id="root"></div>', "start()")


class FakeBrowser:
    def __init__(self):
        self.rendered = []
        self.lack = None

    def render(self, order, _):
        url = order.request.url
        self.rendered.append(url)
        return Rendered(Response(url, 200, product_page().encode(), content_type="text/html"), lack=self.lack)


@pytest.fixture
def browser(monkeypatch):
    browser = FakeBrowser()
    monkeypatch.setattr(rendering, "find_install", Install)
    monkeypatch.setattr(rendering.BrowserFetcher, "render", browser.render)
    return browser


def plain_requests(site):
    return sum(request.path != "/robots.txt" for request in site.requests)


def test_a_host_that_always_needs_scripts_is_remembered_until_it_no_longer_does(rig, site, browser):
    site.serve("*", SHELL)
    assert rig.run({f"s{n}": site.url(f"/{n}") for n in range(10)}) == {"changed": 10}
    assert plain_requests(site) < 6
    site.requests.clear()
    assert rig.run(refresh=True) == {"unchanged": 10}
    assert 1 <= plain_requests(site) < 4
    site.serve("*", product_page())
    browser.rendered.clear()
    assert rig.run(refresh=True) == {"unchanged": 10}
    assert browser.rendered == []
    assert rig.record("s0")["provenance"]["provider"] is None


def test_the_sources_of_one_url_share_a_render(local_rig, site, browser):
    site.serve("*", SHELL)
    assert local_rig.run({"a": site.url("/p"), "b": site.url("/p")}) == {"changed": 2}
    assert len(browser.rendered) == 1


def test_a_page_that_lacks_data_leaves_the_last_good_record(rig, site, browser):
    site.serve("*", SHELL)
    rig.run({"a": site.url("/p")})
    browser.lack = Lack("The price did not come.", transient=True)
    assert rig.run(refresh=True) == {"review": 1}
    assert rig.record("a")["status"] == "stale"
    assert [attempt.reason for attempt in rig.attempts("a")[1:]] == ["data_missing"] * 3


def test_a_datasets_own_fallback_wins(paid, site, browser):
    site.serve("*", SHELL)
    paid.rig.configure(dataset={"fallback": "nstproxy"})
    paid.rig.start({"a": site.url("/p")})
    paid.rig.drain(patience=60)
    assert plain_requests(site) >= 1
    assert browser.rendered == []
