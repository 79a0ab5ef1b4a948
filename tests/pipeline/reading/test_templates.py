"""What a host's pages teach about one another."""

from urllib.parse import urlsplit

import pytest

from sitefacts.domain.templates import Move, with_move
from sitefacts.extraction.product.price_doubts import PriceDoubts
from sitefacts.pipeline.changes import changes
from sitefacts.pipeline.core import versions
from sitefacts.pipeline.core.datasets import saved_settings
from sitefacts.pipeline.core.host_pages import host_pages
from sitefacts.pipeline.reading import read
from sitefacts.pipeline.reporting.explain import explain
from sitefacts.pipeline.review import site_rules
from sitefacts.pipeline.worker.replay import Replay
from tests.pipeline.review.doubtful import accept, largest, reject, remember, serve, undo, waiting

PRICES = {"a": "11.00", "b": "12.00", "c": "13.00", "d": "14.00", "e": "15.00", "f": "16.00"}
FITTED = '<p class="fitted-price">£{}</p>'


def page(name, shown, script=""):
    return (
        f'<html lang="en"><title>Valve {name}</title><body><main><h1>Valve {name}</h1>'
        f'<p>SKU: V-100{name}</p><div class="buy">{shown}</div><button>Add to cart</button></main>{script}'
    )


def usual(name, price, beside="", sign="£", script=""):
    return page(name, f'<p class="price">{sign}{price}</p>{beside}', script)


def shop(site, draw=usual, prices=PRICES):
    return serve(site, **{name: draw(name, price) for name, price in prices.items()})


def fetches(site, path):
    return sum(each.path == path for each in site.requests)


def prices_of(rig, names=PRICES):
    return {name: rig.record(name)["data"]["price"] for name in names}


def replay(rig):
    return {
        each.id: each.outcome
        for each in Replay(rig.store, rig.name, saved_settings(rig.store, rig.name)).over()
    }


def test_the_place_of_the_other_prices_settles_a_doubt(rig, site):
    rig.run(shop(site))
    assert rig.run(serve(site, x=usual("x", "20.00", FITTED.format("45.00")))) == {"changed": 1}
    explained = explain(rig.store, rig.name, "x")
    assert explained["data"]["price"] == "20.00"
    assert explained["provenance"]["template"] == {"places": ("body > main > div.buy > p.price",)}
    assert all(explained["audit"]["evidence_found"].values())


@pytest.mark.parametrize("again", [replay, lambda rig: rig.run(refresh=True)], ids=["replay", "refresh"])
def test_a_page_that_was_read_first_is_settled_when_it_is_read_again(local_rig, site, again):
    assert local_rig.run(serve(site, x=usual("x", "20.00", FITTED.format("45.00")))) == {"review": 1}
    local_rig.run(shop(site))
    again(local_rig)
    assert local_rig.record("x")["data"]["price"] == "20.00"


@pytest.fixture
def readings(monkeypatch):
    """The path of each page whose fields are read."""
    paths, read_fields = [], read.read_fields

    def noting(page, *arguments, **pins):
        paths.append(urlsplit(page.url).path)
        return read_fields(page, *arguments, **pins)

    monkeypatch.setattr(read, "read_fields", noting)
    return paths


def test_a_page_without_the_usual_place_is_read_only_once(local_rig, site, readings):
    local_rig.run(shop(site))
    assert local_rig.run(serve(site, x=page("x", '<p class="our-price">£20.00</p>'))) == {"changed": 1}
    assert readings.count("/x") == 1


def test_two_pages_make_no_template(local_rig, site):
    local_rig.run(shop(site, prices={"a": "11.00", "b": "12.00"}))
    assert local_rig.run(serve(site, x=usual("x", "20.00", FITTED.format("45.00")))) == {"review": 1}


def test_a_lower_amount_beside_the_usual_place_may_be_a_sale(local_rig, site):
    local_rig.run(shop(site))
    assert local_rig.run(serve(site, x=usual("x", "20.00", FITTED.format("16.00")))) == {"review": 1}


def test_a_template_does_not_accept_what_a_reviewer_has_rejected(local_rig, site):
    local_rig.run(serve(site, x=usual("x", "20.00", FITTED.format("45.00"))))
    reject(local_rig, "x")
    local_rig.run(shop(site))
    serve(site, x=usual("x", "20.00", FITTED.format("45.00"), script="<!-- again -->"))
    local_rig.run(refresh=True)
    assert local_rig.source("x").status == "missing"


