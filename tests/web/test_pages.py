import time

import pytest

from sitefacts.domain.clock import DAY
from sitefacts.domain.specs import Spec
from sitefacts.pipeline.core.datasets import saved_settings
from sitefacts.pipeline.core.poison import Poison, record_poison
from sitefacts.web.formats import web_link
from testkit.model import Model
from testkit.pages import CHALLENGE_PAGE, product_page
from tests.pipeline.review.doubtful import largest, mismatch, serve, waiting
from tests.web.pages import form_of, post, read, texts


@pytest.fixture
def desk_path(rig, site):
    rig.run(serve(site, a=mismatch(), b=mismatch("15.00", "17.00")))
    return f"/review/{largest(rig)}"


def test_an_inferred_value_is_not_shown_as_found(client, rig, site):
    with Model({"use": {"value": "plumbing", "quotes": []}}) as model:
        rig.configure(
            model={"base_url": model.base_url, "name": "small"},
            dataset={"extra_fields": {"use": {"mapper": "model", "inferred": True}}},
        )
        rig.run(serve(site, a=product_page()))
    row = texts(read(client.get("/record?id=a")), ".fields tr:last-child > *")
    assert row == ["Use", "plumbing", "inferred from the page as a whole", "inferred"]


def test_a_record_shows_its_evidence_its_prices_and_the_last_known_one(client, rig, site):
    for price in ("10.00", "12.00", "12.00", "10.00", None):
        rig.run(serve(site, a=product_page(price, stock="InStock" if price else "OutOfStock")), refresh=True)
        rig.clock.sleep(DAY)
    page = read(client.get("/record?id=a"))
    known = rig.record("a")["last_known_price"]["retrieved_at"][:10]
    assert texts(page, ".amount > *") == ["10.00 EUR", f"last known price, on {known}"]
    assert [each.split()[0] for each in texts(page, ".chart circle")] == ["10.00", "12.00", "10.00"]
    assert set(texts(page, ".fields .badge")) == {"found"}
    read(client.get("/record?id=nobody"), 404)


def test_a_group_is_decided_by_the_method_of_the_chosen_candidate(client, rig, desk_path):
    page = read(client.get(desk_path))
    assert texts(page, ".stored mark.r1") == ["EUR 79.00"]
    form = form_of(page) | {"pick.price": page.select(".candidate input")[1].attr("value")}
    after = read(post(client, desk_path, form, action="accept", scope="group"))
    assert texts(after, "[role=status]") == ["Accepted 2 sources."]
    assert [rig.record(name)["data"]["price"] for name in "ab"] == ["89.00", "17.00"]


@pytest.mark.parametrize(("scope", "left"), [("item", 2), ("group", 1)])
def test_a_form_from_before_the_latest_attempt_is_refused(client, rig, site, desk_path, scope, left):
    form = form_of(read(client.get(desk_path)))
    rig.clock.time = time.time()
    rig.run(serve(site, a=mismatch("7.90")), refresh=True)
    after = read(post(client, desk_path, form, action="accept", scope=scope))
    assert "It has moved on" in texts(after, ".notice.bad")[0]
    assert waiting(rig) == {"evidence_mismatch": left}


def test_a_rule_is_remembered_and_withdrawn_only_after_its_preview(client, console, rig, desk_path):
    preview = read(
        post(client, desk_path, form_of(read(client.get(desk_path))), action="accept", remember="on")
    )
    assert (texts(preview, "td:first-child"), waiting(rig)) == (["a", "b"], {"evidence_mismatch": 2})
    post(client, desk_path, form_of(preview), confirmed="yes")
    console.dataset.background.wait()
    assert waiting(rig) == {}

    preview = read(post(client, "/review/rules", form_of(read(client.get("/review")))))
    assert saved_settings(rig.store, rig.name).learned
    post(client, "/review/rules", form_of(preview), confirmed="yes")
    console.dataset.background.wait()
    assert waiting(rig) == {"evidence_mismatch": 1}


def test_confirm_applies_only_what_the_preview_showed(client, console, rig, site, desk_path):
    form = form_of(read(client.get(desk_path)))
    preview = read(post(client, desk_path, form, action="accept", remember="on"))
    rig.clock.time = time.time()
    rig.run(serve(site, b=mismatch("999.00", "17.00")), refresh=True)

    after = read(post(client, desk_path, form_of(preview), confirmed="yes"))
    console.dataset.background.wait()

    assert "b has been fetched since you looked" in texts(after, ".notice.bad")[0]
    assert waiting(rig) == {"evidence_mismatch": 2}


