import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sitefacts.domain.clock import DAY
from sitefacts.domain.errors import BadInput
from sitefacts.extraction.golden import check_cases
from sitefacts.html.page import Page
from sitefacts.pipeline.core import decision_log as log
from sitefacts.pipeline.core.poison import Poison, record_poison
from sitefacts.pipeline.reading.choices import Choice, Refused, reviewed
from sitefacts.pipeline.removal.remove import confirm_removals
from sitefacts.pipeline.reporting.explain import explain
from sitefacts.pipeline.review import queue as queue
from sitefacts.settings.rules import Recipe
from testkit.pages import CHALLENGE_PAGE, product_page
from tests.pipeline.review.doubtful import (
    accept,
    chosen,
    largest,
    mismatch,
    outcomes,
    reject,
    reviewer,
    serve,
    waiting,
)


def logged(rig):
    return [row.value for row in log.decisions(rig.store, rig.name).scan()]


def test_accepting_makes_a_reviewed_record_of_the_page_as_it_was_retrieved(rig, site):
    rig.run(serve(site, a=mismatch()))
    retrieved_at = rig.store.held(rig.name).value("a").best.provenance.retrieved_at
    rig.clock.sleep(DAY)

    assert outcomes(accept(rig, "a")) == ["accepted"]

    record = rig.record("a")
    assert (record["status"], record["data"]["price"]) == ("fresh", "79.00")
    assert record["quality"]["evidence_check"] == "reviewed"
    assert record["provenance"]["retrieved_at"] == retrieved_at
    assert all(explain(rig.store, rig.name, "a")["audit"]["evidence_found"].values())
    assert [each["origin"] for each in rig.history("a")] == ["review"]
    assert [(each.action, each.id, each.attempt, each.values) for each in logged(rig)] == [
        ("accept", "a", 1, {"price": "79.00"})
    ]
    assert waiting(rig) == {}


@pytest.mark.parametrize(
    "choice", [{"picks": {"price": "json-ld"}}, {"picks": {"*": 2}}, {"typed": {"price": "89"}}]
)
def test_another_candidate_comes_with_its_own_evidence(local_rig, site, choice):
    local_rig.run(serve(site, a=mismatch()))
    accept(local_rig, "a", **choice)
    record = local_rig.record("a")
    assert float(record["data"]["price"]) == 89
    assert [each["method"] for each in record["evidence"]["price"]] == ["json-ld"]


def test_a_list_price_read_beside_the_other_candidate_is_dropped(local_rig, site):
    page = mismatch("79.00", "120.00").replace(">EUR 79.00<", "><del>EUR 99.00</del> EUR 79.00<")
    local_rig.run(serve(site, a=page, b=page))
    accept(local_rig, "a")
    accept(local_rig, "b", {"price": "json-ld"})
    assert [local_rig.record(name)["data"]["list_price"] for name in "ab"] == ["99.00", None]


@pytest.mark.parametrize(
    ("choice", "why"),
    [
        ({"typed": {"price": "9.00"}}, "does not state"),
        ({"typed": {"price": "cheap"}}, "must be one number"),
        ({"typed": {"name": ""}}, "not a valid record"),
        ({"typed": {"colour": "red"}}, "no field"),
        ({"picks": {"*": 3}}, "no candidate 3"),
        ({"picks": {"*": "microdata"}}, "come from microdata"),
        ({"picks": {"availability": 1}}, "not about availability"),
    ],
)
def test_a_choice_that_the_page_does_not_bear_out_is_refused(local_rig, site, choice, why):
    local_rig.run(serve(site, a=mismatch()))
    [decided] = accept(local_rig, "a", **choice)
    assert why in decided.detail
    assert (local_rig.record("a")["data"], logged(local_rig)) == (None, [])


