"""`fresh` means a page that there is reason to think current: validators, caches and redirects."""

import json
from collections import Counter

import pytest
from msgspec.structs import replace

from sitefacts.domain.clock import DAY, timestamp
from sitefacts.domain.digests import digest
from testkit.pages import product_page
from testkit.web import Reply, Site
from tests.pipeline.shops import FAST

LAST_MODIFIED = "Mon, 01 Jan 2024 00:00:00 GMT"


class Shop(Site):
    """Twelve pages. Its validator follows each page, unless `constant` gives one."""

    def __init__(self, constant=None):
        super().__init__()
        self.constant = constant
        self.prices = {f"p{number:02}": "10.00" for number in range(12)}
        self.statuses = Counter()

    @property
    def sources(self):
        return {name: self.url(f"/{name}") for name in self.prices}

    def answer(self, request):
        if (name := request.path[1:]) not in self.prices:
            return Reply("", 404)
        price = "20.00" if request.headers["X-Market"] else self.prices[name]
        validator = self.constant or {"ETag": f'"{digest(self.prices[name])}"'}
        sent = request.headers["If-None-Match"] or request.headers["If-Modified-Since"]
        status = 304 if sent in validator.values() else 200
        self.statuses[status] += 1
        page = product_page(price, sku=name, extra='<b id="maker">Larch</b>')
        return Reply(page if status == 200 else "", status, validator)

    def refresh(self, rig, days=1):
        self.statuses.clear()
        rig.clock.sleep(days * DAY)
        return rig.run(refresh=True)


@pytest.fixture
def shop():
    with Shop() as shop:
        yield shop


def prices(rig, shop):
    return {name: rig.record(name)["data"]["price"] for name in shop.prices}


def validated(rig, shop):
    """A source whose last answer was 304."""
    return next(name for name in shop.prices if rig.attempts(name)[-1].http_status == 304)


def test_an_honest_host_is_sampled_and_otherwise_answers_304(rig, shop):
    rig.run(shop.sources)
    for _ in range(2):
        assert shop.refresh(rig) == {"unchanged": 12}
        assert 3 <= shop.statuses[200] <= 5


@pytest.mark.parametrize("constant", [{"ETag": '"v1"'}, {"ETag": 'W/"v1"'}, {"Last-Modified": LAST_MODIFIED}])
def test_a_constant_validator_hides_no_change_and_is_not_used_again(rig, shop, constant):
    shop.constant = constant
    rig.run(shop.sources)
    shop.prices = dict.fromkeys(shop.prices, "12.00")
    assert shop.refresh(rig) == {"changed": 12}
    assert shop.refresh(rig) == {"unchanged": 12}
    assert shop.statuses == {200: 12}


def test_a_change_that_no_sample_meets_is_found_within_a_week(local_rig, shop):
    shop.constant = {"ETag": '"v1"'}
    local_rig.run(shop.sources)
    shop.refresh(local_rig)
    shop.prices[validated(local_rig, shop)] = "12.00"
    for _ in range(6):
        shop.refresh(local_rig)
    assert prices(local_rig, shop) == shop.prices


def test_new_headers_bring_whole_pages(rig, shop):
    rig.run(shop.sources)
    rig.configure(dataset={"sites": {shop.host: {"headers": {"X-Market": "ch"}}}})
    assert shop.refresh(rig) == {"changed": 12}
    shop.refresh(rig)
    assert shop.statuses[304] > 0  # the host has done nothing wrong


def test_a_304_is_read_again_under_new_rules(rig, shop):
    rig.run(shop.sources)
    rig.configure(dataset={"fields": {"brand": {"css": "#maker"}}})
    assert shop.refresh(rig) == {"changed": 12}
    assert rig.record(validated(rig, shop))["data"]["brand"] == "Larch"


def test_a_304_keeps_a_held_page_held(rig, shop):
    rig.run(shop.sources)
    shop.prices = dict.fromkeys(shop.prices, "100.00")
    assert shop.refresh(rig) == shop.refresh(rig) == {"review": 12}
    assert rig.record(validated(rig, shop))["status"] == "stale"


def test_a_304_that_was_not_asked_for_is_no_answer(local_rig, site):
    site.serve("/p", product_page(), headers={"ETag": '"v1"'})
    local_rig.run({"a": site.url("/p")})
    site.serve("/p", "", 304)
    assert local_rig.run(refresh=True) == {"failed": 1}


