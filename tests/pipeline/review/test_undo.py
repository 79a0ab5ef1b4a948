"""Taking decisions back: what stands again, what is asked again, and what history says of it."""

import msgspec
import pytest
from msgspec.structs import replace

from sitefacts.domain.clock import DAY
from sitefacts.domain.errors import BadInput
from sitefacts.pipeline.changes import changes
from sitefacts.pipeline.core import decision_log as log
from sitefacts.pipeline.core.poison import Poison, record_poison
from sitefacts.pipeline.core.rulings import rulings
from sitefacts.pipeline.export.history import all_observations, records_as_of
from sitefacts.pipeline.recovery.verify import verify
from sitefacts.pipeline.removal.remove import confirm_removals, remove
from sitefacts.pipeline.reporting.explain import explain
from sitefacts.pipeline.reporting.prices import price_history
from sitefacts.pipeline.retention.sweep import sweep
from sitefacts.pipeline.review import queue, site_rules
from sitefacts.pipeline.search.indexing import update_index
from sitefacts.pipeline.search.queries import chunks
from testkit.pages import CHALLENGE_PAGE, product_page
from tests.pipeline.review.doubtful import (
    accept,
    chosen,
    forget,
    largest,
    mismatch,
    reject,
    remember,
    reviewer,
    serve,
    undo,
    waiting,
)

BANNER = "<p>Closed on Monday.</p>"


@pytest.fixture(autouse=True)
def ends_sound(request):
    """Whatever was taken back, `verify` finds nothing wrong with the store."""
    rig = request.getfixturevalue("local_rig" if "local_rig" in request.fixturenames else "rig")
    yield
    assert verify(rig.store).problems == []


def standing(rig, name="a"):
    record = rig.record(name)
    return f"{record['status']} {record['data'] and record['data']['price']}"


def charted(rig, name="a"):
    found = price_history(rig.store, rig.name, name)
    return list(found.prices.values()) if found else []


def logged(rig):
    return [row.value for row in log.newest_first(rig.store, rig.name)]


def fetch(rig, site, **pages):
    return rig.run(serve(site, **pages), refresh=True)


def accept_a_jump(rig, site):
    """Gives the row as it stood before."""
    fetch(rig, site, a=product_page("100.00"))
    fetch(rig, site, a=product_page("1000.00"))
    before = rig.record("a")
    accept(rig, "a")
    return before


def test_the_last_good_record_stands_again_and_the_item_waits(rig, site):
    before = accept_a_jump(rig, site)

    undo(rig)

    assert rig.record("a") == before
    assert waiting(rig) == {"suspicious_change": 1}
    assert all(explain(rig.store, rig.name, "a")["audit"]["evidence_found"].values())
    assert rig.run(refresh=True) == {"review": 1}


def test_history_and_the_log_keep_the_decision_and_its_undoing(rig, site):
    accept_a_jump(rig, site)
    undo(rig)

    undoing, decision = logged(rig)
    assert undoing.undoes == decision.decision
    assert decision.undone_by == undoing.decision
    history = rig.history("a")
    assert [each["data"]["price"] for each in history] == ["100.00", "1000.00", "100.00"]
    assert [each["decision"] for each in history] == [None, decision.decision, undoing.decision]
    assert [each["withdrawn_by"] for each in history] == [None, undoing.decision, None]


def test_a_correction_is_no_price_move(local_rig, site):
    accept_a_jump(local_rig, site)
    undo(local_rig)
    *_, line = changes(local_rig.store, local_rig.name)
    assert (line.old, line.new) == ("1000.00", "100.00")
    assert line.origin == "correction"
    assert line.relative_change is None
    assert charted(local_rig) == ["100.00"]


def test_a_first_record_is_withdrawn_and_the_past_stays_true(rig, site):
    fetch(rig, site, a=mismatch())
    accept(rig, "a")
    between = rig.clock.now()
    then = list(records_as_of(rig.store, rig.name, between))

    undo(rig)

    assert standing(rig) == "missing None"
    assert list(records_as_of(rig.store, rig.name, between)) == then
    assert list(records_as_of(rig.store, rig.name, rig.clock.now())) == [rig.record("a")]
    assert [each["outcome"] for each in all_observations(rig.store, rig.name, None)] == [
        "changed",
        "withdrawn",
    ]
    assert charted(rig) == []
    accept(rig, "a", {"price": "json-ld"})
    assert standing(rig) == "fresh 89.00"
    assert charted(rig) == ["89.00"]


