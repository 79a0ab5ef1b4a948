"""A list of several pages: its bounds, its failures, and a worker that stops anywhere."""

import itertools
import json

import pytest

from sitefacts.domain.clock import DAY
from sitefacts.pipeline.lists import paging
from sitefacts.pipeline.recovery.verify import verify
from sitefacts.pipeline.reporting.explain import explain
from sitefacts.pipeline.reporting.status import status
from sitefacts.pipeline.worker import lists
from sitefacts.storage.local import open_local
from testkit.web import Reply
from tests.harness import Killed, Rig
from tests.pipeline.lists.supplier import JSON, Supplier, as_feed, priced
from tests.pipeline.review.doubtful import waiting

PAGES = priced(2), priced(2, 2), priced(2, 4)


def test_every_page_is_fetched_once(acme_anywhere):
    acme = acme_anywhere
    acme.offer_pages(*PAGES)
    assert acme.run() == {"changed": 6}
    assert acme.fetched() == ["/list", "/list?page=2", "/list?page=3"]
    assert acme.records()["A5"]["provenance"]["final_url"] == acme.site.url("/list?page=3")
    assert status(acme.rig.store, acme.rig.name).lists[0].pages == 3


@pytest.mark.parametrize("answer", [500, 404, 403])
def test_a_failed_page_removes_nothing_and_leaves_its_items_stale(acme, answer):
    acme.offer_pages(*PAGES)
    acme.run()
    acme.offer_pages(PAGES[0] | {"A0": "11.00"}, *PAGES[1:])
    acme.break_page(2, answer)
    assert acme.run() == {"changed": 1, "unchanged": 1, "failed": 1}
    acme.rig.clock.sleep(2 * DAY)
    acme.run()
    statuses = [each["status"] for each in acme.records().values()]
    assert statuses == ["fresh"] * 2 + ["stale"] * 4
    assert acme.standing()["A5"] == acme.rig.source("acme").reason
    assert acme.rig.source("acme/A5").gone_since is None
    assert not status(acme.rig.store, acme.rig.name).coverage.complete


def test_an_error_page_with_the_status_200_is_not_the_end_of_a_list(acme):
    acme.offer_pages(*PAGES)
    acme.run()
    acme.site.serve(
        acme.path(3), f"<html><body><h1>Our shop</h1><p>{'We are tidying up. ' * 80}</p></body></html>"
    )
    assert acme.run() == {"unchanged": 4, "failed": 1}


def test_a_page_that_is_not_modified_still_moves_its_items(acme):
    pages = [priced(1, number) for number in range(5)]

    def page(request):
        number = int(request.query.get("page", 1))
        following = acme.site.url(acme.path(number + 1)) if number < len(pages) else None
        status = 304 if request.headers["If-None-Match"] else 200
        return Reply(as_feed(pages[number - 1], next=following), status, JSON | {"ETag": '"1"'})

    acme.site.handle("/list", page)
    acme.run()
    before = acme.records()["A4"]["provenance"]["retrieved_at"]
    acme.rig.clock.sleep(DAY)
    assert acme.run() == {"unchanged": 5}
    assert acme.site.requests[-1].headers["If-None-Match"]
    assert acme.records()["A4"]["provenance"]["retrieved_at"] > before


def test_a_retry_fetches_only_the_page_that_failed(acme):
    acme.offer_pages(*PAGES)
    answers = iter([Reply("", 500), Reply(as_feed(PAGES[2]), headers=JSON)])
    acme.site.handle(acme.path(3), lambda _: next(answers))
    assert acme.run() == {"changed": 6}
    assert acme.fetched() == ["/list", "/list?page=2", "/list?page=3", "/list?page=3"]


def test_the_rest_of_an_incomplete_first_reading_is_no_news(acme):
    acme.offer_pages(*PAGES)
    acme.break_page(2)
    acme.run()
    acme.offer_pages(*PAGES)
    assert acme.run() == {"changed": 4, "unchanged": 2}
    assert acme.changes() == []


