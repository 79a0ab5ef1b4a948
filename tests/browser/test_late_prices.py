"""A page shows an outdated price, and replaces it some seconds later."""

import pytest

from sitefacts.browser import ledger
from testkit.script_shop import STALE_PRICE, document
from testkit.web import Reply

pytestmark = pytest.mark.extras

TRUE_PRICE = "27.95"
HTML = "<main><h1>Brass tap</h1><p id=p class=price>{}</p><button>Add to cart</button></main>"
HELPERS = """
const show = (data) => p.textContent = "$" + data.price;
const get = (url, options) => fetch(url, options).then((answer) => answer.json()).then(show);
const post = (query) => get("/q", {method: "POST", body: JSON.stringify({query})});
"""
WAYS = {
    "fetch": 'get("/x")',
    "xhr": """const r = new XMLHttpRequest(); r.onload = () => show(JSON.parse(r.response));
        r.open("GET", "/x"); r.send()""",
    "graphql": 'post("{ second { amount } }")',
    "repeat": 'post("{ first { amount } }")',
    "timer": f'setTimeout(show, DELAY, {{price: "{TRUE_PRICE}"}})',
    "interval": f'setInterval(show, DELAY, {{price: "{TRUE_PRICE}"}})',
}


def serve(shop, script, seconds, *, is_first_in_html):
    """The first request gets the outdated price at once, and any other the true one slowly."""
    slow = shop.slow(seconds, Reply.json({"price": TRUE_PRICE}))
    first = [] if is_first_in_html else [Reply.json({"price": STALE_PRICE})]
    for path in ("/q", "/x"):
        shop.handle(path, lambda request: first.pop() if first else slow(request))
    start = "Promise.resolve()" if is_first_in_html else 'post("{ first { amount } }")'
    script = f"{HELPERS} {start}.then(() => {{ {script.replace('DELAY', str(seconds * 1000))} }})"
    shop.serve("/tap", document(HTML.format(f"${STALE_PRICE}" if is_first_in_html else ""), script))
    return shop.url("/tap")


@pytest.mark.parametrize("way", WAYS)
def test_a_price_from_a_first_request_gives_way_to_a_later_one(browsing, shop, way):
    browsing.configure(via="browser")
    seconds = 8 if way in ("timer", "interval") else 4
    record = browsing.read(serve(shop, WAYS[way], seconds, is_first_in_html=False))
    assert record["data"]["price"] == TRUE_PRICE


def test_a_price_gives_way_to_one_that_is_drawn_some_frames_later(browsing, shop):
    """Chromium draws one frame a second in a window that is out of sight, and the page then seems at rest."""
    browsing.configure(via="browser")
    script = f"""const draw = (parent, left) => {{
          const dot = parent.appendChild(document.createElement("i"));
          dot.textContent = ".";
          left ? requestAnimationFrame(() => draw(dot, left - 1)) : show({{price: "{TRUE_PRICE}"}});
        }};
        draw(document.body, 30)"""
    assert browsing.read(serve(shop, script, 0, is_first_in_html=True))["data"]["price"] == TRUE_PRICE


def test_a_timer_is_not_run_early_to_abort_a_request(browsing, shop):
    browsing.configure(via="browser")
    script = 'const c = new AbortController(); setTimeout(() => c.abort(), 9000); get("/x", c)'
    assert browsing.read(serve(shop, script, 3, is_first_in_html=False))["data"]["price"] == TRUE_PRICE


def test_a_page_is_held_if_its_time_ends_before_the_wait_for_a_request_does(browsing, shop):
    browsing.configure(via="browser", timeout_seconds=5)
    assert browsing.read(serve(shop, WAYS["fetch"], 8, is_first_in_html=False))["reason"] == "data_missing"


@pytest.mark.parametrize(
    "script",
    [
        'fetch("/wait")',
        'let n = 0; const next = () => fetch("/x?after=" + n++).then(next); next()',
        "setTimeout(() => location.reload(), 9000)",
    ],
)
def test_a_long_poll_or_a_reloading_page_keeps_no_price_from_being_accepted(
    browsing, shop, script, monkeypatch
):
    monkeypatch.setattr(ledger, "PATIENCE_SECONDS", 3)
    browsing.configure(via="browser")
    shop.handle("/x", shop.slow(2.5, Reply.json({})))
    shop.serve("/tap", document(HTML.format(""), f'{HELPERS} get("/api/products/7"); {script}'))
    assert browsing.read(shop.url("/tap"))["data"]["price"] == TRUE_PRICE
