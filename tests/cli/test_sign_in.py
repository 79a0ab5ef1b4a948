"""Signing in, from the command line."""

import json

import pytest

from testkit.pages import product_page
from testkit.trade_shop import CONTRACT, PASSWORD, TradeShop
from testkit.web import Site


@pytest.fixture
def shop(desk, monkeypatch):
    monkeypatch.setenv("TRADE_PASSWORD", PASSWORD)
    with TradeShop() as shop:
        desk.settings(shop.toml())
        yield shop


def bytes_below(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())


def prices(desk):
    return {record["data"]["price"] for record in map(json.loads, desk.type("export").stdout.splitlines())}


def test_worker_processes_share_a_session_that_no_backup_holds(desk, shop):
    shop.pages_per_session, shop.echoes = 25, True
    desk.manifest(shop.products(40))
    run = desk.start("run sources.json")
    output = "".join(run.communicate())
    assert "40 new" in output
    assert prices(desk) == {CONTRACT}
    assert shop.sign_ins == 2
    assert b"s3cret" not in bytes_below(desk.store)

    desk.type("verify")
    desk.type("backup copy")
    desk.type("restore copy --store restored")
    assert shop.issued[-1].encode() in bytes_below(desk.store)
    assert shop.issued[-1].encode() not in bytes_below(desk.folder / "restored")
    desk.type(f"extract {shop.url('/p/v1')} --store restored")
    assert shop.sign_ins == 3


def test_extract_and_add_sign_in(desk, shop):
    assert desk.json(f"extract {shop.url('/p/v1')}")[0]["data"]["price"] == CONTRACT
    desk.type(f"add {shop.url('/c')}")
    assert prices(desk) == {CONTRACT}
    assert shop.sign_ins == 1


@pytest.mark.parametrize("command", ["extract", "add", "discover --crawl"])
def test_tries_are_counted_from_the_first_command_on(desk, shop, monkeypatch, command):
    monkeypatch.setenv("TRADE_PASSWORD", "wrong")
    desk.type(f"{command} {shop.url('/p/v1')}", 3)
    assert desk.json(f"extract {shop.url('/p/v1')}", 3)[0]["reason"] == "login_failed"
    assert shop.wrong_tries == 2


def test_extract_makes_no_store_for_a_site_without_a_sign_in(desk, shop):
    with Site("127.0.0.2") as other:
        other.serve("/p", product_page())
        desk.type(f"extract {other.url('/p')}")
    assert not desk.store.exists()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("${TRADE_PASSWORD}", "hunter22", "write the password"),
        ("${TRADE_PASSWORD}", "${UNSET}", "${UNSET} is not set"),
        ('signed_in = "a.account"', "", "login needs signed_in"),
        ("a.account", "a[", "invalid CSS selector"),
    ],
)
def test_bad_settings_are_refused_before_anything_is_saved(desk, shop, old, new, message):
    desk.settings(shop.toml().replace(old, new))
    desk.manifest(shop.products(1))
    output = desk.type("run sources.json", 2).output
    assert message in output
    assert "hunter22" not in output
    assert not desk.store.exists()
