import json
import shutil

import pytest

from testkit.pages import product_page
from tests.pipeline.review.doubtful import mismatch, serve

pytestmark = pytest.mark.extras

# Chromium makes no request of its own.
_QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]


@pytest.fixture
def tab():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or pytest.fail("chromium is not on PATH: apt-get install chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=_QUIET)
        yield browser.new_page()
        browser.close()


@pytest.fixture
def address(desk, site):
    """Of a console whose two sources have gone from a good price to a doubtful one."""
    desk.settings()
    desk.manifest(serve(site, a=product_page("89.00"), b=product_page("17.00", name="Tap")))
    desk.type("run sources.json")
    active = f'<img src="{site.url("/pixel")}"><script src="{site.url("/script")}"></script>'
    serve(site, a=mismatch("79.00", "89.00", extra=active), b=mismatch("15.00", "17.00", name="Tap"))
    desk.type("run --refresh", 3)
    with desk.start("serve --port 0 --json") as server:
        try:
            yield json.loads(server.stdout.readline())["url"]
        finally:
            server.terminate()


def test_from_the_overview_to_a_decision_to_the_changed_record(tab, address):
    from playwright.sync_api import expect

    requested, complaints = [], []
    tab.on("request", lambda request: requested.append(request.url))
    tab.on("console", lambda message: complaints.append(message.text))

    def press(key):
        with tab.expect_navigation():
            tab.keyboard.press(key)

    tab.goto(address)
    with tab.expect_navigation():
        tab.get_by_role("link", name="Review", exact=True).click()
    press("j")
    press("j")
    expect(tab.locator(".stored mark.r1")).to_have_text("EUR 15.00")
    press("k")
    expect(tab.locator(".stored mark.r1")).to_have_text("EUR 79.00")
    tab.get_by_label("Note").press_sequentially("a sale\n")  # typing decides nothing
    for key in ("Escape", "2", "1", "g"):
        tab.keyboard.press(key)
    press("a")

    expect(tab.get_by_role("status")).to_have_text("Accepted 2 sources.")
    expect(tab.get_by_text("a sale")).to_have_count(2)
    tab.get_by_role("link", name="a", exact=True).click()
    expect(tab.locator(".amount span")).to_have_text("79.00 EUR")
    expect(tab.locator("h1 .badge")).to_have_text(["fresh", "reviewed"])
    expect(tab.locator(".chart circle")).to_have_count(2)
    assert ([url for url in requested if not url.startswith(address)], complaints) == ([], [])


def test_a_second_press_does_not_decide_the_next_item_and_u_takes_the_first_back(tab, address):
    from playwright.sync_api import expect

    tab.goto(f"{address}review")
    for key in "ja":
        with tab.expect_navigation():
            tab.keyboard.press(key)
    tab.keyboard.press("a")

    expect(tab.get_by_role("button", name="Accept")).to_be_enabled()
    expect(tab.get_by_role("status")).to_have_text("Accepted a.")
    expect(tab.locator("h1 small")).to_contain_text("1 on")
    with tab.expect_navigation():
        tab.keyboard.press("u")
    expect(tab.get_by_role("status")).to_have_text("Took back the decision on a.")
    expect(tab.locator("h1 small")).to_contain_text("2 on")