def test_only_amounts_that_the_page_states_can_be_typed(local_rig, site):
    page = mismatch("179.50", "189.00")
    local_rig.run(serve(site, a=page))
    held = local_rig.store.held("default").value("a")

    @settings(max_examples=40)
    @given(st.sampled_from(["179.5", "189", "79.50", "89.00", "179"]) | st.integers(23, 400).map(str))
    def check(amount):
        try:
            reviewed(
                held,
                Choice(typed={"price": amount}).values(held, Recipe()),
                Page(page.encode(), site.url("/a")),
                Recipe(),
            )
            taken = True
        except Refused:
            taken = False
        assert taken == (float(amount) in (179.5, 189))

    check()


def test_nothing_is_accepted_without_a_page(local_rig, site):
    rig = local_rig
    rig.run(serve(site, blocked=mismatch(), lost=mismatch()))
    rig.run(serve(site, blocked=CHALLENGE_PAGE), refresh=True)
    rig.store.blobs.delete(rig.page_blob("lost"))
    assert "No page was read" in accept(rig, "blocked")[0].detail
    assert "stored page is gone" in accept(rig, "lost")[0].detail


@pytest.mark.parametrize("decide", [accept, reject])
def test_a_decision_on_an_earlier_attempt_is_refused(local_rig, site, decide):
    rig = local_rig
    rig.run(serve(site, a=mismatch()))
    [seen] = queue.items(rig.store, rig.name, queue.groups(rig.store, rig.name)[0])
    rig.run(serve(site, a=mismatch("7.90")), refresh=True)

    assert outcomes(decide(rig, "a", attempt=seen.attempt)) == ["refused"]
    assert (waiting(rig), logged(rig)) == ({"evidence_mismatch": 1}, [])


def test_a_group_decision_leaves_out_what_has_moved_on_or_joined_since_it_was_seen(local_rig, site):
    rig = local_rig
    rig.run(serve(site, a=mismatch(), b=mismatch()))
    seen = log.now(rig.store)
    rig.run(serve(site, b=mismatch("7.90"), c=mismatch()), refresh=True)
    assert outcomes(accept(rig, largest(rig), seen=seen)) == ["accepted", "refused", "refused"]


def test_a_fetch_that_lands_during_a_decision_wins(rig, site):
    rig.run(serve(site, a=mismatch()))
    selection = chosen(rig, "a")
    rig.run(serve(site, a=mismatch("69.00")), refresh=True)
    assert outcomes(reviewer(rig).reject(selection)) == ["refused"]
    assert (waiting(rig), logged(rig)) == ({"evidence_mismatch": 1}, [])


def test_a_decision_does_not_answer_a_refresh_that_is_waiting(local_rig, site):
    local_rig.run(serve(site, a=mismatch()))
    local_rig.start(refresh=True)
    assert "on its way" in accept(local_rig, "a")[0].detail


def test_rejecting_keeps_the_last_good_record(local_rig, site):
    rig = local_rig
    rig.run(serve(site, a=product_page("89.00")))
    rig.run(serve(site, a=product_page("8900.00")), refresh=True)

    reviewer(rig, note="a typo").reject(chosen(rig, "a"), "wrong_value")

    record = rig.record("a")
    assert (record["status"], record["reason"]) == ("stale", "suspicious_change")
    assert record["data"]["price"] == "89.00"
    assert [(each.rejection, each.note) for each in logged(rig)] == [("wrong_value", "a typo")]
    assert waiting(rig) == {}


def test_an_unknown_name_refuses_the_whole_decision(local_rig, site):
    local_rig.run(serve(site, a=mismatch()))
    with pytest.raises(BadInput, match="nobody"):
        chosen(local_rig, "a", "nobody")


def test_exhausted_retries_and_poison_messages_are_asked_for_again(rig, site):
    site.serve("/a", "busy", status=503)
    rig.run({"a": site.url("/a")} | serve(site, b=product_page("5.00")))
    undelivered = Poison(rig.clock.now(), "undeliverable_ticket", "", 5, rig.name, "b", "127.0.0.1")
    record_poison(rig.store, "1", undelivered)
    record_poison(rig.store, "2", Poison(rig.clock.now(), "malformed_ticket", "Not JSON."))
    record_poison(rig.store, "3", Poison(rig.clock.now(), "upload_failed", "", dataset="another"))
    assert waiting(rig) == {"server_error": 1, "undeliverable_ticket": 1, "malformed_ticket": 1}
    serve(site, a=product_page(), b=product_page("6.00"))

    decided, run_id = reviewer(rig).retry(
        chosen(rig, *(each.id for each in queue.groups(rig.store, rig.name)))
    )
    rig.drain()

    assert sorted(outcomes(decided)) == ["refused", "retried", "retried"]
    assert rig.outcomes(run_id) == {"changed": 2}
    assert outcomes(reject(rig, largest(rig))) == ["rejected"]
    assert waiting(rig) == {}