@pytest.mark.parametrize("left", [None, b""])
def test_a_refresh_heals_a_lost_page_whatever_the_validators_say(rig, shop, left):
    rig.run(shop.sources)
    for key in map(rig.page_blob, shop.prices):
        rig.store.blobs.delete(key) if left is None else rig.store.blobs.put(key, left)
    assert shop.refresh(rig) == {"unchanged": 12}
    for name, url in shop.sources.items():
        assert b"Larch" in rig.pages(name).read(url, rig.source(name).page.content_hash)


def cached(site, page, days):
    site.serve("/p", page, headers={"Age": str(int(days * DAY))})


def test_a_cached_page_was_retrieved_when_it_was_cached(rig, site):
    cached(site, product_page(), days=30)
    rig.run({"a": site.url("/p")})
    assert rig.record("a")["provenance"]["retrieved_at"] < timestamp(rig.clock.now() - 30 * DAY)


def test_an_older_copy_never_replaces_a_newer_page(rig, site):
    site.serve("/p", product_page("12.00"))
    rig.run({"a": site.url("/p")})
    cached(site, product_page("10.00"), days=30)
    assert rig.run(refresh=True) == {"failed": 1}
    assert rig.record("a")["reason"] == "outdated_copy"
    assert rig.record("a")["data"]["price"] == "12.00"
    assert site.requests[-1].headers["Cache-Control"] == "no-cache"


@pytest.mark.parametrize("extra", ["", "<!-- another token -->"])
def test_an_older_copy_that_says_the_same_moves_no_time(rig, site, extra):
    site.serve("/p", product_page())
    rig.run({"a": site.url("/p")})
    before = rig.record("a")["provenance"]
    cached(site, product_page(extra=extra), days=30)
    assert rig.run(refresh=True) == {"unchanged": 1}
    assert rig.record("a")["provenance"] == before


def test_a_time_from_a_wrong_clock_does_not_make_every_page_older(local_rig, site):
    site.serve("/p", product_page("12.00"))
    local_rig.run({"a": site.url("/p")})
    rows = local_rig.store.sources("default")
    ahead = local_rig.clock.now() + 365 * DAY
    rows.update("a", lambda source: replace(source, page=replace(source.page, retrieved_at=ahead)))
    site.serve("/p", product_page("13.00"))
    assert local_rig.run(refresh=True) == {"changed": 1}


def test_a_page_that_could_not_be_sent_its_headers_is_held(rig, site, elsewhere):
    rig.configure(fetch=FAST, dataset={"sites": {site.host: {"headers": {"X-Key": "k"}}}})
    site.serve("/p", product_page("60.00"))
    rig.run({"a": site.url("/p")})
    site.serve("/p", "", 302, {"Location": elsewhere.url("/p")})
    elsewhere.serve("/p", product_page("89.00"))
    assert rig.run(refresh=True) == {"review": 1}
    assert rig.record("a")["reason"] == "headers_dropped"
    assert elsewhere.requests[-1].headers["X-Key"] is None


def test_a_redirect_to_another_variant_is_checked_though_the_bytes_are_the_same(rig, site):
    offers = [
        {
            "@type": "Offer",
            "sku": sku,
            "price": price,
            "priceCurrency": "EUR",
            "url": site.url(f"/p?variant={sku}"),
        }
        for sku, price in (("111", "2.00"), ("222", "900.00"))
    ]
    markup = json.dumps({"@type": "Product", "name": "Valve", "offers": offers})
    page = f'<script type="application/ld+json">{markup}</script><h1>Valve</h1><button>Add to cart</button>'
    for sku, outcome in (("111", "changed"), ("222", "review")):
        site.serve(f"/p?variant={sku}", page)
        site.serve("/valve/p", "", 302, {"Location": f"/p?variant={sku}"})
        assert rig.run({"a": site.url("/valve/p")}, refresh=True) == {outcome: 1}
    assert rig.record("a")["data"]["price"] == "2.00"


def test_a_new_rule_is_checked_like_a_new_page(rig, site):
    site.serve("/p", product_page("200.00", extra='<b id="deposit">EUR 2.00</b>'))
    rig.run({"a": site.url("/p")})
    rig.configure(dataset={"fields": {"price": "#deposit"}})
    assert rig.run(refresh=True) == {"review": 1}
    assert rig.record("a")["data"]["price"] == "200.00"
