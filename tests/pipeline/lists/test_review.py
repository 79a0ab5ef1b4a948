"""Decisions about items, and about whole lists."""

import pytest

from sitefacts.domain.clock import DAY, HOUR
from sitefacts.domain.errors import BadInput
from sitefacts.pipeline.reading.choices import Choice
from sitefacts.pipeline.recovery.verify import verify
from sitefacts.pipeline.reporting.explain import explain
from sitefacts.pipeline.review import queue, requests
from sitefacts.pipeline.review.selection import Wanted
from tests.pipeline.lists.supplier import priced
from tests.pipeline.review.doubtful import ask, reject, undo, waiting

TWO_PRICES = "sku,name,Price A,Price B,currency\nA0,Elbow,10.00,8.00,EUR\nA1,Tee,20.00,16.00,EUR\n"


def accept(acme, name, picks=None, typed=None):
    acme.rig.clock.sleep(1)
    ask(acme.rig, requests.accept, Wanted([name]), Choice(picks or {}, typed or {}))
    acme.rig.drain()


def take_back(acme):
    acme.rig.clock.sleep(1)
    undo(acme.rig)
    acme.rig.drain()


def is_borne_out(acme, source_id):
    found = explain(acme.rig.store, acme.rig.name, source_id)["audit"]["evidence_found"]
    return found["price"] and all(found.values())


def test_an_items_jump_can_be_accepted_and_taken_back(acme_anywhere):
    acme = acme_anywhere
    acme.run(priced(2))
    acme.run(priced(2) | {"A0": "99.00"})
    accept(acme, "acme/A0")
    assert acme.prices()["A0"] == "99.00"
    assert acme.run(priced(3) | {"A0": "99.00"}) == {"unchanged": 2, "changed": 1}
    take_back(acme)
    assert acme.prices()["A0"] == "10.50"
    assert waiting(acme.rig) == {"suspicious_change": 1}
    assert verify(acme.rig.store).problems == []


def test_a_rejected_item_is_not_asked_about_again(acme):
    acme.run(priced(2))
    acme.run(priced(2) | {"A0": "99.00"})
    reject(acme.rig, "acme/A0")
    acme.run(priced(3) | {"A0": "99.00"})
    assert waiting(acme.rig) == {}
    assert acme.prices()["A0"] == "10.50"


def test_a_rival_on_another_page_can_be_chosen(acme):
    acme.offer_pages({"A0": "1.00"}, {"A0": "1.20", "A1": "3.00"})
    acme.run()
    accept(acme, "acme/A0", picks={"*": 2})
    assert acme.prices()["A0"] == "1.20"
    assert is_borne_out(acme, "acme/A0")
    assert acme.run() == {"unchanged": 2}


def test_a_typed_value_must_stand_in_the_items_own_entry(acme):
    acme.run([("A0", "1.00"), ("A0", "1.20"), ("A1", "3.00")])
    with pytest.raises(BadInput, match="does not state"):
        accept(acme, "acme/A0", typed={"price": "3.00"})
    accept(acme, "acme/A0", typed={"price": "1.20"})
    assert is_borne_out(acme, "acme/A0")


def test_a_new_item_that_was_held_is_added_once_it_is_accepted(acme):
    acme.run(priced(1))
    acme.run([*priced(1).items(), ("B", "1.00"), ("B", "2.00")])
    assert acme.changes() == []
    accept(acme, "acme/B")
    assert acme.changes() == [("B", "added", None)]


def test_retrying_an_item_reads_its_list(acme):
    acme.run([("A0", "1.00"), ("A0", "1.20")])
    acme.offer({"A0": "1.20"})
    ask(acme.rig, requests.retry, Wanted(["acme/A0"]))
    acme.rig.drain()
    assert acme.prices() == {"A0": "1.20"}


def test_a_question_holds_the_list_as_one_item_with_samples(acme):
    assert acme.run(TWO_PRICES) == {"review": 1}
    [group] = queue.groups(acme.rig.store, acme.rig.name)
    [item] = queue.items(acme.rig.store, acme.rig.name, group)
    samples = {each["value"]: each["evidence"][0]["quote"] for each in item.candidates["price"]}
    assert "16.00" in samples["Price B"]
    assert acme.records() == {}


@pytest.mark.parametrize("typed", [{}, {"price": "Price C"}, {"name": "Price B"}])
def test_an_answer_must_name_one_of_the_columns(acme, typed):
    acme.run(TWO_PRICES)
    with pytest.raises(BadInput, match="price"):
        accept(acme, "acme", typed=typed)
    assert waiting(acme.rig) == {"ambiguous_column": 1}


def test_an_answer_brings_the_items_holds_for_good_and_can_be_taken_back(acme_anywhere):
    acme = acme_anywhere
    acme.run(TWO_PRICES)
    accept(acme, "acme", typed={"price": "price b"})
    assert acme.prices() == {"A0": "8.00", "A1": "16.00"}
    assert acme.changes() == []
    assert acme.run(TWO_PRICES.replace("8.00", "8.50")) == {"changed": 1, "unchanged": 1}
    take_back(acme)
    assert acme.prices() == {}
    assert waiting(acme.rig) == {"ambiguous_column": 1}
    accept(acme, "acme", picks={"*": 1})
    assert acme.prices() == {"A0": "10.00", "A1": "20.00"}
    assert is_borne_out(acme, "acme/A0")
    assert verify(acme.rig.store).problems == []


