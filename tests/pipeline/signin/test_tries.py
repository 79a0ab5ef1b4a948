"""An account is never locked, and an outage is not taken for a wrong password."""

import pytest

from sitefacts.domain.clock import DAY, HOUR
from sitefacts.pipeline.core.sessions import failed_sign_ins
from sitefacts.pipeline.runs.recovery import take_back
from sitefacts.pipeline.signin.keeper import Keeper
from testkit.trade_shop import PASSWORD
from testkit.web import Reply
from tests.harness import Killed, Rig
from tests.pipeline.signin.buying import configure, detail, posts

OUTAGES = {
    "500": Reply("<h1>Oops</h1>", 500),
    "500 with a cookie": Reply("<h1>Oops</h1>", 500, {"Set-Cookie": "visit=1"}),
    "no answer": Reply(raw=[]),
    "a notice": Reply("<!doctype html><h1>Down for maintenance</h1>"),
}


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
    assert list(failed_sign_ins(rig.store).scan()) == []


def test_datasets_with_one_account_share_its_tries(local_rig, shop):
    for name in ("one", "two", "three"):
        configure(Rig(local_rig.store, name), shop, password="wrong").run(shop.products(1))
    assert shop.wrong_tries == 2


def test_two_wrong_passwords_in_turn_do_not_start_the_count_again(local_rig, shop):
    for password in ("wrong", "also wrong") * 3:
        configure(local_rig, shop, password=password).run(shop.products(1), refresh=True)
    assert len(posts(shop)) == 4


def test_a_try_counts_even_if_its_worker_is_killed(local_rig, shop, monkeypatch):
    def die(*_, **__):
        raise Killed

    rig = configure(local_rig, shop, password="wrong")
    monkeypatch.setattr(Keeper, "_leave_untested", die)
    monkeypatch.setattr(Keeper, "_released", lambda _, session: session)
    rig.start(shop.products(1))
    for _ in range(2):
        with pytest.raises(Killed):
            rig.drain()
        take_back(rig.store, (".",))
    rig.drain()
    assert shop.wrong_tries == 2
    assert rig.source("v0").reason == "login_failed"


def test_maintenance_uses_up_no_tries(local_rig, shop):
    shop.serve("/session", "<h1>Back soon</h1>", 503)
    rig = configure(local_rig, shop)
    rig.run(shop.products(1))
    assert rig.source("v0").reason == "server_error"
    shop.handle("/session", shop._route)
    assert rig.run(refresh=True) == {"changed": 1}


@pytest.mark.parametrize("outage", OUTAGES)
def test_the_run_after_an_outage_at_the_form_signs_in(local_rig, shop, outage):
    shop.handle("/session", lambda _: OUTAGES[outage])
    rig = configure(local_rig, shop)
    assert rig.run(shop.products(2)) == {"failed": 2}
    assert len(posts(shop)) == 2
    assert "no clear answer" in detail(rig, "v1")
    shop.handle("/session", shop._route)
    rig.clock.sleep(1)
    assert rig.run() == {"changed": 2}


def test_a_long_outage_is_tried_ever_less_often_and_heals_within_a_day(local_rig, shop):
    shop.handle("/session", lambda _: OUTAGES["500"])
    rig = configure(local_rig, shop)
    for _ in range(3):
        rig.run(shop.products(1))
    assert len(posts(shop)) == 3
    for _ in range(8):
        rig.clock.sleep(HOUR)
        rig.run()
    assert len(posts(shop)) == 6  # after one, three and seven hours
    shop.handle("/session", shop._route)
    rig.clock.sleep(DAY)
    assert rig.run() == {"changed": 1}


@pytest.mark.parametrize(
    "refusal",
    [
        Reply('<h1>Something went wrong</h1><form><input name="user"><input name="pass"></form>'),
        Reply("", 302, {"Location": "/round"}),
    ],
)
def test_a_refusal_that_looks_like_a_fault_is_not_tried_again_later(local_rig, shop, refusal):
    shop.handle("/session", lambda _: refusal)
    shop.serve("/round", "", 302, {"Location": "/round"})
    rig = configure(local_rig, shop)
    for _ in range(3):
        rig.run(shop.products(1))
        rig.clock.sleep(DAY)
    assert len(posts(shop)) == 2


def test_datasets_whose_settings_differ_share_the_tries_at_an_outdated_password(local_rig, shop):
    rigs = [
        configure(Rig(local_rig.store, name), shop, shop.table(signed_in=selector))
        for name, selector in [("one", "a.account"), ("two", "body a.account")]
    ]
    for rig in rigs:
        rig.run(shop.products(1))
    shop.password = "a new one"
    shop.expire()
    for rig in rigs:
        assert rig.run(refresh=True) == {"failed": 1}
    assert shop.wrong_tries == 2


def test_another_selector_gets_one_more_try(local_rig, shop):
    configure(local_rig, shop, shop.table(signed_in="a.wrong")).run(shop.products(1))
    configure(local_rig, shop, shop.table(signed_in="a.wrong-too")).run()
    assert len(posts(shop)) == 3
    assert configure(local_rig, shop).run() == {"changed": 1}


def test_a_broken_home_page_does_not_keep_a_mended_password_from_being_tried(local_rig, shop):
    shop.serve("/", "<h1>Oops</h1>", 500)
    configure(local_rig, shop, password="wrong").run(shop.products(1))
    assert configure(local_rig, shop).run(refresh=True) == {"changed": 1}