@pytest.mark.parametrize(("decide", "status"), [(accept, "removed"), (reject, "stale")])
def test_a_wave_of_removals_is_decided_once(local_rig, site, decide, status):
    rig, names = local_rig, "abcd"
    rig.run(serve(site, **dict.fromkeys(names, product_page())))
    for name in names:
        site.serve(f"/{name}", "gone", status=404)

    def check_a_day_later():
        rig.clock.sleep(DAY + 60)
        rig.run(refresh=True)
        confirm_removals(rig.store, rig.name)

    check_a_day_later()
    check_a_day_later()
    assert waiting(rig) == {"removal_wave": 4}
    decide(rig, largest(rig))
    check_a_day_later()
    assert ({rig.record(name)["status"] for name in names}, waiting(rig)) == ({status}, {})


def test_with_search_on_an_accepted_page_is_kept_as_a_document(local_rig, site):
    local_rig.configure(dataset={"search": True})
    local_rig.run(serve(site, a=mismatch(extra="<p>Forged from brass, for water and oil.</p>")))
    accept(local_rig, "a")
    assert b"Forged from brass" in local_rig.store.blobs.get(local_rig.source("a").accepted.document)
    assert local_rig.store.index_outbox("default").value("a")


def test_a_decision_becomes_a_golden_case_that_only_the_right_rule_passes(local_rig, site, tmp_path):
    rig, folder = local_rig, tmp_path / "golden"
    site.serve("/a", mismatch())
    rig.run({"../a": site.url("/a")})
    reviewer(rig, golden=folder).accept(chosen(rig, "../a"))

    def passes(trust):
        [case] = check_cases(folder, lambda _: Recipe(trust=trust))
        return not case.differences

    assert [passes(trust) for trust in ({"price": "text"}, {"price": "json-ld"}, {})] == [True, False, False]


def test_a_jump_that_hides_in_a_group_needs_a_decision_of_its_own(local_rig, site):
    rig = local_rig
    rig.run(serve(site, a=product_page(), b=product_page()))
    rig.run(serve(site, a=mismatch("79.00"), b=mismatch("7.90")), refresh=True)
    assert outcomes(accept(rig, largest(rig))) == ["accepted", "refused"]
    assert outcomes(accept(rig, "b")) == ["accepted"]


def test_a_page_that_gave_no_values_takes_typed_ones(local_rig, site):
    prose = "<p>Our workshop has turned brass for three generations, and still does it by hand.</p>" * 5
    local_rig.run(serve(site, a=f"<title>About us</title><h1>About us</h1><h2>Brass tap</h2>{prose}"))
    assert "no values" in accept(local_rig, "a")[0].detail
    accept(local_rig, "a", typed={"name": "Brass tap"})
    data = local_rig.record("a")["data"]
    assert (data["name"], data["price"]) == ("Brass tap", None)


def test_a_field_of_another_schema_is_typed_in_its_own_type(local_rig, site):
    schema = {"type": "object", "properties": {"seats": {"type": "integer"}}, "required": ["seats"]}
    local_rig.configure(dataset={"schema": schema, "fields": {"seats": ".seats"}})
    prose = "<p>The hall lies by the river, and is let by the day for concerts and weddings.</p>" * 5
    local_rig.run(serve(site, a=f"<h1>Hall</h1><p>It has 120 seats.</p>{prose}"))
    assert outcomes(accept(local_rig, "a", typed={"seats": "12"})) == ["refused"]
    accept(local_rig, "a", typed={"seats": "120"})
    assert local_rig.record("a")["data"] == {"seats": 120}
