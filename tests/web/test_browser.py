"""The console in Chromium. The screenshots stay in pytest's folder for the test."""

import json
import shutil
from contextlib import contextmanager

import pytest

from testkit.embeddings import Embeddings
from testkit.pages import product_page
from tests.pipeline.lists.supplier import as_csv, priced
from tests.pipeline.review.doubtful import serve
from tests.web.showcase import stock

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
_LOOKS = [(width, scheme) for width in (1280, 390) for scheme in ("light", "dark")]
_MOST_TABS = 80
_WORK_MS = 60_000
# What reaches beyond the window or has to be scrolled sideways, words of a letter or two a line,
# and controls without a name.
_FLAWS = """() => [...document.querySelectorAll("body *")].filter((each) => {
  if (!each.checkVisibility() || each.closest("svg, .skip")) return false;
  const box = each.getBoundingClientRect();
  const scrolls = each.matches(".scroll, .text") && each.scrollWidth > each.clientWidth + 1;
  const isSqueezed = each.matches("td, dd, q") && each.textContent.trim().length > 8 && box.width < 40;
  const isNameless = each.matches("input, select") && !each.labels.length && !each.ariaLabel;
  return box.right > innerWidth + 1 || box.left < 0 || scrolls || isSqueezed || isNameless;
}).map((each) => each.outerHTML.slice(0, 120))"""


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or pytest.fail("chromium is not on PATH: apt-get install chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=_QUIET)
        yield browser
        browser.close()


class User:
    """Has a keyboard and no mouse."""

    def __init__(self, tab, address, folder):
        self.tab, self.address, self._folder = tab, address, folder
        self.requested, self.complaints = [], []
        tab.on("request", lambda request: self.requested.append(request.url))
        tab.on("console", lambda message: self.complaints.append(message.text))
        tab.on("pageerror", lambda error: self.complaints.append(error.message))
        tab.goto(address)

    def press(self, *keys):
        for key in keys:
            self.tab.keyboard.press(key)

    def type(self, text):
        """A field gets its autofocus only when the page is first drawn, which can be after it has loaded."""
        self.tab.locator(":focus:is(input, textarea)").wait_for()
        self.tab.keyboard.type(text)

    def go(self, key):
        with self.tab.expect_navigation():
            self.press(key)

    def reach(self, name):
        """Tab to the control whose words start so."""
        for _ in range(_MOST_TABS):
            self.press("Tab")
            words = self.tab.evaluate(
                "(({ariaLabel, name, innerText}) => [ariaLabel, name, innerText])(document.activeElement)"
            )
            if any(each and each.startswith(name) for each in words):
                return
        pytest.fail(f"The keyboard does not reach {name!r}.")

    def follow(self, name):
        self.reach(name)
        self.go("Enter")

    def look(self, screen):
        for width, scheme in _LOOKS:
            self.tab.set_viewport_size({"width": width, "height": 800})
            self.tab.emulate_media(color_scheme=scheme)
            self.tab.screenshot(
                path=self._folder / f"{screen}-{width}-{scheme}.png", full_page=True, caret="initial"
            )
            assert self.tab.evaluate(_FLAWS) == [], (screen, width, scheme)
        self.tab.set_viewport_size({"width": 1280, "height": 800})

    def sees(self, selector, text):
        from playwright.sync_api import expect

        expect(self.tab.locator(selector)).to_contain_text(text, timeout=_WORK_MS)

    def waits_for(self, button):
        from playwright.sync_api import expect

        expect(self.tab.get_by_role("button", name=button).first).to_be_enabled()


@contextmanager
def using(browser, desk):
    desk.settings()
    with desk.start("serve --port 0 --json --store store") as server, browser.new_context() as context:
        try:
            user = User(context.new_page(), json.loads(server.stdout.readline())["url"], desk.folder)
            yield user
        finally:
            server.terminate()
    assert [url for url in user.requested if not url.startswith(user.address)] == []
    assert user.complaints == []


@pytest.fixture
def user(browser, desk, local_rig, site):
    with Embeddings() as model:
        stock(local_rig, site, model)
        with using(browser, desk) as user:
            yield user


def test_a_morning_of_changes_records_and_search(user):
    user.look("overview")
    user.follow("Changes")
    user.sees(".changes", "412.00 → 403.00 EUR")
    user.look("changes")
    user.follow("Records")
    user.follow("Price")
    user.look("records")
    user.press("/")
    user.type("ps-9")
    user.go("Enter")
    user.reach("CSV")
    with user.tab.expect_download() as download:
        user.press("Enter")
    assert len(download.value.path().read_text().splitlines()) == 2
    user.follow("Pumping station")
    user.sees(".history table", "sold out")
    user.look("record")
    chart = user.tab.locator(".chart").bounding_box()
    assert all(
        label.bounding_box()["x"] >= chart["x"] for label in user.tab.locator(".chart text:not(:empty)").all()
    )
    user.follow("Overview")
    user.follow("acme")
    user.look("list")

    user.reach("Dataset")
    user.press("Enter")
    user.follow("jobs")
    user.follow("Records")
    user.sees(".records", "Welding, Brazing")
    user.reach("Dataset")
    user.press("Enter")
    user.look("schema")
    user.follow("manuals")
    user.follow("Search")
    user.type("maximum torque")
    user.go("Enter")
    user.look("search")
    user.follow("Read it in the stored text")
    user.sees("#passage", "40 Nm")
    user.look("text")
    user.follow("Search")
    user.type("who won the football")
    user.go("Enter")
    user.sees(".unanswered", "No passage is close enough")
    user.look("unknown")


def test_review(user, site):
    user.follow("Review")
    user.look("review")
    user.go("j")
    user.go("j")
    user.sees(".stored mark.r1", "EUR 79.00")
    user.look("group")
    user.go("k")
    user.press("/")
    user.type("a rate\n")  # typing decides nothing
    user.press("Escape")
    user.go("a")
    user.sees("[role=status]", "must be one number")
    assert user.tab.locator("[name='set.price']").input_value() == "a rate"

    user.press("2")
    user.waits_for("Accept")
    user.go("a")
    user.press("a")  # a second press does not decide the next item
    user.waits_for("Accept")
    user.sees("h1 small", "1 on")
    user.go("u")
    user.sees("[role=status]", "Took back the decision on tap.")

    user.sees("#live:not([data-busy]) h1 small", "2 on")
    user.press("p", "p")
    assert user.tab.locator("[name='set.price']").input_value() == "13.50"
    user.waits_for("Accept")
    user.go("a")
    user.sees(".lesson", "in the part that the site calls “trade”")
    user.sees("table", "71.10")
    user.look("lesson")
    user.go("c")

    # The screens follow the work, with no reload.
    user.sees("#live:not([data-busy]) h1", "Review")
    user.look("decisions")
    serve(site, hose=product_page("24.90", name="Braided hose", sku="H-12"))
    user.go("j")
    user.look("failure")
    user.go("t")
    user.sees("#live:not([data-busy])", "Nothing waits for review")


def test_from_no_store_to_a_first_change(browser, desk):
    file = desk.folder / "acme.csv"
    file.write_text(as_csv(priced(30)))
    with using(browser, desk) as user:
        user.look("add")
        user.reach("file")
        user.tab.locator(":focus").set_input_files(file)  # in place of the system's own dialog
        user.follow("Show a sample")
        user.sees(".sample", "10.50")
        user.look("plan")
        user.follow("Add to default")
        user.sees("#live:not([data-busy]) h1", "all accepted")
        user.sees(".arrivals", "EUR")
        user.look("run")
        next((desk.folder / "store/uploads").rglob("acme.csv")).write_text(
            as_csv(priced(30) | {"A0": "11.00"})
        )
        user.follow("Overview")
        user.follow("Refresh now")
        user.follow("template")  # a tab does not stop the page from following
        user.sees("#live:not([data-busy]) h1", "all accepted")
        user.follow("1 changed")
        user.sees(".changes", "10.50 → 11.00")
