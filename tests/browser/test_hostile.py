import os
import time
from contextlib import suppress

import psutil
import pytest

from testkit.script_shop import document, price_of, product_page

pytestmark = pytest.mark.extras

SHELL = '<div id="root"></div>'


def browsers(parent):
    """The main processes of Chromium under it."""
    found = []
    for process in parent.children(recursive=True):
        with suppress(psutil.Error):
            line = " ".join(process.cmdline())
            if "--remote-debugging-pipe" in line and "--type=" not in line and process.name() != "sh":
                found.append(process)
    return found


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return result


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("while (true);", "timeout"),
        ("const all = []; while (true) all.push(new Uint8Array(2 ** 24).fill(1));", "render_failed"),
        ("location.reload()", "redirect_loop"),
    ],
)
def test_a_page_that_never_lets_go_costs_only_its_own_source(browsing, shop, script, reason):
    browsing.configure(timeout_seconds=2 if reason == "timeout" else 30)
    shop.serve("/bad", document(SHELL, script))
    assert browsing.read(shop.url("/bad"), "bad")["reason"] == reason
    browsing.configure()
    assert browsing.read(shop.url("/shell/7"), "good")["data"]["price"] == price_of(7)
    assert browsing.rig.store.gates().value("127.0.0.1").healthy


def test_dialogs_popups_and_downloads_do_not_stop_a_page(browsing, shop):
    shop.serve("/file", "a", headers={"Content-Disposition": "attachment"})
    script = """
        for (let n = 0; n < 50; n++) { alert(n); confirm(n); prompt(n); open("/popup") }
        onbeforeunload = (event) => event.preventDefault();
        Object.assign(document.createElement("a"), {href: "/popup", target: "_blank"}).click();
        setTimeout(() => location = "/file", 300);
    """
    shop.serve("/noisy", product_page("shell", 7, more=script))
    assert browsing.read(shop.url("/noisy"))["data"]["price"] == price_of(7)
    assert "/popup" not in [request.path for request in shop.requests]


@pytest.mark.parametrize("victim", ["browser", "driver"])
def test_a_crashed_browser_is_replaced(browsing, shop, victim):

    def crash(_):
        shop.handle("/api/products/7", lambda _: shop.product(7))
        [browser] = browsers(psutil.Process())
        driver = next(each for each in browser.parents() if each.ppid() == psutil.Process().pid)
        (browser if victim == "browser" else driver).kill()
        return shop.product(7)

    shop.handle("/api/products/7", crash)
    browsing.configure(attempts=2, timeout_seconds=30 if victim == "browser" else 5)
    assert browsing.read(shop.url("/shell/7"))["data"]["price"] == price_of(7)
    assert len(browsing.rig.attempts("a")) == 2


@pytest.mark.skipif(os.geteuid() != 0, reason="Only as root is the sandbox sure to be out of reach.")
def test_for_any_user_but_root_chromium_runs_with_its_sandbox_or_not_at_all(
    desk, chromium, shop, monkeypatch
):
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    desk.settings()
    assert "sandbox" in desk.json(f"extract {shop.url('/shell/7')}", 3)[0]["detail"]


def test_a_run_has_one_browser_with_every_core_and_it_ends_with_the_run(desk, chromium, shop):
    desk.settings("[datasets.default]\nvia = 'browser'")
    shop.serve("/bad", document(SHELL, "fetch('/started'); setTimeout(() => { while (true); }, 100)"))
    desk.manifest({str(number): shop.url(f"/bad?{number}") for number in range(60)})
    with desk.start("run sources.json") as run:
        try:
            wait_until(lambda: [request.path for request in shop.requests].count("/started") == 2)
            started = psutil.Process(run.pid).children(recursive=True)
            [browser] = browsers(psutil.Process(run.pid))
            assert browser.cpu_affinity() == psutil.Process().cpu_affinity()
        finally:
            run.kill()

    def has_ended(process):
        with suppress(psutil.NoSuchProcess):
            return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
        return True

    wait_until(lambda: all(map(has_ended, started)))
