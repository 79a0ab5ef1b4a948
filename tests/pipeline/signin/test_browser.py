"""Forms and pages that need scripts."""

import pytest

from testkit.trade_shop import CONTRACT, FORM, SCRIPT_FORM
from tests.pipeline.signin.buying import configure, detail, posts, price

pytestmark = pytest.mark.extras


@pytest.fixture
def rig(local_rig, chromium):
    yield local_rig
    local_rig.worker.session.close()


def test_a_form_that_scripts_make_is_sent_in_the_browser(rig, shop):
    shop.form = SCRIPT_FORM
    assert configure(rig, shop).run(shop.products(2)) == {"changed": 2}
    assert price(rig, "v1") == CONTRACT
    assert shop.sign_ins == 1


@pytest.mark.parametrize("via", ["direct", "browser"])
def test_a_rendered_page_has_the_session_and_renews_it(rig, shop, via):
    configure(rig, shop, shop.table(via=via)).run({"app": shop.url("/app")})
    shop.expire()
    assert rig.run(refresh=True) == {"unchanged": 1}
    assert price(rig, "app") == CONTRACT
    assert shop.sign_ins == 2


@pytest.mark.parametrize("is_made_by_scripts", [False, True])
def test_a_wrong_password_is_tried_twice_in_all(rig, shop, is_made_by_scripts):
    shop.form = SCRIPT_FORM if is_made_by_scripts else shop.form
    configure(rig, shop, password="wrong").run(shop.products(3))
    assert rig.source("v2").reason == "login_failed"
    assert shop.wrong_tries == 2


def test_the_browser_takes_the_form_for_signing_in_and_not_that_for_registering(rig, shop):
    shop.form = FORM.replace('action="{action}"', 'action="{action}" onsubmit="return true"')
    assert configure(rig, shop).run(shop.products(1)) == {"changed": 1}
    assert [request.path for request in posts(shop)] == ["/session"]


def test_an_outage_behind_a_script_s_form_is_no_refusal(rig, shop):
    shop.form = SCRIPT_FORM
    shop.serve("/session", "Oops", 500)
    assert configure(rig, shop).run(shop.products(1)) == {"failed": 1}
    shop.handle("/session", shop._route)
    rig.clock.sleep(1)
    assert rig.run() == {"changed": 1}


def test_a_script_may_not_send_the_credentials_to_another_site(rig, shop, elsewhere):
    shop.form, shop.action = SCRIPT_FORM, elsewhere.url("/collect")
    configure(rig, shop).run(shop.products(1))
    assert "to another site" in detail(rig, "v0")
    assert elsewhere.requests == []