def test_a_replay_reads_a_page_with_the_template_that_its_record_names(local_rig, site):
    local_rig.run(shop(site))
    local_rig.run(serve(site, x=usual("x", "20.00", FITTED.format("45.00"))))
    local_rig.store.table.commit([host_pages(local_rig.store, local_rig.name).delete("127.0.0.1")])
    local_rig.configure(dataset={"locale": "en-GB"})
    [replayed] = Replay(
        local_rig.store, local_rig.name, saved_settings(local_rig.store, local_rig.name)
    ).over([local_rig.store.sources(local_rig.name).get("x")])
    assert replayed.outcome == "unchanged"


def test_a_bare_sign_means_what_the_hosts_other_pages_say(local_rig, site):
    local_rig.run(serve(site, x=usual("x", "20.00", sign="$")))
    stated = '<script>var shop = {currency: "CAD"}</script>'
    local_rig.run(shop(site, lambda name, price: usual(name, price, sign="$", script=stated)))
    local_rig.run(refresh=True)
    assert local_rig.record("x")["data"]["currency"] == "CAD"
    assert list(changes(local_rig.store, local_rig.name)) == []


def test_a_host_that_states_two_currencies_gives_none_to_a_bare_sign(local_rig, site):
    def draw(name, price):
        code = "USD" if name == "f" else "CAD"
        return usual(name, price, sign="$", script=f'<script>var shop = {{currency: "{code}"}}</script>')

    local_rig.run(shop(site, draw))
    local_rig.run(serve(site, x=usual("x", "20.00", sign="$")))
    assert local_rig.record("x")["data"]["currency"] is None


def twice(name, price):
    return page(name, f'<p class="price">£{float(price) - 2:.2f}</p><p class="price">£{price}</p>')


def test_one_decision_teaches_the_whole_site_and_can_be_undone(rig, site):
    assert rig.run(shop(site, twice)) == {"review": 6}
    remember(rig, "a", typed={"price": "11.00"})
    assert prices_of(rig) == PRICES
    rule = {"price_at.1": "body > main > div.buy > p.price (2 of 2)"}
    assert site_rules.remembered(rig.store, rig.name) == {"127.0.0.1": rule}
    assert all(explain(rig.store, rig.name, "f")["audit"]["evidence_found"].values())
    undo(rig)
    assert waiting(rig) == {"ambiguous_price": 6}


def test_what_a_rule_has_settled_teaches_nothing_that_outlives_it(local_rig, site):
    def draw(name, price):
        return page(name, f'<div class="a">£2{price[1:]}</div><div class="b">£{price}</div>')

    assert local_rig.run(shop(site, draw)) == {"review": 6}
    remember(local_rig, "a", typed={"price": "11.00"})
    undo(local_rig)
    assert waiting(local_rig) == {"ambiguous_price": 6}


def test_prices_that_collapse_in_a_taught_place_are_held(local_rig, site):
    local_rig.run(shop(site, twice))
    remember(local_rig, "a", typed={"price": "11.00"})
    shop(site, twice, dict.fromkeys(PRICES, "20.00"))
    local_rig.run(refresh=True)
    assert prices_of(local_rig) == PRICES


def test_a_reviewer_can_teach_a_place_far_from_the_name(local_rig, site):
    def draw(name, price):
        story = "<p>A fine valve, which is made of brass and lasts for many years.</p>" * 80
        return page(name, "") + f'{story}<div class="order"><b class="sum">£{price}</b></div>'

    assert local_rig.run(shop(site, draw)) == {"review": 6}
    remember(local_rig, "a", typed={"price": "11.00"})
    assert prices_of(local_rig) == PRICES


def redesigned(name, price):
    return page(name, f'<span class="amount">£{price}</span>')


def test_a_new_price_from_a_new_place_is_held(rig, site):
    rig.run(shop(site))
    serve(site, a=redesigned("a", "19.00"))
    assert rig.run(refresh=True) == {"unchanged": 5, "review": 1}
    assert waiting(rig) == {"price_moved": 1}


def test_a_redesign_that_keeps_the_prices_teaches_their_new_place(local_rig, site):
    local_rig.run(shop(site))
    shop(site, redesigned)
    assert local_rig.run(refresh=True) == {"unchanged": 6}
    serve(site, a=redesigned("a", "19.00"))
    assert local_rig.run(refresh=True) == {"unchanged": 5, "changed": 1}


def test_a_sale_price_may_stand_elsewhere(local_rig, site):
    local_rig.run(shop(site))
    serve(site, a=page("a", '<del>£11.00</del> <ins class="price">£9.00</ins>'))
    assert local_rig.run(refresh=True) == {"unchanged": 5, "changed": 1}


def test_prices_that_collapse_to_one_amount_are_all_held(rig, site):
    rig.run(shop(site))
    shop(site, prices=dict.fromkeys(PRICES, "25.00"))
    assert rig.run(refresh=True) == {"review": 6}
    assert waiting(rig) == {"prices_collapsed": 6}
    assert prices_of(rig) == PRICES
    assert [fetches(site, f"/{name}") for name in PRICES] == [2] * 6