@pytest.mark.parametrize(
    ("since", "stands", "asked", "chart"),
    [
        ([product_page("1000.00")], "stale 100.00", "suspicious_change", ["100.00"]),
        ([product_page("1010.00"), product_page("990.00")], "stale 100.00", "suspicious_change", ["100.00"]),
        ([product_page("110.00")], "fresh 110.00", None, ["100.00", "110.00"]),
        ([product_page("400.00")], "fresh 400.00", None, ["100.00", "400.00"]),
        ([product_page("400.00"), CHALLENGE_PAGE], "stale 400.00", "challenge_page", ["100.00", "400.00"]),
        ([CHALLENGE_PAGE], "stale 100.00", "challenge_page", ["100.00"]),
    ],
    ids=["same", "moved on from it", "held against it", "good anyway", "good then failed", "failed"],
)
def test_later_fetches_count_as_if_the_decision_had_not_been_made(
    local_rig, site, since, stands, asked, chart
):
    rig = local_rig
    accept_a_jump(rig, site)
    for page in since:
        fetch(rig, site, a=page)

    undo(rig)

    assert standing(rig) == stands
    assert waiting(rig) == ({asked: 1} if asked else {})
    assert charted(rig) == chart


def test_a_page_that_was_accepted_is_asked_about_when_it_is_back_after_a_failure(local_rig, site):
    accept_a_jump(local_rig, site)
    fetch(local_rig, site, a=CHALLENGE_PAGE)
    undo(local_rig)
    assert fetch(local_rig, site, a=product_page("1000.00")) == {"review": 1}


def test_what_the_ruling_answered_later_goes_too_and_a_newer_good_record_stays(local_rig, site):
    rig = local_rig
    fetch(rig, site, a=mismatch())
    accept(rig, "a")
    fetch(rig, site, a=product_page("85.00"))
    fetch(rig, site, a=mismatch(extra=BANNER))
    undo(rig)
    assert standing(rig) == "stale 85.00"
    assert charted(rig) == ["85.00"]


def test_a_later_decision_stands_when_an_earlier_one_is_undone(local_rig, site):
    rig = local_rig
    accept_a_jump(rig, site)
    [first] = logged(rig)
    fetch(rig, site, a=product_page("9000.00"))
    accept(rig, "a")

    undo(rig, first.decision)
    assert standing(rig) == "fresh 9000.00"
    assert charted(rig) == ["100.00", "9000.00"]

    undo(rig)
    assert standing(rig) == "stale 100.00"


def test_a_refresh_that_is_under_way_is_still_answered_by_a_fetch(rig, site):
    accept_a_jump(rig, site)
    run_id = rig.start(refresh=True)
    [ticket] = rig.dispatch()

    undo(rig)

    assert standing(rig) == "stale 100.00"
    assert rig.work(ticket) is None
    assert rig.outcomes(run_id) == {"pending": 1}
    serve(site, a=product_page("105.00"))
    rig.drain()
    assert rig.outcomes(run_id) == {"changed": 1}
    assert [each["data"]["price"] for each in rig.history("a")] == ["100.00", "1000.00", "100.00", "105.00"]


def test_a_refresh_that_an_undo_has_put_off_waits_for_longer_than_attempts_are_kept(local_rig, site):
    rig = local_rig
    rig.configure(retention={"attempts_days": 3})
    accept_a_jump(rig, site)
    run_id = rig.start(refresh=True)
    undo(rig)
    for _ in range(5):
        rig.clock.sleep(DAY)
        sweep(rig.store, rig.name)
    assert rig.outcomes(run_id) == {"pending": 1}


def test_a_group_goes_back_with_its_rule_and_what_the_rule_made_of_others(rig, site):
    fetch(rig, site, b=product_page("16.00"), good=product_page("5.00"))
    fetch(rig, site, a=mismatch(), b=mismatch("15.00", "17.00"))
    remember(rig, "a")
    fetch(rig, site, b=mismatch("14.00", "17.00"), c=mismatch(), good=product_page("6.00"))

    undo(rig)

    assert site_rules.remembered(rig.store, rig.name) == {}
    expected = ["missing None", "stale 16.00", "missing None", "fresh 6.00"]
    assert [standing(rig, name) for name in ("a", "b", "c", "good")] == expected
    assert waiting(rig) == {"evidence_mismatch": 3}
    assert charted(rig, "good") == ["5.00", "6.00"]


