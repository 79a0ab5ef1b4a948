"""Faults between the handlers and AWS. They are injected below the SDK, so its own retries take part."""

import json
from contextlib import contextmanager, suppress
from itertools import count
from unittest.mock import patch

import pytest
from botocore.exceptions import ReadTimeoutError
from moto.core.botocore_stubber import BotocoreStubber

from sitefacts.aws.storage.queues import SqsQueue
from sitefacts.domain.errors import StoreError
from sitefacts.domain.sources import TICKET_SECONDS
from sitefacts.pipeline.changes import read_changes
from sitefacts.pipeline.core import records
from sitefacts.storage.protocols import ABSENT, Conflict, Message
from sitefacts.storage.rows import Rows
from testkit.aws import take_messages
from testkit.pages import product_page

ROW_WRITES = ("PutItem", "DeleteItem", "TransactWriteItems")
WRITES = (*ROW_WRITES, "PUT", "SendMessageBatch", "PutEvents")


class TimedOut(BaseException):
    pass


@contextmanager
def injecting(fault):
    """`fault(operation, request, perform)` answers each request of the SDK. Nobody waits between tries."""
    perform = BotocoreStubber.process_request

    def answer(stubber, request):
        target = request.headers.get("X-Amz-Target", request.method.encode()).decode()
        return fault(target.rpartition(".")[2], request, lambda: perform(stubber, request))

    with (
        patch.object(BotocoreStubber, "process_request", answer),
        patch("botocore.retries.standard.ExponentialBackoff.delay_amount", return_value=0),
        patch("sitefacts.aws.storage.table._back_off"),
    ):
        yield


def refusal(kind, status=400, **more):
    return status, {}, json.dumps({"__type": kind, "message": "Injected", **more})


def cancelled(reason):
    return refusal("TransactionCanceledException", CancellationReasons=[{"Code": "None"}, {"Code": reason}])


def is_first_try(request):
    return request.headers["amz-sdk-request"].split(b";")[0] == b"attempt=1"


def throttling():
    turns = count()

    def fault(operation, request, perform):
        if operation == "TransactWriteItems" and next(turns) % 2 == 0:
            return cancelled("ThrottlingError")
        if operation in ("GetItem", "Query", "PutItem") and is_first_try(request):
            return refusal("ProvisionedThroughputExceededException")
        if operation == "BatchGetItem" and next(turns) % 2 == 0:
            return (
                200,
                {},
                json.dumps({"Responses": {}, "UnprocessedKeys": json.loads(request.body)["RequestItems"]}),
            )
        return perform()

    return fault


def collisions():
    turns = count()

    def fault(operation, request, perform):
        if operation not in ROW_WRITES or next(turns) % 2:
            return perform()
        several = operation == "TransactWriteItems"
        return cancelled("TransactionConflict") if several else refusal("TransactionConflictException")

    return fault


def lost_replies():
    def fault(operation, request, perform):
        reply = perform()
        if operation in WRITES and is_first_try(request):
            raise ReadTimeoutError(endpoint_url=request.url)
        return reply

    return fault


def stale_index():
    """Each query of the index gets the answer of the one before it."""
    earlier = {}

    def fault(operation, request, perform):
        reply = perform()
        if operation == "Query" and "IndexName" in (query := json.loads(request.body)):
            lane = query["ExpressionAttributeValues"][":lane"]["S"]
            reply, earlier[lane] = earlier.get(lane, (200, {}, '{"Items": []}')), reply
        return reply

    return fault


def half_sent_batches():
    def fault(operation, request, perform):
        if operation != "SendMessageBatch" or len((order := json.loads(request.body))["Entries"]) == 1:
            return perform()
        refused = order["Entries"].pop()
        request.body = json.dumps(order).encode()
        status, headers, body = perform()
        failed = [{"Id": refused["Id"], "Code": "InternalError", "SenderFault": False}]
        return status, headers, json.dumps(json.loads(body) | {"Failed": failed})

    return fault


@pytest.mark.parametrize("fault", [throttling, collisions, lost_replies, stale_index, half_sent_batches])
def test_a_run_and_its_refresh_come_through_with_nothing_lost_or_doubled(cloud, site, fault):
    sources, started = {name: site.url(f"/{name}") for name in "ab"}, cloud.clock.now()
    for price in ("10.00", "11.00"):
        site.serve("*", product_page(price))
        event = cloud.put("manifests/shop/list.csv", sources)
        with injecting(fault()):
            cloud.invoke("manifest", event)
            cloud.drain()
    assert [run.outcomes["changed"] for run in cloud.runs()] == [2, 2]
    assert [each["data"]["price"] for each in records.history(cloud.store, "shop", "a")] == ["10.00", "11.00"]
    assert sorted(line.id for line in read_changes(cloud.store, "shop") if line.old == "10.00") == ["a", "b"]
    assert len([request for request in site.requests if request.path != "/robots.txt"]) == 4
    assert cloud.clock.now() - started < TICKET_SECONDS  # so no ticket was lost either