def test_each_candidate_shows_its_own_currency(client, rig, site):
    rig.run(serve(site, a=product_page("100.00", currency="USD").replace(">USD 100.00<", ">€92.00 per kg<")))
    assert texts(read(client.get(f"/review/{largest(rig)}")), ".basis") == ["EUR per kg", "USD"]


def test_all_accepts_only_the_jumps_that_are_shown(client, rig, site):
    names = [f"p{number:02}" for number in range(12)]
    rig.run(serve(site, **dict.fromkeys(names, product_page("10.00"))))
    rig.run(serve(site, **dict.fromkeys(names, product_page("100.00"))), refresh=True)
    path = f"/review/{largest(rig)}"
    page = read(client.get(path))
    assert texts(page, ".reach b") == ["Accept takes only the 8 shown here"]

    post(client, path, form_of(page), action="accept", scope="group")

    assert [name for name in names if rig.record(name)["status"] == "fresh"] == names[:8]


def test_a_decision_is_undone_from_its_message_or_from_the_log(client, console, rig, desk_path):
    def accept_both():
        form = form_of(read(client.get(desk_path)))
        return read(post(client, desk_path, form, action="accept", scope="group"))

    for where in (".notice", ".log"):
        decision = accept_both().select_one(f"{where} [name=decision]").attr("value")
        after = read(post(client, "/review/undo", {"token": console.token, "decision": decision}))
        assert texts(after, "[role=status]") == ["Took back the decision on 2 sources."]
        assert waiting(rig) == {"evidence_mismatch": 2}

    again = read(post(client, "/review/undo", {"token": console.token, "decision": decision}))
    assert not again.select(".log button")


def test_a_failed_source_shows_the_page_that_it_got_and_is_retried(client, console, rig, site):
    rig.run(serve(site, a=CHALLENGE_PAGE))
    path = f"/review/{largest(rig)}"
    page = read(client.get(path))
    assert "Verify you are human" in texts(page, ".stored .text")[0]
    assert not page.select("[value=accept]")
    serve(site, a=product_page())
    post(client, path, form_of(page), action="retry")
    console.dataset.background.wait()
    assert rig.record("a")["status"] == "fresh"


def test_a_poison_message_can_be_rejected(client, rig):
    record_poison(rig.store, "1", Poison(rig.clock.now(), "malformed_ticket", "Not JSON."))
    path = f"/review/{largest(rig)}"
    post(client, path, form_of(read(client.get(path))), action="reject", rejection="not_usable")
    assert waiting(rig) == {}


def test_a_change_needs_the_token_and_the_origin_of_the_console(client, rig, desk_path):
    form = form_of(read(client.get(desk_path))) | {"action": "accept"}
    read(client.post(desk_path, data=form | {"token": "é"}), 403)
    read(client.post(desk_path, data=form, headers={"Origin": "http://localhost:1"}), 403)
    assert waiting(rig) == {"evidence_mismatch": 2}


def test_another_host_name_gets_nothing(client):
    response = client.get("/", headers={"Host": "shop.example"})
    assert (response.status_code, "default" in response.text) == (400, False)


def test_text_from_pages_and_manifests_stays_text(client, rig, site):
    name = "Tap &lt;img src=x&gt; &lt;script&gt;"
    site.serve("/a", mismatch(name=name))
    rig.run([Spec('"><b id=a>', site.url("/a"))])
    path = f"/review/{largest(rig)}"
    responses = [client.get(path)]
    post(client, path, form_of(read(responses[0])), action="accept", note="<img src=x>")
    responses += [client.get(each) for each in ("/records", "/review", '/record?id="><b id=a>')]
    for response in responses:
        assert "<img src=x>" in read(response).select_one("main").text
        assert not read(response).select("main :is(img, script, #a)")
        assert "default-src 'none'" in response.headers["Content-Security-Policy"]


def test_only_web_addresses_become_links():
    addresses = ["HTTPS://a.example/", "javascript:alert(1)", "file:///manual.pdf", "//a.example", None]
    assert [web_link(each) for each in addresses] == ["HTTPS://a.example/", None, None, None, None]