def test_withdrawing_a_rule_takes_its_values_back_and_can_be_undone(rig, site):
    fetch(rig, site, b=product_page("16.00"))
    fetch(rig, site, a=mismatch(), b=mismatch("15.00", "17.00"))
    remember(rig, "a")

    forget(rig)
    assert [standing(rig, name) for name in "ab"] == ["fresh 79.00", "stale 16.00"]
    assert charted(rig, "b") == ["16.00"]

    undo(rig)
    assert site_rules.remembered(rig.store, rig.name) == {"127.0.0.1": {"trust.price": "text"}}
    assert standing(rig, "b") == "fresh 15.00"
    assert charted(rig, "b") == ["16.00", "15.00"]
    assert {line.relative_change for line in changes(rig.store, rig.name) if line.origin == "correction"} == {
        None
    }


def test_a_rule_that_was_replaced_holds_again(local_rig, site):
    rig = local_rig
    fetch(rig, site, a=mismatch(), b=mismatch("15.00", "17.00"), c=mismatch())
    reject(rig, "c")
    remember(rig, "a")
    remember(rig, "c", {"price": "json-ld"})
    assert standing(rig, "b") == "fresh 17.00"
    undo(rig)
    assert site_rules.remembered(rig.store, rig.name) == {"127.0.0.1": {"trust.price": "text"}}
    assert [standing(rig, name) for name in "bc"] == ["fresh 15.00", "missing None"]


def test_a_change_of_settings_since_does_not_cost_good_history(local_rig, site):
    rig = local_rig
    fetch(rig, site, a=mismatch(), good=product_page("5.00"))
    remember(rig, "a")
    fetch(rig, site, good=product_page("6.00"))
    rig.configure(dataset={"fields": {"brand": "h1"}})
    forget(rig)
    assert [each["withdrawn_by"] for each in rig.history("good") if each["withdrawn_by"]] == []


@pytest.mark.parametrize("page", [mismatch(), CHALLENGE_PAGE], ids=["doubt", "failure"])
def test_a_rejected_item_waits_again(rig, site, page):
    fetch(rig, site, a=page)
    [before] = queue.items(rig.store, rig.name, queue.groups(rig.store, rig.name)[0])
    reject(rig, "a")
    undo(rig)
    [after] = queue.items(rig.store, rig.name, queue.groups(rig.store, rig.name)[0])
    assert after.detail == before.detail
    rig.run(refresh=True)
    assert waiting(rig) == {before.reason: 1}


def test_a_rejected_message_comes_back(local_rig):
    record_poison(local_rig.store, "1", Poison(local_rig.clock.now(), "malformed_ticket", "Not JSON."))
    reject(local_rig, largest(local_rig))
    undo(local_rig)
    assert waiting(local_rig) == {"malformed_ticket": 1}


@pytest.mark.parametrize("decide", [accept, reject])
def test_a_wave_of_removals_is_held_again(local_rig, site, decide):
    rig, names = local_rig, "abcd"
    fetch(rig, site, **dict.fromkeys(names, product_page()))
    for name in names:
        site.serve(f"/{name}", "gone", status=404)

    def check_a_day_later():
        rig.clock.sleep(DAY + 60)
        rig.run(refresh=True)
        confirm_removals(rig.store, rig.name)

    check_a_day_later()
    check_a_day_later()
    decide(rig, largest(rig))
    check_a_day_later()

    undo(rig)

    assert waiting(rig) == {"removal_wave": 4}
    assert standing(rig) == "stale 89.00"
    assert {each["status"] for each in records_as_of(rig.store, rig.name, rig.clock.now())} == {"stale"}
    check_a_day_later()
    assert waiting(rig) == {"removal_wave": 4}


def test_reopening_takes_an_accepted_jump_back_and_can_be_undone(rig, site):
    accept_a_jump(rig, site)
    reviewer(rig).reopen(chosen(rig, "a"))
    assert standing(rig) == "stale 100.00"
    assert waiting(rig) == {"suspicious_change": 1}
    undo(rig)
    assert standing(rig) == "fresh 1000.00"
    assert waiting(rig) == {}
    undo(rig)
    assert standing(rig) == "stale 100.00"


@pytest.mark.parametrize("page", [mismatch(), CHALLENGE_PAGE], ids=["doubt", "failure"])
def test_a_rejection_holds_again_when_its_reopening_is_undone(local_rig, site, page):
    fetch(local_rig, site, a=page)
    reject(local_rig, "a")
    reviewer(local_rig).reopen(chosen(local_rig, "a"))
    undo(local_rig)
    assert waiting(local_rig) == {}


