"""The table's contract, on every back end."""

import math
import random
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest

from sitefacts.storage.protocols import (
    ABSENT,
    ANYTHING,
    MAX_VALUE_BYTES,
    MAX_WRITES,
    WIDE,
    Conflict,
    Delete,
    Due,
    Key,
    Put,
    Row,
)
from sitefacts.storage.rows import Rows
from sitefacts.storage.store import hosts_lane

PK = f"THING{WIDE}"
etags = map("etag-{}".format, count())


def put(sk, value=b"1", *, pk=PK, expect=ANYTHING, **index):
    return Put(Key(pk, sk), expect, next(etags), value, **index)


def fill(table, writes):
    for start in range(0, len(writes), MAX_WRITES):
        table.commit(writes[start : start + MAX_WRITES])


@pytest.fixture
def table(store):
    return store.table


def test_a_row_is_read_as_it_was_written(table):
    noise = random.Random(1).randbytes(MAX_VALUE_BYTES)
    for value in (b"1", '"größe"'.encode() * 500, noise):
        write = put("a", value)
        table.commit([write])
        assert table.get(write.key) == Row("a", write.etag, value)
    assert table.get(Key(PK, "b")) is None


@pytest.mark.parametrize(
    "key", [Key(PK, ""), Key(PK, "é" * 600), Key("K" * 3000, "a")], ids=["empty", "sk", "pk"]
)
def test_a_key_that_no_row_could_have_finds_nothing(table, key):
    assert [table.get(key), *table.get_many([key])] == [None, None]


def test_many_rows_come_in_the_order_of_their_keys(table):
    writes = [put(f"{number}", pk=pk) for number in range(60) for pk in (PK, "NARROW")]
    fill(table, writes)
    keys = [Key(PK, "absent"), *(write.key for write in reversed(writes))]
    assert [row and row.etag for row in table.get_many(keys)] == [None, *(each.etag for each in writes[::-1])]
    assert table.get_many([]) == []


@pytest.mark.parametrize("company", [0, 1])
def test_a_write_holds_only_if_its_expectation_does(table, company):
    def commit(write):
        table.commit([write, *[put("other")] * company])

    first = put("a", expect=ABSENT)
    commit(first)
    refused = [put("a", expect=ABSENT), put("a", expect="old"), put("b", expect="old"), first]
    for write in [*refused, Delete(first.key, "old"), Delete(first.key, ABSENT), Delete(Key(PK, "b"), "old")]:
        with pytest.raises(Conflict):
            commit(write)
    second = put("a", expect=first.etag)
    commit(second)
    commit(Delete(first.key, second.etag))
    commit(Delete(first.key, ANYTHING))
    commit(Delete(first.key, ABSENT))
    assert table.get(first.key) is None


def test_a_commit_applies_whole_or_not_at_all(table):
    kept = put("kept")
    table.commit([kept])
    table.commit([])
    with pytest.raises(Conflict):
        table.commit([put("new"), Delete(kept.key, ANYTHING), put("missing", expect="old")])
    assert list(table.scan(PK)) == [Row("kept", kept.etag, b"1")]


@pytest.mark.parametrize(
    "writes",
    [
        [put(str(number)) for number in range(MAX_WRITES + 1)],
        [put("twice"), put("twice")],
        [put("large", bytes(MAX_VALUE_BYTES + 1))],
        [put(str(number), bytes(MAX_VALUE_BYTES)) for number in range(11)],
    ],
    ids=["many", "repeated", "row", "commit"],
)
def test_what_dynamodb_would_refuse_is_refused(table, writes):
    with pytest.raises(ValueError, match="commit"):
        table.commit(writes)


@pytest.mark.parametrize("pk", [PK, "NARROW"])
def test_a_scan_is_in_order_from_any_point_in_both_directions(table, pk):
    names = sorted([*(f"id-{number}" for number in range(130)), "Z", "é", "\uff5e", "😀", "a b", "a#b"])
    fill(table, [*(put(name, pk=pk) for name in names[::-1]), put("elsewhere", pk=f"{pk}x")])

    def scan(**options):
        return [row.sk for row in table.scan(pk, **options)]

    assert scan() == names
    assert scan(reverse=True) == names[::-1]
    assert scan(after=names[40]) == names[41:]
    assert scan(after=names[40], reverse=True) == names[39::-1]
    assert scan(after=names[-1]) == []


def test_tags_filter_a_scan(table):
    tags = {"a": "red", "b": "blue", "c": "red", "d": None, "e": "green"}
    fill(table, [put(name, tag=tag) for name, tag in tags.items()])
    table.commit([put("e")])
    assert [row.sk for row in table.scan(PK, tagged=lambda tag: tag != "blue")] == ["a", "c"]
    assert list(table.scan(PK, tagged=lambda tag: False)) == []


def test_a_lane_gives_what_is_due_oldest_first(table):
    times = {"late": 1800000000.654321, "urgent": 0.0, "soon": 9.5, "next": 10.25}
    fill(
        table, [*(put(name, lane="l", due_at=at) for name, at in times.items()), put("x", lane="m", due_at=1)]
    )
    assert table.due("l", until=10.25, limit=9) == [Due("urgent", 0), Due("soon", 9.5), Due("next", 10.25)]
    assert table.due("l", until=math.inf, limit=1) == [Due("urgent", 0)]
    assert table.due("l", since=9.5, until=11, limit=9) == [Due("soon", 9.5), Due("next", 10.25)]
    table.commit([put("urgent"), put("soon", lane="m", due_at=2), Delete(Key(PK, "next"), ANYTHING)])
    assert table.due("l", until=math.inf, limit=9) == [Due("late", times["late"])]


def test_a_lane_of_hosts_reads_as_one_however_it_is_spread(table):
    lane = hosts_lane("shop")
    fill(table, [put(f"host{number}", lane=lane, due_at=number) for number in range(30)])
    assert [due.due_at for due in table.due(lane, until=20, limit=12)] == list(range(12))
    assert len(table.due(lane, until=20, limit=100)) == 21
    assert {row.lane for row in table.dump(PK)} == {lane}


def test_a_row_stands_until_it_expires(table):
    fill(table, [put("later", expires_at=4e9), put("never")])
    table.expire(3e9)
    assert [row.sk for row in table.scan(PK)] == ["later", "never"]


def test_racing_writers_lose_no_update(table):
    counters = Rows(table, PK, int)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: counters.update("n", lambda old: (old or 0) + 1), range(24)))
    assert counters.value("n") == 24


def test_a_dump_gives_the_writes_that_made_the_table(table):
    writes = [
        *(put(f"{number:03}", bytes([number % 256]) * 700) for number in range(260)),
        put("a", pk="SOURCE#shop#*", tag="fresh", lane="host", due_at=1.5, expires_at=4e9),
        put("b", pk="SEEN#shop#id#2"),
        put("a", pk="SEEN#shop#id#*"),
    ]
    fill(table, writes)
    assert {row.key: row for row in table.dump()} == {row.key: row for row in writes}
    assert sorted(table.dump(PK), key=lambda row: row.key) == writes[:260]
