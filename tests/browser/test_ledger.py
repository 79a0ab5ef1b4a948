import time

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from sitefacts.browser.ledger import Ledger, Weight
from sitefacts.browser.orders import Lack
from sitefacts.html.rendered import lack_of, with_lack

SHOP = "https://www.shop.example"
FAILURE = Lack("it broke.", False)


def ledger_after(url, body="", *, kind="fetch", status=None):
    ledger = Ledger(f"{SHOP}/p/track-light")
    ledger.begin(1, url, kind, body)
    ledger.entries[1].status = status
    return ledger


@pytest.mark.parametrize(
    ("url", "body", "weight"),
    [
        (f"{SHOP}/api/price", "", Weight.ESSENTIAL),
        (f"{SHOP}/poll/prices", "", Weight.ESSENTIAL),
        ("https://api.shop.example/v2/track-light", "", Weight.ESSENTIAL),
        (f"{SHOP}/ajax?id=track-light", "", Weight.ESSENTIAL),
        (f"{SHOP}/rpc", '{"method": "getPrice"}', Weight.ESSENTIAL),
        ("https://commerce.example/graphql", "", Weight.ESSENTIAL),
        (f"{SHOP}/x", "", Weight.UNKNOWN),
        (f"{SHOP}/products/track-light/reviews", "", Weight.UNKNOWN),
        ("https://ads.example/e?price=9", "", Weight.UNKNOWN),
        (f"{SHOP}/collect?price=9", "", Weight.INCIDENTAL),
        (f"{SHOP}/api/longpoll", "", Weight.INCIDENTAL),
    ],
)
def test_a_request_is_weighed_by_its_address(url, body, weight):
    assert ledger_after(url, body).entries[1].weight is weight


@pytest.mark.parametrize(
    ("url", "kind", "status", "is_missed"),
    [
        (f"{SHOP}/x", "fetch", 404, True),
        (f"{SHOP}/chunk.js", "script", 404, True),
        (f"{SHOP}/shop.css", "stylesheet", 503, True),
        (f"{SHOP}/api/me", "fetch", 500, True),
        ("https://other.example/api/7", "fetch", None, True),
        (f"{SHOP}/shop.css", "stylesheet", 404, False),
        (f"{SHOP}/api/me", "fetch", 401, False),
        ("https://ads.example/tag.js", "script", None, False),
        ("https://ads.example/e", "xhr", None, False),
    ],
)
def test_only_a_failure_that_may_cost_values_is_a_lack(url, kind, status, is_missed):
    ledger = ledger_after(url, kind=kind, status=status)
    ledger.end(1, FAILURE)
    assert (ledger.lack(Weight.UNKNOWN) is not None) == is_missed


def test_a_failure_is_made_good_by_a_later_answer_to_the_same_question():
    ledger = ledger_after(f"{SHOP}/price?_={time.time() * 1000 - 400:.0f}")
    ledger.end(1, FAILURE)
    ledger.begin(2, f"{SHOP}/price?_={time.time() * 1000:.0f}", "fetch")
    ledger.end(2)
    assert ledger.lack(Weight.ESSENTIAL) is None


@example([1234567890, 1234567891], "?id=")
@given(st.lists(st.integers(0, 10**14), min_size=2, max_size=8, unique=True), st.sampled_from(["/", "?id="]))
def test_no_answer_about_other_products_stands_in_for_an_open_request(numbers, joint):
    ledger = Ledger(SHOP)
    for number in numbers:
        ledger.begin(number, f"{SHOP}/price{joint}{number}", "fetch")
    for number in numbers[:-1]:
        ledger.end(number)
    assert ledger.is_busy()


@pytest.mark.parametrize(("path", "is_needless"), [("/b", True), ("/price", False)])
def test_only_a_heartbeat_is_needless_however_often_it_comes(path, is_needless):
    ledger = Ledger(SHOP)
    for number in range(5):
        ledger.begin(number, SHOP + path, "fetch")
        ledger.end(number)
    assert ledger.is_needless(SHOP + path, "") == is_needless


def test_a_lack_names_no_query_value():
    assert "secret" not in ledger_after(f"{SHOP}/price?token=secret").lack(Weight.ESSENTIAL).detail


@given(st.text(min_size=1))
def test_the_mark_of_a_lack_cannot_be_broken_by_its_text(text):
    assert lack_of(with_lack(b"<p>", f"--> {text}")).startswith("--> ")


def test_only_the_very_request_that_outlasted_another_page_is_not_awaited():
    earlier = ledger_after(f"{SHOP}/x?channel=1")
    assert earlier.long_polls() == set()
    earlier.sent_at[f"{SHOP}/x?channel=1"] = time.monotonic() - 60
    assert ledger_after(f"{SHOP}/x?channel=1").awaited(earlier.long_polls()) is None
    assert ledger_after(f"{SHOP}/x?channel=2").awaited(earlier.long_polls()) is not None