def test_the_settings_answer_a_question_too(acme):
    acme.run(TWO_PRICES)
    acme.configure(lists={"acme": {"columns": {"price": "Price B"}}})
    assert acme.rig.run() == {"changed": 2}
    assert waiting(acme.rig) == {}


def test_a_real_shrinking_can_be_accepted_and_taken_back(acme):
    acme.run(priced(6))
    acme.rig.clock.sleep(HOUR)
    acme.run(priced(2) | {"A0": "11.00"})
    accept(acme, "acme")
    assert acme.prices()["A0"] == "11.00"
    assert acme.standing()["A5"] == "not_found"
    take_back(acme)
    assert acme.prices() == priced(6)
    assert set(acme.standing().values()) == {"list_shrank"}
    assert waiting(acme.rig) == {"list_shrank": 1}


def test_an_acceptance_covers_only_the_loss_that_was_seen(acme):
    acme.run(priced(10))
    acme.run(priced(5))
    acme.offer(priced(2))
    accept(acme, "acme")
    assert waiting(acme.rig) == {"list_shrank": 1}
    accept(acme, "acme")
    acme.run(priced(10))
    assert acme.run(priced(2)) == {"review": 1}


def test_a_rejected_shrinking_is_not_asked_about_until_that_is_taken_back(acme):
    acme.run(priced(6))
    acme.run(priced(2))
    ask(acme.rig, requests.reject, Wanted(["acme"]), "site_fault")
    acme.run()
    assert waiting(acme.rig) == {}
    take_back(acme)
    assert waiting(acme.rig) == {"list_shrank": 1}


def test_the_removal_of_a_missing_list_takes_its_items_and_can_be_taken_back(acme):
    acme.run(priced(2))
    acme.break_page(1, 404)
    for _ in range(2):
        acme.run()
        acme.rig.clock.sleep(DAY)
    accept(acme, "acme")
    assert {each["status"] for each in acme.records().values()} == {"removed"}
    take_back(acme)
    assert {each["status"] for each in acme.records().values()} == {"stale"}


def test_a_list_whose_prices_collapse_to_one_amount_changes_no_record(acme):
    acme.run(priced(4))
    acme.rig.clock.sleep(HOUR)
    acme.run(dict.fromkeys(priced(4), "12.00"))
    assert acme.prices() == priced(4)
    assert waiting(acme.rig) == {"list_collapsed": 1}
    accept(acme, "acme")
    assert set(acme.prices().values()) == {"12.00"}
    take_back(acme)
    assert acme.prices() == priced(4)
    assert waiting(acme.rig) == {"list_collapsed": 1}


def test_a_collapse_shows_across_the_pages_of_a_long_list(acme):
    acme.offer_pages(priced(20), priced(20, 20))
    acme.run()
    acme.offer_pages(*(dict.fromkeys(priced(20, start), "25.00") for start in (0, 20)))
    assert acme.run() == {"review": 1}


def test_equal_prices_may_rise_together_and_a_few_may_meet(acme):
    acme.run(dict.fromkeys(priced(8), "12.00"))
    assert acme.run(dict.fromkeys(priced(8), "13.00")) == {"changed": 8}
    acme.run(priced(8))
    assert acme.run(priced(8) | dict.fromkeys(priced(3), "9.99")) == {"changed": 3, "unchanged": 5}


def test_a_list_that_loses_its_codes_adds_no_item_twice(acme):
    acme.run(priced(3))
    acme.rig.clock.sleep(HOUR)
    acme.run(
        "name,price,currency\n" + "".join(f"Elbow {sku},{price},EUR\n" for sku, price in priced(3).items())
    )
    assert acme.prices() == priced(3)
    assert waiting(acme.rig) == {"list_shrank": 1}
    accept(acme, "acme")
    assert acme.standing()["Elbow A0"] == "fresh"
    take_back(acme)
    assert waiting(acme.rig) == {"list_shrank": 1}


def test_a_renamed_column_puts_no_null_over_an_extra_field(acme):
    acme.configure(extra_fields={"material": {"labels": ["Werkstoff"]}})
    acme.run("sku,name,price,Werkstoff\nA0,Elbow,10.50,Messing\n")
    acme.run("sku,name,price,Mat.\nA0,Elbow,10.50,Messing\n")
    assert acme.records()["A0"]["data"]["material"] == "Messing"
    assert waiting(acme.rig) == {"selector_unmatched": 1}


@pytest.mark.parametrize("nothing", ['{"products": []}', "[]", "sku,name,price,currency\n"])
def test_a_list_that_is_really_empty_can_be_accepted_and_can_fill_again(acme, nothing):
    acme.run(priced(2))
    acme.run(nothing)
    assert acme.standing() == {"A0": "list_shrank", "A1": "list_shrank"}
    accept(acme, "acme")
    assert acme.standing() == {"A0": "not_found", "A1": "not_found"}
    acme.rig.clock.sleep(DAY)
    acme.run()
    assert {each["status"] for each in acme.records().values()} == {"removed"}
    acme.run(priced(2))
    assert acme.standing() == {"A0": "fresh", "A1": "fresh"}


def test_a_file_whose_last_line_may_be_cut_is_read_unless_it_has_lost_items(acme):
    rows = [f"A{number},Elbow,{number + 1}.50" for number in range(6)]
    acme.run("\n".join(["sku,name,price", *rows, "A6,Elbow,7"]))
    assert acme.standing() == {f"A{number}": "fresh" for number in range(6)} | {"A6": "ambiguous_price"}
    acme.run("\n".join(["sku,name,price", *rows[1:], "A6,Elbow,7"]))
    assert acme.standing()["A0"] == "truncated_body"
