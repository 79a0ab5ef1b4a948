"""AWS in this process, on moto, and what tests do with its queues, buckets and events."""

import copy
import inspect
import json
import threading
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch
from urllib.parse import quote_plus

from moto import mock_aws
from moto.core.botocore_stubber import BotocoreStubber
from moto.dynamodb.models import DynamoDBBackend
from moto.dynamodb.models.table import Table

from sitefacts.aws.storage.clients import client
from sitefacts.aws.storage.resources import Resources
from sitefacts.domain.clock import timestamp
from testkit.template import resources

_one_at_a_time = threading.RLock()
_answer = BotocoreStubber.process_request
_query = Table.query
_QUERY = inspect.signature(_query)
_transact = DynamoDBBackend.transact_write_items


def _answer_alone(stubber, request):
    """moto's conditional writes are not atomic under threads."""
    with _one_at_a_time:
        return _answer(stubber, request)


def _snapshot(table):
    clone = copy.copy(table)
    clone.items = copy.copy(table.items)
    clone.items.update({pk: dict(rows) for pk, rows in table.items.items()})
    return clone


def _transact_quickly(backend, *arguments):
    """To roll back, moto copies every item for each write. Ours are replaced and never edited."""
    snapshots = {table.name: _snapshot(table) for table in backend.tables.values()}

    def deepcopy(value):
        return snapshots[value.name] if value in backend.tables.values() else copy.deepcopy(value)

    with patch("moto.dynamodb.models.copy", SimpleNamespace(deepcopy=deepcopy)):
        return _transact(backend, *arguments)


def _query_quickly(table, hash_key, *arguments, **options):
    """moto sorts the whole table for each query, so it gets only the partition that is asked for."""
    index = _QUERY.bind(table, hash_key, *arguments, **options).arguments.get("index_name")
    items = {hash_key: table.items.get(hash_key, {})}
    if index:
        name = table.get_index(index).schema[0]["AttributeName"]
        items = {
            pk: {sk: item for sk, item in rows.items() if name in item.attrs and item.attrs[name] == hash_key}
            for pk, rows in table.items.items()
        }
    table = copy.copy(table)
    table.items = {pk: rows for pk, rows in items.items() if rows}
    return _query(table, hash_key, *arguments, **options)


@contextmanager
def moto_resources():
    """An empty table, buckets and queues, as the template makes them."""
    with (
        mock_aws(config={"core": {"reset_boto3_session": False}}),
        patch.object(BotocoreStubber, "process_request", _answer_alone),
        patch.object(DynamoDBBackend, "transact_write_items", _transact_quickly),
        patch.object(Table, "query", _query_quickly),
    ):
        table = resources("AWS::DynamoDB::Table")["Table"]
        shape = ("BillingMode", "AttributeDefinitions", "KeySchema", "GlobalSecondaryIndexes")
        client("dynamodb").create_table(TableName="table", **{name: table[name] for name in shape})
        for bucket in ("evidence", "manifests"):
            client("s3").create_bucket(Bucket=bucket)
        client("s3").put_bucket_versioning(Bucket="manifests", VersioningConfiguration={"Status": "Enabled"})
        names = ("work", "urgent", "dead-letters")
        queues = [client("sqs").create_queue(QueueName=name)["QueueUrl"] for name in names]
        yield Resources("table", "evidence", "manifests", *queues)


@contextmanager
def moto_store():
    with moto_resources() as made:
        yield made.store()


def example_event(name):
    return json.loads((Path(__file__).parents[1] / "events" / f"{name}.json").read_text())


def upload_event(bucket, key, version):
    event = example_event("manifest")
    named = event["Records"][0]["s3"]
    named["bucket"]["name"] = bucket
    named["object"] |= {"key": quote_plus(key, safe="/"), "versionId": version}
    return event


def schedule_event(seconds):
    return example_event("schedule") | {"time": timestamp(seconds)[:19] + "Z"}


def take_bodies(queue_url):
    """Empty a queue."""
    sqs, bodies = client("sqs"), []
    while messages := sqs.receive_message(QueueUrl=queue_url, MaxNumberOfMessages=10).get("Messages"):
        bodies += [message["Body"] for message in messages]
        handles = [{"Id": each["MessageId"], "ReceiptHandle": each["ReceiptHandle"]} for each in messages]
        sqs.delete_message_batch(QueueUrl=queue_url, Entries=handles)
    return bodies


def take_messages(queue_url):
    """Empty a queue, and give the bodies as JSON."""
    return [json.loads(body) for body in take_bodies(queue_url)]


def reports_in(bucket, folder):
    s3 = client("s3")
    listed = s3.list_objects_v2(Bucket=bucket, Prefix=f"reports/{folder}").get("Contents", ())
    return [json.load(s3.get_object(Bucket=bucket, Key=each["Key"])["Body"]) for each in listed]
