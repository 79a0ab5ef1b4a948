"""Signing in, renewing a session, and never locking the account."""

import pytest

from sitefacts.pipeline.core.sessions import sessions
from sitefacts.pipeline.runs.recovery import take_back
from sitefacts.pipeline.signin.keeper import Keeper
from testkit.trade_shop import CONTRACT, FORM, PASSWORD
from testkit.web import Reply
from tests.harness import Killed, Rig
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


def test_a_wrong_password_pauses_the_site_until_it_changes(rig, shop):
    configure(rig, shop).run(shop.products(3))
    shop.password = "a new one"
    shop.expire()
    for _ in range(3):
        assert rig.run(refresh=True) == {"failed": 3}
    assert shop.wrong_tries == 2
    assert rig.record("v1")["status"] == "stale"
    assert rig.record("v1")["reason"] == "login_failed"
    assert "refused the sign-in" in detail(rig, "v1")
    assert PASSWORD not in detail(rig, "v1")

    rig.secrets["TRADE_PASSWORD"] = "a new one"
    assert rig.run() == {"unchanged": 3}
    assert rig.record("v1")["status"] == "fresh"
    assert [row.value.tries for row in sessions(rig.store).scan()] == [{}]


def test_datasets_with_one_account_share_its_tries(local_rig, shop):
    for name in ("one", "two", "three"):
        configure(Rig(local_rig.store, name), shop, password="wrong").run(shop.products(1))
    assert shop.wrong_tries == 2


def test_two_wrong_passwords_in_turn_do_not_start_the_count_again(local_rig, shop):
    for password in ("wrong", "also wrong") * 3:
        configure(local_rig, shop, password=password).run(shop.products(1), refresh=True)
    assert len(posts(shop)) == 4


def test_a_try_counts_even_if_its_worker_is_killed(local_rig, shop, monkeypatch):
    def die(*_):
        raise Killed

    rig = configure(local_rig, shop, password="wrong")
    monkeypatch.setattr(Keeper, "_leave_untested", die)
    monkeypatch.setattr(Keeper, "_released", lambda _, session: session)
    rig.start(shop.products(1))
    for _ in range(3):
        with pytest.raises(Killed):
            rig.drain()
        take_back(rig.store, (".",))
    rig.drain()
    assert shop.wrong_tries == 3
    assert rig.source("v0").reason == "login_failed"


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


def test_maintenance_uses_up_no_tries(local_rig, shop):
    shop.serve("/session", "<h1>Back soon</h1>", 503)
    rig = configure(local_rig, shop)
    rig.run(shop.products(1))
    assert rig.source("v0").reason == "server_error"
    shop.handle("/session", shop._route)
    assert rig.run(refresh=True) == {"changed": 1}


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