def test_search_follows(library, site):
    rig = library.rig
    library.configure({"schema": "product"})
    fetch(rig, site, a=product_page("100.00", extra="<p>Forged from brass.</p>"))
    fetch(rig, site, a=product_page("1000.00", extra="<p>Cast in iron.</p>"), b=mismatch(extra="<p>Tin.</p>"))
    reviewer(rig).accept(chosen(rig, "a", "b"))
    update_index(rig.store, rig.name)

    undo(rig)
    update_index(rig.store, rig.name)

    indexed = " ".join(chunk["text"] for chunk in chunks(rig.store, rig.name))
    assert [word for word in ("brass", "iron", "Tin") if word in indexed] == ["brass"]


def test_the_pages_that_an_undo_needs_do_not_expire(local_rig, site):
    rig = local_rig
    accept_a_jump(rig, site)
    fetch(rig, site, a=product_page("400.00"))
    fetch(rig, site, a=CHALLENGE_PAGE)
    for _ in range(2):
        rig.clock.sleep(200 * DAY)
        sweep(rig.store, rig.name)
    undo(rig)
    assert standing(rig) == "stale 400.00"


def test_the_value_goes_back_even_if_its_page_is_lost(local_rig, site):
    accept_a_jump(local_rig, site)
    blobs, key = local_rig.store.blobs, local_rig.page_blob("a")
    page = blobs.get(key)
    blobs.delete(key)
    undo(local_rig)
    blobs.put(key, page)
    assert standing(local_rig) == "stale 100.00"
    assert waiting(local_rig) == {"evidence_missing": 1}
    assert local_rig.run(refresh=True) == {"review": 1}


def test_a_removed_source_stays_removed(local_rig, site):
    accept_a_jump(local_rig, site)
    remove(local_rig.store, local_rig.name, ["a"])
    undo(local_rig)
    assert standing(local_rig) == "removed 100.00"


def test_a_purge_leaves_nothing_of_an_undo_and_nothing_to_bring_back(local_rig, site):
    rig = local_rig
    accept_a_jump(rig, site)
    undo(rig, note="it was 100.00")
    accept(rig, "a")
    remove(rig.store, rig.name, ["a"], purge=True)

    [decided] = undo(rig).decided

    assert "purged" in decided.detail
    assert standing(rig) == "removed None"
    left = [
        logged(rig),
        rig.history("a"),
        list(changes(rig.store, rig.name)),
        rulings(rig.store, rig.name).value("a"),
    ]
    assert b"100.00" not in msgspec.json.encode(left)


def test_a_dry_run_shows_the_correction_and_changes_nothing(local_rig, site):
    accept_a_jump(local_rig, site)
    [shown] = undo(local_rig, dry_run=True).replay
    assert shown.differences == {"price": {"old": "1000.00", "new": "100.00"}}
    assert standing(local_rig) == "fresh 1000.00"
    assert len(logged(local_rig)) == 1


def test_it_says_where_there_is_nothing_to_take_back(local_rig, site):
    rig = local_rig
    with pytest.raises(BadInput, match="no decision to take back"):
        undo(rig)
    with pytest.raises(BadInput, match="No decision is called"):
        undo(rig, "d-0")
    fetch(rig, site, a=mismatch(), b=mismatch())
    accept(rig, "a")
    reviewer(rig).retry(chosen(rig, "b"))
    accepted = logged(rig)[-1].decision
    with pytest.raises(BadInput, match=f"is a retry.* undo {accepted}"):
        undo(rig)
    undoing = undo(rig, accepted).decision
    with pytest.raises(BadInput, match="taken back already"):
        undo(rig, accepted)
    with pytest.raises(BadInput, match="is an undo"):
        undo(rig, undoing)


def test_a_decision_of_format_1_is_taken_back_line_by_line(local_rig, site):
    rig = local_rig
    fetch(rig, site, a=mismatch(), b=mismatch("15.00", "17.00"))
    remember(rig, "a")
    rows, given = log.decisions(rig.store, rig.name), rulings(rig.store, rig.name)
    rig.store.table.commit([rows.put(row.name, replace(row.value, decision="")) for row in rows.scan()])
    given.update("a", lambda old: [replace(each, decision="", extractor="", data="") for each in old])
    rule, accepted = logged(rig)

    with pytest.raises(BadInput, match=f"earlier release.* undo {rule.decision}"):
        undo(rig)
    undo(rig, rule.decision)
    assert [standing(rig, name) for name in "ab"] == ["fresh 79.00", "missing None"]
    undo(rig, accepted.decision)
    assert waiting(rig) == {"evidence_mismatch": 2}
