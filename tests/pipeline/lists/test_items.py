"""An item is a record like any other, and is absent only from a list that was read whole."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sitefacts.domain.clock import DAY, HOUR
from sitefacts.domain.lists import item_id
from sitefacts.domain.specs import MAX_ID_LENGTH, Spec
from sitefacts.pipeline.core.datasets import saved_settings
from sitefacts.pipeline.core.evidence import copies
from sitefacts.pipeline.export.history import records_as_of
from sitefacts.pipeline.reading import items
from sitefacts.pipeline.removal.purge import lift_purges
from sitefacts.pipeline.removal.remove import remove
from sitefacts.pipeline.reporting.explain import explain, stored_page
from sitefacts.pipeline.reporting.status import status
from sitefacts.pipeline.worker.replay import Replay
from sitefacts.storage.store import could_name_a_row
from testkit.pages import product_page
from tests.pipeline.lists.supplier import CSV, as_csv, priced
from tests.pipeline.review.doubtful import waiting


def test_items_are_exported_with_their_lists_labels_and_groups(acme_anywhere):
    acme = acme_anywhere
    assert acme.run(priced(2), labels={"supplier": "Acme"}, groups=("buyers",)) == {"changed": 2}
    assert acme.prices() == priced(2)
    assert acme.records()["A0"]["listed_by"] == "acme"
    assert acme.records()["A0"]["labels"] == {"supplier": "Acme"}
    assert acme.rig.source("acme/A0").spec.groups == ("buyers",)
    assert len(list(copies(acme.rig.store, acme.rig.name).scan())) == 1


def test_only_what_comes_after_the_first_reading_is_news(acme_anywhere):
    acme = acme_anywhere
    acme.run(priced(3))
    assert acme.changes() == []
    assert acme.run(priced(4) | {"A1": "12.00"}) == {"changed": 2, "unchanged": 2}
    assert acme.changes() == [("A1", "changed", "price"), ("A3", "added", None)]


def test_an_item_that_moves_in_its_list_is_unchanged_and_its_evidence_holds(acme):
    acme.run(priced(3))
    assert acme.run(dict(reversed(priced(3).items()))) == {"unchanged": 3}
    audit = explain(acme.rig.store, acme.rig.name, "acme/A0")["audit"]
    assert audit["evidence_found"]["price"]
    assert all(audit["evidence_found"].values())
    assert stored_page(acme.rig.store, acme.rig.name, "acme/A0", None) == as_csv(priced(3)).encode()


def test_explain_finds_out_a_value_that_is_another_items(acme):
    acme.run(priced(2))
    rows = acme.rig.store.records(acme.rig.name)
    acme.rig.store.table.commit([rows.put("acme/A0", rows.value("acme/A1"))])
    assert not explain(acme.rig.store, acme.rig.name, "acme/A0")["audit"]["evidence_found"]["price"]


def test_the_same_bytes_are_not_parsed_and_still_move_each_retrieval(acme, monkeypatch):
    acme.run(priced(2))
    before = acme.records()["A1"]["provenance"]
    acme.rig.clock.sleep(HOUR)
    monkeypatch.setattr(items.ListReader, "parse", None)
    assert acme.run() == {"unchanged": 2}
    after = acme.records()["A1"]["provenance"]
    assert after["retrieved_at"] > before["retrieved_at"]
    assert after["changed_at"] == before["changed_at"]
    assert [each["outcome"] for each in acme.rig.history("acme/A1")] == ["changed", "unchanged"]


def test_an_unchanged_item_writes_two_small_rows(acme, monkeypatch):
    acme.run(priced(3))
    written, table = [], acme.rig.store.table
    commit = table.commit
    monkeypatch.setattr(table, "commit", lambda writes: (written.extend(writes), commit(writes)))
    acme.run(priced(3) | {"A0": "11.00"})
    sizes = [len(each.value) for each in written if "acme/A2" in "".join(each.key)]
    assert len(sizes) == 2
    assert max(sizes) < 850  # with its keys, one write unit of DynamoDB


def test_a_suspicious_price_is_held_also_in_next_years_file(acme):
    acme.run(priced(2))
    acme.site.serve("/2028", as_csv({"A0": "1050.00", "A1": "12.00"}), headers=CSV)
    assert acme.run(path="/2028") == {"changed": 1, "review": 1}
    assert acme.prices() == {"A0": "10.50", "A1": "12.00"}
    assert waiting(acme.rig) == {"suspicious_change": 1}


def test_an_absent_item_is_removed_a_day_later_and_can_come_back(acme_anywhere):
    acme = acme_anywhere
    acme.run(priced(3))
    assert acme.run(priced(2)) == {"unchanged": 2, "gone": 1}
    assert acme.run() == {"unchanged": 2, "gone": 1}
    assert acme.records()["A2"]["status"] == "stale"
    acme.rig.clock.sleep(DAY)
    assert acme.run() == {"unchanged": 2, "removed": 1}
    assert acme.run() == {"unchanged": 2}
    acme.run(priced(3))
    assert acme.changes() == [("A2", "removed", None), ("A2", "restored", None)]


@pytest.mark.parametrize(
    "broken",
    [
        "",
        "sku,name,price,currency\n",
        "<html><body><h1>Service unavailable</h1></body></html>",
        as_csv(priced(5) | {"A0": "11.00"}),
        as_csv(priced(9)).removesuffix("UR\n"),
    ],
    ids=["empty", "only its header", "an error page", "half its size", "cut within a line"],
)
def test_a_broken_list_changes_no_record(acme, broken):
    acme.run(priced(10))
    outcomes = acme.run(broken)
    assert outcomes in ({"failed": 1}, {"review": 1})
    assert acme.prices() == priced(10)
    assert set(acme.standing().values()) == {acme.rig.source("acme").reason}
    assert sum(waiting(acme.rig).values()) == 1
    assert not status(acme.rig.store, acme.rig.name).coverage.complete
    assert acme.run(priced(10)) == {"unchanged": 10}
    assert set(acme.standing().values()) == {"fresh"}
    assert waiting(acme.rig) == {}


def test_items_are_stale_from_their_lists_first_failure_on(acme):
    acme.run(priced(2))
    acme.break_page(1)
    acme.rig.start(refresh=True)
    acme.rig.drain(patience=-1)
    assert acme.rig.source("acme").phase == "waiting"
    assert {each["status"] for each in acme.records().values()} == {"stale"}


def test_a_list_that_is_missing_is_no_check_on_its_items(acme):
    acme.run(priced(2))
    acme.break_page(1, 404)
    for _ in range(3):
        acme.run()
        acme.rig.clock.sleep(DAY)
    assert {each["status"] for each in acme.records().values()} == {"stale"}
    assert waiting(acme.rig) == {"removal_wave": 1}


def test_one_key_with_two_prices_is_held_and_with_one_price_is_one_item(acme):
    outcomes = acme.run([("A0", "1.00"), ("A1", "2.00"), ("A0", "1.00"), ("A1", "2.50")])
    assert outcomes == {"changed": 1, "review": 1}
    assert acme.standing() == {"A0": "fresh", "A1": "duplicate_key"}


def test_a_refresh_of_every_source_asks_for_the_list_and_not_for_its_items(acme):
    acme.site.serve("/z", product_page("5.00"))
    acme.offer(priced(60))
    acme.rig.run([acme.spec(), Spec("z", acme.site.url("/z"))])
    assert acme.rig.run(refresh=True) == {"unchanged": 61}
    assert sorted(acme.fetched()) == ["/list", "/list", "/z", "/z"]


def test_new_labels_reach_the_items_with_no_fetch(acme):
    acme.run(priced(2))
    acme.rig.run([acme.spec(labels={"tier": "gold"})])
    assert acme.records()["A1"]["labels"] == {"tier": "gold"}
    assert acme.fetched() == ["/list"]


def test_new_rules_read_the_list_again_and_replay_reads_its_items(acme):
    acme.configure(lists={"acme": {"columns": {"price": "list"}}})
    acme.run("sku,name,list,dealer,currency\nA0,Elbow,10.00,8.00,EUR\n")
    acme.configure(lists={"acme": {"columns": {"price": "dealer"}}})
    store, name = acme.rig.store, acme.rig.name
    list(Replay(store, name, saved_settings(store, name)).over())
    assert acme.prices() == {"A0": "8.00"}
    assert acme.fetched() == ["/list"]
    acme.configure(lists={"acme": {"columns": {"price": "list"}}})
    assert acme.rig.run() == {"changed": 1}
    assert acme.prices() == {"A0": "10.00"}


def test_the_past_has_the_items_and_not_the_list(acme):
    acme.run(priced(1))
    then = acme.rig.clock.now()
    acme.rig.clock.sleep(HOUR)
    acme.run(priced(2) | {"A0": "11.00"})
    past = {each["id"]: each["data"]["price"] for each in records_as_of(acme.rig.store, acme.rig.name, then)}
    assert past == {"acme/A0": "10.50"}


def test_items_go_and_come_with_their_list_but_for_one_that_a_person_removed(acme_anywhere):
    acme, store, name = acme_anywhere, acme_anywhere.rig.store, acme_anywhere.rig.name
    acme.run(priced(3))
    remove(store, name, ["acme/A0"])
    assert acme.run() == {"unchanged": 2, "skipped": 1}
    remove(store, name, ["acme"])
    assert {each["status"] for each in acme.records().values()} == {"removed"}
    remove(store, name, ["acme/A1"])
    acme.run()
    assert acme.standing() == {"A0": "removed_by_request", "A1": "removed_by_request", "A2": "fresh"}
    lift_purges(store, name, ["acme/A0"])
    acme.run()
    assert acme.standing()["A0"] == "fresh"


def test_purging_a_list_leaves_nothing_of_its_items_or_pages(acme):
    store, name = acme.rig.store, acme.rig.name
    acme.run(priced(2))
    acme.site.serve("/2028", as_csv(priced(2) | {"A0": "17.77"}), headers=CSV)
    acme.run(path="/2028")
    remove(store, name, ["acme"], purge=True)
    assert [row.key for row in store.table.dump() if b"17.77" in row.value or b"Elbow" in row.value] == []
    assert list(store.blobs.list("evidence/")) == []
    lift_purges(store, name, ["acme"])
    assert acme.run() == {"changed": 2}


def test_an_item_leaves_alone_a_source_that_has_its_id(acme):
    acme.site.serve("/own", product_page("5.00"))
    acme.rig.run({"acme/A0": acme.site.url("/own")})
    assert acme.run(priced(2)) == {"changed": 1, "skipped": 1}
    assert acme.prices()["A0"] == "5.00"


@given(st.lists(st.text(st.characters(), max_size=300), min_size=2, max_size=2, unique=True))
def test_any_key_gives_an_id_of_its_own_that_can_be_typed(keys):
    one, other = (item_id("𝔞" * MAX_ID_LENGTH, key) for key in keys)
    assert one != other
    assert one.isprintable()
    assert could_name_a_row(one)


def test_a_caches_older_copy_of_a_list_changes_no_record(acme):
    acme.run(priced(2))
    acme.site.serve("/list", as_csv(priced(2) | {"A0": "9.00"}), headers=CSV | {"Age": "7200"})
    assert acme.run() == {"failed": 1}
    assert acme.prices() == priced(2)


def test_items_are_stale_while_their_host_asks_for_a_pause(acme):
    acme.site.serve("/a", product_page("5.00"))
    acme.offer(priced(2))
    acme.rig.run([Spec("a", acme.site.url("/a")), acme.spec()])
    acme.site.serve("/a", "", 429, {"Retry-After": "3600"})
    acme.rig.start(refresh=True)
    acme.rig.drain(patience=120)
    assert acme.fetched().count("/list") == 1
    assert acme.standing()["A1"] == "rate_limited"


def test_items_are_stale_once_their_list_is_one_record_again(acme):
    acme.run(priced(1))
    acme.site.serve("/list", product_page("5.00"))
    assert acme.rig.run([Spec("acme", acme.site.url("/list"))]) == {"changed": 1}
    assert acme.standing() == {"acme": "fresh", "A0": "source_changed"}