class Timeout:
    """Ends an invocation just after its nth write. Nothing that it tries after that gets out."""

    def __init__(self, writes):
        self.left, self.struck = writes, False

    def __call__(self, operation, request, perform):
        if self.struck:
            raise TimedOut
        reply = perform()
        self.left -= operation in WRITES
        if self.left == 0:
            self.struck = True
            raise TimedOut
        return reply


@pytest.mark.parametrize("victim", ["manifest", "worker", "dispatch"])
def test_a_timeout_after_any_write_loses_and_doubles_nothing(cloud, site, victim):
    site.serve("*", product_page("10.00"))
    for writes in count(1):
        dataset, timeout = f"shop{writes}", Timeout(writes)
        nudge = {"dataset": dataset, "seconds": 8}

        def invoke(function, call, timeout=timeout):
            if function == victim:
                with injecting(timeout), suppress(TimedOut):
                    call()
            if function != victim or timeout.struck:
                call()  # S3 and SQS deliver the event again, and there is always another tick

        event = cloud.put(f"manifests/{dataset}/list.csv", {"a": site.url("/a")})
        invoke("manifest", lambda event=event: cloud.invoke("manifest", event))
        for _ in range(3):
            for ticket in cloud.tickets():
                invoke("worker", lambda ticket=ticket: cloud.deliver(ticket))
            invoke("dispatch", lambda nudge=nudge: cloud.invoke("dispatch", nudge))
            if cloud.reports(f"{dataset}/"):
                break
            cloud.clock.sleep(TICKET_SECONDS + 1)
            cloud.invoke("dispatch", nudge)

        assert [report["outcomes"]["changed"] for report in cloud.reports(f"{dataset}/")] == [1], writes
        assert [each["data"]["price"] for each in records.history(cloud.store, dataset, "a")] == ["10.00"]
        if not timeout.struck:
            break
    assert writes > 5


@pytest.fixture
def rows(cloud):
    return Rows(cloud.store.table, "NUMBERS", int)


def test_a_write_whose_reply_is_lost_is_no_conflict(rows):
    with injecting(lost_replies()):
        rows.update("n", lambda old: (old or 0) + 1)
        rows.table.commit([rows.put("a", 1, expect=ABSENT), rows.put("b", 1, expect=ABSENT)])
        rows.table.commit([rows.delete("a", expect=rows.get("a").etag)])
    assert {row.name: row.value for row in rows.scan()} == {"b": 1, "n": 1}


def test_a_write_that_may_have_held_before_another_replaced_it_is_no_conflict_either(rows):
    def fault(operation, request, perform):
        reply = perform()
        if b"attribute_not_exists" in request.body and is_first_try(request):
            rows.table.commit([rows.put("n", 7)])
            return refusal("InternalServerError", 500)
        return reply

    with injecting(fault), pytest.raises(StoreError, match="was lost") as raised:
        rows.table.commit([rows.put("n", 1, expect=ABSENT)])
    assert not isinstance(raised.value, Conflict)


def test_a_failed_condition_after_throttling_is_a_conflict(rows):
    rows.table.commit([rows.put("n", 1)])
    with injecting(throttling()), pytest.raises(Conflict):
        rows.table.commit([rows.put("n", 2, expect=ABSENT)])


@pytest.mark.parametrize(
    ("reply", "error"),
    [
        (cancelled("TransactionConflict"), Conflict),
        (cancelled("ThrottlingError"), StoreError),
        (cancelled("ValidationError"), StoreError),
        (refusal("ThrottlingException"), StoreError),
        (refusal("AccessDeniedException"), StoreError),
    ],
)
def test_of_the_refusals_that_last_only_a_collision_is_a_conflict(rows, reply, error):
    with injecting(lambda *_: reply), pytest.raises(StoreError) as raised:
        rows.table.commit([rows.put("a", 1), rows.put("b", 1)])
    assert type(raised.value) is error


def test_a_queue_sends_each_message_once_or_says_that_it_could_not(cloud):
    queue = SqsQueue(cloud.resources.work_queue)
    with injecting(half_sent_batches()):
        queue.send([Message(str(number)) for number in range(25)])
    assert queue.backlog() == 25
    assert sorted(take_messages(queue.url)) == list(range(25))

    refused = {"Successful": [], "Failed": [{"Id": "0", "Code": "InternalError", "SenderFault": False}]}
    with (
        injecting(lambda *_: (200, {}, json.dumps(refused))),
        pytest.raises(StoreError, match="InternalError"),
    ):
        queue.send([Message("1")])
