"""Typing and picking values in review."""

import json

import pytest

from sitefacts.web.wording import rule
from testkit.pages import CHALLENGE_PAGE, product_page
from tests.pipeline.review.doubtful import largest, mismatch, remember, serve, waiting
from tests.web.pages import form_of, post, read, texts


@pytest.fixture
def send(client, rig, site):
    """Sends the form of a page on which neither candidate is the trade price."""
    trade = '<p class="trade">Trade: 99,12 €</p>'
    rig.run(serve(site, a=mismatch(extra=trade)))
    path = f"/review/{largest(rig)}"

    def send(page=None, **changes):
        return read(
            post(client, path, form_of(page or read(client.get(path))) | {"action": "accept"} | changes)
        )

    return send


@pytest.mark.parametrize(
    ("typed", "price"), [("99,12 €", "99.12"), ("€\u00a099.12", "99.12"), (" ", "79.00"), ("\u200b", "79.00")]
)
def test_a_price_is_read_as_people_type_it(send, console, rig, typed, price):
    send(**{"set.price": typed}, note="as\u00a0agreed\t")
    assert rig.record("a")["data"]["price"] == price
    assert next(console.dataset.review.log()).note == "as agreed"


def test_a_refused_form_comes_back_as_it_was_sent(send, rig):
    page = send(**{"set.price": "cheap", "pick.price": "json-ld"}, note="asked them")
    assert texts(page, ".notice.bad")[0].count("must be one number") == 1
    assert [page.select_one(f"[name='{name}']").attr("value") for name in ("set.price", "note")] == [
        "cheap",
        "asked them",
    ]
    assert page.select_one(".candidate [checked]").attr("value") == "json-ld"
    assert waiting(rig) == {"evidence_mismatch": 1}


def test_an_amount_picked_in_the_page_is_previewed_and_can_be_accepted_once(send, client, console, rig):
    picks = read(client.get(f"/review/{largest(rig)}")).select(".pick input")
    assert [each.attr("value") for each in picks] == ["=79.00", "=99.12"]
    preview = send(**{"pick.price": "=99.12"})
    assert texts(preview, ".lesson .chip") == ["Price 99.12"]
    assert waiting(rig) == {"evidence_mismatch": 1}
    assert send(preview, back="yes").select_one(".pick [checked]").attr("value") == "=99.12"
    send(preview, confirmed="once")
    assert rig.record("a")["data"]["price"] == "99.12"
    assert console.dataset.review.rules() == {}


def test_a_failure_keeps_its_own_page_after_a_replay_of_the_last_good_one(client, rig, site):
    rig.run(serve(site, a=product_page(), b=mismatch()))
    rig.run(serve(site, a=CHALLENGE_PAGE), refresh=True)
    remember(rig, "b", picks={"price": "text"})
    assert "Verify you are human" in texts(read(client.get(f"/review/{largest(rig)}")), ".stored .text")[0]


def test_a_product_that_a_script_has_yet_to_show_is_in_the_pane(client, rig, site):
    locked = mismatch().replace("<main>", '<p hidden>Aside</p><div style="display:none"><main>')
    rig.run(serve(site, a=locked.replace("</main>", "</main></div>")))
    page = read(client.get(f"/review/{largest(rig)}"))
    assert texts(page, ".stored mark.r1") == ["EUR 79.00"]
    assert "Aside" not in texts(page, ".stored")[0]


def test_a_candidate_from_the_markup_names_its_variant(client, rig, site):
    offers = [
        {
            "@type": "Offer",
            "name": name,
            "sku": name,
            "price": price,
            "priceCurrency": "EUR",
            "url": f"/a?variant={at}",
        }
        for at, (name, price) in enumerate([("Small", "19.00"), ("Large", "39.00")], 1)
    ]
    markup = json.dumps({"@type": "Product", "name": "Ball valve V-22", "offers": offers})
    head, _, rest = product_page("25.00").partition('ld+json">')
    site.serve("/a?variant=2", f'{head}ld+json">{markup}{rest[rest.index("</script>") :]}')
    rig.run({"a": site.url("/a?variant=2")})
    assert texts(read(client.get(f"/review/{largest(rig)}")), ".variant") == ["Large"]


@pytest.mark.parametrize(
    ("place", "words"),
    [
        ("main > div.buy > p.trade", "the amount in the part that the site calls “trade”"),
        ("div#box > b (member) (2 of 3)", "member amount 2 of 3 in the part that the site calls “box”"),
        ("main > p (1 of 2)", "amount 1 of 2 at main > p"),
    ],
)
def test_the_place_of_a_price_is_told_in_words(place, words):
    assert rule("price_at.1", place) == f"On each page that has it, the price is {words}."
