"""The table on DynamoDB."""

import heapq
import math
import random
import time
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from botocore.exceptions import ClientError

from sitefacts.aws.storage.clients import aws_errors, error_code
from sitefacts.aws.storage.items import Item, can_exist, item_key, lanes, partitions, to_item, to_put, to_row
from sitefacts.aws.storage.write_pace import WritePace
from sitefacts.domain.errors import StoreError
from sitefacts.storage.protocols import (
    ABSENT,
    ANYTHING,
    Conflict,
    Due,
    Key,
    Put,
    Row,
    Tagged,
    Write,
    with_notes,
)

_MOST_KEYS = 100  # in one BatchGetItem
_FIRST_PAGE = 24  # most callers want a few rows, and each row that is read is billed
_LARGEST_PAGE = 2000
_ENDLESS = 10**20  # DynamoDB has no infinity
_TRIES = 6  # for the refusals that the SDK does not retry

_FAILED_CONDITION = {"ConditionalCheckFailedException", "ConditionalCheckFailed"}
_COLLISION = {"TransactionConflictException", "TransactionConflict"}
_THROTTLED = {"ThrottlingError", "ProvisionedThroughputExceeded"}  # as reasons to cancel a transaction
_REPLY_LOST = "ReplyLost"


class DynamoTable:
    def __init__(self, client: Any, name: str, pace: WritePace | None = None) -> None:
        self._client = client
        self._name = name
        self._pace = pace
        client.meta.events.register("response-received.dynamodb", _note_lost_reply, unique_id=_REPLY_LOST)

    def get(self, key: Key) -> Row | None:
        if not can_exist(key):
            return None
        with aws_errors("read the table"):
            reply = self._client.get_item(TableName=self._name, Key=item_key(key), ConsistentRead=True)
        return to_row(reply["Item"]) if "Item" in reply else None

    def get_many(self, keys: Sequence[Key]) -> list[Row | None]:
        wanted = [item_key(key) for key in keys if can_exist(key)]
        found = {
            _identity(item): to_row(item)
            for start in range(0, len(wanted), _MOST_KEYS)
            for item in self._get_batch(wanted[start : start + _MOST_KEYS])
        }
        return [found.get(_identity(item_key(key))) for key in keys]

    def _get_batch(self, keys: list[Item]) -> Iterator[Item]:
        fruitless = 0
        while keys:
            with aws_errors("read the table"):
                reply = self._client.batch_get_item(
                    RequestItems={self._name: {"Keys": keys, "ConsistentRead": True}}
                )
            yield from reply["Responses"].get(self._name, ())
            left = reply.get("UnprocessedKeys", {}).get(self._name, {}).get("Keys", [])
            if len(left) == len(keys):
                fruitless += 1
                if fruitless == _TRIES:
                    raise StoreError("Cannot read the table: DynamoDB is throttling it.")
            if left:
                _back_off(fruitless)
            keys = left

    def scan(
        self, pk: str, *, after: str = "", tagged: Tagged | None = None, reverse: bool = False
    ) -> Iterator[Row]:
        shards = [self._partition(shard, after, ScanIndexForward=not reverse) for shard in partitions(pk)]
        # Python orders text by code point, as DynamoDB's order of UTF-8 bytes does.
        for item in heapq.merge(*shards, key=lambda item: item["sk"]["S"], reverse=reverse):
            if tagged is None or ("tag" in item and tagged(item["tag"]["S"])):
                yield to_row(item)

    def dump(self, pk: str | None = None) -> Iterator[Put]:
        if pk is not None:
            for shard in partitions(pk):
                yield from map(to_put, self._partition(shard, "", _LARGEST_PAGE))
            return
        with aws_errors("read the table"):
            for page in self._client.get_paginator("scan").paginate(
                TableName=self._name, ConsistentRead=True
            ):
                yield from map(to_put, page["Items"])

    def _partition(self, pk: str, after: str, page: int = _FIRST_PAGE, **options: Any) -> Iterator[Item]:
        condition, values = "pk = :pk", {":pk": {"S": pk}}
        if after:
            condition += " AND sk > :after" if options["ScanIndexForward"] else " AND sk < :after"
            values[":after"] = {"S": after}
        return self._query(condition, values, page, ConsistentRead=True, **options)

    def due(self, lane: str, *, until: float, limit: int, since: float = -math.inf) -> list[Due]:
        shards = [self._due_in(shard, since, until, limit) for shard in lanes(lane)]
        return list(islice(heapq.merge(*shards, key=lambda due: due.due_at), limit))

    def _due_in(self, lane: str, since: float, until: float, limit: int) -> Iterator[Due]:
        condition = "lane = :lane AND due_at BETWEEN :since AND :until"
        values = {
            ":lane": {"S": lane},
            ":since": {"N": repr(max(since, -_ENDLESS))},
            ":until": {"N": repr(min(until, _ENDLESS))},
        }
        items = self._query(condition, values, min(limit, _LARGEST_PAGE), IndexName="due")
        return (Due(item["sk"]["S"], float(item["due_at"]["N"])) for item in items)

    def _query(self, condition: str, values: Item, page: int, **options: Any) -> Iterator[Item]:
        options |= {"KeyConditionExpression": condition, "ExpressionAttributeValues": values}
        while True:
            with aws_errors("read the table"):
                reply = self._client.query(TableName=self._name, Limit=page, **options)
            yield from reply["Items"]
            if "LastEvaluatedKey" not in reply:
                return
            options["ExclusiveStartKey"], page = reply["LastEvaluatedKey"], min(page * 4, _LARGEST_PAGE)

    def commit(self, writes: Sequence[Write]) -> None:
        writes = with_notes(writes)
        in_doubt = False
        with aws_errors("write to the table"):
            for tries in range(1, _TRIES + 1):
                try:
                    self._write(writes)
                    return
                except ClientError as error:
                    reasons = _reasons(error)
                    in_doubt |= _REPLY_LOST in error.response
                    if reasons & _FAILED_CONDITION or (reasons & _COLLISION and tries == _TRIES):
                        if not in_doubt:
                            raise Conflict("Another writer changed the row first.") from error
                        self._confirm(writes)
                        return
                    if tries == _TRIES or not reasons & (_COLLISION | _THROTTLED):
                        raise
                _back_off(tries)

    def _write(self, writes: Sequence[Write]) -> None:
        requests = [self._request(write) for write in writes]
        if self._pace:
            self._pace.wait_for_turn([each.get("Item") or each["Key"] for each in requests])
        if len(writes) == 1:  # half the price of a transaction
            send = self._client.put_item if isinstance(writes[0], Put) else self._client.delete_item
            send(**requests[0])
        elif writes:
            self._client.transact_write_items(
                TransactItems=[{"Put" if "Item" in each else "Delete": each} for each in requests]
            )

    def _request(self, write: Write) -> dict[str, Any]:
        request: dict[str, Any] = {"TableName": self._name}
        request |= {"Item": to_item(write)} if isinstance(write, Put) else {"Key": item_key(write.key)}
        if write.expect == ABSENT:
            request["ConditionExpression"] = "attribute_not_exists(pk)"
        elif write.expect != ANYTHING:
            request["ConditionExpression"] = "etag = :etag"
            request["ExpressionAttributeValues"] = {":etag": {"S": write.expect}}
        return request

    def _confirm(self, writes: Sequence[Write]) -> None:
        """The SDK repeated a write whose reply was lost, so the writer that was first may have been us."""
        etags = {row.etag for row in self.get_many([write.key for write in writes]) if row}
        ours = {write.etag for write in writes if isinstance(write, Put)}
        held = bool(etags & ours) if ours else not etags
        if not held:
            raise StoreError("The reply to a write was lost, and the table no longer shows whether it held.")

    def expire(self, now: float) -> None:
        """DynamoDB does this by itself, from `expires_at`."""

    def erase_deleted(self) -> None:
        """Point-in-time recovery keeps its own copies for up to 35 days, which no request can change."""


def _note_lost_reply(
    context: dict[str, Any], response_dict: Item | None, parsed_response: Item | None, **_: Any
) -> None:
    """Mark a reply if an earlier try of its request may have been carried out."""
    if parsed_response is not None and context.get(_REPLY_LOST):
        parsed_response[_REPLY_LOST] = True
    if response_dict is None or response_dict["status_code"] >= 500:
        context[_REPLY_LOST] = True


def _reasons(error: ClientError) -> set[str]:
    cancellations = error.response.get("CancellationReasons", ())
    return {error_code(error), *(reason.get("Code", "") for reason in cancellations)}


def _identity(item: Item) -> tuple[str, str]:
    return item["pk"]["S"], item["sk"]["S"]


def _back_off(tries: int) -> None:
    time.sleep(random.uniform(0, 0.02 * 2**tries))
