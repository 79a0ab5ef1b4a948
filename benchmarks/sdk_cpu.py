"""The CPU that boto3 takes for a request, against a server on loopback that gives a ready answer.

python -m benchmarks.sdk_cpu
"""

import json
import statistics
import time
from base64 import b64encode
from collections.abc import Callable
from functools import partial

import boto3
from botocore.config import Config

from sitefacts.aws.storage.clients import CONFIG
from testkit.web import Site

_MANY = 10
_KEY = {"pk": {"S": "SOURCE#shop#1"}, "sk": {"S": "supplier-a:valve-22"}}
_ITEM = _KEY | {"etag": {"S": "0" * 16}, "tag": {"S": "shop.example fresh"}, "json": {"B": bytes(500)}}
_SENT_ITEM = _ITEM | {"json": {"B": b64encode(bytes(500)).decode()}}
_PUT = {
    "TableName": "table",
    "Item": _ITEM,
    "ConditionExpression": "etag = :etag",
    "ExpressionAttributeValues": {":etag": {"S": "0" * 16}},
}
_OBJECT = {"Bucket": "bucket", "Key": "key"}
_LISTED = "<Contents><Key>key</Key><LastModified>2027-01-01T00:00:00.000Z</LastModified></Contents>"


def _requests(client: Callable, count: int) -> dict[str, tuple[Callable, object]]:
    """Each operation with this many items, and its answer."""
    table, s3, sqs = client("dynamodb"), client("s3"), client("sqs")
    items, named = [_SENT_ITEM] * count, {"TableName": "table"}
    condition = {"KeyConditionExpression": "pk = :pk", "ExpressionAttributeValues": {":pk": _KEY["pk"]}}
    messages = [{"Id": str(n), "MessageBody": "x" * 200, "DelaySeconds": 1} for n in range(count)]
    events = [{"Source": "sitefacts", "DetailType": "Change", "Detail": "x" * 400}] * count
    return {
        "GetItem": (partial(table.get_item, **named, Key=_KEY), {"Item": _SENT_ITEM}),
        "BatchGetItem": (
            partial(table.batch_get_item, RequestItems={"table": {"Keys": [_KEY] * count}}),
            {"Responses": {"table": items}},
        ),
        "Query": (partial(table.query, **named, **condition), {"Items": items}),
        "Scan": (partial(table.scan, **named), {"Items": items}),
        "PutItem": (partial(table.put_item, **_PUT), {}),
        "DeleteItem": (partial(table.delete_item, **named, Key=_KEY), {}),
        "TransactWriteItems": (
            partial(table.transact_write_items, TransactItems=[{"Put": _PUT}] * count),
            {},
        ),
        "GetObject": (lambda: s3.get_object(**_OBJECT)["Body"].read(), "x" * 1000),
        "HeadObject": (partial(s3.head_object, **_OBJECT), ""),
        "PutObject": (partial(s3.put_object, **_OBJECT, Body=bytes(1000)), ""),
        "DeleteObject": (partial(s3.delete_object, **_OBJECT), ""),
        "ListObjects": (
            partial(s3.list_objects_v2, Bucket="bucket"),
            f"<ListBucketResult>{_LISTED * count}</ListBucketResult>",
        ),
        "SendMessageBatch": (
            partial(sqs.send_message_batch, QueueUrl="queue", Entries=messages),
            {"Successful": [{"Id": each["Id"], "MessageId": "id"} for each in messages]},
        ),
        "GetQueueAttributes": (partial(sqs.get_queue_attributes, QueueUrl="queue"), {"Attributes": {}}),
        "PutEvents": (partial(client("events").put_events, Entries=events), {"Entries": [{}] * count}),
        "GetSecretValue": (partial(client("secretsmanager").get_secret_value, SecretId="keys"), {}),
    }


def _seconds(site: Site, request: Callable, answer: object) -> float:
    site.serve("*", answer if isinstance(answer, str) else json.dumps(answer))
    times = []
    for _ in range(21):
        started = time.thread_time()
        request()
        times.append(time.thread_time() - started)
    return statistics.median(times)


def measure() -> dict[str, tuple[float, float]]:
    """By operation, the seconds for a request and for each of its items. TLS is left out."""
    session = boto3.Session("testing", "testing", region_name="us-east-1")
    costs = {}
    with Site() as site:
        config = CONFIG.merge(Config(s3={"addressing_style": "path"}, proxies={}))
        client = partial(session.client, endpoint_url=site.url(""), config=config)
        single, many = _requests(client, 1), _requests(client, 1 + _MANY)
        for operation in single:
            one, more = _seconds(site, *single[operation]), _seconds(site, *many[operation])
            each = max(more - one, 0) / _MANY
            costs[operation] = one - each, each
    return costs


if __name__ == "__main__":
    for name, (request, item) in measure().items():
        print(f"{name:<20} {1000 * request:.2f} ms, and {1000 * item:.3f} ms an item")
