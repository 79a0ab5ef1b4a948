import json
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sitefacts.domain.clock import timestamp
from sitefacts.domain.errors import BadInput
from sitefacts.domain.records import Change
from sitefacts.pipeline.changes import (
    FeedPage,
    changes,
    feed_pages,
    page_counts,
    read_changes,
    scrub_changes,
    sequence_changes,
)
from sitefacts.storage.local import open_local
from sitefacts.storage.protocols import ANYTHING, Delete
from testkit.pages import CHALLENGE_PAGE, product_page
from tests.pipeline.shops import invoke, observe


def commit(store, source_id, at, kind="changed", comparable=True, **fields):
    change = Change(source_id, 1, at, kind, fields, comparable)
    store.table.commit([store.change_outbox("default").put(f"{at:017.6f}#{source_id}", change)])


def feed(store, since=None):
    return list(changes(store, "default", since))


def test_only_a_new_accepted_value_is_a_change(rig, site):
    for page in (product_page("10.00"), product_page("12.00"), CHALLENGE_PAGE, product_page("12.0")):
        observe(rig, site, page)
    observe(rig, site, product_page("10.00", stock="OutOfStock"))
    assert [(each.id, each.field, each.old, each.new, each.relative_change) for each in feed(rig.store)] == [
        ("a", "price", "10.00", "12.00", 0.2),
        ("a", "price", "12.0", "10.00", -0.166667),
        ("a", "availability", "in_stock", "out_of_stock", None),
    ]


def test_a_price_is_relative_only_to_a_like_one(local_rig):
    commit(local_rig.store, "a", 1, comparable=False, price=("10", "20"), unit=("each", "box"))
    commit(local_rig.store, "b", 2, price=("0", "20"), list_price=(None, "30"))
    assert [each.relative_change for each in feed(local_rig.store)] == [None] * 4


def test_removals_and_restorations_are_marked(local_rig):
    commit(local_rig.store, "a", 1, "removed")
    commit(local_rig.store, "a", 2, "restored", price=("1", "2"))
    lines = feed(local_rig.store)
    assert [(each.kind, each.field) for each in lines] == [
        ("removed", None),
        ("restored", None),
        ("changed", "price"),
    ]


@settings(max_examples=25)
@given(
    st.lists(st.one_of(st.integers(1, 20), st.sampled_from(["sequence", "read one", "read"])), max_size=25)
)
def test_a_reader_that_resumes_sees_each_line_once_however_late_a_commit_lands(steps):
    with tempfile.TemporaryDirectory() as folder:
        store, seen, expected = open_local(Path(folder), create=True), [], []
        for number, step in enumerate([*steps, "read"]):
            if step == "sequence":
                sequence_changes(store, "default")
            elif isinstance(step, str):
                lines = feed(store, seen[-1].cursor if seen else None)
                seen += lines if step == "read" else lines[:1]
            else:
                commit(store, f"s{number}", step, name=("a", "b"), price=("1", "2"))
                expected += [(f"s{number}", "name"), (f"s{number}", "price")]
        assert sorted((each.id, each.field) for each in seen) == sorted(expected)
        assert seen == feed(store)
        assert len({each.change_id for each in seen}) == len(seen)
        assert {each.id for each in feed(store, timestamp(10))} == {
            e.id for e in seen if e.at >= timestamp(10)
        }
        store.table.close()


@pytest.mark.parametrize("step", ["get", "commit"])
def test_two_sequencers_never_add_a_change_twice(store, monkeypatch, step):
    commit(store, "a", 1, price=("1", "2"))
    real = getattr(store.table, step)

    def overtaken(argument):
        monkeypatch.undo()
        sequence_changes(store, "default")
        commit(store, "b", 0.5, price=("1", "2"))
        return real(argument)

    monkeypatch.setattr(store.table, step, overtaken)
    sequence_changes(store, "default")
    assert [each.id for each in read_changes(store, "default")] == ["a", "b"]


def test_many_and_large_changes_are_split_over_pages(local_rig):
    for number in range(250):
        commit(local_rig.store, f"s{number}", number, text=("a" * (120_000 if number < 4 else 1),) * 2)
    assert [each.id for each in feed(local_rig.store)] == [f"s{number}" for number in range(250)]


def test_scrubbing_takes_a_sources_values_out_and_keeps_cursors_good(store):
    commit(store, "a", 1, name=("secret", "b"), sku=("secret", "b"))
    commit(store, "b", 2, name=("a", "b"))
    first, _, other = feed(store)
    commit(store, "a", 3, name=("b", "secret"))
    commit(store, "a", 4, "removed")
    scrub_changes(store, "default", ["a"])
    assert feed(store, first.cursor) == feed(store)
    assert [(each.id, each.kind) for each in feed(store)] == [("b", "changed"), ("a", "removed")]
    assert feed(store)[0] == other
    assert not any(b"secret" in row.value for row in store.table.scan("FEED#default"))


def test_the_command_resumes_and_keeps_escape_codes_out_of_the_terminal(local_rig, tmp_path):
    commit(local_rig.store, "a", 1, name=("Mug", "\x1b[2J\x9bMug"), price=("10", "11"))
    shown = invoke(tmp_path, "changes").stdout
    assert "price: 10 -> 11 (+10.0%)" in shown
    as_json = invoke(tmp_path, "changes", "--json").stdout
    assert not {"\x1b", "\x9b"} & set(shown + as_json)
    first, second = map(json.loads, as_json.splitlines())
    assert json.loads(invoke(tmp_path, "changes", "--json", "--since", first["cursor"]).stdout) == second
    assert invoke(tmp_path, "changes", "--json", "--since", "1970-01-02").stdout == ""


@pytest.mark.parametrize(
    "since", ["yesterday", "2027-13-01", "c0000000009-00-00000", "0001-01-01T00:00+05:00"]
)
def test_a_since_that_means_nothing_here_is_refused(local_rig, tmp_path, since):
    result = invoke(tmp_path, "changes", "--since", since)
    assert (result.exit_code, since in result.stderr) == (2, True)


def roll_back(store, rows):
    for row in list(store.table.dump()):
        store.table.commit([Delete(row.key, ANYTHING)])
    for row in rows:
        store.table.commit([row])


@pytest.mark.parametrize("pages_since", [0, 1, 3])
def test_a_cursor_from_before_a_rollback_is_refused_however_far_the_feed_has_grown(store, pages_since):
    commit(store, "a", 1, price=("1", "2"))
    (shared,) = feed(store)
    earlier = list(store.table.dump())
    commit(store, "a", 2, price=("2", "3"))
    (undone,) = feed(store, shared.cursor)
    roll_back(store, earlier)
    for number in range(pages_since):
        commit(store, "b", 3 + number, price=("5", "6"))
        sequence_changes(store, "default")
    with pytest.raises(BadInput, match=r"restored or rolled back.*sitefacts export"):
        feed(store, undone.cursor)
    assert len(feed(store, shared.cursor)) == pages_since


def test_a_cursor_of_format_1_holds_on_its_own_page_and_on_no_later_one(store):
    page = FeedPage([Change("a", 1, 1, "removed")], 1)
    store.table.commit(
        [feed_pages(store, "default").put("0000000001", page), page_counts(store).put("default", 1)]
    )
    commit(store, "b", 2, price=("1", "2"))
    assert [line.id for line in feed(store, "c0000000001-00-00000")] == ["b"]
    with pytest.raises(BadInput, match="rolled back"):
        feed(store, "c0000000002-00-00000")