def test_robots_txt_holds_for_each_page(acme):
    acme.site.serve("/robots.txt", "User-agent: *\nDisallow: /list?page=2\n")
    acme.offer_pages(*PAGES)
    acme.run()
    assert acme.fetched() == ["/list"]
    assert acme.rig.source("acme").reason == "robots_denied"


def test_a_loop_ends_the_reading_as_incomplete(acme):
    acme.offer_pages(*PAGES, last_leads_to=1)
    assert acme.run() == {"changed": 6, "failed": 1}
    assert acme.rig.source("acme").reason == "list_incomplete"
    assert len(acme.fetched()) == 3


def test_a_last_page_that_is_served_for_every_later_one_ends_the_list(acme):
    def page(request):
        number = int(request.query.get("page", 1))
        following = acme.site.url(acme.path(number + 1))
        return Reply(as_feed(PAGES[min(number, 2) - 1], next=following), headers=JSON)

    acme.site.handle("/list", page)
    assert acme.run() == {"changed": 4}
    assert len(acme.fetched()) == 3


def test_paging_stops_at_its_limit(acme, monkeypatch):
    monkeypatch.setattr(paging, "MAX_PAGES", 2)
    acme.offer_pages(*PAGES)
    assert acme.run() == {"changed": 4, "failed": 1}


def test_a_list_that_gives_far_fewer_items_than_it_states_is_incomplete(acme):
    acme.offer_pages(PAGES[0], total=50)
    acme.run()
    assert acme.rig.source("acme").reason == "list_incomplete"


def test_a_key_on_two_pages_is_one_item_or_is_held(acme):
    acme.offer_pages({"A0": "1.00", "A1": "2.00"}, {"A0": "1.00", "A1": "2.50", "A2": "3.00"})
    assert acme.run() == {"changed": 2, "review": 1}
    assert waiting(acme.rig) == {"duplicate_key": 1}


def test_a_refresh_during_a_reading_gets_a_reading_of_its_own(acme, monkeypatch):
    monkeypatch.setattr(lists, "FETCHING_SECONDS", -1)
    acme.offer_pages(*PAGES)
    acme.rig.start([acme.spec()])
    acme.rig.drain(patience=-1)
    assert acme.fetched() == ["/list"]
    acme.offer_pages(PAGES[0] | {"A0": "11.00"}, *PAGES[1:])
    acme.run()
    assert acme.prices()["A0"] == "11.00"


def test_a_ticket_that_runs_out_of_time_leaves_the_rest_to_the_next(acme, monkeypatch):
    monkeypatch.setattr(lists, "STORING_SECONDS", -1)
    acme.offer(priced(80))
    run = acme.rig.start([acme.spec()])
    counts = []
    while not acme.rig.summary(run).finished:
        acme.rig.drain(patience=-1)
        acme.rig.clock.sleep(1)
        counts.append(len(acme.records()))
    assert len(set(counts)) > 3
    assert acme.rig.outcomes(run) == {"changed": 80}
    assert acme.fetched() == ["/list"]


def test_a_worker_that_has_lost_its_list_writes_no_item(acme):
    def answer(_):
        acme.site.serve("/new", as_feed({"B": "1.00"}), headers=JSON)
        acme.rig.start([acme.spec("/new")])
        return Reply(as_feed(PAGES[0]), headers=JSON)

    acme.site.handle("/list", answer)
    acme.run()
    assert acme.prices() == {"B": "1.00"}


def test_a_kill_at_any_commit_loses_and_doubles_nothing(tmp_path, site, monkeypatch):
    for fatal in itertools.count():
        store = open_local(tmp_path / str(fatal), create=True)
        acme = Supplier(Rig(store), site)
        acme.offer_pages(priced(3), priced(2, 3))
        acme.run()
        acme.offer_pages(priced(2) | {"A0": "11.00"}, priced(3, 3))
        run, commits, commit = acme.rig.start(refresh=True), itertools.count(), store.table.commit

        def dying(writes, commit=commit, commits=commits, fatal=fatal):
            commit(writes)
            if any(each.key.sk == "acme" for each in writes) and next(commits) == fatal:
                raise Killed

        monkeypatch.setattr(store.table, "commit", dying)
        try:
            acme.rig.drain()
            was_killed = False
        except Killed:
            was_killed = True
            acme.rig.drain()
        assert acme.rig.outcomes(run) == {"changed": 2, "unchanged": 3, "gone": 1}
        assert sorted(acme.changes()) == [("A0", "changed", "price"), ("A5", "added", None)]
        assert len(acme.rig.history("acme/A1")) == 2
        assert verify(acme.rig.store).problems == []
        store.table.close()
        if not was_killed:
            break
    assert fatal > 6


