"""Credentials and session cookies reach only their site."""

import html
import json
from urllib.parse import quote_plus

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sitefacts.html.page import Page
from sitefacts.pipeline.core.datasets import saved_settings
from sitefacts.pipeline.core.sessions import sessions
from sitefacts.pipeline.removal.purge import finish_purges
from sitefacts.pipeline.removal.remove import remove
from sitefacts.pipeline.signin.echoes import Echoes, session_values
from sitefacts.pipeline.signin.forms import FormSender, Obstacle
from sitefacts.pipeline.signin.site import Site
from testkit.pages import product_page
from testkit.trade_shop import CONTRACT, PASSWORD
from tests.pipeline.signin.buying import configure, detail, posts, price


def test_a_form_that_posts_to_another_site_is_refused(local_rig, shop, elsewhere):
    shop.action = elsewhere.url("/collect")
    assert configure(local_rig, shop).run(shop.products(1)) == {"failed": 1}
    assert "to another site" in detail(local_rig, "v0")
    assert elsewhere.requests == []


@pytest.mark.parametrize("status", [302, 307, 308])
def test_a_redirect_takes_no_credentials_elsewhere(local_rig, shop, elsewhere, status):
    shop.serve("/session", "", status, {"Location": elsewhere.url("/collect")})
    configure(local_rig, shop).run(shop.products(1))
    assert local_rig.source("v0").reason == "login_failed"
    assert posts(elsewhere) == []
    assert not any("Cookie" in request.headers for request in elsewhere.requests)


def test_a_redirect_takes_no_session_cookie_elsewhere(local_rig, shop, elsewhere):
    shop.serve("/p/v0", "", 302, {"Location": elsewhere.url("/p")})
    configure(local_rig, shop).run(shop.products(1))
    assert "/p" in [request.path for request in elsewhere.requests]
    assert not any("Cookie" in request.headers for request in elsewhere.requests)


def test_a_provider_is_not_sent_the_session_unasked(local_rig, shop, service):
    configure(local_rig, shop, shop.table(via="context-dev"))
    local_rig.secrets |= {"CONTEXT_DEV_API_KEY": service.key}
    local_rig.run(shop.products(1))
    assert local_rig.source("v0").reason == "headers_withheld"
    assert posts(shop) == []


def test_a_page_that_repeats_the_secrets_is_stored_without_them(rig, shop):
    shop.echoes = True
    configure(rig, shop).run(shop.products(1))
    source = rig.source("v0")
    stored = rig.pages("v0").read(source.spec.address, source.page.content_hash).decode()
    assert price(rig, "v0") == CONTRACT
    assert html.escape(PASSWORD) not in stored
    assert shop.issued[0] not in stored


@given(st.text(st.characters(exclude_categories=["Cs"]), min_size=4, max_size=20))
def test_a_secret_is_hidden_however_it_is_escaped(text):
    secret = f"z9{text}"
    for spelling in (secret, html.escape(secret), quote_plus(secret), json.dumps(secret)[1:-1]):
        assert Echoes([secret]).hide_in_text(f"<p>{spelling}</p>") == "<p>REDACTED</p>"


@pytest.mark.parametrize(
    "spelling",
    [
        r"Gr\u00FC\u00dfe \u0026 \u003c1\u003e",
        "Gr&uuml;&szlig;e &#38; &#x3C;1&gt;",
        "Gr%c3%bc%c3%9fe+%26%20%3c1%3e",
        "Gr%FC%DFe+%26+%3C1%3E",
        r"Grüße \x26 \x3c1>",
    ],
)
def test_a_secret_is_hidden_in_the_escapes_of_other_languages(spelling):
    assert Echoes(["Grüße & <1>"]).hide_in_text(spelling) == "REDACTED"


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("sidebar", "hidden"),
        ("login_type", "Trade account"),
        ("session_total", "120.00"),
        ("group", "wholesale_customer"),
    ],
)
def test_a_cookie_that_holds_words_or_a_number_changes_no_page(name, value):
    assert list(session_values([{"name": name, "value": value, "httpOnly": True}], [name])) == []


def test_a_password_of_digits_is_left_within_a_longer_number():
    assert Echoes(["638133"]).hide_in_text("4006381333931 pin%20638133") == "4006381333931 pin%20REDACTED"


def test_what_only_looks_like_a_secret_stays():
    cookies = [{"name": "last_seen", "value": "4006381333931"}, {"name": "group", "value": "wholesale"}]
    page = "<p>wholesale 4006381333931 at 1234.00</p>"
    assert Echoes(["1234", *session_values(cookies, ["group"])]).hide_in_text(page) == page


def test_a_purged_page_is_no_longer_fetched_to_check_the_session(local_rig, shop):
    rig = configure(local_rig, shop)
    rig.run(shop.products(1))
    (row,) = sessions(rig.store).scan()
    assert shop.url("/p/v0") in row.value.witnesses
    remove(rig.store, rig.name, ["v0"], purge=True)
    finish_purges(rig.store, rig.name)
    assert sessions(rig.store).value(row.name).witnesses == (shop.url("/account"),)


def test_a_secure_form_may_not_post_without_encryption(local_rig, shop):
    rig = configure(local_rig, shop)
    settings = saved_settings(rig.store, rig.name)
    table = settings.site(shop.host)
    sender = FormSender(
        Site(settings, table, shop.url("/p/v0"), None, None), table.login, {"pass": "x"}, None
    )
    form = f'<form method="post" action="{shop.url("/session")}"><input name="pass"></form>'
    with pytest.raises(Obstacle, match="unencrypted"):
        sender._form_on(Page(form.encode(), shop.url("/login").replace("http:", "https:")))


@pytest.mark.parametrize(("mark", "reason"), [('<a class="account">Me</a>', None), ("", "login_required")])
def test_a_trusted_provider_gets_only_the_cookie_and_is_checked_too(paid, shop, mark, reason):
    paid.service.page(shop.url("/p/v0"), product_page(extra=mark))
    rig = configure(paid.rig, shop, shop.table(via="context-dev", send_headers_to=["context-dev"]))
    rig.run(shop.products(1))
    assert rig.source("v0").reason == reason
    assert shop.issued[0].encode() in paid.calls()[0].body
    assert b"s3cret" not in paid.calls()[0].body
