"""Tomorrow does not ask the same question again, but it does ask a new one."""

import pytest

from sitefacts.domain.errors import BadInput
from sitefacts.pipeline.reading.choices import Choice
from sitefacts.pipeline.reporting.explain import explain
from sitefacts.pipeline.review import site_rules
from testkit.pages import CHALLENGE_PAGE, product_page
from testkit.web import Reply
from tests.pipeline.review.doubtful import (
    accept,
    chosen,
    forget,
    largest,
    mismatch,
    outcomes,
    reject,
    remember,
    reviewer,
    serve,
    undo,
    waiting,
)

HOST = "127.0.0.1"
BANNER = "<p>Closed on Monday.</p>"


def test_500_like_faults_are_cleared_by_one_decision_and_not_asked_again(local_rig, site):
    rig, extra = local_rig, ""

    def page(request):
        number = int(request.query["n"])
        return Reply(mismatch(f"{100 + number}.00", f"{110 + number}.00", extra=extra * (number % 2)))

    site.handle("/p", page)
    rig.configure(fetch={"requests_per_second": 1000})
    rig.run({f"p{number}": site.url(f"/p?n={number}") for number in range(500)})
    assert waiting(rig) == {"evidence_mismatch": 500}

    assert outcomes(accept(rig, largest(rig))) == ["accepted"] * 500

    extra = BANNER  # half of the pages come back with other bytes
    assert rig.run(refresh=True) == {"unchanged": 500}
    assert waiting(rig) == {}
    assert rig.record("p7")["data"]["price"] == "107.00"


@pytest.mark.parametrize("decide", [accept, reject])
@pytest.mark.parametrize(
    ("tomorrow", "asked"),
    [
        (mismatch(), {}),
        (mismatch(extra=BANNER), {}),
        (mismatch(shown="75.00"), {"evidence_mismatch": 1}),
        (mismatch(marked="99.00"), {"evidence_mismatch": 1}),
        (mismatch("89.00", "79.00"), {"evidence_mismatch": 1}),
    ],
    ids=["same bytes", "same doubt", "other text", "other markup", "sides swapped"],
)
def test_only_a_new_doubt_is_asked(local_rig, site, decide, tomorrow, asked):
    local_rig.run(serve(site, a=mismatch()))
    decide(local_rig, "a")
    local_rig.run(serve(site, a=tomorrow), refresh=True)
    assert waiting(local_rig) == asked


def test_the_rest_of_the_page_stays_fresh_under_an_answered_doubt(rig, site):
    rig.run(serve(site, a=mismatch()))
    accept(rig, "a", {"price": "json-ld"})
    assert rig.run(serve(site, a=mismatch(name="Ball valve V-22 brass")), refresh=True) == {"changed": 1}
    record = rig.record("a")
    assert (record["data"]["name"], record["data"]["price"]) == ("Ball valve V-22 brass", "89.00")
    assert record["quality"]["evidence_check"] == "reviewed"


def test_an_answered_doubt_does_not_let_another_product_through(local_rig, site):
    local_rig.run(serve(site, a=mismatch()))
    accept(local_rig, "a")
    local_rig.run(serve(site, a=mismatch(name="Garden hose", sku="H-1")), refresh=True)
    assert waiting(local_rig) == {"suspicious_change": 1}


@pytest.mark.parametrize(
    ("tomorrow", "asked"), [("Trade: EUR 70.00", {}), ("Until May: EUR 70.00", {"evidence_mismatch": 1})]
)
def test_a_typed_value_holds_only_while_the_page_states_it_in_the_same_words(
    local_rig, site, tomorrow, asked
):
    def page(words, extra=""):
        return mismatch().replace("</main>", f"</main><footer><p>{words}</p>{extra}</footer>")

    local_rig.run(serve(site, a=page("Trade: EUR 70.00")))
    assert outcomes(accept(local_rig, "a", typed={"price": "70.00"})) == ["accepted"]
    local_rig.run(serve(site, a=page(tomorrow, "<div>Closed on Monday.</div>")), refresh=True)
    assert waiting(local_rig) == asked


def test_a_rejected_jump_is_not_asked_again_but_another_is(local_rig, site):
    rig = local_rig
    rig.run(serve(site, a=product_page("10.00")))
    rig.run(serve(site, a=product_page("1000.00")), refresh=True)
    reject(rig, "a")
    rig.run(serve(site, a=product_page("1000.00", extra=BANNER)), refresh=True)
    assert (waiting(rig), rig.record("a")["data"]["price"]) == ({}, "10.00")
    rig.run(serve(site, a=product_page("100.00")), refresh=True)
    assert waiting(rig) == {"suspicious_change": 1}


def test_a_rejected_failure_is_asked_again_only_after_something_else_has_happened(local_rig, site):
    rig = local_rig
    rig.run(serve(site, a=CHALLENGE_PAGE))
    reject(rig, "a")
    rig.run(refresh=True)
    assert waiting(rig) == {}
    rig.run(serve(site, a=product_page()), refresh=True)
    rig.run(serve(site, a=CHALLENGE_PAGE), refresh=True)
    assert waiting(rig) == {"challenge_page": 1}


@pytest.mark.parametrize(
    ("page", "decide"),
    [(mismatch(), accept), (mismatch(), reject), (CHALLENGE_PAGE, reject)],
    ids=["accepted", "rejected", "failed"],
)
def test_a_decision_can_be_taken_back(local_rig, site, page, decide):
    rig = local_rig
    rig.run(serve(site, a=page))
    asked = waiting(rig)
    decide(rig, "a")
    assert outcomes(reviewer(rig).reopen(chosen(rig, "a"))) == ["reopened"]
    assert waiting(rig) == asked


