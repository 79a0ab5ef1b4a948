"""Signing in, and renewing a session."""

import pytest

from sitefacts.pipeline.signin.keeper import Keeper
from testkit.trade_shop import CONTRACT, FORM
from testkit.web import Reply
from tests.harness import Rig
from tests.pipeline.signin.buying import configure, detail, posts, price


def test_one_sign_in_serves_every_page_and_later_runs(rig, shop):
    configure(rig, shop)
    assert rig.run(shop.products(3)) == {"changed": 3}
    assert rig.run(refresh=True) == {"unchanged": 3}
    assert price(rig, "v2") == CONTRACT
    assert shop.sign_ins == 1
    assert [request.path for request in posts(shop)] == ["/session"]
    assert b"remember=on" in posts(shop)[0].body


def test_a_session_that_expires_in_mid_run_is_renewed_at_no_cost_in_attempts(rig, shop):
    shop.pages_per_session = 3
    configure(rig, shop).run(shop.products(5))
    assert {price(rig, name) for name in shop.products(5)} == {CONTRACT}
    assert {len(rig.attempts(name)) for name in shop.products(5)} == {1}
    assert shop.sign_ins == 2


def test_a_page_that_never_matches_causes_no_sign_in(local_rig, shop):
    rig = configure(local_rig, shop)
    rig.run({"bare": shop.url("/bare")})
    rig.run(refresh=True)
    rig.run(refresh=True)
    assert rig.source("bare").reason == "login_required"
    assert shop.sign_ins == 1


def test_others_wait_for_the_worker_that_signs_in(rig, shop, monkeypatch):
    configure(rig, shop).start(shop.products(2))
    first, second = rig.dispatch()
    sign_in, meanwhile = Keeper._sign_in, []

    def interrupted(keeper, session):
        meanwhile.append(rig.work(second))
        sign_in(keeper, session)

    monkeypatch.setattr(Keeper, "_sign_in", interrupted)
    rig.work(first)
    assert meanwhile == [None]
    assert rig.source(second.source_id).attempts == 0
    rig.drain()
    assert price(rig, second.source_id) == CONTRACT
    assert shop.sign_ins == 1


def test_a_sign_in_that_could_not_be_followed_to_its_end_is_not_sent_again(local_rig, shop):
    shop.serve("/account", "<h1>Oops</h1>", 500)
    assert configure(local_rig, shop).run(shop.products(1)) == {"changed": 1}
    assert len(posts(shop)) == 1


def test_a_sign_in_whose_answer_is_bare_data_is_told_by_the_page(local_rig, shop):
    shop.handle("/session", lambda _: Reply.json({}, headers={"Set-Cookie": f"shop={shop.new_session()}"}))
    configure(local_rig, shop).run(shop.products(2))
    assert price(local_rig, "v1") == CONTRACT
    assert len(posts(shop)) == 1


def test_a_cookie_that_each_page_replaces_is_kept_up(local_rig, shop):
    def rotate(request):
        reply = shop._route(request)
        if "Cookie" in request.headers:
            shop.expire()
            reply.headers["Set-Cookie"] = f"shop={shop.new_session()}; Path=/"
        return reply

    for name in shop.products(3):
        shop.handle(f"/p/{name}", rotate)
    assert configure(local_rig, shop).run(shop.products(3)) == {"changed": 3}
    assert shop.sign_ins == 1


def test_a_form_is_sent_although_robots_txt_keeps_crawlers_from_it(local_rig, shop):
    shop.serve("/robots.txt", "User-agent: *\nDisallow: /login\nDisallow: /account")
    assert configure(local_rig, shop).run(shop.products(1)) == {"changed": 1}


def test_a_session_is_checked_on_no_page_that_robots_txt_forbids(local_rig, shop):
    rig = configure(local_rig, shop)
    rig.run(shop.products(1))
    shop.serve("/robots.txt", "User-agent: *\nDisallow: /p/\nDisallow: /account")
    shop.requests.clear()
    rig.clock.sleep(1)
    assert rig.run({"none": shop.url("/nowhere")}) == {"gone": 1}
    assert [request.path for request in shop.requests] == ["/robots.txt", "/nowhere", "/"]


def test_the_form_s_page_checks_the_session_where_robots_txt_forbids_the_others(local_rig, shop):
    def form(request):
        is_known = any(each in request.headers.get("Cookie", "") for each in shop.issued)
        return Reply("", 302, {"Location": "/account"}) if is_known else shop._route(request)

    shop.handle("/login", form)
    shop.serve("/robots.txt", "User-agent: *\nDisallow: /\nAllow: /nowhere")
    assert configure(local_rig, shop).run({"none": shop.url("/nowhere")}) == {"gone": 1}
    assert shop.sign_ins == 1


def test_a_session_is_renewed_where_an_old_cookie_is_sent_round_on_every_page(local_rig, shop):
    def go_round(request):
        is_old = shop.issued[0] in request.headers.get("Cookie", "")
        return Reply("", 302, {"Location": request.path}) if is_old else shop._route(request)

    configure(local_rig, shop).run(shop.products(1))
    shop.handle("*", go_round)
    assert local_rig.run(refresh=True) == {"unchanged": 1}


@pytest.mark.parametrize("field", ["user", "uid"])
def test_another_account_does_not_get_the_first_one_s_session(local_rig, shop, field):
    shop.form = FORM.replace('name="user"', 'name="user" id="uid"')
    table = shop.table()
    table["login"]["fields"] = {field: "${BUYER}", "pass": "${TRADE_PASSWORD}"}
    outcomes = []
    for name in ("buyer", "stranger"):
        rig = configure(Rig(local_rig.store, name), shop, table)
        rig.secrets["BUYER"] = name
        outcomes.append(rig.run(shop.products(1)))
    assert outcomes == [{"changed": 1}, {"failed": 1}]


@pytest.mark.parametrize(
    ("form", "why"),
    [
        (FORM.replace('"pass"', '"pw"'), "no form that posts"),
        (FORM.replace(' method="post"', ""), "needs a browser"),
    ],
)
def test_a_form_that_cannot_be_sent_is_asked_for_once(local_rig, shop, form, why):
    shop.form = form
    assert configure(local_rig, shop).run(shop.products(3)) == {"failed": 3}
    assert why in detail(local_rig, "v2")
    assert [request.path for request in shop.requests] == ["/robots.txt", "/login"]