@pytest.mark.parametrize(("collapses", "outcome"), [(False, "changed"), (True, "review")])
def test_a_webhook_s_new_price_waits_for_other_pages_but_not_for_a_backlog(
    local_rig, site, collapses, outcome
):
    local_rig.run(shop(site))
    local_rig.start({f"bulk-{number}": site.url(f"/bulk-{number}") for number in range(400)})
    local_rig.clock.sleep(1)
    local_rig.start(shop(site, prices=dict.fromkeys(PRICES, "25.00") if collapses else PRICES), refresh=True)
    asked = local_rig.start(serve(site, f=usual("f", "25.00")), refresh=True, urgent=True)

    for _ in range(3):
        for ticket in local_rig.dispatch():
            local_rig.work(ticket)

    assert local_rig.outcomes(asked) == {outcome: 1}


def test_a_webhook_s_new_price_does_not_wait_for_another_that_has_fallen_behind_a_backlog(local_rig, site):
    rig = local_rig
    rig.run(shop(site, prices=PRICES | {"g": "17.00"}))
    rig.start({f"bulk-{number}": site.url(f"/bulk-{number}") for number in range(400)})
    rig.clock.sleep(1)
    rig.start(serve(site, g=usual("g", "18.00")), refresh=True)
    host, move = rig.source("g").host, Move("17.00", "18.00", rig.clock.now())
    host_pages(rig.store, rig.name).update(host, lambda pages: with_move(pages, "g", move))
    rig.clock.sleep(1)
    asked = rig.start(serve(site, f=usual("f", "25.00")), refresh=True, urgent=True)

    for _ in range(3):
        for ticket in rig.dispatch():
            rig.work(ticket)

    assert rig.outcomes(asked) == {"changed": 1}


def test_a_reviewer_can_accept_a_real_flat_price_and_the_host_can_recover(local_rig, site):
    local_rig.run(shop(site))
    shop(site, prices=dict.fromkeys(PRICES, "25.00"))
    local_rig.run(refresh=True)
    accept(local_rig, largest(local_rig))
    assert set(prices_of(local_rig).values()) == {"25.00"}
    shop(site)
    assert local_rig.run(refresh=True) == {"changed": 6}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (PRICES, {name: f"{float(price) + 1:.2f}" for name, price in PRICES.items()}),
        (PRICES, PRICES | dict.fromkeys("ab", "25.00")),
        (dict.fromkeys(PRICES, "20.00"), dict.fromkeys(PRICES, "22.00")),
    ],
    ids=["all rise", "two meet", "one price for all"],
)
def test_real_changes_are_published_with_no_second_fetch(local_rig, site, before, after):
    local_rig.run(shop(site, prices=before))
    shop(site, prices=after)
    local_rig.run(refresh=True)
    assert prices_of(local_rig) == after
    assert fetches(site, "/a") == 2


def test_a_rule_that_gives_every_product_one_amount_is_held_in_a_replay(local_rig, site):
    local_rig.run(
        shop(site, lambda name, price: usual(name, price, script='<footer><b id="x">£25.00</b></footer>'))
    )
    local_rig.configure(dataset={"fields": {"price": "#x"}})
    assert set(replay(local_rig).values()) == {"review"}
    assert prices_of(local_rig) == PRICES


def test_a_replay_that_moves_every_price_asks_each_other_page_once(local_rig, site, readings):
    local_rig.run(
        shop(site, lambda name, price: usual(name, price, script=f'<footer><b id="x">£{price[:-1]}5</b>'))
    )
    local_rig.configure(dataset={"fields": {"price": "#x"}})
    readings.clear()
    replay(local_rig)
    assert max(map(readings.count, readings)) == 2


@pytest.mark.parametrize(
    "decide",
    [lambda rig: accept(rig, "x", typed={"price": "45.00"}), lambda rig: reject(rig, "x")],
    ids=["chose", "rejected"],
)
def test_a_release_that_is_sure_does_not_overrule_a_reviewer(local_rig, site, monkeypatch, decide):
    local_rig.run(serve(site, x=usual("x", "20.00", FITTED.format("45.00"))))
    decide(local_rig)
    monkeypatch.setattr(versions, "EXTRACTOR_VERSION", "next")
    monkeypatch.setattr(versions, "_versions", {})
    monkeypatch.setattr(PriceDoubts, "settled", lambda doubts: [doubts.opinion.mentions[0].claim])
    assert local_rig.run(refresh=True) == {"review": 1}
    assert local_rig.source("x").reason == "suspicious_change"