def derive(rig, name, picks=None, **given):
    return site_rules.derive_rule(rig.store, rig.name, chosen(rig, name), Choice(picks or {}), given)


def test_a_remembered_rule_is_previewed_answers_new_doubts_and_can_be_withdrawn(rig, site):
    rig.run(serve(site, a=mismatch(), b=mismatch("15.00", "17.00")))
    host, rule = derive(rig, "a")
    assert (host, rule) == (HOST, {"trust.price": "text"})

    preview = remember(rig, "a", dry_run=True).replay
    assert [each.differences["price"]["new"] for each in preview] == ["79.00", "15.00"]
    assert (site_rules.remembered(rig.store, rig.name), waiting(rig)) == ({}, {"evidence_mismatch": 2})

    remember(rig, "a")
    assert rig.record("a")["quality"]["evidence_check"] == "reviewed"
    assert rig.run(serve(site, b=mismatch("16.00", "18.00")), refresh=True) == {"changed": 1}

    forget(rig)
    assert site_rules.remembered(rig.store, rig.name) == {}
    assert [rig.record(name)["status"] for name in "ab"] == ["fresh", "missing"]


def test_a_new_rule_revokes_work_under_way(local_rig, site):
    rig = local_rig
    rig.run(serve(site, b=mismatch()))
    rig.start(serve(site, a=mismatch()))
    [ticket] = rig.dispatch()
    remember(rig, "b")
    assert rig.work(ticket) is None


def test_a_rule_that_would_not_give_the_chosen_value_is_not_remembered(local_rig, site):
    rig = local_rig
    rig.run(serve(site, a=mismatch()))
    with pytest.raises(BadInput, match="still be held"):
        derive(rig, "a", locale="de")
    rig.configure(dataset={"sites": {HOST: {"trust": {"price": "text"}}}})
    with pytest.raises(BadInput, match=r"would give price 79\.00, not 89\.00"):
        derive(rig, "a", {"price": "json-ld"})


def test_a_locale_is_remembered_for_an_amount_with_two_readings(local_rig, site):
    def page(amount):
        return f'<h1>Valve</h1><p class="price">€{amount}</p><p>In stock</p><button>Add to cart</button>'

    rig = local_rig
    rig.run(serve(site, a=page("1.299"), b=page("2.499")))
    assert waiting(rig) == {"unsupported_locale": 2}
    with pytest.raises(BadInput, match="Give a locale"):
        derive(rig, "a")
    remember(rig, "a", typed={"price": "1299"}, rule={"locale": "de"})
    assert rig.record("b")["data"]["price"] == "2499"


def test_a_rule_does_not_accept_a_rejected_page(rig, site):
    rig.run(serve(site, a=mismatch(), b=mismatch("15.00", "17.00")))
    reviewer(rig).reject(chosen(rig, "a"), "wrong_product")

    remember(rig, "b")
    assert [rig.record(name)["status"] for name in "ab"] == ["missing", "fresh"]

    rig.run(serve(site, a=mismatch(extra=BANNER)), refresh=True)
    assert rig.record("a")["status"] == "missing"
    assert waiting(rig) == {}

    rig.run(serve(site, a=mismatch("75.00")), refresh=True)
    assert rig.record("a")["status"] == "missing"
    assert waiting(rig) == {"evidence_mismatch": 1}


def test_a_wrong_product_is_not_accepted_once_its_page_is_clear(rig, site):
    rig.run(serve(site, a=mismatch()))
    reviewer(rig).reject(chosen(rig, "a"), "wrong_product")

    rig.run(serve(site, a=product_page("79.00")), refresh=True)
    assert rig.record("a")["status"] == "missing"
    assert waiting(rig) == {"suspicious_change": 1}

    reject(rig, "a")
    rig.run(serve(site, a=product_page("75.00")), refresh=True)
    assert rig.record("a")["status"] == "missing"
    assert waiting(rig) == {}

    accept(rig, "a")
    assert rig.run(serve(site, a=product_page("72.00")), refresh=True) == {"changed": 1}

    undo(rig)
    assert rig.record("a")["status"] == "missing"


@pytest.mark.parametrize(("rejection", "sku"), [("wrong_product", "OTHER-1"), ("wrong_value", "TAP-1")])
def test_a_clear_page_is_accepted_unless_its_product_was_rejected(local_rig, site, rejection, sku):
    local_rig.run(serve(site, a=mismatch(sku="TAP-1")))
    reviewer(local_rig).reject(chosen(local_rig, "a"), rejection)
    assert local_rig.run(serve(site, a=product_page("79.00", sku=sku)), refresh=True) == {"changed": 1}


def test_a_rule_does_not_overwrite_an_accepted_value_but_answers_a_new_doubt(local_rig, site):
    rig = local_rig
    rig.run(serve(site, a=mismatch(), b=mismatch("15.00", "17.00")))
    accept(rig, "a", {"price": "json-ld"})

    remember(rig, "b")
    assert rig.record("a")["data"]["price"] == "89.00"

    assert rig.run(serve(site, a=mismatch(extra=BANNER)), refresh=True) == {"unchanged": 1}
    assert all(explain(rig.store, rig.name, "a")["audit"]["evidence_found"].values())

    rig.run(serve(site, a=mismatch("75.00", "85.00")), refresh=True)
    assert rig.record("a")["data"]["price"] == "75.00"
