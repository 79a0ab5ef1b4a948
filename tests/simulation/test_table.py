"""The simulated DynamoDB keeps the table's contract, and charges what AWS's documents say."""

import random

import pytest

from sitefacts.aws.storage.table import DynamoTable
from sitefacts.storage.parallel import in_parallel
from sitefacts.storage.protocols import ABSENT, ANYTHING, Conflict, Delete
from testkit.simulation.dynamodb import DynamoDb
from testkit.simulation.stack import NO_SDK_CPU, START, simulated_stack
from testkit.simulation.timeline import Timeline
from tests.storage import test_table as contract
from tests.storage.test_table import fill, put

_RACE = contract.test_racing_writers_lose_no_update
globals().update(
    {name: test for name, test in vars(contract).items() if name.startswith("test_") and test is not _RACE}
)


@pytest.fixture
def timeline():
    return Timeline(START)


@pytest.fixture
def fake(timeline):
    return DynamoDb(timeline, NO_SDK_CPU, index_lag=0)


@pytest.fixture
def table(fake):
    return DynamoTable(fake, "table")


def test_racing_writers_collide_and_lose_no_update():
    with simulated_stack() as stack:
        stack.do(lambda: _RACE(DynamoTable(stack.table, "table")))
    assert stack.table.refused["THING ConditionalCheckFailed"] > 0


def test_writes_are_billed_by_size_transaction_and_index(table, timeline):
    writes = timeline.process.usage.writes
    table.commit([put("a", pk="SINGLE", lane="l", due_at=1)])
    table.commit([put("a", pk="SINGLE", lane="l", due_at=2)])
    table.commit([Delete(put("a", pk="SINGLE").key, ANYTHING)])
    table.commit([put("a", pk="BOTH"), put("b" * 1000, pk="BOTH")])
    with pytest.raises(Conflict):
        table.commit([put("a", pk="BOTH", expect=ABSENT), put("c", pk="CANCELLED", lane="m", due_at=1)])
    assert writes == {"SINGLE": 3, "index l": 1 + 2 + 1, "BOTH": 2 + 4 + 2, "CANCELLED": 2}


def test_a_page_ends_at_a_megabyte_and_is_billed_by_size(table, timeline):
    fill(
        table,
        [put(f"{number:04}", random.Random(number).randbytes(590), pk="ROWS") for number in range(1999)],
    )
    assert len(list(table.dump("ROWS"))) == 1999
    assert timeline.process.usage.requests["Query"] == 2
    assert timeline.process.usage.reads["ROWS"] == pytest.approx(2000 * 620 / 4096, rel=0.03)


def test_one_key_takes_a_thousand_write_units_a_second():
    with simulated_stack() as stack:
        table = DynamoTable(stack.table, "table")
        commits = [[put(f"{commit} {row}", pk="HOT") for row in range(50)] for commit in range(32)]
        ended = stack.do(lambda: list(in_parallel(table.commit, commits)) and stack.timeline.now())
    assert stack.table.write_rate.hottest == (1000, "HOT")
    assert ended > START + 3


@pytest.mark.parametrize(("pk", "lane"), [("HOT", None), ("WIDE#*", None), ("WIDE#*", "host#shop#a.example")])
def test_a_stack_s_bulk_writes_leave_room_at_every_key(pk, lane):
    commits = [
        [put(f"{commit} {row}", pk=pk, lane=lane, due_at=1) for row in range(50)] for commit in range(100)
    ]
    with simulated_stack() as stack:
        stack.do(lambda: list(in_parallel(stack.outputs.store().table.commit, commits)))
    assert 300 < stack.table.write_rate.hottest[0] <= 850


def test_the_index_lags(timeline):
    table = DynamoTable(DynamoDb(timeline, NO_SDK_CPU, index_lag=60), "table")
    table.commit([put("a", lane="l", due_at=1)])
    assert table.due("l", until=1, limit=1) == []
    timeline.sleep(60)
    assert len(table.due("l", until=1, limit=1)) == 1
