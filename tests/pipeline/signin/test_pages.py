"""What the public is shown never replaces what the account is shown."""

import pytest

from sitefacts.domain.clock import HOUR
from sitefacts.domain.specs import Spec
from sitefacts.pipeline.core.datasets import saved_settings
from sitefacts.pipeline.worker.replay import Replay
from testkit.pages import product_page
from testkit.trade_shop import CONTRACT, PUBLIC
from testkit.web import Reply, Site
from tests.pipeline.signin.buying import configure, detail, posts, price

PASTED = {"signed_in": "a.account", "headers": {"Cookie": "shop=${COOKIE}"}}


def with_pasted_cookie(rig, shop):
    rig.secrets["COOKIE"] = shop.new_session()
    return configure(rig, shop, PASTED)


def records(rig):
    return [rig.record(row.name) for row in rig.store.records(rig.name).scan()]


def source(shop, path):
    return [Spec("s", shop.url(path), many=path in ("/c", "/feed.json"))]


@pytest.mark.parametrize("path", ["/p/v1", "/c", "/feed.json", "/members/v1"])
def test_an_expired_cookie_leaves_the_contract_price_stale(rig, shop, path):
    with_pasted_cookie(rig, shop).run(source(shop, path))
    shop.expire()
    assert rig.run(refresh=True) == {"failed": 1}
    assert rig.source("s").reason == "login_required"
    assert rig.source("s").gone_since is None
    assert {record["data"]["price"] for record in records(rig)} == {CONTRACT}


@pytest.mark.parametrize("path", ["/c", "/feed.json", "/members/v1"])
def test_an_expired_session_is_renewed_whatever_the_answer(local_rig, shop, path):
    rig = configure(local_rig, shop)
    rig.run(source(shop, path))
    shop.expire()
    assert set(rig.run(refresh=True)) == {"unchanged"}
    assert {record["data"]["price"] for record in records(rig)} == {CONTRACT}
    assert shop.sign_ins == 2


def test_a_feed_is_fetched_again_if_the_check_has_revived_the_session(local_rig, shop):
    def remembering(request):
        del request.headers["Cookie"]
        request.headers["Cookie"] = cookie = f"shop={shop.new_session()}"
        reply = shop._route(request)
        reply.headers["Set-Cookie"] = f"{cookie}; Path=/"
        return reply

    rig = configure(local_rig, shop)
    rig.run(source(shop, "/feed.json"))
    shop.expire()
    shop.handle("/account", remembering)
    assert set(rig.run(refresh=True)) == {"unchanged"}
    assert {record["data"]["price"] for record in records(rig)} == {CONTRACT}


@pytest.mark.parametrize("path", ["/p/v1", "/feed.json"])
@pytest.mark.parametrize("is_pasted", [False, True])
def test_a_selector_that_a_guest_s_page_comes_to_match_lets_no_public_price_in(
    local_rig, shop, path, is_pasted
):
    def redesigned(request):
        reply = shop._route(request)
        if request.path not in ("/login", "/feed.json"):
            reply.body += '<a class="account" hidden>Account</a>'
        return reply

    rig = with_pasted_cookie(local_rig, shop) if is_pasted else configure(local_rig, shop)
    rig.run(source(shop, path))
    shop.handle("*", redesigned)
    shop.expire()
    rig.clock.sleep(HOUR)
    assert rig.run(refresh=True) == {"failed": 1}
    assert "for a guest too" in detail(rig, "s")
    assert {record["data"]["price"] for record in records(rig)} == {CONTRACT}


def test_a_selector_that_the_form_s_page_matches_costs_no_try(local_rig, shop):
    rig = configure(local_rig, shop, shop.table(signed_in="h1"), password="wrong")
    assert rig.run(shop.products(1)) == {"failed": 1}
    assert "for a guest too" in detail(rig, "v0")
    assert posts(shop) == []


def test_a_guest_s_page_is_asked_for_once(local_rig, shop):
    with_pasted_cookie(local_rig, shop).run(shop.products(3))
    as_guest = [request.path for request in shop.requests if "Cookie" not in request.headers]
    assert len(as_guest) == 2
    assert as_guest[0] == "/robots.txt"


def test_a_feed_that_is_not_sent_the_session_s_cookie_is_not_accepted(local_rig, shop):
    def sign_in(_):
        cookie = f"shop={shop.new_session()}; Path=/account"
        return Reply("", 303, {"Location": "/account", "Set-Cookie": cookie})

    shop.handle("/session", sign_in)
    assert configure(local_rig, shop).run(source(shop, "/feed.json")) == {"failed": 1}
    assert "keeps the session's cookies from this address" in detail(local_rig, "s")
    assert len(posts(shop)) == 1


def test_another_site_s_page_does_not_count_as_signed_in(local_rig, shop):
    with Site("127.0.0.2") as other:
        other.serve("/p/v1", product_page(PUBLIC, extra='<a class="account">Sign in</a>'))
        shop.serve("/p/v1", "", 302, {"Location": other.url("/p/v1")})
        configure(local_rig, shop).run(source(shop, "/p/v1"))
    assert local_rig.source("s").reason == "login_required"


def test_a_page_that_is_missing_for_the_account_too_is_gone(local_rig, shop):
    assert configure(local_rig, shop).run(source(shop, "/nowhere")) == {"gone": 1}
    assert shop.sign_ins == 1


def test_no_request_could_be_answered_by_a_304(local_rig, shop):
    def tagged(request):
        reply = shop._route(request)
        reply.headers["ETag"] = '"same"'
        return reply

    shop.handle("*", tagged)
    with_pasted_cookie(local_rig, shop).run(shop.products(6))
    local_rig.run(refresh=True)
    assert not any("If-None-Match" in request.headers for request in shop.requests)


@pytest.mark.parametrize("path", ["/p/v1", "/c"])
def test_a_replay_does_not_accept_a_public_page_that_was_stored_earlier(local_rig, shop, path):
    rig = local_rig
    rig.run(source(shop, path))
    assert {record["data"]["price"] for record in records(rig)} == {PUBLIC}
    configure(rig, shop)
    list(Replay(rig.store, rig.name, saved_settings(rig.store, rig.name)).over())
    assert {record["reason"] for record in records(rig)} == {"login_required"}


def test_a_page_that_is_reached_from_another_site_is_not_accepted(local_rig, shop):
    with Site("127.0.0.2") as other:
        other.serve("/go", "", 302, {"Location": shop.url("/p/v1")})
        configure(local_rig, shop).run({"s": other.url("/go")})
    assert local_rig.source("s").reason == "login_required"


def test_a_crawl_is_signed_in_and_does_not_sign_out(local_rig, shop):
    rig = configure(local_rig, shop, scope={"url": shop.url("/"), "crawl": True})
    rig.run()
    assert [price(rig, row.name) for row in rig.store.records(rig.name).scan()] == [CONTRACT] * 3
    assert "/logout" not in [request.path for request in shop.requests]
    assert shop.sign_ins == 1
