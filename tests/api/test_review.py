import errno
from datetime import UTC, datetime
from decimal import Decimal

import pytest

from sitefacts import BadInput
from testkit.pages import product_page
from tests.pipeline.review.doubtful import mismatch, outcomes, serve


@pytest.fixture
def review(dataset, site):
    pages = serve(site, a=mismatch(), b=mismatch("15.00", "17.00"))
    dataset.run({"id": name, "url": url} for name, url in pages.items())
    return dataset.review


def prices(dataset):
    return [each["data"] and each["data"]["price"] for each in dataset.records()]


@pytest.mark.parametrize("as_items", [True, False])
def test_items_and_groups_stand_for_what_was_read(dataset, review, site, as_items):
    (group,) = review.groups()
    items = list(review.items(group, as_seen=False))
    serve(site, a=mismatch("7.90"))
    dataset.run([{"id": "a", "url": site.url("/a")}], refresh=True)
    done = review.accept(items if as_items else group)
    assert [each.id for each in done.refused] == ["a"]
    assert prices(dataset) == [None, "15.00"]


def test_a_bare_id_stands_for_what_was_last_listed(dataset, review, site):
    review.items(review.groups()[0])
    serve(site, a=mismatch("7.90"))
    dataset.run(refresh=True)
    with pytest.raises(BadInput, match="read anew since its group was listed"):
        review.accept("a")
    assert outcomes(review.accept("a", seen=datetime.now(UTC)).decided) == ["accepted"]


@pytest.mark.parametrize(
    "choice",
    [
        {"pick": 2},
        {"pick": {"price": "json-ld"}},
        {"values": {"price": Decimal("89.00")}},
        {"values": {"price": 89}},
    ],
)
def test_a_value_is_chosen_or_given(dataset, review, choice):
    review.accept("a", **choice)
    assert Decimal(prices(dataset)[0]) == 89
    assert review.item("a") is None


def test_a_preview_reads_no_more_than_its_limit_and_changes_nothing(dataset, review):
    preview = review.accept(review.groups()[0], remember=True, dry_run=True, preview_limit=1)
    assert [each.id for each in preview.decided] == ["a"]
    assert [each.id for each in preview.replayed] == ["a"]
    assert prices(dataset) == [None, None]
    assert review.rules() == {}
    assert list(review.log()) == []


def test_a_refused_decision_teaches_no_rule(review):
    with pytest.raises(BadInput, match="moved on"):
        review.accept("a", attempt=7, remember=True)
    assert review.rules() == {}


@pytest.mark.parametrize("number", [errno.EPIPE, errno.EINVAL])  # the second is Windows's
def test_the_rule_is_stored_before_anyone_is_told(dataset, review, number):
    def closed_output(_):
        raise OSError(number, "Closed")

    with pytest.raises(OSError, match="Closed"):
        review.accept("a", remember=True, on_decided=closed_output)
    assert review.rules() == {"127.0.0.1": {"trust.price": "text"}}
    assert prices(dataset) == ["79.00", "15.00"]


def test_an_undo_that_was_not_reported_takes_back_no_second_decision(dataset, review):
    def closed_output(_):
        raise BrokenPipeError

    review.accept("a")
    latest = review.accept("b")
    with pytest.raises(BrokenPipeError):
        review.undo(on_decided=closed_output)
    assert review.undo().undoes == latest.id
    assert prices(dataset) == ["79.00", None]


def test_a_preview_s_time_keeps_the_rule_to_what_it_showed(dataset, review, site):
    preview = review.accept("a", remember=True, dry_run=True)
    serve(site, b=mismatch("999.00"))
    dataset.run([{"id": "b", "url": site.url("/b")}], refresh=True)
    with pytest.raises(BadInput, match="b has been fetched since"):
        review.accept("a", remember=True, seen=preview.seen)
    assert prices(dataset) == [None, None]


def test_slow_work_can_be_left_to_the_background(dataset, review, site):
    review.accept("a", remember=True, wait=False)
    dataset.background.wait()
    assert prices(dataset) == ["79.00", "15.00"]
    assert review.forget("127.0.0.1").rule == {"trust.price": "text"}
    serve(site, b=product_page("16.00"))
    assert review.retry("b", wait=False).run.wait().whole
    assert prices(dataset) == ["79.00", "16.00"]


def test_an_inspection_sets_the_reading_beside_the_record(dataset, review, site):
    review.accept("a")
    serve(site, a=mismatch("78.00"))
    dataset.run(refresh=True)
    found = review.inspect("a")
    assert found.last_accepted["price"] == "79.00"
    assert found.changed == ["price"]
    assert found.picks == {"price": ["text", "json-ld"]}
    assert "EUR 78.00" in found.text