def test_a_feed_goes_on_past_pages_that_give_no_item(acme):
    def products(request):
        prices = {"price": "1050", "currency_code": "EUR", "currency_minor_unit": 2}
        page, kind = int(request.query.get("page", 1)), request.query.get("type", "variable")
        number = page + 100 * (kind == "variation")
        product = {"id": number, "name": "Elbow", "sku": f"A{number}", "type": kind, "prices": prices}
        product |= {
            "permalink": acme.site.url(f"/p/{number}"),
            "variations": [{"id": 101}] * (kind == "variable"),
        }
        return Reply.json([product] if page <= 2 else [])

    acme.site.handle("/wp-json/wc/store/v1/products", products)
    acme.run(path="/wp-json/wc/store/v1/products?per_page=1")
    assert "A101" in [each["data"]["sku"] for each in acme.records().values()]


class TestShopify:
    @pytest.fixture
    def shop(self, acme):
        variant = {"id": 1, "title": "Default Title", "sku": "A0", "price": "10.50", "available": True}
        product = {"id": 7, "title": "Elbow", "handle": "elbow", "vendor": "Acme", "variants": [variant]}

        def feed(request):
            return Reply.json({"products": [product] if request.query.get("page", "1") == "1" else []})

        acme.site.handle("/products.json", feed)
        acme.site.serve("/meta.json", json.dumps({"currency": "CAD"}), headers=JSON)
        acme.run(path="/products.json")
        return acme

    def test_the_shops_currency_is_fetched_once_and_kept_as_evidence(self, shop):
        [item] = shop.records().values()
        assert item["data"]["currency"] == "CAD"
        assert shop.fetched().count("/meta.json") == 1
        assert explain(shop.rig.store, shop.rig.name, item["id"])["audit"]["evidence_found"]["currency"]

    @pytest.mark.parametrize("answer", [("", 500), ("", 404), ("<h1>Back soon</h1>", 200)])
    def test_its_failure_changes_nothing(self, shop, answer):
        shop.site.serve("/meta.json", *answer)
        assert shop.run(path="/products.json") == {"unchanged": 1}
        assert [each["data"]["currency"] for each in shop.records().values()] == ["CAD"]

    def test_another_currency_is_held(self, shop):
        shop.site.serve("/meta.json", json.dumps({"currency": "USD"}), headers=JSON)
        assert shop.run(path="/products.json") == {"review": 1}


def test_a_category_is_read_through_its_pages(acme):
    def category(request):
        page = int(request.query.get("page", 1))
        cards = "".join(
            f'<li><a href="/p/elbow-{size}"><img src="/{size}.jpg"><h2>Brass elbow {size} mm</h2></a>'
            f'<span class="price">€{size}.90</span></li>'
            for size in range(10 * page, 10 * page + 6)
            if page < 3
        )
        onwards = f'<a rel="next" href="/list?page={page + 1}">Next</a>'
        about = "<p>We have made fittings for plumbers and gas fitters since 1952.</p>" * 10
        return Reply(f'<html lang="en"><body><h1>Elbows</h1><ul>{cards}</ul>{onwards}{about}</body></html>')

    acme.site.handle("/list", category)
    assert acme.run() == {"changed": 12}
    assert acme.run() == {"unchanged": 12}
    assert acme.prices()["elbow-21"] == "21.90"
    assert all(explain(acme.rig.store, acme.rig.name, "acme/elbow-21")["audit"]["evidence_found"].values())
